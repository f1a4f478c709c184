//! Puts unknown natural numbers in place of the terms that are not linear.
//!
//! An unknown's true value is that of its term, or 0 where the term fails. So a term becomes an unknown
//! only if it is never negative, whatever natural numbers its variables are.

use super::naturals;
use crate::places;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_rules::lower::algebra::{Linear, apply, divisibility, normalise, not};
use grundy_rules::shape::listed;
use grundy_rules::typed::{Expr, ListOp, Node, Op, Slot};
use grundy_theory::automata::Numeration;

/// What an unknown is, as a function of its operands x and y.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// `x % y == 0`.
    Divides,
    Unary(Op),
    Binary(Op),
    /// `base**x`, for a base of at least 2.
    PowerOf(Int),
    /// `x**degree`.
    Power(u32),
    /// `iroot(x, degree)`.
    Root(u32),
    Valuation(Int),
    /// Any other term, as it is written. The operands are its variables.
    Other(Expr),
}

#[derive(Clone, Debug)]
pub(super) struct Unknown {
    pub(super) slot: Slot,
    pub(super) kind: Kind,
    /// They are linear, and may hold earlier unknowns.
    pub(super) operands: Vec<Expr>,
}

pub(super) struct Unknowns {
    /// The slots from this one on are those of the unknowns.
    first: Slot,
    numeration: Numeration,
    pub(super) all: Vec<Unknown>,
}

impl Unknowns {
    pub(super) fn new(first: Slot, numeration: Numeration) -> Unknowns {
        Unknowns { first, numeration, all: vec![] }
    }

    pub(super) fn slots(&self) -> usize {
        self.first + self.all.len()
    }

    fn unknown(&mut self, kind: Kind, operands: Vec<Expr>) -> Expr {
        let known = self.all.iter().find(|it| it.kind == kind && it.operands == operands);
        let slot = known.map_or(self.slots(), |it| it.slot);
        if known.is_none() {
            self.all.push(Unknown { slot, kind, operands });
        }
        Expr::var(slot)
    }

    fn is_natural(&self, expr: &Expr, meter: &Meter) -> bool {
        let mut scope = naturals(self.slots(), meter);
        for slot in grundy_rules::lower::bound_slots(expr) {
            scope.set(slot, grundy_rules::lower::Interval::ALL);
        }
        scope.enclose(expr).all_at_least(0)
    }

    /// An expression that automata can read, and that has the same value wherever `expr` has one.
    pub(super) fn linear(&mut self, expr: &Expr, meter: &Meter) -> Fallible<Expr> {
        meter.tick(200)?;
        let before = self.all.len();
        match self.by_operands(expr, meter) {
            Err(stop) if matches!(*stop, Stop::Declined(_)) && self.is_natural(expr, meter) => {
                self.all.truncate(before);
                let variables = expr.free_slots().into_iter().map(Expr::var).collect();
                Ok(self.unknown(Kind::Other(expr.clone()), variables))
            }
            linear => linear,
        }
    }

    /// The same term, in which only what lies inside counts of bits or places is replaced.
    fn around_counts(&mut self, expr: &Expr, meter: &Meter) -> Fallible<Expr> {
        expr.try_map(|child| match expr.node {
            Node::Op(Op::BitLength | Op::Popcount | Op::Valuation, _) => self.linear(child, meter),
            _ => self.around_counts(child, meter),
        })
    }

    /// Whether automata read the term as a whole, though they cannot read the counts in it.
    fn reads_counts(&self, expr: &Expr) -> bool {
        let is_binary = self.numeration == Numeration::BINARY;
        let is_of_bits = |it: &Expr| matches!(it.node, Node::Op(Op::BitLength | Op::Popcount, _));
        match &expr.node {
            Node::Op(Op::Eq | Op::Ne | Op::Le, both) => {
                let margin = Linear::difference(&both[0], &both[1]);
                places::compares_counts(&margin, self.numeration)
                    || matches!(&margin.terms[..], [(only, _)] if is_binary && only.as_op(Op::Popcount).is_some())
            }
            Node::Op(Op::Mod, both) if is_binary && is_of_bits(&both[0]) => {
                both[1].as_int().is_some()
            }
            _ => places::defines(expr, self.numeration),
        }
    }

    fn by_operands(&mut self, expr: &Expr, meter: &Meter) -> Fallible<Expr> {
        let (op, operands) = match &expr.node {
            Node::Int(_) | Node::Var(_) => return Ok(expr.clone()),
            _ if self.reads_counts(expr) => return self.around_counts(expr, meter),
            Node::If(_) => return Ok(normalise(expr.try_map(|it| self.linear(it, meter))?)),
            Node::List(ListOp::Contains, both) if listed(&both[1]).is_some() => {
                let item = self.linear(&both[0], meter)?;
                return Ok(Expr::list(ListOp::Contains, [item, both[1].clone()]));
            }
            Node::Op(op, operands) => (*op, operands),
            _ => return decline("a term is not linear, and may be negative"),
        };
        let test = if op == Op::Ne { not(expr.clone()) } else { expr.clone() };
        if let Some((number, divisor)) = divisibility(&test).filter(|it| it.1.as_int().is_none()) {
            let operands = vec![self.linear(number, meter)?, self.linear(divisor, meter)?];
            let flag = self.unknown(Kind::Divides, operands);
            return Ok(apply(Op::Eq, [flag, Expr::int(i64::from(op == Op::Eq))]));
        }
        let operands = operands.iter().map(|it| self.linear(it, meter));
        let operands = operands.collect::<Fallible<Vec<_>>>()?;
        let (x, y) = (&operands[0], &operands[operands.len() - 1]);
        let degree = y.as_int().and_then(Int::to_u64).filter(|it| (1..=16).contains(it));
        let [is_x_natural, is_y_natural] = [x, y].map(|it| self.is_natural(it, meter));
        let (kind, operands) = match op {
            Op::Mul | Op::Gcd if x.as_int().or(y.as_int()).is_some() => (None, operands),
            Op::Div | Op::Mod if y.as_int().is_some() => (None, operands),
            Op::Mul | Op::Div if is_x_natural && is_y_natural => (Some(Kind::Binary(op)), operands),
            Op::Mod if is_y_natural => (Some(Kind::Binary(op)), operands),
            Op::Gcd => (Some(Kind::Binary(op)), operands),
            Op::Pow | Op::Shl if let Some(base) = power_base(op, x) => {
                (Some(Kind::PowerOf(base)), vec![y.clone()])
            }
            Op::Pow if is_x_natural => match degree {
                Some(degree) => (Some(Kind::Power(degree as u32)), vec![x.clone()]),
                None => (Some(Kind::Binary(op)), operands),
            },
            Op::Root if let Some(degree) = degree => {
                (Some(Kind::Root(degree as u32)), vec![x.clone()])
            }
            Op::Valuation if let Some(base) = y.as_int().filter(|base| **base >= 2) => {
                (Some(Kind::Valuation(base.clone())), vec![x.clone()])
            }
            Op::IsPrime | Op::IsSquare | Op::BitLength | Op::Popcount | Op::PrimeCount => {
                (Some(Kind::Unary(op)), operands)
            }
            Op::Add | Op::Sub | Op::Eq | Op::Ne | Op::Le | Op::Lt | Op::And | Op::Or | Op::Not => {
                (None, operands)
            }
            Op::Min | Op::Max | Op::Abs | Op::BitAnd | Op::BitOr | Op::Xor => (None, operands),
            _ => return decline("a term is not linear, and may be negative"),
        };
        Ok(match kind {
            Some(kind) => self.unknown(kind, operands),
            None => normalise(Node::Op(op, operands).into()),
        })
    }
}

/// The base, if `x**y` or `x << y` is a power of a constant.
fn power_base(op: Op, x: &Expr) -> Option<Int> {
    match op {
        Op::Shl => (*x == Expr::int(1)).then(|| 2.into()),
        _ => x.as_int().filter(|base| **base >= 2 && base.bits() <= 32).cloned(),
    }
}
