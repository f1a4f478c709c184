//! Ways of writing numbers as digits, most significant first, in which addition is automatic.

use std::fmt;

use smallvec::SmallVec;

use grundy_base::int::Int;

pub type Digits = SmallVec<[u8; 96]>;

/// Place values obey `U(j + 1) = m U(j) + U(j - 1)` in a metallic numeration, where the digit `m`
/// must be followed by 0. Zeckendorf's has `m = 1` and Pell's `m = 2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeration {
    Base(u8),
    Metallic(u8),
}

/// What a prefix is worth when `j` digits follow it: `high U(j) + low U(j - 1)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Worth {
    pub high: i64,
    pub low: i64,
}

impl Numeration {
    pub const BINARY: Numeration = Numeration::Base(2);
    pub(crate) const MAX_BASE: u8 = 64;

    /// How many digits there are.
    pub fn radix(self) -> usize {
        match self {
            Numeration::Base(base) => base.into(),
            Numeration::Metallic(m) => usize::from(m) + 1,
        }
    }

    /// The factors of `U(j)` and `U(j - 1)` in `U(j + 1)`, and `U(-1)`. `U(0)` is 1.
    fn recurrence(self) -> (i64, i64, i64) {
        match self {
            Numeration::Base(base) => (base.into(), 0, 0),
            Numeration::Metallic(m) => (m.into(), 1, (m == 1).into()),
        }
    }

    /// The worth of a prefix with one more digit, which may be a weighted sum of digits.
    pub fn push(self, Worth { high, low }: Worth, digit: i64) -> Worth {
        let (first, second, _) = self.recurrence();
        Worth { high: first * high + low + digit, low: second * high }
    }

    /// The value of a prefix that nothing follows.
    pub fn total(self, Worth { high, low }: Worth) -> i64 {
        high + low * self.recurrence().2
    }

    /// Whether this digit must be followed by 0.
    pub fn is_full(self, digit: usize) -> bool {
        matches!(self, Numeration::Metallic(m) if digit == usize::from(m))
    }

    /// Whether a number may end in a full digit. In Pell's numeration, 2 is written 10.
    pub fn may_end_full(self) -> bool {
        self == Numeration::Metallic(1)
    }

    /// The place values, from 1 on.
    pub fn places(self) -> impl Iterator<Item = Int> {
        let (first, second, before) = self.recurrence();
        let next = move |(last, place): &(Int, Int)| -> Option<(Int, Int)> {
            Some((place.clone(), place * first + last * second))
        };
        std::iter::successors(Some((Int::from(before), Int::ONE)), next).map(|(_, place)| place)
    }

    /// The digits of a natural number, least significant first, with none for 0.
    pub fn digits(self, number: &Int) -> Digits {
        let (first, second, before) = self.recurrence();
        match (self, number.to_u64().filter(|&word| word < 1 << 61)) {
            (Numeration::BINARY, Some(word)) => (0..u64::BITS - word.leading_zeros())
                .map(|place| (word >> place) as u8 & 1)
                .collect(),
            (Numeration::Base(base), Some(word)) => {
                let rests = std::iter::successors(Some(word), |rest| Some(rest / u64::from(base)));
                rests
                    .take_while(|&rest| rest > 0)
                    .map(|rest| (rest % u64::from(base)) as u8)
                    .collect()
            }
            (Numeration::Base(base), None) => {
                number.with_big(|big| big.magnitude().to_radix_le(base.into())).into()
            }
            (Numeration::Metallic(_), Some(mut rest)) => {
                let (mut place, mut above, mut length) = (before as u64, 1, 0);
                while above <= rest {
                    (place, above, length) =
                        (above, first as u64 * above + second as u64 * place, length + 1);
                }
                let mut digits: Digits = smallvec::smallvec![0; length];
                for digit in digits.iter_mut().rev() {
                    *digit = (1..=first as u64).filter(|times| times * place <= rest).count() as u8;
                    rest -= u64::from(*digit) * place;
                    (place, above) = (above - first as u64 * place, place);
                }
                digits
            }
            (Numeration::Metallic(_), None) => {
                let places: Vec<Int> = self.places().take_while(|place| place <= number).collect();
                let (mut rest, mut digits): (_, Digits) =
                    (number.clone(), smallvec::smallvec![0; places.len()]);
                for (digit, place) in digits.iter_mut().zip(&places).rev() {
                    while rest >= *place {
                        (rest, *digit) = (rest - place, *digit + 1);
                    }
                }
                digits
            }
        }
    }

    /// The number with these digits, least significant first.
    pub fn value(self, digits: impl Iterator<Item = u8>) -> Int {
        digits
            .zip(self.places())
            .fold(Int::ZERO, |sum, (digit, place)| sum + place * i64::from(digit))
    }

    /// The numeration that is displayed as `name`.
    pub fn named(name: &str) -> Option<Numeration> {
        let bases = (2..=Numeration::MAX_BASE).map(Numeration::Base);
        bases.chain((1..=5).map(Numeration::Metallic)).find(|known| known.to_string() == name)
    }
}

impl fmt::Display for Numeration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Numeration::Base(base) => write!(f, "base {base}"),
            Numeration::Metallic(1) => f.write_str("Zeckendorf"),
            Numeration::Metallic(2) => f.write_str("Pell"),
            Numeration::Metallic(m) => write!(f, "metallic {m}"),
        }
    }
}
