//! Where an expression can be evaluated.
//!
//! The normal form keeps an expression's value but may drop its failures: `0 * (1 // n)` becomes 0,
//! and the argument of a `let` is evaluated only where the body reads it. A claim or a formula must
//! mean just what it says, so its failures are collected from the tree as it was written, into a
//! condition of their own. That condition follows the order of evaluation, so it never fails itself.
//!
//! The limits on the size of numbers are no part of it: they bound the program, not the meaning.

use super::algebra::{
    apply, at_most, normalise, not, plus, range_ends, times, truth, written_items,
};
use super::inline::Inliner;
use crate::typed::{Clause, Expr, Fold, ListOp, Node, Op, Slot};
use grundy_base::stop::{Fallible, decline};

pub(super) struct Definedness<'a, 'b> {
    pub(super) inliner: &'a mut Inliner<'b>,
    /// Each question then appears as `0 <= question`, just where evaluation reaches it.
    pub(super) shows_questions: bool,
}

/// What is known of a loop that may stop early.
struct Loop {
    defined: Expr,
    stops: Expr,
}

fn always() -> Expr {
    Expr::int(1)
}

fn both(a: Expr, b: Expr) -> Expr {
    apply(Op::And, [a, b])
}

fn nonzero(number: Expr) -> Expr {
    apply(Op::Ne, [number, Expr::int(0)])
}

fn at_least(number: Expr, least: i64) -> Expr {
    at_most(Expr::int(least), number)
}

impl Definedness<'_, '_> {
    /// True exactly where the typed expression has a value, if its questions have answers.
    pub(super) fn of(&mut self, expr: &Expr) -> Fallible<Expr> {
        let defined = match &expr.node {
            Node::Int(_) | Node::Constant(_) | Node::Var(_) => always(),
            Node::Param(param) => match self.inliner.default_in_use(*param) {
                Some(default) => self.of(default)?,
                None => always(),
            },
            Node::Op(op @ (Op::And | Op::Or), sides) => {
                both(self.of(&sides[0])?, self.branch(&sides[0], *op == Op::And, &sides[1])?)
            }
            Node::If(parts) => {
                let yes = self.branch(&parts[0], true, &parts[1])?;
                both(self.of(&parts[0])?, both(yes, self.branch(&parts[0], false, &parts[2])?))
            }
            Node::Bind(slot, parts) => {
                let (first, value) = (self.of(&parts[0])?, self.inliner.inline(&parts[0])?);
                self.inliner.bind(*slot, value);
                both(first, self.of(&parts[1])?)
            }
            Node::Call(function, arguments) => {
                let first = self.all_of(arguments)?;
                let body = self.inliner.enter(*function, arguments)?;
                both(first, self.of(body)?)
            }
            Node::List(ListOp::Fold(fold @ (Fold::Any | Fold::All)), list)
                if let Node::Comprehension(clauses, item) = &list[0].node =>
            {
                self.clauses(clauses, item, Some(*fold == Fold::Any))?.defined
            }
            Node::Comprehension(clauses, item) => self.clauses(clauses, item, None)?.defined,
            Node::Op(op, operands) => both(self.all_of(operands)?, self.scalar(*op, operands)?),
            Node::List(op, operands) => both(self.all_of(operands)?, self.on_lists(op, operands)?),
            Node::Ask(_, arguments) if self.shows_questions => {
                both(self.all_of(arguments)?, at_least(self.inliner.inline(expr)?, 0))
            }
            Node::Ask(_, arguments) => self.all_of(arguments)?,
            Node::Last(..) => return decline("the expression is lowered already"),
        };
        self.inliner.finish(defined)
    }

    fn all_of(&mut self, exprs: &[Expr]) -> Fallible<Expr> {
        let each = exprs.iter().map(|expr| self.of(expr)).collect::<Fallible<Vec<_>>>()?;
        Ok(super::algebra::join(Op::And, &each).unwrap_or_else(always))
    }

    /// For something that is evaluated only where the condition is `when`.
    fn branch(&mut self, condition: &Expr, when: bool, then: &Expr) -> Fallible<Expr> {
        let defined = self.of(then)?;
        if defined == always() {
            return Ok(defined);
        }
        let condition = self.inliner.inline(condition)?;
        Ok(apply(Op::Or, [if when { not(condition) } else { condition }, defined]))
    }

    fn scalar(&mut self, op: Op, operands: &[Expr]) -> Fallible<Expr> {
        use Op::*;
        let mut operand = |place: usize| self.inliner.inline(&operands[place]);
        Ok(match op {
            Div | Mod => nonzero(operand(1)?),
            Pow | Shl | Shr => at_least(operand(1)?, 0),
            Root => both(at_least(operand(0)?, 0), at_least(operand(1)?, 1)),
            Valuation => at_least(operand(1)?, 2),
            PowerMod => both(at_least(operand(1)?, 0), nonzero(operand(2)?)),
            Add | Sub | Mul | BitAnd | BitOr | Xor | Eq | Ne | Le | Lt | And | Or | Not | Min
            | Max | Abs | Gcd | Lcm | IsPrime | IsSquare | BitLength | Popcount | PrimeCount => {
                always()
            }
        })
    }

    fn length(&mut self, list: Expr) -> Fallible<Expr> {
        self.inliner.finish(normalise(Expr::list(ListOp::Fold(Fold::Len), [list])))
    }

    fn on_lists(&mut self, op: &ListOp, operands: &[Expr]) -> Fallible<Expr> {
        use ListOp::*;
        let mut operand = |place: usize| self.inliner.inline(&operands[place]);
        Ok(match op {
            Index | Replace | Remove => {
                let (list, index) = (operand(0)?, operand(1)?);
                let length = self.length(list)?;
                let is_below = apply(Op::Lt, [index.clone(), length.clone()]);
                both(at_most(times(length, -1), index), is_below)
            }
            Stepped | Slice([_, _, true]) => nonzero(operand(operands.len() - 1)?),
            Digits => both(at_least(operand(0)?, 0), at_least(operand(1)?, 2)),
            Fold(self::Fold::Min | self::Fold::Max) => {
                let list = operand(0)?;
                at_least(self.length(list)?, 1)
            }
            Summary(crate::typed::Summary::BitCounts) => {
                let padded = Expr::list(Concat, [operand(0)?, Expr::list(Literal, [Expr::int(0)])]);
                at_least(self.inliner.finish(Expr::list(Fold(self::Fold::Min), [padded]))?, 0)
            }
            Summary(crate::typed::Summary::FinalState) => {
                return decline("a table may lack an entry");
            }
            Summary(_) | Literal | To | Concat | Repeat | Slice(_) | Contains | Compare
            | Fold(_) | Sorted | Divisors | PrimeFactors | Exponents | Count | Distinct | Zip
            | Enumerate | Stretches | Product | Subsets | Partitions | Reversed | Graph(_)
            | IsPermutation | Show(..) => always(),
        })
    }

    /// `stops_at` is the truth value of the item that ends an `any` or an `all`.
    fn clauses(
        &mut self,
        clauses: &[Clause],
        item: &Expr,
        stops_at: Option<bool>,
    ) -> Fallible<Loop> {
        let Some((clause, rest)) = clauses.split_first() else {
            let stops = match stops_at {
                Some(true) => truth(self.inliner.inline(item)?),
                Some(false) => not(self.inliner.inline(item)?),
                None => Expr::int(0),
            };
            return Ok(Loop { defined: self.of(item)?, stops });
        };
        let (first, value) = (self.of(clause.expr())?, self.inliner.inline(clause.expr())?);
        let inner = if let Clause::If(_) = clause {
            let Loop { defined, stops } = self.clauses(rest, item, stops_at)?;
            Loop { defined: unless(not(value.clone()), defined), stops: both(value, stops) }
        } else if let Some(values) = written_items(&value) {
            // From the last round to the first, each of which guards those after it.
            let mut later = Loop { defined: always(), stops: Expr::int(0) };
            for value in values.into_iter().rev() {
                let round = self.round(clause, value, rest, item, stops_at)?;
                let defined = both(round.defined, unless(round.stops.clone(), later.defined));
                later = Loop {
                    defined: self.inliner.finish(defined)?,
                    stops: self.inliner.finish(apply(Op::Or, [round.stops, later.stops]))?,
                };
            }
            later
        } else {
            let slot = self.inliner.variables.fresh(1);
            let round = self.round(clause, Expr::var(slot), rest, item, stops_at)?;
            let mut defined = match round.defined == always() {
                true => always(),
                false => self.over(Fold::All, slot, &value, round.defined.clone())?,
            };
            if defined != always() && stops_at.is_some() {
                // A round is evaluated only if no earlier one has ended the loop.
                let Some((low, _)) = range_ends(&value) else {
                    return decline("a loop in the expression may fail");
                };
                let earlier = self.inliner.variables.fresh(1);
                let stops = self.round(clause, Expr::var(earlier), rest, item, stops_at)?.stops;
                let before = Expr::list(ListOp::To, [low, plus(Expr::var(slot), -1)]);
                let has_ended = self.over(Fold::Any, earlier, &before, stops)?;
                defined = self.over(Fold::All, slot, &value, unless(has_ended, round.defined))?;
            }
            let stops = match stops_at {
                Some(_) => self.over(Fold::Any, slot, &value, round.stops)?,
                None => round.stops,
            };
            Loop { defined, stops }
        };
        Ok(Loop { defined: both(first, inner.defined), ..inner })
    }

    fn over(&mut self, fold: Fold, slot: Slot, list: &Expr, item: Expr) -> Fallible<Expr> {
        let each = Node::Comprehension(vec![Clause::For(slot, list.clone())], item.into());
        self.inliner.finish(Expr::list(ListOp::Fold(fold), [each.into()]))
    }

    /// The rest of a loop, for one value of its first variable.
    fn round(
        &mut self,
        clause: &Clause,
        value: Expr,
        rest: &[Clause],
        item: &Expr,
        stops_at: Option<bool>,
    ) -> Fallible<Loop> {
        let mut unpacks = always();
        if let Clause::Unpack(slots, _) = clause {
            unpacks = apply(Op::Eq, [self.length(value.clone())?, Expr::int(slots.len())]);
            for (place, slot) in slots.iter().enumerate() {
                let part = normalise(Expr::list(ListOp::Index, [value.clone(), Expr::int(place)]));
                self.inliner.bind(*slot, part);
            }
        } else {
            self.inliner.bind(clause.slots()[0], value);
        }
        let inner = self.clauses(rest, item, stops_at)?;
        Ok(Loop { defined: both(unpacks, inner.defined), ..inner })
    }
}

fn unless(skipped: Expr, defined: Expr) -> Expr {
    if defined == always() { defined } else { apply(Op::Or, [skipped, defined]) }
}
