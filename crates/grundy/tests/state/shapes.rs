//! Heaps of every shape, in every way of playing, under each method that takes whole positions.

use std::sync::atomic::{AtomicU32, Ordering};

use fastrand::Rng;
use grundy::{Budget, ErrorKind, Setup};

use super::{game, try_eval};

/// A `heap` line, some moves, and a heap in which each `#` is a small number.
const SHAPES: [(&str, [&str; 4], &str); 4] = [
    (
        "heap a[]",
        [
            "[a[:i], a[i + 1:]] for i in range(len(a)) if a[i] > 0",
            "[a[1:]] * a[0] if a",
            "replace(a, i, a[i] - 1) for i in range(len(a))",
            "reversed(a) if a and a[0] == 2",
        ],
        "[#, #, #]",
    ),
    (
        "heap a[], b[], k = 1; require k < 3",
        [
            "(b, a[1:], k) if a",
            "(remove(a, i), b, k + a[i]) for i in range(len(a))",
            "[(a[1:], [], k), ([], b, 0)] if a and b",
            "[] if not b",
        ],
        "([#, #], [#])",
    ),
    (
        "heap g[][]",
        [
            "replace(g, i, j, g[i][j] - 1) for i in range(len(g)) for j in range(len(g[i]))",
            "[g[:i], g[i + 1:]] for i in range(len(g))",
            "[row[1:] for row in g] if any(len(row) > 0 for row in g)",
            "g[1:] if g and (mover == First or sum(g[0]) > 1)",
        ],
        "[[#, #], [#]]",
    ),
    (
        "param w[][] = [[1, 2], [-1]]; heap n, seen[] = []",
        [
            "(n - x, seen) for x in w[0]",
            "(n + w[1][0], seen + [n]) if len(seen) < 2",
            "(seen[0], seen[1:]) if seen",
            "[(n // 2, []), (n // 2, seen)] if n > 1",
        ],
        "(2 + #, [#])",
    ),
];

/// A budget that is counted in work, and so does not depend on how busy the machine is.
fn limited() -> Setup {
    let asked = AtomicU32::new(0);
    let is_spent = move || asked.fetch_add(1, Ordering::Relaxed) > 1500;
    Setup::default().budget(Budget::default().time(None).threads(1).cancel_when(is_spent))
}

#[test]
fn every_method_agrees_with_the_reference() {
    let methods = ["search", "canonical", "genus", "retrograde"].map(Some);
    let mut answered = [0; 5];
    for mut random in (0..80).map(Rng::with_seed) {
        let (declared, moves, heap) = SHAPES[random.usize(..SHAPES.len())];
        let mut rules = format!("{declared}; play {}", ["normal", "misere"][random.usize(..3) / 2]);
        for owner in ["move", ["move", "move", "First moves"][random.usize(..3)]] {
            rules += &format!("; {owner} {}", moves[random.usize(..moves.len())]);
        }
        let mut heap = || -> String {
            heap.chars().map(|c| if c == '#' { random.char('0'..='2') } else { c }).collect()
        };
        let (one, other) = (heap(), heap());
        let questions = [
            format!("winner({one}), winning_moves({other}, Second)"),
            format!("winner([{one}, {other}], Second), winning_moves([{one}, {other}])"),
        ];
        let mut reference = game(&rules, limited().method("reference"));
        for question in questions {
            let expected = match try_eval(&mut reference, &question) {
                Err(error) if error.kind() != ErrorKind::BadInput => break,
                expected => expected.unwrap(),
            };
            for (method, count) in methods.into_iter().chain([None]).zip(&mut answered) {
                let mut game = game(&rules, method.into_iter().fold(limited(), Setup::method));
                match try_eval(&mut game, &question) {
                    Err(error) => assert_ne!(error.kind(), ErrorKind::BadInput, "{error}"),
                    Ok(found) => {
                        assert_eq!(found, expected, "{question} by {method:?} in {rules}");
                        *count += 1;
                    }
                }
            }
        }
    }
    assert!(
        answered.iter().zip([60, 10, 10, 60, 100]).all(|(count, least)| *count >= least),
        "{answered:?}"
    );
}
