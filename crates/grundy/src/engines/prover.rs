//! Guess and prove: learns a law from a small table, and has it checked for all heaps.
//!
//! ```text
//! find a rank that every move lowers
//! for ever larger tables, for each kind of law:
//!     learn one, try it on a few heaps beyond the table, and hand it to the checker
//! ```

use foldhash::HashMap;

use super::Engine;
use super::sampler::Sampler;
use crate::learn::Kind;
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_proof::induction::{Induction, Rank};
use grundy_proof::{Finding, Proved};
use grundy_proof::{Formula, Labelling, Law};
use grundy_rules::task::Task;
use grundy_rules::typed::Player;
use grundy_theory::automata::Numeration;

/// What one proposal may cost, and what all of them may.
const PER_PROPOSAL: Ticks = 700 * MILLISECOND;
const IN_ALL: Ticks = 8000 * MILLISECOND;
const LAST_FORMULA: Ticks = 300 * MILLISECOND;
/// A longer formula is no easier to read than the first few losing heaps.
const READABLE: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    /// It is checked if a larger sample gives it again.
    Postponed,
    Tried,
}

struct Prover {
    task: Task,
    sampler: Sampler,
    /// The rules in each numeration that has been tried, unless they do not fit it.
    games: Vec<(Numeration, Option<Induction>)>,
    rank: Option<Rank>,
    /// What is still to be tried on this sample, last first.
    agenda: Vec<Kind>,
    rounds: usize,
    /// What the search for one formula may cost. It is slow to fail, so it gets little until the end.
    per_formula: Ticks,
    /// Larger samples often propose the same law again.
    proposals: HashMap<String, Fate>,
    /// How many states each attempt's automata had, if it learned any.
    sizes: Vec<(Kind, Option<usize>)>,
    /// Whether a law in base 2 from this sample has been good enough for the checker.
    binary_fits: bool,
    theorem: Option<Proved<Law>>,
    is_polished: bool,
    spent: Ticks,
    given_up: Option<String>,
}

pub(crate) fn start(task: &Task, _: &Meter) -> Fallible<Box<dyn Engine>> {
    Induction::accepts(task)?;
    Ok(Box::new(Prover {
        task: task.clone(),
        sampler: Sampler::new(task),
        games: vec![],
        rank: None,
        agenda: vec![],
        rounds: 0,
        per_formula: 20 * MILLISECOND,
        proposals: HashMap::default(),
        sizes: vec![],
        binary_fits: false,
        theorem: None,
        is_polished: false,
        spent: 0,
        given_up: None,
    }))
}

/// Tuples that might fall with every move, the likeliest first.
pub(crate) fn ranks(names: &[&str]) -> Vec<Vec<String>> {
    let each = |from: usize| {
        (0..names.len()).map(move |axis| names[(from + axis) % names.len()].to_owned())
    };
    let (sum, listed) = (names.join(" + "), names.join(", "));
    let mut ranks = vec![vec![sum.clone()]];
    if let [name] = names {
        // A small step up is made good by a halving, or by a longer step down.
        for (weight, modulus) in [(2, 2), (4, 2), (3, 3), (4, 4)] {
            ranks.extend((0..modulus).map(|residue| {
                vec![format!("{name} + {weight} * ({name} % {modulus} == {residue})")]
            }));
        }
        return ranks;
    }
    for from in 0..names.len() {
        ranks.extend([each(from).collect(), each(from).rev().collect()]);
        ranks.push([sum.clone()].into_iter().chain(each(from)).collect());
    }
    ranks.push(vec![format!("max({listed})"), sum.clone()]);
    ranks.push(vec![format!("min({listed})"), sum.clone()]);
    ranks.push(vec![sum.clone(), format!("max({listed})")]);
    ranks.extend(
        [1, 2, 4]
            .iter()
            .flat_map(|weight| names.iter().map(move |name| format!("{weight} * {name}")))
            .map(|more| vec![format!("{sum} + {more}")]),
    );
    ranks
}

impl Prover {
    /// `None` if the rules are too large in this numeration.
    fn game(&mut self, numeration: Numeration, meter: &Meter) -> Fallible<Option<&Induction>> {
        if self.games.iter().all(|(known, _)| *known != numeration) {
            let game =
                meter.attempt(PER_PROPOSAL, || Induction::new(&self.task, numeration, meter))?;
            self.games.push((numeration, game));
        }
        Ok(self
            .games
            .iter()
            .find(|(known, _)| *known == numeration)
            .and_then(|(_, game)| game.as_ref()))
    }

    /// Ranks are checked in base 2, where every translation is at its smallest.
    fn find_rank(&mut self, meter: &Meter) -> Fallible<Rank> {
        let program = self.task.form.program.clone();
        if self.games.is_empty() {
            self.games.push((
                Numeration::BINARY,
                Some(Induction::new(&self.task, Numeration::BINARY, meter)?),
            ));
        }
        let names: Vec<&str> = program.fields.names();
        for texts in ranks(&names) {
            let Ok(rank) = texts
                .iter()
                .map(|text| Formula::parse(text, &program, &meter.unsliced()))
                .collect()
            else {
                continue;
            };
            let Some(game) = self.game(Numeration::BINARY, meter)? else { break };
            if let Ok(rank) = game.rank(rank, meter)? {
                return Ok(rank);
            }
        }
        decline("no rank was found that every move lowers, so play may not end")
    }

    fn attempt(&mut self, kind: Kind, rank: &Rank, meter: &Meter) -> Fallible<Option<Proved<Law>>> {
        let ticks = if kind == Kind::Formula { self.per_formula } else { PER_PROPOSAL };
        let learned =
            meter.attempt(ticks, || kind.learn(&self.task, &self.sampler.sample, meter))?.flatten();
        let states = |labelling: &Labelling| {
            if let Labelling::Automaton(automaton) = labelling {
                automaton.outputs().len()
            } else {
                0
            }
        };
        let size = learned.as_ref().map(|labellings| labellings.iter().map(states).sum());
        let theorem = learned.map_or(Ok(None), |labellings| self.check(labellings, rank, meter))?;
        self.sizes.push((kind, size));
        Ok(theorem)
    }

    fn check(
        &mut self,
        labellings: Vec<Labelling>,
        rank: &Rank,
        meter: &Meter,
    ) -> Fallible<Option<Proved<Law>>> {
        let is_long = |labelling: &Labelling| matches!(labelling, Labelling::Formula(formula) if formula.text.len() > READABLE);
        let (numeration, name) = (labellings[0].numeration(), format!("{labellings:?}"));
        let earlier = self.proposals.get(&name).copied();
        if earlier == Some(Fate::Tried)
            || (self.theorem.is_some() && labellings.iter().any(is_long))
        {
            return Ok(None);
        }
        let is_periodic = labellings[0].as_sequence().is_some();
        let (law, mut theorem) = (Law::new(&self.task, labellings.clone()), None);
        if self.sampler.holds_beyond(&law, 2, meter)?
            && self.sampler.sample.agrees(&law, 2000, meter)?
        {
            // What is periodic fits every numeration, and base 2 is by far the cheapest to check.
            if numeration != Numeration::BINARY && self.binary_fits && earlier.is_none() {
                self.proposals.insert(name, Fate::Postponed);
                return Ok(None);
            }
            self.binary_fits |= numeration == Numeration::BINARY;
            let Some(game) = self.game(numeration, meter)? else { return Ok(None) };

            theorem = match meter.attempt(PER_PROPOSAL, || game.prove(labellings, rank, meter))? {
                // Any other form of the same law would be harder still.
                None if is_periodic && self.theorem.is_none() => {
                    return decline("a period fits, but it is too large to check");
                }
                checked => checked.and_then(Result::ok),
            };
        }
        self.proposals.insert(name, Fate::Tried);
        Ok(theorem)
    }

    /// Whether a kind of law is worth learning from the next sample. In the right numeration the
    /// automaton stops growing with the table, and in a wrong one it never does.
    fn is_promising(&self, kind: Kind) -> bool {
        let mut sizes =
            self.sizes.iter().rev().filter(|(tried, _)| *tried == kind).map(|(_, size)| *size);
        match (kind, [sizes.next(), sizes.next(), sizes.next()]) {
            (Kind::Formula, _) => self.rounds == if self.task.form.arity() > 2 { 1 } else { 2 },
            (Kind::Automaton(_), [Some(last), Some(before), Some(_)])
                if kind != Kind::Automaton(Numeration::BINARY) =>
            {
                last.is_some_and(|last| {
                    last < 60 || before.is_none_or(|before| 2 * last < 3 * before)
                })
            }
            _ => true,
        }
    }

    fn step(&mut self, meter: &Meter) -> Fallible<()> {
        let Some(rank) = self.rank.clone() else {
            self.rank = Some(self.find_rank(meter)?);
            return Ok(());
        };
        let Some(&kind) = self.agenda.last() else {
            if self.sampler.grow(meter)? {
                (self.rounds, self.binary_fits) = (self.rounds + 1, false);
                self.agenda = Kind::all(&self.task.form)
                    .into_iter()
                    .rev()
                    .filter(|&kind| self.is_promising(kind))
                    .collect();
            } else if self.per_formula < LAST_FORMULA {
                (self.per_formula, self.agenda) = (LAST_FORMULA, vec![Kind::Formula]);
            } else {
                return decline(self.no_law());
            }
            return Ok(());
        };
        self.theorem = self.attempt(kind, &rank, meter)?;
        self.agenda.pop();
        Ok(())
    }

    fn no_law(&self) -> String {
        match self.sampler.sample.extent {
            0 => "it found no law to prove".to_owned(),
            extent => format!("no law that fits the heaps below {extent} could be proved"),
        }
    }

    fn prove(&mut self, meter: &Meter) -> Fallible<()> {
        while self.theorem.is_none() {
            self.given_up.clone().map_or(Ok(()), decline)?;
            let before = meter.spent();
            let stepped =
                if self.spent > IN_ALL { decline(self.no_law()) } else { self.step(meter) };
            self.spent += meter.spent() - before;
            match stepped.map_err(|stop| *stop) {
                // An analysis that ran out of time may decline for that reason alone.
                Err(Stop::Declined(reason)) => {
                    self.given_up = meter.check().map(|()| Some(reason))?
                }
                stepped => stepped?,
            }
        }
        Ok(())
    }

    /// Looks for a period or a formula that says what a proved automaton says.
    fn polish(&mut self, meter: &Meter) -> Fallible<()> {
        let labelling = self.theorem.as_ref().and_then(|law| law.labellings()?.first());
        let unpolished = labelling.filter(|it| !self.is_polished && it.as_sequence().is_none());
        let (Some(labelling), Some(rank)) = (unpolished, self.rank.clone()) else { return Ok(()) };
        let has_formula = matches!(labelling, Labelling::Formula(_));
        self.per_formula = self.per_formula.max(40 * MILLISECOND);
        let is_line = self.task.form.arity() == 1;
        while self.sampler.sample.extent < if is_line { 4000 } else { 0 }
            && self.sampler.cost < 5 * MILLISECOND
            && self.sampler.grow(meter)?
        {}
        for kind in [is_line.then_some(Kind::Periodic), (!has_formula).then_some(Kind::Formula)]
            .into_iter()
            .flatten()
        {
            if let Some(theorem) = self.attempt(kind, &rank, meter)? {
                self.theorem = Some(theorem);
                break;
            }
        }
        self.is_polished = true;
        Ok(())
    }
}

impl Engine for Prover {
    fn work(&mut self, _: &[Int], _: Player, meter: &Meter) -> Fallible<()> {
        self.prove(meter)
    }

    fn seek_law(&mut self, _: &[Int], limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        self.sampler.limit = limit.cloned();
        self.prove(meter).and_then(|()| self.polish(meter))
    }

    fn finding(&self) -> Option<Finding<'_>> {
        self.theorem.as_ref().map(Finding::of_proved)
    }

    fn reach(&self) -> usize {
        self.sampler.sample.extent
    }

    fn report(&self) -> String {
        let (Some(theorem), Some(rank)) = (&self.theorem, &self.rank) else {
            return format!("has learned from the heaps below {}", self.reach());
        };
        format!(
            "{} obeys the rules at every heap, as automata show, and every move lowers ({})",
            theorem.summary(),
            rank.texts().join(", ")
        )
    }
}
