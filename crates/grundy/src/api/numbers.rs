//! Exact numbers as callers see them. They wrap those of the inner crates, whose interface may change.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Sub};
use std::str::FromStr;

use grundy_base::error::Error;
use grundy_base::int;
use grundy_theory::partisan;
use serde::{Serialize, Serializer};

/// An integer of any size. It serialises as a decimal string, so that no reader rounds it.
///
/// ```
/// let n: grundy::Int = "1e30".parse()?;
/// assert_eq!(n.to_string().len(), 31);
/// assert_eq!(grundy::Int::from(7).to_u64(), Some(7));
/// # Ok::<(), grundy::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Int(pub(crate) int::Int);

impl Int {
    /// The number as a `u64`, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        self.0.to_u64()
    }

    /// The number as an `i64`, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.0.to_i64()
    }
}

pub(crate) fn wrapped(numbers: &[int::Int]) -> Vec<Int> {
    numbers.iter().cloned().map(Int).collect()
}

pub(crate) fn unwrapped<C: FromIterator<int::Int>>(numbers: &[Int]) -> C {
    numbers.iter().map(|number| number.0.clone()).collect()
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        operators!($trait, $method, Int, Int, |other| other.0);
        operators!($trait, $method, Int, &Int, |other| &other.0);
        operators!($trait, $method, Int, i64, |other| other);
        operators!($trait, $method, &Int, Int, |other| other.0);
        operators!($trait, $method, &Int, &Int, |other| &other.0);
        operators!($trait, $method, &Int, i64, |other| other);
    )*};
    ($trait:ident, $method:ident, $left:ty, $right:ty, |$other:ident| $inner:expr) => {
        impl $trait<$right> for $left {
            type Output = Int;
            #[inline]
            fn $method(self, $other: $right) -> Int {
                Int((&self.0).$method($inner))
            }
        }
    };
}

operators!(Add add, Sub sub, Mul mul, BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Neg for &Int {
    type Output = Int;
    fn neg(self) -> Int {
        Int(-&self.0)
    }
}

impl Neg for Int {
    type Output = Int;
    fn neg(self) -> Int {
        -&self
    }
}

macro_rules! conversions {
    ($($type:ty),*) => {$(
        impl From<$type> for Int {
            #[inline]
            fn from(number: $type) -> Int {
                Int(number.into())
            }
        }
    )*};
}

conversions!(i32, u32, i64, u64, usize, i128, u128);

impl PartialEq<i64> for Int {
    #[inline]
    fn eq(&self, other: &i64) -> bool {
        self.0 == *other
    }
}

impl PartialOrd<i64> for Int {
    #[inline]
    fn partial_cmp(&self, other: &i64) -> Option<Ordering> {
        self.0.partial_cmp(other)
    }
}

/// Reads any constant expression of the rule language, such as `1e18` or `2**64 - 1`.
impl FromStr for Int {
    type Err = Error;
    fn from_str(text: &str) -> Result<Int, Error> {
        grundy_rules::arguments::integer(text).map(Int)
    }
}

/// An exact fraction whose denominator is a power of two. It prints as `-19` or `3/4`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dyadic(partisan::Dyadic, Int);

impl Dyadic {
    pub(crate) fn of(fraction: partisan::Dyadic) -> Dyadic {
        let numerator = Int(fraction.numerator().clone());
        Dyadic(fraction, numerator)
    }

    /// The numerator, in lowest terms.
    pub fn numerator(&self) -> &Int {
        &self.1
    }

    /// The denominator, in lowest terms.
    pub fn denominator(&self) -> Int {
        Int(self.0.denominator())
    }

    /// An approximation, for drawing.
    pub fn to_f64(&self) -> f64 {
        self.0.to_f64()
    }
}

impl From<Int> for Dyadic {
    fn from(number: Int) -> Dyadic {
        Dyadic::of(number.0.into())
    }
}

impl Add for &Dyadic {
    type Output = Dyadic;
    fn add(self, other: &Dyadic) -> Dyadic {
        Dyadic::of(&self.0 + &other.0)
    }
}

impl Sub for &Dyadic {
    type Output = Dyadic;
    fn sub(self, other: &Dyadic) -> Dyadic {
        Dyadic::of(&self.0 - &other.0)
    }
}

impl Neg for &Dyadic {
    type Output = Dyadic;
    fn neg(self) -> Dyadic {
        Dyadic::of(-&self.0)
    }
}

impl Serialize for Dyadic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

macro_rules! formats {
    ($($trait:ident for $type:ty),*) => {$(
        impl fmt::$trait for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, f)
            }
        }
    )*};
}

formats!(Display for Int, Debug for Int, Display for Dyadic, Debug for Dyadic);
