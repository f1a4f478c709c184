//! A list that is cut into `left + window + right`, as a few numbers that automata can read.
//!
//! Each side is replaced by its folds, and by the class of its length. An item's contribution may
//! depend on its place, so a side has its folds once for each class of the count of items that lie
//! beyond it, unless two of those are the same.

use super::derived::{length, replaced, substitute_all};
use super::edits::{Edit, Edits, Moves, Symbols, Window};
use super::folds::{Classes, Folds, Kind, MAX_FOLDS, reduced};
use super::law::ListFormula;
use crate::logic::Logic;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{apply, join, not, plus};
use grundy_rules::lower::{Form, Interval, Rule, Scope, Stage};
use grundy_rules::typed::{Expr, Op, Slot};
use grundy_theory::automata::{Algebra, Automaton, Numeration};

const MAX_CLASSES: usize = 12;

pub(super) const LEFT: usize = 0;
pub(super) const RIGHT: usize = 1;

/// The classes of the lengths of the two sides, and how many items lie between them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cut {
    pub(super) sides: [usize; 2],
    pub(super) width: usize,
}

/// A game and some formulas, in terms of the numbers of a cut.
pub(super) struct Cuts<'m> {
    pub(super) algebra: Algebra<'m>,
    pub(super) lengths: Classes,
    pub(super) edits: Edits,
    pub(super) folds: Folds,
    terms: Vec<Vec<Vec<Expr>>>,
    pub(super) largest_item: Option<Int>,
    /// These three are over the folds of the whole list, its length and the heap's numbers.
    pub(super) formulas: Vec<Expr>,
    pub(super) require: Expr,
    pub(super) endings: Vec<Expr>,
    scope: Scope<'m>,
}

/// The heap before a move or after it.
pub(super) struct Contents {
    pub(super) items: Vec<Expr>,
    numbers: Vec<(Slot, Expr)>,
}

impl Contents {
    pub(super) fn after(edit: &Edit) -> Fallible<Contents> {
        Ok(Contents { items: edit.new_items()?, numbers: edit.numbers.clone() })
    }
}

impl<'m> Cuts<'m> {
    /// `form` must have its loops as they were written.
    pub(super) fn new(
        form: &Form,
        formulas: &[ListFormula],
        lengths: Classes,
        largest_item: Option<&Int>,
        meter: &'m Meter,
    ) -> Fallible<Cuts<'m>> {
        let is_sound = |it: usize| (1..=MAX_CLASSES).contains(&it);
        if !is_sound(lengths.threshold)
            || !is_sound(lengths.modulus)
            || largest_item.is_some_and(Int::is_negative)
        {
            return decline("its classes of lengths or its largest item are out of range");
        }
        let lowered =
            formulas.iter().map(|it| it.lowered(form, meter)).collect::<Fallible<Vec<_>>>()?;
        let first = lowered.iter().map(|(_, slots)| *slots).fold(form.library.slots, usize::max);
        let item_range = Interval::new(Some(Int::ZERO), largest_item.cloned());
        let mut folds = Folds::new(Symbols::new(form, first)?.list, first, item_range.clone());
        let symbols = Symbols::new(form, folds.end())?;
        let mut over_folds = |expr: &Expr| {
            let expr = folds.extract(expr, false, meter);
            let expr = replaced(&expr, &length(symbols.list), &Expr::var(symbols.length()));
            match expr.mentions(symbols.list) {
                true => decline("a formula sees the list through more than a few folds"),
                false => Ok(expr),
            }
        };
        let formulas = lowered.iter().map(|(it, _)| over_folds(it)).collect::<Fallible<_>>()?;
        let require = over_folds(&form.require)?;
        let endings: Vec<Expr> =
            form.endings.iter().map(|it| over_folds(&it.condition)).collect::<Fallible<_>>()?;
        let folds = std::cell::RefCell::new(folds);
        let over_folds =
            |rule: &Rule| rule.map(|expr| folds.borrow_mut().extract(expr, true, meter));
        let rules: Vec<Rule> = form.rules.iter().map(over_folds).collect();
        let folds = folds.into_inner();
        let range = |fold| (folds.slot(fold), folds.range(fold, false, meter));
        let ranges: Vec<(Slot, Interval)> = (0..folds.all.len()).map(range).collect();
        let guard =
            endings.iter().fold(require.clone(), |all, it| apply(Op::And, [all, not(it.clone())]));
        let edits = Moves { rules: &rules, guard, symbols, ranges: &ranges }.local(meter)?;
        edits.compare_with_rules(form, &folds.written, meter)?;
        let mut cuts = Cuts {
            algebra: Algebra { numeration: Numeration::BINARY, meter },
            terms: folds.terms(lengths, meter)?,
            largest_item: largest_item.cloned(),
            scope: Scope::new(0, meter),
            lengths,
            edits,
            folds,
            formulas,
            require,
            endings,
        };
        cuts.scope = cuts.ranges(&item_range);
        Ok(cuts)
    }

    /// Each number has a second slot, this much later, for its value at the next cut.
    pub(super) fn next_offset(&self) -> usize {
        self.label() + 1
    }

    /// The slot of a label that a move is to reach.
    pub(super) fn label(&self) -> Slot {
        self.rounds(RIGHT) + 1 + 2 * MAX_FOLDS * self.lengths.count()
    }

    /// A side's length is its class plus this many times the modulus.
    pub(super) fn rounds(&self, side: usize) -> Slot {
        self.edits.symbols.count() + side
    }

    fn register(&self, side: usize, fold: usize, beyond: usize) -> Slot {
        let term = |beyond: usize, own: usize, other: usize| match side {
            LEFT => &self.terms[fold][other][self.lengths.of(beyond + own)],
            _ => &self.terms[fold][self.lengths.of(beyond + own)][other],
        };
        // A fold that rests on another is the same only where that one is.
        let support = |beyond: usize| match self.folds.all[fold].kind {
            Kind::Leading { stop: other, .. } | Kind::Ties { extreme: other } => {
                self.register(side, other, beyond)
            }
            _ => 0,
        };
        let classes = || 0..self.lengths.count();
        let is_same = |earlier: &usize| {
            support(*earlier) == support(beyond)
                && classes()
                    .all(|own| classes().all(|it| term(*earlier, own, it) == term(beyond, own, it)))
        };
        let first = (0..beyond).find(is_same).unwrap_or(beyond);
        self.rounds(RIGHT) + 1 + (first * MAX_FOLDS + fold) * 2 + side
    }

    /// Each slot that holds a fold of one side, with that fold and a class of the count beyond the side.
    pub(super) fn registers(&self, side: usize) -> Vec<(Slot, usize, usize)> {
        let with_fold = |fold| {
            (0..self.lengths.count()).map(move |it| (self.register(side, fold, it), fold, it))
        };
        let mut all: Vec<_> = (0..self.folds.all.len()).flat_map(with_fold).collect();
        all.sort_unstable();
        all.dedup_by_key(|(slot, ..)| *slot);
        all
    }

    fn ranges(&self, item_range: &Interval) -> Scope<'m> {
        let (offset, symbols, meter) = (self.next_offset(), self.edits.symbols, self.algebra.meter);
        let mut scope = Scope::new(2 * offset, meter);
        let naturals =
            symbols.numbers().chain([self.rounds(LEFT), self.rounds(RIGHT), self.label()]);
        let naturals = naturals.map(|slot| (slot, Interval::at_least(0)));
        let items = (0..self.edits.width).map(|place| (symbols.item(place), item_range.clone()));
        let registers = [LEFT, RIGHT].into_iter().flat_map(|side| {
            let range = move |(slot, fold, _)| (slot, self.folds.range(fold, side == RIGHT, meter));
            self.registers(side).into_iter().map(range)
        });
        for (slot, range) in naturals.chain(items).chain(registers) {
            scope.set(slot + offset, range.clone());
            scope.set(slot, range);
        }
        scope
    }

    pub(super) fn logic(&self) -> Logic<'m, 'm> {
        Logic::new(self.algebra, self.scope.clone(), 2 * self.next_offset())
    }

    pub(super) fn condition(&self, condition: &Expr) -> Fallible<Automaton> {
        self.logic().condition(condition)
    }

    /// The cuts of every list.
    pub(super) fn all(&self) -> Vec<Cut> {
        let (width, classes) = (self.edits.width, || 0..self.lengths.count());
        let long = classes()
            .flat_map(|left| classes().map(move |right| Cut { sides: [left, right], width }));
        (0..width).map(|width| Cut { sides: [0, 0], width }).chain(long).collect()
    }

    pub(super) fn window(&self, cut: Cut) -> &Window {
        &self.edits.windows[self.edits.window(cut.sides[LEFT], cut.width, cut.sides[RIGHT])]
    }

    pub(super) fn contents(&self, cut: Cut) -> Contents {
        Contents { items: self.edits.symbols.items(cut.width), numbers: vec![] }
    }

    /// The folds of a side whose length has the class `own`, with `beyond` items beyond it.
    pub(super) fn side(&self, side: usize, own: usize, beyond: usize) -> Vec<Expr> {
        let register = |fold| match own {
            0 => Expr::int(0),
            _ => Expr::var(self.register(side, fold, self.lengths.of(beyond))),
        };
        (0..self.folds.all.len()).map(register).collect()
    }

    /// What an item contributes to each fold, with so many items before it and after it.
    pub(super) fn contributions(&self, item: &Expr, before: usize, after: usize) -> Vec<Expr> {
        let (before, after, item) =
            (self.lengths.of(before), self.lengths.of(after), [(self.folds.item(), item.clone())]);
        self.terms.iter().map(|terms| substitute_all(&terms[before][after], &item)).collect()
    }

    /// What the variables of formulas and edits stand for, when the window has these contents.
    fn meanings(&self, cut: Cut, contents: &Contents) -> Vec<(Slot, Expr)> {
        let ([left, right], width, symbols) = (cut.sides, contents.items.len(), self.edits.symbols);
        let mut folds = self.side(LEFT, left, width + right);
        for (place, item) in contents.items.iter().enumerate() {
            folds = self
                .folds
                .append(&folds, &self.contributions(item, left + place, width - 1 - place + right));
        }
        let folds = self.folds.join(&folds, &self.side(RIGHT, right, left + width));
        let sides =
            [LEFT, RIGHT].map(|side| self.lengths.member(cut.sides[side], self.rounds(side)));
        let length = plus(apply(Op::Add, sides.clone()), width);
        let mut meanings: Vec<(Slot, Expr)> = (self.folds.slot(0)..).zip(folds).collect();
        meanings.extend(
            symbols.rest_lengths().into_iter().zip(sides).chain([(symbols.length(), length)]),
        );
        meanings.extend(contents.numbers.iter().cloned());
        meanings
    }

    /// A formula of the whole heap, when the window has these contents.
    pub(super) fn at(&self, formula: &Expr, cut: Cut, contents: &Contents) -> Expr {
        reduced(&substitute_all(formula, &self.meanings(cut, contents)))
    }

    /// The condition that none of these items is too large for the law.
    pub(super) fn are_covered(&self, items: &[Expr]) -> Expr {
        let is_covered = |item: &Expr| {
            Some(apply(Op::Le, [item.clone(), Expr::int(self.largest_item.clone()?)]))
        };
        join(Op::And, &items.iter().filter_map(is_covered).collect::<Vec<_>>())
            .unwrap_or(Expr::int(1))
    }

    /// Where an edit can be made in such a way that all of these hold. They may read the variables of
    /// its loops, and the heap's folds before the move. Each is needed only where those before it hold.
    pub(super) fn where_edit(
        &self,
        cut: Cut,
        edit: &Edit,
        conditions: &[Expr],
    ) -> Fallible<Automaton> {
        let (meanings, mut logic) = (self.meanings(cut, &self.contents(cut)), self.logic());
        let meaning = |expr: &Expr| reduced(&substitute_all(expr, &meanings));
        // The folds tell nothing of a list with too large an item, so such a list may exist.
        let after = Contents::after(edit)?;
        let exists = apply(
            Op::Or,
            [not(self.are_covered(&after.items)), self.at(&self.require, cut, &after)],
        );
        let demands = [&exists].into_iter().chain(conditions).map(|it| Stage::If(it.clone()));
        let stages: Vec<Stage> =
            edit.stages.iter().cloned().chain(demands).map(|it| it.map(&meaning)).collect();
        match logic.stages(&stages)? {
            Some(sets) => self.algebra.exists(sets, |track| track < self.next_offset()),
            None => Ok(self.algebra.constant(0)),
        }
    }
}
