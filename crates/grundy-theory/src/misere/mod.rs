//! Impartial games in misère play, simplified so that sums of them can be searched.
//!
//! A game is a sum of forms, and a form is a set of games: its options. Conway's rule simplifies
//! them: G equals H if G has all of H's options, each other option of G has a move to H, and, where
//! H has no moves, G is a win for the player to move. Also `*1 + *1` is 0. Sums are never multiplied
//! out, so two equal games may keep different ids, which costs time and nothing else.

mod genus;

use std::sync::Arc;

use foldhash::HashMap;
pub use genus::{Genus, Tame};
use smallvec::SmallVec;

use super::memo::{Numbering, deeper, next_id, remember};
use super::mex::mex;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};

/// Stands for a sum of forms.
pub type Id = u32;
pub const ZERO: Id = 0;

/// Forms in ascending order, each as often as it occurs.
type Sum = SmallVec<[u32; 6]>;

/// The form whose only option is 0.
const STAR: u32 = 0;

/// No search would finish with more forms than this in one sum.
const MAX_FORMS: usize = 1 << 12;

struct MisereForm {
    options: Arc<[Id]>,
    /// Its Grundy value in normal play.
    value: u32,
    /// Whether it is firm, if it is tame.
    is_firm: Option<bool>,
}

pub struct Games {
    forms: Vec<MisereForm>,
    sums: Numbering<Sum>,
    /// The simplest game that is known to equal the one with these options.
    simplified: HashMap<Arc<[Id]>, Id>,
    outcomes: HashMap<Sum, bool>,
    genera: HashMap<Sum, Genus>,
}

impl Default for Games {
    fn default() -> Games {
        let (sums, options) = (vec![Sum::new(), Sum::from_slice(&[STAR])], Arc::from([ZERO]));
        Games {
            sums: Numbering::of(sums),
            simplified: [(Arc::from([]), ZERO), (Arc::clone(&options), 1)].into_iter().collect(),
            forms: vec![MisereForm { options, value: 1, is_firm: Some(false) }],
            outcomes: HashMap::default(),
            genera: HashMap::default(),
        }
    }
}

fn joined(a: &[u32], b: &[u32]) -> Sum {
    let mut sum = Sum::from_slice(a);
    sum.extend_from_slice(b);
    sum.sort_unstable();
    if sum.starts_with(&[STAR, STAR]) {
        sum.drain(..2);
    }
    sum
}

impl Games {
    /// How many forms there are, and how many sums have been searched.
    pub fn counts(&self) -> (usize, usize) {
        (self.forms.len(), self.outcomes.len())
    }

    fn id(&mut self, sum: Sum, meter: &Meter) -> Fallible<Id> {
        meter.tick(40 + 5 * sum.len() as u64)?;
        self.sums.number(sum, meter)
    }

    pub fn add(&mut self, total: Id, game: Id, copies: &Int, meter: &Meter) -> Fallible<Id> {
        let (mut sum, forms) = (self.sums[total].clone(), &self.sums[game]);
        for &form in forms {
            let copies = if form == STAR { copies & 1 } else { copies.clone() };
            match copies.to_usize().filter(|&copies| copies <= MAX_FORMS.saturating_sub(sum.len()))
            {
                Some(copies) => sum.extend(std::iter::repeat_n(form, copies)),
                None => return decline("there are too many heaps to play out"),
            }
        }
        self.id(joined(&sum, &[]), meter)
    }

    fn value(&self, sum: &[u32]) -> u32 {
        sum.iter().fold(0, |value, &form| value ^ self.forms[form as usize].value)
    }

    fn as_tame(&self, sum: &[u32]) -> Option<Tame> {
        let mut firmness = sum.iter().rev().map(|&form| self.forms[form as usize].is_firm);
        let is_firm = firmness.try_fold(false, |any, is_firm| Some(any | is_firm?))?;
        Some(Tame { value: self.value(sum).into(), is_firm })
    }

    fn options(&self, sum: &[u32], meter: &Meter) -> Fallible<Vec<Sum>> {
        let mut options = vec![];
        for (place, &form) in sum.iter().enumerate() {
            if place == 0 || sum[place - 1] != form {
                let (mut rest, moves) = (Sum::from_slice(sum), &self.forms[form as usize].options);
                meter.tick((40 + 8 * sum.len() as u64) * moves.len() as u64)?;
                rest.remove(place);
                options.extend(moves.iter().map(|&option| joined(&rest, &self.sums[option])));
            }
        }
        Ok(options)
    }

    /// The game with these options.
    pub fn game(&mut self, options: &[Id], meter: &Meter) -> Fallible<Id> {
        let mut ids = options.to_vec();
        ids.sort_unstable();
        ids.dedup();
        meter.tick(100 + 30 * options.len() as u64)?;
        if let Some(&id) = self.simplified.get(&ids[..]) {
            return Ok(id);
        }
        let mut options: Vec<Sum> = ids.iter().map(|&id| self.sums[id].clone()).collect();
        options.sort_unstable();
        let value = mex(&options.iter().map(|option| self.value(option)).collect::<Vec<_>>());
        let ids: Arc<[Id]> = ids.into();
        let sum = match self.simpler(&options, value, meter)? {
            Some(simpler) => simpler,
            None => {
                let tame: Option<Vec<Tame>> = options.iter().map(|sum| self.as_tame(sum)).collect();
                let is_firm = tame.and_then(|all| Tame::of_options(&all)).map(|tame| tame.is_firm);
                let form = next_id(&self.forms, meter)?;
                self.forms.push(MisereForm { options: ids.clone(), value, is_firm });
                Sum::from_slice(&[form])
            }
        };
        let id = self.id(sum, meter)?;
        remember(&mut self.simplified, ids, id, meter)
    }

    /// A known game that equals the one with these options, which ascend, and this Grundy value.
    fn simpler(&mut self, options: &[Sum], value: u32, meter: &Meter) -> Fallible<Option<Sum>> {
        let mut replies = vec![];
        for option in options {
            let mut reversing = self.options(option, meter)?;
            reversing.retain(|reply| self.value(reply) == value);
            replies.push(reversing);
        }
        // An option plus a star is a candidate too: that is how `*3` becomes `*2 + *1`.
        let starred = options.iter().map(|option| joined(option, &[STAR]));
        let mut candidates: Vec<Sum> = starred.filter(|sum| self.value(sum) == value).collect();
        candidates.extend(replies.iter().flatten().cloned());
        candidates.sort_unstable();
        candidates.dedup();
        for candidate in candidates {
            let own = self.options(&candidate, meter)?;
            if own.iter().all(|option| options.binary_search(option).is_ok())
                && options
                    .iter()
                    .zip(&replies)
                    .all(|(option, replies)| own.contains(option) || replies.contains(&candidate))
                && (!candidate.is_empty() || self.has_losing(options.to_vec(), meter)?)
            {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    /// Whether the player to move wins.
    pub fn wins(&mut self, game: Id, meter: &Meter) -> Fallible<bool> {
        self.has_losing(vec![self.sums[game].clone()], meter).map(|loses| !loses)
    }

    fn known(&self, sum: &Sum) -> Option<bool> {
        self.as_tame(sum).map(|tame| tame.wins()).or_else(|| self.outcomes.get(sum).copied())
    }

    fn has_losing(&mut self, sums: Vec<Sum>, meter: &Meter) -> Fallible<bool> {
        meter.tick(50 * sums.len() as u64)?;
        let mut open = vec![];
        for sum in sums {
            match self.known(&sum) {
                Some(false) => return Ok(true),
                Some(true) => {}
                None => open.push(sum),
            }
        }
        // Misère play mostly agrees with normal play, so what would lose there is tried first.
        open.sort_by_cached_key(|sum| (self.value(sum).min(2), sum.last().copied(), sum.len()));
        for sum in open {
            let wins = match self.known(&sum) {
                Some(wins) => wins,
                None => {
                    let options = self.options(&sum, meter)?;
                    let wins = deeper(|| self.has_losing(options, meter))?;
                    remember(&mut self.outcomes, sum, wins, meter)?
                }
            };
            if !wins {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn genus(&mut self, game: Id, meter: &Meter) -> Fallible<Genus> {
        self.genus_of(self.sums[game].clone(), meter)
    }

    fn genus_of(&mut self, sum: Sum, meter: &Meter) -> Fallible<Genus> {
        meter.tick(120)?;
        if let Some(genus) =
            self.as_tame(&sum).map(|tame| tame.genus()).or_else(|| self.genera.get(&sum).cloned())
        {
            return Ok(genus);
        }
        let mut options = vec![];
        for option in self.options(&sum, meter)? {
            options.push(deeper(|| self.genus_of(option, meter))?);
        }
        remember(&mut self.genera, sum, Genus::of_options(&options), meter)
    }
}
