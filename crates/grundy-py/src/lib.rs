//! `grundy._native`: the library, in the terms that the Python package builds its interface from.
//!
//! Results cross as dictionaries, and whatever may take long runs without the interpreter's lock.

mod column;
mod convert;
mod errors;
mod game;
mod programs;
mod results;
mod sweep;
mod watch;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use grundy_service::{solutions, wording};
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::game::{Game, Plot, Rules};
    #[pymodule_export]
    use crate::sweep::{Sweep, solve_tasks};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| grundy_cli::main(arguments))
    }

    #[pyfunction]
    fn set_own_command(words: Vec<OsString>) {
        grundy_cli::shared::set_own_command(words);
    }

    #[pyfunction]
    fn catalogue() -> Vec<&'static str> {
        grundy::Rules::catalogue().collect()
    }

    /// The digits of an integer, which Python itself refuses to give past a few thousand.
    #[pyfunction]
    fn digits(number: crate::convert::Number) -> String {
        number.0.to_string()
    }

    /// The wording of a result of this kind. Both are JSON.
    #[pyfunction]
    fn in_words(kind: &str, result: &str) -> PyResult<String> {
        let result = serde_json::from_str(result)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        let wording = match kind {
            "solution" => wording::solution(&result, false),
            "pattern" => wording::pattern(&result),
            "program_report" => solutions::program_report(&result, None),
            _ => wording::claim_report(&result),
        };
        Ok(serde_json::json!(wording).to_string())
    }

    #[pyfunction]
    fn save(path: PathBuf, bytes: &[u8]) -> PyResult<()> {
        grundy_cli::shared::save(&path, bytes).map_err(crate::errors::unsaved)
    }
}
