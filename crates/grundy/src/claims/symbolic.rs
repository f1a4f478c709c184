//! Decides a linear claim for all assignments at once, with automata.

use super::Investigation;
use crate::solver::answers::{LabelGraph, Reach, answer};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_proof::VALUE;
use grundy_proof::logic::{Logic, numerations_for};
use grundy_rules::lower::Interval;
use grundy_rules::lower::algebra::apply;
use grundy_rules::lower::inline::Faithful;
use grundy_rules::typed::{Expr, Op};
use grundy_theory::automata::{Affine, Algebra, Automaton, Numeration, Track};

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
            .chain(numerations_for(&value).into_iter().flatten())
            .find(|&numeration| numeration != Numeration::BINARY);
        let algebra = Algebra { numeration: numeration.unwrap_or(Numeration::BINARY), meter };
        let graph = |law: crate::solver::answers::Answered| {
            let naturals = vec![Interval::at_least(0); law.task.form.arity()];
            LabelGraph::new(law, &naturals, algebra)
        };
        let graphs = &laws.into_iter().map(graph).collect::<Fallible<Vec<_>>>()?;
        let extension =
            |logic: &mut Logic, ask: &Expr, value: &Affine| answer(graphs, logic, ask, value);
        let mut logic = Logic {
            extension: Some(&extension),
            ..Logic::new(algebra, self.scope(slots, meter), slots)
        };
        let unanswered =
            Reach { graphs, is_bad: &|graph, logic, heap| graph.unlabelled(logic, heap) };
        let unknown = Reach { graphs, is_bad: &|graph, logic, heap| graph.uncovered(logic, heap) };
        let (unanswered, unknown) =
            (unanswered.of(&asked, &mut logic)?, unknown.of(&asked, &mut logic)?);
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
