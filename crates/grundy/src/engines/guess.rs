//! Conjectures: laws that fit a table far larger than the one that they were learned from.
//!
//! One is never proved. The planner decides whether it may answer.

use std::borrow::Cow;

use super::Engine;
use super::sampler::Sampler;
use super::stepwise::{Progress, Stepwise};
use super::trial::may_obey;
use crate::learn::arithmetic::{self, Learner};
use crate::learn::{Kind, Sample};
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::induction::Induction;
use grundy_proof::{Finding, Law};
use grundy_rules::lower::Walker;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::Player;
use grundy_theory::periods::MISSING;
use grundy_theory::primes::is_prime;

/// A law is learned from one heap in this many. Tables of games on divisors are dear, and their laws
/// have trials of their own.
const SHARE: usize = 16;
const ARITHMETIC_SHARE: usize = 4;
/// The table grows until it has cost this much, before anything is believed.
const THOROUGH: u64 = 25 * MILLISECOND;
const UNUSUAL_HEAPS: u32 = 48;

struct Guess {
    task: Task,
    sampler: Sampler,
    /// Whether the rules ask about divisors or primes.
    is_arithmetic: bool,
    /// What is still to be tried on this sample, last first.
    agenda: Vec<Learner>,
    /// How far the table reached when it was last learned from.
    learned_to: usize,
    conjecture: Option<Law>,
    progress: Progress,
}

pub(super) fn start(task: &Task, _: &Meter) -> Fallible<Box<dyn Engine>> {
    let form = &task.form;
    let is_arithmetic = arithmetic::suits(form);
    // Where heaps split, the outcomes are read from a table of values.
    let measure = if is_arithmetic && task.shape.splits && form.has_values() {
        Measure::Grundy
    } else {
        task.measure
    };
    let tabulated = Task { measure, ..task.clone() };
    // A table of any other game could not be learned from either.
    if !form.program.fields.is_one_number() || !form.has_values() || measure == Measure::Outcome {
        Induction::accepts(&tabulated)?;
    }
    Ok(Box::new(Guess {
        task: task.clone(),
        sampler: Sampler::new(&tabulated),
        is_arithmetic,
        agenda: vec![],
        learned_to: 0,
        conjecture: None,
        progress: Progress::default(),
    }))
}

/// A number of about this many bits, with factors that a random number seldom has.
fn unusual_number(bits: u32, random: &mut fastrand::Rng, meter: &Meter) -> Fallible<Int> {
    const SMALL_PRIMES: [i64; 8] = [2, 2, 2, 3, 3, 5, 7, 11];
    let prime = |bits: u32, random: &mut fastrand::Rng| {
        let mut number = Int::from(random.u64(1 << bits..2 << bits));
        while !is_prime(&number, meter)? {
            number = number + 1;
        }
        Fallible::Ok(number)
    };
    let small = Int::from(SMALL_PRIMES[random.usize(..SMALL_PRIMES.len())]);
    Ok(match random.u32(..6) {
        0 => small.pow(1 + bits / (small.bits() as u32 - 1)),
        1 => prime(bits, random)?,
        2 => prime(bits, random)? * small,
        3 => prime(bits / 2, random)? * prime(bits / 2, random)?,
        4 => prime(bits / 3, random)?.pow(random.u32(2..5)),
        _ => (0..bits / 2)
            .fold(Int::ONE, |all, _| all * SMALL_PRIMES[random.usize(..SMALL_PRIMES.len())]),
    })
}

impl Guess {
    /// Tries a law beyond the table at primes, their powers, and numbers with many divisors.
    fn holds_at_unusual_heaps(&self, law: &Law, meter: &Meter) -> Fallible<bool> {
        let (form, mut random) = (&self.task.form, fastrand::Rng::with_seed(1));
        let mut walker = Walker::new(form);
        for trial in 0..UNUSUAL_HEAPS {
            let bits = self.reach().max(2).ilog2() + trial * 24 / UNUSUAL_HEAPS;
            let number = |_| unusual_number(bits, &mut random, meter);
            let heap = (0..form.arity()).map(number).collect::<Fallible<Vec<Int>>>()?;
            let player = form.players()[trial as usize % form.players().len()];
            if self.sampler.limit.as_ref().is_none_or(|limit| heap.iter().all(|it| it <= limit))
                && !may_obey(law, &heap, player, &mut walker, MILLISECOND, meter)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The table, in the measure of the task.
    fn labels(&self) -> Cow<'_, Sample> {
        let mut sample = Cow::Borrowed(&self.sampler.sample);
        if self.task.shape.splits && self.task.measure == Measure::Outcome {
            let labels = sample.to_mut().labels.iter_mut().flatten();
            labels.filter(|label| **label != MISSING).for_each(|label| *label = (*label).min(1));
        }
        sample
    }
}

impl Stepwise for Guess {
    fn progress(&mut self) -> &mut Progress {
        &mut self.progress
    }

    fn has_law(&self) -> bool {
        self.conjecture.is_some()
    }

    fn step(&mut self, meter: &Meter) -> Fallible<()> {
        let Some(&learner) = self.agenda.last() else {
            while ((self.sampler.cost < THOROUGH
                && self.reach().pow(self.task.form.arity() as u32) < 1 << 18)
                || self.reach() == self.learned_to)
                && self.sampler.grow(meter)?
            {}
            if self.reach() == self.learned_to {
                return decline(format!("no pattern fits the heaps below {}", self.reach()));
            }
            let mut kinds = Kind::all(&self.task.form);
            kinds.retain(|&kind| kind != Kind::Formula || self.learned_to < 1 << 16);
            self.agenda = kinds.into_iter().map(Learner::Plain).collect();
            self.agenda.extend(self.is_arithmetic.then_some(Learner::Arithmetic));
            self.agenda.sort_by_key(|learner| match learner {
                Learner::Plain(Kind::Periodic) => 0,
                Learner::Arithmetic => 1,
                Learner::Plain(kind) => 2 + u8::from(matches!(kind, Kind::Automaton(_))),
            });
            self.agenda.reverse();
            self.learned_to = self.reach();
            return Ok(());
        };
        let table = self.labels();
        let share = if learner == Learner::Arithmetic { ARITHMETIC_SHARE } else { SHARE };
        if let Some(labellings) = learner.learn(&self.task, &table.corner(share), meter)? {
            let law = Law::new(&self.task, labellings);
            if table.agrees(&law, usize::MAX, meter)?
                && self.sampler.holds_beyond(&law, 44, meter)?
                && (!self.is_arithmetic || self.holds_at_unusual_heaps(&law, meter)?)
            {
                self.conjecture = Some(law);
            }
        }
        self.agenda.pop();
        Ok(())
    }
}

impl Engine for Guess {
    fn work(&mut self, _: &[Int], _: Player, meter: &Meter) -> Fallible<()> {
        self.find_law(meter)
    }

    fn seek_law(&mut self, _: &[Int], limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        self.sampler.limit = limit.cloned();
        self.find_law(meter)
    }

    fn finding(&self) -> Option<Finding<'_>> {
        self.conjecture.as_ref().map(|law| Finding::Conjectured(Cow::Borrowed(law)))
    }

    fn reach(&self) -> usize {
        self.sampler.sample.extent
    }

    fn report(&self) -> String {
        match &self.conjecture {
            Some(law) => format!(
                "{} fits the heaps below {}, but is not proved",
                law.summary(),
                self.reach()
            ),
            None => format!("has looked at the heaps below {}", self.reach()),
        }
    }
}
