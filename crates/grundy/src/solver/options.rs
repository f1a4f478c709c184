//! The options of one heap that meet an aim, found through a law where there is one.

use super::Solver;
use crate::methods::Found;
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::algebra::{apply, plus};
use grundy_rules::lower::{Rule, Stage, Walker};
use grundy_rules::shape::stretch;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Bag, Machine, Op, Player};
use grundy_theory::Outcome;

/// More options than this are searched through a law, where there is one.
const FEW_OPTIONS: i64 = 64;

/// What a winning move in one heap must leave.
#[derive(Clone)]
pub(super) enum Aim<'a> {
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
    /// Those that come within this many rounds of each loop.
    Early(i64),
    /// Those whose outcome takes no more work than this.
    Within(Ticks),
    All,
}

impl Aim<'_> {
    fn label(&self) -> Option<(Measure, Int)> {
        match self {
            Aim::Loss => Some((Measure::Outcome, Int::ZERO)),
            Aim::Value(value) => Some((Measure::Grundy, value.clone())),
            Aim::Position(..) => None,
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

impl Solver {
    /// Any one option that meets the aim.
    pub(super) fn first_meeting(
        &mut self,
        heap: &[Int],
        player: Player,
        aim: &Aim,
        meter: &Meter,
    ) -> Fallible<Option<Bag>> {
        let law = self.planner.as_ref().zip(aim.label()).filter(|_| heap.len() == 1);
        let has_law = law.is_some_and(|(planner, (measure, _))| {
            planner.sequence(measure, heap, self.side(player)).is_some()
        });
        // Under a law, a rule's first options are as good as any, and its loop may never end. Without
        // one, what won the search is already known, and another option might be far harder to settle.
        let quick = if has_law {
            (1..7).map(|round| Effort::Early(1 << (4 * round))).collect()
        } else {
            vec![Effort::Known]
        };
        for effort in quick.into_iter().chain([Effort::All]) {
            let mut first = None;
            let mut look = || {
                self.each_meeting((heap, player), aim, effort, meter, &mut |option| {
                    Ok(first.replace(option).is_some())
                })
            };
            if effort == Effort::Known {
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

    fn meets(
        &mut self,
        option: &Bag,
        opponent: Player,
        aim: &Aim,
        effort: Effort,
        meter: &Meter,
    ) -> Fallible<bool> {
        if let (Effort::Known, Some(heap), Aim::Loss) = (effort, self.lone_heap(&option.0), aim) {
            return Ok(self.known(Measure::Outcome, heap, opponent) == Some(Int::ZERO));
        }
        let mut meets = || {
            Ok(match aim {
                Aim::Loss => self.outcome(option, opponent, meter)? == Outcome::Loss,
                Aim::Value(value) => self.finite_value(&option.0, meter)?.as_ref() == Some(value),
                Aim::Position(position, place, wanted) => {
                    meter.tick(30 * position.0.len() as u64)?;
                    self.outcome(&position.after(*place, &option.0), opponent, meter)? == *wanted
                }
            })
        };
        match effort {
            Effort::Within(ticks) => Ok(meter.attempt(ticks, meets)? == Some(true)),
            _ => meets(),
        }
    }

    /// Visits the options of a heap that meet the aim, perhaps more than once.
    pub(super) fn each_meeting(
        &mut self,
        (heap, player): (&[Int], Player),
        aim: &Aim,
        effort: Effort,
        meter: &Meter,
        found: &mut Found,
    ) -> Fallible<()> {
        let (player, opponent) = (self.side(player), self.side(player.other()));
        if self
            .program
            .victor(heap, player, &mut Machine::new(&self.program.library, &mut self.frame, meter))?
            .is_some()
        {
            return Ok(());
        }
        if !self.program.is_win_or_lose() {
            let alone = Bag::single(heap);
            let (position, place, wanted) = match aim {
                Aim::Position(position, place, wanted) => (*position, *place, wanted.opposite()),
                _ => (&alone, 0, Outcome::Win),
            };
            for choice in self.reference.choices(heap, player, meter)? {
                if self.outcome_of_choice(position, place, &choice, player, meter)? == wanted
                    && !found(choice.leaves)?
                {
                    break;
                }
            }
            return Ok(());
        }
        let Some(form) = self.planner.as_ref().map(|planner| planner.form.clone()) else {
            for (option, _) in self.reference.options(heap, player, meter)? {
                if self.meets(&option, opponent, aim, Effort::All, meter)? && !found(option)? {
                    break;
                }
            }
            return Ok(());
        };
        let mut walker = self.walker.take().unwrap_or_else(|| Walker::new(&form));
        let label = aim.label().filter(|_| heap.iter().any(|number| *number > FEW_OPTIONS));
        for rule in form.rules_of(player) {
            let mut go_on = None;
            if let Some((measure, wanted)) =
                label.as_ref().filter(|_| rule.loops().next().is_some())
            {
                go_on = self.in_sequence(
                    rule,
                    (heap, opponent),
                    (*measure, wanted),
                    &mut walker,
                    meter,
                    found,
                )?;
                if let (None, Some(planner)) = (go_on, &mut self.planner)
                    && planner.each_option(*measure, (heap, player), wanted, meter, found)?
                {
                    break;
                }
            }
            let shortened =
                if let Effort::Early(rounds) = effort { Some(early(rule, rounds)) } else { None };
            let mut visit = |parts: &grundy_rules::lower::Parts| {
                let option = Bag::new(parts.to_vec());
                meter.tick(60)?;
                Ok(!self.meets(&option, opponent, aim, effort, meter)? || found(option)?)
            };
            if !go_on.map_or_else(
                || walker.each_of(shortened.as_ref().unwrap_or(rule), heap, meter, &mut visit),
                Ok,
            )? {
                break;
            }
        }
        self.walker = Some(walker);
        Ok(())
    }

    /// Finds the options in an interval that have a label; `None` unless a sequence covers them.
    fn in_sequence(
        &self,
        rule: &Rule,
        (heap, opponent): (&[Int], Player),
        (measure, label): (Measure, &Int),
        walker: &mut Walker,
        meter: &Meter,
        found: &mut Found,
    ) -> Fallible<Option<bool>> {
        let Some((planner, stretch)) =
            self.planner.as_ref().zip(stretch(rule).filter(|_| heap.len() == 1))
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
        let Some(sequence) = planner.sequence(measure, std::slice::from_ref(&high), opponent)
        else {
            return Ok(None);
        };
        sequence
            .each_place(label, &low, &high, |size| {
                meter.tick(100).and_then(|()| found(Bag::single(&[size])))
            })
            .map(Some)
    }
}
