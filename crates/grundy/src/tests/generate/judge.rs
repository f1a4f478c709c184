//! A judge section for a random game, with an input that fits it.

use super::Generator;
use super::games::{Board, RandomGame};

/// Lines that read the numbers `r` and `t` and the list `ds`, and an input for them.
const SECTIONS: &[(&str, &str)] = &[
    ("read r in 0 to 9, t in 0 to 9\nread ds[t] in 0 to 30", "@ 3\n$ $ $"),
    ("cases total in 1 to 9\nread r in 1 to 9, t in [1, 2], ds[r] in 0 to 30", "2\n1 2 $\n2 1 $ $"),
    ("read t in 0 to 9\ncases t times\nread r in 0 to 9, ds[1 to 9] of \"X.\"", "2\n# X..X\n@ ."),
    (
        "cases until end\nread r in 0 to 9, t in 0 to 9\nread t times ds in 0 to 30",
        "# 2\n$\n$\n@ 0",
    ),
    ("read r of \"pb\", t in 1 to 9\nread ds[t] of \"a\" to \"z\"", "b 3\nfaz"),
    ("cases until r == 0\nread r in 1 to 9, t in 0 to 9\nlet ds = [r, t, case]", "# @\n@ #\n0 0"),
];

const PRINTS: &[&str] = &[
    "print {n}, {t}, {l}",
    "print {x}, {c:x} for {x} in {l} if {c:x}",
    "print {p}",
    "print one of {x}, r for {x} in {l}",
];

impl Generator {
    pub(super) fn add_judge_section(&mut self, game: &mut RandomGame) {
        let (section, input) = SECTIONS[self.random.usize(..SECTIONS.len())];
        let mut names = game.names.with_numbers(&["t", "r"]);
        names.lists.push("ds".to_owned());
        let heap = match game.board {
            Board::Plane | Board::Space => "(r, t)",
            Board::Row | Board::RowAndNumber => "[r % 3, t]",
            Board::Grid => "[[r % 3], [t]]",
            _ => "r + t",
        };
        let print = self.choose(PRINTS, &names, 2);
        let set = if !game.params.is_empty() && self.one_in(2) { "set q = 1 + r % 3" } else { "" };
        game.rules += &format!("\n{section}\nrequire r < 10\n{set}\n{print}\nprint winner({heap})");
        game.input = Some(self.fill(input));
    }
}
