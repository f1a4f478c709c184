//! Scores, remoteness, and the outcomes of games that are not simply won or lost in turns.

use super::Solver;
use crate::engines::REFERENCE;
use crate::planner::GeneralPlanner;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_rules::lower::GeneralForm;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Bag, Choice, Machine, Player};
use grundy_theory::Outcome;

impl Solver {
    /// The engines for games of any kind; `None` if the reference evaluator is to do their work.
    pub(crate) fn general(&mut self, meter: &Meter) -> Fallible<Option<&mut GeneralPlanner>> {
        if self.general.is_none()
            && self.unlowered.is_none()
            && self.settings.method != Some(REFERENCE)
        {
            // A meter of its own: the normal form must not depend on when a slice ends.
            let (unhurried, forced) = (meter.unsliced(), self.settings.method);
            match GeneralForm::lower(&self.program, &self.params, self.misere, &unhurried)
                .map_err(|stop| *stop)
            {
                Ok(game) => {
                    self.general = Some(Box::new(GeneralPlanner::new(game, forced, &unhurried)))
                }
                Err(Stop::Declined(reason)) if forced.is_none() => self.unlowered = Some(reason),
                Err(other) => return Err(Box::new(other)),
            }
        }
        Ok(self.general.as_deref_mut())
    }

    /// Who moves in a position: the player whom `turn` names, or else this one.
    pub(crate) fn mover(
        &mut self,
        position: &Bag,
        player: Player,
        meter: &Meter,
    ) -> Fallible<Player> {
        self.program.admit_sum(&position.0)?;
        let Some((heap, _)) = position.0.first() else { return Ok(player) };
        let mut machine = Machine::new(&self.program.library, &mut self.frame, meter);
        Ok(self.program.turn_at(heap, &mut machine)?.unwrap_or(player))
    }

    /// The first player's points less the second's.
    pub(crate) fn score(&mut self, position: &Bag, player: Player, meter: &Meter) -> Fallible<Int> {
        self.program.demand_scores()?;
        let player = self.mover(position, player, meter)?;
        let search = &mut |solver: &mut Solver| solver.score(position, player, meter).map(Some);
        if let Some(score) = self.by_lists(Measure::Score, &position.0, player, meter, search) {
            return score?.map_or_else(|| decline("it has no score"), Ok);
        }
        match self.general(meter)? {
            Some(general) => general.score(position, player, meter),
            None => Ok(player.signed(self.reference.worth(position, self.side(player), meter)?)),
        }
    }

    /// What the first player gains if play ends here, with `player` to move.
    pub(crate) fn last_score(
        &mut self,
        position: &Bag,
        player: Player,
        meter: &Meter,
    ) -> Fallible<Int> {
        let mut machine = Machine::new(&self.program.library, &mut self.frame, meter);
        position
            .0
            .first()
            .map_or(Ok(Int::ZERO), |(heap, _)| self.program.last_score(heap, player, &mut machine))
    }

    /// How many moves the game lasts when the winner hurries and the loser delays; `None` for a draw.
    pub(crate) fn remoteness(
        &mut self,
        position: &Bag,
        player: Player,
        meter: &Meter,
    ) -> Fallible<Option<u64>> {
        self.program.refuse_if_scored("remoteness")?;
        let player = self.mover(position, player, meter)?;
        match self.general(meter)? {
            Some(general) => Ok(general.finish(position, player, meter)?.map(|(_, length)| length)),
            None => self.reference.remoteness(position, self.side(player), meter),
        }
    }

    /// The outcome for the player to move.
    pub(super) fn general_outcome(
        &mut self,
        position: &Bag,
        player: Player,
        meter: &Meter,
    ) -> Fallible<Outcome> {
        let player = self.mover(position, player, meter)?;
        if self.program.is_scored() {
            return Ok(Outcome::of_lead(&player.signed(self.score(position, player, meter)?)));
        }
        match self.general(meter)? {
            Some(general) => general.outcome(position, player, meter),
            None => self.reference.outcome((position, 0), self.side(player), meter),
        }
    }

    /// Visits a player's moves in a heap, perhaps more than once, until the visitor returns false.
    pub(crate) fn each_choice(
        &mut self,
        heap: &[Int],
        player: Player,
        meter: &Meter,
        visit: &mut dyn FnMut(Bag, Int) -> Fallible<bool>,
    ) -> Fallible<()> {
        if self.victor(heap, player, meter)?.is_some() {
            return Ok(());
        }
        if let Some(general) = self.general(meter)? {
            return general.walker.each(heap, player, meter, &mut |_, parts, gain| {
                meter.tick(100)?;
                visit(Bag::new(parts.to_vec()), gain)
            });
        }
        let mut machine = Machine::new(&self.program.library, &mut self.frame, meter);
        self.program.each_option(
            heap,
            player,
            &mut machine,
            &mut |Choice { leaves, gain, .. }| visit(leaves, gain),
        )
    }
}
