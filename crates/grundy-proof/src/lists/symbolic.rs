//! Evaluates lowered expressions on a list whose items are variables.
//!
//! Parts of the list may be left unknown, with a variable for their length. Where the course of an
//! evaluation depends on the variables, it is run once for each way that it can go, and each such
//! path comes with the conditions under which it is taken. What cannot be followed is declined.

use std::ops::Range as Slots;

use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{
    Linear, apply, at_most, minus, normalise, not, plus, range_ends, truth, written_items,
};
use grundy_rules::lower::{Interval, Range, Scope, Stage};
use grundy_rules::typed::{Clause, Expr, Fold, ListOp, Node, Op, Slot};

/// A range up to this long is taken item by item.
pub(super) const LONGEST_ROW: i64 = 16;
const MAX_PATHS: usize = 4000;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Symbolic {
    /// A value that is not taken apart.
    Plain(Expr),
    Row(Vec<Piece>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Piece {
    Item(Symbolic),
    /// Any number of items, which are not known one by one.
    Rest {
        list: Expr,
        length: Expr,
    },
}

#[derive(Clone)]
pub(super) struct Evaluator<'m> {
    pub(super) scope: Scope<'m>,
    bindings: Vec<Option<Symbolic>>,
    /// The loops and conditions of this path so far.
    pub(super) stages: Vec<Stage>,
    /// Which way each fork goes, and how many have been passed.
    choices: Vec<bool>,
    passed: usize,
    spare: Slots<Slot>,
    /// The heap's list.
    pub(super) whole: Vec<Piece>,
    /// The place in the heap's list, and the value, of an item that stands for all of an unknown part.
    pub(super) typical: Vec<(Expr, Expr)>,
}

/// One round of a loop.
#[allow(clippy::large_enum_variant, reason = "a loop has a handful of rounds")]
enum Round {
    One(Symbolic),
    /// It stands for every round over an unknown part of a list.
    Typical {
        value: Symbolic,
        place: Expr,
        item: Expr,
        rest: Piece,
    },
}

pub(super) fn unknown_part<T>() -> Fallible<T> {
    decline("a move looks at more than a few neighbouring items")
}

impl Piece {
    pub(super) fn number(number: Expr) -> Piece {
        Piece::Item(Symbolic::Plain(number))
    }

    pub(super) fn length(&self) -> Expr {
        if let Piece::Rest { length, .. } = self { length.clone() } else { Expr::int(1) }
    }

    pub(super) fn as_number(&self) -> Option<&Expr> {
        if let Piece::Item(Symbolic::Plain(number)) = self { Some(number) } else { None }
    }
}

pub(super) fn length_of(pieces: &[Piece]) -> Expr {
    pieces.iter().fold(Expr::int(0), |sum, piece| apply(Op::Add, [sum, piece.length()]))
}

impl Symbolic {
    pub(super) fn of_numbers(numbers: impl IntoIterator<Item = Expr>) -> Symbolic {
        Symbolic::Row(numbers.into_iter().map(Piece::number).collect())
    }

    pub(super) fn to_expr(&self) -> Expr {
        let pieces = match self {
            Symbolic::Plain(expr) => return expr.clone(),
            Symbolic::Row(pieces) => pieces,
        };
        let is_item = |piece: &Piece| matches!(piece, Piece::Item(_));
        let part = |pieces: &[Piece]| match pieces {
            [Piece::Rest { list, .. }] => list.clone(),
            _ => {
                let item = |piece: &Piece| match piece {
                    Piece::Item(item) => Some(item.to_expr()),
                    Piece::Rest { .. } => None,
                };
                Expr::list(ListOp::Literal, pieces.iter().filter_map(item).collect::<Vec<_>>())
            }
        };
        let parts = pieces.chunk_by(|a, b| is_item(a) && is_item(b)).map(part);
        parts.reduce(|a, b| Expr::list(ListOp::Concat, [a, b])).unwrap_or_else(|| part(&[]))
    }

    /// The pieces of a list.
    pub(super) fn into_pieces(self) -> Vec<Piece> {
        let list = match self {
            Symbolic::Row(pieces) => return pieces,
            Symbolic::Plain(list) => list,
        };
        let short_range = || {
            let (low, high) = range_ends(&list)?;
            let last = Linear::difference(&high, &low).as_constant()?.to_i64()?;
            (last < LONGEST_ROW).then(|| (0..=last).map(|it| plus(low.clone(), it)).collect())
        };
        match written_items(&list).or_else(short_range) {
            Some(items) => items.into_iter().map(Piece::number).collect(),
            None => {
                let length = Expr::list(ListOp::Fold(Fold::Len), [list.clone()]);
                vec![Piece::Rest { list, length }]
            }
        }
    }

    /// The items of a list that has no unknown part.
    pub(super) fn into_items(self) -> Fallible<Vec<Symbolic>> {
        let item = |piece| if let Piece::Item(item) = piece { Ok(item) } else { unknown_part() };
        self.into_pieces().into_iter().map(item).collect()
    }

    pub(super) fn into_number(self) -> Fallible<Expr> {
        if let Symbolic::Plain(number) = self { Ok(number) } else { unknown_part() }
    }

    pub(super) fn into_numbers(self) -> Fallible<Vec<Expr>> {
        self.into_items()?.into_iter().map(Symbolic::into_number).collect()
    }
}

impl<'m> Evaluator<'m> {
    /// The slot `list` holds `whole`. The `spare` slots are the scope's last.
    pub(super) fn new(
        scope: Scope<'m>,
        list: Slot,
        whole: Vec<Piece>,
        spare: Slots<Slot>,
    ) -> Evaluator<'m> {
        let mut bindings = vec![None; spare.end];
        bindings[list] = Some(Symbolic::Row(whole.clone()));
        let (stages, choices, typical) = (vec![], vec![], vec![]);
        Evaluator { scope, bindings, stages, choices, passed: 0, spare, whole, typical }
    }

    pub(super) fn bind(&mut self, slot: Slot, value: Symbolic) {
        self.bindings[slot] = Some(value);
    }

    /// What `run` gives on each path, with that path's stages.
    pub(super) fn each_path<T>(
        &self,
        run: impl Fn(&mut Evaluator<'m>) -> Fallible<Option<T>>,
    ) -> Fallible<Vec<(Vec<Stage>, T)>> {
        let (mut paths, mut choices) = (vec![], vec![]);
        for _ in 0..MAX_PATHS {
            let mut path = Evaluator { choices, ..self.clone() };
            let result = run(&mut path)?;
            // Intervals give way when the budget is spent, and that must not pass for an answer.
            self.scope.meter.tick(5000)?;
            paths.extend(result.map(|result| (path.stages, result)));
            choices = path.choices;
            let Some(last) = choices.iter().rposition(|is_first_way| *is_first_way) else {
                return Ok(paths);
            };
            choices.truncate(last);
            choices.push(false);
        }
        decline("the rules have too many cases")
    }

    fn fork(&mut self) -> bool {
        if self.passed == self.choices.len() {
            self.choices.push(true);
        }
        self.passed += 1;
        self.choices[self.passed - 1]
    }

    /// Whether a condition holds on this path.
    pub(super) fn decide(&mut self, condition: Expr) -> bool {
        let condition = self.scope.simplify(&truth(condition));
        let opposite = not(condition.clone());
        let is_excluded = |case: &Expr, other: &Expr| {
            self.stages.iter().any(|stage| matches!(stage, Stage::If(known) if known == other))
                || !self.scope.clone().assume(case)
        };
        match (is_excluded(&condition, &opposite), is_excluded(&opposite, &condition)) {
            (false, false) => {
                let holds = self.fork();
                self.demand(if holds { condition } else { opposite });
                holds
            }
            (is_never_true, _) => !is_never_true,
        }
    }

    /// Goes on only where a condition holds; false if that is nowhere.
    pub(super) fn demand(&mut self, condition: Expr) -> bool {
        let condition = self.scope.simplify(&truth(condition));
        let is_possible = self.scope.assume(&condition);
        if condition.as_int().is_none() {
            self.stages.push(Stage::If(condition));
        }
        is_possible
    }

    /// The value on this path of a number that has few.
    pub(super) fn pin(&mut self, number: &Expr) -> Fallible<Int> {
        let range = self.scope.tight(number);
        let Some((low, high)) = range.ends().filter(|(low, high)| *high - *low < LONGEST_ROW)
        else {
            return decline("a number has too many values to try each");
        };
        let mut value = low.clone();
        while value < *high
            && !self.decide(apply(Op::Eq, [number.clone(), Expr::int(value.clone())]))
        {
            value = value + 1;
        }
        Ok(value)
    }

    /// A new variable that is not negative.
    fn variable(&mut self) -> Fallible<Slot> {
        let Some(slot) = self.spare.next() else { return decline("the rules have too many loops") };
        self.scope.set(slot, Interval::at_least(0));
        Ok(slot)
    }

    pub(super) fn number(&mut self, expr: &Expr) -> Fallible<Expr> {
        self.value(expr)?.into_number()
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Fallible<Symbolic> {
        self.scope.meter.tick(300)?;
        Ok(match &expr.node {
            Node::Var(slot) if let Some(value) = &self.bindings[*slot] => value.clone(),
            Node::Int(_) | Node::Constant(_) | Node::Var(_) => Symbolic::Plain(expr.clone()),
            Node::Op(op, operands) => {
                let mut numbers = vec![self.number(&operands[0])?];
                if let (Op::And | Op::Or, Some(known)) = (op, self.scope.decide(&numbers[0]))
                    && known == (*op == Op::Or)
                {
                    return Ok(Symbolic::Plain(Expr::int(i64::from(known))));
                }
                for operand in &operands[1..] {
                    numbers.push(self.number(operand)?);
                }
                Symbolic::Plain(self.scope.simplify(&Node::Op(*op, numbers).into()))
            }
            Node::If(parts) => {
                let condition = self.number(&parts[0])?;
                let branch = if self.decide(condition) { 1 } else { 2 };
                self.value(&parts[branch])?
            }
            Node::List(op, operands) => {
                let operands = operands.iter().map(|it| self.value(it)).collect::<Fallible<_>>()?;
                self.list_operation(op, operands)?
            }
            Node::Comprehension(..) if let Some(plain) = self.filled_in(expr) => {
                let is_short = |list: &Expr| Symbolic::Plain(list.clone()).into_items().is_ok();
                let Node::Comprehension(clauses, item) = &plain.node else { return unknown_part() };
                match is_short(clauses[0].expr()) {
                    true => Symbolic::Row(self.comprehension(clauses, item)?),
                    false => Symbolic::Plain(plain),
                }
            }
            Node::Comprehension(clauses, item) => Symbolic::Row(self.comprehension(clauses, item)?),
            _ => return decline("the expression is not in normal form"),
        })
    }

    /// A comprehension with the values of its free variables written in, unless one of those is a row.
    fn filled_in(&self, expr: &Expr) -> Option<Expr> {
        let mut values = vec![];
        for slot in expr.free_slots() {
            match &self.bindings[slot] {
                Some(Symbolic::Plain(value)) => values.push((slot, value.clone())),
                Some(Symbolic::Row(_)) => return None,
                None => {}
            }
        }
        Some(super::derived::substitute_all(expr, &values))
    }

    fn comprehension(&mut self, clauses: &[Clause], item: &Expr) -> Fallible<Vec<Piece>> {
        let Some((clause, later)) = clauses.split_first() else {
            return Ok(vec![Piece::Item(self.value(item)?)]);
        };
        if let Clause::If(condition) = clause {
            let condition = self.number(condition)?;
            return if self.decide(condition) {
                self.comprehension(later, item)
            } else {
                Ok(vec![])
            };
        }
        let mut pieces = vec![];
        for round in self.rounds(clause.expr())? {
            match round {
                Round::One(value) => {
                    self.assign(clause, value)?;
                    pieces.extend(self.comprehension(later, item)?);
                }
                Round::Typical { value, place, item: typical, rest } => {
                    let forks = self.passed;
                    self.assign(clause, value)?;
                    self.typical.push((place, typical.clone()));
                    let made = self.comprehension(later, item)?;
                    self.typical.pop();
                    // All of the unknown part must be copied, or none of it.
                    match &made[..] {
                        [] if self.passed == forks => {}
                        [copy] if self.passed == forks && copy.as_number() == Some(&typical) => {
                            pieces.push(rest)
                        }
                        _ => return unknown_part(),
                    }
                }
            }
        }
        clause.slots().iter().for_each(|slot| self.bindings[*slot] = None);
        Ok(pieces)
    }

    /// The rounds of a loop over a list, over its places, or over both.
    fn rounds(&mut self, list: &Expr) -> Fallible<Vec<Round>> {
        type Element = fn(Expr, Symbolic) -> Symbolic;
        let (pieces, element): (_, Element) = match &list.node {
            Node::List(ListOp::Enumerate, inner) => {
                (self.value(&inner[0])?.into_pieces(), |place, item| {
                    Symbolic::Row(vec![Piece::number(place), Piece::Item(item)])
                })
            }
            _ => match self.value(list)? {
                Symbolic::Plain(range)
                    if range_ends(&range)
                        == Some((Expr::int(0), plus(length_of(&self.whole), -1))) =>
                {
                    (self.whole.clone(), |place, _| Symbolic::Plain(place))
                }
                other => (other.into_pieces(), |_, item| item),
            },
        };
        let mut rounds = vec![];
        for (count, piece) in pieces.iter().enumerate() {
            let start = length_of(&pieces[..count]);
            rounds.push(match piece {
                Piece::Item(item) => Round::One(element(start, item.clone())),
                Piece::Rest { .. } if pieces != self.whole => return unknown_part(),
                Piece::Rest { length, .. } => {
                    // What is known of its place is on which side of the known items it lies.
                    let (distance, item) =
                        (Expr::var(self.variable()?), Expr::var(self.variable()?));
                    let place = match count {
                        0 => minus(plus(length.clone(), -1), distance),
                        _ => apply(Op::Add, [start, distance]),
                    };
                    let value = element(place.clone(), Symbolic::Plain(item.clone()));
                    Round::Typical { value, place, item, rest: piece.clone() }
                }
            });
        }
        Ok(rounds)
    }

    fn assign(&mut self, clause: &Clause, value: Symbolic) -> Fallible<()> {
        let values = if let Clause::For(..) = clause { vec![value] } else { value.into_items()? };
        if values.len() != clause.slots().len() {
            return decline("an expression can fail");
        }
        clause.slots().iter().zip(values).for_each(|(slot, value)| self.bind(*slot, value));
        Ok(())
    }

    /// Takes in a stage of a move; false if nothing gets past it.
    pub(super) fn enter(&mut self, stage: &Stage) -> Fallible<bool> {
        match stage {
            Stage::If(condition) => self.number(condition).map(|it| self.demand(it)),
            Stage::Range(range @ Range { divides: Some(multiple), .. }) => {
                let (low, high) = (self.number(&range.low)?, self.number(&range.high)?);
                let divides = Some(self.number(multiple)?);
                Ok(self.keep(Stage::Range(Range { low, high, divides, ..*range })))
            }
            Stage::Range(Range { slot, low, high, .. }) => {
                let all = Expr::list(ListOp::To, [self.number(low)?, self.number(high)?]);
                self.choose(&Clause::For(*slot, all.clone()), Symbolic::Plain(all))
            }
            Stage::Each(clause) if let Node::List(ListOp::Product, lists) = &clause.expr().node => {
                let mut items = vec![];
                for list in self.value(&lists[0])?.into_items()? {
                    let slot = self.variable()?;
                    if !self.choose(&Clause::For(slot, list.to_expr()), list)? {
                        return Ok(false);
                    }
                    items.push(Piece::Item(self.value(&Expr::var(slot))?));
                }
                self.assign(clause, Symbolic::Row(items)).map(|()| true)
            }
            Stage::Each(clause) => {
                let list = self.value(clause.expr())?;
                self.choose(clause, list)
            }
        }
    }

    /// Gives each item of a short list a path of its own, and keeps any other loop as it is.
    fn choose(&mut self, clause: &Clause, list: Symbolic) -> Fallible<bool> {
        if let Ok(items) = list.clone().into_items() {
            let Some(item) = items.into_iter().find(|_| self.fork()) else { return Ok(false) };
            return self.assign(clause, item).map(|()| true);
        }
        let list = list.into_number()?;
        Ok(self.keep(match (clause, range_ends(&list)) {
            (Clause::For(slot, _), Some((low, high))) => Stage::Range(Range::new(*slot, low, high)),
            _ => Stage::Each(clause.with_expr(normalise(list))),
        }))
    }

    fn keep(&mut self, stage: Stage) -> bool {
        let is_possible = self.scope.enter(&stage);
        self.stages.push(stage);
        is_possible
    }

    /// Goes on only where none of the numbers is negative.
    pub(super) fn demand_natural<'a>(
        &mut self,
        mut numbers: impl Iterator<Item = &'a Expr>,
    ) -> bool {
        numbers.all(|number| self.demand(at_most(Expr::int(0), number.clone())))
    }
}
