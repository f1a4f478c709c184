//! Reductions of a list to a sum of heaps of numbers. The simplest is for items that move independently.
//!
//! If every move replaces one item by any number of items, and looks at nothing else, then the list
//! is the sum of its items. A move may also read its item's place, if no move changes the places.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::derived::{NumberGame, clauses_of};
use super::edits::{Edits, Moves, Side, Symbols, Window, loop_over_places};
use super::law::{ListFormula, ListLaw};
use super::stretches::Stretches;
use super::symbolic::{Piece, Symbolic, unknown_part};
use crate::proved::Grounds;
use crate::{Labelling, Law, Proved, Statement};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::Form;
use grundy_rules::lower::algebra::{join, sides, substitute};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{
    Clause, Expr, Fold, Heap, ListOp, Move, Node, Op, Player, Program, Slot,
};

/// A longer period or preperiod is not written out in a formula.
const LONGEST_TABLE: usize = 256;

/// A stored format: add to it, and never change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reduction {
    Items,
    Coins,
    Stretches,
}

/// A game on numbers, and the heaps of it that a list is worth.
#[derive(Clone)]
pub struct SumOfHeaps {
    pub program: Arc<Program>,
    pub(super) parts: Parts,
}

#[derive(Clone)]
pub(super) enum Parts {
    /// Each item, with the counts of those before it and after it where the moves read them.
    Items { reads_count: [bool; 2] },
    /// The place of each coin that shows heads, counted from one end.
    Coins { heads: i64, is_from_end: bool },
    /// The length of each stretch of one item. No item is larger than `largest`.
    Stretches { of: i64, largest: i64 },
}

/// Demands a heap that is one list, with no end conditions, and gives what `require` says of each item.
pub(super) fn item_condition(form: &Form, item: Slot) -> Fallible<Expr> {
    if !form.program.fields.is_one_list() || !form.endings.is_empty() {
        return decline("a heap is more than one list, or has end conditions");
    }
    let of_item = |condition: &Expr| match &condition.node {
        Node::Int(_) => Some(condition.clone()),
        Node::List(ListOp::Fold(Fold::All), all) => match &all[0].node {
            Node::Comprehension(clauses, holds) => match &clauses[..] {
                [Clause::For(slot, list)] if *list == Expr::var(0) && !holds.mentions(0) => {
                    Some(substitute(holds, *slot, &Expr::var(item)))
                }
                _ => None,
            },
            _ => None,
        },
        _ => None,
    };
    let conditions: Option<Vec<Expr>> =
        sides(&form.require, Op::And).into_iter().map(of_item).collect();
    let all = conditions.and_then(|conditions| join(Op::And, &conditions));
    all.map_or_else(|| decline("`require` ties the items together"), Ok)
}

/// A name that none of the game's own hides.
pub fn unused_name(name: &str, program: &Program) -> String {
    let is_used = |name: &str| {
        program.fields.names().contains(&name)
            || program.library.params.iter().any(|it| it.name == name)
    };
    std::iter::successors(Some(name.to_owned()), |it| Some(format!("{it}{name}")))
        .find(|it| !is_used(it))
        .unwrap_or_default()
}

fn independent_items(form: &Form, meter: &Meter) -> Fallible<SumOfHeaps> {
    let form = &form.flattened(meter)?;
    let symbols = Symbols::new(form, form.library.slots)?;
    let require = item_condition(form, symbols.item(0))?;
    let moves = Moves { rules: &form.rules, guard: Expr::int(1), symbols, ranges: &[] };
    let (mut window, mut spans) = (Window::new(Side::Any, 1, Side::Any), vec![]);
    for rule in &form.rules {
        let Some(anchor) = loop_over_places(rule, 0) else { return unknown_part() };
        window.edits.extend(moves.edits(rule, anchor, 0, &window, meter)?);
        spans.resize(window.edits.len(), rule.span);
    }
    let windows =
        [vec![Window::new(Side::Empty, 0, Side::Empty)], vec![window.clone(); 4]].concat();
    Edits { symbols, width: 1, windows }.compare_with_rules(form, &[], meter)?;
    let reads_count =
        symbols.rest_lengths().map(|slot| window.edits.iter().any(|it| it.mentions(slot)));
    let mut numbers = vec![(unused_name("x", &form.program), symbols.item(0))];
    let counts = ["before", "after"].map(str::to_owned).into_iter().zip(symbols.rest_lengths());
    numbers.extend(counts.zip(reads_count).filter_map(|(count, is_read)| is_read.then_some(count)));
    let mut moves = vec![];
    for (edit, span) in window.edits.iter().zip(spans) {
        let result = match &edit.items[..] {
            items if numbers.len() == 1 => Symbolic::Row(items.to_vec()).to_expr(),
            [Piece::Item(item)] => {
                let counts = numbers[1..].iter().map(|(_, slot)| Expr::var(*slot));
                let heap: Vec<Expr> = [item.to_expr()].into_iter().chain(counts).collect();
                Expr::list(ListOp::Literal, [Expr::list(ListOp::Literal, heap)])
            }
            _ => return decline("the moves read the places of the items, and change them"),
        };
        moves.push(Move {
            player: edit.player,
            clauses: clauses_of(&edit.stages),
            result,
            gain: None,
            span,
        });
    }
    let game = NumberGame { numbers, moves, endings: vec![], require, slots: symbols.count() };
    Ok(SumOfHeaps { program: game.program(form)?, parts: Parts::Items { reads_count } })
}

impl Reduction {
    pub fn name(self) -> &'static str {
        match self {
            Reduction::Items => "items",
            Reduction::Coins => "coins",
            Reduction::Stretches => "stretches",
        }
    }

    /// It declines rules that do not have this shape. Stretches are sought in rows of 0 and 1.
    pub fn check(self, form: &Form, meter: &Meter) -> Fallible<SumOfHeaps> {
        match self {
            Reduction::Items => independent_items(form, meter),
            Reduction::Coins => super::coins::coin_turning(form, meter),
            Reduction::Stretches => Stretches::new(form, 1, meter)?.take_and_break(meter),
        }
    }
}

impl SumOfHeaps {
    pub fn reduction(&self) -> Reduction {
        match self.parts {
            Parts::Items { .. } => Reduction::Items,
            Parts::Coins { .. } => Reduction::Coins,
            Parts::Stretches { .. } => Reduction::Stretches,
        }
    }

    /// It says nothing of a list that has a larger item.
    pub fn largest_item(&self) -> Option<i64> {
        match self.parts {
            Parts::Items { .. } => None,
            Parts::Coins { .. } => Some(1),
            Parts::Stretches { largest, .. } => Some(largest),
        }
    }

    /// `None` if an item is too large.
    pub fn heaps(&self, list: &[Int]) -> Option<Vec<Heap>> {
        if self.largest_item().is_some_and(|largest| list.iter().any(|item| *item > largest)) {
            return None;
        }
        let (items, one) =
            (list.iter().enumerate(), |number: usize| smallvec::smallvec![number.into()]);
        Some(match self.parts {
            Parts::Items { reads_count } => {
                let heap = |(place, item): (usize, &Int)| {
                    let counts = [place, list.len() - 1 - place].into_iter().zip(reads_count);
                    let counts =
                        counts.filter(|(_, is_read)| *is_read).map(|(count, _)| count.into());
                    [item.clone()].into_iter().chain(counts).collect()
                };
                items.map(heap).collect()
            }
            Parts::Coins { heads, is_from_end } => {
                let places = items.filter(|(_, coin)| **coin == heads).map(|(place, _)| place);
                places.map(|it| one(if is_from_end { list.len() - 1 - it } else { it })).collect()
            }
            Parts::Stretches { of, .. } => {
                let stretches = list.split(|item| *item != of).filter(|it| !it.is_empty());
                stretches.map(|stretch| one(stretch.len())).collect()
            }
        })
    }

    /// The law of the list, and that in words, from the proved values of the heaps. It declines unless
    /// those have a formula or a short period. `lists` is the program that was reduced.
    pub fn prove(
        &self,
        heaps: &Proved<Law>,
        lists: &Program,
        measure: Measure,
    ) -> Fallible<(Proved<ListLaw>, String)> {
        if !Arc::ptr_eq(&heaps.task().form.program, &self.program) || measure == Measure::Score {
            return decline("the proof is about another game");
        }
        let (list, heap, value) =
            (&lists.fields[0].name, &self.program.fields[0].name, value_formula(heaps)?);
        let (mut formula, mut words) = match self.parts {
            Parts::Items { .. } if value == *heap => {
                (format!("nim_sum({list})"), format!("the nim-sum of {list}"))
            }
            Parts::Items { .. } => (
                format!("nim_sum({value} for {heap} in {list})"),
                format!("the nim-sum of {value} over the items {heap} of {list}"),
            ),
            Parts::Coins { heads, is_from_end } => {
                let (row, end) = if is_from_end {
                    (format!("reversed({list})"), "end")
                } else {
                    (list.clone(), "start")
                };
                (
                    format!(
                        "nim_sum({value} for {heap}, coin in enumerate({row}) if coin == {heads})"
                    ),
                    format!(
                        "the nim-sum of {value} over the places {heap} of the {heads}s in {list}, counted from 0 at its {end},"
                    ),
                )
            }
            Parts::Stretches { of, .. } => (
                format!("nim_sum({value} for {heap} in stretches({list}, {of}))"),
                format!(
                    "the nim-sum of the values of the stretches of {of}s in {list}, which are heaps of the octal game {},",
                    &self.program.source.text["code ".len()..]
                ),
            ),
        };
        if measure == Measure::Outcome {
            (formula, words) = (format!("{formula} == 0"), format!("{words} is 0"));
        }
        let formulas = vec![ListFormula::parse(&formula, lists)?];
        let law = ListLaw { measure, formulas, largest_item: self.largest_item().map(Int::from) };
        let grounds = Grounds::Reduced(self.reduction(), Box::new(heaps.clone()));
        Ok((Proved { law, grounds }, words.trim_end_matches(',').to_owned()))
    }
}

/// The Grundy value of a heap of one number, as an expression that binds as tightly as a sum.
fn value_formula(law: &Proved<Law>) -> Fallible<String> {
    let Task { form, measure, .. } = law.task();
    if !form.has_values() || *measure != Measure::Grundy {
        return decline("the heaps' values have no formula or short period");
    }
    label_formula(law)
}

/// The same, or for outcomes the condition under which the player to move loses.
pub(crate) fn label_formula(law: &Proved<Law>) -> Fallible<String> {
    let Task { form, measure, .. } = law.task();
    let is_plain = form.program.fields.is_one_number() && !form.partisan;
    let (heap, statement) = (
        &form.program.fields[0].name,
        is_plain.then(|| law.statement(&[Int::ZERO], Player::First)).flatten(),
    );
    // A long period's formula gives values, even in a law of outcomes.
    let statement = statement
        .filter(|it| *measure == Measure::Grundy || !matches!(it, Statement::LongPeriod { .. }));
    let sequence = match statement {
        Some(
            Statement::Labelling(Labelling::Formula(formula))
            | Statement::LongPeriod { formula, .. },
        ) => {
            return Ok(if formula.text.contains(" if ") {
                format!("({})", formula.text)
            } else {
                formula.text
            });
        }
        Some(Statement::Labelling(Labelling::Sequence(sequence))) => Some(sequence),
        _ => None,
    };
    let short = |number: &Int| number.to_usize().filter(|it| *it <= LONGEST_TABLE);
    let found = sequence.as_ref().and_then(|it| Some((it, it.periodicity()?)));
    let Some((sequence, preperiod, period, saltus)) = found.and_then(|(all, it)| {
        Some((all, short(&it.preperiod)?, short(&it.period)?, i64::from(it.saltus)))
    }) else {
        return decline("the heaps' values have no formula or short period");
    };
    let value = |size: usize| sequence.get(&size.into()).and_then(|it| it.to_i64()).unwrap_or(0);
    // What the value would be at each residue, if the period held from heap 0 on.
    let rounds = |residue: usize| (preperiod + period - 1 - residue) / period;
    let cycle: Vec<i64> = (0..period)
        .map(|it| value(it + rounds(it) * period) - saltus * rounds(it) as i64)
        .collect();
    if *measure == Measure::Outcome {
        let losing: Vec<usize> = (0..period).filter(|&it| cycle[it] == 0 && saltus == 0).collect();
        let loses = |size: &usize| sequence.get(&(*size).into()).is_some_and(|it| it.is_zero());
        let start = if saltus == 0 { preperiod } else { preperiod + period };
        let among = |term: String, all: &[usize]| match all {
            [] => None,
            [only] => Some(format!("{term} == {only}")),
            _ => Some(format!("{term} in {all:?}")),
        };
        let later = match among(format!("{heap} % {period}"), &losing) {
            Some(_) if period == 1 => Some(format!("{heap} >= {start}")),
            Some(test) if start > 0 => Some(format!("{heap} >= {start} and {test}")),
            test => test,
        };
        let early = among(heap.clone(), &Vec::from_iter((0..start).filter(loses)));
        let tests = Vec::from_iter(early.into_iter().chain(later));
        return Ok(if tests.is_empty() { "false".to_owned() } else { tests.join(" or ") });
    }
    let is_like = |term: &dyn Fn(i64) -> i64| {
        (0..).zip(&cycle).all(|(residue, value)| *value == term(residue))
    };
    let quotient = if period == 1 { heap.clone() } else { format!("{heap} // {period}") };
    let periodic = match saltus {
        _ if saltus == period as i64 && is_like(&|it| it + cycle[0]) => match cycle[0] {
            0 => heap.clone(),
            more @ 1.. => format!("{heap} + {more}"),
            less => format!("{heap} - {}", -less),
        },
        0 if period == 1 => cycle[0].to_string(),
        0 if is_like(&|it| it) => format!("{heap} % {period}"),
        0 => format!("{cycle:?}[{heap} % {period}]"),
        1 if is_like(&|_| 0) => quotient,
        _ => format!("{cycle:?}[{heap} % {period}] + {saltus} * ({quotient})"),
    };
    let first: Vec<i64> = (0..preperiod).map(value).collect();
    Ok(if preperiod == 0 {
        periodic
    } else if first.iter().all(|it| *it == first[0]) {
        format!("({} if {heap} < {preperiod} else {periodic})", first[0])
    } else {
        format!("({first:?}[{heap}] if {heap} < {preperiod} else {periodic})")
    })
}

/// The Grundy value of a list of heaps, in a game on one number whose values are proved.
pub fn law_of_sums(heaps: &Proved<Law>) -> Fallible<ListFormula> {
    let heap = &heaps.task().form.program.fields[0].name;
    ListFormula::parse(
        &format!("nim_sum({} for {heap} in list)", value_formula(heaps)?),
        &super::law::bare_list()?,
    )
}
