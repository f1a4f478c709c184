//! Listing options in machine words, by compiled code once that pays.
//!
//! Compiled code works in 64 bits. On overflow, or on anything that would be an error, it gives up
//! on that heap, which is then redone in exact arithmetic. So answers and messages never differ.

#[cfg(feature = "compiler")]
mod arithmetic;
#[cfg(feature = "compiler")]
mod emit;
#[cfg_attr(not(feature = "compiler"), path = "absent.rs")]
mod native;
mod recipe;
#[cfg(feature = "compiler")]
mod runtime;
#[cfg(feature = "compiler")]
mod sieve;

use std::sync::Arc;

pub use native::evaluate_loop;
pub use recipe::{ABSENT, Recipe};

use grundy_base::budget::{Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_rules::lower::{Form, Stage, run_stages};
use grundy_rules::typed::{Frame, Heap, Machine};

/// Compiling takes about this long, so it starts once interpreting has.
const COMPILING: Ticks = 1_500_000;

/// How compiled code came to return.
enum Exit {
    /// It listed every heap, or all that there was room for.
    #[cfg_attr(not(feature = "compiler"), expect(dead_code))]
    Finished,
    /// The next heap needs the evaluator.
    Inexact,
}

/// The records of some heaps in a row.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// Longer than what is in use, so that it need not be cleared or zeroed again.
    words: Vec<i64>,
    /// Where each heap's records end, after a leading zero.
    ends: Vec<usize>,
}

impl Listing {
    pub fn heaps(&self) -> usize {
        self.ends.len() - 1
    }

    #[inline]
    pub fn of(&self, heap: usize) -> &[i64] {
        &self.words[self.ends[heap]..self.ends[heap + 1]]
    }

    /// The records of several heaps, one after another.
    pub fn all(&self, heaps: std::ops::Range<usize>) -> &[i64] {
        &self.words[self.ends[heaps.start]..self.ends[heaps.end]]
    }

    fn clear(&mut self) {
        self.ends.clear();
        self.ends.push(0);
    }

    fn used(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }
}

/// Runs a recipe over heaps.
#[derive(Clone)]
pub struct Lister {
    form: Arc<Form>,
    recipe: Arc<Recipe>,
    frame: Frame,
    /// The number that changes from one heap of a row to the next.
    axis: usize,
    /// No number of a heap is larger.
    limit: i64,
    interpreted: Ticks,
    native: native::Compiled,
}

impl Lister {
    pub fn new(form: &Arc<Form>, recipe: Recipe, axis: usize, limit: i64) -> Lister {
        Lister {
            form: form.clone(),
            recipe: Arc::new(recipe),
            frame: Frame::new(&form.library, vec![]),
            axis,
            limit,
            interpreted: 0,
            native: native::Compiled::default(),
        }
    }

    pub fn width(&self) -> usize {
        self.recipe.width
    }

    pub fn accepts(&self, number: i64) -> bool {
        (0..=self.limit).contains(&number)
    }

    /// Compiles now if this many records are to come.
    pub fn expect(&mut self, records: u64, meter: &Meter) {
        self.interpreted = self.interpreted.max(records.saturating_mul(30));
        self.is_compiled(meter);
    }

    /// Counts work that compiled code would have saved.
    pub fn note_interpreted(&mut self, ticks: Ticks) {
        self.interpreted = self.interpreted.saturating_add(ticks);
    }

    /// Compiles if that is due, and says whether there is code.
    pub fn is_compiled(&mut self, meter: &Meter) -> bool {
        self.interpreted >= meter.tuning().pick(COMPILING, 20_000)
            && self.native.compile(&self.recipe, &self.form, self.axis, self.limit, meter)
    }

    /// Lists one heap by compiled code alone; false if that could not do it in `room` words.
    pub fn list_compiled(
        &mut self,
        heap: &[i64],
        room: usize,
        out: &mut Listing,
        meter: &Meter,
    ) -> Fallible<bool> {
        out.clear();
        self.native.run(
            heap,
            1,
            room,
            out,
            Machine::new(&self.form.library, &mut self.frame, meter),
        )?;
        Ok(out.heaps() == 1)
    }

    /// Lists up to `count` heaps from `first` on, and fewer if their records would not fit in
    /// `room` words, or if a later heap has a fault. Declines a record that outgrows a word.
    pub fn list(
        &mut self,
        first: &[i64],
        count: usize,
        room: usize,
        out: &mut Listing,
        meter: &Meter,
    ) -> Fallible<()> {
        out.clear();
        let mut heap: smallvec::SmallVec<[i64; 4]> = first.into();
        while out.heaps() < count {
            heap[self.axis] = first[self.axis] + out.heaps() as i64;
            match self.native.run(
                &heap,
                count - out.heaps(),
                room,
                out,
                Machine::new(&self.form.library, &mut self.frame, meter),
            )? {
                Exit::Finished => break,
                Exit::Inexact => heap[self.axis] = first[self.axis] + out.heaps() as i64,
            }
            let before = meter.spent();
            let listed = self.interpret(&heap, room, out, meter);
            self.note_interpreted(meter.spent() - before);
            match listed {
                Ok(true) => drop(self.is_compiled(meter)),
                Err(stop) if out.heaps() == 0 => return Err(stop),
                _ => break,
            }
        }
        Ok(())
    }

    /// False if there is no room for this heap.
    fn interpret(
        &mut self,
        heap: &[i64],
        room: usize,
        out: &mut Listing,
        meter: &Meter,
    ) -> Fallible<bool> {
        let heap: Heap = heap.iter().map(|&number| Int::from(number)).collect();
        let mut machine = Machine::new(&self.form.library, &mut self.frame, meter);
        self.form.program.fields.load(&heap, &mut machine);
        let mut used = out.used();
        for line in &self.recipe.lines {
            let mut record = |machine: &mut Machine| {
                machine.meter.tick(10)?;
                if out.words.len() < used + line.record.len() {
                    out.words.resize(2 * (used + line.record.len()), 0);
                }
                for expr in &line.record {
                    let Some(word) = machine.int(expr)?.to_i64() else {
                        return decline("a move leads to a heap beyond 64 bits");
                    };
                    out.words[used] = word;
                    used += 1;
                }
                Ok(used <= room)
            };
            let fits = run_stages(&line.stages, &mut machine, &mut record).map_err(|stop| {
                // Of several faults at one heap, the reference meets the first in ascending order.
                let mut stages = line.stages.clone();
                for stage in &mut stages {
                    if let Stage::Range(range) = stage {
                        range.descending = false;
                    }
                }
                match *stop {
                    Stop::Fault(_) => run_stages(&stages, &mut machine, &mut record)
                        .err()
                        .filter(|first| matches!(**first, Stop::Fault(_)))
                        .unwrap_or(stop),
                    _ => stop,
                }
            });
            if !fits.map_err(|stop| stop.noted(|| self.form.program.fields.at_heap(&heap)))? {
                return Ok(false);
            }
        }
        out.ends.push(used);
        Ok(true)
    }
}
