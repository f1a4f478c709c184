//! Simplifying never hides that a claim or a formula cannot be evaluated.

use super::generate::{Kind, Names};
use super::{cases, count, counted, effort};
use crate::{Claim, Game, Rules, Verdict};
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::source::Source;
use grundy_base::stop::Stop;
use grundy_rules::lower::inline::{expression, faithful};
use grundy_rules::syntax::parse_expression;
use grundy_rules::typed::{Expr, Frame, Library, Machine, Value, with_stack};

/// It is 5 at every small number, and less only around 10^9.
const FAR_DIP: &str = "min(abs(x - 1e9), 5)";

fn is_proved(rules: &str, claim: &str, condition: &str) -> bool {
    let setup = super::setup().budget(effort(60));
    let mut game = Game::new(&Rules::parse(rules).unwrap(), setup).unwrap();
    let report = game.check(Claim::new(claim).only_where(condition));
    report.is_ok_and(|report| report.verdict == Verdict::Proved)
}

#[test]
fn an_expression_is_defined_exactly_where_it_evaluates() {
    let meter = Meter::new(&super::budget().time(None));
    for mut generator in cases(2000) {
        let mut names = Names { may_fail: true, ..Names::default() };
        let lets = generator.lets("f", &mut names).join("\n");
        let text = generator.term(Kind::Number, &names.with_numbers(&["x"]), 3);
        let rules = Rules::parse(&format!("heap n; move n - 1\n{lets}")).unwrap();
        let mut checker = rules.0.scope.clone();
        let slot = checker.variable("x");
        let written = checker.number(&parse_expression(&Source::argument(&text)).unwrap()).unwrap();
        let library = &checker.library;
        let lower = || faithful(&written, library, library.slots, vec![], &meter);
        let Some(lowered) = with_stack(200, || meter.attempt(20 * MILLISECOND, lower)).unwrap()
        else {
            continue;
        };
        let plain = Library { slots: lowered.slots, ..Library::default() };
        for x in -2..6 {
            let evaluate = |expr: &Expr, library: &Library| {
                let mut frame = Frame::new(library, vec![]);
                let mut machine = Machine::new(library, &mut frame, &meter);
                machine.set(slot, Value::Int(x.into()));
                meter.slice(MILLISECOND, || machine.int(expr))
            };
            let expected = match evaluate(&written, library) {
                Err(stop) if !matches!(*stop, Stop::Fault(_)) => continue,
                expected => expected.ok(),
            };
            let is_defined = !evaluate(&lowered.defined, &plain).expect(&text).is_zero();
            let found = is_defined.then(|| evaluate(&lowered.value, &plain).expect(&text));
            assert_eq!(found, expected, "{text} at {x}\n{lets}");
            count(if is_defined { "has a value" } else { "fails" });
        }
    }
    let (values, failures) = (counted("has a value"), counted("fails"));
    assert!(values > 8000 && failures > 1500, "{values} {failures}");
}

#[test]
fn a_generated_claim_is_proved_only_if_it_always_evaluates() {
    let rules = "heap n; move n - 1";
    for mut generator in cases(150) {
        let names = Names { may_fail: true, ..Names::default() }.with_numbers(&[FAR_DIP]);
        let claim = generator.choose(&["0 * {n} == 0", "{n1} == {n1}", "{c} or x >= 0"], &names, 2);
        let mut game = Game::new(&Rules::parse(rules).unwrap(), super::setup()).unwrap();
        let mut evaluates = |numbers: &str| {
            game.eval(&format!("{claim} for x in {numbers}"), &mut std::io::sink()).is_ok()
        };
        if evaluates("1e9 to 1e9 + 5") {
            count(if is_proved(rules, &claim, "true") { "proved" } else { "unsettled" });
        } else if evaluates("[0]") {
            assert!(!is_proved(rules, &claim, "true"), "{claim}");
            count("fails far away");
        }
    }
    let (proved, failing) = (counted("proved"), counted("fails far away"));
    assert!(proved > 40 && failing > 3, "{proved} {failing}");
}

#[test]
fn no_kind_of_failure_cancels_out_of_a_claim_or_its_condition() {
    let rules = "heap n; move n - 1; let first(a, b) = a; let lazy(a, b) = b if a else 0";
    // Each fails only where D is 0.
    let failing = [
        "max([v for v in [D] if v > 0])",
        "(1 // D)",
        "(1 % D)",
        "2 ** (D - 1)",
        "(1 << D - 1)",
        "(1 >> D - 1)",
        "isqrt(D - 1)",
        "iroot(8, D)",
        "power_mod(2, 1, D)",
        "[1, 2, 3, 4, 5][5 - D]",
        "len(digits(D - 1))",
        "len(range(0, 1, D))",
        "len([1][::D])",
        "len([a for a, b in [[1, 2] if D else [1]]])",
        "wins(3, First if D else Draw)",
    ];
    let cancelling = [
        "0 * E == 0",
        "E - E == 0",
        "not (E and false)",
        "len([E]) == 1",
        "[1, E][0] == 1",
        "any([1, E])",
        "not 0 in 1 to E",
        "(x % 1) * E == 0",
        "first(1, E) == 1",
        "lazy(D, E) == lazy(D, E)",
        "wins(1 + 0 * E)",
    ];
    for (place, form) in cancelling.iter().enumerate() {
        assert!(
            is_proved(rules, &form.replace('E', "(x + 1)").replace('D', FAR_DIP), "true"),
            "{form}"
        );
        for part in failing.iter().cycle().skip(place).step_by(4).take(5) {
            let claim = form.replace('E', part).replace('D', FAR_DIP);
            assert!(!is_proved(rules, &claim, "true"), "{claim}");
            assert!(!is_proved(rules, "x < 9", &format!("({claim}) and x < 9")), "where {claim}");
        }
    }
}

#[test]
fn a_failure_that_is_guarded_or_never_reached_does_not_prevent_a_proof() {
    let rules = "heap n; move n - 1";
    for claim in [
        "x == 0 or 0 * (1 // x) == 0",
        "grundy(x) == [0, 1][x % 2]",
        "any(wins(x + k) for k in [0, 1])",
        "0 * grundy(x - 5) == 0",
    ] {
        assert!(is_proved(rules, claim, "true"), "{claim}");
    }
}

#[test]
fn a_question_skips_an_assignment_only_where_it_is_reached() {
    let rules = "heap n; move n - 1";
    for claim in [
        "x != 1e9 + 1 or not any(wins(x - k) for k in [0, 2e9])",
        "x != 1e9 or 0 * (1 // (x - 1e9)) + grundy(x - 2e9) == 0",
    ] {
        assert!(!is_proved(rules, claim, "true"), "{claim}");
    }
}

#[test]
fn a_heap_that_cannot_be_completed_or_admitted_is_a_failure_too() {
    let claim = "wins(x) == (x % 2 == 1)";
    for (rules, proved) in [
        ("heap n, m = 0; move (n - 1, m)", true),
        ("heap n, m = 0 * (1 // (n - 1e9)); move (n - 1, m)", false),
        ("heap n; require 0 * (1 // (n - 1e9)) == 0; move n - 1", false),
    ] {
        assert_eq!(is_proved(rules, claim, "true"), proved, "{rules}");
    }
}

#[test]
fn a_formula_must_have_a_value_at_every_heap() {
    let meter = Meter::new(&super::budget());
    for (text, is_accepted) in [
        ("n % 4 + [0, 2][n % 2] + 6 // (n + 1)", true),
        ("6 // n if n > 0 else 0", true),
        ("n % 4 + 0 * max([])", false),
        ("(n % 1) * (1 // n)", false),
        ("[n, 1 // (n - 7)][0]", false),
    ] {
        let mut checker = grundy_rules::typed::Checker::default();
        checker.variable("n");
        let written = checker.number(&parse_expression(&Source::argument(text)).unwrap()).unwrap();
        let lowered = expression(&written, &checker.library, 1, vec![], &meter);
        assert_eq!(lowered.is_ok(), is_accepted, "{text}");
    }
}
