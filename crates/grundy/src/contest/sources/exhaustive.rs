//! Every small input.
//!
//! A slow program gets few runs, and an input that is much like an earlier one seldom tells more. So
//! such inputs wait: at first altogether, and then they take turns with the others.

use std::collections::VecDeque;

use super::Source;
use crate::contest::effort::Effort;
use crate::contest::inputs::BySize;
use crate::contest::{Examiner, Test};
use grundy_base::stop::Fallible;

/// So many tests are given before any that has waited, unless this many are waiting.
const OPENING: usize = 48;
const MAX_WAITING: usize = 4000;
/// Nor do they wait for more than this many steps that find no other.
const MAX_IDLE_STEPS: usize = 100;
/// Each input that it looks at uses up one unit of its allowance for so many of its numbers.
const NUMBERS_FOR_A_UNIT: usize = 100;
/// For each input that it may give, it looks at this many that are invalid.
const INVALID_FOR_A_UNIT: usize = 8;
/// It ends after so many inputs in a row were out of reach.
const MAX_SKIPPED_IN_A_ROW: usize = 200;

pub(crate) struct Exhaustive {
    inputs: BySize,
    waiting: VecDeque<Test>,
    given: usize,
    idle_steps: usize,
    /// How many more inputs it may look at.
    allowance: usize,
    invalid: usize,
    skipped_in_a_row: usize,
    /// The least size of an input that had to be left out.
    first_gap: Option<u64>,
}

impl Exhaustive {
    pub(crate) fn new(allowance: usize) -> Exhaustive {
        Exhaustive {
            inputs: BySize::new(None),
            waiting: VecDeque::new(),
            given: 0,
            idle_steps: 0,
            allowance,
            invalid: 0,
            skipped_in_a_row: 0,
            first_gap: None,
        }
    }

    /// The least size of which some input may not have been given. It is `None` once all have been.
    pub(crate) fn open_size(&self) -> Option<u64> {
        let waiting = self.waiting.front().and_then(|test| test.input.size);
        [self.inputs.next_size(), waiting, self.first_gap].into_iter().flatten().min()
    }

    pub(crate) fn note_gap(&mut self, size: Option<u64>) {
        self.first_gap = self.first_gap.into_iter().chain(size).min();
    }

    fn next_test(&mut self, examiner: &mut Examiner) -> Fallible<Option<Test>> {
        let input = match examiner.enumerate(&mut self.inputs, usize::MAX)? {
            Ok(input) => input,
            Err(too_long) => {
                self.note_gap(too_long);
                self.invalid += 1;
                self.allowance -= usize::from(self.invalid.is_multiple_of(INVALID_FOR_A_UNIT));
                return Ok(None);
            }
        };
        self.allowance =
            self.allowance.saturating_sub(1 + input.numbers.len() / NUMBERS_FOR_A_UNIT);
        let Some(test) = examiner.answer(input, Effort::Full)? else { return Ok(None) };
        if test.is_answered() {
            self.skipped_in_a_row = 0;
            return Ok(Some(test));
        }
        self.note_gap(test.input.size);
        self.skipped_in_a_row += 1;
        Ok(None)
    }
}

impl Source for Exhaustive {
    fn step(&mut self, examiner: &mut Examiner) -> Fallible<Option<Vec<Test>>> {
        let has_ended = self.allowance == 0
            || self.inputs.next_size().is_none()
            || self.skipped_in_a_row >= MAX_SKIPPED_IN_A_ROW;
        let is_their_turn =
            (self.given >= OPENING && self.given % 2 == 1) || self.idle_steps > MAX_IDLE_STEPS;
        if (has_ended || is_their_turn || self.waiting.len() >= MAX_WAITING)
            && let Some(test) = self.waiting.pop_front()
        {
            self.given += 1;
            return Ok(Some(vec![test]));
        }
        if has_ended {
            return Ok(None);
        }
        self.idle_steps += 1;
        let Some(test) = self.next_test(examiner)? else { return Ok(Some(vec![])) };
        // Where runs hold many cases, there are runs enough for all.
        if examiner.room_for_cases() < 20 && !examiner.is_novel(&test)? {
            self.waiting.push_back(test);
            return Ok(Some(vec![]));
        }
        examiner.note_likeness(&test)?;
        (self.given, self.idle_steps) = (self.given + 1, 0);
        Ok(Some(vec![test]))
    }
}
