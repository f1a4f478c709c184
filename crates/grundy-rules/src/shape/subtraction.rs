//! Subtraction games whose amounts are fixed and fall into a few arithmetic progressions.

use super::stretch;
use crate::lower::algebra::{Linear, apply, minus, plus, sides};
use crate::lower::{Form, Interval, Rule, Scope, Stage};
use crate::typed::{Clause, Expr, Op};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

const MAX_LISTED: usize = 1 << 14;

/// The items of a constant list of numbers.
pub fn listed(list: &Expr) -> Option<Vec<Int>> {
    list.as_list()?.stored(MAX_LISTED)?.into_iter().map(|item| item.into_int().ok()).collect()
}

/// The amounts `first`, `first + step`, … up to `last`.
#[derive(Clone)]
pub struct Amounts {
    pub first: Int,
    pub step: Int,
    pub last: Option<Int>,
}

impl Amounts {
    fn only(amount: Int) -> Amounts {
        Amounts { first: amount.clone(), step: Int::ZERO, last: Some(amount) }
    }
}

/// What a rule can take, if that is fixed and it can whenever the heap holds as much.
fn amounts(rule: &Rule, heaps: &Scope) -> Option<Vec<Amounts>> {
    let (amount, mut stages) = (minus(Expr::var(0), rule.single()?[0].clone()), &rule.stages[..]);
    let mut guards = vec![];
    while let [Stage::If(guard), rest @ ..] = stages {
        guards.push(guard);
        stages = rest;
    }
    let constant = |expr: &Expr| Linear::of(expr).as_constant().cloned();
    let affine = |slot| {
        Linear::of(&amount)
            .affine_in(slot)
            .and_then(|(step, rest)| Some((step, rest.as_constant()?.clone())))
    };
    let all = match (stages, stretch(rule)) {
        ([], _) => vec![Amounts::only(constant(&amount)?)],
        (_, Some(stretch)) => {
            let limits =
                stretch.amount_limits(heaps).iter().map(constant).collect::<Option<Vec<_>>>()?;
            vec![Amounts {
                first: constant(&stretch.least_amount())?,
                step: Int::ONE,
                last: limits.into_iter().min(),
            }]
        }
        ([Stage::Range(range)], _) if range.divides.is_none() => {
            let (step, offset) = affine(range.slot).filter(|(step, _)| step.is_positive())?;
            let affordable =
                apply(Op::Div, [plus(Expr::var(0), -&offset), Expr::int(step.clone())]);
            let highs = sides(&range.high, Op::Min)
                .into_iter()
                .filter(|high| !heaps.proves_at_most(&affordable, high));
            let last = highs.map(constant).collect::<Option<Vec<_>>>()?.into_iter().min();
            vec![Amounts {
                first: constant(&range.low)? * &step + &offset,
                last: last.map(|last| last * &step + &offset),
                step,
            }]
        }
        ([Stage::Each(Clause::For(slot, list))], _) => {
            let (step, offset) = affine(*slot)?;
            listed(list)?.into_iter().map(|item| Amounts::only(item * &step + &offset)).collect()
        }
        _ => return None,
    };
    let least = all.iter().map(|amounts| amounts.first.clone()).min().filter(Int::is_positive)?;
    let movable = heaps.with(0, Interval::at_least(least));
    let is_sound =
        |amounts: &Amounts| amounts.last.as_ref().is_none_or(|last| *last >= amounts.first);
    (guards.iter().all(|guard| movable.decide(guard) == Some(true)) && all.iter().all(is_sound))
        .then_some(all)
}

/// Whether a rule takes from a fixed set, and can whenever the heap holds as much.
pub fn takes_fixed_amounts(rule: &Rule, heaps: &Scope) -> bool {
    amounts(rule, heaps).is_some()
}

/// All that the moves of a game on one number can take.
pub struct Subtraction {
    /// The greatest common factor of the amounts.
    pub scale: Int,
    /// The amounts divided by it, ascending by their first. There is at least one.
    pub amounts: Vec<Amounts>,
}

impl Subtraction {
    /// `None` unless there are moves, and each takes fixed amounts whenever the heap holds as much.
    pub fn of(form: &Form, meter: &Meter) -> Fallible<Option<Subtraction>> {
        let heaps = form.all_heaps(meter);
        if !form.program.fields.is_one_number() || form.rules.is_empty() {
            return Ok(None);
        }
        let Some(all) =
            form.rules.iter().map(|rule| amounts(rule, &heaps)).collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        let mut all = all.concat();
        let common = |scale, factor: &Int| Op::Gcd.apply(&[scale, factor.clone()], meter);
        let factors = all.iter().flat_map(|amounts| {
            [
                &amounts.first,
                if amounts.last.as_ref() == Some(&amounts.first) {
                    &amounts.first
                } else {
                    &amounts.step
                },
            ]
        });
        let scale = factors.into_iter().try_fold(Int::ZERO, common)?;
        for amounts in &mut all {
            let [first, step] =
                [&amounts.first, &amounts.step].map(|amount| amount.div_floor(&scale));
            *amounts = Amounts {
                first,
                step,
                last: amounts.last.as_ref().map(|last| last.div_floor(&scale)),
            };
        }
        all.sort_by(|a, b| a.first.cmp(&b.first));
        Ok(Some(Subtraction { scale, amounts: all }))
    }

    /// The amounts as one range with no gaps, if they are one.
    pub fn as_range(&self) -> Option<Amounts> {
        let join = |most: Option<Int>, Amounts { first, step, last }: &Amounts| {
            let adjoins = most.as_ref().is_none_or(|most| *first <= most + 1)
                && (*step == 1 || last.as_ref() == Some(first));
            adjoins.then(|| most.zip(last.clone()).map(|(most, last)| most.max(last)))
        };
        let first = self.amounts[0].first.clone();
        let last = self.amounts.iter().try_fold(Some(first.clone()), join)?;
        Some(Amounts { first, step: Int::ONE, last })
    }
}
