//! Coin turning: a row of coins is the sum of its single heads.
//!
//! Let each move turn over a set of coins, of which the last goes from heads to tails, and let the
//! sets that are allowed depend only on that coin's place. Turning a coin adds a single head to the
//! sum or takes one away. Those have the same effect on the Grundy value, since two equal games
//! cancel. So by induction the value is the nim-sum of the single heads' (Winning Ways, chapter 14).
//!
//! The new row is written as a function of a place and of the coin there, and automata decide that
//! it has this form. "Last" may be counted from either end, and heads may be 1 or 0.

use super::derived::{NumberGame, clauses_of, length, replaced, substitute_all};
use super::edits::{Anchor, loop_over_places};
use super::sums::{Parts, SumOfHeaps, item_condition, unused_name};
use crate::logic::Logic;
use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_rules::lower::algebra::{
    Linear, apply, at_most, join, minus, normalise, not, plus, range_ends, substitute,
    written_items,
};
use grundy_rules::lower::{Form, Interval, Leaves, Range, Rule, Scope, Stage};
use grundy_rules::typed::{Clause, Expr, Frame, ListOp, Machine, Move, Node, Op, Slot, Value};
use grundy_theory::automata::{Algebra, Numeration};

/// The variables of one analysis, and the way in which the row is read.
#[derive(Clone, Copy)]
struct Row {
    first: Slot,
    heads: i64,
    is_from_end: bool,
}

fn not_coins<T>() -> Fallible<T> {
    decline("the moves do not only turn coins, the last from heads to tails")
}

fn equal(a: &Expr, b: &Expr) -> Expr {
    apply(Op::Eq, [a.clone(), b.clone()])
}

fn coin(place: &Expr) -> Expr {
    Expr::list(ListOp::Index, [Expr::var(0), place.clone()])
}

fn either(condition: Expr, yes: Expr, no: Expr) -> Expr {
    normalise(Node::If(vec![condition, yes, no]).into())
}

/// Reads rows that are made from the heap's, item by item.
#[derive(Default)]
struct Reader {
    /// What must hold for the reading to be right.
    premises: Vec<Expr>,
}

impl Reader {
    /// Demands that `0 <= low <= high <= len`.
    fn demand_order(&mut self, low: &Expr, high: &Expr) {
        let chain = [Expr::int(0), low.clone(), high.clone(), length(0)];
        self.premises.extend(chain.windows(2).map(|it| at_most(it[0].clone(), it[1].clone())));
    }

    /// An expression in which only the heap's own row is indexed.
    fn number(&mut self, expr: &Expr) -> Option<Expr> {
        let expr = normalise(expr.try_map(|child| self.number(child).ok_or(())).ok()?);
        match &expr.node {
            Node::List(ListOp::Index, both) if both[0].mentions(0) && both[0] != Expr::var(0) => {
                self.demand_order(&both[1], &plus(both[1].clone(), 1));
                self.item(&both[0], &both[1])
            }
            _ => Some(expr),
        }
    }

    /// The item at a place, of a row that is as long as the heap's.
    fn item(&mut self, row: &Expr, place: &Expr) -> Option<Expr> {
        if let Node::List(ListOp::Replace, operands) = &row.node {
            let (old, index) = (self.item(&operands[0], place)?, self.number(&operands[1])?);
            self.demand_order(&index, &plus(index.clone(), 1));
            let new = replaced(&self.number(&operands[2])?, &coin(&index), &coin(place));
            return Some(either(equal(place, &index), new, old));
        }
        let (item, end) = self.part(row, &Expr::int(0), place)?;
        self.premises.push(equal(&end, &length(0)));
        Some(item)
    }

    /// For a part of the new row that begins at `start`: its item at a place, and where it ends.
    fn part(&mut self, part: &Expr, start: &Expr, place: &Expr) -> Option<(Expr, Expr)> {
        let is_whole = *start == Expr::int(0);
        match &part.node {
            Node::Var(0) if is_whole => Some((coin(place), length(0))),
            Node::List(ListOp::Concat, both) => {
                let (first, middle) = self.part(&both[0], start, place)?;
                let (second, end) = self.part(&both[1], &middle, place)?;
                Some((either(apply(Op::Lt, [place.clone(), middle]), first, second), end))
            }
            Node::List(ListOp::Slice([has_start, has_stop, false]), operands)
                if operands[0] == Expr::var(0) =>
            {
                let end = if *has_stop { operands.last()?.clone() } else { length(0) };
                self.premises.push(equal(
                    start,
                    &if *has_start { operands[1].clone() } else { Expr::int(0) },
                ));
                self.demand_order(start, &end);
                Some((coin(place), end))
            }
            Node::Comprehension(clauses, item) => {
                let (values, end) = match &clauses[..] {
                    [Clause::For(slot, all)]
                        if is_whole
                            && range_ends(all) == Some((Expr::int(0), plus(length(0), -1))) =>
                    {
                        (vec![(*slot, place.clone())], length(0))
                    }
                    [Clause::For(slot, inner)] => {
                        let (old, end) = self.part(inner, start, place)?;
                        (vec![(*slot, old)], end)
                    }
                    [Clause::Unpack(slots, all)]
                        if is_whole && *all == Expr::list(ListOp::Enumerate, [Expr::var(0)]) =>
                    {
                        (
                            slots.iter().copied().zip([place.clone(), coin(place)]).collect(),
                            length(0),
                        )
                    }
                    _ => return None,
                };
                Some((self.number(&substitute_all(item, &values))?, end))
            }
            _ => {
                let (items, mut item) = (written_items(part)?, Expr::int(0));
                for (offset, new) in items.iter().enumerate() {
                    let index = plus(start.clone(), offset);
                    let new = replaced(&self.number(new)?, &coin(&index), &coin(place));
                    item = either(equal(place, &index), new, item);
                }
                Some((item, plus(start.clone(), items.len())))
            }
        }
    }
}

impl Row {
    /// The place of the last coin that is turned, how many lie beyond it, and any place. All are
    /// counted from the row's first end.
    fn variables(self) -> [Expr; 3] {
        [0, 1, 2].map(|offset| Expr::var(self.first + offset))
    }

    fn slots(self) -> usize {
        self.first + 3
    }

    /// Turns a place that is counted from the first end into an index, and back.
    fn index(self, place: &Expr) -> Expr {
        let [last, beyond, _] = self.variables();
        if self.is_from_end {
            minus(apply(Op::Add, [last, beyond]), place.clone())
        } else {
            place.clone()
        }
    }

    /// Whether a condition holds whenever the move is made. A stage that is not linear is left out,
    /// which can only add to the cases.
    fn always(self, stages: &[Stage], condition: Expr, meter: &Meter) -> Fallible<bool> {
        let algebra = Algebra { numeration: Numeration::BINARY, meter };
        let mut scope = Scope::new(self.slots(), meter);
        (self.first..self.slots()).for_each(|slot| scope.set(slot, Interval::at_least(0)));
        let (mut logic, mut sets) = (Logic::new(algebra, scope, self.slots()), vec![]);
        for stage in stages {
            let stage = match stage {
                Stage::Range(range) => Stage::Range(Range { divides: None, ..range.clone() }),
                Stage::If(_) => stage.clone(),
                Stage::Each(_) => return not_coins(),
            };
            let mut tried = logic.clone();
            match tried.stages(std::slice::from_ref(&stage)) {
                Ok(None) => return Ok(true),
                Ok(Some(more)) => (logic, _) = (tried, sets.extend(more)),
                Err(stop) if matches!((&*stop, &stage), (Stop::Declined(_), Stage::If(_))) => {}
                Err(stop) => return Err(stop),
            }
        }
        sets.push(logic.condition(&not(condition))?);
        Ok(algebra.exists(sets, |_| false)?.is_empty())
    }

    /// A rule's move in the game of a single head.
    fn single_head(self, rule: &Rule, meter: &Meter) -> Fallible<Move> {
        let [last, beyond, place] = self.variables();
        let (Some(Anchor::Loop { stage: outer, shift }), Leaves::Listed(heaps)) =
            (loop_over_places(rule, 0), &rule.result)
        else {
            return not_coins();
        };
        let (mut reader, head) = (Reader::default(), self.index(&last));
        let item = written_items(heaps)
            .filter(|it| it.len() == 1)
            .and_then(|it| reader.item(&it[0], &self.index(&place)));
        let Some(item) = item else { return not_coins() };
        let mut values: Vec<(Slot, Expr)> = rule.stages[outer]
            .slots()
            .iter()
            .copied()
            .zip([plus(head.clone(), shift), coin(&head)])
            .collect();
        let size = plus(apply(Op::Add, [last.clone(), beyond.clone()]), 1);
        let meaning = |expr: &Expr, values: &[(Slot, Expr)]| {
            replaced(&substitute_all(expr, values), &length(0), &size)
        };
        let showing =
            |expr: &Expr, at: &Expr, side: i64| replaced(expr, &coin(at), &Expr::int(side));
        let mut scope = Scope::new(self.slots(), meter);
        (self.first..self.slots()).for_each(|slot| scope.set(slot, Interval::at_least(0)));
        let (mut stages, mut needs_heads) = (vec![], false);
        for (count, stage) in rule.stages.iter().enumerate() {
            let stage = match stage {
                Stage::Range(range) if count == outer => {
                    Stage::If(join(Op::And, &range.conditions()).unwrap_or(Expr::int(1)))
                }
                _ if count == outer => continue,
                _ => stage.clone(),
            };
            let mut stage = stage.map(&|expr| meaning(expr, &values));
            needs_heads |= matches!(&stage, Stage::If(it) if showing(it, &head, 1 - self.heads) == Expr::int(0));
            if let Stage::Range(range) = &mut stage
                && self.is_from_end
                && range.divides.is_none()
                && range.low.mentions(self.first + 1)
            {
                values.push((range.slot, self.index(&Expr::var(range.slot))));
                (range.low, range.high) = (
                    self.index(&scope.simplify(&range.high)),
                    self.index(&scope.simplify(&range.low)),
                );
            }
            stages.push(stage.map(&|expr| scope.simplify(&showing(expr, &head, self.heads))));
        }
        let item = meaning(&item, &values);
        let [from_heads, from_tails] = [self.heads, 1 - self.heads]
            .map(|side| showing(&showing(&item, &self.index(&place), side), &head, self.heads));
        let is_turned = equal(&from_tails, &Expr::int(self.heads));
        let reads = |expr: &Expr| expr.mentions(0) || expr.mentions(self.first + 1);
        if !needs_heads
            || stages.iter().flat_map(Stage::exprs).any(reads)
            || from_heads.mentions(0)
            || from_tails.mentions(0)
        {
            return not_coins();
        }
        let implies = |a: Expr, b: Expr| apply(Op::Or, [not(a), b]);
        let (is_last, is_earlier) =
            (equal(&place, &last), apply(Op::Lt, [place.clone(), last.clone()]));
        let is_side = |side: i64| {
            apply(
                Op::And,
                [equal(&from_heads, &Expr::int(side)), equal(&from_tails, &Expr::int(1 - side))],
            )
        };
        let is_kept_or_turned = apply(
            Op::Or,
            [is_side(self.heads), apply(Op::And, [is_earlier.clone(), is_side(1 - self.heads)])],
        );
        let is_right =
            either(is_last, equal(&from_heads, &Expr::int(1 - self.heads)), is_kept_or_turned);
        let mut claims: Vec<Expr> = reader.premises.iter().map(|it| meaning(it, &values)).collect();
        claims.push(implies(apply(Op::Lt, [place.clone(), size.clone()]), is_right));
        for claim in claims {
            if claim.mentions(0) || !self.always(&stages, claim, meter)? {
                return not_coins();
            }
        }
        // Other methods do best with a result that names its heaps.
        let named = self.named_places(&is_turned);
        let is_earlier_turned = apply(Op::And, [is_earlier, is_turned.clone()]);
        let times_named =
            named.iter().fold(Expr::int(0), |sum, it| apply(Op::Add, [sum, equal(&place, it)]));
        let mut is_exact = equal(&times_named, &is_earlier_turned);
        for it in &named {
            is_exact = apply(Op::And, [at_most(Expr::int(0), it.clone()), is_exact]);
        }
        let result = match self.always(&stages, is_exact, meter)? {
            true => Expr::list(ListOp::Literal, named),
            false => {
                let earlier = Expr::list(ListOp::To, [Expr::int(0), plus(last, -1)]);
                let clauses = vec![
                    Clause::For(self.first + 2, earlier),
                    Clause::If(scope.simplify(&is_turned)),
                ];
                Node::Comprehension(clauses, Box::new(place)).into()
            }
        };
        // How many coins lie beyond makes no difference, since none of them is turned.
        if reads(&result) {
            return not_coins();
        }
        Ok(Move { player: None, clauses: clauses_of(&stages), result, gain: None, span: rule.span })
    }

    /// The places, other than the last, that a condition compares its place with.
    fn named_places(self, condition: &Expr) -> Vec<Expr> {
        let mut places = vec![];
        condition.any(&mut |expr| {
            if let Some([a, b]) = expr.as_op(Op::Eq).or(expr.as_op(Op::Ne))
                && let Some((factor, rest)) = Linear::difference(a, b).affine_in(self.first + 2)
                && factor.abs() == 1
            {
                places.push(apply(Op::Mul, [Expr::int(-factor), rest.to_expr()]));
            }
            false
        });
        places.sort();
        places.dedup();
        places.retain(|place| *place != self.variables()[0]);
        places
    }
}

pub(super) fn coin_turning(form: &Form, meter: &Meter) -> Fallible<SumOfHeaps> {
    let first = form.library.slots;
    let allowed = item_condition(form, first)?;
    for side in [0, 1] {
        let is_allowed = substitute(&allowed, first, &Expr::constant(Value::Int(side.into())));
        let mut frame = Frame::new(&form.library, vec![]);
        if !form.has_values()
            || !Machine::new(&form.library, &mut frame, meter).truth(&is_allowed)?
        {
            return not_coins();
        }
    }
    for (heads, is_from_end) in [(1, false), (1, true), (0, false), (0, true)] {
        let row = Row { first, heads, is_from_end };
        match form.rules.iter().map(|rule| row.single_head(rule, meter)).collect() {
            Ok(moves) => {
                let numbers = vec![(unused_name("i", &form.program), first)];
                let game = NumberGame {
                    numbers,
                    moves,
                    endings: vec![],
                    require: Expr::int(1),
                    slots: row.slots(),
                };
                return Ok(SumOfHeaps {
                    program: game.program(form)?,
                    parts: Parts::Coins { heads, is_from_end },
                });
            }
            Err(stop) if matches!(*stop, Stop::Declined(_)) => meter.tick(0)?,
            Err(stop) => return Err(stop),
        }
    }
    not_coins()
}
