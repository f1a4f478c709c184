//! The search for the law behind a table: the methods take turns, and the best kind of law wins.

use super::Solver;
use crate::methods::{Finding, GUESS, SEARCH, TABLE};
use crate::planner::Entry;
use crate::proof::certificate::Proof;
use crate::proof::{Formula, Labelling};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Heap, Player};

const FIRST_TURN: Ticks = 50_000;
const LONGEST_TURN: Ticks = 500 * MILLISECOND;
/// Once there is a law, a better kind is worth this much more work.
const GRACE: Ticks = 150 * MILLISECOND;
/// Runs make a law only if there are this many heaps to each.
const HEAPS_PER_RUN: i64 = 16;

pub(crate) struct Query {
    pub(crate) measure: Measure,
    pub(crate) player: Player,
    pub(crate) limit: Option<Int>,
    pub(crate) sought: Sought,
}

/// The laws that are of use to the caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sought {
    Proof,
    Conjecture,
    Either,
}

/// A law, and where it came from.
pub(crate) struct Discovery {
    pub(crate) finding: Finding,
    /// What its labels are, which may be values where outcomes were asked for.
    pub(crate) measure: Measure,
    pub(crate) method: &'static str,
    pub(crate) proof: Option<Proof>,
    /// A proved formula that says the same as some runs.
    pub(crate) formula: Option<Formula>,
}

impl Discovery {
    /// Lower is better.
    fn rank(&self) -> u8 {
        match &self.finding {
            Finding::Recurrence(_) => 5,
            _ if self.method == GUESS => 4,
            Finding::Law(Labelling::Automaton(_)) => 3,
            Finding::Law(Labelling::Formula(_)) => 2,
            Finding::Law(Labelling::Sequence(runs)) if runs.end().is_some() => 1,
            _ => 0,
        }
    }

    fn is_proved(&self) -> bool {
        self.rank() < 4
    }
}

impl Solver {
    /// The heap whose given numbers are all `size`, and whether it stands for a line of heaps on
    /// which only the first number changes.
    pub(crate) fn lane(&mut self, size: &Int, meter: &Meter) -> Fallible<(Heap, bool)> {
        let mut heap: Heap = smallvec::smallvec![size.clone(); self.program.fields.given()];
        self.complete(&mut heap, meter)?;
        let defaults = self.planner.iter().flat_map(|planner| &planner.form.defaults).skip(1);
        let is_line = defaults
            .into_iter()
            .all(|default| default.as_ref().is_some_and(|default| default.as_int().is_some()));
        Ok((heap, is_line))
    }

    /// The best law that is found, and the largest heap that was looked at.
    pub(crate) fn find_law(
        &mut self,
        query: &Query,
        meter: &Meter,
    ) -> Fallible<(Option<Discovery>, Int)> {
        let (heap, is_line) =
            self.lane(&query.limit.clone().unwrap_or(Int::from(10).pow(18)), meter)?;
        let (player, has_values) = (self.side(query.player), self.has_values());
        let Some(planner) =
            self.planner.as_mut().filter(|planner| has_values || !planner.shape.splits)
        else {
            return Ok((None, Int::ZERO));
        };
        // Where heaps split, outcomes rest on values.
        let measure = if planner.shape.splits { Measure::Grundy } else { query.measure };
        planner.open(measure, meter)?;
        let unwanted = |name| if name == GUESS { Sought::Proof } else { Sought::Conjecture };
        let seeks = |entry: &&mut Entry| {
            entry.measure == measure
                && ![SEARCH, TABLE].contains(&entry.listed.name)
                && query.sought != unwanted(entry.listed.name)
        };
        let mut seekers: Vec<(&mut Entry, bool)> =
            planner.entries.iter_mut().filter(seeks).map(|entry| (entry, false)).collect();
        let (mut found, started) = (Vec::<Discovery>::new(), meter.spent());
        let (mut turn, mut deadline) = (FIRST_TURN, Ticks::MAX);
        'turns: while meter.spent() < deadline && found.iter().all(|law| law.rank() > 0) {
            let is_proving =
                seekers.iter().any(|(entry, is_done)| !is_done && entry.listed.name != GUESS);
            if !is_proving && (deadline < Ticks::MAX || seekers.iter().all(|(_, is_done)| *is_done))
            {
                break;
            }
            let is_alone = seekers
                .iter()
                .filter(|(entry, is_done)| !is_done && entry.listed.name != GUESS)
                .count()
                == 1;
            let due = seekers
                .iter()
                .filter(|(_, is_done)| !is_done)
                .map(|(entry, _)| entry.listed.delay)
                .min();
            for (entry, is_done) in seekers.iter_mut().filter(|(_, is_done)| !is_done) {
                let must_wait = entry.listed.delay
                    > (meter.spent() - started).max(due.unwrap_or(0))
                    || (entry.listed.name == GUESS && deadline < Ticks::MAX);
                // A step that is cut short may have to start over, so a method on its own is not.
                let ticks = (turn * entry.listed.weight)
                    .max(if is_alone && entry.listed.name != GUESS { GRACE } else { 0 });
                match if must_wait {
                    Ok(false)
                } else {
                    entry.seek_law(&heap, query.limit.as_ref(), ticks, meter)
                } {
                    Ok(false) => continue,
                    Ok(true) => *is_done = true,
                    Err(stop) if matches!(*stop, Stop::Time | Stop::Slice) => break 'turns,
                    Err(stop) => return Err(stop),
                }
                let Some((finding, proof)) =
                    entry.method.as_ref().and_then(|method| method.finding(&heap, player))
                else {
                    continue;
                };
                if let Finding::Law(Labelling::Sequence(sequence)) = &finding
                    && (!is_line
                        || sequence.end().is_some_and(|end| {
                            *end < sequence.pieces().len() as i64 * HEAPS_PER_RUN
                        }))
                {
                    continue;
                }
                let law =
                    Discovery { finding, measure, method: entry.listed.name, proof, formula: None };
                deadline =
                    if law.is_proved() { deadline.min(meter.spent() + GRACE) } else { deadline };
                found.push(law);
                if found.last().is_some_and(|law| law.rank() == 0) {
                    break;
                }
            }
            turn = (2 * turn).min(LONGEST_TURN);
        }
        let methods = || seekers.iter().filter_map(|(entry, _)| entry.method.as_deref());
        // A table that another method has built since may tell against a conjecture.
        found.retain(|law| match &law.finding {
            Finding::Law(Labelling::Sequence(sequence)) if !law.is_proved() => {
                methods().filter_map(|method| method.table()).all(|table| {
                    let latest = table.filled().saturating_sub(1 << 20)..table.filled();
                    latest.into_iter().all(|size| {
                        sequence
                            .get(&size.into())
                            .is_none_or(|label| label == i64::from(table.get(size, player)))
                    })
                })
            }
            _ => true,
        });
        found.sort_by_key(Discovery::rank);
        let formula = found.iter().find_map(|law| match &law.finding {
            Finding::Law(Labelling::Formula(formula)) if law.is_proved() => Some(formula.clone()),
            _ => None,
        });
        let best = found.into_iter().next().map(|best| Discovery { formula, ..best });
        // A conjecture has been tested as far as its own table goes.
        let counts = |entry: &Entry| {
            best.as_ref().is_none_or(|best| best.rank() != 4 || entry.listed.name == GUESS)
        };
        let reach = seekers
            .iter()
            .filter(|(entry, _)| counts(entry))
            .filter_map(|(entry, _)| entry.method.as_ref())
            .map(|method| method.reach());
        let reach = Int::from(reach.max().unwrap_or(0).saturating_sub(1));
        for (entry, _) in &mut seekers {
            entry.has_answered |= best
                .as_ref()
                .is_some_and(|best| best.is_proved() && best.method == entry.listed.name);
        }
        match best {
            None => self.forgotten_guard(meter).map_or(Ok((None, reach)), Err),
            best => Ok((best, reach)),
        }
    }
}
