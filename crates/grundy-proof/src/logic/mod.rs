//! Expressions of linear arithmetic as automata.
//!
//! A term becomes a sum of tracks. Whatever is not a sum (a quotient, a minimum) gets a fresh track
//! and a set that defines it; the comparison that holds the term then binds that track. Every
//! translation is exact inside the box of its scope, and means nothing outside.

mod loops;
mod roots;

pub use loops::{Rounds, folded};
pub use roots::numerations_for;

use crate::places;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_rules::lower::algebra::{Linear, apply, at_most, normalise, not, truth};
use grundy_rules::lower::{Interval, Scope};
use grundy_rules::shape::listed;
use grundy_rules::typed::{Expr, Fold, Frame, Library, ListOp, Machine, Node, Op, Slot};
use grundy_theory::automata::{Affine, Algebra, Automaton, Numeration, Track};

/// An operand with this many values or fewer may be split into cases.
const FEW_VALUES: i64 = 256;

/// Translates what only the caller knows, such as a question about the game, to a set that
/// defines the given sum.
pub type Extension<'a, 'm> = dyn Fn(&mut Logic<'a, 'm>, &Expr, &Affine) -> Fallible<Automaton> + 'a;

#[derive(Clone)]
pub struct Logic<'a, 'm> {
    pub algebra: Algebra<'m>,
    pub scope: Scope<'m>,
    /// What each slot stands for.
    pub variables: Vec<Affine>,
    /// The first track that is not in use.
    pub fresh: Track,
    /// What defines the fresh tracks of the terms so far.
    pub definitions: Vec<Automaton>,
    pub extension: Option<&'a Extension<'a, 'm>>,
}

fn not_linear<T>() -> Fallible<T> {
    decline("the rules are not linear")
}

/// Whether an expression is always 0 or 1.
fn is_truth(expr: &Expr) -> bool {
    use grundy_rules::typed::Question::{Draws, Loses, Wins};
    matches!(expr.node, Node::Ask(Wins | Loses | Draws, _)) || *expr == truth(expr.clone())
}

/// The value of an expression without variables.
fn evaluate(expr: &Expr, slots: usize, meter: &Meter) -> Fallible<Int> {
    let library = Library { slots, ..Library::default() };
    match Machine::new(&library, &mut Frame::new(&library, vec![]), meter).int(expr) {
        Err(stop) if matches!(*stop, Stop::Fault(_) | Stop::Unreachable(_)) => {
            decline("an expression can fail")
        }
        value => value,
    }
}

impl<'a, 'm> Logic<'a, 'm> {
    /// Each slot is on the track of the same number, until it is bound to something else.
    pub fn new(algebra: Algebra<'m>, scope: Scope<'m>, slots: usize) -> Logic<'a, 'm> {
        let variables = (0..slots).map(Affine::track).collect();
        Logic { algebra, scope, variables, fresh: slots, definitions: vec![], extension: None }
    }

    pub fn track(&mut self) -> Track {
        self.fresh += 1;
        self.fresh - 1
    }

    /// A sum of fresh tracks that can take every value in `range`.
    pub fn unknown(&mut self, range: &Interval) -> Affine {
        let natural = Affine::track(self.track());
        match range.low() {
            Some(low) => natural.shifted(low.clone().min(Int::ZERO)),
            None => natural.minus(&Affine::track(self.track())),
        }
    }

    /// Runs `build`, and binds the tracks that it brings in.
    pub fn closed(
        &mut self,
        build: impl FnOnce(&mut Self) -> Fallible<Automaton>,
    ) -> Fallible<Automaton> {
        let (first, outer) = (self.fresh, std::mem::take(&mut self.definitions));
        let set = build(self)?;
        let mut sets = std::mem::replace(&mut self.definitions, outer);
        sets.push(set);
        self.fresh = first;
        self.algebra.exists(sets, |track| track < first || track >= super::VALUE)
    }

    /// Where `expr` is equal to `sum`.
    pub fn equal(&mut self, expr: &Expr, sum: &Affine) -> Fallible<Automaton> {
        self.closed(|logic| {
            let term = logic.term(expr)?;
            logic.algebra.zero(&term.minus(sum))
        })
    }

    /// A track that is equal to a sum. Where the sum is negative, the definitions have no solution.
    pub fn on_track(&mut self, sum: Affine) -> Fallible<Track> {
        if let Some(track) = sum.as_track() {
            return Ok(track);
        }
        let track = self.track();
        self.definitions.push(self.algebra.zero(&sum.minus(&Affine::track(track)))?);
        Ok(track)
    }

    /// Where `sum` is one of some numbers.
    pub fn among(&mut self, sum: Affine, numbers: &[Int]) -> Fallible<Automaton> {
        let least = numbers.iter().fold(Int::ZERO, |least, number| least.min(number.clone()));
        let tuples: Vec<Vec<Int>> = numbers.iter().map(|number| vec![number - &least]).collect();
        self.closed(|logic| {
            let track = logic.on_track(sum.shifted(-&least))?;
            logic.algebra.finite(&[track], &tuples)
        })
    }

    /// Where `expr` is not 0.
    pub fn condition(&mut self, expr: &Expr) -> Fallible<Automaton> {
        let algebra = self.algebra;
        match &expr.node {
            Node::Op(Op::And, both) => {
                algebra.and(&self.condition(&both[0])?, &self.condition(&both[1])?)
            }
            Node::Op(Op::Or, both) => {
                algebra.or(&self.condition(&both[0])?, &self.condition(&both[1])?)
            }
            Node::Op(Op::Not, inner) => algebra.not(&self.condition(&inner[0])?),
            Node::Op(Op::Ne, both) => algebra.not(&self.comparison(Op::Eq, &both[0], &both[1])?),
            Node::Op(op @ (Op::Eq | Op::Le | Op::Lt), both) => {
                self.comparison(*op, &both[0], &both[1])
            }
            Node::List(ListOp::Contains, both) if let Some(numbers) = listed(&both[1]) => self
                .closed(|logic| {
                    let term = logic.term(&both[0])?;
                    logic.among(term, &numbers)
                }),
            Node::List(ListOp::Contains, both)
                if let Node::Comprehension(clauses, item) = &both[1].node =>
            {
                self.in_some_round(clauses, &apply(Op::Eq, [both[0].clone(), (**item).clone()]))
            }
            Node::Op(Op::IsSquare, of) if self.is_pell_equation(&of[0]) => self.is_square(&of[0]),
            _ if let Some((Fold::Any, clauses, item)) = folded(expr) => {
                self.in_some_round(clauses, item)
            }
            _ if let Some((Fold::All, clauses, item)) = folded(expr) => {
                algebra.not(&self.in_some_round(clauses, &not(item.clone()))?)
            }
            _ => algebra.not(&self.equal(expr, &Affine::default())?),
        }
    }

    fn comparison(&mut self, op: Op, a: &Expr, b: &Expr) -> Fallible<Automaton> {
        let (algebra, margin) = (self.algebra, Linear::difference(b, a));
        if places::compares_counts(&margin, algebra.numeration) {
            return places::comparison(self, op, &margin);
        }
        let holds = |margin: Int| {
            if op == Op::Eq { margin.is_zero() } else { margin >= i64::from(op == Op::Lt) }
        };
        if op == Op::Le && margin.terms.iter().all(|(term, _)| term.as_op(Op::Pow).is_some()) {
            let (written, scope) = (at_most(a.clone(), b.clone()), &self.scope);
            if let Some(truth) = scope.decide(&written).filter(|_| scope.is_total(&written)) {
                return Ok(algebra.constant(truth.into()));
            }
            if let Some(restated) = roots::compared_squares(&margin) {
                return self.condition(&restated);
            }
        }
        self.closed(|logic| {
            // A remainder or a count of bits that is compared with a constant needs no track.
            if let [(term, factor)] = &margin.terms[..]
                && let Some(counter) = logic.counter(term, Some(margin.constant.abs() + 1))?
            {
                return algebra
                    .select(&counter, |count| holds(factor * i64::from(count) + &margin.constant));
            }
            let margin = logic.sum(&margin)?;
            if op == Op::Eq {
                algebra.zero(&margin)
            } else {
                algebra.natural(&margin.shifted(-i64::from(op == Op::Lt)))
            }
        })
    }

    /// An automaton whose output is the term's value, or at least `enough` if the value is.
    fn counter(&mut self, term: &Expr, enough: Option<Int>) -> Fallible<Option<Automaton>> {
        if let Some(counter) = places::counter(self, term)? {
            return Ok(Some(counter));
        }
        let small = |number: &Int| {
            number.to_i64().filter(|number| (1..=FEW_VALUES).contains(number)).map(|it| it as u32)
        };
        if let Some((fold, clauses, item)) = folded(term)
            && let Some(enough) = enough.as_ref().and_then(small)
        {
            return match fold {
                Fold::Len => self.count_rounds(clauses, &Expr::int(1), enough).map(Some),
                Fold::Sum if is_truth(item) => self.count_rounds(clauses, item, enough).map(Some),
                _ => Ok(None),
            };
        }
        // Within the box, the count of bits never passes this.
        let most_bits = |of: &Expr| {
            let range = self.scope.tight(of);
            range.ends().and_then(|_| small(&(range.bits() + 1).into()))
        };
        let enough = match &term.node {
            Node::Op(Op::Popcount | Op::BitLength, of) => {
                enough.as_ref().and_then(small).or_else(|| most_bits(&of[0]))
            }
            _ => None,
        };
        let mut magnitude = |of: &Expr| {
            let term = self.term(&apply(Op::Abs, [of.clone()]))?;
            self.on_track(term)
        };
        Ok(Some(match (term.as_op(Op::Mod), term.as_op(Op::Popcount)) {
            (Some([of, modulus]), _)
                if let Some(modulus) = modulus.as_int().filter(|it| it.is_positive()) =>
            {
                match (&of.node, small(modulus)) {
                    (Node::Op(Op::Popcount, of), Some(modulus)) => {
                        let track = magnitude(&of[0])?;
                        self.algebra
                            .over_bits(&[track], |ones, bit| (ones + bit as u32) % modulus)?
                    }
                    (Node::Op(Op::BitLength, of), Some(modulus)) => {
                        let track = magnitude(&of[0])?;
                        let step = |length: u32, bit| {
                            if length == 0 { bit as u32 } else { length % modulus + 1 }
                        };
                        let lengths = self.algebra.over_bits(&[track], step)?;
                        self.algebra.combine(&lengths, &lengths, |length, _| length % modulus)?
                    }
                    _ => {
                        let sum = self.term(of)?;
                        self.algebra.remainder(&sum, modulus)?
                    }
                }
            }
            _ if let Some(([of], enough)) = term.as_op(Op::BitLength).zip(enough) => {
                let track = magnitude(of)?;
                let step =
                    |length: u32, bit| (length + u32::from(length > 0 || bit > 0)).min(enough);
                self.algebra.over_bits(&[track], step)?
            }
            (_, Some([of])) if let Some(enough) = enough => {
                let track = magnitude(of)?;
                self.algebra.over_bits(&[track], |ones, bit| (ones + bit as u32).min(enough))?
            }
            _ => return Ok(None),
        }))
    }

    pub fn term(&mut self, expr: &Expr) -> Fallible<Affine> {
        self.sum(&Linear::of(expr))
    }

    fn sum(&mut self, linear: &Linear) -> Fallible<Affine> {
        let mut sum = Affine::constant(linear.constant.clone());
        for (term, factor) in &linear.terms {
            let asks = || term.any(&mut |expr| matches!(expr.node, Node::Ask(..)));
            let term = match &term.node {
                Node::Var(slot) => self.variables[*slot].clone(),
                Node::Op(Op::Abs, of) if self.scope.enclose(&of[0]).all_at_least(0) => {
                    self.term(&of[0])?
                }
                _ if term.free_slots().is_empty() && !asks() => {
                    Affine::constant(evaluate(term, self.variables.len(), self.algebra.meter)?)
                }
                _ => {
                    let is_answer = matches!(term.node, Node::Ask(..));
                    let value = self.unknown(&if is_answer {
                        Interval::at_least(0)
                    } else {
                        self.scope.tight(term)
                    });
                    let definition = self.closed(|logic| logic.define(term, &value))?;
                    self.definitions.push(definition);
                    value
                }
            };
            sum = sum.plus(&term, factor.clone());
        }
        Ok(sum)
    }

    fn choice(
        &mut self,
        condition: &Expr,
        yes: &Expr,
        no: &Expr,
        value: &Affine,
    ) -> Fallible<Automaton> {
        let (algebra, holds) = (self.algebra, self.condition(condition)?);
        algebra.or(
            &algebra.and(&holds, &self.equal(yes, value)?)?,
            &algebra.without(&self.equal(no, value)?, &holds)?,
        )
    }

    /// Where a term that is not a sum has the value `value`.
    fn define(&mut self, term: &Expr, value: &Affine) -> Fallible<Automaton> {
        let algebra = self.algebra;
        algebra.meter.tick(500)?;
        let is_at_most = |a: &Expr, b: &Expr| Expr::op(Op::Le, [a.clone(), b.clone()]);
        let negated = |of: &Expr| Expr::op(Op::Sub, [Expr::int(0), of.clone()]);
        let is_constant =
            |divisor: &Expr| divisor.as_int().is_some_and(|divisor| !divisor.is_zero());
        match &term.node {
            _ if places::defines(term, algebra.numeration) => places::define(self, term, value),
            _ if let Some(counter) = places::bounded_counter(self, term)? => {
                self.output(&counter, value)
            }
            Node::If(parts) => self.choice(&parts[0], &parts[1], &parts[2], value),
            Node::Op(Op::Min, both) => {
                self.choice(&is_at_most(&both[0], &both[1]), &both[0], &both[1], value)
            }
            Node::Op(Op::Max, both) => {
                self.choice(&is_at_most(&both[0], &both[1]), &both[1], &both[0], value)
            }
            Node::Op(Op::Abs, of) => {
                self.choice(&is_at_most(&Expr::int(0), &of[0]), &of[0], &negated(&of[0]), value)
            }
            Node::Op(Op::Eq | Op::Ne | Op::Le | Op::Lt | Op::And | Op::Or | Op::Not, _) => {
                self.choice(term, &Expr::int(1), &Expr::int(0), value)
            }
            Node::List(ListOp::Contains, both) if listed(&both[1]).is_some() => {
                self.choice(term, &Expr::int(1), &Expr::int(0), value)
            }
            Node::List(ListOp::Contains, both)
                if matches!(both[1].node, Node::Comprehension(..)) =>
            {
                self.choice(term, &Expr::int(1), &Expr::int(0), value)
            }
            Node::Op(Op::IsSquare, of) if self.is_pell_equation(&of[0]) => {
                self.choice(term, &Expr::int(1), &Expr::int(0), value)
            }
            _ if let Some((fold, clauses, item)) = folded(term) => match fold {
                Fold::Any | Fold::All => self.choice(term, &Expr::int(1), &Expr::int(0), value),
                Fold::Min | Fold::Max => self.extreme(fold, clauses, item, value),
                _ => not_linear(),
            },
            Node::Op(Op::Root, _) if Logic::is_root(term) => self.root(term, value),
            Node::Op(Op::Popcount | Op::BitLength, _)
                if algebra.numeration == Numeration::BINARY
                    && let Some(counter) = self.counter(term, None)? =>
            {
                self.output(&counter, value)
            }
            Node::Op(Op::Mod, both)
                if both[0].as_op(Op::Popcount).or(both[0].as_op(Op::BitLength)).is_some()
                    && let Some(counter) = self.counter(term, None)? =>
            {
                self.output(&counter, value)
            }
            Node::Op(op @ (Op::Div | Op::Mod), both) if is_constant(&both[1]) => {
                let (dividend, divisor) =
                    (self.term(&both[0])?, both[1].as_int().cloned().unwrap_or(Int::ONE));
                let remainder = match op {
                    Op::Div => dividend.plus(value, -&divisor),
                    _ => {
                        let rest = algebra.remainder(&dividend.minus(value), &divisor.abs())?;
                        self.definitions.push(algebra.not(&rest)?);
                        value.clone()
                    }
                };
                // The remainder has the divisor's sign, and is smaller.
                let size =
                    Affine::default().plus(&remainder, if divisor.is_negative() { -1 } else { 1 });
                algebra.and(
                    &algebra.natural(&size)?,
                    &algebra.natural(&Affine::constant(divisor.abs() - 1).minus(&size))?,
                )
            }
            Node::Op(op @ (Op::BitAnd | Op::BitOr | Op::Xor), both) => {
                self.bitwise(*op, both, value)
            }
            Node::Op(Op::Gcd, both)
                if let Some(place) = both.iter().position(is_constant)
                    && both[1 - place].as_op(Op::Mod).is_none_or(|of| of[1] != both[place]) =>
            {
                let remainder = Expr::op(Op::Mod, [both[1 - place].clone(), both[place].clone()]);
                self.equal(&Expr::op(Op::Gcd, [remainder, both[place].clone()]), value)
            }
            Node::Last(slot, parts) => self.last(*slot, parts, value),
            Node::Ask(..) => {
                self.extension.map_or_else(not_linear, |extension| extension(self, term, value))
            }
            Node::Op(..) | Node::List(ListOp::Index, _) => self.by_cases(term, value),
            _ => not_linear(),
        }
    }

    /// Where `value` is the output of an automaton.
    pub fn output(&mut self, automaton: &Automaton, value: &Affine) -> Fallible<Automaton> {
        let (algebra, mut outputs) = (self.algebra, automaton.outputs().to_vec());
        outputs.sort_unstable();
        outputs.dedup();
        outputs.into_iter().try_fold(algebra.constant(0), |all, output| {
            let is_value = algebra.zero(&value.clone().shifted(-i64::from(output)))?;
            algebra
                .or(&all, &algebra.and(&algebra.select(automaton, |it| it == output)?, &is_value)?)
        })
    }

    /// Tries each value of the operand that has the fewest.
    fn by_cases(&mut self, term: &Expr, value: &Affine) -> Fallible<Automaton> {
        let algebra = self.algebra;
        let operands = term.children().filter(|child| {
            matches!(child.node, Node::Var(_) | Node::Op(..) | Node::If(_) | Node::Ask(..))
        });
        let ranges = operands.filter_map(|child| {
            self.scope.tight(child).ends().map(|(low, high)| (high - low, low.clone(), child))
        });
        let Some((width, low, operand)) = ranges.min().filter(|(width, ..)| *width < FEW_VALUES)
        else {
            return not_linear();
        };
        (0..=width.saturating_u64()).try_fold(algebra.constant(0), |all, offset| {
            let case = &low + Int::from(offset);
            let there = self.equal(operand, &Affine::constant(case.clone()))?;
            if there.is_empty() {
                return Ok(all);
            }
            let simpler = normalise(term.map(|child| {
                if child == operand { Expr::int(case.clone()) } else { child.clone() }
            }));
            algebra.or(&all, &algebra.and(&there, &self.equal(&simpler, value)?)?)
        })
    }

    /// A negative number is the complement of a natural one, so each pair of signs is one case.
    fn bitwise(&mut self, op: Op, operands: &[Expr], value: &Affine) -> Fallible<Automaton> {
        let algebra = self.algebra;
        let bit = |a: bool, b: bool| op.on_words(a.into(), b.into()) == Some(1);
        let signs = |operand: &Expr| {
            &[false, true][..if self.scope.enclose(operand).all_at_least(0) { 1 } else { 2 }]
        };
        let (first_signs, second_signs) = (signs(&operands[0]), signs(&operands[1]));
        let terms = [self.term(&operands[0])?, self.term(&operands[1])?, value.clone()];
        let mut all = algebra.constant(0);
        for (&p, &q) in first_signs.iter().flat_map(|p| second_signs.iter().map(move |q| (p, q))) {
            let case = self.closed(|logic| {
                let mut tracks = [0; 3];
                for ((track, term), negative) in
                    tracks.iter_mut().zip(&terms).zip([p, q, bit(p, q)])
                {
                    *track = logic.on_track(if negative {
                        Affine::constant(-1).minus(term)
                    } else {
                        term.clone()
                    })?;
                }
                algebra.bitwise(tracks, |a, b| bit(a != p, b != q) != bit(p, q))
            })?;
            all = algebra.or(&all, &case)?;
        }
        Ok(all)
    }

    /// The value is before the range or meets the condition, and its successor does neither.
    fn last(&mut self, slot: Slot, parts: &[Expr], value: &Affine) -> Fallible<Automaton> {
        let algebra = self.algebra;
        let (low, high) = (self.term(&parts[0])?, self.term(&parts[1])?);
        let span = self.scope.enclose(&parts[0]).hull(&self.scope.enclose(&parts[1]));
        let meets = |probe: Affine| {
            let mut inner = Logic {
                scope: self.scope.with(slot, span.clone()),
                definitions: vec![],
                ..self.clone()
            };
            let inside = algebra.and(
                &algebra.natural(&probe.clone().minus(&low))?,
                &algebra.natural(&high.clone().minus(&probe))?,
            )?;
            inner.variables[slot] = probe;
            algebra.and(&inside, &inner.condition(&parts[2])?)
        };
        let passed = algebra
            .or(&algebra.zero(&value.clone().minus(&low).shifted(1))?, &meets(value.clone())?)?;
        algebra.without(&passed, &meets(value.clone().shifted(1))?)
    }
}
