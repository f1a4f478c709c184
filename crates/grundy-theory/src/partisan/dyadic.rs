//! Fractions whose denominator is a power of two: the numbers among short games.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Neg, Sub};

use num_traits::ToPrimitive;

use grundy_base::int::Int;

/// An exact fraction whose denominator is a power of two. It prints as `-19` or `3/4`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Dyadic {
    /// Odd, unless the exponent is 0.
    numerator: Int,
    exponent: u64,
}

impl Dyadic {
    pub const ZERO: Dyadic = Dyadic { numerator: Int::ZERO, exponent: 0 };

    /// `numerator / 2**exponent`.
    pub fn new(numerator: Int, exponent: u64) -> Dyadic {
        if exponent == 0 || numerator.is_odd() {
            return Dyadic { numerator, exponent };
        }
        let zeros = match numerator.to_i64() {
            Some(0) => exponent,
            Some(word) => word.trailing_zeros().into(),
            None => numerator.with_big(|big| big.trailing_zeros().unwrap_or(0)),
        };
        let shift = zeros.min(exponent);
        Dyadic { numerator: numerator.shr(shift), exponent: exponent - shift }
    }

    /// The numerator, in lowest terms.
    pub fn numerator(&self) -> &Int {
        &self.numerator
    }

    /// The denominator, in lowest terms.
    pub fn denominator(&self) -> Int {
        Int::ONE.shl(self.exponent)
    }

    /// An approximation, for drawing.
    pub fn to_f64(&self) -> f64 {
        let dropped = self.numerator.bits().saturating_sub(64);
        let leading = self.numerator.shr(dropped).with_big(|big| big.to_f64().unwrap_or(f64::NAN));
        leading * (dropped as f64 - self.exponent as f64).exp2()
    }

    pub fn is_zero(&self) -> bool {
        self.numerator.is_zero()
    }

    pub fn is_positive(&self) -> bool {
        self.numerator.is_positive()
    }

    pub fn is_negative(&self) -> bool {
        self.numerator.is_negative()
    }

    pub(crate) fn is_integer(&self) -> bool {
        self.exponent == 0
    }

    pub fn floor(&self) -> Int {
        self.numerator.shr(self.exponent)
    }

    /// One over the denominator.
    pub fn unit(&self) -> Dyadic {
        Dyadic { numerator: Int::ONE, exponent: self.exponent }
    }

    pub fn half(&self) -> Dyadic {
        Dyadic::new(self.numerator.clone(), self.exponent + 1)
    }

    pub fn times(&self, factor: &Int) -> Dyadic {
        Dyadic::new(&self.numerator * factor, self.exponent)
    }

    fn scaled(&self, exponent: u64) -> Int {
        self.numerator.shl(exponent - self.exponent)
    }

    /// The simplest number between two ends, each with whether it is itself allowed. `None` is no
    /// end at all. There must be such a number.
    pub fn simplest(low: Option<(&Dyadic, bool)>, high: Option<(&Dyadic, bool)>) -> Dyadic {
        let above = |x: &Dyadic| low.is_none_or(|(low, allowed)| x > low || (allowed && x == low));
        let below =
            |x: &Dyadic| high.is_none_or(|(high, allowed)| x < high || (allowed && x == high));
        match (low, high) {
            (Some((low, _)), _) if !above(&Dyadic::ZERO) => {
                // The least candidate with each denominator. Past both ends' own, one must fit.
                let least = |exponent: u64| {
                    let floor = low.numerator.shl(exponent).shr(low.exponent);
                    Some(Dyadic::new(floor.clone(), exponent))
                        .filter(above)
                        .unwrap_or_else(|| Dyadic::new(floor + 1, exponent))
                };
                let finest = low.exponent.max(high.map_or(0, |(high, _)| high.exponent)) + 1;
                let (mut failed, mut fits) = (0, finest);
                while failed < fits {
                    let middle = failed.midpoint(fits);
                    if below(&least(middle)) { fits = middle } else { failed = middle + 1 }
                }
                least(fits)
            }
            (_, Some((high, allowed))) if !below(&Dyadic::ZERO) => {
                let low = low.map(|(low, allowed)| (-low, allowed));
                let mirrored = low.as_ref().map(|(low, allowed)| (low, *allowed));
                -&Dyadic::simplest(Some((&-high, allowed)), mirrored)
            }
            _ => Dyadic::ZERO,
        }
    }
}

impl From<Int> for Dyadic {
    fn from(numerator: Int) -> Dyadic {
        Dyadic { numerator, exponent: 0 }
    }
}

impl Add for &Dyadic {
    type Output = Dyadic;
    fn add(self, other: &Dyadic) -> Dyadic {
        let exponent = self.exponent.max(other.exponent);
        Dyadic::new(self.scaled(exponent) + other.scaled(exponent), exponent)
    }
}

impl Sub for &Dyadic {
    type Output = Dyadic;
    fn sub(self, other: &Dyadic) -> Dyadic {
        self + &-other
    }
}

impl Neg for &Dyadic {
    type Output = Dyadic;
    fn neg(self) -> Dyadic {
        Dyadic { numerator: -&self.numerator, exponent: self.exponent }
    }
}

impl Ord for Dyadic {
    #[inline]
    fn cmp(&self, other: &Dyadic) -> Ordering {
        if self.exponent == other.exponent {
            return self.numerator.cmp(&other.numerator);
        }
        let exponent = self.exponent.max(other.exponent);
        self.scaled(exponent).cmp(&other.scaled(exponent))
    }
}

impl PartialOrd for Dyadic {
    #[inline]
    fn partial_cmp(&self, other: &Dyadic) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Dyadic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_integer() {
            write!(f, "{}", self.numerator)
        } else {
            write!(f, "{}/{}", self.numerator, self.denominator())
        }
    }
}

impl fmt::Debug for Dyadic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
