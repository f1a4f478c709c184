//! Moves costly work out of the loops that do not change it, so that `max(a)` in a loop over `a` is
//! found once. It is still evaluated only if it is reached, as it may fail.

use std::collections::BTreeSet;

use super::language::BlockHead;
use super::library::{ARCS, COUNT_IN_SORTED, NEIGHBOURS, PATH, RUNNING_SUMS, SUM_OF_SLICE};
use super::snippet::Snippet;
use super::terms::Translator;
use super::uses::Uses;
use grundy_base::stop::Fallible;
use grundy_rules::lower::algebra::{range_ends, written_items};
use grundy_rules::typed::{Clause, Expr, Fold, GraphOp, ListOp, Node, Op, Slot};

/// The loops and tests around some expressions, the outermost first, and what has been moved out of them.
#[derive(Default)]
pub(super) struct Nest {
    levels: Vec<Level>,
}

struct Level {
    slots: Vec<Slot>,
    repeats: bool,
    /// What is declared just before it.
    invariants: Vec<(Slot, Expr)>,
}

impl Nest {
    /// Adds a level inside the others, which binds these variables.
    pub(super) fn enter(&mut self, slots: &[Slot], repeats: bool) {
        self.levels.push(Level { slots: slots.to_vec(), repeats, invariants: vec![] });
    }

    /// The outermost of the first `depth` levels that repeats and leaves these variables alone.
    fn outermost_loop(&self, read: &BTreeSet<Slot>, depth: usize) -> Option<usize> {
        let levels = &self.levels[..depth];
        let binds = |level: &Level| level.slots.iter().any(|slot| read.contains(slot));
        let first = levels.iter().rposition(binds).map_or(0, |last| last + 1);
        (first..depth).find(|&place| levels[place].repeats)
    }
}

/// Whether a clause can run its body more than once.
pub(super) fn repeats(clause: &Clause) -> bool {
    !matches!(clause, Clause::If(_))
        && !matches!(&clause.expr().node, Node::List(ListOp::Literal, items) if items.len() < 2)
}

fn call(function: usize, arguments: impl Into<Vec<Expr>>) -> Expr {
    Node::Call(function, arguments.into()).into()
}

/// The same value, by a quick look into something that `is_steady` lists can be made into beforehand.
fn prepared(expr: &Expr, is_steady: impl Fn(&Expr) -> bool) -> Option<Expr> {
    let Node::List(op, arguments) = &expr.node else { return None };
    let is_long = |list: &Expr| {
        let is_range = matches!(list.node, Node::List(ListOp::Stepped, _));
        is_steady(list) && written_items(list).is_none() && range_ends(list).is_none() && !is_range
    };
    let count = |list: &Expr, item: &Expr| {
        call(COUNT_IN_SORTED, [Expr::list(ListOp::Sorted, [list.clone()]), item.clone()])
    };
    match (op, &arguments[..]) {
        (ListOp::Count, [list, item]) if is_long(list) => Some(count(list, item)),
        (ListOp::Contains, [item, list]) if is_long(list) => {
            Some(Expr::op(Op::Lt, [Expr::int(0), count(list, item)]))
        }
        (ListOp::Fold(Fold::Sum), [slice])
            if let Node::List(ListOp::Slice([has_start, has_stop, false]), parts) = &slice.node
                && is_long(&parts[0]) =>
        {
            let sums = call(RUNNING_SUMS, [parts[0].clone()]);
            let start = if *has_start { parts[1].clone() } else { Expr::int(0) };
            let stop = match has_stop {
                true => parts[parts.len() - 1].clone(),
                false => Expr::list(ListOp::Fold(Fold::Len), [sums.clone()]),
            };
            Some(call(SUM_OF_SLICE, [sums, start, stop]))
        }
        (ListOp::Graph(GraphOp::Neighbours | GraphOp::Path), _) => through_arcs(op, arguments),
        _ => None,
    }
}

/// `neighbours` and `path` look into the sorted list of a graph's arcs.
pub(super) fn through_arcs(op: &ListOp, arguments: &[Expr]) -> Option<Expr> {
    let function = match op {
        ListOp::Graph(GraphOp::Neighbours) => NEIGHBOURS,
        ListOp::Graph(GraphOp::Path) => PATH,
        _ => return None,
    };
    let (edges, vertices) = arguments.split_at(2);
    Some(call(function, [&[call(ARCS, edges)], vertices].concat()))
}

impl Translator<'_> {
    /// Whether the last operation of an expression can take long. A range is never written out.
    fn is_costly(&self, expr: &Expr) -> bool {
        match &expr.node {
            Node::Comprehension(..) | Node::Ask(..) => true,
            Node::Call(ARCS | RUNNING_SUMS, _) => true,
            Node::Call(function, _) => {
                let library = &self.program.library;
                !self.kept.contains_key(function)
                    && (library.functions.get(*function))
                        .is_some_and(|function| Uses::of([&function.body], library).loops)
            }
            Node::List(ListOp::Fold(Fold::Len), list) => self.is_costly(&list[0]),
            Node::List(op, _) => !matches!(
                op,
                ListOp::Literal
                    | ListOp::To
                    | ListOp::Stepped
                    | ListOp::Repeat
                    | ListOp::Index
                    | ListOp::Show(..)
            ),
            _ => false,
        }
    }

    /// An expression that stands inside all of a nest, with variables in place of its invariants.
    pub(super) fn without_invariants(&mut self, nest: &mut Nest, expr: &Expr) -> Expr {
        self.hoisted(nest, nest.levels.len(), &[], expr)
    }

    /// The same, but lists that are put together by `+` or `if` stay so.
    pub(super) fn hoisted_within_sums(&mut self, nest: &mut Nest, list: &Expr) -> Expr {
        self.hoisted_within(nest, nest.levels.len(), &[], list)
    }

    /// `expr` is inside `depth` levels, and inside expressions that bind `inner`.
    fn hoisted(&mut self, nest: &mut Nest, depth: usize, inner: &[Slot], expr: &Expr) -> Expr {
        if !nest.levels[..depth].iter().any(|level| level.repeats) {
            return expr.clone();
        }
        let library = &self.program.library;
        let place_of = |expr: &Expr| {
            let read = Uses::of([expr], library).slots;
            nest.outermost_loop(&read, depth).filter(|_| !inner.iter().any(|it| read.contains(it)))
        };
        if self.is_costly(expr)
            && let Some(place) = place_of(expr)
        {
            let value = self.hoisted(nest, place, &[], expr);
            let invariants = &mut nest.levels[place].invariants;
            if let Some((slot, _)) = invariants.iter().find(|(_, known)| *known == value) {
                return Expr::var(*slot);
            }
            let slot = self.slot();
            invariants.push((slot, value));
            return Expr::var(slot);
        }
        if let Some(quicker) = prepared(expr, |list| place_of(list).is_some()) {
            return self.hoisted(nest, depth, inner, &quicker);
        }
        let mut inner = inner.to_vec();
        match &expr.node {
            Node::Bind(slot, _) | Node::Last(slot, _) => inner.push(*slot),
            Node::Comprehension(clauses, _) => inner.extend(clauses.iter().flat_map(Clause::slots)),
            // A position is taken apart by the way that it is written.
            Node::Ask(..) => {
                return expr.map(|argument| self.hoisted_within(nest, depth, &inner, argument));
            }
            _ => {}
        }
        expr.map(|child| self.hoisted(nest, depth, &inner, child))
    }

    fn hoisted_within(
        &mut self,
        nest: &mut Nest,
        depth: usize,
        inner: &[Slot],
        heaps: &Expr,
    ) -> Expr {
        match &heaps.node {
            Node::List(ListOp::Concat, _) | Node::If(_) => {
                heaps.map(|child| self.hoisted_within(nest, depth, inner, child))
            }
            _ if super::questions::written_heaps(heaps).is_some() => {
                heaps.map(|child| self.hoisted(nest, depth, inner, child))
            }
            _ => self.hoisted(nest, depth, inner, heaps),
        }
    }

    /// Declares what has been moved to just before one level of a nest.
    pub(super) fn invariants(&mut self, nest: &Nest, level: usize) -> Fallible<Vec<BlockHead>> {
        let mut heads = vec![];
        for (slot, expr) in &nest.levels[level].invariants {
            let (head, value) = self.lazy(expr)?;
            self.slots.insert(*slot, value);
            heads.push(head);
        }
        Ok(heads)
    }

    /// The declaration of a value that is worked out when it is first needed, and what then stands for it.
    pub(super) fn lazy(&mut self, expr: &Expr) -> Fallible<(BlockHead, Snippet)> {
        let language = self.language;
        let (value, name) = (self.code(expr)?.typed(language), self.name("kept"));
        let called = if language == super::Language::Rust {
            format!("(*{name}.get())")
        } else {
            format!("{name}()")
        };
        let called = Snippet::place(called, value.kind.clone());
        Ok((BlockHead::Lazy(name, value), called))
    }
}
