//! Finds the moves that leave given heaps, without listing all the others.
//!
//! Each loop's range is halved in turn, and a half is dropped once interval arithmetic shows that
//! none of its results fits. What survives is walked exactly, so precision affects only the time.

use super::algebra::apply;
use super::{Interval, Part, Parts, Rule, Scope, Stage, Walker};
use crate::typed::{Expr, Heap, Op};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// Whether a part might be absent, or might start with the numbers of one of the wanted heaps.
fn might_fit(part: &Part, wanted: &Parts, scope: &Scope) -> bool {
    let copies = scope.enclose(&part.copies);
    let numbers: Vec<Interval> = part.numbers.iter().map(|number| scope.enclose(number)).collect();
    let fits = |(heap, most): &(Heap, Int)| {
        let holds = |(range, number): (&Interval, &Int)| {
            !range.meet(&Interval::point(number.clone())).is_empty()
        };
        copies.low().is_none_or(|least| least <= most) && numbers.iter().zip(heap).all(holds)
    };
    !copies.all_at_least(1) || wanted.iter().any(fits)
}

/// Shrinks the range that each stage is confined to; false if no move within them can fit.
fn shrink(rule: &Rule, ranges: &mut [Interval], wanted: &Parts, mut scope: Scope) -> bool {
    for (stage, allowed) in rule.stages.iter().zip(&mut *ranges) {
        if !scope.enter(stage) {
            return false;
        }
        if let Stage::Range(range) = stage {
            *allowed = allowed.meet(scope.get(range.slot));
            if allowed.is_empty() {
                return false;
            }
            scope.set(range.slot, allowed.clone());
        }
    }
    rule.parts().is_none_or(|parts| parts.iter().all(|part| might_fit(part, wanted, &scope)))
}

fn confined(rule: &Rule, ranges: &[Interval]) -> Rule {
    let mut rule = rule.clone();
    for (stage, allowed) in rule.stages.iter_mut().zip(ranges) {
        if let (Stage::Range(range), Some((low, high))) = (stage, allowed.ends()) {
            range.low = apply(Op::Max, [range.low.clone(), Expr::int(low.clone())]);
            range.high = apply(Op::Min, [range.high.clone(), Expr::int(high.clone())]);
        }
    }
    rule
}

/// The outermost loop that can still be halved, and its halves. Divisors are few enough to walk.
fn halves(rule: &Rule, ranges: &[Interval]) -> Option<(usize, [Interval; 2])> {
    rule.stages.iter().zip(ranges).enumerate().find_map(|(place, (stage, allowed))| {
        let is_plain = matches!(stage, Stage::Range(range) if range.divides.is_none());
        let (low, high) = allowed.ends().filter(|(low, high)| is_plain && low < high)?;
        let middle = (low + high).shr(1);
        let upper = Interval::between(&middle + 1, high.clone());
        Some((place, [upper, Interval::between(low.clone(), middle)]))
    })
}

impl Walker {
    /// Visits at least those options of a rule whose heaps start as the wanted ones do; false if the
    /// visitor stopped.
    pub fn each_towards(
        &mut self,
        rule: &Rule,
        (heap, wanted): (&[Int], &Parts),
        meter: &Meter,
        visit: &mut dyn FnMut(&Parts) -> Fallible<bool>,
    ) -> Fallible<bool> {
        if self.form.program.fields.has_lists() || rule.parts().is_none() {
            return self.each_of(rule, heap, meter, visit);
        }
        let mut here = self.form.all_heaps(meter);
        for (slot, number) in heap.iter().enumerate() {
            here.set(slot, Interval::point(number.clone()));
        }
        let mut open = vec![vec![Interval::ALL; rule.stages.len()]];
        while let Some(mut ranges) = open.pop() {
            meter.tick(500)?;
            if !shrink(rule, &mut ranges, wanted, here.clone()) {
                continue;
            }
            match halves(rule, &ranges) {
                Some((place, halves)) => open.extend(halves.map(|half| {
                    let mut ranges = ranges.clone();
                    ranges[place] = half;
                    ranges
                })),
                None if self.each_of(&confined(rule, &ranges), heap, meter, visit)? => {}
                None => return Ok(false),
            }
        }
        Ok(true)
    }
}
