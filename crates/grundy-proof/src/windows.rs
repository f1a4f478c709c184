//! Checks labels that repeat piece by piece, in games that remove a bounded number of tokens.
//!
//! The check goes up through the heaps, and compares each label with what the rules make of the
//! labels before it. While the heap and every window that its moves reach each stay within one piece,
//! and the rules see only the heap's residue, that comparison repeats. So one round of it stands for
//! the whole stretch, however long.

use crate::lanes::CheckedLanes;
use crate::proved::Grounds;
use crate::{Law, Proved};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{Linear, sides};
use grundy_rules::lower::{Form, Leaves, Part, Rule, Stage, Walker, unroll};
use grundy_rules::shape::{Row, Stretch, greatest_removal, least_removal, stretch};
use grundy_rules::task::Task;
use grundy_rules::typed::{Expr, Op};
use grundy_theory::last_true_by_digits;
use grundy_theory::periods::{Cycle, MISSING, Sequence, Steady};

const MAX_RULES: usize = 1024;

/// A rule, and the least and the most that it removes.
struct Removal {
    rule: Rule,
    least: Int,
    most: Int,
    /// If the rule can remove each of those amounts, its guards.
    interval: Option<Vec<Expr>>,
}

pub struct Windows {
    comparison: Comparison,
    lanes: CheckedLanes,
}

/// Compares any lanes with what the rules make of them.
struct Comparison {
    task: Task,
    walker: Walker,
    row: Row,
    removals: Vec<Removal>,
    /// The game with each interval cut down to its guards, which is all that needs a modulus.
    outline: Form,
    /// The last stretch on which the rules were found to have a modulus.
    uniform: Option<(Int, Option<Int>, Int)>,
}

/// The amount by which `expr` is below the heap, if that is constant.
fn fixed_removal(expr: &Expr) -> Option<Int> {
    Linear::difference(&Expr::var(0), expr).as_constant().cloned()
}

fn as_interval(rule: &Rule) -> Option<Removal> {
    let Stretch { guards, low, high } = stretch(rule)?;
    let mut lows = sides(&low, Op::Max);
    lows.retain(|low| low.as_int().is_none_or(|low| low.is_positive()));
    let (least, most) =
        (fixed_removal(&high)?, fixed_removal(lows.first().filter(|_| lows.len() == 1)?)?);
    least.is_positive().then(|| Removal { rule: rule.clone(), least, most, interval: Some(guards) })
}

impl Windows {
    pub fn new(task: &Task, row: Row, meter: &Meter) -> Fallible<Windows> {
        let comparison = Comparison::new(task, row.clone(), meter)?;
        Ok(Windows { comparison, lanes: CheckedLanes::new(task, row, Grounds::Windows) })
    }

    pub fn proved(&self) -> &Proved<Law> {
        &self.lanes.0
    }

    /// The labels that have been checked.
    pub fn lanes(&self) -> &[Sequence] {
        &self.lanes.all
    }

    /// The most that a move removes.
    pub fn width(&self) -> Int {
        self.comparison.width()
    }

    /// Whether each rule removes a whole interval of amounts, or amounts that lie close together.
    pub fn has_fixed_amounts(&self) -> bool {
        let mut removals = self.comparison.removals.iter();
        removals.all(|removal| removal.interval.is_some() || &removal.most - &removal.least < 64)
    }

    /// The modulus of the rules on all sizes from `first` on, if they have one there.
    pub fn modulus_from(&self, first: &Int, meter: &Meter) -> Option<Int> {
        self.comparison.modulus(first, None, meter)
    }

    /// Checks lanes from the size 0 on, and takes them if they obey the rules for ever.
    pub fn accept(&mut self, lanes: Vec<Sequence>, meter: &Meter) -> Fallible<()> {
        if let Some(size) = self.comparison.first_failure(&lanes, &Int::ZERO, meter)? {
            return decline(format!(
                "its labels are not shown to obey the rules at size {}",
                size.brief()
            ));
        }
        self.lanes.all = lanes;
        Ok(())
    }

    /// Covers one more size, in a game on one number, and gives each player's label there.
    pub fn step(&mut self, meter: &Meter) -> Fallible<[u32; 2]> {
        let (Some(size), 1) = (self.lanes.frontier(), self.lanes.row.cells()) else {
            return decline("there is no next heap");
        };
        let mut labels = [0; 2];
        for (lane, label) in labels.iter_mut().enumerate().take(self.lanes.all.len()) {
            let expected = self.comparison.expected(&self.lanes.all, lane, size, meter)?;
            *label =
                expected.map_or_else(|| decline("a move does not lead to a smaller heap"), Ok)?;
        }
        self.lanes.all.iter_mut().zip(labels).for_each(|(lane, label)| lane.push(label));
        Ok(labels)
    }

    /// Carries on a period that the labels have had since `start`, for as long as it obeys the rules.
    /// It changes nothing, and gives false, unless that is for at least `worthwhile` more sizes.
    pub fn carry_on(
        &mut self,
        start: &Int,
        period: usize,
        worthwhile: i64,
        meter: &Meter,
    ) -> Fallible<bool> {
        let Some(frontier) = self.lanes.frontier().cloned() else { return Ok(false) };
        let (mut lanes, last) = (self.lanes.all.clone(), &frontier - Int::from(period) - 1);
        let has_period =
            |lane: &Sequence| lane.last_mismatch(&period.into(), start, &last).is_none();
        if period == 0 || start.is_negative() || *start > &last + 1 || !lanes.iter().all(has_period)
        {
            return Ok(false);
        }
        for lane in &mut lanes {
            let cycle = Cycle::of((0..period).map(|place| term(lane, &(start + Int::from(place)))));
            lane.truncate(start);
            lane.extend(cycle, None);
        }
        match self.comparison.first_failure(&lanes, &frontier, meter)? {
            Some(failure) if &failure - &frontier < worthwhile => return Ok(false),
            Some(failure) => lanes.iter_mut().for_each(|lane| lane.truncate(&failure)),
            None => {}
        }
        self.lanes.all = lanes;
        Ok(true)
    }

    /// Repeats the labels from `start` to just before `end` for ever, if that obeys the rules.
    pub fn wrap(&mut self, start: &Int, end: &Int, meter: &Meter) -> Fallible<bool> {
        if start.is_negative() || start >= end || self.lanes.frontier().is_none_or(|it| it < end) {
            return Ok(false);
        }
        let mut lanes = self.lanes.all.clone();
        for lane in &mut lanes {
            lane.truncate(end);
            lane.wrap_at(start.clone());
        }
        let obeys = self.comparison.first_failure(&lanes, end, meter)?.is_none();
        if obeys {
            self.lanes.all = lanes;
        }
        Ok(obeys)
    }
}

fn term(lane: &Sequence, size: &Int) -> u32 {
    lane.get(size).map_or(MISSING, |label| label.saturating_u64() as u32)
}

impl Comparison {
    fn new(task: &Task, row: Row, meter: &Meter) -> Fallible<Comparison> {
        let (form, axis) = (&task.form, row.axis());
        if form.program.fields.arity() != Some(row.extents().len()) || task.shape.splits {
            return decline(
                "a move can leave several heaps, so no window of earlier values decides the next",
            );
        }
        let (heaps, mut rules, mut removals) = (form.existing(meter), form.rules.clone(), vec![]);
        while let Some(rule) = rules.pop() {
            if let Some(interval) = as_interval(&rule).filter(|_| form.arity() == 1) {
                removals.push(interval);
            } else if let Some(unrolled) =
                unroll(&rule, &heaps, MAX_RULES.saturating_sub(rules.len() + removals.len()))
            {
                rules.extend(unrolled);
            } else if let Some(scope) = rule.scope(&heaps) {
                let Some(most) = greatest_removal(&rule, axis, &scope) else {
                    return decline("there is no bound on what a move removes");
                };
                // Each option that is looked at must come earlier, so none that is skipped comes later.
                let least = least_removal(&rule, axis, &scope).unwrap_or_default().max(Int::ZERO);
                removals.push(Removal {
                    rule,
                    most: most.max(least.clone()),
                    least,
                    interval: None,
                });
            }
        }
        let outline = |Removal { rule, interval, .. }: &Removal| match interval {
            Some(guards) => Rule {
                stages: guards.iter().cloned().map(Stage::If).collect(),
                result: Leaves::Parts(vec![Part {
                    numbers: vec![Expr::var(0)],
                    copies: Expr::int(1),
                }]),
                gain: None,
                ..*rule
            },
            None => rule.clone(),
        };
        let outline = Form { rules: removals.iter().map(outline).collect(), ..Form::clone(form) };
        Ok(Comparison {
            task: task.clone(),
            walker: Walker::new(form),
            row,
            removals,
            outline,
            uniform: None,
        })
    }

    fn width(&self) -> Int {
        self.removals.iter().map(|removal| removal.most.clone()).fold(Int::ONE, Int::max)
    }

    fn modulus(&self, first: &Int, last: Option<Int>, meter: &Meter) -> Option<Int> {
        self.row.modulus(&self.outline, first, last, meter).map(Int::from)
    }

    /// The label that the rules give a lane at one size, from the labels that come before it.
    /// `None` if a move leads to a heap that does not.
    fn expected(
        &mut self,
        lanes: &[Sequence],
        lane: usize,
        size: &Int,
        meter: &Meter,
    ) -> Fallible<Option<u32>> {
        let (form, players) = (self.task.form.clone(), self.task.form.players());
        let (player, opponent) =
            (players[lane % players.len()], form.opponent(players[lane % players.len()]));
        let (heap, axis) = (self.row.heap(lane / players.len(), size), self.row.axis());
        meter.tick(100)?;
        if form.has_require() && self.walker.evaluate(&form.require, &heap, meter)?.is_zero() {
            return Ok(Some(MISSING));
        }
        if let Some(victor) = self.walker.victor(&heap, meter)? {
            return Ok(Some(victor.is(player).into()));
        }
        let (mut labels, mut options) = (vec![], vec![]);
        for Removal { rule, least, most, interval } in
            self.removals.iter().filter(|it| it.rule.belongs_to(player))
        {
            let Some(guards) = interval else {
                self.walker.each_of(rule, &heap, meter, &mut |parts| {
                    options.push(parts.first().map(|(option, _)| option.clone()));
                    Ok(true)
                })?;
                continue;
            };
            if guards.iter().try_fold(true, |holds, guard| {
                Fallible::Ok(holds && !self.walker.evaluate(guard, &heap, meter)?.is_zero())
            })? {
                let (low, high) = ((size - most).max(Int::ZERO), size - least);
                let terms = lanes[opponent as usize].progressions(&low, &high);
                labels.extend(terms.map(|terms| terms.term.saturating_u64() as u32));
            }
        }
        meter.tick(60 * (labels.len() + options.len()) as u64)?;
        for option in options {
            let Some(option) = option else {
                labels.push(0);
                continue;
            };
            let comes_earlier = |other: &usize| {
                (&option[axis], other / players.len()) < (size, lane / players.len())
            };
            let label = self
                .row
                .cell(&option)
                .map(|cell| cell * players.len() + opponent as usize)
                .filter(comes_earlier)
                .and_then(|other| lanes[other].get(&option[axis]));
            let Some(label) = label else { return Ok(None) };
            labels.push(label.saturating_u64() as u32);
        }
        Ok(Some(self.task.measure.label(&labels, form.misere)))
    }

    /// The end of the stretch from `size` on which the comparison repeats, and its period there.
    fn repetition(
        &mut self,
        lanes: &[Sequence],
        size: &Int,
        meter: &Meter,
    ) -> Fallible<(Option<Int>, Int)> {
        let (mut end, mut period) = (None::<Int>, Int::ONE);
        let mut cut = |at: Option<Int>| end = [end.take(), at].into_iter().flatten().min();
        let own = (&Int::ZERO, &Int::ZERO, false);
        for (least, most, is_interval) in
            self.removals.iter().map(|it| (&it.least, &it.most, it.interval.is_some())).chain([own])
        {
            meter.tick(100 * lanes.len() as u64)?;
            let (near, far) = (size - least, size - most);
            for lane in lanes {
                let steady = |place: &Int| match place.is_negative() {
                    true => Steady { start: far.clone(), end: Some(Int::ZERO), period: 1 },
                    false => lane.steady(place),
                };
                let (newest, oldest) = (steady(&near), steady(&far));
                cut(newest.end.map(|end| end + least));
                match oldest.end {
                    _ if newest.start <= far => period = period.lcm(&newest.period.into()),
                    // An interval that holds a whole round of both end pieces keeps the same labels.
                    Some(end)
                        if is_interval && &near - newest.start + 1 >= Int::from(newest.period) =>
                    {
                        cut(Some((end - Int::from(oldest.period) + most + 1).max(size + 1)));
                    }
                    _ => cut(Some(size + 1)),
                }
            }
        }
        if end.as_ref().is_some_and(|end| end - size <= period) {
            return Ok((end, period));
        }
        if !self.uniform.as_ref().is_some_and(|(first, last, _)| {
            first <= size && last.as_ref().is_none_or(|last| size <= last)
        }) {
            let mut last = None;
            if self.modulus(size, None, meter).is_none() {
                let holds = |last: &Int| {
                    meter.tick(0).map(|()| self.modulus(size, Some(last.clone()), meter).is_some())
                };
                last = Some(last_true_by_digits(size, holds)?);
            }
            self.uniform = self
                .modulus(size, last.clone(), meter)
                .map(|modulus| (size.clone(), last, modulus));
        }
        let Some((_, last, modulus)) = &self.uniform else { return Ok((Some(size + 1), period)) };
        Ok((
            [end, last.as_ref().map(|last| last + 1)].into_iter().flatten().min(),
            period.lcm(modulus),
        ))
    }

    /// The first size from `from` on at which the lanes break the rules, given that they are right
    /// below it. A lane that ends breaks them there.
    fn first_failure(
        &mut self,
        lanes: &[Sequence],
        from: &Int,
        meter: &Meter,
    ) -> Fallible<Option<Int>> {
        let is_like_first = |lane: &Sequence| {
            lane.wrap() == lanes[0].wrap() && lane.end() == lanes[0].end() && !lane.has_saltus()
        };
        if lanes.len() != self.row.cells() * self.task.form.players().len()
            || !lanes.iter().all(is_like_first)
        {
            return decline("the labels do not fit the box of the heap's other numbers");
        }
        // Beyond one round and one window, repeating pieces only repeat the comparison too.
        let enough = lanes[0].wrap().map(|(start, period)| (start + self.width(), period));
        let mut size = from.clone();
        while lanes[0].covers(&size) {
            if let Some((first, period)) =
                enough.as_ref().filter(|(first, period)| size >= first + *period)
            {
                let repeats = self
                    .modulus(first, None, meter)
                    .is_some_and(|modulus| period.mod_floor(&modulus).is_zero());
                return Ok((!repeats).then_some(size));
            }
            let (end, period) = self.repetition(lanes, &size, meter)?;
            let round_end = end.iter().cloned().fold(&size + period, Int::min);
            while size < round_end {
                for (place, lane) in lanes.iter().enumerate() {
                    if self.expected(lanes, place, &size, meter)? != Some(term(lane, &size)) {
                        return Ok(Some(size));
                    }
                }
                size = size + 1;
            }
            let Some(end) = end else { return Ok(None) };
            size = end;
        }
        Ok(Some(size))
    }
}
