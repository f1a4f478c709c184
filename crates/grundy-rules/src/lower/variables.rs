//! Gives every copy of a loop variables of its own.
//!
//! Writing out a `let` or a short loop copies expressions, and the loops in them. Two copies that
//! share a variable overwrite each other as soon as one runs inside the other. So each step of
//! lowering passes what it has made through [`Variables`], however it made it, and in the result no
//! slot is bound twice. A `Last` is the exception: it borrows its loop's variable and puts it back.

use std::cell::{Cell, RefCell};

use super::{Rule, Stage};
use crate::typed::{Clause, Expr, Node, Slot};

/// Hands out slots that nothing uses yet.
pub(super) struct Variables {
    count: Cell<usize>,
}

/// Renames the variables that are bound for a second time, among all the expressions that it is given.
pub(super) struct Renamer<'a> {
    variables: &'a Variables,
    bound: RefCell<Vec<Slot>>,
}

impl Variables {
    /// The first `count` slots are in use.
    pub(super) fn new(count: usize) -> Variables {
        Variables { count: count.into() }
    }

    pub(super) fn count(&self) -> usize {
        self.count.get()
    }

    /// The first of `count` new slots in a row.
    pub(super) fn fresh(&self, count: usize) -> Slot {
        self.count.replace(self.count.get() + count)
    }

    /// For expressions that lie within loops over `enclosing`.
    pub(super) fn renamer(&self, enclosing: impl IntoIterator<Item = Slot>) -> Renamer<'_> {
        Renamer { variables: self, bound: RefCell::new(enclosing.into_iter().collect()) }
    }

    pub(super) fn separate(&self, rule: &Rule) -> Rule {
        let renamer = self.renamer(rule.stages.iter().flat_map(Stage::slots).copied());
        rule.map(|expr| renamer.separate(expr))
    }
}

impl Renamer<'_> {
    pub(super) fn separate(&self, expr: &Expr) -> Expr {
        self.rename(expr, &mut vec![])
    }

    /// `names` has the old and the new slot of each variable in scope, the innermost last.
    fn rename(&self, expr: &Expr, names: &mut Vec<(Slot, Slot)>) -> Expr {
        let node = match &expr.node {
            Node::Var(slot) => {
                Node::Var(names.iter().rfind(|(old, _)| old == slot).map_or(*slot, |(_, new)| *new))
            }
            Node::Comprehension(clauses, item) => {
                let outer = names.len();
                let clauses = clauses.iter().map(|clause| self.clause(clause, names)).collect();
                let item = self.rename(item, names);
                names.truncate(outer);
                Node::Comprehension(clauses, Box::new(item))
            }
            _ => return expr.map(|child| self.rename(child, names)),
        };
        Expr { node, span: expr.span }
    }

    fn clause(&self, clause: &Clause, names: &mut Vec<(Slot, Slot)>) -> Clause {
        let expr = self.rename(clause.expr(), names);
        let mut bound = self.bound.borrow_mut();
        let mut bind = |&old: &Slot| {
            let new = if bound.contains(&old) { self.variables.fresh(1) } else { old };
            bound.push(new);
            names.push((old, new));
            new
        };
        match clause {
            Clause::If(_) => Clause::If(expr),
            Clause::For(slot, _) => Clause::For(bind(slot), expr),
            Clause::Unpack(slots, _) => Clause::Unpack(slots.iter().map(bind).collect(), expr),
        }
    }
}

/// The variables of the comprehensions in an expression, once for each time that they are bound.
pub fn bound_slots(expr: &Expr) -> Vec<Slot> {
    let mut bound = vec![];
    expr.any(&mut |expr| {
        if let Node::Comprehension(clauses, _) = &expr.node {
            bound.extend(clauses.iter().flat_map(Clause::slots));
        }
        false
    });
    bound
}
