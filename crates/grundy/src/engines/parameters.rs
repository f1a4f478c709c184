//! Laws for all values of the numbers that no move changes, where the period depends on them.

use super::Engine;
use super::ranks;
use super::sampler::Sampler;
use super::stepwise::{Progress, Stepwise};
use crate::learn::moduli::{has_moduli, learn};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::hypothesis::{AssertedLaw, Failure};
use grundy_proof::induction::Induction;
use grundy_proof::{Finding, Formula, Labelling, Law, Proved};
use grundy_rules::task::Task;
use grundy_rules::typed::Player;

/// What it may cost to learn one proposal, and to check it.
const PER_PROPOSAL: Ticks = 1500 * MILLISECOND;
/// The learner reads no more of a larger sample.
const LARGEST_SAMPLE: usize = 400;

struct Parameters {
    task: Task,
    sampler: Sampler,
    /// Whether the present sample is still to be learned from.
    is_fresh: bool,
    proposal: Option<Vec<Formula>>,
    tried: Vec<Vec<String>>,
    theorem: Option<Proved<Law>>,
    progress: Progress,
}

pub(super) fn start(task: &Task, _: &Meter) -> Fallible<Box<dyn Engine>> {
    Induction::accepts(task)?;
    if !has_moduli(task) {
        return decline("it needs two to four numbers, of which the moves change only some");
    }
    let (task, sampler) = (task.clone(), Sampler::new(task));
    Ok(Box::new(Parameters {
        task,
        sampler,
        is_fresh: false,
        proposal: None,
        tried: vec![],
        theorem: None,
        progress: Progress::default(),
    }))
}

impl Parameters {
    fn check(&self, formulas: Vec<Formula>, meter: &Meter) -> Fallible<Option<Proved<Law>>> {
        let law = AssertedLaw::new(&self.task, formulas, meter)?;
        for rank in ranks::of_moving(&self.task, meter) {
            match law.prove(&rank)? {
                Err(Failure::Rank(_)) => {}
                checked => return Ok(checked.ok()),
            }
        }
        meter.check().map(|()| None)
    }
}

impl Stepwise for Parameters {
    fn progress(&mut self) -> &mut Progress {
        &mut self.progress
    }

    fn has_law(&self) -> bool {
        self.theorem.is_some()
    }

    fn step(&mut self, meter: &Meter) -> Fallible<()> {
        if let Some(formulas) = self.proposal.clone() {
            self.theorem = meter.attempt(PER_PROPOSAL, || self.check(formulas, meter))?.flatten();
            self.proposal = None;
        } else if self.is_fresh {
            let sample = &self.sampler.sample;
            if let Some(formulas) =
                meter.attempt(PER_PROPOSAL, || learn(&self.task, sample, meter))?.flatten()
            {
                let texts: Vec<String> = formulas.iter().map(|it| it.text.clone()).collect();
                let law = Law::new(
                    &self.task,
                    formulas.iter().cloned().map(Labelling::Formula).collect(),
                );
                if !self.tried.contains(&texts) && sample.agrees(&law, 4000, meter)? {
                    self.tried.push(texts);
                    self.proposal = Some(formulas);
                }
            }
            self.is_fresh = false;
        } else {
            self.is_fresh = self.reach() < LARGEST_SAMPLE && self.sampler.grow(meter)?;
            if !self.is_fresh {
                return decline(match self.tried.last() {
                    Some(texts) => {
                        format!("the formula `{}` fits, but could not be proved", texts[0])
                    }
                    None => "no period that is a sum of the constant numbers fits".to_owned(),
                });
            }
        }
        Ok(())
    }
}

impl Engine for Parameters {
    fn work(&mut self, _: &[Int], _: Player, meter: &Meter) -> Fallible<()> {
        self.find_law(meter)
    }

    fn seek_law(&mut self, heap: &[Int], limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        self.sampler.limit = limit.cloned();
        self.work(heap, Player::First, meter)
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
                "{} obeys the rules at every heap, by induction on its remainders",
                law.summary()
            ),
            None => format!("has learned from the heaps below {}", self.reach()),
        }
    }
}
