//! Moves that subtract from a fixed set of amounts, whether it is listed or described by a filter.

use crate::lower::algebra::minus;
use crate::lower::{Form, Rule, Scope, Stage, run_stages};
use crate::typed::{Expr, Frame, Machine, Value};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};

/// What a move takes from a one-number heap, if that does not depend on the heap.
pub fn amount(rule: &Rule) -> Option<Expr> {
    let [result] = rule.single()? else { return None };
    Some(minus(Expr::var(0), result.clone())).filter(|amount| !amount.mentions(0))
}

/// What each rule takes, if that is one positive amount which it can take whenever the heap holds as
/// much. The amounts may read the open parameters.
pub fn single_amounts(form: &Form, heaps: &Scope) -> Option<Vec<Expr>> {
    let single = |rule: &Rule| {
        amount(rule).filter(|amount| rule.stages.is_empty() && heaps.tight(amount).all_at_least(1))
    };
    form.rules.iter().map(single).collect()
}

/// Whether the amounts do not depend on the heap, and a larger heap allows all that a smaller does.
pub fn is_subtraction(rule: &Rule, heaps: &Scope) -> bool {
    let mut scope = heaps.clone();
    let loosens = |stage: &Stage| {
        // Each slope is taken over the whole box, and not just where the earlier guards hold.
        let rising = |expr: &Expr| {
            scope.slope(expr, 0).all_at_least(0) && (!expr.mentions(0) || scope.is_total(expr))
        };
        let loosens = match stage {
            Stage::If(guard) => rising(guard),
            Stage::Range(range) => {
                !range.low.mentions(0)
                    && rising(&range.high)
                    && range.divides.as_ref().is_none_or(|of| !of.mentions(0))
            }
            Stage::Each(clause) => !clause.expr().mentions(0),
        };
        let mut inside = scope.clone();
        if inside.enter(stage) {
            stage.slots().iter().for_each(|&slot| scope.set(slot, inside.get(slot).clone()));
        }
        loosens
    };
    amount(rule).is_some() && rule.stages.iter().all(loosens)
}

/// For a rule that [`is_subtraction`]: its amounts up to `horizon`, if each is allowed as soon as
/// the heap holds that much.
pub fn amounts(
    rule: &Rule,
    form: &Form,
    horizon: usize,
    meter: &Meter,
) -> Fallible<Option<Vec<usize>>> {
    let Some(amount) = amount(rule) else { return Ok(None) };
    let mut frame = Frame::new(&form.library, vec![]);
    let mut machine = Machine::new(&form.library, &mut frame, meter);
    let mut amounts = vec![];
    machine.set(0, Value::Int(horizon.into()));
    let regular = run_stages(&rule.stages, &mut machine, &mut |machine| {
        let amount = machine.int(&amount)?;
        if amount > Int::from(horizon) {
            return Ok(true);
        }
        let Some(size) = amount.to_usize().filter(|&size| size > 0) else { return Ok(false) };
        amounts.push(size);
        machine.set(0, Value::Int(amount));
        let mut allowed = true;
        for stage in &rule.stages {
            allowed = allowed
                && match stage {
                    Stage::If(guard) if guard.mentions(0) => machine.truth(guard)?,
                    Stage::Range(range) if range.high.mentions(0) => {
                        machine.get(range.slot).clone().into_int()? <= machine.int(&range.high)?
                    }
                    _ => true,
                };
        }
        machine.set(0, Value::Int(horizon.into()));
        Ok(allowed)
    });
    match regular {
        // The fault may belong to a heap that nobody asks about.
        Err(stop) if matches!(*stop, Stop::Fault(_) | Stop::Unreachable(_)) => Ok(None),
        regular => Ok(regular?.then_some(amounts)),
    }
}
