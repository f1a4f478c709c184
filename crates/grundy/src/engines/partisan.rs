//! Partisan games in normal play: each heap has a canonical form, and a position is their sum.

use std::sync::Arc;

use super::valuation::{Theory, Valuation};
use crate::engines::Engine;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::{Form, Parts};
use grundy_rules::typed::Player;
use grundy_theory::Outcome;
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

pub(crate) struct Partisan {
    forms: Valuation<Values>,
    /// How [`Engine::outcome`] settles a sum that is too close for its mean to decide.
    pub(crate) close: Close,
}

impl Partisan {
    pub(crate) fn new(form: &Arc<Form>) -> Partisan {
        Partisan { forms: Valuation::new(form), close: Close::Add }
    }

    /// Heaps with the same id are interchangeable in every sum.
    pub(crate) fn id(&mut self, heap: &[Int], meter: &Meter) -> Fallible<Id> {
        self.forms.value(heap, meter)
    }

    fn sum(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Sum> {
        let mut sum = Sum::default();
        for (heap, copies) in parts {
            let id = self.id(heap, meter)?;
            self.forms.theory.include(&mut sum, id, copies, meter)?;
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
        self.forms.theory.wins(&sum, player as usize, close, meter)
    }

    pub(crate) fn mean(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Dyadic> {
        Ok(self.sum(parts, meter)?.mean().clone())
    }

    pub(crate) fn temperature(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Dyadic> {
        let sum = self.sum(parts, meter)?;
        self.forms.theory.temperature(&sum, meter)
    }

    /// Whether each player wins by moving first, and the thermograph, without any shortcut.
    #[cfg(test)]
    pub(crate) fn plainly(
        &mut self,
        parts: &Parts,
        meter: &Meter,
    ) -> Fallible<([bool; 2], Thermograph)> {
        let total = self.forms.total(parts, meter)?;
        let mut wins = |side| self.forms.theory.wins_pair(total, 0, side, meter);
        Ok(([wins(0)?, wins(1)?], self.forms.theory.thermograph(total, meter)?))
    }

    pub(crate) fn thermograph(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Thermograph> {
        let sum = self.sum(parts, meter)?;
        self.forms.theory.sum_thermograph(&sum, meter)
    }

    /// The canonical form. Declines if that takes more than `most` characters.
    pub(crate) fn written(
        &mut self,
        parts: &Parts,
        most: usize,
        meter: &Meter,
    ) -> Fallible<String> {
        let sum = self.sum(parts, meter)?;
        let total = self.forms.theory.total(&sum, meter)?;
        self.forms.theory.written(total, most, meter)
    }
}

impl Engine for Partisan {
    fn outcome(&mut self, parts: &Parts, player: Player, meter: &Meter) -> Fallible<Outcome> {
        self.wins(parts, player, self.close, meter).map(Outcome::of)
    }

    fn report(&self) -> String {
        format!(
            "found the canonical forms of {}, and met {} values in all",
            self.forms.report(),
            self.forms.theory.count()
        )
    }
}
