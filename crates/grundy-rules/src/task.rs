//! One game, and what is to be found out about its heaps.

use std::sync::Arc;

use crate::lower::Form;
use crate::shape::Shape;
use crate::typed::Player;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// What a heap's label says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Its Grundy value.
    Grundy,
    /// 1 if the player to move wins it alone, and 0 if not.
    Outcome,
    /// The first player's lead in a scoring game. No [`Task`] has it, because such a game has no [`Form`].
    Score,
}

impl Measure {
    /// The label of a heap whose options have these labels.
    pub fn label(self, options: &[u32], is_misere: bool) -> u32 {
        match self {
            Measure::Score => unreachable!("a scoring game has no task"),
            Measure::Grundy => grundy_theory::mex::mex(options),
            Measure::Outcome => (options.contains(&0) || (options.is_empty() && is_misere)).into(),
        }
    }

    /// This measure's label for a heap whose Grundy value, or whose outcome, is known.
    #[inline]
    pub fn of_value(self, value: Int) -> Int {
        if self == Measure::Outcome { value.min(Int::ONE) } else { value }
    }
}

/// What an engine or a checker is set to work on.
#[derive(Clone)]
pub struct Task {
    pub form: Arc<Form>,
    pub shape: Shape,
    pub measure: Measure,
}

/// A table whose labels are each worked out from all of the heap's options, cell by cell in the order
/// of its grid. A checker that needs many labels takes them from one, and trusts it.
pub trait Tabulation {
    /// Appends a cell whose labels, one for each player, are known already.
    fn preload(&mut self, labels: &[u32], meter: &Meter) -> Fallible<()>;

    /// Fills this many cells, and lengthens the grid's slowest axis to hold them. It declines if a move
    /// leads to a later cell.
    fn fill_to(&mut self, cells: usize, meter: &Meter) -> Fallible<()>;

    fn filled(&self) -> usize;

    /// The label of a filled cell, or `MISSING` if there is no such heap.
    fn get(&self, cell: usize, player: Player) -> u32;

    /// Frees the cells from this one on. The table must not be filled again.
    fn truncate(&mut self, cells: usize);
}
