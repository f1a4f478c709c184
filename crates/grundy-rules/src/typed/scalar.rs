//! Operations from numbers to a number.

use grundy_base::budget::Meter;
use grundy_base::int::{Int, MAX_BITS, power, small_gcd, too_large};
use grundy_base::stop::{Fallible, fault};
use grundy_theory::prime_count::prime_count;
use grundy_theory::{bisect, primes};

/// On numbers with more bits, roots and common divisors go in steps that the meter can stop.
const LONG: u64 = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    Xor,
    Eq,
    Ne,
    Le,
    Lt,
    /// `And` and `Or` evaluate their second argument only if they need it.
    And,
    Or,
    Not,
    Min,
    Max,
    Abs,
    Gcd,
    Lcm,
    Root,
    PowerMod,
    IsPrime,
    IsSquare,
    BitLength,
    Popcount,
    /// How often the second number, which is at least 2, divides the first; 0 if that is 0.
    Valuation,
    PrimeCount,
}

impl Op {
    /// Whether the result is always 0 or 1.
    pub fn gives_truth(self) -> bool {
        use Op::*;
        matches!(self, Eq | Ne | Le | Lt | And | Or | Not | IsPrime | IsSquare)
    }

    /// The result for two machine words, where it is a machine word and easy to find.
    #[inline]
    pub fn on_words(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Op::Add => a.checked_add(b),
            Op::Sub => a.checked_sub(b),
            Op::Mul => a.checked_mul(b),
            Op::Div if b > 0 => Some(a.div_euclid(b)),
            Op::Mod if b > 0 => Some(a.rem_euclid(b)),
            Op::Pow => a.checked_pow(u32::try_from(b).ok()?),
            Op::Shr if b >= 0 => Some(a >> b.min(63)),
            Op::Shl if (0..63).contains(&b) => a.checked_mul(1 << b),
            Op::BitAnd => Some(a & b),
            Op::BitOr => Some(a | b),
            Op::Xor => Some(a ^ b),
            Op::Eq => Some(i64::from(a == b)),
            Op::Ne => Some(i64::from(a != b)),
            Op::Le => Some(i64::from(a <= b)),
            Op::Lt => Some(i64::from(a < b)),
            Op::Min => Some(a.min(b)),
            Op::Max => Some(a.max(b)),
            Op::Gcd => Some(small_gcd(a.checked_abs()?, b.checked_abs()?)),
            Op::Root if b == 2 => a.checked_isqrt(),
            _ => None,
        }
    }

    pub fn apply(self, arguments: &[Int], meter: &Meter) -> Fallible<Int> {
        let words = |n: &Int| n.bits() / 64 + 1;
        let a = &arguments[0];
        let b = arguments.get(1).unwrap_or(a);
        let (shorter, longer) = (words(a).min(words(b)), words(a).max(words(b)));
        meter.tick(match self {
            _ if longer == 1 => 10,
            Op::Mul | Op::Div | Op::Mod => 60 + shorter * longer,
            Op::Gcd | Op::Lcm => 60 + 2000 * shorter * longer,
            Op::Root | Op::IsSquare => 1000 + 20 * longer * longer,
            _ => 50 + longer,
        })?;
        let truth = Int::from_bool;
        let result = match self {
            Op::Div | Op::Mod if b.is_zero() => return fault("division by zero"),
            Op::Shl | Op::Shr if b.is_negative() => {
                return fault(format!("a shift by a negative amount, {}", b.brief()));
            }
            Op::Valuation if *b < 2 => {
                return fault(format!("`valuation` takes a base of at least 2, not {}", b.brief()));
            }
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a.div_floor(b),
            Op::Mod => a.mod_floor(b),
            Op::Pow => power(a, b, meter)?,
            Op::Shl if a.is_zero() => Int::ZERO,
            Op::Shl if b.saturating_u64() > MAX_BITS => return too_large(),
            Op::Shl => a.shl(b.saturating_u64()),
            Op::Shr => a.shr(b.saturating_u64()),
            Op::BitAnd => a & b,
            Op::BitOr => a | b,
            Op::Xor => a ^ b,
            Op::Eq => truth(a == b),
            Op::Ne => truth(a != b),
            Op::Le => truth(a <= b),
            Op::Lt => truth(a < b),
            Op::And => truth(!a.is_zero() && !b.is_zero()),
            Op::Or => truth(!a.is_zero() || !b.is_zero()),
            Op::Not => truth(a.is_zero()),
            Op::Min => a.min(b).clone(),
            Op::Max => a.max(b).clone(),
            Op::Abs => a.abs(),
            Op::Gcd => gcd(a, b, meter)?,
            Op::Lcm if a.is_zero() || b.is_zero() => Int::ZERO,
            Op::Lcm => (a.div_floor(&gcd(a, b, meter)?) * b).abs(),
            Op::Root => root(a, b, meter)?,
            Op::PowerMod => power_mod(a, b, &arguments[2], meter)?,
            Op::IsPrime => truth(primes::is_prime(a, meter)?),
            Op::IsSquare => truth(!a.is_negative() && long_root(a, 2, meter)?.pow(2) == *a),
            Op::BitLength => a.bits().into(),
            Op::Popcount => a.popcount().into(),
            Op::Valuation => primes::valuation(a, b, meter)?.into(),
            Op::PrimeCount => prime_count(a, meter)?,
        };
        if result.bits() > MAX_BITS { too_large() } else { Ok(result) }
    }
}

fn gcd(a: &Int, b: &Int, meter: &Meter) -> Fallible<Int> {
    let (mut a, mut b) = (a.abs(), b.abs());
    while a.bits().min(b.bits()) > LONG {
        meter.tick(a.bits() / 16)?;
        (a, b) = (b.clone(), a.mod_floor(&b));
    }
    Ok(a.gcd(&b))
}

fn root(number: &Int, degree: &Int, meter: &Meter) -> Fallible<Int> {
    if !degree.is_positive() {
        return fault(format!("a root of degree {}", degree.brief()));
    }
    if number.is_negative() {
        return fault(format!("a root of a negative number, {}", number.brief()));
    }
    let degree = degree.saturating_u64();
    Ok(if degree >= number.bits() {
        number.clone().min(Int::ONE)
    } else {
        long_root(number, degree as u32, meter)?
    })
}

/// Newton's steps from the root of the leading bits. From a rougher start they would be about as
/// many as the degree.
fn long_root(number: &Int, degree: u32, meter: &Meter) -> Fallible<Int> {
    if number.bits() <= LONG {
        return Ok(number.root(degree));
    }
    let (bits, cost) = (number.bits().div_ceil(degree.into()), (number.bits() / 64).pow(2));
    if bits <= 48 {
        let fits = |root: &Int| meter.tick(cost).map(|()| root.pow(degree) <= *number);
        return bisect(Int::ZERO, Int::ONE.shl(bits), fits);
    }
    let leading = number.shr(bits / 2 * u64::from(degree));
    let mut root = (long_root(&leading, degree, meter)? + 1).shl(bits / 2);
    loop {
        meter.tick(cost)?;
        let sum = &root * i64::from(degree - 1) + number.div_floor(&root.pow(degree - 1));
        match sum.div_floor(&i64::from(degree).into()) {
            next if next < root => root = next,
            _ => return Ok(root),
        }
    }
}

fn power_mod(base: &Int, exponent: &Int, modulus: &Int, meter: &Meter) -> Fallible<Int> {
    if modulus.is_zero() {
        return fault("division by zero");
    }
    if exponent.is_negative() {
        return fault(format!("a negative exponent, {}", exponent.brief()));
    }
    primes::power_mod(base, exponent, modulus, meter)
}

#[cfg(test)]
mod tests {
    use super::*;
    use grundy_base::budget::Budget;

    #[test]
    fn long_roots_and_common_divisors_are_exact() {
        let meter = Meter::new(&Budget::default());
        for (degree, exponent) in [(1, 3000), (2, 2000), (3, 5000), (100, 40), (999, 9), (6000, 1)]
        {
            let root = Int::from(7).pow(exponent);
            let power = root.pow(degree);
            for (number, expected) in [(&power - 1, &root - 1), (power, root)] {
                assert_eq!(long_root(&number, degree, &meter).unwrap(), expected, "{degree}");
            }
        }
        let [a, b, common] = [3, 5, 7].map(|base| Int::from(base).pow(3000));
        let both = [&a * &common, -(&b * &common)];
        assert_eq!(Op::Lcm.apply(&both, &meter).unwrap(), a * b * &common);
        assert_eq!(Op::Gcd.apply(&both, &meter).unwrap(), common);
    }
}
