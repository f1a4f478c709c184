//! Take-away games: after a move that took t, the next may take 1 to f(t), where f never falls and
//! f(t) is at least t. Fibonacci Nim has f(t) = 2t. The theorem is Schwenk's (1970).
//!
//! The place values are H(1) = 1 and H(k + 1) = H(k) + H(j), for the least j with f(H(j)) ≥ H(k). Every
//! size is in just one way a sum of place values of which each exceeds f of the one before, and
//! choosing the largest first finds that sum. The player to move wins exactly when its least term may
//! be taken. Taking it leaves a least term that is out of the opponent's reach. Taking less leaves a
//! part of it, whose own least term is within reach.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use crate::Found;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::algebra::{Linear, join, minus, sides, substitute, times};
use grundy_rules::lower::{Form, Interval, Leaves, Part, Rule, Walker, bound_slots};
use grundy_rules::shape::{Stretch, guards_and_range, stretch};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Bag, Expr, Heap, Op};

/// How many place values a description shows.
const SHOWN: usize = 12;

#[derive(Clone)]
pub(crate) struct TakeAway {
    form: Arc<Form>,
    /// Which of the two numbers is the size.
    axis: usize,
    /// The most that may be taken from a heap, its size aside.
    most: Expr,
    /// The other number after a move, and f. In both, the amount is the first variable.
    other: Expr,
    next_most: Expr,
    places: RefCell<Places>,
    /// The heap that was asked about last, and whether it wins.
    last: RefCell<Option<(Heap, bool)>>,
}

#[derive(Clone)]
struct Places {
    values: Vec<Int>,
    /// The j of the last step. It never falls.
    added: usize,
}

impl TakeAway {
    pub(super) fn new(task: &Task, meter: &Meter) -> Fallible<Option<TakeAway>> {
        let form = &task.form;
        let fits = task.measure == Measure::Outcome && form.has_values() && !form.has_require();
        let mut axes = (0..2).filter(|_| fits && form.arity() == 2);
        let Some(game) = axes.find_map(|axis| TakeAway::along(axis, form, meter)) else {
            return Ok(None);
        };
        let walker = &mut Walker::new(form);
        (1..SHOWN).try_for_each(|_| game.extend(walker, meter))?;
        Ok(Some(game))
    }

    fn along(axis: usize, form: &Arc<Form>, meter: &Meter) -> Option<TakeAway> {
        let ([rule], heaps, size) = (&form.rules[..], form.all_heaps(meter), Expr::var(axis))
        else {
            return None;
        };
        let (numbers, slot) = (rule.single()?, guards_and_range(rule)?.1?.slot);
        let left = Part { numbers: vec![numbers[axis].clone()], copies: Expr::int(1) };
        let Stretch { guards, low, high } =
            stretch(&Rule { result: Leaves::Parts(vec![left]), ..rule.clone() })?;
        let limits =
            sides(&low, Op::Max).into_iter().filter(|it| !heaps.enclose(it).all_at_most(0));
        let most =
            join(Op::Min, &Vec::from_iter(limits.map(|it| minus(size.clone(), it.clone()))))?;
        // From here on, the loop's slot holds the amount, which a bisection in the limit would capture.
        bound_slots(&most).is_empty().then_some(())?;
        let (sign, rest) = Linear::difference(&size, &numbers[axis]).affine_in(slot)?;
        let own = times(minus(Expr::var(slot), rest.to_expr()), sign);
        let (other, amounts) =
            (substitute(&numbers[1 - axis], slot, &own), heaps.with(slot, Interval::at_least(1)));
        let next = amounts.simplify(&substitute(&most, 1 - axis, &other));
        let next = sides(&next, Op::Min).into_iter().filter(|it| **it != size).cloned();
        let next = join(Op::Min, &Vec::from_iter(next))?;
        let is_of_amount = |it: &Expr| it.free_slots() == [slot] && amounts.is_total(it);
        let fits = minus(size.clone(), high) == Expr::int(1)
            && guards.iter().all(|it| heaps.is_total(it) && heaps.proves(it))
            && heaps.is_total(&low)
            && is_of_amount(&other)
            && is_of_amount(&next)
            && amounts.enclose(&other).all_at_least(0)
            && amounts.slope(&next, slot).all_at_least(0)
            && amounts.proves_at_most(&Expr::var(slot), &next);
        let [other, next_most] = [other, next].map(|it| substitute(&it, slot, &Expr::var(0)));
        let places = Places { values: vec![Int::ONE], added: 0 }.into();
        let (form, last) = (form.clone(), RefCell::default());
        fits.then_some(TakeAway { form, axis, most, other, next_most, places, last })
    }

    fn after(expr: &Expr, amount: &Int, walker: &mut Walker, meter: &Meter) -> Fallible<Int> {
        walker.evaluate(expr, &[amount.clone(), Int::ZERO], meter)
    }

    /// Adds a place value.
    fn extend(&self, walker: &mut Walker, meter: &Meter) -> Fallible<()> {
        let Places { values, added } = &mut *self.places.borrow_mut();
        let last = values[values.len() - 1].clone();
        meter.tick(60 + last.bits() / 8)?;
        if values.len() == values.capacity() {
            meter.reserve(values.len() as u64 * (2 * size_of::<Int>() as u64 + last.bits() / 8))?;
        }
        while TakeAway::after(&self.next_most, &values[*added], walker, meter)? < last {
            *added += 1;
        }
        values.push(last + &values[*added]);
        Ok(())
    }

    /// The place values that a size is the sum of, the least first.
    fn terms(&self, size: &Int, walker: &mut Walker, meter: &Meter) -> Fallible<Vec<Int>> {
        while self.places.borrow().values.last().is_some_and(|last| last < size) {
            self.extend(walker, meter)?;
        }
        let (values, mut rest, mut terms) = (&self.places.borrow().values, size.clone(), vec![]);
        while rest.is_positive() {
            meter.tick(100)?;
            let term = &values[values.partition_point(|value| *value <= rest) - 1];
            rest = rest - term;
            terms.push(term.clone());
        }
        terms.reverse();
        Ok(terms)
    }

    pub(crate) fn label(&self, heap: &[Int]) -> Option<Int> {
        let last = self.last.borrow();
        last.as_ref().filter(|(asked, _)| asked[..] == *heap).map(|(_, wins)| Int::from_bool(*wins))
    }

    pub(crate) fn work_out(&self, heap: &[Int], meter: &Meter) -> Fallible<()> {
        let walker = &mut Walker::new(&self.form);
        let most = walker.evaluate(&self.most, heap, meter)?;
        let wins =
            self.terms(&heap[self.axis], walker, meter)?.first().is_some_and(|it| *it <= most);
        self.last.replace(Some((heap.into(), wins)));
        Ok(())
    }

    /// The terms of the amount and of what it leaves join into the sum for the whole. So a winning
    /// move takes some of the least terms.
    pub(crate) fn each_losing_option(
        &self,
        heap: &[Int],
        meter: &Meter,
        found: &mut Found,
    ) -> Fallible<()> {
        let (walker, size) = (&mut Walker::new(&self.form), &heap[self.axis]);
        let most = walker.evaluate(&self.most, heap, meter)?;
        let (terms, mut amount) = (self.terms(size, walker, meter)?, Int::ZERO);
        for (place, term) in terms.iter().enumerate() {
            amount = amount + term;
            if amount > most {
                break;
            }
            let reach = TakeAway::after(&self.next_most, &amount, walker, meter)?;
            let mut option =
                [size - &amount, TakeAway::after(&self.other, &amount, walker, meter)?];
            option.rotate_left(self.axis);
            if terms.get(place + 1).is_none_or(|next| *next > reach)
                && !found(Bag::single(&option))?
            {
                break;
            }
        }
        Ok(())
    }
}

impl fmt::Display for TakeAway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places: Vec<String> =
            self.places.borrow().values[..SHOWN].iter().map(Int::brief).collect();
        write!(
            f,
            "write {} as a sum of the place values {}, …, always choosing the largest that fits; \
             by Schwenk's theorem the player to move wins exactly when the least term may be taken",
            self.form.program.fields[self.axis].name,
            places.join(", ")
        )
    }
}
