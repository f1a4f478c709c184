//! Shrinks a failure: to fewer cases and items, and then to smaller numbers.
//!
//! Those steps are few, and are always taken. They may end where no single step helps and a smaller
//! failure is still to be had. The search for one is open-ended, so it gets a short time.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;

use super::trials::{Failure, Trials};
use crate::Attempt;
use crate::contest::effort::Effort;
use crate::contest::inputs::{BySize, Draft, FieldId, Written};
use crate::contest::sources::Extreme;
use crate::contest::{Examiner, Test};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_theory::bisect;

/// Shrinking stops after this many runs, or this many that timed out. The rest bound its loops.
const MAX_RUNS: u64 = 6000;
const MAX_TIMEOUTS: u64 = 4;
const MAX_BISECTIONS: usize = 4;
const MAX_PASSES: usize = 48;
/// The open-ended search stops once it has waited this long for the program without a gain.
const PATIENCE: Duration = Duration::from_secs(2);
/// It looks at this many steps of the enumeration, and this many short inputs with large numbers.
const MAX_EARLIER: usize = 4000;
const MAX_SHORTER: usize = 400;
/// In a longer input, only this many numbers are lowered one by one.
const FEW_NUMBERS: usize = 24;
/// Every number up to this is tried in place of a larger one, and every step up to this below it.
const SMALL: i64 = 8;
const NEAR: i64 = 12;

/// A list that can lose items: the cases of a level, or fields that one count governs.
struct Counted {
    /// The cases that lead to it.
    path: Vec<usize>,
    counter: Option<FieldId>,
    /// None for the cases.
    fields: Vec<FieldId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lowering {
    ToSmall,
    ToAny,
}

struct Shrinker<'a, 'e, 't> {
    least: &'a mut Failure,
    examiner: &'a mut Examiner<'e>,
    trials: &'a mut Trials<'t>,
    /// The runs and the timeouts at which shrinking stops.
    last_run: u64,
    last_timeout: u64,
    /// In the open-ended search, the time of waiting at which it stops.
    last_wait: Option<Duration>,
}

pub(super) fn shrink(
    least: &mut Failure,
    examiner: &mut Examiner,
    trials: &mut Trials,
    mut random: Rng,
) -> Fallible<()> {
    trials.confirms_timeouts = false;
    let (last_run, last_timeout) = (trials.runs + MAX_RUNS, trials.timeouts + MAX_TIMEOUTS);
    let mut shrinker =
        Shrinker { least, examiner, trials, last_run, last_timeout, last_wait: None };
    let mut extremes = None;
    for pass in 0..MAX_PASSES {
        let before = shrinker.input().fingerprint();
        shrinker.cut_all(vec![])?;
        // Large numbers take many runs to lower, so there should be as few as can be by then.
        shrinker.for_at_most(3 * PATIENCE, |it| it.try_shorter(&mut extremes, &mut random))?;
        shrinker.change_all_numbers()?;
        shrinker.lower_each(Lowering::ToSmall)?;
        if shrinker.input().fingerprint() != before {
            continue;
        }
        // Where failures are scattered, each pass may gain a little without end.
        let time = if pass < MAX_PASSES / 4 { Duration::MAX } else { PATIENCE };
        shrinker.for_at_most(time, |it| it.lower_each(Lowering::ToAny).map(|()| true))?;
        if shrinker.input().fingerprint() == before
            && !shrinker.for_at_most(PATIENCE, |it| {
                Ok(it.trade_an_item()? || it.try_earlier()? || it.change_pairs()?)
            })?
        {
            break;
        }
    }
    if !shrinker.least.test.is_answered()
        && let Some(test) = shrinker.examiner.answer(shrinker.input().clone(), Effort::Patient)?
    {
        shrinker.least.test = test;
    }
    Ok(())
}

fn drain<T>(all: &mut Vec<T>, cut: &Range<usize>) {
    all.drain(cut.start.min(all.len())..cut.end.min(all.len()));
}

fn case_at<'a>(draft: &'a mut Draft, path: &[usize]) -> &'a mut Draft {
    path.iter().fold(draft, |draft, &case| &mut draft.cases[case])
}

impl Shrinker<'_, '_, '_> {
    fn input(&self) -> &Written {
        &self.least.test.input
    }

    fn may_go_on(&self) -> bool {
        self.trials.runs < self.last_run
            && self.trials.timeouts < self.last_timeout
            && self.last_wait.is_none_or(|last| self.trials.waited < last)
    }

    /// Takes an open-ended step, which may wait this long for the program.
    fn for_at_most(
        &mut self,
        time: Duration,
        step: impl FnOnce(&mut Self) -> Fallible<bool>,
    ) -> Fallible<bool> {
        self.last_wait = self.trials.waited.checked_add(time);
        let has_gained = step(self);
        self.last_wait = None;
        has_gained
    }

    /// The test of an input that would be a gain, unless it is known to pass.
    fn test(&mut self, input: Written) -> Fallible<Option<Test>> {
        if input.order(self.input()).is_ge() || self.trials.has_tried(&input) {
            return Ok(None);
        }
        let needs_answer = matches!(self.least.attempt, Attempt::Printed(_) | Attempt::Flooded(_));
        let effort =
            if needs_answer && self.last_wait.is_none() { Effort::Full } else { Effort::Brief };
        Ok(self.examiner.answer(input, effort)?.filter(|test| test.is_answered() || !needs_answer))
    }

    /// Tries inputs in order, and says whether one of them has become the least failure.
    fn improve<T>(
        &mut self,
        candidates: impl IntoIterator<Item = T>,
        mut write: impl FnMut(T, &mut Examiner) -> Fallible<Option<Written>>,
    ) -> Fallible<bool> {
        let mut candidates = candidates.into_iter().peekable();
        // Only a wrong output tells which of many cases is at fault.
        let may_pack = matches!(self.least.attempt, Attempt::Printed(_))
            && self.input().draft.cases.len() == 1
            && self.last_wait.is_some();
        let room = if may_pack { self.examiner.room_for_cases().min(200) } else { 1 };
        let batch = if self.least.is_timeout() { 1 } else { room * self.examiner.meter.threads() };
        while self.may_go_on() && candidates.peek().is_some() {
            let mut tests = vec![];
            while tests.len() < batch
                && let Some(candidate) = candidates.next()
            {
                if let Some(input) = write(candidate, self.examiner)? {
                    tests.extend(self.test(input)?);
                }
            }
            // A timeout never displaces another failure.
            if let Some(failure) = self.trials.try_all(tests, may_pack, self.examiner)?
                && failure.test.input.order(self.input()).is_lt()
                && (!failure.is_timeout() || self.least.is_timeout())
            {
                *self.least = failure;
                return Ok(true);
            }
        }
        self.examiner.meter.check().map(|()| false)
    }

    fn improve_drafts(&mut self, drafts: impl IntoIterator<Item = Draft>) -> Fallible<bool> {
        self.improve(drafts, |draft, examiner| examiner.rewrite(&draft))
    }

    fn length(&self, list: &Counted) -> usize {
        let case =
            list.path.iter().try_fold(&self.input().draft, |draft, &case| draft.cases.get(case));
        let length = |case: &Draft, id: FieldId| match self.examiner.layout.columns[id].has_rows() {
            true => case.values[id].len(),
            false => case.values[id].first().map_or(0, Vec::len),
        };
        case.map_or(0, |case| {
            list.fields.iter().map(|&id| length(case, id)).max().unwrap_or(case.cases.len())
        })
    }

    /// Cuts out halves, quarters and so on of a list.
    fn cut(&mut self, list: &Counted) -> Fallible<()> {
        let mut size = usize::MAX;
        loop {
            let (length, draft) = (self.length(list), self.input().draft.clone());
            size = size.min(length.div_ceil(2));
            if size == 0 || length > 16 * size.max(2) {
                return Ok(());
            }
            let cuts = (0..length).step_by(size).rev().map(|start| start..length.min(start + size));
            let variants = cuts.flat_map(|cut| (0..3).map(move |variant| (cut.clone(), variant)));
            let is_shorter = self.improve(variants, |(cut, variant), examiner| {
                without(&draft, list, &cut, variant, examiner)
                    .map_or(Ok(None), |it| examiner.rewrite(&it))
            })?;
            size = if is_shorter { size } else { size / 2 };
        }
    }

    fn cut_all(&mut self, path: Vec<usize>) -> Fallible<()> {
        let layout = &self.examiner.layout;
        let (level, mut lists) = (&layout.levels[path.len()], Vec::<Counted>::new());
        let has_cases = path.len() + 1 < layout.levels.len();
        if has_cases {
            lists.push(Counted { path: path.clone(), counter: level.counter, fields: vec![] });
        }
        for id in level.fields.clone().filter(|&id| !layout.columns[id].is_number()) {
            let counter = layout.columns[id].counter;
            match lists.iter_mut().find(|it| it.counter == counter && !it.fields.is_empty()) {
                Some(list) if counter.is_some() => list.fields.push(id),
                _ => lists.push(Counted { path: path.clone(), counter, fields: vec![id] }),
            }
        }
        lists.iter().try_for_each(|list| self.cut(list))?;
        (0..4)
            .filter(|_| has_cases)
            .try_for_each(|case| self.cut_all([&path[..], &[case]].concat()))
    }

    /// The numbers that can be lowered, field by field, and the failure with others in their places.
    fn numbers(&self) -> (Vec<Int>, impl Fn(&[Int]) -> Draft + use<>) {
        let (mut draft, mut numbers) = (self.input().draft.clone(), vec![]);
        // A count that `cut` does not follow, such as that of a grid's columns, is lowered like any number.
        let layout = &self.examiner.layout;
        let counters = layout
            .columns
            .iter()
            .map(|it| it.counter)
            .chain(layout.levels.iter().map(|it| it.counter));
        let counters: Vec<FieldId> = counters.flatten().collect();
        draft.each_number(&mut |id, number| {
            numbers.extend((!counters.contains(&id)).then(|| number.clone()))
        });
        let with = move |numbers: &[Int]| {
            let (mut draft, mut numbers) = (draft.clone(), numbers.iter());
            draft.each_number(&mut |id, number| {
                if !counters.contains(&id) {
                    *number = numbers.next().cloned().unwrap_or_default();
                }
            });
            draft
        };
        (numbers, with)
    }

    /// Changes that reach many numbers at once.
    fn change_all_numbers(&mut self) -> Fallible<()> {
        loop {
            let ((numbers, with), mut sorted) = (self.numbers(), self.input().draft.clone());
            sorted
                .each_field(&mut |_, rows| rows.iter_mut().for_each(|items| items.sort_unstable()));
            let mut values = numbers.clone();
            values.sort_unstable();
            values.dedup();
            let changes: [&dyn Fn(&Int) -> Int; 4] = [
                &|_| Int::ZERO,
                &|number| (values.partition_point(|other| other < number) + 1).into(),
                &|number| number.abs().root(2),
                &|number| number.shr(1),
            ];
            let changes = changes.into_iter().filter(|_| numbers.len() > 2);
            let changed =
                changes.map(|change| with(&numbers.iter().map(change).collect::<Vec<_>>()));
            if !self.improve_drafts(changed.chain([sorted]))? {
                return Ok(());
            }
        }
    }

    fn lower_each(&mut self, lowering: Lowering) -> Fallible<()> {
        let (input, mut likely) =
            (self.input().clone(), Vec::from_iter((0..=SMALL).map(Int::from)));
        if lowering == Lowering::ToAny && input.largest > 4 * SMALL {
            likely.extend(self.examiner.boundaries(&input, &input.largest)?.into_iter().take(48));
            let powers = (4..input.largest.bits().min(130)).map(|bits| Int::ONE.shl(bits));
            likely.extend(powers.flat_map(|power| [&power - 1, power]));
        }
        likely.sort_unstable();
        likely.dedup();
        for place in 0..FEW_NUMBERS {
            let (numbers, _) = self.numbers();
            let equal: Vec<usize> =
                (place..numbers.len()).filter(|&other| numbers[other] == numbers[place]).collect();
            if equal.len() > 1 {
                self.lower(&equal, &likely, lowering)?;
            }
            self.lower(&[place], &likely, lowering)?;
        }
        Ok(())
    }

    /// Lowers the numbers at some places together: to the likely sizes, and then by bisection.
    fn lower(&mut self, places: &[usize], likely: &[Int], lowering: Lowering) -> Fallible<()> {
        let (numbers, with) = self.numbers();
        let Some(number) = numbers.get(places[0]) else { return Ok(()) };
        let at = |size: &Int| {
            let mut numbers = numbers.clone();
            let number = if number.is_negative() { -size } else { size.clone() };
            places.iter().for_each(|&place| numbers[place] = number.clone());
            with(&numbers)
        };
        let current =
            |this: &Self| this.numbers().0.get(places[0]).map(Int::abs).unwrap_or_default();
        if !self.least.is_timeout() {
            self.improve_drafts(likely.iter().filter(|size| **size < number.abs()).map(at))?;
        }
        let mut stride = Int::ONE;
        for _ in 0..MAX_BISECTIONS {
            let size = current(self);
            if lowering == Lowering::ToSmall || size <= SMALL {
                break;
            }
            // What fails at a number and some way below it may well fail at each such step.
            bisect(Int::ZERO, size.div_floor(&stride) + 1, |steps| {
                self.improve_drafts([at(&(&size - steps * &stride))])
            })?;
            let size = current(self);
            let below = (2..=NEAR).map(|step| &size - step).filter(|it| *it > SMALL);
            let parts = [2, 3, 5, 7].map(|divisor| size.div_floor(&divisor.into()));
            if !self.improve_drafts(parts.into_iter().chain(below).map(|size| at(&size)))? {
                break;
            }
            stride =
                Some(&size - current(self)).filter(|it| *it > 0 && *it <= NEAR).unwrap_or(Int::ONE);
        }
        Ok(())
    }

    /// A shorter input may fail only with larger numbers, which no step from here would reach.
    fn try_shorter(
        &mut self,
        extremes: &mut Option<Vec<Written>>,
        random: &mut Rng,
    ) -> Fallible<bool> {
        if self.input().largest <= 4 * SMALL && self.input().numbers.len() <= FEW_NUMBERS {
            return Ok(false);
        }
        // One item may fail alone where no list that keeps it beside some of the others does.
        let (layout, draft) = (&self.examiner.layout, &self.input().draft);
        let lists = layout.ids().filter(|&id| layout.columns[id].is_sequence());
        let alone = lists.flat_map(|id| {
            let items = draft.rows(layout, id).concat();
            let some = items.iter().step_by(items.len().div_ceil(SMALL as usize).max(1));
            some.map(|item| draft.with_list(layout, id, vec![item.clone()])).collect::<Vec<_>>()
        });
        let alone: Vec<Draft> = alone.collect();
        self.improve_drafts(alone)?;
        if extremes.is_none() {
            let kinds =
                [Extreme::Boundaries, Extreme::Edges].map(|it| it.inputs(self.examiner, random));
            let mut all = kinds.into_iter().collect::<Fallible<Vec<_>>>()?.concat();
            all.sort_by(Written::order);
            *extremes = Some(all);
        }
        let length = self.input().numbers.len();
        let shorter = extremes.iter().flatten().filter(|input| input.numbers.len() < length);
        self.improve(shorter.take(MAX_SHORTER), |input, _| Ok(Some(input.clone())))
    }

    /// Drops an item of a short list and raises the others, since a shorter failure often has larger items.
    fn trade_an_item(&mut self) -> Fallible<bool> {
        let (layout, draft, mut drafts) = (&self.examiner.layout, &self.input().draft, vec![]);
        for id in layout.ids().filter(|&id| layout.columns[id].is_sequence()) {
            let items = draft.rows(layout, id).concat();
            for lost in (0..items.len()).rev().filter(|_| items.len() <= SMALL as usize) {
                let kept = items[..lost].iter().chain(&items[lost + 1..]);
                drafts.push(draft.with_list(layout, id, kept.map(|item| item + 1).collect()));
            }
        }
        self.improve_drafts(drafts)
    }

    /// Tries the small inputs that come before the failure. Those that are new in kind go first.
    fn try_earlier(&mut self) -> Fallible<bool> {
        let (length, ceiling) = (self.input().numbers.len(), self.input().largest.clone());
        let (mut inputs, mut groups) =
            (BySize::new(Some(ceiling.max((2 * SMALL).into()))), [vec![], vec![]]);
        for _ in 0..MAX_EARLIER {
            if inputs.next_size().is_some()
                && let Ok(input) = self.examiner.enumerate(&mut inputs, length)?
                && let Some(test) = self.test(Written { size: None, ..input })?
            {
                let is_novel = self.examiner.is_novel(&test)?;
                self.examiner.note_likeness(&test)?;
                groups[usize::from(!is_novel)].push(test.input);
            }
        }
        self.improve(groups.concat(), |input, _| Ok(Some(input)))
    }

    /// Changes two numbers at once, which keeps a sum or a difference.
    fn change_pairs(&mut self) -> Fallible<bool> {
        let (numbers, with) = self.numbers();
        let pairs = (0..numbers.len().min(8)).flat_map(|b| (0..b).map(move |a| (a, b)));
        let drafts = pairs.flat_map(|(first, second)| {
            let (a, b) = (&numbers[first], &numbers[second]);
            let common = a.min(b) - 1;
            let changes = [
                [b.clone(), a.clone()],
                [a - &common, b - &common],
                [a.shr(1), b.shr(1)],
                [a - 1, b - 1],
                [a - 1, b + 1],
                [a + 1, b - 1],
            ];
            changes.map(|[a, b]| (first, a, second, b))
        });
        let changed = |(first, a, second, b)| {
            let mut numbers: Vec<Int> = numbers.clone();
            (numbers[first], numbers[second]) = (a, b);
            with(&numbers)
        };
        self.improve_drafts(drafts.map(changed))
    }
}

/// The draft without some items of a list. Where its numbers name the items, as in a permutation or
/// a tree, the variants after 0 also close the gap that one of the lost numbers leaves.
fn without(
    draft: &Draft,
    list: &Counted,
    cut: &Range<usize>,
    variant: usize,
    examiner: &Examiner,
) -> Option<Draft> {
    let columns = &examiner.layout.columns;
    let names_items = |&id: &FieldId| {
        let limit = |id: FieldId| examiner.limits[id].as_ref();
        list.counter.is_some_and(|counter| limit(id).is_some() && limit(id) == limit(counter))
    };
    let naming: Vec<FieldId> = list.fields.iter().copied().filter(names_items).collect();
    if variant > 0 && (cut.len() > 1 || variant > naming.len()) {
        return None;
    }
    let mut shorter = draft.clone();
    if let Some(id) = list.counter {
        let count = &mut case_at(&mut shorter, &list.path[..columns[id].level]).values[id];
        count.iter_mut().flatten().for_each(|count| *count = &*count - Int::from(cut.len()));
    }
    let case = case_at(&mut shorter, &list.path);
    if variant > 0 {
        let lost = case.values[naming[variant - 1]].iter().flatten().nth(cut.start)?.clone();
        for &id in &naming {
            let later = case.values[id].iter_mut().flatten().filter(|number| **number > lost);
            later.for_each(|number| *number = &*number - 1);
        }
    }
    if list.fields.is_empty() {
        drain(&mut case.cases, cut);
    }
    for &id in &list.fields {
        match columns[id].has_rows() {
            true => drain(&mut case.values[id], cut),
            false => case.values[id].iter_mut().for_each(|items| drain(items, cut)),
        }
    }
    Some(shorter)
}
