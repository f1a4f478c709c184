//! Labels as sequences along one number of the heap.

use grundy_base::int::Int;
use grundy_rules::shape::Row;
use grundy_rules::task::Task;
use grundy_rules::typed::Player;
use grundy_theory::periods::Sequence;

use crate::Proved;
use crate::law::{Kind, Law};
use crate::proved::Grounds;

/// A lane is the labels of one player at one value of the heap's other numbers. All end together.
#[derive(Clone)]
pub(crate) struct Lanes {
    pub(crate) row: Row,
    players: usize,
    /// For each cell of the row, then each player.
    pub(crate) all: Vec<Sequence>,
}

impl Lanes {
    /// The first size that the lanes do not cover, unless they go on for ever.
    pub(crate) fn frontier(&self) -> Option<&Int> {
        self.all[0].end()
    }

    #[inline]
    pub(crate) fn place(&self, heap: &[Int], player: Player) -> Option<usize> {
        Some(self.row.cell(heap)? * self.players + player as usize)
    }

    #[inline]
    pub(crate) fn label(&self, heap: &[Int], player: Player) -> Option<Int> {
        self.all[self.place(heap, player)?].get(&heap[self.row.axis()])
    }
}

/// Lanes that a checker lengthens as it goes. All that they hold has been checked.
pub(crate) struct CheckedLanes(pub(crate) Proved<Law>);

impl CheckedLanes {
    /// They cover no heap yet.
    pub(crate) fn new(task: &Task, row: Row, grounds: Grounds) -> CheckedLanes {
        let players = task.form.players().len();
        let all = vec![Sequence::default(); row.cells() * players];
        let law = Law { task: task.clone(), kind: Kind::Lanes(Lanes { row, players, all }) };
        CheckedLanes(Proved { law, grounds })
    }
}

impl std::ops::Deref for CheckedLanes {
    type Target = Lanes;

    fn deref(&self) -> &Lanes {
        let Kind::Lanes(lanes) = &self.0.law.kind else { unreachable!("`new` makes lanes") };
        lanes
    }
}

impl std::ops::DerefMut for CheckedLanes {
    fn deref_mut(&mut self) -> &mut Lanes {
        let Kind::Lanes(lanes) = &mut self.0.law.kind else { unreachable!("`new` makes lanes") };
        lanes
    }
}
