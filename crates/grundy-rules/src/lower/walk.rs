//! Lists the options of a heap under lowered rules, in exact arithmetic.

use std::sync::Arc;

use super::{Form, Leaves, Range, Rule, Stage};
use crate::typed::{
    Clause, Ending, Expr, Frame, Heap, Machine, Player, Value, Victor, check_number,
};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// What a move leaves: heaps, each with a positive number of copies, in no particular order.
pub type Parts = [(Heap, Int)];

/// Factoring costs about as much as this many trial divisions.
const FEW_DIVISIONS: i64 = 24;

pub struct Walker {
    pub form: Arc<Form>,
    frame: Frame,
    parts: Vec<(Heap, Int)>,
}

impl Walker {
    pub fn new(form: &Arc<Form>) -> Walker {
        Walker { form: form.clone(), frame: Frame::new(&form.library, vec![]), parts: vec![] }
    }

    /// A machine with the heap's numbers in place.
    pub fn at<'a>(&'a mut self, heap: &[Int], meter: &'a Meter) -> Machine<'a> {
        let mut machine = Machine::new(&self.form.library, &mut self.frame, meter);
        self.form.program.fields.load(heap, &mut machine);
        machine
    }

    pub fn evaluate(&mut self, expr: &Expr, heap: &[Int], meter: &Meter) -> Fallible<Int> {
        let value = self.at(heap, meter).int(expr);
        value.map_err(|stop| stop.noted(|| self.form.program.fields.at_heap(heap)))
    }

    /// Who wins, if the game ends at this heap.
    pub fn victor(&mut self, heap: &[Int], meter: &Meter) -> Fallible<Option<Victor>> {
        first_ending(&self.form, &self.form.endings, heap, &mut self.frame, meter)
    }

    pub(super) fn first_ending(
        &mut self,
        endings: &[Ending],
        heap: &[Int],
        meter: &Meter,
    ) -> Fallible<Option<Victor>> {
        first_ending(&self.form, endings, heap, &mut self.frame, meter)
    }

    /// Visits one rule's available options, small results first; false if the visitor stopped.
    pub fn each_of(
        &mut self,
        rule: &Rule,
        heap: &[Int],
        meter: &Meter,
        visit: &mut dyn FnMut(&Parts) -> Fallible<bool>,
    ) -> Fallible<bool> {
        self.each_gaining(rule, heap, meter, |parts, _| visit(parts))
    }

    /// The same, with each move's gain.
    #[inline]
    pub(super) fn each_gaining(
        &mut self,
        rule: &Rule,
        heap: &[Int],
        meter: &Meter,
        mut visit: impl FnMut(&Parts, Int) -> Fallible<bool>,
    ) -> Fallible<bool> {
        let (form, parts) = (&*self.form, &mut self.parts);
        let mut machine = Machine::new(&form.library, &mut self.frame, meter);
        form.program.fields.load(heap, &mut machine);
        let mut elsewhere = false;
        let finished = run_stages(&rule.stages, &mut machine, &mut |machine| {
            leave(form, rule, machine, parts)?;
            elsewhere = true;
            let mut available = true;
            for (part, _) in parts.iter() {
                available = available && exists(form, part, machine)?;
            }
            let mut gain = Int::ZERO;
            if let Some(points) = rule.gain.as_ref().filter(|_| available) {
                elsewhere = false;
                gain = machine.int(points)?;
                elsewhere = true;
            }
            let go_on = !available || visit(parts, gain)?;
            elsewhere = false;
            Ok(go_on)
        });
        finished.map_err(|stop| {
            if elsewhere { stop } else { stop.noted(|| form.program.fields.at_heap(heap)) }
        })
    }

    /// Visits all of a player's options, perhaps more than once; false if the visitor stopped.
    pub fn each(
        &mut self,
        heap: &[Int],
        player: Player,
        meter: &Meter,
        visit: &mut dyn FnMut(&Parts) -> Fallible<bool>,
    ) -> Fallible<bool> {
        let form = self.form.clone();
        for rule in form.rules_of(player) {
            if !self.each_of(rule, heap, meter, visit)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn first_ending(
    form: &Form,
    endings: &[Ending],
    heap: &[Int],
    frame: &mut Frame,
    meter: &Meter,
) -> Fallible<Option<Victor>> {
    if endings.is_empty() {
        return Ok(None);
    }
    let (fields, mut machine) = (&form.program.fields, Machine::new(&form.library, frame, meter));
    fields.load(heap, &mut machine);
    for ending in endings {
        if machine.truth(&ending.condition).map_err(|stop| stop.noted(|| fields.at_heap(heap)))? {
            return Ok(Some(ending.victor));
        }
    }
    Ok(None)
}

#[inline]
fn exists(form: &Form, heap: &[Int], machine: &mut Machine) -> Fallible<bool> {
    if heap.iter().any(Int::is_negative) {
        return Ok(false);
    }
    if !form.has_require() {
        return Ok(true);
    }
    form.program.fields.load_at(form.probe, heap, machine);
    machine
        .truth(&form.require_probe)
        .map_err(|stop| stop.noted(|| form.program.fields.at_heap(heap)))
}

/// Evaluates a rule's result.
fn leave(
    form: &Form,
    rule: &Rule,
    machine: &mut Machine,
    parts: &mut Vec<(Heap, Int)>,
) -> Fallible<()> {
    let meter = machine.meter;
    meter.tick(20)?;
    parts.clear();
    match &rule.result {
        Leaves::Listed(list) => machine.list(list)?.groups(meter, &mut |part, copies| {
            parts.push((
                form.program.fields.heap_of(part, meter).map_err(|stop| stop.placed(rule.span))?,
                copies.clone(),
            ));
            Ok(())
        }),
        Leaves::Parts(all) => all.iter().try_for_each(|part| {
            let mut heap = Heap::new();
            for number in &part.numbers {
                heap.push(machine.int(number)?);
            }
            let copies = machine.int(&part.copies)?;
            if copies.is_positive() {
                heap.iter().try_for_each(check_number).map_err(|stop| stop.placed(rule.span))?;
                parts.push((heap, copies));
            }
            Ok(())
        }),
    }
}

type Body<'b, 'a> = dyn FnMut(&mut Machine<'a>) -> Fallible<bool> + 'b;

pub fn run_stages<'a>(
    all: &[Stage],
    machine: &mut Machine<'a>,
    body: &mut Body<'_, 'a>,
) -> Fallible<bool> {
    let Some((first, rest)) = all.split_first() else { return body(machine) };
    match first {
        Stage::If(condition) => Ok(!machine.truth(condition)? || run_stages(rest, machine, body)?),
        Stage::Each(clause) => {
            let clauses: &[Clause] = std::slice::from_ref(clause);
            machine.clauses(clauses, &mut |machine| run_stages(rest, machine, body))
        }
        Stage::Range(range) => {
            each_in_range(range, machine, &mut |machine| run_stages(rest, machine, body))
        }
    }
}

fn each_in_range<'a>(
    range: &Range,
    machine: &mut Machine<'a>,
    body: &mut Body<'_, 'a>,
) -> Fallible<bool> {
    let meter = machine.meter;
    let (low, high) = (machine.int(&range.low)?, machine.int(&range.high)?);
    if low > high {
        return Ok(true);
    }
    let multiple = range.divides.as_ref().map_or(Ok(Int::ZERO), |of| machine.int(of))?;
    let mut run = |machine: &mut Machine<'a>, value: Int| {
        machine.set(range.slot, Value::Int(value));
        body(machine)
    };
    if !multiple.is_zero() && &high - &low > FEW_DIVISIONS {
        let mut divisors = machine.frame.factorizer.divisors(&multiple, meter)?;
        if range.descending {
            divisors.reverse();
        }
        for divisor in divisors.into_iter().filter(|divisor| (&low..=&high).contains(&divisor)) {
            if !run(machine, divisor)? {
                return Ok(false);
            }
        }
        return Ok(true);
    }
    let (mut value, last, step) = if range.descending { (high, low, -1) } else { (low, high, 1) };
    loop {
        meter.tick(8)?;
        if (multiple.is_zero() || multiple.mod_floor(&value).is_zero())
            && !run(machine, value.clone())?
        {
            return Ok(false);
        }
        if value == last {
            return Ok(true);
        }
        value = value + step;
    }
}
