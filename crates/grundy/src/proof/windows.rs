//! Checks labels that repeat piece by piece, in games that remove a bounded number of tokens.
//!
//! The check goes up through the heaps, and compares each label with what the rules make of the
//! labels before it. While the heap and every window that its moves reach each stay within one piece,
//! and the rules see only the heap's residue, that comparison repeats. So one round of it stands for
//! the whole stretch, however long.

use std::sync::Arc;

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{Linear, minus, sides};
use grundy_rules::lower::{Form, Interval, Leaves, Part, Rule, Stage, Walker, unroll};
use grundy_rules::shape::{
    Stretch, axes_from, closed_box, greatest, least, residue_modulus, stretch,
};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Expr, Heap, Op, Player};
use grundy_theory::grid::Grid;
use grundy_theory::last_true_by_digits;
use grundy_theory::mex::mex;
use grundy_theory::periods::{MISSING, Sequence, Steady};

const MAX_RULES: usize = 1024;
const MAX_ROW: usize = 1 << 14;

/// A rule, and the least and the most that it removes.
struct Removal {
    rule: Rule,
    least: Int,
    most: Int,
    /// If the rule can remove each of those amounts, its guards.
    interval: Option<Vec<Expr>>,
}

pub(crate) struct Windows {
    task: Task,
    walker: Walker,
    /// The number that moves lower, and the heap's other numbers.
    axis: usize,
    row: Grid,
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
    /// `extents` bounds the heap's other numbers; it is 1 on `axis`.
    pub(crate) fn new(
        task: &Task,
        axis: usize,
        extents: Vec<usize>,
        meter: &Meter,
    ) -> Fallible<Windows> {
        let form: &Arc<Form> = &task.form;
        if form.program.fields.has_lists() || task.shape.splits {
            return decline(
                "a move can leave several heaps, so no window of earlier values decides the next",
            );
        }
        let fits =
            extents.len() == form.arity() && extents.get(axis) == Some(&1) && !extents.contains(&0);
        let row = fits.then(|| Grid::new(extents.clone(), axes_from(axis, form.arity()))).flatten();
        let bounds: Vec<Option<Int>> = extents
            .iter()
            .enumerate()
            .map(|(place, &extent)| (place != axis).then(|| Int::from(extent) - 1))
            .collect();
        let mut closed = bounds.clone();
        let Some(row) = row.filter(|row| {
            row.cells() <= MAX_ROW && closed_box(form, &mut closed, meter) && closed == bounds
        }) else {
            return decline("the moves lead out of the box of the heap's other numbers");
        };
        let (heaps, mut rules, mut removals) = (form.existing(meter), form.rules.clone(), vec![]);
        while let Some(rule) = rules.pop() {
            if let Some(interval) = as_interval(&rule).filter(|_| form.arity() == 1) {
                removals.push(interval);
            } else if let Some(unrolled) =
                unroll(&rule, &heaps, MAX_RULES.saturating_sub(rules.len() + removals.len()))
            {
                rules.extend(unrolled);
            } else if let Some(scope) = rule.scope(&heaps) {
                let amount = rule
                    .single()
                    .map_or(Expr::int(0), |result| minus(Expr::var(axis), result[axis].clone()));
                let Some(most) = greatest(&amount, &rule, &scope) else {
                    return decline("there is no bound on what a move removes");
                };
                // Each option that is looked at must come earlier, so none that is skipped comes later.
                let least = least(&amount, &rule, &scope).unwrap_or_default().max(Int::ZERO);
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
                ..*rule
            },
            None => rule.clone(),
        };
        let outline = Form { rules: removals.iter().map(outline).collect(), ..Form::clone(form) };
        Ok(Windows {
            task: task.clone(),
            walker: Walker::new(form),
            axis,
            row,
            removals,
            outline,
            uniform: None,
        })
    }

    /// The most that a move removes.
    pub(crate) fn width(&self) -> Int {
        self.removals.iter().map(|removal| removal.most.clone()).fold(Int::ONE, Int::max)
    }

    /// Whether each rule removes a whole interval of amounts, or amounts that lie close together.
    pub(crate) fn has_fixed_amounts(&self) -> bool {
        self.removals
            .iter()
            .all(|removal| removal.interval.is_some() || &removal.most - &removal.least < 64)
    }

    /// The place among the lanes of a heap's label.
    pub(crate) fn lane(&self, heap: &[Int], player: Player) -> Option<usize> {
        let others = heap
            .iter()
            .enumerate()
            .map(|(place, number)| if place == self.axis { Some(0) } else { number.to_usize() });
        Some(self.row.cell(others)? * self.task.form.players().len() + player as usize)
    }

    /// The modulus of the rules on the sizes from `first` to `last`, if they have one there.
    pub(crate) fn modulus(&self, first: &Int, last: Option<Int>, meter: &Meter) -> Option<Int> {
        let mut heaps = self.outline.all_heaps(meter);
        for (axis, &extent) in self.row.extents().iter().enumerate() {
            heaps.set(axis, Interval::between(0, extent - 1));
        }
        heaps.set(self.axis, Interval::new(Some(first.clone()), last));
        residue_modulus(&self.outline, self.axis, &heaps).map(Int::from)
    }

    /// The label that the rules give a lane at one size, from the labels that come before it.
    /// `None` if a move leads to a heap that does not.
    pub(crate) fn expected(
        &mut self,
        lanes: &[Sequence],
        lane: usize,
        size: &Int,
        meter: &Meter,
    ) -> Fallible<Option<u32>> {
        let (form, players) = (self.task.form.clone(), self.task.form.players());
        let (player, opponent) =
            (players[lane % players.len()], form.opponent(players[lane % players.len()]));
        let mut heap: Heap =
            self.row.heap(lane / players.len()).into_iter().map(Int::from).collect();
        heap[self.axis] = size.clone();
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
                (&option[self.axis], other / players.len()) < (size, lane / players.len())
            };
            let label = self
                .lane(&option, opponent)
                .filter(comes_earlier)
                .and_then(|other| lanes[other].get(&option[self.axis]));
            let Some(label) = label else { return Ok(None) };
            labels.push(label.saturating_u64() as u32);
        }
        Ok(Some(match self.task.measure {
            Measure::Grundy => mex(&labels),
            Measure::Outcome => (labels.contains(&0) || (labels.is_empty() && form.misere)).into(),
        }))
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
    pub(crate) fn first_failure(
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
                    let claimed =
                        lane.get(&size).map_or(MISSING, |label| label.saturating_u64() as u32);
                    if self.expected(lanes, place, &size, meter)? != Some(claimed) {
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
