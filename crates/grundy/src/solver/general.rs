//! The moves of games that are not simply won or lost in turns: with scores, `draw if` or `turn`.

use super::details::optional;
use super::moves::Advice;
use super::{Choice, Holding, Solver, bag_of};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault};
use grundy_rules::typed::{Bag, Player};
use grundy_theory::Outcome;

/// Where any winning move will do, the quickest is worth this much work.
const PATIENCE: Ticks = 50 * MILLISECOND;

/// A move, and the position that it leads to.
struct Step {
    leaves: Bag,
    gain: Int,
    after: Bag,
}

/// Each move in the position's part at `place`.
fn steps(
    solver: &mut Solver,
    position: &Bag,
    place: usize,
    player: Player,
    meter: &Meter,
) -> Fallible<Vec<Step>> {
    let mut steps = vec![];
    solver.each_choice(&position.0[place].0, player, meter, &mut |leaves, gain| {
        steps.push(Step { after: position.after(place, &leaves.0), leaves, gain });
        meter.tick(50 * position.0.len() as u64).map(|()| true)
    })?;
    Ok(steps)
}

/// What a move is worth to `player`, who makes it: their lead, or else 1, 0 or -1 as they win, draw or lose.
fn worth(solver: &mut Solver, step: &Step, player: Player, meter: &Meter) -> Fallible<Int> {
    let next = solver.mover(&step.after, player.other(), meter)?;
    if solver.program.is_scored() {
        return Ok(player.signed(solver.score(&step.after, next, meter)?) + &step.gain);
    }
    let outcome = solver.outcome(&step.after, next, meter)?;
    Ok(match if next == player { outcome } else { outcome.opposite() } {
        Outcome::Win => Int::ONE,
        Outcome::Draw => Int::ZERO,
        Outcome::Loss => Int::from(-1),
    })
}

/// Visits what is left by each move in the part at `place` that gives its maker the outcome `wanted`.
pub(super) fn each_giving(
    solver: &mut Solver,
    position: &Bag,
    place: usize,
    player: Player,
    wanted: Outcome,
    meter: &Meter,
    found: &mut grundy_proof::Found,
) -> Fallible<()> {
    for step in steps(solver, position, place, player, meter)? {
        if Outcome::of_lead(&worth(solver, &step, player, meter)?) == wanted && !found(step.leaves)?
        {
            break;
        }
    }
    Ok(())
}

/// The first move that passes a test.
fn first_move<'a>(
    solver: &mut Solver,
    holdings: &'a [Holding],
    player: Player,
    meter: &Meter,
    mut passes: impl FnMut(&mut Solver, &Step) -> Fallible<bool>,
) -> Fallible<Option<Choice<'a>>> {
    let position = bag_of(holdings);
    for holding in holdings {
        let place = position.0.partition_point(|(heap, _)| *heap < holding.heap);
        for step in steps(solver, &position, place, player, meter)? {
            if passes(solver, &step)? {
                return Ok(Some((holding, step.leaves)));
            }
        }
    }
    Ok(None)
}

/// The best move for `player`, whoever wins. `outcome` is theirs.
pub(super) fn advice<'a>(
    solver: &mut Solver,
    holdings: &'a [Holding],
    player: Player,
    outcome: Outcome,
    meter: &Meter,
) -> Fallible<Advice<'a>> {
    let position = bag_of(holdings);
    let keeps = |solver: &mut Solver, step: &Step| {
        Ok(Outcome::of_lead(&worth(solver, step, player, meter)?) == outcome)
    };
    if solver.program.is_scored() {
        let lead = player.signed(solver.score(&position, player, meter)?);
        let is_best =
            |solver: &mut Solver, step: &Step| Ok(worth(solver, step, player, meter)? == lead);
        return Ok(Advice {
            choice: first_move(solver, holdings, player, meter, is_best)?,
            length: None,
        });
    }
    // Search wins by the first winning move, and so comes to an end. Any other method's winning move
    // may lead in a circle, unless it is the quickest.
    let by_search =
        solver.general(meter)?.is_some_and(|it| it.recent == Some(crate::engines::SEARCH));
    let length = match outcome {
        Outcome::Draw => None,
        _ if by_search => {
            optional(PATIENCE, meter, || solver.remoteness(&position, player, meter))?.flatten()
        }
        _ => solver.remoteness(&position, player, meter)?,
    };
    let is_best = |solver: &mut Solver, step: &Step| match length {
        None => keeps(solver, step),
        Some(length) => {
            let rest = solver.remoteness(&step.after, player.other(), meter)?;
            Ok(rest.is_some_and(|rest| rest + 1 == length) && keeps(solver, step)?)
        }
    };
    let choice = first_move(solver, holdings, player, meter, is_best)?;
    Ok(Advice { choice, length: length.and_then(|length| length.try_into().ok()) })
}

/// The answer to `remoteness`.
pub(crate) fn remoteness(
    solver: &mut Solver,
    position: &Bag,
    player: Player,
    meter: &Meter,
) -> Fallible<Int> {
    let drawn = || {
        Fault::new("this position is a draw, so it has no remoteness")
            .help("ask `draws(…)` first")
            .into()
    };
    solver.remoteness(position, player, meter)?.map(Int::from).ok_or_else(drawn)
}

/// In a scoring game, the most that a move gains which leaves `to` in place of a heap.
pub(crate) fn gain(
    solver: &mut Solver,
    heap: &[Int],
    to: &Bag,
    player: Player,
    meter: &Meter,
) -> Fallible<Option<Int>> {
    let mut most = None;
    if solver.program.is_scored() {
        solver.each_choice(heap, player, meter, &mut |leaves, gain| {
            most = most.take().max((leaves == *to).then_some(gain));
            Ok(true)
        })?;
    }
    Ok(most)
}

/// Up to `most` distinct moves of a scoring game, each with its gain.
pub(crate) fn some_moves<'a>(
    solver: &mut Solver,
    holdings: &'a [Holding],
    player: Player,
    most: usize,
    meter: &Meter,
) -> Fallible<Vec<(Choice<'a>, Int)>> {
    let (mut moves, mut seen) = (Vec::<(Choice, Int)>::new(), foldhash::HashSet::default());
    for holding in holdings.iter().filter(|holding| seen.insert(&holding.heap)) {
        let first = moves.len();
        if first < most {
            solver.each_choice(&holding.heap, player, meter, &mut |leaves, gain| {
                if moves[first..].iter().all(|((_, to), points)| (to, points) != (&leaves, &gain)) {
                    moves.push(((holding, leaves), gain));
                }
                Ok(moves.len() < most)
            })?;
        }
    }
    Ok(moves)
}
