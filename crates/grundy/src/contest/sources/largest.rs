//! Inputs at the limits of the judge section, or where those are out of reach, the largest that are not.

use std::collections::VecDeque;

use fastrand::Rng;

use super::Source;
use crate::contest::effort::Effort;
use crate::contest::inputs::{Draft, Pick, Role, Style};
use crate::contest::packing::LEAST_TOTAL;
use crate::contest::{Examiner, Test};
use grundy_base::budget::MILLISECOND;
use grundy_base::stop::Fallible;

/// The most items or cases that one input gets.
const MAX_COUNT: u64 = 1_000_000;
/// A few inputs of the greatest length are enough. The others get at most this.
const LONG_ENOUGH: i64 = 200_000;

/// The greatest limit of the fields that a test accepts.
fn greatest(examiner: &Examiner, is_wanted: impl Fn(Role, bool) -> bool) -> Option<u64> {
    let fields = examiner.layout.columns.iter().zip(&examiner.limits);
    let wanted = fields.filter(|(column, _)| is_wanted(column.role, column.has_free_length()));
    wanted.filter_map(|(_, limit)| Some(limit.as_ref()?.saturating_u64())).max()
}

fn greatest_length(examiner: &Examiner) -> i64 {
    // A count need not be bounded where a list is, as in `read n times` with a constant.
    greatest(examiner, |role, is_word| role == Role::Length || is_word)
        .unwrap_or(1)
        .clamp(1, MAX_COUNT) as i64
}

pub(super) fn styles_at_limits(examiner: &mut Examiner, random: &mut Rng) -> Fallible<Vec<Style>> {
    let uncounted = if examiner.layout.levels.len() > 1 { 1000 } else { 1 };
    let cases = greatest(examiner, |role, _| role == Role::Cases).unwrap_or(uncounted);
    let (cases, length) = (cases.clamp(1, MAX_COUNT) as i64, greatest_length(examiner));
    // Statements bound the items of all cases together, which the rules seldom repeat.
    let mut total = cases.max(length).max(LEAST_TOTAL as i64);
    if examiner.layout.has_total_limit {
        let cases = cases.min(2 * MAX_COUNT as i64 / length);
        let fullest = Style { cases, ..Style::new(length, Pick::Above(0)) };
        if let Some(input) = examiner.styled(&Draft::default(), &fullest, random)? {
            total = input.draft.cases.len() as i64 * length;
        }
    }
    let (few, short) = (cases.min(total / length).max(1), (total / cases).clamp(1, length));
    let long = length.min(LONG_ENOUGH);
    use Pick::*;
    let plans = [
        (1, length, Most, Uniform, Uniform),
        (cases, short, Uniform, Uniform, Uniform),
        (1, (length - 1).max(1), Most, Most, Most),
        (few, long, NearMost, AnyScale, AnyScale),
        (1, long, Most, AnyScale, NearMost),
        (cases, short, Most, Most, NearMost),
        (1, long, Most, Small(8), Small(2)),
        (cases, short, AnyScale, AnyScale, AnyScale),
        (1, long, NearMost, NearMost, Uniform),
    ];
    // The shapes of trees come in the order of the inputs that have long lists.
    let variants = [0, 3, 1, 3, 2, 5, 4, 1, 6];
    let style = |((cases, length, sizes, params, items), variant)| Style {
        cases,
        sizes,
        params,
        variant: Some(variant),
        ..Style::new(length, items)
    };
    Ok(plans.into_iter().zip(variants).map(style).collect())
}

/// What grows in a search for the largest input within reach.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Growth {
    Both,
    Length,
    Numbers,
}

impl Growth {
    fn style(self, scale: i64, variant: usize) -> Style {
        let (length, size) = match self {
            Growth::Both => (scale, scale),
            Growth::Length => (scale, 3),
            Growth::Numbers => (3, scale),
        };
        Style {
            sizes: Pick::Above(size),
            variant: Some(variant),
            ..Style::new(length, Pick::Small(size))
        }
    }
}

enum Job {
    Start,
    Try(Style, Effort),
    /// The next scale to try, and the largest so far with its test, unless that has been given.
    Grow(Growth, i64, Option<(i64, Option<Box<Test>>)>),
}

pub(crate) struct Largest {
    jobs: VecDeque<Job>,
    random: Rng,
}

impl Largest {
    pub(crate) fn new(random: Rng) -> Largest {
        Largest { jobs: VecDeque::from([Job::Start]), random }
    }

    fn test(
        &mut self,
        style: &Style,
        effort: Effort,
        examiner: &mut Examiner,
    ) -> Fallible<Option<Test>> {
        let input = examiner.styled(&Draft::default(), style, &mut self.random)?;
        input.map_or(Ok(None), |input| examiner.answer(input, effort))
    }

    fn start(&mut self, examiner: &mut Examiner) -> Fallible<Option<Test>> {
        let styles = styles_at_limits(examiner, &mut self.random)?;
        let first = self.test(&styles[0], Effort::Patient, examiner)?;
        let is_in_reach = first.as_ref().is_some_and(Test::is_answered);
        if !is_in_reach {
            let has_lists = greatest_length(examiner) > 1;
            let growths = [Growth::Both, Growth::Length, Growth::Numbers];
            let growths = growths.into_iter().filter(|&it| has_lists || it == Growth::Numbers);
            self.jobs.extend(growths.map(|growth| Job::Grow(growth, 3, None)));
        }
        let effort = if is_in_reach { Effort::Full } else { Effort::Brief };
        // Writing an input costs time too, so few are tried where the first was out of reach.
        let others = styles.into_iter().enumerate().skip(1);
        let others = others.filter(|(place, _)| is_in_reach || [1, 2, 6].contains(place));
        self.jobs.extend(others.map(|(_, style)| Job::Try(style, effort)));
        Ok(first)
    }

    fn grow(
        &mut self,
        (growth, scale): (Growth, i64),
        mut best: Option<(i64, Option<Box<Test>>)>,
        examiner: &mut Examiner,
    ) -> Fallible<Option<Test>> {
        let highest =
            greatest(examiner, |role, is_word| role != Role::Cases && !is_word).unwrap_or(0);
        let end = match growth {
            Growth::Numbers => highest.min(1 << 60) as i64,
            Growth::Length | Growth::Both => greatest_length(examiner),
        };
        let test = self.test(&growth.style(scale, 0), Effort::Full, examiner)?;
        if let Some(test) = test.filter(Test::is_answered) {
            // A search may take many times longer for one more item, and a table only a little.
            let next = match test.cost > 20 * MILLISECOND {
                _ if scale < 24 => scale + scale / 3,
                true => scale + scale / 2,
                false => 2 * scale,
            };
            let is_costly = test.cost > examiner.shares.full() / 3;
            if scale < end && !is_costly {
                // One test of each number of digits makes a ladder of sizes.
                let is_rung = growth == Growth::Both
                    && scale >= 100
                    && best.as_ref().is_some_and(|(last, _)| last.ilog10() < scale.ilog10());
                let (given, kept) =
                    if is_rung { (Some(test), None) } else { (None, Some(Box::new(test))) };
                self.jobs.push_front(Job::Grow(growth, next.min(end), Some((scale, kept))));
                return Ok(given);
            }
            best = Some((scale, Some(Box::new(test))));
        }
        let Some((scale, test)) = best else { return Ok(None) };
        let (smaller, cases) = (scale - scale / 4, examiner.room_for_cases().min(8) as i64);
        let others = [
            Style { cases, ..growth.style(scale / 2, 3) },
            growth.style(scale / 2, 2),
            growth.style(smaller, 1),
        ];
        others.into_iter().for_each(|style| self.jobs.push_front(Job::Try(style, Effort::Full)));
        Ok(test.map(|test| *test))
    }
}

impl Source for Largest {
    fn step(&mut self, examiner: &mut Examiner) -> Fallible<Option<Vec<Test>>> {
        let test = match self.jobs.pop_front() {
            None => return Ok(None),
            Some(Job::Start) => self.start(examiner)?,
            Some(Job::Try(style, effort)) => self.test(&style, effort, examiner)?,
            Some(Job::Grow(growth, scale, best)) => self.grow((growth, scale), best, examiner)?,
        };
        let Some(test) = test else { return Ok(Some(vec![])) };
        let twin =
            if test.input.draft.cases.len() <= 1 { examiner.losing_twin(&test)? } else { None };
        Ok(Some([test].into_iter().chain(twin).collect()))
    }
}
