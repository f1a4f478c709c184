//! A solution that Python hands over to be checked.

use std::ffi::OsString;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use grundy::{Attempt, Game, ProgramReport};
use grundy_cli::shared::Runner;
use pyo3::prelude::*;

use crate::errors::raised;
use crate::watch::Watch;

/// A run without a limit gets this one, which a clock can still add to the present.
const LONGEST_RUN: Duration = Duration::from_secs(1 << 30);

#[derive(FromPyObject)]
pub enum Program {
    Command(Vec<OsString>),
    /// From an input to how the run ended, and its output or the account of its crash.
    Function(Py<PyAny>),
}

fn call(function: &Py<PyAny>, input: &str, watch: &Watch) -> io::Result<Attempt> {
    let call = |py: Python<'_>| function.bind(py).call1((input,))?.extract::<(String, String)>();
    let result =
        Python::try_attach(call).and_then(|it| it.map_err(|error| watch.raise(error)).ok());
    let (ending, text) = result.ok_or(io::ErrorKind::Interrupted)?;
    Ok(match ending.as_str() {
        "printed" => Attempt::Printed(text),
        "crashed" => Attempt::Crashed(text),
        "declined" => Attempt::Declined,
        _ => Attempt::TimedOut,
    })
}

impl Program {
    /// An exception of the function's is left with the watch.
    pub fn check(
        &self,
        game: &mut Game,
        run_limit: f64,
        seed: u64,
        watch: &Arc<Watch>,
    ) -> PyResult<ProgramReport> {
        let report = match self {
            Program::Function(function) => game.check_program(seed, |it| call(function, it, watch)),
            Program::Command(command) => {
                let limit = Duration::try_from_secs_f64(run_limit).unwrap_or(LONGEST_RUN);
                let watch = watch.clone();
                let runner =
                    Runner::new(command, limit.min(LONGEST_RUN), move || watch.should_stop())?;
                game.check_program(seed, |input| runner.run(input))
            }
        };
        report.map_err(raised)
    }
}
