//! A fixed set of amounts, pushed forward: each heap marks the heaps that can move to it.
//!
//! There is a row of marks for each value. A dense set is marked as one shifted bitmap, 256 heaps to
//! an instruction. When only outcomes are wanted, only the losing heaps mark anything.

use super::{Kernel, MAX_BIT_SETS, Row, View, fill_alone};
use crate::table::sweep::Cells;
use grundy_base::budget::{Meter, Ticks};
use grundy_base::stop::{Fallible, decline};
use grundy_theory::periods::MISSING;

/// Whether marking the whole span beats visiting each amount.
pub(super) fn is_dense(amounts: &[usize]) -> bool {
    amounts.last().is_some_and(|&largest| largest <= 48 * amounts.len())
}

/// The marks of this many cells stay in the first cache.
const SEGMENT: usize = 1 << 17;

/// So many amounts beyond a segment would miss the cache with every mark.
const MANY_FAR: usize = 1000;

pub(super) struct Marking {
    amounts: Vec<usize>,
    /// AmountsByResidue that are marked a segment at a time, each with the first loser that it has not met.
    far: Vec<(usize, usize)>,
    losers: Vec<usize>,
    /// For a dense set, its bitmap shifted by 0 to 7 places.
    bitmaps: Vec<Vec<u8>>,
    losers_only: bool,
    horizon: usize,
    /// Bit `cell - base` of row v says that the cell has an option of value v.
    rows: Vec<Vec<u8>>,
    base: usize,
    /// The rows move up once the cell is this far past the base.
    lag: usize,
    row_bytes: usize,
    cell: usize,
    outgrown: bool,
}

impl Marking {
    pub(super) fn new(
        mut amounts: Vec<usize>,
        horizon: usize,
        losers_only: bool,
        meter: &Meter,
    ) -> Marking {
        let (segment, many_far) = meter.tuning().pick((SEGMENT, MANY_FAR), (1 << 13, 8));
        let near = amounts.partition_point(|&amount| amount < segment);
        let mut far = vec![];
        if losers_only && !is_dense(&amounts) && near > 0 && amounts.len() - near >= many_far {
            meter.count("far marks");
            far.extend(amounts.drain(near..).map(|amount| (amount, 0)));
        }
        let largest = amounts.last().copied().unwrap_or(0);
        let bitmap = |shift: usize| {
            let mut bytes = vec![0u8; largest / 8 + 2];
            amounts
                .iter()
                .for_each(|amount| bytes[(amount + shift) / 8] |= 1 << ((amount + shift) % 8));
            bytes
        };
        let bitmaps = if is_dense(&amounts) { (0..8).map(bitmap).collect() } else { vec![] };
        let lag = if far.is_empty() { largest.max(4096).next_multiple_of(8) } else { segment };
        // The odd length keeps the same place in different rows out of the same cache set.
        let row_bytes = (lag + largest).min(horizon) / 8 + 67;
        Marking {
            amounts,
            far,
            losers: vec![],
            bitmaps,
            losers_only,
            horizon,
            rows: vec![],
            base: 0,
            lag,
            row_bytes,
            cell: 0,
            outgrown: false,
        }
    }

    #[inline(never)]
    fn move_up(&mut self) -> Ticks {
        for row in &mut self.rows {
            row.copy_within(self.lag / 8.., 0);
            row[self.row_bytes - self.lag / 8..].fill(0);
        }
        self.base += self.lag;
        let (Some(row), mut marks) = (self.rows.first_mut(), 0) else { return 0 };
        let (row, base, end) = (row.as_mut_slice(), self.base, self.base + self.lag);
        for (amount, next) in self.far.iter_mut().take_while(|(amount, _)| *amount < end) {
            let (amount, before) = (*amount, marks);
            for loser in self.losers[*next..].iter().take_while(|&loser| loser + amount < end) {
                let place = loser + amount - base;
                row[place / 8] |= 1 << (place % 8);
                marks += 1;
            }
            *next += marks - before;
        }
        marks as Ticks
    }
}

impl Kernel for Marking {
    #[inline(always)]
    fn enter(&mut self, cell: usize, _: &[i64], _: View, _: &Meter) -> Fallible<Ticks> {
        if self.outgrown {
            return decline("the values are too many for bit sets");
        }
        self.cell = cell;
        if cell - self.base >= self.lag {
            return Ok(self.move_up());
        }
        Ok(self.rows.len() as u64 / 2)
    }

    #[inline(always)]
    fn gap(&mut self, from: u32) -> u32 {
        if self.losers_only && from == 1 {
            // Winning heaps mark nothing, but any heap that holds an amount has some option.
            return 1 + u32::from(self.amounts.first().is_some_and(|&least| least <= self.cell));
        }
        let place = self.cell - self.base;
        from + self
            .rows
            .iter()
            .skip(from as usize)
            .take_while(|row| row[place / 8] >> (place % 8) & 1 == 1)
            .count() as u32
    }

    #[inline(always)]
    fn leave(&mut self, cell: usize, label: u32) -> Ticks {
        if label == MISSING || (self.losers_only && label != 0) {
            return 0;
        }
        if label as usize >= self.rows.len() {
            self.outgrown = label as usize >= MAX_BIT_SETS;
            if self.outgrown {
                return 0;
            }
            self.rows.resize_with(label as usize + 1, || vec![0; self.row_bytes]);
        }
        if !self.far.is_empty() {
            self.losers.push(cell);
        }
        let (row, place, left) =
            (self.rows[label as usize].as_mut_slice(), cell - self.base, self.horizon - cell);
        if let Some(bitmap) = self.bitmaps.get(place % 8) {
            let bitmap = &bitmap[..bitmap.len().min(left / 8 + 2)];
            row[place / 8..].iter_mut().zip(bitmap).for_each(|(marks, bits)| *marks |= bits);
            return 2 + bitmap.len() as u64 / 64;
        }
        while self.amounts.len() > 1 && self.amounts.pop_if(|amount| *amount >= left).is_some() {}
        let amounts = self.amounts.iter().filter(|&&amount| amount < left);
        amounts.for_each(|amount| row[(place + amount) / 8] |= 1 << ((place + amount) % 8));
        self.amounts.len() as u64
    }

    fn fill_row(&mut self, row: &Row, cells: &mut Cells, meter: &Meter) -> Fallible<()> {
        fill_alone(self, row, cells, meter)
    }

    fn is_outgrown(&self) -> bool {
        self.outgrown
    }
}
