//! What a game means: its syntax, its types, their exact evaluation, its normal form and its shape.
//!
//! This crate is a part of `grundy`, which alone has a stable interface.

#![allow(missing_docs)]

pub mod arguments;
pub mod lower;
pub mod shape;
pub mod syntax;
pub mod task;
pub mod typed;
