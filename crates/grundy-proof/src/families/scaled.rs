//! If all amounts have a common factor d, the heap n plays as n div d does with the amounts divided by d.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::law::Kind;
use crate::proved::Grounds;
use crate::{Law, Proved};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::minus;
use grundy_rules::lower::{Form, Leaves, Part, Rule, Stage};
use grundy_rules::shape::{Amounts, Subtraction};
use grundy_rules::task::Task;
use grundy_rules::typed::{Clause, Expr, List, Player, Value};
use grundy_theory::periods::{Cycle, Sequence};

const MAX_AMOUNTS: usize = 1 << 14;
const MAX_RUNS: usize = 1 << 18;

/// A game, and the one that it is a multiple of.
pub struct Scaling {
    task: Task,
    scale: Int,
    smaller: Task,
}

/// A law of the smaller game, read for the larger.
#[derive(Clone)]
pub(crate) struct Scaled {
    scale: Int,
    smaller: Sequence,
    sequence: OnceCell<Option<Sequence>>,
}

impl Scaling {
    pub(super) fn new(
        task: &Task,
        Subtraction { scale, amounts }: Subtraction,
    ) -> Fallible<Scaling> {
        let mut listed = vec![];
        for Amounts { first, step, last } in &amounts {
            let count = last
                .as_ref()
                .and_then(|last| ((last - first).div_floor(step.max(&Int::ONE)) + 1).to_usize());
            let Some(count) = count.filter(|count| listed.len() + count <= MAX_AMOUNTS) else {
                return decline("the amounts are too many");
            };
            listed.extend((0..count).map(|place| first + step * Int::from(place)));
        }
        let (mut form, slot) = (Form::clone(&task.form), task.form.library.slots);
        form.library.slots += 1;
        form.rules = vec![Rule {
            gain: None,
            stages: vec![Stage::Each(Clause::For(
                slot,
                Expr::constant(Value::List(List::of_ints(listed))),
            ))],
            result: Leaves::Parts(vec![Part {
                numbers: vec![minus(Expr::var(0), Expr::var(slot))],
                copies: Expr::int(1),
            }]),
            ..form.rules[0]
        }];
        Ok(Scaling {
            task: task.clone(),
            scale,
            smaller: Task { form: Arc::new(form), ..task.clone() },
        })
    }

    pub fn scale(&self) -> &Int {
        &self.scale
    }

    pub fn smaller(&self) -> &Task {
        &self.smaller
    }

    /// The game's law, from one for all heaps of the smaller game.
    pub fn enlarge(&self, smaller: &Proved<Law>) -> Option<Proved<Law>> {
        let is_ours = Arc::ptr_eq(&smaller.task.form, &self.smaller.form)
            && smaller.task.measure == self.task.measure;
        let sequence = smaller
            .sequence(&[Int::ZERO], Player::First)
            .filter(|it| is_ours && it.end().is_none())?;
        let scaled = Scaled {
            scale: self.scale.clone(),
            smaller: sequence.clone(),
            sequence: OnceCell::new(),
        };
        let law = Law { task: self.task.clone(), kind: Kind::Scaled(scaled) };
        Some(Proved { law, grounds: Grounds::Scaled(Box::new(smaller.clone())) })
    }
}

impl Scaled {
    /// Each term of the smaller game's period becomes a run.
    fn stretched(&self, smaller: &Sequence) -> Option<Sequence> {
        let (found, mut sequence) = (smaller.periodicity()?, Sequence::default());
        for size in
            (0..(&found.preperiod + &found.period).to_usize().filter(|&runs| runs <= MAX_RUNS)?)
                .map(Int::from)
        {
            sequence.extend(
                Cycle::of([smaller.get(&size)?.saturating_u64() as u32]),
                Some((size + 1) * &self.scale),
            );
        }
        sequence.wrap_at(found.preperiod * &self.scale);
        Some(sequence)
    }

    pub(crate) fn label(&self, heap: &Int) -> Option<Int> {
        self.smaller.get(&heap.div_floor(&self.scale))
    }

    pub(crate) fn sequence(&self) -> Option<&Sequence> {
        self.sequence.get_or_init(|| self.stretched(&self.smaller)).as_ref()
    }
}
