//! Take-and-break games: a table of values, which stops by itself once it proves a period.

use std::sync::Arc;

use super::{Finding, Method};
use crate::proof::Labelling;
use crate::proof::certificate::Proof;
use grundy_base::budget::{Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_base::stored::Decimal;
use grundy_rules::shape::Breaking;
use grundy_rules::syntax::code::Sizes;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::Player;
use grundy_tables::table::{Plan, Table};
use grundy_theory::grid::Grid;
use grundy_theory::guy_smith::{Period, Premises};
use grundy_theory::periods::{Cycle, MISSING, Sequence};

/// A table with more heaps than this gives way to its sequence, a piece of this length at a time.
const PIECE: usize = 1 << 25;

/// No other method is quicker up to this heap, nor at any heap if the octal engine applies.
const FEW_HEAPS: usize = 2000;

struct Octal {
    table: Table,
    /// `None` if the theorem does not apply.
    premises: Option<Premises>,
    /// The table's length at the next look for a period.
    next_look: usize,
    /// The heaps that the last question needs, and those that are being filled for it.
    wanted: (usize, usize),
    /// The period, the number of values that proved it, and the values for ever.
    proof: Option<(Period, usize, Sequence)>,
}

fn premises(game: &Breaking) -> Option<Premises> {
    let (from, splits) = game.finite()?;
    let mut premises = Premises { from, widest: 0, parts: 2, least: 1, has_unequal_pairs: false };
    for split in splits {
        if split.sizes != Sizes::Any {
            premises.has_unequal_pairs = (split.parts == 2).then_some(true)?;
        }
        premises.widest = premises.widest.max(split.removed);
        premises.parts = premises.parts.max(split.parts);
        premises.least = premises.least.max(split.least);
    }
    Some(premises)
}

/// For games whose moves take a few fixed amounts and leave one heap or two.
pub(super) fn start(task: &Task, meter: &Meter) -> Fallible<Box<dyn Method>> {
    match Octal::new(task, meter)? {
        method if method.table.is_octal() => Ok(Box::new(method)),
        _ => decline("some move does more than take a fixed amount and leave one heap or two"),
    }
}

/// For the other games that split heaps. They get less of the time, as an automaton may prove more.
pub(super) fn start_general(task: &Task, meter: &Meter) -> Fallible<Box<dyn Method>> {
    match Octal::new(task, meter)? {
        method if method.table.is_octal() => decline("the method `octal` serves this game"),
        method => Ok(Box::new(method)),
    }
}

/// Rechecks a claimed period with no search; `None` if the claim is false.
pub(crate) fn verify(
    task: &Task,
    period: usize,
    preperiod: usize,
    meter: &Meter,
) -> Fallible<Option<Sequence>> {
    let mut method = Octal::new(task, meter)?;
    let Some(premises) = method.premises else {
        return decline("no theorem proves periods of these moves");
    };
    let claim = Period { period, preperiod };
    method.fill(premises.values_needed(claim), meter)?;
    method.conclude(claim, meter)?;
    Ok(method.proof.map(|(_, _, sequence)| sequence))
}

impl Octal {
    fn new(task: &Task, meter: &Meter) -> Fallible<Octal> {
        if task.measure != Measure::Grundy {
            return decline("it works out values, not outcomes alone");
        }
        let game = Arc::new(Breaking::of(&task.form, meter)?);
        let rules = task.form.rules.iter().zip(&game.taken);
        if rules.into_iter().any(|(rule, taken)| !taken && rule.parts().is_none()) {
            return decline("a move leaves a list whose length is not fixed");
        }
        let table = Table::new(
            &task.form,
            &task.shape,
            task.measure,
            Plan::of_breaking(&game),
            Grid::line(),
            meter.tuning(),
        );
        Ok(Octal { table, premises: premises(&game), next_look: 16, wanted: (0, 0), proof: None })
    }

    fn fill(&mut self, count: usize, meter: &Meter) -> Fallible<()> {
        if count > Grid::MAX_CELLS {
            return Err(Box::new(Stop::Memory));
        }
        self.table.lengthen(count.max(self.table.grid().cells()));
        self.table.fill(count, meter)
    }

    /// Fills the table up to `count` heaps, unless it proves a period first.
    fn advance(&mut self, count: usize, meter: &Meter) -> Fallible<()> {
        self.table.expect_cells(count);
        while self.proof.is_none() {
            if self.table.filled() >= self.next_look {
                self.look(meter)?;
            } else if self.table.filled() < count {
                self.fill(count.min(self.next_look), meter)?;
            } else {
                break;
            }
        }
        Ok(())
    }

    fn look(&mut self, meter: &Meter) -> Fallible<()> {
        let filled = self.table.filled();
        self.next_look = filled + filled / 2;
        let Some(premises) = self.premises else { return Ok(()) };
        if let Some(found) = self.table.candidate(&premises) {
            self.conclude(found, meter)?;
            self.next_look =
                self.next_look.min(premises.values_needed(found)).max(filled + filled / 32 + 1);
        }
        meter.tick(200 + filled as Ticks)
    }

    /// Takes the period as the law, if the table proves it.
    fn conclude(&mut self, claim: Period, meter: &Meter) -> Fallible<()> {
        if !self.premises.is_some_and(|premises| self.table.proves(&premises, claim)) {
            return Ok(());
        }
        let (filled, end) = (self.table.filled(), claim.preperiod + claim.period);
        self.table.save()?;
        let piece = meter.tuning().pick(PIECE, 1 << 10);
        let is_large = filled > piece;
        meter.reserve((4 * end).saturating_sub(if is_large { filled } else { 0 }) as u64)?;
        // From the end back, so that a large table and its sequence are never both whole.
        let starts = (0..claim.preperiod).step_by(piece).chain([claim.preperiod]);
        let (mut pieces, mut piece_end) = (vec![], end);
        for start in starts.collect::<Vec<_>>().into_iter().rev() {
            if is_large {
                self.table.truncate(piece_end);
            }
            let terms = (start..piece_end).map(|heap| self.table.get(heap, Player::First));
            pieces.push((Cycle::of(terms), (piece_end < end).then(|| piece_end.into())));
            piece_end = start;
        }
        let mut sequence = Sequence::default();
        pieces.into_iter().rev().for_each(|(cycle, end)| sequence.extend(cycle, end));
        self.proof = Some((claim, filled, sequence));
        Ok(())
    }
}

/// How many heaps a table needs to hold this one.
fn count_to(heap: &Int) -> usize {
    heap.to_usize().map_or(usize::MAX, |heap| heap.saturating_add(1))
}

impl Method for Octal {
    #[inline]
    fn known(&self, heap: &[Int], player: Player) -> Option<Int> {
        match heap[0].to_usize().filter(|&cell| cell < self.table.filled()) {
            Some(cell) => {
                Some(self.table.get(cell, player)).filter(|&label| label != MISSING).map(Int::from)
            }
            None => self.proof.as_ref()?.2.get(&heap[0]),
        }
    }

    fn price(&mut self, heap: &[Int], meter: &Meter) -> Fallible<Option<Ticks>> {
        let more = count_to(&heap[0]).saturating_sub(self.table.filled());
        // A table that may yet prove a period is not refused for the size of the heap.
        if self.premises.is_none() {
            meter.reserve(more as u64)?;
        }
        Ok((self.table.is_octal() || count_to(&heap[0]) <= FEW_HEAPS).then_some(0))
    }

    fn work(&mut self, heap: &[Int], player: Player, meter: &Meter) -> Fallible<Int> {
        // Filling a little ahead keeps rising questions from coming back for every heap.
        let needed = count_to(&heap[0]);
        if !(self.wanted.0..=self.wanted.1).contains(&needed) {
            let filled = self.table.filled();
            let is_rising = filled >= self.wanted.1 && self.wanted.1 > 0;
            self.wanted = (needed, needed.max(if is_rising { filled + filled / 16 } else { 0 }));
        }
        let advanced = self.advance(self.wanted.1, meter);
        match (self.known(heap, player), advanced) {
            (None, Err(stop)) => Err(stop),
            (_, Err(stop)) if matches!(*stop, Stop::Interrupted | Stop::Worded(_)) => Err(stop),
            (label, _) => Ok(label.unwrap_or_default()),
        }
    }

    fn sequence(&self, _: &[Int], _: Player) -> Option<&Sequence> {
        self.proof.as_ref().map(|(_, _, sequence)| sequence)
    }

    fn seek_law(&mut self, heap: &[Int], limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        if self.premises.is_none() {
            return decline("no theorem proves periods of these moves");
        }
        let count = count_to(limit.unwrap_or(&heap[0]));
        if !self.table.is_octal() && count > FEW_HEAPS {
            self.advance(FEW_HEAPS, meter)?;
            if self.proof.is_none() && self.table.bound() > FEW_HEAPS / 8 {
                return decline("the values grow in step with the heaps, so no period is near");
            }
        }
        self.advance(count, meter)?;
        if self.proof.is_none() { self.look(meter) } else { Ok(()) }
    }

    fn finding(&self, _: &[Int], _: Player) -> Option<(Finding, Option<Proof>)> {
        let (Period { period, preperiod }, _, sequence) = self.proof.as_ref()?;
        let proof = Proof::GuySmith {
            period: Decimal((*period).into()),
            preperiod: Decimal((*preperiod).into()),
        };
        Some((Finding::Law(Labelling::Sequence(sequence.clone())), Some(proof)))
    }

    fn table(&self) -> Option<&Table> {
        Some(&self.table)
    }

    fn table_mut(&mut self) -> Option<&mut Table> {
        Some(&mut self.table)
    }

    fn report(&self) -> String {
        let space = self.table.sparse_space().map_or(String::new(), |space| format!("; {space}"));
        match &self.proof {
            Some((Period { period, preperiod }, values, _)) => format!(
                "the period {period} holds from heap {preperiod} through {values} values, which by Guy and Smith's bound proves it for ever{space}"
            ),
            None if self.premises.is_some() => {
                format!("{} values prove no period yet{space}", self.table.filled())
            }
            None => format!(
                "filled {} heaps in order, by {}",
                self.table.filled(),
                self.table.plan().describe()
            ),
        }
    }
}
