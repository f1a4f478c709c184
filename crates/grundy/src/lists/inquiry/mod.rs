//! The search for the law of one population of heaps.
//!
//! ```text
//! learn a law from a few hundred small examples
//! check it on thousands more, and then on larger ones that search labels only now
//! try it against the rules at long lists and huge items, where no search reaches
//! give the learner every example at which it failed, and start again
//! ```

mod proposals;
mod trials;

use std::sync::Arc;

use crate::learn::lists::Proposal;
use crate::lists::cases::{Case, Population, Sampler};
use crate::lists::constants::Constants;
use crate::lists::examples::{Example, Examples, largest_item};
use crate::lists::sides;
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_proof::lists::{ListFormula, ListLaw};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Player, Program, Value};

/// The work that goes into the first examples, into the larger ones, and into the trials.
const FIRST_EXAMPLES: Ticks = 40 * MILLISECOND;
const LARGER_EXAMPLES: Ticks = 80 * MILLISECOND;
const TRIALS: Ticks = 40 * MILLISECOND;
const EACH_TRIAL: Ticks = 3 * MILLISECOND / 2;

/// The learner starts with this many examples, gets this many more after a failure, and gives up at this many.
const FIRST_SHOWN: usize = 192;
const MORE_SHOWN: usize = 32;
const MAX_SHOWN: usize = 768;
/// A law must be right at this many examples that the learner has never seen.
const LEAST_UNSEEN: usize = 8;

/// Where the judge section has no larger item than this, a law need not cover one.
pub(in crate::lists) const SMALL_ITEM: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lists) enum Learner {
    /// With the reach that has this place.
    Formulas(usize),
    Automata,
}

/// Tells whether a law is quickly proved.
pub(in crate::lists) type Prover<'a> = &'a dyn Fn(&ListLaw) -> Fallible<bool>;

/// A law that has passed every test, or that can be proved.
pub(crate) struct Conjecture {
    pub(crate) law: ListLaw,
    /// For each formula.
    pub(crate) proposals: Vec<Proposal>,
    pub(crate) population: Population,
    /// Whether each formula was learned. The judge section may never ask about one of the players.
    pub(in crate::lists) is_learned: Vec<bool>,
    /// What it was tested on, in words.
    pub(crate) tested_on: String,
}

pub(in crate::lists) struct Inquiry {
    pub(in crate::lists) measure: Measure,
    pub(in crate::lists) population: Population,
    written: Arc<Program>,
    misere: bool,
    constants: Arc<Constants>,
    examples: Examples,
    /// For each formula, the examples that the learner sees.
    shown: Vec<Vec<usize>>,
    has_larger_examples: bool,
    pub(in crate::lists) tried: Vec<Learner>,
    pub(in crate::lists) found: Option<Arc<Conjecture>>,
    /// The laws that have broken the rules.
    refuted: Vec<String>,
}

fn size_of(example: &Example) -> Int {
    example.case.heap.iter().fold(example.case.heap.len().into(), |sum: Int, number| sum + number)
}

impl Inquiry {
    /// A parameter without a value is one that the law reads.
    pub(in crate::lists) fn new(
        written: &Arc<Program>,
        constants: &Arc<Constants>,
        mut params: Vec<Option<Value>>,
        misere: bool,
        measure: Measure,
        population: Population,
    ) -> Inquiry {
        params.resize(constants.program.library.params.len(), None);
        let sampler = Sampler {
            program: constants.program.clone(),
            population,
            params,
            random: fastrand::Rng::with_seed(1),
        };
        Inquiry {
            measure,
            population,
            written: written.clone(),
            misere,
            constants: constants.clone(),
            examples: Examples::new(sampler, measure, misere),
            shown: vec![vec![]; sides(written)],
            has_larger_examples: false,
            tried: vec![],
            found: None,
            refuted: vec![],
        }
    }

    fn program(&self) -> &Arc<Program> {
        &self.constants.program
    }

    /// The smallest heaps that lose, as the language writes them.
    pub(in crate::lists) fn losing(&self, player: Player, most: usize) -> Vec<&Case> {
        let loses = |it: &&Example| match self.measure {
            Measure::Outcome => it.value == 1,
            Measure::Grundy => it.value == 0,
            Measure::Score => it.value < 0,
        };
        let side = player as usize % self.shown.len();
        let mut losing: Vec<&Example> = self
            .examples
            .all
            .iter()
            .filter(|it| it.case.player as usize == side)
            .filter(loses)
            .collect();
        losing.sort_by_cached_key(|it| (size_of(it), it.case.heap.len(), it.case.heap.clone()));
        losing.into_iter().take(most).map(|it| &it.case).collect()
    }

    pub(in crate::lists) fn keeps(&self, population: Population) -> bool {
        self.examples.keeps(population)
    }

    /// Whether its examples are of games with different parameters.
    pub(in crate::lists) fn has_open_params(&self) -> bool {
        self.examples.sampler.params.iter().any(Option::is_none)
    }

    /// Whether the example's only list is empty. A law gets such heaps right by a case of their own.
    fn is_empty_list(&self, example: &Example) -> bool {
        self.program().fields.is_one_list()
            && example.case.heap.is_empty()
            && !self.has_open_params()
    }

    /// Shows the learner some more of these examples: the smallest, and others with every value.
    fn show(&mut self, side: usize, mut places: Vec<usize>, count: usize) {
        let all = &self.examples.all;
        places.retain(|it| !self.shown[side].contains(it) && !self.is_empty_list(&all[*it]));
        places.sort_by_cached_key(|&place| size_of(&all[place]));
        let mut rest = places.split_off(places.len().min(count / 4));
        self.examples.sampler.random.shuffle(&mut rest);
        let mut seen = foldhash::HashMap::<i32, usize>::default();
        let mut rounds: Vec<(usize, usize)> = vec![];
        for place in rest {
            let round = seen.entry(all[place].value.clamp(-1, 2)).or_default();
            *round += 1;
            rounds.push((*round, place));
        }
        rounds.sort_unstable();
        places.extend(rounds.into_iter().map(|(_, place)| place));
        places.truncate(count);
        // The first bits of a set of examples should tell terms apart.
        self.shown[side].extend(places);
        self.examples.sampler.random.shuffle(&mut self.shown[side]);
    }

    fn of_side(&self, side: usize) -> Vec<usize> {
        (0..self.examples.all.len())
            .filter(|&it| self.examples.all[it].case.player as usize == side)
            .collect()
    }

    /// Labels the first examples, unless there are some.
    pub(in crate::lists) fn start(&mut self, meter: &Meter) -> Fallible<()> {
        if !self.examples.all.is_empty() {
            return Ok(());
        }
        self.examples.grow(FIRST_EXAMPLES, meter)?;
        for side in 0..self.shown.len() {
            let mut places = self.of_side(side);
            // The largest are kept back as a test.
            places.sort_by_cached_key(|&place| size_of(&self.examples.all[place]));
            places.truncate((places.len() / 2).max(places.len().saturating_sub(FIRST_SHOWN)));
            self.show(side, places, FIRST_SHOWN);
        }
        if self.shown.iter().all(|shown| shown.len() < 4) {
            return decline("too few small heaps could be solved to learn from");
        }
        Ok(())
    }

    fn law(
        &self,
        proposals: &[Proposal],
        program: &Program,
        largest_item: Option<Int>,
    ) -> Fallible<ListLaw> {
        let formulas = proposals
            .iter()
            .map(|it| ListFormula::parse(&it.code, program))
            .collect::<Fallible<_>>()?;
        Ok(ListLaw { measure: self.measure, formulas, largest_item })
    }

    /// Gives up a law that has broken the rules at a heap of the game as it is written.
    pub(in crate::lists) fn refute(&mut self, mut case: Case, meter: &Meter) -> Fallible<()> {
        let Some(found) = self.found.take() else { return Ok(()) };
        self.refuted.push(found.proposals[0].code.clone());
        self.tried.clear();
        case.params.extend(self.constants.large.iter().cloned().map(Value::Int));
        self.learn_from(&self.law(&found.proposals, self.program(), None)?, case, meter)
    }

    fn seek(
        &mut self,
        learner: Learner,
        is_provable: Prover,
        meter: &Meter,
    ) -> Fallible<Option<Conjecture>> {
        self.start(meter)?;
        // Such a law would be one for the heaps of play too, and would only escape their trials.
        if self.population == Population::Given && self.examples.are_closed(meter)? {
            return decline("play stays among the heaps that the judge section gives");
        }
        let is_learned: Vec<bool> = self.shown.iter().map(|shown| !shown.is_empty()).collect();
        let mut proposals: Vec<Option<Proposal>> = vec![None; is_learned.len()];
        loop {
            for side in (0..is_learned.len()).filter(|&side| is_learned[side]) {
                if proposals[side].as_ref().map_or(Ok(true), |it| {
                    self.failures(side, it, meter).map(|it| !it.is_empty())
                })? {
                    let Some(proposal) = self.propose(side, learner, meter)? else {
                        return Ok(None);
                    };
                    proposals[side] = Some(proposal);
                }
            }
            let all: Vec<Proposal> = proposals
                .iter()
                .filter_map(|it| it.iter().chain(proposals.iter().flatten()).next().cloned())
                .collect();
            if !self.has_larger_examples {
                // A proof makes every further test needless, and is often quicker.
                if !self.has_open_params() && self.population != Population::Given {
                    let law = self.law(&all, &self.written, None)?;
                    if is_provable(&law)? {
                        let tested_on = format!("{} small heaps", self.examples.all.len());
                        return Ok(Some(Conjecture {
                            law,
                            proposals: all,
                            population: self.population,
                            is_learned,
                            tested_on,
                        }));
                    }
                }
                self.has_larger_examples = true;
                self.examples.grow(LARGER_EXAMPLES, meter)?;
                continue;
            }
            let unseen = self.examples.all.len() - self.shown.iter().map(Vec::len).sum::<usize>();
            if unseen < LEAST_UNSEEN
                || self.refuted.contains(&self.constants.written_in(&all[0].code))
            {
                return Ok(None);
            }
            let (longest, largest) = self.examples.extent();
            let mut tested_on = format!(
                "{} heaps with up to {longest} items of up to {largest}, by search",
                self.examples.all.len()
            );
            let mut bound = if let Population::Small(bound) = self.population {
                Some(Int::from(bound))
            } else {
                None
            };
            let law = self.law(&all, self.program(), bound.clone())?;
            match self.trials(&law, meter)? {
                Ok(_) if self.population == Population::Given => {}
                Ok((longest, largest)) => {
                    tested_on += &format!(
                        ", and against the rules with up to {longest} items of up to {}",
                        largest.brief()
                    );
                    let largest = largest.max(
                        self.examples
                            .all
                            .iter()
                            .map(|it| largest_item(&it.variables))
                            .max()
                            .unwrap_or(0)
                            .into(),
                    );
                    bound = bound.or((largest <= SMALL_ITEM as i64).then_some(largest));
                }
                Err(case) => {
                    self.refuted.push(self.constants.written_in(&all[0].code));
                    self.learn_from(&law, case, meter)?;
                    continue;
                }
            }
            let written = |it: Proposal| Proposal {
                code: self.constants.written_in(&it.code),
                words: self.constants.written_in(&it.words),
                ..it
            };
            let proposals: Vec<Proposal> = all.into_iter().map(written).collect();
            let law = self.law(&proposals, &self.written, bound)?;
            return Ok(Some(Conjecture {
                law,
                proposals,
                population: self.population,
                is_learned,
                tested_on,
            }));
        }
    }

    /// Gives a learner one turn of at most so many ticks. It declines if no learner can succeed.
    pub(in crate::lists) fn attempt(
        &mut self,
        learner: Learner,
        ticks: Ticks,
        is_provable: Prover,
        meter: &Meter,
    ) -> Fallible<()> {
        self.tried.push(learner);
        match meter.slice(ticks, || self.seek(learner, is_provable, meter)) {
            Err(stop) if matches!(*stop, Stop::Slice) => {}
            found => self.found = found?.map(Arc::new),
        }
        Ok(())
    }
}
