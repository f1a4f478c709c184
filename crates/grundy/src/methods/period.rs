//! Periods of games that remove a bounded number of tokens.
//!
//! A row holds the labels of one heap size: for both players, and for every value of the heap's
//! other numbers. Where the rules see the size only through its residue, a row depends only on that
//! residue and the `width` rows before it. Once both repeat, everything repeats as far as the rules
//! stay the same, so one repeat is a proof. At a threshold, the search starts again from the window.

use std::sync::Arc;

use super::{Finding, Method};
use crate::proof::Labelling;
use crate::proof::certificate::Proof;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{minus, plus, substitute};
use grundy_rules::lower::{Form, Interval, Leaves};
use grundy_rules::shape::{axes_from, closed_box, greatest, residue_modulus};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Expr, Player};
use grundy_tables::table::{Plan, Table};
use grundy_theory::grid::Grid;
use grundy_theory::periods::{Cycle, MISSING, Sequence};
use grundy_theory::{FARTHEST, last_true, last_true_by_digits};

const MAX_WIDTH: usize = 1 << 27;
const MAX_ROW: usize = 1 << 14;

/// Rules that have not settled after this many rows, and as many windows as they span, never will.
const PATIENCE: usize = 1 << 14;

pub(crate) struct PeriodSearch {
    task: Task,
    /// The number that moves lower, and the most that one move takes from it.
    axis: usize,
    width: usize,
    /// One row: the heap's other numbers.
    row: Option<Grid>,
    /// For each cell of a row, then each player.
    lanes: Vec<Sequence>,
    /// The table since the last threshold. Its first row is for the size `base`.
    table: Option<Table>,
    base: Int,
    /// How many rows the next look for a repeat will have.
    rows: usize,
    last_period: usize,
}

pub(super) fn start(task: &Task, meter: &Meter) -> Fallible<Box<dyn Method>> {
    let form = &task.form;
    if form.program.fields.has_lists() || task.shape.splits {
        return decline(
            "a move can leave several heaps, so no window of earlier values decides the next",
        );
    }
    let heaps = form.existing(meter);
    let width = |axis: usize| {
        let mut others = vec![Some(Int::ZERO); form.arity()];
        others[axis] = None;
        let removals =
            form.rules.iter().filter_map(|rule| Some((rule, rule.single()?, rule.scope(&heaps)?)));
        let width = removals
            .map(|(rule, result, scope)| {
                greatest(&minus(Expr::var(axis), result[axis].clone()), rule, &scope)
            })
            .try_fold(Int::ONE, |width, removal| Some(width.max(removal?)))?;
        closed_box(form, &mut others, meter).then_some((axis, width))
    };
    let Some((axis, width)) = (0..form.arity().min(4)).find_map(width) else {
        return decline(if form.arity() == 1 {
            "there is no bound on what a move removes"
        } else {
            "no number falls by bounded steps while the others stay small"
        });
    };
    let Some(width) = width.to_usize().filter(|&width| width <= MAX_WIDTH) else {
        return decline(format!(
            "a move removes up to {}, which is too long a window",
            width.brief()
        ));
    };
    Ok(Box::new(PeriodSearch {
        task: task.clone(),
        axis,
        width,
        row: None,
        lanes: vec![],
        table: None,
        base: Int::ZERO,
        rows: 0,
        last_period: 0,
    }))
}

/// The same game with `base` taken off one number of every heap.
fn shifted(form: &Form, axis: usize, base: &Int) -> Form {
    let shift =
        |expr: &Expr, slot: usize| substitute(expr, slot, &plus(Expr::var(slot), base.clone()));
    let mut shifted = Form {
        require: shift(&form.require, axis),
        require_probe: shift(&form.require_probe, form.probe + axis),
        ..form.clone()
    };
    shifted.endings.iter_mut().for_each(|ending| ending.condition = shift(&ending.condition, axis));
    for rule in &mut shifted.rules {
        *rule = rule.map(|expr| shift(expr, axis));
        if let Leaves::Parts(parts) = &mut rule.result {
            parts
                .iter_mut()
                .for_each(|part| part.numbers[axis] = plus(part.numbers[axis].clone(), -base));
        }
    }
    shifted
}

impl PeriodSearch {
    fn players(&self) -> usize {
        self.task.form.players().len()
    }

    #[inline]
    fn cell_in_row(&self, heap: &[Int]) -> Option<usize> {
        self.row.as_ref()?.cell(
            heap.iter()
                .enumerate()
                .map(|(axis, number)| if axis == self.axis { Some(0) } else { number.to_usize() }),
        )
    }

    /// Starts again with rows that hold the heap's other numbers.
    fn widen_rows(&mut self, heap: &[Int], meter: &Meter) -> Fallible<()> {
        let bound = |(axis, number): (usize, &Int)| {
            let before = self.row.as_ref().map_or(0, |row| row.extents()[axis]);
            (axis != self.axis).then(|| {
                number.clone().max(Int::from(if *number < before as i64 {
                    before - 1
                } else {
                    3 * before / 2
                }))
            })
        };
        let mut bounds: Vec<Option<Int>> = heap.iter().enumerate().map(bound).collect();
        let extent =
            |bound: &Option<Int>| bound.as_ref().map_or(Some(1), |bound| (bound + 1).to_usize());
        let fits = |bounds: &[Option<Int>]| {
            Grid::new(
                bounds.iter().map(extent).collect::<Option<_>>()?,
                axes_from(self.axis, heap.len()),
            )
            .filter(|row| row.cells() <= MAX_ROW)
        };
        let row = if fits(&bounds).is_some() && closed_box(&self.task.form, &mut bounds, meter) {
            fits(&bounds)
        } else {
            None
        };
        let Some(row) = row else { return decline("the heap's other numbers are not small") };
        self.lanes = vec![Sequence::default(); row.cells() * self.players()];
        (self.row, self.table) = (Some(row), None);
        Ok(())
    }

    /// A table that starts with the last window that is known.
    fn restart(&mut self, row: &Grid, meter: &Meter) -> Fallible<Table> {
        let frontier = self.lanes[0].end().cloned().unwrap_or_default();
        let base = (&frontier - Int::from(self.width)).max(Int::ZERO);
        let Task { form, shape, measure } = &self.task;
        let form =
            if base.is_zero() { form.clone() } else { Arc::new(shifted(form, self.axis, &base)) };
        let mut table = Table::new(
            &form,
            shape,
            *measure,
            Plan::choose(&form, meter),
            row.clone(),
            meter.tuning(),
        );
        let mut size = base.clone();
        while size < frontier {
            meter.tick(30 * self.lanes.len() as u64)?;
            for lanes in self.lanes.chunks(self.players()) {
                let labels: Vec<u32> = lanes
                    .iter()
                    .map(|lane| {
                        lane.get(&size).map_or(MISSING, |label| label.saturating_u64() as u32)
                    })
                    .collect();
                table.preload(&labels, meter)?;
            }
            size = size + 1;
        }
        (self.base, self.rows) = (base, (4 * self.width).max(32));
        Ok(table)
    }

    /// The modulus on the sizes from `first` to `last`, if the rules have one there.
    fn modulus(&self, first: &Int, last: Option<Int>, row: &Grid, meter: &Meter) -> Option<usize> {
        let mut heaps = self.task.form.all_heaps(meter);
        row.extents()
            .iter()
            .enumerate()
            .for_each(|(axis, &extent)| heaps.set(axis, Interval::between(0, extent - 1)));
        heaps.set(self.axis, Interval::new(Some(first.clone()), last));
        residue_modulus(&self.task.form, self.axis, &heaps)
            .and_then(|modulus| usize::try_from(modulus).ok())
    }

    /// Fills more rows, and jumps ahead if they repeat. It looks at no size above `limit`.
    fn step(&mut self, limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        let Some(row) = self.row.clone() else { return Ok(()) };
        let mut table = match self.table.take() {
            Some(table) => table,
            None => self.restart(&row, meter)?,
        };
        let stepped = self.search(&mut table, &row, limit, meter);
        if !matches!(stepped, Ok(true)) {
            self.table = Some(table);
        }
        stepped.map(drop)
    }

    fn search(
        &mut self,
        table: &mut Table,
        row: &Grid,
        limit: Option<&Int>,
        meter: &Meter,
    ) -> Fallible<bool> {
        let allowed =
            limit.map_or(usize::MAX, |limit| (limit - &self.base + 1).saturating_u64() as usize);
        let (rows, settled) = (
            self.rows.min(allowed),
            self.lanes[0].end().map_or(0, |end| (end - &self.base).saturating_u64() as usize),
        );
        if rows > table.grid().extents()[self.axis] {
            table.lengthen(rows);
        }
        table.fill(rows * row.cells(), meter)?;
        let size = |row: usize| &self.base + Int::from(row);
        let uniform = |from: usize| self.modulus(&size(from), Some(size(rows)), row, meter);
        // The repeat must lie in the later half, unless these are all the rows that there will be.
        let mut from = rows / 2;
        if rows == allowed && uniform(rows).is_some() {
            from = rows
                - last_true(&Int::ZERO, &rows.into(), |back| {
                    meter.tick(0).map(|()| uniform(rows - back.saturating_u64() as usize).is_some())
                })?
                .saturating_u64() as usize;
        }
        let (from, modulus) = (from.max(self.width).max(settled), uniform(from));
        let period = match modulus {
            Some(modulus) => self.repeat(table, row.cells(), from..rows, modulus, meter)?,
            None if rows > PATIENCE + 16 * self.width => {
                return decline("the rules depend on more of a heap than its residue");
            }
            None => None,
        };
        let Some(period) = period else {
            meter.tick(0)?;
            if rows == allowed {
                return decline("no window repeats among the heaps that may be looked at");
            }
            self.rows = (rows + rows / 2).max(modulus.map_or(0, |modulus| 2 * modulus + 2));
            return Ok(false);
        };
        let first = size(rows - period);
        let keeps = |last: Option<Int>| {
            self.modulus(&first, last, row, meter)
                .is_some_and(|modulus| period.is_multiple_of(modulus))
        };
        let mut end = None;
        if !keeps(None) {
            let holds = |last: &Int| meter.tick(0).map(|()| keeps(Some(last.clone())));
            end = Some(last_true_by_digits(&size(rows - 1), holds)? + 1);
        }
        meter.tick((rows * self.lanes.len()) as u64)?;
        meter.reserve(4 * (rows * self.lanes.len()) as u64)?;
        let players = self.players();
        for (place, lane) in self.lanes.iter_mut().enumerate() {
            let terms = |rows: std::ops::Range<usize>| {
                Cycle::of(rows.map(|at| {
                    table.get(at * row.cells() + place / players, Player::BOTH[place % players])
                }))
            };
            lane.extend(terms(settled..rows - period), Some(first.clone()));
            lane.extend(terms(rows - period..rows), end.clone());
        }
        self.last_period = period;
        Ok(true)
    }

    /// The least multiple of `modulus` by which the last window repeats one that ends within `rows`.
    fn repeat(
        &self,
        table: &Table,
        cells: usize,
        rows: std::ops::Range<usize>,
        modulus: usize,
        meter: &Meter,
    ) -> Fallible<Option<usize>> {
        const BASE: u64 = 0x9e37_79b9_7f4a_7c15;
        if rows.len() < modulus {
            return Ok(None);
        }
        let players = self.task.form.players();
        let labels = |row: usize| {
            (row * cells..(row + 1) * cells)
                .flat_map(|cell| players.iter().map(move |&player| table.get(cell, player)))
        };
        let digest = |row: usize| {
            labels(row).fold(1u64, |digest, label| {
                (digest ^ u64::from(label)).wrapping_mul(BASE).rotate_left(29)
            })
        };
        // A rolling hash finds candidates in linear time; only a comparison accepts one.
        let window = |end: usize| end - self.width..end;
        let wanted = window(rows.end)
            .rev()
            .fold(0u64, |hash, row| hash.wrapping_mul(BASE).wrapping_add(digest(row)));
        let (mut hash, top) = (wanted, BASE.wrapping_pow(self.width as u32));
        for end in rows.clone().rev() {
            meter.tick(4 * self.lanes.len() as u64)?;
            hash = hash
                .wrapping_mul(BASE)
                .wrapping_add(digest(end - self.width))
                .wrapping_sub(digest(end).wrapping_mul(top));
            let period = rows.end - end;
            if hash == wanted
                && period.is_multiple_of(modulus)
                && window(end).flat_map(labels).eq(window(rows.end).flat_map(labels))
            {
                return Ok(Some(period));
            }
        }
        Ok(None)
    }

    fn prepare(&mut self, heap: &[Int], meter: &Meter) -> Fallible<()> {
        if self.cell_in_row(heap).is_none() { self.widen_rows(heap, meter) } else { Ok(()) }
    }
}

impl Method for PeriodSearch {
    fn known(&self, heap: &[Int], player: Player) -> Option<Int> {
        let (cell, size) = (self.cell_in_row(heap)?, &heap[self.axis]);
        self.lanes[cell * self.players() + player as usize].get(size).or_else(|| {
            let (table, cells) = (self.table.as_ref()?, self.lanes.len() / self.players());
            let cell = (size - &self.base)
                .to_usize()?
                .checked_mul(cells)?
                .checked_add(cell)
                .filter(|&cell| cell < table.filled())?;
            Some(table.get(cell, player)).filter(|&label| label != MISSING).map(Int::from)
        })
    }

    fn work(&mut self, heap: &[Int], player: Player, meter: &Meter) -> Fallible<Int> {
        self.prepare(heap, meter)?;
        loop {
            if let Some(label) = self.known(heap, player) {
                return Ok(label);
            }
            if self.lanes[0].covers(&heap[self.axis]) {
                return Ok(Int::ZERO);
            }
            self.step(None, meter)?;
        }
    }

    fn sequence(&self, heap: &[Int], player: Player) -> Option<&Sequence> {
        Some(
            &self.lanes[self.cell_in_row(heap).filter(|_| self.axis == 0)? * self.players()
                + player as usize],
        )
    }

    fn seek_law(&mut self, heap: &[Int], limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        self.prepare(heap, meter)?;
        while let Some(end) = self.lanes[0].end() {
            if limit.is_some_and(|limit| end > limit) || end.bits() >= FARTHEST {
                return decline("the rules change beyond the heaps that may be looked at");
            }
            self.step(limit, meter)?;
        }
        Ok(())
    }

    fn finding(&self, heap: &[Int], player: Player) -> Option<(Finding, Option<Proof>)> {
        let lane = self.sequence(heap, player).filter(|lane| lane.end().is_none())?;
        let (extents, lanes) = (self.row.as_ref()?.extents().to_vec(), self.lanes.clone());
        Some((
            Finding::Law(Labelling::Sequence(lane.clone())),
            Some(Proof::Windows { axis: self.axis, extents, lanes }),
        ))
    }

    fn reach(&self) -> usize {
        let rows = self
            .table
            .as_ref()
            .filter(|_| self.axis == 0)
            .map_or(0, |table| table.filled() * self.players() / self.lanes.len());
        (&self.base + Int::from(rows)).saturating_u64() as usize
    }

    fn report(&self) -> String {
        let what = if self.task.measure == Measure::Grundy { "values" } else { "outcomes" };
        let (width, period) = (self.width, self.last_period);
        match (&self.table, self.lanes.first().map(Sequence::end)) {
            (_, Some(None)) => format!(
                "no move removes more than {width}, the rules repeat every {period} heaps, and so does a window of {width} {what}"
            ),
            (Some(table), _) => {
                let rows = table.filled() * self.players() / self.lanes.len();
                format!(
                    "no window of {width} {what} repeats in the {rows} heaps from {}",
                    self.base.brief()
                )
            }
            (None, end) => format!(
                "windows of {width} {what} repeat between the rules' thresholds, up to heap {}",
                end.flatten().map_or("0".to_owned(), Int::brief)
            ),
        }
    }
}
