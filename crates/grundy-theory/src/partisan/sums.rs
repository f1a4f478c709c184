//! Who wins a sum of values, without its canonical form where that can be helped.
//!
//! Means, stops and atomic weights add up or bound each other, and settle all but close sums. A
//! close one is either added up, smallest terms first, or played out until they settle it.

use std::cmp::Reverse;

use super::{Compact, Dyadic, Id, LEFT, RIGHT, Side, Thermograph, Values, ZERO, sign};
use crate::memo::{deeper, remember};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// A compact value, which holds the whole mean, and copies of other values whose means are 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    compact: Compact,
    /// In ascending order of id. None is another's negative.
    terms: Vec<(Id, Int)>,
}

/// How a sum is settled if it is too close for its terms' means, stops and atomic weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Close {
    Add,
    /// Play in the terms, the hottest first.
    Play,
    /// The same, but working out each position's stops, which settle it unless they are 0.
    PlayToStops,
}

impl Sum {
    pub(super) fn terms(&self) -> &[(Id, Int)] {
        &self.terms
    }

    pub fn mean(&self) -> &Dyadic {
        &self.compact.number
    }

    /// Takes away up to so many copies of a term, and says how many were not there.
    fn remove(&mut self, id: Id, copies: Int) -> Int {
        let Ok(place) = self.terms.binary_search_by_key(&id, |term| term.0) else { return copies };
        let left = &self.terms[place].1 - copies;
        if left.is_positive() {
            self.terms[place].1 = left;
            return Int::ZERO;
        }
        self.terms.remove(place);
        -left
    }
}

impl Values {
    /// Adds copies of a value to a sum.
    pub fn include(&mut self, sum: &mut Sum, id: Id, copies: &Int, meter: &Meter) -> Fallible<()> {
        if self.as_compact(id).is_some() {
            let all = self.multiple(id, copies, meter)?;
            sum.compact = self.as_compact(all).map(|all| sum.compact.plus(all)).unwrap_or_default();
            return Ok(());
        }
        let mean = self.walls(id, meter)?.mean.clone();
        sum.compact.number = &sum.compact.number + &mean.times(copies);
        let shift = self.number(-&mean, meter)?;
        let term = self.add(id, shift, meter)?;
        let negative = self.negative(term, meter)?;
        let copies = if negative == term { copies & 1 } else { copies.clone() };
        let copies = sum.remove(negative, copies);
        match sum.terms.binary_search_by_key(&term, |term| term.0) {
            _ if copies.is_zero() => {}
            Ok(place) => sum.terms[place].1 = &sum.terms[place].1 + copies,
            Err(place) => sum.terms.insert(place, (term, copies)),
        }
        Ok(())
    }

    /// Whether a side wins by moving first, where that takes no play and no addition.
    fn verdict(&mut self, sum: &Sum, side: Side, meter: &Meter) -> Fallible<Option<bool>> {
        // The starter's stop is at least the mean, and at most the hottest temperature beyond it.
        let lead = sum.mean().times(&sign(side).into());
        if lead.is_positive() {
            return Ok(Some(true));
        }
        if let [] | [_] = &sum.terms[..]
            && sum.terms.iter().all(|(_, copies)| *copies == 1)
        {
            let term = sum.terms.first().map_or(ZERO, |term| term.0);
            let rest = self.compact(sum.compact.clone(), meter)?;
            return self.wins_pair(term, rest, side, meter).map(Some);
        }
        let (mut hottest, mut widest) = (Dyadic::ZERO, Dyadic::ZERO);
        let (mut best, mut worst) = (lead.clone(), lead.clone());
        for (term, copies) in &sum.terms {
            meter.tick(120)?;
            hottest = hottest.max(self.walls(*term, meter)?.temperature.clone());
            let (stops, signed) = (&self.node(*term).stops, copies * sign(side));
            best = &best + &stops[side].times(&signed);
            worst = &worst + &stops[1 - side].times(&signed);
            widest = widest.max(&stops[LEFT] - &stops[RIGHT]);
        }
        if best.is_negative() || (&lead + &hottest).is_negative() {
            return Ok(Some(false));
        }
        if (&worst + &widest).is_positive() {
            return Ok(Some(true));
        }
        if hottest.is_positive() {
            return Ok(None);
        }
        for (winner, needed) in [(side, 1), (1 - side, 2)] {
            let mut weight = self.number(sum.compact.ups.clone().into(), meter)?;
            for (term, copies) in &sum.terms {
                let each = self.sure_weight(*term, winner, meter)?;
                let all = self.multiple(each, copies, meter)?;
                weight = self.add(weight, all, meter)?;
            }
            let needed = self.integer(needed * sign(winner), meter)?;
            if self.favours(winner, weight, needed, meter)? {
                meter.count("atomic weight");
                return Ok(Some(winner == side));
            }
        }
        Ok(None)
    }

    /// Whether a side wins `a + b` by moving first.
    pub fn wins_pair(&mut self, a: Id, b: Id, side: Side, meter: &Meter) -> Fallible<bool> {
        let opposite = self.negative(b, meter)?;
        Ok(!self.favours(side, opposite, a, meter)?)
    }

    /// Two values that add up to the sum. The last addition is the dearest, and often needless.
    fn halves(&mut self, sum: &Sum, meter: &Meter) -> Fallible<[Id; 2]> {
        let mut halves = [ZERO, ZERO];
        for (place, (term, copies)) in sum.terms.iter().enumerate() {
            let (fewer, half) = (copies.shr(1), place % 2);
            for (half, copies) in [(half, copies - &fewer), (1 - half, fewer)] {
                let all = self.multiple(*term, &copies, meter)?;
                halves[half] = self.add(halves[half], all, meter)?;
            }
        }
        let compact = self.compact(sum.compact.clone(), meter)?;
        Ok([halves[0], self.add(halves[1], compact, meter)?])
    }

    pub fn total(&mut self, sum: &Sum, meter: &Meter) -> Fallible<Id> {
        let [a, b] = self.halves(sum, meter)?;
        self.add(a, b, meter)
    }

    /// Whether a side wins by moving first.
    pub fn wins(&mut self, sum: &Sum, side: Side, close: Close, meter: &Meter) -> Fallible<bool> {
        let verdict = self.closer_verdict(sum, side, close, meter)?;
        meter.count(match (verdict, close) {
            (Some(_), _) => "sum bounded",
            (None, Close::Add) => "sum added",
            (None, _) => "sum played",
        });
        match (verdict, close) {
            (Some(wins), _) => Ok(wins),
            (None, Close::Add) => {
                let [a, b] = self.halves(sum, meter)?;
                self.wins_pair(a, b, side, meter)
            }
            (None, _) => self.wins_by_playing(sum.clone(), side, close, meter),
        }
    }

    fn closer_verdict(
        &mut self,
        sum: &Sum,
        side: Side,
        close: Close,
        meter: &Meter,
    ) -> Fallible<Option<bool>> {
        let verdict = self.verdict(sum, side, meter)?;
        if verdict.is_some() || close == Close::Play {
            return Ok(verdict);
        }
        let stop = self.stop(sum, side, meter)?.times(&sign(side).into());
        meter.count(if stop.is_zero() { "level stop" } else { "deciding stop" });
        Ok((!stop.is_zero()).then(|| stop.is_positive()))
    }

    fn wins_by_playing(
        &mut self,
        sum: Sum,
        side: Side,
        close: Close,
        meter: &Meter,
    ) -> Fallible<bool> {
        let key = (sum, side);
        if let Some(&wins) = self.outcomes.get(&key) {
            return Ok(wins);
        }
        let mut parts = vec![];
        for (term, _) in &key.0.terms {
            let mut rest = key.0.clone();
            meter.tick(100 + 20 * rest.terms.len() as u64)?;
            rest.remove(*term, Int::ONE);
            parts.push((
                Reverse((self.walls(*term, meter)?.temperature.clone(), *term)),
                *term,
                rest,
            ));
        }
        parts.sort_by(|a, b| a.0.cmp(&b.0));
        let mut parts: Vec<(Id, Sum)> = parts.into_iter().map(|(_, id, rest)| (id, rest)).collect();
        if !key.0.compact.is_number() {
            let rest = Sum { compact: Compact::default(), terms: key.0.terms.clone() };
            parts.push((self.compact(key.0.compact.clone(), meter)?, rest));
        }
        let wins = deeper(|| self.has_winning_option(parts, side, close, meter))?;
        remember(&mut self.outcomes, key, wins, meter)
    }

    /// Takes parts to move in, each with the rest of the sum.
    fn has_winning_option(
        &mut self,
        parts: Vec<(Id, Sum)>,
        side: Side,
        close: Close,
        meter: &Meter,
    ) -> Fallible<bool> {
        let mut open = vec![];
        for (part, rest) in parts {
            for option in self.options(part, side, meter)? {
                let mut after = rest.clone();
                meter.tick(300 + 20 * after.terms.len() as u64)?;
                self.include(&mut after, option, &Int::ONE, meter)?;
                match self.closer_verdict(&after, 1 - side, close, meter)? {
                    Some(false) => return Ok(true),
                    Some(true) => {}
                    None => open.push(after),
                }
            }
        }
        for after in open {
            if !self.wins_by_playing(after, 1 - side, close, meter)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn temperature(&mut self, sum: &Sum, meter: &Meter) -> Fallible<Dyadic> {
        let mut temperatures = vec![];
        for (term, copies) in &sum.terms {
            temperatures.push((self.walls(*term, meter)?.temperature.clone(), *copies == 1));
        }
        temperatures.sort();
        // Only an equally hot term can cool the hottest.
        match temperatures.pop() {
            Some((hottest, true)) if temperatures.last().is_some_and(|next| next.0 < hottest) => {
                Ok(hottest)
            }
            _ => Ok(self.sum_thermograph(sum, meter)?.temperature),
        }
    }

    pub fn sum_thermograph(&mut self, sum: &Sum, meter: &Meter) -> Fallible<Thermograph> {
        if let Some(hot) = self.hot_equivalent(sum, meter)? {
            return self.thermograph(hot, meter);
        }
        // The sum is its mean plus an infinitesimal, and all that matters is whether that is 0.
        let mut small = sum.clone();
        small.compact.number = Dyadic::ZERO;
        let is_number = self.verdict(&small, RIGHT, meter)? != Some(true)
            && !self.wins(&small, LEFT, Close::PlayToStops, meter)?
            && !self.wins(&small, RIGHT, Close::PlayToStops, meter)?;
        let like =
            Compact { number: sum.mean().clone(), ups: Int::ZERO, star: u32::from(!is_number) };
        let like = self.compact(like, meter)?;
        self.thermograph(like, meter)
    }
}
