//! Random expressions of every type, from templates.
//!
//! A template's holes are in braces, and are named by the letter of their [`Kind`]:
//!
//! ```text
//! {n}     any number
//! {l1}    a list, and the same one wherever the template says {l1}
//! {x}     the name of a loop variable: x and y are numbers, and w is a list of numbers
//! {c:xy}  a condition that may read x and y
//! ```

use std::collections::HashMap;

use super::Generator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    /// A number from 0 to 6.
    Small,
    /// A number that is a name or a constant.
    Variable,
    Condition,
    /// A list of numbers.
    List,
    /// A list of lists of numbers.
    Matrix,
    /// A list of tuples of two numbers.
    Pairs,
    Text,
}

use Kind::{Condition, List, Matrix, Number, Pairs, Small, Text, Variable};

const LETTERS: [(char, Kind); 8] = [
    ('n', Number),
    ('k', Small),
    ('v', Variable),
    ('c', Condition),
    ('l', List),
    ('m', Matrix),
    ('p', Pairs),
    ('t', Text),
];

/// What an expression may use.
#[derive(Clone, Default)]
pub(crate) struct Names {
    pub(crate) numbers: Vec<String>,
    pub(crate) lists: Vec<String>,
    /// A template for the use of each `let`, and for other names of any kind.
    pub(crate) lets: Vec<(Kind, String)>,
    /// Without this, every operation that could fail has a guard.
    pub(crate) may_fail: bool,
}

impl Names {
    pub(crate) fn with_numbers(&self, numbers: &[&str]) -> Names {
        let mut names = self.clone();
        names.numbers.extend(numbers.iter().map(|name| (*name).to_owned()));
        names
    }
}

const NUMBERS: &[&str] = &[
    "({n} + {n})",
    "({n} - {n})",
    "({n} + #)",
    "(@ * {n})",
    "({n} * {n})",
    "(-{n})",
    "({n} // @)",
    "({n} % @)",
    "({n} // -@)",
    "({n} % -@)",
    "({n} // (abs({n}) + 1))",
    "({n} % {n1} if {n1} != 0 else #)",
    "({n} ** 2)",
    "(2 ** {k})",
    "({k} ** {k})",
    "({n} << {k})",
    "({n} >> {k})",
    "({n} & {n})",
    "({n} & 3)",
    "({n} | {n})",
    "({n} xor {n})",
    "({n} if {c} else {n})",
    "({c} + {n})",
    "abs({n})",
    "min({n}, {n})",
    "max({n}, {n}, #)",
    "gcd({n}, {n})",
    "lcm({n}, @)",
    "isqrt(abs({n}))",
    "(isqrt({n1}) if {n1} >= 0 else #)",
    "iroot(abs({n}), #)",
    "power_mod({n}, {k}, @)",
    "bit_length({n})",
    "popcount({n})",
    "valuation({n}, 2 + abs({k}))",
    "prime_count({n} % 1000)",
    "len({l})",
    "len({m})",
    "sum({l})",
    "nim_sum({l})",
    "gcd({l})",
    "lcm([@, {k}, {k}])",
    "min({l} + [$])",
    "(max({l1}) if {l1} else #)",
    "max([{n}, {n}])",
    "count({l}, {n})",
    "alternating_sum({l})",
    "index({l}, {n})",
    "leading({c:x} for {x} in {l})",
    "mex({l})",
    "final_state([{n:x} % 2 for {x} in {l}], [[0, 1], [2, 0], [1, 1]])",
    "[#, {n}, $][{n} % 3]",
    "({l} + [#])[-1]",
    "({l1}[{n} % len({l1})] if len({l1}) > 0 else 0)",
    "({n}, {n})[1]",
    "sum({n:x} for {x} in {l})",
    "sum({n:x} for {x} in {l} if {c:x})",
    "sum({n:xy} for {x}, {y} in {p})",
    "max({n:x} for {x} in 0 to {k})",
    "sum(len({l:w}) for {w} in {m})",
];

const SMALL_NUMBERS: &[&str] = &["#", "({n} % @)", "min(abs({n}), 6)"];

const CONDITIONS: &[&str] = &[
    "({n} <= {n})",
    "({n} < {n})",
    "({n} == {n})",
    "({n} != {n})",
    "({n} > $)",
    "({n} >= #)",
    "({n} % @ == 0)",
    "({n} % @ != 1)",
    "({n} <= {n} < {n})",
    "(0 < {n} != {n} <= $)",
    "({n1} > 0 and {n} % {n1} == 0)",
    "({n1} == 0 or {n} // {n1} < #)",
    "({n} in [#, $, $])",
    "({n} in {l})",
    "({n} not in {l})",
    "({n} in {n} to {n})",
    "(({n}, {n}) in {p})",
    "({l} in {m})",
    "({c} or {c})",
    "({c} and {c})",
    "({c} xor {c})",
    "(not {c})",
    "(not {l})",
    "(not {n})",
    "({c} == true)",
    "({c} if {c} else false)",
    "is_prime({n} % 1000)",
    "is_square({n})",
    "any({l})",
    "all([{c}, {c}])",
    "any({c:x} for {x} in {l})",
    "all({c:xy} for {x} in {l} for {y} in {l:x})",
    "({l} == {l})",
    "({l} < {l})",
    "(({n}, {n}) <= ({n}, {n}))",
    "({t} == {t})",
    "({t} < {t})",
    "is_permutation({l})",
    "is_tree({k}, {l}, {l})",
    "is_acyclic({l}, {l})",
];

const LISTS: &[&str] = &[
    "[{n}]",
    "[{n}, {n}, #]",
    "({k} to {k})",
    "({n1} to {n1} + {k})",
    "range({k})",
    "range({k}, {v})",
    "range({k}, {v}, @)",
    "range({v}, 0, -#)",
    "range(0, $, 1 + {k})",
    "({l} + {l})",
    "({l} * ({k} - 2))",
    "(2 * [{n}])",
    "({l} if {c} else {l})",
    "({l} if {c} else [])",
    "{l}[1:]",
    "{l}[:{n}]",
    "{l}[{k}:-1]",
    "{l}[::-1]",
    "{l}[{n}:{n}:@]",
    "sorted({l})",
    "distinct({l})",
    "reversed({l})",
    "gaps({l})",
    "prefix_sums({l})",
    "run_lengths({l})",
    "multiplicities({l})",
    "bit_counts([abs({n:x}) % 64 for {x} in {l}])",
    "remove([0] + {l}, 0)",
    "neighbours({l}, {l}, {k})",
    "path({l}, {l}, {k}, {k})",
    "divisors({v})",
    "prime_factors({n} % 1000)",
    "exponents({n} % 1000)",
    "digits(abs({n}))",
    "digits(abs({n}), @)",
    "digits(abs({v}), base = 2)",
    "stretches({l}, {k})",
    "replace({l} + [0], 0, {n})",
    "({m} + [[#]])[0]",
    "max({m} + [[#]])",
    "[{n:x} for {x} in {l}]",
    "[{x} for {x} in {l} if {c:x}]",
    "[{n:x} for {x} in 0 to {k}]",
    "[{n:xy} for {x} in {l} for {y} in {l:x}]",
    "[{n:xy} for {x}, {y} in {p} if {c:xy}]",
    "[{n:w} for {w} in {m}]",
    "[{x} for {w} in {m} for {x} in {w}]",
    "[{y} - {x} for {w} in [{l}] for {x} in {w} for {y} in {w} if {x} < {y}]",
];

const MATRICES: &[&str] = &[
    "[{l}, {l}]",
    "[{l:x} for {x} in {l}]",
    "[{w} for {w} in {m} if {c:w}]",
    "subsets({l}[:5], {k} - 1)",
    "partitions({k})",
    "product([{l}[:3], {l}[:3]])",
    "sorted({m})",
    "distinct({m})",
    "({m} + {m})",
];

const PAIRS: &[&str] = &[
    "[({n}, {n}), (#, $)]",
    "zip({l}, {l})",
    "enumerate({l})",
    "[({n:x}, {x}) for {x} in {l}]",
    "sorted({p})",
    "{p}[1:]",
];

const TEXTS: &[&str] =
    &["join({l})", "join([{t}, {n}])", "({t} + {t})", "({t} if {c} else {t})", "\"#\"", "Draw"];

/// One for each way in which evaluation can fail.
const FAILING_NUMBERS: &[&str] = &[
    "({n} // {n})",
    "({n} % {n})",
    "(2 ** min({n}, 3))",
    "(1 << min({n}, 3))",
    "({n} >> {n})",
    "isqrt({n})",
    "iroot(8, {n})",
    "power_mod(2, {n}, 5)",
    "power_mod(2, 3, {n})",
    "[1, 2, 3][{n}]",
    "{l}[{n}]",
    "len(replace([1, 2], {n}, 0))",
    "len(remove([1, 2], {n}))",
    "len(digits({n}))",
    "len(digits(5, {n}))",
    "len(range(0, 3, {n}))",
    "len([1, 2][::{n}])",
    "max({l})",
    "min({x} for {x} in [{n}] if {c:x})",
    "sum({x} + {y} for {x}, {y} in {m})",
];

/// What simplification takes for a constant.
const CANCELLING_NUMBERS: &[&str] = &[
    "(0 * {n})",
    "({n1} - {n1})",
    "({n1} == {n1})",
    "len([{n}, {n}])",
    "[1, {n}][0]",
    "any([1, {n}])",
    "({n} * ({v} % 1))",
    "(0 in 1 to {n})",
    "(({c} and false) + 1)",
    "sum(1 for {x} in [{n}])",
];

impl Generator {
    /// An expression that is safe as an operand of any operator.
    pub(crate) fn term(&mut self, kind: Kind, names: &Names, depth: u32) -> String {
        if kind == Variable || depth == 0 || (kind != Condition && self.one_in(5)) {
            return self.leaf(kind, names);
        }
        let lets: Vec<&str> =
            names.lets.iter().filter(|(of, _)| *of == kind).map(|(_, call)| &**call).collect();
        let templates = match kind {
            _ if !lets.is_empty() && self.one_in(3) => &lets,
            Number if names.may_fail && self.one_in(3) => FAILING_NUMBERS,
            Number if names.may_fail && self.one_in(3) => CANCELLING_NUMBERS,
            Number | Variable => NUMBERS,
            Small => SMALL_NUMBERS,
            Condition => CONDITIONS,
            List => LISTS,
            Matrix => MATRICES,
            Pairs => PAIRS,
            Text => TEXTS,
        };
        self.choose(templates, names, depth - 1)
    }

    fn leaf(&mut self, kind: Kind, names: &Names) -> String {
        let known = if kind == List { &names.lists } else { &names.numbers };
        if matches!(kind, Number | Variable | List) && !known.is_empty() && !self.one_in(4) {
            // The innermost names are the likeliest.
            let count = known.len();
            return known[self.random.usize(..count).max(self.random.usize(..count))].clone();
        }
        let templates: &[&str] = match kind {
            Number | Variable => &["#", "$", "0", "1_0", "1e1"],
            Small => &["#", "({v} % @)"],
            Condition => &["({v} > #)", "({v} % @ != 1)", "({v} <= {v})"],
            List => &["[#, $]", "[{v}, #]", "(# to @)", "[{x} for {x} in 0 to {k}]"],
            Matrix => &["[[#], {l}]"],
            Pairs => &["[({v}, #)]"],
            Text => &["\"#\""],
        };
        self.choose(templates, names, 0)
    }

    pub(crate) fn choose(&mut self, templates: &[&str], names: &Names, depth: u32) -> String {
        let template = self.pick(templates);
        self.complete(template, names, depth)
    }

    /// Fills in a template's constants and holes.
    pub(crate) fn complete(&mut self, template: &str, names: &Names, depth: u32) -> String {
        // So few names make loops hide the variables of the loops around them.
        let mut numbers = ["i", "j", "u", "v", "z"];
        self.random.shuffle(&mut numbers);
        let (x, y, w) = (numbers[0], numbers[1], self.pick(&["row", "items"]));
        let (template, mut shared) = (self.fill(template), HashMap::new());
        let mut pieces = template.split('{');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let (hole, rest) = piece.split_once('}').unwrap();
            let (label, visible) = hole.split_once(':').unwrap_or((hole, ""));
            let mut inner = names.clone();
            for variable in visible.chars() {
                match variable {
                    'x' => inner.numbers.push(x.to_owned()),
                    'y' => inner.numbers.push(y.to_owned()),
                    _ => inner.lists.push(w.to_owned()),
                }
            }
            let kind = LETTERS.iter().find(|(letter, _)| label.starts_with(*letter));
            text += &match (label, kind) {
                ("x", _) => x.to_owned(),
                ("y", _) => y.to_owned(),
                ("w", _) => w.to_owned(),
                (_, Some(&(_, kind))) if label.len() == 1 => self.term(kind, &inner, depth),
                (_, Some(&(_, kind))) => {
                    shared.entry(label).or_insert_with(|| self.term(kind, &inner, depth)).clone()
                }
                _ => panic!("there is no hole {hole} in {template}"),
            };
            text += rest;
        }
        text
    }
}
