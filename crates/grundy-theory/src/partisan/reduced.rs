//! Games without their infinitesimals, which are far smaller and have the same thermographs.
//!
//! A game whose stops agree is within an infinitesimal of that number. Any other stays within an
//! infinitesimal when its options are replaced by such close ones (Grossman and Siegel).

use super::{Dyadic, Id, LEFT, Options, RIGHT, Side, Sum, Values};
use crate::memo::{deeper, remember};
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;

impl Values {
    fn reduced(&mut self, id: Id, meter: &Meter) -> Fallible<Id> {
        meter.tick(30)?;
        if let Some(&reduced) = self.reductions.get(&id) {
            return Ok(reduced);
        }
        let [left, right] = self.node(id).stops.clone();
        if left == right {
            return self.number(left, meter);
        }
        let mut options = [Options::new(), Options::new()];
        for side in [LEFT, RIGHT] {
            for option in self.options(id, side, meter)? {
                options[side].push(deeper(|| self.reduced(option, meter))?);
            }
        }
        let reduced = self.game([&options[LEFT], &options[RIGHT]], meter)?;
        remember(&mut self.reductions, id, reduced, meter)
    }

    /// A game within an infinitesimal of the sum less its mean.
    fn hot_part(&mut self, sum: &Sum, meter: &Meter) -> Fallible<Id> {
        let mut total = super::ZERO;
        for (term, copies) in sum.terms() {
            let (reduced, mut all) = (self.reduced(*term, meter)?, super::ZERO);
            for bit in (0..copies.bits()).rev() {
                all = self.reduced_sum(all, all, meter)?;
                if copies.shr(bit).is_odd() {
                    all = self.reduced_sum(all, reduced, meter)?;
                }
            }
            total = self.reduced_sum(total, all, meter)?;
        }
        Ok(total)
    }

    fn reduced_sum(&mut self, a: Id, b: Id, meter: &Meter) -> Fallible<Id> {
        let sum = self.add(a, b, meter)?;
        self.reduced(sum, meter)
    }

    /// Where play stops if this side starts.
    pub(super) fn stop(&mut self, sum: &Sum, side: Side, meter: &Meter) -> Fallible<Dyadic> {
        let hot = self.hot_part(sum, meter)?;
        Ok(sum.mean() + &self.node(hot).stops[side])
    }

    /// A game with the sum's thermograph, unless the sum is within an infinitesimal of a number.
    pub(super) fn hot_equivalent(&mut self, sum: &Sum, meter: &Meter) -> Fallible<Option<Id>> {
        let (hot, mean) = (self.hot_part(sum, meter)?, self.number(sum.mean().clone(), meter)?);
        if hot == super::ZERO { Ok(None) } else { self.add(hot, mean, meter).map(Some) }
    }
}
