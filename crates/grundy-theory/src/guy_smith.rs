//! Guy and Smith's theorem: a period of a take-and-break game that lasts long enough lasts for ever.
//!
//! Let g(n + p) = g(n) be known from s on, and let s be no smaller than any part. A split of
//! n + p - k into r parts has a largest part of at least s + p once n + p >= r (s + p) + k. Taking p
//! from that part gives a split of n - k with the same value, and adding p to the largest part of
//! one of those gives it back. So n + p and n have the same options, and the period goes on. For
//! octal games r is 2, and the bound is the usual 2s + 2p + t.
//!
//! If two parts must differ, a split (a, a + p) cannot lose p from its larger part. It can lose it
//! from its smaller one once a >= s + p, which takes one period more.

use memchr::memmem;

/// What the theorem needs to know of a game's moves.
#[derive(Clone, Copy, Debug)]
pub struct Premises {
    /// From this heap on, every move removes at most `widest` and splits the rest in every way.
    pub from: usize,
    pub widest: usize,
    /// The most parts, and the largest demand on the size of a part.
    pub parts: usize,
    pub least: usize,
    /// Whether some move needs its two parts to differ.
    pub has_unequal_pairs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub period: usize,
    pub preperiod: usize,
}

impl Premises {
    /// How many values, from heap 0 on, prove a period that they follow.
    pub fn values_needed(&self, Period { period, preperiod }: Period) -> usize {
        let end = preperiod.max(self.least).saturating_add(period);
        let unequal =
            if self.has_unequal_pairs { end.saturating_mul(2).saturating_add(period) } else { 0 };
        let regular = self.from.saturating_add(period);
        end.saturating_mul(self.parts).max(unequal).saturating_add(self.widest).max(regular)
    }

    /// The checker: whether the values of the first `count` heaps prove the period.
    pub fn proves<T: PartialEq>(
        &self,
        count: usize,
        value: impl Fn(usize) -> T,
        claim: Period,
    ) -> bool {
        claim.period > 0
            && count >= self.values_needed(claim)
            && (claim.preperiod..count - claim.period)
                .all(|heap| value(heap) == value(heap + claim.period))
    }

    /// The search: of the periods that the values end with, the one that is nearest to its proof.
    /// It finds the least period whenever the values prove one. Takes linear time and no memory.
    pub fn candidate<T: bytemuck::Pod + PartialEq>(&self, values: &[T]) -> Option<Period> {
        // A period that is proved matches at least this many of the last values.
        let enough = values.len() - values.len().saturating_sub(self.widest) / self.parts;
        let (bytes, width): (&[u8], _) = (bytemuck::cast_slice(values), size_of::<T>());
        let (mut matched, mut shift, mut best) = (enough.min(64), 1, None::<Period>);
        while let Some(earlier) = bytes.len().checked_sub(shift).map(|end| &bytes[..end])
            && let Some(start) = memmem::rfind(earlier, &bytes[bytes.len() - matched * width..])
        {
            shift = bytes.len() - matched * width - start;
            if shift.is_multiple_of(width) {
                let period = shift / width;
                let run = common_suffix(&values[..values.len() - period], values);
                let found = Period { period, preperiod: values.len() - period - run };
                best = best.into_iter().chain([found]).min_by_key(|&it| self.values_needed(it));
                if run >= enough {
                    break;
                }
                // Asking for twice as much each time keeps the searches few.
                matched = enough.min(2 * run);
            }
            shift += 1;
        }
        best
    }
}

fn common_suffix<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    let whole =
        256 * a.rchunks_exact(256).zip(b.rchunks_exact(256)).take_while(|(a, b)| a == b).count();
    let rest = a[..a.len() - whole].iter().rev().zip(b[..b.len() - whole].iter().rev());
    whole + rest.take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_finds_the_least_period_that_the_checker_accepts() {
        let (mut random, mut proved) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..3000 {
            let premises = Premises {
                from: 3,
                widest: random.usize(..4),
                parts: random.usize(2..4),
                least: 1,
                has_unequal_pairs: false,
            };
            // Equal bytes in a value give matches that are not aligned.
            let mut letters = |count: usize| -> Vec<u16> {
                (0..count).map(|_| [0, 1, 256, 257][random.usize(..4)]).collect()
            };
            let (mut values, cycle, inner) = (letters(40), letters(3), letters(2));
            let cycle = [cycle.repeat(random.usize(..30)), inner].concat();
            values.truncate(random.usize(..40));
            values.extend(cycle.iter().cycle().take(random.usize(1..330)));
            let claims = (1..values.len()).flat_map(|period| {
                (0..values.len() / 2).map(move |preperiod| Period { period, preperiod })
            });
            let least = claims
                .into_iter()
                .find(|&claim| premises.proves(values.len(), |heap| values[heap], claim));
            assert_eq!(
                premises.candidate(&values).filter(|&found| premises.proves(
                    values.len(),
                    |heap| values[heap],
                    found
                )),
                least,
                "{values:?}"
            );
            proved += usize::from(least.is_some());
        }
        assert!((500..2800).contains(&proved), "{proved}");
    }
}
