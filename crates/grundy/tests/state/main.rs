//! Games with scores, turns and draws, and heaps of any shape, as a user meets them.

mod contests;
mod language;
mod laws;
mod play;
mod shapes;

use grundy::{Error, Game, Rules, Setup};

fn game(rules: &str, setup: Setup) -> Game {
    let rules = Rules::from_spec(rules).unwrap_or_else(|error| panic!("{error}"));
    Game::new(&rules, setup).unwrap()
}

fn try_eval(game: &mut Game, text: &str) -> Result<String, Error> {
    let mut out = vec![];
    game.eval(text, &mut out)?;
    Ok(String::from_utf8(out).unwrap().trim_end().to_owned())
}

/// What the default plan prints, which the reference must print too.
fn eval_with(rules: &str, setup: Setup, text: &str) -> String {
    let [planned, plain] = [setup.clone(), setup.method("reference")].map(|setup| {
        try_eval(&mut game(rules, setup), text).unwrap_or_else(|error| panic!("{error}"))
    });
    assert_eq!(planned, plain, "{text} in {rules}");
    planned
}

fn eval(rules: &str, text: &str) -> String {
    eval_with(rules, Setup::default(), text)
}
