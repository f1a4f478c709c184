//! How many primes there are up to a number.
//!
//! Small numbers are looked up in a sieve. For a larger n, the sieve of Eratosthenes is followed only
//! at the 2√n numbers n // k, which takes about n^(3/4) steps:
//!
//! ```text
//! left(v) starts as v - 1, the count of the numbers from 2 to v
//! for each prime p up to √n, and each v ≥ p² from the largest:
//!     left(v) -= left(v // p) - left(p - 1)        the numbers whose least prime factor is p
//! ```

use std::sync::OnceLock;

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault};

/// The sieves reach these powers of two. Each is made once, and the last takes 2 MB.
const SIEVED_BITS: [u32; 3] = [14, 20, 24];
/// Counting this far takes about a minute.
const FARTHEST: u64 = 100_000_000_000_000;

/// A bit for each odd number that is prime, and for each word the count of the primes before it.
struct Sieve {
    words: Vec<u64>,
    before: Vec<u32>,
}

impl Sieve {
    fn below(end: usize) -> Sieve {
        let mut words = vec![u64::MAX; end / 128];
        // The bit of 1 stands for the prime 2.
        for odd in (3..=end.isqrt()).step_by(2) {
            if words[odd / 128] >> (odd / 2 % 64) & 1 == 1 {
                for place in (odd * odd / 2..end / 2).step_by(odd) {
                    words[place / 64] &= !(1 << (place % 64));
                }
            }
        }
        let mut count = 0;
        let mut add = |word: &u64| {
            count += word.count_ones();
            count - word.count_ones()
        };
        Sieve { before: words.iter().map(&mut add).collect(), words }
    }

    /// For a number from 2 on.
    fn count(&self, n: usize) -> u32 {
        let place = (n - 1) / 2;
        self.before[place / 64] + (self.words[place / 64] << (63 - place % 64)).count_ones()
    }
}

pub fn prime_count(n: &Int, meter: &Meter) -> Fallible<Int> {
    static SIEVES: [OnceLock<Sieve>; 3] = [const { OnceLock::new() }; 3];
    if *n < 2 {
        return Ok(Int::ZERO);
    }
    let word = n.saturating_u64();
    if let Some(size) = SIEVED_BITS.iter().position(|bits| word >> bits == 0) {
        let sieve = SIEVES[size].get_or_init(|| Sieve::below(1 << SIEVED_BITS[size]));
        return Ok(u64::from(sieve.count(word as usize)).into());
    }
    if word > FARTHEST {
        let fault = Fault::new(format!("out of reach: counting the primes up to {}", n.brief()));
        return Err(fault.help("`prime_count` goes up to 1e14").unreachable());
    }
    by_quotients(word, meter).map(Int::from)
}

fn by_quotients(n: u64, meter: &Meter) -> Fallible<u64> {
    let root = n.isqrt();
    meter.reserve(16 * root)?;
    meter.tick(4 * root)?;
    // What is left up to v, and up to n // k, for v and k up to the root.
    let mut small: Vec<u64> = (0..=root).map(|v| v.saturating_sub(1)).collect();
    let mut large: Vec<u64> = (0..=root).map(|k| n / k.max(1) - 1).collect();
    for p in 2..=root {
        let earlier = small[p as usize - 1];
        if small[p as usize] == earlier {
            continue;
        }
        let last = root.min(n / (p * p));
        meter.tick(6 * (last + root.saturating_sub(p * p)))?;
        for k in 1..=last {
            let left = match k * p {
                divisor if divisor <= root => large[divisor as usize],
                divisor => small[(n / divisor) as usize],
            };
            large[k as usize] -= left - earlier;
        }
        for v in (p * p..=root).rev() {
            small[v as usize] -= small[(v / p) as usize] - earlier;
        }
    }
    Ok(large[1])
}

#[cfg(test)]
mod tests {
    use super::*;
    use grundy_base::budget::Budget;

    #[test]
    fn both_ways_count_the_primes() {
        let (meter, mut count) = (Meter::new(&Budget::default()), 0);
        for n in 0..40_000 {
            count += u64::from(machine_prime::is_prime(n));
            assert_eq!(prime_count(&n.into(), &meter).unwrap(), Int::from(count), "{n}");
            assert!(!(2..3000).contains(&n) || by_quotients(n, &meter).unwrap() == count, "{n}");
        }
        for n in SIEVED_BITS.into_iter().flat_map(|bits| (1 << bits) - 4..(1 << bits) + 2) {
            let expected = Int::from(by_quotients(n, &meter).unwrap());
            assert_eq!(prime_count(&n.into(), &meter).unwrap(), expected, "{n}");
        }
        assert_eq!(by_quotients(1_000_000_000, &meter).unwrap(), 50_847_534);
        assert!(prime_count(&(FARTHEST + 1).into(), &meter).is_err());
    }
}
