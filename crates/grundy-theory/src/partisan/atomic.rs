//! Atomic weights: about how many ups an all-small game is worth. They add, and a lead of two wins.
//!
//! The calculus is that of Winning Ways, chapter 8.

use super::{Compact, Dyadic, Id, LEFT, Options, RIGHT, Side, Values, ZERO, sign};
use crate::last_true;
use crate::memo::{deeper, remember};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

impl Values {
    /// The atomic weight of an all-small game that is no better for a side than this infinitesimal.
    pub(super) fn sure_weight(&mut self, id: Id, side: Side, meter: &Meter) -> Fallible<Id> {
        if self.node(id).is_all_small {
            return self.weight(id, meter);
        }
        if let Some(&ups) = self.sure_ups.get(&(id, side)) {
            return Ok(ups);
        }
        let mut is_worth = |lead: &Int| -> Fallible<bool> {
            let mut bounds = Options::new();
            for star in 0..2 {
                let ups = lead * sign(side);
                bounds.push(self.compact(Compact { ups, star, ..Compact::default() }, meter)?);
            }
            self.favours_any(1 - side, &bounds, id, meter)
        };
        // Every infinitesimal lies between some multiples of up, so both searches end.
        let far = Int::ONE.shl(62);
        let lead = match is_worth(&Int::ZERO)? {
            true => last_true(&Int::ONE, &far, is_worth)?,
            false => -last_true(&Int::ONE, &far, |lag| is_worth(&-lag).map(|is| !is))? - 1,
        };
        let ups = self.number((lead * sign(side)).into(), meter)?;
        remember(&mut self.sure_ups, (id, side), ups, meter)
    }

    /// The atomic weight of an all-small game.
    fn weight(&mut self, id: Id, meter: &Meter) -> Fallible<Id> {
        if let Some(compact) = self.as_compact(id) {
            return self.number(compact.ups.clone().into(), meter);
        }
        if let Some(&weight) = self.weights.get(&id) {
            return Ok(weight);
        }
        let mut options = [Options::new(), Options::new()];
        for side in [LEFT, RIGHT] {
            let toll = self.integer(-2 * sign(side), meter)?;
            for option in self.options(id, side, meter)? {
                let weight = deeper(|| self.weight(option, meter))?;
                options[side].push(self.add(weight, toll, meter)?);
            }
        }
        let mut weight = self.game([&options[LEFT], &options[RIGHT]], meter)?;
        if self.as_number(weight).is_some_and(Dyadic::is_integer) {
            let star = self.node(id).largest_star + 1;
            let remote = self.compact(Compact { star, ..Compact::default() }, meter)?;
            weight = ZERO;
            for side in [LEFT, RIGHT] {
                if self.favours(side, id, remote, meter)? {
                    weight = self.best_integer(side, &options[1 - side], meter)?;
                }
            }
        }
        remember(&mut self.weights, id, weight, meter)
    }

    pub(super) fn integer(&mut self, value: i64, meter: &Meter) -> Fallible<Id> {
        self.number(Int::from(value).into(), meter)
    }

    /// The integer that is best for a side, among those that none of the opponent's options matches.
    fn best_integer(&mut self, side: Side, opposed: &[Id], meter: &Meter) -> Fallible<Id> {
        let stop = self.best_stop(1 - side, opposed).unwrap_or_default();
        let mut candidate = stop.floor() + sign(side);
        loop {
            let id = self.number(candidate.clone().into(), meter)?;
            if !self.favours_any(1 - side, opposed, id, meter)? {
                return Ok(id);
            }
            candidate = candidate - sign(side);
        }
    }
}
