//! Plots, as SVG. This module chooses the figure that suits a table, and feeds it.
//!
//! Entries are binned as they come, so a plot's size does not depend on its table's.

mod axis;
mod canvas;
mod heat_map;
#[cfg(feature = "png")]
pub(crate) mod png;
mod runs;
mod scatter;
mod strip;
pub(crate) mod thermograph;

use std::time::Duration;

use canvas::Canvas;
pub(crate) use canvas::{Heading, shortened};
use scatter::Scatter;
use strip::Strip;

use crate::solver::rows;
use crate::solver::{Query, Region, Solver, Sought};
use crate::{Evidence, Law, Pattern, Quantity};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, fault};
use grundy_rules::typed::Heap;

/// A longer range is drawn from a proved law where there is one.
const LONG: u64 = 30_000_000;

/// A longer range is sampled, whether or not it has a law.
const ENDLESS: u64 = 1 << 32;

/// A sample takes this many heaps in a row at each place, so that a short period cannot hide.
const SAMPLED: u64 = 48;

/// A plot is worth this much work on a law, beyond what its table costs.
const LAW_SEARCH: Ticks = 20 * MILLISECOND;

/// A caller with a short time limit is in a hurry, so the first look for a law gets this part of it.
const LAW_SEARCHES_IN_A_LIMIT: u32 = 1000;

/// A shorter table is too little to show a conjecture, and is drawn too quickly to wait for one.
const SHORT: i64 = 300;

/// The entries of some heaps of one number, spread over the places of a figure.
struct SpreadEntries<'a> {
    solver: &'a mut Solver,
    region: Region,
    is_sample: bool,
    meter: &'a Meter,
}

impl SpreadEntries<'_> {
    fn count(&self) -> Int {
        self.region.size(1)
    }

    fn name(&self) -> &str {
        &self.solver.program.fields[0].name
    }

    /// Visits the entry of each heap that exists, with its place: one for each `per` heaps.
    fn each(&mut self, per: &Int, visit: &mut dyn FnMut(usize, &Int)) -> Fallible<()> {
        let SpreadEntries { solver, region, meter, .. } = self;
        if !self.is_sample {
            let per = per.saturating_u64();
            return rows::each_row(solver, region, meter, |heap, entry| {
                visit(((&heap[0] - &region.low).saturating_u64() / per) as usize, &entry);
                Ok(true)
            });
        }
        // The largest heaps first: whatever answers them knows the rest.
        for place in (0..region.size(1).div_ceil(per).saturating_u64()).rev() {
            let first = &region.low + per * Int::from(place);
            for step in 0..SAMPLED.min(per.saturating_u64()) {
                let mut heap: Heap = smallvec::smallvec![&first + Int::from(step)];
                if heap[0] <= region.high && solver.complete(&mut heap, meter)? {
                    let entry = solver.entry(region.measure, &heap, region.player, meter)?;
                    visit(place as usize, &entry);
                }
            }
        }
        Ok(())
    }

    /// The law, if this much work finds one. It may fail at heaps that the plot does not show.
    fn law(
        &mut self,
        quantity: Quantity,
        sought: Sought,
        ticks: Ticks,
    ) -> Fallible<Option<Pattern>> {
        let SpreadEntries { solver, region: Region { high, measure, player, .. }, meter, .. } =
            self;
        let limit = (sought == Sought::Conjecture || *high > LONG as i64).then(|| high.clone());
        if quantity == Quantity::Scores {
            let found = || Pattern::of_scores(solver, *player, limit.as_ref(), meter);
            return match meter.slice(if sought == Sought::Conjecture { 0 } else { ticks }, found) {
                Err(stop) if matches!(*stop, Stop::Interrupted) => Err(stop),
                found => Ok(found.ok().and_then(|(pattern, proved)| proved.and(Some(pattern)))),
            };
        }
        let query = Query { measure: *measure, player: *player, limit, sought };
        let pattern = match meter.slice(ticks, || solver.find_law(&query, meter)) {
            Ok((Some(found), reach)) => {
                Pattern::new(&found, quantity, *player, reach, solver, meter).ok()
            }
            Err(stop) if matches!(*stop, Stop::Interrupted) => return Err(stop),
            _ => None,
        };
        // A conjecture has no place on a plot that goes further than it was tested.
        let reaches =
            |pattern: &Pattern| pattern.checked_to.as_ref().is_none_or(|to| to.0 >= *high);
        Ok(pattern.filter(|pattern| pattern.evidence.is_some() && reaches(pattern)))
    }
}

/// Where a table starts to repeat, for marking.
struct PeriodMark {
    from: Int,
    length: Int,
    is_proved: bool,
}

impl PeriodMark {
    fn of(pattern: &Pattern) -> Option<PeriodMark> {
        let (Law::Periodic { period, preperiod, .. } | Law::Interleaved { period, preperiod, .. }) =
            &pattern.law
        else {
            return None;
        };
        let is_proved = pattern.evidence == Some(Evidence::Proved);
        Some(PeriodMark { from: preperiod.0.clone(), length: period.0.clone(), is_proved })
    }

    fn label(&self) -> String {
        let doubt = if self.is_proved { "" } else { "conjectured " };
        format!("{doubt}period {}", axis::number(&self.length))
    }
}

/// Who is to move, for a legend.
fn mover(solver: &Solver, region: &Region) -> String {
    match solver.program.is_partisan() {
        true => format!("{}, moving first,", solver.program.players[region.player as usize]),
        false => "player to move".to_owned(),
    }
}

pub(crate) fn table(
    solver: &mut Solver,
    (quantity, region): (Quantity, Region),
    limit: Option<Duration>,
    heading: &mut Heading,
    meter: &Meter,
) -> Fallible<Canvas> {
    if region.low > region.high {
        return fault(format!("the first heap, {}, is above the last", region.low.brief()));
    }
    if solver.program.fields.given() > 1 {
        return heat_map::draw(solver, &region, heading, meter);
    }
    let mut spread = SpreadEntries { solver, region, is_sample: false, meter };
    let (count, started) = (spread.count(), meter.spent());
    let is_long = count > LONG as i64;
    let law_search = limit.map_or(LAW_SEARCH, |limit| {
        (limit / LAW_SEARCHES_IN_A_LIMIT).as_nanos().min(LAW_SEARCH.into()) as Ticks
    });
    let mut pattern = spread.law(
        quantity,
        Sought::Either,
        if is_long { 300 * LAW_SEARCH } else { law_search },
    )?;
    let proved = pattern.as_ref().filter(|pattern| pattern.evidence == Some(Evidence::Proved));
    match proved.map(|pattern| &pattern.law) {
        Some(Law::Runs { runs, .. }) if runs::suit(runs, &spread.region) => {
            return Ok(runs::draw(runs, (spread.solver, &spread.region), heading));
        }
        Some(Law::Periodic { period, preperiod, saltus, .. }) if is_long => {
            let [period, preperiod, saltus] = [period, preperiod, saltus].map(|number| &number.0);
            let repeats = preperiod.max(&spread.region.low) + (period * 4).max(preperiod.shr(1));
            let end = repeats.max(&spread.region.low + 99);
            spread.is_sample = !saltus.is_zero() || &end - &spread.region.low > LONG as i64;
            if !spread.is_sample {
                let last = std::mem::replace(&mut spread.region.high, end);
                heading.say(&format!("The start of the table up to {}.", axis::number(&last)));
            }
        }
        law => spread.is_sample = count > if law.is_some() { LONG } else { ENDLESS } as i64,
    }
    if spread.is_sample {
        heading.say(&format!("A sample: {SAMPLED} heaps in a row at evenly spaced places."));
    }
    let is_settled = proved.is_some() || count <= SHORT || is_long;
    let mut period = pattern.as_ref().and_then(PeriodMark::of);
    let figure = match quantity {
        Quantity::Values | Quantity::Scores => {
            Figure::Scatter(Scatter::new(&mut spread, heading.width)?)
        }
        Quantity::Outcomes => {
            Figure::Strip(Strip::new(&mut spread, period.as_ref(), heading.width)?)
        }
    };
    if !is_settled {
        // The table has been paid for, and a long period may now be plain to see.
        let ticks = 8 * law_search + (meter.spent() - started) / 4;
        pattern = spread.law(quantity, Sought::Either, ticks)?.or(pattern);
        if pattern.is_none() {
            pattern = spread.law(quantity, Sought::Conjecture, ticks)?;
        }
        period = pattern.as_ref().and_then(PeriodMark::of);
    }
    if let Some(Pattern { description, evidence, .. }) = &pattern {
        let label = if *evidence == Some(Evidence::Proved) { "proved" } else { "a conjecture" };
        heading.say(&format!("{} ({label}).", description.trim_end_matches('.')));
    }
    Ok(match figure {
        Figure::Scatter(scatter) => scatter.draw(&spread, period.as_ref(), heading),
        Figure::Strip(strip) => strip.draw(&spread, period.as_ref(), heading),
    })
}

enum Figure {
    Scatter(Scatter),
    Strip(Strip),
}
