//! Answers the judge section's questions by one law for all the parameters that it reads.
//!
//! The games of single cases come first. Once they have cost enough, the search for that law gets a
//! share of the time.

use super::Session;
use super::open_parameters::{OpenGame, as_read};
use super::tallies::tallies;
use crate::lists::params_of_input;
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};
use grundy_proof::{Law, Proved};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Depth, Frame, List, Machine, Player, Program, Value};

/// What the single games may cost before the law is sought, and then for each tick that it has had.
const HEAD_START: Ticks = 20 * MILLISECOND;
const SHARE: u64 = 3;
const MOST_SPENT: Ticks = 3000 * MILLISECOND;
/// About what it costs to set up one game, which no meter sees.
const PER_GAME: Ticks = 50_000;
/// A longer position is made of ranges, and is not gone through heap by heap.
const LONGEST_POSITION: i64 = 1 << 24;

pub(super) struct AllCases {
    open: Vec<usize>,
    /// The parameters that the law was sought for, of which only those that are not open count.
    fixed: Vec<Option<Value>>,
    is_tally: Vec<bool>,
    game: Option<OpenGame>,
    /// For values and for outcomes: the law, or `None` if there is none, once that is settled.
    laws: [Option<Option<Proved<Law>>>; 2],
    spent_on_games: Ticks,
    spent_on_law: Ticks,
    has_answered: bool,
}

fn place_of(measure: Measure) -> usize {
    usize::from(measure != Measure::Grundy)
}

impl AllCases {
    /// `None` unless the judge section reads parameters, and all of those are numbers.
    pub(super) fn of(program: &Program) -> Option<AllCases> {
        let (mut open, is_tally) = (params_of_input(program), tallies(program));
        open.retain(|&place| !is_tally[place]);
        open.sort_unstable();
        open.dedup();
        let are_numbers =
            open.iter().all(|&place| program.library.params[place].depth == Depth::Number);
        let is_plain = program.is_win_or_lose() && !program.fields.has_lists();
        (!open.is_empty() && are_numbers && is_plain).then(|| AllCases {
            open,
            fixed: vec![],
            is_tally,
            game: None,
            laws: [None, None],
            spent_on_games: 0,
            spent_on_law: 0,
            has_answered: false,
        })
    }

    /// How long a single game may work before the law has its turn; `None` if it is sought no more.
    pub(super) fn patience(&self, measure: Measure) -> Option<Ticks> {
        let is_open = self.laws[place_of(measure)].is_none() && self.spent_on_law < MOST_SPENT;
        is_open
            .then(|| (HEAD_START + SHARE * self.spent_on_law).saturating_sub(self.spent_on_games))
    }

    pub(super) fn charge(&mut self, ticks: Ticks, is_new_game: bool) {
        self.spent_on_games += ticks + if is_new_game { PER_GAME } else { 0 };
    }

    /// Gives the search for the law one turn.
    pub(super) fn seek(
        &mut self,
        session: &Session,
        measure: Measure,
        frame: &Frame,
        meter: &Meter,
    ) -> Fallible<()> {
        let turn = self.spent_on_law.max(HEAD_START);
        self.spent_on_law += turn;
        let found = meter.slice(turn, || {
            if self.game.is_none() {
                let open = as_read(
                    &session.program,
                    &self.open.iter().map(|&it| (it, Int::ZERO)).collect(),
                );
                self.fixed = frame.params().to_vec();
                self.game = Some(OpenGame::playable(session, &self.fixed, &open, meter)?);
            }
            self.game.as_mut().map_or(Ok(None), |game| game.prove(measure, meter))
        });
        match found.map_err(|stop| *stop) {
            Ok(law) => self.laws[place_of(measure)] = Some(law),
            Err(Stop::Slice) => meter.check()?,
            Err(stop @ (Stop::Time | Stop::Interrupted)) => return Err(Box::new(stop)),
            // A mistake that matters is met again in the game of some case.
            Err(_) => self.laws[place_of(measure)] = Some(None),
        }
        Ok(())
    }

    /// The label of a position, if a law covers all its heaps. For outcomes it must have only one.
    pub(super) fn label(
        &mut self,
        program: &Program,
        (measure, player): (Measure, Player),
        heaps: &List,
        frame: &Frame,
        meter: &Meter,
    ) -> Fallible<Option<Int>> {
        let Some(law) = self.laws[..=place_of(measure)].iter().flatten().flatten().next() else {
            return Ok(None);
        };
        let is_same = |(place, pair): (usize, (&Option<Value>, &Option<Value>))| match pair {
            _ if self.open.contains(&place) || self.is_tally[place] => true,
            (Some(a), Some(b)) => a.compare(b, meter).is_ok_and(|order| order.is_eq()),
            (a, b) => a.is_none() && b.is_none(),
        };
        let number = |&place: &usize| frame.params()[place].clone()?.into_int().ok();
        let params: Option<Vec<Int>> = self.open.iter().map(number).collect();
        let is_this_game = self.fixed.iter().zip(frame.params()).enumerate().all(is_same);
        let Some(params) = params.filter(|_| is_this_game) else { return Ok(None) };
        if heaps.len(meter)? > LONGEST_POSITION {
            return Ok(None);
        }
        let (player, mut total) =
            (if law.task().form.partisan { player } else { Player::First }, Some(Int::ZERO));
        heaps.groups(meter, &mut |heap, copies| {
            meter.tick(100)?;
            let mut heap = program.fields.heap_of(heap, meter)?;
            if heap.len() < program.fields.len() {
                let mut frame = Frame::new(&program.library, frame.params().to_vec());
                program
                    .complete(&mut heap, &mut Machine::new(&program.library, &mut frame, meter))?;
            }
            heap.extend(params.iter().cloned());
            let is_heap =
                heap.len() == law.task().form.arity() && !heap.iter().any(Int::is_negative);
            let label = is_heap.then(|| law.label(&heap, player)).flatten();
            total = total
                .take()
                .zip(label)
                .map(|(sum, label)| if copies.is_odd() { sum ^ label } else { sum });
            Ok(())
        })?;
        self.has_answered |= total.is_some();
        Ok(total)
    }

    pub(super) fn explanation(&self) -> Option<String> {
        let (law, game) = self.laws.iter().flatten().flatten().next().zip(self.game.as_ref())?;
        self.has_answered
            .then(|| format!("one law answered: {} is proved for {}", law.summary(), game.covers()))
    }
}
