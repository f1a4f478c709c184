//! Learns an automaton by merging prefixes whose completions agree.
//!
//! The completions of a prefix by `j` digits are a box of heaps, so comparing two prefixes is
//! comparing boxes of the table, as far as both lie inside it.
//!
//! An automaton that reads the high digits first must keep the last few in mind, in case the number
//! ends. That multiplies its states, and they show only in a huge table. So the learner may leave
//! out the boxes below some size, and give each state a box in place of a label. The states that
//! tell the last digits apart are then worked out from those boxes.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use smallvec::{SmallVec, smallvec};

use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;
use grundy_theory::automata::{Algebra, Automaton, Numeration, Worth};
use grundy_theory::periods::MISSING;

const MAX_STATES: usize = 900;
/// The most transitions once the last digits are told apart.
const MAX_TRANSITIONS: usize = 1 << 19;
const MAX_LABEL: u32 = 63;

/// The labels of the heaps whose numbers are all below `extent`. The first number changes fastest.
#[derive(Clone, Copy)]
pub(super) struct Cube<'a> {
    pub(super) arity: usize,
    pub(super) extent: usize,
    pub(super) cells: Cells<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Cells<'a> {
    Labels(&'a [u32]),
    /// A bit that is set for each losing heap, and a word to spare.
    Losing(&'a [u64]),
}

/// The first `count` bits from a place on, or the first 64.
#[inline]
fn bits(words: &[u64], from: usize, count: usize) -> u64 {
    let pair = u128::from(words[from / 64 + 1]) << 64 | u128::from(words[from / 64]);
    (pair >> (from % 64)) as u64 & u64::MAX >> 64usize.saturating_sub(count)
}

impl Cells<'_> {
    pub(super) fn label(self, cell: usize) -> u32 {
        match self {
            Cells::Labels(labels) => labels[cell],
            Cells::Losing(words) => 1 - bits(words, cell, 1) as u32,
        }
    }

    #[inline]
    fn rows_agree(self, a: usize, b: usize, length: usize) -> bool {
        match self {
            Cells::Labels(labels) => labels[a..a + length] == labels[b..b + length],
            Cells::Losing(words) => (0..length)
                .step_by(64)
                .all(|at| bits(words, a + at, length - at) == bits(words, b + at, length - at)),
        }
    }

    fn read_row(self, first: usize, length: usize, content: &mut Vec<u64>) {
        match self {
            Cells::Labels(labels) => {
                content.extend(labels[first..first + length].iter().map(|&it| u64::from(it)))
            }
            Cells::Losing(words) => content
                .extend((0..length).step_by(64).map(|at| bits(words, first + at, length - at))),
        }
    }

    /// What it costs to read a row.
    fn ticks(self, length: usize) -> usize {
        3 + length / if let Cells::Labels(_) = self { 4 } else { 32 }
    }
}

#[derive(Clone)]
struct Prefix {
    worths: SmallVec<[Worth; 3]>,
    phases: SmallVec<[u8; 8]>,
}

/// The heaps that start with a prefix, as far as they lie in the table.
struct Completions {
    first: usize,
    lengths: SmallVec<[usize; 4]>,
    is_whole: bool,
}

/// For each state, the state that each symbol leads to.
type Transitions = Vec<Vec<u32>>;

struct Learner<'a> {
    cube: Cube<'a>,
    numeration: Numeration,
    /// For each number of digits and each phase, the ways to go on, until they outgrow the table.
    ways: Vec<Vec<usize>>,
    /// Boxes of fewer digits than this are left out.
    skipped: usize,
    meter: &'a Meter,
}

/// The different boxes that have been met. One of a single heap has its label, and a larger one
/// has the box that each symbol leads to.
#[derive(Default)]
struct Boxes {
    numbers: HashMap<Vec<u64>, u32>,
    entries: Vec<Vec<u32>>,
}

impl Learner<'_> {
    fn symbols(&self) -> usize {
        self.numeration.radix().pow(self.cube.arity as u32)
    }

    fn extended(&self, prefix: &Prefix, mut symbol: usize) -> Option<Prefix> {
        let (mut longer, radix) = (prefix.clone(), self.numeration.radix());
        for (worth, phase) in longer.worths.iter_mut().zip(&mut longer.phases) {
            *phase = self.numeration.after((*phase).into(), symbol % radix)? as u8;
            *worth = self.numeration.push(*worth, (symbol % radix) as i64);
            symbol /= radix;
        }
        Some(longer)
    }

    /// `None` if no completion by this many digits lies in the table.
    fn completions(&self, prefix: &Prefix, digits: usize) -> Option<Completions> {
        let mut found = Completions { first: 0, lengths: SmallVec::new(), is_whole: true };
        for (axis, (&worth, &phase)) in (0..).zip(prefix.worths.iter().zip(&prefix.phases)) {
            let least = (0..digits).fold(worth, |worth, _| self.numeration.push(worth, 0));
            let least = self.numeration.total(least) as usize;
            let room = self.cube.extent.checked_sub(least).filter(|&room| room > 0)?;
            let length = self.ways[digits][usize::from(phase)];
            found.lengths.push(length.min(room));
            found.is_whole &= length <= room;
            found.first += least * self.cube.extent.pow(axis);
        }
        Some(found)
    }

    /// Whether `test` holds at the first cell of each row of a box.
    fn all_rows(
        &self,
        first: usize,
        lengths: &[usize],
        test: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        match lengths {
            [] | [_] => test(first),
            [inner @ .., outer] => {
                let stride = self.cube.extent.pow(inner.len() as u32);
                (0..*outer).all(|step| self.all_rows(first + step * stride, inner, test))
            }
        }
    }

    /// What tells a whole box from the others; `None` if it does not lie in the table.
    fn content(&self, prefix: &Prefix, digits: usize) -> Fallible<Option<Vec<u64>>> {
        let Some(found) = self.completions(prefix, digits).filter(|it| it.is_whole) else {
            return Ok(None);
        };
        let phases = prefix.phases.iter().fold(digits as u64, |all, &it| all << 8 | u64::from(it));
        let mut content = vec![phases];
        self.all_rows(found.first, &found.lengths, &mut |first| {
            self.cube.cells.read_row(first, found.lengths[0], &mut content);
            true
        });
        self.meter.tick(150 + 5 * content.len() as u64)?;
        Ok(Some(content))
    }

    fn agree(&self, a: &Prefix, b: &Prefix) -> Fallible<bool> {
        for digits in self.skipped + 1..self.ways.len() {
            let Some((a, b)) = self.completions(a, digits).zip(self.completions(b, digits)) else {
                break;
            };
            let shared = a.lengths.iter().zip(&b.lengths).map(|(a, b)| *a.min(b));
            let (lengths, mut rows): (SmallVec<[usize; 4]>, _) = (shared.collect(), 0);
            let agree = self.all_rows(0, &lengths, &mut |offset| {
                rows += 1;
                self.cube.cells.rows_agree(a.first + offset, b.first + offset, lengths[0])
            });
            self.meter.tick((100 + rows * self.cube.cells.ticks(lengths[0])) as u64)?;
            if !agree {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A prefix for each state, and the transitions. `None` unless the states stop
    /// coming before the table ends.
    fn merge(&self) -> Fallible<Option<(Vec<Prefix>, Transitions)>> {
        let arity = self.cube.arity;
        let start =
            Prefix { worths: smallvec![Worth::default(); arity], phases: smallvec![0; arity] };
        let (mut states, mut rows): (Vec<Prefix>, Vec<Vec<u32>>) = (vec![], vec![]);
        let mut alike = HashMap::<u64, Vec<u32>>::default();
        let mut state_of = |prefix: Prefix, states: &mut Vec<Prefix>| -> Fallible<Option<u32>> {
            let Some(content) = self.content(&prefix, self.skipped)? else { return Ok(None) };
            let alike = alike.entry(FixedState::default().hash_one(content)).or_default();
            for &known in alike.iter() {
                if self.agree(&states[known as usize], &prefix)? {
                    return Ok(Some(known));
                }
            }
            alike.push(states.len() as u32);
            states.push(prefix);
            Ok(alike.last().copied().filter(|_| states.len() <= MAX_STATES))
        };
        if state_of(start, &mut states)?.is_none() {
            return Ok(None);
        }
        while let Some(state) = states.get(rows.len()).cloned() {
            let mut row = vec![];
            for symbol in 0..self.symbols() {
                // Digits that are no number's may go anywhere.
                let next = self.extended(&state, symbol);
                let Some(next) = next.map_or(Ok(Some(0)), |it| state_of(it, &mut states))? else {
                    return Ok(None);
                };
                row.push(next);
            }
            rows.push(row);
        }
        Ok(Some((states, rows)))
    }

    /// The number of a prefix's box, or 0 if it has none.
    fn box_of(&self, prefix: Option<&Prefix>, digits: usize, boxes: &mut Boxes) -> Fallible<u32> {
        let Some(prefix) = prefix else { return Ok(0) };
        let Some(content) = self.content(prefix, digits)? else { return Ok(0) };
        if let Some(&known) = boxes.numbers.get(&content) {
            return Ok(known);
        }
        let entries = match digits.checked_sub(1) {
            Some(fewer) => (0..self.symbols())
                .map(|symbol| self.box_of(self.extended(prefix, symbol).as_ref(), fewer, boxes))
                .collect::<Fallible<_>>()?,
            None => {
                let label = self.completions(prefix, 0).map(|it| self.cube.cells.label(it.first));
                vec![label.filter(|&label| label != MISSING).unwrap_or(0)]
            }
        };
        boxes.numbers.insert(content, boxes.entries.len() as u32);
        boxes.entries.push(entries);
        Ok(boxes.entries.len() as u32 - 1)
    }

    fn learn(&self) -> Fallible<Option<Automaton>> {
        let Some((prefixes, coarse)) = self.merge()? else { return Ok(None) };
        let (symbols, mut boxes) = (self.symbols(), Boxes::default());
        boxes.entries.push(vec![0; symbols]);
        let own = prefixes.iter().map(|prefix| self.box_of(Some(prefix), self.skipped, &mut boxes));
        let own = own.collect::<Fallible<Vec<u32>>>()?;
        // A full state is a merged one, then its prefix's boxes from the largest to a single heap.
        type State = SmallVec<[u32; 8]>;
        let mut start: State = smallvec![0, own[0]];
        (1..=self.skipped).for_each(|last| start.push(boxes.entries[start[last] as usize][0]));
        let mut numbers: HashMap<State, u32> = [(start.clone(), 0)].into_iter().collect();
        let (mut states, mut rows) = (vec![start], vec![]);
        while let Some(state) = states.get(rows.len()).cloned() {
            self.meter.tick(50 * symbols as u64)?;
            if states.len() * symbols > MAX_TRANSITIONS {
                return Ok(None);
            }
            let mut successor = |symbol: usize| {
                let merged = coarse[state[0] as usize][symbol];
                let smaller = state[1..=self.skipped].iter();
                let mut next: State = smallvec![merged, own[merged as usize]];
                next.extend(smaller.map(|&larger| boxes.entries[larger as usize][symbol]));
                *numbers.entry(next).or_insert_with_key(|next| {
                    states.push(next.clone());
                    states.len() as u32 - 1
                })
            };
            rows.push((0..symbols).map(&mut successor).collect());
        }
        let label = |state: &State| boxes.entries[state[self.skipped + 1] as usize][0];
        let algebra = Algebra { numeration: self.numeration, meter: self.meter };
        algebra.import(self.cube.arity, &rows, &states.iter().map(label).collect::<Vec<_>>())
    }
}

/// For each number of digits and each phase, the ways to go on, until they reach `extent`.
pub(super) fn ways(numeration: Numeration, extent: usize) -> Vec<Vec<usize>> {
    let (mut worths, mut ways) = (numeration.completions(), Vec::<Vec<usize>>::new());
    while ways.last().is_none_or(|last| last[0] < extent) {
        ways.push(worths.iter().map(|&worth| numeration.total(worth) as usize).collect());
        worths.iter_mut().for_each(|worth| *worth = numeration.push(*worth, 0));
    }
    ways
}

pub(super) fn learn(cube: Cube, algebra: Algebra) -> Fallible<Option<Automaton>> {
    let Algebra { numeration, meter } = algebra;
    if let Cells::Labels(labels) = cube.cells {
        meter.tick(labels.len() as u64 / 4)?;
        if labels.is_empty() || labels.iter().any(|&label| label > MAX_LABEL && label != MISSING) {
            return Ok(None);
        }
    }
    let mut learner =
        Learner { cube, numeration, ways: ways(numeration, cube.extent), skipped: 0, meter };
    // Boxes with a side of up to 8, or 16 in a huge table, with room for four digits above them.
    let side = if cube.extent < 4096 { 8 } else { 16 };
    let small = learner.ways.iter().take_while(|ways| ways[0] <= side).count() - 1;
    learner.skipped = small.min(learner.ways.len().saturating_sub(5));
    match learner.learn()? {
        None if learner.skipped > 0 => Learner { skipped: 0, ..learner }.learn(),
        learned => Ok(learned),
    }
}
