//! From the options that every front end takes to a game and a question about it.

use std::ops::RangeInclusive;
use std::time::Duration;

use grundy::{Budget, Claim, Game, Int, Quantity, Rules, Setup};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// What turns rules into a game, apart from the budget.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    /// Each parameter that is set, and its value as it is written.
    pub params: Vec<(String, String)>,
    /// Whether a player with no move wins.
    pub misere: bool,
    /// The name of the player to move.
    pub first: Option<String>,
    /// The one method that may be used.
    pub method: Option<String>,
    /// Whether a conjecture may answer.
    pub allow_guess: bool,
}

impl Settings {
    /// The game of these rules under these settings.
    pub fn game(&self, rules: &Rules, budget: Budget) -> Result<Game, grundy::Error> {
        let mut setup = Setup::default().budget(budget);
        setup = self.params.iter().fold(setup, |setup, (name, value)| setup.param(name, value));
        setup = self.first.as_deref().into_iter().fold(setup, Setup::first);
        setup = self.method.as_deref().into_iter().fold(setup, Setup::method);
        setup = if self.misere { setup.misere() } else { setup };
        setup = if self.allow_guess { setup.allow_guess() } else { setup };
        Game::new(rules, setup)
    }

    /// Lets a claim about the game of `rules` call some other games by name. Each of them gets the
    /// parameters that it declares, and those that only they declare are taken out of the settings.
    pub fn add_games(
        &mut self,
        mut claim: Claim,
        rules: &Rules,
        others: &[(String, Rules)],
        budget: &Budget,
    ) -> Result<Claim, grundy::Error> {
        let declares = |rules: &Rules, name: &str| rules.parameters().any(|known| known == name);
        for (name, other) in others {
            let params = self.params.iter().filter(|(param, _)| declares(other, param));
            let settings = Settings { params: params.cloned().collect(), ..Settings::default() };
            claim = claim.with(name, settings.game(other, budget.clone())?);
        }
        self.params.retain(|(param, _)| {
            declares(rules, param) || !others.iter().any(|(_, other)| declares(other, param))
        });
        Ok(claim)
    }
}

/// Grundy values or scores, unless outcomes are asked for or the game has neither.
pub fn quantity(game: &Game, outcomes: bool) -> Quantity {
    match () {
        () if !outcomes && game.has_values() => Quantity::Values,
        () if !outcomes && game.has_scores() => Quantity::Scores,
        () => Quantity::Outcomes,
    }
}

/// The heaps from one expression's value to another's.
pub fn sizes(from: &str, to: &str) -> Result<RangeInclusive<Int>, Error> {
    let (from, to) = (from.parse::<Int>()?, to.parse::<Int>()?);
    if from > to && to >= 0 {
        return Err(Error::BadRequest(format!("--from {from} is above --to {to}")));
    }
    Ok(from..=to)
}

/// A number of seconds as a time limit.
pub fn time_limit(seconds: f64) -> Result<Duration, &'static str> {
    // Three centuries are as good as for ever, and can still be added to the time of day.
    let limit = (seconds > 0.0).then(|| Duration::from_secs_f64(seconds.min(1e10)));
    limit.ok_or("expected a positive number of seconds, such as 10 or 0.5")
}
