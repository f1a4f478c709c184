//! The nim-sum of an arithmetic progression.

use grundy_base::int::Int;

/// The sum of `(first + i step) // divisor` for i below `count`, by Euclid's algorithm.
fn sum_of_quotients(count: Int, step: Int, first: Int, divisor: Int) -> Int {
    let (mut count, mut step, mut first, mut divisor, mut sum) =
        (count, step, first, divisor, Int::ZERO);
    while count.is_positive() {
        sum = sum
            + (&count * (&count - 1)).shr(1) * step.div_floor(&divisor)
            + &count * first.div_floor(&divisor);
        step = step.mod_floor(&divisor);
        // What is left counts the lattice points under a line, which are counted the other way round.
        let top = &step * &count + first.mod_floor(&divisor);
        (count, first) = (top.div_floor(&divisor), top.mod_floor(&divisor));
        (step, divisor) = (divisor, step);
    }
    sum
}

/// The nim-sum of the numbers below this one. Each four in a row from 0 on cancel.
fn below(end: &Int) -> Int {
    match end.mod_floor(&4.into()).saturating_u64() {
        0 => Int::ZERO,
        1 => end - 1,
        2 => Int::ONE,
        _ => end.clone(),
    }
}

/// The nim-sum of `count` natural numbers from `first` on, each `step` more than the last.
pub fn nim_sum(first: &Int, step: u32, count: &Int) -> Int {
    if step == 0 {
        return if count.is_odd() { first.clone() } else { Int::ZERO };
    }
    if step.is_power_of_two() {
        let (places, low_bits) = (step.ilog2().into(), first.mod_floor(&step.into()));
        let start = first.shr(places);
        return (below(&(&start + count)) ^ below(&start)).shl(places)
            ^ nim_sum(&low_bits, 0, count);
    }
    let is_set = |&bit: &u64| {
        sum_of_quotients(count.clone(), step.into(), first.clone(), Int::ONE.shl(bit)).is_odd()
    };
    let bits = (0..(first + count * i64::from(step)).bits()).filter(is_set);
    bits.fold(Int::ZERO, |sum, bit| sum + Int::ONE.shl(bit))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_progression_has_the_nim_sum_of_its_terms() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let (first, step, count) = (random.i64(0..5000), random.u32(0..20), random.i64(0..200));
            let expected = (0..count).fold(0, |sum, place| sum ^ (first + place * i64::from(step)));
            assert_eq!(
                super::nim_sum(&first.into(), step, &count.into()),
                expected,
                "{first} {step} {count}"
            );
        }
    }
}
