//! Positions as callers give them.

use super::Nested;
use super::numbers::Int;
use grundy_rules::typed::{List, Value};

/// Some heaps, in order. [`Game::position`](crate::Game::position) reads one from text.
#[derive(Clone, Debug)]
pub struct Position(pub(crate) List);

impl Position {
    /// Heaps of one number each. Any further numbers take their defaults.
    pub fn of(sizes: impl IntoIterator<Item = impl Into<Int>>) -> Position {
        Position(List::of_ints(sizes.into_iter().map(|size| size.into().0)))
    }

    /// Heaps of any shape, each as the rule language writes it: its one field, or a list of its fields.
    pub fn of_nested(heaps: impl IntoIterator<Item = impl Into<Nested>>) -> Position {
        // A tuple of grids has three levels, so a fourth shows that a heap is too deep.
        Position(heaps.into_iter().map(|heap| heap.into().value(4)).collect::<Vec<_>>().into())
    }

    /// Heaps of several numbers each; for `heap a[]`, one heap that holds the whole list.
    pub fn of_heaps(
        heaps: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Int>>>,
    ) -> Position {
        Position(
            heaps
                .into_iter()
                .map(|heap| Value::List(Position::of(heap).0))
                .collect::<Vec<_>>()
                .into(),
        )
    }
}
