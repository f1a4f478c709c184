//! A far larger table of outcomes, for a game whose moves take the same amounts from every heap.
//!
//! The amounts are read off one heap's options, as a few bases, each with any multiples of some
//! steps added. A row of heaps is a row of bits, and the heaps from which such a family of moves
//! reaches a losing one are a shift of earlier rows. So 64 heaps cost a few operations for each
//! family, however many moves they have.
//!
//! That the amounts are so is only a guess, which a small table bears out. Like any other, this
//! table only proposes laws.

use super::Sample;
use super::digits::{Cells, Cube};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::Walker;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::Player;

/// For two, three and four numbers: the side of the heap whose options are read, and the extents
/// of the tables. The largest takes 128 MB.
const SIDES: [usize; 3] = [96, 40, 16];
const EXTENTS: [&[usize]; 3] =
    [&[256, 1024, 4096, 12288, 32768], &[128, 256, 512, 1024], &[64, 128]];
/// Where few heaps of two numbers lose, trials seldom refute a wrong law, and its check costs more
/// than a table of this extent.
const LEAST_IF_SPARSE: usize = 4096;
const MAX_BASES: usize = 64;

/// What a move takes from each number, that along the rows first.
type Amount = Vec<usize>;

/// The moves that take one of the bases, and then each step any number of times.
struct Family {
    bases: Vec<Amount>,
    steps: Vec<Amount>,
}

pub(crate) struct Sieve {
    families: Vec<Family>,
    /// Which of the heap's numbers each axis is.
    axes: Vec<usize>,
    misere: bool,
    /// The last table that was finished.
    extent: usize,
    losing: Vec<u64>,
    filling: Option<Filling>,
}

/// A table that may be only partly filled.
struct Filling {
    extent: usize,
    losing: Vec<u64>,
    /// For each family with steps, the last rows of the heaps that steps lead to a losing one from.
    trails: Vec<Vec<u64>>,
    /// The amounts that stay within a row, as bits.
    along: Vec<u64>,
}

/// Sets each bit that lies `places` above one of `from`.
#[inline]
fn raise(row: &mut [u64], from: &[u64], places: usize) {
    let (Some(row), bits) = (row.get_mut(places / 64..), places % 64) else { return };
    let length = row.len().min(from.len());
    row[..length].iter_mut().zip(from).for_each(|(word, from)| *word |= from << bits);
    if bits > 0 && !row.is_empty() {
        row[1..].iter_mut().zip(from).for_each(|(word, from)| *word |= from >> (64 - bits));
    }
}

/// Splits the amounts that are set in a cube into families; `None` if that takes too many.
fn families(
    taken: &[bool],
    arity: usize,
    side: usize,
    meter: &Meter,
) -> Fallible<Option<Vec<Family>>> {
    let amount = |cell: usize| -> Amount {
        (0..arity as u32).map(|axis| cell / side.pow(axis) % side).collect()
    };
    let cell = |amount: &[usize]| {
        amount.iter().rev().try_fold(0, |cell, &it| (it < side).then(|| cell * side + it))
    };
    let sum = |a: &[usize], b: &[usize], times: usize| -> Amount {
        a.iter().zip(b).map(|(a, b)| a + times * b).collect()
    };
    let mut all: Vec<Amount> = (0..taken.len()).filter(|&it| taken[it]).map(amount).collect();
    all.sort_by_key(|amount| amount.iter().sum::<usize>());
    let (mut families, mut covered) = (Vec::<Family>::new(), vec![false; taken.len()]);
    for base in &all {
        if cell(base).is_none_or(|cell| covered[cell]) {
            continue;
        }
        let (mut steps, mut members) = (vec![], vec![base.clone()]);
        for later in all
            .iter()
            .filter(|it| *it != base && it.iter().zip(base).all(|(a, b)| a >= b))
            .take(200)
        {
            let step: Amount = later.iter().zip(base).map(|(a, b)| a - b).collect();
            meter.tick(100 + 4 * members.len() as u64)?;
            let along = |from: &Amount| -> Vec<Amount> {
                (1..)
                    .map(|times| sum(from, &step, times))
                    .take_while(|it| cell(it).is_some())
                    .collect()
            };
            // A step must show at least three times.
            if members.contains(later) || cell(&sum(base, &step, 3)).is_none() {
                continue;
            }
            let (mut seen, mut more) = (vec![], vec![]);
            let fits = members.iter().all(|member| {
                seen = along(member);
                more.extend(seen.iter().cloned());
                seen.iter().all(|it| cell(it).is_some_and(|cell| taken[cell]))
            });
            meter.tick(100 * more.len() as u64)?;
            if fits {
                members.extend(more);
                members.sort();
                members.dedup();
                steps.push(step);
            }
        }
        members.iter().filter_map(|it| cell(it)).for_each(|cell| covered[cell] = true);
        match families.iter_mut().find(|family| family.steps == steps) {
            Some(family) => family.bases.push(base.clone()),
            None => families.push(Family { bases: vec![base.clone()], steps }),
        }
        if families.iter().map(|family| family.bases.len()).sum::<usize>() > MAX_BASES {
            return Ok(None);
        }
    }
    Ok(Some(families))
}

impl Sieve {
    /// `None` unless the game is of this kind, as far as the sample shows.
    pub(crate) fn new(task: &Task, sample: &Sample, meter: &Meter) -> Fallible<Option<Sieve>> {
        let (form, arity) = (&task.form, sample.arity);
        let is_plain = !form.partisan && !form.has_require() && form.endings.is_empty();
        if task.measure != Measure::Outcome || !is_plain || !(2..=4).contains(&arity) {
            return Ok(None);
        }
        let side = SIDES[arity - 2];
        let (corner, mut amounts) = (vec![Int::from(side - 1); arity], vec![]);
        let only_takes = Walker::new(form).each(&corner, Player::First, meter, &mut |parts| {
            let [(option, _)] = parts else { return Ok(false) };
            let amount = option.iter().map(|number| (side - 1).checked_sub(number.to_usize()?));
            let amount =
                amount.collect::<Option<Amount>>().filter(|it| it.iter().any(|&it| it > 0));
            meter.tick(60)?;
            Ok(amount.map(|amount| amounts.push(amount)).is_some())
        })?;
        if !only_takes {
            return Ok(None);
        }
        // Moves within a row are made heap by heap, so the rows run where there are fewest.
        let within =
            |axis: usize| amounts.iter().filter(|it| it.iter().sum::<usize>() == it[axis]).count();
        let mut axes: Vec<usize> = (0..arity).collect();
        axes.swap(0, (0..arity).min_by_key(|&axis| within(axis)).unwrap_or(0));
        let mut taken = vec![false; side.pow(arity as u32)];
        for amount in &amounts {
            taken[axes.iter().rev().fold(0, |cell, &axis| cell * side + amount[axis])] = true;
        }
        let Some(families) = families(&taken, arity, side, meter)? else { return Ok(None) };
        let mut sieve =
            Sieve { families, axes, misere: form.misere, extent: 0, losing: vec![], filling: None };
        sieve.fill(64, meter)?;
        let fits = sample.cells_below(64).all(|cell| {
            let numbers: Vec<usize> = sample.numbers(cell).collect();
            let own = sieve.axes.iter().rev().fold(0, |cell, &axis| cell * 64 + numbers[axis]);
            sieve.cube().cells.label(own) == sample.labels(Player::First)[cell]
        });
        sieve.extent = 0;
        Ok(fits.then_some(sieve))
    }

    pub(super) fn cube(&self) -> Cube<'_> {
        Cube { arity: self.axes.len(), extent: self.extent, cells: Cells::Losing(&self.losing) }
    }

    /// Which of the heap's numbers an axis of the cube is.
    pub(super) fn number_on(&self, axis: usize) -> usize {
        self.axes[axis]
    }

    pub(crate) fn extent(&self) -> usize {
        self.extent
    }

    /// Whether the table is large enough to learn from.
    pub(crate) fn is_telling(&self) -> bool {
        let losing = || self.losing.iter().map(|word| word.count_ones() as usize).sum::<usize>();
        self.axes.len() > 2 || self.extent >= LEAST_IF_SPARSE || losing() > 8 * self.extent
    }

    /// Makes the table larger, but not beyond `limit`; false if it is as large as it will get. It
    /// can be stopped and called again.
    pub(crate) fn grow(&mut self, limit: Option<&Int>, meter: &Meter) -> Fallible<bool> {
        let arity = self.axes.len();
        let next = EXTENTS[arity - 2].iter().copied().find(|&extent| extent > self.extent);
        let fits = |&extent: &usize| {
            limit.is_none_or(|limit| *limit >= extent as i64 - 1)
                && (self.filling.is_some()
                    || meter.reserve(extent.pow(arity as u32) as u64 / 4).is_ok())
        };
        let Some(extent) = next.filter(fits) else { return Ok(false) };
        self.fill(extent, meter).map(|()| true)
    }

    fn start(&self, extent: usize) -> Filling {
        let (arity, words) = (self.axes.len(), extent / 64);
        let (layer, mut along) = (words * extent.pow(arity as u32 - 2), vec![0; words]);
        let is_along = |amount: &&Amount| amount[1..].iter().all(|&it| it == 0);
        let mut trails = vec![];
        for Family { bases, steps } in &self.families {
            let depth = bases.iter().chain(steps).map(|amount| amount[arity - 1] + 1).max();
            trails.push(vec![0; if steps.is_empty() { 0 } else { layer * depth.unwrap_or(1) }]);
            let mut row = vec![0; words];
            bases.iter().filter(is_along).for_each(|base| raise(&mut row, &[1], base[0]));
            steps.iter().filter(is_along).for_each(|step| repeat(&mut row, step[0]));
            raise(&mut along, &row, 0);
        }
        along.truncate(along.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1));
        Filling { extent, losing: Vec::with_capacity(layer * extent + 1), trails, along }
    }

    fn fill(&mut self, extent: usize, meter: &Meter) -> Fallible<()> {
        if self.filling.is_none() {
            self.filling = Some(self.start(extent));
        }
        let Some(Filling { extent, losing, trails, along }) = &mut self.filling else {
            return Ok(());
        };
        let (extent, arity, words) = (*extent, self.axes.len(), *extent / 64);
        let (mut won, mut trail, mut numbers) = (vec![0; words], vec![0; words], vec![0; arity]);
        let amounts: usize = self.families.iter().map(|it| it.bases.len() + it.steps.len()).sum();
        let mut work = 0;
        for row in losing.len() / words..extent.pow(arity as u32 - 1) {
            meter.tick(((amounts + 2) * (12 + words) + std::mem::take(&mut work)) as u64)?;
            (1..arity).for_each(|axis| numbers[axis] = row / extent.pow(axis as u32 - 1) % extent);
            // The row that an amount leads to, if there is one.
            let below = |amount: &Amount| {
                (1..arity).rev().try_fold(0, |row, axis| {
                    Some(row * extent + numbers[axis].checked_sub(amount[axis])?)
                })
            };
            let kept = |trail: &[u64], row: usize| {
                let first = row * words % trail.len();
                first..first + words
            };
            won.fill(0);
            let mut first_with_move = extent;
            for (Family { bases, steps }, rows) in self.families.iter().zip(trails.iter_mut()) {
                if !steps.is_empty() {
                    trail.fill(0);
                    for step in steps {
                        if let Some(lower) = below(step).filter(|&lower| lower < row) {
                            raise(&mut trail, &rows[kept(rows, lower)], step[0]);
                        }
                    }
                    let own = kept(rows, row);
                    rows[own].copy_from_slice(&trail);
                }
                for (base, lower) in bases.iter().filter_map(|base| Some((base, below(base)?))) {
                    first_with_move = first_with_move.min(base[0]);
                    if !steps.is_empty() {
                        raise(&mut won, &rows[kept(rows, lower)], base[0]);
                    } else if lower < row {
                        raise(&mut won, &losing[lower * words..][..words], base[0]);
                    }
                }
            }
            if self.misere {
                won[..first_with_move / 64].fill(u64::MAX);
                won.iter_mut()
                    .skip(first_with_move / 64)
                    .take(1)
                    .for_each(|word| *word |= (1 << (first_with_move % 64)) - 1);
            }
            for word in (0..words).filter(|_| !along.is_empty()) {
                let mut later = u64::MAX;
                while let bit @ ..64 = (!won[word] & later).trailing_zeros() {
                    raise(&mut won[word..], along, bit as usize);
                    (later, work) = (u64::MAX << bit << 1, work + 6 + along.len());
                }
            }
            losing.extend(won.iter().map(|word| !word));
            for (Family { steps, .. }, rows) in self.families.iter().zip(trails.iter_mut()) {
                if !steps.is_empty() {
                    let own = kept(rows, row);
                    raise(&mut rows[own.clone()], &losing[row * words..], 0);
                    for step in steps.iter().filter(|step| below(step) == Some(row)) {
                        repeat(&mut rows[own.clone()], step[0]);
                    }
                }
            }
        }
        losing.push(0);
        (self.extent, self.losing) = (extent, std::mem::take(losing));
        self.filling = None;
        Ok(())
    }
}

/// Sets each bit that lies a multiple of `step` above a set one.
fn repeat(row: &mut [u64], step: usize) {
    // Each word takes what reaches it from below, and then spreads within itself.
    for word in 0..row.len() {
        let (whole, bits) = (step / 64, step % 64);
        let lower = |back: usize| word.checked_sub(back).map_or(0, |lower| row[lower]);
        let mut all = row[word] | lower(whole) << bits | lower(whole + 1) >> 1 >> (63 - bits);
        let mut reach = step;
        while reach < 64 && all != 0 && all != u64::MAX {
            (all, reach) = (all | all << reach, 2 * reach);
        }
        row[word] = all;
    }
}
