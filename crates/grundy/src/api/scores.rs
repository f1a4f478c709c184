//! The patterns and summaries of a table of scores.

use std::ops::RangeInclusive;

use super::numbers::{Int, wrapped};
use super::{Evidence, Law, Pattern, Quantity, Summary, wording};
use crate::planner::PERIOD;
use crate::solver::{Region, Solver, rows};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int;
use grundy_base::stop::Fallible;
use grundy_proof::Proved;
use grundy_proof::scores::{Line, ScorePeriod};
use grundy_rules::typed::{Bag, Player};

/// A long period shows this many of its entries.
const SHOWN: usize = 100;
const FIRST_LOSING: usize = 12;

/// The first losing heaps are sought among this many.
const LOOKED_AT: usize = 4000;

/// A summary looks for a period for as long as this many ticks for each of its heaps.
const SEARCH_PER_HEAP: Ticks = 200;

/// The least period and preperiod of one player's scores. The proof's serve both, and the rules too.
fn least_law(proved: &ScorePeriod, player: Player, meter: &Meter) -> Fallible<Law> {
    let score = |size: usize| proved.score(&size.into(), player);
    let is_in_line =
        |size: usize, period: usize| match [0, 1, 2].map(|it| score(size + it * period)) {
            [Some(first), Some(second), Some(third)] => third - &second == second - first,
            others => others.iter().all(Option::is_none),
        };
    // Along a residue, what `is_in_line` compares is a line itself, so two rounds settle it.
    let (start, mut period) = (proved.preperiod(), proved.period());
    for shorter in (1..proved.period()).filter(|it| proved.period().is_multiple_of(*it)) {
        meter.tick(proved.period() as u64)?;
        if (start..start + 2 * period).all(|size| is_in_line(size, shorter)) {
            period = shorter;
            break;
        }
    }
    let preperiod = (0..start).rfind(|&size| !is_in_line(size, period)).map_or(0, |last| last + 1);
    let saltus = |size: usize| Some(Int(score(size + period)? - score(size)?));
    let shown = preperiod..preperiod + period.min(SHOWN);
    let cycle = shown.clone().map(|size| score(size).map(Int)).collect();
    let mut all = (preperiod..preperiod + period).filter_map(saltus);
    let first = all.next().unwrap_or_default();
    let (period, preperiod) = (period.into(), preperiod.into());
    Ok(match all.all(|other| other == first) {
        true => Law::Periodic { period, preperiod, saltus: first, cycle },
        false => {
            Law::Interleaved { period, preperiod, saltuses: shown.map(saltus).collect(), cycle }
        }
    })
}

impl Pattern {
    pub(super) fn of_period(
        proved: &Proved<ScorePeriod>,
        player: Player,
        solver: &mut Solver,
        meter: &Meter,
    ) -> Fallible<Pattern> {
        let meter = &meter.overtime();
        let (law, mut losing) = (least_law(proved, player, meter)?, vec![]);
        for size in (0..LOOKED_AT).map(int::Int::from) {
            if losing.len() < FIRST_LOSING
                && let Some(score) = proved.score(&size, player)
                && solver
                    .mover(&Bag::single(std::slice::from_ref(&size)), player, meter)?
                    .signed(score)
                    .is_negative()
            {
                losing.push(vec![Int(size)]);
            }
        }
        Ok(Pattern {
            description: wording::describe(&law, None, Quantity::Scores, &solver.program, player),
            law,
            evidence: Some(Evidence::Proved),
            method: Some(PERIOD),
            losing,
            ..Pattern::blank(Quantity::Scores)
        })
    }

    /// The period of the scores, with its proof, if the heaps up to `limit` show one.
    pub(crate) fn of_scores(
        solver: &mut Solver,
        player: Player,
        limit: Option<&int::Int>,
        meter: &Meter,
    ) -> Fallible<(Pattern, Option<Proved<ScorePeriod>>)> {
        let (proved, reach) = match solver.general(meter)? {
            Some(general) => (general.find_period(limit, meter)?.cloned(), general.tabulated()),
            None => (None, 0),
        };
        let pattern = match &proved {
            Some(proved) => Pattern::of_period(proved, player, solver, meter)?,
            None => Pattern::none(Quantity::Scores, reach.saturating_sub(1).into(), None),
        };
        Ok((pattern, proved))
    }
}

/// Heaps whose first numbers lie evenly apart, and whose scores change evenly.
struct Progression {
    first: Vec<int::Int>,
    stride: usize,
    count: int::Int,
    scores: Line,
    mover: Player,
}

/// The steps from 0 to `last` at which `start + saltus * step` is negative.
fn below_zero(start: &int::Int, saltus: &int::Int, last: &int::Int) -> RangeInclusive<int::Int> {
    let zero = int::Int::ZERO;
    match () {
        () if saltus.is_positive() => zero..=(-start - 1).div_floor(saltus).min(last.clone()),
        () if saltus.is_negative() => (start.div_floor(&-saltus) + 1).max(zero)..=last.clone(),
        () => zero..=if start.is_negative() { last.clone() } else { int::Int::from(-1) },
    }
}

impl Summary {
    fn add_scores(&mut self, Progression { mut first, stride, count, scores, mover }: Progression) {
        let (Line { start, saltus }, last) = (scores, &count - 1);
        let behind = |player: Player| {
            let steps =
                below_zero(&player.signed(start.clone()), &player.signed(saltus.clone()), &last);
            Int((steps.end() - steps.start() + 1).max(int::Int::ZERO))
        };
        self.losing = &self.losing + behind(mover);
        self.drawn = &self.drawn + Int(count.clone()) - behind(mover) - behind(mover.other());
        self.sum = &self.sum + Int(&start * &count + (&last * &count).shr(1) * &saltus);
        self.count = &self.count + Int(count);
        let steps = if saltus.is_positive() { last } else { int::Int::ZERO };
        first[0] = &first[0] + &steps * int::Int::from(stride);
        let (largest, at) = (Some(Int(start + steps * saltus)), Some(wrapped(&first)));
        if largest > self.max || (largest == self.max && at < self.max_at) {
            (self.max, self.max_at) = (largest, at);
        }
    }

    /// Takes in a region's scores: by their period where they have one, and else one by one.
    pub(super) fn add_region_of_scores(
        &mut self,
        solver: &mut Solver,
        region: &Region,
        meter: &Meter,
    ) -> Fallible<()> {
        let mut proved = None;
        if let Some(general) = solver.general(meter)? {
            let ticks = region.size(1).saturating_u64().saturating_mul(SEARCH_PER_HEAP);
            let find = || general.find_period(Some(&region.high), meter).map(Option::<&_>::cloned);
            proved = meter.slice(ticks.max(MILLISECOND), find)?;
        }
        let mover = |solver: &mut Solver, given: &[int::Int]| {
            let mut heap = given.into();
            solver.complete(&mut heap, meter)?;
            solver.mover(&Bag::single(&heap), region.player, meter)
        };
        let Some(proved) = proved else {
            let mut all = vec![];
            rows::each_row(solver, region, meter, |heap, start| {
                all.push((heap.to_vec(), Line { start, saltus: int::Int::ZERO }));
                Ok(true)
            })?;
            for (first, scores) in all {
                let mover = mover(solver, &first)?;
                self.add_scores(Progression {
                    first,
                    stride: 1,
                    count: int::Int::ONE,
                    scores,
                    mover,
                });
            }
            return Ok(());
        };
        let (stride, repeats) =
            (proved.period(), region.low.clone().max(proved.preperiod().into()));
        let (mut size, end) = (region.low.clone(), &repeats + int::Int::from(stride));
        while size < end && size <= region.high {
            meter.tick(200)?;
            if let Some(scores) = proved.line(&size, region.player) {
                let later = (&region.high - &size).div_floor(&stride.into());
                let count = if size < repeats { int::Int::ONE } else { later + 1 };
                let first = vec![size.clone()];
                let mover = mover(solver, &first)?;
                self.add_scores(Progression { first, stride, count, scores, mover });
            }
            size = size + 1;
        }
        Ok(())
    }
}
