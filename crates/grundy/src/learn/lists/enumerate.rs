//! Builds lists, then numbers, then conditions, the cheapest first. Of the terms that behave alike
//! on the examples, only the first is kept.

use std::hash::{BuildHasher, Hash};

use foldhash::HashSet;
use foldhash::fast::FixedState;
use rayon::prelude::*;

use super::folds::{
    ARITHMETIC, COMPARISONS, DIVIDED, FIRST_TESTS, FOLDS, MODULO, PLUS, TESTS, Test,
};
use super::sources::{Lists, Number, Sources};
use super::term::Term;
use super::views::{Operand, VIEWS};
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;

/// A term with a larger value is dropped, so that no operation on two of them overflows.
const LARGEST: i32 = 1 << 20;

/// This many lists are folded between two looks at the budget.
const BATCH: usize = 128;

/// How far one search goes.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// The dearest list.
    pub(super) lists: u32,
    /// The dearest number that gets every test.
    pub(super) tested: u32,
    /// How many of the cheapest numbers are compared in pairs, and how many are combined in pairs.
    pub(super) compared: usize,
    pub(super) combined: usize,
}

impl Reach {
    /// Chosen on the `lists` benchmark. Each takes several times as long as the one before.
    pub(crate) const ALL: [Reach; 3] = [
        Reach { lists: 3, tested: 6, compared: 120, combined: 30 },
        Reach { lists: 5, tested: 7, compared: 260, combined: 50 },
        Reach { lists: 7, tested: 6, compared: 120, combined: 30 },
    ];
}

/// A condition, by the numbers that it tests.
#[derive(Clone, Copy)]
pub(super) struct Atom {
    test: &'static Test,
    operands: [u32; 2],
    pub(super) cost: u32,
}

pub(super) struct Terms {
    /// The operands come first, and then the others from the cheapest.
    pub(super) numbers: Vec<Number>,
    /// From the cheapest.
    pub(super) atoms: Vec<Atom>,
    /// For each atom, a bit for each example at which it holds.
    pub(super) truths: Vec<u64>,
}

pub(super) fn fingerprint(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn is_small(values: &[i32]) -> bool {
    values.iter().all(|value| (-LARGEST..=LARGEST).contains(value))
}

struct Enumerator<'a> {
    sources: &'a Sources,
    /// Every second operand, by its kind. The first is a stand-in for none.
    operands: Vec<(Operand, Number)>,
    numbers: Vec<Number>,
    seen: HashSet<u64>,
    meter: &'a Meter,
}

impl Enumerator<'_> {
    fn operands(&self, kind: Operand) -> impl Iterator<Item = (usize, &Number)> {
        self.operands
            .iter()
            .enumerate()
            .filter(move |(_, it)| it.0 == kind)
            .map(|(place, it)| (place, &it.1))
    }

    /// Maps on as many threads as the budget allows, and keeps the order.
    fn map<T: Sync, U: Send>(
        &self,
        all: &[T],
        make: impl Fn(&T) -> Vec<U> + Sync + Send,
    ) -> Vec<U> {
        if self.meter.threads() == 1 {
            return all.iter().flat_map(make).collect();
        }
        let share = all.len().div_ceil(self.meter.threads()).max(1);
        all.par_chunks(share)
            .flat_map_iter(|part| part.iter().flat_map(&make).collect::<Vec<_>>())
            .collect()
    }

    /// The lists of exactly this cost that one view makes of a source.
    fn views_of(operands: &[(Operand, Number)], source: &Lists, cost: u32) -> Vec<(u64, Lists)> {
        let mut made = vec![];
        for view in VIEWS {
            let fits = |(kind, it): &&(Operand, Number)| {
                *kind == view.operand && source.term.cost + view.cost + it.term.cost == cost
            };
            for (_, operand) in operands.iter().filter(fits) {
                let mut term = Term::new(view.notation, view.cost, &[&source.term, &operand.term]);
                term.may_be_empty |= view.shortens;
                let mut lists = Lists::new(term);
                for (items, operand) in source.each().zip(&operand.values) {
                    lists.push(|out| (view.apply)(items, *operand, out));
                }
                made.extend(is_small(lists.items()).then(|| (lists.fingerprint(), lists)));
            }
        }
        made
    }

    fn folds_of(
        operands: &[(Operand, Number)],
        seen: &HashSet<u64>,
        lists: &Lists,
    ) -> Vec<(u64, Number)> {
        let mut made = vec![];
        for fold in FOLDS {
            for (_, operand) in operands.iter().filter(|(kind, _)| *kind == fold.operand) {
                let value = |(items, operand): (&[i32], &i32)| match items {
                    [] if fold.is_partial => 0,
                    _ => (fold.apply)(items, *operand),
                };
                let values: Vec<i32> = lists.each().zip(&operand.values).map(value).collect();
                let print = fingerprint(&values);
                if is_small(&values) && !seen.contains(&print) {
                    let term = match fold.is_partial {
                        true => Term::partial(fold.notation, fold.cost, &lists.term),
                        false => Term::new(fold.notation, fold.cost, &[&lists.term, &operand.term]),
                    };
                    made.push((print, Number { term, values }));
                }
            }
        }
        made
    }

    /// Keeps those that are new, and of two that are alike the cheaper.
    fn keep(&mut self, mut numbers: Vec<(u64, Number)>) {
        numbers.sort_by_key(|(_, number)| number.term.cost);
        self.numbers.extend(
            numbers.into_iter().filter(|(print, _)| self.seen.insert(*print)).map(|it| it.1),
        );
    }

    fn fold_all(&mut self, reach: Reach) -> Fallible<()> {
        let (mut cheaper, mut seen): (Vec<Lists>, HashSet<u64>) = (vec![], HashSet::default());
        let size = self
            .sources
            .lists
            .iter()
            .map(|it| it.items().len() + self.sources.count)
            .max()
            .unwrap_or(0) as u64;
        for cost in 0..=reach.lists {
            let given = self.sources.lists.iter().filter(|it| it.term.cost == cost);
            let mut level: Vec<Lists> =
                given.filter(|it| seen.insert(it.fingerprint())).cloned().collect();
            for batch in cheaper.chunks(BATCH) {
                let operands = &self.operands;
                let made = self.map(batch, |source| Self::views_of(operands, source, cost));
                self.meter.tick(4 * size * made.len() as u64)?;
                level.extend(
                    made.into_iter().filter(|(print, _)| seen.insert(*print)).map(|it| it.1),
                );
            }
            for batch in level.chunks(BATCH) {
                self.meter.tick(30 * size * batch.len() as u64)?;
                let (operands, seen) = (&self.operands, &self.seen);
                let made = self.map(batch, |lists| Self::folds_of(operands, seen, lists));
                self.keep(made);
            }
            if cost + 2 <= reach.lists {
                cheaper.append(&mut level);
            }
        }
        self.numbers.sort_by_key(|number| number.term.cost);
        Ok(())
    }

    /// Adds the numbers that are made from the cheapest two at a time, and for a numeric law from one.
    fn combine(&mut self, reach: Reach, is_numeric: bool) -> Fallible<()> {
        let (cheapest, mut made) =
            (&self.numbers[..reach.combined.min(self.numbers.len())], vec![]);
        let mut add = |notation, cost, a: &Number, b: &Number, apply: &dyn Fn(i32, i32) -> i32| {
            let values: Vec<i32> =
                a.values.iter().zip(&b.values).map(|(a, b)| apply(*a, *b)).collect();
            made.push((
                fingerprint(&values),
                Number { term: Term::new(notation, cost, &[&a.term, &b.term]), values },
            ));
        };
        for (place, a) in cheapest.iter().enumerate() {
            for (other, b) in cheapest.iter().enumerate().filter(|(other, _)| *other != place) {
                for it in ARITHMETIC.iter().filter(|it| place < other || !it.is_symmetric) {
                    add(it.notation, it.cost, a, b, &it.apply);
                }
            }
        }
        let two = Number::constant(2, 0, self.sources.count);
        for number in self.numbers.iter().filter(|it| is_numeric && it.term.cost < reach.tested) {
            for modulus in [&two].into_iter().chain(self.operands(Operand::Modulus).map(|it| it.1))
            {
                add(MODULO, 1, number, modulus, &i32::rem_euclid);
            }
            add(DIVIDED, 2, number, &two, &i32::div_euclid);
        }
        self.meter.tick(4 * (made.len() * self.sources.count) as u64)?;
        self.keep(made);
        self.numbers.sort_by_key(|number| number.term.cost);
        Ok(())
    }

    /// `compared` are the places of the numbers that are compared in pairs.
    fn atoms(&self, reach: Reach, compared: &[usize]) -> Fallible<(Vec<Atom>, Vec<u64>)> {
        let (first, mut atoms) = (self.operands.len(), vec![]);
        for (place, number) in self.numbers.iter().enumerate() {
            let tests =
                if number.term.cost <= reach.tested { TESTS } else { &TESTS[..FIRST_TESTS] };
            for test in tests {
                for (operand, second) in self.operands(test.operand) {
                    let cost = number.term.cost + test.cost + second.term.cost;
                    atoms.push(Atom {
                        test,
                        operands: [first + place, operand].map(|it| it as u32),
                        cost,
                    });
                }
            }
        }
        for (&a, &b) in compared
            .iter()
            .flat_map(|a| compared.iter().map(move |b| (a, b)))
            .filter(|(a, b)| a != b)
        {
            for test in COMPARISONS {
                let cost = self.numbers[a].term.cost + self.numbers[b].term.cost + test.cost;
                atoms.push(Atom {
                    test,
                    operands: [first + a, first + b].map(|it| it as u32),
                    cost,
                });
            }
        }
        atoms.sort_by_key(|atom| atom.cost);
        let (operands, numbers, count) = (&self.operands, &self.numbers, self.sources.count);
        let values = |place: u32| {
            (place as usize)
                .checked_sub(first)
                .map_or_else(|| &operands[place as usize].1.values, |it| &numbers[it].values)
        };
        let (mut kept, mut truths, mut seen) = (vec![], vec![], HashSet::default());
        let last = u64::MAX >> (count.next_multiple_of(64) - count);
        for batch in atoms.chunks(BATCH * BATCH) {
            self.meter.tick((batch.len() * (count / 2 + 30)) as u64)?;
            let parts: Vec<&[Atom]> = batch.chunks(BATCH * 8).collect();
            let all = self.map(&parts, |part| {
                let mut bits = Vec::with_capacity(part.len() * count.div_ceil(64));
                part.iter().for_each(|it| {
                    (it.test.apply)(values(it.operands[0]), values(it.operands[1]), &mut bits)
                });
                vec![bits]
            });
            for (atom, bits) in
                batch.iter().zip(all.iter().flat_map(|it| it.chunks(count.div_ceil(64))))
            {
                // A condition stands for its opposite too.
                let flip = (bits[0] & 1).wrapping_neg();
                let word = |(place, word): (usize, &u64)| {
                    (word ^ flip) & if place + 1 == bits.len() { last } else { u64::MAX }
                };
                let print = bits.iter().enumerate().map(word).fold(0, |print, word| {
                    if (print, word) == (0, 0) { 0 } else { fingerprint((print, word)) }
                });
                if print != 0 && seen.insert(print) {
                    kept.push(*atom);
                    truths.extend(bits);
                }
            }
        }
        Ok((kept, truths))
    }
}

impl Terms {
    pub(super) fn new(
        sources: &Sources,
        reach: Reach,
        is_numeric: bool,
        meter: &Meter,
    ) -> Fallible<Terms> {
        let constant = |value, cost| Number::constant(value, cost, sources.count);
        let mut operands = vec![(Operand::None, constant(0, 0))];
        let own = || sources.constants.iter().copied();
        let mut values: Vec<i32> = (0..=2).chain(own()).collect();
        let mut moduli: Vec<i32> = [3, 4]
            .into_iter()
            .chain(own().flat_map(|it| [it, it + 1]))
            .filter(|it| *it > 2)
            .collect();
        for all in [&mut values, &mut moduli] {
            all.sort_unstable();
            all.dedup();
        }
        operands
            .extend(values.into_iter().map(|it| (Operand::Value, constant(it, u32::from(it > 1)))));
        operands.extend(moduli.into_iter().map(|it| (Operand::Modulus, constant(it, 1))));
        let one = constant(1, 0);
        for (place, variable) in sources.numbers.iter().enumerate() {
            let plus = |other: &Number| {
                let values =
                    variable.values.iter().zip(&other.values).map(|(a, b)| a + b).collect();
                Number { term: Term::new(PLUS, 0, &[&variable.term, &other.term]), values }
            };
            let moduli = [variable.clone(), plus(&one)]
                .into_iter()
                .chain(sources.numbers[..place].iter().map(plus));
            operands.extend(
                moduli
                    .filter(|it| it.values.iter().all(|it| *it > 0))
                    .map(|it| (Operand::Modulus, it)),
            );
            operands
                .extend([Operand::Value, Operand::Variable].map(|kind| (kind, variable.clone())));
        }
        let mut all =
            Enumerator { sources, operands, numbers: vec![], seen: HashSet::default(), meter };
        all.seen.extend((0..=2).map(|value| fingerprint(&constant(value, 0).values)));
        let variable = |it: &Number| Number {
            term: Term { cost: 1, ..it.term.clone() },
            values: it.values.clone(),
        };
        all.keep(
            sources.numbers.iter().map(|it| (fingerprint(&it.values), variable(it))).collect(),
        );
        all.fold_all(reach)?;
        let plain: HashSet<u64> =
            all.numbers.iter().take(reach.compared).map(|it| fingerprint(&it.values)).collect();
        all.combine(reach, is_numeric)?;
        let dearest = all.numbers.iter().take_while(|it| it.term.cost <= reach.tested).enumerate();
        let compared: Vec<usize> = dearest
            .filter(|(_, it)| plain.contains(&fingerprint(&it.values)))
            .map(|it| it.0)
            .collect();
        let (atoms, truths) = all.atoms(reach, &compared)?;
        let numbers = all.operands.into_iter().map(|it| it.1).chain(all.numbers).collect();
        Ok(Terms { numbers, atoms, truths })
    }

    /// An atom as a term, or its opposite.
    pub(super) fn condition(&self, atom: usize, holds: bool) -> Term {
        let Atom { test, operands, .. } = self.atoms[atom];
        let [a, b] = operands.map(|place| &self.numbers[place as usize].term);
        Term::new(test.notations[usize::from(!holds)], test.cost, &[a, b])
    }
}
