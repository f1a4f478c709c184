//! The genus of an impartial game, and the tame games, whose genus settles every sum of them.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use crate::mex::mex;
use grundy_base::int::Int;

/// A game all of whose positions have the normal and misère values of some position of Nim.
///
/// A sum of tame games is tame, and is firm if any of them is (On Numbers and Games, chapter 12).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tame {
    /// The Grundy value in normal play.
    pub value: Int,
    /// Its misère value is the same. Otherwise it is fickle, and 0 and 1 change places.
    pub is_firm: bool,
}

impl Tame {
    /// A heap of Nim.
    pub fn nim(value: Int) -> Tame {
        Tame { is_firm: value > 1, value }
    }

    pub fn plus(&self, other: &Tame, copies: &Int) -> Tame {
        Tame {
            value: if copies.is_odd() { &self.value ^ &other.value } else { self.value.clone() },
            is_firm: self.is_firm || (other.is_firm && copies.is_positive()),
        }
    }

    fn misere_value(&self) -> Int {
        &self.value ^ i64::from(!self.is_firm)
    }

    pub fn wins(&self) -> bool {
        !self.misere_value().is_zero()
    }

    /// The game with these options, unless it is wild. Their values must fit in 32 bits.
    pub fn of_options(options: &[Tame]) -> Option<Tame> {
        let least_missing = |value: fn(&Tame) -> Int| {
            mex(&options.iter().map(|tame| value(tame).saturating_u64() as u32).collect::<Vec<_>>())
        };
        let value = least_missing(|tame| tame.value.clone());
        let misere = if options.is_empty() { 1 } else { least_missing(Tame::misere_value) };
        (value == misere || value + misere == 1)
            .then(|| Tame { value: value.into(), is_firm: value == misere })
    }

    pub fn genus(&self) -> Genus {
        let (value, next) = (self.value.clone(), &self.value ^ 2);
        let exponents = if self.is_firm {
            smallvec![value.clone(), next]
        } else {
            smallvec![self.misere_value(), next, value.clone()]
        };
        Genus { value, exponents }
    }
}

/// A game's Grundy value, and its misère values beside none, one, two, … Nim heaps of 2.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Genus {
    value: Int,
    /// The last two repeat for ever.
    exponents: SmallVec<[Int; 4]>,
}

impl Genus {
    pub fn exponent(&self, twos: usize) -> &Int {
        let excess = (twos + 1).saturating_sub(self.exponents.len());
        &self.exponents[twos - excess.next_multiple_of(2)]
    }

    /// The genus of a game that has some options. Their values must fit in 32 bits.
    pub(super) fn of_options(options: &[Genus]) -> Genus {
        let word = |value: &Int| value.saturating_u64() as u32;
        let settled = options.iter().map(|genus| genus.exponents.len()).max().unwrap_or(0);
        let mut exponents: Vec<u32> = vec![];
        // Once the options alternate, each exponent follows from the last and the place's parity.
        let repeats = |all: &[u32]| matches!(all, [.., a, _, b] if a == b);
        while exponents.len() <= settled || !repeats(&exponents) {
            let moved = options.iter().map(|genus| word(genus.exponent(exponents.len())));
            // A heap of 2 may also become 0 or 1, and a heap of 1 flips a misère value's last bit.
            let taken = exponents.last().into_iter().flat_map(|&last| [last, last ^ 1]);
            exponents.push(mex(&moved.chain(taken).collect::<Vec<_>>()));
        }
        while repeats(&exponents) {
            exponents.pop();
        }
        let values: Vec<u32> = options.iter().map(|genus| word(&genus.value)).collect();
        Genus {
            value: mex(&values).into(),
            exponents: exponents.into_iter().map(Int::from).collect(),
        }
    }
}

impl fmt::Display for Genus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits: Vec<String> = self.exponents.iter().map(Int::to_string).collect();
        if digits.iter().all(|digit| digit.len() == 1) {
            write!(f, "{}^{}", self.value, digits.concat())
        } else {
            write!(f, "{}^({})", self.value, digits.join(","))
        }
    }
}
