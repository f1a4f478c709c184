//! Asks the learners for a formula, until one is right at every example.

use super::{Inquiry, LARGER_EXAMPLES, Learner, MAX_SHOWN, MORE_SHOWN};
use crate::learn::lists::{Alphabet, AutomatonSearch, Problem, Proposal, Reach};
use crate::lists::cases::{Case, Population};
use crate::lists::examples::{Example, tolerant};
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;
use grundy_proof::lists::ListFormula;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Depth, Player, Value};

impl Inquiry {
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
    pub(super) fn failures(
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
    pub(super) fn propose(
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
}

/// Whether some words stand in an expression outside all of its brackets.
fn has_outside_brackets(code: &str, words: &str) -> bool {
    let depth =
        |before: &str| before.matches(['(', '[']).count() - before.matches([')', ']']).count();
    code.match_indices(words).any(|(place, _)| depth(&code[..place]) == 0)
}
