//! How an expression changes when one variable rises by one.

use super::{Interval, Scope};
use crate::typed::{Expr, Node, Op, Slot};

/// Only the sign of a slope.
fn direction(slope: &Interval) -> Interval {
    slope.mul(&Interval::at_least(0))
}

impl Scope<'_> {
    /// Encloses `e(v + 1) - e(v)`, wherever both points lie in the box.
    pub fn slope(&self, expr: &Expr, slot: Slot) -> Interval {
        if self.get(slot).as_point().is_some() || !expr.mentions(slot) {
            return Interval::point(0);
        }
        if self.meter.tick(60).is_err() {
            return Interval::ALL;
        }
        let slope = match &expr.node {
            Node::Var(_) => Some(Interval::point(1)),
            Node::Op(op, arguments) => self.operation_slope(*op, arguments, slot),
            Node::If(parts) => match self.decide(&parts[0]) {
                Some(holds) => Some(self.slope(&parts[if holds { 1 } else { 2 }], slot)),
                None => (!parts[0].mentions(slot))
                    .then(|| self.slope(&parts[1], slot).hull(&self.slope(&parts[2], slot))),
            },
            Node::Last(inner, parts) => self.probing(*inner, parts).map(|probing| {
                direction(
                    &self
                        .slope(&parts[0], slot)
                        .hull(&self.slope(&parts[1], slot))
                        .hull(&probing.slope(&parts[2], slot)),
                )
            }),
            _ => None,
        };
        slope.unwrap_or_else(|| {
            let range = self.enclose(expr);
            range.sub(&range)
        })
    }

    fn operation_slope(&self, op: Op, arguments: &[Expr], slot: Slot) -> Option<Interval> {
        let first = &arguments[0];
        let second = arguments.get(1).unwrap_or(first);
        let da = self.slope(first, slot);
        let db = if arguments.len() > 1 { self.slope(second, slot) } else { Interval::point(0) };
        let (zero, steady) = (Interval::point(0), db.within(0, 0));
        let flip = |change: Interval| direction(&change).meet(&Interval::between(-1, 1));
        match op {
            Op::Add => return Some(da.add(&db)),
            Op::Sub => return Some(da.sub(&db)),
            Op::Le | Op::Lt => return Some(flip(db.sub(&da))),
            Op::Min | Op::Max => return Some(da.hull(&db)),
            _ => {}
        }
        let (a, b) = (self.enclose(first), self.enclose(second));
        let natural = a.all_at_least(0) && b.all_at_least(0);
        Some(match op {
            Op::Mul => da.mul(&b).add(&a.mul(&db)),
            Op::Div if steady && b.truth() == Some(true) => {
                Interval::spanning(&da.div(&b), &da.neg().div(&b).neg())
            }
            Op::Div if natural && b.all_at_least(1) => {
                direction(&da.sub(&db).hull(&da).hull(&db.neg()))
            }
            Op::Shr if natural => direction(&da.hull(&db.neg())),
            Op::Shl if natural => direction(&da.hull(&db)),
            // A power of a natural number moves at least as fast as the number.
            Op::Pow if natural && steady && b.all_at_least(1) => da.mul(&Interval::at_least(1)),
            Op::Pow if natural && a.all_at_least(1) => direction(&da.hull(&db)),
            // From the r-th power on, powers lie more than 2r apart, and a shorter step passes one.
            Op::Root if natural && steady && b.within(2, 64) && da.all_at_least(0) => {
                let root = a.low()?.root(b.high()?.saturating_u64() as u32);
                let is_short = da.high().is_some_and(|step| *step <= root * 2 + 1);
                if is_short { Interval::between(0, 1) } else { da.hull(&zero) }
            }
            Op::Root if natural && steady && b.all_at_least(1) => da.hull(&zero),
            Op::BitLength if natural => da.hull(&zero),
            Op::Abs if natural => da,
            Op::Abs if a.all_at_most(0) => da.neg(),
            Op::Abs => da.hull(&da.neg()),
            Op::And | Op::Or if a.within(0, 1) && b.within(0, 1) => flip(da.hull(&db)),
            Op::Not if a.within(0, 1) => da.neg(),
            _ => return None,
        })
    }

    /// Like [`Scope::enclose`], but exact for a monotone expression that repeats a variable, such
    /// as `n - n // 2`: its extremes are at the ends of the box.
    pub fn tight(&self, expr: &Expr) -> Interval {
        let plain = self.enclose(expr);
        if plain.as_point().is_some() || self.nesting.get() >= 2 {
            return plain;
        }
        let mut repeated = expr.free_slots();
        repeated.retain(|&slot| self.get(slot).as_point().is_none() && expr.occurrences(slot) > 1);
        if repeated.is_empty() {
            return plain;
        }
        let extreme = |sign: i64| {
            let mut corner = self.clone();
            corner.nesting.set(self.nesting.get() + 1);
            // Fixing the other variables first can make a repeated one monotone.
            let mut slots = expr.free_slots();
            slots.extend(&repeated);
            for slot in slots {
                let (slope, range) =
                    (corner.slope(expr, slot).mul(&Interval::point(sign)), corner.get(slot));
                let end = if slope.all_at_least(0) {
                    range.high()
                } else {
                    range.low().filter(|_| slope.all_at_most(0))
                };
                if let Some(end) = end.cloned() {
                    corner.set(slot, Interval::point(end));
                }
            }
            corner.enclose(expr)
        };
        plain.meet(&Interval::spanning(&extreme(-1), &extreme(1)))
    }
}
