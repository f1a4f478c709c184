//! One game of a sweep, with all that is needed to solve it on another thread or another machine.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use grundy::{Budget, ErrorKind, Game, Rules, SparseSpace};
use grundy_service::{Settings, quantity};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::family::Member;
use super::results::{Row, VERSION};
use crate::failure::Failure;

/// What a sweep asks about each of its games.
#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    pub checksum: String,
    pub settings: Settings,
    pub outcomes: bool,
    pub to: Option<String>,
    pub game_limit: Duration,
    pub memory_limit: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub(super) question: Question,
    pub(super) number: u64,
    pub(super) member: Member,
}

impl Task {
    pub(super) fn game(&self, budget: Budget) -> Result<Game, grundy::Error> {
        let mut settings = self.question.settings.clone();
        settings.params.extend(self.member.params.clone());
        settings.game(&Rules::parse(&self.member.rules)?, budget)
    }

    /// The game's line of the results.
    pub fn solve(
        &self,
        threads: usize,
        is_cancelled: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Result<Row, Failure> {
        let (Task { question, number, member }, started) = (self, Instant::now());
        let params: Vec<String> =
            member.params.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let (game, params, sweep) =
            (member.name.clone(), params.join(" "), question.checksum.clone());
        let mut row =
            Row { version: VERSION, sweep, number: *number, game, params, ..Row::default() };

        let furthest = Arc::new(Mutex::new(None::<SparseSpace>));
        let seen = furthest.clone();
        let budget = question.memory_limit.into_iter().fold(Budget::default(), Budget::memory);
        let budget = budget.time(Some(question.game_limit)).threads(threads);
        let budget = budget.cancel_when(is_cancelled).on_progress(move |progress| {
            if let Ok(mut seen) = seen.lock() {
                *seen =
                    progress.sparse_space.into_iter().chain(*seen).max_by_key(|space| space.heaps);
            }
        });
        let found = self.game(budget).and_then(|mut game| {
            let limit = question.to.as_deref().map(str::parse).transpose()?;
            game.pattern(quantity(&game, question.outcomes), limit)
        });
        match found {
            Ok(pattern) => {
                let fields = json!(pattern);
                let field = |name: &str| fields[name].as_str().map(str::to_owned);
                [
                    row.evidence,
                    row.period,
                    row.preperiod,
                    row.saltus,
                    row.formula,
                    row.checked_to,
                ] = ["evidence", "period", "preperiod", "saltus", "formula", "checked_to"]
                    .map(field);
                (row.kind, row.description) =
                    (field("kind").unwrap_or_default(), pattern.description);
            }
            Err(error) if error.kind() == ErrorKind::OutOfReach => {
                (row.kind, row.description) = ("none".into(), error.message().into())
            }
            Err(error) if error.message().starts_with("there is no such game") => {
                (row.kind, row.description) = ("absent".into(), error.message().into())
            }
            Err(error) => {
                let name = format!("{} {}", row.game, row.params);
                return Err(Failure::InGame(name.trim().to_owned(), error));
            }
        }
        if let Some(space) = furthest.lock().ok().and_then(|space| *space) {
            let parity = if space.counts_parity { " and parity" } else { "" };
            [row.largest, row.rare, row.last_rare] =
                [space.largest, space.rare, space.last_rare].map(|figure| Some(figure.to_string()));
            row.mask = Some(format!("{:#b}{parity}", space.mask));
        }
        Ok(Row { seconds: started.elapsed().as_millis() as f64 / 1000.0, ..row })
    }
}
