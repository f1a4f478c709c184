//! The proved laws behind the questions that a claim asks.

use super::Investigation;
use crate::solver::{Query, Sought};
use grundy_base::budget::{Meter, Ticks};
use grundy_base::stop::{Fallible, decline};
use grundy_proof::Labelling;
use grundy_proof::Statement;
use grundy_rules::lower::algebra::{substitute, written_items};
use grundy_rules::lower::inline;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Constant, Expr, Node, Op, Player, Program, Question, Value};

/// A question about heaps that are written out, and the law that answers it.
pub(super) struct Answered {
    pub(super) ask: Expr,
    pub(super) question: Question,
    /// The numbers of each heap, as many as the law reads.
    pub(super) heaps: Vec<Vec<Expr>>,
    pub(super) task: Task,
    pub(super) labelling: Labelling,
}

fn no_law<T>() -> Fallible<T> {
    decline("no proved law answers the claim's questions")
}

/// Whether a question can always fill in its heap's defaults and tell whether the heap exists.
fn heaps_are_always_defined(
    program: &Program,
    params: &[Option<Value>],
    meter: &Meter,
) -> Fallible<bool> {
    let both = |a: Expr, b: &Expr| Expr::op(Op::And, [a, b.clone()]);
    let require = program.requires.iter().fold(Expr::int(1), both);
    let defaults = program.fields.iter().filter_map(|field| field.default.as_ref());
    for expr in defaults.chain([&require]) {
        let arity = program.fields.len();
        let lower = || inline::expression(expr, &program.library, arity, params.to_vec(), meter);
        if meter.attempt(Ticks::MAX, lower)?.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Investigation<'_> {
    /// The laws behind every question in a lowered expression. `prefers_sequence` chooses between
    /// runs, which end, and a law for all heaps.
    pub(super) fn laws(
        &mut self,
        expr: &Expr,
        prefers_sequence: bool,
        meter: &Meter,
    ) -> Fallible<Vec<Answered>> {
        if self.foreign.is_some() || self.ranging.iter().any(|ranging| !ranging.is_empty()) {
            return no_law();
        }
        let mut asks = vec![];
        expr.any(&mut |expr| {
            asks.extend(
                (matches!(expr.node, Node::Ask(..)) && !asks.contains(expr)).then(|| expr.clone()),
            );
            false
        });
        asks.into_iter().map(|ask| self.answered(ask, prefers_sequence, meter)).collect()
    }

    fn answered(&mut self, ask: Expr, prefers_sequence: bool, meter: &Meter) -> Fallible<Answered> {
        let Node::Ask(
            question @ (Question::Wins | Question::Loses | Question::Draws | Question::Grundy),
            arguments,
        ) = &ask.node
        else {
            return no_law();
        };
        let (place, player) = match arguments.get(1).map(|second| &second.node) {
            None => (0, Player::First),
            Some(Node::Int(place)) => (place.saturating_u64() as usize, Player::First),
            Some(Node::Constant(Constant(Value::Text(name)))) => {
                (0, self.subjects[0].session.player(name)?)
            }
            Some(_) => return no_law(),
        };
        let subject = &mut self.subjects[place];
        let solver = subject.session.solver(&subject.params, meter)?;
        let Some(heaps) =
            written_items(&arguments[0]).filter(|_| !solver.program.fields.has_lists())
        else {
            return no_law();
        };
        let measure = if *question == Question::Grundy || heaps.len() != 1 {
            Measure::Grundy
        } else {
            Measure::Outcome
        };
        if measure == Measure::Grundy && !solver.has_values() {
            return no_law();
        }
        if !heaps_are_always_defined(&solver.program, &subject.params, meter)? {
            return no_law();
        }
        let (found, _) = solver
            .find_law(&Query { sought: Sought::Proof, measure, player, limit: None }, meter)?;
        let Some(found) = found.filter(|found| found.finding.proved().is_some()) else {
            return no_law();
        };
        let by_induction = solver.law_by_induction(found.measure()).filter(|_| !prefers_sequence);
        let side = solver.side(player) as usize;
        let for_all = by_induction.as_ref().and_then(|law| Some((law.task(), law.labellings()?)));
        let task = found.finding.law().task().clone();
        let (task, labelling) = match (for_all, found.statement) {
            (Some((task, labellings)), _) => (task.clone(), labellings[side].clone()),
            (_, Statement::Labelling(labelling)) => (task, labelling),
            (_, Statement::LongPeriod { formula, .. }) => (task, Labelling::Formula(formula)),
            _ => return no_law(),
        };
        // A sequence is of the heaps that have their defaults, and any other law reads every number.
        let numbers = |heap: Expr| {
            let mut numbers = written_items(&heap).unwrap_or_else(|| vec![heap]);
            if let Labelling::Sequence(_) = labelling {
                return Some(numbers).filter(|numbers| numbers.len() == 1);
            }
            for default in &task.form.defaults[numbers.len()..] {
                let default = default
                    .as_ref()
                    .filter(|default| numbers.len() == 1 || default.as_int().is_some())?;
                let is_plain =
                    !default.any(&mut |expr| matches!(expr.node, Node::Comprehension(..)));
                numbers.push(is_plain.then(|| substitute(default, 0, &numbers[0]))?);
            }
            Some(numbers)
        };
        let Some(heaps) = heaps.into_iter().map(numbers).collect() else { return no_law() };
        Ok(Answered { question: *question, ask, heaps, task, labelling })
    }
}
