//! The options of one heap that reach a target, found through a law where there is one.

use super::Solver;
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_proof::Found;
use grundy_rules::lower::algebra::{apply, plus};
use grundy_rules::lower::{Rule, Stage, Walker};
use grundy_rules::shape::stretch;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Bag, Op, Player};
use grundy_theory::Outcome;

/// More options than this are searched through a law, where there is one.
const FEW_OPTIONS: i64 = 64;

/// A loop up to a longer number takes more than the time that a look at known options gets.
const LISTABLE_BITS: u64 = 18;

/// What a winning move in one heap must leave.
#[derive(Clone)]
pub(super) enum Target<'a> {
    /// Something that loses on its own, because the rest of the position does not count.
    Loss,
    Value(Int),
    /// Something that, in place of this part of the position, gives the opponent that outcome.
    Position(&'a Bag, usize, Outcome),
}

/// Which options are tried, where no law finds them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// Those whose outcome is known.
    Known,
    /// Those whose outcome is known, and that come within this many rounds of each loop.
    KnownEarly(i64),
    /// Those that come within this many rounds of each loop.
    Early(i64),
    /// Those whose outcome takes no more work than this.
    Within(Ticks),
    All,
}

impl Effort {
    fn rounds(self) -> Option<i64> {
        if let Effort::Early(rounds) | Effort::KnownEarly(rounds) = self {
            Some(rounds)
        } else {
            None
        }
    }

    fn is_known_only(self) -> bool {
        matches!(self, Effort::Known | Effort::KnownEarly(_))
    }
}

/// How many laws tell the measure of a label.
fn law_count(solver: &Solver, label: Option<&(Measure, Int)>) -> usize {
    solver.planner().zip(label).map_or(0, |(planner, (measure, _))| planner.laws(*measure).count())
}

impl Target<'_> {
    fn label(&self) -> Option<(Measure, Int)> {
        match self {
            Target::Loss => Some((Measure::Outcome, Int::ZERO)),
            Target::Value(value) => Some((Measure::Grundy, value.clone())),
            Target::Position(..) => None,
        }
    }
}

/// The rule with each loop cut short.
fn early(rule: &Rule, rounds: i64) -> Rule {
    let mut rule = rule.clone();
    for stage in &mut rule.stages {
        match stage {
            Stage::Range(range) if range.divides.is_some() => {}
            Stage::Range(range) if range.descending => {
                range.low = apply(Op::Max, [range.low.clone(), plus(range.high.clone(), -rounds)])
            }
            Stage::Range(range) => {
                range.high = apply(Op::Min, [range.high.clone(), plus(range.low.clone(), rounds)])
            }
            _ => {}
        }
    }
    rule
}

/// Any one option that reaches the target.
pub(super) fn first_reaching(
    solver: &mut Solver,
    heap: &[Int],
    player: Player,
    target: &Target,
    meter: &Meter,
) -> Fallible<Option<Bag>> {
    let has_law = heap.len() == 1
        && solver.planner().zip(target.label()).is_some_and(|(planner, (measure, _))| {
            planner.sequence_law(measure, heap, solver.side(player)).is_some()
        });
    // Under a law, a rule's first options are as good as any, and its loop may never end. Without
    // one, what won the search is already known, and another option might be far harder to settle.
    let quick = if has_law {
        (1..7).map(|round| Effort::Early(1 << (4 * round))).collect()
    } else if heap.iter().any(|number| number.bits() > LISTABLE_BITS) {
        // The first rule may have too many options to get through, and search starts on all of them.
        vec![Effort::KnownEarly(FEW_OPTIONS), Effort::Known]
    } else {
        vec![Effort::Known]
    };
    for effort in quick.into_iter().chain([Effort::All]) {
        let mut first = None;
        let mut look = || {
            each_reaching(solver, (heap, player), target, effort, meter, &mut |option| {
                Ok(first.replace(option).is_some())
            })
        };
        if effort.is_known_only() {
            meter.attempt(50 * MILLISECOND, look).map(drop)?
        } else {
            look()?
        }
        if first.is_some() {
            return Ok(first);
        }
    }
    Ok(None)
}

fn reaches(
    solver: &mut Solver,
    option: &Bag,
    opponent: Player,
    target: &Target,
    effort: Effort,
    meter: &Meter,
) -> Fallible<bool> {
    if let (true, Some(heap), Target::Loss) =
        (effort.is_known_only(), solver.lone_heap(&option.0), target)
    {
        return Ok(solver.known(Measure::Outcome, heap, opponent) == Some(Int::ZERO));
    }
    let mut reaches = || {
        Ok(match target {
            Target::Loss => solver.outcome(option, opponent, meter)? == Outcome::Loss,
            Target::Value(value) => solver.finite_value(&option.0, meter)?.as_ref() == Some(value),
            Target::Position(position, place, wanted) => {
                meter.tick(30 * position.0.len() as u64)?;
                solver.outcome(&position.after(*place, &option.0), opponent, meter)? == *wanted
            }
        })
    };
    match effort {
        Effort::Within(ticks) => Ok(meter.attempt(ticks, reaches)? == Some(true)),
        _ => reaches(),
    }
}

/// Visits the options of a heap that reach the target, perhaps more than once.
pub(super) fn each_reaching(
    solver: &mut Solver,
    (heap, player): (&[Int], Player),
    target: &Target,
    effort: Effort,
    meter: &Meter,
    found: &mut Found,
) -> Fallible<()> {
    let (player, opponent) = (solver.side(player), solver.side(player.other()));
    if solver.victor(heap, player, meter)?.is_some() {
        return Ok(());
    }
    if !solver.program.is_win_or_lose() {
        let alone = Bag::single(heap);
        let (position, place, wanted) = match target {
            Target::Position(position, place, wanted) => (*position, *place, wanted.opposite()),
            _ => (&alone, 0, Outcome::Win),
        };
        return super::general::each_giving(solver, position, place, player, wanted, meter, found);
    }
    let Some(form) = solver.form().cloned() else {
        for (option, _) in solver.reference.options(heap, player, meter)? {
            if reaches(solver, &option, opponent, target, Effort::All, meter)? && !found(option)? {
                break;
            }
        }
        return Ok(());
    };
    let mut walker = Walker::new(&form);
    let label = target.label().filter(|_| heap.iter().any(|number| *number > FEW_OPTIONS));
    for rule in form.rules_of(player) {
        let label = label.as_ref().filter(|_| rule.loops().next().is_some());
        let shortened = effort.rounds().map(|rounds| early(rule, rounds));
        let goes_on = loop {
            let laws = law_count(solver, label);
            if let Some((measure, wanted)) = label {
                if let Some(goes_on) = in_sequence(
                    solver,
                    rule,
                    (heap, opponent),
                    (*measure, wanted),
                    &mut walker,
                    meter,
                    found,
                )? {
                    break goes_on;
                }
                if let Some(planner) = solver.planner()
                    && planner.each_option(*measure, heap, player, wanted, meter, found)?
                {
                    break false;
                }
            }
            // Settling an option may turn up a law, which then finds the rest without trying each.
            let mut has_new_law = false;
            let mut visit = |parts: &grundy_rules::lower::Parts| {
                let option = Bag::new(parts.to_vec());
                meter.tick(60)?;
                let goes_on =
                    !reaches(solver, &option, opponent, target, effort, meter)? || found(option)?;
                has_new_law = goes_on && law_count(solver, label) > laws;
                Ok(goes_on && !has_new_law)
            };
            let goes_on =
                walker.each_of(shortened.as_ref().unwrap_or(rule), heap, meter, &mut visit)?;
            if !has_new_law {
                break goes_on;
            }
        };
        if !goes_on {
            break;
        }
    }
    Ok(())
}

/// Finds the options in an interval that have a label; `None` unless a sequence covers them.
fn in_sequence(
    solver: &Solver,
    rule: &Rule,
    (heap, opponent): (&[Int], Player),
    (measure, label): (Measure, &Int),
    walker: &mut Walker,
    meter: &Meter,
    found: &mut Found,
) -> Fallible<Option<bool>> {
    let Some((planner, stretch)) = solver.planner().zip(stretch(rule).filter(|_| heap.len() == 1))
    else {
        return Ok(None);
    };
    for guard in &stretch.guards {
        if walker.evaluate(guard, heap, meter)?.is_zero() {
            return Ok(Some(true));
        }
    }
    let (low, high) = (
        walker.evaluate(&stretch.low, heap, meter)?.max(Int::ZERO),
        walker.evaluate(&stretch.high, heap, meter)?,
    );
    let last = std::slice::from_ref(&high);
    let law = planner.sequence_law(measure, last, opponent);
    let Some(sequence) = law.as_ref().and_then(|it| it.law().sequence(last, opponent)) else {
        return Ok(None);
    };
    sequence
        .each_place(label, &low, &high, |size| {
            meter.tick(100).and_then(|()| found(Bag::single(&[size])))
        })
        .map(Some)
}
