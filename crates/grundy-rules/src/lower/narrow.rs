//! Narrowing: a filter that pins a loop variable down becomes part of the loop.
//!
//! ```text
//! y**2 <= x         becomes a bound, in closed form or by bisection
//! n % d == 0        becomes a loop over divisors
//! n % (d*d) == 0    stays, in a loop over divisors
//! n % p**k == 0     becomes the bound k <= valuation(n, p)
//! a * b == n        becomes a loop of a over divisors, with b == n // a
//! k < 3 or k == n   becomes two rules
//! k in 1 to 3       becomes three rules without a loop
//! ```

use super::algebra::{
    Linear, apply, at_most, divisibility, minus, plus, sides, substitute, times, truth,
};
use super::flatten::MAX_RULES;
use super::invert::{Bound, bisecting, solve};
use super::{Range, Rule, Scope, Stage};
use crate::typed::{Clause, Expr, ListOp, Node, Op, Slot};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// Loops up to this long are unrolled.
const SHORT_LOOP: usize = 16;

pub(super) fn narrow(rule: Rule, heaps: &Scope, arity: usize) -> Fallible<Vec<Rule>> {
    let (mut pending, mut done) = (vec![rule], vec![]);
    while let Some(written) = pending.pop() {
        heaps.meter.tick(1000)?;
        let written = with_cofactor(&written, heaps).unwrap_or(written);
        let Some(rule) = best_view(&written, heaps, arity) else { continue };
        let room = MAX_RULES.saturating_sub(pending.len() + done.len());
        let unrolled = |rule: &Rule| unroll(rule, heaps, SHORT_LOOP.min(room));
        // A bound that needs a bisection may have a closed form once a short loop is written out.
        match (bisections(&rule) > bisections(&written))
            .then(|| unrolled(&written))
            .flatten()
            .or_else(|| unrolled(&rule))
            .or_else(|| alternatives(&rule, heaps).filter(|all| all.len() <= room))
        {
            Some(rules) => pending.extend(rules.into_iter().rev()),
            None => done.push(rule),
        }
    }
    Ok(done)
}

/// Restates a filter `a * b == n` on the innermost variable b as `n % a == 0` and `b == n // a`.
fn with_cofactor(rule: &Rule, heaps: &Scope) -> Option<Rule> {
    let (mut scope, mut innermost) = (heaps.clone(), None);
    for (place, stage) in rule.stages.iter().enumerate() {
        match (stage, innermost) {
            (Stage::Range(range), _) => innermost = Some(range.slot),
            (Stage::Each(_), _) => innermost = None,
            (Stage::If(filter), Some(slot)) if let Some([left, right]) = filter.as_op(Op::Eq) => {
                for (product, number) in [(left, right), (right, left)] {
                    let Some([a, b]) = product.as_op(Op::Mul) else { continue };
                    let (factor, own) = if *a == Expr::var(slot) { (b, a) } else { (a, b) };
                    if *own == Expr::var(slot)
                        && factor.as_int().is_none()
                        && [factor, number].iter().all(|it| !it.mentions(slot) && is_plain(it))
                        && scope.enclose(factor).all_at_least(1)
                    {
                        let [rest, quotient] = [Op::Mod, Op::Div]
                            .map(|op| apply(op, [number.clone(), factor.clone()]));
                        let filters = [[rest, Expr::int(0)], [own.clone(), quotient]];
                        let mut rule = rule.clone();
                        rule.stages
                            .splice(place..=place, filters.map(|it| Stage::If(apply(Op::Eq, it))));
                        return Some(rule);
                    }
                }
            }
            _ => {}
        }
        scope.enter(stage).then_some(())?;
    }
    None
}

/// Whether an expression binds no variable, so that it can be copied.
fn is_plain(expr: &Expr) -> bool {
    !expr.any(&mut |expr| !matches!(expr.node, Node::Int(_) | Node::Var(_) | Node::Op(..)))
}

fn bisections(rule: &Rule) -> usize {
    rule.exprs().filter(|expr| expr.any(&mut |expr| matches!(expr.node, Node::Last(..)))).count()
}

/// Tries the loop as written, by its result and by its amount, and keeps what narrows best.
fn best_view(rule: &Rule, heaps: &Scope, arity: usize) -> Option<Rule> {
    let burden = |rule: &Rule| -> usize {
        let filters =
            rule.stages.iter().skip_while(|stage| matches!(stage, Stage::If(_))).map(|stage| {
                match stage {
                    Stage::If(filter) => {
                        3 + usize::from((0..arity).any(|slot| filter.mentions(slot)))
                    }
                    _ => 0,
                }
            });
        bisections(rule) + filters.sum::<usize>()
    };
    let mut best = tighten(rule, heaps)?;
    if burden(&best) > 0 {
        for view in restatements(rule) {
            let view = tighten(&view, heaps)?;
            if burden(&view) < burden(&best) {
                best = view;
            }
        }
    }
    Some(best)
}

fn restatements(rule: &Rule) -> Vec<Rule> {
    let Some(place) = rule.stages.iter().rposition(|stage| !matches!(stage, Stage::If(_))) else {
        return vec![];
    };
    let (Stage::Range(range @ Range { divides: None, .. }), Some([part, ..])) =
        (&rule.stages[place], rule.parts())
    else {
        return vec![];
    };
    let Some((axis, number)) =
        part.numbers.iter().enumerate().find(|(_, number)| number.mentions(range.slot))
    else {
        return vec![];
    };
    let restate = |new: Expr| {
        // The new variable is `sign * old + rest`.
        let (sign, rest) =
            Linear::of(&new).affine_in(range.slot).filter(|(sign, _)| sign.abs() == 1)?;
        let old = times(minus(Expr::var(range.slot), rest.to_expr()), sign.clone());
        let mut view = rule.map(|expr| substitute(expr, range.slot, &old));
        let [low, high] = [&range.low, &range.high].map(|end| substitute(&new, range.slot, end));
        let (low, high) = if sign.is_negative() { (high, low) } else { (low, high) };
        view.stages[place] = Stage::Range(Range::new(range.slot, low, high));
        (old.node != Node::Var(range.slot)).then_some(view)
    };
    // A bisection rebinds the variable, which a substitution would confuse with the loop's own.
    if bisections(rule) > 0 {
        return vec![];
    }
    [minus(Expr::var(axis), number.clone()), number.clone()]
        .into_iter()
        .filter_map(restate)
        .collect()
}

struct Filter {
    condition: Expr,
    /// How many loops it was written after.
    level: usize,
    /// It only says that a result is not negative, which is checked anyway.
    implied: bool,
}

/// Moves each filter as far out as is safe, and into a loop's bounds where it can.
/// `None` if the move is never available.
fn tighten(rule: &Rule, heaps: &Scope) -> Option<Rule> {
    let (mut loops, mut filters) = (vec![], vec![]);
    for stage in &rule.stages {
        match stage {
            Stage::If(condition) => {
                let conditions =
                    truth(condition.clone()).conjuncts().into_iter().cloned().collect::<Vec<_>>();
                filters.extend(conditions.into_iter().map(|condition| Filter {
                    condition,
                    level: loops.len(),
                    implied: false,
                }));
            }
            _ => loops.push(stage),
        }
    }
    for part in rule
        .parts()
        .into_iter()
        .flatten()
        .filter(|part| part.copies.as_int().is_some_and(Int::is_positive))
    {
        let natural = |number: &Expr| Filter {
            condition: at_most(Expr::int(0), number.clone()),
            level: loops.len(),
            implied: true,
        };
        filters.extend(part.numbers.iter().map(natural));
    }
    let (mut scope, mut stages) = (heaps.clone(), vec![]);
    for level in 0..=loops.len() {
        let is_ready = |filter: &Filter| {
            loops[level..]
                .iter()
                .flat_map(|stage| stage.slots())
                .all(|slot| !filter.condition.mentions(*slot))
        };
        if let Some(&stage) = level.checked_sub(1).map(|previous| &loops[previous]) {
            let mut stage = stage.clone();
            if let Stage::Range(range) = &mut stage {
                filters.retain(|filter| !(is_ready(filter) && absorb(filter, range, &scope)));
                (range.low, range.high) = (scope.simplify(&range.low), scope.simplify(&range.high));
            }
            scope.enter(&stage).then_some(())?;
            stages.push(stage);
        }
        let mut later = vec![];
        for filter in filters {
            if filter.implied
                || !is_ready(&filter)
                || (filter.level > level && !scope.is_total(&filter.condition))
            {
                later.push(filter);
                continue;
            }
            let condition = scope.simplify(&filter.condition);
            if !scope.assume(&condition) && scope.is_total(&condition) {
                return None;
            }
            if condition.as_int().is_none() {
                stages.push(Stage::If(condition));
            }
        }
        filters = later;
    }
    let result = Rule { stages: vec![], ..rule.clone() }.map(|expr| scope.simplify(expr));
    let mut rule = Rule { stages, ..result };
    let numbers: Vec<Expr> =
        rule.parts().into_iter().flatten().flat_map(|part| part.numbers.clone()).collect();
    for stage in &mut rule.stages {
        if let Stage::Range(range) = stage {
            let slope = numbers.iter().fold(super::Interval::point(0), |sum, number| {
                sum.add(&scope.slope(number, range.slot))
            });
            range.descending = slope.all_at_most(0) && !slope.all_at_least(0);
        }
    }
    Some(rule)
}

/// Whether the variable is a factor of a product.
fn is_multiple(product: &Expr, slot: Slot, scope: &Scope) -> bool {
    match &product.node {
        Node::Op(Op::Mul, both) => both.iter().any(|side| is_multiple(side, slot, scope)),
        Node::Op(Op::Pow, both) => {
            scope.enclose(&both[1]).all_at_least(1) && is_multiple(&both[0], slot, scope)
        }
        node => *node == Node::Var(slot),
    }
}

/// Makes the filter part of the range, if it can be.
fn absorb(filter: &Filter, range: &mut Range, outer: &Scope) -> bool {
    let (condition, slot) = (&filter.condition, range.slot);
    // The new bounds are evaluated even where the range is empty, so they may not rely on it.
    let span = super::Interval::spanning(&outer.tight(&range.low), &outer.tight(&range.high));
    if span.is_empty() || !condition.mentions(slot) {
        return false;
    }
    let scope = outer.with(slot, span);
    if !scope.is_total(condition) {
        return false;
    }
    if scope.decide(condition) == Some(true) {
        return true;
    }
    if let Some((of, divisor)) = divisibility(condition).filter(|(of, _)| !of.mentions(slot)) {
        if range.divides.is_none()
            && scope.get(slot).all_at_least(1)
            && is_multiple(divisor, slot, &scope)
        {
            range.divides = Some(of.clone());
            return *divisor == Expr::var(slot);
        }
        if let Some([base, exponent]) = divisor.as_op(Op::Pow)
            && *exponent == Expr::var(slot)
            && !base.mentions(slot)
            && scope.enclose(base).all_at_least(2)
        {
            let most = apply(Op::Valuation, [of.clone(), base.clone()]);
            let mut entered = outer.clone();
            // Every power divides 0. Where the range is empty, a further bound changes nothing.
            if entered.assume(&at_most(range.low.clone(), range.high.clone()))
                && entered.enclose(of).truth() == Some(true)
            {
                range.high = apply(Op::Min, [range.high.clone(), most]);
                return true;
            }
        }
    }
    if let Some(bounds) = solve(condition, slot, &scope) {
        for bound in bounds {
            match bound {
                Bound::Low(low) => range.low = apply(Op::Max, [range.low.clone(), low]),
                Bound::High(high) => range.high = apply(Op::Min, [range.high.clone(), high]),
            }
        }
        return true;
    }
    // Each bisection holds a copy of both ends, so a long chain of them would double and double.
    let modest = range.divides.is_none() && range.low.size() + range.high.size() < 200;
    modest && bisecting(condition, range, &scope).map(|narrower| *range = narrower).is_some()
}

/// One rule for each value of a loop variable that has at most `most`.
pub fn unroll(rule: &Rule, heaps: &Scope, most: usize) -> Option<Vec<Rule>> {
    let mut scope = heaps.clone();
    for (place, stage) in rule.stages.iter().enumerate() {
        let before = scope.clone();
        scope.enter(stage).then_some(())?;
        let (slot, values, conditions) = match stage {
            Stage::Range(range) if range.divides.is_none() => {
                let Some(values) = few_values(range, &before, &scope, most) else { continue };
                (range.slot, values, range.conditions())
            }
            Stage::Each(Clause::For(slot, list))
                if let Some(items) = list.as_list().and_then(|list| list.stored(most)) =>
            {
                (*slot, items.into_iter().map(Expr::constant).collect(), vec![])
            }
            _ => continue,
        };
        let mut open = rule.clone();
        open.stages.splice(place..=place, conditions.into_iter().map(Stage::If));
        return Some(
            values.iter().map(|value| open.map(|expr| substitute(expr, slot, value))).collect(),
        );
    }
    None
}

/// At most `most` expressions among which lie all the values of a range.
fn few_values(range: &Range, before: &Scope, inside: &Scope, most: usize) -> Option<Vec<Expr>> {
    let constant =
        inside.get(range.slot).ends().map(|(low, high)| (high - low, Expr::int(low.clone())));
    let pairs = sides(&range.low, Op::Max)
        .into_iter()
        .flat_map(|low| sides(&range.high, Op::Min).into_iter().map(move |high| (low, high)));
    let moving = pairs.filter_map(|(low, high)| {
        Some((before.tight(&minus(high.clone(), low.clone())).high()?.clone(), low.clone()))
    });
    let (width, first) = constant.into_iter().chain(moving).min_by(|a, b| a.0.cmp(&b.0))?;
    let count = (width + 1).max(Int::ZERO).to_usize().filter(|&count| count <= most)?;
    Some((0..count).map(|offset| plus(first.clone(), offset)).collect())
}

/// Rules that each have a simpler filter, and together the same moves.
fn alternatives(rule: &Rule, heaps: &Scope) -> Option<Vec<Rule>> {
    let mut scope = heaps.clone();
    let mut innermost: Option<(usize, &Range)> = None;
    for (place, stage) in rule.stages.iter().enumerate() {
        match (stage, innermost) {
            (Stage::Range(range), _) => {
                innermost = range.divides.is_none().then_some((place, range))
            }
            (Stage::Each(_), _) => innermost = None,
            (Stage::If(filter), Some((start, range))) if scope.is_total(filter) => {
                if let Node::List(ListOp::Contains, both) = &filter.node
                    && both[0] == Expr::var(range.slot)
                    && both[1].as_list().is_some()
                {
                    let mut listed = rule.clone();
                    listed.stages.remove(place);
                    let each = Stage::Each(Clause::For(range.slot, both[1].clone()));
                    listed.stages.splice(
                        start..=start,
                        [each].into_iter().chain(range.conditions().into_iter().map(Stage::If)),
                    );
                    return Some(vec![listed]);
                }
                if let Some(cases) = cases(filter, range.slot, &scope) {
                    let with = |case: Expr| {
                        let mut rule = rule.clone();
                        rule.stages[place] = Stage::If(case);
                        rule
                    };
                    return Some(cases.into_iter().map(with).collect());
                }
            }
            _ => {}
        }
        scope.enter(stage).then_some(())?;
    }
    None
}

/// The sides of an `or` or a `!=`, if each of them can be solved for the variable.
fn cases(filter: &Expr, slot: Slot, scope: &Scope) -> Option<Vec<Expr>> {
    let cases: Vec<Expr> = match filter.as_op(Op::Ne) {
        Some([a, b]) => {
            vec![apply(Op::Lt, [a.clone(), b.clone()]), apply(Op::Lt, [b.clone(), a.clone()])]
        }
        _ => sides(filter, Op::Or).into_iter().cloned().collect(),
    };
    let solvable =
        |condition: &Expr| !condition.mentions(slot) || solve(condition, slot, scope).is_some();
    let fits = |case: &Expr| scope.is_total(case) && case.conjuncts().into_iter().all(solvable);
    (cases.len() > 1 && filter.mentions(slot) && cases.iter().all(fits)).then_some(cases)
}
