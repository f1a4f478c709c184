//! Validators are written and run, and must tell valid inputs from the others, with the line at fault.

use std::process::Command;

use crate::emit::validator;
use crate::{Budget, Rules};
use grundy_base::budget::Meter;

const RULES: &str = "title \"a \\\" ''' b\"; param k = 1; heap h; move h - k\n";

/// An input, and the line at fault if it is invalid.
type Trial = (&'static str, Option<usize>);

#[rustfmt::skip]
const SECTIONS: &[(&str, &[Trial])] = &[
    ("read n in 0 to 3, m in -5 to n; read a[n] in 1 to 1e20", &[
        ("2 -5\n1 100000000000000000000\n", None), ("0 0\n\n", None), ("0 0\n", Some(2)), ("", Some(1)),
        ("1 2\n1\n", Some(1)), ("1 1\n1", Some(2)), ("1 1\n1\n\n", Some(3)), ("1  1\n1\n", Some(1)),
        ("1 1 \n1\n", Some(1)), (" 1 1\n1\n", Some(1)), ("1 1\r\n1\r\n", Some(1)), ("1 +1\n1\n", Some(1)),
        ("1 -0\n1\n", Some(1)), ("1 1\n01\n", Some(2)), ("1 1\n1_0\n", Some(2)), ("1 1\n١\n", Some(2)),
        ("1\n1\n1\n", Some(1)), ("1 1 1\n", Some(1)), ("2 1\n1\n", Some(2)), ("2 1\n1 0\n", Some(2)),
        ("\u{feff}1 1\n1\n", Some(1)), ("1\t1\n1\n", Some(1)),
    ]),
    ("read n in 1 to 9; read n - 1 times u in 1 to n, v in 1 to n; require is_tree(n, u, v) and is_acyclic(u, v); \
      read p[n] in 1 to n; require is_permutation(p); require all(count(p, x) == 1 for x in p)", &[
        ("3\n1 2\n3 2\n2 3 1\n", None), ("1\n1\n", None), ("3\n1 2\n2 1\n2 3 1\n", Some(3)),
        ("3\n1 2\n3 2\n2 2 1\n", Some(4)),
    ]),
    ("cases until a == 0; read a in 1 to 9, b in [0] + range(2, 1e18, 2); require 6 // b >= 0", &[
        ("1 2\n0 -7\n", None), ("1 3\n0 0\n", Some(1)), ("1 2\n", Some(2)), ("1 0\n0 0\n", Some(1)),
        ("0 0\n1 2\n", Some(2)),
    ]),
    ("cases until end; read n in 0 to 2, s[n] of \"é'\\\"\", c of \"a\" to \"c\"; set k = n + 1; require k != 2", &[
        ("", None), ("2 \"é b\n0 a\n", None), ("2 é b\n", Some(1)), ("0 a\n0 d\n", Some(2)), ("1 ' a\n", Some(1)),
        ("0 ab\n", Some(1)), ("0 a\n\n", Some(2)),
    ]),
    ("read x in 0 to 9, y in 0 to grundy(x); require x > 1 and wins(x); print winner(y)", &[
        ("3 1\n", None), ("2 99\n", None), ("1 0\n", Some(1)),
    ]),
];

fn written(section: &str) -> Option<(String, Vec<String>)> {
    let rules = Rules::parse(&format!("{RULES}{section}")).unwrap();
    let written = validator(&rules.0, &[None], &Meter::new(&Budget::default())).ok()?;
    Some((written.program, written.left_out))
}

#[test]
fn a_validator_accepts_exactly_the_valid_inputs() {
    let folder = tempfile::tempdir().unwrap();
    let (program, input) = (folder.path().join("validate.py"), folder.path().join("input"));
    for (section, trials) in SECTIONS {
        std::fs::write(&program, written(section).unwrap().0).unwrap();
        for (text, line) in *trials {
            std::fs::write(&input, text).unwrap();
            let stdin = std::fs::File::open(&input).unwrap();
            let output =
                Command::new("python3").arg("-S").arg(&program).stdin(stdin).output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            assert_eq!(
                output.status.code(),
                Some(if line.is_some() { 43 } else { 42 }),
                "{text:?} {message}"
            );
            assert!(
                line.is_none_or(|line| message.starts_with(&format!("line {line}: "))),
                "{text:?} {message}"
            );
        }
    }
}

#[test]
fn a_validator_tells_what_it_leaves_out() {
    let (_, left_out) = written(SECTIONS[4].0).unwrap();
    assert_eq!(left_out, ["y in 0 to grundy(x)", "require x > 1 and wins(x)"]);
    assert!(written("read x in 0 to 9; read a[grundy(x)] in 0 to 9").is_none());
}
