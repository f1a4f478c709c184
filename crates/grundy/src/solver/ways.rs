//! The ways to settle a position that Grundy values alone do not, and how they share the budget.

use smallvec::{SmallVec, smallvec};

use super::{Settings, Solver};
use crate::methods::SEARCH;
use crate::methods::misere::{GENUS, Misere};
use crate::methods::partisan::{CANONICAL, Partisan};
use crate::methods::retrograde::{RETROGRADE, Retrograde};
use crate::methods::sums::Sums;
use crate::planner::Planner;
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault, Stop, decline};
use grundy_rules::lower::Parts;
use grundy_rules::task::Measure;
use grundy_rules::typed::Player;
use grundy_theory::Outcome;
use grundy_theory::misere::Tame;
use grundy_theory::partisan::Close;

/// The methods that take whole positions, beside those that the planner runs on single heaps.
pub(crate) const POSITION_METHODS: [&str; 3] = [CANONICAL, GENUS, RETROGRADE];

const FIRST_TURN: Ticks = 200_000;

/// Listing a bounded graph is sure to answer but cannot be resumed. Once turns have grown to the
/// first length, it gets one of the second.
const LONG_TURN: (Ticks, Ticks) = (5 * MILLISECOND, 4000 * MILLISECOND);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    /// The planner's labels of single heaps.
    Labels,
    /// Plain search over whole positions.
    Search,
    Canonical(Close),
    Genus,
    Retrograde,
}

/// Ways, each with its share of the time.
pub(super) type Ways = SmallVec<[(Way, u64); 5]>;

impl Way {
    pub(super) fn name(self) -> &'static str {
        match self {
            Way::Labels | Way::Search => SEARCH,
            Way::Canonical(_) => CANONICAL,
            Way::Genus => GENUS,
            Way::Retrograde => RETROGRADE,
        }
    }
}

/// What the ways have learned. Each starts when it is first needed.
#[derive(Default)]
pub(super) struct Conventions {
    sums: Option<Sums>,
    partisan: Option<Partisan>,
    misere: Option<Misere>,
    pub(super) retrograde: Option<Retrograde>,
    /// The same rules in normal play, whose values give a subtraction game's genus.
    pub(super) normal: Option<Box<Solver>>,
    /// The way behind the last answer.
    pub(super) recent: Option<Way>,
}

/// Of two reasons for failing, the one that is worth more to the user has the higher rank.
fn rank(stop: &Stop) -> u8 {
    match stop {
        Stop::Spent(_) => 2,
        Stop::Time | Stop::Memory => 1,
        _ => 0,
    }
}

impl Solver {
    fn lowered(&self) -> Fallible<&Planner> {
        self.planner.as_ref().map_or_else(|| decline("only `reference` takes these rules"), Ok)
    }

    pub(super) fn partisan(&mut self) -> Fallible<&mut Partisan> {
        let form = self.lowered()?.form.clone();
        Ok(self.conventions.partisan.get_or_insert_with(|| Partisan::new(&form)))
    }

    pub(super) fn misere(&mut self, meter: &Meter) -> Fallible<&mut Misere> {
        let form = self.lowered()?.form.clone();
        Ok(self.conventions.misere.get_or_insert_with(|| Misere::new(&form, &meter.unsliced())))
    }

    pub(super) fn retrograde(&mut self) -> Fallible<&mut Retrograde> {
        let planner = self.lowered()?;
        let (form, shape) = (planner.form.clone(), planner.shape.clone());
        Ok(self.conventions.retrograde.get_or_insert_with(|| Retrograde::new(&form, &shape)))
    }

    pub(super) fn has_canonical_forms(&self) -> bool {
        self.partisan
            && !self.misere
            && self.program.endings.is_empty()
            && self.program.is_win_or_lose()
    }

    pub(super) fn has_genus(&self) -> bool {
        self.misere && !self.partisan && self.program.endings.is_empty()
    }

    /// The game in normal play, if it is misère and a subtraction game as far as this heap.
    pub(super) fn normal_twin(
        &mut self,
        largest: &[Int],
        meter: &Meter,
    ) -> Fallible<Option<&mut Solver>> {
        if !self.has_genus() || !self.allows(Way::Genus) {
            return Ok(None);
        }
        if !self.misere(meter)?.subtracts_up_to(largest, meter)? {
            return Ok(None);
        }
        if self.conventions.normal.is_none() {
            let settings = Settings { misere: false, method: None, ..self.settings };
            let twin = Solver::with_play(&self.program, self.params.clone(), &settings, meter)?;
            self.conventions.normal = Some(Box::new(twin));
        }
        Ok(self.conventions.normal.as_deref_mut())
    }

    /// The genus of each part of a position, if the game is a subtraction game.
    pub(super) fn nim_heaps(
        &mut self,
        parts: &Parts,
        meter: &Meter,
    ) -> Fallible<Option<Vec<Tame>>> {
        let Some((largest, _)) = parts.last() else { return Ok(None) };
        let Some(twin) = self.normal_twin(largest, meter)? else { return Ok(None) };
        let mut genera = vec![];
        for (heap, _) in parts.iter().rev() {
            meter.tick(30)?;
            genera.push(Tame::nim(twin.label(Measure::Grundy, heap, Player::First, meter)?));
        }
        genera.reverse();
        meter.count("subtraction sum");
        Ok(Some(genera))
    }

    pub(super) fn nim_position(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Option<Tame>> {
        Ok(self.nim_heaps(parts, meter)?.map(|genera| {
            let terms = genera.iter().zip(parts);
            terms.fold(Tame::default(), |sum, (tame, (_, copies))| sum.plus(tame, copies))
        }))
    }

    pub(super) fn allows(&self, way: Way) -> bool {
        self.planner.is_some()
            && self.settings.method.is_none_or(|forced| match way {
                Way::Labels => !POSITION_METHODS.contains(&forced),
                _ => forced == way.name(),
            })
    }

    /// The ways to a position's outcome, in the order of their first turns.
    fn ways(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Ways> {
        let by_labels =
            self.has_values() || (self.lone_heap(parts).is_some() && !self.lowered()?.shape.splits);
        let is_forced = self.settings.method.is_some();
        let mut ways: Ways = if by_labels { smallvec![(Way::Labels, 8)] } else { smallvec![] };
        if self.has_canonical_forms() && (is_forced || !by_labels) {
            ways.extend(
                [Close::PlayToStops, Close::Add, Close::Play]
                    .map(|close| (Way::Canonical(close), 6)),
            );
        }
        if self.has_genus() && (is_forced || !by_labels || self.misere(meter)?.may_subtract()) {
            ways.push((Way::Genus, if by_labels { 2 } else { 8 }));
        }
        if !by_labels {
            ways.push((Way::Search, if ways.is_empty() { 8 } else { 1 }));
        }
        Ok(self.with_retrograde(ways))
    }

    /// Adds retrograde analysis where play may not end: first, once a cycle has been met.
    pub(super) fn with_retrograde(&self, mut ways: Ways) -> Ways {
        if self.has_cycles {
            ways.insert(0, (Way::Retrograde, 64));
        } else if !self.ends() || self.settings.method.is_some() {
            ways.push((Way::Retrograde, 1));
        }
        ways.retain(|(way, _)| self.allows(*way));
        ways
    }

    /// The outcome of a position, under rules that have been lowered.
    pub(super) fn settle(
        &mut self,
        parts: &Parts,
        player: Player,
        meter: &Meter,
    ) -> Fallible<Outcome> {
        let ways = self.ways(parts, meter)?;
        let outcome = self.race(ways, meter, |solver, way| {
            Ok(Outcome::of(match way {
                Way::Labels => solver.wins_by_labels(parts, player, meter)?,
                Way::Search => {
                    let form = solver.lowered()?.form.clone();
                    let sums = solver.conventions.sums.get_or_insert_with(|| Sums::new(&form));
                    sums.wins(parts, player, meter)?
                }
                Way::Canonical(close) => solver.partisan()?.wins(parts, player, close, meter)?,
                Way::Genus => match solver.nim_position(parts, meter)? {
                    Some(tame) => tame.wins(),
                    None => solver.misere(meter)?.wins(parts, meter)?,
                },
                Way::Retrograde => return solver.retrograde()?.outcome(parts, player, meter),
            }))
        })?;
        self.has_cycles |= outcome == Outcome::Draw;
        Ok(outcome)
    }

    /// Gives the ways turns that double in length, until one answers or all have given up.
    pub(super) fn race<T>(
        &mut self,
        mut ways: Ways,
        meter: &Meter,
        mut run: impl FnMut(&mut Solver, Way) -> Fallible<T>,
    ) -> Fallible<T> {
        let (mut turn, mut place, mut notes) = (FIRST_TURN, 0, vec![]);
        let mut reason = Box::new(Stop::Declined(format!(
            "the method `{}` cannot answer this",
            self.settings.method.unwrap_or_default()
        )));
        while let Some(&(way, weight)) = ways.get(place) {
            let mut ticks = if ways.len() == 1 { Ticks::MAX } else { turn.saturating_mul(weight) };
            if way == Way::Retrograde
                && (LONG_TURN.0..2 * LONG_TURN.0).contains(&turn)
                && self.conventions.retrograde.as_ref().is_some_and(|it| it.is_listing_all)
            {
                ticks = ticks.max(LONG_TURN.1);
            }
            let mut stop = match meter.slice(ticks, || run(self, way)) {
                Ok(answer) => {
                    self.conventions.recent = Some(way);
                    return Ok(answer);
                }
                Err(stop) => stop,
            };
            match *stop {
                Stop::Fault(_) | Stop::Interrupted | Stop::Worded(_) => return Err(stop),
                Stop::Slice => place += 1,
                _ => {
                    ways.remove(place);
                    notes.extend(self.retire(way, &stop));
                    if self.has_cycles && matches!(*stop, Stop::Unreachable(_)) {
                        // The other ways need play to end too, and would meet the same cycle.
                        ways.retain(|(way, _)| *way == Way::Retrograde);
                        place = 0;
                    }
                    if rank(&stop) >= rank(&reason) {
                        std::mem::swap(&mut reason, &mut stop);
                    }
                }
            }
            match meter.check() {
                Err(stop) if matches!(*stop, Stop::Time) => {
                    notes.extend(ways.drain(..).filter_map(|(way, _)| self.progress(way)));
                    reason = if rank(&reason) < 2 { stop } else { reason };
                }
                // The next way to run is the one to give its memory up.
                Err(stop) if matches!(*stop, Stop::Memory) => {}
                checked => checked?,
            }
            if place >= ways.len() {
                (turn, place) = (turn.saturating_mul(2), 0);
            }
        }
        notes.dedup();
        let fault = match *reason {
            Stop::Spent(fault) => fault,
            Stop::Time => Fault::out_of_time(),
            Stop::Memory => Fault::out_of_memory(),
            Stop::Declined(why) => {
                Fault::new(format!("out of reach: {why}")).help("try a smaller question")
            }
            _ => return Err(reason),
        };
        Err(self
            .with_hints(Box::new(Stop::Spent(notes.into_iter().fold(fault, Fault::note))), meter))
    }

    /// Takes note of why a way gave up, and says how far it had got.
    fn retire(&mut self, way: Way, stop: &Stop) -> Option<String> {
        let progress = self.progress(way);
        match (stop, way) {
            (Stop::Unreachable(_), _) => {
                self.has_cycles |= !self.ends() && way != Way::Retrograde;
                return None;
            }
            (Stop::Memory, Way::Search) => self.conventions.sums = None,
            (Stop::Memory, Way::Canonical(_)) => self.conventions.partisan = None,
            (Stop::Memory, Way::Genus) => self.conventions.misere = None,
            (Stop::Memory, Way::Retrograde) => self.conventions.retrograde = None,
            (Stop::Declined(reason), _) => {
                return Some(format!("{} declined: {reason}", way.name()));
            }
            _ => {}
        }
        progress
    }

    fn progress(&self, way: Way) -> Option<String> {
        self.report(way).map(|report| format!("{} did not answer: {report}", way.name()))
    }

    fn report(&self, way: Way) -> Option<String> {
        let conventions = &self.conventions;
        match way {
            Way::Labels => None,
            Way::Search => conventions.sums.as_ref().map(Sums::report),
            Way::Canonical(_) => conventions.partisan.as_ref().map(Partisan::report),
            Way::Genus if conventions.normal.is_some() => Some(
                "in a subtraction game each heap has the genus of the Nim heap with its normal value"
                    .to_owned(),
            ),
            Way::Genus => conventions.misere.as_ref().map(Misere::report),
            Way::Retrograde => conventions.retrograde.as_ref().map(Retrograde::report),
        }
    }

    /// What each way that has run did, beginning with the one that answered.
    pub(super) fn ways_explained(&self) -> Vec<String> {
        let recent = self.conventions.recent.filter(|way| *way != Way::Labels);
        let mut ways = [Way::Canonical(Close::Add), Way::Genus, Way::Search, Way::Retrograde];
        let answered = |way: &Way| recent.is_some_and(|recent| recent.name() == way.name());
        ways.sort_by_key(|way| !answered(way));
        let line = |way: Way| {
            let verb = if answered(&way) { "answered" } else { "also ran" };
            Some(format!("{} (positions) {verb}: {}", way.name(), self.report(way)?))
        };
        let twin = self.conventions.normal.iter().flat_map(|twin| twin.explanation());
        let twin = twin.map(|line| format!("in normal play, {line}"));
        ways.into_iter().filter_map(line).chain(twin).collect()
    }
}
