//! Random rules, as text.
//!
//! ```text
//! this file   plain rules in the shapes that the fast methods accept; they never fail, and play ends
//! terms       expressions of every type, with every operator and built-in function
//! games       whole games: every statement, and every kind of heap
//! questions   what to ask about such a game
//! judge       a judge section for it, and an input
//! constructs  which constructs of the language some rules lack
//! ```

mod constructs;
mod games;
mod judge;
mod questions;
mod terms;

use fastrand::Rng;

pub(crate) use constructs::Constructs;
pub(crate) use games::{Board, Play, RandomGame};
pub(crate) use terms::{Kind, Names};

pub(crate) struct Generator {
    pub(crate) random: Rng,
}

impl Generator {
    pub(crate) fn new(seed: u64) -> Generator {
        Generator { random: Rng::with_seed(seed) }
    }

    pub(crate) fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    pub(crate) fn one_in(&mut self, odds: u32) -> bool {
        self.random.u32(..odds) == 0
    }

    /// Replaces each `#` by a number from 1 to 4, each `@` by one from 2 to 5, and each `$` by one
    /// from 0 to 30.
    pub(crate) fn fill(&mut self, template: &str) -> String {
        let mut number = |range| self.random.u32(range).to_string();
        let piece = |c: char| match c {
            '#' => number(1..5),
            '@' => number(2..6),
            '$' => number(0..31),
            c => c.to_string(),
        };
        template.chars().map(piece).collect()
    }

    pub(crate) fn spell(&mut self, templates: &[&str]) -> String {
        let template = self.pick(templates);
        self.fill(template)
    }

    /// Any number, negative ones too. A `linear` one has only what automata can express.
    pub(crate) fn number(&mut self, names: &[&str], depth: u32, linear: bool) -> String {
        if depth == 0 || self.one_in(4) {
            return if self.one_in(4) {
                self.spell(&["#", "$"])
            } else {
                self.pick(names).to_owned()
            };
        }
        const SHAPES: [&str; 26] = [
            "(A + B)",
            "(A - B)",
            "(A + #)",
            "(@ * A)",
            "(A // @)",
            "(A % @)",
            "(A // -@)",
            "(A % -@)",
            "min(A, B)",
            "max(A, B)",
            "abs(A)",
            "(-A)",
            "(A if C else B)",
            "(A >> 1)",
            "(A * B)",
            "(A ** 2)",
            "isqrt(abs(A))",
            "iroot(abs(A), 3)",
            "(A xor B)",
            "(A & B)",
            "(A | B)",
            "gcd(A, B)",
            "(A // (abs(B) + 1))",
            "(A % (abs(B) + 1))",
            "bit_length(abs(A))",
            "popcount(abs(A))",
        ];
        let shape = self.spell(&SHAPES[..if linear { 14 } else { SHAPES.len() }]);
        self.expand(&shape, names, depth - 1, linear)
    }

    pub(crate) fn condition(&mut self, names: &[&str], depth: u32, linear: bool) -> String {
        const SHAPES: [&str; 15] = [
            "A <= B",
            "A < B",
            "A == B",
            "A != B",
            "A > $",
            "A <= $",
            "A % @ == 0",
            "A % @ != 1",
            "A in [#, $, $]",
            "A not in # to $",
            "(C or C)",
            "(C and C)",
            "(not C)",
            "is_prime(abs(A))",
            "is_square(A)",
        ];
        let count = if depth == 0 {
            10
        } else if linear {
            13
        } else {
            SHAPES.len()
        };
        let shape = self.spell(&SHAPES[..count]);
        self.expand(&shape, names, depth.saturating_sub(1), linear)
    }

    fn expand(&mut self, shape: &str, names: &[&str], depth: u32, linear: bool) -> String {
        let piece = |c: char| match c {
            'A' | 'B' => self.number(names, depth, linear),
            'C' => self.condition(names, depth, linear),
            c => c.to_string(),
        };
        shape.chars().map(piece).collect()
    }

    /// A move of `heap n` to one smaller heap.
    pub(crate) fn line_move(&mut self, linear: bool) -> String {
        const MOVES: [&str; 23] = [
            "n - #",
            "n - 1 - $",
            "n - k for k in # to 3 + $",
            "n - k for k in [#, #, 1 + $]",
            "y for y in n - $ to n - #",
            "n - k for k in 1 to n if k <= $",
            "n // @ if n > 0",
            "y for y in n // @ to n // @ if y < n",
            "y for y in 0 to n - 1 if @ * y <= n",
            "n - k for k in # to n // @",
            "n - k for k in range(#, n + 1, @)",
            "y for y in range(n) if K",
            "n - k for k in 1 to $ if L",
            "A if 0 < n - A",
            "y for y in A to B if y < n",
            "y for y in 0 to n - 1 if y**2 <= n <= y**@",
            "n - k for k in 1 to n if k * k <= n",
            "n - d for d in 1 to n if n % d == 0",
            "n // d for d in divisors(n) if d > #",
            "n - gcd(@ * #, n) if n > 0",
            "n - k * k for k in 1 to isqrt(n)",
            "n - 2**k for k in 0 to bit_length(n)",
            "n - k for k in 1 to n if is_prime(k)",
        ];
        let template = self.spell(&MOVES[..if linear { 15 } else { MOVES.len() }]);
        let (a, b) = (self.number(&["n"], 2, linear), self.number(&["n"], 2, linear));
        let (k, l) =
            (self.condition(&["n", "y"], 2, linear), self.condition(&["n", "k"], 2, linear));
        template.replace('A', &a).replace('B', &b).replace('K', &k).replace('L', &l)
    }

    fn splitting_move(&mut self) -> String {
        self.spell(&[
            "[] if n == #",
            "[] if n > $",
            "[a, n - # - a] for a in 0 to n",
            "[a, n - a] for a in 1 to n - 1 if a != n - a",
            "[n // 2] * @ if n > 0 and n % 2 == 0",
            "[n // t] * t for t in 2 to n if n % t == 0",
            "[n // @, n // @] if n > 0",
            "[n - #] * (n % 3)",
            "[n // 2, n // 3, n // 4] if n > 1",
        ])
    }

    /// A move of `heap a, b` that lowers the sum.
    pub(crate) fn plane_move(&mut self, linear: bool) -> String {
        const MOVES: [&str; 14] = [
            "(a - k, b) for k in 1 to a",
            "(a, y) for y in range(b)",
            "(a - #, b)",
            "(a, b - #)",
            "(a - k, b - k) for k in 1 to min(a, b)",
            "(a - k, b - @ * k) for k in 1 to a",
            "(a - 2 * k, b + k) for k in 1 to a // 2",
            "(a + 1, b - @)",
            "(b, a - #)",
            "(a - i, b - j) for i in 0 to 2 for j in 0 to 2 if i + j > 0",
            "(a // 2, b) if a > 0",
            "(a, b - k) for k in 1 to min(b, a + #)",
            "(a, b - k * a) for k in 1 to b if a > 0",
            "(a - gcd(a, b), b) if a > 0",
        ];
        self.spell(&MOVES[..if linear { 12 } else { MOVES.len() }])
    }

    /// Rules with one number, two, or one and a small state; in any kind of play.
    pub(crate) fn rules(&mut self, linear: bool) -> String {
        let kind = self.random.u32(..10);
        let (heap, names): (&str, &[&str]) = match kind {
            0..=6 => ("heap n", &["n"]),
            7 => ("heap n, last = 0", &["n", "last"]),
            _ => ("heap a, b", &["a", "b"]),
        };
        let (partisan, ends) = (self.one_in(6), self.one_in(8));
        let mut lines = vec![heap.to_owned()];
        lines.extend(self.one_in(5).then(|| "play misere".to_owned()));
        if self.one_in(7) {
            lines.push(format!("require {} or {} < 3", self.condition(names, 1, linear), names[0]));
        }
        if ends {
            let ending = self.pick(&["win", "lose", "First wins", "Second wins"]);
            lines.push(format!("{ending} if {}", self.condition(names, 1, linear)));
        }
        for _ in 0..self.random.u32(1..4) {
            let mut text = match kind {
                0 | 1 if !ends && self.one_in(2) => self.splitting_move(),
                0..=6 => self.line_move(linear),
                7 => self.spell(&[
                    "(n - k, k) for k in 1 to @ if k != last",
                    "(n - #, 1 - min(last, 1))",
                    "(n - 1 - last, # % 3)",
                    "(n - k, k) for k in 1 to min(last + #, 5)",
                ]),
                _ => self.plane_move(linear),
            };
            if self.one_in(4) {
                text = format!("{text} if {}", self.condition(names, 1, linear));
            }
            let owner =
                if partisan { self.pick(&["First moves", "Second moves", "move"]) } else { "move" };
            lines.push(format!("{owner} {text}"));
        }
        lines.join("\n")
    }
}
