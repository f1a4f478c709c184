//! Decides a linear claim for all assignments at once, with automata.

use super::Investigation;
use super::laws::Answered;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_proof::logic::Logic;
use grundy_proof::{Labelling, Labels, VALUE};
use grundy_rules::lower::algebra::apply;
use grundy_rules::lower::inline::Faithful;
use grundy_rules::typed::{Expr, Node, Op, Question};
use grundy_theory::automata::{Affine, Algebra, Automaton, Numeration, Track};

/// A question, with its law as the set of the heaps that exist and their labels.
struct LabelGraph {
    answered: Answered,
    graph: Automaton,
    /// The law says nothing from this heap on.
    end: Option<Int>,
}

impl LabelGraph {
    fn new(answered: Answered, algebra: Algebra) -> Fallible<LabelGraph> {
        let form = &answered.task.form;
        let mut logic = Logic::new(algebra, form.all_heaps(algebra.meter), form.library.slots);
        let graph = match answered.labelling.labels(&answered.task, algebra)? {
            Labels::Graph(graph) => graph,
            Labels::Outputs(outputs) => logic.output(&outputs, &Affine::track(VALUE))?,
        };
        Ok(match &answered.labelling {
            Labelling::Sequence(sequence) => {
                LabelGraph { end: sequence.end().cloned(), answered, graph }
            }
            _ => LabelGraph {
                graph: algebra.and(&graph, &logic.condition(&form.require)?)?,
                answered,
                end: None,
            },
        })
    }

    /// Where a heap exists and has the label on `label`, or any label.
    fn labelled(
        &self,
        logic: &mut Logic,
        numbers: &[Expr],
        label: Option<Track>,
    ) -> Fallible<Automaton> {
        logic.closed(|logic| {
            let mut tracks = vec![];
            for number in numbers {
                let term = logic.term(number)?;
                tracks.push(logic.on_track(term)?);
            }
            let label = label.unwrap_or_else(|| logic.track());
            logic
                .algebra
                .rename(&self.graph, |track| if track == VALUE { label } else { tracks[track] })
        })
    }

    /// Where `value` is the answer. A heap that does not exist counts as 0, so there always is one.
    fn define(&self, logic: &mut Logic, value: &Affine) -> Fallible<Automaton> {
        let (algebra, mut total) = (logic.algebra, None);
        for numbers in &self.answered.heaps {
            let label = logic.track();
            let absent = algebra.without(
                &algebra.zero(&Affine::track(label))?,
                &self.labelled(logic, numbers, None)?,
            )?;
            let definition = algebra.or(&self.labelled(logic, numbers, Some(label))?, &absent)?;
            logic.definitions.push(definition);
            total = Some(match total {
                None => label,
                Some(before) => {
                    let sum = logic.track();
                    logic.definitions.push(algebra.bitwise([before, label, sum], |a, b| a != b)?);
                    sum
                }
            });
        }
        let total = total.map_or(Affine::default(), Affine::track);
        let answer = match self.answered.question {
            Question::Grundy => return algebra.zero(&total.minus(value)),
            Question::Wins => algebra.not(&algebra.zero(&total)?)?,
            Question::Loses => algebra.zero(&total)?,
            // A law is proved only for a game that ends.
            _ => algebra.constant(0),
        };
        logic.output(&answer, value)
    }
}

/// Where something is so of a heap, given by its numbers.
type HeapTest<'a, 'm> =
    dyn Fn(&LabelGraph, &mut Logic<'a, 'm>, &[Expr]) -> Fallible<Automaton> + 'a;

/// Where evaluating `expr` reaches a heap at which `is_bad` holds.
fn reaches<'a, 'm>(
    expr: &Expr,
    logic: &mut Logic<'a, 'm>,
    graphs: &[LabelGraph],
    is_bad: &HeapTest<'a, 'm>,
) -> Fallible<Automaton> {
    let (algebra, mut all) = (logic.algebra, logic.algebra.constant(0));
    if let Some(graph) = graphs.iter().find(|graph| graph.answered.ask == *expr) {
        for numbers in &graph.answered.heaps {
            all = algebra.or(&all, &is_bad(graph, logic, numbers)?)?;
        }
    }
    for (place, child) in expr.children().enumerate() {
        let mut set = reaches(child, logic, graphs, is_bad)?;
        set = match (&expr.node, place) {
            _ if set.is_empty() => set,
            (Node::Op(Op::And, parts) | Node::If(parts), 1) => {
                algebra.and(&set, &logic.condition(&parts[0])?)?
            }
            (Node::Op(Op::Or, parts), 1) | (Node::If(parts), 2) => {
                algebra.without(&set, &logic.condition(&parts[0])?)?
            }
            _ => set,
        };
        all = algebra.or(&all, &set)?;
    }
    Ok(all)
}

impl Investigation<'_> {
    /// The first assignment of a set in the order of counterexamples.
    fn first_of(&self, set: &Automaton, algebra: Algebra) -> Fallible<Option<Vec<Int>>> {
        let (largest, total) = (VALUE, VALUE + 1);
        let (mut set, tracks): (_, Vec<Track>) =
            (set.clone(), self.variables.iter().map(|(_, slot)| *slot).collect());
        let sum =
            tracks.iter().fold(Affine::default(), |sum, &track| sum.plus(&Affine::track(track), 1));
        let below = tracks
            .iter()
            .map(|&track| algebra.natural(&Affine::track(largest).minus(&Affine::track(track))));
        for (mut sets, measure) in [
            (below.collect::<Fallible<Vec<_>>>()?, largest),
            (vec![algebra.zero(&sum.minus(&Affine::track(total)))?], total),
        ] {
            sets.push(set);
            let Some(least) = algebra
                .least(&algebra.exists(sets.clone(), |track| track == measure)?, &[measure])?
            else {
                return Ok(None);
            };
            sets.push(algebra.zero(&Affine::track(measure).shifted(-&least[0]))?);
            set = algebra.exists(sets, |track| track != measure)?;
        }
        algebra.least(&set, &tracks)
    }

    pub(super) fn decide_linear(&mut self, meter: &Meter) -> Fallible<()> {
        let Faithful { value, defined, asked, slots } = self.implication(meter)?;
        let laws = self.laws(&Expr::op(Op::And, [asked.clone(), value.clone()]), false, meter)?;
        let numeration = laws
            .iter()
            .map(|law| law.labelling.numeration())
            .find(|&numeration| numeration != Numeration::BINARY);
        let algebra = Algebra { numeration: numeration.unwrap_or(Numeration::BINARY), meter };
        let graphs = laws
            .into_iter()
            .map(|law| LabelGraph::new(law, algebra))
            .collect::<Fallible<Vec<_>>>()?;
        let extension = |logic: &mut Logic, ask: &Expr, value: &Affine| match graphs
            .iter()
            .find(|graph| graph.answered.ask == *ask)
        {
            Some(graph) => graph.define(logic, value),
            None => grundy_base::stop::decline("a question has no law"),
        };
        let mut logic = Logic {
            extension: Some(&extension),
            ..Logic::new(algebra, self.scope(slots, meter), slots)
        };
        let unanswered = reaches(&asked, &mut logic, &graphs, &|graph, logic, numbers| {
            algebra.not(&graph.labelled(logic, numbers, None)?)
        })?;
        let unknown =
            reaches(&asked, &mut logic, &graphs, &|graph, logic, numbers| match &graph.end {
                Some(end) => {
                    logic.condition(&Expr::op(Op::Le, [Expr::int(end.clone()), numbers[0].clone()]))
                }
                None => Ok(algebra.constant(0)),
            })?;
        let claim = apply(Op::And, [defined, value]);
        let false_at = algebra.without(&algebra.not(&logic.condition(&claim)?)?, &unanswered)?;
        let (failure, first_unknown) =
            (self.first_of(&false_at, algebra)?, self.first_of(&unknown, algebra)?);
        if let Some(numbers) = &failure {
            if crate::contest::within(100, meter, || self.evaluator(meter).fails(numbers))?
                == Some(false)
            {
                return grundy_base::stop::decline("the claim's normal form differs from it");
            }
            self.note_failure(numbers);
        }
        self.note_covered(first_unknown.map(|numbers| super::key(&numbers).0));
        Ok(())
    }
}
