//! Runs the program on tests, side by side, and finds the first that it fails.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use foldhash::HashSet;

use super::coverage::Passed;
use crate::Attempt;
use crate::contest::inputs::Written;
use crate::contest::packing::Pack;
use crate::contest::{Examiner, Expected, Test};
use grundy_base::platform::Instant;
use grundy_base::stop::{Fallible, Stop};

/// Runs the program on an input.
pub(crate) type Run<'a> = dyn Fn(&str) -> Fallible<Attempt> + Sync + 'a;

pub(super) struct Failure {
    pub(super) test: Test,
    pub(super) attempt: Attempt,
}

impl Failure {
    pub(super) fn is_timeout(&self) -> bool {
        matches!(self.attempt, Attempt::TimedOut)
    }
}

enum Verdict {
    Passed,
    Declined,
    Failed(Attempt),
}

/// Where the right output is out of reach, only a crash or a timeout fails.
fn verdict(run: &Run, input: &str, expected: Option<&Expected>) -> Fallible<Verdict> {
    Ok(match run(input)? {
        Attempt::Declined => Verdict::Declined,
        Attempt::Printed(got) if expected.is_none_or(|it| it.accepts(&got)) => Verdict::Passed,
        Attempt::Flooded(_) if expected.is_none() => Verdict::Passed,
        attempt => Verdict::Failed(attempt),
    })
}

pub(super) struct Trials<'a> {
    run: &'a Run<'a>,
    deadline: Option<Instant>,
    pub(super) runs: u64,
    pub(super) timeouts: u64,
    /// The time that has been spent waiting for the program.
    pub(super) waited: Duration,
    /// Whether a timeout beside other runs is to be confirmed by a run on its own.
    pub(super) confirms_timeouts: bool,
    tried: HashSet<u64>,
    pub(super) passed: Passed,
    /// How many inputs the program was not run on after all, and the least size of those.
    pub(super) declined: u64,
    pub(super) least_declined_size: Option<u64>,
}

impl<'a> Trials<'a> {
    pub(super) fn new(run: &'a Run<'a>, examiner: &Examiner) -> Trials<'a> {
        Trials {
            run,
            deadline: examiner.shares.deadline(),
            runs: 0,
            timeouts: 0,
            waited: Duration::ZERO,
            confirms_timeouts: true,
            tried: HashSet::default(),
            passed: Passed::default(),
            declined: 0,
            least_declined_size: None,
        }
    }

    pub(super) fn has_tried(&self, input: &Written) -> bool {
        self.tried.contains(&input.fingerprint())
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The verdicts on the first tests, up to a failure. No run starts after the deadline.
    fn side_by_side(&mut self, tests: &[&Test], threads: usize) -> Fallible<Vec<Verdict>> {
        let (started, next) = (Instant::now(), AtomicUsize::new(0));
        let jobs: Vec<_> = tests.iter().map(|test| (test.text(), test.output.as_ref())).collect();
        let (run, deadline) = (self.run, self.deadline);
        let work = || {
            let mut results = vec![];
            while deadline.is_none_or(|deadline| Instant::now() < deadline)
                && let place = next.fetch_add(1, Ordering::Relaxed)
                && let Some(&(input, expected)) = jobs.get(place)
            {
                let result = verdict(run, input, expected);
                if matches!(result, Ok(Verdict::Failed(_)) | Err(_)) {
                    next.store(jobs.len(), Ordering::Relaxed);
                }
                results.push((place, result));
            }
            results
        };
        let mut results = std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads.min(jobs.len()))
                .filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            let mut results = work();
            for helper in helpers {
                results
                    .extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            results
        });
        results.sort_by_key(|(place, _)| *place);
        let verdicts =
            results.into_iter().map(|(_, result)| result).collect::<Fallible<Vec<_>>>()?;
        self.runs += verdicts.iter().filter(|it| !matches!(it, Verdict::Declined)).count() as u64;
        let is_timeout = |it: &&Verdict| matches!(it, Verdict::Failed(Attempt::TimedOut));
        self.timeouts += verdicts.iter().filter(is_timeout).count() as u64;
        self.waited += started.elapsed();
        Ok(verdicts)
    }

    /// The first of some tests that the program fails. With `may_pack`, small ones share a run.
    pub(super) fn try_all(
        &mut self,
        mut tests: Vec<Test>,
        may_pack: bool,
        examiner: &mut Examiner,
    ) -> Fallible<Option<Failure>> {
        let mut fresh = HashSet::default();
        tests.retain(|test| {
            let is_new = !self.has_tried(&test.input) && fresh.insert(test.input.fingerprint());
            self.passed.note_size(test.input.size.filter(|_| !is_new));
            is_new
        });
        let mut packs = match may_pack {
            true => examiner.pack(tests)?,
            false => tests.into_iter().map(|whole| Pack { whole, members: vec![] }).collect(),
        };
        while !packs.is_empty() {
            let threads = examiner.meter.threads();
            let wholes: Vec<&Test> = packs.iter().map(|pack| &pack.whole).collect();
            let verdicts = self.side_by_side(&wholes, threads)?;
            examiner.meter.report(self.runs, 0);
            if verdicts.is_empty() {
                return Err(Box::new(Stop::Time));
            }
            let is_shared = threads > 1 && verdicts.len() > 1;
            for (pack, mut verdict) in packs.drain(..verdicts.len()).zip(verdicts) {
                let is_doubtful =
                    matches!(verdict, Verdict::Failed(Attempt::TimedOut)) && is_shared;
                if is_doubtful && self.confirms_timeouts {
                    verdict = self.side_by_side(&[&pack.whole], 1)?.pop().unwrap_or(verdict);
                }
                match verdict {
                    Verdict::Failed(attempt) => return self.culprit(pack, attempt).map(Some),
                    verdict => self.note(pack, matches!(verdict, Verdict::Passed), examiner),
                }
            }
        }
        Ok(None)
    }

    fn note(&mut self, Pack { whole, members }: Pack, has_passed: bool, examiner: &Examiner) {
        let tests = if members.is_empty() { std::slice::from_ref(&whole) } else { &members };
        for test in tests.iter().filter(|test| test.is_answered()) {
            if has_passed {
                self.passed.note(&test.input, examiner);
            } else {
                self.declined += 1;
                self.least_declined_size =
                    self.least_declined_size.into_iter().chain(test.input.size).min();
            }
        }
        if has_passed && !members.is_empty() {
            self.passed.note_extents(&whole.input, examiner);
        }
        // A declined input is no proof of anything, so the enumeration must still meet it.
        self.tried.extend(tests.iter().filter(|_| has_passed).map(|test| test.input.fingerprint()));
    }

    /// A wrong output points to the member at fault, which most often fails alone too.
    fn culprit(&mut self, Pack { whole, members }: Pack, attempt: Attempt) -> Fallible<Failure> {
        if let (Attempt::Printed(got), false) = (&attempt, self.is_late()) {
            let pairs = whole.answer().lines().zip(got.lines());
            let mut right =
                pairs.take_while(|(a, b)| a.split_whitespace().eq(b.split_whitespace())).count();
            let is_beyond = |test: &Test| {
                let rest = right.checked_sub(test.answer().lines().count());
                right = rest.unwrap_or(0);
                rest.is_none()
            };
            if let Some(test) = members.into_iter().find(is_beyond)
                && let Some(Verdict::Failed(attempt @ Attempt::Printed(_))) =
                    self.side_by_side(&[&test], 1)?.pop()
            {
                return Ok(Failure { test, attempt });
            }
        }
        Ok(Failure { test: whole, attempt })
    }
}
