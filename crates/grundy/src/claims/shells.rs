//! Tries every assignment, a shell of largest numbers at a time.

use super::{Assignment, Investigation, key};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

impl Investigation<'_> {
    pub(super) fn try_shells(&mut self, meter: &Meter) -> Fallible<()> {
        let lows: Assignment =
            self.bounds.iter().map(|bound| bound.low().cloned().unwrap_or_default()).collect();
        let highs: Vec<Option<Int>> =
            self.bounds.iter().map(|bound| bound.high().cloned()).collect();
        // Parameters change slowest, so that one game answers many assignments in a row.
        let mut order: Vec<usize> = (0..lows.len()).collect();
        order.sort_by_key(|variable| {
            self.ranging.iter().flatten().all(|(_, ranging)| ranging != variable)
        });
        let first = key(&lows).0;
        while let Some(from) = self
            .covered
            .clone()
            .filter(|_| !self.is_settled())
            .map(|covered| covered.max(first.clone()))
        {
            // One variable needs no large shells to share work, and small ones say more of how far it got.
            let last = &from
                + (&from - &first).shr(if lows.len() == 1 { 6 } else { 2 }).min(Int::ONE.shl(20));
            let ends: Assignment = highs
                .iter()
                .map(|high| high.iter().cloned().fold(last.clone(), Int::min))
                .collect();
            let mut least = self.failure.clone();
            let scanned = self.scan(&order, (&lows, &ends), &from, &mut least, meter);
            least.iter().for_each(|numbers| self.note_failure(numbers));
            scanned?;
            let is_whole = highs.iter().all(|high| high.as_ref().is_some_and(|high| *high <= last));
            self.note_covered((!is_whole).then(|| last + 1));
            meter.report(self.evaluated, 0);
        }
        Ok(())
    }

    /// Tries the assignments in a box that have a number of at least `from` and come before `least`.
    fn scan(
        &mut self,
        order: &[usize],
        (lows, ends): (&[Int], &[Int]),
        from: &Int,
        least: &mut Option<Assignment>,
        meter: &Meter,
    ) -> Fallible<()> {
        let (mut evaluator, mut numbers) = (self.evaluator(meter), lows.to_vec());
        let Some((&inner, outer)) = order.split_last() else {
            *least = evaluator.fails(&[])?.then(Vec::new);
            return Ok(());
        };
        loop {
            meter.tick(30)?;
            let reaches = outer.iter().any(|&variable| numbers[variable] >= *from);
            numbers[inner] = if reaches { &lows[inner] } else { from.max(&lows[inner]) }.clone();
            while numbers[inner] <= ends[inner]
                && least.as_ref().is_none_or(|least| key(&numbers) < key(least))
            {
                if evaluator.fails(&numbers)? {
                    *least = Some(numbers.clone());
                }
                numbers[inner] = &numbers[inner] + 1;
            }
            // Once a number makes even the least assignment with it too late, so does every larger one.
            numbers[inner] = lows[inner].clone();
            let turned = outer.iter().rev().any(|&variable| {
                numbers[variable] = &numbers[variable] + 1;
                let fits = numbers[variable] <= ends[variable]
                    && least.as_ref().is_none_or(|least| key(&numbers) < key(least));
                if !fits {
                    numbers[variable] = lows[variable].clone();
                }
                fits
            });
            if !turned {
                return Ok(());
            }
        }
    }
}
