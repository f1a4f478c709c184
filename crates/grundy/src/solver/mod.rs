//! Questions about one game, in terms of positions. The planner deals only in single heaps.

mod census;
mod choices;
mod counting;
mod cycles;
mod extras;
mod laws;
mod moves;
mod options;
mod play;
mod rows;
mod scores;
mod session;
mod ways;

use std::sync::Arc;

pub(crate) use census::{Group, Region};
pub(crate) use laws::{Discovery, Query, Sought};
pub(crate) use rows::Labels;
pub(crate) use session::{Session, Settings};
pub(crate) use ways::POSITION_METHODS;
use ways::{Conventions, Way};

use crate::Evidence;
use crate::methods::reference::Reference;
use crate::methods::{REFERENCE, SEARCH};
use crate::planner::Planner;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault, Stop, fault};
use grundy_rules::lower::{Form, Parts, Walker};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Bag, Frame, Heap, List, Machine, Player, Program, Value};
use grundy_theory::Outcome;

/// In a table of outcomes, a draw.
pub(crate) const DRAWN: i64 = -1;

/// Copies of one heap in a position, and the place of the first.
#[derive(Clone, Debug)]
pub(crate) struct Holding {
    pub(crate) heap: Heap,
    pub(crate) copies: Int,
    pub(crate) place: Int,
}

pub(crate) fn bag_of(holdings: &[Holding]) -> Bag {
    Bag::new(
        holdings.iter().map(|holding| (holding.heap.clone(), holding.copies.clone())).collect(),
    )
}

pub(crate) struct Solver {
    pub(crate) program: Arc<Program>,
    pub(crate) misere: bool,
    partisan: bool,
    frame: Frame,
    /// `None` if the reference evaluator is to do everything.
    pub(crate) planner: Option<Planner>,
    conventions: Conventions,
    /// Play has been seen to return to a position.
    has_cycles: bool,
    /// The warning about a heap that moves to itself, once one has been looked for.
    self_move: Option<Option<String>>,
    params: Vec<Value>,
    settings: Settings,
    walker: Option<Walker>,
    pub(crate) reference: Reference,
    /// Why there is no planner, unless that was asked for.
    unlowered: Option<String>,
}

impl Solver {
    fn new(
        program: &Arc<Program>,
        params: Vec<Value>,
        settings: &Settings,
        meter: &Meter,
    ) -> Fallible<Solver> {
        let settings = Settings { misere: program.misere || settings.misere, ..*settings };
        Solver::with_play(program, params, &settings, meter)
    }

    /// The settings alone say whether play is misère.
    fn with_play(
        program: &Arc<Program>,
        params: Vec<Value>,
        settings: &Settings,
        meter: &Meter,
    ) -> Fallible<Solver> {
        let mut frame = Frame::new(&program.library, params.iter().cloned().map(Some).collect());
        for premise in &program.premises {
            if !Machine::new(&program.library, &mut frame, meter).truth(premise)? {
                let named = program.library.params.iter().zip(&params);
                let values = named.filter_map(|(param, value)| {
                    Some(format!("{} = {}", param.name, value.clone().into_int().ok()?.brief()))
                });
                let fault = Fault::at(
                    premise.span,
                    format!(
                        "there is no such game: the rules require `{}`",
                        program.source.quote(premise.span)
                    ),
                );
                return Err(values
                    .reduce(|all, value| format!("{all}, {value}"))
                    .into_iter()
                    .fold(fault, |fault, values| fault.note(format!("here {values}")))
                    .into());
            }
        }
        if settings.misere {
            program.refuse_if_scored("misère play")?;
        }
        let (misere, mut planner, mut unlowered) = (settings.misere, None, None);
        if settings.method != Some(REFERENCE) {
            // A meter of its own: the normal form must not depend on when a slice ends.
            let unhurried = meter.unsliced();
            match Form::lower(program, &params, misere, &unhurried).map_err(|stop| *stop) {
                Ok(form) => {
                    planner =
                        Some(Planner::new(form, settings.method, settings.allow_guess, &unhurried))
                }
                Err(Stop::Declined(reason)) if settings.method.is_none() => {
                    unlowered = Some(reason)
                }
                Err(other) => return Err(Box::new(other)),
            }
        }
        let reference = Reference::new(program, misere, frame.clone());
        Ok(Solver {
            program: program.clone(),
            misere,
            partisan: program.is_partisan(),
            frame,
            planner,
            conventions: Conventions::default(),
            has_cycles: false,
            self_move: None,
            params,
            settings: settings.clone(),
            walker: None,
            reference,
            unlowered,
        })
    }

    pub(crate) fn has_values(&self) -> bool {
        !self.misere
            && !self.partisan
            && self.program.endings.is_empty()
            && !self.program.is_scored()
    }

    pub(crate) fn demand_values(&self) -> Fallible<()> {
        self.program.refuse_if_scored("Grundy values")?;
        let kind = match () {
            () if self.has_values() => return Ok(()),
            () if self.partisan => "its players have different moves",
            () if self.misere => "it is played misère",
            () => "it has end conditions",
        };
        Err(Fault::new(format!("this game has no Grundy values, because {kind}"))
            .help("ask for `wins(…)` or `winner(…)` instead")
            .into())
    }

    /// In an impartial game the players are alike, and only the first is solved for.
    fn side(&self, player: Player) -> Player {
        if self.partisan { player } else { Player::First }
    }

    /// Whether equal heaps cancel in pairs without being evaluated.
    fn pairs_cancel(&self) -> bool {
        self.has_values() && self.ends()
    }

    /// Whether every play is known to end.
    fn ends(&self) -> bool {
        self.planner.as_ref().is_some_and(|planner| planner.shape.ends)
    }

    /// Whether the planner's labels are all that any question needs.
    fn only_labels(&self) -> bool {
        self.pairs_cancel() && self.allows(Way::Labels)
    }

    /// Fills in a heap's defaults, and says whether it exists.
    pub(crate) fn complete(&mut self, heap: &mut Heap, meter: &Meter) -> Fallible<bool> {
        let mut machine = Machine::new(&self.program.library, &mut self.frame, meter);
        self.program.complete(heap, &mut machine)?;
        self.program.exists(heap, &mut machine)
    }

    /// Fills in a heap's defaults, and refuses it unless it exists.
    pub(crate) fn admit(&mut self, mut heap: Heap, meter: &Meter) -> Fallible<Heap> {
        if heap.len() > self.program.fields.len() && !self.program.fields.has_lists() {
            return fault(format!(
                "{} has too many numbers for a heap of this game",
                self.program.fields.show(&heap)
            ));
        }
        if heap.iter().any(Int::is_negative) || !self.complete(&mut heap, meter)? {
            self.program
                .admit(&heap, &mut Machine::new(&self.program.library, &mut self.frame, meter))?;
        }
        Ok(heap)
    }

    pub(crate) fn holdings(&mut self, heaps: &List, meter: &Meter) -> Fallible<Vec<Holding>> {
        let mut holdings = vec![];
        heaps.placed_groups(&Int::ZERO, meter, &mut |heap, copies, place| {
            holdings.push(Holding {
                heap: self.admit(self.program.fields.heap_of(heap, meter)?, meter)?,
                copies: copies.clone(),
                place,
            });
            Ok(())
        })?;
        Ok(holdings)
    }

    /// The position that a list of heaps stands for.
    fn bag(&mut self, heaps: &List, meter: &Meter) -> Fallible<Bag> {
        let Some(words) = heaps.as_words().filter(|_| !self.program.fields.is_nested()) else {
            return Ok(bag_of(&self.holdings(heaps, meter)?));
        };
        let mut words = words.to_vec();
        words.sort_unstable();
        let parts = words.chunk_by(|a, b| a == b).map(|same| {
            Ok((self.admit(smallvec::smallvec![same[0].into()], meter)?, same.len().into()))
        });
        parts.collect::<Fallible<_>>().map(Bag)
    }

    #[inline]
    pub(crate) fn known(&mut self, measure: Measure, heap: &[Int], player: Player) -> Option<Int> {
        let player = self.side(player);
        self.planner.as_mut()?.known(measure, heap, player)
    }

    /// The label of a heap that exists. Refuses a heap that has none, because play need not end.
    pub(crate) fn label(
        &mut self,
        measure: Measure,
        heap: &[Int],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Int> {
        match self.entry(measure, heap, player, meter)? {
            label if label == DRAWN => Err(Fault::new(format!(
                "the heap {} is a draw, so it neither wins nor loses",
                self.program.fields.show(heap)
            ))
            .unreachable()),
            label => Ok(label),
        }
    }

    /// The label of a heap that exists, or [`DRAWN`] for an outcome that is a draw.
    pub(crate) fn entry(
        &mut self,
        measure: Measure,
        heap: &[Int],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Int> {
        if self.only_labels() {
            return self.plain_label(measure, heap, player, meter);
        }
        if measure == Measure::Grundy {
            return self.value(&Bag::single(heap).0, meter);
        }
        Ok(match self.outcome(&Bag::single(heap), player, meter)? {
            Outcome::Draw => DRAWN.into(),
            outcome => Int::from_bool(outcome == Outcome::Win),
        })
    }

    /// A label by the methods that refuse cycles.
    fn plain_label(
        &mut self,
        measure: Measure,
        heap: &[Int],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Int> {
        let player = self.side(player);
        match &mut self.planner {
            Some(planner) => planner.label(measure, heap, player, meter),
            None => self
                .reference
                .value(heap, meter)
                .map(|value| if measure == Measure::Outcome { value.min(1) } else { value }.into()),
        }
    }

    /// A forgotten guard makes most methods decline, so a failure looks for one.
    fn with_hints(&mut self, stop: Box<Stop>, meter: &Meter) -> Box<Stop> {
        if let Stop::Spent(_) = *stop { self.forgotten_guard(meter).unwrap_or(stop) } else { stop }
    }

    /// The Grundy value of a position.
    pub(crate) fn value(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Int> {
        self.finite_value(parts, meter)?.ok_or_else(|| self.no_value(parts, meter))
    }

    fn nim_sum(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Int> {
        let (mut sum, pairs_cancel) = (Int::ZERO, self.pairs_cancel());
        // The largest heap first: whatever answers it tends to know the rest.
        for (heap, copies) in
            parts.iter().rev().filter(|(_, copies)| copies.is_odd() || !pairs_cancel)
        {
            meter.tick(10)?;
            let value = self.plain_label(Measure::Grundy, heap, Player::First, meter)?;
            sum = if copies.is_odd() { sum ^ value } else { sum };
        }
        Ok(sum)
    }

    /// The value of a long list of plain heaps, without sorting it, if one law covers them all.
    fn value_by_law(&mut self, heaps: &List, meter: &Meter) -> Fallible<Option<Int>> {
        let is_plain = self.has_values() && !self.has_cycles && self.program.fields.is_one_number();
        let Some(words) = heaps.as_words().filter(|words| is_plain && words.len() > 16) else {
            return Ok(None);
        };
        let largest = words.iter().fold(0, |largest, &word| word.max(largest));
        if words.iter().filter(|&&word| word == largest).count() % 2 == 1 {
            let heap = self.admit(smallvec::smallvec![largest.into()], meter)?;
            self.finite_value(&[(heap, Int::ONE)], meter)?;
        }
        meter.tick(3 * words.len() as u64)?;
        let Some(planner) = &mut self.planner else { return Ok(None) };
        if let Some(sequence) = planner.sequence(Measure::Grundy, &[largest.into()], Player::First)
        {
            return Ok(sequence.nim_sum(words));
        }
        let mut value = |word: i64| {
            planner.known(Measure::Grundy, &[word.into()], Player::First).filter(|_| word >= 0)
        };
        Ok(words.iter().try_fold(Int::ZERO, |sum, &word| Some(sum ^ value(word)?)))
    }

    /// The one heap that decides a position, if there is one.
    fn lone_heap<'a>(&self, parts: &'a Parts) -> Option<&'a Heap> {
        let pairs_cancel = self.pairs_cancel();
        let mut counting = parts.iter().filter(|(_, copies)| copies.is_odd() || !pairs_cancel);
        counting
            .next()
            .filter(|(_, copies)| (*copies == 1 || pairs_cancel) && counting.next().is_none())
            .map(|(heap, _)| heap)
    }

    /// Whether the player to move can force a win. If not, the position may be lost or drawn.
    pub(crate) fn wins(&mut self, position: &Bag, player: Player, meter: &Meter) -> Fallible<bool> {
        Ok(self.outcome(position, player, meter)? == Outcome::Win)
    }

    pub(crate) fn outcome(
        &mut self,
        position: &Bag,
        player: Player,
        meter: &Meter,
    ) -> Fallible<Outcome> {
        if !self.program.is_win_or_lose() {
            return self.general_outcome(position, player, meter);
        }
        let (parts, player) = (&position.0[..], self.side(player));
        if self.only_labels() {
            return self.wins_by_labels(parts, player, meter).map(Outcome::of);
        }
        match self.lone_heap(parts) {
            Some(heap) if let Some(wins) = self.known(Measure::Outcome, heap, player) => {
                self.conventions.recent = Some(Way::Labels);
                return Ok(Outcome::of(!wins.is_zero()));
            }
            None if !self.program.endings.is_empty() => {
                return fault("a game with `win if` or `lose if` is played on exactly one heap");
            }
            _ => {}
        }
        let outcome = match self.planner {
            Some(_) => self.settle(parts, player, meter)?,
            None => self.by_reference(position, player, meter)?,
        };
        if outcome == Outcome::Draw {
            self.note_self_move(meter);
        }
        Ok(outcome)
    }

    fn wins_by_labels(&mut self, parts: &Parts, player: Player, meter: &Meter) -> Fallible<bool> {
        let label = match self.lone_heap(parts) {
            Some(heap) => self.plain_label(Measure::Outcome, heap, player, meter)?,
            None => self.nim_sum(parts, meter)?,
        };
        Ok(!label.is_zero())
    }

    fn by_reference(&mut self, position: &Bag, player: Player, meter: &Meter) -> Fallible<Outcome> {
        let wins = match self.has_values() {
            true => self.wins_by_labels(&position.0, player, meter),
            false => self.reference.wins(position, player, meter),
        };
        match self.unless_cyclic(wins)? {
            Some(wins) => Ok(Outcome::of(wins)),
            None => self.reference.outcome((position, 0), player, meter),
        }
    }

    pub(crate) fn evidence(&self) -> Evidence {
        let twin = self.conventions.normal.as_ref().and_then(|twin| twin.planner.as_ref());
        if self.planner.iter().chain(twin).any(Planner::has_guessed) {
            Evidence::Conjectured
        } else {
            Evidence::Proved
        }
    }

    /// The method behind the last answer.
    pub(crate) fn method(&self) -> &'static str {
        match (&self.planner, self.conventions.recent) {
            (None, _) => REFERENCE,
            (Some(planner), None | Some(Way::Labels)) => planner.recent().unwrap_or(SEARCH),
            (_, Some(way)) => way.name(),
        }
    }

    pub(crate) fn explanation(&self) -> Vec<String> {
        let Some(planner) = &self.planner else {
            let declined = self
                .unlowered
                .iter()
                .map(|reason| format!("every other method declined: {reason}"));
            return [format!("reference answered: {}", self.reference.report())]
                .into_iter()
                .chain(declined)
                .collect();
        };
        let (answered, others): (Vec<_>, Vec<_>) =
            planner.entries.iter().partition(|entry| entry.has_answered);
        let labels = answered.into_iter().chain(others).map(|entry| entry.describe());
        let lines: Vec<String> = match self.conventions.recent {
            None | Some(Way::Labels) => labels.chain(self.ways_explained()).collect(),
            Some(_) => self.ways_explained().into_iter().chain(labels).collect(),
        };
        if lines.is_empty() && planner.shape.splits && !self.has_values() {
            vec!["no method ran: where heaps split, laws need Grundy values".to_owned()]
        } else if lines.is_empty() {
            vec![
                "no method was needed: every move shrinks a heap, so equal heaps cancel in pairs"
                    .to_owned(),
            ]
        } else {
            lines
        }
    }
}
