//! Plans in which the program goes through the heaps that play reaches, and remembers them.

use super::{Allowance, Demand, ProgramPlan, Proposal, QUICK, SLOW, Technique, Workload};
use crate::emit::cost::most;
use crate::emit::intervals::Intervals;
use crate::emit::probe::{Trial, rehearse};
use crate::emit::questions::takes_player;
use grundy_base::stop::Fallible;
use grundy_rules::task::Measure;

/// Remembering a heap takes as much memory as this many cells of a table.
const CELLS_PER_HEAP: f64 = 10.0;
/// A search looks up its options, which makes its steps this much slower than those of a table.
const SLOWDOWN: f64 = 5.0;

impl Demand<'_> {
    /// How many labels one heap has.
    pub(super) fn players(&self) -> u64 {
        1 + u64::from(takes_player(&self.form.program))
    }

    /// How many heaps, or positions, the bounds on their fields allow.
    fn bounded_heaps(&self) -> Option<f64> {
        let heaps = self.reach.count()?.saturating_u64() as f64;
        if !self.questions.takes_positions {
            return Some(heaps * self.players() as f64);
        }
        // A position is a multiset, in which a heap may also have gone.
        let count =
            self.questions.heaps.high().filter(|_| !self.shape.splits)?.saturating_u64().min(200);
        let positions =
            (1..=count).fold(1.0, |ways, place| ways * (heaps + place as f64) / place as f64);
        Some(positions * self.players() as f64)
    }

    fn affords(&self, heaps: f64, allowance: Allowance) -> bool {
        let steps = heaps * self.steps * most(&self.questions.heaps) * self.games as f64;
        heaps * CELLS_PER_HEAP <= allowance.cells as f64
            && steps * SLOWDOWN <= allowance.steps as f64
    }

    fn search_words(&self) -> String {
        let what = if self.questions.takes_positions { "positions" } else { "heaps" };
        format!("It searches the {what} that can be reached, and remembers them.{}", self.doubt())
    }

    fn ends(&self) -> bool {
        self.shape.ends || self.reach.is_ordered
    }

    fn doubt(&self) -> &'static str {
        if self.ends() { "" } else { " It assumes that play always ends, which is not proved." }
    }

    /// Whether a search is not seen to go in a circle.
    pub(super) fn seems_to_end(&mut self) -> Fallible<bool> {
        Ok(self.ends() || rehearse(self, Trial::SmallSearch)?.is_some())
    }

    pub(super) fn rehearsed_search(&mut self) -> Fallible<Proposal> {
        let plan = ProgramPlan::new(Technique::Search, self.search_words());
        let effort = if self.is_search_slow { None } else { rehearse(self, Trial::Search)? };
        self.is_search_slow = effort.is_none();
        Ok(effort.map(|effort| plan.with(Workload::Rehearsed(effort))))
    }

    pub(super) fn bounded_search(&mut self, allowance: Allowance) -> Fallible<Proposal> {
        let Some(heaps) = self.bounded_heaps().filter(|&heaps| self.affords(heaps, allowance))
        else {
            return Ok(None);
        };
        let plan = ProgramPlan::new(Technique::Search, self.search_words());
        Ok(self.seems_to_end()?.then_some(plan.with(Workload::PerGame(heaps))))
    }

    pub(super) fn intervals(&mut self, allowance: Allowance) -> Fallible<Proposal> {
        let game = Intervals::of(self.rules, &self.reach.fields);
        let Some(game) = game.filter(|_| !self.questions.takes_positions) else { return Ok(None) };
        let width = game.width.saturating_u64() as f64;
        // A further field that has no bound is taken to stay within the row's length.
        let others = game.fields[1..].iter().map(|field| most(&field.range()).min(width) + 1.0);
        let each = others.product::<f64>() * self.players() as f64;
        let heaps = each * if game.has_two_ends { width * width / 2.0 } else { width };
        let is_dense = game.has_two_ends && game.fields.len() == 1;
        let cells = heaps * if is_dense { 2.0 } else { CELLS_PER_HEAP };
        let steps = heaps * self.form.rules.len() as f64 * self.labels;
        if cells > allowance.cells as f64
            || steps > allowance.steps as f64
            || !self.seems_to_end()?
        {
            return Ok(None);
        }
        let words = format!(
            "Every move leaves a stretch of the row, so it searches those, and remembers them.{}",
            self.doubt()
        );
        let technique = Technique::Intervals { game: Box::new(game), is_dense };
        Ok(Some(ProgramPlan::new(technique, words).with(Workload::PerQuestion(heaps))))
    }

    /// The plan, if a move always leads to a heap or a position that has a label of its own.
    fn backwards(&self) -> Proposal {
        let moves = &self.form.program.moves;
        let has_options =
            self.questions.takes_positions || moves.iter().all(|rule| rule.leaves_one_heap());
        let words = "It lists all that can be reached, and works backwards from the ends of play.";
        (has_options && self.measure != Measure::Grundy && !self.form.program.is_scored())
            .then(|| ProgramPlan::new(Technique::Retrograde, words))
    }

    /// It is right even if play can return, so it comes before a search that must assume otherwise.
    pub(super) fn retrograde_if_small(&self) -> Proposal {
        let heaps =
            self.bounded_heaps().filter(|&heaps| !self.ends() && self.affords(heaps, QUICK))?;
        Some(self.backwards()?.with(Workload::PerGame(heaps)))
    }

    pub(super) fn retrograde(&mut self) -> Fallible<Proposal> {
        let Some(plan) = self.backwards() else { return Ok(None) };
        let heaps = self.bounded_heaps().filter(|&heaps| self.affords(heaps, SLOW));
        if let Some(heaps) = heaps.filter(|&heaps| self.affords(heaps, QUICK)) {
            return Ok(Some(plan.with(Workload::PerGame(heaps))));
        }
        // A game that comes back by mistake is better refused, so only one that asks for it is tried.
        let is_meant = self.questions.needs_remoteness || self.questions.expects_draws;
        let effort = if is_meant { rehearse(self, Trial::Listing)? } else { None };
        Ok(effort.map(Workload::Rehearsed).or(heaps.map(Workload::PerGame)).map(|it| plan.with(it)))
    }
}
