//! Compares lowered rules with the rules as written, heap by heap.
//!
//! Every checker reads the lowered rules. This proves nothing about them, but it keeps a slip in
//! lowering from passing in silence.

use std::sync::Arc;

use fastrand::Rng;

use super::{Form, Walker};
use crate::typed::{
    Bag, Choice, Depth, Expr, Fields, Frame, Heap, Machine, Node, Player, Value, Victor,
};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};

/// What each kind of heap (small, near a constant, large) may take in all, and one heap of it.
const EACH_KIND: Ticks = MILLISECOND / 2;
const EACH_HEAP: Ticks = MILLISECOND / 20;
const HEAPS_OF_A_KIND: usize = 40;
/// Lowered rules may be slower than written ones on one heap, as when a `let` is evaluated twice.
const LOWERED_SLOWDOWN: Ticks = 10;

/// All that the rules say about one heap.
#[derive(Debug, Default, PartialEq)]
struct Meaning {
    exists: bool,
    victor: Option<Victor>,
    /// For each player whose moves differ, in ascending order and without repeats.
    options: Vec<Vec<Bag>>,
}

/// The two readings of one game.
pub struct Comparison {
    walker: Walker,
    frame: Frame,
}

/// Declines if the lowered rules and the rules as written differ at one of a fixed sample of heaps:
/// small ones, the rules' constants with their neighbours, and large ones. It takes a few
/// milliseconds, and passes over the heaps at which the written rules fail or are slow.
pub fn compare_with_rules(form: &Form, meter: &Meter) -> Fallible<()> {
    if !form.open.is_empty() {
        return decline("the rules have parameters without values");
    }
    let (mut comparison, mut random) = (Comparison::new(form), Rng::with_seed(1));
    let small = (0..HEAPS_OF_A_KIND).map(Int::from).collect();
    let large = [100, 1000, 1 << 16, 1 << 31, 1 << 40, 1 << 62]
        .into_iter()
        .flat_map(|size: u64| [0, 1, size / 3].map(|offset| Int::from(size + offset)));
    for numbers in [small, near_constants(form, &mut random), large.collect()] {
        let started = meter.spent();
        for heap in sample(form, &numbers, &mut random, meter)? {
            if meter.spent() - started < EACH_KIND {
                comparison.at(&heap, EACH_HEAP, meter)?;
            }
        }
    }
    Ok(())
}

/// The numbers in the rules, before and after lowering, and their neighbours.
fn near_constants(form: &Form, random: &mut Rng) -> Vec<Int> {
    let program = &form.program;
    let moves = program.moves.iter().flat_map(|written| {
        written.clauses.iter().map(|clause| clause.expr()).chain([&written.result])
    });
    let lets = program.library.functions.iter().map(|function| &function.body);
    let endings = program.endings.iter().chain(&form.endings).map(|ending| &ending.condition);
    let lowered = form.rules.iter().flat_map(|rule| rule.exprs()).chain([&form.require]);
    let mut values: Vec<Value> = form.params.iter().flatten().cloned().collect();
    for expr in moves.chain(lets).chain(endings).chain(&program.requires).chain(lowered) {
        expr.any(&mut |expr: &Expr| {
            match &expr.node {
                Node::Int(number) => values.push(Value::Int(number.clone())),
                Node::Constant(constant) => values.push(constant.0.clone()),
                _ => {}
            }
            false
        });
    }
    let items = |value: Value| match &value {
        Value::List(list) => list.stored(HEAPS_OF_A_KIND).unwrap_or_default(),
        _ => vec![value],
    };
    let mut numbers: Vec<Int> = values
        .into_iter()
        .flat_map(items)
        .filter_map(|value| value.into_int().ok())
        .flat_map(|number| [-1, 0, 1].map(|offset| number.abs() + offset))
        .filter(|number| *number > 3 && number.bits() <= 256)
        .collect();
    numbers.sort_unstable();
    numbers.dedup();
    random.shuffle(&mut numbers);
    numbers.truncate(HEAPS_OF_A_KIND);
    numbers.sort_unstable();
    numbers
}

/// Heaps that have each of `numbers` in each of a few places, and elsewhere small or earlier numbers.
fn sample(form: &Form, numbers: &[Int], random: &mut Rng, meter: &Meter) -> Fallible<Vec<Heap>> {
    let mut heaps = vec![];
    for (round, number) in numbers.iter().enumerate() {
        let Some(length) = form.program.fields.arity() else {
            let mut item = |random: &mut Rng| match random.u32(..3) {
                0 => number.clone(),
                1 => numbers[random.usize(..=round)].clone(),
                _ => Int::from(random.usize(..=round.min(4))),
            };
            heaps.push(random_heap(&form.program.fields, random, &mut item, meter)?);
            continue;
        };
        for turn in 0..length.clamp(1, 4) {
            let number_at = |place: usize| match random.bool() {
                _ if place == (round + turn) % length => number.clone(),
                true => numbers[random.usize(..=round)].clone(),
                false => Int::from(random.usize(..=round.min(4))),
            };
            heaps.push((0..length).map(number_at).collect());
        }
    }
    Ok(heaps)
}

type Draw<'a> = dyn FnMut(&mut Rng) -> Int + 'a;

/// A heap of any shape, with short lists and with the numbers that `draw` gives.
pub fn random_heap(
    fields: &Fields,
    random: &mut Rng,
    draw: &mut Draw,
    meter: &Meter,
) -> Fallible<Heap> {
    fn value(depth: Depth, random: &mut Rng, draw: &mut Draw) -> Value {
        let item = match depth {
            Depth::Number => return Value::Int(draw(random)),
            Depth::List => Depth::Number,
            Depth::Grid => Depth::List,
        };
        let items: Vec<Value> = (0..random.usize(..5)).map(|_| value(item, random, draw)).collect();
        Value::List(items.into())
    }
    let mut values: Vec<Value> = fields.iter().map(|it| value(it.depth, random, draw)).collect();
    let whole = if values.len() == 1 { values.remove(0) } else { Value::List(values.into()) };
    fields.heap_of(&whole, meter)
}

fn in_order(mut options: Vec<Bag>) -> Vec<Bag> {
    options.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    options.dedup();
    options
}

/// Runs `work` for at most `ticks`. It is `None` if that is beyond reach, and `Err` if the rules fail.
fn attempt<T>(
    ticks: Ticks,
    meter: &Meter,
    work: impl FnOnce() -> Fallible<T>,
) -> Fallible<Option<Result<T, String>>> {
    match meter.slice(ticks, work).map_err(|stop| *stop) {
        Ok(result) => Ok(Some(Ok(result))),
        Err(Stop::Fault(fault)) => Ok(Some(Err(fault.message))),
        Err(stop @ (Stop::Time | Stop::Interrupted)) => Err(stop.into()),
        Err(_) => meter.check().map(|()| None),
    }
}

impl Comparison {
    pub fn new(form: &Form) -> Comparison {
        let frame = Frame::new(&form.program.library, form.params.clone());
        Comparison { walker: Walker::new(&Arc::new(form.clone())), frame }
    }

    /// Declines at a difference. It is false if the written rules fail at this heap, or if they
    /// need more than `ticks` there.
    pub fn at(&mut self, heap: &[Int], ticks: Ticks, meter: &Meter) -> Fallible<bool> {
        let form = self.walker.form.clone();
        let differ = |what: String| {
            let place = form.program.fields.at_heap(heap);
            decline(format!("the normal form of the rules is wrong {place}: {what}"))
        };
        for (field, lowered) in form.program.fields.iter().zip(&form.defaults) {
            let (Some(written), Some(lowered)) = (&field.default, lowered) else { continue };
            let flat = |mut machine: Machine, default: &Expr| {
                let mut row = Heap::new();
                field.depth.write(&machine.value(default)?, &mut row, meter).map(|()| row)
            };
            let written =
                attempt(ticks, meter, || flat(self.machine(&form, heap, meter), written))?;
            let Some(Ok(written)) = written else { continue };
            let evaluate = || flat(self.walker.at(heap, meter), lowered);
            if attempt(LOWERED_SLOWDOWN * ticks, meter, evaluate)?
                .is_some_and(|it| it != Ok(written))
            {
                return differ(format!("it has another default for `{}`", field.name));
            }
        }
        let Some(Ok(written)) = attempt(ticks, meter, || self.written(&form, heap, meter))? else {
            return Ok(false);
        };
        let lowered = attempt(LOWERED_SLOWDOWN * ticks, meter, || self.lowered(&form, heap, meter));
        match lowered? {
            None => Ok(false),
            Some(Ok(lowered)) if lowered == written => Ok(true),
            Some(Ok(lowered)) => differ(difference(&written, &lowered, &form)),
            Some(Err(message)) => differ(format!("it fails with \"{message}\"")),
        }
    }

    fn machine<'a>(&'a mut self, form: &'a Form, heap: &[Int], meter: &'a Meter) -> Machine<'a> {
        let mut machine = Machine::new(&form.program.library, &mut self.frame, meter);
        form.program.fields.load(heap, &mut machine);
        machine
    }

    fn written(&mut self, form: &Form, heap: &[Int], meter: &Meter) -> Fallible<Meaning> {
        let (program, mut machine) = (&form.program, self.machine(form, heap, meter));
        if !program.exists(heap, &mut machine)? {
            return Ok(Meaning::default());
        }
        let (victor, mut all) = (program.victor(heap, Player::First, &mut machine)?, vec![]);
        for &player in movers(form, victor) {
            let mut options = vec![];
            program.each_option(
                heap,
                player,
                &mut machine,
                &mut |Choice { leaves: option, .. }| {
                    options.push(option);
                    meter.tick(200).map(|()| true)
                },
            )?;
            all.push(in_order(options));
        }
        Ok(Meaning { exists: true, victor, options: all })
    }

    fn lowered(&mut self, form: &Form, heap: &[Int], meter: &Meter) -> Fallible<Meaning> {
        if self.walker.evaluate(&form.require, heap, meter)?.is_zero() {
            return Ok(Meaning::default());
        }
        let (victor, mut all) = (self.walker.victor(heap, meter)?, vec![]);
        for &player in movers(form, victor) {
            let mut options = vec![];
            self.walker.each(heap, player, meter, &mut |parts| {
                options.push(Bag::new(parts.to_vec()));
                meter.tick(200).map(|()| true)
            })?;
            all.push(in_order(options));
        }
        Ok(Meaning { exists: true, victor, options: all })
    }
}

/// Nobody moves once the game has ended.
fn movers(form: &Form, victor: Option<Victor>) -> &'static [Player] {
    if victor.is_some() { &[] } else { form.players() }
}

fn difference(written: &Meaning, lowered: &Meaning, form: &Form) -> String {
    if written.exists != lowered.exists {
        return "it disagrees with `require`".to_owned();
    }
    for (written, lowered) in written.options.iter().zip(&lowered.options) {
        for (verb, these, those) in [("lacks", written, lowered), ("adds", lowered, written)] {
            if let Some(option) = these.iter().find(|option| !those.contains(option)) {
                let part = |(heap, copies): &(Heap, Int)| match form.program.fields.show(heap) {
                    heap if *copies == 1 => heap,
                    heap => format!("{} copies of {heap}", copies.brief()),
                };
                let parts: Vec<String> = option.0.iter().take(8).map(part).collect();
                return format!("it {verb} the move to [{}]", parts.join(", "));
            }
        }
    }
    "it disagrees about whether the game ends there, or who has won".to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::Stage;
    use crate::lower::algebra::{apply, at_most, plus};
    use crate::typed::{Op, Program};
    use grundy_base::budget::Budget;
    use grundy_base::source::Source;

    fn lowered(rules: &str, meter: &Meter) -> Form {
        let source = Source::argument(rules);
        let program =
            Program::check(&source, &crate::syntax::parse_rules(&source).unwrap()).unwrap();
        Form::lower(&program.into(), &[], false, meter).unwrap()
    }

    #[test]
    fn a_list_that_is_used_twice_is_lowered_rightly() {
        let meter = Meter::new(&Budget::default());
        for moves in [
            "n - k for k in gaps([i for i in 0 to n])",
            "n - k for k in gaps([i * i for i in 0 to n // 2]) if k in gaps([i for i in 0 to 3])",
            "n - k for s in [[i for i in 0 to n]] for k in gaps(s)",
            "n - k for s in [[i for i in j to n] for j in 0 to n] for k in gaps(s) if k < sum(s)",
            "n - a - b for s, t in [([i for i in 1 to n], 0)] for a in s for b in s",
        ] {
            let gaps = "let gaps(s) = [b - a for a in s for b in s if a < b]";
            let form = lowered(&format!("heap n; {gaps}; move {moves}"), &meter);
            assert!(Comparison::new(&form).at(&[7.into()], MILLISECOND, &meter).unwrap());
            compare_with_rules(&form, &meter).unwrap();
        }
    }

    #[test]
    fn heaps_of_any_shape_are_compared() {
        let meter = Meter::new(&Budget::default());
        for rules in [
            "heap a[], b[] = [1], k = len(a); move (a[1:], b + a[:1], k) if a",
            "heap g[][]; move g[1:] if g",
            "heap a[]; First moves a[1:] if a; move a[2:] if a and mover == Second",
        ] {
            let mut form = lowered(rules, &meter);
            compare_with_rules(&form, &meter).unwrap();
            form.rules.clear();
            assert!(compare_with_rules(&form, &meter).is_err(), "{rules}");
        }
    }

    #[test]
    fn each_kind_of_slip_is_reported_within_a_few_milliseconds() {
        let meter = Meter::new(&Budget::default());
        let rules = "heap n, m = n; require m != 9; win if n == 777; move (n - 1, m) if n != 1e12";
        let form = lowered(rules, &meter);
        let started = meter.spent();
        compare_with_rules(&form, &meter).unwrap();
        assert!(meter.spent() - started < 3 * MILLISECOND);
        type Slip = fn(&mut Form);
        let slips: [(&str, Slip); 6] = [
            ("lacks the move", |form| {
                let is_modest = at_most(Expr::var(0), Expr::int(1_i64 << 50));
                form.rules[0].stages.push(Stage::If(is_modest))
            }),
            ("adds the move to [(999999999999", |form| form.rules[0].stages.clear()),
            ("`require`", |form| form.require = Expr::int(1)),
            ("who has won", |form| form.endings[0].victor = Victor::Opponent),
            ("default for `m`", |form| form.defaults[1] = Some(plus(Expr::var(0), 1))),
            ("division by zero", |form| {
                form.rules[0].stages.push(Stage::If(apply(Op::Div, [Expr::int(1), Expr::int(0)])))
            }),
        ];
        for (reason, slip) in slips {
            let mut wrong = form.clone();
            slip(&mut wrong);
            let stop = compare_with_rules(&wrong, &meter).expect_err(reason);
            assert!(matches!(&*stop, Stop::Declined(why) if why.contains(reason)), "{stop:?}");
        }
    }
}
