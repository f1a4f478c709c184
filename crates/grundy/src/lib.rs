//! Solves two-player games on heaps from their rules alone.
//!
//! ```
//! use grundy::{Game, Outcome, Position, Rules, Setup};
//!
//! let rules = Rules::parse("param k; heap n; move n - t for t in 1 to k")?;
//! let mut game = Game::new(&rules, Setup::default().param("k", 3))?;
//!
//! let solution = game.solve(&Position::of([1_000_000_000_000_000_001_i64]))?;
//! assert_eq!(solution.outcome, Outcome::Win);
//! assert_eq!(solution.winning_move.unwrap().to[0].heap[0].to_string(), "1000000000000000000");
//! # Ok::<(), grundy::Error>(())
//! ```
//!
//! [`Rules`] are a checked rule file. A [`Game`] is rules with a [`Setup`]; it answers questions
//! within a [`Budget`], and keeps what it learns for the next one. Every result that has a JSON
//! form on the command line serialises to that form. Items that are hidden from this documentation serve
//! the Python package, and may change.

mod api;
mod claims;
mod contest;
mod emit;
mod engines;
mod learn;
mod lists;
mod planner;
mod plot;
mod solver;
#[cfg(test)]
mod tests;

pub use api::*;
pub use emit::Language;
pub use grundy_base::budget::{Budget, Progress, SparseSpace};
pub use grundy_base::error::{Error, ErrorKind};
