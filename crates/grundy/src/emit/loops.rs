//! Translates loops, comprehensions and their folds.

use super::Language::{self, Python};
use super::cost::{Work, most};
use super::invariants::{Nest, repeats};
use super::language::BlockHead;
use super::lists::up_to;
use super::snippet::{Snippet, ValueKind};
use super::terms::Translator;
use super::uses::Uses;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::Interval;
use grundy_rules::lower::algebra::range_ends;
use grundy_rules::typed::{Clause, Expr, Fold, ListOp, Node, Op, Slot};

/// No emitted program runs a longer loop.
const MAX_ROUNDS: i64 = 1 << 36;

/// Some loops and tests in the target language.
pub(super) struct Loops {
    pub(super) headers: Vec<BlockHead>,
    /// How often their body runs.
    pub(super) rounds: Interval,
}

/// The same clause over another list or condition.
pub(super) fn with_list(clause: &Clause, expr: Expr) -> Clause {
    match clause {
        Clause::For(slot, _) => Clause::For(*slot, expr),
        Clause::Unpack(slots, _) => Clause::Unpack(slots.clone(), expr),
        Clause::If(_) => Clause::If(expr),
    }
}

impl Translator<'_> {
    /// Starts a loop of `slot` over a list, and says how often it runs.
    pub(super) fn each(
        &mut self,
        slot: Slot,
        list: &Expr,
        descending: bool,
    ) -> Fallible<(Option<BlockHead>, Interval)> {
        let (header, item, rounds) = match range_ends(list) {
            None if let Node::List(ListOp::Literal, items) = &list.node
                && let [only] = &items[..] =>
            {
                let value = self.code(only)?;
                if value.is_place && !Uses::of([only], &self.program.library).loops {
                    self.slots.insert(slot, value);
                    return Ok((None, Interval::point(1)));
                }
                let name = self.loop_name();
                (
                    BlockHead::Let(name.clone(), value.clone()),
                    Snippet::place(name, value.kind),
                    Interval::point(1),
                )
            }
            Some((low, high)) => {
                let (low, high, name) = (self.number(&low)?, self.number(&high)?, self.loop_name());
                let (lows, highs) = (low.kind.range(), high.kind.range());
                let span = Some(Interval::spanning(&lows, &highs))
                    .filter(|span| !span.is_empty())
                    .unwrap_or(lows.clone());
                let item = Snippet::place(&name, ValueKind::Int(span));
                (
                    BlockHead::Range { name, low, high, descending },
                    item,
                    up_to(&highs.sub(&lows).add(&Interval::point(1))),
                )
            }
            None => {
                let (mut list, name) = (self.code(list)?, self.loop_name());
                list = if descending {
                    let list = self.quoted(list);
                    self.code(&Expr::list(ListOp::Reversed, [list]))?
                } else {
                    list
                };
                let item = Snippet::place(&name, list.kind.item());
                let rounds = self.stored(list.kind.length());
                (BlockHead::Each { name, list }, item, rounds)
            }
        };
        self.tally.rounds *= most(&rounds);
        self.spend(Work::Operation, 1.0);
        self.slots.insert(slot, item);
        Ok((Some(header), rounds))
    }

    /// A loop over `zip` or `enumerate` as a loop over places, which builds no tuples and keeps the ranges
    /// of the lists apart. Any other clause stays as it is.
    fn by_place(&mut self, clause: &Clause) -> Vec<Clause> {
        let (Clause::Unpack(slots, _), Node::List(op @ (ListOp::Zip | ListOp::Enumerate), lists)) =
            (clause, &clause.expr().node)
        else {
            return vec![clause.clone()];
        };
        let once =
            |slot: Slot, value: Expr| Clause::For(slot, Expr::list(ListOp::Literal, [value]));
        let (place, items) = match op {
            ListOp::Enumerate => (slots[0], &slots[1..]),
            _ => (self.slot(), &slots[..]),
        };
        let names: Vec<Slot> = lists.iter().map(|_| self.slot()).collect();
        let lengths =
            names.iter().map(|&name| Expr::list(ListOp::Fold(Fold::Len), [Expr::var(name)]));
        let shortest = lengths.reduce(|a, b| Expr::op(Op::Min, [a, b])).unwrap_or(Expr::int(0));
        let last = Expr::op(Op::Sub, [shortest, Expr::int(1)]);
        let item = |(&item, &name): (&Slot, &Slot)| {
            once(item, Expr::list(ListOp::Index, [Expr::var(name), Expr::var(place)]))
        };
        (names.iter().zip(lists).map(|(&name, list)| once(name, list.clone())))
            .chain([Clause::For(place, Expr::list(ListOp::To, [Expr::int(0), last]))])
            .chain(items.iter().zip(&names).map(item))
            .collect()
    }

    /// For estimates: how often a test in a loop of so many rounds passes. Two numbers are equal once in as
    /// many times as either has values.
    fn chance(&self, condition: &Expr, rounds: f64) -> Fallible<f64> {
        let mut values = 1.0_f64;
        for side in condition.as_op(Op::Eq).unwrap_or_default() {
            let range = self.kind_of(side)?.range();
            values = values.max(most(&range.sub(&range)) + 1.0);
        }
        Ok(1.0 / values.min(rounds))
    }

    /// Adds the loop or the test of one clause. False if it goes through a list that is always empty,
    /// as the type of its items is then unknown.
    pub(super) fn add_clause(&mut self, clause: &Clause, loops: &mut Loops) -> Fallible<bool> {
        for clause in &self.by_place(clause) {
            if let Clause::If(condition) = clause {
                loops.headers.push(BlockHead::If(self.truth(condition)?));
                if most(&loops.rounds) > 1.0 {
                    self.tally.rounds *= self.chance(condition, most(&loops.rounds))?;
                }
                continue;
            }
            let whole = if let Clause::For(slot, _) = clause { *slot } else { self.slot() };
            let (header, count) = self.each(whole, clause.expr(), false)?;
            if count.all_at_most(0) {
                return Ok(false);
            }
            if let Clause::Unpack(slots, _) = clause {
                for (place, slot) in slots.iter().enumerate() {
                    let part = self.index(&Expr::var(whole), &Expr::int(place))?;
                    self.slots.insert(*slot, part);
                }
            }
            loops.headers.extend(header);
            loops.rounds = loops.rounds.mul(&count);
        }
        Ok(true)
    }

    /// The loops and tests of some clauses, or `None` if their body never runs. What they repeat in
    /// vain is moved out of them, and out of `body`.
    pub(super) fn loops(
        &mut self,
        clauses: &[Clause],
        body: &mut [Expr],
    ) -> Fallible<Option<Loops>> {
        let (mut nest, mut steady) = (Nest::default(), vec![]);
        for clause in clauses {
            steady.push(with_list(clause, self.without_invariants(&mut nest, clause.expr())));
            nest.enter(clause.slots(), repeats(clause));
        }
        body.iter_mut().for_each(|expr| *expr = self.without_invariants(&mut nest, expr));
        let mut loops = Loops { headers: vec![], rounds: Interval::between(0, 1) };
        for (level, clause) in steady.iter().enumerate() {
            loops.headers.extend(self.invariants(&nest, level)?);
            if !self.add_clause(clause, &mut loops)? {
                return Ok(None);
            }
        }
        Ok(Some(loops))
    }

    /// A comprehension's list, or a fold of it that builds none.
    pub(super) fn collected(
        &mut self,
        fold: Option<Fold>,
        clauses: &[Clause],
        item: &Expr,
    ) -> Fallible<Snippet> {
        self.enclosed(|this| this.collecting_loop(fold, clauses, item))
    }

    fn collecting_loop(
        &mut self,
        fold: Option<Fold>,
        clauses: &[Clause],
        item: &Expr,
    ) -> Fallible<Snippet> {
        let language = self.language;
        let total = self.name(if fold.is_some() { "total" } else { "all" });
        let mut item = [item.clone()];
        let Some(Loops { headers, rounds }) = self.loops(clauses, &mut item)? else {
            return match fold {
                None => self.written_out(&[]),
                Some(fold) => Ok(self.literal(&Int::from_bool(fold == Fold::All))),
            };
        };
        let item = match fold {
            Some(Fold::Any | Fold::All) => self.truth(&item[0])?,
            Some(Fold::Len) => self.literal(&Int::ONE),
            _ => self.number(&item[0])?,
        };
        self.note_length(&rounds, MAX_ROUNDS);
        let (range, text) = (item.kind.range(), item.operand(5));
        let (kind, start, step) = match fold {
            None => {
                let kind = ValueKind::List(Box::new(item.kind.clone()), rounds);
                self.tally.built_bytes = self.tally.built_bytes.max(kind.bytes(language));
                (kind.clone(), self.empty(kind).text, language.push(&total, &item))
            }
            // Later rounds may fail, so the loop stops at the item that settles it.
            Some(fold @ (Fold::Any | Fold::All)) => {
                let (is_any, negated) = (fold == Fold::Any, format!("!{}", item.operand(0)));
                let settles =
                    if is_any { item.clone() } else { Snippet::new(negated, ValueKind::Bool, 1) };
                let stop = language.statement(&format!("return {is_any}"));
                (
                    ValueKind::Bool,
                    (!is_any).to_string(),
                    language.nest(&[BlockHead::If(settles)], stop),
                )
            }
            Some(Fold::NimSum) => {
                let ones = range.abs().rising(|size| Int::ONE.shl(size.bits()));
                (
                    ValueKind::Int(if range.all_at_least(0) {
                        up_to(&ones)
                    } else {
                        ones.hull(&ones.neg())
                    }),
                    "0".to_owned(),
                    language.statement(&format!("{total} ^= {text}")),
                )
            }
            Some(_) => (
                ValueKind::Int(range.mul(&rounds).hull(&Interval::point(0))),
                "0".to_owned(),
                language.statement(&format!("{total} += {text}")),
            ),
        };
        let (loops, finish) = (language.nest(&headers, step), |result: &str| {
            language.statement(&format!("return {result}"))
        });
        let body = match kind {
            ValueKind::Bool => loops + &finish(&start),
            _ => {
                language.declare(&total, &Snippet::new(start, kind.clone(), 0), true)
                    + &loops
                    + &finish(&total)
            }
        };
        let text = match language {
            Python => {
                let generator = Language::generator(&text, &headers);
                match fold {
                    None => format!("[{generator}]"),
                    Some(Fold::Any) => format!("any({generator})"),
                    Some(Fold::All) => format!("all({generator})"),
                    Some(Fold::NimSum) => format!("nim_sum({generator})"),
                    Some(_) => format!("sum({generator})"),
                }
            }
            _ => language.called_block(&body),
        };
        Ok(Snippet::new(text, kind, 0))
    }

    /// Goes through a list with `item` of each of its items.
    pub(super) fn mapped(
        &mut self,
        fold: Option<Fold>,
        list: &Expr,
        item: impl FnOnce(Expr) -> Expr,
    ) -> Fallible<Snippet> {
        match &list.node {
            Node::Comprehension(clauses, inner) => {
                self.collected(fold, clauses, &item((**inner).clone()))
            }
            _ => {
                let slot = self.slot();
                self.collected(fold, &[Clause::For(slot, list.clone())], &item(Expr::var(slot)))
            }
        }
    }
}
