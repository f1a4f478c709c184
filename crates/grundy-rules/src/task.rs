//! One game, and what is to be found out about its heaps.

use std::sync::Arc;

use crate::lower::Form;
use crate::shape::Shape;

/// What a heap's label says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Its Grundy value.
    Grundy,
    /// 1 if the player to move wins it alone, and 0 if not.
    Outcome,
}

/// What an engine or a checker is set to work on.
#[derive(Clone)]
pub struct Task {
    pub form: Arc<Form>,
    pub shape: Shape,
    pub measure: Measure,
}
