//! Maximum Nim: a move takes 1 to f(n) tokens, where f(0) = 0 and f rises by 0 or 1 a step.
//!
//! The value is f(n) where f has just risen, and that of n - f(n) - 1 elsewhere. While f stays
//! level, all such steps are taken in one jump.

use crate::methods::{Finding, Found, Method};
use crate::proof::certificate::Proof;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_rules::lower::algebra::minus;
use grundy_rules::lower::{Interval, Walker};
use grundy_rules::shape::{Stretch, stretch};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Bag, Expr, Player};
use grundy_theory::last_true;

/// Up to here the premises are checked heap by heap, and beyond by interval arithmetic.
const SMALL: usize = 32;

struct Maximum {
    measure: Measure,
    walker: Walker,
    /// The smallest option, unless that is negative.
    low: Expr,
    /// f on the small heaps, once it has been checked there.
    small: Vec<Int>,
    guards: Vec<Expr>,
    /// The question in hand, and the heap with the same value that it has been brought down to.
    descent: Option<(Int, Int)>,
}

pub(super) fn start(task: &Task, meter: &Meter) -> Fallible<Box<dyn Method>> {
    let large = task.form.all_heaps(meter).with(0, Interval::at_least(SMALL));
    let fits = |Stretch { guards, low, high }: &Stretch| {
        minus(Expr::var(0), high.clone()) == Expr::int(1)
            && guards.iter().all(|guard| large.decide(guard) == Some(true))
            && large.slope(low, 0).within(0, 1)
    };
    let found = task
        .form
        .rules
        .first()
        .filter(|_| task.form.rules.len() == 1)
        .and_then(stretch)
        .filter(fits);
    let Some(Stretch { guards, low, .. }) = found else {
        return decline(
            "a move takes neither fixed amounts nor 1 to f(n), with f rising by 0 or 1",
        );
    };
    Ok(Box::new(Maximum {
        measure: task.measure,
        walker: Walker::new(&task.form),
        low,
        small: vec![],
        guards,
        descent: None,
    }))
}

impl Maximum {
    fn check_small(&mut self, meter: &Meter) -> Fallible<()> {
        while let size = Int::from(self.small.len())
            && size <= SMALL as i64
        {
            let (guards, heap) = (self.guards.clone(), std::slice::from_ref(&size));
            let open = guards.iter().try_fold(true, |open, guard| {
                Fallible::Ok(open && !self.walker.evaluate(guard, heap, meter)?.is_zero())
            });
            let most = match open
                .and_then(|open| if open { self.most(&size, meter) } else { Ok(Int::ZERO) })
            {
                Err(stop) if matches!(*stop, Stop::Fault(_)) => {
                    return decline("the move fails on a small heap");
                }
                most => most?,
            };
            if self.small.last().is_some_and(|before| most != *before && most != before + 1) {
                return decline(format!("the most that a move takes jumps at heap {size}"));
            }
            self.small.push(most);
        }
        Ok(())
    }

    /// f.
    fn most(&mut self, size: &Int, meter: &Meter) -> Fallible<Int> {
        meter.tick(30)?;
        match size.to_usize().and_then(|size| self.small.get(size)) {
            Some(most) => Ok(most.clone()),
            None => Ok(size
                - self
                    .walker
                    .evaluate(&self.low, std::slice::from_ref(size), meter)?
                    .clamp(Int::ZERO, size.clone())),
        }
    }

    /// How far from `size` f stays level, in one direction and up to `room`.
    fn level(&mut self, size: &Int, direction: i64, room: &Int, meter: &Meter) -> Fallible<Int> {
        let most = self.most(size, meter)?;
        last_true(&Int::ZERO, room, |distance| {
            Ok(self.most(&(size + distance * direction), meter)? == most)
        })
    }
}

impl Method for Maximum {
    fn known(&self, _: &[Int], _: Player) -> Option<Int> {
        None
    }

    fn work(&mut self, heap: &[Int], _: Player, meter: &Meter) -> Fallible<Int> {
        self.check_small(meter)?;
        let mut size = self
            .descent
            .clone()
            .filter(|(asked, _)| *asked == heap[0])
            .map_or(heap[0].clone(), |(_, size)| size);
        let mut before = None;
        loop {
            let most = self.most(&size, meter)?;
            if size.is_zero() || self.most(&(&size - 1), meter)? < most {
                return Ok(if self.measure == Measure::Outcome {
                    most.min(Int::ONE)
                } else {
                    most
                });
            }
            let (stride, is_level) = (&most + 1, before.replace(most.clone()) == Some(most));
            let steps = if is_level {
                self.level(&size, -1, &size, meter)?.div_ceil(&stride)
            } else {
                Int::ONE
            };
            size = size - stride * steps;
            self.descent = Some((heap[0].clone(), size.clone()));
        }
    }

    fn serves_ranges(&self) -> bool {
        false
    }

    /// The same steps upward, from the first heap with the value to the last one below this heap.
    fn each_option(
        &mut self,
        (heap, _): (&[Int], Player),
        label: &Int,
        meter: &Meter,
        found: &mut Found,
    ) -> Fallible<bool> {
        if self.small.len() <= SMALL {
            return Ok(false);
        }
        let last = &heap[0] - 1;
        let mut option =
            last_true(&Int::ZERO, &last, |size| Fallible::Ok(self.most(size, meter)? < *label))?
                + 1;
        let lowest = &heap[0] - self.most(&heap[0], meter)?;
        while option < lowest {
            let stride = self.most(&option, meter)? + 1;
            let mut next = &option + &stride;
            if self.most(&next, meter)? + 1 == stride {
                let room = self.level(&option, 1, &(&last - &option), meter)?.max(stride.clone());
                next = &option + room.div_floor(&stride) * stride;
            } else {
                // The least heap that steps down to `option`, approached from below.
                while next <= last
                    && let further = &option + self.most(&next, meter)? + 1
                    && further > next
                {
                    next = further;
                }
            }
            option = next;
        }
        if option <= last {
            found(Bag::single(&[option]))?;
        }
        Ok(true)
    }

    fn seek_law(&mut self, _: &[Int], _: Option<&Int>, meter: &Meter) -> Fallible<()> {
        self.check_small(meter)
    }

    fn finding(&self, _: &[Int], _: Player) -> Option<(Finding, Option<Proof>)> {
        (self.small.len() > SMALL).then(|| (Finding::Recurrence(self.report()), None))
    }

    fn report(&self) -> String {
        "a move takes 1 to f(n), and f rises by 0 or 1 a step, so the value is f(n) where f has just risen and that of n - f(n) - 1 elsewhere".to_owned()
    }
}
