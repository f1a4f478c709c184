//! Taking from L to R tokens gives the value (n mod (L + R)) div L. With no R, it is n div L.
//!
//! If the amounts are those times a common factor, the heap is divided by it first.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fmt;

use crate::{Formula, Found, Group, Statement};
use grundy_base::budget::{Budget, Meter};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::Form;
use grundy_rules::lower::algebra::{apply, at_most, join, minus, plus};
use grundy_rules::shape::{Amounts, stretch};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Bag, Clause, Expr, ListOp, Node, Op, Program, Slot};
use grundy_theory::periods::{Cycle, Sequence};

/// A period is written out up to this length, and otherwise as up to this many runs.
const MAX_TERMS: usize = 1 << 16;
const MAX_RUNS: usize = 1 << 10;

/// The theorem in expressions of the heap, where L and R may read the open parameters.
#[derive(Clone)]
pub struct ClosedForm {
    pub label: Expr,
    least: Expr,
    most: Option<Expr>,
}

impl ClosedForm {
    /// The list of a heap's options that have a value, each as a position. Its loops take the two slots.
    pub fn options_with(&self, value: &Expr, [round, step]: [Slot; 2]) -> Expr {
        let (size, least) = (Expr::var(0), self.least.clone());
        let steps = Expr::list(ListOp::To, [Expr::int(0), plus(least.clone(), -1)]);
        let within =
            apply(Op::Add, [apply(Op::Mul, [value.clone(), least.clone()]), Expr::var(step)]);
        let (mut clauses, mut option) = (vec![Clause::For(step, steps)], within.clone());
        if let Some(most) = &self.most {
            // The options span less than a period, so they lie in the heap's own or in the one before.
            let period = apply(Op::Add, [least.clone(), most.clone()]);
            let start = minus(size.clone(), apply(Op::Mod, [size.clone(), period.clone()]));
            let starts = Expr::list(ListOp::Literal, [minus(start.clone(), period.clone()), start]);
            option = apply(Op::Add, [Expr::var(round), within.clone()]);
            let lowest = apply(Op::Max, [minus(size.clone(), most.clone()), Expr::int(0)]);
            clauses.extend([
                Clause::If(at_most(plus(within, 1), period)),
                Clause::For(round, starts),
                Clause::If(at_most(lowest, option.clone())),
            ]);
        }
        clauses.push(Clause::If(at_most(option.clone(), minus(size, least))));
        Node::Comprehension(clauses, Box::new(Expr::list(ListOp::Literal, [option]))).into()
    }
}

pub(super) fn closed_form(form: &Form, measure: Measure, meter: &Meter) -> Option<ClosedForm> {
    let [rule] = &form.rules[..] else { return None };
    let (found, heaps) = (stretch(rule)?, form.all_heaps(meter));
    let (least, most) = (found.least_amount(), join(Op::Min, &found.amount_limits(&heaps)));
    let is_fixed = most.iter().chain([&least]).all(|amount| !amount.mentions(0));
    if !(is_fixed && found.guards.is_empty() && heaps.tight(&least).all_at_least(1)) {
        return None;
    }
    let value = match (least.clone(), most.clone()) {
        (least, None) => apply(Op::Div, [Expr::var(0), least]),
        (least, Some(most)) => {
            let period = apply(Op::Add, [least.clone(), most.clone()]);
            let value = apply(Op::Div, [apply(Op::Mod, [Expr::var(0), period]), least.clone()]);
            // Where R is below L there is no move.
            heaps.simplify(&Node::If(vec![at_most(least, most), value, Expr::int(0)]).into())
        }
    };
    let label =
        if measure == Measure::Outcome { apply(Op::Min, [value, Expr::int(1)]) } else { value };
    Some(ClosedForm { label, least, most })
}

#[derive(Clone)]
pub(crate) struct Sawtooth {
    measure: Measure,
    scale: Int,
    least: Int,
    most: Option<Int>,
    sequence: OnceCell<Option<Sequence>>,
}

impl Sawtooth {
    pub(super) fn new(measure: Measure, scale: Int, range: Amounts) -> Sawtooth {
        Sawtooth { measure, scale, least: range.first, most: range.last, sequence: OnceCell::new() }
    }

    /// The heaps in a row that have one value.
    fn tooth(&self) -> Int {
        &self.least * &self.scale
    }

    fn period(&self) -> Option<Int> {
        self.most.as_ref().map(|most| (&self.least + most) * &self.scale)
    }

    #[inline]
    pub(crate) fn label(&self, size: &Int) -> Int {
        let value = self
            .period()
            .map_or(size.clone(), |period| size.mod_floor(&period))
            .div_floor(&self.tooth());
        self.measure.of_value(value)
    }

    fn written_out(&self) -> Option<Sequence> {
        let (tooth, mut sequence) = (self.tooth(), Sequence::default());
        let short = |length: &Int, most: usize| length.to_usize().filter(|&length| length <= most);
        match (self.period(), self.measure) {
            (period, Measure::Outcome) => {
                sequence.extend(Cycle::of([0]), Some(tooth));
                sequence.extend(Cycle::of([1]), period);
            }
            (None, _) => {
                return Some(Sequence::eventually(&vec![0; short(&tooth, MAX_TERMS)?], 0, 1));
            }
            (Some(period), _) if let Some(length) = short(&period, MAX_TERMS) => {
                let tooth = tooth.to_usize()?;
                return Some(Sequence::eventually(
                    &(0..length).map(|size| (size / tooth) as u32).collect::<Vec<_>>(),
                    0,
                    0,
                ));
            }
            (Some(period), _) => {
                for value in 0..short(&period.div_ceil(&tooth), MAX_RUNS)? {
                    sequence.extend(
                        Cycle::of([value as u32]),
                        Some((&tooth * Int::from(value + 1)).min(period.clone())),
                    );
                }
            }
        }
        sequence.wrap_at(Int::ZERO);
        Some(sequence)
    }

    pub(crate) fn sequence(&self) -> Option<&Sequence> {
        self.sequence.get_or_init(|| self.written_out()).as_ref()
    }

    /// The values from `low` to `high`. The least and the greatest each have a group of their own.
    pub(crate) fn totals(&self, low: &Int, high: &Int) -> Vec<Group> {
        let (tooth, period) = (self.tooth(), self.period().unwrap_or(high + 1));
        let top = (&period - 1).div_floor(&tooth);
        let below = |end: &Int, value: &Int| {
            let in_round = |end: &Int| (end - value * &tooth).clamp(Int::ZERO, tooth.clone());
            end.div_floor(&period) * in_round(&period) + in_round(&end.mod_floor(&period))
        };
        // Between these values, each comes equally often.
        let edges = [Int::ZERO, top.clone(), self.label(low), self.label(high)]
            .into_iter()
            .flat_map(|value| [&value + 1, value]);
        let edges: Vec<Int> = edges.collect::<BTreeSet<_>>().into_iter().collect();
        let group = |pair: &[Int]| {
            let start = low - low.mod_floor(&period) + &pair[0] * &tooth;
            let first =
                if &start + &tooth > *low { start.max(low.clone()) } else { start + &period };
            let (labels, each) =
                (&pair[1] - &pair[0], below(&(high + 1), &pair[0]) - below(low, &pair[0]));
            let group = Group::level(smallvec::smallvec![first], each.clone(), pair[0].clone());
            if labels == 1 {
                group
            } else {
                Group { count: labels, saltus: 1, times: each, ..group }
            }
        };
        let is_met = |group: &Group| group.count.is_positive() && group.times.is_positive();
        edges.windows(2).map(group).filter(is_met).collect()
    }

    pub(crate) fn each_option(
        &self,
        heap: &Int,
        label: &Int,
        meter: &Meter,
        found: &mut Found,
    ) -> Fallible<()> {
        let (size, rest) = (heap.div_floor(&self.scale), heap.mod_floor(&self.scale));
        let (high, round) =
            (&size - &self.least, self.most.as_ref().map(|most| &self.least + most));
        let low = self.most.as_ref().map_or(Int::ZERO, |most| (&size - most).max(Int::ZERO));
        // The options span less than a period, so they meet two rounds at most.
        let mut starts = [&low, &high]
            .map(|end| round.as_ref().map_or(Int::ZERO, |round| end - end.mod_floor(round)))
            .to_vec();
        starts.dedup();
        for start in starts {
            let first = &start + label * &self.least;
            let last =
                round.iter().map(|round| &start + round).fold(&first + &self.least, Int::min) - 1;
            let mut option = first.max(low.clone());
            while option <= last && option <= high {
                meter.tick(100)?;
                if !found(Bag::single(&[&option * &self.scale + &rest]))? {
                    return Ok(());
                }
                option = option + 1;
            }
        }
        Ok(())
    }

    pub(crate) fn long_period(&self, program: &Program) -> Option<Statement> {
        let tooth = self.tooth();
        let remainder = self.period().map_or(String::new(), |period| format!(" % {period}"));
        let quotient = if tooth > 1 { format!(" // {tooth}") } else { String::new() };
        let formula = Formula::parse(
            &format!("{}{remainder}{quotient}", program.fields[0].name),
            program,
            &Meter::new(&Budget::default()),
        )
        .ok()?;
        let (period, saltus) = self.period().map_or((tooth, 1), |period| (period, 0));
        Some(Statement::LongPeriod { period, saltus, formula })
    }
}

impl fmt::Display for Sawtooth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit =
            if self.scale > 1 { format!(" times {}", self.scale.brief()) } else { String::new() };
        match (self.least.brief(), self.most.as_ref().zip(self.period()), self.tooth().brief()) {
            (least, Some((most, period)), tooth) => {
                write!(
                    f,
                    "a move takes {least} to {}{unit}, so the value is n % {} // {tooth}",
                    most.brief(),
                    period.brief()
                )
            }
            (least, None, tooth) => {
                write!(f, "a move takes {least} or more{unit}, so the value is n // {tooth}")
            }
        }
    }
}
