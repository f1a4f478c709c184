//! Learns a condition that tells two sets of examples apart, from tests that are sets of examples.

use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;

const MAX_CLAUSES: usize = 5;
const MAX_TESTS: usize = 3;
/// How many unfinished clauses are carried on at each length.
const BEAM: usize = 12;

/// A bit for each example.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Examples(Vec<u64>);

impl Examples {
    pub(super) fn such(count: usize, test: impl Fn(usize) -> bool) -> Examples {
        let word = |first: usize| {
            (first..count.min(first + 64))
                .fold(0, |word, it| word | u64::from(test(it)) << (it % 64))
        };
        Examples((0..count).step_by(64).map(word).collect())
    }

    pub(super) fn and(&self, other: &Examples) -> Examples {
        Examples(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    pub(super) fn without(&self, other: &Examples) -> Examples {
        Examples(self.0.iter().zip(&other.0).map(|(a, b)| a & !b).collect())
    }

    pub(super) fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    fn shared(&self, other: &Examples) -> usize {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones() as usize).sum()
    }

    pub(super) fn places(&self) -> impl Iterator<Item = usize> {
        (0..64 * self.0.len()).filter(|place| self.0[place / 64] >> (place % 64) & 1 == 1)
    }
}

pub(super) struct Test {
    pub(super) text: String,
    pub(super) opposite: String,
    pub(super) passing: Examples,
    /// The number that must be at least 2 for the test to have a value.
    pub(super) needs_factor: Option<usize>,
}

/// Tests that are joined by `and`, and the examples of each kind that pass them.
#[derive(Clone)]
struct Clause<'a> {
    tests: Vec<&'a Test>,
    wanted: Examples,
    unwanted: Examples,
}

impl<'a> Clause<'a> {
    fn length(&self) -> usize {
        self.tests.iter().map(|test| test.text.len() + 5).sum()
    }

    fn with(&self, test: &'a Test) -> Clause<'a> {
        Clause {
            tests: [&self.tests[..], &[test]].concat(),
            wanted: self.wanted.and(&test.passing),
            unwanted: self.unwanted.and(&test.passing),
        }
    }
}

/// The clause that the most wanted examples pass and no unwanted one, and of those the shortest.
fn best_clause<'a>(
    tests: &[&'a Test],
    wanted: &Examples,
    unwanted: &Examples,
    meter: &Meter,
) -> Fallible<Option<Clause<'a>>> {
    let mut open =
        vec![Clause { tests: vec![], wanted: wanted.clone(), unwanted: unwanted.clone() }];
    let (mut best, all) = (None::<Clause>, (wanted.count() + unwanted.count()) as f64);
    let merit = |count: usize, length: usize| (count, std::cmp::Reverse(length));
    for _ in 0..MAX_TESTS {
        let mut longer = vec![];
        for clause in &open {
            meter.tick((tests.len() * (10 + 2 * wanted.0.len())) as u64)?;
            let (before, length) = (clause.unwanted.count(), clause.length());
            let mut to_beat = best.as_ref().map(|it| merit(it.wanted.count(), it.length()));
            for &test in tests {
                let good = clause.wanted.shared(&test.passing);
                let own = merit(good, length + test.text.len() + 5);
                if good == 0 || Some(own) <= to_beat {
                    continue;
                }
                match clause.unwanted.shared(&test.passing) {
                    0 => (best, to_beat) = (Some(clause.with(test)), Some(own)),
                    // The information gain of Quinlan's FOIL, less a little for a long test.
                    bad if bad < before => {
                        let purity =
                            good as f64 / (good + bad) as f64 * all / wanted.count() as f64;
                        longer.push((
                            good as f64 * purity.ln() / (200 + own.1.0) as f64,
                            clause,
                            test,
                        ));
                    }
                    _ => {}
                }
            }
        }
        longer.sort_by(|a, b| b.0.total_cmp(&a.0));
        open = longer.into_iter().take(BEAM).map(|(_, clause, test)| clause.with(test)).collect();
    }
    Ok(best)
}

/// Clauses that between them hold on every wanted example, and on no unwanted one.
fn cover<'a>(
    tests: &[&'a Test],
    wanted: &Examples,
    unwanted: &Examples,
    meter: &Meter,
) -> Fallible<Option<Vec<Vec<&'a Test>>>> {
    let (mut clauses, mut open) = (vec![], wanted.clone());
    while open.count() > 0 {
        let Some(clause) = best_clause(tests, &open, unwanted, meter)? else { return Ok(None) };
        open = open.without(&clause.wanted);
        clauses.push(clause.tests);
        // At this rate the clauses would not suffice, and they are fitting noise.
        if open.count() > clause.wanted.count() * (MAX_CLAUSES - clauses.len()) {
            return Ok(None);
        }
    }
    Ok(Some(clauses))
}

/// A condition that holds on every wanted example, and on no unwanted one.
pub(super) fn separate(
    tests: &[&Test],
    wanted: &Examples,
    unwanted: &Examples,
    meter: &Meter,
) -> Fallible<Option<String>> {
    if wanted.count() == 0 || unwanted.count() == 0 {
        return Ok(Some((unwanted.count() == 0).to_string()));
    }
    let text = |clauses: Vec<Vec<&Test>>, is_negated: bool| {
        let (inner, outer) = if is_negated { (" or ", " and ") } else { (" and ", " or ") };
        let clause = |tests: &Vec<&Test>| {
            let texts = tests.iter().map(|it| if is_negated { &*it.opposite } else { &*it.text });
            let text = Vec::from_iter(texts).join(inner);
            if tests.len() > 1 && clauses.len() > 1 { format!("({text})") } else { text }
        };
        Vec::from_iter(clauses.iter().map(clause)).join(outer)
    };
    let direct = cover(tests, wanted, unwanted, meter)?.map(|clauses| text(clauses, false));
    let opposite = cover(tests, unwanted, wanted, meter)?.map(|clauses| text(clauses, true));
    Ok(direct.into_iter().chain(opposite).min_by_key(String::len))
}
