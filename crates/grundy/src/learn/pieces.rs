//! Finds the linear functions that give the values on large parts of a table.
//!
//! A step of m along each number shows the slopes at a heap, even where the values also depend on
//! residues modulo m. The functions that many heaps agree on are the pieces.

use foldhash::HashMap;
use num_integer::Integer;

use super::Sample;
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;
use grundy_rules::typed::Player;
use grundy_theory::periods::MISSING;

const STEPS: [usize; 6] = [1, 2, 3, 4, 5, 6];
const MAX_PIECES: usize = 12;
/// A piece gives the value of at least one heap in this many.
const RAREST: usize = 30;

/// A sum of multiples of the heap's numbers, plus `offset`, over `divisor`. A whole number may be added.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Piece {
    pub(super) divisor: i64,
    pub(super) factors: Vec<i64>,
    pub(super) offset: i64,
}

/// The commonest pieces at some cells.
pub(super) fn pieces(sample: &Sample, cells: &[usize], meter: &Meter) -> Fallible<Vec<Piece>> {
    let (labels, mut found) = (sample.labels(Player::First), vec![]);
    for step in STEPS {
        meter.tick(100 * cells.len() as u64)?;
        let mut counts = HashMap::<Piece, usize>::default();
        for &cell in cells {
            let slope = |(axis, number): (u32, usize)| {
                let next = labels.get(cell + step * sample.extent.pow(axis))?;
                (number + step < sample.extent && *next != MISSING)
                    .then(|| i64::from(*next) - i64::from(labels[cell]))
            };
            let slopes: Option<Vec<i64>> = (0..).zip(sample.numbers(cell)).map(slope).collect();
            let Some(slopes) = slopes.filter(|it| it.iter().any(|&it| it != 0)) else { continue };
            let common = slopes.iter().fold(step as i64, |common, it| common.gcd(it));
            let (divisor, factors) =
                (step as i64 / common, Vec::from_iter(slopes.iter().map(|it| it / common)));
            let sum: i64 = sample.numbers(cell).zip(&factors).map(|(a, b)| a as i64 * b).sum();
            let offset = divisor * i64::from(labels[cell]) - sum;
            *counts.entry(Piece { divisor, factors, offset }).or_default() += 1;
        }
        found.extend(counts.into_iter().filter(|(_, count)| count * RAREST >= cells.len()));
    }
    found.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    let mut pieces = vec![];
    for (piece, _) in found {
        let piece = Piece { offset: piece.offset.rem_euclid(piece.divisor), ..piece };
        pieces.extend((!pieces.contains(&piece)).then_some(piece));
    }
    pieces.truncate(MAX_PIECES);
    Ok(pieces)
}
