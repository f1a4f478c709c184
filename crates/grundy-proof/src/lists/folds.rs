//! The folds through which an expression sees a list: sums, nim-sums, extremes and the like.
//!
//! Each item contributes a natural number, which depends on the item and on how many lie before and
//! after it. An item that is left out contributes 0. A fold of `left + right` follows from the folds
//! of the two parts, so each part can be replaced by a few numbers, however long it is.

use serde::{Deserialize, Serialize};

use super::derived::{length, replaced, substitute_all};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{
    Linear, apply, at_most, normalise, not, plus, range_ends, times, truth,
};
use grundy_rules::lower::{Interval, Scope};
use grundy_rules::typed::{Clause, Expr, Fold as Reduce, ListOp, Node, Op, Slot, Summary, Value};

pub(super) const MAX_FOLDS: usize = 8;

/// A table with more entries is too large to be split into cases.
const MAX_TABLE: usize = 256;

/// Numbers below the threshold are told apart, and the others by their residue. A class is known by
/// its least member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Classes {
    pub threshold: usize,
    pub modulus: usize,
}

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Sum,
    NimSum,
    Max,
    /// The least contribution that is not 0. An item contributes one more than its value.
    Min,
    /// The sum as far as the first item that makes the fold `stop` positive.
    Leading {
        stop: usize,
        is_reversed: bool,
    },
    /// The sum over the items at which the fold `extreme` takes its value.
    Ties {
        extreme: usize,
    },
    Automaton(Tables),
}

/// A left part is known by the state that it leads to, and a right part by the number of the map
/// from states to states that it makes. Number 0 is the identity.
#[derive(Clone, PartialEq)]
pub(super) struct Tables {
    /// For each state, then each symbol.
    next: Vec<Vec<usize>>,
    maps: Vec<Vec<usize>>,
    /// For each map, then each symbol that is put in front.
    earlier: Vec<Vec<usize>>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Fold {
    pub(super) kind: Kind,
    /// An item's contribution.
    term: Expr,
}

pub(super) struct Folds {
    list: Slot,
    /// An item, how many lie before it and after it, two helpers, and then each fold's value.
    first: Slot,
    item_range: Interval,
    pub(super) all: Vec<Fold>,
    /// The folds that stand in the rules, with an expression that gives each at a heap.
    pub(super) written: Vec<(Slot, Expr)>,
}

/// Some of the list's items, each changed in the same way.
#[derive(Clone, PartialEq)]
struct View {
    keeps: Expr,
    item: Expr,
    /// How many of its items lie before and after this one, where that is known.
    places: [Option<Expr>; 2],
    is_reversed: bool,
}

fn and(a: Expr, b: Expr) -> Expr {
    apply(Op::And, [a, b])
}

fn equal(a: Expr, b: Expr) -> Expr {
    apply(Op::Eq, [a, b])
}

fn only_if(condition: Expr, value: Expr) -> Expr {
    match value {
        _ if value == Expr::int(0) => value,
        _ if value == Expr::int(1) => truth(condition),
        _ => normalise(Node::If(vec![condition, value, Expr::int(0)]).into()),
    }
}

/// Takes the multiples of a divisor out of quotients and remainders.
pub(super) fn reduced(expr: &Expr) -> Expr {
    let expr = normalise(expr.map(reduced));
    let Node::Op(op @ (Op::Div | Op::Mod), both) = &expr.node else { return expr };
    let Some(divisor) = both[1].as_int().filter(|it| it.is_positive()) else { return expr };
    let mut rest = Linear::of(&both[0]);
    let multiples = rest.terms.extract_if(.., |(_, factor)| factor.mod_floor(divisor).is_zero());
    let terms = multiples.map(|(term, factor)| (term, factor.div_floor(divisor))).collect();
    let rest = apply(*op, [rest.to_expr(), both[1].clone()]);
    let quotient = Linear { terms, constant: Int::ZERO }.to_expr();
    if *op == Op::Mod { rest } else { apply(Op::Add, [quotient, rest]) }
}

impl Classes {
    pub(super) fn count(self) -> usize {
        self.threshold + self.modulus
    }

    pub(super) fn of(self, number: usize) -> usize {
        number.checked_sub(self.threshold).map_or(number, |it| self.threshold + it % self.modulus)
    }

    /// Any member of a class, as `rounds` runs over the natural numbers.
    pub(super) fn member(self, class: usize, rounds: Slot) -> Expr {
        let step = if class < self.threshold { 0 } else { self.modulus };
        plus(times(Expr::var(rounds), step), class)
    }
}

impl Tables {
    fn new(table: &Value, meter: &Meter) -> Option<Tables> {
        let row = |row: &Value| {
            row.as_list().ok()?.to_words()?.iter().map(|&it| usize::try_from(it).ok()).collect()
        };
        let next: Vec<Vec<usize>> =
            table.as_list().ok()?.stored(MAX_TABLE)?.iter().map(row).collect::<Option<_>>()?;
        let (states, symbols) = (next.len(), next.first()?.len());
        if next.iter().any(|row| row.len() != symbols || row.iter().any(|&state| state >= states)) {
            return None;
        }
        let (mut maps, mut earlier) = (vec![(0..states).collect::<Vec<_>>()], vec![]);
        while let Some(map) = maps.get(earlier.len()).cloned() {
            meter.tick(1000).ok().filter(|()| maps.len() * states.max(symbols) <= MAX_TABLE)?;
            let number = |symbol: usize| {
                let longer: Vec<usize> = next.iter().map(|row| map[row[symbol]]).collect();
                maps.iter().position(|known| *known == longer).unwrap_or_else(|| {
                    maps.push(longer);
                    maps.len() - 1
                })
            };
            earlier.push((0..symbols).map(number).collect());
        }
        Some(Tables { next, maps, earlier })
    }
}

fn look_up(table: &[Vec<usize>], row: &Expr, column: &Expr) -> Expr {
    let entries: Vec<i64> = table.iter().flatten().map(|&entry| entry as i64).collect();
    let place = apply(Op::Add, [times(row.clone(), table[0].len()), column.clone()]);
    normalise(Expr::list(ListOp::Index, [Expr::constant(Value::List(entries.into())), place]))
}

impl View {
    /// Leaves out the items that have fewer than `count` on this side.
    fn skip(mut self, side: usize, count: &Int) -> Option<View> {
        if !count.is_zero() {
            let place = plus(self.places[side].take()?, -count);
            self.keeps = and(self.keeps, at_most(Expr::int(0), place.clone()));
            self.places[side] = Some(place);
        }
        Some(self)
    }

    /// Keeps only those items.
    fn take(mut self, side: usize, count: &Int) -> Option<View> {
        self.keeps = and(self.keeps, at_most(self.places[side].clone()?, Expr::int(count - 1)));
        self.places[1 - side] = None;
        Some(self)
    }

    fn reversed(mut self) -> View {
        self.places.reverse();
        View { is_reversed: !self.is_reversed, ..self }
    }

    fn sliced(self, [start, stop, step]: [Option<&Int>; 3]) -> Option<View> {
        let mut view = match (start, stop) {
            (None, None) if step.is_some_and(Int::is_negative) => self.reversed(),
            _ if step.is_some_and(|step| !step.is_positive()) => return None,
            (Some(start), None) if start.is_negative() => self.take(1, &-start)?,
            (Some(start), _) if start.is_negative() => return None,
            (_, Some(stop)) if stop.is_negative() => self.skip(1, &-stop)?,
            (_, Some(stop)) => self.take(0, stop)?,
            _ => self,
        };
        if let Some(start) = start.filter(|start| start.is_positive()) {
            view = view.skip(0, start)?;
        }
        if let Some(step) = step.map(Int::abs).filter(|step| *step > 1).map(Expr::int) {
            let residue = apply(Op::Mod, [view.places[0].clone()?, step.clone()]);
            view.keeps = and(view.keeps, equal(residue, Expr::int(0)));
            view.places = view.places.map(|it| Some(apply(Op::Div, [it?, step.clone()])));
        }
        Some(view)
    }
}

impl Folds {
    /// The slots from `first` to [`Folds::end`] must be free.
    pub(super) fn new(list: Slot, first: Slot, item_range: Interval) -> Folds {
        Folds { list, first, item_range, all: vec![], written: vec![] }
    }

    pub(super) fn slot(&self, fold: usize) -> Slot {
        self.first + 5 + fold
    }

    pub(super) fn end(&self) -> Slot {
        self.slot(MAX_FOLDS)
    }

    fn scope<'m>(&self, meter: &'m Meter) -> Scope<'m> {
        let mut scope = Scope::new(self.end(), meter);
        (self.first..self.slot(0)).for_each(|slot| scope.set(slot, Interval::at_least(0)));
        scope.set(self.first, self.item_range.clone());
        scope
    }

    fn view(&self, list: &Expr) -> Option<View> {
        match &list.node {
            Node::Var(slot) if *slot == self.list => Some(View {
                keeps: Expr::int(1),
                item: Expr::var(self.first),
                places: [1, 2].map(|offset| Some(Expr::var(self.first + offset))),
                is_reversed: false,
            }),
            Node::List(ListOp::Reversed, inner) => Some(self.view(&inner[0])?.reversed()),
            Node::List(ListOp::Slice(present), operands) => {
                let ends: Vec<&Int> =
                    operands[1..].iter().map(Expr::as_int).collect::<Option<_>>()?;
                let mut ends = ends.into_iter();
                self.view(&operands[0])?
                    .sliced(present.map(|it| if it { ends.next() } else { None }))
            }
            Node::Comprehension(clauses, item) => self.comprehension(clauses, item),
            _ => None,
        }
    }

    fn comprehension(&self, clauses: &[Clause], item: &Expr) -> Option<View> {
        let whole = Expr::var(self.list);
        let (source, place, value) = match &clauses[0] {
            Clause::For(slot, places)
                if range_ends(places) == Some((Expr::int(0), plus(length(self.list), -1))) =>
            {
                (&whole, Some(*slot), None)
            }
            Clause::For(slot, source) => (source, None, Some(*slot)),
            Clause::Unpack(slots, Expr { node: Node::List(ListOp::Enumerate, source), .. }) => {
                (&source[0], slots.first().copied(), slots.get(1).copied())
            }
            _ => return None,
        };
        let (mut view, mut values) = (self.view(source)?, vec![]);
        values.extend(value.map(|slot| (slot, view.item.clone())));
        if let Some(slot) = place {
            values.push((slot, view.places[0].clone()?));
        }
        let own_item = Expr::list(ListOp::Index, [whole.clone(), Expr::var(self.first + 1)]);
        let meaning =
            |expr| replaced(&substitute_all(expr, &values), &own_item, &Expr::var(self.first));
        for clause in &clauses[1..] {
            let Clause::If(condition) = clause else { return None };
            (view.keeps, view.places) = (and(view.keeps, meaning(condition)), [None, None]);
        }
        Some(View { item: meaning(item), ..view })
    }

    /// The number of the fold in which each item of the view contributes `value`.
    fn add(&mut self, kind: Kind, view: &View, value: Expr, meter: &Meter) -> Option<usize> {
        let fold = Fold { kind, term: only_if(view.keeps.clone(), value) };
        let is_own = |slot: &Slot| (self.first..self.first + 3).contains(slot);
        let has_loop = fold.term.any(&mut |expr| matches!(expr.node, Node::Comprehension(..)));
        if has_loop || !fold.term.free_slots().iter().all(is_own) {
            return None;
        }
        let range = self.scope(meter).tight(&fold.term);
        let most = if let Kind::Automaton(it) = &fold.kind { Some(it.next[0].len()) } else { None };
        if !range.all_at_least(0) || most.is_some_and(|most| !range.all_at_most(most as i64 - 1)) {
            return None;
        }
        self.all.iter().position(|known| *known == fold).or_else(|| {
            (self.all.len() < MAX_FOLDS).then(|| self.all.push(fold)).map(|()| self.all.len() - 1)
        })
    }

    fn extreme(&mut self, reduce: Reduce, view: &View, meter: &Meter) -> Option<usize> {
        if !self.scope(meter).tight(&view.item).all_at_least(0) {
            return None;
        }
        match reduce {
            Reduce::Max => self.add(Kind::Max, view, view.item.clone(), meter),
            Reduce::Min => self.add(Kind::Min, view, plus(view.item.clone(), 1), meter),
            _ => None,
        }
    }

    fn leading(&mut self, view: &View, goes_on: Expr, meter: &Meter) -> Option<usize> {
        let stop = self.add(Kind::Max, view, not(goes_on.clone()), meter)?;
        self.add(Kind::Leading { stop, is_reversed: view.is_reversed }, view, truth(goes_on), meter)
    }

    /// The fold that an expression is, and the constants with which `factor * fold + shift` gives it.
    fn fold(&mut self, expr: &Expr, meter: &Meter) -> Option<(usize, i64, i64)> {
        let Node::List(op, operands) = &expr.node else { return None };
        let [list, other] = match (op, &operands[..]) {
            (ListOp::Contains, [wanted, list]) => [list, wanted],
            _ => [operands.first()?, operands.last()?],
        };
        let view = self.view(list)?;
        let (item, is_other) = (view.item.clone(), || equal(view.item.clone(), other.clone()));
        let fold = match op {
            ListOp::Fold(Reduce::Len) => self.add(Kind::Sum, &view, Expr::int(1), meter),
            ListOp::Fold(Reduce::Sum) => self.add(Kind::Sum, &view, item, meter),
            ListOp::Fold(Reduce::NimSum) => self.add(Kind::NimSum, &view, item, meter),
            ListOp::Fold(Reduce::Any) => self.add(Kind::Max, &view, truth(item), meter),
            ListOp::Fold(Reduce::All) => {
                return Some((self.add(Kind::Max, &view, not(item), meter)?, -1, 1));
            }
            ListOp::Fold(Reduce::Min) => {
                return Some((self.extreme(Reduce::Min, &view, meter)?, 1, -1));
            }
            ListOp::Fold(reduce) => self.extreme(*reduce, &view, meter),
            ListOp::Contains => self.add(Kind::Max, &view, is_other(), meter),
            ListOp::Count => match &other.node {
                Node::List(ListOp::Fold(reduce), of)
                    if self.view(&of[0]).as_ref() == Some(&view) =>
                {
                    let extreme = self.extreme(*reduce, &view, meter)?;
                    self.add(Kind::Ties { extreme }, &view, Expr::int(1), meter)
                }
                _ => self.add(Kind::Sum, &view, is_other(), meter),
            },
            ListOp::Index => {
                let index = other.as_int()?;
                let (side, place) =
                    if index.is_negative() { (1, -index - 1) } else { (0, index.clone()) };
                let is_there = equal(view.places[side].clone()?, Expr::int(place));
                self.add(Kind::Max, &view, only_if(is_there, item), meter)
            }
            ListOp::Summary(Summary::Leading) => self.leading(&view, item, meter),
            ListOp::Summary(Summary::Index) => self.leading(&view, not(is_other()), meter),
            ListOp::Summary(Summary::FinalState)
                if view.keeps == Expr::int(1) && !view.is_reversed =>
            {
                let tables = Tables::new(&Value::List(other.as_list()?.clone()), meter)?;
                self.add(Kind::Automaton(tables), &view, item, meter)
            }
            _ => None,
        };
        Some((fold?, 1, 0))
    }

    /// Puts a variable in place of each fold of the whole list. The list's length stays, and in a
    /// move so do its items.
    pub(super) fn extract(&mut self, expr: &Expr, is_move: bool, meter: &Meter) -> Expr {
        let is_item = matches!(expr.node, Node::List(ListOp::Index, _));
        let known = self.all.len();
        if *expr != length(self.list)
            && !(is_move && is_item)
            && expr.free_slots() == [self.list]
            && let Some((fold, factor, shift)) = self.fold(expr, meter)
        {
            self.written.push((self.slot(fold), times(plus(expr.clone(), -shift), factor)));
            return plus(times(Expr::var(self.slot(fold)), factor), shift);
        }
        self.all.truncate(known);
        normalise(expr.map(|child| self.extract(child, is_move, meter)))
    }

    /// The range of a fold of the whole list or of a left part, or else of a right part.
    pub(super) fn range(&self, fold: usize, is_right: bool, meter: &Meter) -> Interval {
        match &self.all[fold].kind {
            Kind::Automaton(tables) if is_right => Interval::between(0, tables.maps.len() - 1),
            Kind::Automaton(tables) => Interval::between(0, tables.next.len() - 1),
            Kind::Max | Kind::Min => Interval::spanning(
                &Interval::point(0),
                &self.scope(meter).tight(&self.all[fold].term),
            ),
            _ => Interval::at_least(0),
        }
    }

    /// For each fold, the class of the count before an item, and that of the count after it: the
    /// item's contribution. It declines unless those classes tell all that matters of the counts.
    pub(super) fn terms(&self, lengths: Classes, meter: &Meter) -> Fallible<Vec<Vec<Vec<Expr>>>> {
        let (scope, classes) = (self.scope(meter), || 0..lengths.count());
        let term = |fold: &Fold, before: usize, after: usize| {
            let member = |offset, class| {
                (self.first + offset, lengths.member(class, self.first + offset + 2))
            };
            let term = substitute_all(&fold.term, &[member(1, before), member(2, after)]);
            let term = scope.simplify(&reduced(&term));
            if term.free_slots().iter().any(|slot| *slot != self.first) {
                return decline("an item's place matters beyond the classes of lengths");
            }
            Ok(term)
        };
        let table = |fold| {
            classes()
                .map(|before| classes().map(|after| term(fold, before, after)).collect())
                .collect()
        };
        self.all.iter().map(table).collect()
    }

    pub(super) fn item(&self) -> Slot {
        self.first
    }

    /// One fold of two parts in a row, given all the folds of each.
    fn combine(&self, fold: usize, left: &[Expr], right: &[Expr]) -> Expr {
        let both = [left[fold].clone(), right[fold].clone()];
        let is_zero = |number: &Expr| equal(number.clone(), Expr::int(0));
        match &self.all[fold].kind {
            Kind::Sum | Kind::NimSum | Kind::Max | Kind::Min if both[0] == Expr::int(0) => {
                both[1].clone()
            }
            Kind::Sum | Kind::NimSum | Kind::Max | Kind::Min if both[1] == Expr::int(0) => {
                both[0].clone()
            }
            Kind::Sum => apply(Op::Add, both),
            Kind::NimSum => apply(Op::Xor, both),
            Kind::Max => apply(Op::Max, both),
            Kind::Min => {
                let has_gap = apply(Op::Or, both.each_ref().map(is_zero));
                normalise(
                    Node::If(vec![has_gap, apply(Op::Add, both.clone()), apply(Op::Min, both)])
                        .into(),
                )
            }
            Kind::Leading { stop, is_reversed } => {
                let (first, second) = if *is_reversed { (right, left) } else { (left, right) };
                apply(
                    Op::Add,
                    [first[fold].clone(), only_if(is_zero(&first[*stop]), second[fold].clone())],
                )
            }
            Kind::Ties { extreme } => {
                let whole = self.combine(*extreme, left, right);
                let share = |part: &[Expr]| {
                    only_if(equal(part[*extreme].clone(), whole.clone()), part[fold].clone())
                };
                apply(Op::Add, [share(left), share(right)])
            }
            Kind::Automaton(tables) => look_up(&tables.maps, &both[1], &both[0]),
        }
    }

    /// The folds of a left part and a right part in a row.
    pub(super) fn join(&self, left: &[Expr], right: &[Expr]) -> Vec<Expr> {
        (0..self.all.len()).map(|fold| self.combine(fold, left, right)).collect()
    }

    /// The folds of a left part with one more item, given that item's contributions.
    pub(super) fn append(&self, left: &[Expr], terms: &[Expr]) -> Vec<Expr> {
        let step = |(fold, it): (usize, &Fold)| match &it.kind {
            Kind::Automaton(tables) => look_up(&tables.next, &left[fold], &terms[fold]),
            _ => self.combine(fold, left, terms),
        };
        self.all.iter().enumerate().map(step).collect()
    }

    /// The same for a right part.
    pub(super) fn prepend(&self, terms: &[Expr], right: &[Expr]) -> Vec<Expr> {
        let step = |(fold, it): (usize, &Fold)| match &it.kind {
            Kind::Automaton(tables) => look_up(&tables.earlier, &right[fold], &terms[fold]),
            _ => self.combine(fold, terms, right),
        };
        self.all.iter().enumerate().map(step).collect()
    }
}
