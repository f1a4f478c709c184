//! Checking someone's solution of the judge section, and making tests for one.

use std::io;

use serde::Serialize;

use super::numbers::Int;
use super::patterns::describe_law;
use super::{Game, Move, Verdict};
use crate::contest::{Analysis, Examiner, Failing, Stress};
use crate::emit::{Language, emit};
use grundy_base::error::{ComposeError, Error};
use grundy_base::int;
use grundy_base::stop::Stop;
use grundy_rules::typed::Program;
use grundy_theory::Outcome;

/// How one run of a program ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Attempt {
    /// It ended normally, and printed this.
    Printed(String),
    /// It printed far too much, and was stopped. This is how its output starts.
    Flooded(String),
    /// It ended abnormally, in the way that these words tell.
    Crashed(String),
    /// It was stopped at its time limit.
    TimedOut,
}

/// What is wrong with a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reason {
    /// Its output is not the right one, word by word.
    Wrong,
    /// It ended abnormally.
    Crash,
    /// It took too long.
    Timeout,
}

/// An input on which a program fails.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Refutation {
    /// The least failing input that was found.
    pub input: String,
    /// The right output.
    pub expected: String,
    /// What the program printed, if it ended normally.
    pub got: String,
    /// What is wrong.
    pub reason: Reason,
    /// How the program ended, or that it flooded its output.
    pub detail: Option<String>,
    /// Why the expected output is right, in words.
    pub why: Vec<String>,
}

/// What came of checking a program.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProgramReport {
    /// [`Verdict::Refuted`] or [`Verdict::Holds`]. Testing proves nothing.
    pub verdict: Verdict,
    /// The failure, if there is one.
    #[serde(flatten)]
    pub refutation: Option<Refutation>,
    /// How often the program was run.
    pub runs: Int,
    /// How many inputs were left out because their answer was out of reach.
    pub skipped: Int,
}

/// Tests for a judge section.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestSet {
    /// Each valid input, and its right output.
    pub tests: Vec<(String, String)>,
    /// How many inputs were left out because their answer was out of reach.
    pub skipped: Int,
}

impl Failing for Attempt {
    fn is_timeout(&self) -> bool {
        matches!(self, Attempt::TimedOut)
    }
}

fn explain(
    Analysis { holdings, values, player, outcome, winning_move }: Analysis,
    program: &Program,
) -> String {
    let heap = |holding: &crate::solver::Holding| match program.fields.show(&holding.heap) {
        heap if holding.copies == 1 => heap,
        heap => format!("{} of {heap}", holding.copies.brief()),
    };
    let mut words = match holdings.len() {
        0 => "With no heaps".to_owned(),
        1..=12 => format!("On {}", holdings.iter().map(heap).collect::<Vec<_>>().join(", ")),
        count => format!("On these {count} heaps"),
    };
    if let Some(values) = values.filter(|values| !values.is_empty()) {
        let odd = values.iter().zip(&holdings).filter(|(_, holding)| holding.copies.is_odd());
        let (sum, listed) = (
            odd.fold(int::Int::ZERO, |sum, (value, _)| sum ^ value),
            values.iter().map(int::Int::brief).collect::<Vec<_>>().join(", "),
        );
        words += &match &holdings[..] {
            [only] if only.copies == 1 => format!(" the Grundy value is {listed}, so"),
            [_] => format!(" each has the Grundy value {listed} and the nim-sum is {sum}, so"),
            _ => format!(" the Grundy values are {listed} and their nim-sum is {sum}, so"),
        };
    }
    let name = &program.players[player as usize];
    match winning_move {
        Some((from, to)) => {
            format!("{words} {name} wins: {}.", Move::new(program, from.place, &from.heap, to))
        }
        None if outcome == Outcome::Win => format!("{words} {name} wins."),
        None if outcome == Outcome::Draw => format!("{words} it is a draw."),
        None => format!("{words} {name} has no winning move."),
    }
}

impl Game {
    /// Runs a solution on inputs of the judge section until one fails, and shrinks that input. `run`
    /// gets each input, from as many threads as the budget allows; its error ends the check.
    pub fn check_program(
        &mut self,
        seed: u64,
        run: impl Fn(&str) -> io::Result<Attempt> + Sync,
    ) -> Result<ProgramReport, Error> {
        let runner = |input: &str, expected: &crate::contest::Expected| match run(input) {
            Ok(Attempt::Printed(got)) if expected.accepts(&got) => Ok(None),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                Err(Box::new(Stop::Interrupted))
            }
            attempt => {
                attempt.map(Some).map_err(|error| Error::bad_input(error.to_string()).into())
            }
        };
        self.call(None, 0, |game, meter| {
            let program = game.session.program.clone();
            let mut examiner = Examiner::new(&mut game.session, &game.params, meter)?;
            let mut stress = Stress::new(&mut examiner, &runner);
            stress.investigate(seed)?;
            let (runs, failure) = (stress.runs.into(), stress.failure);
            let refutation = failure.map(|(test, attempt)| {
                let (reason, got, detail) = match attempt {
                    Attempt::Printed(got) => (Reason::Wrong, got, None),
                    Attempt::Flooded(start) => (
                        Reason::Wrong,
                        start,
                        Some("it flooded its output, and was stopped".to_owned()),
                    ),
                    Attempt::Crashed(how) => (Reason::Crash, String::new(), Some(how)),
                    Attempt::TimedOut => (Reason::Timeout, String::new(), None),
                };
                let mut why: Vec<String> = examiner
                    .analyse(&test, 3)
                    .unwrap_or_default()
                    .into_iter()
                    .map(|analysis| explain(analysis, &program))
                    .collect();
                why.dedup();
                let [input, expected, got] =
                    [test.text(), &test.output.text, &got].map(|text| text.trim_end().to_owned());
                Refutation { input, expected, got, reason, detail, why }
            });
            let verdict = if refutation.is_some() { Verdict::Refuted } else { Verdict::Holds };
            Ok(ProgramReport { verdict, refutation, runs, skipped: examiner.skipped.into() })
        })
    }

    /// A stand-alone solution of the judge section. It is out of reach unless one can be written that
    /// is right, and quick, on every input that the section allows.
    pub fn emit(&mut self, language: Language) -> Result<String, Error> {
        self.call(None, 0, |game, meter| {
            emit(&mut game.session, &game.params, language, describe_law, meter)
        })
    }

    /// About 30 to 60 tests for the judge section. One seed always gives the same ones.
    pub fn tests(&mut self, seed: u64) -> Result<TestSet, Error> {
        self.call(None, 0, |game, meter| {
            let mut examiner = Examiner::new(&mut game.session, &game.params, meter)?;
            let tests = examiner
                .test_set(seed)?
                .into_iter()
                .map(|test| (test.text().to_owned(), test.output.text))
                .collect();
            Ok(TestSet { tests, skipped: examiner.skipped.into() })
        })
    }
}
