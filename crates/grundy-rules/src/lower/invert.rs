//! Solving a filter for its loop variable.

use super::algebra::{Linear, apply, at_most, minus, not, plus, substitute, times};
use super::{Range, Scope};
use crate::typed::{Expr, Node, Op, Slot};

pub(super) enum Bound {
    Low(Expr),
    High(Expr),
}

/// Bounds that say exactly what the filter says about the variable, everywhere in the scope.
pub(super) fn solve(filter: &Expr, slot: Slot, scope: &Scope) -> Option<Vec<Bound>> {
    let both = |a: Expr, b: Expr| {
        Some([solve(&a, slot, scope)?, solve(&b, slot, scope)?].into_iter().flatten().collect())
    };
    let Node::Op(op, sides) = &filter.node else { return None };
    match op {
        Op::Eq => {
            return both(
                at_most(sides[0].clone(), sides[1].clone()),
                at_most(sides[1].clone(), sides[0].clone()),
            );
        }
        Op::Le => {}
        _ => return None,
    }
    let (term, coefficient, rest) = Linear::difference(&sides[1], &sides[0]).isolate(slot)?;
    // The filter is `term <= limit` if `upper`, and the negation of that otherwise.
    let upper = coefficient.is_negative();
    let numerator = if upper { rest.to_expr() } else { plus(times(rest.to_expr(), -1), -1) };
    let limit = apply(Op::Div, [numerator, Expr::int(coefficient.abs())]);
    let below = |side: &Expr| at_most(side.clone(), limit.clone());
    match &term.node {
        Node::Var(_) => {
            Some(vec![if upper { Bound::High(limit) } else { Bound::Low(plus(limit, 1)) }])
        }
        Node::Op(Op::Abs, inner) if upper => {
            both(below(&inner[0]), below(&times(inner[0].clone(), -1)))
        }
        Node::Op(Op::Max, sides) if upper => both(below(&sides[0]), below(&sides[1])),
        Node::Op(Op::Min, sides) if !upper => both(not(below(&sides[0])), not(below(&sides[1]))),
        _ => {
            let simpler = peel(&term, limit, slot, scope)?;
            solve(&if upper { simpler } else { not(simpler) }, slot, scope)
        }
    }
}

/// Restates `term <= limit` without the term's outermost operation.
fn peel(term: &Expr, limit: Expr, slot: Slot, scope: &Scope) -> Option<Expr> {
    let Node::Op(op, arguments) = &term.node else { return None };
    let [a, b] = &arguments[..] else { return None };
    let at_least = |expr: &Expr, least: i64| scope.enclose(expr).all_at_least(least);
    let fixed_positive = |expr: &Expr| !expr.mentions(slot) && at_least(expr, 1);
    let clamp = |op: Op, expr: Expr| scope.simplify(&apply(op, [expr, Expr::int(0)]));
    let (inner, limit) = match op {
        Op::Mul if fixed_positive(b) => (a, apply(Op::Div, [limit, b.clone()])),
        Op::Mul if fixed_positive(a) => (b, apply(Op::Div, [limit, a.clone()])),
        Op::Div if fixed_positive(b) => (a, plus(apply(Op::Mul, [plus(limit, 1), b.clone()]), -1)),
        Op::Div if !a.mentions(slot) && at_least(a, 0) && at_least(b, 1) && at_least(&limit, 0) => {
            return Some(not(at_most(b.clone(), apply(Op::Div, [a.clone(), plus(limit, 1)]))));
        }
        // No natural number has a negative power, so any negative bound serves for a negative limit.
        Op::Pow if b.as_int().is_some() && at_least(b, 1) && at_least(a, 0) => (
            a,
            apply(
                Op::Add,
                [
                    apply(Op::Root, [clamp(Op::Max, limit.clone()), b.clone()]),
                    clamp(Op::Min, limit),
                ],
            ),
        ),
        Op::Root if scope.enclose(b).within(1, 8) && !b.mentions(slot) && at_least(a, 0) => {
            (a, plus(apply(Op::Pow, [clamp(Op::Max, plus(limit, 1)), b.clone()]), -1))
        }
        _ => return None,
    };
    Some(at_most(inner.clone(), limit))
}

/// The range with a monotone filter as a bound that is found by bisection when the move is made.
pub(super) fn bisecting(filter: &Expr, range: &Range, scope: &Scope) -> Option<Range> {
    let slope = scope.slope(filter, range.slot);
    let last = |condition: Expr| {
        Expr::from(Node::Last(range.slot, vec![range.low.clone(), range.high.clone(), condition]))
    };
    // A filter that holds at the end where it is hardest holds throughout.
    let holds_at = |end: &Expr| {
        let at_end = substitute(filter, range.slot, end);
        match at_end.as_op(Op::Le) {
            Some([a, b]) => scope.proves_at_most(&Expr::int(0), &minus(b.clone(), a.clone())),
            _ => scope.decide(&at_end) == Some(true),
        }
    };
    Some(match (slope.all_at_most(0), slope.all_at_least(0)) {
        (true, _) if holds_at(&range.high) => range.clone(),
        (_, true) if holds_at(&range.low) => range.clone(),
        (true, _) => Range { high: last(filter.clone()), ..range.clone() },
        (_, true) => Range { low: plus(last(not(filter.clone())), 1), ..range.clone() },
        _ => return None,
    })
}
