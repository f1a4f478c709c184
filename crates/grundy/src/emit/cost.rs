//! Estimates of a program's time and memory on the largest input, and warnings about them.
//!
//! They are rough, and only warnings and the choice among right programs rest on them.

use super::Language;
use super::plan::{ProgramPlan, Technique, Workload};
use super::snippet::{MAX_STORED, ValueKind};
use grundy_rules::lower::Interval;

/// What contests usually allow.
const CONTEST_SECONDS: f64 = 2.0;
const CONTEST_MEGABYTES: f64 = 256.0;
/// Stands for the length of a list that play makes, where it has no known bound.
const USUAL_LENGTH: f64 = 100.0;

/// Something that a program does many times.
#[derive(Clone, Copy)]
pub(super) enum Work {
    /// An arithmetic operation, a comparison or one round of a loop.
    Operation,
    /// An item that a library function copies or looks at.
    Item,
    /// A comparison in a sort or a binary search.
    Comparison,
    /// A number that is read or printed.
    Word,
    /// A call, or a new list.
    Call,
    /// A heap that is looked up in a search that has a cell for each.
    Cell,
    /// A heap that is looked up among those that a search remembers.
    Lookup,
}

impl Work {
    /// For optimised C++ and Rust, and for CPython.
    pub(super) fn nanoseconds(self, language: Language) -> f64 {
        let (compiled, python) = match self {
            Work::Operation => (0.4, 20.0),
            Work::Item => (1.0, 15.0),
            Work::Comparison => (4.0, 20.0),
            Work::Word => (60.0, 200.0),
            Work::Call => (4.0, 100.0),
            Work::Cell => (12.0, 500.0),
            Work::Lookup => (300.0, 900.0),
        };
        language.pick(compiled, python, compiled)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub(super) nanoseconds: f64,
    pub(super) bytes: f64,
}

/// Adds up the cost of a program while it is being written.
#[derive(Clone)]
pub(super) struct Tally {
    /// How often the code that is being written runs.
    pub(super) rounds: f64,
    pub(super) nanoseconds: f64,
    /// How many words are read.
    pub(super) words: f64,
    /// How often `label` and `options` are called. Their own work is not in `nanoseconds`.
    pub(super) labels: f64,
    pub(super) listings: f64,
    /// The memory of the lists that are read, and of the largest that is built.
    pub(super) read_bytes: f64,
    pub(super) built_bytes: f64,
}

impl Tally {
    pub(super) const START: Tally = Tally {
        rounds: 1.0,
        nanoseconds: 0.0,
        words: 0.0,
        labels: 0.0,
        listings: 0.0,
        read_bytes: 0.0,
        built_bytes: 0.0,
    };

    /// Counts all that has been added since `before` this many times.
    pub(super) fn repeat_since(&mut self, before: &Tally, times: f64) {
        let repeated = |now: f64, before: f64| before + (now - before) * times;
        self.nanoseconds = repeated(self.nanoseconds, before.nanoseconds);
        self.words = repeated(self.words, before.words);
        self.labels = repeated(self.labels, before.labels);
        self.listings = repeated(self.listings, before.listings);
    }

    pub(super) fn total(&self, language: Language) -> Cost {
        // Python keeps the whole input as a list of words, and Rust as a text.
        let input = self.words * language.pick(0.0, 70.0, 10.0);
        Cost { nanoseconds: self.nanoseconds, bytes: input + self.read_bytes + self.built_bytes }
    }
}

/// What one run of each of a plan's functions takes.
pub(super) struct LabelCost<'a> {
    pub(super) plan: &'a ProgramPlan,
    pub(super) fields: &'a [ValueKind],
    /// Of a law's `label`, or else of `work_out`.
    pub(super) label: Tally,
    pub(super) options: Tally,
}

impl LabelCost<'_> {
    fn bytes_per_heap(&self, language: Language) -> f64 {
        let key: f64 = self.fields.iter().map(|field| field.bytes(language)).sum();
        let entry = key + language.pick(64.0, 150.0, 40.0);
        match &self.plan.technique {
            // A table grows by doubling.
            Technique::Table { .. } => language.pick(8.0, 12.0, 8.0),
            Technique::Intervals { is_dense: true, .. } => language.pick(16.0, 50.0, 16.0),
            Technique::Intervals { .. } => entry - key,
            Technique::Search => entry,
            Technique::Retrograde => 3.0 * entry + 8.0 * self.label.labels,
            _ => 0.0,
        }
    }

    /// For a whole program, whose main part takes `main` on an input of this many games.
    pub(super) fn total(&self, main: &Tally, games: u64, language: Language) -> Cost {
        let questions = main.labels + main.listings * self.options.labels;
        let call = Work::Call.nanoseconds(language);
        // A heap of half the largest size stands for all of a table's.
        let share = if self.plan.technique.plays() { 0.5 } else { 1.0 };
        let each = self.label.nanoseconds * share + call;
        let (nanoseconds, heaps) = match self.plan.workload {
            Workload::PerQuestion(heaps) => (questions * heaps * each, heaps),
            Workload::PerGame(heaps) => (games as f64 * heaps * each, heaps),
            Workload::Rehearsed(effort) => {
                (effort.ticks as f64 * language.pick(0.5, 3.0, 0.5), effort.remembered as f64)
            }
        };
        let own = main.total(language);
        Cost {
            nanoseconds: own.nanoseconds
                + nanoseconds
                + questions * call
                + main.listings * self.options.nanoseconds,
            bytes: own.bytes + self.label.built_bytes + heaps * self.bytes_per_heap(language),
        }
    }
}

/// The most that a count can be.
pub(super) fn most(count: &Interval) -> f64 {
    match count.high() {
        Some(high) if *high != MAX_STORED => high.saturating_u64() as f64,
        _ => USUAL_LENGTH,
    }
}

impl ValueKind {
    /// How many numbers a value holds at most.
    pub(super) fn numbers(&self) -> f64 {
        match self {
            ValueKind::List(item, length) => most(length) * item.numbers().max(1.0),
            ValueKind::Tuple(parts) => parts.iter().map(ValueKind::numbers).sum(),
            _ => 1.0,
        }
    }

    pub(super) fn bytes(&self, language: Language) -> f64 {
        let list = language.pick(40.0, 72.0, 40.0);
        match self {
            ValueKind::List(item, length) => list + most(length) * item.bytes(language),
            ValueKind::Tuple(parts) => parts.iter().map(|part| part.bytes(language)).sum(),
            // Python shares its small numbers.
            ValueKind::Int(range) if !range.within(-5, 256) => language.pick(8.0, 40.0, 8.0),
            _ => 8.0,
        }
    }
}

/// A positive number to one significant digit.
fn roughly(number: f64) -> f64 {
    let unit = 10_f64.powi(number.log10().floor().max(0.0) as i32);
    (number / unit).round().max(1.0) * unit
}

impl Cost {
    pub(super) fn seconds(self) -> f64 {
        self.nanoseconds / 1e9
    }

    /// What a contest would not allow.
    pub(super) fn warnings(self, language: Language) -> Vec<String> {
        let (seconds, megabytes) = (self.seconds(), self.bytes / 1e6);
        let time = match seconds {
            ..120.0 => format!("{} seconds", roughly(seconds)),
            ..7200.0 => format!("{} minutes", roughly(seconds / 60.0)),
            ..172_800.0 => format!("{} hours", roughly(seconds / 3600.0)),
            _ => "days".to_owned(),
        };
        let advice = language.pick("", "; C++ or Rust would be far quicker", "");
        let slow = (seconds > CONTEST_SECONDS).then(|| {
            format!(
                "the program may take {time} on the largest input, where contests usually allow {CONTEST_SECONDS} seconds{advice}"
            )
        });
        let large = (megabytes > CONTEST_MEGABYTES).then(|| {
            format!(
                "the program may need {} MB on the largest input, where contests usually allow {CONTEST_MEGABYTES} MB",
                roughly(megabytes)
            )
        });
        slow.into_iter().chain(large).collect()
    }
}
