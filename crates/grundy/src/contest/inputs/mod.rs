//! Writing valid inputs for a judge section. Nothing here knows their answers.

mod allowed;
mod conditions;
mod draft;
mod graphs;
mod guard;
mod layout;
mod sizes;
mod style;
mod writer;

pub(super) use draft::{Draft, Written};
pub(super) use layout::{FieldId, Layout, Role, exprs_of};
pub(super) use sizes::BySize;
pub(super) use style::{Pick, Style};
pub(super) use writer::{Refusal, Source, Writer};
