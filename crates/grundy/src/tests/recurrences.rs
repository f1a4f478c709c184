//! The family theorems and the segments method, against tables that hold several of their periods.

use super::{Generator, Subject, cases, count, counted};
use crate::engines::REFERENCE;
use crate::solver::moves;
use crate::solver::{Query, Sought};
use grundy_base::int::Int;
use grundy_proof::Labelling;
use grundy_proof::Statement;
use grundy_rules::task::Measure;
use grundy_rules::typed::{List, Player, Value};

fn family(generator: &mut Generator) -> String {
    let scale = generator.spell(&["1", "1", "@"]);
    let moves = generator.spell(&[
        "move n - S * k for k in # to 4 + $",
        "move y for y in n - 5 - $ to n - #",
        "move n - k for k in range(S * #, n + 1, S)",
        "move n - k for k in range(S, S * (2 + $), S)",
        "move n - S * k for k in [#, @, 1 + $]",
        "move n - S * k for k in # to 3 + $; move n - S * (1 + $) if n > #",
        "move n - k for k in 1 to n // @ + # - 2",
        "move n - k for k in 1 to isqrt(# * n)",
        "move n - k for k in 1 to n if k**@ <= n",
        "move y for y in 0 to n - 1 if @ * y >= n",
        "move n - k for k in 1 to min(# * n // 5, 3 + $)",
        "move n - k for k in 1 to bit_length(n)",
        "move n - k for k in 1 to n // @ + n % @",
        "move n - k for k in 1 to n // @ if n > $",
    ]);
    format!("heap n; {}", moves.replace('S', &scale))
}

#[test]
fn the_theorems_give_the_reference_s_values_and_moves() {
    for mut generator in cases(150) {
        let rules = family(&mut generator);
        let (mut subject, mut reference) =
            (Subject::new(&rules, Some("theorem")), Subject::new(&rules, Some(REFERENCE)));
        if subject.label(Measure::Grundy, &[Int::from(10).pow(9)], Player::First).is_none() {
            continue;
        }
        count("theorem");
        for (heap, measure) in reference
            .heaps(260)
            .iter()
            .flat_map(|heap| [Measure::Grundy, Measure::Outcome].map(|it| (heap, it)))
        {
            assert_eq!(
                subject.label(measure, heap, Player::First),
                reference.label(measure, heap, Player::First),
                "{heap:?}\n{rules}"
            );
        }
        for _ in 0..6 {
            let heaps = List::of_ints(
                [generator.random.i64(65..260), generator.random.i64(0..260)].map(Int::from),
            );
            let moves = [&mut subject, &mut reference].map(|game| {
                Value::List(
                    game.ask(500, |solver, meter| {
                        moves::winning_moves(solver, &heaps, Player::First, meter)
                    })
                    .unwrap(),
                )
            });
            let order = subject.ask(10, |_, meter| moves[0].compare(&moves[1], meter));
            assert!(order.unwrap().is_eq(), "{heaps:?}: {moves:?}\n{rules}");
        }
    }
    assert!(counted("theorem") >= 100, "{}", counted("theorem"));
}

#[test]
fn segments_match_a_table_and_have_the_least_period() {
    for mut generator in cases(60) {
        let far = generator.random.u32(401..700);
        let moves = generator.spell(&[
            "move n - k for k in [#, #, K]",
            "move n - k for k in [1, K, K + @]",
            "move n - K; move n - 2 * K - $",
            "move n - k for k in # to K",
            "move n - k for k in K to 2 * K + $; move n - #",
            "move n - 1; move n - K if n % @ == 0",
            "First moves n - #; Second moves n - @; move n - K",
            "move n - #; move n - K if n > 3$0",
            "require n % 7 != 3; move n - k for k in [1, 2, K]",
        ]);
        let play = generator.pick(&["normal", "normal", "misere"]);
        let rules = format!("play {play}; heap n; {}", moves.replace('K', &far.to_string()));
        let (mut subject, mut period) =
            (Subject::new(&rules, Some("segments")), Subject::new(&rules, Some("period")));
        for measure in period.measures() {
            let query =
                Query { sought: Sought::Proof, measure, player: Player::First, limit: None };
            let laws = [&mut subject, &mut period].map(|game| {
                match game.ask(40, |solver, meter| solver.find_law(&query, meter))?.0?.statement {
                    Statement::Labelling(Labelling::Sequence(sequence)) => Some(sequence),
                    _ => None,
                }
            });
            let [Some(found), Some(expected)] = laws else { continue };
            count(if found.wrap().is_some() {
                "segments that repeat"
            } else {
                "segments that settle"
            });
            assert_eq!(found.periodicity(), expected.periodicity(), "{measure:?}\n{rules}");
            let sizes =
                (0..6000).map(Int::from).chain((0..2000).map(|step| Int::from(10).pow(18) + step));
            sizes.for_each(|size| {
                assert_eq!(found.get(&size), expected.get(&size), "{measure:?} at {size}\n{rules}")
            });
            let (low, high) = (
                Int::from(generator.random.u32(..3000)),
                Int::from(generator.random.u64(3000..1 << 50)),
            );
            let total = |sequence: &grundy_theory::periods::Sequence| {
                sequence
                    .progressions(&low, &high)
                    .fold(Int::ZERO, |sum, terms| sum + (terms.term + 1) * terms.count)
            };
            assert_eq!(total(&found), total(&expected), "{rules}");
        }
    }
    assert!(
        counted("repeat") >= 25 && counted("settle") >= 5,
        "{} {}",
        counted("repeat"),
        counted("settle")
    );
}

#[test]
fn a_period_too_long_to_write_out_is_counted_as_a_table_counts_it() {
    for mut generator in cases(6) {
        let rules = generator.spell(&[
            "heap n; move n - k for k in # to 7#000",
            "heap n; move n - k for k in 7#000 to n",
        ]);
        let (low, high) = (generator.random.u32(..150_000), generator.random.u32(150_000..400_000));
        let answers = ["theorem", "table"].map(|method| {
            let setup = crate::tests::setup().method(method);
            let (mut game, mut counts) =
                (crate::Game::new(&crate::Rules::parse(&rules).unwrap(), setup).unwrap(), vec![]);
            game.eval(&format!("count_losing(2, {low} to {high})"), &mut counts).unwrap();
            (
                format!(
                    "{:?}",
                    game.summary(crate::Quantity::Values, low.into()..=high.into()).unwrap()
                ),
                counts,
            )
        });
        assert_eq!(answers[0], answers[1], "{rules} from {low} to {high}");
    }
}
