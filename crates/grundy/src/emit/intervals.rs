//! Games in which every move leaves a stretch of the row that play started from.
//!
//! A program keeps that row once, and names a stretch by one number: `start * width + length`, where the
//! width is more than any length. So the game becomes one on numbers, and no move copies a list.

use std::sync::Arc;

use super::library::SUM_OF_SLICE;
use super::snippet::ValueKind;
use grundy_base::int::Int;
use grundy_rules::lower::algebra::{apply, at_most, minus, normalise, plus, times, written_items};
use grundy_rules::lower::{Form, Interval, Leaves, OpenRules, Part, Rule};
use grundy_rules::typed::{Depth, Expr, Fields, Fold, ListOp, Node, Op, Program, Slot};

pub(super) struct Intervals {
    /// The same game, with the stretch's number as its first field.
    pub(super) rules: OpenRules,
    pub(super) fields: Vec<ValueKind>,
    pub(super) width: Int,
    /// Where the rules find the whole row, and in the next slot its running sums.
    pub(super) row: Slot,
    /// Whether moves shorten the row at both of its ends.
    pub(super) has_two_ends: bool,
}

/// The list in some slot, seen as a stretch of the row.
struct Stretch {
    slot: Slot,
    start: Expr,
    length: Expr,
    row: Slot,
}

/// Places in a list, as Python reads them in a slice. Either may be missing.
struct Ends {
    start: Option<Expr>,
    stop: Option<Expr>,
}

fn length_of(list: Expr) -> Expr {
    Expr::list(ListOp::Fold(Fold::Len), [list])
}

/// The ends of the part that an expression takes of the list in a slot.
fn ends_in(slot: Slot, part: &Expr) -> Option<Ends> {
    let whole = Expr::var(slot);
    match &part.node {
        _ if *part == whole => Some(Ends { start: None, stop: None }),
        Node::List(ListOp::Slice([has_start, has_stop, false]), all) if all[0] == whole => {
            Some(Ends {
                start: has_start.then(|| all[1].clone()),
                stop: has_stop.then(|| all[all.len() - 1].clone()),
            })
        }
        Node::List(ListOp::Remove, all) if all[0] == whole && all[1] == Expr::int(0) => {
            Some(Ends { start: Some(Expr::int(1)), stop: None })
        }
        Node::List(ListOp::Remove, all) if all[0] == whole => {
            let is_last = [Expr::int(-1), plus(length_of(whole), -1)].contains(&all[1]);
            is_last.then(|| Ends { start: None, stop: Some(Expr::int(-1)) })
        }
        _ => None,
    }
}

impl Stretch {
    fn new(slot: Slot, width: &Int, row: Slot) -> Stretch {
        let part = |op| apply(op, [Expr::var(slot), Expr::int(width.clone())]);
        Stretch { slot, start: part(Op::Div), length: part(Op::Mod), row }
    }

    /// A place that counts from the end if it is negative.
    fn place(&self, place: &Expr, keep_within: impl Fn(Op, Expr) -> Expr) -> Expr {
        let place = self.rewritten(place);
        let from_end = keep_within(Op::Max, apply(Op::Add, [place.clone(), self.length.clone()]));
        let parts =
            vec![at_most(Expr::int(0), place.clone()), keep_within(Op::Min, place), from_end];
        apply(Op::Add, [self.start.clone(), normalise(Node::If(parts).into())])
    }

    /// Where a part starts and stops in the row.
    fn in_row(&self, Ends { start, stop }: &Ends) -> [Expr; 2] {
        let keep_within = |op, place| {
            apply(op, [place, if op == Op::Min { self.length.clone() } else { Expr::int(0) }])
        };
        let end = apply(Op::Add, [self.start.clone(), self.length.clone()]);
        [
            start.as_ref().map_or(self.start.clone(), |start| self.place(start, keep_within)),
            stop.as_ref().map_or(end, |stop| self.place(stop, keep_within)),
        ]
    }

    fn rewritten(&self, expr: &Expr) -> Expr {
        let whole = Expr::var(self.slot);
        match &expr.node {
            Node::List(ListOp::Fold(Fold::Len), list) if list[0] == whole => self.length.clone(),
            Node::List(ListOp::Index, both) if both[0] == whole => {
                Expr::list(ListOp::Index, [Expr::var(self.row), self.place(&both[1], |_, it| it)])
            }
            Node::List(ListOp::Fold(Fold::Sum), list)
                if let Some(ends) = ends_in(self.slot, &list[0]) =>
            {
                let [start, stop] = self.in_row(&ends);
                Node::Call(SUM_OF_SLICE, vec![Expr::var(self.row + 1), start, stop]).into()
            }
            _ if let Some(ends) = ends_in(self.slot, expr) => {
                let [start, stop] = self.in_row(&ends);
                Expr::list(ListOp::Slice([true, true, false]), [Expr::var(self.row), start, stop])
            }
            _ => expr.map(|child| self.rewritten(child)),
        }
    }
}

/// The fields of the one heap that a rule leaves.
fn result_of(rule: &Rule, fields: usize) -> Option<Vec<Expr>> {
    let Leaves::Listed(heaps) = &rule.result else { return None };
    let [heap] = &written_items(heaps)?[..] else { return None };
    if fields == 1 { Some(vec![heap.clone()]) } else { written_items(heap) }
}

impl Intervals {
    /// `fields` hold every heap that play reaches. The first must be the row, and any others numbers.
    pub(super) fn of(game: &OpenRules, fields: &[ValueKind]) -> Option<Intervals> {
        let (form, declared) = (&*game.form, &game.form.program.fields);
        let is_row = declared[0].depth == Depth::List
            && declared[1..].iter().all(|field| field.depth == Depth::Number);
        let (width, row) = (fields[0].length().high().filter(|_| is_row)? + 1, form.library.slots);
        let stretch = Stretch::new(0, &width, row);
        let rewritten = |expr: &Expr| stretch.rewritten(expr);
        let (mut rules, mut cuts) = (vec![], [false; 2]);
        for rule in &form.rules {
            let result = result_of(rule, declared.len())?;
            let ends = ends_in(0, &result[0])?;
            cuts = [cuts[0] || ends.start.is_some(), cuts[1] || ends.stop.is_some()];
            let [start, stop] = stretch.in_row(&ends);
            let length = apply(Op::Max, [minus(stop, start.clone()), Expr::int(0)]);
            // `max` shows that the number is not negative, which spares a test.
            let start = apply(Op::Max, [start, Expr::int(0)]);
            let first = apply(Op::Add, [times(start, width.clone()), length]);
            let numbers = [first].into_iter().chain(result[1..].iter().map(rewritten)).collect();
            let result = Leaves::Parts(vec![Part { numbers, copies: Expr::int(1) }]);
            rules.push(Rule { result, ..rule.map(rewritten) });
        }
        let numbers = Fields::new(declared.iter().map(|it| (it.name.clone(), Depth::Number)));
        let mut form = Form {
            program: Arc::new(Program { fields: numbers, ..Program::clone(&form.program) }),
            require: rewritten(&form.require),
            require_probe: Stretch::new(form.probe, &width, row).rewritten(&form.require_probe),
            rules,
            ..form.clone()
        };
        form.library.slots += 2;
        let mut endings = game.endings.clone();
        endings.iter_mut().flatten().for_each(|it| it.condition = rewritten(&it.condition));
        let (scores, turn) =
            (game.scores.each_ref().map(rewritten), game.turn.as_ref().map(rewritten));
        let first = ValueKind::Int(Interval::between(0, &width * &width));
        Some(Intervals {
            rules: OpenRules { form: Arc::new(form), endings, scores, turn },
            fields: [first].into_iter().chain(fields[1..].iter().cloned()).collect(),
            width,
            row,
            has_two_ends: cuts == [true; 2],
        })
    }
}
