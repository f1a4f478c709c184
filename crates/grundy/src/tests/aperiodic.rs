//! Laws without a period: numerations that come from the game, and formulas for values.

use super::totals::eval;
use super::{cases, count, counted, setup};
use crate::{Game, Quantity, Rules};

/// Fraenkel's pairs for a diagonal of width `t`: the least number that is new, and `t` more each time.
fn fraenkel_pairs(t: i64, count: usize) -> Vec<[i64; 2]> {
    let mut pairs: Vec<[i64; 2]> = vec![];
    for place in 0..count as i64 {
        let least = (0..).find(|it| !pairs.iter().flatten().any(|used| used == it)).unwrap();
        pairs.push([least, least + t * place]);
    }
    pairs
}

#[test]
fn a_numeration_is_found_from_the_game() {
    let wide = "heap a, b; move (a - k, b) for k in 1 to a; move (a, b - k) for k in 1 to b
        move (a - i, b - j) for i in 1 to a for j in 1 to b if abs(i - j) < 3";
    let mut game = Game::new(&Rules::parse(wide).unwrap(), setup().method("automata")).unwrap();
    for [a, b] in fraenkel_pairs(3, 150) {
        let mut wins = |b: i64| {
            game.outcome(&crate::Position::of_heaps([[a, b]])).unwrap() == crate::Outcome::Win
        };
        assert!(!wins(b) && wins(b + 1), "{a} {b}");
    }
    // The losing heaps obey H(k) = H(k - 1) + H(k - 4).
    let mut losing: Vec<i64> = vec![1, 2, 3, 4, 6];
    (0..100).for_each(|k| losing.push(losing[k + 4] + losing[k + 1]));
    let thrice = "heap n, m = n - 1; move (n - t, 3 * t) for t in 1 to min(n, m)";
    let around = format!("[loses({} + i) for i in -1 to 1]", losing[104]);
    assert_eq!(eval(thrice, setup(), &around).unwrap(), "false true false");
}

/// How a move may be written, where `F` is the most that may be taken after taking `T`.
const TAKE_AWAY: &[(&str, &str)] = &[
    ("heap n, m; move (n - t, F) for t in 1 to min(n, m)", "t"),
    ("heap n, m; move (n - t, t) for t in 1 to F", "m"),
    ("heap m, n; move (F, r) for r in max(0, n - m) to n - 1", "(n - r)"),
    ("heap n, m; move (n - t, t) for t in 1 to (n - 1 if m == 0 else F)", "m"),
];

#[test]
fn schwenk_s_theorem_gives_the_reference_s_outcomes_and_moves() {
    // The last three break a premise.
    let limits = ["T", "@ * T", "T + #", "3 * T // 2", "@ * T - 1", "T // 2", "T + T % 3 * 4", "7"];
    for mut generator in cases(40) {
        let (rules, taken) = TAKE_AWAY[generator.random.usize(..TAKE_AWAY.len())];
        let rules = rules.replace('F', &generator.spell(&limits).replace('T', taken));
        let text =
            "[len(winning_moves([(a, b)])) + 9 * loses((a, b)) for a in 0 to 40 for b in 0 to 40]";
        if let Some(found) = eval(&rules, setup().method("theorem"), text) {
            assert_eq!(Some(found), eval(&rules, setup().method("reference"), text), "{rules}");
            count("answered");
        }
    }
    assert!(counted("answered") >= 15, "{}", counted("answered"));
}

#[test]
fn values_without_a_period_get_a_proved_formula() {
    for rules in [
        "heap a, b; require a >= b and a >= 1; move (x, min(b, x)) for x in 1 to a - 1; move (a, x) for x in 0 to b - 1",
        "heap x, y; move (k, x - 1 - k) for k in 0 to x - 1; move (k, y - 1 - k) for k in 0 to y - 1",
    ] {
        let mut game =
            Game::new(&Rules::parse(rules).unwrap(), setup().method("automata")).unwrap();
        let pattern = game.pattern(Quantity::Values, None).unwrap();
        let crate::Law::Formula { formula, .. } = &pattern.law else { panic!("{pattern:?}") };
        let [a, b] = if rules.contains("heap a") { ["a", "b"] } else { ["x", "y"] };
        let agrees = format!(
            "all(grundy(({a}, {b})) == ({formula}) for {a} in 1 to 70 for {b} in 0 to {a})"
        );
        assert_eq!(pattern.evidence, Some(crate::Evidence::Proved));
        assert_eq!(eval(rules, setup().method("reference"), &agrees).unwrap(), "true", "{formula}");
    }
}
