//! The values of heaps in any theory that builds a game from its options and adds games up.
//!
//! A memoised walk visits the heaps that can be reached. Where moves take a bounded amount and the
//! rules see the size only through its residue, a row of values follows from the `width` rows before
//! it, so one repeat of that window proves a period, and then any heap is known.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::cycle;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_rules::lower::{Form, Parts, Rule, Walker};
use grundy_rules::shape::{Row, least_removal, window_width};
use grundy_rules::typed::Heap;
use grundy_theory::memo::remember;

/// Values are numbered by the theory, so that equal numbers mean equal games. 0 is the empty game.
pub(super) trait Theory: Default {
    fn add(&mut self, total: u32, value: u32, copies: &Int, meter: &Meter) -> Fallible<u32>;

    /// The game with these options: the first player's, and the second's.
    fn game(&mut self, options: [&[u32]; 2], meter: &Meter) -> Fallible<u32>;
}

const MAX_OPTIONS: usize = 1 << 22;
const MAX_WIDTH: usize = 1 << 20;
const MAX_ROW: usize = 1 << 10;

/// Rules that still have no modulus after this many rows, and some windows, never will.
const PATIENCE: usize = 1 << 12;

/// The values by size, which is a heap's first number.
struct Rows {
    width: usize,
    row: Row,
    /// `None` where there is no such heap.
    rows: Vec<Box<[Option<u32>]>>,
    next_look: usize,
    /// The last so many rows repeat for ever.
    period: Option<usize>,
}

pub(super) struct Valuation<T> {
    pub(super) theory: T,
    walker: Walker,
    values: HashMap<Heap, u32>,
    rows: Option<Rows>,
    may_repeat: bool,
}

impl Rows {
    /// Rows that hold this heap, if the rules keep to a window.
    fn around(heap: &[Int], form: &Form, meter: &Meter) -> Option<Rows> {
        let (heaps, row) = (form.existing(meter), Row::around(heap, 0, form, meter)?);
        let never_adds = |rule: &Rule| {
            rule.scope(&heaps).is_none_or(|scope| {
                least_removal(rule, 0, &scope).is_some_and(|it| !it.is_negative())
            })
        };
        let width = window_width(form, 0, meter)?.to_usize()?;
        let fits =
            width <= MAX_WIDTH && row.cells() <= MAX_ROW && form.rules.iter().all(never_adds);
        fits.then(|| Rows { width, row, rows: vec![], next_look: 16 + 3 * width, period: None })
    }

    fn get(&self, heap: &[Int]) -> Option<u32> {
        let row = match heap[0].to_usize().filter(|&row| row < self.rows.len()) {
            Some(row) => row,
            None => {
                let (period, first) = (self.period?, self.rows.len() - self.period?);
                first + (&heap[0] - Int::from(first)).mod_floor(&period.into()).to_usize()?
            }
        };
        self.rows[row][self.row.cell(heap)?]
    }

    /// Looks for the last window in the later half of the rows.
    fn look(&mut self, form: &Form, meter: &Meter) -> Fallible<()> {
        let (end, from) = (self.rows.len(), (self.rows.len() / 2).max(self.width));
        let modulus = self.row.modulus(form, &from.into(), None, meter);
        meter.tick(0)?;
        if modulus.is_none() && end > PATIENCE + 16 * self.width {
            return decline("the rules depend on more of a heap than its residue");
        }
        let periods = modulus.into_iter().flat_map(|step| (1..).map(move |count| count * step));
        for period in periods {
            if period > end - from {
                break;
            }
            let repeats = |back: &usize| self.rows[end - back] == self.rows[end - back - period];
            let matched = (1..=self.width).take_while(repeats).count();
            meter.tick(10 + 5 * matched as u64)?;
            if matched == self.width {
                self.period = Some(period);
                break;
            }
        }
        self.next_look = end + end / 2;
        Ok(())
    }
}

impl<T: Theory> Valuation<T> {
    pub(super) fn new(form: &Arc<Form>) -> Valuation<T> {
        Valuation {
            theory: T::default(),
            walker: Walker::new(form),
            values: HashMap::default(),
            rows: None,
            may_repeat: !form.program.fields.has_lists(),
        }
    }

    /// The value of a heap that exists.
    pub(super) fn value(&mut self, heap: &[Int], meter: &Meter) -> Fallible<u32> {
        meter.tick(30)?;
        if let Some(&value) = self.values.get(heap) {
            return Ok(value);
        }
        if self.may_repeat && heap[0] > 32 {
            // Rows hold heaps that the question may never reach, so their faults are not its own.
            match self.by_period(heap, meter) {
                Ok(Some(value)) => return Ok(value),
                Ok(None) => {}
                Err(stop) => match *stop {
                    Stop::Declined(_) | Stop::Fault(_) | Stop::Unreachable(_) => {
                        (self.may_repeat, self.rows) = (false, None)
                    }
                    _ => return Err(stop),
                },
            }
        }
        self.walk(heap, meter)
    }

    /// The value of a position.
    pub(super) fn total(&mut self, parts: &Parts, meter: &Meter) -> Fallible<u32> {
        parts.iter().try_fold(0, |total, (heap, copies)| {
            let value = self.value(heap, meter)?;
            self.theory.add(total, value, copies, meter)
        })
    }

    fn by_period(&mut self, heap: &[Int], meter: &Meter) -> Fallible<Option<u32>> {
        let rows = self.rows.take().filter(|rows| rows.row.cell(heap).is_some());
        let Some(mut rows) =
            rows.or_else(|| Rows::around(heap, &self.walker.form, &meter.unsliced()))
        else {
            return decline("the rules keep to no window");
        };
        // A heap that is only a few moves deep reaches few of the rows below it.
        let filled = match heap[0] > 4 * rows.width as i64 {
            true => self.fill(&mut rows, &heap[0], meter),
            false => Ok(()),
        };
        let rows = self.rows.insert(rows);
        filled.map(|()| rows.get(heap))
    }

    /// Adds rows until they repeat, or hold this size.
    fn fill(&mut self, rows: &mut Rows, size: &Int, meter: &Meter) -> Fallible<()> {
        let form = self.walker.form.clone();
        while rows.period.is_none() && *size >= rows.rows.len() as i64 {
            if rows.rows.len() >= rows.next_look {
                rows.look(&form, meter)?;
                continue;
            }
            let mut row = vec![];
            for cell in 0..rows.row.cells() {
                let heap = rows.row.heap(cell, &rows.rows.len().into());
                meter.tick(100)?;
                let exists = !self.walker.evaluate(&form.require, &heap, meter)?.is_zero();
                row.push(if exists { Some(self.walk(&heap, meter)?) } else { None });
            }
            rows.rows.push(row.into());
        }
        Ok(())
    }

    /// Values a heap and all that it can reach, on an explicit stack.
    fn walk(&mut self, root: &[Int], meter: &Meter) -> Fallible<u32> {
        let (mut stack, mut open) = (vec![Heap::from(root)], HashSet::default());
        while let Some(heap) = stack.last().cloned() {
            meter.tick(100)?;
            let depth = stack.len();
            if self.values.contains_key(&heap) {
                stack.pop();
            } else if let Some(value) = self.expand(&heap, &mut stack, meter)? {
                open.remove(&heap);
                remember(&mut self.values, heap, value, meter)?;
            } else {
                open.insert(heap.clone());
                if let Some(again) = stack[depth..].iter().find(|part| open.contains(*part)) {
                    return Err(cycle(&self.walker.form.program, again, *again == heap, None));
                }
                // Small heaps come first in the rules' order, and they are what the others need.
                stack[depth..].reverse();
            }
        }
        Ok(self.values[root])
    }

    /// The heap's value, or else `None` and the heaps that it needs first.
    fn expand(
        &mut self,
        heap: &[Int],
        needed: &mut Vec<Heap>,
        meter: &Meter,
    ) -> Fallible<Option<u32>> {
        let (form, before) = (self.walker.form.clone(), needed.len());
        let Valuation { theory, walker, values, .. } = self;
        let mut options = [vec![], vec![]];
        for &player in form.players() {
            let options = &mut options[player as usize];
            walker.each(heap, player, meter, &mut |parts| {
                meter.tick(60)?;
                if options.len() + needed.len() - before > MAX_OPTIONS {
                    return decline(format!(
                        "there are too many moves to list {}",
                        form.program.fields.at_heap(heap)
                    ));
                }
                let mut total = 0;
                for (part, copies) in parts {
                    match values.get(part) {
                        None => needed.push(part.clone()),
                        Some(_) if needed.len() > before => {}
                        Some(&value) => total = theory.add(total, value, copies, meter)?,
                    }
                }
                options.push(total);
                Ok(true)
            })?;
        }
        if needed.len() > before {
            return Ok(None);
        }
        theory.game([&options[0], &options[usize::from(form.partisan)]], meter).map(Some)
    }

    pub(super) fn report(&self) -> String {
        match self.rows.as_ref().and_then(|rows| Some((rows.rows.len(), rows.period?))) {
            Some((rows, period)) => {
                format!("{rows} sizes, whose last window repeats, which proves the period {period}")
            }
            None => format!("{} heaps", self.values.len()),
        }
    }
}
