//! Games that a theorem solves by their shape, outright or through a smaller game.

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_proof::families::{Family, Scaling, recognise};
use grundy_proof::{Finding, Law, Proved};
use grundy_rules::task::Task;
use grundy_rules::typed::Player;

use super::{Engine, exact_label, period};

pub(super) fn start(task: &Task, meter: &Meter) -> Fallible<Box<dyn Engine>> {
    Ok(match recognise(task, meter)? {
        Family::Solved(law) => law,
        Family::Scaled(scaling) => {
            let smaller = period::start(scaling.smaller(), meter)?;
            Box::new(ScaledPeriod { scaling, smaller, law: None })
        }
    })
}

impl Engine for Proved<Law> {
    fn work(&mut self, heap: &[Int], _: Player, meter: &Meter) -> Fallible<()> {
        self.work_out(heap, meter)
    }

    fn seek_law(&mut self, _: &[Int], _: Option<&Int>, _: &Meter) -> Fallible<()> {
        Ok(())
    }

    fn finding(&self) -> Option<Finding<'_>> {
        Some(Finding::of_proved(self))
    }

    fn report(&self) -> String {
        self.summary()
    }
}

/// Looks for the period of the game whose amounts are divided by their common factor.
struct ScaledPeriod {
    scaling: Scaling,
    smaller: Box<dyn Engine>,
    law: Option<Proved<Law>>,
}

impl ScaledPeriod {
    fn divided(&self, size: &Int) -> Int {
        size.div_floor(self.scaling.scale())
    }

    fn take_law(&mut self) {
        if self.law.is_none() {
            self.law =
                self.smaller.finding().and_then(|found| self.scaling.enlarge(found.proved()?));
        }
    }
}

impl Engine for ScaledPeriod {
    fn work(&mut self, heap: &[Int], player: Player, meter: &Meter) -> Fallible<()> {
        self.smaller.work(&[self.divided(&heap[0])], player, meter).map(|()| self.take_law())
    }

    fn seek_law(&mut self, heap: &[Int], limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        let limit = limit.map(|limit| self.divided(limit));
        self.smaller.seek_law(heap, limit.as_ref(), meter).map(|()| self.take_law())
    }

    fn computed(&self, heap: &[Int], player: Player) -> Option<Int> {
        exact_label(&*self.smaller, &[self.divided(&heap[0])], player)
    }

    fn finding(&self) -> Option<Finding<'_>> {
        self.law.as_ref().map(Finding::of_proved)
    }

    fn report(&self) -> String {
        let (scale, smaller) = (self.scaling.scale().brief(), self.smaller.report());
        format!("every amount is a multiple of {scale}, which scales the heap; then {smaller}")
    }
}
