//! The forms that a law for all heaps can take.

use std::cell::RefCell;
use std::sync::Arc;

use crate::logic::Logic;
use crate::theorem::Theorem;
use grundy_base::budget::{Budget, Meter};
use grundy_base::int::Int;
use grundy_base::source::Source;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::{Form, Scope, inline};
use grundy_rules::syntax::{MAX_NESTING, parse_argument};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{
    Checker, Expr, Frame, Library, Machine, Player, Program, Value, with_stack,
};
use grundy_theory::automata::{Affine, Algebra, Automaton, Numeration, Track};
use grundy_theory::periods::{MISSING, Sequence};

/// The track of a label. A heap's numbers are on the tracks from 0 on.
pub const VALUE: Track = 1 << 30;

/// An expression over a heap's numbers. What is checked is what its text says.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Formula {
    pub text: String,
    pub expr: Expr,
    pub slots: usize,
}

impl Formula {
    pub fn parse(text: &str, program: &Program, meter: &Meter) -> Fallible<Formula> {
        let mut checker = Checker::default();
        program.fields.iter().for_each(|number| _ = checker.variable(&number.name));
        let (expr, slots) = with_stack(MAX_NESTING, || {
            let expr = checker.number(&parse_argument(&Source::argument(text))?)?;
            inline::expression(&expr, &checker.library, program.fields.len(), vec![], meter)
        })?;
        Ok(Formula { text: text.to_owned(), expr, slots })
    }

    /// A formula that needs a value only at the heaps that exist, such as `n % k` where k is positive.
    pub fn parse_for(text: &str, form: &Form, meter: &Meter) -> Fallible<Formula> {
        let mut checker = Checker::default();
        form.program.fields.iter().for_each(|number| _ = checker.variable(&number.name));
        let found = with_stack(MAX_NESTING, || {
            let expr = checker.number(&parse_argument(&Source::argument(text))?)?;
            inline::faithful(&expr, &checker.library, form.arity(), vec![], meter)
        })?;
        let (heaps, mut scope) = (form.existing(meter), Scope::new(found.slots, meter));
        (0..form.arity()).for_each(|slot| scope.set(slot, heaps.get(slot).clone()));
        if !scope.proves(&found.asked) {
            return meter.check().and_then(|()| decline("a part of the formula may fail"));
        }
        Ok(Formula { text: text.to_owned(), expr: found.value, slots: found.slots })
    }
}

/// One player's label on every heap that exists.
#[derive(Clone, Debug)]
pub enum Labelling {
    /// For heaps of one number. It has no term where there is no heap.
    Sequence(Sequence),
    /// The Grundy value, or for outcomes the condition under which the player to move loses.
    Formula(Formula),
    Automaton(Automaton),
}

/// A labelling in the terms of automata.
#[derive(Clone)]
pub enum Labels {
    /// Its outputs are the labels.
    Outputs(Automaton),
    /// The set of heaps with their labels on [`VALUE`].
    Graph(Automaton),
}

impl Labelling {
    /// The numeration that it is checked in.
    pub fn numeration(&self) -> Numeration {
        if let Labelling::Automaton(automaton) = self {
            automaton.numeration()
        } else {
            Numeration::BINARY
        }
    }

    pub fn labels(&self, task: &Task, algebra: Algebra) -> Fallible<Labels> {
        match self {
            Labelling::Automaton(automaton) if automaton.numeration() == algebra.numeration => {
                Ok(Labels::Outputs(automaton.clone()))
            }
            Labelling::Automaton(_) => decline("the automata are in different numerations"),
            Labelling::Sequence(sequence) => graph(sequence, algebra).map(Labels::Graph),
            Labelling::Formula(Formula { expr, slots, .. }) => {
                let (heaps, mut scope) =
                    (task.form.existing(algebra.meter), Scope::new(*slots, algebra.meter));
                (0..task.form.arity()).for_each(|slot| scope.set(slot, heaps.get(slot).clone()));
                let mut logic = Logic::new(algebra, scope, *slots);
                Ok(match task.measure {
                    Measure::Score => unreachable!("a scoring game has no task"),
                    Measure::Outcome => Labels::Outputs(algebra.not(&logic.condition(expr)?)?),
                    Measure::Grundy => Labels::Graph(logic.equal(expr, &Affine::track(VALUE))?),
                })
            }
        }
    }
}

fn graph(sequence: &Sequence, algebra: Algebra) -> Fallible<Automaton> {
    const LONGEST_PERIOD: i64 = 4096;
    let Some((start, period)) = sequence.wrap() else { return graph_of_pieces(sequence, algebra) };
    if *period > LONGEST_PERIOD {
        return decline("the period is too long for an automaton");
    }
    // A heap lies some periods after a stored one, which is itself unless that is in the period.
    let [size, stored, rounds] = [0, 1, 2].map(Affine::track);
    let pieces = graph_of_pieces(sequence, algebra)?;
    let sets = vec![
        algebra.rename(&pieces, |track| if track == 0 { 1 } else { track })?,
        algebra.zero(&stored.clone().plus(&rounds, period.clone()).minus(&size))?,
        algebra.or(&algebra.natural(&stored.shifted(-start))?, &algebra.zero(&rounds)?)?,
    ];
    algebra.exists(sets, |track| track == 0 || track == VALUE)
}

fn graph_of_pieces(sequence: &Sequence, algebra: Algebra) -> Fallible<Automaton> {
    const HELPERS: [Track; 3] = [1, 2, 3];
    let (size, [rounds, place, term]) = (Affine::track(0), HELPERS.map(Affine::track));
    sequence.pieces().try_fold(algebra.constant(0), |all, (start, cycle)| {
        let terms = cycle.terms.iter().enumerate().filter(|(_, term)| **term != MISSING);
        let terms: Vec<Vec<Int>> =
            terms.map(|(place, &term)| vec![place.into(), term.into()]).collect();
        let end = sequence.steady(start).end;
        let is_one_round =
            end.as_ref().is_some_and(|end| end - start <= Int::from(cycle.terms.len()));
        let (period, saltus) =
            if is_one_round { (0, 0) } else { (cycle.terms.len(), cycle.saltus) };
        let mut sets = vec![
            algebra.finite(&HELPERS[1..], &terms)?,
            algebra
                .zero(&place.clone().plus(&rounds, period).shifted(start.clone()).minus(&size))?,
            algebra.zero(&term.clone().plus(&rounds, saltus).minus(&Affine::track(VALUE)))?,
        ];
        if let Some(end) = end {
            sets.push(algebra.natural(&Affine::constant(end - 1).minus(&size))?);
        }
        algebra.or(&all, &algebra.exists(sets, |track| !HELPERS.contains(&track))?)
    })
}

impl Labels {
    /// The heaps with this label.
    pub(crate) fn having(&self, label: &Int, algebra: Algebra) -> Fallible<Automaton> {
        match self {
            Labels::Outputs(outputs) => {
                algebra.select(outputs, |output| *label == i64::from(output))
            }
            Labels::Graph(graph) => {
                let is_label = algebra.zero(&Affine::track(VALUE).shifted(-label))?;
                algebra.exists(vec![graph.clone(), is_label], |track| track != VALUE)
            }
        }
    }
}

/// A labelling for each player whose moves differ, ready to be asked.
pub(crate) struct Labellings {
    pub(crate) all: Vec<Labelling>,
    /// The same labels and the rules as automata, once they have been proved by induction.
    pub(crate) theorem: Option<Arc<Theorem>>,
    library: Library,
    frame: RefCell<Frame>,
    /// Evaluating a formula takes no time to speak of, so it is not charged to a question.
    meter: Meter,
}

impl Clone for Labellings {
    fn clone(&self) -> Labellings {
        let copy = Labellings::with_slots(self.all.clone(), self.library.slots);
        Labellings { theorem: self.theorem.clone(), ..copy }
    }
}

impl Labellings {
    pub(crate) fn new(task: &Task, all: Vec<Labelling>) -> Labellings {
        let needed = |labelling: &Labelling| {
            if let Labelling::Formula(formula) = labelling { formula.slots } else { 0 }
        };
        let slots = all.iter().map(needed).fold(task.form.library.slots, usize::max);
        Labellings::with_slots(all, slots)
    }

    fn with_slots(all: Vec<Labelling>, slots: usize) -> Labellings {
        let library = Library { slots, ..Library::default() };
        // The meter outlives any call. What the process does meanwhile must not stop an evaluation,
        // which would pass for a heap that does not exist.
        let meter = Meter::new(&Budget::default().time(None).memory(u64::MAX));
        let frame = Frame::new(&library, vec![]).into();
        Labellings { all, theorem: None, library, frame, meter }
    }

    fn evaluate(&self, expr: &Expr, heap: &[Int], meter: &Meter) -> Fallible<Int> {
        let mut frame = self.frame.borrow_mut();
        let mut machine = Machine::new(&self.library, &mut frame, meter);
        heap.iter()
            .enumerate()
            .for_each(|(slot, number)| machine.set(slot, Value::Int(number.clone())));
        machine.int(expr)
    }

    /// `None` if there is no such heap, or if its number cannot be factored in about a second.
    pub(crate) fn label(&self, task: &Task, heap: &[Int], player: Player) -> Option<Int> {
        self.meter.slice(1 << 30, || self.label_within(task, heap, player, &self.meter)).ok()?
    }

    /// `None` if there is no such heap.
    pub(crate) fn label_within(
        &self,
        task: &Task,
        heap: &[Int],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Option<Int>> {
        if task.form.has_require() && self.evaluate(&task.form.require, heap, meter)?.is_zero() {
            return Ok(None);
        }
        Ok(match (&self.all[player as usize], task.measure) {
            (_, Measure::Score) => unreachable!("a scoring game has no task"),
            (Labelling::Sequence(sequence), _) => sequence.get(&heap[0]),
            (Labelling::Automaton(automaton), _) => Some(automaton.output(heap).into()),
            (Labelling::Formula(formula), Measure::Grundy) => {
                Some(self.evaluate(&formula.expr, heap, meter)?)
            }
            (Labelling::Formula(formula), Measure::Outcome) => {
                Some(Int::from_bool(self.evaluate(&formula.expr, heap, meter)?.is_zero()))
            }
        })
    }
}

impl Labelling {
    pub fn as_sequence(&self) -> Option<&Sequence> {
        if let Labelling::Sequence(sequence) = self { Some(sequence) } else { None }
    }

    /// A few words on what it is.
    pub fn summary(&self) -> String {
        match self {
            Labelling::Formula(formula) => format!("the formula `{}`", formula.text),
            Labelling::Automaton(automaton) => {
                format!(
                    "an automaton of {} states over {} digits",
                    automaton.outputs().len(),
                    automaton.numeration()
                )
            }
            Labelling::Sequence(sequence) => match sequence.periodicity() {
                Some(found) if found.saltus > 0 => {
                    format!("a period of {}, rising by {}", found.period, found.saltus)
                }
                Some(found) => format!("a period of {}", found.period),
                None => "a sequence".to_owned(),
            },
        }
    }
}
