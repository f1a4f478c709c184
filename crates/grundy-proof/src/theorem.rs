//! What the automata of a proof by induction can answer beyond a heap's label.

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::typed::{Bag, Player};
use grundy_theory::automata::Track;

use crate::induction::{Induction, Left};
use crate::{Found, Labels, VALUE};

/// Each player's labels and the rules, in one numeration.
pub(crate) struct Theorem {
    pub(crate) labels: Vec<Labels>,
    pub(crate) game: Induction,
}

impl Theorem {
    /// Visits a heap's options that have a given label, without trying the others.
    pub(crate) fn each_option(
        &self,
        heap: &[Int],
        player: Player,
        label: &Int,
        meter: &Meter,
        found: &mut Found,
    ) -> Fallible<()> {
        let (game, algebra) = (&self.game, self.game.algebra(meter));
        let fixed: Vec<(Track, Int)> = heap.iter().cloned().enumerate().collect();
        let labels = &self.labels[game.task.form.opponent(player) as usize];
        for moves in game.moves_of(player) {
            let set = algebra
                .exists(game.reaching(moves, labels, Some(label), meter)?, |track| track < VALUE)?;
            let set = algebra.widened(
                &set,
                moves
                    .left
                    .iter()
                    .flat_map(|part| part.numbers.iter().copied().chain(part.copies.clone().err())),
            )?;
            let go_on = algebra.each_member(&set, &fixed, &mut |numbers| {
                let on = |track: &Track| {
                    numbers[set.tracks().partition_point(|other| other < track)].clone()
                };
                let part = |part: &Left| {
                    (
                        part.numbers.iter().map(on).collect(),
                        part.copies.clone().unwrap_or_else(|track| on(&track)),
                    )
                };
                found(Bag::new(moves.left.iter().map(part).collect()))
            })?;
            if !go_on {
                break;
            }
        }
        Ok(())
    }
}
