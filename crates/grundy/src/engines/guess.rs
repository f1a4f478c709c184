//! Conjectures: laws that fit a table far larger than the one that they were learned from.
//!
//! One is never proved. The planner decides whether it may answer.

use std::borrow::Cow;

use super::Engine;
use super::sampler::Sampler;
use crate::learn::Kind;
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_proof::induction::Induction;
use grundy_proof::{Finding, Law};
use grundy_rules::task::Task;
use grundy_rules::typed::Player;

/// A law is learned from one heap in this many.
const SHARE: usize = 16;
/// The table grows until it has cost this much, before anything is believed.
const THOROUGH: u64 = 25 * MILLISECOND;

struct Guess {
    task: Task,
    sampler: Sampler,
    /// What is still to be tried on this sample, last first.
    agenda: Vec<Kind>,
    /// How far the table reached when it was last learned from.
    learned_to: usize,
    conjecture: Option<Law>,
    given_up: Option<String>,
}

pub(super) fn start(task: &Task, _: &Meter) -> Fallible<Box<dyn Engine>> {
    // A table of any other game could not be learned from either.
    if !task.form.program.fields.is_one_number()
        || !task.form.has_values()
        || task.measure == grundy_rules::task::Measure::Outcome
    {
        Induction::accepts(task)?;
    }
    let (task, sampler) = (task.clone(), Sampler::new(task));
    Ok(Box::new(Guess {
        task,
        sampler,
        agenda: vec![],
        learned_to: 0,
        conjecture: None,
        given_up: None,
    }))
}

impl Guess {
    fn step(&mut self, meter: &Meter) -> Fallible<()> {
        let Some(&kind) = self.agenda.last() else {
            while ((self.sampler.cost < THOROUGH
                && self.reach().pow(self.task.form.arity() as u32) < 1 << 18)
                || self.reach() == self.learned_to)
                && self.sampler.grow(meter)?
            {}
            if self.reach() == self.learned_to {
                return decline(format!("no pattern fits the heaps below {}", self.reach()));
            }
            self.agenda = Kind::all(&self.task.form);
            self.agenda.sort_by_key(|kind| matches!(kind, Kind::Automaton(_)));
            self.agenda.retain(|&kind| kind != Kind::Formula || self.learned_to < 1 << 16);
            self.agenda.reverse();
            self.learned_to = self.reach();
            return Ok(());
        };
        if let Some(labellings) =
            kind.learn(&self.task, &self.sampler.sample.corner(SHARE), meter)?
        {
            let law = Law::new(&self.task, labellings);
            if self.sampler.sample.agrees(&law, usize::MAX, meter)?
                && self.sampler.holds_beyond(&law, 44, meter)?
            {
                self.conjecture = Some(law);
            }
        }
        self.agenda.pop();
        Ok(())
    }

    fn find(&mut self, meter: &Meter) -> Fallible<()> {
        while self.conjecture.is_none() {
            self.given_up.clone().map_or(Ok(()), decline)?;
            match self.step(meter).map_err(|stop| *stop) {
                Err(Stop::Declined(reason)) => {
                    self.given_up = meter.check().map(|()| Some(reason))?
                }
                stepped => stepped?,
            }
        }
        Ok(())
    }
}

impl Engine for Guess {
    fn work(&mut self, _: &[Int], _: Player, meter: &Meter) -> Fallible<()> {
        self.find(meter)
    }

    fn seek_law(&mut self, _: &[Int], limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        self.sampler.limit = limit.cloned();
        self.find(meter)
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
