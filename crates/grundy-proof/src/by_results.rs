//! Makes a move's loops run over the numbers that it leaves, where they ran over what it takes.
//!
//! `(a - k, b) for k in 1 to a` becomes `(k, b) for k in 0 to a - 1`. The moves are the same, and
//! their automaton is built over one track fewer for each loop.

use grundy_base::int::Int;
use grundy_rules::lower::algebra::{Linear, apply, join, minus, sides, substitute};
use grundy_rules::lower::{Range, Rule, Stage};
use grundy_rules::typed::{Expr, Node, Op, Slot};

pub(crate) fn by_results(rule: &Rule, arity: usize) -> Rule {
    let mut rule = rule.clone();
    for place in 0..rule.stages.len() {
        let Stage::Range(range @ Range { divides: None, .. }) = rule.stages[place].clone() else {
            continue;
        };
        // A move that would leave a negative number is no move, unless it may leave no such heap.
        let parts = rule.parts().unwrap_or_default().iter();
        let parts = parts.filter(|part| part.copies.as_int().is_some_and(Int::is_positive));
        let numbers: Vec<&Expr> = parts.flat_map(|part| &part.numbers).collect();
        if numbers.contains(&&Expr::var(range.slot)) {
            continue;
        }
        let Some((rises, rest)) = numbers.iter().find_map(|it| offset(it, range.slot, arity))
        else {
            continue;
        };
        let result = |end: &Expr| match rises {
            true => apply(Op::Add, [rest.clone(), end.clone()]),
            false => minus(rest.clone(), end.clone()),
        };
        let mut ends = [sides(&range.low, Op::Max), sides(&range.high, Op::Min)]
            .map(|ends| ends.into_iter().map(result).collect::<Vec<Expr>>());
        let own = Expr::var(range.slot);
        let before = if rises { minus(own, rest.clone()) } else { minus(rest.clone(), own) };
        if !rises {
            ends.reverse();
        }
        ends[0].push(Expr::int(0));
        let Some((low, high)) = join(Op::Max, &ends[0]).zip(join(Op::Min, &ends[1])) else {
            continue;
        };
        rule = rule.map(|expr| substitute(expr, range.slot, &before));
        rule.stages[place] = Stage::Range(Range::new(range.slot, low, high));
    }
    rule
}

/// For a number that is a sum of the heap's numbers plus or minus the loop's variable: whether it
/// rises with that variable, and the sum.
fn offset(number: &Expr, slot: Slot, arity: usize) -> Option<(bool, Expr)> {
    let (factor, rest) = Linear::of(number).affine_in(slot)?;
    let is_own = |(term, _): &(Expr, Int)| matches!(term.node, Node::Var(slot) if slot < arity);
    (factor.abs() == 1 && rest.terms.iter().all(is_own)).then(|| (factor == 1, rest.to_expr()))
}
