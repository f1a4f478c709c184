//! The [sawtooth](super::sawtooth) where L and R are sums of numbers that no move changes.

use crate::Formula;
use crate::hypothesis::constant_numbers;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_rules::lower::algebra::{Linear, apply, at_most, join};
use grundy_rules::lower::{Leaves, Part, Rule};
use grundy_rules::shape::stretch;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Expr, Node, Op};

/// A sum of multiples of the constant numbers as text, in brackets if `is_operand` and it needs them.
fn written(sum: &Expr, names: &[&str], is_operand: bool) -> Option<String> {
    let (Linear { mut terms, constant }, mut text) = (Linear::of(sum), String::new());
    terms.sort_by_key(|(_, factor)| factor.is_negative());
    let name = |(term, factor): &(Expr, Int)| match term.node {
        Node::Var(slot) if slot > 0 => Some((factor.clone(), Some(*names.get(slot)?))),
        _ => None,
    };
    let mut parts = terms.iter().map(name).collect::<Option<Vec<_>>>()?;
    parts.extend((!constant.is_zero() || parts.is_empty()).then_some((constant, None)));
    for (factor, name) in parts {
        text += match (text.is_empty(), factor.is_negative()) {
            (true, false) => "",
            (true, true) => "-",
            (false, false) => " + ",
            (false, true) => " - ",
        };
        text += &match name {
            Some(name) if factor.abs() == 1 => name.to_owned(),
            Some(name) => format!("{} * {name}", factor.abs()),
            None => factor.abs().to_string(),
        };
    }
    Some(if is_operand && text.contains([' ', '-']) { format!("({text})") } else { text })
}

/// The labels of a game whose one move takes from L to R off the first number, and changes no other.
pub(super) fn formula(task: &Task, meter: &Meter) -> Option<Formula> {
    let (form, heaps) = (&task.form, task.form.existing(meter));
    let [rule] = &form.rules[..] else { return None };
    if !form.has_values()
        || form.require.mentions(0)
        || !constant_numbers(task).into_iter().eq(1..form.arity())
    {
        return None;
    }
    let size = Part { numbers: rule.single()?[..1].to_vec(), copies: Expr::int(1) };
    let found = stretch(&Rule { result: Leaves::Parts(vec![size]), ..rule.clone() })?;
    let (least, most) = (found.least_amount(), join(Op::Min, &found.amount_limits(&heaps)));
    if !heaps.tight(&least).all_at_least(1)
        || !found.guards.iter().all(|it| heaps.is_total(it) && heaps.proves(it))
    {
        return None;
    }
    let names = form.program.fields.names();
    let (text, is_one) =
        (|sum: &Expr, is_operand| written(sum, &names, is_operand), least == Expr::int(1));
    let residue = match &most {
        Some(most) => format!(
            "{} % {}",
            names[0],
            text(&apply(Op::Add, [least.clone(), most.clone()]), true)?
        ),
        None => names[0].to_owned(),
    };
    let label = match (task.measure, is_one) {
        (Measure::Grundy, true) => residue,
        (Measure::Grundy, false) => format!("{residue} // {}", text(&least, true)?),
        (_, true) => format!("{residue} == 0"),
        (_, false) => format!("{residue} < {}", text(&least, false)?),
    };
    // Where R is below L there is no move. The formula says so by itself for 1 to 0.
    let may_lack_moves = |most: &Expr| {
        !heaps.proves(&at_most(if is_one { Expr::int(0) } else { least.clone() }, most.clone()))
    };
    let whole = match most.filter(may_lack_moves) {
        None => label,
        Some(most) if task.measure == Measure::Grundy => {
            format!("{label} if {} <= {} else 0", text(&least, false)?, text(&most, false)?)
        }
        Some(most) => format!("{} < {} or {label}", text(&most, false)?, text(&least, false)?),
    };
    Formula::parse_for(&whole, form, meter).ok()
}
