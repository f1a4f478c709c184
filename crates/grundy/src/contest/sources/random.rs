//! Random inputs with structure, about as many of each outcome.

use std::sync::Arc;

use fastrand::Rng;
use foldhash::{HashMap, HashSet};

use super::Source;
use super::extremes::constants;
use crate::contest::effort::Effort;
use crate::contest::inputs::{Draft, Pick, Style};
use crate::contest::{Examiner, Test};
use grundy_base::budget::{MILLISECOND, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// How many inputs of one style are drawn in search of a rare outcome, if each costs at most this.
const DRAWS: usize = 6;
const CHEAP: Ticks = MILLISECOND;
/// For so many tests, one that is unlike the earlier ones is preferred.
const OPENING: u64 = 300;
/// It ends after so many steps in a row have found nothing new.
const MAX_MISSES: u32 = 200;
const MAX_LENGTH: u64 = 1000;
/// Of inputs that are larger than some that were out of reach, one in this many is tried.
const DARING: u8 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scale {
    /// Up to ten items, of the sizes that someone would try by hand.
    Small,
    /// Longer and larger as it goes on.
    Growing,
}

pub(crate) struct Random {
    scale: Scale,
    random: Rng,
    allowance: u64,
    given: u64,
    misses: u32,
    /// How many tests of each outcome have been given.
    outcomes: HashMap<u64, u64>,
    seen: HashSet<u64>,
    landmarks: Arc<[Int]>,
}

impl Random {
    pub(crate) fn new(scale: Scale, allowance: usize, random: Rng, examiner: &Examiner) -> Random {
        let around = |constant: Int| [&constant - 1, &constant + 1, &constant * 2, constant];
        let mut landmarks: Vec<Int> =
            constants(&examiner.session.program).into_iter().flat_map(around).collect();
        landmarks.sort_unstable();
        landmarks.dedup();
        Random {
            scale,
            random,
            allowance: allowance as u64,
            given: 0,
            misses: 0,
            outcomes: HashMap::default(),
            seen: HashSet::default(),
            landmarks: landmarks.into(),
        }
    }

    fn style(&mut self) -> Style {
        let random = &mut self.random;
        let mut one_of = |options: &[i64]| options[random.usize(..options.len())];
        let style = if self.scale == Scale::Small {
            let longest = one_of(&[3, 4, 5, 5, 6, 6, 7, 7, 8, 10]);
            Style {
                shortest: longest / 2 + 1,
                params: Pick::Small(one_of(&[1, 2, 3, 5, 8])),
                sizes: Pick::Small(one_of(&[3, 5, 8, 12, 20, 40])),
                ..Style::new(longest, Pick::Small(one_of(&[1, 2, 3, 3, 4, 5, 6, 9, 15])))
            }
        } else {
            let horizon = 12 + self.given;
            let longest = (horizon.min(MAX_LENGTH) as f64).powf(random.f64()) as i64 + 1;
            let mut pick = || match random.u8(..12) {
                0 | 1 => Pick::Landmark,
                2 | 3 => Pick::AnyScale,
                4 => Pick::Uniform,
                5 => Pick::NearMost,
                _ => Pick::Small(1 << random.u64(1..(horizon / 2).min(16))),
            };
            Style {
                shortest: longest / 2,
                params: pick(),
                sizes: pick(),
                ..Style::new(longest, pick())
            }
        };
        Style { landmarks: self.landmarks.clone(), ..style }
    }

    /// How far a test's outcome is ahead of an even share, and whether the test is like an earlier one.
    fn demerit(&self, test: &Test, examiner: &Examiner) -> Fallible<u64> {
        let is_stale = self.given < OPENING && !examiner.is_novel(test)?;
        let count = test.outcome_class(examiner.meter).and_then(|class| self.outcomes.get(&class));
        let even = self.given.div_ceil(self.outcomes.len().max(2) as u64);
        Ok(count.map_or(0, |count| count.saturating_sub(even)) + u64::from(is_stale) * OPENING)
    }

    fn draw(&mut self, style: &Style, examiner: &mut Examiner) -> Fallible<Option<Test>> {
        let Some(input) = examiner.styled(&Draft::default(), style, &mut self.random)? else {
            return Ok(None);
        };
        let is_daunting = examiner.shares.setbacks_below(&input) >= 3;
        if self.seen.contains(&input.fingerprint()) || (is_daunting && self.random.u8(..DARING) > 0)
        {
            return Ok(None);
        }
        Ok(examiner.answer(input, Effort::Brief)?.filter(Test::is_answered))
    }

    fn best_of_style(&mut self, examiner: &mut Examiner) -> Fallible<Option<Test>> {
        let (style, mut best) = (self.style(), None::<(u64, Test)>);
        for draw in 0..DRAWS {
            let test = match &best {
                Some((_, best)) if draw == 1 => examiner.losing_twin(best)?,
                Some((_, best)) if best.cost > CHEAP || best.input.numbers.len() > 100 => break,
                _ => self.draw(&style, examiner)?,
            };
            if let Some(test) = test.filter(|test| !self.seen.contains(&test.input.fingerprint())) {
                let demerit = self.demerit(&test, examiner)?;
                best = best.filter(|(least, _)| *least <= demerit).or(Some((demerit, test)));
            }
            if best.as_ref().is_none_or(|(demerit, _)| *demerit == 0) {
                break;
            }
        }
        Ok(best.map(|(_, test)| test))
    }
}

impl Source for Random {
    fn step(&mut self, examiner: &mut Examiner) -> Fallible<Option<Vec<Test>>> {
        if self.given >= self.allowance || self.misses >= MAX_MISSES {
            return Ok(None);
        }
        let Some(test) = self.best_of_style(examiner)? else {
            self.misses += 1;
            return Ok(Some(vec![]));
        };
        if let Some(class) = test.outcome_class(examiner.meter) {
            *self.outcomes.entry(class).or_default() += 1;
        }
        if self.given < OPENING {
            examiner.note_likeness(&test)?;
        }
        self.seen.insert(test.input.fingerprint());
        (self.given, self.misses) = (self.given + 1, 0);
        Ok(Some(vec![test]))
    }
}
