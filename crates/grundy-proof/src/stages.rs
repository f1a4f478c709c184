//! A move's loops and filters, read as conditions on its variables.

use grundy_rules::lower::algebra::{Linear, apply, at_most, not, plus, range_ends, truth};
use grundy_rules::lower::{Range, Rule, Scope, Stage};
use grundy_rules::shape::listed;
use grundy_rules::typed::{Clause, Expr, Fold, ListOp, Node, Op, Slot};

/// What the stage demands, all at once; `None` for a loop over a list that no condition describes.
pub(crate) fn conditions(stage: &Stage) -> Option<Vec<Expr>> {
    let divides = |of: &Expr, slot: Slot| {
        apply(Op::Eq, [apply(Op::Mod, [of.clone(), Expr::var(slot)]), Expr::int(0)])
    };
    let all = match stage {
        Stage::If(condition) => vec![truth(condition.clone())],
        Stage::Range(Range { slot, low, high, divides: of, .. }) => {
            let ends = [not(is_up_to(*slot, &plus(low.clone(), -1))), is_up_to(*slot, high)];
            ends.into_iter().chain(of.iter().map(|of| divides(of, *slot))).collect()
        }
        Stage::Each(Clause::For(slot, list)) => match &list.node {
            Node::List(ListOp::PrimeFactors, of) => vec![
                truth(of[0].clone()),
                apply(Op::IsPrime, [Expr::var(*slot)]),
                divides(&of[0], *slot),
            ],
            _ if listed(list).is_some() => {
                vec![Expr::list(ListOp::Contains, [Expr::var(*slot), list.clone()])]
            }
            _ => return None,
        },
        Stage::Each(_) => return None,
    };
    let conjuncts = all.iter().flat_map(|it| grundy_rules::lower::algebra::sides(it, Op::And));
    Some(conjuncts.cloned().collect())
}

/// The condition that the variable is at most `bound`, with the filter that a bisection stands for.
fn is_up_to(slot: Slot, bound: &Expr) -> Expr {
    let linear = Linear::of(bound);
    let shifted = |side: &Expr| is_up_to(slot, &plus(side.clone(), linear.constant.clone()));
    match &linear.terms[..] {
        [(term, factor)] if *factor == 1 => match &term.node {
            Node::Op(Op::Min, both) => apply(Op::And, [shifted(&both[0]), shifted(&both[1])]),
            Node::Op(Op::Max, both) => apply(Op::Or, [shifted(&both[0]), shifted(&both[1])]),
            Node::Last(own, parts) if *own == slot && linear.constant.is_zero() => {
                let passes = apply(Op::And, [is_up_to(slot, &parts[1]), parts[2].clone()]);
                apply(Op::Or, [is_up_to(slot, &plus(parts[0].clone(), -1)), passes])
            }
            _ => at_most(Expr::var(slot), bound.clone()),
        },
        _ => at_most(Expr::var(slot), bound.clone()),
    }
}

/// The clause of a comprehension as a stage.
pub(crate) fn stage_of(clause: &Clause) -> Stage {
    match (clause, &clause.expr().node) {
        (Clause::If(condition), _) => Stage::If(condition.clone()),
        (Clause::For(slot, list), _) if let Some((low, high)) = range_ends(list) => {
            Stage::Range(Range::new(*slot, low, high))
        }
        (Clause::For(slot, _), Node::List(ListOp::Divisors, of)) => {
            let all = Range::new(*slot, Expr::int(1), apply(Op::Abs, [of[0].clone()]));
            Stage::Range(Range { divides: Some(of[0].clone()), ..all })
        }
        _ => Stage::Each(clause.clone()),
    }
}

/// Whether no expression of the move can fail, at any heap in the box.
pub(crate) fn never_fails(rule: &Rule, heaps: &Scope) -> bool {
    let results = rule.parts().into_iter().flatten();
    let results: Vec<&Expr> =
        results.flat_map(|it| it.numbers.iter().chain([&it.copies])).collect();
    are_defined(&rule.stages, &results, heaps.clone())
}

fn are_defined(stages: &[Stage], results: &[&Expr], mut scope: Scope) -> bool {
    for stage in stages {
        if !stage.exprs().into_iter().all(|expr| is_defined(expr, &scope)) {
            return false;
        }
        if !scope.enter(stage) {
            return true;
        }
    }
    results.iter().all(|expr| is_defined(expr, &scope))
}

/// Like [`Scope::is_total`], and it looks into comprehensions.
fn is_defined(expr: &Expr, scope: &Scope) -> bool {
    use Op::{Add, And, Eq, Le, Max, Min, Mul, Ne, Not, Or, Sub};
    scope.is_total(expr)
        || match &expr.node {
            Node::Comprehension(clauses, item) => {
                let stages: Vec<Stage> = clauses.iter().map(stage_of).collect();
                are_defined(&stages, &[item], scope.clone())
            }
            Node::Op(Add | Sub | Mul | Eq | Ne | Le | And | Or | Not | Min | Max, all)
            | Node::List(ListOp::Fold(Fold::Any | Fold::All | Fold::Sum | Fold::Len), all) => {
                all.iter().all(|child| is_defined(child, scope))
            }
            _ => false,
        }
}
