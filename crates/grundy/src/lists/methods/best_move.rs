//! A best move in a list, by the method that has given its label.

use super::{FOLDS, ListMethods, MOVE_SEARCH, Source};
use crate::lists::Population;
use crate::lists::examples::tolerant;
use crate::lists::referee::{Hints, Referee};
use crate::solver::{Choice, Holding, Solver};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Move, Player, Value};

impl ListMethods {
    /// A best move, if the last answer came from one of these methods. It is `Some(None)` if there is
    /// none, or if there are too many moves to find one.
    pub(crate) fn best_move<'a>(
        &mut self,
        solver: &Solver,
        holdings: &'a [Holding],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Option<Option<Choice<'a>>>> {
        let (program, params) = (&*solver.program, solver.params());
        let is_sum = !matches!(holdings, [only] if only.copies == 1)
            || !program.moves.iter().all(Move::leaves_one_heap);
        let is_proved = self.method() == Some(FOLDS);
        let (law, mut reduced) = match self.recent {
            Some((Source::Laws, place)) => (Some(&self.seeker.known[place].conjecture), None),
            Some((Source::Reduction(place), _)) => {
                (None, self.reductions.iter_mut().flatten().nth(place))
            }
            _ => return Ok(None),
        };
        let measure = match law {
            Some(it) if it.population == Population::Given => return Ok(Some(None)),
            Some(it) => it.law.measure,
            None if program.is_scored() => Measure::Score,
            None if is_sum => Measure::Grundy,
            None => Measure::Outcome,
        };
        // Without an end to play, a move that keeps a win may lead in a circle.
        let inner = reduced.as_ref().and_then(|it| it.session()?.current());
        let can_draw = !program.is_win_or_lose() && !program.is_scored() && law.is_none();
        if inner.is_some_and(Solver::has_cycles) || can_draw || (is_sum && !solver.has_values()) {
            return Ok(None);
        }
        let mut hints = vec![];
        for Holding { heap, .. } in holdings {
            let variables: Vec<Value> =
                program.fields.values(heap).chain(params.iter().cloned()).collect();
            hints.push(match (law, &mut reduced) {
                (Some(it), _) => Hints::of_law(&it.law, &variables, meter)?,
                (_, Some(reduced)) if !is_sum => {
                    tolerant(MOVE_SEARCH, meter, || reduced.hints(heap, player, meter))?
                        .unwrap_or_default()
                }
                _ => Hints::default(),
            });
        }
        let label = &mut |heap: &[Int], player| match (law, &mut reduced) {
            (Some(it), _) => Ok(it
                .law
                .label(program, params, heap, player, meter)?
                .filter(|_| is_proved || it.population.admits(heap))),
            (_, reduced) => reduced
                .as_mut()
                .map(|it| it.label((program, params), measure, heap, player, meter))
                .transpose(),
        };
        let mut referee = Referee { program, params, misere: solver.misere, measure, label, meter };
        let worths = holdings
            .iter()
            .map(|it| referee.worth(&it.heap, player))
            .collect::<Fallible<Option<Vec<Int>>>>()?;
        let worths = worths.unwrap_or_default();
        let total = worths
            .iter()
            .zip(holdings)
            .filter(|(_, it)| it.copies.is_odd())
            .fold(Int::ZERO, |sum, (it, _)| sum ^ it);
        for ((holding, worth), hints) in holdings.iter().zip(worths).zip(hints) {
            let wanted = if measure == Measure::Grundy { &worth ^ &total } else { worth.clone() };
            let has_ended = solver.program.victor(
                &holding.heap,
                player,
                &mut grundy_rules::typed::Machine::new(
                    &program.library,
                    &mut referee.frame(),
                    meter,
                ),
            )?;
            if has_ended.is_some()
                || (measure == Measure::Grundy && wanted >= worth)
                || (measure == Measure::Outcome && worth.is_zero())
            {
                continue;
            }
            let mut find = || referee.find_move(&holding.heap, player, &hints, &|it| *it == wanted);
            if let Some(found) = tolerant(MOVE_SEARCH, meter, &mut find)?.flatten() {
                return Ok(Some(Some((holding, found))));
            }
            let all = tolerant(MOVE_SEARCH / 4, meter, || {
                referee.first_move(&holding.heap, player, &|it| *it == wanted)
            })?;
            return Ok(Some(all.flatten().map(|found| (holding, found))));
        }
        Ok(Some(None))
    }
}
