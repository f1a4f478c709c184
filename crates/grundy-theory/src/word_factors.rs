//! Factors of a machine word: trial division, then Pollard's rho with Brent's search for the cycle.
//!
//! No library does this here. `machine-factor` cannot be interrupted, and takes seconds on any
//! multiple of the square of some primes, such as 1849721. `num-prime` is up to five times slower.

use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;
use num_integer::Integer;
use smallvec::{SmallVec, smallvec};

/// Steps of the walk that share one greatest common divisor.
const BATCH: u64 = 128;

/// An odd prime. Multiplying by its inverse modulo 2^64 divides its multiples exactly, and sends
/// every other word above the largest quotient.
#[derive(Clone, Copy)]
struct TrialDivisor {
    prime: u64,
    inverse: u64,
    largest_quotient: u64,
}

/// The first odd primes.
static TRIAL_DIVISORS: [TrialDivisor; 128] = {
    let mut divisors = [TrialDivisor { prime: 0, inverse: 0, largest_quotient: 0 }; 128];
    let (mut count, mut prime) = (0, 3);
    while count < divisors.len() {
        if machine_prime::is_prime(prime) {
            let (inverse, largest_quotient) = (inverse(prime), u64::MAX / prime);
            divisors[count] = TrialDivisor { prime, inverse, largest_quotient };
            count += 1;
        }
        prime += 2;
    }
    divisors
};

/// The inverse of an odd number modulo 2^64. It starts right in three bits, and each step of
/// Newton's method doubles that.
const fn inverse(odd: u64) -> u64 {
    let mut inverse = odd;
    while odd.wrapping_mul(inverse) != 1 {
        inverse = inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)));
    }
    inverse
}

/// Calls `found` with powers of primes whose product is the positive `n`. A prime may come twice.
pub(crate) fn each_prime_power(
    n: u64,
    meter: &Meter,
    mut found: impl FnMut(u64, u32),
) -> Fallible<()> {
    meter.tick(200)?;
    if n.is_multiple_of(2) {
        found(2, n.trailing_zeros());
    }
    let mut rest = n >> n.trailing_zeros();
    for &TrialDivisor { prime, inverse, largest_quotient } in &TRIAL_DIVISORS {
        if prime * prime > rest {
            if rest > 1 {
                found(rest, 1);
            }
            return Ok(());
        }
        let mut exponent = 0;
        while rest.wrapping_mul(inverse) <= largest_quotient {
            (rest, exponent) = (rest.wrapping_mul(inverse), exponent + 1);
        }
        if exponent > 0 {
            found(prime, exponent);
        }
    }
    let mut parts: SmallVec<[u64; 8]> = smallvec![rest];
    while let Some(part) = parts.pop() {
        meter.tick(200)?;
        if machine_prime::is_prime(part) {
            found(part, 1);
        } else if part > 1 {
            let factor = proper_factor(part, meter)?;
            parts.extend([factor, part / factor]);
        }
    }
    Ok(())
}

/// A proper factor of a composite number that has no small one.
fn proper_factor(n: u64, meter: &Meter) -> Fallible<u64> {
    // The walk would take longest on the square of a prime.
    if n.isqrt().pow(2) == n {
        return Ok(n.isqrt());
    }
    let mut offset = 1;
    loop {
        match walk(n, offset, meter)? {
            factor if factor < n => return Ok(factor),
            _ => offset += 1,
        }
    }
}

/// Iterates x^2 - offset until it repeats modulo some factor of `n`, and gives that factor. It is
/// `n` itself if the walk repeats modulo every factor at the same step.
fn walk(n: u64, offset: u64, meter: &Meter) -> Fallible<u64> {
    let inverse = inverse(n);
    let subtract = |a: u64, b: u64| if a < b { a + (n - b) } else { a - b };
    // Montgomery's product, a b / 2^64 modulo n. The power of two changes no common divisor.
    let multiply = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        let multiple = u128::from((product as u64).wrapping_mul(inverse)) * u128::from(n);
        subtract((product >> 64) as u64, (multiple >> 64) as u64)
    };
    let next = |x: u64| subtract(multiply(x, x), offset);
    let (mut x, mut batches) = (2, 1);
    loop {
        let anchor = x;
        for _ in 0..batches {
            meter.tick(5 * BATCH)?;
            let (mut again, mut product) = (x, 1);
            for _ in 0..BATCH {
                x = next(x);
                product = multiply(product, x.abs_diff(anchor));
            }
            let mut common = product.gcd(&n);
            if common == n {
                // The batch has caught every factor. Step by step, they most likely come apart.
                common = 1;
                while common == 1 {
                    again = next(again);
                    common = again.abs_diff(anchor).gcd(&n);
                }
            }
            if common > 1 {
                return Ok(common);
            }
        }
        batches *= 2;
    }
}

#[cfg(test)]
mod tests {
    use grundy_base::budget::{Budget, MILLISECOND, Meter};

    use super::each_prime_power;

    #[test]
    fn a_word_is_the_product_of_its_primes_and_they_are_soon_found() {
        let primes = [3u64, 727, 733, 739, 7129, 65_537, 1_849_721, 5_000_011, 4_294_967_291];
        let mut numbers: Vec<u64> =
            (1..3000).chain(530_000..550_000).chain(u64::MAX - 300..=u64::MAX).collect();
        for (p, q) in primes.iter().flat_map(|&p| primes.map(|q| (p, q))) {
            numbers.extend((1..7).filter_map(|exponent| p.checked_pow(exponent)?.checked_mul(q)));
        }
        let mut random = fastrand::Rng::with_seed(1);
        numbers.extend((0..5000).map(|_| random.u64(..) >> random.u32(..40) | 1));
        let meter = Meter::new(&Budget::default().time(None));
        for n in numbers {
            let mut product = 1;
            let multiply = |prime: u64, exponent| {
                assert!(machine_prime::is_prime(prime), "{prime} in {n}");
                product *= prime.pow(exponent);
            };
            let ended = meter.slice(10 * MILLISECOND, || each_prime_power(n, &meter, multiply));
            assert!(ended.is_ok() && product == n, "{n}");
        }
    }
}
