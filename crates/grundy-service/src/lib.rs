//! What the command, the Python package and the page share: requests and answers as JSON, and the
//! sentences that describe a result.
//!
//! Nothing here touches a file, a terminal, a clock or the network. It is no stable interface:
//! programs use the `grundy` crate.

mod error;
pub mod json;
mod routes;
mod settings;
pub mod solutions;
pub mod typed;
pub mod wording;

pub use error::Error;
pub use routes::{Request, Route};
pub use settings::{Settings, quantity, sizes, time_limit};
