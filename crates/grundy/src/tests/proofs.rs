//! The checker accepts true laws and nothing else.

use super::{Generator, Subject, cases, count, counted};
use crate::engines::REFERENCE;
use crate::solver::moves;
use crate::solver::{Discovery, Holding, Query, Sought};
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_proof::Statement;
use grundy_proof::certificate::Proof;
use grundy_proof::induction::Induction;
use grundy_proof::logic::Logic;
use grundy_proof::{Formula, Labelling, Law, VALUE};
use grundy_rules::lower::{Interval, Scope};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Bag, Player};
use grundy_theory::automata::{Affine, Algebra, Numeration};

fn numerations() -> Vec<Numeration> {
    use Numeration::{Base, Metallic};
    let recurrent = [&[2, 2][..], &[3, -1], &[1, 0, 1], &[1, 1, 1]].map(Numeration::recurrent);
    let plain = [Base(2), Metallic(1), Base(3), Metallic(2)];
    plain.into_iter().chain(recurrent.map(Option::unwrap)).collect()
}

pub(super) fn meter() -> Meter {
    Meter::new(&crate::tests::budget().time(None))
}

pub(super) fn task(subject: &mut Subject, measure: Measure) -> Task {
    subject.ask(100, |solver, _| Ok(solver.task(measure).unwrap())).unwrap()
}

pub(super) fn law(subject: &mut Subject, measure: Measure, milliseconds: u64) -> Option<Discovery> {
    let query = Query { sought: Sought::Proof, measure, player: Player::First, limit: None };
    subject.ask(milliseconds, |solver, meter| solver.find_law(&query, meter))?.0
}

#[test]
fn digits_spell_their_number() {
    for numeration in
        numerations().into_iter().chain([Numeration::Metallic(3), Numeration::Base(10)])
    {
        let edges = [61, 62, 63, 64, 200]
            .into_iter()
            .flat_map(|bits| (-2..3).map(move |step| Int::ONE.shl(bits) + step));
        for number in (0..300).map(Int::from).chain(edges) {
            let digits = numeration.digits(&number);
            assert_eq!(numeration.value(digits.iter().copied()), number, "{numeration}");
            let phase = |phase, &digit: &u8| numeration.after(phase, digit.into());
            assert!(
                digits.iter().rev().try_fold(0, phase).is_some_and(|it| numeration.may_end(it))
            );
        }
    }
}

#[test]
fn an_expression_s_automaton_gives_its_value() {
    let (meter, task) =
        (meter(), task(&mut Subject::new("heap a, b; move (a - 1, b)", None), Measure::Grundy));
    for (mut generator, numeration) in cases(300).zip(numerations().iter().cycle()) {
        let linear = !generator.one_in(4);
        let term = generator.number(&["a", "b", "a", "b", "1000003"], 2, linear);
        let text = generator
            .pick(&[
                "T + 40",
                "T + 40",
                "(T) % 5 + popcount(a) % 3",
                "gcd(T, 6)",
                "[3, 1, 4][T % 3]",
                "bit_length(T) % 2",
            ])
            .replace('T', &term);
        let formula = Formula::parse(&text, &task.form.program, &meter).unwrap();
        let mut scope = Scope::new(formula.slots, &meter);
        (0..2).for_each(|slot| scope.set(slot, Interval::at_least(0)));
        let algebra = Algebra { numeration: *numeration, meter: &meter };
        let translate = || {
            let graph = Logic::new(algebra, scope, formula.slots)
                .equal(&formula.expr, &Affine::track(VALUE))?;
            algebra.widened(&graph, [0, 1, VALUE])
        };
        let Some(graph) = meter.attempt(30 * MILLISECOND, translate).unwrap() else { continue };
        count("translated");
        let law = Law::new(&task, vec![Labelling::Formula(formula)]);
        for round in 0..60 {
            let heap = [(); 2].map(|()| Int::from(generator.random.u64(..2 << (round % 45))));
            let mut values = vec![];
            let fixed = [(0, heap[0].clone()), (1, heap[1].clone())];
            let listed = algebra.each_member(&graph, &fixed, &mut |numbers| {
                values.push(numbers[2].clone());
                Ok(values.len() < 3)
            });
            listed.unwrap();
            let expected = law.label(&heap, Player::First).filter(|value| !value.is_negative());
            assert_eq!(values, expected.as_slice(), "{text} at {heap:?} in {numeration}");
        }
    }
    assert!(counted("translated") > 160, "{}", counted("translated"));
}

#[test]
fn proved_laws_and_their_moves_are_the_reference_s() {
    for mut generator in cases(120) {
        let rules = generator.rules(true);
        let (mut subject, mut reference) =
            (Subject::new(&rules, Some("automata")), Subject::new(&rules, Some(REFERENCE)));
        let heaps = reference.heaps(if rules.starts_with("heap a, b") { 14 } else { 200 });
        for measure in reference.measures() {
            let Some(last) = heaps.last() else { continue };
            if subject
                .ask(60, |solver, meter| solver.label(measure, last, Player::First, meter))
                .is_none()
            {
                continue;
            }
            count("proved");
            for (heap, player) in
                heaps.iter().flat_map(|heap| Player::BOTH.map(|player| (heap, player)))
            {
                let Some(expected) = reference.label(measure, heap, player) else { break };
                assert_eq!(
                    subject.label(measure, heap, player),
                    Some(expected),
                    "{measure:?} at {heap:?}\n{rules}"
                );
            }
            let options = reference
                .ask(100, |solver, meter| solver.reference.options(last, Player::First, meter))
                .unwrap();
            let victor = rules.lines().any(|line| !line.contains("move") && line.contains(" if "));
            let mut found = vec![];
            let listed = subject.ask(200, |solver, meter| {
                solver.planner().unwrap().each_option(
                    measure,
                    last,
                    Player::First,
                    &Int::ZERO,
                    meter,
                    &mut |option| {
                        found.push(option.0);
                        Ok(true)
                    },
                )
            });
            if listed == Some(true) && !victor {
                let loses = |(option, _): &(Bag, _)| {
                    subject.ask(100, |solver, meter| solver.wins(option, Player::Second, meter))
                        == Some(false)
                };
                let mut expected: Vec<_> =
                    options.into_iter().filter(loses).map(|(option, _)| option.0).collect();
                for options in [&mut found, &mut expected] {
                    options.sort();
                    options.dedup();
                }
                assert_eq!(found, expected, "from {last:?}\n{rules}");
                count("listed");
            }
        }
    }
    assert!(
        counted("proved") >= 100 && counted("listed") >= 80,
        "{} {}",
        counted("proved"),
        counted("listed")
    );
}

/// Changes one number of a stored proof, or one word of a formula in it.
pub(super) fn mutate(value: &mut serde_json::Value, generator: &mut Generator) {
    use serde_json::Value;
    match value {
        Value::Array(items) if !items.is_empty() => {
            let place = generator.random.usize(..items.len());
            mutate(&mut items[place], generator);
        }
        Value::Object(fields) => {
            let place = generator.random.usize(..fields.len());
            mutate(fields.values_mut().nth(place).unwrap(), generator);
        }
        Value::Number(number) => {
            *value = generator.random.u64(..=number.as_u64().unwrap() + 2).into()
        }
        Value::Null => *value = 0.into(),
        Value::String(text) if let Ok(number) = text.parse::<i128>() => {
            *text = (number + generator.random.i128(-2..3)).to_string()
        }
        Value::String(text) => {
            let (from, to) = generator
                .pick(&["1/2", "0/1", "2/3", "==/<=", "<=/<", " or / and ", "+/-", "-/+", "a/b"])
                .split_once('/')
                .unwrap();
            *text = text.replacen(from, to, 1);
        }
        _ => {}
    }
}

#[test]
fn a_mutated_proof_is_rejected_unless_it_is_still_true() {
    let games = [
        (
            "automata",
            Measure::Outcome,
            "heap a, b; move (a - k, b) for k in 1 to a; move (a, b - k) for k in 1 to b; move (a - k, b - k) for k in 1 to a",
        ),
        (
            "automata",
            Measure::Outcome,
            "heap a, b; move (a - 2 * i, b + i) for i in 1 to a // 2; move (a + i, b - 2 * i) for i in 1 to b // 2",
        ),
        ("automata", Measure::Grundy, "heap a; move a - 1; move a // 2 if a > 0"),
        (
            "automata",
            Measure::Grundy,
            "heap a; move a - 1; move [a // 2] * 3 if a > 0 and a % 2 == 0",
        ),
        ("automata", Measure::Grundy, "heap a; move a - k for k in 1 to a if k not in [2, 3, 7]"),
        (
            "automata",
            Measure::Outcome,
            "play misere; heap a; require a != 5; First moves a - 1; Second moves a // 3 if a > 0",
        ),
        ("period", Measure::Grundy, "heap a; move a - k for k in [2, 4, 7]; move a - 1 if a > 90"),
        ("period", Measure::Outcome, "heap a, b = 0; move (a - k, k) for k in 1 to 3 if k != b"),
        (
            "period",
            Measure::Grundy,
            "heap a; move a - k for k in 1 to 400; move a - 801 if a < 9000",
        ),
        ("theorem", Measure::Grundy, "heap a; move a - k for k in [6, 12, 21]"),
        ("octal", Measure::Grundy, "code 0.77"),
        ("segments", Measure::Grundy, "heap a; move a - k for k in [1, 2, 402]"),
        ("runs", Measure::Grundy, "heap a; move y for y in 0 to a - 1 if y**2 <= a <= y**4"),
    ];
    for (method, measure, rules) in games {
        let (mut subject, mut table) =
            (Subject::new(rules, Some(method)), Subject::new(rules, Some("search")));
        let (proof, task) = (
            law(&mut subject, measure, 2000).unwrap().finding.proved().unwrap().proof(&meter()),
            task(&mut subject, measure),
        );
        let (heaps, rejected) = (
            table.heaps(if rules.starts_with("heap a, b;") { 40 } else { 1300 }),
            counted("rejected"),
        );
        for (round, mut generator) in cases(60).enumerate() {
            let mut stored = serde_json::to_value(&proof).unwrap();
            while round > 0 && stored == serde_json::to_value(&proof).unwrap() {
                mutate(&mut stored, &mut generator);
            }
            let Ok(mutant) = serde_json::from_value::<Proof>(stored.clone()) else { continue };
            let Ok(law) = mutant.check(&task, &crate::engines::fast_table, &meter()) else {
                assert!(round > 0, "the true proof is rejected\n{rules}");
                count("rejected");
                continue;
            };
            for heap in &heaps {
                assert_eq!(
                    law.label(heap, Player::First),
                    table.label(measure, heap, Player::First),
                    "at {heap:?}: {stored}\n{rules}"
                );
            }
        }
        assert!(
            counted("rejected") >= rejected + 10,
            "{}\n{rules}",
            counted("rejected") - rejected
        );
    }
}

#[test]
fn a_law_that_fails_only_at_a_huge_threshold_is_not_proved() {
    for mut generator in cases(40) {
        let rules = format!(
            "heap n\nmove {}\nmove {}",
            generator.line_move(true),
            generator.line_move(true)
        );
        let mut plain = Subject::new(&rules, Some("automata"));
        let Some(Discovery { statement: Statement::Labelling(labelling), .. }) =
            law(&mut plain, Measure::Outcome, 60)
        else {
            continue;
        };
        // The first losing heap beyond a threshold gets a move to heap 0, which loses.
        let (law, threshold) = (
            Law::new(&task(&mut plain, Measure::Outcome), vec![labelling.clone()]),
            generator.random.i64(1 << 30..1 << 60),
        );
        let Some(changed) = (threshold..threshold + 200)
            .find(|&size| law.label(&[size.into()], Player::First) == Some(Int::ZERO))
        else {
            continue;
        };
        let rules = format!("{rules}\nmove 0 if n {} {changed}", generator.pick(&["==", ">="]));
        let mut subject = Subject::new(&rules, None);
        let (task, meter) = (task(&mut subject, Measure::Outcome), meter());
        let game = Induction::new(&task, labelling.numeration(), &meter).unwrap();
        let rank = game
            .rank(vec![Formula::parse("n", &task.form.program, &meter).unwrap()], &meter)
            .unwrap()
            .ok()
            .unwrap();
        let witness = game.prove(vec![labelling], &rank, &meter).unwrap().err();
        assert!(witness.is_some_and(|heap| heap[0] >= changed), "{rules}");
        assert_ne!(
            subject.label(Measure::Outcome, &[changed.into()], Player::First),
            Some(Int::ZERO),
            "{rules}"
        );
        count("refuted");
    }
    assert!(counted("refuted") >= 12, "{}", counted("refuted"));
}

#[test]
fn a_game_that_need_not_end_gets_no_proof() {
    for mut generator in cases(30) {
        let endless = generator.spell(&[
            "n + #",
            "n + 2 if n > $e12",
            "n if n == 1$e9",
            "n + 1 - 2 * (n % 2) if n > 1$e15",
        ]);
        let rules = format!("heap n\nmove {}\nmove {endless}", generator.line_move(true));
        // Both "even" and "odd" obey the rules of a game that only steps up, so it is the rank that must fail.
        let mut subject = Subject::new(&rules, Some("automata"));
        assert!(law(&mut subject, Measure::Outcome, 200).is_none(), "{rules}");
    }
}

#[test]
fn a_conjecture_answers_only_when_it_is_allowed_to() {
    let rules = crate::Rules::parse("heap n; move n - d for d in divisors(n) if d < n").unwrap();
    let (setup, huge) =
        (crate::tests::setup().method("guess"), crate::Position::of([1_000_000_000_000_002_i64]));
    let refusal = crate::Game::new(&rules, setup.clone()).unwrap().solve(&huge).unwrap_err();
    assert_eq!(refusal.kind(), crate::ErrorKind::OutOfReach);
    assert!(refusal.to_string().contains("--allow-guess"), "{refusal}");
    let solution = crate::Game::new(&rules, setup.allow_guess()).unwrap().solve(&huge).unwrap();
    assert_eq!(
        (solution.outcome, solution.evidence),
        (crate::Outcome::Win, crate::Evidence::Conjectured)
    );
}

#[test]
fn a_split_of_a_huge_heap_is_found_from_the_law() {
    let mut subject = Subject::new(
        "heap n; move n - k for k in 1 to n; move [a, n - a] for a in 1 to n - 1",
        None,
    );
    let sizes = [Int::from(10).pow(18) + 3, Int::from(10).pow(18) + 4];
    let holdings: Vec<Holding> = sizes
        .iter()
        .map(|size| Holding { heap: [size.clone()][..].into(), copies: Int::ONE, place: Int::ZERO })
        .collect();
    let (from, option) = subject
        .ask(3000, |solver, meter| moves::winning_move(solver, &holdings, Player::First, meter))
        .unwrap()
        .unwrap();
    let after =
        crate::solver::bag_of(&holdings).after(usize::from(from.heap[0] == sizes[1]), &option.0);
    assert_eq!(
        subject.ask(100, |solver, meter| solver.wins(&after, Player::First, meter)),
        Some(false)
    );
}

#[test]
fn a_trial_at_a_huge_heap_does_not_use_up_the_search_for_a_conjecture() {
    let found = Subject::new("code {2+}!.0", None).ask(3000, |solver, meter| {
        let (measure, player) = (Measure::Grundy, Player::First);
        let query = crate::solver::Query { measure, player, limit: None, sought: Sought::Either };
        solver.find_law(&query, meter)
    });
    assert_eq!(found.unwrap().0.unwrap().method, "guess");
}
