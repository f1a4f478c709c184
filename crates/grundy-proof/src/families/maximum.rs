//! Maximum Nim: a move takes 1 to f(n) tokens, where f(0) = 0 and f rises by 0 or 1 a step.
//!
//! The value is f(n) where f has just risen, and that of n - f(n) - 1 elsewhere. While f stays
//! level, all such steps are taken in one jump.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use crate::Found;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_rules::lower::algebra::{apply, join, minus};
use grundy_rules::lower::{Form, Interval, Walker};
use grundy_rules::shape::{Stretch, stretch};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Bag, Expr, Node, Op};
use grundy_theory::last_true;

/// Up to here the premises are checked heap by heap, and beyond by interval arithmetic.
const SMALL: usize = 32;

#[derive(Clone)]
pub(crate) struct Maximum {
    measure: Measure,
    form: Arc<Form>,
    /// The smallest option, unless that is negative.
    low: Expr,
    /// They hold on all but the small heaps.
    guards: Vec<Expr>,
    /// f on the small heaps.
    small: Vec<Int>,
    descent: RefCell<Option<Descent>>,
}

/// The heap that was asked about last, and how far it has been brought down.
#[derive(Clone)]
struct Descent {
    asked: Int,
    /// A heap with the same value.
    reached: Int,
    value: Option<Int>,
}

impl Maximum {
    pub(super) fn new(task: &Task, meter: &Meter) -> Fallible<Maximum> {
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
        let (form, descent) = (task.form.clone(), RefCell::default());
        let mut game = Maximum { measure: task.measure, form, low, guards, small: vec![], descent };
        game.check_small(meter)?;
        Ok(game)
    }

    fn check_small(&mut self, meter: &Meter) -> Fallible<()> {
        let walker = &mut Walker::new(&self.form);
        while let size = Int::from(self.small.len())
            && size <= SMALL as i64
        {
            let heap = std::slice::from_ref(&size);
            let open = self.guards.iter().try_fold(true, |open, guard| {
                Fallible::Ok(open && !walker.evaluate(guard, heap, meter)?.is_zero())
            });
            let most = match open
                .and_then(|open| if open { self.most(walker, &size, meter) } else { Ok(Int::ZERO) })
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

    /// f, as an expression of the heap.
    pub(crate) fn most_taken(&self) -> Expr {
        let natural = |number: Expr| apply(Op::Max, [number, Expr::int(0)]);
        let most = natural(minus(Expr::var(0), natural(self.low.clone())));
        match join(Op::And, &self.guards) {
            Some(guard) => Node::If(vec![guard, most, Expr::int(0)]).into(),
            None => most,
        }
    }

    /// f.
    fn most(&self, walker: &mut Walker, size: &Int, meter: &Meter) -> Fallible<Int> {
        meter.tick(30)?;
        match size.to_usize().and_then(|size| self.small.get(size)) {
            Some(most) => Ok(most.clone()),
            None => Ok(size
                - walker
                    .evaluate(&self.low, std::slice::from_ref(size), meter)?
                    .clamp(Int::ZERO, size.clone())),
        }
    }

    /// How far from `size` f stays level, in one direction and up to `room`.
    fn level(
        &self,
        walker: &mut Walker,
        size: &Int,
        direction: i64,
        room: &Int,
        meter: &Meter,
    ) -> Fallible<Int> {
        let most = self.most(walker, size, meter)?;
        last_true(&Int::ZERO, room, |distance| {
            Ok(self.most(walker, &(size + distance * direction), meter)? == most)
        })
    }

    pub(crate) fn label(&self, heap: &Int) -> Option<Int> {
        let descent = self.descent.borrow();
        let value = descent.as_ref().filter(|descent| descent.asked == *heap)?.value.clone()?;
        Some(self.measure.of_value(value))
    }

    /// Steps down from a heap until f has just risen. It carries on where it was stopped.
    pub(crate) fn descend(&self, heap: &Int, meter: &Meter) -> Fallible<()> {
        let (walker, mut descent) = (&mut Walker::new(&self.form), self.descent.borrow_mut());
        descent.take_if(|descent| descent.asked != *heap);
        let fresh = || Descent { asked: heap.clone(), reached: heap.clone(), value: None };
        let Descent { reached: size, value, .. } = descent.get_or_insert_with(fresh);
        let mut before = None;
        loop {
            let most = self.most(walker, size, meter)?;
            if size.is_zero() || self.most(walker, &(&*size - 1), meter)? < most {
                *value = Some(most);
                return Ok(());
            }
            let (stride, is_level) = (&most + 1, before.replace(most.clone()) == Some(most));
            let steps = if is_level {
                self.level(walker, size, -1, size, meter)?.div_ceil(&stride)
            } else {
                Int::ONE
            };
            *size = &*size - stride * steps;
        }
    }

    /// The same steps upward, from the first heap with the value to the last one below this heap.
    pub(crate) fn each_option(
        &self,
        heap: &Int,
        label: &Int,
        meter: &Meter,
        found: &mut Found,
    ) -> Fallible<()> {
        let walker = &mut Walker::new(&self.form);
        let last = heap - 1;
        let mut option = last_true(&Int::ZERO, &last, |size| {
            Fallible::Ok(self.most(walker, size, meter)? < *label)
        })? + 1;
        let lowest = heap - self.most(walker, heap, meter)?;
        while option < lowest {
            let stride = self.most(walker, &option, meter)? + 1;
            let mut next = &option + &stride;
            if self.most(walker, &next, meter)? + 1 == stride {
                let room =
                    self.level(walker, &option, 1, &(&last - &option), meter)?.max(stride.clone());
                next = &option + room.div_floor(&stride) * stride;
            } else {
                // The least heap that steps down to `option`, approached from below.
                while next <= last
                    && let further = &option + self.most(walker, &next, meter)? + 1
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
        Ok(())
    }
}

impl fmt::Display for Maximum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a move takes 1 to f(n), and f rises by 0 or 1 a step, so the value is f(n) where f has just risen and that of n - f(n) - 1 elsewhere")
    }
}
