//! Guess and prove, for rules that are not linear: learns a law from a small table, and has it checked
//! between two linear sets of rules.
//!
//! Most such games have no simple law, and the brackets are often too loose for one that they have.
//! So it looks at small tables only, and soon gives up.

use foldhash::HashSet;

use super::Engine;
use super::ranks;
use super::sampler::Sampler;
use super::stepwise::{Progress, Stepwise};
use crate::learn::Kind;
use crate::learn::arithmetic::{self, Learner};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::brackets::{Bracketing, Detail, Gap};
use grundy_proof::{Finding, Labelling, Law, Proved};
use grundy_rules::task::Task;
use grundy_rules::typed::Player;
use grundy_theory::automata::Numeration;

/// What learning one law may cost, what checking it may, and what all of the work may.
const PER_LEARNER: Ticks = 20 * MILLISECOND;
const PER_CHECK: Ticks = 300 * MILLISECOND;
const IN_ALL: Ticks = 900 * MILLISECOND;
/// A table that took this long, or has this many heaps, is the last.
const COSTLY_TABLE: Ticks = 15 * MILLISECOND;
const MANY_HEAPS: usize = 4000;
const MAX_NUMBERS: usize = 3;
const MAX_BASE: u64 = 10;
/// Terms are known at least this far.
const LEAST_EXACT: u32 = 8;

/// A law, and the brackets that it is to be checked in.
struct Proposal {
    labellings: Vec<Labelling>,
    numeration: Numeration,
    detail: Detail,
}

struct Brackets {
    task: Task,
    sampler: Sampler,
    /// Base 2, and the bases of the rules' powers.
    bases: Vec<u8>,
    /// What is still to be tried on this sample, and for the last law. Both start from the end.
    agenda: Vec<Learner>,
    proposals: Vec<Proposal>,
    seen: HashSet<String>,
    theorem: Option<Proved<Law>>,
    progress: Progress,
}

pub(super) fn start(task: &Task, meter: &Meter) -> Fallible<Box<dyn Engine>> {
    if task.form.arity() > MAX_NUMBERS {
        return decline(format!("a heap has more than {MAX_NUMBERS} numbers"));
    }
    let of_powers = Bracketing::bases(task, meter)?.into_iter().filter_map(|base| base.to_u64());
    // A power of a base has the same automatic sets as the base.
    let mut bases: Vec<u8> = of_powers
        .filter(|base| *base <= MAX_BASE)
        .map(|base| {
            if base.is_power_of_two() {
                2
            } else if base == 9 {
                3
            } else {
                base as u8
            }
        })
        .chain([2])
        .collect();
    bases.sort_unstable();
    bases.dedup();
    Ok(Box::new(Brackets {
        task: task.clone(),
        sampler: Sampler::new(task),
        bases,
        agenda: vec![],
        proposals: vec![],
        seen: HashSet::default(),
        theorem: None,
        progress: Progress::default(),
    }))
}

impl Brackets {
    fn no_law<T>(&self) -> Fallible<T> {
        decline(match self.seen.is_empty() {
            true => "it found no law to prove",
            false => "a law fits the small heaps, but what is known of the rules does not prove it",
        })
    }

    /// The brackets that may prove a law, the cheapest last.
    fn propose(&mut self, labellings: &[Labelling]) {
        let periods = labellings.iter().map(|it| it.as_sequence()?.periodicity());
        let periods: Option<Vec<_>> = periods.collect();
        let (exact_to, moduli) = match &periods {
            Some(all) => {
                let period = all.iter().fold(Int::ONE, |common, it| common.lcm(&it.period));
                let start = all.iter().map(|it| it.preperiod.clone()).max().unwrap_or_default();
                (start + &period, vec![period.lcm(&12.into()), period])
            }
            None => (Int::ZERO, vec![12.into(), 2.into()]),
        };
        let exact_to = exact_to.saturating_u64().min(Detail::MOST.exact_to.into()) as u32;
        for modulus in moduli.iter().filter(|it| **it <= i64::from(Detail::MOST.modulus)) {
            let (exact_to, modulus) = (exact_to.max(LEAST_EXACT), modulus.saturating_u64() as u32);
            for numeration in self.bases.iter().rev().map(|&base| Numeration::Base(base)) {
                let is_automaton = matches!(labellings[0], Labelling::Automaton(_));
                if !is_automaton || labellings[0].numeration() == numeration {
                    let (labellings, detail) = (labellings.to_vec(), Detail { exact_to, modulus });
                    self.proposals.push(Proposal { labellings, numeration, detail });
                }
            }
        }
    }

    fn check(&self, proposal: &Proposal, meter: &Meter) -> Fallible<Option<Proved<Law>>> {
        let program = &self.task.form.program;
        let game = Bracketing::new(&self.task, proposal.numeration, proposal.detail, meter)?;
        for rank in ranks::of_heap(program, meter).take(program.fields.len().pow(2)) {
            match game.prove(proposal.labellings.clone(), rank, meter)? {
                Err(Gap::Rank) => {}
                checked => return Ok(checked.ok()),
            }
        }
        Ok(None)
    }
}

impl Stepwise for Brackets {
    fn progress(&mut self) -> &mut Progress {
        &mut self.progress
    }

    fn has_law(&self) -> bool {
        self.theorem.is_some()
    }

    fn step(&mut self, meter: &Meter) -> Fallible<()> {
        if self.progress.spent > IN_ALL {
            return self.no_law();
        }
        if let Some(proposal) = self.proposals.last() {
            self.theorem = meter.attempt(PER_CHECK, || self.check(proposal, meter))?.flatten();
            self.proposals.pop();
        } else if let Some(&learner) = self.agenda.last() {
            let learn = || learner.learn(&self.task, &self.sampler.sample, meter);
            if let Some(labellings) = meter.attempt(PER_LEARNER, learn)?.flatten() {
                let (name, law) =
                    (format!("{labellings:?}"), Law::new(&self.task, labellings.clone()));
                if !self.seen.contains(&name)
                    && self.sampler.sample.agrees(&law, 2000, meter)?
                    && self.sampler.holds_beyond(&law, 2, meter)?
                {
                    self.propose(&labellings);
                    self.seen.insert(name);
                }
            }
            self.agenda.pop();
        } else {
            let heaps = self.reach().pow(self.task.form.arity() as u32);
            if self.sampler.cost > COSTLY_TABLE
                || heaps > MANY_HEAPS
                || !self.sampler.grow(meter)?
            {
                return self.no_law();
            }
            let automata = self.bases.iter().rev().map(|&it| Kind::Automaton(Numeration::Base(it)));
            self.agenda = automata.chain([Kind::Formula]).map(Learner::Plain).collect();
            self.agenda.extend(arithmetic::suits(&self.task.form).then_some(Learner::Arithmetic));
            self.agenda
                .extend((self.task.form.arity() == 1).then_some(Learner::Plain(Kind::Periodic)));
        }
        Ok(())
    }
}

impl Engine for Brackets {
    fn work(&mut self, _: &[Int], _: Player, meter: &Meter) -> Fallible<()> {
        self.find_law(meter)
    }

    fn seek_law(&mut self, _: &[Int], limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        self.sampler.limit = limit.cloned();
        self.find_law(meter)
    }

    fn finding(&self) -> Option<Finding<'_>> {
        self.theorem.as_ref().map(Finding::of_proved)
    }

    fn reach(&self) -> usize {
        self.sampler.sample.extent
    }

    fn report(&self) -> String {
        match &self.theorem {
            Some(law) => format!(
                "{} obeys the rules at every heap, as automata show with more moves and with fewer",
                law.summary()
            ),
            None => format!("has learned from the heaps below {}", self.reach()),
        }
    }
}
