//! Where play may never end: moves that make progress towards the win, or hold the draw.

use super::details::optional;
use super::{Choice, Holding, PositionEngine, Solver, bag_of};
use crate::engines::Engine;
use crate::engines::retrograde::Retrograde;
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::{Parts, Walker};
use grundy_rules::typed::{Bag, Player};
use grundy_theory::Outcome;

/// How long the search for a quicker win may take, once a win is known.
const QUICKER_WIN: u64 = 200 * MILLISECOND;

/// Of all the moves that have a cost, the cheapest.
fn cheapest<'a, C: Ord>(
    (holdings, player): (&'a [Holding], Player),
    walker: &mut Walker,
    meter: &Meter,
    mut cost: impl FnMut(usize, &Parts) -> Fallible<Option<C>>,
) -> Fallible<Option<Choice<'a>>> {
    let (position, mut best) = (bag_of(holdings), None::<(C, Choice)>);
    for holding in holdings {
        let place = position.0.partition_point(|(heap, _)| *heap < holding.heap);
        walker.each(&holding.heap, player, meter, &mut |parts| {
            meter.tick(100)?;
            if let Some(cost) = cost(place, parts)?
                && best.as_ref().is_none_or(|(least, _)| cost < *least)
            {
                best = Some((cost, (holding, Bag::new(parts.to_vec()))));
            }
            Ok(true)
        })?;
    }
    Ok(best.map(|(_, choice)| choice))
}

/// Under rules that may not end, the quickest win or a move that holds the draw; and how many
/// moves a won or lost game then lasts at most. `None` if retrograde analysis is out of reach.
pub(super) fn quickest_move<'a>(
    solver: &mut Solver,
    holdings: &'a [Holding],
    player: Player,
    meter: &Meter,
) -> Fallible<Option<(Option<Choice<'a>>, Option<u32>)>> {
    let has_answered = solver.was_answered_by(PositionEngine::Retrograde);
    let Some(planner) = solver.planner().filter(|_| has_answered || !solver.ends()) else {
        return Ok(None);
    };
    if !solver.allows(PositionEngine::Retrograde) {
        return Ok(None);
    }
    let (mut walker, root) = (Walker::new(&planner.form), bag_of(holdings));
    let (player, opponent) = (solver.side(player), solver.side(player.other()));
    // Another method's win reaches no cycle, so a better move is worth only a short look.
    let look = if solver.has_cycles() || has_answered { QUICKER_WIN } else { MILLISECOND };
    let retrograde = solver.retrograde()?;
    let ticks = if has_answered { u64::MAX } else { look };
    let outcome = optional(ticks, meter, || retrograde.outcome(&root.0, player, meter));
    let Some(outcome) = outcome? else { return Ok(None) };
    let turn = (holdings, player);
    if retrograde.standing(&root.0, (&root.0, player), meter)?.is_none() {
        if outcome != Outcome::Win {
            return Ok(None);
        }
        let found = retrograde.rank_heaps(&root.0, meter, |retrograde| {
            lowest_rank(retrograde, turn, &mut walker, meter)
        });
        return Ok(Some((Some(found?), None)));
    }
    optional(look, meter, || retrograde.hasten(&root.0, player, meter))?;
    let standing = retrograde.standing(&root.0, (&root.0, player), meter)?;
    let length = standing.filter(|_| outcome != Outcome::Draw).map(|(_, length)| length);
    if outcome == Outcome::Loss || length == Some(0) {
        return Ok(Some((None, length)));
    }
    let wanted = if outcome == Outcome::Win { Outcome::Loss } else { Outcome::Draw };
    let found = cheapest(turn, &mut walker, meter, |place, option| {
        let standing =
            retrograde.standing(&root.0, (&root.after(place, option).0, opponent), meter)?;
        Ok(standing.filter(|(outcome, _)| *outcome == wanted).map(|(_, length)| length))
    })?;
    Ok(Some((found, length)))
}

/// The move to a nim-sum of 0 that leaves the least values, and then the fewest steps.
fn lowest_rank<'a>(
    retrograde: &mut Retrograde,
    turn: (&'a [Holding], Player),
    walker: &mut Walker,
    meter: &Meter,
) -> Fallible<Option<Choice<'a>>> {
    let (mut ranks, mut sum, mut unranked) = (vec![], 0, Int::ZERO);
    for (heap, copies) in bag_of(turn.0).0 {
        let rank = retrograde.rank(&[(heap, Int::ONE)], meter)?;
        match rank {
            Some((value, _)) => sum ^= if copies.is_odd() { value } else { 0 },
            None => unranked = unranked + copies,
        }
        ranks.push(rank);
    }
    cheapest(turn, walker, meter, |place, option| {
        let (before, after) = (ranks[place].unwrap_or_default(), retrograde.rank(option, meter)?);
        let others_are_finite = unranked == i64::from(ranks[place].is_none());
        let change = |new: u32, old: u32| i64::from(new) - i64::from(old);
        Ok(after
            .filter(|&(value, _)| others_are_finite && value == sum ^ before.0)
            .map(|(value, steps)| (change(value, before.0), change(steps, before.1))))
    })
}
