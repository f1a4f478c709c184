//! The methods for heaps that hold lists, beside search.
//!
//! ```text
//! reductions  hand the game to another: a sum of heaps, a sorted list, a smaller heap
//! laws        which law to look for next, and whether it can be proved (`proving`)
//! inquiry     learns one law from `examples`, and tests it
//! cases       random heaps of any size, with the rules' `constants` in mind
//! referee     tries a law against the rules at a heap, and finds a best move by it
//! methods     lets these and search take turns at a question
//! ```

mod cases;
mod constants;
mod examples;
mod inquiry;
mod laws;
mod methods;
mod proving;
mod reductions;
mod referee;

pub(crate) use cases::{Population, params_of_input};
pub(crate) use examples::{INVARIANTS, tolerant};
use grundy_rules::typed::Program;
pub(crate) use laws::{Asker, Inquiries, KnownLaw, LawSeeker, Need, ProofBudget};
pub(crate) use methods::{FOLDS, GUESS, LIST_METHODS, ListMethods};
pub(crate) use proving::precisions;
#[cfg(test)]
pub(crate) use proving::{ShortProof, prove, prove_short};

/// Which of the methods a game may use. A game that another was reduced to has fewer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Scope {
    #[default]
    Everything,
    Reductions,
    /// The reductions but for symmetry, which has been used.
    Sorted,
    Symmetry,
    Nothing,
}

/// How many formulas a law has: two if the players differ, and the heap does not tell who moves.
fn sides(program: &Program) -> usize {
    1 + usize::from(program.is_partisan() && program.turn.is_none())
}
