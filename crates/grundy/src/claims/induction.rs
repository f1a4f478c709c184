//! Proves a claim from the rules alone, with itself as the induction hypothesis.

use super::Investigation;
use crate::engines::ranks;
use crate::solver::Solver;
use crate::solver::answers::{heaps_are_always_defined, questions};
use crate::solver::open_parameters::OpenGame;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::hypothesis::{
    Asked, Assertion, ClaimProof, Example, Failure, Hypothesis, assertions,
};
use grundy_proof::logic::numerations_for;
use grundy_rules::lower::compare_with_rules;
use grundy_rules::lower::inline::Faithful;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Expr, Heap, Node, Question};
use grundy_theory::automata::Numeration;
use grundy_theory::combinations::tuples;

/// A claim that leaves out the first heaps gets the labels of at most this many as its base.
const MAX_EXAMPLES: usize = 5000;
const MAX_BASES: usize = 3;

/// A claim in normal form, and the game that it is about.
struct Goal {
    claim: Faithful,
    task: Task,
    params: Vec<Expr>,
}

impl Goal {
    fn assertions(&self, numeration: Numeration, meter: &Meter) -> Fallible<Vec<Assertion>> {
        let Goal { claim, task, params } = self;
        assertions(&Asked { claim, form: &task.form, params, numeration }, meter)
    }

    /// The first rank that every move lowers, and where the step from its options fails.
    fn attempt(
        &self,
        hypothesis: &Hypothesis,
        meter: &Meter,
    ) -> Fallible<(Vec<String>, Option<Vec<Int>>)> {
        for rank in ranks::of_moving(&self.task, meter) {
            let texts = rank.iter().map(|formula| formula.text.clone()).collect();
            match hypothesis.failure(&rank)? {
                Some(Failure::Rank(_)) => {}
                Some(Failure::Step(heap)) => return Ok((texts, Some(heap))),
                None => return Ok((texts, None)),
            }
        }
        decline("no rank was found that every move lowers")
    }
}

/// The labels of the heaps whose numbers are all below `extent`.
fn examples(
    solver: &mut Solver,
    task: &Task,
    extent: usize,
    meter: &Meter,
) -> Fallible<Vec<Example>> {
    let mut examples = vec![];
    for numbers in tuples(vec![extent; task.form.arity()]) {
        let mut heap: Heap = numbers.into_iter().map(Int::from).collect();
        for &player in task.form.players() {
            if solver.complete(&mut heap, meter)? {
                examples.push((
                    heap.to_vec(),
                    player,
                    solver.label(task.measure, &heap, player, meter)?,
                ));
            }
        }
    }
    Ok(examples)
}

impl Investigation<'_> {
    fn goal(&mut self, meter: &Meter) -> Fallible<Goal> {
        if self.foreign.is_some() || self.subjects.len() > 1 || !self.lists.is_empty() {
            return decline("the claim is about more than one game, or about lists");
        }
        let (claim, (open, params)) = (self.implication(meter)?, self.open_parameters());
        let (subject, mut game) = (&mut self.subjects[0], None);
        let solver = if open.is_empty() {
            subject.session.solver(&subject.params, meter)?
        } else {
            let open = open.into_iter().map(|(param, _)| (param, Int::ZERO)).collect();
            game.insert(OpenGame::new(subject.session, &subject.params, open)?).solver(meter)?
        };
        let asks = questions(&claim.asked);
        let needs_values =
            asks.iter().any(|ask| matches!(ask.node, Node::Ask(Question::Grundy, _)))
                || solver.planner().is_some_and(|planner| planner.shape.splits);
        let values: Vec<_> = solver.params().iter().cloned().map(Some).collect();
        match solver.task(if needs_values { Measure::Grundy } else { Measure::Outcome }) {
            Some(task)
                if !asks.is_empty()
                    && heaps_are_always_defined(&solver.program, &values, meter)? =>
            {
                Ok(Goal { claim, task, params })
            }
            _ => decline("the claim asks nothing of a game that has a normal form"),
        }
    }

    /// Tries the claim at a heap where the induction fails, which is where a false one is likely to.
    fn try_heap(&mut self, heap: &[Int], assertions: &[Assertion], meter: &Meter) -> Fallible<()> {
        let number = |(_, slot): &(String, usize)| {
            let place = |it: &Assertion| it.numbers.iter().position(|it| *it == Expr::var(*slot));
            assertions.iter().find_map(place).map_or(Int::ZERO, |place| heap[place].clone())
        };
        let numbers: Vec<Int> = self.variables.iter().map(number).collect();
        if crate::contest::within(100, meter, || self.evaluator(meter).fails(&numbers))?
            == Some(true)
        {
            self.note_failure(&numbers);
        }
        Ok(())
    }

    pub(super) fn prove_by_induction(&mut self, meter: &Meter) -> Fallible<()> {
        let forced = self.subjects[0].session.settings.method;
        if self.failure.is_some()
            || forced.is_some_and(|it| !["automata", "parameters"].contains(&it))
        {
            return Ok(());
        }
        let goal = self.goal(meter)?;
        let numerations = numerations_for(&goal.claim.value).unwrap_or(vec![Numeration::BINARY]);
        let Some(&numeration) = numerations.first() else {
            return decline("no numeration suits its roots");
        };
        let (assertions, mut base, mut extent) = (goal.assertions(numeration, meter)?, vec![], 0);
        for _ in 0..=MAX_BASES {
            let hypothesis = Hypothesis::new(&goal.task, &assertions, &base, numeration, meter)?;
            let (rank, failure) = goal.attempt(&hypothesis, meter)?;
            let Some(heap) = failure else {
                self.proof = Some(ClaimProof::new(rank, numeration, &base));
                self.note_covered(None);
                break;
            };
            self.try_heap(&heap, &assertions, meter)?;
            let largest = heap.iter().map(Int::saturating_u64).fold(extent as u64, u64::max);
            extent = largest.min(MAX_EXAMPLES as u64) as usize * 2 + 4;
            let count = extent.checked_pow(goal.task.form.arity() as u32);
            if self.failure.is_some()
                || !goal.params.is_empty()
                || count.is_none_or(|it| it > MAX_EXAMPLES)
            {
                break;
            }
            let subject = &mut self.subjects[0];
            base = examples(
                subject.session.solver(&subject.params, meter)?,
                &goal.task,
                extent,
                meter,
            )?;
        }
        Ok(())
    }

    /// Declines, with the reason, unless a saved proof shows the claim.
    pub(crate) fn verify(&mut self, proof: &ClaimProof, meter: &Meter) -> Fallible<()> {
        let goal = self.goal(meter)?;
        // The checker sees only the lowered rules, so a slip in lowering would otherwise pass.
        compare_with_rules(&goal.task.form, meter)?;
        proof.check(&goal.task, &goal.assertions(proof.numeration()?, meter)?, meter)
    }
}
