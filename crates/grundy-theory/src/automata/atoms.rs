//! The sets that all others are built from.

use std::collections::BTreeMap;

use super::{Algebra, Automaton, Numeration, Track, Worth, ascending, too_large};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};

/// An automaton has about as many states as its coefficients add up to.
const MAX_COEFFICIENT: i64 = 1 << 17;
/// A larger constant is cheaper to spell out on a track of its own.
const SMALL_CONSTANT: i64 = 40;
const SPELLED: Track = Track::MAX;

/// A sum of multiples of tracks, plus a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Affine {
    terms: BTreeMap<Track, Int>,
    constant: Int,
}

impl Affine {
    pub fn track(track: Track) -> Affine {
        Affine { terms: [(track, Int::ONE)].into(), constant: Int::ZERO }
    }

    pub fn constant(constant: impl Into<Int>) -> Affine {
        Affine { constant: constant.into(), ..Affine::default() }
    }

    pub fn plus(mut self, other: &Affine, times: impl Into<Int>) -> Affine {
        let times = times.into();
        for (track, factor) in &other.terms {
            let sum = self.terms.entry(*track).or_default();
            *sum = &*sum + factor * &times;
        }
        self.terms.retain(|_, factor| !factor.is_zero());
        Affine { constant: self.constant + &other.constant * times, ..self }
    }

    pub fn minus(self, other: &Affine) -> Affine {
        self.plus(other, -1)
    }

    pub fn shifted(self, amount: impl Into<Int>) -> Affine {
        Affine { constant: self.constant + amount.into(), ..self }
    }

    pub fn as_track(&self) -> Option<Track> {
        self.terms.keys().next().copied().filter(|&track| *self == Affine::track(track))
    }

    /// The coefficients as machine words that cannot overflow in an automaton's states.
    fn words(&self) -> Fallible<BTreeMap<Track, i64>> {
        let word = |factor: &Int| {
            factor.to_i64().filter(|word| word.unsigned_abs() <= MAX_COEFFICIENT as u64)
        };
        let words = self.terms.iter().map(|(&track, factor)| Some((track, word(factor)?)));
        words.collect::<Option<_>>().map_or_else(too_large, Ok)
    }
}

impl Algebra<'_> {
    pub fn zero(self, sum: &Affine) -> Fallible<Automaton> {
        self.sign(sum, [false, true, false])
    }

    pub fn natural(self, sum: &Affine) -> Fallible<Automaton> {
        self.sign(sum, [false, true, true])
    }

    /// The tuples on which a sum is negative, zero or positive, as `accepted` says.
    fn sign(self, sum: &Affine, accepted: [bool; 3]) -> Fallible<Automaton> {
        let by_sign = |value: &Int| accepted[(value.cmp(&Int::ZERO) as i8 + 1) as usize];
        if sum.terms.is_empty() {
            return Ok(self.constant(by_sign(&sum.constant).into()));
        }
        let Some(constant) =
            sum.constant.to_i64().filter(|word| word.unsigned_abs() <= SMALL_CONSTANT as u64)
        else {
            let sign = if sum.constant.is_negative() { -1 } else { 1 };
            let rest =
                Affine { constant: Int::ZERO, ..sum.clone() }.plus(&Affine::track(SPELLED), sign);
            let both = vec![
                self.sign(&rest, accepted)?,
                self.finite(&[SPELLED], &[vec![sum.constant.abs()]])?,
            ];
            return self.exists(both, |track| track != SPELLED);
        };
        self.compare(&sum.words()?, constant, accepted)
    }

    /// Gives a sum's remainder, for a positive modulus.
    pub fn remainder(self, sum: &Affine, modulus: &Int) -> Fallible<Automaton> {
        let Some(size) = modulus.to_i64().filter(|&size| size <= MAX_COEFFICIENT) else {
            return too_large();
        };
        let reduce = |number: &Int| number.mod_floor(modulus).saturating_u64() as i64;
        let tracks: Vec<Track> = sum.terms.keys().copied().collect();
        let digits = self.weighted(&tracks, |track| reduce(&sum.terms[&track]))?;
        let step = |worth: &Worth, symbol: usize| {
            let mut worth = self.numeration.push(*worth, digits[symbol]);
            worth.0[..self.numeration.phases()].iter_mut().for_each(|entry| *entry %= size);
            worth
        };
        let output =
            |worth: &Worth| ((self.numeration.total(*worth) + reduce(&sum.constant)) % size) as u32;
        self.restricted(self.explore(tracks, Worth::default(), step, output)?)
    }

    /// A finite set of tuples of natural numbers, on tracks that differ.
    pub fn finite(self, tracks: &[Track], tuples: &[Vec<Int>]) -> Fallible<Automaton> {
        let (symbols, ordered) = (self.symbols(tracks.len())?, ascending(tracks.iter().copied()));
        let seen = self.seen_on(&ordered, tracks)?;
        // A trie, whose first node is the start and whose second is dead.
        let (mut trie, mut members) = (vec![1; 2 * symbols], vec![0; 2]);
        trie[0] = 0;
        for tuple in tuples {
            let mut node = 0;
            for symbol in super::solutions::spell(self.numeration, tuple).into_iter().rev() {
                self.meter.tick(20)?;
                if trie.len() > super::MAX_TRANSITIONS {
                    return too_large();
                }
                if trie[node * symbols + symbol as usize] == 1 {
                    trie[node * symbols + symbol as usize] = members.len();
                    trie.resize(trie.len() + symbols, 1);
                    members.push(0);
                }
                node = trie[node * symbols + symbol as usize];
            }
            members[node] = 1;
        }
        self.explore(
            ordered,
            0,
            |&node, symbol| trie[node * symbols + seen[symbol]],
            |&node| members[node],
        )
    }

    /// Runs a machine that stays in state 0 on leading zeros over the bits of some tracks, which
    /// it gets with the first track's lowest. The state that it ends in is the output.
    pub fn over_bits(
        self,
        tracks: &[Track],
        step: impl Fn(u32, usize) -> u32,
    ) -> Fallible<Automaton> {
        if self.numeration != Numeration::BINARY {
            return decline("operations on bits are automatic only in base 2");
        }
        let ordered = ascending(tracks.iter().copied());
        let seen = self.seen_on(&ordered, tracks)?;
        self.explore(ordered, 0, |&state, symbol| step(state, seen[symbol]), |&state| state)
    }

    /// The triples in which each bit of the third is `operation` of the bits of the other two.
    pub fn bitwise(
        self,
        tracks: [Track; 3],
        operation: impl Fn(bool, bool) -> bool,
    ) -> Fallible<Automaton> {
        let differs = |bits: usize| operation(bits & 1 != 0, bits & 2 != 0) != (bits & 4 != 0);
        self.not(&self.over_bits(&tracks, |failed, bits| failed | u32::from(differs(bits)))?)
    }
}
