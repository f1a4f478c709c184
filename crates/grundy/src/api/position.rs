//! Positions as callers give them.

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
