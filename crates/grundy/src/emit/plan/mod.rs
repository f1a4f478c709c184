//! Chooses a method that answers every input of a judge section, and that a short program can carry out.

mod laws;
mod tables;

use std::sync::Arc;

use super::probe::{search_words, searches_quickly};
use crate::contest::within;
use crate::solver::Session;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::Labelling;
use grundy_rules::lower::{Form, Part, Rule, Scope, Walker};
use grundy_rules::shape::{Shape, axes_from, closed_box, drop_in_sum, least, lexicographic_order};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Expr, Value};

pub(super) enum Method {
    /// For each player. With `has_params`, it reads the parameters as further numbers.
    Law {
        labellings: Vec<Labelling>,
        has_params: bool,
    },
    /// The label in terms of the heap and the parameters.
    Closed(Expr),
    /// A move takes from 1 to this many.
    Maximum(Expr),
    /// Row by row along the first number, with these extents for the others.
    Table {
        extents: Vec<u64>,
        repeat: Option<Repetition>,
    },
    /// A move takes one of these amounts, which may be huge.
    Segments(Vec<Expr>),
    Search,
}

/// From `threshold` on, the rules repeat with the least common multiple of `moduli`.
pub(super) struct Repetition {
    pub(super) width: Int,
    pub(super) threshold: Int,
    pub(super) moduli: Vec<Expr>,
}

/// A method that fits, and what it does in words.
type Choice = Option<(Method, String)>;
type Attempt<'a, Demand> = &'a dyn Fn(&mut Demand) -> Fallible<Choice>;

pub(super) struct Plan {
    pub(super) method: Method,
    /// The law or the method, in words.
    pub(super) words: String,
    /// The largest that each of a heap's numbers gets, where that is known.
    pub(super) bounds: Vec<Option<Int>>,
}

/// What the judge section asks.
pub(super) struct Demand<'a> {
    pub(super) form: Arc<Form>,
    pub(super) measure: Measure,
    pub(super) highs: Vec<Int>,
    /// Whether only the first number of a heap varies.
    pub(super) is_line: bool,
    pub(super) needs_options: bool,
    /// How many games one input may have.
    pub(super) games: u64,
    pub(super) session: &'a mut Session,
    pub(super) params: &'a [Option<Value>],
    /// The parameters that are read from the input.
    pub(super) open: &'a [usize],
    pub(super) meter: &'a Meter,
}

impl Demand<'_> {
    pub(super) fn plan(&mut self) -> Fallible<Plan> {
        let (form, meter) = (self.form.clone(), self.meter);
        let (shape, mut bounds): (_, Vec<_>) =
            (Shape::of(&form, meter), self.highs.iter().cloned().map(Some).collect());
        if shape.splits && !form.has_values() {
            return decline(
                "a move splits a heap, and an emitted program cannot play out sums without Grundy values",
            );
        }
        let mut is_ordered = !form.program.fields.has_lists()
            && lexicographic_order(&form, meter) == Some(axes_from(0, form.arity()));
        if form.program.fields.has_lists() || !closed_box(&form, &mut bounds, meter) {
            is_ordered = self.only_shrinks()?;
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
                .then(|| self.highs.iter().fold(Int::ZERO, |sum, high| sum + high));
            bounds = vec![total; form.arity()];
        }
        let table = self.table(&bounds).filter(|_| is_ordered);
        let attempts: [Attempt<Self>; 9] = [
            &Self::proved_law,
            &|this| Ok(this.sawtooth()),
            &|this| {
                Ok(this.repeating(&bounds, &shape).filter(|_| {
                    is_ordered && table.as_ref().is_none_or(|(_, steps)| *steps > 20_000_000)
                }))
            },
            &|_| {
                Ok(table.clone().map(|(extents, _)| {
                    (
                        Method::Table { extents, repeat: None },
                        "It tabulates every heap up to the largest.".to_owned(),
                    )
                }))
            },
            &Self::maximum,
            &Self::segments,
            &Self::lifted_law,
            &|this| {
                let words = search_words(shape.ends || is_ordered);
                Ok(searches_quickly(this, shape.ends)?.then_some((Method::Search, words)))
            },
            &Self::computed_runs,
        ];
        for attempt in attempts {
            if let Some((method, words)) = attempt(self)? {
                // A law looks at no heap but the one that it is asked about.
                let is_direct =
                    !matches!(method, Method::Table { .. } | Method::Search) && !self.needs_options;
                let bounds = if is_direct {
                    self.highs.iter().cloned().map(Some).collect()
                } else {
                    bounds.clone()
                };
                return Ok(Plan { method, words, bounds });
            }
        }
        decline(
            "no law, table or search that a short program can carry out covers the whole range of the input",
        )
    }

    /// Whether every move of every heap in range leaves only smaller ones, by trying them all.
    fn only_shrinks(&self) -> Fallible<bool> {
        let (mut walker, meter) = (Walker::new(&self.form), self.meter);
        let Some(high) = self.highs[0].to_i64().filter(|&high| {
            high <= 1_000_000
                && self.form.arity() == 1
                && self.form.open.is_empty()
                && !self.form.program.fields.has_lists()
        }) else {
            return Ok(false);
        };
        let mut shrinks = |size: i64, player| {
            Fallible::Ok(
                walker.evaluate(&self.form.require, &[size.into()], meter)?.is_zero()
                    || walker.each(&[size.into()], player, meter, &mut |parts| {
                        Ok(parts.iter().all(|(part, _)| part[0] < size))
                    })?,
            )
        };
        let mut heaps = (0..=high)
            .flat_map(|size| self.form.players().iter().map(move |&player| (size, player)));
        Ok(within(6000, meter, || {
            heaps.try_fold(true, |all, (size, player)| Fallible::Ok(all && shrinks(size, player)?))
        })? == Some(true))
    }
}
