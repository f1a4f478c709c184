//! Learns a formula in the terms of number theory: the condition for losing, or the Grundy value.
//!
//! ```text
//! terms       what can be said of a number: its prime factors, their exponents, and so on
//! conditions  an `or` of short `and`s of tests on those, which tells two sets of heaps apart
//! ```
//!
//! A value is a term plus a constant, or a choice among a few such.

mod conditions;
mod terms;

use super::{Kind, Sample};
use conditions::{Examples, Test, separate};
use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, Stop};
use grundy_proof::{Formula, Labelling};
use grundy_rules::lower::{Form, Stage};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Expr, ListOp, Node, Op, Player};
use grundy_theory::periods::MISSING;
use terms::{Term, Vocabulary};

/// How far the examples go, for heaps of one, two and three numbers.
const EXTENTS: [usize; 3] = [4096, 56, 14];
/// How many choices a value may have, and how many terms are tried for each.
const MAX_CHOICES: usize = 3;
const TERMS_PER_CHOICE: usize = 2;
/// A longer formula has most likely learned its examples by heart.
const MAX_LENGTH: usize = 200;

/// One way to propose a law.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Learner {
    Plain(Kind),
    Arithmetic,
}

impl Learner {
    /// A labelling for each player that fits the sample's small heaps.
    pub(crate) fn learn(
        self,
        task: &Task,
        sample: &Sample,
        meter: &Meter,
    ) -> Fallible<Option<Vec<Labelling>>> {
        let of_player =
            |&player: &Player| Ok(learn(task, sample, player, meter)?.map(Labelling::Formula));
        match self {
            Learner::Plain(kind) => kind.learn(task, sample, meter),
            Learner::Arithmetic => task.form.players().iter().map(of_player).collect(),
        }
    }
}

fn exprs(form: &Form) -> impl Iterator<Item = &Expr> {
    let endings = form.endings.iter().map(|ending| &ending.condition);
    form.rules.iter().flat_map(|rule| rule.exprs()).chain(endings).chain([&form.require])
}

/// Whether the rules ask about divisors or primes.
pub(crate) fn suits(form: &Form) -> bool {
    let mut is_arithmetic = |expr: &Expr| match &expr.node {
        Node::Op(Op::Mod | Op::Gcd | Op::Lcm, both) => both.iter().all(|it| it.as_int().is_none()),
        Node::Op(op, _) => matches!(op, Op::IsPrime | Op::Valuation | Op::PrimeCount),
        Node::List(op, _) => {
            matches!(op, ListOp::Divisors | ListOp::PrimeFactors | ListOp::Exponents)
        }
        _ => false,
    };
    let over_divisors = |stage: &Stage| matches!(stage, Stage::Range(it) if it.divides.is_some());
    !form.program.fields.has_lists()
        && form.arity() <= EXTENTS.len()
        && (form.rules.iter().flat_map(|rule| &rule.stages).any(over_divisors)
            || exprs(form).any(|expr| expr.any(&mut is_arithmetic)))
}

/// The rules' constants from 2 on, which are the likeliest moduli and thresholds.
fn constants(form: &Form) -> Vec<i64> {
    let mut all = vec![];
    for expr in exprs(form) {
        expr.any(&mut |expr| {
            all.extend(
                expr.as_int().and_then(|it| it.abs().to_i64()).filter(|it| (2..1000).contains(it)),
            );
            false
        });
    }
    all.sort_unstable();
    all.dedup();
    all.truncate(6);
    all
}

/// A formula for values, and the examples that it gets right.
struct Fit {
    text: String,
    right: Examples,
    is_choice: bool,
}

/// The terms and tests that may be used, and the labels that they are to give.
struct Search<'a> {
    terms: Vec<&'a Term>,
    tests: Vec<&'a Test>,
    labels: &'a [i64],
    meter: &'a Meter,
}

impl Search<'_> {
    /// The condition for losing on some examples.
    fn losing(&self, examples: &Examples) -> Fallible<Option<String>> {
        let lost = Examples::such(self.labels.len(), |it| self.labels[it] == 0).and(examples);
        separate(&self.tests, &lost, &examples.without(&lost), self.meter)
    }

    /// The terms plus a constant that get the most of some examples right, the simplest first.
    fn best_terms(&self, examples: &Examples) -> Fallible<Vec<(usize, &Term, i64)>> {
        let places: Vec<usize> = examples.places().collect();
        let mut found = vec![];
        for &term in &self.terms {
            self.meter.tick(4 * places.len() as u64)?;
            let excess = |place: usize| self.labels[place] - term.values[place];
            let mut amounts =
                [37, 62, 83, 99].map(|it| excess(places[places.len() * it / 100])).to_vec();
            amounts.sort_unstable();
            amounts.dedup();
            let count = |amount: i64| places.iter().filter(|&&it| excess(it) == amount).count();
            let counts = amounts.into_iter().map(|amount| (count(amount), term, amount));
            found.extend(counts.max_by_key(|(count, ..)| *count));
        }
        let merit = |&(count, term, amount): &(usize, &Term, i64)| {
            (std::cmp::Reverse(count), term.plus(amount).len())
        };
        found.sort_by_cached_key(merit);
        found.dedup_by_key(|(count, ..)| *count);
        found.retain(|(count, ..)| 4 * count >= places.len());
        found.truncate(TERMS_PER_CHOICE);
        Ok(found)
    }

    /// The value on some examples, of which there is at least one.
    fn value(&self, examples: &Examples, choices: usize) -> Fallible<Option<Fit>> {
        let mut best: Option<Fit> = None;
        for (_, term, amount) in self.best_terms(examples)? {
            let right =
                Examples::such(self.labels.len(), |it| self.labels[it] == term.values[it] + amount);
            let (text, rest) = (term.plus(amount), examples.without(&right));
            if rest.count() == 0 {
                return Ok(Some(Fit { text, right, is_choice: false }));
            }
            let Some(fewer) = choices.checked_sub(1) else { break };
            let Some(other) = self.value(&rest, fewer)? else { continue };
            // Where both are right, the condition may say anything.
            let needed = examples.without(&other.right);
            let simpler = if needed.count() > 0 { self.value(&needed, 0)? } else { None };
            let simpler = simpler.filter(|it| it.text.len() < text.len());
            let (text, rest) = match simpler {
                Some(fit) => (fit.text, examples.without(&fit.right)),
                None => (text, rest),
            };
            let (first, second, wanted, unwanted) = match other.is_choice {
                true => (&text, &other.text, &needed, &rest),
                false => (&other.text, &text, &rest, &needed),
            };
            let Some(condition) = separate(&self.tests, wanted, unwanted, self.meter)? else {
                continue;
            };
            let text = format!("{first} if {condition} else {second}");
            if best.as_ref().is_none_or(|best| text.len() < best.text.len()) {
                best = Some(Fit { text, right: examples.clone(), is_choice: true });
            }
        }
        Ok(best)
    }

    fn formula(&self, examples: &Examples, measure: Measure) -> Fallible<Option<String>> {
        match measure {
            Measure::Outcome => self.losing(examples),
            _ if examples.count() == 0 => Ok(Some("0".to_owned())),
            _ => Ok(self.value(examples, MAX_CHOICES)?.map(|fit| fit.text)),
        }
    }
}

/// A formula with a case of its own for where the number `name` is 0 or 1.
fn guarded(name: &str, small: &str, large: &str, measure: Measure) -> String {
    let bracketed = |text: &str, word: &str| match text.contains(word) {
        true => format!("({text})"),
        false => text.to_owned(),
    };
    match (measure, small) {
        (Measure::Outcome, "true") => format!("{name} < 2 or {large}"),
        (Measure::Outcome, "false") => format!("{name} >= 2 and {}", bracketed(large, " or ")),
        _ => format!("{} if {name} < 2 else {large}", bracketed(small, " if ")),
    }
}

fn learn(task: &Task, sample: &Sample, player: Player, meter: &Meter) -> Fallible<Option<Formula>> {
    let (program, labels) = (&task.form.program, sample.labels(player));
    let names: Vec<&str> = program.fields.names();
    let Some(&extent) = EXTENTS.get(names.len() - 1) else { return Ok(None) };
    let cells: Vec<usize> =
        sample.cells_below(extent).filter(|&it| labels[it] != MISSING).collect();
    let number =
        |axis| cells.iter().map(|&it| sample.numbers(it).nth(axis).unwrap_or(0) as i64).collect();
    let numbers: Vec<Vec<i64>> = (0..names.len()).map(number).collect();
    let labels: Vec<i64> = cells.iter().map(|&cell| labels[cell].into()).collect();
    let Vocabulary { terms, tests } =
        Vocabulary::new(&names, &numbers, &constants(&task.form), meter)?;
    // Terms such as the least prime factor may be used only for the number that is known to have one.
    let search = |factored: Option<usize>| {
        let is_defined = |needs: Option<usize>| needs.is_none() || needs == factored;
        Search {
            terms: terms.iter().filter(|it| is_defined(it.needs_factor)).collect(),
            tests: tests.iter().filter(|it| is_defined(it.needs_factor)).collect(),
            labels: &labels,
            meter,
        }
    };
    let all = Examples::such(labels.len(), |_| true);
    let mut texts = Vec::from_iter(search(None).formula(&all, task.measure)?);
    for (axis, name) in names.iter().enumerate() {
        let small = Examples::such(labels.len(), |it| numbers[axis][it] < 2);
        if texts.iter().all(|text| text.len() > 40)
            && let Some(large) = search(Some(axis)).formula(&all.without(&small), task.measure)?
            && let Some(small) = search(None).formula(&small, task.measure)?
        {
            texts.push(guarded(name, &small, &large, task.measure));
        }
    }
    let text = texts.into_iter().min_by_key(String::len).filter(|text| text.len() <= MAX_LENGTH);
    match text.map(|text| Formula::parse(&text, program, meter)).transpose() {
        // A heap's number may have taken the name that a formula gives to an exponent.
        Err(stop) if matches!(*stop, Stop::Fault(_) | Stop::Declined(_)) => {
            meter.check().map(|()| None)
        }
        formula => formula,
    }
}
