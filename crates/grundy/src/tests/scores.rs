//! The engines for scores, draws and turns, against the reference evaluator.

use super::{Generator, Subject, cases, count, counted};
use crate::solver::{Holding, moves};
use grundy_base::int::Int;
use grundy_rules::typed::{Bag, Player};
use grundy_theory::Outcome;

const GAINS: &[&str] = &[
    "k",
    "#",
    "k - @",
    "n % @",
    "k * (n % 2)",
    "(# if n > $ else -k)",
    "n",
    "n // @",
    "(n + k) % 3 - 1",
];
const TURNS: &[&str] =
    &["turn First if n % @ else Second", "turn Second if n % 5 < 2 or n < $ else First"];

/// A scoring game on one number, whose removal is bounded.
fn scoring_rules(generator: &mut Generator) -> String {
    let mut lines = vec!["heap n".to_owned()];
    for _ in 0..generator.random.usize(1..4) {
        let start = generator.pick(&["move", "move", "First moves", "Second moves"]);
        let gain = generator.spell(GAINS);
        let amounts = generator.spell(&["[#, @]", "1 to @", "[#]", "[1 + n % @]", "[@, 1 + $]"]);
        let guard =
            generator.spell(&["", "", "if n % @ != 1", "if n > $", "if k % 2 or mover == First"]);
        lines.push(format!("{start} n - k gains {gain} for k in {amounts} {guard}"));
    }
    let ends = [
        "score n",
        "score # - n % 3",
        "end if n % 7 == #",
        "end if n < # and mover == Second",
        "require n % 5 != #",
    ];
    for choices in [&ends[..2], &ends[2..], TURNS] {
        lines.extend(generator.one_in(3).then(|| generator.spell(choices)));
    }
    lines.join("\n")
}

#[test]
fn scores_are_those_of_the_reference() {
    for mut generator in cases(250) {
        let rules = scoring_rules(&mut generator);
        let mut reference = Subject::new(&rules, Some("reference"));
        let heaps = reference.heaps(900);
        for method in ["period", "table", "search"] {
            let mut subject = Subject::new(&rules, Some(method));
            let mut last = 60;
            if method == "period" {
                let reach = subject.ask(30, |solver, meter| {
                    let general = solver.general(meter)?.unwrap();
                    let is_proved = general.find_period(Some(&400.into()), meter)?.is_some();
                    Ok(is_proved.then(|| general.tabulated()))
                });
                // The law alone answers the heaps past the table.
                let Some(Some(_)) = reach else { continue };
                last = 900;
            }
            for heap in heaps.iter().filter(|heap| heap[0] <= last) {
                for player in Player::BOTH {
                    let [found, expected] = [&mut subject, &mut reference].map(|it| {
                        it.ask(200, |solver, meter| solver.score(&Bag::single(heap), player, meter))
                    });
                    assert!(
                        found.is_some() && found == expected,
                        "{method} at {heap:?}, {player:?}: {found:?}\n{rules}"
                    );
                }
            }
            count(method);
        }
    }
    assert!(counted("period") >= 100 && counted("search") >= 250, "{}", counted("period"));
}

#[test]
fn the_checker_accepts_only_true_periods_of_scores() {
    let (mut accepted, mut refused) = (0, 0);
    for mut generator in cases(150) {
        let rules = scoring_rules(&mut generator);
        let claims: Vec<_> = (0..12)
            .map(|_| (generator.random.usize(..70), generator.random.usize(..5) * 6))
            .collect();
        Subject::new(&rules, None).ask(2000, |solver, meter| {
            let mut table = grundy_proof::scores::ScoreTable::new(
                &solver.general(meter)?.unwrap().walker.game,
            )?;
            table.fill_to(1500, meter)?;
            for (preperiod, period) in claims {
                let Ok(law) = table.prove(preperiod, period, meter) else {
                    refused += 1;
                    continue;
                };
                accepted += 1;
                for (size, player) in
                    (0..1500).flat_map(|size| Player::BOTH.map(|player| (size, player)))
                {
                    assert_eq!(
                        law.score(&size.into(), player).as_ref(),
                        table.get(size, player),
                        "{rules}"
                    );
                }
            }
            Ok(())
        });
    }
    assert!(accepted >= 100 && refused >= 500, "{accepted} {refused}");
}

#[test]
fn draws_turns_and_remoteness_are_those_of_the_reference() {
    for mut generator in cases(300) {
        let steps = [
            "move n - #",
            "move (n + #) % 12",
            "First moves n // 2",
            "Second moves n - @",
            "move n - # if n % 3",
        ];
        let ends = [
            "draw if n == #",
            "draw if n % 5 == 1 and mover == First",
            "lose if n == # and mover == Second",
            "Second wins if n == @; draw if n == 7",
        ];
        let mut lines = vec!["heap n".to_owned(), generator.spell(&steps), generator.spell(&steps)];
        for choices in [&ends[..], TURNS, &["play misere"]] {
            lines.extend(generator.one_in(2).then(|| generator.spell(choices)));
        }
        let rules = lines.join("\n");
        let [mut subject, mut reference] =
            [None, Some("reference")].map(|method| Subject::new(&rules, method));
        let mut heaps = reference.heaps(15);
        generator.random.shuffle(&mut heaps);
        for (heap, player) in
            heaps.iter().flat_map(|heap| Player::BOTH.map(|player| (heap, player)))
        {
            let position = Bag::single(heap);
            let [found, expected] = [&mut subject, &mut reference].map(|it| {
                it.ask(100, |solver, meter| {
                    Ok((
                        solver.outcome(&position, player, meter)?,
                        solver.remoteness(&position, player, meter)?,
                    ))
                })
            });
            assert_eq!(found, expected, "{heap:?} {player:?}\n{rules}");
            let Some((outcome, length)) = expected else { continue };
            assert_eq!(outcome == Outcome::Draw, length.is_none(), "{heap:?} {player:?}\n{rules}");
            count(if length.is_some() { "decided" } else { "drawn game" });
            let holdings = [Holding { heap: heap.clone(), copies: Int::ONE, place: Int::ZERO }];
            let advised = subject.ask(100, |solver, meter| {
                let mover = solver.mover(&position, player, meter)?;
                let choice = moves::advice(solver, &holdings, (mover, outcome), meter)?.choice;
                Ok(choice
                    .filter(|_| !solver.program.is_win_or_lose())
                    .map(|(_, after)| (mover, after)))
            });
            if let Some(Some((mover, after))) = advised {
                let kept = reference.ask(100, |solver, meter| {
                    let next = solver.mover(&after, mover.other(), meter)?;
                    let theirs = solver.outcome(&after, next, meter)?;
                    let rest = solver.remoteness(&after, next, meter)?;
                    Ok((
                        if next == mover { theirs } else { theirs.opposite() },
                        rest.map(|it| it + 1),
                    ))
                });
                assert_eq!(kept, Some((outcome, length)), "{heap:?} {player:?}\n{rules}");
                count("advised");
            }
        }
    }
    let counts = ["decided", "drawn game", "advised"].map(counted);
    assert!(counts.iter().all(|count| *count >= 1000), "{counts:?}");
}
