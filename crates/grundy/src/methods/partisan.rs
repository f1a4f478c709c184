//! Partisan games in normal play: each heap has a canonical form, and a position is their sum.

use std::sync::Arc;

use super::valuation::{Theory, Valuation};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::{Form, Parts};
use grundy_rules::typed::Player;
use grundy_theory::partisan::{Close, Dyadic, Id, Sum, Thermograph, Values};

pub(crate) const CANONICAL: &str = "canonical";

impl Theory for Values {
    fn add(&mut self, total: Id, value: Id, copies: &Int, meter: &Meter) -> Fallible<Id> {
        let all = self.multiple(value, copies, meter)?;
        Values::add(self, total, all, meter)
    }

    fn game(&mut self, options: [&[Id]; 2], meter: &Meter) -> Fallible<Id> {
        Values::game(self, options, meter)
    }
}

pub(crate) struct Partisan(Valuation<Values>);

impl Partisan {
    pub(crate) fn new(form: &Arc<Form>) -> Partisan {
        Partisan(Valuation::new(form))
    }

    /// Heaps with the same id are interchangeable in every sum.
    pub(crate) fn id(&mut self, heap: &[Int], meter: &Meter) -> Fallible<Id> {
        self.0.value(heap, meter)
    }

    fn sum(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Sum> {
        let mut sum = Sum::default();
        for (heap, copies) in parts {
            let id = self.id(heap, meter)?;
            self.0.theory.include(&mut sum, id, copies, meter)?;
        }
        Ok(sum)
    }

    pub(crate) fn wins(
        &mut self,
        parts: &Parts,
        player: Player,
        close: Close,
        meter: &Meter,
    ) -> Fallible<bool> {
        let sum = self.sum(parts, meter)?;
        self.0.theory.wins(&sum, player as usize, close, meter)
    }

    pub(crate) fn mean(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Dyadic> {
        Ok(self.sum(parts, meter)?.mean().clone())
    }

    pub(crate) fn temperature(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Dyadic> {
        let sum = self.sum(parts, meter)?;
        self.0.theory.temperature(&sum, meter)
    }

    /// Whether each player wins by moving first, and the thermograph, without any shortcut.
    #[cfg(test)]
    pub(crate) fn plainly(
        &mut self,
        parts: &Parts,
        meter: &Meter,
    ) -> Fallible<([bool; 2], Thermograph)> {
        let total = self.0.total(parts, meter)?;
        let mut wins = |side| self.0.theory.wins_pair(total, 0, side, meter);
        Ok(([wins(0)?, wins(1)?], self.0.theory.thermograph(total, meter)?))
    }

    pub(crate) fn thermograph(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Thermograph> {
        let sum = self.sum(parts, meter)?;
        self.0.theory.sum_thermograph(&sum, meter)
    }

    /// The canonical form. Declines if that takes more than `most` characters.
    pub(crate) fn written(
        &mut self,
        parts: &Parts,
        most: usize,
        meter: &Meter,
    ) -> Fallible<String> {
        let sum = self.sum(parts, meter)?;
        let total = self.0.theory.total(&sum, meter)?;
        self.0.theory.written(total, most, meter)
    }

    pub(crate) fn report(&self) -> String {
        format!(
            "found the canonical forms of {}, and met {} values in all",
            self.0.report(),
            self.0.theory.count()
        )
    }
}
