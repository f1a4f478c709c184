//! Finds the law of a game on divisors from that of a game on one exponent.

use super::{Engine, octal, period, prover, theorem};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_proof::exponents::{ExponentGame, View};
use grundy_proof::{Finding, Law, Proved};
use grundy_rules::task::Task;
use grundy_rules::typed::Player;

/// The smaller game's engines take turns that double from the first to the last. Exponents are small,
/// so a law that is harder to find is not worth the wait.
const FIRST_TURN: Ticks = MILLISECOND;
const LAST_TURN: Ticks = 256 * MILLISECOND;

struct Exponents {
    game: ExponentGame,
    /// The engines that are still at work on the smaller game, each with its next turn.
    seekers: Vec<(Ticks, Box<dyn Engine>)>,
    law: Option<Proved<Law>>,
}

pub(super) fn start(task: &Task, meter: &Meter) -> Fallible<Box<dyn Engine>> {
    let game = match ExponentGame::new(task, View::Total, meter) {
        Err(stop) if matches!(*stop, Stop::Declined(_)) => {
            ExponentGame::new(task, View::Each, meter)
        }
        game => game,
    }?;
    let starts = [theorem::start, period::start, octal::start, prover::start];
    let seekers = starts.iter().filter_map(|start| start(game.smaller(), meter).ok());
    let seekers = seekers.map(|engine| (FIRST_TURN, engine)).collect();
    Ok(Box::new(Exponents { game, seekers, law: None }))
}

impl Exponents {
    fn prove(&mut self, meter: &Meter) -> Fallible<()> {
        let far = Int::from(u64::MAX);
        while self.law.is_none() {
            let Some(place) = (0..self.seekers.len()).min_by_key(|&it| self.seekers[it].0) else {
                return decline("it plays as a game on exponents, for which no formula was found");
            };
            let (turn, engine) = &mut self.seekers[place];
            let found =
                meter.slice(*turn, || engine.seek_law(std::slice::from_ref(&far), None, meter));
            meter.check()?;
            match found.map_err(|stop| *stop) {
                Err(Stop::Slice) if *turn < LAST_TURN => {
                    *turn *= 2;
                    continue;
                }
                Ok(()) => {
                    let finding = engine.finding().and_then(|it| it.finished(&far));
                    if let Some(smaller) = finding.as_ref().and_then(Finding::proved) {
                        self.law =
                            meter.attempt(LAST_TURN, || self.game.enlarge(smaller, meter))?;
                    }
                }
                Err(_) => {}
            }
            self.seekers.remove(place);
        }
        Ok(())
    }
}

impl Engine for Exponents {
    fn work(&mut self, _: &[Int], _: Player, meter: &Meter) -> Fallible<()> {
        self.prove(meter)
    }

    fn seek_law(&mut self, _: &[Int], _: Option<&Int>, meter: &Meter) -> Fallible<()> {
        self.prove(meter)
    }

    fn finding(&self) -> Option<Finding<'_>> {
        self.law.as_ref().map(Finding::of_proved)
    }

    fn report(&self) -> String {
        let reduction = match self.game.view() {
            View::Total => "a number plays as the count of its prime factors does",
            View::Each => "a number plays as the sum of its exponents, each a heap of its own",
        };
        match &self.law {
            Some(law) => format!("{reduction}, which gives {}", law.summary()),
            None => reduction.to_owned(),
        }
    }
}
