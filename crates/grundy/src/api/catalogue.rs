//! The built-in games: plain rule files, with no privileges.

macro_rules! catalogue {
    ($($name:literal),* $(,)?) => {
        /// Each game's name and rules.
        pub(super) const GAMES: &[(&str, &str)] = &[$(($name, include_str!(concat!("../../games/", $name, ".game")))),*];
    };
}

catalogue![
    "beaver",
    "chomp",
    "cram",
    "cutcake",
    "dawsons-chess",
    "either-end",
    "epic",
    "epstein",
    "euclid",
    "fibonacci-nim",
    "furlo-rublo",
    "grundys-game",
    "kayles",
    "laskers-nim",
    "mark",
    "moores-nim",
    "nim",
    "noughts-and-crosses",
    "officers",
    "partisan-subtraction",
    "staircase-nim",
    "subtract-square",
    "subtraction",
    "token-on-graph",
    "wythoff",
];
