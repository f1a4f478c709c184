//! The search for the law of one population of heaps.
//!
//! ```text
//! learn a law from a few hundred small examples
//! check it on thousands more, and then on larger ones that search labels only now
//! try it against the rules at long lists and huge items, where no search reaches
//! give the learner every example at which it failed, and start again
//! ```

use std::sync::Arc;

use super::cases::{Case, Population, Sampler, Size};
use super::constants::Constants;
use super::examples::{Example, Examples, items, largest_item, tolerant};
use super::referee::{Hints, Referee, Trial};
use super::sides;
use crate::learn::lists::{Alphabet, AutomatonSearch, Problem, Proposal, Reach};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_proof::lists::{ListFormula, ListLaw};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Depth, Player, Program, Value};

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
pub(super) const SMALL_ITEM: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Learner {
    /// With the reach that has this place.
    Formulas(usize),
    Automata,
}

/// Tells whether a law is quickly proved.
pub(super) type Prover<'a> = &'a dyn Fn(&ListLaw) -> Fallible<bool>;

/// A law that has passed every test, or that can be proved.
pub(crate) struct Conjecture {
    pub(crate) law: ListLaw,
    /// For each formula.
    pub(crate) proposals: Vec<Proposal>,
    pub(crate) population: Population,
    /// Whether each formula was learned. The judge section may never ask about one of the players.
    pub(super) is_learned: Vec<bool>,
    /// What it was tested on, in words.
    pub(crate) tested_on: String,
}

pub(super) struct Inquiry {
    pub(super) measure: Measure,
    pub(super) population: Population,
    written: Arc<Program>,
    misere: bool,
    constants: Arc<Constants>,
    examples: Examples,
    /// For each formula, the examples that the learner sees.
    shown: Vec<Vec<usize>>,
    has_larger_examples: bool,
    pub(super) tried: Vec<Learner>,
    pub(super) found: Option<Arc<Conjecture>>,
    /// The laws that have broken the rules.
    refuted: Vec<String>,
}

fn size_of(example: &Example) -> Int {
    example.case.heap.iter().fold(example.case.heap.len().into(), |sum: Int, number| sum + number)
}

impl Inquiry {
    /// A parameter without a value is one that the law reads.
    pub(super) fn new(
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
    pub(super) fn losing(&self, player: Player, most: usize) -> Vec<&Case> {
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

    pub(super) fn keeps(&self, population: Population) -> bool {
        self.examples.keeps(population)
    }

    /// Whether its examples are of games with different parameters.
    pub(super) fn has_open_params(&self) -> bool {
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

    fn start(&mut self, meter: &Meter) -> Fallible<()> {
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

    fn unused_name(&self, name: &str) -> String {
        grundy_proof::lists::unused_name(name, self.program())
    }

    fn formulas(
        &self,
        side: usize,
        reach: usize,
        meter: &Meter,
    ) -> Fallible<Option<[Proposal; 2]>> {
        let program = self.program();
        let fields = program.fields.iter().map(|it| Some((it.name.clone(), it.depth)));
        let params = program.library.params.iter().zip(&self.examples.sampler.params);
        let params = params.map(|(it, given)| given.is_none().then(|| (it.name.clone(), it.depth)));
        let read: Vec<Option<(String, Depth)>> = fields.chain(params).collect();
        let values = |example: &Example| -> Vec<Value> {
            example
                .variables
                .iter()
                .zip(&read)
                .filter(|(_, it)| it.is_some())
                .map(|(it, _)| it.clone())
                .collect()
        };
        let shown = || self.shown[side].iter().map(|&place| &self.examples.all[place]);
        let rows: Vec<Vec<Value>> = shown().map(values).collect();
        let fixed = self
            .examples
            .sampler
            .params
            .iter()
            .flatten()
            .filter_map(|it| it.clone().into_int().ok()?.to_i64());
        let constants: Vec<i32> = self
            .constants
            .small
            .iter()
            .copied()
            .chain(fixed.filter(|it| (2..100).contains(it)).map(|it| it as i32))
            .take(4)
            .collect();
        let problem = Problem {
            variables: &read.iter().flatten().cloned().collect::<Vec<_>>(),
            examples: rows.iter().zip(shown()).map(|(row, it)| (&row[..], it.value)).collect(),
            is_numeric: self.measure != Measure::Outcome,
            constants: &constants,
            loop_variables: ["x", "y", "i"].map(|name| self.unused_name(name)),
        };
        problem.solve(Reach::ALL[reach], reach > 0, meter)
    }

    fn automaton(
        &mut self,
        side: usize,
        round: usize,
        meter: &Meter,
    ) -> Fallible<Option<[Proposal; 2]>> {
        let (program, largest) = (self.program().clone(), self.examples.extent().1);
        if !program.fields.is_one_list()
            || self.has_open_params()
            || self.population == Population::Given
        {
            return Ok(None);
        }
        let alphabets = match largest {
            ..=3 => vec![Alphabet::UpTo(largest as usize)],
            _ => vec![
                Alphabet::Parity,
                Alphabet::Capped(1),
                Alphabet::Capped(2),
                Alphabet::Capped(3),
            ],
        };
        let (params, item) = (self.examples.all[0].case.params.clone(), self.unused_name("x"));
        for alphabet in alphabets {
            let (list, is_numeric) = (&program.fields[0].name, self.measure != Measure::Outcome);
            let search = AutomatonSearch {
                alphabet,
                suffixes: 16 << (2 * round),
                list,
                item: &item,
                is_numeric,
            };
            let learned = tolerant(LARGER_EXAMPLES, meter, || {
                search.learn(&mut |word| {
                    let case = Case {
                        params: params.clone(),
                        heap: word.iter().map(|&it| it.into()).collect(),
                        player: Player::BOTH[side],
                    };
                    Ok(self
                        .examples
                        .value(&case, meter)?
                        .and_then(|it| i32::try_from(it.to_i64()?).ok()))
                })
            })?;
            if let Some(proposal) = learned.flatten()
                && self.failures(side, &proposal, meter)?.is_empty()
            {
                return Ok(Some([proposal.clone(), proposal]));
            }
        }
        Ok(None)
    }

    /// The examples at which a formula is wrong, and for each whether that is for lack of a value.
    fn failures(
        &self,
        side: usize,
        proposal: &Proposal,
        meter: &Meter,
    ) -> Fallible<Vec<(usize, bool)>> {
        let (formula, mut failures) = (ListFormula::parse(&proposal.code, self.program())?, vec![]);
        for place in self.of_side(side) {
            let example = &self.examples.all[place];
            meter.tick(200)?;
            match formula.evaluate(example.variables.iter().cloned(), meter)? {
                Some(value) if value == i64::from(example.value) => {}
                value => failures.push((place, value.is_none())),
            }
        }
        Ok(failures)
    }

    /// The plainest spelling that is right at every example, or else the examples at which it is wrong.
    fn spelling(
        &self,
        side: usize,
        [bold, careful]: [Proposal; 2],
        meter: &Meter,
    ) -> Fallible<Result<Proposal, Vec<usize>>> {
        let mut failures = self.failures(side, &bold, meter)?;
        let empty = failures
            .extract_if(.., |(place, _)| self.is_empty_list(&self.examples.all[*place]))
            .last();
        if !failures.is_empty()
            && failures.iter().all(|(_, lacks_value)| *lacks_value)
            && bold.code != careful.code
        {
            return self.spelling(side, [careful.clone(), careful], meter);
        }
        if !failures.is_empty() {
            return Ok(Err(failures.into_iter().map(|(place, _)| place).collect()));
        }
        let Some((empty, _)) = empty else { return Ok(Ok(bold)) };
        let (list, Proposal { code, words, states }) = (&self.program().fields[0].name, bold);
        let looser = |parts: &[&str]| {
            if parts.iter().any(|it| has_outside_brackets(&code, it)) {
                format!("({code})")
            } else {
                code.clone()
            }
        };
        let (code, words) = match (self.measure, self.examples.all[empty].value) {
            (Measure::Outcome, 0) if code == "true" => {
                (format!("len({list}) > 0"), format!("{list} is not empty"))
            }
            (Measure::Outcome, _) if code == "false" => {
                (format!("len({list}) == 0"), format!("{list} is empty"))
            }
            (Measure::Outcome, 0) => (
                format!("len({list}) > 0 and {}", looser(&[" if ", " or "])),
                format!("{list} is not empty and {words}"),
            ),
            (Measure::Outcome, _) => (
                format!("len({list}) == 0 or {}", looser(&[" if "])),
                format!("{list} is empty, or {words}"),
            ),
            (_, value) => (
                format!("{} if {list} else {value}", looser(&[" if "])),
                format!("{words}, or {value} if {list} is empty"),
            ),
        };
        Ok(Ok(Proposal { code, words, states }))
    }

    /// A formula that is right at every example.
    fn propose(
        &mut self,
        side: usize,
        learner: Learner,
        meter: &Meter,
    ) -> Fallible<Option<Proposal>> {
        for round in 0.. {
            let learned = match learner {
                _ if self.shown[side].len() > MAX_SHOWN => break,
                Learner::Formulas(reach) => self.formulas(side, reach, meter)?,
                Learner::Automata if round == 2 => break,
                Learner::Automata => match self.automaton(side, round, meter)? {
                    None => continue,
                    learned => learned,
                },
            };
            let Some(learned) = learned else { break };
            let shown = self.shown[side].len();
            match self.spelling(side, learned, meter)? {
                Ok(proposal) => return Ok(Some(proposal)),
                Err(failures) => self.show(side, failures, MORE_SHOWN),
            }
            if self.shown[side].len() == shown {
                break;
            }
        }
        Ok(None)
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

    fn trial(&mut self, law: &ListLaw, case: &Case, meter: &Meter) -> Fallible<Trial> {
        let (program, params) = (self.program().clone(), &case.params[..]);
        let tried = tolerant(2 * EACH_TRIAL, meter, || {
            let mut frame = grundy_rules::typed::Frame::new(
                &program.library,
                params.iter().cloned().map(Some).collect(),
            );
            let mut machine =
                grundy_rules::typed::Machine::new(&program.library, &mut frame, meter);
            for premise in &program.premises {
                if !machine.truth(premise)? {
                    return Ok(Trial::Passed(None));
                }
            }
            program.admit(&case.heap, &mut machine)?;
            let variables: Vec<Value> =
                program.fields.values(&case.heap).chain(params.iter().cloned()).collect();
            let population = self.population;
            let label = &mut |heap: &[Int], player| {
                Ok(law
                    .label(&program, params, heap, player, meter)?
                    .filter(|_| population.admits(heap)))
            };
            let mut referee = Referee {
                program: &program,
                params,
                misere: self.misere,
                measure: self.measure,
                label,
                meter,
            };
            referee.try_at(
                &case.heap,
                case.player,
                &Hints::of_law(law, &variables, meter)?,
                EACH_TRIAL,
                &mut self.examples.sampler.random,
            )
        })?;
        Ok(tried.unwrap_or(Trial::Passed(None)))
    }

    /// Tries a law at heaps that are far too large for search. It gives one at which the law breaks the
    /// rules, or else the most items and the largest item that it was tried at.
    fn trials(&mut self, law: &ListLaw, meter: &Meter) -> Fallible<Result<(usize, Int), Case>> {
        let power = |exponent| Int::from(10).pow(exponent);
        let mut sizes = vec![];
        for constant in self.constants.small.iter().filter(|it| **it > 2).map(|&it| it as usize) {
            sizes.extend([
                (constant + 1, 1.into()),
                (constant + 2, 3.into()),
                (4, (constant + 2).into()),
                (6, (2 * constant + 1).into()),
            ]);
        }
        sizes.extend([
            (5, 12.into()),
            (7, 7.into()),
            (9, 4.into()),
            (12, 2.into()),
            (3, 70.into()),
            (17, 1.into()),
            (6, power(9)),
        ]);
        sizes.extend([
            (14, 9.into()),
            (26, 2.into()),
            (4, power(18)),
            (11, power(3)),
            (45, 1.into()),
            (33, power(9)),
            (70, 3.into()),
        ]);
        let mut undrawn = 0;
        let (end, mut extent) = (meter.spent() + TRIALS, (0, Int::ZERO));
        for (count, (length, item)) in sizes.iter().cycle().enumerate() {
            if meter.spent() > end && count >= sizes.len() {
                break;
            }
            let size = Size { length: *length, item: item.clone() };
            let drawn =
                tolerant(EACH_TRIAL, meter, || Ok(self.examples.sampler.draw(&size, None, meter)))?;
            meter.tick(20_000)?;
            let Some(mut case) = drawn.into_iter().flatten().next() else {
                undrawn += usize::from(count < sizes.len());
                if 3 * undrawn > 2 * sizes.len() {
                    return decline(
                        "too few random inputs are valid for a law to be tested on them",
                    );
                }
                continue;
            };
            if self.population == Population::Given {
                // No move is tried, so it is enough that the examples can stand for large inputs.
                meter.tick(TRIALS / sizes.len() as u64)?;
                continue;
            }
            let numbers = items(&self.program().fields.values(&case.heap).collect::<Vec<_>>());
            extent = (extent.0.max(numbers.len()), numbers.into_iter().fold(extent.1, Int::max));
            // A best move leads to a heap that loses, and those are where most laws fail.
            for _ in 0..3 {
                match self.trial(law, &case, meter)? {
                    Trial::Broken => return Ok(Err(case)),
                    Trial::Passed(Some(mut left)) if !left.0.is_empty() => {
                        case = Case {
                            heap: left.0.swap_remove(0).0,
                            player: case.player.other(),
                            ..case
                        };
                    }
                    Trial::Passed(_) => break,
                }
            }
        }
        Ok(Ok(extent))
    }

    /// Makes a heap at which a law breaks the rules small enough for search, and adds it to the
    /// examples with its options. One of them has another label than the law says.
    fn learn_from(&mut self, law: &ListLaw, mut case: Case, meter: &Meter) -> Fallible<()> {
        let is_flat = self.program().fields.is_one_list() && self.population != Population::Played;
        let end = meter.spent() + TRIALS;
        'smaller: while is_flat && meter.spent() < end {
            let changes: [fn(&Int) -> Int; 3] =
                [|it| it.shr(it.bits() / 2 + 1), |it| it.shr(1), |it| (it - 1).max(Int::ZERO)];
            let without = |count: usize| {
                (0..case.heap.len().saturating_sub(count - 1)).map(move |at| (at, count))
            };
            let shorter = without(2)
                .chain(without(1))
                .map(|(at, count)| [&case.heap[..at], &case.heap[at + count..]].concat());
            let all_lower = changes.iter().map(|change| case.heap.iter().map(change).collect());
            let one_lower = (0..case.heap.len()).flat_map(|at| {
                changes.map(|it| {
                    [&case.heap[..at], &[it(&case.heap[at])], &case.heap[at + 1..]].concat()
                })
            });
            for heap in shorter
                .chain(all_lower)
                .chain(one_lower)
                .filter(|it| it[..] != case.heap[..])
                .collect::<Vec<Vec<Int>>>()
            {
                let smaller = Case { heap: heap.into(), ..case.clone() };
                if meter.spent() < end && matches!(self.trial(law, &smaller, meter)?, Trial::Broken)
                {
                    case = smaller;
                    continue 'smaller;
                }
            }
            break;
        }
        if self.examples.add(case.clone(), LARGER_EXAMPLES, meter)?.is_some() {
            for option in self.examples.options(&case, meter)? {
                self.examples.add(option, EACH_TRIAL, meter)?;
            }
        }
        Ok(())
    }

    /// Gives up a law that has broken the rules at a heap of the game as it is written.
    pub(super) fn refute(&mut self, mut case: Case, meter: &Meter) -> Fallible<()> {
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
        if self.examples.all.is_empty() {
            self.start(meter)?;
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
    pub(super) fn attempt(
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

/// Whether some words stand in an expression outside all of its brackets.
fn has_outside_brackets(code: &str, words: &str) -> bool {
    let depth =
        |before: &str| before.matches(['(', '[']).count() - before.matches([')', ']']).count();
    code.match_indices(words).any(|(place, _)| depth(&code[..place]) == 0)
}
