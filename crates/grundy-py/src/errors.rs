//! The library's errors as the package's exceptions.

use grundy_cli::shared::Failure;
use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;
use serde_json::{Value, json};

fn exception(diagnostic: &Value) -> PyErr {
    Python::attach(|py| {
        let make = py.import("grundy._errors")?.getattr("from_diagnostic")?;
        make.call1((diagnostic.to_string(),)).map(PyErr::from_value)
    })
    .unwrap_or_else(|error| error)
}

pub fn raised(error: grundy::Error) -> PyErr {
    exception(&json!(error))
}

pub fn failed(failure: Failure) -> PyErr {
    let plain = |kind: &str, message: String| {
        exception(&json!({ "kind": kind, "message": message, "text": message }))
    };
    match failure {
        Failure::Solver(error) => raised(error),
        Failure::InGame { game, mut diagnostic } => {
            let error = diagnostic["text"].as_str().unwrap_or_default();
            diagnostic["text"] = format!("{error}\nThe sweep stopped at the game {game}.").into();
            exception(&diagnostic)
        }
        Failure::Usage(message) => plain("bad_input", message),
        Failure::Unfinished(message) => plain("out_of_reach", message),
        Failure::Output(error) => error.into(),
        Failure::Refuted => PyRuntimeError::new_err("refuted"),
    }
}

pub fn unsaved(failure: Failure) -> PyErr {
    match failure {
        Failure::Usage(message) => PyOSError::new_err(message),
        other => failed(other),
    }
}
