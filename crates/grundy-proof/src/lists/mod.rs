//! Games on lists: their laws, the checkers of those, and reductions to games on numbers.
//!
//! ```text
//! law         a formula over a heap's fields and the game's parameters
//! symbolic    evaluates rules and formulas on a list of variables, with `operations`
//! edits       moves that stay within a few neighbouring items
//! folds       the sums, extremes and automata through which a formula sees a list
//! cuts        a list that is cut at a window, as a few numbers
//! scan        proves a law for lists of every length, from its folds and the edits
//! rank        shows that every play ends
//! short       the lists up to some length as a game on numbers, for `induction`
//! sums        items that move independently, and what the reductions to a sum share
//! coins       coin turning
//! stretches   a row that falls apart at cells which no move changes
//! symmetry    rules that cannot see the order of the items, or see only their classes
//! constants   fields that no move changes
//! derived     rules that are made from other rules
//! ```

mod coins;
mod constants;
mod cuts;
pub(crate) mod derived;
mod edits;
mod folds;
mod law;
mod operations;
mod rank;
mod scan;
mod short;
mod stretches;
pub(crate) mod sums;
mod symbolic;
mod symmetry;

pub use constants::ConstantFields;
pub(crate) use derived::{changed_move, renamed, substitute_all};
pub use folds::Classes;
pub use law::{ListFormula, ListLaw};
pub use rank::{FROM_LEFT, FROM_RIGHT, ListRank};
pub use scan::{Precision, holds_on_every_list, prove_by_folds};
pub use short::ShortLists;
pub use stretches::Stretches;
pub use sums::{Reduction, SumOfHeaps, law_of_sums, unused_name};
pub use symmetry::Symmetry;
