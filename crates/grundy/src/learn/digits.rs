//! Learns an automaton by merging prefixes whose completions agree.
//!
//! The completions of a prefix by `j` digits are a box of heaps, so comparing two prefixes is
//! comparing boxes of the table, as far as both lie inside it.

use smallvec::SmallVec;

use super::Sample;
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;
use grundy_rules::typed::Player;
use grundy_theory::automata::{Algebra, Automaton, Numeration, Worth};
use grundy_theory::periods::MISSING;

const MAX_STATES: usize = 700;
const MAX_LABEL: u32 = 63;

#[derive(Clone)]
struct Prefix {
    worths: SmallVec<[Worth; 4]>,
    /// For each number, whether its next digit must be 0.
    full: SmallVec<[bool; 4]>,
}

struct Learner<'a> {
    sample: &'a Sample,
    labels: &'a [u32],
    numeration: Numeration,
    /// The place values, until one lies beyond the sample.
    places: Vec<usize>,
    meter: &'a Meter,
}

impl Learner<'_> {
    fn extended(&self, prefix: &Prefix, symbol: usize) -> Option<Prefix> {
        let (mut longer, radix) = (prefix.clone(), self.numeration.radix());
        for (axis, (worth, full)) in (0..).zip(longer.worths.iter_mut().zip(&mut longer.full)) {
            let digit = symbol / radix.pow(axis) % radix;
            if *full && digit > 0 {
                return None;
            }
            (*worth, *full) =
                (self.numeration.push(*worth, digit as i64), self.numeration.is_full(digit));
        }
        Some(longer)
    }

    /// The cell of a prefix's least completion by `digits` digits, and how many completions lie in
    /// the sample on each axis. `None` if none does.
    fn completions(&self, prefix: &Prefix, digits: usize) -> Option<(usize, SmallVec<[usize; 4]>)> {
        let (mut cell, mut lengths) = (0, SmallVec::new());
        for (axis, (&worth, &full)) in (0..).zip(prefix.worths.iter().zip(&prefix.full)) {
            let first = self
                .numeration
                .total((0..digits).fold(worth, |worth, _| self.numeration.push(worth, 0)))
                as usize;
            let length = match digits.checked_sub(full.into()) {
                Some(free) => self.places[free],
                None => self.numeration.may_end_full().into(),
            };
            lengths
                .push(length.min(self.sample.extent.checked_sub(first).filter(|&room| room > 0)?));
            cell += first * self.sample.extent.pow(axis);
        }
        Some((cell, lengths))
    }

    fn boxes_agree(&self, a: usize, b: usize, lengths: &[usize]) -> bool {
        match lengths {
            [] => true,
            [length] => self.labels[a..a + length] == self.labels[b..b + length],
            [inner @ .., outer] => {
                let stride = self.sample.extent.pow(inner.len() as u32);
                (0..*outer)
                    .all(|step| self.boxes_agree(a + step * stride, b + step * stride, inner))
            }
        }
    }

    fn agree(&self, a: &Prefix, b: &Prefix) -> Fallible<bool> {
        for digits in 0..self.places.len() {
            let Some(((a, mut lengths), (b, others))) =
                self.completions(a, digits).zip(self.completions(b, digits))
            else {
                break;
            };
            lengths.iter_mut().zip(others).for_each(|(length, other)| *length = other.min(*length));
            self.meter.tick(80)?;
            if !self.boxes_agree(a, b, &lengths) {
                return Ok(false);
            }
            self.meter.tick(lengths.iter().product::<usize>() as u64 / 4)?;
        }
        Ok(true)
    }
}

pub(super) fn learn(
    sample: &Sample,
    player: Player,
    algebra: Algebra,
) -> Fallible<Option<Automaton>> {
    let (Algebra { numeration, meter }, labels) = (algebra, sample.labels(player));
    meter.tick(labels.len() as u64 / 4)?;
    if labels.is_empty() || labels.iter().any(|&label| label > MAX_LABEL && label != MISSING) {
        return Ok(None);
    }
    let places = || numeration.places().map(|place| place.saturating_u64() as usize);
    let places =
        places().take(places().take_while(|&place| place < sample.extent).count() + 1).collect();
    let learner = Learner { sample, labels, numeration, places, meter };
    let start = Prefix {
        worths: smallvec::smallvec![Worth::default(); sample.arity],
        full: smallvec::smallvec![false; sample.arity],
    };
    let (mut states, mut rows) = (vec![start], vec![]);
    while let Some(state) = states.get(rows.len()).cloned() {
        let mut row = vec![];
        for symbol in 0..numeration.radix().pow(sample.arity as u32) {
            // Digits that are no number's may go anywhere.
            let Some(prefix) = learner.extended(&state, symbol) else {
                row.push(0);
                continue;
            };
            if states.len() > MAX_STATES || learner.completions(&prefix, 0).is_none() {
                return Ok(None);
            }
            let mut known = 0;
            while known < states.len()
                && !(states[known].full == prefix.full && learner.agree(&states[known], &prefix)?)
            {
                known += 1;
            }
            if known == states.len() {
                states.push(prefix);
            }
            row.push(known as u32);
        }
        rows.push(row);
    }
    let output = |state: &Prefix| {
        learner
            .completions(state, 0)
            .map(|(cell, _)| labels[cell])
            .filter(|&label| label != MISSING)
    };
    algebra.import(
        sample.arity,
        &rows,
        &states.iter().map(|state| output(state).unwrap_or(0)).collect::<Vec<_>>(),
    )
}
