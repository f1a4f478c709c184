//! Makes inputs for a judge section, and answers them.

use super::draft::{Chooser, Draft, Level, Role, Writer, Written, levels};
use super::{Expected, Input, Judge};
use crate::solver::moves;
use crate::solver::{Holding, Session, bag_of};
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault, Stop};
use grundy_rules::typed::{Bag, Frame, Machine, Oracle, Player, Question, Step, Value};
use grundy_tables::compile::evaluate_loop;
use grundy_theory::Outcome;

/// After this many inputs that were out of reach, those as large are no longer tried.
const PATIENCE: usize = 3;
const MAX_QUESTIONS: usize = 3;

pub(crate) struct Examiner<'a> {
    pub(super) session: &'a mut Session,
    params: &'a [Option<Value>],
    pub(super) levels: Vec<Level>,
    pub(super) meter: &'a Meter,
    /// The largest number and the length of each input that was out of reach.
    too_hard: Vec<(Int, usize)>,
    pub(crate) skipped: u64,
    /// Whether a test needs every right line of a `print one of`, and not just the first.
    pub(super) lists_alternatives: bool,
}

/// A question that the judge section asked about a position.
pub(super) struct Asked {
    heaps: Value,
    player: Option<Value>,
    params: Vec<Option<Value>>,
}

/// An input and its right output.
pub(crate) struct Test {
    pub(super) input: Written,
    pub(crate) output: Expected,
    asked: Vec<Asked>,
}

/// A position that an input led to, and how it is played.
pub(crate) struct Analysis {
    pub(crate) holdings: Vec<Holding>,
    pub(crate) values: Option<Vec<Int>>,
    pub(crate) player: Player,
    pub(crate) outcome: Outcome,
    pub(crate) winning_move: Option<(Holding, Bag)>,
}

impl Test {
    pub(crate) fn text(&self) -> &str {
        &self.input.text
    }
}

struct Recorder<O> {
    oracle: O,
    asked: Vec<Asked>,
}

impl<O: Oracle> Oracle for Recorder<O> {
    fn ask(&mut self, question: Question, arguments: &[Value], frame: &Frame) -> Fallible<Value> {
        if self.asked.len() < MAX_QUESTIONS && question != Question::CountLosing {
            self.asked.push(Asked {
                heaps: arguments[0].clone(),
                player: arguments.get(1).cloned(),
                params: frame.params().to_vec(),
            });
        }
        self.oracle.ask(question, arguments, frame)
    }

    fn recall(&mut self, question: Question, heap: &[Int], frame: &Frame) -> Option<Int> {
        self.oracle.recall(question, heap, frame).filter(|_| self.asked.len() >= MAX_QUESTIONS)
    }
}

/// `None` if the work is out of reach within this many milliseconds.
pub(crate) fn within<T>(
    milliseconds: u64,
    meter: &Meter,
    work: impl FnOnce() -> Fallible<T>,
) -> Fallible<Option<T>> {
    match meter.attempt(milliseconds * MILLISECOND, work) {
        Err(stop) if matches!(*stop, Stop::Spent(_) | Stop::Unreachable(_) | Stop::Memory) => {
            match meter.check() {
                Err(stop) if !matches!(*stop, Stop::Memory) => Err(stop),
                _ => Ok(None),
            }
        }
        result => result,
    }
}

impl<'a> Examiner<'a> {
    pub(crate) fn new(
        session: &'a mut Session,
        params: &'a [Option<Value>],
        meter: &'a Meter,
    ) -> Fallible<Examiner<'a>> {
        session.program.demand_judge()?;
        Ok(Examiner {
            levels: levels(&session.program.judge),
            session,
            params,
            meter,
            too_hard: vec![],
            skipped: 0,
            lists_alternatives: false,
        })
    }

    /// Completes a draft to a valid input of at most `most` numbers, if it can.
    pub(super) fn write(
        &mut self,
        draft: &Draft,
        most: usize,
        choose: &mut Chooser,
    ) -> Fallible<Option<Written>> {
        self.write_by(&self.session.program.clone().judge, (draft, most), choose)
    }

    /// The same, but for any `require`.
    pub(super) fn unchecked(
        &mut self,
        draft: &Draft,
        choose: &mut Chooser,
    ) -> Fallible<Option<Written>> {
        let steps: Vec<Step> = self
            .session
            .program
            .judge
            .iter()
            .filter(|step| !matches!(step, Step::Require(_)))
            .cloned()
            .collect();
        self.write_by(&steps, (draft, usize::MAX), choose)
    }

    fn write_by(
        &mut self,
        steps: &[Step],
        limited: (&Draft, usize),
        choose: &mut Chooser,
    ) -> Fallible<Option<Written>> {
        let (program, meter) = (self.session.program.clone(), self.meter);
        let (mut frame, mut oracle) =
            (Frame::new(&program.library, self.params.to_vec()), self.session.oracle(meter));
        let machine = Machine {
            oracle: Some(&mut oracle),
            ..Machine::new(&program.library, &mut frame, meter)
        };
        let mut choose = |role, low: &Int, high: &Int| choose(role, low, high);
        Ok(within(5000, meter, || {
            Writer::write(&self.levels, steps, machine, limited, &mut choose)
        })?
        .flatten())
    }

    /// Completes a draft with the least numbers where the draft has none.
    pub(super) fn rewrite(&mut self, draft: &Draft) -> Fallible<Option<Written>> {
        self.write(draft, usize::MAX, &mut |_, _, _| Some(Int::ZERO))
    }

    /// `None` if the input is out of reach.
    pub(super) fn answer(&mut self, input: Written) -> Fallible<Option<Test>> {
        let (program, meter, size) =
            (self.session.program.clone(), self.meter, (input.largest(), input.numbers.len()));
        let failures = self
            .too_hard
            .iter()
            .filter(|(largest, count)| largest.bits() <= size.0.bits() + 1 && *count <= 2 * size.1)
            .count();
        let (mut frame, mut output) = (Frame::new(&program.library, self.params.to_vec()), vec![]);
        let mut recorder = Recorder { oracle: self.session.oracle(meter), asked: vec![] };
        let machine = Machine {
            oracle: Some(&mut recorder),
            accelerator: Some(evaluate_loop),
            ..Machine::new(&program.library, &mut frame, meter)
        };
        let mut alternatives = vec![];
        let listed = self.lists_alternatives.then_some(&mut alternatives);
        let judge = || {
            Judge::run_listing(
                &program,
                &program.judge,
                machine,
                Input::new("input", &input.text),
                &mut output,
                listed,
            )
        };
        let milliseconds = if self.too_hard.len() < PATIENCE { 1500 } else { 100 };
        let judged =
            if failures < PATIENCE { within(milliseconds, meter, judge) } else { Ok(None) };
        match judged {
            Ok(Some(())) => {
                let text = String::from_utf8_lossy(&output).into_owned();
                Ok(Some(Test { output: Expected { text, alternatives }, asked: recorder.asked, input }))
            }
            Ok(None) => {
                self.too_hard.extend((failures < PATIENCE).then_some(size));
                self.skipped += 1;
                Ok(None)
            }
            // The reader has the last word on what is valid.
            Err(stop) if matches!(*stop, Stop::Worded(_)) => Ok(None),
            Err(stop) => Err(stop.noted(|| {
                let words: Vec<&str> = input.text.split_whitespace().take(30).collect();
                format!("the judge section allows an input that starts `{}`; a `require` may be missing", words.join(" "))
            })),
        }
    }

    /// How the first positions of a test are played, as far as that is quick to tell.
    pub(crate) fn analyse(&mut self, test: &Test, most: usize) -> Fallible<Vec<Analysis>> {
        let (meter, mut analyses) = (self.meter, vec![]);
        for Asked { heaps, player, params } in test.asked.iter().take(most) {
            let player = if let Some(Value::Text(name)) = player {
                self.session.player(name)?
            } else {
                Player::First
            };
            analyses.extend(within(200, meter, || {
                let solver = self.session.solver(params, meter)?;
                let holdings = solver.holdings(heaps.as_list()?, meter)?;
                let player = solver.mover(&bag_of(&holdings), player, meter)?;
                let outcome = solver.outcome(&bag_of(&holdings), player, meter)?;
                let wins = outcome == Outcome::Win;
                let found = if wins {
                    moves::winning_move(solver, &holdings, player, meter)?
                } else {
                    None
                };
                let winning_move = found.map(|(holding, option)| (holding.clone(), option));
                let is_short = solver.has_values() && holdings.len() <= 12;
                let values = || {
                    holdings
                        .iter()
                        .map(|holding| solver.value(&[(holding.heap.clone(), Int::ONE)], meter))
                        .collect()
                };
                let values = if is_short && most > 1 { within(50, meter, values)? } else { None };
                Ok(Analysis { holdings, values, player, outcome, winning_move })
            })?);
        }
        Ok(analyses)
    }

    /// The input after a winning move, which loses. Losing inputs are rare, and hard to come by otherwise.
    pub(super) fn losing_twin(&mut self, test: &Test) -> Fallible<Option<Written>> {
        let Some((from, option)) =
            self.analyse(test, 1)?.pop().and_then(|analysis| analysis.winning_move)
        else {
            return Ok(None);
        };
        let [(to, _)] = &option.0[..] else { return Ok(None) };
        if self.session.program.fields.is_nested() {
            return Ok(None);
        }
        let mut changes: Vec<(&Int, &Int)> =
            from.heap.iter().zip(to).filter(|(from, to)| from != to).collect();
        let mut draft = test.input.draft.clone();
        draft.each(0, &mut |(level, place), number| {
            if let (Role::Size, Some(change)) = (
                self.levels[level].columns[place].role,
                changes.iter().position(|(from, _)| *from == number),
            ) {
                *number = changes.remove(change).1.clone();
            }
        });
        if draft == test.input.draft { Ok(None) } else { self.rewrite(&draft) }
    }

    pub(super) fn nothing_valid(&self) -> Box<Stop> {
        let help = "check that its ranges are not empty, and that small or random numbers can meet each `require`";
        let fault = if self.skipped > 0 {
            Fault::new("out of reach: no input of the judge section could be answered")
        } else {
            Fault::new("no valid input was found for the judge section").help(help)
        };
        if self.skipped > 0 { Box::new(Stop::Spent(fault)) } else { fault.into() }
    }
}
