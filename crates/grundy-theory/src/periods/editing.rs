//! Changing the end of a sequence, and storing one.

use serde::{Deserialize, Serialize};

use std::sync::Arc;

use super::{Cycle, MISSING, Sequence};
use grundy_base::int::Int;
use grundy_base::stored::Decimal;

impl Sequence {
    /// The same terms for ever from `cycle_from` on, after those before it.
    pub fn eventually(terms: &[u32], cycle_from: usize, saltus: u32) -> Sequence {
        let mut sequence = Sequence::default();
        sequence.extend(Cycle::of(terms[..cycle_from].iter().copied()), Some(cycle_from.into()));
        sequence.extend(Cycle { terms: terms[cycle_from..].into(), saltus }, None);
        sequence
    }

    /// The sequence with 1 for every positive term.
    pub fn signs(&self) -> Sequence {
        let mut signs = Sequence::default();
        let ends = self.starts.iter().skip(1).cloned().map(Some).chain([self.stored_end()]);
        for ((start, Cycle { terms, saltus }), end) in self.pieces().zip(ends) {
            let at_least = |least: u32| {
                Cycle::of(
                    terms
                        .iter()
                        .map(|&term| if term == MISSING { term } else { term.clamp(least, 1) }),
                )
            };
            if *saltus > 0 {
                signs.extend(
                    at_least(0),
                    end.iter().cloned().chain([start + Int::from(terms.len())]).min(),
                );
            }
            signs.extend(at_least((*saltus).min(1)), end);
        }
        self.wrap.iter().for_each(|(start, _)| signs.wrap_at(start.clone()));
        signs
    }

    /// Where the last piece ends.
    fn stored_end(&self) -> Option<Int> {
        self.end.clone().or(self.wrap.as_ref().map(|(start, period)| start + period))
    }

    /// Adds one term to a sequence that has an end.
    pub fn push(&mut self, term: u32) {
        let Some(end) = self.end.clone() else { return };
        match self.starts.last().zip(Arc::make_mut(&mut self.cycles).last_mut()) {
            Some((start, cycle)) if &end - start == Int::from(cycle.terms.len()) => {
                cycle.terms.push(term);
                self.end = Some(end + 1);
            }
            _ => self.extend(Cycle::of([term]), Some(end + 1)),
        }
    }

    /// Forgets the terms from `end` on, which must lie within the pieces as they are stored.
    pub fn truncate(&mut self, end: &Int) {
        let kept = self.starts.partition_point(|start| start < end);
        self.starts.truncate(kept);
        self.word_starts.truncate(kept);
        Arc::make_mut(&mut self.cycles).truncate(kept);
        if let Some((start, cycle)) =
            self.starts.last().zip(Arc::make_mut(&mut self.cycles).last_mut())
        {
            cycle.terms.truncate((end - start).to_usize().unwrap_or(usize::MAX));
        }
        (self.end, self.wrap) = (Some(end.clone()), None);
    }

    /// Repeats the terms from `start` to the end for ever. They must have no saltus.
    pub fn wrap_at(&mut self, start: Int) {
        self.wrap = self.end.take().map(|end| (start.clone(), end - start));
    }
}

/// A sequence as certificates hold it.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    pieces: Vec<Piece>,
    /// Where the last piece ends, unless it goes on for ever.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    end: Option<Decimal>,
    /// Where the pieces start over once they have ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    repeats_from: Option<Decimal>,
}

#[derive(Serialize, Deserialize)]
struct Piece {
    from: Decimal,
    cycle: Vec<Option<u32>>,
    #[serde(default)]
    saltus: u32,
}

impl From<Sequence> for Stored {
    fn from(sequence: Sequence) -> Stored {
        let piece = |(from, cycle): (&Int, &Cycle)| Piece {
            from: Decimal(from.clone()),
            cycle: cycle
                .terms
                .iter()
                .map(|&term| Some(term).filter(|&term| term != MISSING))
                .collect(),
            saltus: cycle.saltus,
        };
        Stored {
            pieces: sequence.pieces().map(piece).collect(),
            end: sequence.stored_end().map(Decimal),
            repeats_from: sequence.wrap.map(|(start, _)| Decimal(start)),
        }
    }
}

impl TryFrom<Stored> for Sequence {
    type Error = &'static str;

    fn try_from(Stored { pieces, end, repeats_from }: Stored) -> Result<Sequence, &'static str> {
        let ends = pieces.iter().skip(1).map(|piece| Some(&piece.from)).chain([end.as_ref()]);
        let mut sequence = Sequence::default();
        for (Piece { from, cycle, saltus }, end) in pieces.iter().zip(ends) {
            if sequence.end() != Some(&from.0)
                || end.is_some_and(|end| end.0 <= from.0)
                || cycle.is_empty()
            {
                return Err("the pieces of a sequence must start at 0, ascend, and not be empty");
            }
            if cycle.iter().flatten().chain([saltus]).any(|term| term >> 31 != 0)
                || (*saltus > 0 && repeats_from.is_some())
            {
                return Err("a term or a saltus is out of range");
            }
            let terms = cycle.iter().map(|term| term.unwrap_or(MISSING)).collect();
            sequence.extend(Cycle { terms, saltus: *saltus }, end.map(|end| end.0.clone()));
        }
        match repeats_from {
            Some(Decimal(start)) if sequence.end().is_some_and(|end| start < *end) => {
                sequence.wrap_at(start)
            }
            Some(_) => return Err("a sequence must repeat from a place before its end"),
            None => {}
        }
        Ok(sequence)
    }
}
