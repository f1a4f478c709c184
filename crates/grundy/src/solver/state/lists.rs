//! Where questions about heaps that hold lists go to the methods for those.

use std::sync::{Arc, Mutex};

use super::Solver;
use crate::lists::{Asker, Inquiries, ListMethods};
use crate::solver::{Choice, DRAWN, Holding, entry_of};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::Parts;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Bag, Player};
use grundy_theory::Outcome;

impl Solver {
    pub(in crate::solver) fn with_list_methods(self, shared: &Arc<Mutex<Inquiries>>) -> Solver {
        Solver { lists: ListMethods::new(&self, shared), ..self }
    }

    #[inline]
    pub(in crate::solver) fn set_asker(&mut self, asker: Asker) {
        if let Some(lists) = &mut self.lists {
            lists.asker = asker;
        }
    }

    /// A position's label; `None` if it is not for these methods.
    #[inline]
    pub(super) fn by_lists(
        &mut self,
        measure: Measure,
        parts: &Parts,
        player: Player,
        meter: &Meter,
        search: &mut dyn FnMut(&mut Solver) -> Fallible<Option<Int>>,
    ) -> Option<Fallible<Option<Int>>> {
        let mut lists = self.lists.take()?;
        let adds_up = self.has_values() || matches!(parts, [(_, copies)] if *copies == 1);
        let label = adds_up.then(|| lists.label(self, measure, (parts, player), meter, search));
        if !adds_up {
            lists.forget_last_answer();
        }
        self.lists = Some(lists);
        label
    }

    /// The same for the outcome, except where that follows from a score.
    #[inline]
    pub(super) fn outcome_of_lists(
        &mut self,
        position: &Bag,
        player: Player,
        meter: &Meter,
    ) -> Option<Fallible<Outcome>> {
        self.lists.as_ref().filter(|_| !self.program.is_scored())?;
        let search = &mut |solver: &mut Solver| {
            solver.outcome(position, player, meter).map(|it| Some(entry_of(it)))
        };
        let label = self.by_lists(Measure::Outcome, &position.0, player, meter, search)?;
        Some(label.map(|label| match label.filter(|label| *label != DRAWN) {
            Some(label) => Outcome::of(!label.is_zero()),
            None => Outcome::Draw,
        }))
    }

    /// The best move, if any, where one of these methods has just given the position's label.
    pub(in crate::solver) fn move_in_lists<'a>(
        &mut self,
        holdings: &'a [Holding],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Option<Option<Choice<'a>>>> {
        let Some(mut lists) = self.lists.take() else { return Ok(None) };
        let choice = lists.best_move(self, holdings, player, meter);
        self.lists = Some(lists);
        choice
    }
}
