//! The labels of a region's heaps one by one, in order.

use super::{Region, Solver};
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::task::Measure;
use grundy_rules::typed::Heap;
use grundy_theory::periods::MISSING;

/// Labels that are copied between looks at the budget.
const LINE: u64 = 4096;

/// What is known from some heap on.
pub(crate) enum Labels<'a> {
    /// That heap's own.
    One(Int),
    /// For heaps whose last number counts up from this, with `u32::MAX` where there is none.
    Line(i64, &'a [u32]),
}

type Visitor<'a> = dyn FnMut(&[Int], Labels) -> Fallible<bool> + 'a;

impl Solver {
    /// Visits the heaps of a region that exist, in order, as soon as each is known.
    pub(crate) fn each_row(
        &mut self,
        region: &Region,
        meter: &Meter,
        mut visit: impl FnMut(&[Int], Int) -> Fallible<bool>,
    ) -> Fallible<()> {
        self.each_line(region, meter, &mut |first, labels| {
            let (start, labels) = match labels {
                Labels::One(label) => return visit(first, label),
                Labels::Line(start, labels) => (start, labels),
            };
            let (mut heap, last) = (first.to_vec(), first.len() - 1);
            for (size, &label) in (start..).zip(labels).filter(|(_, label)| **label != MISSING) {
                heap[last] = size.into();
                if !visit(&heap, i64::from(label).into())? {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    /// Copies the labels that a table or a law holds from this heap on, along its last number.
    fn copy_line(
        &self,
        region: &Region,
        heap: &[Int],
        labels: &mut Vec<u32>,
        meter: &Meter,
    ) -> Option<i64> {
        let (planner, player) = (self.planner.as_ref()?, self.side(region.player));
        let last = heap.last().filter(|_| heap.len() == self.program.fields.len())?;
        let start = last.to_i64().filter(|start| *start < i64::MAX / 2)?;
        let most = (&region.high - last + 1).saturating_u64().min(LINE) as usize;
        labels.clear();
        match planner.table(region.measure).filter(|table| table.holds(heap)) {
            Some(table) => {
                meter.count("rows from a table");
                table.copy_line(heap, most, player, labels);
            }
            None if heap.len() == 1 => {
                planner.sequence(region.measure, heap, player)?.copy_terms(last, most, labels);
                meter.count("rows from a law");
            }
            None => {}
        }
        if region.measure == Measure::Outcome {
            labels
                .iter_mut()
                .for_each(|it| *it = if *it == MISSING { MISSING } else { 1.min(*it) });
        }
        (!labels.is_empty()).then_some(start)
    }

    pub(crate) fn each_line(
        &mut self,
        region: &Region,
        meter: &Meter,
        visit: &mut Visitor,
    ) -> Fallible<()> {
        let numbers = self.program.fields.given();
        let total = region.size(numbers).saturating_u64();
        let mut given: Heap = smallvec::smallvec![region.low.clone(); numbers];
        let (mut turn, mut done, mut line) = (Some(20 * MILLISECOND), 0u64, vec![]);
        while done < total {
            // The first row takes the long way, which refuses a table that does not fit.
            if let Some(start) =
                self.copy_line(region, &given, &mut line, meter).filter(|_| done > 0)
            {
                if !visit(&given, Labels::Line(start, &line))? {
                    break;
                }
                given[numbers - 1] = (start + line.len() as i64 - 1).into();
                meter.tick(20 * line.len() as u64)?;
                done += line.len() as u64;
                if turn.is_none() {
                    meter.report(done, total);
                }
                region.advance(&mut given);
                continue;
            }
            let mut heap = given.clone();
            if self.complete(&mut heap, meter)? {
                let mut label =
                    self.known(region.measure, &heap, region.player).filter(|_| done > 0);
                while let (None, Some(ticks)) = (&label, turn) {
                    let surveyed = meter.attempt(ticks, || self.survey(region, meter))?;
                    turn = surveyed.is_none().then_some(ticks + ticks / 4);
                    let is_under_way = self
                        .planner
                        .as_ref()
                        .is_some_and(|planner| planner.table(region.measure).is_some());
                    label =
                        self.known(region.measure, &heap, region.player).filter(|_| is_under_way);
                }
                let label = label
                    .map_or_else(|| self.entry(region.measure, &heap, region.player, meter), Ok)?;
                if !visit(&given, Labels::One(label))? {
                    break;
                }
            }
            meter.tick(30)?;
            done += 1;
            if turn.is_none() && done % LINE == 0 {
                meter.report(done, total);
            }
            region.advance(&mut given);
        }
        Ok(())
    }
}
