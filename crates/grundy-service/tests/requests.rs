//! Requests are answered without a server, and say their results in words when they are asked to.

use grundy::Budget;
use grundy_service::Route;
use serde_json::{Value, json};

fn answer(route: &str, request: &Value) -> Value {
    let request = Route::find(route).unwrap().read(request.to_string().as_bytes());
    match request.and_then(|request| request.answer(Budget::default())) {
        Ok(answer) => serde_json::from_str(&answer).unwrap(),
        Err(error) => error.diagnostic(),
    }
}

#[test]
fn wording_is_added_on_request_and_changes_no_other_field() {
    let (claim, move_) = ("loses(n) == (n % 5 == 0)", "take 2 from 3, leaving 1 (heap 1)");
    for (route, mut request, place, words) in [
        ("solve", json!({ "game": "nim", "heaps": "3 4 5" }), "/facts/0/text", move_),
        ("pattern", json!({ "game": "kayles" }), "/facts/0/text", "12, from heap 71 on"),
        (
            "check",
            json!({ "game": "subtraction", "claim": claim }),
            "/headline",
            "Refuted at n = 4.",
        ),
    ] {
        let plain = answer(route, &request);
        request["wording"] = true.into();
        let mut worded = answer(route, &request);
        let wording = worded.as_object_mut().unwrap().remove("wording").unwrap();
        assert_eq!((worded, wording.pointer(place)), (plain, Some(&json!(words))));
    }
}

#[test]
fn a_mistake_has_the_fields_of_the_solver_s_errors() {
    let fields = |error: &Value| error.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let ours = answer("solve", &json!({ "game": "nim", "heaps": "1", "time_limit": 0 }));
    let solver_s = answer("solve", &json!({ "game": "nim", "heaps": "x" }));
    assert_eq!((&ours["kind"], fields(&ours)), (&solver_s["kind"], fields(&solver_s)));
}
