//! Reads the judge section's `require` lines as demands on single fields.
//!
//! A condition is split at each `and`, and each part goes to the field that completes it. The writer
//! then meets it while it picks that field's numbers. A demand never refuses a number that its
//! condition could accept, so an enumeration stays complete. A condition that is not understood here
//! is still tested where it stands.

use super::{FieldId, Layout};
use grundy_base::source::Span;
use grundy_rules::typed::{
    Clause, Expr, Fold, GraphOp, Length, ListOp, Node, Op, Program, Slot, Step,
};

/// A condition that has more nodes once its `let`s are written out is left as it is.
const MAX_NODES: usize = 2000;

#[derive(Default)]
pub(super) struct Demands {
    /// The last condition that gave one of these.
    pub(super) span: Option<Span>,
    pub(super) tests: Vec<Test>,
    /// Its items differ, or do so together with those of these earlier fields.
    pub(super) distinct: Option<Vec<FieldId>>,
    /// Its items are at most its length.
    pub(super) is_permutation: bool,
    pub(super) total: Option<Total>,
    /// It holds the ends of edges that are read last.
    pub(super) graph: Option<Graph>,
    /// It holds the ends that are read first, and this field the others.
    pub(super) other_ends: Option<FieldId>,
    /// What a list should be like to pass its tests. These bind nothing.
    pub(super) trend: Option<Trend>,
    pub(super) prefers_distinct: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trend {
    Ascending,
    Descending,
}

/// A condition on a number, or on each item of a list.
pub(super) struct Test {
    pub(super) condition: Expr,
    /// Variables that stand for items of lists that are not yet complete.
    pub(super) items: Vec<Item>,
    pub(super) index: Option<Index>,
}

pub(super) struct Item {
    pub(super) slot: Slot,
    pub(super) field: FieldId,
    /// How far its place is beyond the loop's variable.
    pub(super) offset: i64,
}

/// The variable of a loop over places.
pub(super) struct Index {
    pub(super) slot: Slot,
    /// The offset of the item that is being picked.
    pub(super) offset: i64,
    /// The places, unless they are all.
    pub(super) range: Option<Expr>,
}

/// A bound on the sum of a field's numbers, or of the lengths of its words.
pub(super) struct Total {
    pub(super) limit: Expr,
    pub(super) is_exact: bool,
}

pub(super) struct Graph {
    pub(super) is_tree: bool,
    pub(super) other: Ends,
    /// Whether the edges start at this field's vertices.
    pub(super) is_source: bool,
}

pub(super) enum Ends {
    Field(FieldId),
    /// A list that is not read, as in `is_tree(n, parents, 2 to n)`.
    Given(Expr),
}

pub(super) fn add_demands(layout: &mut Layout, program: &Program) {
    for (place, step) in program.judge.iter().enumerate() {
        let Step::Require(condition) = step else { continue };
        let mut reader = Reader { layout, program, place, nodes: 0 };
        let Some(whole) = reader.written_out(condition) else { continue };
        for part in conjuncts(&whole) {
            let found = reader.on_whole_list(part).or_else(|| reader.on_numbers(part));
            if let Some(id) = found {
                reader.layout.columns[id].demands.span = Some(condition.span);
            }
        }
        for column in layout.columns.iter_mut().filter(|it| !it.demands.tests.is_empty()) {
            column.demands.span.get_or_insert(condition.span);
        }
    }
}

fn conjuncts(expr: &Expr) -> Vec<&Expr> {
    expr.as_op(Op::And).map_or(vec![expr], |both| both.iter().flat_map(conjuncts).collect())
}

fn substituted(expr: &Expr, old: &Expr, new: &Expr) -> Expr {
    if expr == old { new.clone() } else { expr.map(|child| substituted(child, old, new)) }
}

fn arguments<'a>(expr: &'a Expr, op: &ListOp) -> Option<&'a [Expr]> {
    match &expr.node {
        Node::List(found, arguments) if found == op => Some(arguments),
        _ => None,
    }
}

fn argument<'a>(expr: &'a Expr, op: &ListOp) -> Option<&'a Expr> {
    arguments(expr, op)?.first()
}

/// The `c` of `variable + c`.
fn offset(place: &Expr, variable: Slot) -> Option<i64> {
    let small = |expr: &Expr| expr.as_int()?.to_i64().filter(|it| it.abs() < 1 << 20);
    match &place.node {
        Node::Var(slot) if *slot == variable => Some(0),
        Node::Op(Op::Add, both) => Some(offset(&both[0], variable)? + small(&both[1])?),
        Node::Op(Op::Sub, both) => Some(offset(&both[0], variable)? - small(&both[1])?),
        _ => None,
    }
}

/// The item of a list at a place. That of `a[1:]` is one of `a`.
fn item_at(list: &Expr, place: &Expr) -> Expr {
    match arguments(list, &ListOp::Slice([true, false, false])) {
        Some([whole, start]) if start.as_int().is_some_and(|it| !it.is_negative()) => {
            item_at(whole, &Expr::op(Op::Add, [place.clone(), start.clone()]))
        }
        _ => Expr::list(ListOp::Index, [list.clone(), place.clone()]),
    }
}

/// Reads one `require`.
struct Reader<'a> {
    layout: &'a mut Layout,
    program: &'a Program,
    /// Its place among the steps.
    place: usize,
    nodes: usize,
}

impl Reader<'_> {
    fn field(&self, expr: &Expr) -> Option<FieldId> {
        self.layout.ids().find(|&id| expr.node == Node::Var(self.layout.slot(id)))
    }

    fn sequence(&self, expr: &Expr) -> Option<FieldId> {
        self.field(expr).filter(|&id| self.layout.columns[id].is_sequence())
    }

    fn new_slot(&mut self) -> Slot {
        self.layout.slots += 1;
        self.layout.slots - 1
    }

    /// The length of a field's list, where the section states it.
    fn length(&self, id: FieldId) -> Option<&Expr> {
        let column = &self.layout.columns[id];
        match (&column.rows, &column.field.length) {
            (Some(length), _) | (None, Length::Exactly(length)) => Some(length),
            _ => None,
        }
    }

    /// The expression in terms of fields and of what is `set`, without `let`s and chains.
    fn written_out(&mut self, expr: &Expr) -> Option<Expr> {
        self.nodes += 1;
        match &expr.node {
            _ if self.nodes > MAX_NODES => return None,
            Node::Ask(..) => return None,
            Node::Param(param) => return self.parameter(*param, self.place),
            _ => {}
        }
        let expr = expr.try_map(|child| self.written_out(child).ok_or(())).ok()?;
        let counted = argument(&expr, &ListOp::Fold(Fold::Len)).and_then(|it| self.field(it));
        if let Some(length) = counted.and_then(|id| self.length(id)).cloned() {
            return self.written_out(&length);
        }
        match &expr.node {
            Node::Bind(slot, parts) => self.bound(*slot, &parts[0], &parts[1]),
            Node::Call(function, values) => {
                let function = &self.program.library.functions[*function];
                let body = self.written_out(&function.body)?;
                let mut pairs = function.arguments.iter().zip(values);
                pairs.try_fold(body, |body, (slot, value)| self.bound(*slot, value, &body))
            }
            _ => Some(expr),
        }
    }

    fn bound(&mut self, slot: Slot, value: &Expr, body: &Expr) -> Option<Expr> {
        // A loop that is copied into another might share its variable.
        let has_loop = |it: &Expr| it.any(&mut |it| matches!(it.node, Node::Comprehension(..)));
        if has_loop(value) && has_loop(body) {
            return Some(Node::Bind(slot, vec![value.clone(), body.clone()]).into());
        }
        let whole = substituted(body, &Expr::var(slot), value);
        (whole.size() <= MAX_NODES).then_some(whole)
    }

    /// What a parameter stands for at a step.
    fn parameter(&self, param: usize, at: usize) -> Option<Expr> {
        let targets = self.program.judge.iter().enumerate().flat_map(|(place, step)| {
            let targets = match step {
                Step::Read { fields, .. } => fields.iter().map(|field| field.target).collect(),
                Step::Set(target, _) => vec![*target],
                _ => vec![],
            };
            targets.into_iter().filter(|it| it.param == Some(param)).map(move |it| (place, it.slot))
        });
        let default = self.program.library.params[param].default.as_ref();
        let may_change = |it: &Expr| matches!(it.node, Node::Param(_) | Node::Call(..));
        match targets.collect::<Vec<_>>()[..] {
            [(place, slot)] if place < at => Some(Expr::var(slot)),
            [] | [_] if !default.is_some_and(|it| it.any(&mut |it| may_change(it))) => {
                Some(Node::Param(param).into())
            }
            _ => None,
        }
    }

    /// The last field that an expression reads.
    fn last_field(&self, expr: &Expr) -> Option<FieldId> {
        self.layout.ids().rfind(|&id| expr.mentions(self.layout.slot(id)))
    }

    /// The expression with what is `set` after a step written out, so that it can be evaluated there.
    fn as_at(&mut self, expr: &Expr, step: usize) -> Option<Expr> {
        let (mut expr, place) = (expr.clone(), self.place);
        for later in (step..place).rev() {
            match &self.program.judge[later] {
                Step::Set(target, value) if expr.mentions(target.slot) => {
                    self.place = later;
                    let value = self.written_out(value);
                    self.place = place;
                    expr = self.bound(target.slot, &value?, &expr)?;
                }
                Step::Cases { counter, .. } if expr.mentions(*counter) => return None,
                _ => {}
            }
        }
        Some(expr)
    }

    /// The expression, if it can be evaluated before a field's line or list is read.
    fn known_before(&mut self, expr: &Expr, id: FieldId) -> Option<Expr> {
        let expr = self.as_at(expr, self.layout.columns[id].step)?;
        self.last_field(&expr).is_none_or(|last| !self.is_open(last, id)).then_some(expr)
    }

    /// Whether a field is incomplete while another's numbers are picked.
    fn is_open(&self, field: FieldId, picked: FieldId) -> bool {
        let (column, other) = (&self.layout.columns[field], &self.layout.columns[picked]);
        field >= picked || (column.has_rows() && column.step == other.step)
    }

    fn on_whole_list(&mut self, part: &Expr) -> Option<FieldId> {
        match &part.node {
            Node::List(ListOp::IsPermutation, list) => {
                let id = self.sequence(&list[0])?;
                let demands = &mut self.layout.columns[id].demands;
                (demands.distinct, demands.is_permutation) = (Some(vec![]), true);
                Some(id)
            }
            Node::List(ListOp::Graph(op @ (GraphOp::IsTree | GraphOp::IsAcyclic)), ends) => {
                self.graph(*op == GraphOp::IsTree, &ends[0], &ends[1])
            }
            Node::List(ListOp::Fold(Fold::All), list) => self.on_items(&list[0]),
            Node::Op(Op::Eq, both) => {
                self.equation(&both[0], &both[1]).or_else(|| self.equation(&both[1], &both[0]))
            }
            Node::Op(Op::Le, both) => self.total(&both[0], &both[1], false),
            Node::Op(Op::Lt, both) => {
                self.total(&both[0], &Expr::op(Op::Sub, [both[1].clone(), Expr::int(1)]), false)
            }
            _ => None,
        }
    }

    fn equation(&mut self, left: &Expr, right: &Expr) -> Option<FieldId> {
        if let (Some([a, b]), true) = (arguments(left, &ListOp::Compare), *right == Expr::int(0)) {
            return self.equal_lists(a, b).or_else(|| self.equal_lists(b, a));
        }
        let counted = argument(left, &ListOp::Fold(Fold::Len));
        let Some(list) = counted.and_then(|it| argument(it, &ListOp::Distinct)) else {
            return self.total(left, right, true);
        };
        let lists = arguments(list, &ListOp::Zip).unwrap_or(std::slice::from_ref(list));
        let mut ids = lists.iter().map(|it| self.field(it)).collect::<Option<Vec<_>>>()?;
        ids.sort_unstable();
        let id = ids.pop()?;
        let length = self.length(id)?.clone();
        let are_sequences =
            ids.iter().chain([&id]).all(|&it| self.layout.columns[it].is_sequence());
        if self.written_out(&length)? != *right || !(are_sequences || ids.is_empty()) {
            return None;
        }
        self.layout.columns[id].demands.distinct = Some(ids);
        Some(id)
    }

    /// `a == sorted(a)`, its reverse, or `sorted(a) == 1 to n`.
    fn equal_lists(&mut self, sorted: &Expr, other: &Expr) -> Option<FieldId> {
        let reversed = argument(sorted, &ListOp::Reversed);
        let list = argument(reversed.unwrap_or(sorted), &ListOp::Sorted)?;
        let id = self.sequence(list)?;
        if arguments(other, &ListOp::To).is_some() {
            self.layout.columns[id].demands.distinct = Some(vec![]);
            return Some(id);
        }
        let place = self.new_slot();
        let next = Expr::op(Op::Add, [Expr::var(place), Expr::int(1)]);
        let mut pair = [item_at(list, &Expr::var(place)), item_at(list, &next)];
        if reversed.is_some() {
            pair.reverse();
        }
        (other == list).then(|| self.item_test(&Expr::op(Op::Le, pair), place, None))?
    }

    fn total(&mut self, sum: &Expr, limit: &Expr, is_exact: bool) -> Option<FieldId> {
        let terms = argument(sum, &ListOp::Fold(Fold::Sum))?;
        let id = match &terms.node {
            Node::Comprehension(clauses, term) => {
                let [Clause::For(word, words)] = &clauses[..] else { return None };
                let counted = argument(term, &ListOp::Fold(Fold::Len))?;
                let id = self.field(words).filter(|_| *counted == Expr::var(*word))?;
                let column = &self.layout.columns[id];
                (column.has_rows() && column.has_free_length()).then_some(id)?
            }
            _ => self.sequence(terms)?,
        };
        let limit = self.known_before(limit, id)?;
        self.layout.columns[id].demands.total = Some(Total { limit, is_exact });
        Some(id)
    }

    fn graph(&mut self, is_tree: bool, sources: &Expr, targets: &Expr) -> Option<FieldId> {
        let is_source = self.sequence(sources) > self.sequence(targets);
        let (own, other) = if is_source { (sources, targets) } else { (targets, sources) };
        let id = self.sequence(own)?;
        let other = match self.sequence(other) {
            Some(first) if first == id => return None,
            Some(first) => {
                self.layout.columns[first].demands.other_ends = Some(id);
                Ends::Field(first)
            }
            None => Ends::Given(self.known_before(other, id)?),
        };
        self.layout.columns[id].demands.graph = Some(Graph { is_tree, other, is_source });
        Some(id)
    }

    /// `all(… for i in …)`, as a loop over places.
    fn on_items(&mut self, list: &Expr) -> Option<FieldId> {
        let Node::Comprehension(clauses, body) = &list.node else { return None };
        let (first, rest) = clauses.split_first()?;
        let filters = rest.iter().map(|it| if let Clause::If(it) = it { Some(it) } else { None });
        let Some(filters) = filters.collect::<Option<Vec<_>>>() else {
            self.on_pairs(body);
            return None;
        };
        let is_range = arguments(first.expr(), &ListOp::To).is_some()
            || arguments(first.expr(), &ListOp::Stepped).is_some();
        let place = if is_range { *first.slots().first()? } else { self.new_slot() };
        let at = |list: &Expr| item_at(list, &Expr::var(place));
        let values: Vec<Expr> = match (first, &first.expr().node) {
            _ if is_range => vec![],
            (Clause::Unpack(..), Node::List(ListOp::Zip, lists)) if self.are_as_long(lists) => {
                lists.iter().map(at).collect()
            }
            (Clause::Unpack(..), Node::List(ListOp::Enumerate, list)) => {
                vec![Expr::var(place), at(&list[0])]
            }
            (Clause::For(_, list), _) => vec![at(list)],
            _ => return None,
        };
        let mut found = None;
        for part in conjuncts(body) {
            let unless = |part, filter: &&Expr| {
                Expr::op(Op::Or, [Expr::op(Op::Not, [(*filter).clone()]), part])
            };
            let mut part = filters.iter().rev().fold(part.clone(), unless);
            for (slot, value) in first.slots().iter().zip(&values) {
                part = substituted(&part, &Expr::var(*slot), value);
            }
            found = self.item_test(&part, place, is_range.then(|| first.expr())).or(found);
        }
        found
    }

    /// Whether `zip` drops no item but those that a slice from the front makes it drop.
    fn are_as_long(&self, lists: &[Expr]) -> bool {
        let whole = |list| argument(list, &ListOp::Slice([true, false, false])).unwrap_or(list);
        let length = |list| self.length(self.field(whole(list))?);
        lists.iter().all(|list| length(list).is_some() && length(list) == length(&lists[0]))
    }

    /// `a[i] != a[j]` in two loops, which most likely asks for distinct items.
    fn on_pairs(&mut self, body: &Expr) {
        let list = |item: &Expr| self.sequence(argument(item, &ListOp::Index)?);
        if let Some([a, b]) = body.as_op(Op::Ne)
            && let Some(id) = list(a).filter(|&id| list(b) == Some(id))
        {
            self.layout.columns[id].demands.prefers_distinct = true;
        }
    }

    /// Gives a condition on the items around a place to the field whose item is read last.
    fn item_test(&mut self, part: &Expr, place: Slot, range: Option<&Expr>) -> Option<FieldId> {
        let last = self.last_field(part)?;
        let mut condition = self.as_at(part, self.layout.columns[last].step)?;
        let mut read: Vec<(i64, FieldId, Expr)> = vec![];
        condition.any(&mut |expr| {
            if let Some([list, at]) = arguments(expr, &ListOp::Index)
                && let Some(id) = self.sequence(list).filter(|&id| self.is_open(id, last))
            {
                read.extend(offset(at, place).map(|offset| (offset, id, expr.clone())));
            }
            false
        });
        let &(offset, id, _) = read.iter().max()?;
        let mut items = vec![];
        for (offset, field, expr) in read {
            let slot = self.new_slot();
            condition = substituted(&condition, &expr, &Expr::var(slot));
            items.push(Item { slot, field, offset });
        }
        let condition = self.known_before(&condition, id)?;
        let range = range.map_or(Some(None), |range| self.known_before(range, id).map(Some))?;
        let demands = &mut self.layout.columns[id].demands;
        if let (Node::Op(op @ (Op::Le | Op::Lt), both), [a, b]) = (&condition.node, &items[..])
            && both[..] == [Expr::var(a.slot), Expr::var(b.slot)]
            && a.field == b.field
        {
            demands.trend =
                Some(if a.offset < b.offset { Trend::Ascending } else { Trend::Descending });
            demands.prefers_distinct |= *op == Op::Lt;
        }
        let index = Some(Index { slot: place, offset, range });
        demands.tests.push(Test { condition, items, index });
        Some(id)
    }

    /// A condition that a single number completes, such as `n * m <= 1e5`.
    fn on_numbers(&mut self, part: &Expr) -> Option<FieldId> {
        let in_fields = self.as_at(part, 0).unwrap_or_else(|| part.clone());
        let id = self.last_field(&in_fields).filter(|&id| self.layout.columns[id].is_number())?;
        let condition = self.as_at(part, self.layout.columns[id].step)?;
        (self.last_field(&condition) == Some(id)).then(|| {
            let test = Test { condition, items: vec![], index: None };
            self.layout.columns[id].demands.tests.push(test);
            id
        })
    }
}
