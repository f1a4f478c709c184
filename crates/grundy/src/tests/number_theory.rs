//! Games on divisors and primes: what is reduced, bracketed or guessed is what the reference finds.

use super::proofs::{law, meter, mutate, task};
use super::{Generator, Subject, cases, count, counted, setup};
use crate::engines::{REFERENCE, fast_table};
use crate::{Evidence, Game, Position, Quantity, Rules};
use grundy_base::budget::MILLISECOND;
use grundy_base::int::Int;
use grundy_proof::certificate::Proof;
use grundy_proof::{Law, Proved};
use grundy_rules::task::Measure;
use grundy_rules::typed::Player;

/// Moves to divisors. `F` is a filter on the divisor d.
const DIVISIONS: &[&str] = &[
    "d for d in divisors(n) if d < n and F",
    "n // d for d in divisors(n) if d > 1 and F",
    "n // d for d in 2 to n if n % d == 0 and F",
    "d for d in 1 to n // 2 if n % d == 0 if F",
    "n // d for d in prime_factors(n) if F",
    "n // d**k for d in prime_factors(n) for k in 1 to # if n % d**k == 0 and F",
    "n // d**k for d in prime_factors(n) for k in 1 to bit_length(n) if n % d**k == 0",
    "n // d**k for d in prime_factors(n) for k in 1 to valuation(n, d) if k != #",
    "n // d for d in divisors(n) if len(prime_factors(d)) == 1 and F",
    "n // (d * d) for d in 2 to isqrt(n) if n % (d * d) == 0 and F",
    "n // d // q for d in prime_factors(n) for q in prime_factors(n // d) if F",
    "n // d // q for d in prime_factors(n) for q in prime_factors(n // d) if q != d",
    "n // gcd(d, n // d) for d in divisors(n) if gcd(d, n // d) > 1 and F",
    "n // @ if n > 0 and n % 60 == 0",
];

const SPLITS: &[&str] = &[
    "[d, n // d] for d in divisors(n) if 1 < d < n and F",
    "[d, n // d] for d in @ to isqrt(n) if n % d == 0",
    "[d, n // d] for d in divisors(n) if 1 < d <= n // d and F",
    "[d, d] + [n // d] for d in 2 to isqrt(n) if n % d == 0",
    "[d, b] for d in 2 to n for b in 2 to n if d * b == n and F",
    "[n // d] * d for d in divisors(n) if d > 1 and F",
    "[d] * # for d in divisors(n) if d < n and F",
];

/// The later ones see more than the sizes of products, and the last more than their exponents.
const FILTERS: &[&str] = &[
    "true",
    "true",
    "true",
    "is_prime(d)",
    "not is_prime(n // d)",
    "sum(exponents(d)) <= #",
    "sum(exponents(n)) % @ != 1",
    "d != n",
    "is_square(d)",
    "not is_square(n)",
    "len(prime_factors(d)) <= 2",
    "valuation(n, 2) != #",
    "gcd(d, n // d) == 1",
    "all(e == 1 for e in exponents(d))",
    "all(d % (j * j) != 0 for j in 2 to d)",
    "d % @ == 1",
    "d % @ != 0",
    "d != @",
    "d <= 1$",
    "n // d >= @",
    "@ * d < n",
    "d * d <= n",
    "d + @ < n",
    "d == min(prime_factors(n))",
    "(n + d) % 3 != 0",
    "popcount(d) < 3",
];

/// Moves that take from the heap, and are not linear.
const TAKINGS: &[&str] = &[
    "n - @**k for k in 0 to n",
    "n - @**k for k in 0 to bit_length(n)",
    "n - 2**k for k in # to 60",
    "n - (1 << k) for k in 0 to n if n % (1 << k) == 0",
    "n - 3**k for k in 0 to n if n > 0 and n % 3**k == 0",
    "n - d for d in divisors(n)",
    "n - d for d in divisors(n) if d < n",
    "n - d for d in divisors(n) if 1 < d < n",
    "n - d for d in 1 to n if n % d == 0 and d % @ == 1",
    "n - d for d in 1 to n if n % d != 0",
    "n - p for p in prime_factors(n)",
    "n - k for k in 1 to n if k == 1 or is_prime(k)",
    "n - k for k in 1 to n if is_prime(k) and k > #",
    "n - k for k in 1 to n if len(prime_factors(k)) <= 1",
    "n - k for k in 1 to n if all(k % j != 0 for j in 2 to k - 1)",
    "n - k for k in 1 to n if gcd(n, k) == 1",
    "k for k in 1 to n - 1 if gcd(n, k) == 1",
    "n - k**2 for k in 1 to n if k % 2 == 1",
    "n - k for k in 1 to n if is_square(k) and k % @ != 0",
    "n - k for k in 1 to n if is_square(k) or k == #",
    "n - 1 if is_prime(n)",
    "n - #",
];

fn rules_of(generator: &mut Generator, moves: &[&[&str]], conventions: &[&str]) -> String {
    let mut rules = format!("heap n\n{}", generator.spell(conventions));
    let owners: &[&str] = match generator.random.u32(..12) {
        0 if !rules.contains("splits") => &["First moves", "Second moves"],
        1..4 => &["move", "move"],
        _ => &["move"],
    };
    for owner in owners {
        let kind = moves[generator.random.usize(..moves.len())];
        let template = generator.pick(kind).replace('F', generator.pick(FILTERS));
        rules += &format!("\n{owner} {}", generator.fill(&template));
    }
    rules.replace("splits", "")
}

fn game_on_divisors(generator: &mut Generator) -> String {
    if generator.one_in(3) {
        return rules_of(
            generator,
            &[SPLITS, SPLITS, DIVISIONS],
            &["splits", "splits require n >= #"],
        );
    }
    let conventions = [
        "",
        "",
        "",
        "require n >= 1",
        "require n >= @",
        "play misere",
        "lose if is_prime(n)",
        "win if n == @",
    ];
    rules_of(generator, &[DIVISIONS], &conventions)
}

fn taking_game(generator: &mut Generator) -> String {
    rules_of(
        generator,
        &[TAKINGS],
        &["", "", "", "", "require n >= 1", "play misere", "lose if n == #"],
    )
}

/// The reference's labels of the heaps up to `most` and some with many factors, as far as it gets.
fn known(rules: &str, measure: Measure, most: usize) -> Vec<(Int, Player, Int)> {
    let mut reference = Subject::new(rules, Some(REFERENCE));
    let mut heaps: Vec<Int> =
        reference.heaps(most).into_iter().map(|heap| heap[0].clone()).collect();
    if rules.contains("//") {
        heaps.extend([210, 243, 256, 360, 539, 625, 1001, 1155, 1296, 2450].map(Int::from));
    }
    let players = if rules.contains("First") { &Player::BOTH[..] } else { &[Player::First] };
    let questions =
        heaps.into_iter().flat_map(|heap| players.iter().map(move |it| (heap.clone(), *it)));
    let label = |(heap, player): (Int, Player)| {
        let label = reference.label(measure, std::slice::from_ref(&heap), player)?;
        Some((heap, player, label))
    };
    questions.map_while(label).collect()
}

fn assert_true(law: &Proved<Law>, rules: &str, about: &dyn std::fmt::Debug) {
    let measure = law.task().measure;
    let known = known(rules, measure, 70);
    assert!(known.len() > 30, "{rules}");
    for (heap, player, label) in known {
        let found = law.label(std::slice::from_ref(&heap), player).map(|it| measure.of_value(it));
        assert_eq!(found, Some(label), "{measure:?} at {heap}: {about:?}\n{rules}");
    }
}

fn any_measure(rules: &str, generator: &mut Generator) -> Measure {
    let measures = Subject::new(rules, None).measures();
    measures[if rules.contains("move [") { 1 } else { generator.random.usize(..measures.len()) }]
}

#[test]
fn numbers_with_the_same_exponents_play_alike() {
    for mut generator in cases(300) {
        let rules = game_on_divisors(&mut generator);
        let (measure, mut subject) =
            (any_measure(&rules, &mut generator), Subject::new(&rules, Some("signatures")));
        if subject.label(measure, &[12.into()], Player::First).is_none() {
            count("declined");
            continue;
        }
        for (heap, player, label) in known(&rules, measure, 130).into_iter().filter(|it| it.0 > 0) {
            let found = subject.label(measure, std::slice::from_ref(&heap), player);
            assert_eq!(found, Some(label), "{measure:?} at {heap}\n{rules}");
        }
        count("searched");
    }
    assert!(counted("searched") >= 170 && counted("declined") >= 30, "{}", counted("searched"));
}

/// Offers each game its own proof, and those of the games before it, which are mostly wrong for it.
fn exchange_proofs(method: &'static str, games: u64, write: fn(&mut Generator) -> String) {
    let mut proofs: Vec<(Measure, Proof)> = vec![];
    for mut generator in cases(games) {
        let rules = write(&mut generator);
        let (measure, mut subject) =
            (any_measure(&rules, &mut generator), Subject::new(&rules, Some(method)));
        let (task, meter) = (task(&mut subject, measure), meter());
        let others = proofs.iter().rev().filter(|(of, _)| *of == measure).take(3);
        for (_, proof) in others {
            match meter
                .attempt(100 * MILLISECOND, || proof.check(&task, &fast_table, &meter))
                .unwrap()
            {
                Some(law) => assert_true(&law, &rules, proof),
                None => count("refused"),
            }
        }
        let Some(found) = law(&mut subject, measure, 150) else { continue };
        let proof = found.finding.proved().unwrap().proof(&meter);
        let Ok(law) = proof.check(&task, &fast_table, &meter) else { panic!("{proof:?}\n{rules}") };
        assert_true(&law, &rules, &proof);
        proofs.push((measure, proof));
        count("proved");
    }
}

#[test]
fn a_law_of_exponents_is_the_reference_s() {
    exchange_proofs("exponents", 250, game_on_divisors);
    assert!(counted("proved") >= 35 && counted("refused") >= 300, "{}", counted("proved"));
}

#[test]
fn a_bracketed_law_is_the_reference_s() {
    exchange_proofs("brackets", 80, taking_game);
    assert!(counted("proved") >= 25 && counted("refused") >= 100, "{}", counted("proved"));
}

#[test]
fn a_mutated_proof_in_number_theory_is_rejected_unless_it_is_still_true() {
    use Measure::{Grundy, Outcome};
    for (method, measure, moves) in [
        ("brackets", Grundy, "n - d for d in divisors(n)"),
        ("brackets", Outcome, "n - d for d in divisors(n) if 1 < d < n"),
        ("brackets", Grundy, "n - k for k in 1 to n if k == 1 or is_prime(k)"),
        ("brackets", Grundy, "n - 4**k for k in 0 to n"),
        (
            "exponents",
            Grundy,
            "n // p**k for p in prime_factors(n) for k in [1, 3, 4] if n % p**k == 0",
        ),
        ("exponents", Grundy, "n // d for d in divisors(n) if sum(exponents(d)) in [2, 3, 7]"),
    ] {
        let rules = format!("heap n; move {moves}");
        let (mut subject, rejected) = (Subject::new(&rules, Some(method)), counted("rejected"));
        let proof = law(&mut subject, measure, 2000)
            .expect(moves)
            .finding
            .proved()
            .unwrap()
            .proof(&meter());
        let (task, original) = (task(&mut subject, measure), serde_json::to_value(&proof).unwrap());
        for mut generator in cases(30) {
            let mut stored = original.clone();
            while stored == original {
                mutate(&mut stored, &mut generator);
            }
            let mutant = serde_json::from_value::<Proof>(stored.clone()).ok();
            match mutant.and_then(|it| it.check(&task, &fast_table, &meter()).ok()) {
                Some(law) => assert_true(&law, &rules, &stored),
                None => count("rejected"),
            }
        }
        assert!(counted("rejected") >= rejected + 4, "{} {rules}", counted("rejected") - rejected);
    }
}

#[test]
fn brackets_do_not_prove_a_law_that_fails_only_far_out() {
    for (moves, measure) in [
        ("n - k for k in 1 to n if k == 1 or is_prime(k) or k == 4e12", Measure::Grundy),
        (
            "n - k for k in 1 to n if k == 1 or is_prime(k) or (k > 1e12 and is_square(k))",
            Measure::Outcome,
        ),
        ("n - d for d in divisors(n) if d != 2**40", Measure::Grundy),
        ("n - d for d in divisors(n) if 1 < d < n and d != 1000003", Measure::Outcome),
        ("n - 3**k - (k == 30) for k in 0 to n", Measure::Grundy),
        ("n - 2**k for k in 0 to n if n < 1e15 or k % 2 == 0", Measure::Grundy),
        ("n - 2**k for k in 0 to 40 if n % 2**k == 0", Measure::Grundy),
        ("n - k for k in 1 to n if gcd(n, k) == 1 or gcd(n, k) == 2e9", Measure::Outcome),
    ] {
        let mut subject = Subject::new(&format!("heap n; move {moves}"), Some("brackets"));
        assert!(law(&mut subject, measure, 3000).is_none(), "{moves}");
    }
}

#[test]
fn values_that_count_places_are_proved_in_a_linear_game() {
    let rules = "heap x, y; move (k, x - 1 - k) for k in 0 to x - 1; move (k, y - 1 - k) for k in 0 to y - 1";
    let task = task(&mut Subject::new(rules, None), Measure::Grundy);
    for (formula, is_true) in [
        ("valuation((x | y) + 1, 2)", true),
        ("bit_length(((x | y) + 1) & -((x | y) + 1)) - 1", true),
        ("valuation((x | y) + 1, 2) + 1", false),
        ("min(valuation((x | y) + 1, 2), 15)", false),
        (
            "valuation((x | y) + 1, 2) + 1 if (x | y) % 2**50 == 2**50 - 1 else valuation((x | y) + 1, 2)",
            false,
        ),
        ("max(valuation(x + 1, 2), valuation(y + 1, 2))", false),
    ] {
        let stored = serde_json::json!({"by": "induction", "rank": ["x + y"], "laws": [{"formula": formula}]});
        let proof: Proof = serde_json::from_value(stored).unwrap();
        assert_eq!(proof.check(&task, &fast_table, &meter()).is_ok(), is_true, "{formula}");
    }
}

#[test]
fn the_learner_knows_prime_factors() {
    for (rules, quantity, expected) in [
        (
            "heap n; require n >= 1; move k for k in 1 to n - 1 if gcd(k, n) == 1",
            Quantity::Values,
            "0 if n < 2 else prime_count(min(prime_factors(n)))",
        ),
        (
            "heap m, k; require m >= 1 and k >= 1; move [(m // t, k)] * t for t in divisors(m) if t > 1 and m // t >= k",
            Quantity::Outcomes,
            "m < 2 or m // min(prime_factors(m)) < k",
        ),
    ] {
        let mut game = Game::new(&Rules::parse(rules).unwrap(), setup().method("guess")).unwrap();
        let pattern = game.pattern(quantity, None).unwrap();
        assert_eq!(pattern.evidence, Some(Evidence::Conjectured));
        assert!(
            matches!(&pattern.law, crate::Law::Formula { formula } if formula == expected),
            "{pattern:?}"
        );
    }
}

#[test]
fn a_conjecture_that_cannot_be_worked_out_is_out_of_reach() {
    let rules =
        Rules::parse("heap n; require n >= 1; move k for k in 1 to n - 1 if gcd(k, n) == 1");
    let mut game = Game::new(&rules.unwrap(), setup().method("guess").allow_guess()).unwrap();
    let refusal = game.grundy(&Position::of([999_999_999_999_999_989_i64])).unwrap_err();
    assert!(refusal.to_string().contains("counting the primes"), "{refusal}");
    assert_eq!(game.grundy(&Position::of([1_000_000_016_000_000_063_i64])).unwrap(), 50_847_535);
}
