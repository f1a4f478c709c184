//! A set of tests for a problem setter, and how well it tells the game from altered ones.

use fastrand::Rng;

use super::check::Passed;
use super::effort::within;
use super::examiner::judge;
use super::sources::{Exhaustive, Extreme, Extremes, Largest, Random, Scale, Source};
use super::{Alteration, Examiner, Test, alterations};
use crate::solver::Session;
use crate::{AlteredRules, Extent};
use grundy_base::budget::MILLISECOND;
use grundy_base::stop::{Fallible, Stop};

/// Where some kinds have few tests, spare ones make up this number.
const LEAST_TESTS: usize = 40;
const MAX_ALTERATIONS: usize = 40;
/// A test is quick if its numbers are at most this many and this large.
const QUICK: usize = 1000;
/// Each altered game gets this part of the time limit in each of three passes.
const PASS_PARTS: u32 = 300;

/// One kind of test in the set.
struct Kind {
    source: Box<dyn Source>,
    /// How many tests of the set are of this kind, and of how many they are chosen.
    share: usize,
    candidates: usize,
    /// Whether the choice goes by rare outputs. If not, the source's first tests are the best.
    is_by_output: bool,
    /// The part of the time limit after which no more are looked for.
    until: f64,
}

#[derive(Default)]
pub(crate) struct Selection {
    pub(crate) tests: Vec<Test>,
    /// Tests that were not chosen.
    spare: Vec<Test>,
    /// Whether the time limit has decided what is in it.
    pub(crate) is_cut_short: bool,
}

/// An altered game that no test has told from the real one so far.
struct Suspect {
    change: String,
    session: Session,
    /// For each test, whether the two are known to agree on it.
    agrees: Vec<bool>,
}

enum Comparison {
    Same,
    Different,
    OutOfReach,
    /// The altered rules fail, and so are no game.
    Faulty,
}

fn unless_time_is_up(result: Fallible<()>, selection: &mut Selection) -> Fallible<()> {
    match result {
        Err(stop) if matches!(*stop, Stop::Time) => selection.is_cut_short = true,
        other => return other,
    }
    Ok(())
}

impl Selection {
    fn add(&mut self, test: Test) {
        if self.tests.iter().all(|known| known.text() != test.text()) {
            self.tests.push(test);
        }
    }

    /// Takes some of the candidates. Those with the rarest output so far take turns with the first.
    fn choose(&mut self, candidates: &mut Vec<Test>, count: usize, is_by_output: bool) {
        candidates.retain(|test| self.tests.iter().all(|known| known.text() != test.text()));
        for turn in 0..count.min(candidates.len()) {
            let frequency = |&place: &usize| {
                self.tests
                    .iter()
                    .filter(|other| other.answer() == candidates[place].answer())
                    .count()
            };
            let rarest = (0..candidates.len().min(200)).min_by_key(frequency);
            self.add(
                candidates.remove(rarest.filter(|_| is_by_output || turn % 3 == 2).unwrap_or(0)),
            );
        }
    }

    /// The longest test and the one with the highest numbers, beside what the section allows.
    pub(crate) fn extents(&self, examiner: &Examiner) -> [Vec<Extent>; 2] {
        let mut passed = Passed::default();
        self.tests.iter().for_each(|test| passed.note(&test.input, examiner));
        let coverage = passed.coverage(None, examiner);
        [coverage.longest, coverage.highest]
    }
}

impl Examiner<'_> {
    /// Some tests of each kind, with every common output among them. The small ones come first, so
    /// that they are there whenever the time ends.
    pub(crate) fn test_set(&mut self, seed: u64) -> Fallible<Selection> {
        self.demand_an_input()?;
        let (mut random, mut selection) = (Rng::with_seed(seed), Selection::default());
        let kind = |source, share, candidates, is_by_output, until| Kind {
            source,
            share,
            candidates,
            is_by_output,
            until,
        };
        let kinds = [
            kind(Box::new(Exhaustive::new(2000)) as Box<dyn Source>, 6, 500, true, 0.06),
            kind(
                Box::new(Random::new(Scale::Small, 2000, random.fork(), self)),
                8,
                200,
                true,
                0.12,
            ),
            kind(Box::new(Extremes::new(Extreme::Edges, random.fork())), 12, 36, false, 0.32),
            kind(Box::new(Extremes::new(Extreme::Boundaries, random.fork())), 14, 42, false, 0.37),
            kind(
                Box::new(Random::new(Scale::Growing, 400, random.fork(), self)),
                6,
                60,
                true,
                0.42,
            ),
            kind(Box::new(Largest::new(random.fork())), 14, 40, false, 0.82),
        ];
        for kind in kinds {
            let added = self.add_kind(kind, &mut selection);
            unless_time_is_up(added, &mut selection)?;
        }
        // Where answers are slow, the time that the large tests have left goes to small ones.
        let (missing, small) = (LEAST_TESTS.saturating_sub(selection.tests.len()), random.fork());
        if missing > selection.spare.len() && selection.is_cut_short {
            let source = Box::new(Random::new(Scale::Small, missing, small, self));
            let added = self.add_kind(kind(source, missing, missing, true, 0.9), &mut selection);
            unless_time_is_up(added, &mut selection)?;
        }
        let mut spare = std::mem::take(&mut selection.spare);
        let mut later = spare.split_off(spare.len().min(LEAST_TESTS));
        later.reverse();
        for tests in [&mut later, &mut spare] {
            selection.choose(tests, LEAST_TESTS.saturating_sub(selection.tests.len()), true);
        }
        selection.spare = spare.into_iter().chain(later.into_iter().rev()).collect();
        if selection.tests.is_empty() { Err(self.nothing_in_reach()) } else { Ok(selection) }
    }

    fn add_kind(&mut self, mut kind: Kind, selection: &mut Selection) -> Fallible<()> {
        let (room, mut tests) = (self.room_for_cases(), vec![]);
        let wanted =
            kind.candidates.max(if room > 1 { (room * kind.share / 2).min(600) } else { 0 });
        let mut gather = || {
            while tests.len() < wanted {
                if self.shares.is_past(kind.until)
                    && !(tests.is_empty() && selection.tests.is_empty())
                {
                    return Err(Box::new(Stop::Time));
                }
                let Some(found) = kind.source.step(self)? else { break };
                tests.extend(found.into_iter().filter(Test::is_answered));
            }
            Ok(())
        };
        let gathered = gather();
        unless_time_is_up(gathered, selection)?;
        let are_small = tests.iter().filter(|test| test.input.numbers.len() <= QUICK).count();
        let packs = if room > 1 && are_small > 2 * kind.share { kind.share / 2 } else { 0 };
        selection.choose(&mut tests, kind.share - packs, kind.is_by_output);
        if packs > 0 {
            let rest = tests.split_off(tests.len().min(packs * room));
            for (place, pack) in
                self.pack(std::mem::replace(&mut tests, rest))?.into_iter().enumerate()
            {
                tests.extend(pack.members);
                if place < packs {
                    selection.add(pack.whole);
                } else if pack.whole.input.draft.cases.len() == 1 {
                    tests.push(pack.whole);
                }
            }
        }
        selection.spare.extend(tests.into_iter().filter(|test| test.input.numbers.len() <= QUICK));
        Ok(())
    }

    fn compare(
        &self,
        suspect: &mut Suspect,
        test: &Test,
        milliseconds: u64,
    ) -> Fallible<Comparison> {
        let judged = within(milliseconds, self.meter, || {
            judge(&mut suspect.session, self.params, test.text(), false, self.meter)
        });
        Ok(match (judged, &test.output) {
            (Ok(Some((got, _))), Some(right)) if right.accepts(&got.text) => Comparison::Same,
            (Ok(Some(_)), _) => Comparison::Different,
            (Ok(None), _) => Comparison::OutOfReach,
            (Err(stop), _) if matches!(*stop, Stop::Fault(_) | Stop::Worded(_)) => {
                Comparison::Faulty
            }
            (Err(stop), _) => return Err(stop),
        })
    }

    /// Tries an altered game on some tests, for one share of the time. It gives the first that settles
    /// it, and whether that tells it apart.
    fn first_settling<'t>(
        &self,
        suspect: &mut Suspect,
        tests: impl Iterator<Item = (usize, &'t Test)>,
        are_in_set: bool,
    ) -> Fallible<Option<(usize, bool)>> {
        let share = self.shares.affordable(self.shares.part(PASS_PARTS));
        let end = self.meter.spent().saturating_add(share.saturating_mul(MILLISECOND));
        for (place, test) in tests {
            let left = end.saturating_sub(self.meter.spent()) / MILLISECOND;
            if left == 0 || (are_in_set && suspect.agrees[place]) {
                continue;
            }
            match self.compare(suspect, test, left.div_ceil(2) + 2 * test.cost / MILLISECOND)? {
                Comparison::Same if are_in_set => suspect.agrees[place] = true,
                Comparison::Same | Comparison::OutOfReach => {}
                settled => return Ok(Some((place, matches!(settled, Comparison::Different)))),
            }
        }
        Ok(None)
    }

    /// Tries the tests on altered rules. Where only a spare test tells one apart, that test is added.
    pub(crate) fn measure(&mut self, selection: &mut Selection) -> Fallible<Vec<AlteredRules>> {
        let settings = self.session.settings.clone();
        let altered = alterations(&self.session.program, MAX_ALTERATIONS, !settings.misere);
        let suspect = |Alteration { change, program }| Suspect {
            change,
            session: Session::new(&program, settings.clone()),
            agrees: vec![false; selection.tests.len()],
        };
        let (mut suspects, mut told) = (altered.into_iter().map(suspect).collect(), vec![]);
        let tried = self.try_suspects(&mut suspects, selection, &mut told);
        unless_time_is_up(tried, selection)?;
        let told = told.into_iter().map(|change| AlteredRules {
            change,
            is_told_apart: true,
            untried: 0.into(),
        });
        let others = suspects.into_iter().map(|Suspect { change, agrees, .. }| {
            let tried = agrees.iter().filter(|agrees| **agrees).count();
            AlteredRules {
                change,
                is_told_apart: false,
                untried: (selection.tests.len() - tried).into(),
            }
        });
        Ok(others.chain(told).collect())
    }

    fn try_suspects(
        &self,
        suspects: &mut Vec<Suspect>,
        selection: &mut Selection,
        told: &mut Vec<String>,
    ) -> Fallible<()> {
        enum Pass {
            Quick,
            Spare,
            All,
        }
        for pass in [Pass::Quick, Pass::Spare, Pass::Quick, Pass::All] {
            let mut place = 0;
            while let Some(suspect) = suspects.get_mut(place) {
                suspect.agrees.resize(selection.tests.len(), false);
                let mut tests: Vec<(usize, &Test)> = selection.tests.iter().enumerate().collect();
                tests.sort_by_key(|(_, test)| {
                    (test.input.largest.bits() / 4, test.input.numbers.len())
                });
                match pass {
                    Pass::Quick => tests.retain(|(_, it)| {
                        it.input.largest <= QUICK as i64 && it.input.numbers.len() <= 10 * QUICK
                    }),
                    // A test that was added for another altered game may serve for this one too.
                    Pass::Spare => tests.retain(|(_, it)| {
                        it.input.numbers.len() <= QUICK && it.input.largest <= QUICK as i64
                    }),
                    Pass::All => {}
                }
                let mut settled = self.first_settling(suspect, tests.into_iter(), true)?;
                if let (Pass::Spare, None) = (&pass, settled) {
                    settled =
                        self.first_settling(suspect, selection.spare.iter().enumerate(), false)?;
                    if let Some((spare, true)) = settled {
                        let test = selection.spare.remove(spare);
                        selection.add(test);
                    }
                }
                match settled {
                    Some((_, is_told)) => {
                        told.extend(Some(suspects.remove(place).change).filter(|_| is_told))
                    }
                    None => place += 1,
                }
            }
        }
        Ok(())
    }
}
