//! Tries a plain recursive search, as an emitted program would make it, on the hardest inputs.

use foldhash::HashMap;

use super::plan::Demand;
use crate::contest::{Examiner, Input, Judge, within};
use crate::solver::Session;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_rules::lower::{Stage, Walker};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Frame, Heap, Machine, Oracle, Player, Question, Value, with_stack};
use grundy_theory::mex::mex;

/// A deeper search is taken for one that does not end.
const MAX_DEPTH: usize = 3000;
/// What one input may cost here, where each step is many times slower than it will be.
const MILLISECONDS: u64 = 1200;
/// The same for making and trying all of them.
const ALL_MILLISECONDS: u64 = 8000;

struct Rehearsal<'a> {
    session: &'a mut Session,
    meter: &'a Meter,
    measure: Measure,
    /// Whether an even number of equal heaps may go unevaluated.
    ends: bool,
    memo: HashMap<(Heap, Player), u32>,
    revision: u64,
}

impl Rehearsal<'_> {
    fn label(
        &mut self,
        walker: &mut Walker,
        heap: &[Int],
        player: Player,
        depth: usize,
    ) -> Fallible<u32> {
        let (form, meter) = (walker.form.clone(), self.meter);
        meter.tick(60 + 20 * heap.len() as u64)?;
        if let Some(&label) = self.memo.get(&(heap.into(), player)) {
            return Ok(label);
        }
        if depth > MAX_DEPTH {
            return decline("the search is too deep");
        }
        let (mut labels, mut inner) = (vec![], Walker::new(&form));
        let victor = walker.victor(heap, meter)?;
        for rule in form.rules_of(player).filter(|_| victor.is_none()) {
            if rule
                .stages
                .iter()
                .any(|stage| matches!(stage, Stage::Range(range) if range.divides.is_some()))
            {
                meter.tick(
                    heap.iter()
                        .max()
                        .map_or(0, |size| size.root(2).saturating_u64())
                        .saturating_mul(3),
                )?;
            }
            let mut visit = |parts: &grundy_rules::lower::Parts| {
                let mut sum = 0;
                for (part, copies) in parts {
                    if copies.is_odd() || !self.ends {
                        let label = with_stack(8, || {
                            self.label(&mut inner, part, form.opponent(player), depth + 1)
                        })?;
                        sum ^= if copies.is_odd() { label } else { 0 };
                    }
                }
                labels.push(sum);
                Ok(sum != 0 || self.measure == Measure::Grundy)
            };
            if !walker.each_of(rule, heap, meter, &mut visit)? {
                break;
            }
        }
        let label = match (victor, self.measure) {
            (Some(victor), _) => victor.is(player).into(),
            (_, Measure::Grundy) => mex(&labels),
            _ => (labels.contains(&0) || (labels.is_empty() && form.misere)).into(),
        };
        self.memo.insert((heap.into(), player), label);
        Ok(label)
    }
}

impl Oracle for Rehearsal<'_> {
    fn ask(&mut self, question: Question, arguments: &[Value], frame: &Frame) -> Fallible<Value> {
        if std::mem::replace(&mut self.revision, frame.revision()) != frame.revision() {
            self.memo.clear();
        }
        let solver = self.session.solver(frame.params(), self.meter)?;
        let holdings = solver.holdings(arguments[0].as_list()?, self.meter)?;
        let Some(form) = solver.form().cloned() else {
            return decline("the rules are too large");
        };
        let mut walker = Walker::new(&form);
        for holding in holdings {
            for &player in &form.players()[..arguments.len().min(form.players().len())] {
                self.label(&mut walker, &holding.heap, player, 0)?;
            }
        }
        self.session.oracle(self.meter).ask(question, arguments, frame)
    }

    fn recall(&mut self, _: Question, _: &[Int], _: &Frame) -> Option<Int> {
        None
    }
}

/// What the program's comment says of its search.
pub(super) fn search_words(ends: bool) -> String {
    let doubt = if ends { "" } else { " It assumes that play always ends, which is not proved." };
    format!("It searches the heaps that can be reached, and remembers them.{doubt}")
}

pub(super) fn searches_quickly(demand: &mut Demand, ends: bool) -> Fallible<bool> {
    Ok(within(ALL_MILLISECONDS, demand.meter, || answers_inputs(demand, ends))? == Some(true))
}

fn answers_inputs(demand: &mut Demand, ends: bool) -> Fallible<bool> {
    let (meter, program) = (demand.meter, demand.form.program.clone());
    let mut examiner = Examiner::new(demand.session, demand.params, meter)?;
    let mut inputs = examiner.hardest()?;
    if !ends {
        // The hardest inputs need not reach a cycle among small heaps.
        inputs.extend(examiner.simplest()?);
    }
    drop(examiner);
    let mut has_answered = false;
    for input in &inputs {
        let mut rehearsal = Rehearsal {
            session: demand.session,
            meter,
            measure: demand.measure,
            ends,
            memo: HashMap::default(),
            revision: 0,
        };
        let mut frame = Frame::new(&program.library, demand.params.to_vec());
        let machine = Machine {
            oracle: Some(&mut rehearsal),
            ..Machine::new(&program.library, &mut frame, meter)
        };
        let judge = || {
            Judge::run(
                &program,
                &program.judge,
                machine,
                Input::new("input", input),
                &mut std::io::sink(),
            )
        };
        match within(MILLISECONDS, meter, judge) {
            Ok(None) => return Ok(false),
            Ok(Some(())) => has_answered = true,
            // No program has to answer an input that the judge fails on.
            Err(stop) if matches!(*stop, Stop::Fault(_) | Stop::Worded(_)) => {}
            Err(stop) => return Err(stop),
        }
    }
    Ok(has_answered)
}
