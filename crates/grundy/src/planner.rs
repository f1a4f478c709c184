//! Shares one budget among the methods.
//!
//! Methods that cannot tell what they will cost take turns that double in length, so none can spend
//! it all. One that names a price runs once the others have spent a fraction of that price. Time is
//! counted across questions, so many cheap searches in the end pay for a table or a proof.

use std::sync::Arc;

use crate::methods::{Found, GUESS, Listed, METHODS, Method, SEARCH, Share, guess};
use crate::proof::induction::Theorem;
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault, Stop};
use grundy_rules::lower::Form;
use grundy_rules::shape::Shape;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::Player;
use grundy_tables::table::Table;
use grundy_theory::periods::Sequence;

const FIRST_TURN: Ticks = 20_000;

/// A price this low is paid at once.
const CHEAP: Ticks = 100_000;

/// Where a guess is allowed, it comes before an exact method with a higher price.
const QUICK: Ticks = 200 * MILLISECOND;
/// A fault that was met at a heap which may be unreachable waits this long for an answer without it.
const GRACE: Ticks = 200 * MILLISECOND;

pub(crate) struct Entry {
    pub(crate) listed: &'static Listed,
    pub(crate) measure: Measure,
    pub(crate) method: Option<Box<dyn Method>>,
    /// Why it last gave up.
    pub(crate) reason: Option<String>,
    spent: Ticks,
    /// What counts against it in taking turns: less than `spent` if it has been answering.
    share: Ticks,
    pub(crate) has_answered: bool,
}

/// Which methods may take part, and how.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    OneHeap,
    /// Every heap up to this one, which are about this many.
    AllBelow(u64),
}

pub(crate) struct Planner {
    pub(crate) form: Arc<Form>,
    pub(crate) shape: Shape,
    forced: Option<&'static str>,
    allow_guess: bool,
    pub(crate) entries: Vec<Entry>,
    /// The entry that answered last, and is asked first.
    recent: usize,
}

/// An entry's part in one question.
struct Runner {
    entry: usize,
    price: Option<Ticks>,
}

/// Why a question is still open.
#[derive(Default)]
struct Setbacks {
    memory: bool,
    fault: Option<(Box<Stop>, Ticks)>,
}

fn as_measure(label: Int, wanted: Measure) -> Int {
    if wanted == Measure::Outcome { label.min(Int::ONE) } else { label }
}

impl Planner {
    pub(crate) fn new(
        form: Form,
        forced: Option<&'static str>,
        allow_guess: bool,
        meter: &Meter,
    ) -> Planner {
        Planner {
            shape: Shape::of(&form, meter),
            form: Arc::new(form),
            forced,
            allow_guess,
            entries: vec![],
            recent: 0,
        }
    }

    pub(crate) fn task(&self, measure: Measure) -> Task {
        Task { form: self.form.clone(), shape: self.shape.clone(), measure }
    }

    pub(crate) fn allows(&self, name: &str) -> bool {
        self.forced.is_none_or(|forced| forced == name)
    }

    /// The method that gave the last answer.
    pub(crate) fn recent(&self) -> Option<&'static str> {
        self.entries
            .get(self.recent)
            .filter(|entry| entry.has_answered)
            .map(|entry| entry.listed.name)
    }

    pub(crate) fn has_guessed(&self) -> bool {
        self.entries.iter().any(|entry| entry.has_answered && entry.listed.name == GUESS)
    }

    fn start(&self, listed: &Listed, task: &Task, meter: &Meter) -> Fallible<Box<dyn Method>> {
        if listed.name == GUESS && self.allow_guess {
            guess::start_answering(task, meter)
        } else {
            (listed.start)(task, meter)
        }
    }

    /// Starts the methods for a measure, unless they are running.
    pub(crate) fn open(&mut self, measure: Measure, meter: &Meter) -> Fallible<()> {
        if self.entries.iter().any(|entry| entry.measure == measure) {
            return Ok(());
        }
        // A meter of its own: a method must not decline for good because a slice ran out.
        let (task, unhurried) = (self.task(measure), meter.unsliced());
        for listed in METHODS {
            if self.allows(listed.name) {
                let (method, reason) =
                    match self.start(listed, &task, &unhurried).map_err(|stop| *stop) {
                        Ok(method) => (Some(method), None),
                        Err(Stop::Declined(reason)) => (None, Some(reason)),
                        Err(other) => return Err(Box::new(other)),
                    };
                self.entries.push(Entry {
                    listed,
                    measure,
                    method,
                    reason,
                    spent: 0,
                    share: listed.delay * listed.weight,
                    has_answered: false,
                });
            }
        }
        Ok(())
    }

    /// The running methods whose labels tell this measure.
    fn informed(&self, wanted: Measure) -> impl Iterator<Item = &(dyn Method + 'static)> {
        let entries = self
            .entries
            .iter()
            .filter(move |entry| entry.measure == wanted || wanted == Measure::Outcome);
        entries.filter_map(|entry| entry.method.as_deref())
    }

    /// A law that covers this heap and all with a smaller first number.
    pub(crate) fn sequence(
        &self,
        wanted: Measure,
        heap: &[Int],
        player: Player,
    ) -> Option<&Sequence> {
        self.informed(wanted)
            .filter_map(|method| method.sequence(heap, player))
            .find(|sequence| sequence.covers(&heap[0]))
    }

    pub(crate) fn table(&self, wanted: Measure) -> Option<&Table> {
        self.informed(wanted).filter_map(Method::table).max_by_key(|table| table.filled())
    }

    pub(crate) fn shares(&self, wanted: Measure, low: &Int, high: &Int) -> Option<Vec<Share>> {
        let entries = self.entries.iter().filter(|entry| entry.measure == wanted);
        entries
            .filter_map(|entry| entry.method.as_ref())
            .find_map(|method| method.shares(low, high))
    }

    /// A law for all heaps that has been proved by induction, and what its labels say.
    pub(crate) fn theorem(&self, wanted: Measure) -> Option<&Theorem> {
        self.informed(wanted).find_map(Method::theorem)
    }

    /// Visits a heap's options that have a label, if some method can find them without trying each.
    pub(crate) fn each_option(
        &mut self,
        wanted: Measure,
        from: (&[Int], Player),
        label: &Int,
        meter: &Meter,
        found: &mut Found,
    ) -> Fallible<bool> {
        for entry in self
            .entries
            .iter_mut()
            .filter(|entry| entry.measure == wanted || wanted == Measure::Outcome)
        {
            let Some(method) = &mut entry.method else { continue };
            match method.each_option(from, label, meter, found) {
                Ok(false) => {}
                Err(stop) if matches!(*stop, Stop::Declined(_)) => {}
                listed => return listed,
            }
        }
        Ok(false)
    }

    #[inline]
    pub(crate) fn known(&mut self, wanted: Measure, heap: &[Int], player: Player) -> Option<Int> {
        let ask = |entry: &Entry| {
            let serves = entry.measure == wanted || wanted == Measure::Outcome;
            entry.method.as_ref().filter(|_| serves)?.known(heap, player)
        };
        if let Some(label) = self.entries.get(self.recent).and_then(ask) {
            return Some(as_measure(label, wanted));
        }
        let (place, label) = self
            .entries
            .iter()
            .enumerate()
            .find_map(|(place, entry)| Some((place, ask(entry)?)))?;
        (self.recent, self.entries[place].has_answered) = (place, true);
        Some(as_measure(label, wanted))
    }

    pub(crate) fn label(
        &mut self,
        wanted: Measure,
        heap: &[Int],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Int> {
        if let Some(label) = self.known(wanted, heap, player) {
            return Ok(label);
        }
        match self.compete(wanted, heap, player, Scope::OneHeap, meter)? {
            Some(label) => Ok(as_measure(label, wanted)),
            None => Err(self.out_of_reach(
                Fault::new("out of reach: no method can answer this")
                    .help("try a smaller question"),
                wanted,
            )),
        }
    }

    /// Lets the methods take turns until one has the label; `None` if they all give up.
    pub(crate) fn compete(
        &mut self,
        wanted: Measure,
        heap: &[Int],
        player: Player,
        scope: Scope,
        meter: &Meter,
    ) -> Fallible<Option<Int>> {
        let mut setbacks = Setbacks::default();
        let mut runners = self.line_up(wanted, heap, scope, &mut setbacks, meter)?;
        let started = meter.spent();
        while let Some((place, turn)) = self.next_turn(&runners, scope) {
            let is_overdue = match (&setbacks.fault, scope) {
                (Some((_, since)), _) => meter.spent() > since + GRACE,
                // A law is worth a short search; after that, the heaps are better done one by one.
                (_, Scope::AllBelow(heaps))
                    if runners.iter().all(|runner| runner.price.is_none()) =>
                {
                    let effort: Ticks =
                        runners.iter().map(|runner| self.entries[runner.entry].spent).sum();
                    effort.max(meter.spent() - started)
                        > heaps.saturating_mul(50).clamp(MILLISECOND, 1000 * MILLISECOND)
                        && self.forced.is_none()
                }
                _ => false,
            };
            if is_overdue {
                break;
            }
            let (entry, before) = (&mut self.entries[runners[place].entry], meter.spent());
            let Some(method) = &mut entry.method else { break };
            let result = meter.slice(turn, || sincerely(method.work(heap, player, meter), meter));
            let used = meter.spent() - before;
            entry.spent += used;
            entry.share += used / if result.is_ok() { 8 } else { 1 };
            match result {
                Ok(label) => {
                    (entry.has_answered, entry.reason, self.recent) =
                        (true, None, runners[place].entry);
                    return Ok(Some(label));
                }
                Err(stop) if matches!(*stop, Stop::Slice) => {
                    meter.check().map_err(|stop| self.explained(stop, wanted))?;
                    // A method that names the price 0 claims to be the quickest at any size.
                    let doubled = |price: Ticks| price.max(used).saturating_mul(2 * price.min(1));
                    runners[place].price = runners[place].price.map(doubled);
                }
                Err(stop) => {
                    let entry = runners.remove(place).entry;
                    let exhausted = matches!(*stop, Stop::Memory);
                    self.retire(entry, stop, &mut setbacks, meter)
                        .map_err(|stop| self.explained(stop, wanted))?;
                    if exhausted {
                        self.restart(entry, meter);
                    }
                }
            }
        }
        match setbacks {
            Setbacks { fault: Some((fault, _)), .. } => Err(fault),
            Setbacks { memory: true, .. } => Err(self.out_of_reach(Fault::out_of_memory(), wanted)),
            _ => Ok(None),
        }
    }

    fn line_up(
        &mut self,
        wanted: Measure,
        heap: &[Int],
        scope: Scope,
        setbacks: &mut Setbacks,
        meter: &Meter,
    ) -> Fallible<Vec<Runner>> {
        // Where heaps split, one heap's outcome rests on the values of others.
        let through_values =
            wanted == Measure::Outcome && self.shape.splits && self.form.has_values();
        self.open(wanted, meter)?;
        if through_values {
            self.open(Measure::Grundy, meter)?;
        }
        let mut runners = vec![];
        for place in 0..self.entries.len() {
            let entry = &mut self.entries[place];
            let takes_part = entry.measure == wanted || through_values;
            let method = entry
                .method
                .as_mut()
                .filter(|method| takes_part && (scope == Scope::OneHeap || method.serves_ranges()));
            let Some(method) = method else { continue };
            match method.price(heap, meter) {
                Ok(price) => runners.push(Runner { entry: place, price }),
                Err(stop) if matches!(*stop, Stop::Memory) && scope == Scope::OneHeap => {
                    entry.reason = Some("it would not fit in memory".to_owned())
                }
                Err(stop) => self.retire(place, stop, setbacks, meter)?,
            }
        }
        Ok(runners)
    }

    /// Whose turn it is, and for how long.
    fn next_turn(&self, runners: &[Runner], scope: Scope) -> Option<(usize, Ticks)> {
        let unpriced = || {
            runners
                .iter()
                .enumerate()
                .filter(|(_, runner)| runner.price.is_none())
                .map(|(place, runner)| (place, &self.entries[runner.entry]))
        };
        let effort: Ticks = unpriced().map(|(_, entry)| entry.spent).sum();
        let patience = if scope == Scope::OneHeap { 6 } else { 40 };
        let cheapest = runners
            .iter()
            .enumerate()
            .filter_map(|(place, runner)| Some((place, runner.price?)))
            .min_by_key(|&(_, price)| price);
        let may_guess = self.allow_guess && unpriced().any(|(_, entry)| entry.listed.name == GUESS);
        let most = if may_guess { QUICK } else { Ticks::MAX };
        let affordable = |&(_, price): &(usize, Ticks)| {
            price <= (CHEAP + effort * patience).min(most) || unpriced().next().is_none()
        };
        if let Some((place, price)) = cheapest.filter(affordable) {
            return Some((place, price.saturating_mul(8).saturating_add(20 * CHEAP)));
        }
        let (place, entry) =
            unpriced().min_by_key(|(_, entry)| entry.share / entry.listed.weight)?;
        let used = entry.share - entry.listed.delay * entry.listed.weight;
        Some((
            place,
            (used / 2)
                .max(FIRST_TURN * entry.listed.weight)
                .max(entry.listed.delay.min(MILLISECOND)),
        ))
    }

    /// Notes why a method is out of this question, or passes on a stop that ends the question.
    fn retire(
        &mut self,
        place: usize,
        stop: Box<Stop>,
        setbacks: &mut Setbacks,
        meter: &Meter,
    ) -> Fallible<()> {
        let entry = &mut self.entries[place];
        entry.reason = Some(match *stop {
            Stop::Declined(reason) => reason,
            Stop::Memory => {
                setbacks.memory = true;
                let progress = entry
                    .method
                    .as_ref()
                    .filter(|_| entry.spent > 0)
                    .map(|method| format!("; it {}", method.report()));
                format!("it would not fit in memory{}", progress.unwrap_or_default())
            }
            Stop::Fault(ref fault) | Stop::Unreachable(ref fault)
                if entry.listed.name != SEARCH =>
            {
                let reason = fault.message.clone();
                setbacks.fault.get_or_insert((stop, meter.spent()));
                reason
            }
            Stop::Time => return Err(setbacks.fault.take().map_or(stop, |(fault, _)| fault)),
            _ => return Err(stop),
        });
        Ok(())
    }

    /// Frees what a method holds, for the others to use.
    fn restart(&mut self, place: usize, meter: &Meter) {
        self.entries[place].method = None;
        let task = self.task(self.entries[place].measure);
        self.entries[place].method =
            self.start(self.entries[place].listed, &task, &meter.unsliced()).ok();
    }

    fn explained(&self, stop: Box<Stop>, wanted: Measure) -> Box<Stop> {
        if let Stop::Time = *stop { self.out_of_reach(Fault::out_of_time(), wanted) } else { stop }
    }

    /// Adds how far each method got.
    fn out_of_reach(&self, fault: Fault, wanted: Measure) -> Box<Stop> {
        let relevant = |entry: &&Entry| entry.measure == wanted || entry.spent > 0;
        Box::new(Stop::Spent(
            self.entries
                .iter()
                .filter(relevant)
                .fold(fault, |fault, entry| fault.note(entry.describe())),
        ))
    }
}

impl Entry {
    pub(crate) fn describe(&self) -> String {
        let what = if self.measure == Measure::Grundy { "values" } else { "outcomes" };
        let detail = match (&self.reason, &self.method) {
            (Some(reason), _) if !self.has_answered => format!("declined: {reason}"),
            (_, Some(method)) if self.has_answered => format!("answered: {}", method.report()),
            (_, Some(method)) if self.spent > 0 => format!("did not answer: {}", method.report()),
            _ => "did not get a turn".to_owned(),
        };
        format!("{} ({what}) {detail}", self.listed.name)
    }

    /// Gives the method a turn at finding a law; true once it has one or has given up.
    pub(crate) fn seek_law(
        &mut self,
        heap: &[Int],
        limit: Option<&Int>,
        turn: Ticks,
        meter: &Meter,
    ) -> Fallible<bool> {
        let (Some(method), before) = (&mut self.method, meter.spent()) else { return Ok(true) };
        let sought = meter.slice(turn, || sincerely(method.seek_law(heap, limit, meter), meter));
        self.spent += meter.spent() - before;
        self.reason = match sought.map_err(|stop| *stop) {
            Ok(()) => None,
            Err(Stop::Slice) => return meter.check().map(|()| false),
            Err(Stop::Declined(reason)) => Some(reason),
            Err(Stop::Memory) => Some("it would not fit in memory".to_owned()),
            Err(other) => return Err(Box::new(other)),
        };
        Ok(true)
    }
}

/// An analysis that ran out of time may decline for that reason alone, and is then told to wait.
fn sincerely<T>(result: Fallible<T>, meter: &Meter) -> Fallible<T> {
    result.or_else(|stop| {
        if let Stop::Declined(_) = *stop { meter.tick(0).and(Err(stop)) } else { Err(stop) }
    })
}
