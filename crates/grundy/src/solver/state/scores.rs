//! Scores, remoteness, and the outcomes of games with `draw if` or `turn`.

use super::Solver;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault};
use grundy_rules::typed::{Bag, Choice, Machine, Player};
use grundy_theory::Outcome;

impl Solver {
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
        Ok(player.signed(self.reference.worth(position, self.side(player), meter)?))
    }

    pub(crate) fn remoteness(
        &mut self,
        position: &Bag,
        player: Player,
        meter: &Meter,
    ) -> Fallible<Int> {
        self.program.refuse_if_scored("remoteness")?;
        let player = self.mover(position, player, meter)?;
        let drawn = || {
            Fault::new("this position is a draw, so it has no remoteness")
                .help("ask `draws(…)` first")
                .into()
        };
        self.reference
            .remoteness(position, self.side(player), meter)?
            .map(Int::from)
            .ok_or_else(drawn)
    }

    /// The outcome for the player to move, in a game that is not simply won or lost in turns.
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
        self.reference.outcome((position, 0), self.side(player), meter)
    }

    /// How such a game ends for `player`, who makes this choice in the position's part at `place`.
    pub(crate) fn outcome_of_choice(
        &mut self,
        position: &Bag,
        place: usize,
        choice: &Choice,
        player: Player,
        meter: &Meter,
    ) -> Fallible<Outcome> {
        let after = position.after(place, &choice.leaves.0);
        let next = self.mover(&after, player.other(), meter)?;
        if self.program.is_scored() {
            return Ok(Outcome::of_lead(
                &(player.signed(self.score(&after, next, meter)?) + &choice.gain),
            ));
        }
        let outcome = self.general_outcome(&after, next, meter)?;
        Ok(if next == player { outcome } else { outcome.opposite() })
    }
}
