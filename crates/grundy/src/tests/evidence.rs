//! What is proved has a certificate that is accepted, and a conjecture is tried where it answers.

use super::{cases, count, counted, setup};
use crate::{Budget, ErrorKind, Evidence, Game, Position, Quantity, Rules, verify};

fn game(rules: &str, setup: crate::Setup) -> Game {
    Game::new(&Rules::parse(rules).unwrap(), setup).unwrap()
}

/// The kind of proof in the certificate of a game's law, once `verify` has accepted it.
fn certified(rules: &str, method: &str, quantity: Quantity) -> Option<String> {
    let pattern =
        game(rules, setup().method(method)).pattern(quantity, Some(2_000_000.into())).ok()?;
    if pattern.evidence != Some(Evidence::Proved) {
        return None;
    }
    let certificate = pattern.certificate().expect(rules);
    let checked = verify("certificate", &mut certificate.as_bytes(), Budget::default()).unwrap();
    let shown = checked.pattern.unwrap_or_else(|| panic!("{:?}\n{rules}", checked.reason));
    assert_eq!(shown.losing, pattern.losing, "{rules}");
    let stored: serde_json::Value = serde_json::from_str(&certificate).unwrap();
    Some(stored["proof"]["by"].as_str().unwrap().to_owned())
}

#[test]
fn every_proved_law_has_a_certificate_that_is_accepted() {
    const KINDS: [&str; 6] = ["windows", "repeats", "scaled", "family", "runs", "guy-smith"];
    let games = [
        ("period", "heap n; move n - k for k in [#, #, 1$]; move n - # if n % # == 0"),
        ("period", "heap n; move n - k for k in 1 to #000; move n - 1$001 if n > #0000"),
        (
            "period",
            "play misere; heap n, m = 0; move (n - k, k % 2) for k in 1 to #000 if m == 0 or k > #",
        ),
        ("segments", "heap n; move n - k for k in [1, 2, #$01]"),
        ("theorem", "heap n; move n - 1000 * k for k in [#, 1$, 2$]"),
        ("theorem", "heap n; move n - k for k in # to 1$"),
        ("runs", "heap n; move k for k in 0 to n // 1$ if n > 0"),
        ("octal", "code 0.77; require n >= 0 or n == #"),
    ];
    for (mut generator, (method, template)) in cases(32).zip(games.iter().cycle()) {
        let rules = generator.fill(template);
        let quantity = if rules.contains("misere") { Quantity::Outcomes } else { Quantity::Values };
        let kind = certified(&rules, method, quantity);
        KINDS.into_iter().filter(|it| Some(*it) == kind.as_deref()).for_each(count);
    }
    for kind in KINDS {
        assert!(counted(kind) >= 3, "only {} certificates by {kind}", counted(kind));
    }
}

#[test]
fn a_conjecture_does_not_answer_at_a_heap_where_it_breaks_the_rules() {
    for mut generator in cases(6) {
        // The value is the heap's parity until a move that no table shows, behind an endless loop.
        let odd_one = generator.random.i64(1 << 40..1 << 50);
        let rules =
            format!("heap n; move n - 2 * k + 1 for k in 1 to n; move n - 2 if n == {odd_one}");
        let mut guesser = game(&rules, setup().method("guess").allow_guess());
        assert_eq!(guesser.grundy(&Position::of([odd_one - 7])).unwrap(), (odd_one - 7) % 2);
        assert_eq!(guesser.evidence(), Evidence::Conjectured);
        let refusal = guesser.grundy(&Position::of([odd_one])).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::OutOfReach);
        assert!(refusal.to_string().contains("breaks the rules"), "{refusal}");
    }
}

#[test]
fn a_few_large_values_are_counted_as_a_plain_loop_counts_them() {
    for mut generator in cases(30) {
        let pool: Vec<i64> = (0..3).map(|_| generator.random.i64(0..1 << 50)).collect();
        let mixed = |choice: usize| {
            (0..3).filter(|bit| choice >> bit & 1 == 1).fold(0, |sum, bit| sum ^ pool[bit])
        };
        let sizes: Vec<i64> = (0..6).map(|_| mixed(generator.random.usize(..8))).collect();
        let length = generator.random.u32(2..5);
        let sum = |choice: usize| {
            (0..length).fold(0, |sum, place| sum ^ sizes[choice / 6_usize.pow(place) % 6])
        };
        let expected = (0..6_usize.pow(length)).filter(|&choice| sum(choice) == 0).count();
        let mut nim = game("heap n; move n - k for k in 1 to n", setup());
        let found = nim.count_losing(&length.into(), &Position::of(sizes.clone()), None).unwrap();
        assert_eq!(found, expected as i64, "{length} of {sizes:?}");
    }
}

#[test]
fn a_winning_move_by_a_late_rule_is_found_behind_endless_loops() {
    let rules = Rules::from_spec("wythoff").unwrap();
    let (mut wythoff, size) = (Game::new(&rules, setup()).unwrap(), 10_i64.pow(18));
    for heap in [[size, size], [size, size + 1]] {
        let chosen = wythoff.solve(&Position::of_heaps([heap])).unwrap().winning_move.unwrap();
        let after = Position::of_heaps([chosen.to[0].heap.clone()]);
        assert_eq!(wythoff.outcome(&after).unwrap(), crate::Outcome::Loss);
    }
}
