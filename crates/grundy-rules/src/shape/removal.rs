//! Bounded removal: no move takes more than a fixed amount from one number of the heap.
//!
//! The heaps of one size, with each value of the other numbers, make a row. Where the rules see the
//! size only through its residue, a row of labels follows from that residue and the rows in a window
//! before it.

use super::{axes_from, closed_box, greatest, least, residue_modulus};
use crate::lower::algebra::{minus, plus, substitute};
use crate::lower::{Form, Interval, Leaves, Rule, Scope};
use crate::typed::{Expr, Heap};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_theory::grid::Grid;

/// What a rule takes from one number; `None` if it may leave several heaps.
fn amount(rule: &Rule, axis: usize) -> Option<Expr> {
    match rule.parts()? {
        [] => Some(Expr::int(0)),
        _ => Some(minus(Expr::var(axis), rule.single()?[axis].clone())),
    }
}

/// Bounds on what a rule takes from one number, within the rule's scope.
pub fn least_removal(rule: &Rule, axis: usize, scope: &Scope) -> Option<Int> {
    least(&amount(rule, axis)?, rule, scope)
}

pub fn greatest_removal(rule: &Rule, axis: usize, scope: &Scope) -> Option<Int> {
    greatest(&amount(rule, axis)?, rule, scope)
}

/// The length of the window: a positive number that no move takes more than from this axis.
pub fn window_width(form: &Form, axis: usize, meter: &Meter) -> Option<Int> {
    form.program.fields.arity().filter(|&arity| axis < arity)?;
    let heaps = form.existing(meter);
    let mut possible = form.rules.iter().filter_map(|rule| Some((rule, rule.scope(&heaps)?)));
    possible.try_fold(Int::ONE, |width, (rule, scope)| {
        Some(width.max(greatest_removal(rule, axis, &scope)?))
    })
}

/// The same game with `base` taken off one number of every heap.
pub fn shifted(form: &Form, axis: usize, base: &Int) -> Form {
    let shift =
        |expr: &Expr, slot: usize| substitute(expr, slot, &plus(Expr::var(slot), base.clone()));
    let mut shifted = Form {
        require: shift(&form.require, axis),
        require_probe: shift(&form.require_probe, form.probe + axis),
        ..form.clone()
    };
    shifted.endings.iter_mut().for_each(|ending| ending.condition = shift(&ending.condition, axis));
    for rule in &mut shifted.rules {
        *rule = rule.map(|expr| shift(expr, axis));
        if let Leaves::Parts(parts) = &mut rule.result {
            parts
                .iter_mut()
                .for_each(|part| part.numbers[axis] = plus(part.numbers[axis].clone(), -base));
        }
    }
    shifted
}

/// A box of the heap's numbers but one, which no move leads out of.
#[derive(Clone)]
pub struct Row(Grid);

impl Row {
    /// No row is larger, because each cell has a sequence of its own.
    const MAX_CELLS: usize = 1 << 14;

    /// The row of a game on one number, which has a single cell.
    pub fn single() -> Row {
        let mut grid = Grid::line();
        grid.lengthen(1);
        Row(grid)
    }

    /// The least row along `axis` that holds this heap's other numbers, if there is a small one.
    pub fn around(heap: &[Int], axis: usize, form: &Form, meter: &Meter) -> Option<Row> {
        let mut bounds: Vec<Option<Int>> = heap.iter().cloned().map(Some).collect();
        *bounds.get_mut(axis)? = None;
        let grid = |bounds: &[Option<Int>]| {
            let extent = |bound: &Option<Int>| {
                bound.as_ref().map_or(Some(1), |bound| (bound + 1).to_usize())
            };
            let extents = bounds.iter().map(extent).collect::<Option<_>>()?;
            Grid::new(extents, axes_from(axis, heap.len()))
                .filter(|grid| (1..=Row::MAX_CELLS).contains(&grid.cells()))
        };
        grid(&bounds)?;
        closed_box(form, &mut bounds, meter).then(|| grid(&bounds).map(Row))?
    }

    /// The row with exactly these extents, of which the one on `axis` is 1.
    pub fn with_extents(
        extents: &[usize],
        axis: usize,
        form: &Form,
        meter: &Meter,
    ) -> Fallible<Row> {
        let corner: Heap = extents.iter().map(|&extent| Int::from(extent) - 1).collect();
        let fits = form.program.fields.arity() == Some(extents.len());
        match fits.then(|| Row::around(&corner, axis, form, meter)).flatten() {
            Some(row) if row.extents() == extents => Ok(row),
            _ => decline("the moves lead out of the box of the heap's other numbers"),
        }
    }

    #[inline]
    pub fn axis(&self) -> usize {
        self.0.slowest()
    }

    pub fn extents(&self) -> &[usize] {
        self.0.extents()
    }

    pub fn cells(&self) -> usize {
        self.0.cells()
    }

    /// A grid of this one row, to which a table adds more.
    pub fn grid(&self) -> Grid {
        self.0.clone()
    }

    /// The cell of a heap of any size; `None` if its other numbers lie outside the row.
    #[inline]
    pub fn cell(&self, heap: &[Int]) -> Option<usize> {
        let others = |(axis, number): (usize, &Int)| {
            if axis == self.axis() { Some(0) } else { number.to_usize() }
        };
        self.0.cell(heap.iter().enumerate().map(others))
    }

    pub fn heap(&self, cell: usize, size: &Int) -> Heap {
        let mut heap: Heap = self.0.heap(cell).into_iter().map(Int::from).collect();
        heap[self.axis()] = size.clone();
        heap
    }

    /// The modulus of the rules on the sizes from `first` to `last`, if they have one there.
    pub fn modulus(
        &self,
        form: &Form,
        first: &Int,
        last: Option<Int>,
        meter: &Meter,
    ) -> Option<usize> {
        let mut heaps = form.all_heaps(meter);
        for (axis, &extent) in self.extents().iter().enumerate() {
            heaps.set(axis, Interval::between(0, extent - 1));
        }
        heaps.set(self.axis(), Interval::new(Some(first.clone()), last));
        usize::try_from(residue_modulus(form, self.axis(), &heaps)?).ok()
    }
}
