//! A sweep, run here or handed out game by game. Tasks and their rows travel as JSON.

use std::collections::HashMap;
use std::ffi::OsString;
use std::time::Instant;

use grundy_cli::shared::{Job, Row, Task, game_workers};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::failed;
use crate::watch::Watch;

fn unreadable(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(format!("every worker needs this release of grundy: {error}"))
}

/// It holds the lock on its file until it is finished or closed.
#[pyclass]
pub struct Sweep(Option<Job>);

impl Sweep {
    fn job(&mut self) -> PyResult<&mut Job> {
        self.0.as_mut().ok_or_else(|| PyValueError::new_err("the sweep is closed"))
    }
}

#[pymethods]
impl Sweep {
    #[new]
    fn new(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<Sweep> {
        py.detach(|| Job::from_arguments(arguments)).map(|job| Sweep(Some(job))).map_err(failed)
    }

    fn games_left(&mut self) -> PyResult<u64> {
        Ok(self.job()?.games_left())
    }

    fn seconds_left(&mut self) -> PyResult<Option<f64>> {
        Ok(self.job()?.time_left().map(|left| left.as_secs_f64()))
    }

    fn work(&mut self, py: Python<'_>) -> PyResult<()> {
        let (job, watch) = (self.job()?, Watch::default());
        let worked = py.detach(|| job.work(&|| watch.should_stop(), &|| ()));
        watch.finish().and_then(|()| worked.map_err(failed))
    }

    fn tasks(&mut self, most: usize) -> PyResult<Vec<String>> {
        let job = self.job()?;
        let tasks = std::iter::from_fn(|| job.next_task()).take(most);
        tasks.map(|task| serde_json::to_string(&task).map_err(unreadable)).collect()
    }

    /// Gives the seconds that the game took.
    fn add(&mut self, row: &str) -> PyResult<f64> {
        let row: Row = serde_json::from_str(row).map_err(unreadable)?;
        let seconds = row.seconds;
        self.job()?.add(row).map(|()| seconds).map_err(failed)
    }

    fn finish(&mut self) -> PyResult<HashMap<&'static str, usize>> {
        let counts = self.0.take().map(Job::finish).transpose().map_err(failed)?;
        Ok(counts.into_iter().flat_map(|counts| counts.named()).collect())
    }

    fn close(&mut self) {
        self.0 = None;
    }
}

/// The rows of as many tasks as are done within `seconds`. So many calls may run `side_by_side`.
#[pyfunction]
pub fn solve_tasks(
    py: Python<'_>,
    tasks: Vec<String>,
    seconds: Option<f64>,
    side_by_side: usize,
) -> PyResult<Vec<String>> {
    let tasks = tasks.iter().map(|task| serde_json::from_str(task).map_err(unreadable));
    let tasks: Vec<Task> = tasks.collect::<PyResult<_>>()?;
    let Some(sample) = tasks.first() else { return Ok(vec![]) };
    let (watch, started) = (Watch::default(), Instant::now());
    let is_late = || seconds.is_some_and(|seconds| started.elapsed().as_secs_f64() >= seconds);
    let rows: Result<Vec<Row>, _> = py.detach(|| {
        let workers = game_workers(sample, side_by_side, 1);
        let solve = |task: &Task| task.solve(&workers, &|| is_late() || watch.should_stop());
        tasks.iter().take_while(|_| !is_late()).map_while(|task| solve(task).transpose()).collect()
    });
    watch.finish()?;
    rows.map_err(failed)?.iter().map(|row| serde_json::to_string(row).map_err(unreadable)).collect()
}
