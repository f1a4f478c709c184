//! Processes that each answer one question at a time.
//!
//! Only a whole process's memory can be measured, so questions that run side by side each need one.
//! It also lets a question be ended at any moment, and keeps its failure from the others.
//!
//! A question and its reply are a line of JSON each, on the worker's standard input and output. The
//! worker ends when its input closes, so it cannot outlive the process that started it.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use grundy::Budget;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::own_process::Role;
use crate::watchdog::{self, Overrun, Watchdog};

/// How often a caller that is waiting for a worker looks whether it should give up.
pub const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A worker that still holds more than this after a question is replaced, to give it back.
const MOST_IDLE_MEMORY: u64 = 64 << 20;

/// What one question may use, besides time.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub memory: u64,
    pub threads: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct Order<Q> {
    question: Q,
    limits: Limits,
}

#[derive(Serialize, Deserialize)]
struct Reply<A> {
    answer: A,
    can_go_on: bool,
}

/// Why a worker gave no answer.
pub enum NoAnswer {
    Cancelled,
    Overrun(Overrun),
    /// It could not be started, or it died.
    Failed(String),
}

impl From<io::Error> for NoAnswer {
    fn from(error: io::Error) -> NoAnswer {
        NoAnswer::Failed(format!("cannot use a process for the solver: {error}"))
    }
}

fn exit_status(overrun: Overrun) -> i32 {
    if overrun == Overrun::Time { 70 } else { 71 }
}

/// Ends a worker, and lets its caller know why.
pub fn give_up(overrun: Overrun) -> ! {
    std::process::exit(exit_status(overrun))
}

fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    out.write_all(&line).and_then(|()| out.flush())
}

/// The life of a worker.
pub fn answer_each<Q: DeserializeOwned, A: Serialize>(
    answer: impl Fn(Q, Budget) -> A,
) -> io::Result<()> {
    let (sender, lines) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let _ = io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line));
        std::process::exit(0)
    })?;
    for line in lines {
        let Order { question, limits } = serde_json::from_str(&line)?;
        let budget = watchdog::budget(Some(limits.memory));
        let budget = limits.threads.into_iter().fold(budget, Budget::threads);
        let watchdog = Watchdog::of_memory(Some(limits.memory), give_up);
        let answer = answer(question, budget);
        drop(watchdog);
        // What the allocator keeps would count against the next question.
        let can_go_on = watchdog::memory_used() < MOST_IDLE_MEMORY.min(limits.memory / 4);
        send(&mut io::stdout(), &Reply { answer, can_go_on })?;
    }
    Ok(())
}

struct Worker {
    process: Child,
    input: ChildStdin,
    replies: Receiver<String>,
}

impl Worker {
    fn start(role: Role) -> io::Result<Worker> {
        let mut process = role.command()?.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let ((input, output), (sender, replies)) =
            (pipes.ok_or(io::ErrorKind::BrokenPipe)?, mpsc::channel());
        let worker = Worker { process, input, replies };
        let mut lines = BufReader::new(output).lines().map_while(Result::ok);
        std::thread::Builder::new().spawn(move || lines.try_for_each(|line| sender.send(line)))?;
        Ok(worker)
    }

    fn cause_of_death(&mut self) -> NoAnswer {
        let status = match self.process.wait() {
            Ok(status) => status,
            Err(error) => return error.into(),
        };
        let is_cause = |overrun: &Overrun| status.code() == Some(exit_status(*overrun));
        match [Overrun::Time, Overrun::Memory].into_iter().find(is_cause) {
            Some(overrun) => NoAnswer::Overrun(overrun),
            None => NoAnswer::Failed(format!("the solver's process ended with {status}")),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Workers of one role. They are started as they are needed, and kept for later questions.
pub struct Workers {
    role: Role,
    limits: Limits,
    idle: Mutex<Vec<Worker>>,
}

impl Workers {
    pub fn new(role: Role, limits: Limits) -> Workers {
        Workers { role, limits, idle: Mutex::default() }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn ask<A: DeserializeOwned>(
        &self,
        question: &impl Serialize,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<A, NoAnswer> {
        let alive = std::iter::from_fn(|| self.idle().pop())
            .find_map(|mut worker| matches!(worker.process.try_wait(), Ok(None)).then_some(worker));
        let mut worker = alive.map_or_else(|| Worker::start(self.role), Ok)?;
        send(&mut worker.input, &Order { question, limits: self.limits })?;
        let line = loop {
            match worker.replies.recv_timeout(POLL_INTERVAL) {
                Ok(line) => break line,
                Err(_) if is_cancelled() => return Err(NoAnswer::Cancelled),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(worker.cause_of_death()),
            }
        };
        let Reply { answer, can_go_on } = serde_json::from_str(&line).map_err(io::Error::from)?;
        if can_go_on {
            self.idle().push(worker);
        }
        Ok(answer)
    }
}
