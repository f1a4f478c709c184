//! Looks for what the checkers need to prove a law of lists: a rank, and how much to tell apart.

use super::examples::tolerant;
use grundy_base::budget::{Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_proof::lists::{
    Classes, FROM_LEFT, FROM_RIGHT, ListLaw, ListRank, Precision, ShortLists, prove_by_folds,
    unused_name,
};
use grundy_proof::{Formula, Proved};
use grundy_rules::lower::Form;
use grundy_rules::typed::{Depth, Expr, Heap, ListOp, Node, Op};

/// Automata on longer lists than this are too large.
const LONGEST_SHORT: usize = 4;

/// A larger modulus or threshold makes too many classes.
const MAX_CLASSES: usize = 12;

/// What the proofs for short lists have shown.
pub(crate) enum ShortProof {
    /// The law is true of all lists up to this length.
    UpTo(Option<usize>),
    BreaksAt(Heap),
}

pub(super) fn rank(form: &Form, largest_item: Option<&Int>, meter: &Meter) -> Fallible<ListRank> {
    let (fields, item) = (&form.program.fields, unused_name("x", &form.program));
    let (numbers, lists): (Vec<_>, Vec<_>) =
        fields.iter().partition(|field| field.depth == Depth::Number);
    let list = lists.first().map_or("", |field| &field.name);
    let (length, sum) = (format!("len({list})"), format!("sum({list})"));
    let mut ranks = vec![
        vec![length.clone(), FROM_LEFT.to_owned()],
        vec![length.clone(), FROM_RIGHT.to_owned()],
        vec![length, sum.clone()],
        vec![sum.clone(), format!("sum(max({item} - 1, 0) for {item} in {list})")],
    ];
    ranks.extend([0, 1].map(|value| vec![format!("count({list}, {value})")]));
    ranks.push(vec![format!("sum({item} <= 1 for {item} in {list})")]);
    let with_numbers = numbers.iter().flat_map(|number| {
        let (name, plain) = (std::slice::from_ref(&number.name), ranks[..4].to_vec());
        plain.into_iter().flat_map(move |rank| [[&rank, name].concat(), [name, &rank].concat()])
    });
    for keys in ranks.iter().cloned().chain(with_numbers) {
        if let Some(rank) = ListRank::check(form, &keys, largest_item, meter)? {
            return Ok(rank);
        }
    }
    decline("no rank was found that every move lowers")
}

/// The precisions that are worth trying for some formulas and rules, the coarsest first.
pub(crate) fn precisions<'a>(exprs: impl Iterator<Item = &'a Expr>) -> Vec<Precision> {
    let mut counts = Classes { threshold: 2, modulus: 2 };
    let small =
        |expr: &Expr| expr.as_int()?.abs().to_usize().filter(|it| (1..MAX_CLASSES).contains(it));
    for expr in exprs {
        expr.any(&mut |expr| {
            let folds = |expr: &Expr| {
                matches!(
                    expr.node,
                    Node::List(ListOp::Fold(_) | ListOp::Count | ListOp::Summary(_), _)
                )
            };
            match &expr.node {
                Node::Op(Op::Mod, both) if both[0].any(&mut |it| folds(it)) => {
                    let modulus = num_integer::lcm(counts.modulus, small(&both[1]).unwrap_or(1));
                    counts.modulus = if modulus <= MAX_CLASSES { modulus } else { counts.modulus };
                }
                Node::Op(Op::Eq | Op::Ne | Op::Le | Op::Lt, both) if both.iter().any(folds) => {
                    counts.threshold = both
                        .iter()
                        .filter_map(small)
                        .fold(counts.threshold, |most, it| most.max(it + 1));
                }
                _ => {}
            }
            false
        });
    }
    let mut lengths = vec![(1, 1), (1, 2), (2, 2), (1, 3)];
    lengths.extend(
        Some((counts.threshold.min(5), counts.modulus.min(4))).filter(|it| !lengths.contains(it)),
    );
    lengths
        .into_iter()
        .map(|(threshold, modulus)| Precision { lengths: Classes { threshold, modulus }, counts })
        .collect()
}

/// It declines with the reason why the last attempt failed.
pub(crate) fn prove(form: &Form, law: &ListLaw, meter: &Meter) -> Fallible<Proved<ListLaw>> {
    let (rank, mut reason) = (rank(form, law.largest_item.as_ref(), meter)?, String::new());
    let written = form
        .rules
        .iter()
        .flat_map(|rule| rule.exprs())
        .chain(form.endings.iter().map(|it| &it.condition));
    for precision in precisions(law.formulas.iter().map(|it| &it.expr).chain(written)) {
        match prove_by_folds(law, &rank, precision, meter).map_err(|stop| *stop) {
            Err(Stop::Declined(why)) => reason = meter.tick(0).map(|()| why)?,
            proved => return Ok(proved?),
        }
    }
    decline(reason)
}

fn prove_up_to(
    form: &Form,
    law: &ListLaw,
    longest: usize,
    meter: &Meter,
) -> Fallible<Option<Heap>> {
    let lists = ShortLists::new(form, law, longest, meter)?;
    let program = &lists.task.form.program;
    let names = program.fields.names();
    let zeros: Vec<String> =
        names[names.len() - longest..].iter().map(|name| format!("({name} == 0)")).collect();
    for texts in crate::engines::ranks::texts(&names).into_iter().chain([vec![zeros.join(" + ")]]) {
        let rank = texts
            .iter()
            .map(|text| Formula::parse(text, program, meter))
            .collect::<Fallible<_>>()?;
        if let Ok(rank) = lists.induction.rank(rank, meter)? {
            return lists.refute(&rank, meter);
        }
    }
    decline("no rank was found that every move lowers")
}

/// Proves a law for ever longer lists, as far as so many ticks allow.
pub(crate) fn prove_short(
    form: &Form,
    law: &ListLaw,
    ticks: Ticks,
    meter: &Meter,
) -> Fallible<ShortProof> {
    let (end, mut proved) = (meter.spent() + ticks, None);
    for longest in 1..=LONGEST_SHORT {
        match tolerant(end.saturating_sub(meter.spent()), meter, || {
            prove_up_to(form, law, longest, meter)
        })? {
            Some(Some(heap)) => return Ok(ShortProof::BreaksAt(heap)),
            Some(None) => proved = Some(longest),
            None => break,
        }
    }
    Ok(ShortProof::UpTo(proved))
}
