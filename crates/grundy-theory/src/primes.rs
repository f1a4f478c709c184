//! Primality and factors. Nothing here is merely probable: what cannot be certified is refused.

use smallvec::SmallVec;

use crate::word_factors::each_prime_power;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault};

/// Strong tests to these bases decide every number below [`CERTAIN_BELOW`] (Sorenson and Webster).
const BASES: [i64; 13] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41];
const CERTAIN_BELOW: u128 = 3_317_044_064_679_887_385_961_981;

/// Each prime with its exponent, in ascending order.
pub type Factors = SmallVec<[(Int, u32); 8]>;

pub fn power_mod(base: &Int, exponent: &Int, modulus: &Int, meter: &Meter) -> Fallible<Int> {
    let cost = 10 + (modulus.bits() / 16).pow(2);
    let (mut result, mut square) = (Int::ONE.mod_floor(modulus), base.mod_floor(modulus));
    let multiply = |a: &Int, b: &Int| match (a.to_i64(), b.to_i64(), modulus.to_i64()) {
        (Some(a), Some(b), Some(m)) if m > 0 => {
            Int::from(i128::from(a) * i128::from(b) % i128::from(m))
        }
        _ => (a * b).mod_floor(modulus),
    };
    for bit in 0..exponent.bits() {
        meter.tick(cost)?;
        if exponent
            .to_i64()
            .map_or_else(|| exponent.with_big(|e| e.bit(bit)), |e| e >> bit & 1 == 1)
        {
            result = multiply(&result, &square);
        }
        square = multiply(&square, &square);
    }
    Ok(result)
}

/// How often a base of at least 2 divides a number; 0 for the number 0.
pub fn valuation(n: &Int, base: &Int, meter: &Meter) -> Fallible<u64> {
    if *base == 2 {
        let zeros = |word: i64| (word != 0).then(|| word.trailing_zeros().into());
        return Ok(n
            .to_i64()
            .map_or_else(|| n.with_big(|n| n.trailing_zeros()), zeros)
            .unwrap_or(0));
    }
    let (mut rest, mut count) = (n.clone(), 0);
    while !rest.is_zero() && rest.mod_floor(base).is_zero() {
        meter.tick(10 + (rest.bits() / 32) * (1 + base.bits() / 64))?;
        (rest, count) = (rest.div_floor(base), count + 1);
    }
    Ok(count)
}

pub fn is_prime(n: &Int, meter: &Meter) -> Fallible<bool> {
    if n.is_negative() {
        return Ok(false);
    }
    if let Some(n) = n.to_u64() {
        return meter.tick(60).map(|()| machine_prime::is_prime(n));
    }
    if BASES.iter().any(|&base| n.mod_floor(&base.into()).is_zero()) {
        return Ok(false);
    }
    let below = n - 1;
    let twos = below.with_big(|even| even.trailing_zeros()).unwrap_or(0);
    for base in BASES {
        let mut power = power_mod(&base.into(), &below.shr(twos), n, meter)?;
        let mut passes = power == 1;
        for _ in 0..twos {
            passes |= power == below;
            power = power_mod(&power, &2.into(), n, meter)?;
        }
        if !passes {
            return Ok(false);
        }
    }
    if *n < Int::from(CERTAIN_BELOW) {
        return Ok(true);
    }
    let fault = Fault::new(format!(
        "out of reach: {} is probably prime, but that cannot be proved here",
        n.brief()
    ));
    Err(fault.help("primality is decided for every number below 3.3e24").unreachable())
}

/// Factors numbers, trying the last one's primes first: a divisor's factors come from its parent's.
#[derive(Clone, Debug, Default)]
pub struct Factorizer {
    recent: SmallVec<[u64; 16]>,
}

impl Factorizer {
    /// The factors of the absolute value; none for 0.
    pub fn factors(&mut self, n: &Int, meter: &Meter) -> Fallible<Factors> {
        let mut factors = Factors::new();
        let mut pending: SmallVec<[Int; 2]> = smallvec::smallvec![n.abs()];
        while let Some(part) = pending.pop() {
            if let Some(word) = part.to_u64() {
                self.factor_word(word, &mut factors, meter)?;
            } else if let Some(factor) = split(&part, meter)? {
                pending.extend([part.div_floor(&factor), factor]);
            } else {
                factors.push((part, 1));
            }
        }
        factors.sort_unstable();
        factors.dedup_by(|later, earlier| {
            let same = later.0 == earlier.0;
            earlier.1 += if same { later.1 } else { 0 };
            same
        });
        Ok(factors)
    }

    fn factor_word(&mut self, mut n: u64, factors: &mut Factors, meter: &Meter) -> Fallible<()> {
        if n < 2 {
            return Ok(());
        }
        for &prime in &self.recent {
            let mut exponent = 0;
            while n.is_multiple_of(prime) {
                (n, exponent) = (n / prime, exponent + 1);
            }
            if exponent > 0 {
                factors.push((prime.into(), exponent));
            }
        }
        if n > 1 {
            each_prime_power(n, meter, |prime, exponent| factors.push((prime.into(), exponent)))?;
            self.recent = factors.iter().filter_map(|(prime, _)| prime.to_u64()).take(16).collect();
        }
        meter.tick(60)
    }

    /// [`Factorizer::divisors`] for a positive machine word.
    pub fn word_divisors(
        &mut self,
        n: i64,
        divisors: &mut Vec<i64>,
        meter: &Meter,
    ) -> Fallible<()> {
        divisors.clear();
        divisors.push(1);
        for (prime, exponent) in self.factors(&n.into(), meter)? {
            let prime = prime.saturating_u64() as i64;
            (0..divisors.len() * exponent as usize)
                .for_each(|place| divisors.push(divisors[place] * prime));
        }
        meter.tick(divisors.len() as u64)
    }

    /// The positive divisors, in no particular order; none for 0.
    pub fn divisors(&mut self, n: &Int, meter: &Meter) -> Fallible<Vec<Int>> {
        if n.is_zero() {
            return Ok(vec![]);
        }
        let factors = self.factors(n, meter)?;
        let count = factors
            .iter()
            .fold(1u64, |count, (_, exponent)| count.saturating_mul(u64::from(*exponent) + 1));
        meter.reserve(count.saturating_mul(32 + n.bits() / 8))?;
        let mut divisors = Vec::with_capacity(count as usize);
        divisors.push(Int::ONE);
        for (prime, exponent) in &factors {
            for place in 0..divisors.len() * *exponent as usize {
                meter.tick(2)?;
                divisors.push(&divisors[place] * prime);
            }
        }
        Ok(divisors)
    }
}

/// A proper factor of a number above 2^64, or `None` for a prime.
fn split(n: &Int, meter: &Meter) -> Fallible<Option<Int>> {
    for small in 2..1000 {
        meter.tick(50 + n.bits() / 16)?;
        if n.mod_floor(&small.into()).is_zero() {
            return Ok(Some(small.into()));
        }
    }
    if is_prime(n, meter)? {
        return Ok(None);
    }
    // Pollard's rho is as slow on a large prime's square as on any product.
    if let Some(root) =
        (2..6).map(|degree| (n.root(degree), degree)).find(|(root, degree)| root.pow(*degree) == *n)
    {
        return Ok(Some(root.0));
    }
    let mut offset = 0;
    loop {
        offset += 1;
        let next = |x: &Int| (x * x + offset).mod_floor(n);
        let (mut slow, mut fast, mut common) = (Int::from(2), Int::from(2), Int::ONE);
        // Later tries take smaller batches, in case a batch keeps catching every factor at once.
        let batch = (128 >> offset.min(7)).max(1);
        while common == 1 {
            let mut product = Int::ONE;
            for _ in 0..batch {
                meter.tick(500 + (n.bits() / 16).pow(2))?;
                (slow, fast) = (next(&slow), next(&next(&fast)));
                product = (product * (&slow - &fast)).mod_floor(n);
            }
            common = product.gcd(n);
        }
        if common != *n {
            return Ok(Some(common));
        }
    }
}
