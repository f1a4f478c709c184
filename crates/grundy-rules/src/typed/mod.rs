//! Typed rules and their exact evaluation.

mod builtins;
mod check;
mod claims;
mod codes;
mod eval;
mod fields;
mod heaps;
mod list;
mod list_ops;
mod program;
mod scalar;
mod statements;
mod terms;
mod tree;
mod types;

pub use check::Checker;
pub use eval::{Frame, Machine, Oracle, with_stack};
pub use fields::{Depth, Fields, HeapField};
pub use heaps::{Bag, Heap, Player, check_number, heap_value};
pub use list::{List, Value};
pub use program::*;
pub use scalar::Op;
pub use tree::*;
pub use types::Type;
