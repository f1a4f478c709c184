//! Periods of games in which a move removes a huge but fixed amount, such as 1, 2 or 10^9.
//!
//! ```text
//! work out a few labels, and guess that their period goes on for ever
//! the checker finds the heap at which the guess fails, without visiting those before it
//! start again from there, until the pieces themselves repeat
//! ```

use super::Engine;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::Finding;
use grundy_proof::windows::Windows;
use grundy_rules::shape::Row;
use grundy_rules::task::Task;
use grundy_rules::typed::Player;
use grundy_theory::periods::{Sequence, periodic_suffix};

/// A narrower window is quicker to tabulate.
pub(crate) const WIDE: i64 = 400;
const MAX_PIECES: usize = 4000;
const MAX_RECENT: usize = 1 << 13;
/// A guess that holds for fewer heaps than this is not worth a piece.
const WORTHWHILE: i64 = 24;

struct Segments {
    windows: Windows,
    /// The labels since the last long piece.
    recent: Vec<[u32; 2]>,
    /// How many of them the next guess waits for.
    patience: usize,
    /// Where each long piece ended.
    breaks: Vec<Int>,
    /// The last break has yet to be compared with the earlier ones.
    may_wrap: bool,
}

pub(super) fn start(task: &Task, meter: &Meter) -> Fallible<Box<dyn Engine>> {
    if !task.form.program.fields.is_one_number() {
        return decline("a heap has more than one number");
    }
    let is_large = |expr: &grundy_rules::typed::Expr| {
        expr.as_int().is_some_and(|it| it.abs() > WIDE)
            || expr.as_list().and_then(|list| list.extremes()).is_some_and(|(_, most)| most > WIDE)
    };
    if !task
        .form
        .rules
        .iter()
        .flat_map(|rule| rule.exprs())
        .any(|expr| expr.any(&mut |expr| is_large(expr)))
    {
        return decline("no move removes a huge fixed amount");
    }
    let windows = Windows::new(task, Row::single(), meter)?;
    if windows.width() <= WIDE || !windows.has_fixed_amounts() {
        return decline("no move removes a huge fixed amount");
    }
    if windows.modulus_from(&windows.width().shl(256), meter).is_none_or(|modulus| modulus > WIDE) {
        return decline("the rules depend on more of a heap than a small residue");
    }
    Ok(Box::new(Segments {
        windows,
        recent: vec![],
        patience: 12,
        breaks: vec![],
        may_wrap: false,
    }))
}

impl Segments {
    fn frontier(&self) -> Option<&Int> {
        self.windows.lanes()[0].end()
    }

    fn step(&mut self, meter: &Meter) -> Fallible<()> {
        let Some(frontier) = self.frontier().cloned() else { return Ok(()) };
        if self.may_wrap {
            return self.wrap(meter).map(|()| self.may_wrap = false);
        }
        if self.recent.len() > MAX_RECENT || self.breaks.len() > MAX_PIECES {
            return decline(format!(
                "the labels do not settle into long periodic pieces by heap {}",
                frontier.brief()
            ));
        }
        if self.recent.len() < self.patience {
            self.recent.push(self.windows.step(meter)?);
            return Ok(());
        }
        meter.tick(20 * (self.recent.len() + 10 * self.breaks.len()) as u64)?;
        // The longest periodic suffix may have been broken since, so the later half gets a look too.
        let later = self.recent.len() / 2;
        let suffix = periodic_suffix(&self.recent, 2).or_else(|| {
            periodic_suffix(&self.recent[later..], 2).map(|(start, period)| (later + start, period))
        });
        if let Some((start, period)) = suffix {
            let start = &frontier - Int::from(self.recent.len() - start);
            if self.windows.carry_on(&start, period, WORTHWHILE, meter)? {
                self.breaks.extend(self.frontier().cloned());
                (self.recent, self.patience, self.may_wrap) = (vec![], 12, true);
                return Ok(());
            }
        }
        self.patience += self.patience / 2;
        Ok(())
    }

    /// Repeats the pieces for ever, if the window before the last break is the one before an earlier break.
    fn wrap(&mut self, meter: &Meter) -> Fallible<()> {
        let (width, Some((end, before))) = (self.windows.width(), self.breaks.split_last()) else {
            return Ok(());
        };
        for earlier in before.iter().rev().filter(|&earlier| *earlier >= width) {
            meter.tick(300)?;
            let (period, start) = (end - earlier, earlier - &width);
            let comes_again =
                |lane: &Sequence| lane.last_mismatch(&period, &start, &(earlier - 1)).is_none();
            if self.windows.lanes().iter().all(comes_again)
                && self.windows.wrap(&start, &(&start + period), meter)?
            {
                break;
            }
        }
        Ok(())
    }
}

impl Engine for Segments {
    fn work(&mut self, heap: &[Int], _: Player, meter: &Meter) -> Fallible<()> {
        while self.frontier().is_some_and(|frontier| *frontier <= heap[0]) {
            self.step(meter)?;
        }
        Ok(())
    }

    fn seek_law(&mut self, _: &[Int], limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        while let Some(end) = self.frontier() {
            if limit.is_some_and(|limit| end > limit) {
                return decline("the pieces do not repeat among the heaps that may be looked at");
            }
            self.step(meter)?;
        }
        Ok(())
    }

    fn finding(&self) -> Option<Finding<'_>> {
        Some(Finding::of_proved(self.windows.proved()))
    }

    fn report(&self) -> String {
        let (pieces, width) =
            (self.windows.lanes()[0].pieces().len(), self.windows.width().brief());
        let reach = match (self.windows.lanes()[0].end(), self.windows.lanes()[0].wrap()) {
            (Some(end), _) => format!("cover the heaps below {}", end.brief()),
            (_, Some((_, period))) => format!("repeat every {} heaps", period.brief()),
            _ => "cover all heaps".to_owned(),
        };
        format!(
            "no move removes more than {width}, and {pieces} periodic pieces {reach}; one round of each stretch obeys the rules"
        )
    }
}
