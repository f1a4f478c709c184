//! Runs a program on generated inputs, and shrinks a failure to the least one that it can find.

use super::Expected;
use super::draft::{Draft, Place, Role, Written};
use super::examiner::{Examiner, Test};
use super::generate::{Distribution, KINDS};
use super::landmarks::boundaries;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};
use grundy_theory::bisect;

/// Shrinking stops after this many runs, or this many that timed out.
const MAX_RUNS: u64 = 900;
const MAX_TIMEOUTS: u64 = 4;
/// In a longer input, only this many numbers are lowered one by one.
const FEW_NUMBERS: usize = 16;

/// How a program failed on an input, in the caller's terms.
pub(crate) trait Failing: Send {
    fn is_timeout(&self) -> bool;
}

/// Runs the program on an input, given the right output.
pub(crate) type Runner<'a, F> = dyn Fn(&str, &Expected) -> Fallible<Option<F>> + Sync + 'a;

pub(crate) struct Stress<'a, 'e, F> {
    pub(crate) examiner: &'a mut Examiner<'e>,
    run: &'a Runner<'a, F>,
    pub(crate) runs: u64,
    /// The runs and the timeouts that shrinking may still have.
    allowance: (u64, u64),
    /// Inputs that are known to pass, or to be no use.
    tried: foldhash::HashSet<String>,
    pub(crate) failure: Option<(Test, F)>,
}

/// The draft without some of the rows or items that a counter counts, in the case at `path`.
fn without(
    draft: &Draft,
    path: &[usize],
    counter: Option<Place>,
    columns: &[(usize, bool)],
    cut: std::ops::Range<usize>,
) -> Draft {
    let mut shorter = draft.clone();
    if let Some((level, place)) = counter {
        let count = &mut path[..level]
            .iter()
            .fold(&mut shorter, |draft, &case| &mut draft.cases[case])
            .values[place];
        count.iter_mut().flatten().for_each(|count| *count = &*count - Int::from(cut.len()));
    }
    let case = path.iter().fold(&mut shorter, |draft, &case| &mut draft.cases[case]);
    fn drain<T>(all: &mut Vec<T>, cut: &std::ops::Range<usize>) {
        all.drain(cut.start.min(all.len())..cut.end.min(all.len()));
    }
    if columns.is_empty() {
        drain(&mut case.cases, &cut);
    }
    for &(place, has_rows) in columns {
        if has_rows {
            drain(&mut case.values[place], &cut)
        } else {
            case.values[place].iter_mut().for_each(|items| drain(items, &cut))
        }
    }
    shorter
}

impl<'a, 'e, F: Failing> Stress<'a, 'e, F> {
    pub(crate) fn new(examiner: &'a mut Examiner<'e>, run: &'a Runner<'a, F>) -> Self {
        examiner.lists_alternatives = true;
        Stress {
            examiner,
            run,
            runs: 0,
            allowance: (MAX_RUNS, MAX_TIMEOUTS),
            tried: Default::default(),
            failure: None,
        }
    }

    /// Runs tests side by side, and keeps the first that fails.
    fn run_all(&mut self, tests: Vec<Test>) -> Fallible<bool> {
        let (run, threads, next) =
            (self.run, self.examiner.meter.threads(), std::sync::atomic::AtomicUsize::new(0));
        let texts: Vec<(&str, &Expected)> =
            tests.iter().map(|test| (test.text(), &test.output)).collect();
        let work = || {
            let mut results = vec![];
            while let place = next.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
                && let Some((input, output)) = texts.get(place)
            {
                results.push((place, run(input, output)));
                // The tests after a failure are not needed.
                if !matches!(results.last(), Some((_, Ok(None)))) {
                    next.store(texts.len(), std::sync::atomic::Ordering::Relaxed);
                }
            }
            results
        };
        let mut results = std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads.min(texts.len()))
                .filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            work()
                .into_iter()
                .chain(helpers.into_iter().filter_map(|helper| helper.join().ok()).flatten())
                .collect::<Vec<_>>()
        });
        results.sort_by_key(|(place, _)| *place);
        self.runs += results.len() as u64;
        self.examiner.meter.report(self.runs, 0);
        let (is_shared, mut results) = (results.len() > 1, results.into_iter().peekable());
        for (place, test) in tests.into_iter().enumerate() {
            let mut result = results
                .next_if(|(ran, _)| *ran == place)
                .map_or_else(|| run(test.text(), &test.output), |(_, result)| result)?;
            if result.as_ref().is_some_and(F::is_timeout) {
                self.allowance.1 = self.allowance.1.saturating_sub(self.failure.is_some().into());
                // A timeout counts only when the program has the machine to itself, and never displaces a wrong answer.
                result = match &self.failure {
                    Some((_, known)) => result.filter(|_| known.is_timeout()),
                    None if is_shared => run(test.text(), &test.output)?,
                    None => result,
                };
            }
            if let Some(failure) = result {
                self.failure = Some((test, failure));
                return Ok(true);
            }
            self.tried.extend((test.input.numbers.len() < 1000).then_some(test.input.text));
        }
        self.examiner.meter.check().map(|()| false)
    }

    /// Looks for a failure, and shrinks it. When the time is up, what has been found stands.
    pub(crate) fn investigate(&mut self, seed: u64) -> Fallible<()> {
        match self.find(seed).and_then(|()| self.shrink(seed)) {
            Err(stop) if matches!(*stop, Stop::Time) && self.runs > 0 => Ok(()),
            Ok(()) if self.runs == 0 => Err(self.examiner.nothing_valid()),
            finished => finished,
        }
    }

    fn find(&mut self, seed: u64) -> Fallible<()> {
        let batch = 2 * self.examiner.meter.threads();
        for kind in KINDS {
            let (mut inputs, mut taken) =
                (self.examiner.inputs(kind, seed)?.into_iter().peekable(), 0);
            while inputs.peek().is_some() {
                let is_packed = self.examiner.levels.len() > 1
                    && kind != Distribution::Largest
                    && (kind != Distribution::Smallest || taken > 12);
                let mut tests = vec![];
                for input in inputs.by_ref().take(if is_packed { 200 } else { batch }) {
                    tests.extend(self.examiner.tests_of(input, kind)?);
                    taken += 1;
                }
                tests.retain(|test| !self.tried.contains(test.text()));
                let tests = if is_packed { self.examiner.packed(tests)? } else { tests };
                if self.run_all(tests)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn least(&self) -> Option<Written> {
        self.failure.as_ref().map(|(test, _)| test.input.clone())
    }

    /// Tries inputs in order, and says whether one of them has become the least failure.
    fn improve(&mut self, inputs: impl IntoIterator<Item = Written>) -> Fallible<bool> {
        let mut inputs = inputs.into_iter();
        while self.allowance.0 > 0 && self.allowance.1 > 0 {
            let Some((least, failure)) = &self.failure else { break };
            let batch = if failure.is_timeout() { 1 } else { self.examiner.meter.threads() };
            let is_new = |input: &Written| {
                input.order(&least.input).is_lt() && !self.tried.contains(&input.text)
            };
            let chosen: Vec<Written> = inputs.by_ref().filter(is_new).take(batch).collect();
            if chosen.is_empty() {
                break;
            }
            self.allowance.0 = self.allowance.0.saturating_sub(chosen.len() as u64);
            let tests = chosen
                .into_iter()
                .filter_map(|input| self.examiner.answer(input).transpose())
                .collect::<Fallible<Vec<_>>>()?;
            if self.run_all(tests)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn improve_drafts(&mut self, drafts: impl IntoIterator<Item = Draft>) -> Fallible<bool> {
        let inputs = drafts
            .into_iter()
            .filter_map(|draft| self.examiner.rewrite(&draft).transpose())
            .collect::<Fallible<Vec<_>>>()?;
        self.improve(inputs)
    }

    /// Cuts out halves, quarters and so on of one list: the cases after `path`, or some columns there.
    fn cut(
        &mut self,
        path: &[usize],
        counter: Option<Place>,
        columns: &[(usize, bool)],
    ) -> Fallible<()> {
        let length = |input: &Written| {
            let case = path.iter().try_fold(&input.draft, |draft, &case| draft.cases.get(case))?;
            match columns.first() {
                None => Some(case.cases.len()),
                Some(&(place, true)) => Some(case.values.get(place)?.len()),
                Some(&(place, false)) => Some(case.values.get(place)?.first()?.len()),
            }
        };
        let mut size = usize::MAX;
        while let Some((least, length)) = self
            .least()
            .and_then(|least| Some((length(&least)?, least)))
            .map(|(length, least)| (least, length))
        {
            size = size.min(length.div_ceil(2));
            if size == 0 || length > 16 * size.max(2) {
                break;
            }
            let mut is_shorter = false;
            for start in (0..length).step_by(size).rev() {
                is_shorter = is_shorter
                    || self.improve_drafts([without(
                        &least.draft,
                        path,
                        counter,
                        columns,
                        start..length.min(start + size),
                    )])?;
            }
            size = if is_shorter { size } else { size / 2 };
        }
        Ok(())
    }

    fn cut_all(&mut self, path: Vec<usize>) -> Fallible<()> {
        let level = self.examiner.levels[path.len()].clone();
        let lists = level
            .columns
            .iter()
            .enumerate()
            .filter(|(_, column)| column.is_list || column.has_rows);
        for (place, column) in lists.clone() {
            let counted = lists.clone().filter(|&(other, it)| {
                other == place || (it.counter.is_some() && it.counter == column.counter)
            });
            let columns: Vec<(usize, bool)> =
                counted.map(|(place, column)| (place, column.has_rows)).collect();
            if columns[0].0 == place {
                self.cut(&path, column.counter, &columns)?;
            }
        }
        if path.len() + 1 < self.examiner.levels.len() {
            self.cut(&path, level.counter, &[])?;
            (0..4).try_for_each(|case| self.cut_all([&path[..], &[case]].concat()))?;
        }
        Ok(())
    }

    /// The least failure with `change` made to each of its numbers that is no count, by their places.
    fn changed(&self, mut change: impl FnMut(usize, &Int) -> Int) -> Draft {
        let (mut draft, mut place) = (self.least().map(|least| least.draft).unwrap_or_default(), 0);
        draft.each(0, &mut |(level, field), number| {
            if matches!(
                self.examiner.levels[level].columns[field].role,
                Role::Size | Role::Parameter
            ) {
                (*number, place) = (change(place, number), place + 1);
            }
        });
        draft
    }

    fn free_numbers(&self) -> Vec<Int> {
        let mut numbers = vec![];
        self.changed(|_, number| {
            numbers.push(number.clone());
            number.clone()
        });
        numbers
    }

    /// Lowers the numbers at some places together: to the small ones and the boundaries, then by bisection.
    fn lower(&mut self, places: &[usize], likely: &[Int]) -> Fallible<()> {
        let Some(number) =
            places.first().and_then(|&place| self.free_numbers().get(place).cloned())
        else {
            return Ok(());
        };
        let sign = if number.is_negative() { -1 } else { 1 };
        let at = |this: &Self, size: &Int| {
            this.changed(
                |place, old| if places.contains(&place) { size * sign } else { old.clone() },
            )
        };
        let is_timeout = self.failure.as_ref().is_some_and(|(_, failure)| failure.is_timeout());
        let drafts: Vec<Draft> = likely
            .iter()
            .filter(|size| **size < number.abs() && !is_timeout)
            .map(|size| at(self, size))
            .collect();
        if !self.improve_drafts(drafts)? {
            bisect(Int::from(-1), number.abs(), |size| {
                self.improve_drafts([at(self, size)]).map(|fails| !fails)
            })?;
            // What fails for one residue or parity need not fail just below.
            let number = self.free_numbers().get(places[0]).map(Int::abs).unwrap_or_default();
            let near = [3, 5, 7]
                .map(|divisor| number.div_floor(&divisor.into()))
                .into_iter()
                .chain([4, 3, 2].map(|step| &number - step));
            self.improve_drafts(
                near.filter(Int::is_positive).map(|size| at(self, &size)).collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }

    fn shrink(&mut self, seed: u64) -> Fallible<()> {
        let meter = self.examiner.meter;
        let mut generated = None;
        while let Some(before) = self.least() {
            self.cut_all(vec![])?;
            let Some(least) = self.least() else { break };
            if least.numbers.len() > FEW_NUMBERS {
                self.improve_drafts([
                    self.changed(|_, _| Int::ZERO),
                    self.changed(|_, number| number.abs().root(2)),
                    self.changed(|_, number| number.shr(1)),
                ])?;
            }
            // A shorter input may fail only with larger numbers, which no step from here would reach.
            if generated.is_none() {
                let mut all =
                    [Distribution::Smallest, Distribution::Boundaries, Distribution::Edges]
                        .map(|kind| self.examiner.inputs(kind, seed))
                        .into_iter()
                        .collect::<Fallible<Vec<_>>>()?
                        .concat();
                all.retain(|input| input.numbers.len() < least.numbers.len());
                all.sort_by(Written::order);
                generated = Some(self.improve(all.into_iter().take(250))?);
            }
            let mut likely = boundaries(
                self.examiner.session.solver(&least.params, meter)?,
                &least.largest(),
                meter,
            )?;
            likely.truncate(40);
            likely.extend((0..8).map(Int::from));
            likely.extend(
                [16, 31, 32, 53, 63, 64]
                    .into_iter()
                    .flat_map(|bits| [Int::ONE.shl(bits) - 1, Int::ONE.shl(bits)]),
            );
            likely.sort_unstable();
            for place in 0..self.free_numbers().len().min(FEW_NUMBERS) {
                let numbers = self.free_numbers();
                let equal: Vec<usize> = (place..numbers.len())
                    .filter(|&other| numbers[other] == numbers[place])
                    .collect();
                if equal.len() > 1 {
                    self.lower(&equal, &likely)?;
                }
                self.lower(&[place], &likely)?;
            }
            let numbers = self.free_numbers();
            let pairs = (0..numbers.len().min(8))
                .flat_map(|second| (0..second).map(move |first| (first, second)));
            let mut drafts = vec![];
            for (first, second) in pairs {
                let (a, b) = (&numbers[first], &numbers[second]);
                let common = a.min(b) - 1;
                for (a, b) in [
                    (b.clone(), a.clone()),
                    (a - &common, b - &common),
                    (a.shr(1), b.shr(1)),
                    (a - 1, b - 1),
                    (a - 1, b + 1),
                    (a + 1, b - 1),
                ] {
                    drafts.push(self.changed(|place, old| {
                        if place == first {
                            a.clone()
                        } else if place == second {
                            b.clone()
                        } else {
                            old.clone()
                        }
                    }));
                }
            }
            self.improve_drafts(drafts)?;
            if let Some(least) = self.least().filter(|least| least.text == before.text) {
                // Where few inputs come before it, they are all tried.
                let earlier = self.examiner.all_within(
                    &|first| (least.largest() - first.abs()).max(Int::ZERO),
                    least.numbers.len(),
                    600,
                )?;
                if !self.improve(earlier.unwrap_or_default())? {
                    break;
                }
            }
        }
        Ok(())
    }
}
