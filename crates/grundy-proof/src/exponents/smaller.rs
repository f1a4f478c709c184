//! Two kinds of rules under which a positive number plays as heaps of a game on one exponent.
//!
//! The size of a product is its count of prime factors, with repeats. Sizes add when numbers multiply,
//! a number is 1 or prime when its size is 0 or 1, and its divisors have every size up to its own.
//!
//! **The total.** Let each variable be any divisor of a product of earlier ones, and let the conditions
//! ask only about sizes. Putting sizes for products then maps the moves of n onto those of the heap
//! size(n) in the smaller game, so the two have one label.
//!
//! **Each exponent.** Let a move's first variable be a power of one prime p, and its other numbers powers
//! of p too. Let it see n only through the exponent of p, and divide n by a power of p. It is then a move
//! on that exponent alone, by the same rule for every p. So n is the sum of its exponents as heaps.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::products::{Product, Reading, Test};
use crate::lists::derived::NumberGame;
use crate::lists::sums::label_formula;
use crate::proved::Grounds;
use crate::{Formula, Labelling, Law, Proved};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{
    apply, at_most, divisibility, join, normalise, not, sides, times,
};
use grundy_rules::lower::{Form, Rule, Stage, Walker};
use grundy_rules::shape::Shape;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Clause, Ending, Expr, Fold, ListOp, Move, Node, Op, Player, Slot};

/// What the heaps of the smaller game are. This is a stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    /// One heap: the sum of the exponents.
    Total,
    /// A heap for each exponent.
    Each,
}

/// A game on divisors, and the game on one exponent that it plays as.
pub struct ExponentGame {
    task: Task,
    view: View,
    smaller: Task,
}

/// Puts sizes for the products of one move. Each variable keeps its slot.
struct Sizes<'m> {
    reading: Reading<'m>,
    view: View,
    /// The variables that are primes.
    primes: Vec<Expr>,
}

fn heap() -> Expr {
    Expr::var(0)
}

impl Sizes<'_> {
    /// Under [`View::Each`], the exponent of the move's prime.
    fn size(&self, product: &Product) -> Option<Expr> {
        product.0.iter().try_fold(Expr::int(0), |sum, (factor, degree)| {
            let size = match &factor.node {
                Node::Var(_) => factor.clone(),
                Node::Op(Op::Pow, both)
                    if self.view == View::Each && self.primes.contains(&both[0]) =>
                {
                    self.count(&both[1])?
                }
                _ => return None,
            };
            Some(apply(Op::Add, [sum, times(size, *degree)]))
        })
    }

    /// The size of a product that has no prime factors beside those that [`Sizes::size`] counts.
    fn whole_size(&self, product: &Product) -> Option<Expr> {
        self.size(product).filter(|_| self.view == View::Total || product.degree(&heap()) == 0)
    }

    fn test(&self, test: &Test) -> Option<Expr> {
        match (test, self.view) {
            (Test::Always(truth), _) => Some(Expr::int(i64::from(*truth))),
            (Test::Not(inner), _) => self.test(inner).map(not),
            // The heap has the move's prime as a factor.
            (Test::AtMost(it, bound), View::Each) if *bound == 1 && *it == Product::of(heap()) => {
                Some(Expr::int(0))
            }
            (Test::AtMost(product, bound), _) if *bound == 1 => {
                Some(at_most(self.whole_size(product)?, Expr::int(0)))
            }
            (Test::Divides(number, divisor), View::Each) => {
                Some(at_most(self.whole_size(divisor)?, self.size(number)?))
            }
            _ => None,
        }
    }

    /// An expression with the same value in the smaller game.
    fn count(&self, expr: &Expr) -> Option<Expr> {
        if let Some(test) = self.reading.test(expr) {
            return self.test(&test);
        }
        let size = |of: &Expr| self.whole_size(&self.reading.product(of)?);
        match (&expr.node, self.view) {
            (Node::Last(..), _) => None,
            (Node::Int(_) | Node::Constant(_), _) => Some(expr.clone()),
            (Node::Var(_), _) => (!self.reading.has_divisor(expr)).then(|| expr.clone()),
            (Node::Op(Op::IsPrime, of), _) if let Some(size) = size(&of[0]) => {
                Some(apply(Op::Eq, [size, Expr::int(1)]))
            }
            (Node::Op(Op::IsSquare, of), View::Each) if let Some(size) = size(&of[0]) => {
                Some(not(apply(Op::Mod, [size, Expr::int(2)])))
            }
            (Node::Op(Op::Valuation, both), View::Each) if self.primes.contains(&both[1]) => {
                self.size(&self.reading.product(&both[0])?)
            }
            (Node::List(ListOp::Fold(fold), list), view) => match (fold, &list[0].node, view) {
                (Fold::Sum, Node::List(ListOp::Exponents, of), _) => size(&of[0]),
                (
                    Fold::Len,
                    Node::List(ListOp::Exponents | ListOp::PrimeFactors, of),
                    View::Each,
                ) => Some(apply(Op::Min, [size(&of[0])?, Expr::int(1)])),
                _ => None,
            },
            (Node::Op(..) | Node::If(_) | Node::List(ListOp::Contains, _), _) => {
                expr.try_map(|operand| self.count(operand).ok_or(())).ok().map(normalise)
            }
            _ => None,
        }
    }

    /// The loop of a variable that only counts. Bounds that are left out here stay as conditions.
    fn counting_loop(&self, stage: &Stage) -> Option<Expr> {
        match stage {
            Stage::Range(range) => {
                let highs = sides(&range.high, Op::Min).into_iter().filter_map(|it| self.count(it));
                let most = self.reading.bound_of(&Expr::var(range.slot));
                let most = most.filter(|it| **it == Product::of(heap())).map(|_| heap());
                let high = join(Op::Min, &Vec::from_iter(highs.chain(most)))?;
                Some(Expr::list(ListOp::To, [self.count(&range.low)?, high]))
            }
            Stage::Each(Clause::For(_, list)) if list.as_list().is_some() => Some(list.clone()),
            _ => None,
        }
    }
}

/// Whether a condition says that the variable has at most one prime factor, repeats aside.
fn has_one_prime(condition: &Expr, slot: Slot) -> bool {
    let is_count = |op: ListOp| {
        let count = Expr::list(ListOp::Fold(Fold::Len), [Expr::list(op, [Expr::var(slot)])]);
        [Op::Eq, Op::Le].iter().any(|&op| *condition == apply(op, [count.clone(), Expr::int(1)]))
    };
    *condition == Expr::op(Op::IsPrime, [Expr::var(slot)])
        || [ListOp::PrimeFactors, ListOp::Exponents].into_iter().any(is_count)
}

fn smaller_move(rule: &Rule, heaps: &Reading, view: View) -> Option<Move> {
    let mut reading = heaps.clone();
    let mut conditions = reading.enter(&rule.stages)?;
    let is_prime = |it: &Expr| conditions.contains(&Expr::op(Op::IsPrime, [it.clone()]));
    let primes = reading.divisors.iter().map(|&slot| Expr::var(slot)).filter(is_prime).collect();
    let (sizes, mut clauses, mut bound) = (Sizes { reading, view, primes }, vec![], vec![0]);
    // The first divisor fixes the prime.
    let mut prime = None;
    for stage in rule.loops() {
        let [slot] = *stage.slots() else { return None };
        let list = if sizes.reading.divisors.contains(&slot) {
            let is_own = |it: &Expr| divisibility(it).is_some_and(|it| *it.1 == Expr::var(slot));
            let own = conditions.remove(conditions.iter().position(is_own)?);
            let number = sizes.reading.product(divisibility(&own)?.0)?;
            let is_first = view == View::Each && prime.replace(slot).is_none();
            if is_first {
                let is_above_1 = |it: &Expr| *it == at_most(Expr::int(2), Expr::var(slot));
                let is_one = conditions.iter().any(|it| has_one_prime(it, slot));
                let is_exact = |it: &Expr| has_one_prime(it, slot) && it.as_op(Op::Le).is_none();
                let is_proper = conditions.iter().any(|it| is_above_1(it) || is_exact(it));
                (is_one && is_proper && number == Product::of(heap())).then_some(())?;
            }
            let most = if is_first { heap() } else { sizes.whole_size(&number)? };
            Expr::list(ListOp::To, [Expr::int(i64::from(is_first)), most])
        } else {
            sizes.counting_loop(stage)?
        };
        list.free_slots().iter().all(|it| bound.contains(it)).then_some(())?;
        clauses.push(Clause::For(slot, list));
        bound.push(slot);
    }
    for condition in &conditions {
        clauses.push(Clause::If(sizes.count(condition)?));
    }
    let mut result = Expr::list(ListOp::Literal, []);
    for part in rule.parts()? {
        let number = sizes.reading.product(&part.numbers[0])?;
        let taken = Product::of(heap()).over(&number);
        let is_local = prime.is_some() && taken.degree(&heap()) == 0;
        (sizes.reading.is_whole(&taken) && (view == View::Total || is_local)).then_some(())?;
        let mut heaps = Expr::list(ListOp::Literal, [sizes.size(&number)?]);
        if !part.is_single() {
            heaps = Expr::list(ListOp::Repeat, [heaps, sizes.count(&part.copies)?]);
        }
        result = Expr::list(ListOp::Concat, [result, heaps]);
    }
    (view == View::Total || rule.single().is_some()).then_some(Move {
        player: None,
        clauses,
        result,
        gain: None,
        span: rule.span,
    })
}

impl ExponentGame {
    pub fn new(task: &Task, view: View, meter: &Meter) -> Fallible<ExponentGame> {
        let (form, heaps) = (&task.form, Reading::new(&task.form, meter)?);
        if form.partisan || (task.shape.splits && task.measure == Measure::Outcome) {
            return decline("the game is partisan, or its outcomes rest on its values");
        }
        // A condition on the whole heap is read as a total under either view.
        let sizes = Sizes { reading: heaps.clone(), view: View::Total, primes: vec![] };
        let game = || {
            let ending =
                |it: &Ending| Some(Ending { condition: sizes.count(&it.condition)?, ..*it });
            let smaller = |rule| smaller_move(&heaps.with_both_orders(rule), &heaps, view);
            let game = NumberGame {
                numbers: vec![(
                    if form.program.fields[0].name == "e" { "k" } else { "e" }.to_owned(),
                    0,
                )],
                moves: form.rules.iter().map(smaller).collect::<Option<_>>()?,
                endings: form.endings.iter().map(ending).collect::<Option<_>>()?,
                require: sizes.count(&form.require)?,
                slots: form.library.slots,
            };
            let is_sum = form.has_values() && game.require == Expr::int(1);
            (view == View::Total || is_sum).then_some(game)
        };
        let Some(game) = game() else {
            return decline(
                "the rules neither count prime factors only, nor touch one prime at a time",
            );
        };
        let lowered = Form::lower(&game.program(form)?, &[], form.misere, meter)?;
        let measure = if view == View::Each { Measure::Grundy } else { task.measure };
        let smaller = Task { shape: Shape::of(&lowered, meter), form: Arc::new(lowered), measure };
        Ok(ExponentGame { task: task.clone(), view, smaller })
    }

    pub fn view(&self) -> View {
        self.view
    }

    pub fn smaller(&self) -> &Task {
        &self.smaller
    }

    /// The label of the heap 0, which has no exponents; `None` if there is no such heap.
    fn label_of_zero(&self, meter: &Meter) -> Fallible<Option<Int>> {
        let (form, zero) = (&self.task.form, [Int::ZERO]);
        let mut walker = Walker::new(form);
        if walker.evaluate(&form.require, &zero, meter)?.is_zero() {
            return Ok(None);
        }
        match walker.victor(&zero, meter)? {
            Some(victor) => Ok(Some(Int::from_bool(victor.is(Player::First)))),
            None if walker.each(&zero, Player::First, meter, &mut |_| Ok(false))? => {
                Ok(Some(Int::from_bool(form.misere)))
            }
            None => decline("the heap 0 has moves, and no exponents"),
        }
    }

    /// The game's law, from one for all heaps of the smaller game that has a formula or a short period.
    pub fn enlarge(&self, smaller: &Proved<Law>, meter: &Meter) -> Fallible<Proved<Law>> {
        if !Arc::ptr_eq(&smaller.task.form, &self.smaller.form)
            || smaller.task.measure != self.smaller.measure
        {
            return decline("the proof is about another game");
        }
        let program = &self.task.form.program;
        let (n, e) = (&program.fields[0].name, &self.smaller.form.program.fields[0].name);
        let (of_heap, is_outcome) =
            (label_formula(smaller)?, self.task.measure == Measure::Outcome);
        let mut text = match self.view {
            View::Total => renamed(unbracketed(&of_heap), e, &format!("sum(exponents({n}))")),
            View::Each if of_heap == *e => format!("nim_sum(exponents({n}))"),
            View::Each => format!("nim_sum({of_heap} for {e} in exponents({n}))"),
        };
        if is_outcome && self.view == View::Each {
            text += " == 0";
        }
        let law = |text: &str| {
            let formula = Formula::parse(text, program, meter)?;
            Fallible::Ok(Law::new(&self.task, vec![Labelling::Formula(formula)]))
        };
        let (mut found, zero) = (law(&text)?, self.label_of_zero(meter)?);
        if let Some(zero) =
            zero.filter(|it| found.label(&[Int::ZERO], Player::First).as_ref() != Some(it))
        {
            found = law(&match (is_outcome, zero.is_zero()) {
                (false, _) => format!("0 if {n} == 0 else {text}"),
                (true, true) => format!("{n} == 0 or ({text})"),
                (true, false) => format!("{n} > 0 and ({text})"),
            })?;
        }
        Ok(Proved { law: found, grounds: Grounds::Exponents(self.view, Box::new(smaller.clone())) })
    }
}

/// A formula without the brackets that hold all of it.
fn unbracketed(formula: &str) -> &str {
    let never_closes = |inner: &&str| {
        let step = |depth: usize, c| (depth + usize::from(c == '(')).checked_sub((c == ')').into());
        inner.chars().try_fold(0, step).is_some()
    };
    let inner = formula.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    inner.filter(never_closes).unwrap_or(formula)
}

/// A formula with a call in place of each use of a name.
fn renamed(formula: &str, name: &str, call: &str) -> String {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let pieces = formula.split_inclusive(|c| !is_letter(c));
    let replace = |piece: &str| match piece.trim_end_matches(|c| !is_letter(c)) == name {
        true => piece.replacen(name, call, 1),
        false => piece.to_owned(),
    };
    pieces.map(replace).collect()
}
