//! Tries a law against the rules at one heap. That can refute it, and never proves it.

use grundy_base::budget::{Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};
use grundy_proof::Law;
use grundy_rules::lower::{Rule, Stage, Walker};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::Player;

/// What labelling one option by a law costs.
const PER_OPTION: Ticks = 150;

/// Of a loop that is too long to list, this many options are tried.
const SAMPLED: Ticks = 2000;

/// Whether a rule is open at this heap, and its first loop runs over more than `rounds` numbers.
pub(super) fn outer_loop_exceeds(
    rounds: i64,
    rule: &Rule,
    heap: &[Int],
    walker: &mut Walker,
    meter: &Meter,
) -> Fallible<bool> {
    for stage in &rule.stages {
        match stage {
            Stage::If(guard) if !walker.evaluate(guard, heap, meter)?.is_zero() => {}
            Stage::Range(range) if range.divides.is_none() => {
                let high = walker.evaluate(&range.high, heap, meter)?;
                return Ok(high - walker.evaluate(&range.low, heap, meter)? > rounds);
            }
            _ => break,
        }
    }
    Ok(false)
}

/// False if the options that can be listed within `ticks` show that the law is wrong at this heap.
pub(crate) fn may_obey(
    law: &Law,
    heap: &[Int],
    player: Player,
    walker: &mut Walker,
    ticks: Ticks,
    meter: &Meter,
) -> Fallible<bool> {
    match meter.attempt(ticks, || obeys(law, heap, player, walker, ticks / PER_OPTION, meter)) {
        // Options that cannot be worked out tell nothing against the law.
        Err(stop) if matches!(*stop, Stop::Fault(_) | Stop::Unreachable(_)) => Ok(true),
        tried => Ok(tried? != Some(false)),
    }
}

fn obeys(
    law: &Law,
    heap: &[Int],
    player: Player,
    walker: &mut Walker,
    most: u64,
    meter: &Meter,
) -> Fallible<bool> {
    let Task { form, measure, .. } = law.task();
    if walker.evaluate(&form.require, heap, meter)?.is_zero() {
        return Ok(true);
    }
    let Some(label) = law.label(heap, player).filter(|label| !label.is_negative()) else {
        return Ok(false);
    };
    if let Some(victor) = walker.victor(heap, meter)? {
        return Ok(label == Int::from_bool(victor.is(player)));
    }
    // An option with the heap's own value refutes a value, and one that loses decides an outcome.
    let decisive = if *measure == Measure::Grundy { label.clone() } else { Int::ZERO };
    let (mut reached, mut is_complete, rules) =
        (vec![], true, form.rules_of(player).count() as u64);
    for rule in form.rules_of(player) {
        let is_long = outer_loop_exceeds(most as i64, rule, heap, walker, meter)?;
        let mut left = if is_long { SAMPLED.min(most / rules / 2 + 1) } else { u64::MAX };
        is_complete &= walker.each_of(rule, heap, meter, &mut |parts| {
            let mut odd = parts.iter().filter(|(_, copies)| copies.is_odd());
            let sum = odd.try_fold(Int::ZERO, |sum, (part, _)| {
                Some(sum ^ law.label(part, form.opponent(player))?)
            });
            let goes_on = sum.as_ref().is_some_and(|sum| *sum != decisive);
            reached.push(sum);
            left -= 1;
            meter.tick(PER_OPTION).map(|()| goes_on && left > 0)
        })?;
        match reached.last() {
            Some(None) => return Ok(false),
            Some(Some(last)) if *last == decisive => {
                return Ok(*measure == Measure::Outcome && label == 1);
            }
            _ => {}
        }
    }
    let small = |option: &Int| option.saturating_u64().min(reached.len() as u64) as u32;
    let reached: Vec<u32> = reached.iter().flatten().map(small).collect();
    Ok(!is_complete || label == i64::from(measure.label(&reached, form.misere)))
}
