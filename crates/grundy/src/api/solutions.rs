//! Checking someone's solution of the judge section, and writing one.

use std::io;

use serde::Serialize;

use super::numbers::Int;
use super::{Evidence, Game, Move, Verdict};
use crate::contest::{Analysis, Examiner, Test, investigate};
use grundy_base::error::{ComposeError, Error};
use grundy_base::int;
use grundy_base::stop::Stop;
use grundy_rules::typed::Program;
use grundy_theory::Outcome;

/// What the account of one position of a failure may cost. It is worked out even if the time is up.
const EXPLAINING_MILLISECONDS: u64 = 60;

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
    /// It was not run, because the input is too large for it. The input counts as skipped.
    Declined,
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
    /// The right output. For a crash or a timeout it is empty if it is out of reach.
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
    /// What the program has passed.
    #[serde(flatten)]
    pub coverage: Coverage,
    /// Whether an expected output may have come from a conjecture, which only a guess allows.
    pub rests_on_conjecture: bool,
}

/// How far a check has looked.
///
/// The size of a number is how many allowed numbers come before it, and that of an input is the sum
/// of its numbers' sizes. So a list that is longer by one and an item that is larger by one each add 1.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// How many inputs passed. Each case counts of those that were joined to share a run.
    pub inputs: Int,
    /// Every input up to this size has passed.
    pub exhaustive_to: Option<Int>,
    /// How many inputs that is.
    pub exhaustive_inputs: Int,
    /// Whether there is no input of a greater size.
    #[serde(rename = "complete")]
    pub is_complete: bool,
    /// Whether the three fields above speak only of inputs with the fewest cases.
    #[serde(rename = "single_cases")]
    pub is_of_single_cases: bool,
    /// The fields of the passed input that has the longest lists.
    pub longest: Vec<Extent>,
    /// The fields of the passed input that has the largest numbers.
    pub highest: Vec<Extent>,
}

/// How large a field is in some input, beside how large it may be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Extent {
    /// What is measured: `n` for a number, `max(a)` for a list and `len(s)` for a word.
    pub name: String,
    /// Its size there, without a sign.
    pub tried: Int,
    /// The greatest size that its range allows.
    pub allowed: Int,
}

fn explain(
    Analysis { holdings, values, player, outcome, score, winning_move }: Analysis,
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
    if let Some(score) = score {
        words += &format!(" the score under best play is {}, so", score.brief());
    }
    match winning_move {
        Some((from, to)) => {
            format!("{words} {name} wins: {}.", Move::new(program, from.place, &from.heap, to))
        }
        None if outcome == Outcome::Win => format!("{words} {name} wins."),
        None if outcome == Outcome::Draw => format!("{words} it is a draw."),
        None => format!("{words} {name} has no winning move."),
    }
}

impl Refutation {
    fn new(
        test: &Test,
        attempt: Attempt,
        analyses: Vec<Analysis>,
        program: &Program,
    ) -> Refutation {
        let flooded = || Some("it flooded its output, and was stopped".to_owned());
        let (reason, got, detail) = match attempt {
            Attempt::Printed(got) => (Reason::Wrong, got, None),
            Attempt::Flooded(start) => (Reason::Wrong, start, flooded()),
            Attempt::Crashed(how) => (Reason::Crash, String::new(), Some(how)),
            Attempt::TimedOut | Attempt::Declined => (Reason::Timeout, String::new(), None),
        };
        let mut why: Vec<String> = analyses.into_iter().map(|it| explain(it, program)).collect();
        why.dedup();
        if !test.is_answered() {
            why.push("The input is valid. Its right output is out of reach.".to_owned());
        }
        let [input, expected, got] =
            [test.text(), test.answer(), &got].map(|text| text.trim_end().to_owned());
        Refutation { input, expected, got, reason, detail, why }
    }
}

impl Game {
    /// Runs a solution on inputs of the judge section until one fails, and shrinks that input. `run`
    /// gets each input, from as many threads as the budget allows; its error ends the check. No run
    /// starts once the time is up.
    pub fn check_program(
        &mut self,
        seed: u64,
        run: impl Fn(&str) -> io::Result<Attempt> + Sync,
    ) -> Result<ProgramReport, Error> {
        let run = |input: &str| {
            run(input).map_err(|error| match error.kind() {
                io::ErrorKind::Interrupted => Box::new(Stop::Interrupted),
                _ => Error::bad_input(error.to_string()).into(),
            })
        };
        self.call(None, 0, |game, meter| {
            let mut examiner = Examiner::new(&mut game.session, &game.params, meter)?;
            let findings = investigate(&mut examiner, &run, seed)?;
            let (skipped, overtime) = (examiner.skipped.into(), meter.overtime());
            let mut examiner = Examiner::new(&mut game.session, &game.params, &overtime)?;
            let refutation = findings.failure.map(|(test, attempt)| {
                let analyses = examiner.analyse(&test, 3, EXPLAINING_MILLISECONDS);
                (test, attempt, analyses.unwrap_or_default())
            });
            let program = &game.session.program;
            let refutation = refutation.map(|(test, attempt, analyses)| {
                Refutation::new(&test, attempt, analyses, program)
            });
            Ok(ProgramReport {
                verdict: if refutation.is_some() { Verdict::Refuted } else { Verdict::Holds },
                refutation,
                runs: findings.runs.into(),
                skipped,
                coverage: findings.coverage,
                rests_on_conjecture: game.evidence() != Evidence::Proved,
            })
        })
    }
}
