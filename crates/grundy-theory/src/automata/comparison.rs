//! The automaton that compares a sum of multiples of tracks with zero.
//!
//! A state is the exact worth of the sum so far, until its sign is settled whatever follows. With
//! `j` digits to come, a track adds from 0 to one less than the number of ways to go on from its
//! phase. So the least and the greatest sum are each the value of one worth before `j` zeros, plus a
//! constant. No zero lowers the least entry of a worth that has no negative one, so a few steps can
//! vouch for every `j`.
//!
//! That is sound in every numeration. Only the number of states depends on the numeration being a
//! Pisot number's, and an automaton that does not close is declined.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::{Algebra, Automaton, Numeration, Spelling, Track, Worth, too_large};
use grundy_base::stop::Fallible;

/// How many zeros are tried before a sign is left open.
const LOOK_AHEAD: usize = 100;
/// No state is worth this much, and no look ahead goes beyond that, so nothing overflows.
const LARGEST_STATE: u64 = 1 << 40;
const LARGEST_AHEAD: u64 = 1 << 52;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    /// Both have the phases of the tracks.
    Open(Worth, u32),
    Accepted(u32),
    Rejected,
}

/// Whether a worth's value is shown to exceed `bound` before any number of zeros.
#[inline]
fn stays_above(numeration: Numeration, mut worth: Worth, bound: i64) -> bool {
    for _ in 0..LOOK_AHEAD {
        if numeration.total(worth) <= bound {
            break;
        }
        if worth.0[..numeration.phases()].iter().all(|&entry| entry > bound.max(-1)) {
            return true;
        }
        if numeration.phases() == 1 || worth.size() > LARGEST_AHEAD {
            break;
        }
        worth = numeration.push(worth, 0);
    }
    false
}

impl Algebra<'_> {
    /// The tuples on which a sum is negative, zero or positive, as `accepted` says.
    pub(super) fn compare(
        self,
        factors: &BTreeMap<Track, i64>,
        constant: i64,
        accepted: [bool; 3],
    ) -> Fallible<Automaton> {
        let (numeration, tracks) = (self.numeration, factors.keys().copied().collect::<Vec<_>>());
        let digits = self.weighted(&tracks, |track| factors[&track])?;
        let (spelling, completions) =
            (Spelling::new(self, tracks.len())?, numeration.completions());
        // For the sum and for its negative: what the falling tracks can take away in each state
        // of the spelling, and the bound that the rest must stay above.
        let [falls, rises] = [1, -1].map(|sign: i64| {
            let falling = || factors.values().map(move |factor| (sign * factor).min(0));
            let most = |state| {
                let each = spelling.phases(state).zip(falling());
                each.fold(Worth::default(), |sum, (phase, it)| sum.plus(&completions[phase], it))
            };
            let most: Vec<Worth> = (0..spelling.states()).map(most).collect();
            (sign, most, falling().sum::<i64>() - sign * constant)
        });
        let overflows = Cell::new(false);
        let step = |state: &State, symbol: usize| {
            let (worth, phases) = match *state {
                State::Open(worth, phases) => (worth, phases),
                State::Accepted(phases) => {
                    return spelling.after(phases, symbol).map_or(State::Rejected, State::Accepted);
                }
                State::Rejected => return State::Rejected,
            };
            let Some(phases) = spelling.after(phases, symbol) else { return State::Rejected };
            let worth = numeration.push(worth, digits[symbol]);
            for ((sign, most, bound), holds) in [(&falls, accepted[2]), (&rises, accepted[0])] {
                if stays_above(numeration, most[phases as usize].plus(&worth, *sign), *bound) {
                    return if holds { State::Accepted(phases) } else { State::Rejected };
                }
            }
            if worth.size() > LARGEST_STATE {
                overflows.set(true);
                return State::Rejected;
            }
            State::Open(worth, phases)
        };
        let output = |state: &State| {
            u32::from(match *state {
                State::Open(worth, phases) => {
                    let sign = (numeration.total(worth) + constant).signum();
                    spelling.may_end(phases) && accepted[(sign + 1) as usize]
                }
                State::Accepted(phases) => spelling.may_end(phases),
                State::Rejected => false,
            })
        };
        let start = State::Open(Worth::default(), 0);
        let automaton = self.explore_sized(tracks, start, step, output, |_| numeration.phases())?;
        if overflows.get() { too_large() } else { Ok(automaton) }
    }
}
