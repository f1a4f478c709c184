//! What came of checking a program, or of making tests, in words. It reads JSON as [`crate::wording`] does.

use serde_json::Value;

use crate::wording::{Wording, items, text};

/// A count with its noun, such as `1 input` or `12 inputs`.
pub fn counted(count: &str, noun: &str) -> String {
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Some [`grundy::Extent`]s, as in `n = 24 of 100000, max(a) = 3 of 100`.
fn extents(extents: &Value) -> Option<String> {
    let words = items(extents).iter().map(|it| {
        format!("{} = {} of {}", text(&it["name"]), text(&it["tried"]), text(&it["allowed"]))
    });
    words.reduce(|all, more| format!("{all}, {more}"))
}

/// Adds the largest inputs of a report or a set of tests, beside what the judge section allows.
pub fn add_extents(wording: &mut Wording, result: &Value) {
    if result["longest"] == result["highest"] {
        wording.add("Largest", extents(&result["longest"]));
    } else {
        wording.add("Longest", extents(&result["longest"]));
        wording.add("Highest", extents(&result["highest"]));
    }
}

fn holds(report: &Value) -> Wording {
    let (inputs, runs) = (text(&report["inputs"]), text(&report["runs"]));
    let is_of_cases = report["single_cases"] == true;
    let noun = if is_of_cases { "single case" } else { "input" };
    let is_complete = report["complete"] == true;
    if is_complete && !is_of_cases {
        return Wording::new("Holds", format!(" on every valid input. There are {inputs}."));
    }
    let rest =
        format!(" on {}, in {}. That is no proof.", counted(inputs, "input"), counted(runs, "run"));
    let (mut wording, count) = (Wording::new("Holds", rest), text(&report["exhaustive_inputs"]));
    let covered = match report["exhaustive_to"].as_str() {
        _ if is_complete => format!("every {noun} ({count})"),
        Some(size) if count != "0" => format!("every {noun} up to size {size} ({count})"),
        _ => "no size in full".to_owned(),
    };
    wording.add("Covered", Some(covered));
    add_extents(&mut wording, report);
    let skipped = match text(&report["skipped"]) {
        "0" => "none".to_owned(),
        count => format!("{}, as out of reach", counted(count, "input")),
    };
    wording.add("Skipped", Some(skipped));
    wording
}

/// A [`grundy::ProgramReport`]. `run_limit` is in seconds.
pub fn program_report(report: &Value, run_limit: Option<f64>) -> Wording {
    let is_guessed = report["rests_on_conjecture"] == true;
    let what = match (report["reason"].as_str(), run_limit) {
        (None, _) => {
            let mut wording = holds(report);
            let doubt = "Some expected outputs rest on a conjectured pattern.";
            wording.remarks.extend(is_guessed.then(|| doubt.to_owned()));
            return wording;
        }
        (Some("crash"), _) => "the program crashes".to_owned(),
        (Some("timeout"), Some(limit)) => format!("the program takes more than {limit} s"),
        (Some("timeout"), None) => "the program takes too long".to_owned(),
        _ => "wrong answer".to_owned(),
    };
    let is_wrong = report["reason"] == "wrong";
    let doubt = if is_guessed && is_wrong { " by a conjecture" } else { "" };
    let mut wording = Wording::new(format!("Refuted{doubt}: {what}."), "");
    let why: Vec<&str> = items(&report["why"]).iter().map(text).collect();
    wording.add("Input", report["input"].as_str());
    wording.add("Expected", report["expected"].as_str().filter(|it| is_wrong || !it.is_empty()));
    wording.add("Got", report["got"].as_str().filter(|_| is_wrong));
    wording.add("Ended", report["detail"].as_str());
    wording.add("Why", Some(why.join("\n")).filter(|why| !why.is_empty()));
    wording
}
