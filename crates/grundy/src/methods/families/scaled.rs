//! If all amounts have a common factor d, the heap n plays as n div d does with the amounts divided by d.

use std::cell::OnceCell;
use std::sync::Arc;

use super::Amounts;
use crate::methods::{Finding, Method, period};
use crate::proof::Labelling;
use crate::proof::certificate::Proof;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::minus;
use grundy_rules::lower::{Form, Leaves, Part, Rule, Stage};
use grundy_rules::task::Task;
use grundy_rules::typed::{Clause, Expr, List, Player, Value};
use grundy_theory::periods::{Cycle, Sequence};

const MAX_AMOUNTS: usize = 1 << 14;
const MAX_RUNS: usize = 1 << 18;

struct Scaled {
    scale: Int,
    /// The period method, on the smaller game.
    smaller: Box<dyn Method>,
    sequence: OnceCell<Option<Sequence>>,
}

pub(super) fn start(
    task: &Task,
    scale: Int,
    all: &[Amounts],
    meter: &Meter,
) -> Fallible<Box<dyn Method>> {
    let mut listed = vec![];
    for Amounts { first, step, last } in all {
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
    let smaller = period::start(&Task { form: Arc::new(form), ..task.clone() }, meter)?;
    Ok(Box::new(Scaled { scale, smaller, sequence: OnceCell::new() }))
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
}

impl Method for Scaled {
    fn known(&self, heap: &[Int], player: Player) -> Option<Int> {
        self.smaller.known(&[heap[0].div_floor(&self.scale)], player)
    }

    fn work(&mut self, heap: &[Int], player: Player, meter: &Meter) -> Fallible<Int> {
        self.smaller.work(&[heap[0].div_floor(&self.scale)], player, meter)
    }

    fn sequence(&self, heap: &[Int], player: Player) -> Option<&Sequence> {
        let smaller =
            self.smaller.sequence(heap, player).filter(|smaller| smaller.end().is_none())?;
        self.sequence.get_or_init(|| self.stretched(smaller)).as_ref()
    }

    fn seek_law(&mut self, heap: &[Int], limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        self.smaller.seek_law(heap, limit.map(|limit| limit.div_floor(&self.scale)).as_ref(), meter)
    }

    fn finding(&self, heap: &[Int], player: Player) -> Option<(Finding, Option<Proof>)> {
        let sequence = self.sequence(heap, player)?.clone();
        let proof = Proof::Windows { axis: 0, extents: vec![1], lanes: vec![sequence.clone()] };
        Some((Finding::Law(Labelling::Sequence(sequence)), Some(proof)))
    }

    fn report(&self) -> String {
        format!(
            "every amount is a multiple of {}, which scales the heap; then {}",
            self.scale.brief(),
            self.smaller.report()
        )
    }
}
