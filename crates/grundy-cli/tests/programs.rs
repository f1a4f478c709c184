//! Programs that misbehave are reported and cleaned up, and tests are not overwritten.
#![cfg(unix)]

use std::process::{Command, Output};

use serde_json::Value;

const RULES: &str = "heap n; move n - 1; read n in 1 to 3; print 1";

fn grundy(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_grundy")).args(arguments).output().unwrap()
}

fn check(script: &str, limit: &str) -> (Value, String) {
    let output =
        grundy(&["check", RULES, "--json", "--run-limit", limit, "--", "sh", "-c", script]);
    (
        serde_json::from_slice(&output.stdout).unwrap(),
        String::from_utf8_lossy(&output.stderr).into_owned(),
    )
}

#[test]
fn each_kind_of_failure_has_its_reason() {
    let scripts = [
        ("echo 2", "20", "wrong"),
        ("echo 1; exit 3", "20", "crash"),
        ("kill -9 $$", "20", "crash"),
        ("sleep 600", "0.1", "timeout"),
        ("yes", "20", "wrong"),
    ];
    for (script, limit, reason) in scripts {
        let (report, _) = check(script, limit);
        assert_eq!(
            (&report["reason"], &report["input"]),
            (&reason.into(), &"1".into()),
            "{script}"
        );
    }
    assert_eq!(check("echo ' 1 '", "20").0["verdict"], "holds");
}

#[test]
fn children_that_are_left_behind_are_ended() {
    let (report, warnings) = check("sleep 600 & echo 1", "20");
    assert_eq!(report["verdict"], "holds");
    assert!(warnings.contains("left processes behind"), "{warnings}");
}

#[test]
fn a_command_that_cannot_start_is_no_counterexample() {
    let output = grundy(&["check", RULES, "--", "echo 1; echo 2"]);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
}

#[test]
fn tests_are_replaced_only_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let (mine, out) = (folder.path().join("02.ans"), folder.path().to_str().unwrap());
    std::fs::write(&mine, "mine").unwrap();
    assert_eq!(grundy(&["tests", RULES, "--out", out]).status.code(), Some(2));
    assert_eq!(
        (
            std::fs::read_to_string(&mine).unwrap().as_str(),
            folder.path().read_dir().unwrap().count()
        ),
        ("mine", 1)
    );
    assert!(grundy(&["tests", RULES, "--out", out, "--force"]).status.success());
    assert_eq!(std::fs::read_to_string(&mine).unwrap(), "1\n");
}

#[test]
fn a_package_keeps_a_title_as_text_and_a_setters_edits() {
    let rules = "title \"a \\\"b\\\": \\\\ } #\u{b}%\"; heap n; move n - 1; read n in 1 to 9; print one of n, k for k in 1 to 2";
    let folder = tempfile::tempdir().unwrap();
    let (out, at) = (folder.path().to_str().unwrap(), |name: &str| folder.path().join(name));
    let read = |name: &str| std::fs::read_to_string(at(name)).unwrap();
    std::fs::write(at("notes"), "mine").unwrap();
    let write =
        |more: &[&str]| grundy(&[&["tests", rules, "--package", "--out", out], more].concat());
    assert_eq!((write(&[]).status.code(), folder.path().read_dir().unwrap().count()), (Some(2), 1));
    assert!(write(&["--force"]).status.success());
    assert!(read("problem.yaml").contains(r#"name: "a \"b\": \\ } # %""#));
    let statement = "problem_statement/problem.en.tex";
    assert!(read(statement).starts_with(r#"\problemname{a "b": \textbackslash{} \} \# \%}"#));
    std::fs::write(at(statement), "mine").unwrap();
    assert!(write(&["--force"]).status.success());
    assert_eq!([read(statement), read("notes")], ["mine", "mine"]);

    let n = read("data/secret/01.in");
    for (last, status) in [(1, 42), (2, 42), (3, 43)] {
        std::fs::write(at("output"), format!("{} {last}", n.trim())).unwrap();
        let mut validator = Command::new("python3");
        validator.current_dir(folder.path()).stdin(std::fs::File::open(at("output")).unwrap());
        validator.args([
            "output_validators/any_line/validate.py",
            "data/secret/01.in",
            "data/secret/01.ans",
            ".",
        ]);
        assert_eq!(validator.status().unwrap().code(), Some(status));
    }
}
