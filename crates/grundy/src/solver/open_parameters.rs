//! One law for all values of a game's parameters: from a theorem, or by taking them as numbers of the
//! heap that no move changes.

use std::sync::Arc;

use crate::engines::prover;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
pub(crate) use grundy_proof::families::closed_form;
use grundy_proof::{Law, Proved};
use grundy_rules::lower::algebra::{apply, at_most};
use grundy_rules::lower::{Form, Leaves, Stage};
use grundy_rules::shape::Shape;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Expr, Node, Op, Player, Program};

/// The game whose heaps have the open parameters after their own numbers. `None` if there are no such
/// parameters, if one may be negative, or if the rules have lists.
fn with_params_in_heap(open: &Form) -> Option<Form> {
    let is_list = |expr: &Expr| {
        expr.any(&mut |expr| matches!(expr.node, Node::List(..) | Node::Comprehension(..)))
    };
    let has_lists = open.rules.iter().any(|rule| {
        rule.exprs().any(is_list) || rule.stages.iter().any(|stage| matches!(stage, Stage::Each(_)))
    });
    if open.open.is_empty()
        || has_lists
        || is_list(&open.require)
        || open.program.fields.has_lists()
    {
        return None;
    }
    let (mut form, mut program) =
        (Form { open: vec![], ..open.clone() }, Program::clone(&open.program));
    for (slot, range) in (open.arity()..).zip(&open.open) {
        let low = range.low().filter(|low| !low.is_negative())?;
        form.require =
            apply(Op::And, [at_most(Expr::int(low.clone()), Expr::var(slot)), form.require]);
        form.defaults.push(None);
        program.fields.push_number(format!("parameter_{slot}"));
        for rule in &mut form.rules {
            let Leaves::Parts(parts) = &mut rule.result else { return None };
            parts.iter_mut().for_each(|part| part.numbers.push(Expr::var(slot)));
        }
    }
    form.program = Arc::new(program);
    Some(form)
}

/// A law that reads a heap's numbers and then the open parameters, each from its least value on.
pub(crate) fn prove_law(
    open: &Form,
    measure: Measure,
    meter: &Meter,
) -> Fallible<Option<Proved<Law>>> {
    let Some(form) = with_params_in_heap(open) else { return Ok(None) };
    let task = Task { shape: Shape::of(&form, meter), form: Arc::new(form), measure };
    let mut engine = prover::start(&task, meter)?;
    engine.work(&vec![Int::ZERO; task.form.arity()], Player::First, meter)?;
    Ok(engine.finding().and_then(|found| found.proved().cloned()))
}
