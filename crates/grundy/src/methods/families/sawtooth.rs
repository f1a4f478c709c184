//! Taking from L to R tokens gives the value (n mod (L + R)) div L. With no R, it is n div L.
//!
//! If the amounts are those times a common factor, the heap is divided by it first.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use crate::methods::{Finding, Found, Method, Share};
use crate::proof::certificate::Proof;
use crate::proof::{Formula, Labelling};
use grundy_base::budget::{Budget, Meter};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Bag, Player};
use grundy_theory::periods::{Cycle, Sequence};

/// A period is written out up to this length, and otherwise as up to this many runs.
const MAX_TERMS: usize = 1 << 16;
const MAX_RUNS: usize = 1 << 10;

struct Sawtooth {
    task: Task,
    scale: Int,
    least: Int,
    most: Option<Int>,
    sequence: OnceCell<Option<Sequence>>,
}

pub(super) fn start(
    task: &Task,
    scale: Int,
    least: Int,
    most: Option<Int>,
) -> Fallible<Box<dyn Method>> {
    Ok(Box::new(Sawtooth { task: task.clone(), scale, least, most, sequence: OnceCell::new() }))
}

impl Sawtooth {
    /// The heaps in a row that have one value.
    fn tooth(&self) -> Int {
        &self.least * &self.scale
    }

    fn period(&self) -> Option<Int> {
        self.most.as_ref().map(|most| (&self.least + most) * &self.scale)
    }

    fn label(&self, size: &Int) -> Int {
        let value = self
            .period()
            .map_or(size.clone(), |period| size.mod_floor(&period))
            .div_floor(&self.tooth());
        if self.task.measure == Measure::Outcome { value.min(Int::ONE) } else { value }
    }

    fn written_out(&self) -> Option<Sequence> {
        let (tooth, mut sequence) = (self.tooth(), Sequence::default());
        let short = |length: &Int, most: usize| length.to_usize().filter(|&length| length <= most);
        match (self.period(), self.task.measure) {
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
}

impl Method for Sawtooth {
    fn known(&self, heap: &[Int], _: Player) -> Option<Int> {
        Some(self.label(&heap[0]))
    }

    fn work(&mut self, heap: &[Int], _: Player, _: &Meter) -> Fallible<Int> {
        Ok(self.label(&heap[0]))
    }

    fn sequence(&self, _: &[Int], _: Player) -> Option<&Sequence> {
        self.sequence.get_or_init(|| self.written_out()).as_ref()
    }

    fn shares(&self, low: &Int, high: &Int) -> Option<Vec<Share>> {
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
        let share = |pair: &[Int]| {
            let start = low - low.mod_floor(&period) + &pair[0] * &tooth;
            let first =
                if &start + &tooth > *low { start.max(low.clone()) } else { start + &period };
            Share {
                label: pair[0].clone(),
                labels: &pair[1] - &pair[0],
                each: below(&(high + 1), &pair[0]) - below(low, &pair[0]),
                first,
            }
        };
        (self.task.measure == Measure::Grundy)
            .then(|| edges.windows(2).map(share).filter(|share| share.each.is_positive()).collect())
    }

    fn each_option(
        &mut self,
        (heap, _): (&[Int], Player),
        label: &Int,
        meter: &Meter,
        found: &mut Found,
    ) -> Fallible<bool> {
        let (size, rest) = (heap[0].div_floor(&self.scale), heap[0].mod_floor(&self.scale));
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
                    return Ok(true);
                }
                option = option + 1;
            }
        }
        Ok(true)
    }

    fn finding(&self, heap: &[Int], player: Player) -> Option<(Finding, Option<Proof>)> {
        if let Some(sequence) = self.sequence(heap, player) {
            return Some((
                Finding::Law(Labelling::Sequence(sequence.clone())),
                Some(Proof::Family),
            ));
        }
        let (program, tooth) = (&self.task.form.program, self.tooth());
        let remainder = self.period().map_or(String::new(), |period| format!(" % {period}"));
        let quotient = if tooth > 1 { format!(" // {tooth}") } else { String::new() };
        let formula = Formula::parse(
            &format!("{}{remainder}{quotient}", program.fields[0].name),
            program,
            &Meter::new(&Budget::default()),
        )
        .ok()?;
        let (period, saltus) = self.period().map_or((tooth, 1), |period| (period, 0));
        Some((Finding::LongPeriod { period, saltus, formula }, Some(Proof::Family)))
    }

    fn report(&self) -> String {
        let unit =
            if self.scale > 1 { format!(" times {}", self.scale.brief()) } else { String::new() };
        match (self.least.brief(), self.most.as_ref().zip(self.period()), self.tooth().brief()) {
            (least, Some((most, period)), tooth) => {
                format!(
                    "a move takes {least} to {}{unit}, so the value is n % {} // {tooth}",
                    most.brief(),
                    period.brief()
                )
            }
            (least, None, tooth) => {
                format!("a move takes {least} or more{unit}, so the value is n // {tooth}")
            }
        }
    }
}
