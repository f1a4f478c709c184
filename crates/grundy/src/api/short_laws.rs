//! Short descriptions of automata. Each is made into an automaton itself, and is given only if that
//! says what the law says.

use std::collections::BTreeMap;

use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_proof::Formula;
use grundy_proof::logic::Logic;
use grundy_rules::task::{Measure, Task};
use grundy_theory::automata::{Algebra, Automaton, Numeration};

/// A Beatty pair may be wrong at this many heaps, which are then named.
const MAX_EXCEPTIONS: usize = 8;

/// The condition for losing, or else what the values follow from.
pub(super) struct ShortLaw {
    pub(super) words: String,
    pub(super) formula: Option<String>,
}

/// Puts a set of states into words.
type Wording = dyn Fn(&[u32]) -> String;

/// Something that a few states can tell from one number's digits. State 0 is for the number 0.
struct Feature {
    states: u32,
    step: Box<dyn Fn(u32, u32) -> u32>,
    /// What is told, and the condition that it is in one of some states.
    name: String,
    words: Box<Wording>,
}

struct Describer<'a> {
    task: &'a Task,
    law: &'a Automaton,
    exists: Automaton,
    algebra: Algebra<'a>,
}

fn either(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(" or ")
}

/// A count that is kept modulo a number, in the states from 1 on.
fn counter(what: &'static str, modulus: u32, step: impl Fn(u32, u32) -> u32 + 'static) -> Feature {
    let words = move |states: &[u32]| match (modulus, states) {
        (2, [state]) => format!("{what} is {}", ["even", "odd"][*state as usize - 1]),
        _ => format!(
            "{what} is {} modulo {modulus}",
            either(states.iter().map(|it| (it - 1).to_string()))
        ),
    };
    let next = move |state: u32, digit| {
        if state + digit == 0 { 0 } else { 1 + step(state.max(1) - 1, digit) % modulus }
    };
    Feature {
        states: modulus + 1,
        step: Box::new(next),
        name: format!("{what}, modulo {modulus}"),
        words: Box::new(words),
    }
}

fn features(radix: u32) -> Vec<Feature> {
    let last_digits = |length: u32| {
        let kinds = radix.pow(length);
        let spell = move |state: &u32| {
            (0..length).rev().map(|it| ((state - 1) / radix.pow(it) % radix).to_string()).collect()
        };
        let what = if length == 1 {
            "the last digit".to_owned()
        } else {
            format!("the last {length} digits")
        };
        let words =
            move |states: &[u32]| format!("it ends in {}", either(states.iter().map(spell)));
        Feature {
            name: what,
            words: Box::new(words),
            ..counter("", kinds, move |last, digit| last * radix + digit)
        }
    };
    let single_one = Feature {
        states: 3,
        step: Box::new(|sum, digit| (sum + digit).min(2)),
        name: "whether it is a 1 followed by zeros".to_owned(),
        words: Box::new(|states| {
            format!("it is {}a 1 followed by zeros", if states == [1] { "" } else { "not " })
        }),
    };
    let mut all = vec![single_one];
    all.extend((1..=3).filter(|&length| radix <= 10 && radix.pow(length) <= 30).map(last_digits));
    for modulus in 2..=4 {
        all.extend([
            counter("the number of zeros at its end", modulus, |zeros, digit| {
                if digit == 0 { zeros + 1 } else { 0 }
            }),
            counter("the sum of its digits", modulus, |sum, digit| sum + digit),
            counter("the number of its digits", modulus, |length, _| length + 1),
        ]);
    }
    all
}

impl Describer<'_> {
    fn losing(&self) -> Fallible<Automaton> {
        self.algebra.without(&self.exists, self.law)
    }

    fn machine(
        &self,
        tracks: usize,
        states: u32,
        step: impl Fn(u32, u32) -> u32,
        output: impl Fn(u32) -> u32,
    ) -> Fallible<Option<Automaton>> {
        let symbols = (self.algebra.numeration.radix() as u32).pow(tracks as u32);
        let rows: Vec<Vec<u32>> =
            (0..states).map(|state| (0..symbols).map(|it| step(state, it)).collect()).collect();
        self.algebra.import(tracks, &rows, &(0..states).map(output).collect::<Vec<_>>())
    }

    /// The label that goes with each state of a feature, if there is only one.
    fn labels_by(&self, feature: &Feature) -> Fallible<Option<BTreeMap<u32, u32>>> {
        let (algebra, count) = (self.algebra, feature.states + 1);
        let Some(states) = self.machine(1, feature.states, &feature.step, |state| state + 1)?
        else {
            return Ok(None);
        };
        let states = algebra.combine(&states, &self.exists, |state, exists| state * exists)?;
        let pairs = algebra
            .combine(&states, self.law, |state, label| state.min(1) * (state + count * label))?;
        let mut labels = BTreeMap::new();
        let mut pairs = pairs.outputs().iter().filter(|&&pair| pair > 0);
        let is_function = pairs
            .all(|pair| *labels.entry(pair % count - 1).or_insert(pair / count) == pair / count);
        Ok(is_function.then_some(labels))
    }

    fn by_digits(&self) -> Fallible<Option<ShortLaw>> {
        let (name, numeration) = (&self.task.form.program.fields[0].name, self.algebra.numeration);
        for feature in features(numeration.radix() as u32) {
            let Some(labels) = self.labels_by(&feature)? else { continue };
            let losing: Vec<u32> =
                labels.iter().filter(|it| *it.0 > 0 && *it.1 == 0).map(|it| *it.0).collect();
            let zero = if labels.get(&0) == Some(&0) { "is 0, or when it " } else { "" };
            let words = match self.task.measure {
                Measure::Grundy => format!(
                    "the value of {name} in {numeration} digits depends only on {}",
                    feature.name
                ),
                _ if losing.is_empty() => continue,
                _ => format!(
                    "{name} {zero}is positive and, in {numeration} digits, {}",
                    (feature.words)(&losing)
                ),
            };
            return Ok(Some(ShortLaw { words, formula: None }));
        }
        Ok(None)
    }

    /// The law of a game in which a move may take only so much, and that depends on the last one.
    fn by_least_term(&self) -> Fallible<Option<ShortLaw>> {
        let (algebra, radix) = (self.algebra, self.algebra.numeration.radix() as u32);
        // The states are: before the limit's first digit, from there on, and after a digit of the size there.
        let step = |state: u32, symbol: u32| match state.max((symbol / radix).min(1)) {
            1 if !symbol.is_multiple_of(radix) => 2,
            state => state,
        };
        let Some(is_above) = self.machine(2, 3, step, |state| (state < 2).into())? else {
            return Ok(None);
        };
        let names = self.task.form.program.fields.names();
        for size in 0..2 {
            if self.differences(&algebra.rename(&is_above, |track| track ^ size)?)?.is_empty() {
                let (limit, size, numeration) = (names[1 - size], names[size], algebra.numeration);
                let words = format!(
                    "every place value that {size} uses in {numeration} digits is greater than {limit}"
                );
                return Ok(Some(ShortLaw { words, formula: None }));
            }
        }
        Ok(None)
    }

    fn differences(&self, losing: &Automaton) -> Fallible<Automaton> {
        self.algebra.combine(&self.algebra.and(losing, &self.exists)?, &self.losing()?, |a, b| {
            (a != b).into()
        })
    }

    /// The members of a set, if they are few.
    fn few(&self, mut set: Automaton) -> Fallible<Option<Vec<Vec<Int>>>> {
        let mut members = vec![];
        while let Some(member) = self.algebra.least(&set, &[0, 1])? {
            if members.len() == MAX_EXCEPTIONS {
                return Ok(None);
            }
            set = self
                .algebra
                .without(&set, &self.algebra.finite(&[0, 1], std::slice::from_ref(&member))?)?;
            members.push(member);
        }
        Ok(Some(members))
    }

    /// The pairs floor(j α) and floor(j α) + t j, whose two sequences share out the positive numbers.
    fn by_beatty_pair(&self) -> Fallible<Option<ShortLaw>> {
        let (form, meter) = (&self.task.form, self.algebra.meter);
        let Numeration::Metallic(gap) = self.algebra.numeration else { return Ok(None) };
        let (names, gap) = (form.program.fields.names(), i64::from(gap));
        let (both, distance, square) =
            (names.join(", "), format!("abs({})", names.join(" - ")), gap * gap + 4);
        let (formula, mean) = match gap {
            1 => (
                format!("min({both}) == ({distance} + isqrt(5 * ({})**2)) // 2", names.join(" - ")),
                "(1 + sqrt(5)) / 2".to_owned(),
            ),
            2 => (
                format!("{distance} % 2 == 0 and min({both}) == isqrt(2 * ({distance} // 2)**2)"),
                "sqrt(2)".to_owned(),
            ),
            _ => {
                let step = format!("({distance} // {gap})");
                let taken = if gap == 3 { step.clone() } else { format!("{} * {step}", gap - 2) };
                let formula = format!(
                    "{distance} % {gap} == 0 and min({both}) == (isqrt({square} * {step}**2) - {taken}) // 2"
                );
                (formula, format!("(sqrt({square}) - {}) / 2", gap - 2))
            }
        };
        let Ok(Formula { expr, slots, .. }) = Formula::parse(&formula, &form.program, meter) else {
            return Ok(None);
        };
        let mut scope = grundy_rules::lower::Scope::new(slots, meter);
        (0..2).for_each(|slot| scope.set(slot, grundy_rules::lower::Interval::at_least(0)));
        let pairs = Logic::new(self.algebra, scope, slots).condition(&expr)?;
        let Some(exceptions) = self.few(self.differences(&pairs)?)? else { return Ok(None) };
        let apart = if gap == 1 { "j".to_owned() } else { format!("{gap} j") };
        let words = format!(
            "{} are the Beatty pair floor(j x) and floor(j x) + {apart} for some j, in either order, where x = {mean}",
            names.join(" and ")
        );
        if exceptions.is_empty() {
            return Ok(Some(ShortLaw { words, formula: Some(formula) }));
        }
        let heaps: Vec<String> =
            exceptions.iter().map(|it| format!("({}, {})", it[0], it[1])).collect();
        let formula = format!("({formula}) != (({both}) in [{}])", heaps.join(", "));
        Ok(Some(ShortLaw {
            words: format!("{words}; at {} it is the other way round", heaps.join(", ")),
            formula: Some(formula),
        }))
    }
}

pub(super) fn describe(
    law: &Automaton,
    task: &Task,
    meter: &grundy_base::budget::Meter,
) -> Fallible<Option<ShortLaw>> {
    let (form, algebra) = (&task.form, Algebra { numeration: law.numeration(), meter });
    let exists =
        Logic::new(algebra, form.all_heaps(meter), form.library.slots).condition(&form.require)?;
    let describer =
        Describer { task, law, exists: algebra.widened(&exists, 0..form.arity())?, algebra };
    match (form.arity(), task.measure) {
        (1, _) => describer.by_digits(),
        (2, Measure::Outcome) => {
            describer.by_least_term()?.map_or_else(|| describer.by_beatty_pair(), |it| Ok(Some(it)))
        }
        _ => Ok(None),
    }
}
