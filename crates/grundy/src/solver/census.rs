//! The labels of many heaps at once: in groups, from a law or a table.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::Solver;
use crate::methods::Share;
use crate::planner::Scope;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Heap, Player};
use grundy_tables::table::{Table, Tally};
use grundy_theory::periods::Progression;

/// Cells that are counted between looks at the budget.
const TALLIED_AT_ONCE: usize = 1 << 20;

/// The heaps whose given numbers each lie from `low` to `high`, with defaults for the rest.
#[derive(Clone)]
pub(crate) struct Region {
    pub(crate) low: Int,
    pub(crate) high: Int,
    pub(crate) measure: Measure,
    pub(crate) player: Player,
}

/// Heaps with one label, or with labels that rise evenly.
pub(crate) struct Group {
    /// The given numbers of the earliest heap. With a saltus, the others follow at `stride`.
    pub(crate) first: Heap,
    pub(crate) stride: usize,
    pub(crate) count: Int,
    pub(crate) label: Int,
    pub(crate) saltus: u32,
    /// With a saltus, how many heaps have each of its labels. Where that is not 1, they are not spaced evenly.
    pub(crate) times: Int,
}

impl Region {
    pub(crate) fn size(&self, numbers: usize) -> Int {
        (&self.high - &self.low + 1).max(Int::ZERO).pow(numbers as u32)
    }

    /// Moves to the next heap in lexicographic order; false after the last.
    pub(super) fn advance(&self, given: &mut [Int]) -> bool {
        let Some(turning) = given.iter().rposition(|number| *number < self.high) else {
            return false;
        };
        given[turning] = &given[turning] + 1;
        given[turning + 1..].fill(self.low.clone());
        true
    }
}

impl Solver {
    /// Works towards knowing all of a region at once; false if that is not to be had.
    pub(super) fn survey(&mut self, region: &Region, meter: &Meter) -> Fallible<bool> {
        let numbers = self.program.fields.given();
        let mut corner: Heap = smallvec::smallvec![region.high.clone(); numbers];
        self.complete(&mut corner, meter)?;
        corner.iter_mut().for_each(|number| *number = number.clone().max(Int::ZERO));
        let (size, player, has_values) =
            (region.size(numbers), self.side(region.player), self.has_values());
        let is_dense = &size * 1000 >= (&region.high + 1).pow(numbers as u32) || size > 1_000_000;
        let Some(planner) = self.planner.as_mut().filter(|planner| {
            is_dense && !self.has_cycles && (has_values || !planner.shape.splits)
        }) else {
            return Ok(false);
        };
        let scope = Scope::AllBelow(size.saturating_u64());
        let label = planner.compete(region.measure, &corner, player, scope, meter);
        Ok(self.unless_cyclic(label)?.flatten().is_some())
    }

    /// Gives a checkpoint to the first method that keeps a table for this measure.
    pub(crate) fn resume(
        &mut self,
        measure: Measure,
        params: BTreeMap<String, String>,
        path: &Path,
        meter: &Meter,
    ) -> Fallible<()> {
        let splits = self.planner.as_ref().is_some_and(|planner| planner.shape.splits);
        let measure = if splits && self.has_values() { Measure::Grundy } else { measure };
        let game = json!({
            "rules": self.program.source.text,
            "params": params,
            "play": if self.misere { "misere" } else { "normal" },
            "entries": if measure == Measure::Grundy { "values" } else { "outcomes" },
        });
        self.planner.as_mut().map(|planner| planner.open(measure, meter)).transpose()?;
        let Some(table) = self.tables().find(|(of, _)| *of == measure) else {
            let fault =
                Fault::new("no method keeps a table of this game, so there is nothing to save");
            return Err(fault
                .help("leave out the checkpoint; --explain says why each method declined")
                .into());
        };
        table.1.resume(path, game, meter)
    }

    pub(crate) fn save(&mut self) -> Fallible<()> {
        self.tables().try_for_each(|(_, table)| table.save())
    }

    fn tables(&mut self) -> impl Iterator<Item = (Measure, &mut Table)> {
        let entries = self.planner.iter_mut().flat_map(|planner| &mut planner.entries);
        entries.filter_map(|entry| Some((entry.measure, entry.method.as_mut()?.table_mut()?)))
    }

    /// Visits groups that hold each heap of a region once. Of those with one label and no saltus,
    /// the group with the earliest heap need not come first.
    pub(crate) fn each_group(
        &mut self,
        region: &Region,
        meter: &Meter,
        visit: &mut dyn FnMut(Group) -> Fallible<()>,
    ) -> Fallible<()> {
        if region.low > region.high {
            return Ok(());
        }
        let is_surveyed = self.survey(region, meter)?;
        let (numbers, player) = (self.program.fields.given(), self.side(region.player));
        let mut corner: Heap = smallvec::smallvec![region.high.clone(); numbers];
        self.complete(&mut corner, meter)?;
        if let Some(planner) = self.planner.as_ref().filter(|planner| {
            is_surveyed
                && planner.form.defaults.iter().flatten().all(|default| default.as_int().is_some())
        }) {
            let measured = |label: Int| {
                if region.measure == Measure::Outcome { label.min(Int::ONE) } else { label }
            };
            let mut visit = |group: Group| visit(Group { label: measured(group.label), ..group });
            let table = planner.table(region.measure);
            if let Some(table) = table.filter(|table| table.holds(&corner)) {
                return table_groups(table, region, &corner, numbers, player, meter)?
                    .into_iter()
                    .try_for_each(visit);
            }
            if let Some(sequence) =
                planner.sequence(region.measure, &corner, player).filter(|_| numbers == 1)
            {
                // A long preperiod is quicker to count in the table that it came from.
                let mut low = region.low.clone();
                if let Some(table) = table
                    .filter(|table| corner.len() == 1 && table.holds(std::slice::from_ref(&low)))
                {
                    low = table.filled().into();
                    let start = Region { high: &low - 1, ..region.clone() };
                    table_groups(table, &start, &corner, 1, player, meter)?
                        .into_iter()
                        .try_for_each(&mut visit)?;
                }
                return sequence.progressions(&low, &region.high).try_for_each(|terms| {
                    meter.tick(200)?;
                    groups_of(terms, region.measure).try_for_each(&mut visit)
                });
            }
            if let Some(shares) = planner.shares(region.measure, &region.low, &region.high) {
                return shares.into_iter().try_for_each(|Share { label, labels, each, first }| {
                    let (count, saltus, times) =
                        if labels == 1 { (each, 0, Int::ONE) } else { (labels, 1, each) };
                    visit(Group {
                        first: smallvec::smallvec![first],
                        stride: 1,
                        count,
                        label,
                        saltus,
                        times,
                    })
                });
            }
            if let Some(theorem) =
                planner.theorem(region.measure).filter(|_| numbers == corner.len())
                && let Some(census) = theorem.census(player, &region.low, &region.high, meter)?
            {
                return census.into_iter().try_for_each(|(label, first, count)| {
                    visit(Group {
                        first: first.into(),
                        stride: 1,
                        times: Int::ONE,
                        count,
                        label: label.into(),
                        saltus: 0,
                    })
                });
            }
        }
        self.each_row(region, meter, |heap, label| {
            visit(Group {
                first: heap.into(),
                stride: 1,
                times: Int::ONE,
                count: Int::ONE,
                label,
                saltus: 0,
            })
            .map(|()| true)
        })
    }
}

/// As outcomes, rising values may start with a loss and then win for ever.
fn groups_of(terms: Progression, measure: Measure) -> impl Iterator<Item = Group> {
    let Progression { first, stride, count, term, saltus } = terms;
    let group = |first: Int, count: Int, label: Int, saltus: u32| Group {
        first: smallvec::smallvec![first],
        stride,
        times: Int::ONE,
        count,
        label,
        saltus,
    };
    if measure == Measure::Grundy || saltus == 0 {
        return [Some(group(first, count, term, saltus)), None].into_iter().flatten();
    }
    let later = (count > 1).then(|| group(&first + Int::from(stride), count - 1, Int::ONE, 0));
    [Some(group(first, Int::ONE, term, 0)), later].into_iter().flatten()
}

/// One group for each label.
fn table_groups(
    table: &Table,
    region: &Region,
    corner: &[Int],
    numbers: usize,
    player: Player,
    meter: &Meter,
) -> Fallible<Vec<Group>> {
    let (grid, mut tally) = (table.grid(), vec![]);
    let (length, stride) =
        ((&region.high - &region.low + 1).saturating_u64() as usize, grid.strides()[numbers - 1]);
    let mut heap: Heap = corner.into();
    heap[..numbers].fill(region.low.clone());
    loop {
        let first = grid.cell(heap.iter().map(Int::to_usize)).unwrap_or(0);
        for done in (0..length).step_by(TALLIED_AT_ONCE) {
            let count = TALLIED_AT_ONCE.min(length - done);
            table.tally((first + done * stride, count, stride), player, &mut tally);
            meter.tick(count as u64)?;
        }
        if !region.advance(&mut heap[..numbers - 1]) {
            break;
        }
    }
    let group = |(label, Tally { count, first }): (usize, Tally)| {
        let first = grid.heap(first)[..numbers].iter().map(|&number| number.into()).collect();
        Group {
            first,
            stride: 1,
            times: Int::ONE,
            count: count.into(),
            label: label.into(),
            saltus: 0,
        }
    };
    meter.reserve((tally.len() * size_of::<Group>()) as u64)?;
    Ok(tally.into_iter().enumerate().filter(|(_, entry)| entry.count > 0).map(group).collect())
}
