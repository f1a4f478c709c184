//! Which words of symbols spell a number on every track.

use super::{Algebra, MAX_TRANSITIONS, Numeration, too_large};
use grundy_base::stop::Fallible;

const NOT_ALLOWED: u32 = u32::MAX;

/// An automaton whose state holds the phase of each track, the first track's lowest. It starts in 0.
pub(super) struct Spelling {
    numeration: Numeration,
    tracks: u32,
    symbols: usize,
    next: Vec<u32>,
}

impl Spelling {
    pub(super) fn new(algebra: Algebra, tracks: usize) -> Fallible<Spelling> {
        let numeration = algebra.numeration;
        let (phases, radix) = (numeration.phases(), numeration.radix());
        let size = phases.saturating_pow(tracks as u32).saturating_mul(algebra.symbols(tracks)?);
        if size > MAX_TRANSITIONS {
            return too_large();
        }
        algebra.meter.tick(2 * size as u64)?;
        let (mut next, mut symbols) = (vec![0], 1);
        // Each round adds a track above the others.
        for track in 0..tracks as u32 {
            let mut wider = Vec::with_capacity(next.len() * phases * radix);
            for phase in 0..phases {
                for row in next.chunks_exact(symbols) {
                    for digit in 0..radix {
                        let own = numeration.after(phase, digit).map(|it| it * phases.pow(track));
                        let own = own.map_or(NOT_ALLOWED, |it| it as u32);
                        wider.extend(row.iter().map(|&lower: &u32| lower.saturating_add(own)));
                    }
                }
            }
            (next, symbols) = (wider, symbols * radix);
        }
        Ok(Spelling { numeration, tracks: tracks as u32, symbols, next })
    }

    pub(super) fn states(&self) -> u32 {
        (self.next.len() / self.symbols) as u32
    }

    #[inline]
    pub(super) fn after(&self, state: u32, symbol: usize) -> Option<u32> {
        Some(self.next[state as usize * self.symbols + symbol]).filter(|&next| next != NOT_ALLOWED)
    }

    pub(super) fn phases(&self, state: u32) -> impl Iterator<Item = usize> {
        let phases = self.numeration.phases();
        (0..self.tracks).map(move |track| state as usize / phases.pow(track) % phases)
    }

    pub(super) fn may_end(&self, state: u32) -> bool {
        self.phases(state).all(|phase| self.numeration.may_end(phase))
    }
}
