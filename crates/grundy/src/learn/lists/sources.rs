//! What the learner starts from: the examples' numbers and lists, each as a column.

use super::enumerate::fingerprint;
use super::term::Binding::{Comprehension, Sum};
use super::term::{Notation, Term, notation};
use super::views::PAIRINGS;
use grundy_rules::typed::{Depth, Value};

/// A number at each example.
#[derive(Clone)]
pub(super) struct Number {
    pub(super) term: Term,
    pub(super) values: Vec<i32>,
}

/// A list at each example.
#[derive(Clone)]
pub(super) struct Lists {
    pub(super) term: Term,
    items: Vec<i32>,
    ends: Vec<u32>,
}

pub(super) struct Sources {
    /// How many examples there are.
    pub(super) count: usize,
    pub(super) numbers: Vec<Number>,
    pub(super) lists: Vec<Lists>,
    /// The small numbers that the rules mention.
    pub(super) constants: Vec<i32>,
}

/// A field of the heap or a parameter, with its value at each example.
pub(super) struct Variable<'a> {
    pub(super) name: &'a str,
    pub(super) depth: Depth,
    pub(super) values: Vec<&'a Value>,
}

type RowFold = (Notation, fn(&[i32]) -> i32);

#[rustfmt::skip]
const ROW_FOLDS: &[RowFold] = &[
    (notation("[sum($x) for $x in {0}]", "the sums of the rows of {0}", Comprehension), |row| row.iter().sum()),
    (notation("[len($x) for $x in {0}]", "the lengths of the rows of {0}", Comprehension), |row| row.len() as i32),
    (notation("[nim_sum($x) for $x in {0}]", "the nim-sums of the rows of {0}", Comprehension), |row| row.iter().fold(0, |sum, x| sum ^ x)),
    (notation("[max($x + [0]) for $x in {0}]", "the greatest item of each row of {0}", Comprehension), |row| row.iter().fold(0, |most, x| most.max(*x))),
    (notation("[sum($x[:1]) for $x in {0}]", "the first item of each row of {0}", Comprehension), |row| row.first().copied().unwrap_or(0)),
    (notation("[sum($x[-1:]) for $x in {0}]", "the last item of each row of {0}", Comprehension), |row| row.last().copied().unwrap_or(0)),
    (notation("[sum($x[:len($x) // 2]) - sum($x[(len($x) + 1) // 2:]) for $x in {0}]", "each row's first half less its second in {0}", Comprehension), |row| {
        row[..row.len() / 2].iter().sum::<i32>() - row[row.len().div_ceil(2)..].iter().sum::<i32>()
    }),
    (notation("[$x[len($x) // 2] if len($x) % 2 else 0 for $x in {0}]", "the middle items of the rows of odd length of {0}", Comprehension), |row| {
        if row.len() % 2 == 1 { row[row.len() / 2] } else { 0 }
    }),
];

const CELLS: Notation =
    notation("[$y for $x in {0} for $y in $x]", "the cells of {0}", Comprehension);
const COLUMN_SUMS: Notation = notation(
    "[sum(sum($x[$i:$i + 1]) for $x in {0}) for $i in range(max([len($x) for $x in {0}] + [0]))]",
    "the sums of the columns of {0}",
    Comprehension,
);
const FLAT_ROW_SUMS: Notation = notation(
    "[sum({0}[$i:$i + {1}]) for $i in range(0, len({0}), {1})]",
    "the sums of the rows of width {1} in {0}",
    Comprehension,
);
const FLAT_COLUMN_SUMS: Notation = notation(
    "[sum({0}[$i::{1}]) for $i in range({1})]",
    "the sums of the {1} columns of {0}",
    Comprehension,
);
const JOINED: Notation = notation("{0} + {1}", "{0} and {1} together", Sum);
const BACKWARDS: Notation =
    notation("reversed({0})", "{0} read backwards", super::term::Binding::Tight);

impl Number {
    pub(super) fn constant(value: i32, cost: u32, count: usize) -> Number {
        Number { term: Term::constant(value, cost), values: vec![value; count] }
    }
}

impl Lists {
    pub(super) fn new(term: Term) -> Lists {
        Lists { term, items: vec![], ends: vec![] }
    }

    fn of<T, L: IntoIterator<Item = i32>>(
        term: Term,
        examples: impl IntoIterator<Item = T>,
        list: impl Fn(T) -> L,
    ) -> Lists {
        let mut lists = Lists::new(term);
        examples.into_iter().for_each(|example| lists.push(|out| out.extend(list(example))));
        lists
    }

    /// Adds the list that `write` appends.
    pub(super) fn push(&mut self, write: impl FnOnce(&mut Vec<i32>)) {
        write(&mut self.items);
        self.ends.push(self.items.len() as u32);
    }

    pub(super) fn each(&self) -> impl Iterator<Item = &[i32]> {
        self.ends.iter().scan(0, |start, &end| {
            Some(&self.items[std::mem::replace(start, end as usize)..end as usize])
        })
    }

    pub(super) fn items(&self) -> &[i32] {
        &self.items
    }

    pub(super) fn fingerprint(&self) -> u64 {
        fingerprint((&self.items, &self.ends))
    }
}

fn number(value: &Value) -> i32 {
    if let Value::Int(number) = value { number.to_i64().unwrap_or(0) as i32 } else { 0 }
}

fn parts(value: &Value) -> Vec<Value> {
    value.as_list().ok().and_then(|list| list.stored(usize::MAX)).unwrap_or_default()
}

fn numbers(value: &Value) -> Vec<i32> {
    parts(value).iter().map(number).collect()
}

impl Sources {
    /// Every number in the examples must be small.
    pub(super) fn new(variables: &[Variable], constants: &[i32]) -> Sources {
        let count = variables[0].values.len();
        let mut sources =
            Sources { count, numbers: vec![], lists: vec![], constants: constants.to_vec() };
        let mut flat = vec![];
        for Variable { name, depth, values } in variables {
            let (term, values) = (Term::name(name), values.iter().copied());
            match depth {
                Depth::Number => {
                    sources.numbers.push(Number { term, values: values.map(number).collect() })
                }
                Depth::List => flat.push(Lists::of(term, values, numbers)),
                Depth::Grid => sources.add_grid(
                    &term,
                    &values.map(|it| parts(it).iter().map(numbers).collect()).collect::<Vec<_>>(),
                ),
            }
        }
        for (place, list) in flat.iter().enumerate() {
            sources.lists.push(list.clone());
            sources.add_rows(list);
            flat[..place].iter().for_each(|earlier| sources.add_pair(earlier, list));
        }
        sources
    }

    fn add_grid(&mut self, name: &Term, grids: &[Vec<Vec<i32>>]) {
        let term = |notation| Term { may_be_empty: true, ..Term::new(notation, 1, &[name]) };
        for (notation, fold) in ROW_FOLDS {
            self.lists
                .push(Lists::of(term(*notation), grids, |grid| grid.iter().map(|row| fold(row))));
        }
        self.lists.push(Lists::of(term(CELLS), grids, |grid| grid.concat()));
        self.lists.push(Lists::of(term(COLUMN_SUMS), grids, |grid| {
            (0..grid.iter().map(Vec::len).max().unwrap_or(0))
                .map(|it| grid.iter().filter_map(|row| row.get(it)).sum())
        }));
    }

    /// A list whose length is always a multiple of some number may be a board of that width.
    fn add_rows(&mut self, list: &Lists) {
        for width in &self.numbers {
            let boards = || list.each().zip(width.values.iter().map(|&it| it.max(0) as usize));
            if boards().all(|(cells, width)| width > 0 && cells.len() % width == 0) {
                let term = |notation| Term::new(notation, 1, &[&list.term, &width.term]);
                self.lists.push(Lists::of(term(FLAT_ROW_SUMS), boards(), |(cells, width)| {
                    cells.chunks(width).map(|row| row.iter().sum())
                }));
                self.lists.push(Lists::of(term(FLAT_COLUMN_SUMS), boards(), |(cells, width)| {
                    (0..width).map(move |column| cells.iter().skip(column).step_by(width).sum())
                }));
            }
        }
    }

    fn add_pair(&mut self, a: &Lists, b: &Lists) {
        self.lists.push(Lists::of(
            Term::new(JOINED, 1, &[&a.term, &b.term]),
            a.each().zip(b.each()),
            |(a, b)| [a, b].concat(),
        ));
        let backwards =
            Lists::of(Term::new(BACKWARDS, 1, &[&b.term]), b.each(), |b| b.iter().rev().copied());
        for ((notation, pair), b) in
            PAIRINGS.iter().map(|it| (it, b)).chain([(&PAIRINGS[2], &backwards)])
        {
            let term = Term::new(*notation, 2, &[&a.term, &b.term]);
            self.lists.push(Lists::of(term, a.each().zip(b.each()), |(a, b)| {
                a.iter().zip(b).map(|(x, y)| pair(*x, *y))
            }));
        }
    }
}
