//! Tries a law against the rules at one heap. That can refute it, and never proves it.

use grundy_base::budget::{Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};
use grundy_proof::Law;
use grundy_rules::lower::{Parts, Rule, Stage, Walker};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::Player;

/// What labelling one option by a law costs, beside the work of a formula.
const PER_OPTION: Ticks = 150;
/// An option whose label would cost more, as a count of primes may, is passed over.
const DEAREST_LABEL: Ticks = 500_000;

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
    let Some(label) = law.label_within(heap, player, meter)?.filter(|it| !it.is_negative()) else {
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
        let (mut verdict, mut is_known) = (None, true);
        is_complete &= walker.each_of(rule, heap, meter, &mut |parts| {
            match label_of(law, parts, form.opponent(player), meter)? {
                Said::Nothing => verdict = Some(false),
                Said::Unknown => is_known = false,
                Said::Label(sum) if sum == decisive => {
                    verdict = Some(*measure == Measure::Outcome && label == 1)
                }
                Said::Label(sum) => reached.push(sum),
            }
            left -= 1;
            meter.tick(PER_OPTION).map(|()| verdict.is_none() && left > 0)
        })?;
        is_complete &= is_known;
        if let Some(verdict) = verdict {
            return Ok(verdict);
        }
    }
    let small = |option: &Int| option.saturating_u64().min(reached.len() as u64) as u32;
    let reached: Vec<u32> = reached.iter().map(small).collect();
    Ok(!is_complete || label == i64::from(measure.label(&reached, form.misere)))
}

/// What a law says of an option.
enum Said {
    Label(Int),
    /// It takes too long to work out, or it is the outcome of a sum of winning heaps.
    Unknown,
    /// The law has no label for a heap that exists.
    Nothing,
}

fn label_of(law: &Law, parts: &Parts, player: Player, meter: &Meter) -> Fallible<Said> {
    let mut sum = Int::ZERO;
    for (part, _) in parts.iter().filter(|(_, copies)| copies.is_odd()) {
        let label = match meter.slice(DEAREST_LABEL, || law.label_within(part, player, meter)) {
            Ok(Some(label)) => label,
            Ok(None) => return Ok(Said::Nothing),
            Err(stop) if matches!(*stop, Stop::Slice | Stop::Unreachable(_)) => {
                return meter.tick(0).map(|()| Said::Unknown);
            }
            Err(stop) => return Err(stop),
        };
        if law.task().measure == Measure::Outcome && !sum.is_zero() && !label.is_zero() {
            return Ok(Said::Unknown);
        }
        sum = sum ^ label;
    }
    Ok(Said::Label(sum))
}
