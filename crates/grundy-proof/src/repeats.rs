//! A window of labels that comes again, in a game that removes a bounded number of tokens.
//!
//! If no move removes more than w, and the rules see the size only through its residue, then a row of
//! labels follows from that residue and the w rows before it. So once both have come again, everything
//! repeats for as long as the rules stay the same. At a threshold, a new table starts from the window.

use std::sync::Arc;

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_base::stored::Decimal;
use grundy_rules::shape::{Row, shifted, window_width};
use grundy_rules::task::{Tabulation, Task};
use grundy_rules::typed::Player;
use grundy_theory::grid::Grid;
use grundy_theory::periods::{Cycle, MISSING};
use serde::{Deserialize, Serialize};

use crate::lanes::CheckedLanes;
use crate::proved::Grounds;
use crate::{Law, Proved};

/// The longest window. Four of them in a table take half a gigabyte.
pub const MAX_WIDTH: usize = 1 << 27;

/// The claim that the window before the size `at` is the window `period` sizes earlier, and that the
/// rules repeat with that period from there until just before `until`. It is a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repeat {
    pub at: Decimal,
    pub period: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Decimal>,
}

pub struct Repeats {
    width: usize,
    lanes: CheckedLanes,
}

impl Repeats {
    pub fn new(task: &Task, row: Row, meter: &Meter) -> Fallible<Repeats> {
        let width = window_width(&task.form, row.axis(), meter).and_then(|width| width.to_usize());
        let Some(width) = width.filter(|&width| width <= MAX_WIDTH && !task.shape.splits) else {
            return decline("no window of earlier labels decides the next");
        };
        Ok(Repeats { width, lanes: CheckedLanes::new(task, row, Grounds::Repeats(vec![])) })
    }

    pub fn proved(&self) -> &Proved<Law> {
        &self.lanes.0
    }

    pub fn row(&self) -> &Row {
        &self.lanes.row
    }

    /// The first size that is not covered, unless all are.
    pub fn frontier(&self) -> Option<&Int> {
        self.lanes.frontier()
    }

    /// The size of the first row of the next table.
    pub fn base(&self) -> Int {
        self.frontier()
            .map_or(Int::ZERO, |frontier| (frontier - Int::from(self.width)).max(Int::ZERO))
    }

    /// The next table, which `empty` makes, with the last window that is covered in it.
    pub fn table<T: Tabulation + ?Sized>(
        &self,
        empty: impl FnOnce(&Task, Grid) -> Fallible<Box<T>>,
        meter: &Meter,
    ) -> Fallible<Box<T>> {
        let (mut task, mut size) = (self.proved().task.clone(), self.base());
        if size.is_positive() {
            task.form = Arc::new(shifted(&task.form, self.row().axis(), &size));
        }
        let mut table = empty(&task, self.row().grid())?;
        while self.frontier().is_some_and(|frontier| size < *frontier) {
            meter.tick(30 * self.lanes.all.len() as u64)?;
            for lanes in self.lanes.all.chunks(task.form.players().len()) {
                let labels = lanes.iter().map(|lane| lane.get(&size));
                let labels = labels
                    .map(|label| label.map_or(MISSING, |label| label.saturating_u64() as u32));
                table.preload(&labels.collect::<Vec<_>>(), meter)?;
            }
            size = size + 1;
        }
        Ok(table)
    }

    /// Checks a repeat against the table that [`Repeats::table`] gave last, and covers its sizes.
    pub fn accept<T: Tabulation + ?Sized>(
        &mut self,
        repeat: Repeat,
        table: &mut T,
        meter: &Meter,
    ) -> Fallible<()> {
        let Repeat { at: Decimal(at), period, until } = &repeat;
        let (form, base, cells) =
            (self.proved().task.form.clone(), self.base(), self.row().cells());
        let (first, until) = (at - Int::from(*period), until.as_ref().map(|until| until.0.clone()));
        let row_of =
            |size: &Int| (size - &base).to_usize().filter(|&row| row <= Grid::MAX_CELLS / cells);
        let (Some(covered), Some(start), Some(end)) =
            (self.frontier().and_then(row_of), row_of(&first), row_of(at))
        else {
            return decline("its repeat lies outside any table");
        };
        if *period == 0
            || start < covered.max(self.width)
            || until.as_ref().is_some_and(|until| until < at)
        {
            return decline("its repeats are out of order");
        }
        let modulus =
            self.row().modulus(&form, &first, until.as_ref().map(|until| until - 1), meter);
        if !modulus.is_some_and(|modulus| period.is_multiple_of(modulus)) {
            return decline(format!(
                "the rules do not repeat every {period} heaps from {}",
                first.brief()
            ));
        }
        table.fill_to(end * cells, meter)?;
        meter.tick((end * self.lanes.all.len()) as u64)?;
        let comes_again = |&player: &Player| {
            let mut window = (start - self.width) * cells..start * cells;
            window.all(|cell| table.get(cell, player) == table.get(cell + period * cells, player))
        };
        if !form.players().iter().all(comes_again) {
            return decline(format!(
                "the window before size {} does not come again",
                first.brief()
            ));
        }
        meter.reserve(4 * (end * self.lanes.all.len()) as u64)?;
        let players = form.players();
        for (place, lane) in self.lanes.all.iter_mut().enumerate() {
            let (cell, player) = (place / players.len(), players[place % players.len()]);
            let terms = |rows: std::ops::Range<usize>| {
                Cycle::of(rows.map(|row| table.get(row * cells + cell, player)))
            };
            lane.extend(terms(covered..start), Some(first.clone()));
            lane.extend(terms(start..end), until.clone());
        }
        if let Grounds::Repeats(repeats) = &mut self.lanes.0.grounds {
            repeats.push(repeat);
        }
        Ok(())
    }
}
