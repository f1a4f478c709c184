//! Intervals of integers, whose ends may be infinite.

use grundy_base::int::Int;

/// The order of the variants is their order as numbers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    Below,
    At(Int),
    Above,
}

use End::{Above, At, Below};

/// Larger ends are let go, so that analysis stays cheap.
const MAX_END_BITS: u64 = 300_000;

impl End {
    fn finite(&self) -> Option<&Int> {
        if let At(n) = self { Some(n) } else { None }
    }

    fn sign(&self) -> i64 {
        self.cmp(&At(Int::ZERO)) as i64
    }

    fn infinite(sign: i64) -> End {
        match sign {
            0 => At(Int::ZERO),
            ..0 => Below,
            _ => Above,
        }
    }

    fn negated(&self) -> End {
        self.finite().map_or(End::infinite(-self.sign()), |n| At(-n))
    }

    fn plus(&self, other: &End) -> End {
        match (self, other) {
            (At(a), At(b)) => At(a + b),
            (At(_), infinite) | (infinite, _) => infinite.clone(),
        }
    }

    fn times(&self, other: &End) -> End {
        match (self, other) {
            (At(a), At(b)) => At(a * b),
            _ => End::infinite(self.sign() * other.sign()),
        }
    }

    /// Rounded down, for a positive divisor.
    fn over(&self, divisor: &End) -> End {
        match (self, divisor) {
            (At(a), At(b)) => At(a.div_floor(b)),
            (At(a), _) => At(Int::from(-i64::from(a.is_negative()))),
            (infinite, _) => infinite.clone(),
        }
    }
}

/// Empty if `low > high`; the arithmetic is meant for intervals that are not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interval {
    low: End,
    high: End,
}

impl Interval {
    pub const ALL: Interval = Interval { low: Below, high: Above };

    pub fn new(low: Option<Int>, high: Option<Int>) -> Interval {
        Interval { low: low.map_or(Below, At), high: high.map_or(Above, At) }
    }

    pub fn between(low: impl Into<Int>, high: impl Into<Int>) -> Interval {
        Interval { low: At(low.into()), high: At(high.into()) }
    }

    pub fn point(n: impl Into<Int>) -> Interval {
        let n = n.into();
        Interval::between(n.clone(), n)
    }

    pub fn at_least(low: impl Into<Int>) -> Interval {
        Interval { low: At(low.into()), high: Above }
    }

    /// A truth value that may or may not be known.
    pub fn of_truth(truth: Option<bool>) -> Interval {
        Interval::between(i64::from(truth == Some(true)), i64::from(truth != Some(false)))
    }

    /// From the low end of one to the high end of the other.
    pub fn spanning(low: &Interval, high: &Interval) -> Interval {
        Interval { low: low.low.clone(), high: high.high.clone() }
    }

    pub fn low(&self) -> Option<&Int> {
        self.low.finite()
    }

    pub fn high(&self) -> Option<&Int> {
        self.high.finite()
    }

    pub fn ends(&self) -> Option<(&Int, &Int)> {
        self.low().zip(self.high())
    }

    pub fn as_point(&self) -> Option<&Int> {
        self.low().filter(|_| self.low == self.high)
    }

    pub fn is_empty(&self) -> bool {
        self.low > self.high
    }

    pub fn all_at_least(&self, n: i64) -> bool {
        self.low().is_some_and(|low| *low >= n)
    }

    pub fn all_at_most(&self, n: i64) -> bool {
        self.high().is_some_and(|high| *high <= n)
    }

    pub fn within(&self, low: i64, high: i64) -> bool {
        self.all_at_least(low) && self.all_at_most(high)
    }

    pub fn truth(&self) -> Option<bool> {
        if self.within(0, 0) {
            Some(false)
        } else {
            (self.all_at_least(1) || self.all_at_most(-1)).then_some(true)
        }
    }

    /// The size of the larger finite end, for estimates of cost.
    pub fn bits(&self) -> u64 {
        self.low().map_or(0, Int::bits).max(self.high().map_or(0, Int::bits))
    }

    pub fn hull(&self, other: &Interval) -> Interval {
        Interval {
            low: (&self.low).min(&other.low).clone(),
            high: (&self.high).max(&other.high).clone(),
        }
    }

    pub fn meet(&self, other: &Interval) -> Interval {
        Interval {
            low: (&self.low).max(&other.low).clone(),
            high: (&self.high).min(&other.high).clone(),
        }
    }

    pub fn min(&self, other: &Interval) -> Interval {
        Interval::spanning(&self.hull(other), &self.meet(other))
    }

    pub fn max(&self, other: &Interval) -> Interval {
        Interval::spanning(&self.meet(other), &self.hull(other))
    }

    pub fn neg(&self) -> Interval {
        Interval { low: self.high.negated(), high: self.low.negated() }
    }

    pub fn abs(&self) -> Interval {
        self.max(&self.neg()).meet(&Interval::at_least(0))
    }

    pub fn add(&self, other: &Interval) -> Interval {
        Interval { low: self.low.plus(&other.low), high: self.high.plus(&other.high) }
    }

    pub fn sub(&self, other: &Interval) -> Interval {
        self.add(&other.neg())
    }

    pub fn mul(&self, other: &Interval) -> Interval {
        if self.bits() + other.bits() > MAX_END_BITS {
            return Interval::ALL;
        }
        if self.all_at_least(0) && other.all_at_least(0) {
            return Interval {
                low: self.low.times(&other.low),
                high: self.high.times(&other.high),
            };
        }
        let scaled = |end: &End| {
            let (a, b) = (self.low.times(end), self.high.times(end));
            Interval { low: a.clone().min(b.clone()), high: a.max(b) }
        };
        scaled(&other.low).hull(&scaled(&other.high))
    }

    /// Everything, if the divisor may be zero.
    pub fn div(&self, divisor: &Interval) -> Interval {
        if divisor.all_at_most(-1) {
            return self.neg().div(&divisor.neg());
        }
        if !divisor.all_at_least(1) {
            return Interval::ALL;
        }
        let low = self.low.over(if self.low.sign() < 0 { &divisor.low } else { &divisor.high });
        Interval {
            low,
            high: self.high.over(if self.high.sign() < 0 { &divisor.high } else { &divisor.low }),
        }
    }

    /// Everything, if the divisor may be zero.
    pub(crate) fn rem(&self, divisor: &Interval) -> Interval {
        if divisor.all_at_most(-1) {
            return self.neg().rem(&divisor.neg()).neg();
        }
        if !divisor.all_at_least(1) {
            return Interval::ALL;
        }
        let residues = Interval::spanning(&Interval::point(0), &divisor.add(&Interval::point(-1)));
        match self.div(divisor) {
            quotient if quotient.as_point().is_some() => {
                self.sub(&quotient.mul(divisor)).meet(&residues)
            }
            _ if self.all_at_least(0) => Interval::spanning(&residues, &residues.meet(self)),
            _ => residues,
        }
    }

    /// Everything, if the exponent may be negative.
    pub fn pow(&self, exponent: &Interval) -> Interval {
        let power = |base: &End, exponent: &End| match (base, exponent) {
            (_, At(e)) if e.is_zero() => Some(Int::ONE),
            (At(base), _) if base.bits() <= 1 => Some(base.clone()),
            (At(base), At(e)) if base.bits().saturating_mul(e.saturating_u64()) <= MAX_END_BITS => {
                Some(base.pow(e.saturating_u64() as u32))
            }
            _ => None,
        };
        if !exponent.all_at_least(0) {
            return Interval::ALL;
        }
        if !self.all_at_least(0) {
            let size = self.abs().pow(exponent);
            return if exponent.as_point().is_some_and(|e| !e.is_odd()) {
                size
            } else {
                size.hull(&size.neg())
            };
        }
        let low = if self.all_at_least(1) {
            power(&self.low, &exponent.low).unwrap_or(Int::ONE)
        } else {
            Int::ZERO
        };
        Interval::new(Some(low), power(&self.high, &exponent.high).map(|high| high.max(Int::ONE)))
    }

    /// The image under a function that never decreases.
    pub fn rising(&self, function: impl Fn(&Int) -> Int) -> Interval {
        Interval::new(self.low().map(&function), self.high().map(&function))
    }
}
