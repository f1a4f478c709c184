//! Runs a program on generated inputs, and shrinks a failure to the least one that it can find.
//!
//! The sources of tests take turns, so that the search has been wide whenever its time ends. The small
//! inputs have the first turns to themselves. A source whose answers take more than its share of the
//! time sits out until the others have caught up.

mod coverage;
mod shrink;
mod trials;

use std::time::Duration;

use fastrand::Rng;

use super::effort::USUAL_LIMIT;
use super::sources::{Exhaustive, Extreme, Extremes, Largest, Random, Scale, Source};
use super::{Examiner, Test};
use crate::{Attempt, Coverage};
pub(super) use coverage::Passed;
use grundy_base::platform::Instant;
use grundy_base::stop::{Fallible, Stop};
use trials::{Failure, Run, Trials};

/// How many tests each source may give in the usual time limit. A longer one allows more.
const EXHAUSTIVE_TESTS: usize = 20_000;
const SMALL_TESTS: usize = 6000;
const GROWING_TESTS: usize = 1500;
/// So many of the first tests get a run each, since a program may fail only on its first case.
const FIRST_ALONE: usize = 3;
/// The rounds that the small inputs have to themselves, unless they take this part of the time.
const OPENING_ROUNDS: usize = 2;
const OPENING_PART: f64 = 0.3;
/// A turn gathers tests for at most this part of the time limit.
const TURN_PARTS: u32 = 40;

pub(crate) struct Findings {
    pub(crate) failure: Option<(Test, Attempt)>,
    pub(crate) runs: u64,
    pub(crate) coverage: Coverage,
}

/// A source's part in the search.
struct Share {
    /// The runs of one of its turns.
    runs: usize,
    /// Its part of the time, against the others'.
    weight: u32,
    is_small: bool,
    spent: Duration,
    has_ended: bool,
}

struct Search<'a, 'e> {
    examiner: &'a mut Examiner<'e>,
    trials: Trials<'a>,
    exhaustive: Exhaustive,
    others: Vec<Box<dyn Source>>,
    /// That of the exhaustive source, and then those of the others.
    shares: Vec<Share>,
    /// The least size of which an input may not have passed.
    open_size: Option<u64>,
}

/// Looks for a failure, and shrinks it. When the time is up, what has been found stands.
pub(crate) fn investigate(examiner: &mut Examiner, run: &Run, seed: u64) -> Fallible<Findings> {
    examiner.lists_alternatives = true;
    examiner.demand_an_input()?;
    let mut random = Rng::with_seed(seed);
    let factor = examiner.shares.limit().div_duration_f64(USUAL_LIMIT).clamp(1.0, 100.0);
    let scaled = |tests: usize| (tests as f64 * factor) as usize;
    let share = |runs, weight, is_small| Share {
        runs,
        weight,
        is_small,
        spent: Duration::ZERO,
        has_ended: false,
    };
    let others: [(Box<dyn Source>, Share); 5] = [
        (
            Box::new(Random::new(Scale::Small, scaled(SMALL_TESTS), random.fork(), examiner)),
            share(20, 4, true),
        ),
        (Box::new(Extremes::new(Extreme::Boundaries, random.fork())), share(8, 2, false)),
        (Box::new(Extremes::new(Extreme::Edges, random.fork())), share(8, 2, false)),
        (
            Box::new(Random::new(Scale::Growing, scaled(GROWING_TESTS), random.fork(), examiner)),
            share(8, 3, false),
        ),
        (Box::new(Largest::new(random.fork())), share(2, 4, false)),
    ];
    let (others, mut shares): (Vec<_>, Vec<_>) = others.into_iter().unzip();
    shares.insert(0, share(20, 6, true));
    let mut search = Search {
        trials: Trials::new(run, examiner),
        exhaustive: Exhaustive::new(scaled(EXHAUSTIVE_TESTS)),
        examiner,
        others,
        shares,
        open_size: Some(0),
    };
    let (mut failure, mut skipped) = (None, None);
    let ended = search.find().and_then(|found| {
        // What shrinking leaves out is no gap in the search.
        (failure, skipped) = (found, Some(search.examiner.skipped));
        let Some(failure) = &mut failure else { return Ok(()) };
        shrink::shrink(failure, search.examiner, &mut search.trials, random)
    });
    let Search { examiner, trials, open_size, .. } = search;
    examiner.skipped = skipped.unwrap_or(examiner.skipped) + trials.declined;
    match ended {
        Err(stop) if !matches!(*stop, Stop::Time) => Err(stop),
        _ if failure.is_none() && trials.passed.inputs == 0 => Err(examiner.nothing_in_reach()),
        _ => Ok(Findings {
            failure: failure.map(|Failure { test, attempt }| (test, attempt)),
            runs: trials.runs,
            coverage: trials.passed.coverage(open_size, examiner),
        }),
    }
}

impl Search<'_, '_> {
    fn find(&mut self) -> Fallible<Option<Failure>> {
        for _ in 0..FIRST_ALONE {
            if let Some(failure) = self.turn(0, 1)? {
                return Ok(Some(failure));
            }
        }
        let (room, threads) = (self.examiner.room_for_cases(), self.examiner.meter.threads());
        for round in 0.. {
            // Once every small input has passed and there is no other, nothing is left to try.
            let is_complete = self.open_size.is_none() && self.examiner.layout.levels.len() == 1;
            if is_complete || self.shares.iter().all(|share| share.has_ended) {
                break;
            }
            for place in 0..self.shares.len() {
                let is_opening =
                    round < OPENING_ROUNDS && !self.examiner.shares.is_past(OPENING_PART);
                if !self.may_play(place, is_opening) {
                    continue;
                }
                // Later turns are longer, which spares a quick program the start of threads.
                let runs = self.shares[place].runs << (round / 8).min(3);
                let tests = match self.shares[place].is_small {
                    true => (runs * room).min(runs.max(threads * room).max(400 << round.min(3))),
                    false if self.shares[place].runs < 4 => runs,
                    false => (runs * room).min(runs.max(100)),
                };
                if let Some(failure) = self.turn(place, tests.max(threads))? {
                    return Ok(Some(failure));
                }
            }
        }
        Ok(None)
    }

    fn may_play(&self, place: usize, is_opening: bool) -> bool {
        let is_in = |share: &&Share| !share.has_ended && (share.is_small || !is_opening);
        let (share, clock) = (&self.shares[place], &self.examiner.shares);
        let weights: u32 = self.shares.iter().filter(is_in).map(|share| share.weight).sum();
        let time = clock.elapsed().max(clock.limit() / 8);
        is_in(&share) && share.spent <= time / weights * share.weight
    }

    /// Gathers some tests from a source, and runs the program on them.
    fn turn(&mut self, place: usize, wanted: usize) -> Fallible<Option<Failure>> {
        let source = match place {
            0 => &mut self.exhaustive,
            _ => &mut *self.others[place - 1],
        };
        let (started, mut tests) = (Instant::now(), vec![]);
        let (share, longest) = (&mut self.shares[place], self.examiner.shares.limit() / TURN_PARTS);
        while tests.len() < wanted && !share.has_ended && started.elapsed() < longest {
            match source.step(self.examiner)? {
                Some(found) => tests.extend(found),
                None => share.has_ended = true,
            }
        }
        share.spent += started.elapsed();
        let failure = self.trials.try_all(tests, true, self.examiner)?;
        self.exhaustive.note_gap(self.trials.least_declined_size);
        if failure.is_none() {
            self.open_size = self.exhaustive.open_size();
            self.examiner.meter.check()?;
        }
        Ok(failure)
    }
}
