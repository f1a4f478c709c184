//! Chooses a method that answers every input of a judge section, and that a short program can carry out.

mod laws;
mod tables;

use std::sync::Arc;

use super::Describe;
use super::limits::Reach;
use super::probe::{search_words, searches_quickly};
use crate::solver::Session;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::Labelling;
use grundy_rules::lower::Form;
use grundy_rules::shape::Shape;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Expr, Value};

pub(super) enum Technique {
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
    /// A move takes one of these amounts, of which only the largest can be above `near`.
    Segments {
        amounts: Vec<Expr>,
        near: Int,
    },
    Search,
}

/// From `threshold` on, the rules repeat with the least common multiple of `moduli`.
pub(super) struct Repetition {
    pub(super) width: Int,
    pub(super) threshold: Int,
    pub(super) moduli: Vec<Expr>,
}

/// A technique that fits, and what it does in words.
type Proposal = Option<(Technique, String)>;
type Proposer<'a, Demand> = &'a dyn Fn(&mut Demand) -> Fallible<Proposal>;

pub(super) struct ProgramPlan {
    pub(super) technique: Technique,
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
    pub(super) reach: Reach,
    /// Whether only the first number of a heap varies.
    pub(super) is_line: bool,
    pub(super) needs_options: bool,
    /// How many games one input may have.
    pub(super) games: u64,
    pub(super) session: &'a mut Session,
    pub(super) params: &'a [Option<Value>],
    /// The parameters that are read from the input.
    pub(super) open: &'a [usize],
    pub(super) describe: Describe,
    pub(super) meter: &'a Meter,
}

impl Demand<'_> {
    /// The largest number of a heap whose label a law must give. Options may lie beyond the heaps asked about.
    fn largest(&self) -> Option<Int> {
        let bounds = self.reach.bounds.iter().cloned().collect::<Option<Vec<_>>>();
        if self.needs_options { bounds? } else { self.highs.clone() }.into_iter().max()
    }

    pub(super) fn plan(&mut self) -> Fallible<ProgramPlan> {
        let (form, meter) = (self.form.clone(), self.meter);
        let (shape, Reach { bounds, is_ordered }) = (Shape::of(&form, meter), self.reach.clone());
        if shape.splits && !form.has_values() {
            return decline(
                "a move splits a heap, and an emitted program cannot play out sums without Grundy values",
            );
        }
        let table = self.table(&bounds).filter(|_| is_ordered);
        let proposers: [Proposer<Self>; 9] = [
            &Self::proved_law,
            &|this| Ok(this.closed_form()),
            &|this| {
                Ok(this.repeating(&bounds, &shape).filter(|_| {
                    is_ordered && table.as_ref().is_none_or(|(_, steps)| *steps > 20_000_000)
                }))
            },
            &|_| {
                Ok(table.clone().map(|(extents, _)| {
                    (
                        Technique::Table { extents, repeat: None },
                        "It tabulates every heap up to the largest.".to_owned(),
                    )
                }))
            },
            &Self::recurrence,
            &Self::segments,
            &Self::law_for_all_params,
            &|this| {
                let words = search_words(shape.ends || is_ordered);
                Ok(searches_quickly(this, shape.ends)?.then_some((Technique::Search, words)))
            },
            &Self::computed_runs,
        ];
        for propose in proposers {
            if let Some((technique, words)) = propose(self)? {
                // A law looks at no heap but the one that it is asked about.
                let is_direct = !matches!(technique, Technique::Table { .. } | Technique::Search)
                    && !self.needs_options;
                let bounds = if is_direct {
                    self.highs.iter().cloned().map(Some).collect()
                } else {
                    bounds.clone()
                };
                return Ok(ProgramPlan { technique, words, bounds });
            }
        }
        decline(
            "no law, table or search that a short program can carry out covers the whole range of the input",
        )
    }
}
