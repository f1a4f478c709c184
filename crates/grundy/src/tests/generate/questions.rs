//! Random questions about a random game, as `eval` takes them.

use super::Generator;
use super::games::{Board, RandomGame};

/// `H` stands for a heap, `S` for a small one, and `P` for a player.
const OUTCOMES: &[&str] = &["wins(H)", "loses(H, P)", "winner(H, P)", "winner(H)", "draws(H)"];
const SUMS: &[&str] = &["winner([S, S], P)", "wins([S, S, S])", "count_losing(2, [S, S, S])"];

impl Generator {
    /// A question that any method may be able to answer.
    pub(crate) fn question_on_a_heap(&mut self, game: &RandomGame, has_values: bool) -> String {
        let template =
            if has_values && !self.one_in(3) { "grundy(H)" } else { self.pick(OUTCOMES) };
        self.question(template, game)
    }

    /// A question that needs moves or sums.
    pub(crate) fn question_on_a_position(&mut self, game: &RandomGame) -> String {
        let template = match self.one_in(2) {
            _ if game.ends || game.board == Board::Row => "winning_moves(H, P)",
            true => self.pick(&["winning_moves(H, P)", "winning_moves([S, S])"]),
            false => self.pick(SUMS),
        };
        self.question(template, game)
    }

    fn question(&mut self, template: &str, game: &RandomGame) -> String {
        let piece = |c: char| match c {
            'H' => self.heap_text(game.board, 36),
            'S' => self.heap_text(game.board, 4),
            'P' => self.pick(&game.players).to_owned(),
            c => c.to_string(),
        };
        template.chars().map(piece).collect()
    }
}
