//! The fields that a judge section reads, and what each is for.

use std::ops::Range;

use super::conditions::{Demands, add_demands};
use crate::solver::tallies::reaches;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_rules::typed::{
    Clause, Domain, Expr, Field, Frame, Length, Library, List, Machine, Node, Program, Repeat,
    Slot, Step, Value,
};

/// A field's place among all that the section reads.
pub(crate) type FieldId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It says how many cases follow.
    Cases,
    /// It says how many items or rows follow.
    Length,
    Parameter,
    Size,
}

pub(crate) struct Column {
    pub(crate) field: Field,
    /// How many `cases` lines come before it.
    pub(crate) level: usize,
    /// The place of its `read` line among the steps.
    pub(super) step: usize,
    /// How many rows it has, in `read n times`.
    pub(super) rows: Option<Expr>,
    pub(crate) role: Role,
    /// The field that says how many rows it has, or else how many items.
    pub(crate) counter: Option<FieldId>,
    /// Whether its range depends on another field of its row.
    pub(super) varies_by_row: bool,
    pub(super) demands: Demands,
}

impl Column {
    pub(crate) fn has_rows(&self) -> bool {
        self.rows.is_some()
    }

    /// Whether one line holds several of its numbers.
    pub(crate) fn is_list(&self) -> bool {
        !matches!(self.field.length, Length::Single)
    }

    pub(crate) fn is_number(&self) -> bool {
        !self.has_rows() && !self.is_list()
    }

    /// Whether its value is a list of numbers, along a line or down the rows.
    pub(crate) fn is_sequence(&self) -> bool {
        self.has_rows() != self.is_list()
    }

    pub(crate) fn has_letters(&self) -> bool {
        matches!(self.field.domain, Domain::Letters(_))
    }

    /// Whether it is a word whose length is not read.
    pub(crate) fn has_free_length(&self) -> bool {
        matches!(self.field.length, Length::Among(_))
    }

    /// Whether it is a number of the game, and no count.
    pub(crate) fn is_free(&self) -> bool {
        matches!(self.role, Role::Size | Role::Parameter)
    }
}

/// What lies between two `cases` lines.
pub(crate) struct Level {
    pub(crate) fields: Range<FieldId>,
    /// The field that says how many cases follow.
    pub(crate) counter: Option<FieldId>,
}

pub(crate) struct Layout {
    pub(crate) columns: Vec<Column>,
    pub(crate) levels: Vec<Level>,
    /// Whether any number of the outermost cases can stand in one input, and mean what they do alone.
    pub(crate) joins_cases: bool,
    /// Whether a condition may bound something over all cases together.
    pub(crate) has_total_limit: bool,
    /// How many variables the section and its conditions need.
    pub(crate) slots: usize,
}

/// Whether an expression reads a variable, directly or through a `let`.
pub(super) fn reads(expr: &Expr, slot: Slot, library: &Library) -> bool {
    reaches([expr], library, |node| *node == Node::Var(slot))
}

fn bounds(field: &Field) -> impl Iterator<Item = &Expr> {
    let length = match &field.length {
        Length::Single => None,
        Length::Exactly(length) | Length::Among(length) => Some(length),
    };
    let domain = if let Domain::Numbers(domain) = &field.domain { Some(domain) } else { None };
    length.into_iter().chain(domain)
}

/// The expressions of a step that decide what is read or printed.
pub(crate) fn exprs_of(step: &Step) -> Vec<&Expr> {
    match step {
        Step::Read { times, fields, until } => {
            times.iter().chain(until).chain(fields.iter().flat_map(bounds)).collect()
        }
        Step::Print { items, clauses } | Step::PrintOneOf { items, clauses } => {
            items.iter().chain(clauses.iter().map(Clause::expr)).collect()
        }
        Step::Cases { repeat: Repeat::Times(expr), .. } | Step::Set(_, expr) => vec![expr],
        Step::Cases { .. } | Step::Forget(_) | Step::Require(_) => vec![],
    }
}

impl Layout {
    pub(crate) fn of(program: &Program) -> Layout {
        let library = &program.library;
        let mut layout = Layout {
            columns: vec![],
            levels: vec![Level { fields: 0..0, counter: None }],
            joins_cases: false,
            has_total_limit: false,
            slots: library.slots,
        };
        for (place, step) in program.judge.iter().enumerate() {
            let level = layout.levels.len() - 1;
            match step {
                Step::Read { times, fields, .. } => {
                    layout.add_line(place, times.as_ref(), fields, library);
                    layout.levels[level].fields.end = layout.columns.len();
                }
                Step::Cases { repeat, .. } => {
                    if let Repeat::Times(times) = repeat {
                        layout.levels[level].counter = layout.count(times, Role::Cases, library);
                    }
                    if level == 0 {
                        layout.joins_cases = layout.counts_only_cases(repeat, program);
                    }
                    let next = layout.columns.len();
                    layout.levels.push(Level { fields: next..next, counter: None });
                }
                Step::Require(condition) if level > 0 => {
                    let totals = program.judge.iter().filter_map(|step| match step {
                        Step::Set(target, _) => Some(target.slot),
                        _ => None,
                    });
                    let cases = layout.levels[0].counter.map(|id| layout.slot(id));
                    layout.has_total_limit |=
                        totals.chain(cases).any(|slot| reads(condition, slot, library));
                }
                _ => {}
            }
        }
        add_demands(&mut layout, program);
        layout
    }

    pub(super) fn slot(&self, id: FieldId) -> Slot {
        self.columns[id].field.target.slot
    }

    /// Gives a role to the numbers that a count depends on, and names the last of them.
    fn count(&mut self, count: &Expr, role: Role, library: &Library) -> Option<FieldId> {
        let mut last = None;
        for (id, column) in self.columns.iter_mut().enumerate() {
            if reads(count, column.field.target.slot, library) {
                (column.role, last) = (role, Some(id));
            }
        }
        last.filter(|&id| self.columns[id].is_number())
    }

    fn add_line(&mut self, step: usize, times: Option<&Expr>, fields: &[Field], library: &Library) {
        let rows = times.and_then(|times| self.count(times, Role::Length, library));
        for field in fields {
            let items = match &field.length {
                Length::Exactly(length) => self.count(length, Role::Length, library),
                _ => None,
            };
            let is_read =
                |other: &Field| bounds(field).any(|it| reads(it, other.target.slot, library));
            self.columns.push(Column {
                field: field.clone(),
                level: self.levels.len() - 1,
                step,
                rows: times.cloned(),
                role: if field.target.param.is_some() { Role::Parameter } else { Role::Size },
                counter: if times.is_some() { rows } else { items },
                varies_by_row: times.is_some() && fields.iter().any(is_read),
                demands: Demands::default(),
            });
        }
    }

    fn counts_only_cases(&self, repeat: &Repeat, program: &Program) -> bool {
        let Repeat::Times(times) = repeat else { return true };
        let Some(id) = self.levels[0].counter else { return false };
        let (slot, exprs) = (self.slot(id), program.judge.iter().flat_map(exprs_of));
        times.node == Node::Var(slot)
            && self.columns[id].field.target.param.is_none()
            && exprs.filter(|expr| reads(expr, slot, &program.library)).count() == 1
    }

    pub(crate) fn ids(&self) -> Range<FieldId> {
        0..self.columns.len()
    }

    /// For each field, the greatest size that its range allows, or for a word its greatest length.
    /// It is the best of two tries: with every earlier field at its least, and at its greatest.
    pub(crate) fn limits(
        &self,
        program: &Program,
        params: &[Option<Value>],
        meter: &Meter,
    ) -> Vec<Option<Int>> {
        let mut limits = vec![None; self.columns.len()];
        for takes_greatest in [false, true] {
            let mut frame = Frame::new(&program.library, params.to_vec());
            let mut machine = Machine::new(&program.library, &mut frame, meter);
            for (column, limit) in self.columns.iter().zip(&mut limits) {
                let (Some(range), is_measured) = (
                    bounds(&column.field).last(),
                    !column.has_letters() || column.has_free_length(),
                ) else {
                    continue;
                };
                let allowed =
                    machine.list(range).and_then(|it| super::allowed::Allowed::of(&it, meter));
                let (Ok(Some(allowed)), true) = (allowed, is_measured) else { continue };
                *limit = limit.take().max(Some(allowed.high.abs().max(allowed.low.abs())));
                let number = if takes_greatest { allowed.high } else { allowed.low };
                // A number of a row is also read as a list, where that then fails and tells nothing.
                let value = match column.is_list() {
                    true => Value::List(List::of_ints([number])),
                    false => Value::Int(number),
                };
                column.field.assign(value, &mut machine);
                (0..program.library.functions.len()).for_each(|it| machine.frame.forget(it));
            }
        }
        limits
    }
}
