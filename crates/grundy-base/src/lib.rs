//! What every other crate of the solver needs: exact integers, the budget, and failures.
//!
//! This crate is a part of `grundy`, which alone has a stable interface.

#![allow(missing_docs)]

pub mod budget;
pub mod error;
pub mod int;
pub mod platform;
pub mod source;
pub mod stop;
pub mod stored;
pub mod tuning;
