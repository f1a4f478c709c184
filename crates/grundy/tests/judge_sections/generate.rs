//! Random judge sections, with inputs for them.

use std::collections::BTreeSet;

use fastrand::Rng;

/// The forms of each type of expression. `{c}` is a hole for one of type `c`. `{x}` and `{y}` are
/// loop variables, which the holes marked with `'` can see.
#[rustfmt::skip]
pub const FORMS: &[(char, &[&str])] = &[
    // A number.
    ('i', &[
        "({i} + {i})", "({i} - {i})", "({i} * {i})", "({i} // {d})", "({i} % {d})", "({i} ** {s})", "(-{i})",
        "({i} << {s})", "({i} >> {s})", "({i} & {i})", "({i} | {i})", "({i} xor {i})", "({b} + {b})",
        "({i} if {b} else {i})", "({b} if {b} else {i})", "({i} // {v} if {v} else 0)", "abs({i})", "min({i}, {i})",
        "max({i}, {i}, {i})", "gcd({i}, {i})", "lcm({i}, {s})", "isqrt(abs({i}))", "iroot(abs({i}), 1 + {s})",
        "power_mod({i}, {s}, {d})", "bit_length({i})", "popcount({i})", "sum({l})", "len({l})", "len({m})",
        "min({l} + [{i}])", "max({l})", "gcd({l})", "nim_sum({l})", "count({l}, {i})", "count({m}, {l})",
        "({l} + [{i}])[-1]", "([{i}] + {l})[0]", "[{i}, {i}, {i}][{i} % 3]", "({i}, {t})[0]", "{l}[{s}]",
        "[{i}, {i}][sum({l}) % 2]", "sum({i'} for {x} in {l})", "len([{x} for {x} in {l} if {b'}])",
        "valuation({i}, 2 + {s})", "prime_count({i} % 999 - 9)", "grundy({p})", "(grundy({p}) // 2)", "len(winning_moves({p}))",
        "lcm([{s}, {d} % 9] + [{s}])", "count_losing({s}, [{h}, {h}])", "count_losing(9, [{h}, {h}], 1 + {s})",
        "score({p})", "remoteness({h})", "sum(count({a}, {x}) + sum({a}[{x} % 5:]) for {x} in {l})",
        "sum({x} == max({l}) for {x} in {l})", "alternating_sum({l})", "index({l}, {i})", "leading({l})", "mex({l})",
        "final_state([{x} % 2 for {x} in {l}], [[1, 0], [2, 2], [0, 1]])",
    ]),
    // A small number, and one that is not zero.
    ('s', &["({i} % 4)", "min(3, abs({i}))", "({b} + 1)"]),
    ('d', &["(1 + abs({i}))", "(-1 - {s})", "({i} | 1)", "7"]),
    // A truth value.
    ('b', &[
        "({i} < {i})", "({i} <= {i})", "({i} > {i})", "({i} >= {i})", "({i} == {i})", "({i} != {i})",
        "({i} < {i} <= {i})", "({b} and {b})", "({i} or {l})", "(not {b})", "({b} xor {b})", "({i} in {l})",
        "({i} not in {i} to {i})", "({l} < {l})", "({l} == {l})", "({t} <= {t})", "({m} != {m})",
        "(({i}, {t}) < ({i}, {t}))", "({t} in [{t}, {t}])", "is_prime({i} % 1000)", "is_square({i})", "any({l})",
        "all({b'} for {x} in {l})", "any({b'} for {x} in [1, 0] if 6 // {x} > 0)",
        "wins({p})", "loses({p})", "draws({p})", "wins({p}, {w})",
        "is_permutation({g})", "is_tree({s}, {g}, {g})", "is_acyclic({g}, {g})", "any({x} in {a} for {x} in {l})",
    ]),
    // A list of numbers.
    ('l', &[
        "[{i}, {i}]", "[{i}]", "[{b}, {i}]", "({l} + [])", "([{b}] + {l})", "({s} to 2 * {s})", "range({s})",
        "range({s}, 9, 1 + {s})", "range(5, {s}, -2)", "({l} + {l})", "({l} * ({s} - 1))", "({s} * [{i}])",
        "({l} if {b} else [])", "{l}[{i} % 7 - 3:]", "{l}[:{i}]", "{l}[{s}:-1]", "sorted({l})", "distinct({l})",
        "divisors({i} % 99 - 9)", "prime_factors({i} % 999)", "exponents({i} % 1e12)",
        "digits(abs({i}))", "digits(abs({i}), 2 + {s})",
        "replace({l} + [0], -1, {i})", "stretches({l}, {s})", "stretches([{t}, {t}], {t})", "max({m} + [{l}])",
        "([{l}] + {m})[0]", "[{i'} for {x} in {l}]", "[{i'} for {x} in {l} if {b'}]", "[{i'} for {x} in [{i}]]",
        "[{i'} for {x} in []]", "[{x} + {y} for {x} in {l} for {y} in 0 to {x} % 3]",
        "[{i'} for {x}, {y} in zip({a}, {a})]", "[{i'} for {x}, {y} in enumerate({a})]",
        "[{i'} for {x}, {y} in zip({l}, {l})]", "[{i'} for {x}, {y} in [({i}, {i}), (1, {b})]]",
        "[{x} + len({y}) for {x}, {y} in winning_moves({p})]", "[1 + wins({y}) for {x}, {y} in winning_moves({p})]",
        "{l}[::2]", "{l}[{i} % 7 - 3::{s} - 4]", "{l}[{i} % 7 - 3:{i} % 9 - 4:{d}]", "reversed({l})",
        "remove({l} + [0, 0], {s} - 2)", "neighbours({g}, {g}, {s})", "path({g}, {g}, {s}, {s})",
        "[len(neighbours({a}, {a}, {x})) for {x} in {l}]", "bit_counts([abs({x}) for {x} in {l}])", "gaps({l})",
        "multiplicities({l})", "prefix_sums({l})", "run_lengths({l})",
    ]),
    // The vertices at one end of some edges.
    ('g', &["[1, 2]", "[{s}, {s}, 3]", "[2, 3, {s}, 1]", "[1 + {x} % 3 for {x} in {l}]"]),
    // A list of lists.
    ('m', &[
        "[{l}, {l}]", "[[], {l}]", "[[{i'}] * ({x} % 3) for {x} in {l}]", "sorted({m})", "distinct({m})",
        "({m} + {m})", "replace([{l}], 0, {l})",
        "subsets({l}, 2)", "partitions({s})", "product([[1, 2], {l}])",
    ]),
    // A text.
    ('t', &[
        "({t} + {t})", "({t} if {b} else {t})", "join([{t}, {i}, {b}])", "join({l})", "join({t'} for {x} in {l})",
        "[{t}, {t}][{b}]", "({i}, {t})[1]", "max([{t}, {t}])", "winner({p})", "winner({p}, {w})",
    ]),
    // A player.
    ('w', &["Second", "(First if {b} else Second)"]),
    // A position.
    ('p', &["{h}", "[{h}, {h}]", "([{h}] * ({s} - 1))", "[{h'} for {x} in {l}]", "({h} if {b} else {h})", "([{h}] + [{h}])"]),
    // An item of `print`.
    ('o', &["{i}", "{b}", "{l}", "{t}", "{m}", "({i}, {l})", "({b}, {t})", "({t}, {l}, {i})", "winning_moves({p})", "({i} if {b} else {t})"]),
];

#[rustfmt::skip]
pub const STATEMENTS: [&str; 22] = [
    "read a number", "read a list", "read lines", "read a word", "read a word of any length", "read a letter",
    "read a parameter", "cases t in", "cases t times", "cases until end", "cases until", "let", "let with arguments",
    "require", "print", "print with clauses", "case", "let of the rules", "print before a closing line",
    "set", "print one of", "read a range of letters",
];

struct Game {
    rules: &'static str,
    /// The form of a heap.
    heap: &'static str,
    has_values: bool,
    /// Whether positions of two heaps are small enough to be played out.
    has_sums: bool,
}

const fn impartial(rules: &'static str, heap: &'static str) -> Game {
    Game { rules, heap, has_values: true, has_sums: true }
}

const fn on_one_heap(rules: &'static str, heap: &'static str) -> Game {
    Game { rules, heap, has_values: false, has_sums: false }
}

const fn without_values(rules: &'static str, heap: &'static str) -> Game {
    Game { rules, heap, has_values: false, has_sums: true }
}

/// Where the rules have `k`, it is 1 to 4. `fixed` is a `let` that the judge section can use.
#[rustfmt::skip]
const GAMES: &[Game] = &[
    impartial("heap n; move n - t for t in [1, 3, 4]", "abs({i})"),
    impartial("heap n; move n - t for t in 1 to n", "({i} % 50)"),
    impartial("code 0.77", "({i} % 20)"),
    impartial("param k = 2; heap n; move n - t for t in 1 to k", "abs({i})"),
    impartial(
        "param k = 3, j = k + 1; heap n; move n - 1; move n - j; move n // 2 if n > k",
        "({i} % 200)",
    ),
    impartial("param k = 1; heap n; move n - 2 * t + 1 for t in k to n", "({i} % 300)"),
    impartial(
        "param k = 2; heap n; move [n // t] * t for t in divisors(n) if t > k",
        "(1 + {i} % 99)",
    ),
    impartial("heap a, b = 1; move (a - t, b) for t in 1 to 2; move (a, b - 1)", "({i} % 9, {s})"),
    impartial(
        "heap n; require n != 4; move n - 1 if n > 5 and n % (n - 3) > 0; move n - 3",
        "(5 + {i} % 30)",
    ),
    impartial("heap a[]; move [a[:i], a[i + 1:]] for i in range(len(a)) if a[i] % 2", "[{s}, 1, {s}]"),
    on_one_heap("param k = 2; play misere; heap n; move n - 1; move n - k", "({i} % 90)"),
    on_one_heap("param k = 2; heap n; First moves n - k; Second moves n - 3; move n // 2 if n % 5 == 1", "({i} % 90)"),
    on_one_heap("heap n; win if n == 7; move n - t for t in 2 to 3", "({i} % 40)"),
    on_one_heap("heap a[]; move replace(a, i, a[i] - 1) for i in range(len(a)); move a[1:] if a", "[{s}, {s}]"),
    // Sums that are played out.
    without_values("play misere; heap n; move n - 1; move n // 3 if n > 3", "({i} % 7)"),
    without_values("heap a, b = 1; First moves (a - 1, b); Second moves (a - 2, b); move (a, b - 1)", "({i} % 4, {s})"),
    without_values("heap n; move n - 1 gains 1; move [] gains n if n % 3 == 2", "({i} % 6)"),
    // Scores.
    on_one_heap("heap n; move n - t gains t for t in [2, 3]", "abs({i})"),
    on_one_heap("heap n; First moves n - 1 gains n % 3; Second moves n - 2 gains 1; score 5 if mover == First else n", "abs({i})"),
    on_one_heap("param k = 2; heap n; move n - t gains t for t in [k, 5]", "abs({i})"),
    on_one_heap("param k = 2; heap n; end if n == k; move n // 2 gains n if n > 0; move n - 3 gains -1", "({i} % 60)"),
    on_one_heap("heap a[]; move a[1:] gains a[0] if a; move a[:-1] gains sum(a[1:]) if a", "[{s}, {s}, {i} % 9]"),
    on_one_heap("heap a[], m = 1; move (a[t:], max(m, t)) gains max(a[:t]) for t in 1 to min(2 * m, len(a))", "([{s}, 7, {s}, 2], 1)"),
    on_one_heap(
        "heap s[], step = 0; turn First if step % 3 < 2 else Second; end if step == 3; \
         move (remove(s, i), step + 1) gains s[i] for i in range(len(s))",
        "([{s}, 2, {s}, 5], 0)",
    ),
    // Draws and turns.
    on_one_heap("heap n; draw if n == 4; win if mover == First and n == 2; move n - t for t in [2, 3]", "({i} % 40)"),
    on_one_heap("heap n; turn First if n % 3 else Second; move n - t for t in [1, 3]", "({i} % 40)"),
    on_one_heap("param k = 2; heap n; move (n * k + 1) % 11 if n % 4; move n - 3", "({i} % 11)"),
    on_one_heap(
        "heap g[][]; draw if g[0] == [2, 2]; Second wins if g[1][0] == 1; \
         move replace(g, i, j, 1 if mover == First else 2) for i in 0 to 1 for j in 0 to 1 if g[i][j] == 0",
        "[[0, {s} % 3], [0, {s} % 2]]",
    ),
    on_one_heap("heap a[], b[]; move (b, a[1:]) if a; move (a[:-1], b) if a if a[-1] in b", "([{s}, 1], [{s}])"),
];

/// Keywords and library names of the target languages and of the programs' own library.
#[rustfmt::skip]
const NAMES: [&str; 24] = [
    "n", "N", "x", "ws", "y1", "j0", "fn", "do", "main", "label", "words", "game", "Int", "self", "lambda", "errno",
    "i", "i_", "_", "größe", "数", "key", "out", "EOF",
];
const TEXTS: [&str; 7] = ["a", "Zoë", "{}%d", "$n $body", "\\\\", "*/ ??/", "\\\""];
const NUMBERS: [&str; 10] = ["0", "1", "2", "3", "5", "12", "999", "1000", "100_000", "3e9"];
const RANGES: [(i64, i64); 6] =
    [(0, 3), (1, 9), (-5, 5), (0, 1000), (7, 7), (-2_000_000_000, 2_000_000_000)];

/// What an input holds for a statement.
enum Words {
    Numbers {
        rows: Option<usize>,
        ranges: Vec<(i64, i64)>,
    },
    /// A count, which later statements refer to by its place among the counts.
    Count {
        most: i64,
    },
    Letters {
        length: Option<usize>,
    },
    Cases {
        count: Option<usize>,
    },
    /// A line of two numbers, the first of which is negative after the last case.
    ClosedCases,
}

pub struct Section {
    pub rules: String,
    /// The forms and statements in it.
    pub constructs: BTreeSet<&'static str>,
    random: Rng,
    game: &'static Game,
    /// The names in scope, with their types. `f` is a function, and `a` a list that has a name.
    scope: Vec<(char, String)>,
    counts: Vec<String>,
    words: Vec<Words>,
    names: usize,
}

impl Section {
    pub fn new(seed: u64) -> Section {
        let mut random = Rng::with_seed(seed);
        let game = &GAMES[random.usize(..GAMES.len())];
        let fixed = if game.rules.contains("param k") { "sum(1 to k)" } else { "sum(1 to 3)" };
        let rules = format!(
            "title \"{}\"; {}; let fixed = {fixed}; let row = [3, 1, 4, 1, 5]",
            TEXTS[random.usize(..TEXTS.len())],
            game.rules
        );
        let scope = vec![('i', "fixed".to_owned()), ('a', "row".to_owned())];
        let (constructs, counts, words) = (BTreeSet::new(), vec![], vec![]);
        let mut section =
            Section { rules, constructs, random, game, scope, counts, words, names: 0 };
        section.read_count(4);
        for _ in 0..section.random.usize(2..7) {
            section.statement();
        }
        section.print();
        section
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.random.usize(..all.len())]
    }

    fn name(&mut self) -> String {
        self.names += 1;
        let name = self.pick(&NAMES);
        let is_taken =
            self.rules.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
        if is_taken || self.scope.iter().any(|(_, known)| known == name) {
            format!("{name}{}", self.names)
        } else {
            name.to_owned()
        }
    }

    fn named(&mut self, types: &str) -> Option<String> {
        let names: Vec<_> = self.scope.iter().filter(|(ty, _)| types.contains(*ty)).collect();
        let name = self.random.choice(names)?.1.clone();
        self.constructs.extend(match name.as_str() {
            "case" => Some("case"),
            "fixed" => Some("let of the rules"),
            _ => None,
        });
        Some(name)
    }

    fn leaf(&mut self, ty: char) -> String {
        let is_named = self.random.usize(..4) > 0;
        match ty {
            'i' | 'b' | 't' | 'm' if is_named && let Some(name) = self.named(&ty.to_string()) => {
                name
            }
            'l' if let Some(name) = self.named("al") => name,
            'i' => self.pick(&NUMBERS).to_owned(),
            'b' => self.pick(&["true", "false"]).to_owned(),
            't' => format!("\"{}\"", self.pick(&TEXTS)),
            'm' => "[[1], [2, 3]]".to_owned(),
            _ => self.random.usize(1..4).to_string(),
        }
    }

    fn expression(&mut self, ty: char, depth: usize) -> String {
        match ty {
            'h' => return self.filled(self.game.heap, depth.min(1)),
            'v' => return self.counts[0].clone(),
            'a' => return self.named("a").unwrap(),
            'p' if !self.game.has_values => {
                let is_sum = self.game.has_sums && self.random.bool();
                return self.filled(if is_sum { "[{h}, {h}]" } else { "{h}" }, depth);
            }
            // Naming the other player is an error.
            'w' if self.game.rules.contains("turn") => return "First".to_owned(),
            'p' | 'w' | 'o' | 'g' => {}
            'i' if depth > 0
                && self.random.usize(..8) == 0
                && let Some(function) = self.named("f") =>
            {
                return function + &self.filled("({i}, {l})", depth - 1);
            }
            _ if depth == 0 || self.random.usize(..6) == 0 => return self.leaf(ty),
            _ => {}
        }
        let forms = FORMS.iter().find(|(known, _)| *known == ty).unwrap().1;
        let form = self.pick(forms);
        let is_scored = self.game.rules.contains("gains") || self.game.rules.contains("score");
        let needs_values = form.contains("grundy") || form.contains("count_losing");
        // Remoteness needs a game that is small enough to list, so it is kept from most sections.
        let has_remoteness = !is_scored && !self.game.has_values;
        if (needs_values && !self.game.has_values)
            || (form.contains("score") && !is_scored)
            || (form.contains("remoteness") && !has_remoteness)
        {
            return self.expression(ty, depth);
        }
        self.constructs.insert(form);
        self.filled(form, if "pwog".contains(ty) { depth } else { depth - 1 })
    }

    fn filled(&mut self, form: &str, depth: usize) -> String {
        self.names += 1;
        let variables = ['x', 'y'].map(|letter| format!("{letter}_{}", self.names));
        let mut pieces = form.split('{');
        let mut text = pieces.next().unwrap().to_owned();
        for (hole, rest) in pieces.map(|piece| piece.split_once('}').unwrap()) {
            let outer = self.scope.len();
            if hole.ends_with('\'') {
                let bound = 1 + usize::from(form.contains("{y}"));
                // Thrice, so that they are often chosen.
                self.scope.extend(
                    variables[..bound]
                        .iter()
                        .cycle()
                        .take(3 * bound)
                        .map(|name| ('i', name.clone())),
                );
            }
            text += &match hole {
                "x" => variables[0].clone(),
                "y" => variables[1].clone(),
                _ => self.expression(hole.chars().next().unwrap(), depth),
            };
            self.scope.truncate(outer);
            text += rest;
        }
        text
    }

    fn line(&mut self, statement: &'static str, text: String) {
        self.constructs.insert(statement);
        self.rules += &format!("\n{text}");
    }

    fn declared(&mut self, ty: char) -> String {
        let name = self.name();
        self.scope.push((ty, name.clone()));
        name
    }

    fn read_count(&mut self, most: i64) {
        let name = self.declared('i');
        self.line("read a number", format!("read {name} in 0 to {most}"));
        self.counts.push(name);
        self.words.push(Words::Count { most });
    }

    fn print(&mut self) {
        let (statement, form) = self.pick(&[
            ("print", "print {o}"),
            ("print", "print {o}, {o}, {o}"),
            ("print", "print {o}, {t}"),
            ("print one of", "print one of {x}, {o'} for {x} in {l} if {b'}"),
            ("print with clauses", "print {o'}, {x} for {x} in {l} if {b'}"),
        ]);
        let text = self.filled(form, 2);
        self.line(statement, text);
    }

    fn statement(&mut self) {
        let (range @ (low, high), place) =
            (self.pick(&RANGES), self.random.usize(..self.counts.len()));
        let (count, has_param) = (self.counts[place].clone(), self.game.rules.contains("param k"));
        let may_nest =
            self.words.iter().all(|words| !matches!(words, Words::Cases { count: None }));
        match self.random.usize(..20) {
            0 => {
                let (first, second) = (self.declared('i'), self.declared('i'));
                self.line("read a number", format!("read {first} in {low} to {high}, {second} in {low} to {first} + {high} - {low}"));
                self.words.push(Words::Numbers { rows: None, ranges: vec![range; 2] });
            }
            1 | 2 => {
                let name = self.declared('a');
                self.line("read a list", format!("read {name}[{count}] in {low} to {high}"));
                self.words.push(Words::Numbers { rows: Some(place), ranges: vec![range] });
            }
            3 => {
                let (first, second) = (self.declared('a'), self.declared('a'));
                self.line(
                    "read lines",
                    format!("read {count} times {first} in {low} to {high}, {second} in [2, 3]"),
                );
                self.words.push(Words::Numbers { rows: Some(place), ranges: vec![range, (2, 3)] });
            }
            4 => {
                let (statement, ty, length) = self.pick(&[
                    ("read a word", 'a', "[#]"),
                    ("read a word of any length", 'a', "[0 to #]"),
                    ("read a letter", 'i', ""),
                ]);
                let name = self.declared(ty);
                self.line(
                    statement,
                    format!("read {name}{} of \"X.é\"", length.replace('#', &count)),
                );
                self.words.push(Words::Letters { length: (ty == 'a').then_some(place) });
            }
            5 if has_param => {
                let text = self.filled("set k = 1 + {s}", 1);
                self.line("set", text);
            }
            18 => {
                let name = self.declared('i');
                self.line("read a range of letters", format!("read {name} of \"!\" to \"ÿ\""));
                self.words.push(Words::Letters { length: None });
            }
            6 | 7 if has_param => {
                self.line("read a parameter", "read k in 1 to 4".to_owned());
                self.words.push(Words::Numbers { rows: None, ranges: vec![(1, 4)] });
            }
            8 => {
                let name = self.declared('i');
                self.counts.push(name.clone());
                self.words.push(Words::Count { most: 3 });
                self.cases(
                    "cases t in",
                    format!("cases {name} in 0 to 3"),
                    Words::Cases { count: Some(self.counts.len() - 1) },
                );
            }
            9 => self.cases(
                "cases t times",
                format!("cases {count} times"),
                Words::Cases { count: Some(place) },
            ),
            10 if self
                .words
                .iter()
                .all(|words| !matches!(words, Words::Cases { .. } | Words::ClosedCases)) =>
            {
                self.cases(
                    "cases until end",
                    "cases until end".to_owned(),
                    Words::Cases { count: None },
                );
                self.read_count(3);
            }
            11 | 12 if may_nest => {
                let (first, second) = (
                    format!("last{}", self.words.len()),
                    if has_param && self.random.bool() { "k".to_owned() } else { self.name() },
                );
                let until = self
                    .pick(&["# < 0", "# // 1e12 == -1", "# - 1 < -1 and fixed >= 0"])
                    .replace('#', &first);
                self.cases("cases until", format!("cases until {until}"), Words::ClosedCases);
                if self.random.bool() {
                    self.constructs.insert("print before a closing line");
                    self.print();
                }
                self.line("read a number", format!("read {first} in 0 to 9, {second} in 1 to 4"));
                self.scope.extend([('i', first), ('i', second)]);
            }
            13..=15 => {
                let ty = self.pick(&['i', 'i', 'l', 'b', 't', 'm']);
                let value = self.expression(ty, 2);
                let name = self.declared(ty);
                self.line("let", format!("let {name} = {value}"));
            }
            16 => {
                self.scope.extend([('i', "first".to_owned()), ('a', "second".to_owned())]);
                let value = self.expression('i', 2);
                self.scope.truncate(self.scope.len() - 2);
                let name = self.declared('f');
                self.line("let with arguments", format!("let {name}(first, second) = {value}"));
            }
            17 => self.line("require", format!("require {count} != 1")),
            _ => self.print(),
        }
    }

    fn cases(&mut self, statement: &'static str, text: String, words: Words) {
        self.line(statement, text);
        self.words.push(words);
        self.scope.push(('i', "case".to_owned()));
    }

    /// An input that is within the ranges. It may yet break a `require` or divide by zero.
    pub fn input(&self, seed: u64) -> String {
        let mut text = String::new();
        write(&self.words, vec![], &mut Rng::with_seed(seed), &mut text);
        text
    }
}

fn write(words: &[Words], mut counts: Vec<i64>, random: &mut Rng, text: &mut String) {
    for (place, line) in words.iter().enumerate() {
        let rest = &words[place + 1..];
        match line {
            Words::Count { most } => {
                counts.push(random.i64(0..=*most));
                *text += &format!("{}\n", counts[counts.len() - 1]);
            }
            Words::Numbers { rows, ranges } => {
                for &(low, high) in (0..rows.map_or(1, |rows| counts[rows])).flat_map(|_| ranges) {
                    *text += &format!(
                        "{} ",
                        [low, high, random.i64(low..=high)][random.usize(..5).min(2)]
                    );
                }
            }
            Words::Letters { length } => {
                text.extend(
                    (0..length.map_or(1, |length| counts[length]))
                        .map(|_| ['X', '.', 'é'][random.usize(..3)]),
                );
                *text += "\n";
            }
            Words::Cases { count } => {
                let count = count.map_or(random.i64(0..4), |count| counts[count]);
                return (0..count).for_each(|_| write(rest, counts.clone(), random, text));
            }
            Words::ClosedCases => {
                for _ in 0..random.usize(..4) {
                    *text += &format!("{} {}\n", random.i64(0..=9), random.i64(1..=4));
                    write(rest, counts.clone(), random, text);
                }
                return *text += &format!("{} 0\n", [-1, -999_999_999_999_i64][random.usize(..2)]);
            }
        }
    }
}
