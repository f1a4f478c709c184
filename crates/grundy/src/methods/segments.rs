//! Periods of games in which a move removes a huge but fixed amount, such as 1, 2 or 10^9.
//!
//! ```text
//! work out a few labels, and guess that their period goes on for ever
//! the checker finds the heap at which the guess fails, without visiting those before it
//! start again from there, until the pieces themselves repeat
//! ```

use super::{Finding, Method};
use crate::proof::Labelling;
use crate::proof::certificate::Proof;
use crate::proof::windows::Windows;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::task::Task;
use grundy_rules::typed::Player;
use grundy_theory::periods::{Cycle, Sequence, periodic_suffix};

/// A narrower window is quicker to tabulate.
const WIDE: i64 = 400;
const MAX_PIECES: usize = 4000;
const MAX_RECENT: usize = 1 << 13;
/// A guess that holds for fewer heaps than this is not worth a piece.
const WORTHWHILE: i64 = 24;

struct Segments {
    windows: Windows,
    /// For each player. All that they hold has been checked.
    lanes: Vec<Sequence>,
    /// The labels since the last long piece.
    recent: Vec<[u32; 2]>,
    /// How many of them the next guess waits for.
    patience: usize,
    /// Where each long piece ended.
    breaks: Vec<Int>,
}

pub(super) fn start(task: &Task, meter: &Meter) -> Fallible<Box<dyn Method>> {
    if task.form.arity() > 1 {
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
    let windows = Windows::new(task, 0, vec![1], meter)?;
    if windows.width() <= WIDE || !windows.has_fixed_amounts() {
        return decline("no move removes a huge fixed amount");
    }
    if windows.modulus(&windows.width().shl(256), None, meter).is_none_or(|modulus| modulus > WIDE)
    {
        return decline("the rules depend on more of a heap than a small residue");
    }
    let lanes = vec![Sequence::default(); task.form.players().len()];
    Ok(Box::new(Segments { windows, lanes, recent: vec![], patience: 12, breaks: vec![] }))
}

impl Segments {
    fn step(&mut self, meter: &Meter) -> Fallible<()> {
        let Some(frontier) = self.lanes[0].end().cloned() else { return Ok(()) };
        if self.recent.len() > MAX_RECENT || self.breaks.len() > MAX_PIECES {
            return decline(format!(
                "the labels do not settle into long periodic pieces by heap {}",
                frontier.brief()
            ));
        }
        if self.recent.len() < self.patience {
            let mut labels = [0; 2];
            for (lane, label) in labels.iter_mut().enumerate().take(self.lanes.len()) {
                let expected = self.windows.expected(&self.lanes, lane, &frontier, meter)?;
                *label = expected
                    .map_or_else(|| decline("a move does not lead to a smaller heap"), Ok)?;
            }
            self.lanes.iter_mut().zip(labels).for_each(|(lane, label)| lane.push(label));
            self.recent.push(labels);
            return Ok(());
        }
        meter.tick(20 * (self.recent.len() + 10 * self.breaks.len()) as u64)?;
        // The longest periodic suffix may have been broken since, so the later half gets a look too.
        let later = self.recent.len() / 2;
        let suffix = periodic_suffix(&self.recent, 2).or_else(|| {
            periodic_suffix(&self.recent[later..], 2).map(|(start, period)| (later + start, period))
        });
        if let Some((start, period)) = suffix {
            let mut lanes = self.lanes.clone();
            for (player, lane) in lanes.iter_mut().enumerate() {
                lane.truncate(&(&frontier - Int::from(self.recent.len() - start)));
                lane.extend(
                    Cycle::of(
                        self.recent[start..start + period].iter().map(|labels| labels[player]),
                    ),
                    None,
                );
            }
            match self.windows.first_failure(&lanes, &frontier, meter)? {
                Some(failure) if &failure - &frontier < WORTHWHILE => {}
                Some(failure) => {
                    lanes.iter_mut().for_each(|lane| lane.truncate(&failure));
                    self.lanes = self.wrapped(&lanes, &failure, meter)?.unwrap_or(lanes);
                    self.breaks.push(failure);
                    (self.recent, self.patience) = (vec![], 12);
                    return Ok(());
                }
                None => {
                    self.lanes = lanes;
                    return Ok(());
                }
            }
        }
        self.patience += self.patience / 2;
        Ok(())
    }

    /// The lanes repeated for ever, if the window before `end` is the one before an earlier break.
    fn wrapped(
        &mut self,
        lanes: &[Sequence],
        end: &Int,
        meter: &Meter,
    ) -> Fallible<Option<Vec<Sequence>>> {
        let width = self.windows.width();
        for earlier in self.breaks.iter().rev().filter(|&earlier| *earlier >= width) {
            meter.tick(300)?;
            let (period, start) = (end - earlier, earlier - &width);
            if lanes
                .iter()
                .all(|lane| lane.last_mismatch(&period, &start, &(earlier - 1)).is_none())
            {
                let mut lanes = lanes.to_vec();
                for lane in &mut lanes {
                    lane.truncate(&(&start + &period));
                    lane.wrap_at(start.clone());
                }
                if self.windows.first_failure(&lanes, &(start + period), meter)?.is_none() {
                    return Ok(Some(lanes));
                }
            }
        }
        Ok(None)
    }
}

impl Method for Segments {
    fn known(&self, heap: &[Int], player: Player) -> Option<Int> {
        self.lanes[player as usize].get(&heap[0])
    }

    fn work(&mut self, heap: &[Int], player: Player, meter: &Meter) -> Fallible<Int> {
        while !self.lanes[0].covers(&heap[0]) {
            self.step(meter)?;
        }
        Ok(self.known(heap, player).unwrap_or_default())
    }

    fn sequence(&self, _: &[Int], player: Player) -> Option<&Sequence> {
        Some(&self.lanes[player as usize])
    }

    fn seek_law(&mut self, _: &[Int], limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        while let Some(end) = self.lanes[0].end() {
            if limit.is_some_and(|limit| end > limit) {
                return decline("the pieces do not repeat among the heaps that may be looked at");
            }
            self.step(meter)?;
        }
        Ok(())
    }

    fn finding(&self, _: &[Int], player: Player) -> Option<(Finding, Option<Proof>)> {
        let lane = Some(&self.lanes[player as usize]).filter(|lane| lane.end().is_none())?;
        let proof = Proof::Windows { axis: 0, extents: vec![1], lanes: self.lanes.clone() };
        Some((Finding::Law(Labelling::Sequence(lane.clone())), Some(proof)))
    }

    fn report(&self) -> String {
        let (pieces, width) = (self.lanes[0].pieces().len(), self.windows.width().brief());
        let reach = match (self.lanes[0].end(), self.lanes[0].wrap()) {
            (Some(end), _) => format!("cover the heaps below {}", end.brief()),
            (_, Some((_, period))) => format!("repeat every {} heaps", period.brief()),
            _ => "cover all heaps".to_owned(),
        };
        format!(
            "no move removes more than {width}, and {pieces} periodic pieces {reach}; one round of each stretch obeys the rules"
        )
    }
}
