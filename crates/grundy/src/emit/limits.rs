//! Bounds on what the game can answer: the heaps that play reaches, their options and their labels.

use std::cell::{Cell, RefCell};

use super::cost::Work;
use super::moves::{Functions, Moves};
use super::questions::Questions;
use super::snippet::{MAX_STORED, ValueKind};
use super::terms::Translator;
use crate::contest::within;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};
use grundy_rules::lower::{Interval, OpenRules, Part, Rule, Scope, Walker};
use grundy_rules::shape::{Shape, axes_from, closed_box, drop_in_sum, least, lexicographic_order};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Depth, Program};

/// The most heaps, and milliseconds, for trying every move where intervals prove nothing.
const MAX_TRIED: i64 = 1_000_000;
const TRYING_MILLISECONDS: u64 = 6000;
/// A bound that still grows after this many moves is given up.
const SETTLING_MOVES: usize = 4;

pub(super) struct Limits {
    /// With the parameters that are read from the input left open.
    pub(super) rules: OpenRules,
    pub(super) shape: Shape,
    answers: RefCell<Vec<(Vec<ValueKind>, Answers)>>,
    /// Below this heap, every move has been seen to leave only smaller heaps.
    shrinks_below: Cell<i64>,
    has_stopped_trying: Cell<bool>,
}

/// The heaps that play can reach from some others.
#[derive(Clone)]
pub(super) struct Reach {
    /// What each of a heap's fields can hold.
    pub(super) fields: Vec<ValueKind>,
    /// Whether every move leads to heaps that come earlier in a table.
    pub(super) is_ordered: bool,
}

/// What `label` and `options` can give for the heaps that play reaches.
#[derive(Clone)]
pub(super) struct Answers {
    pub(super) labels: Interval,
    pub(super) options: ValueKind,
    /// The size of a move's gain, and of the score at the end of play.
    gain: Interval,
    last_score: Interval,
    /// Roughly how many simple steps it takes to go through one heap's moves.
    pub(super) steps: f64,
}

impl Answers {
    pub(super) fn unbounded(program: &Program) -> Answers {
        let any_number_of = |item| ValueKind::List(Box::new(item), Interval::at_least(0));
        let natural = Interval::at_least(0);
        Answers {
            labels: if program.is_win_or_lose() {
                natural.clone()
            } else {
                Interval::new(None, None)
            },
            options: any_number_of(any_number_of(heap_kind(&field_kinds(program)))),
            gain: natural.clone(),
            last_score: natural,
            steps: f64::INFINITY,
        }
    }

    /// The scores of plays that have up to this many moves.
    pub(super) fn scores(&self, moves: &Interval) -> Interval {
        let most = self.gain.mul(moves).add(&self.last_score);
        most.hull(&most.neg())
    }

    /// The same for a position of some heaps, where `options` lists winning moves.
    pub(super) fn of_position(self, heaps: &Interval, questions: &Questions) -> Answers {
        let splits = questions.limits.is_none_or(|limits| limits.shape.splits);
        let place = ValueKind::Int(super::lists::up_to(heaps));
        let pair = ValueKind::Tuple(vec![place, self.options.item()]);
        let options = ValueKind::List(Box::new(pair), self.options.length().mul(heaps));
        let is_one_heap = !splits && heaps.all_at_most(1);
        let labels = match questions.limits.is_some_and(|it| it.rules.form.program.is_scored()) {
            true if is_one_heap => self.labels.clone(),
            _ => Interval::new(None, None),
        };
        Answers { labels, options, ..self }
    }
}

/// The kinds of a heap's fields, with no bounds.
pub(super) fn field_kinds(program: &Program) -> Vec<ValueKind> {
    let list = |item| ValueKind::List(Box::new(item), Interval::at_least(0));
    let number = || ValueKind::Int(Interval::at_least(0));
    let kind = |depth| match depth {
        Depth::Number => number(),
        Depth::List => list(number()),
        Depth::Grid => list(list(number())),
    };
    program.fields.iter().map(|field| kind(field.depth)).collect()
}

/// The kind of one heap as a value.
pub(super) fn heap_kind(fields: &[ValueKind]) -> ValueKind {
    let [first, rest @ ..] = fields else { return ValueKind::Tuple(vec![]) };
    match rest.iter().try_fold(first.clone(), |all, field| all.join(field)) {
        _ if rest.is_empty() => first.clone(),
        Some(item) => ValueKind::List(Box::new(item), Interval::point(fields.len())),
        None => ValueKind::Tuple(fields.to_vec()),
    }
}

/// The largest number in each of a heap's fields.
pub(super) fn highs(fields: &[ValueKind]) -> Vec<Option<Int>> {
    fields.iter().map(|kind| kind.range().high().cloned()).collect()
}

pub(super) fn numbers_up_to(bounds: Vec<Option<Int>>) -> Vec<ValueKind> {
    bounds.into_iter().map(|bound| ValueKind::Int(Interval::new(Some(Int::ZERO), bound))).collect()
}

impl Reach {
    /// How many different heaps the fields allow, if all have bounds and the count is not astronomical.
    pub(super) fn count(&self) -> Option<Int> {
        self.fields.iter().try_fold(Int::ONE, |count, field| Some(count * field.count()?))
    }
}

impl ValueKind {
    /// The field of this type that holds the least.
    pub(super) fn smallest(&self) -> ValueKind {
        match self {
            ValueKind::List(item, _) => ValueKind::list(item.smallest(), 1),
            _ => ValueKind::Int(Interval::point(0)),
        }
    }

    /// The values of this kind that a field of type `ty` can hold. No list in it is known to be empty, so its type is that of the field.
    pub(super) fn as_field(&self, ty: &ValueKind) -> ValueKind {
        match (self, ty) {
            (ValueKind::List(item, length), ValueKind::List(inner, _))
                if !length.all_at_most(0) =>
            {
                ValueKind::List(Box::new(item.as_field(inner)), length.clone())
            }
            (_, ValueKind::List(..)) => ty.smallest(),
            _ => ValueKind::Int(self.range().max(&Interval::point(0))),
        }
    }

    /// Gives up each bound that `next` passes.
    fn widened(&self, next: &ValueKind) -> ValueKind {
        let range = |old: &Interval, new: &Interval| match new.high() == old.high() {
            _ if old == new => old.clone(),
            true => Interval::new(Some(Int::ZERO), old.high().cloned()),
            false => Interval::at_least(0),
        };
        match (self, next) {
            (ValueKind::List(item, length), ValueKind::List(other, longer)) => {
                ValueKind::List(Box::new(item.widened(other)), range(length, longer))
            }
            _ => ValueKind::Int(range(&self.range(), &next.range())),
        }
    }

    fn with_numbers(&self, range: Interval) -> ValueKind {
        match self {
            ValueKind::List(item, length) => {
                ValueKind::List(Box::new(item.with_numbers(range)), length.clone())
            }
            _ => ValueKind::Int(range),
        }
    }

    /// How many values a field of this kind has.
    fn count(&self) -> Option<Int> {
        let ValueKind::List(item, length) = self else {
            return self.range().ends().map(|(low, high)| high - low + 1);
        };
        let (shortest, longest) = (length.low()?.saturating_u64(), length.high()?.saturating_u64());
        let items = item.count().filter(|items| items.bits().saturating_mul(longest) <= 128)?;
        Some((shortest..=longest).fold(Int::ZERO, |count, length| count + items.pow(length as u32)))
    }
}

/// `None` for rules that cannot be translated, which a law may yet answer for.
fn unless_declined<T>(result: Fallible<T>) -> Fallible<Option<T>> {
    match result {
        Err(stop) if matches!(*stop, Stop::Declined(_)) => Ok(None),
        result => result.map(Some),
    }
}

impl Limits {
    pub(super) fn new(rules: OpenRules, meter: &Meter) -> Limits {
        Limits {
            shape: Shape::of(&rules.form, meter),
            rules,
            answers: RefCell::default(),
            shrinks_below: Cell::new(0),
            has_stopped_trying: Cell::new(false),
        }
    }

    /// What the moves of these heaps are like. `asking` lends the parameters and the meter.
    fn moves(&self, fields: &[ValueKind], asking: &Translator) -> Fallible<Option<Moves>> {
        let mut scratch = asking.clone();
        scratch.questions.takes_positions = false;
        scratch.tally = super::cost::Tally::START;
        unless_declined(Functions::new(&mut scratch, &self.rules, fields).survey())
    }

    pub(super) fn reach(&self, asked: &[ValueKind], asking: &Translator) -> Fallible<Reach> {
        let (form, meter) = (&*self.rules.form, asking.meter);
        let Some(start) = highs(asked).into_iter().collect::<Option<Vec<_>>>() else {
            return Ok(Reach { fields: field_kinds(&form.program), is_ordered: false });
        };
        if form.program.fields.has_lists() {
            return Ok(Reach { fields: self.closed_fields(asked, asking)?, is_ordered: false });
        }
        let mut bounds = highs(asked);
        if closed_box(form, &mut bounds, meter) {
            let is_ordered = lexicographic_order(form, meter) == Some(axes_from(0, form.arity()));
            return Ok(Reach { fields: numbers_up_to(bounds), is_ordered });
        }
        let is_ordered = self.only_shrinks(&start[0], meter)?;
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
        let fields = if is_ordered || form.rules.iter().all(keeps_sum) {
            let total = start.iter().fold(Int::ZERO, |sum, high| sum + high);
            numbers_up_to(vec![Some(total); form.arity()])
        } else {
            numbers_up_to(highs(&self.closed_fields(asked, asking)?))
        };
        Ok(Reach { fields, is_ordered })
    }

    /// Widens the kinds of some fields until no move leads out of them.
    fn closed_fields(&self, asked: &[ValueKind], asking: &Translator) -> Fallible<Vec<ValueKind>> {
        let (program, mut fields) = (&self.rules.form.program, asked.to_vec());
        let mut round = 0;
        let moves = loop {
            let Some(moves) = self.moves(&fields, asking)? else { return Ok(field_kinds(program)) };
            let next = fields.iter().zip(&moves.fields).map(|(field, left)| {
                let both = field.join(left).unwrap_or(field.clone());
                if round < SETTLING_MOVES { both } else { field.widened(&both) }
            });
            let next: Vec<ValueKind> = next.collect();
            if next == fields {
                break moves;
            }
            (fields, round) = (next, round + 1);
        };
        // Heaps with lists are searched, and a search stores each heap on its way down.
        for ((field, start), rise) in fields.iter_mut().zip(asked).zip(&moves.rises) {
            if program.fields.has_lists() && field.range().high().is_none() {
                let growth = super::lists::up_to(rise).mul(&Interval::point(MAX_STORED));
                *field = field.with_numbers(super::lists::up_to(&start.range().add(&growth)));
            }
        }
        Ok(fields)
    }

    /// Whether every move of every heap up to `high` leaves only smaller ones, by trying them all.
    fn only_shrinks(&self, high: &Int, meter: &Meter) -> Fallible<bool> {
        let (form, size) = (&self.rules.form, &self.shrinks_below);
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

    /// For heaps whose fields are of these kinds. `asking` lends the parameters and the meter.
    pub(super) fn answers(&self, asked: &[ValueKind], asking: &Translator) -> Fallible<Answers> {
        if let Some((_, known)) = self.answers.borrow().iter().find(|(fields, _)| fields == asked) {
            return Ok(known.clone());
        }
        let (program, reach) = (&self.rules.form.program, self.reach(asked, asking)?);
        let mut answers = Answers::unbounded(program);
        if let Some(moves) = self.moves(&reach.fields, asking)? {
            let steps = moves.nanoseconds / Work::Operation.nanoseconds(asking.language);
            let Moves { options, gain, last_score, .. } = moves;
            answers = Answers { options, gain, last_score, steps, ..answers };
        }
        // Where heaps do not split, play meets each at most once.
        let heaps = reach.count().filter(|_| !self.shape.splits && !program.fields.has_lists());
        let heaps = Interval::new(Some(Int::ZERO), heaps);
        answers.labels = match asking.questions.measure {
            _ if program.is_scored() => answers.scores(&heaps.mul(&Interval::point(2))),
            Measure::Score => Interval::new(None, None),
            // Each smaller value is that of an option, and without splits that of another heap in reach.
            _ => answers.options.length().meet(&heaps).hull(&Interval::between(0, 1)),
        };
        self.answers.borrow_mut().push((asked.to_vec(), answers.clone()));
        Ok(answers)
    }
}
