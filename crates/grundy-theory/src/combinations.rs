//! Tuples, subsets and partitions, each in lexicographic order.

use std::iter::successors;

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// Every choice of one place below each of `lengths`.
pub fn tuples(lengths: Vec<usize>) -> impl Iterator<Item = Vec<usize>> {
    let first = lengths.iter().all(|&length| length > 0).then(|| vec![0; lengths.len()]);
    successors(first, move |places| {
        let turning = (0..lengths.len()).rfind(|&i| places[i] + 1 < lengths[i])?;
        let mut next = places.clone();
        next[turning] += 1;
        next[turning + 1..].fill(0);
        Some(next)
    })
}

/// Every ascending choice of `size` places below `length`.
pub fn subsets(length: usize, size: usize) -> impl Iterator<Item = Vec<usize>> {
    successors((size <= length).then(|| (0..size).collect::<Vec<_>>()), move |places| {
        let turning = (0..size).rfind(|&i| places[i] < length - size + i)?;
        Some(places[..turning].iter().copied().chain(places[turning] + 1..).take(size).collect())
    })
}

/// Every ascending list of positive parts that add up to `total`.
pub fn partitions(total: usize) -> impl Iterator<Item = Vec<usize>> {
    successors(Some(vec![1; total]), |parts: &Vec<usize>| {
        let mut next = parts.clone();
        let (last, before) = (next.pop()?, next.pop()?);
        let (part, mut rest) = (before + 1, before + last);
        while rest >= 2 * part {
            next.push(part);
            rest -= part;
        }
        next.push(rest);
        Some(next)
    })
}

pub fn binomial(length: &Int, size: usize, meter: &Meter) -> Fallible<Int> {
    let size = (length - Int::from(size)).min(size.into()).saturating_u64();
    (0..size).try_fold(Int::ONE, |ways, taken| {
        meter.tick(20 + ways.bits())?;
        Ok((ways * (length - Int::from(taken))).div_floor(&(taken + 1).into()))
    })
}

/// By Euler's recurrence over the pentagonal numbers.
pub fn partition_count(total: usize, meter: &Meter) -> Fallible<Int> {
    let mut counts = vec![Int::ONE];
    for n in 1..=total {
        let mut count = Int::ZERO;
        let steps = (1..).flat_map(|k: usize| [(k, k * (3 * k - 1) / 2), (k, k * (3 * k + 1) / 2)]);
        for (k, step) in steps.take_while(|&(_, step)| step <= n) {
            meter.tick(50)?;
            count = if k % 2 == 1 { count + &counts[n - step] } else { count - &counts[n - step] };
        }
        counts.push(count);
    }
    Ok(counts.swap_remove(total))
}
