//! Finite automata that read several natural numbers at once, digit by digit.
//!
//! An automaton gives each tuple of numbers an output; a set is one whose outputs are 0 and 1. Sets
//! are closed under `and`, `or`, `not` and "there exists", which decides every statement of linear
//! arithmetic (Büchi; Bruyère and Hansel for the numerations of Pisot numbers).
//!
//! Every automaton here is minimal, starts in state 0, ignores leading zeros, and gives 0 on digits
//! that are no number's.

mod atoms;
mod comparison;
mod numeration;
mod quadratic;
mod solutions;
mod spelling;
mod totals;

use std::cell::RefCell;
use std::hash::Hash;

pub use atoms::Affine;
use foldhash::{HashMap, HashMapExt};
pub use numeration::{LargestWord, Numeration, Worth};
pub use quadratic::Surd;
use smallvec::SmallVec;
use spelling::Spelling;
pub use totals::Total;

use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, decline};

/// The name of one of the numbers that an automaton reads.
pub type Track = usize;

const MAX_SYMBOLS: usize = 1 << 13;
const MAX_STATES: usize = 200_000;
const MAX_TRANSITIONS: usize = 1 << 23;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Automaton {
    numeration: Numeration,
    /// In ascending order. A symbol holds one digit of each, the first track's lowest.
    tracks: Vec<Track>,
    /// For each state, then each symbol.
    next: Vec<u32>,
    outputs: Vec<u32>,
}

/// A numeration, and the meter that pays for work in it.
#[derive(Clone, Copy)]
pub struct Algebra<'m> {
    pub numeration: Numeration,
    pub meter: &'m Meter,
}

fn too_large<T>() -> Fallible<T> {
    decline("an automaton grew too large")
}

fn ascending(tracks: impl IntoIterator<Item = Track>) -> Vec<Track> {
    let mut tracks: Vec<Track> = tracks.into_iter().collect();
    tracks.sort_unstable();
    tracks.dedup();
    tracks
}

impl Automaton {
    pub fn numeration(&self) -> Numeration {
        self.numeration
    }

    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    pub fn outputs(&self) -> &[u32] {
        &self.outputs
    }

    /// Each state's successors, by symbol.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, u32> {
        self.next.chunks_exact(self.symbols())
    }

    pub fn is_empty(&self) -> bool {
        self.outputs == [0]
    }

    fn symbols(&self) -> usize {
        self.next.len() / self.outputs.len()
    }

    /// The state from which every output is 0.
    fn dead(&self) -> Option<u32> {
        let is_dead = |(state, row): &(u32, &[u32])| {
            self.outputs[*state as usize] == 0 && row.iter().all(|next| next == state)
        };
        (0..).zip(self.rows()).find(is_dead).map(|(state, _)| state)
    }

    /// Moore's refinement. States keep the order of their first members.
    fn minimised(self, meter: &Meter) -> Fallible<Automaton> {
        let (symbols, states) = (self.symbols(), self.outputs.len());
        let (mut classes, mut count) = (self.outputs.clone(), 0);
        let mut signatures = Vec::with_capacity(states * (symbols + 1));
        loop {
            meter.tick((states * (4 * symbols + 30)) as u64)?;
            signatures.clear();
            for (row, &class) in self.rows().zip(&classes) {
                signatures.push(class);
                signatures.extend(row.iter().map(|&next| classes[next as usize]));
            }
            let mut numbers = HashMap::with_capacity(count);
            for (signature, class) in signatures.chunks_exact(symbols + 1).zip(&mut classes) {
                let fresh = numbers.len() as u32;
                *class = *numbers.entry(signature).or_insert(fresh);
            }
            if std::mem::replace(&mut count, numbers.len()) == count || count == states {
                break;
            }
        }
        let (mut next, mut outputs) = (Vec::with_capacity(count * symbols), vec![]);
        for (state, row) in self.rows().enumerate() {
            if classes[state] as usize == outputs.len() {
                outputs.push(self.outputs[state]);
                next.extend(row.iter().map(|&next| classes[next as usize]));
            }
        }
        Ok(Automaton { next, outputs, ..self })
    }
}

impl Algebra<'_> {
    fn symbols(self, tracks: usize) -> Fallible<usize> {
        let symbols = self.numeration.radix().checked_pow(tracks as u32);
        symbols.filter(|&symbols| symbols <= MAX_SYMBOLS).map_or_else(too_large, Ok)
    }

    /// For each symbol over `tracks`, the sum of its digits times their tracks' weights.
    fn weighted(self, tracks: &[Track], weight: impl Fn(Track) -> i64) -> Fallible<Vec<i64>> {
        let mut sums = Vec::with_capacity(self.symbols(tracks.len())?);
        sums.push(0);
        for &track in tracks {
            let (known, weight) = (sums.len(), weight(track));
            for symbol in known..known * self.numeration.radix() {
                sums.push(sums[symbol - known] + weight);
            }
        }
        Ok(sums)
    }

    /// For each symbol over `tracks`, the symbol that its digits on `chosen` make.
    fn seen_on(self, tracks: &[Track], chosen: &[Track]) -> Fallible<Vec<usize>> {
        let radix = self.numeration.radix() as i64;
        let weight = |track| {
            (0..)
                .zip(chosen)
                .filter(|(_, it)| **it == track)
                .map(|(place, _)| radix.pow(place))
                .sum()
        };
        Ok(self.weighted(tracks, weight)?.into_iter().map(|symbol| symbol as usize).collect())
    }

    /// The minimal automaton of the states that can be reached from `start`.
    fn explore<S: Clone + Eq + Hash>(
        self,
        tracks: Vec<Track>,
        start: S,
        step: impl Fn(&S, usize) -> S,
        output: impl Fn(&S) -> u32,
    ) -> Fallible<Automaton> {
        self.explore_sized(tracks, start, step, output, |_| 1)
    }

    /// The same, for states that differ in what they cost to store and to step from.
    fn explore_sized<S: Clone + Eq + Hash>(
        self,
        tracks: Vec<Track>,
        start: S,
        step: impl Fn(&S, usize) -> S,
        output: impl Fn(&S) -> u32,
        size: impl Fn(&S) -> usize,
    ) -> Fallible<Automaton> {
        let symbols = self.symbols(tracks.len())?;
        let (mut states, mut next, mut stored) = (vec![start.clone()], vec![], 0);
        let mut numbers: HashMap<S, u32> = [(start, 0)].into_iter().collect();
        while let Some(state) = states.get(next.len() / symbols).cloned() {
            self.meter.tick((60 + 20 * symbols * size(&state)) as u64)?;
            if states.len() > MAX_STATES || states.len() * symbols + stored > MAX_TRANSITIONS {
                return too_large();
            }
            for symbol in 0..symbols {
                let successor = step(&state, symbol);
                next.push(match next.last() {
                    // Most symbols of a wide relation lead to the dead state, one after another.
                    Some(&last) if states[last as usize] == successor => last,
                    _ => *numbers.entry(successor).or_insert_with_key(|successor| {
                        stored += size(successor);
                        states.push(successor.clone());
                        states.len() as u32 - 1
                    }),
                });
            }
        }
        let outputs = states.iter().map(output).collect();
        Automaton { numeration: self.numeration, tracks, next, outputs }.minimised(self.meter)
    }

    /// Gives 0 on digits that are no number's.
    fn restricted(self, automaton: Automaton) -> Fallible<Automaton> {
        if let Numeration::Base(_) = self.numeration {
            return Ok(automaton);
        }
        let (symbols, dead) = (automaton.symbols(), automaton.dead());
        let spelling = Spelling::new(self, automaton.tracks.len())?;
        let step = |state: &Option<(u32, u32)>, symbol: usize| {
            let (state, phases) = (*state)?;
            let phases = spelling.after(phases, symbol)?;
            Some((automaton.next[state as usize * symbols + symbol], phases))
                .filter(|(next, _)| Some(*next) != dead)
        };
        let output = |state: &Option<(u32, u32)>| {
            let ending = state.filter(|&(_, phases)| spelling.may_end(phases));
            ending.map_or(0, |(state, _)| automaton.outputs[state as usize])
        };
        self.explore(automaton.tracks.clone(), Some((0, 0)), step, output)
    }

    /// An automaton from a table that nothing vouches for, on the tracks from 0 on. `None` unless
    /// it is well formed and stays in its first state on leading zeros.
    pub fn import(
        self,
        tracks: usize,
        rows: &[Vec<u32>],
        outputs: &[u32],
    ) -> Fallible<Option<Automaton>> {
        let symbols = self.symbols(tracks)?;
        let is_row = |row: &Vec<u32>| {
            row.len() == symbols && row.iter().all(|&next| (next as usize) < rows.len())
        };
        if rows.is_empty()
            || rows.len() != outputs.len()
            || !rows.iter().all(is_row)
            || rows[0][0] != 0
        {
            return Ok(None);
        }
        let step = |&state: &u32, symbol: usize| rows[state as usize][symbol];
        let automaton =
            self.explore((0..tracks).collect(), 0, step, |&state| outputs[state as usize])?;
        self.restricted(automaton).map(Some)
    }

    pub fn constant(self, output: u32) -> Automaton {
        Automaton {
            numeration: self.numeration,
            tracks: vec![],
            next: vec![0],
            outputs: vec![output],
        }
    }

    /// Runs both at once. `absorbs` says for each whether its dead state settles the output as 0.
    fn product(
        self,
        a: &Automaton,
        b: &Automaton,
        absorbs: [bool; 2],
        output: impl Fn(u32, u32) -> u32,
    ) -> Fallible<Automaton> {
        let tracks = ascending(a.tracks.iter().chain(&b.tracks).copied());
        let (on_a, on_b) = (self.seen_on(&tracks, &a.tracks)?, self.seen_on(&tracks, &b.tracks)?);
        let (a_dead, b_dead) = (a.dead().filter(|_| absorbs[0]), b.dead().filter(|_| absorbs[1]));
        let (a_symbols, b_symbols) = (a.symbols(), b.symbols());
        let step = |state: &Option<(u32, u32)>, symbol: usize| {
            let (p, q) = (*state)?;
            let p = Some(a.next[p as usize * a_symbols + on_a[symbol]])
                .filter(|&p| Some(p) != a_dead)?;
            Some((p, b.next[q as usize * b_symbols + on_b[symbol]]))
                .filter(|&(_, q)| Some(q) != b_dead)
        };
        let output = |state: &Option<(u32, u32)>| {
            state.map_or(0, |(p, q)| output(a.outputs[p as usize], b.outputs[q as usize]))
        };
        self.explore(tracks, Some((0, 0)), step, output)
    }

    pub fn combine(
        self,
        a: &Automaton,
        b: &Automaton,
        output: impl Fn(u32, u32) -> u32,
    ) -> Fallible<Automaton> {
        self.restricted(self.product(a, b, [false; 2], output)?)
    }

    /// The tuples whose output passes a test.
    pub fn select(self, a: &Automaton, test: impl Fn(u32) -> bool) -> Fallible<Automaton> {
        let outputs = a.outputs.iter().map(|&output| test(output).into()).collect();
        self.restricted(Automaton { outputs, ..a.clone() }.minimised(self.meter)?)
    }

    pub fn not(self, a: &Automaton) -> Fallible<Automaton> {
        self.select(a, |output| output == 0)
    }

    pub fn and(self, a: &Automaton, b: &Automaton) -> Fallible<Automaton> {
        self.product(a, b, [true; 2], |a, b| (a != 0 && b != 0).into())
    }

    pub fn or(self, a: &Automaton, b: &Automaton) -> Fallible<Automaton> {
        self.combine(a, b, |a, b| (a != 0 || b != 0).into())
    }

    pub fn without(self, a: &Automaton, b: &Automaton) -> Fallible<Automaton> {
        let rest = self.product(a, b, [true, false], |a, b| (a != 0 && b == 0).into())?;
        if rest.tracks == a.tracks { Ok(rest) } else { self.restricted(rest) }
    }

    /// The same automaton, reading `name(track)` wherever it read `track`.
    pub fn rename(self, a: &Automaton, name: impl Fn(Track) -> Track) -> Fallible<Automaton> {
        let names: Vec<Track> = a.tracks.iter().map(|&track| name(track)).collect();
        let tracks = ascending(names.iter().copied());
        if tracks == names {
            return Ok(Automaton { tracks, ..a.clone() });
        }
        let (seen, symbols) = (self.seen_on(&tracks, &names)?, a.symbols());
        let step = |&state: &u32, symbol: usize| a.next[state as usize * symbols + seen[symbol]];
        self.explore(tracks, 0, step, |&state| a.outputs[state as usize])
    }

    /// The tuples that some number on `hidden` completes to a member of the set.
    fn project(self, set: &Automaton, hidden: Track) -> Fallible<Automaton> {
        type Subset = SmallVec<[u32; 8]>;
        let Some(place) = set.tracks.iter().position(|&track| track == hidden) else {
            return Ok(set.clone());
        };
        let (radix, symbols, dead) = (self.numeration.radix(), set.symbols(), set.dead());
        let stride = radix.pow(place as u32);
        // A bit for each state sorts a subset and drops its repeats in one pass.
        let marks = RefCell::new(vec![0u64; set.outputs.len().div_ceil(64)]);
        let step = |subset: &Subset, symbol: usize| {
            let (first, mut marks) =
                (symbol / stride * stride * radix + symbol % stride, marks.borrow_mut());
            let mut words = SmallVec::<[u32; 16]>::new();
            for &state in subset {
                let row = &set.next[state as usize * symbols + first..];
                for next in
                    (0..radix).map(|digit| row[digit * stride]).filter(|&next| Some(next) != dead)
                {
                    let word = &mut marks[next as usize / 64];
                    if *word == 0 {
                        words.push(next / 64);
                    }
                    *word |= 1 << (next % 64);
                }
            }
            words.sort_unstable();
            let mut reached = Subset::new();
            for place in words {
                let mut word = std::mem::take(&mut marks[place as usize]);
                while word != 0 {
                    reached.push(place * 64 + word.trailing_zeros());
                    word &= word - 1;
                }
            }
            reached
        };
        // The hidden number may be longer than the others, so any of its prefixes may come first.
        let mut start: Subset = smallvec::smallvec![0];
        while let longer = step(&start, 0)
            && longer.len() > start.len()
        {
            self.meter.tick(20 * longer.len() as u64)?;
            start = longer;
        }
        let tracks = set.tracks.iter().copied().filter(|&track| track != hidden).collect();
        let output =
            |subset: &Subset| subset.iter().any(|&state| set.outputs[state as usize] != 0).into();
        self.explore_sized(tracks, start, step, output, |subset| 1 + subset.len() * radix / 2)
    }

    /// The intersection of some sets, with every track that is not `kept` bound by "there exists".
    pub fn exists(self, sets: Vec<Automaton>, kept: impl Fn(Track) -> bool) -> Fallible<Automaton> {
        self.all(self.exists_in_factors(sets, kept)?)
    }

    /// Sets whose intersection is that. Apart, they let later tracks be bound one at a time.
    pub fn exists_in_factors(
        self,
        mut sets: Vec<Automaton>,
        kept: impl Fn(Track) -> bool,
    ) -> Fallible<Vec<Automaton>> {
        loop {
            // The track with the fewest neighbours goes first, which keeps the symbols few.
            let neighbours = |&track: &Track| {
                let sharing = sets.iter().filter(|set| set.tracks.contains(&track));
                (
                    ascending(sharing.flat_map(|set| set.tracks.iter().copied())).len(),
                    std::cmp::Reverse(track),
                )
            };
            let hidden = sets
                .iter()
                .flat_map(|set| set.tracks.iter().copied())
                .filter(|&track| !kept(track));
            let Some(track) = hidden.min_by_key(neighbours) else { return Ok(sets) };
            let sharing = sets.extract_if(.., |set| set.tracks.contains(&track)).collect();
            sets.push(self.project(&self.all(sharing)?, track)?);
        }
    }

    fn all(self, mut sets: Vec<Automaton>) -> Fallible<Automaton> {
        sets.sort_by_key(|set| set.next.len());
        let mut sets = sets.into_iter();
        let first = sets.next().unwrap_or_else(|| self.constant(1));
        sets.try_fold(first, |all, set| self.and(&all, &set))
    }
}
