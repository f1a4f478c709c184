//! Why a request has no answer.

use std::io;

use grundy::ErrorKind;
use serde_json::{Value, json};

/// Why a request has no answer.
#[derive(Debug)]
pub enum Error {
    /// The solver's own error.
    Solver(grundy::Error),
    /// A mistake in the request that the solver never sees.
    BadRequest(String),
    /// The answer could not be written.
    Output(io::Error),
}

impl From<grundy::Error> for Error {
    fn from(error: grundy::Error) -> Error {
        Error::Solver(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::Output(error)
    }
}

impl Error {
    /// Whether the request is wrong, and not merely out of reach.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Error::Solver(error) => error.kind() == ErrorKind::BadInput,
            Error::BadRequest(_) => true,
            Error::Output(_) => false,
        }
    }

    /// The error of a [`Request`](crate::Request), with the fields that the solver's errors have.
    pub fn diagnostic(&self) -> Value {
        match self {
            Error::Solver(error) if error.kind() != ErrorKind::Output => json!(error),
            Error::BadRequest(message) => crate::json::diagnostic(ErrorKind::BadInput, message),
            // A request's answer goes to a buffer, which fails only when it is full.
            _ => crate::json::diagnostic(
                ErrorKind::OutOfReach,
                "the answer is too long to send; ask for less",
            ),
        }
    }
}
