//! Each input's share of the budget, so that one that is out of reach costs the others little.

use std::time::Duration;

use super::inputs::Written;
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::platform::Instant;
use grundy_base::stop::{Fallible, Stop};

/// The plans of `check` and `tests` are made for this time limit, and scaled to any other.
pub(super) const USUAL_LIMIT: Duration = Duration::from_secs(60);
/// An input gets at most this part of the time limit, and one in a call gets the larger part.
const FULL_SHARES: u32 = 40;
const PATIENT_SHARES: u32 = 10;
/// An input of which there are thousands gets this part of a full share.
const BRIEF_PARTS: u64 = 16;
/// What an input gets even after many smaller ones were out of reach: once, and for each number.
const LEAST: Ticks = 3 * MILLISECOND;
const FOR_EACH_NUMBER: Ticks = 500;
const MAX_REMEMBERED: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Brief,
    Full,
    /// Full, or once in a call enough for a law to be found, which then serves the other inputs.
    Patient,
}

/// `None` if the work is out of reach within this many milliseconds.
pub(crate) fn within<T>(
    milliseconds: u64,
    meter: &Meter,
    work: impl FnOnce() -> Fallible<T>,
) -> Fallible<Option<T>> {
    match meter.attempt(milliseconds.saturating_mul(MILLISECOND), work) {
        Err(stop) if matches!(*stop, Stop::Spent(_) | Stop::Unreachable(_) | Stop::Memory) => {
            match meter.check() {
                Err(stop) if !matches!(*stop, Stop::Memory) => Err(stop),
                _ => Ok(None),
            }
        }
        result => result,
    }
}

/// The length and the sum of an input that was out of reach.
struct Setback {
    length: usize,
    sum: Int,
}

pub(super) struct Shares {
    started: Instant,
    limit: Option<Duration>,
    setbacks: Vec<Setback>,
    has_been_patient: bool,
    /// What answers have taken, by the meter and by the clock.
    ticks: Ticks,
    time: Duration,
}

impl Shares {
    pub(super) fn new(meter: &Meter) -> Shares {
        Shares {
            started: Instant::now(),
            limit: meter.time_limit(),
            setbacks: vec![],
            has_been_patient: false,
            // Until more is known, the machine is taken to be a slow one.
            ticks: 10 * MILLISECOND,
            time: Duration::from_millis(30),
        }
    }

    pub(super) fn limit(&self) -> Duration {
        self.limit.unwrap_or(USUAL_LIMIT)
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.started.checked_add(self.limit?)
    }

    /// Whether this part of the time limit has passed.
    pub(super) fn is_past(&self, part: f64) -> bool {
        self.limit.is_some_and(|limit| self.elapsed().as_secs_f64() > limit.as_secs_f64() * part)
    }

    /// How many inputs that were out of reach are no larger than this one.
    pub(super) fn setbacks_below(&self, input: &Written) -> usize {
        let sum = &input.sum + input.sum.shr(2);
        let is_below = |it: &&Setback| it.length <= input.numbers.len() && it.sum <= sum;
        self.setbacks.iter().filter(is_below).take(16).count()
    }

    /// So many ticks, or fewer where the clock says that they would take a third of what is left.
    pub(super) fn affordable(&self, ticks: Ticks) -> u64 {
        let left = self.limit.map_or(Duration::MAX, |limit| limit.saturating_sub(self.elapsed()));
        let most = left.as_secs_f64() / 3.0 * self.ticks as f64 / self.time.as_secs_f64();
        ticks.min(most as Ticks).div_ceil(MILLISECOND).max(1)
    }

    pub(super) fn part(&self, parts: u32) -> Ticks {
        (self.limit() / parts).as_nanos().try_into().unwrap_or(Ticks::MAX / 2)
    }

    pub(super) fn full(&self) -> Ticks {
        self.part(FULL_SHARES)
    }

    /// An input's share in milliseconds. Each smaller one that was out of reach halves it.
    pub(super) fn of(&self, input: &Written, effort: Effort) -> u64 {
        let share = match effort {
            Effort::Patient if !self.has_been_patient => self.part(PATIENT_SHARES),
            Effort::Brief => (self.full() / BRIEF_PARTS) >> self.setbacks_below(input),
            _ => self.full() >> self.setbacks_below(input),
        };
        self.affordable(share.max(LEAST) + FOR_EACH_NUMBER * input.numbers.len() as u64)
    }

    pub(super) fn note_work(&mut self, ticks: Ticks, time: Duration) {
        self.has_been_patient |= ticks > 2 * self.full();
        // A short answer is mostly work that the meter does not count.
        if ticks > LEAST {
            (self.ticks, self.time) = (self.ticks.saturating_add(ticks), self.time + time);
        }
    }

    pub(super) fn note_setback(&mut self, input: &Written, effort: Effort) {
        self.has_been_patient |= effort == Effort::Patient;
        if self.setbacks.len() < MAX_REMEMBERED && self.setbacks_below(input) < 10 {
            self.setbacks.push(Setback { length: input.numbers.len(), sum: input.sum.clone() });
        }
    }
}
