//! Play against the reference evaluator: the moves that are listed, accepted and advised.

use std::collections::{HashMap, HashSet};

use super::{Subject, cases, count, counted};
use crate::engines::REFERENCE;
use crate::solver::play;
use crate::solver::{Holding, Solver};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::typed::{Bag, Heap, Player};

fn options(
    solver: &mut Solver,
    heap: &[Int],
    player: Player,
    meter: &Meter,
) -> Fallible<HashSet<Bag>> {
    Ok(solver.reference.options(heap, player, meter)?.into_iter().map(|(bag, _)| bag).collect())
}

fn holdings(position: &Bag) -> Vec<Holding> {
    let holding = |(place, (heap, copies)): (usize, &(Heap, Int))| Holding {
        heap: heap.clone(),
        copies: copies.clone(),
        place: place.into(),
    };
    position.0.iter().enumerate().map(holding).collect()
}

#[test]
fn exactly_the_legal_moves_are_listed_and_accepted() {
    for mut generator in cases(300) {
        let linear = generator.one_in(2);
        let rules = generator.rules(linear);
        let mut subject = Subject::new(&rules, None);
        let mut heaps = subject.heaps(if rules.starts_with("heap a, b") { 8 } else { 40 });
        generator.random.shuffle(&mut heaps);
        heaps.truncate(5);
        subject.ask(500, |solver, meter| {
            let mut tried: HashSet<Bag> = heaps.iter().map(|heap| Bag::single(heap)).collect();
            for (heap, player) in heaps.iter().zip(Player::BOTH.into_iter().cycle()) {
                let (legal, held) =
                    (options(solver, heap, player, meter)?, holdings(&Bag::single(heap)));
                let (listed, has_more) = play::some_moves(solver, &held, (player, 10_000), meter)?;
                assert!(!has_more && listed.len() == legal.len(), "at {heap:?}\n{rules}");
                assert!(
                    listed.iter().all(|(_, option)| legal.contains(option)),
                    "at {heap:?}\n{rules}"
                );
                // The moves of other heaps are the likeliest to be let through by mistake.
                tried.extend(legal.iter().cloned());
                for wanted in &tried {
                    let found = play::options_like(solver, (heap, player), wanted, meter)?;
                    let expected = Vec::from_iter(legal.get(wanted).cloned());
                    assert_eq!(found, expected, "at {heap:?}\n{rules}");
                    count(if found.is_empty() { "refused" } else { "accepted" });
                }
            }
            Ok(())
        });
    }
    assert!(counted("accepted") > 3000 && counted("refused") > 10_000, "{}", counted("accepted"));
}

type Lengths = HashMap<(Bag, Player), (bool, u32)>;

/// Whether the player to move wins, and in how many moves if the winner hurries and the loser does not.
fn remoteness(
    solver: &mut Solver,
    key: (Bag, Player),
    known: &mut Lengths,
    meter: &Meter,
) -> Fallible<(bool, u32)> {
    if let Some(&found) = known.get(&key) {
        return Ok(found);
    }
    let ((position, player), mut next) = (&key, vec![]);
    for (place, (heap, _)) in position.0.iter().enumerate() {
        if let Some(victor) = solver.victor(heap, *player, meter)? {
            return Ok((victor.is(*player), 0));
        }
        for option in options(solver, heap, *player, meter)? {
            next.push(remoteness(
                solver,
                (position.after(place, &option.0), player.other()),
                known,
                meter,
            )?);
        }
    }
    let quickest =
        next.iter().filter(|(wins, _)| !wins).map(|&(_, length)| (true, length + 1)).min();
    let slowest = next.iter().map(|&(_, length)| (false, length + 1)).max();
    let found = quickest.or(slowest).unwrap_or((solver.misere, 0));
    known.insert(key, found);
    Ok(found)
}

#[test]
fn a_defence_lasts_as_long_as_any() {
    for mut generator in cases(250) {
        let rules = generator.rules(true);
        let (mut subject, mut reference) =
            (Subject::new(&rules, None), Subject::new(&rules, Some(REFERENCE)));
        let heaps = subject.heaps(if rules.starts_with("heap a, b") { 4 } else { 11 });
        let ends = subject.ask(100, |solver, _| Ok(solver.ends()));
        let mut known = Lengths::new();
        for _ in (0..8).filter(|_| ends == Some(true) && !heaps.is_empty()) {
            let is_sum = generator.one_in(2) && !has_endings(&mut subject);
            let pick = |_| (heaps[generator.random.usize(..heaps.len())].clone(), Int::ONE);
            let position = Bag::new((0..1 + usize::from(is_sum)).map(pick).collect());
            let mut length_of = |position: Bag, player| {
                reference.ask(50, |solver, meter| {
                    remoteness(solver, (position, player), &mut known, meter)
                })
            };
            let Some((false, length @ 1..)) = length_of(position.clone(), Player::First) else {
                continue;
            };
            let held = holdings(&position);
            let defence = subject
                .ask(1000, |solver, meter| play::defence(solver, &held, Player::First, meter));
            let (choice, claimed) = defence.unwrap();
            let (holding, option) = choice.unwrap();
            let after = position.after(holding.place.to_usize().unwrap(), &option.0);
            if claimed.is_some() {
                assert_eq!(claimed, Some(length), "{position:?}\n{rules}");
                assert_eq!(
                    length_of(after, Player::Second),
                    Some((true, length - 1)),
                    "{position:?}\n{rules}"
                );
                count("longest defence");
            }
        }
    }
    assert!(counted("longest defence") > 150, "{}", counted("longest defence"));
}

fn has_endings(subject: &mut Subject) -> bool {
    subject.ask(100, |solver, _| Ok(!solver.program.endings.is_empty())).unwrap()
}
