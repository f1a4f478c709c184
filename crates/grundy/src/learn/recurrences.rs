//! Guesses the recurrence of a numeration from where the losing heaps lie.
//!
//! Cut the table into the boxes of heaps that share all but their last few digits. In the right
//! numeration the boxes come in a few kinds, however large they are. In a wrong one, a line of
//! losing heaps can cross a box in about as many ways as the box has heaps. Each small recurrence
//! is scored by how often two boxes are alike.

use foldhash::HashMap;

use super::digits::{Cells, Cube, ways};
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;
use grundy_theory::automata::Numeration;
use grundy_theory::combinations::tuples;

/// A corner of the table with more marks than this is not looked at.
const MAX_MARKS: usize = 4000;
/// Smaller boxes are alike by chance.
const LEAST_SIDE: usize = 14;
/// In Wythoff's game and its kin, the right numeration has under 0.1 kinds of box for each heap of
/// a box, and a wrong one has about 1.
const FEW_KINDS: f64 = 0.12;
/// The automata of a move between heaps of two numbers have this many digits to the fourth power.
const MAX_FACTOR: i64 = 12;

/// Whether every root but the largest lies inside the unit circle, as far as powers show: the
/// ratio of two places then settles faster than the places grow.
fn is_pisot(numeration: Numeration) -> bool {
    let ways = ways(numeration, 1 << 24);
    let place = |from_top: usize| ways[ways.len() - 1 - from_top][0] as f64;
    let ratio = place(0) / place(1);
    let error = |from: usize| {
        let errors = ways[from..].windows(2).take(numeration.phases());
        errors.map(|pair| (pair[1][0] as f64 - ratio * pair[0][0] as f64).abs()).fold(0.0, f64::max)
    };
    error(ways.len() / 2) < 0.9 * error(0)
}

/// The numerations that are small enough to add in.
fn candidates() -> Vec<Numeration> {
    let pairs = (1..=MAX_FACTOR).flat_map(|a| (2 - a..=a).map(move |b| vec![a, b]));
    let longer = [vec![4; 3], vec![2; 4], vec![2; 5]].into_iter().flat_map(tuples);
    let longer = longer.map(|factors| factors.into_iter().map(|it| it as i64).collect());
    let numeration = |factors: Vec<i64>| match factors[..] {
        [m, 1] => Some(Numeration::Metallic(m as u8)),
        _ => Numeration::recurrent(&factors).filter(|&it| is_pisot(it)),
    };
    pairs.chain(longer).filter_map(numeration).collect()
}

/// The heaps that mark the pattern, and the extent of the corner that they come from. They are the
/// losing ones, or in a table of labels those whose label is not that of the heap before.
fn marks(cube: Cube, meter: &Meter) -> Fallible<(Vec<Vec<usize>>, usize)> {
    let (mut cells, most) = (vec![], 8 * cube.arity * cube.extent);
    match cube.cells {
        Cells::Labels(labels) => {
            meter.tick(2 * labels.len() as u64)?;
            let stride = labels.len() / cube.extent;
            cells.extend(
                (stride..labels.len()).filter(|&it| labels[it] != labels[it - stride]).take(most),
            );
        }
        Cells::Losing(words) => {
            meter.tick(words.len() as u64)?;
            for (place, &word) in
                words.iter().enumerate().filter(|(_, word)| **word != 0).take(most)
            {
                cells
                    .extend((0..64).filter(|bit| word >> bit & 1 == 1).map(|bit| 64 * place + bit));
            }
        }
    }
    if cells.len() >= most {
        return Ok((vec![], 0));
    }
    let numbers = |cell: usize| -> Vec<usize> {
        (0..cube.arity as u32).map(|axis| cell / cube.extent.pow(axis) % cube.extent).collect()
    };
    let mut marks: Vec<Vec<usize>> = cells.into_iter().map(numbers).collect();
    marks.sort_by_key(|numbers| numbers.iter().max().copied());
    let extent = marks.get(MAX_MARKS).and_then(|first| first.iter().max().copied());
    marks.truncate(MAX_MARKS);
    Ok((marks, extent.unwrap_or(cube.extent)))
}

/// An estimate of the kinds of box for each heap of a box, at the size where that is least.
fn variety(
    numeration: Numeration,
    marks: &[Vec<usize>],
    extent: usize,
    meter: &Meter,
) -> Fallible<f64> {
    let (mut phases, mut least) = (vec![0], f64::INFINITY);
    let mix = |hash: u64, number: usize| {
        let hash = (hash ^ number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        hash ^ hash >> 29
    };
    for ways in ways(numeration, extent).iter().rev().skip(1).take_while(|it| it[0] >= LEAST_SIDE) {
        let after = |phase| (0..).map_while(move |digit| numeration.after(phase, digit));
        phases = phases.into_iter().flat_map(after).collect();
        // Large boxes are too few to tell, and one size is as good as the next.
        if ways[0] > 6 * LEAST_SIDE.max(numeration.radix().pow(2) / 2) || ways[0] * 6 > extent {
            continue;
        }
        meter.tick((2 * extent + 25 * marks.len()) as u64)?;
        let mut homes = Vec::with_capacity(extent);
        for (home, &phase) in phases.iter().enumerate() {
            if homes.len() + ways[phase] > extent {
                break;
            }
            homes.extend((0..ways[phase]).map(|offset| (home, offset)));
        }
        let mut boxes = HashMap::<u64, (u64, usize)>::default();
        for mark in marks.iter().filter(|mark| mark.iter().all(|&it| it < homes.len())) {
            let (home, offset) = mark.iter().fold((1, 1), |(home, offset), &number| {
                (mix(home, homes[number].0), mix(offset, homes[number].1))
            });
            let (content, count) = boxes.entry(home).or_default();
            (*content, *count) = (content.wrapping_add(offset), *count + 1);
        }
        // A box that the pattern only grazes is like many others.
        let mut kinds = HashMap::<u64, usize>::default();
        for (content, _) in boxes.into_values().filter(|(_, count)| *count >= 3) {
            *kinds.entry(content).or_default() += 1;
        }
        let pairs = |count: usize| (count * count.saturating_sub(1)) as f64;
        let alike: f64 = kinds.values().map(|&count| pairs(count)).sum();
        if alike >= 12.0 {
            least = least.min(pairs(kinds.values().sum()) / alike / ways[0].pow(2) as f64);
        }
    }
    Ok(least)
}

/// Up to three numerations in which the pattern repeats, the most promising first.
pub(super) fn guess(cube: Cube, meter: &Meter) -> Fallible<Vec<Numeration>> {
    let (marks, extent) = marks(cube, meter)?;
    if cube.arity == 1 || marks.len() < 100 {
        return Ok(vec![]);
    }
    let binary = variety(Numeration::BINARY, &marks, extent, meter)?;
    let mut scored = vec![];
    for numeration in candidates() {
        let variety = variety(numeration, &marks, extent, meter)?;
        if variety < FEW_KINDS.min(binary / 2.0) {
            // A power of the right number fits as well, but has more digits.
            scored.push((variety * numeration.radix().pow(3) as f64, numeration));
        }
    }
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    let best = scored.first().map_or(0.0, |(score, _)| *score);
    Ok(scored.into_iter().take(3).filter(|(it, _)| *it < 30.0 * best).map(|(_, it)| it).collect())
}
