//! Tests for a judge section.

use serde::Serialize;

use super::numbers::Int;
use super::{Extent, Game, Rules};
use crate::contest::{Examiner, Expected, alterations};
use grundy_base::budget::Meter;
use grundy_base::error::Error;
use grundy_base::stop::Fallible;
use grundy_rules::typed::with_stack;

/// The search ends after this part of the time limit, so that the tests can still be saved.
const SEARCHING_PART: f64 = 0.85;

/// Tests for a judge section.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestSet {
    /// Each valid input, and its right output.
    pub tests: Vec<(String, String)>,
    /// How many inputs were left out because their answer was out of reach.
    pub skipped: Int,
    /// The fields of the test that has the longest lists.
    pub longest: Vec<Extent>,
    /// The fields of the test that has the largest numbers.
    pub highest: Vec<Extent>,
    /// Whether the time limit ended a search. The same seed may then give other tests.
    pub is_cut_short: bool,
    /// The altered rules that the tests were measured on, if they were. Those that they miss come first.
    pub altered: Vec<AlteredRules>,
}

/// Rules with one slip, and whether a set of tests would catch a solution that has it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AlteredRules {
    /// The slip, in words.
    pub change: String,
    /// Whether the altered game gives a wrong output on some test.
    #[serde(rename = "told_apart")]
    pub is_told_apart: bool,
    /// If it gives none: on how many tests its output is out of reach.
    pub untried: Int,
}

impl Game {
    /// About 30 to 60 tests for the judge section, of the inputs that are in reach. One seed always
    /// gives the same ones, unless the time runs short.
    pub fn tests(&mut self, seed: u64) -> Result<TestSet, Error> {
        self.call(None, 0, |game, meter| Ok(game.test_set(seed, false, meter)?.0))
    }

    /// The same tests, tried on slightly altered rules: a bound off by one, a move dropped, misère
    /// play for normal. Where they miss such a slip and another input shows it, that input is added.
    pub fn measured_tests(&mut self, seed: u64) -> Result<TestSet, Error> {
        self.call(None, 0, |game, meter| Ok(game.test_set(seed, true, meter)?.0))
    }

    /// The tests, and each one's output. That has all the right lines if the tests are measured.
    pub(super) fn test_set(
        &mut self,
        seed: u64,
        is_measured: bool,
        meter: &Meter,
    ) -> Fallible<(TestSet, Vec<Expected>)> {
        let limit = meter.time_limit().map(|limit| limit.mul_f64(SEARCHING_PART));
        let meter = Meter::new(&self.budget.clone().time(limit));
        let mut examiner = Examiner::new(&mut self.session, &self.params, &meter)?;
        examiner.lists_alternatives = is_measured;
        let mut selection = examiner.test_set(seed)?;
        let altered = if is_measured { examiner.measure(&mut selection)? } else { vec![] };
        let [longest, highest] = selection.extents(&examiner);
        let texts = selection.tests.iter().map(|it| (it.text().to_owned(), it.answer().to_owned()));
        let set = TestSet {
            tests: texts.collect(),
            skipped: examiner.skipped.into(),
            longest,
            highest,
            is_cut_short: selection.is_cut_short,
            altered,
        };
        Ok((set, selection.tests.into_iter().filter_map(|test| test.output).collect()))
    }
}

impl Rules {
    /// Up to `most` rules with one slip each, and the slip in words. It serves the benchmarks.
    #[doc(hidden)]
    pub fn altered(&self, most: usize) -> Vec<(String, Rules)> {
        let altered = with_stack(64, || alterations(&self.0, most, true));
        altered.into_iter().map(|it| (it.change, Rules(it.program))).collect()
    }
}
