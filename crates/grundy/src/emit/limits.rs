//! Bounds on what the game can answer: the heaps that play reaches, their options and their labels.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use super::moves::Functions;
use super::snippet::ValueKind;
use super::terms::Translator;
use crate::contest::within;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};
use grundy_rules::lower::{Form, Interval, Part, Rule, Scope, Walker};
use grundy_rules::shape::{Shape, axes_from, closed_box, drop_in_sum, least, lexicographic_order};
use grundy_rules::task::Measure;
use grundy_rules::typed::Program;

/// The most heaps, and milliseconds, for trying every move where intervals prove nothing.
const MAX_TRIED: i64 = 1_000_000;
const TRYING_MILLISECONDS: u64 = 6000;

pub(super) struct Limits {
    /// The rules, with the parameters that are read from the input left open.
    pub(super) form: Arc<Form>,
    pub(super) shape: Shape,
    answers: RefCell<BTreeMap<Vec<Int>, Answers>>,
    /// Below this heap, every move has been seen to leave only smaller heaps.
    shrinks_below: Cell<i64>,
    has_stopped_trying: Cell<bool>,
}

/// The heaps that play can reach from those up to some size.
#[derive(Clone)]
pub(super) struct Reach {
    /// The largest that each of a heap's numbers gets, where that is known.
    pub(super) bounds: Vec<Option<Int>>,
    /// Whether every move leads to heaps that come earlier in a table.
    pub(super) is_ordered: bool,
}

/// What `label` and `options` can give for the heaps that play reaches.
#[derive(Clone)]
pub(super) struct Answers {
    pub(super) labels: Interval,
    pub(super) options: ValueKind,
}

impl Answers {
    pub(super) fn unbounded(program: &Program) -> Answers {
        let any_number_of = |item| ValueKind::List(Box::new(item), Interval::at_least(0));
        let options = any_number_of(any_number_of(heap_kind(program, &[None])));
        Answers { labels: Interval::at_least(0), options }
    }
}

/// The kind of one heap, given the bounds on its numbers.
pub(super) fn heap_kind(program: &Program, bounds: &[Option<Int>]) -> ValueKind {
    let largest =
        bounds.iter().cloned().collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max());
    let number = ValueKind::Int(Interval::new(Some(Int::ZERO), largest));
    match program.fields.arity() {
        None => ValueKind::List(Box::new(number), Interval::at_least(0)),
        Some(1) => number,
        Some(count) => ValueKind::List(Box::new(number), Interval::point(count)),
    }
}

/// The largest that each of a heap's numbers can be.
pub(super) fn highs(heap: &[ValueKind]) -> Option<Vec<Int>> {
    heap.iter().map(|kind| Some(kind.range().high()?.clone().max(Int::ZERO))).collect()
}

impl Limits {
    pub(super) fn new(form: Form, meter: &Meter) -> Limits {
        Limits {
            shape: Shape::of(&form, meter),
            form: Arc::new(form),
            answers: RefCell::default(),
            shrinks_below: Cell::new(0),
            has_stopped_trying: Cell::new(false),
        }
    }

    pub(super) fn reach(&self, highs: &[Int], meter: &Meter) -> Fallible<Reach> {
        let (form, mut bounds): (_, Vec<_>) =
            (&*self.form, highs.iter().cloned().map(Some).collect());
        if form.program.fields.has_lists() {
            return Ok(Reach { bounds: vec![None], is_ordered: false });
        }
        let is_closed = closed_box(form, &mut bounds, meter);
        if is_closed {
            let is_ordered = lexicographic_order(form, meter) == Some(axes_from(0, form.arity()));
            return Ok(Reach { bounds, is_ordered });
        }
        let is_ordered = self.only_shrinks(&highs[0], meter)?;
        // Where no move raises the sum of the numbers, that sum bounds each.
        let heaps = form.existing(meter);
        let keeps_sum = |rule: &Rule| {
            let rises = |part: &Part, scope: &Scope| {
                least(&drop_in_sum(&part.numbers), rule, scope).is_none_or(|drop| drop < 0)
            };
            rule.scope(&heaps).is_none_or(|scope| {
                rule.parts().is_some_and(|parts| !parts.iter().any(|part| rises(part, &scope)))
            })
        };
        let total = (is_ordered || form.rules.iter().all(keeps_sum))
            .then(|| highs.iter().fold(Int::ZERO, |sum, high| sum + high));
        Ok(Reach { bounds: vec![total; form.arity()], is_ordered })
    }

    /// Whether every move of every heap up to `high` leaves only smaller ones, by trying them all.
    fn only_shrinks(&self, high: &Int, meter: &Meter) -> Fallible<bool> {
        let (form, size) = (&self.form, &self.shrinks_below);
        if *high > MAX_TRIED || form.arity() > 1 || !form.open.is_empty() {
            return Ok(false);
        }
        let mut walker = Walker::new(form);
        let try_all = || {
            while *high >= size.get() {
                let heap = [Int::from(size.get())];
                let exists = !walker.evaluate(&form.require, &heap, meter)?.is_zero();
                for &player in form.players().iter().filter(|_| exists) {
                    let shrinks = walker.each(&heap, player, meter, &mut |parts| {
                        Ok(parts.iter().all(|(part, _)| part[0] < heap[0]))
                    })?;
                    if !shrinks {
                        return Ok(());
                    }
                }
                size.set(size.get() + 1);
            }
            Ok(())
        };
        if !self.has_stopped_trying.get() {
            match within(TRYING_MILLISECONDS, meter, try_all) {
                // The fault may belong to a heap that play never reaches.
                Err(stop) if !matches!(*stop, Stop::Fault(_)) => return Err(stop),
                _ => self.has_stopped_trying.set(*high >= size.get()),
            }
        }
        Ok(*high < size.get())
    }

    /// For heaps whose numbers are of these kinds. `asking` lends the parameters and the meter.
    pub(super) fn answers(&self, heap: &[ValueKind], asking: &Translator) -> Fallible<Answers> {
        let mut answers = Answers::unbounded(&self.form.program);
        let Some(highs) = highs(heap) else { return Ok(answers) };
        if let Some(known) = self.answers.borrow().get(&highs) {
            return Ok(known.clone());
        }
        let (bounds, mut scratch) = (self.reach(&highs, asking.meter)?.bounds, asking.clone());
        match Functions::new(&mut scratch, &self.form, Measure::Grundy, &bounds).options() {
            Ok((_, options)) => answers.options = options,
            // A law may yet answer for rules that cannot be translated.
            Err(stop) if matches!(*stop, Stop::Declined(_)) => {}
            Err(stop) => return Err(stop),
        }
        // Each smaller value is that of an option, and without splits that of another heap in reach.
        let heaps =
            bounds.iter().try_fold(Int::ONE, |count, bound| Some(count * (bound.as_ref()? + 1)));
        let by_heaps = Interval::new(Some(Int::ZERO), heaps.filter(|_| !self.shape.splits));
        answers.labels = answers.options.length().meet(&by_heaps).hull(&Interval::between(0, 1));
        self.answers.borrow_mut().insert(highs, answers.clone());
        Ok(answers)
    }
}
