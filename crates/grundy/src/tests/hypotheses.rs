//! Claims as their own induction hypotheses, and laws for every value of a parameter.

use serde_json::{Value, json};

use super::proofs::mutate;
use super::{Generator, cases, count, counted, effort, setup};
use crate::{Claim, Evidence, Game, Law, Quantity, Rules, Verdict, verify};

/// Moves with a parameter.
const OPEN_MOVES: &[&str] = &[
    "n - t for t in 1 to k",
    "n - t for t in 1 to k + #",
    "n - t for t in # to k",
    "n - t for t in k + 1 to @ * k",
    "n - t for t in [1, k + 1]",
    "n - t for t in [1, 2, k + 1]",
    "n - t for t in 1 to k if t % 2 == 1",
    "n - t for t in 1 to k if t != @",
    "n - t for t in k + 1 to n",
    "n - k - 1",
    "n - t for t in 1 to n % (k + 1)",
];

/// What may be said of them, rightly or wrongly.
const OPEN_CLAIMS: &[&str] = &[
    "grundy(n) == n % (k + 1)",
    "loses(n) == (n % (k + 1) == 0)",
    "loses(n) == (n % (k + 1) == 1)",
    "loses(n) == (n % (k + #) == 0)",
    "loses(n) == (n % (k + @) < @)",
    "grundy(n) == n // (k + 1)",
    "grundy(n) == n // (k + 1) % 2",
    "loses(n) == (n <= k)",
    "grundy(n) == n % 2 or k % 2 == 1",
    "grundy(n) == n % 3 or k % 3 == 2",
    "k == 0 or n % (k + 1) == 0 or wins(n)",
    "grundy(n) <= n",
];

fn game(rules: &str, milliseconds: u32) -> Game {
    Game::new(&Rules::parse(rules).unwrap(), setup().budget(effort(milliseconds))).unwrap()
}

fn by_reference(rules: &str, k: Option<u32>, text: &str) -> String {
    let setup = k.iter().fold(setup().method("reference"), |it, k| it.param("k", k));
    let mut out = vec![];
    let mut game = Game::new(&Rules::parse(rules).unwrap(), setup).unwrap();
    game.eval(text, &mut out).unwrap_or_else(|error| panic!("{error}\n{rules}"));
    String::from_utf8(out).unwrap().trim().to_owned()
}

/// Whether the reference finds a claim about `n` true at the first heaps and parameters.
fn is_true_at_first(rules: &str, claim: &str, least: u32) -> bool {
    let all = format!("all({claim} for n in 0 to 90)");
    match rules.contains("param") {
        true => (least..least + 24).all(|k| by_reference(rules, Some(k), &all) == "true"),
        false => by_reference(rules, None, &all) == "true",
    }
}

fn is_accepted(certificate: &Value) -> bool {
    let checked = verify("certificate", &mut certificate.to_string().as_bytes(), effort(800));
    checked.is_ok_and(|checked| checked.pattern.is_some())
}

/// Whether the checker, with no search before it, takes a claim as its own induction hypothesis.
fn follows(rules: &str, claim: &str) -> bool {
    let is_misere = rules.contains("misere");
    let of = if is_misere { "outcomes" } else { "values" };
    is_accepted(&json!({
        "format": "grundy certificate", "version": 2, "rules": rules, "params": {},
        "play": if is_misere { "misere" } else { "normal" }, "player": "First",
        "of": of, "proof_of": of, "heaps": "all",
        "claim": {"kind": "claim", "claim": claim, "condition": "true"},
        "proof": {"by": "claim", "rank": ["n"], "numeration": "base 2", "base": []},
    }))
}

fn open_game(generator: &mut Generator) -> String {
    let play = generator.pick(&["", "", "", "", "play misere; "]);
    format!("param k; heap n; {play}move {}", generator.spell(OPEN_MOVES))
}

#[test]
fn the_checker_accepts_only_true_claims_about_every_parameter() {
    for mut generator in cases(100) {
        let (rules, claim) = (open_game(&mut generator), generator.spell(OPEN_CLAIMS));
        if follows(&rules, &claim) {
            assert!(is_true_at_first(&rules, &claim, 0), "{claim}\n{rules}");
            count("accepted");
        }
    }
    assert!(counted("accepted") >= 6, "{}", counted("accepted"));
}

#[test]
fn the_checker_accepts_only_true_claims_about_generated_rules() {
    for mut generator in cases(80) {
        let rules = format!(
            "heap n; move {}; move {}",
            generator.line_move(true),
            generator.line_move(true)
        );
        let first = by_reference(&rules, None, "[grundy(n) for n in 0 to 71]").replace(' ', ", ");
        let values: Vec<&str> = first.split(", ").collect();
        // The table repeats its last twelve values, which is right for some games only.
        let (start, cycle) = (values[..24].join(", "), values[24..36].join(", "));
        let table = format!("([{start}][n] if n < 24 else [{cycle}][n % 12])");
        let claim = match generator.random.u32(..4) {
            0 => format!("loses(n) == ({table} == 0)"),
            1 => format!("grundy(n) == {table} or {}", generator.condition(&["n"], 1, true)),
            _ => format!("grundy(n) == {table}"),
        };
        if follows(&rules, &claim) {
            assert!(is_true_at_first(&rules, &claim, 0), "{claim}\n{rules}");
            let far = generator.random.u64(1 << 30..1 << 60);
            assert!(!follows(&rules, &format!("({claim}) != (n == {far})")), "{claim}\n{rules}");
            count("accepted");
        }
    }
    assert!(counted("accepted") >= 5, "{}", counted("accepted"));
}

#[test]
fn a_claim_that_fails_only_far_out_is_never_proved() {
    let bachet = "param k; heap n; move n - t for t in 1 to k";
    let (law, wythoff) = ("grundy(n) == n % (k + 1)", Rules::from_spec("wythoff").unwrap());
    assert!(follows(bachet, law));
    for mut generator in cases(1) {
        let far = generator.random.u64(1 << 30..1 << 50);
        for (rules, claim) in [
            (format!("{bachet} if t != {far}"), law.to_owned()),
            (format!("{bachet} if n != {far}"), law.to_owned()),
            (format!("{bachet} + (k == {far})"), law.to_owned()),
            (format!("{bachet}; move n - k - 1 if n > {far}"), law.to_owned()),
            (
                format!("{bachet}; win if n == {far} * (k + 1)"),
                "loses(n) == (n % (k + 1) == 0)".into(),
            ),
            (bachet.to_owned(), format!("grundy(n) == n % (k + 1) + (n // (k + 1) == {far})")),
            (bachet.to_owned(), format!("grundy(n) == n % (k + 1) + 0 // (k - {far})")),
        ] {
            assert!(!follows(&rules, &claim), "{claim}\n{rules}");
            if let Ok(report) = game(&rules, 150).check(Claim::new(&claim)) {
                assert_ne!(report.verdict, Verdict::Proved, "{claim}\n{rules}");
            }
        }
    }
    // The ratio of two Fibonacci numbers is the golden one until the heaps are as large as those.
    let mut wythoff = Game::new(&wythoff, setup().budget(effort(3000))).unwrap();
    for (smaller, verdict) in [
        ("(abs(a - b) + isqrt(5 * (a - b)**2)) // 2", Verdict::Proved),
        ("(abs(a - b) + isqrt(5 * (a - b)**2)) // 2 + (a == 1618033988749)", Verdict::Refuted),
    ] {
        let claim = Claim::new(&format!("loses((a, b)) == (min(a, b) == {smaller})"));
        assert_eq!(wythoff.check(claim).unwrap().verdict, verdict, "{smaller}");
    }
}

#[test]
fn quantifiers_over_heaps_are_decided() {
    for (rules, claim, counterexample) in [
        ("wythoff", "any(loses((a, b)) for b in 0 to 2 * a + 1)", None),
        // The pair that is 1,000,001 apart starts at the floor of 1,000,001 times the golden ratio.
        ("wythoff", "any(loses((a, b)) for b in 0 to a + 1e6)", Some("1618035")),
        ("mark", "all(wins(m) for m in n + 1 to n + 1) or wins(n)", None),
        ("mark", "any(loses(m) for m in n to n + 3)", None),
    ] {
        let setup = setup().budget(effort(5000));
        let mut game = Game::new(&Rules::from_spec(rules).unwrap(), setup).unwrap();
        let report = game.check(Claim::new(claim)).unwrap();
        let found = report.counterexample.as_ref().map(|it| it[0].1.to_string());
        assert_eq!(found.as_deref(), counterexample, "{claim}");
        assert_ne!(report.verdict, Verdict::Holds, "{claim}");
    }
}

/// The least parameter that a law covers, and the law as a claim.
fn as_claim(certificate: &Value) -> (u32, String) {
    let formula = certificate["claim"]["formula"].as_str().unwrap();
    let least = certificate["proof"]["least"]["k"].as_str().unwrap().parse().unwrap();
    match certificate["of"] == "values" {
        true => (least, format!("grundy(n) == ({formula})")),
        false => (least, format!("loses(n) == ({formula})")),
    }
}

#[test]
fn a_law_for_every_parameter_is_the_reference_s_and_its_mutants_are_refused() {
    for mut generator in cases(10) {
        let rules = open_game(&mut generator);
        let is_plain = !rules.contains("misere") && generator.one_in(2);
        let quantity = if is_plain { Quantity::Values } else { Quantity::Outcomes };
        let Ok(pattern) = game(&rules, 700).pattern(quantity, None) else { continue };
        if pattern.evidence != Some(Evidence::Proved) || !matches!(pattern.law, Law::Formula { .. })
        {
            continue;
        }
        let original: Value = serde_json::from_str(&pattern.certificate().unwrap()).unwrap();
        let (least, claim) = as_claim(&original);
        assert!(is_accepted(&original) && is_true_at_first(&rules, &claim, least), "{original}");
        count("proved");
        for _ in 0..6 {
            let mut mutant = original.clone();
            mutate(&mut mutant["claim"]["formula"], &mut generator);
            let formula = mutant["claim"]["formula"].clone();
            // A proof by a family's theorem holds no law.
            if let Some(law) = mutant.pointer_mut("/proof/all/laws/0") {
                *(if law.is_string() { law } else { &mut law["formula"] }) = formula;
            }
            let rules = if generator.one_in(3) { open_game(&mut generator) } else { rules.clone() };
            mutant["rules"] = rules.clone().into();
            if is_accepted(&mutant) {
                assert!(is_true_at_first(&rules, &as_claim(&mutant).1, least), "{mutant}");
            } else {
                count("refused");
            }
        }
    }
    assert!(counted("proved") >= 4 && counted("refused") >= 10, "{}", counted("proved"));
}

#[test]
fn a_claim_s_base_is_checked_like_the_rest() {
    let (rules, claim) =
        ("heap n; move n - t for t in [2, 4, 7]", "n < 8 or grundy(n) == [0, 2, 1][n % 3]");
    let mut game = Game::new(&Rules::parse(rules).unwrap(), setup().method("automata")).unwrap();
    let certificate = game.check(Claim::new(claim)).unwrap().certificate().unwrap();
    let original: Value = serde_json::from_str(&certificate).unwrap();
    assert!(is_accepted(&original));
    for heap in 0..8 {
        let mut mutant = original.clone();
        let label = &mut mutant["proof"]["base"][0][heap][1];
        *label = if *label == "0" { "1" } else { "0" }.into();
        assert!(!is_accepted(&mutant), "{heap}");
    }
}
