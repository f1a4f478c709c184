//! Puts terms together into a law that fits the examples: one term, two that are added or compared,
//! or several cases that conditions tell apart. Sets of examples are bit sets.

use foldhash::HashMap;

use super::enumerate::{Terms, fingerprint};
use super::folds::{MINUS, PLUS, TIMES, XOR};
use super::term::Binding::{And, Comparison, Conditional, Or};
use super::term::{Notation, Term, notation};
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;

/// How many of the cheapest conditions may tell two cases apart, and how many of the cheapest terms
/// may be a case: for the whole law, and for a part of it.
const WHOLE: Breadth = Breadth { guards: 1200, leaves: 40_000 };
const PART: Breadth = Breadth { guards: 150, leaves: 12_000 };
/// How many conditions may split the examples into two parts, each with cases of its own.
const FIRST_SPLITS: usize = 24;
const MAX_EXCEPTIONS: usize = 6;

/// A dearer law has more to do with the examples than with the game.
const MAX_COST: u32 = 48;

const EITHER: Notation =
    notation("<0> if <1> else {2}", "{0} if {1}, and otherwise {2}", Conditional);
const CASES: Notation =
    notation("<0> if <1> else {2}", "{1} and {0}, or else when {3} and {2}", Conditional);
const BOTH: Notation = notation("<0> and <1>", "{0} and {1}", And);
const ANY: Notation = notation("<0> or <1>", "{0}, or {1}", Or);
const AGREE: Notation =
    notation("<0> == <1>", "both or neither of these hold: {0}; {1}", Comparison);
const NEGATIVE: Notation = notation("-<0>", "minus {0}", super::term::Binding::Sum);

type Bits = Vec<u64>;

#[derive(Clone, Copy)]
struct Breadth {
    guards: usize,
    leaves: usize,
}

#[derive(Clone, Copy)]
enum Leaf {
    Constant(i32),
    /// An atom, or its opposite.
    Condition(usize, bool),
    /// A number, its sign, and what is added to it.
    Number(usize, i32, i32),
}

pub(super) struct Fitter<'a> {
    terms: &'a Terms,
    target: &'a [i32],
    is_numeric: bool,
    words: usize,
    /// From the cheapest.
    leaves: Vec<(u32, Leaf)>,
    /// For each word of a bit set, then each leaf: the examples at which the leaf is wrong.
    misses: Vec<Vec<u64>>,
    meter: &'a Meter,
}

fn bits_of(truths: impl Iterator<Item = bool>) -> Bits {
    let mut bits = vec![];
    for (place, truth) in truths.enumerate() {
        bits.resize(place / 64 + 1, 0);
        bits[place / 64] |= u64::from(truth) << (place % 64);
    }
    bits
}

fn size(bits: &[u64]) -> u32 {
    bits.iter().map(|word| word.count_ones()).sum()
}

fn cheaper(best: Option<Term>, other: Option<Term>) -> Option<Term> {
    best.into_iter().chain(other).min_by_key(|term| term.cost)
}

fn shifted(term: Term, shift: i32) -> Term {
    match shift {
        0 => term,
        _ => Term::new(
            if shift > 0 { PLUS } else { MINUS },
            2,
            &[&term, &Term::constant(shift.abs(), 0)],
        ),
    }
}

impl<'a> Fitter<'a> {
    /// Unless it is numeric, the target is 1 where the law is to hold and 0 elsewhere.
    pub(super) fn new(
        terms: &'a Terms,
        target: &'a [i32],
        is_numeric: bool,
        meter: &'a Meter,
    ) -> Fallible<Fitter<'a>> {
        let words = target.len().div_ceil(64);
        let mut fitter = Fitter {
            terms,
            target,
            is_numeric,
            words,
            leaves: vec![],
            misses: vec![vec![]; words],
            meter,
        };
        let constants = if is_numeric { -3..=3 } else { 0..=1 };
        let mut leaves: Vec<(u32, Leaf)> =
            constants.map(|it| (u32::from(is_numeric), Leaf::Constant(it))).collect();
        if is_numeric {
            for (place, number) in terms.numbers.iter().enumerate().take(WHOLE.leaves) {
                let cost = number.term.cost;
                let variants = [(0, 1, 0), (1, -1, 0), (2, 1, 1), (2, 1, -1)];
                leaves
                    .extend(variants.map(|(more, sign, shift)| {
                        (cost + more, Leaf::Number(place, sign, shift))
                    }));
            }
        } else {
            let atoms = terms.atoms.iter().enumerate().take(WHOLE.leaves / 2);
            leaves.extend(atoms.flat_map(|(place, atom)| {
                [true, false].map(|it| (atom.cost, Leaf::Condition(place, it)))
            }));
        }
        leaves.sort_by_key(|(cost, _)| *cost);
        let holds = bits_of(target.iter().map(|it| *it != 0));
        for (cost, leaf) in leaves {
            let misses = match leaf {
                Leaf::Constant(value) => bits_of(target.iter().map(|it| *it != value)),
                Leaf::Condition(atom, is_plain) => fitter
                    .side(atom, !is_plain, &vec![u64::MAX; words])
                    .iter()
                    .zip(&holds)
                    .map(|(a, b)| !a ^ b)
                    .collect(),
                Leaf::Number(number, sign, shift) => {
                    let values = || terms.numbers[number].values.iter().zip(target);
                    meter.tick(target.len() as u64 / 2)?;
                    // A term that is seldom right is right by chance.
                    if values().filter(|(value, it)| sign * **value + shift == **it).count() * 8
                        < target.len()
                    {
                        continue;
                    }
                    bits_of(values().map(|(value, it)| sign * value + shift != *it))
                }
            };
            fitter.misses.iter_mut().zip(misses).for_each(|(all, word)| all.push(word));
            fitter.leaves.push((cost, leaf));
        }
        Ok(fitter)
    }

    fn truths(&self, atom: usize) -> &[u64] {
        &self.terms.truths[atom * self.words..][..self.words]
    }

    /// The examples of a set at which an atom holds, or does not.
    fn side(&self, atom: usize, holds: bool, set: &[u64]) -> Bits {
        self.truths(atom)
            .iter()
            .zip(set)
            .map(|(truth, set)| if holds { truth & set } else { !truth & set })
            .collect()
    }

    fn term(&self, leaf: Leaf) -> Term {
        match leaf {
            Leaf::Constant(value) => Term::constant(value, u32::from(self.is_numeric)),
            Leaf::Condition(atom, holds) => self.terms.condition(atom, holds),
            Leaf::Number(number, 1, shift) => {
                shifted(self.terms.numbers[number].term.clone(), shift)
            }
            Leaf::Number(number, ..) => Term::new(NEGATIVE, 1, &[&self.terms.numbers[number].term]),
        }
    }

    /// The cheapest of the first leaves that is right on a set, and costs less than `limit`.
    fn leaf(&self, set: &[u64], first: usize, limit: u32) -> Fallible<Option<Term>> {
        let count = self.leaves.partition_point(|(cost, _)| *cost < limit).min(first);
        let fullest = (0..self.words).max_by_key(|&word| set[word].count_ones()).unwrap_or(0);
        let is_right = |leaf: &usize| {
            self.misses.iter().zip(set).all(|(misses, set)| misses[*leaf] & set == 0)
        };
        let passes = self.misses[fullest][..count]
            .iter()
            .enumerate()
            .filter(|(_, it)| *it & set[fullest] == 0);
        let found = passes.map(|(leaf, _)| leaf).find(is_right);
        self.meter.tick(found.unwrap_or(count) as u64 / 2 + 50)?;
        Ok(found.map(|leaf| self.term(self.leaves[leaf].1)))
    }

    /// The law that is `yes` where an atom holds and `no` elsewhere.
    fn either(&self, atom: usize, yes: &Term, no: &Term) -> Term {
        let [holds, fails] = [true, false].map(|it| self.terms.condition(atom, it));
        match (yes.as_constant(), no.as_constant()) {
            _ if self.is_numeric && yes.cost > no.cost => Term::new(EITHER, 1, &[no, &fails, yes]),
            _ if self.is_numeric => Term::new(EITHER, 1, &[yes, &holds, no]),
            (Some(0), Some(_)) => fails,
            (Some(_), Some(_)) => holds,
            (Some(0), _) => Term::new(BOTH, 1, &[&fails, no]),
            (Some(_), _) => Term::new(ANY, 1, &[&holds, no]),
            (_, Some(0)) => Term::new(BOTH, 1, &[&holds, yes]),
            (_, Some(_)) => Term::new(ANY, 1, &[&fails, yes]),
            _ => Term::new(CASES, 1, &[yes, &holds, no, &Term { cost: 0, ..fails }]),
        }
    }

    /// One atom of any cost, or two that agree exactly where the target holds.
    fn atom_or_pair(&self, set: &[u64], most: usize) -> Fallible<Option<Term>> {
        let holds = bits_of(self.target.iter().map(|it| *it != 0));
        let Some(word) = set.iter().position(|word| *word != 0) else { return Ok(None) };
        // The fingerprint of a set or its complement, whichever lacks the first example.
        let print = |bits: &dyn Fn(usize) -> u64| {
            let has_first = bits(word) & set[word] & set[word].wrapping_neg() != 0;
            let flip = u64::from(has_first).wrapping_neg();
            (
                (0..self.words)
                    .fold(0, |print, it| fingerprint((print, (bits(it) ^ flip) & set[it]))),
                has_first,
            )
        };
        let (count, nothing) = (self.terms.atoms.len().min(most), print(&|_| 0).0);
        let (mut earlier, mut best): (HashMap<u64, (usize, bool)>, Option<Term>) =
            Default::default();
        self.meter.tick((count * (8 * self.words + 20)) as u64)?;
        for atom in 0..count {
            let (truths, cost) = (self.truths(atom), self.terms.atoms[atom].cost);
            if best.as_ref().is_some_and(|best| best.cost <= cost) {
                break;
            }
            let (wanted, differs) = print(&|it| truths[it] ^ holds[it]);
            let found = match earlier.get(&wanted) {
                _ if wanted == nothing => Some(self.terms.condition(atom, !differs)),
                Some(&(other, has_first)) => {
                    let pair = [
                        self.terms.condition(other, true),
                        self.terms.condition(atom, has_first != differs),
                    ];
                    Some(Term::new(AGREE, 2, &[&pair[0], &pair[1]]))
                }
                None => None,
            };
            best = cheaper(best, found);
            if atom < PART.leaves {
                let (own, has_first) = print(&|it| truths[it]);
                earlier.entry(own).or_insert((atom, has_first));
            }
        }
        Ok(best)
    }

    /// A small multiple of a number, or the sum, difference or nim-sum of two, plus a constant.
    fn combination(&self, set: &[u64], most: usize) -> Fallible<Option<Term>> {
        let examples: Vec<usize> =
            (0..self.target.len()).filter(|it| set[it / 64] >> (it % 64) & 1 == 1).collect();
        let Some(&first) = examples.first() else { return Ok(None) };
        // These fingerprints add up as the numbers do, and the first ignores a constant.
        let weights: Vec<u64> = examples.iter().map(|it| fingerprint(it) | 1).collect();
        let weighed = |values: &[i32]| {
            let share = |(it, weight): (&usize, &u64)| {
                ((values[*it] - values[first]) as u64).wrapping_mul(*weight)
            };
            examples.iter().zip(&weights).map(share).fold(0, u64::wrapping_add)
        };
        let mixed = |values: &[i32]| {
            examples
                .iter()
                .fold(0u64, |print, it| print.rotate_left(5) ^ (print >> 3) ^ values[*it] as u64)
        };
        let numbers = &self.terms.numbers[..self.terms.numbers.len().min(most)];
        let (sum, nim_sum, mut best) = (weighed(self.target), mixed(self.target), None::<Term>);
        let (mut by_sum, mut by_nim_sum): (HashMap<u64, usize>, HashMap<u64, usize>) =
            Default::default();
        let times = |factor: i32, term: &Term| match factor.abs() {
            1 => term.clone(),
            size => Term::new(TIMES, 1, &[&Term::constant(size, 0), term]),
        };
        for (place, number) in numbers.iter().enumerate() {
            self.meter.tick(2 * examples.len() as u64 + 100)?;
            if best.as_ref().is_some_and(|best| best.cost <= number.term.cost) {
                break;
            }
            let (own, own_mixed) = (weighed(&number.values), mixed(&number.values));
            for factor in [1, -1, 2, -2] {
                let (rest, term) = (sum.wrapping_sub(own.wrapping_mul(factor as u64)), || {
                    times(factor, &number.term)
                });
                let shift = |other: i32| self.target[first] - factor * number.values[first] - other;
                if rest == 0 {
                    let term = if factor < 0 { Term::new(NEGATIVE, 1, &[&term()]) } else { term() };
                    best = cheaper(best, Some(shifted(term, shift(0))));
                }
                for other_factor in
                    [1, -1, 2, -2].into_iter().filter(|other| factor > 0 || *other > 0)
                {
                    let wanted = if other_factor < 0 { rest.wrapping_neg() } else { rest };
                    let key = if other_factor % 2 == 0 { wanted ^ 1 << 63 ^ 1 } else { wanted };
                    let Some(other) =
                        by_sum.get(&key).map(|it| &numbers[*it]).filter(|_| rest != 0)
                    else {
                        continue;
                    };
                    let pair = [times(other_factor, &other.term), term()];
                    let [a, b] =
                        if other_factor < 0 { [&pair[1], &pair[0]] } else { [&pair[0], &pair[1]] };
                    let term = Term::new(
                        if factor < 0 || other_factor < 0 { MINUS } else { PLUS },
                        1,
                        &[a, b],
                    );
                    best = cheaper(
                        best,
                        Some(shifted(term, shift(other_factor * other.values[first]))),
                    );
                }
            }
            if let Some(other) = by_nim_sum.get(&(nim_sum ^ own_mixed)) {
                best =
                    cheaper(best, Some(Term::new(XOR, 1, &[&numbers[*other].term, &number.term])));
            }
            by_sum.entry(own).or_insert(place);
            by_sum.entry(own.wrapping_mul(2) ^ 1 << 63 ^ 1).or_insert(place);
            by_nim_sum.entry(own_mixed).or_insert(place);
        }
        Ok(best)
    }

    /// The cheapest law for a set that has at most two cases.
    fn simple(&self, set: &[u64], breadth: Breadth, most: usize) -> Fallible<Option<Term>> {
        let mut best = self.leaf(set, breadth.leaves, MAX_COST)?;
        if best.as_ref().is_none_or(|best| best.cost > 4) {
            best = cheaper(
                best,
                if self.is_numeric {
                    self.combination(set, most)?
                } else {
                    self.atom_or_pair(set, most)?
                },
            );
        }
        for (atom, guard) in self.terms.atoms.iter().enumerate().take(breadth.guards) {
            let room =
                best.as_ref().map_or(MAX_COST, |best| best.cost).saturating_sub(guard.cost + 1);
            let mut sides = [true, false].map(|holds| (holds, self.side(atom, holds, set)));
            // The larger side is the likelier to have no law.
            sides.sort_by_key(|(_, side)| std::cmp::Reverse(size(side)));
            if room > 0
                && size(&sides[1].1) > 0
                && let Some(first) = self.leaf(&sides[0].1, breadth.leaves, room)?
                && let Some(second) = self.leaf(&sides[1].1, breadth.leaves, room - first.cost)?
            {
                best = Some(if sides[0].0 {
                    self.either(atom, &first, &second)
                } else {
                    self.either(atom, &second, &first)
                });
            }
        }
        Ok(best)
    }

    /// The condition that sets aside the most examples for its cost, and the cheap law that they have.
    fn exception(&self, set: &[u64]) -> Fallible<Option<(usize, bool, Term)>> {
        let (mut best, mut best_merit) = (None, 0.0);
        let (atoms, leaves) =
            if self.is_numeric { (WHOLE.guards, PART.leaves) } else { (5 * WHOLE.leaves, 2) };
        for (atom, guard) in self.terms.atoms.iter().enumerate().take(atoms) {
            for holds in [true, false] {
                let flip = u64::from(!holds).wrapping_neg();
                let side =
                    || self.truths(atom).iter().zip(set).map(|(truth, set)| (truth ^ flip) & set);
                let is_constant = |leaf: usize| {
                    side().zip(&self.misses).all(|(side, misses)| side & misses[leaf] == 0)
                };
                if !self.is_numeric && !is_constant(0) && !is_constant(1) {
                    continue;
                }
                let side: Bits = side().collect();
                let merit = |cost: u32| f64::from(size(&side)) / 1.3f64.powi(cost as i32);
                if merit(guard.cost) > best_merit
                    && let Some(law) = self.leaf(&side, leaves, MAX_COST)?
                    && merit(guard.cost + law.cost) > best_merit
                {
                    best_merit = merit(guard.cost + law.cost);
                    best = Some((atom, holds, law));
                }
            }
        }
        self.meter.tick(10 * atoms.min(self.terms.atoms.len()) as u64)?;
        Ok(best)
    }

    /// Sets exceptions aside one by one, until what is left has a simple law.
    fn with_exceptions(&self, set: &[u64], most: usize) -> Fallible<Option<Term>> {
        let Some((atom, holds, law)) = self.exception(set)?.filter(|_| most > 0) else {
            return Ok(None);
        };
        let rest = self.side(atom, !holds, set);
        let other = match self.simple(&rest, PART, WHOLE.leaves)? {
            None => self.with_exceptions(&rest, most - 1)?,
            found => found,
        };
        Ok(other.map(|other| {
            if holds { self.either(atom, &law, &other) } else { self.either(atom, &other, &law) }
        }))
    }

    /// The cheapest law that is found. With `is_thorough` it may have more than two cases.
    pub(super) fn fit(&self, is_thorough: bool) -> Fallible<Option<Term>> {
        let all = bits_of(self.target.iter().map(|_| true));
        let mut best = self.simple(&all, WHOLE, usize::MAX)?;
        if best.is_some() || !is_thorough {
            return Ok(best);
        }
        best = self.with_exceptions(&all, MAX_EXCEPTIONS)?;
        for atom in 0..self.terms.atoms.len().min(FIRST_SPLITS) {
            let mut sides = [true, false].map(|holds| (holds, self.side(atom, holds, &all)));
            sides.sort_by_key(|(_, side)| std::cmp::Reverse(size(side)));
            if let Some(first) = self.simple(&sides[0].1, PART, PART.leaves)?
                && let Some(second) = self.simple(&sides[1].1, PART, PART.leaves)?
            {
                let law = if sides[0].0 {
                    self.either(atom, &first, &second)
                } else {
                    self.either(atom, &second, &first)
                };
                best = cheaper(best, Some(law));
            }
        }
        Ok(best.filter(|law| law.cost <= MAX_COST))
    }
}
