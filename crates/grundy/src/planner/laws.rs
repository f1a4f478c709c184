//! The search for the law behind a table: the engines take turns, and the best kind of law wins.

use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};
use grundy_proof::{Finding, Formula, Labelling, Statement};
use grundy_rules::task::{Measure, Tabulation};
use grundy_rules::typed::Player;

use super::Planner;
use super::scheduler::{Account, Pace, Scheduler, TurnEnd};
use crate::engines::Strength;
use crate::learn::arithmetic;

const FIRST_TURN: Ticks = 50_000;
/// Once there is a law, a better kind is worth this much more work, and a turn for each engine.
const GRACE: Ticks = 150 * MILLISECOND;
/// No turn is longer than this for each unit of weight, so that a time limit is shared out.
const LONGEST_TURN: Ticks = 500 * MILLISECOND;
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
    pub(crate) finding: Finding<'static>,
    /// What the law says for the player who was asked about.
    pub(crate) statement: Statement,
    pub(crate) method: &'static str,
    /// A proved formula that says the same as some runs.
    pub(crate) formula: Option<Formula>,
}

/// The kinds of discovery, the best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Merit {
    Period,
    Runs,
    Formula,
    Automaton,
    Conjecture,
    /// It gives no pattern to show, so even a conjecture is better.
    Recurrence,
}

impl Discovery {
    /// A law's statement for the line of heaps through `heap`, if it makes one. A sequence is a law
    /// only if `is_line` says that those are all the heaps that a user can give.
    pub(crate) fn new(
        finding: Finding<'static>,
        method: &'static str,
        heap: &[Int],
        player: Player,
        is_line: bool,
    ) -> Option<Discovery> {
        let statement = finding.law().statement(heap, player)?;
        let is_law = is_line || !matches!(statement, Statement::Labelling(Labelling::Sequence(_)));
        is_law.then_some(Discovery { finding, statement, method, formula: None })
    }

    /// What its labels are, which may be values where outcomes were asked for.
    pub(crate) fn measure(&self) -> Measure {
        self.finding.law().task().measure
    }

    fn merit(&self) -> Merit {
        match (&self.finding, &self.statement) {
            (_, Statement::Recurrence(_)) => Merit::Recurrence,
            (Finding::Conjectured(_), _) => Merit::Conjecture,
            (_, Statement::Labelling(Labelling::Automaton(_))) => Merit::Automaton,
            (_, Statement::Labelling(Labelling::Formula(_))) => Merit::Formula,
            (_, Statement::Labelling(Labelling::Sequence(runs))) if runs.end().is_some() => {
                Merit::Runs
            }
            _ => Merit::Period,
        }
    }

    fn has_short_runs(&self) -> bool {
        matches!(&self.statement, Statement::Labelling(Labelling::Sequence(runs))
            if runs.end().is_some_and(|end| *end < runs.pieces().len() as i64 * HEAPS_PER_RUN))
    }
}

impl Planner {
    /// The best law that is found, and the largest heap that was looked at. `heap` is the last that
    /// runs must cover; see [`Discovery::new`] for `is_line`.
    pub(crate) fn find_law(
        &mut self,
        query: &Query,
        heap: &[Int],
        is_line: bool,
        meter: &Meter,
    ) -> Fallible<(Option<Discovery>, Int)> {
        // Where heaps split, outcomes rest on values.
        let measure = if self.shape.splits { Measure::Grundy } else { query.measure };
        self.open(measure, meter)?;
        // In number theory, outcomes may have a formula where values have none.
        let guesses_outcomes = measure != query.measure && arithmetic::suits(&self.form);
        if guesses_outcomes {
            self.open(query.measure, meter)?;
        }
        let seeks = |&place: &usize| {
            let entry = &self.entries[place];
            let is_guess = entry.method.strength == Strength::Conjectures;
            entry.measure == if guesses_outcomes && is_guess { query.measure } else { measure }
                && entry.engine.is_some()
                && match entry.method.strength {
                    Strength::Proofs => query.sought != Sought::Conjecture,
                    Strength::Conjectures => query.sought != Sought::Proof,
                    Strength::ReachableHeaps | Strength::Tables => false,
                }
        };
        let seekers: Vec<usize> = (0..self.entries.len()).filter(seeks).collect();
        let mut found = self.take_turns(&seekers, query, heap, is_line, meter)?;
        let engines = || {
            seekers
                .iter()
                .filter_map(|&place| Some((place, self.entries[place].engine.as_deref()?)))
        };
        // A table that another engine has built since may tell against a conjecture.
        found.retain(|(_, law)| match (&law.finding, &law.statement) {
            (Finding::Conjectured(_), Statement::Labelling(Labelling::Sequence(sequence))) => {
                engines().filter_map(|(_, engine)| engine.table()).all(|table| {
                    let agrees = |size: usize| {
                        sequence
                            .get(&size.into())
                            .is_none_or(|label| label == i64::from(table.get(size, query.player)))
                    };
                    (table.filled().saturating_sub(1 << 20)..table.filled()).all(agrees)
                })
            }
            _ => true,
        });
        found.sort_by_key(|(_, law)| law.merit());
        let formula = found.iter().find_map(|(_, law)| match (&law.finding, &law.statement) {
            (Finding::Proved(_), Statement::Labelling(Labelling::Formula(formula))) => {
                Some(formula.clone())
            }
            _ => None,
        });
        let best = found.into_iter().next();
        // A conjecture has been tested as far as its own table goes.
        let guesser = best
            .as_ref()
            .filter(|(_, law)| law.merit() == Merit::Conjecture)
            .map(|(place, _)| *place);
        let reaches = engines().filter(|(place, _)| guesser.is_none_or(|it| it == *place));
        let reach = reaches.map(|(_, engine)| engine.reach()).max().unwrap_or(0).saturating_sub(1);
        if let Some((place, law)) = &best {
            self.entries[*place].has_answered |= law.merit() < Merit::Conjecture;
        }
        Ok((best.map(|(_, law)| Discovery { formula, ..law }), reach.into()))
    }

    /// Every law that the seekers find, each with the place of its entry.
    fn take_turns(
        &mut self,
        seekers: &[usize],
        query: &Query,
        heap: &[Int],
        is_line: bool,
        meter: &Meter,
    ) -> Fallible<Vec<(usize, Discovery)>> {
        let mut scheduler = Scheduler::new(Pace::Doubling { first: FIRST_TURN });
        let methods: Vec<_> = self.entries.iter().map(|entry| entry.method).collect();
        let is_prover = |place: usize| methods[place].strength == Strength::Proofs;
        let prompt = seekers.iter().map(|&place| methods[place]).filter(|it| it.delay == 0);
        let prompt_weight = prompt.map(|method| method.weight).sum::<u64>();
        for &place in seekers {
            let (weight, delay) = (methods[place].weight, methods[place].delay);
            // On many numbers the prover learns from larger tables, so a guess seldom adds anything.
            let weight = if is_prover(place) || self.form.arity() <= 2 { weight } else { 1 };
            scheduler.enter(place, Account::new(weight, delay / prompt_weight.max(weight)), None);
        }
        let (mut found, mut deadline, mut owed_a_turn) = (vec![], Ticks::MAX, vec![]);
        while let Some(mut turn) =
            scheduler.next_turn().filter(|_| meter.spent() < deadline || !owed_a_turn.is_empty())
        {
            let (place, entry) = (turn.key, &mut self.entries[turn.key]);
            turn.ticks = turn.ticks.min(LONGEST_TURN * entry.method.weight);
            // A step that is cut short may have to start over, so a prover on its own is not.
            if scheduler.keys().filter(|&other| is_prover(other)).eq([place]) {
                turn.ticks = turn.ticks.max(GRACE);
            }
            owed_a_turn.retain(|&other| other != place);
            let (Some(engine), before) = (&mut entry.engine, meter.spent()) else { break };
            let (end, _) =
                scheduler.run(turn, meter, || engine.seek_law(heap, query.limit.as_ref(), meter));
            entry.account.spent += meter.spent() - before;
            let stop = match end {
                TurnEnd::Answered(()) => None,
                TurnEnd::GaveUp(stop) => Some(*stop),
                TurnEnd::Paused => match meter.check() {
                    Ok(()) => continue,
                    Err(stop) if matches!(*stop, Stop::Memory) => return Err(stop),
                    Err(stop) => Some(*stop),
                },
            };
            entry.reason = match stop {
                None => None,
                Some(Stop::Declined(reason)) => Some(reason),
                Some(Stop::Memory) => Some("it would not fit in memory".to_owned()),
                Some(Stop::Time | Stop::Slice) => break,
                Some(other) => return Err(Box::new(other)),
            };
            let finding = engine.finding().and_then(|finding| finding.finished(&heap[0]));
            let law = finding
                .and_then(|it| Discovery::new(it, entry.method.name, heap, query.player, is_line));
            let Some(law) = law.filter(|law| !law.has_short_runs()) else { continue };
            let merit = law.merit();
            found.push((place, law));
            // Periods and runs are laws only of a line.
            if merit == Merit::Period || (merit == Merit::Formula && !is_line) {
                break;
            }
            if merit < Merit::Conjecture && deadline == Ticks::MAX {
                scheduler.retain(is_prover);
                (deadline, owed_a_turn) = (meter.spent() + GRACE, scheduler.keys().collect());
            }
        }
        Ok(found)
    }
}
