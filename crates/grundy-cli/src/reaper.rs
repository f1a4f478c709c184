//! Ends tested programs when `grundy` ends, however it does: by a hang-up, a kill or a crash.
//!
//! No signal handler can promise that. So another process hears which process groups are running,
//! as lines `+ID` and `-ID`, and kills those that are left when its input closes.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::own_process::Role;

/// Ends every process of a group, and says whether there was one.
pub fn kill_group(leader: u32) -> bool {
    let group = i32::try_from(leader).ok().and_then(Pid::from_raw);
    group.is_some_and(|group| kill_process_group(group, Signal::KILL).is_ok())
}

/// The life of the reaper.
pub fn reap() -> io::Result<()> {
    let mut running = HashSet::new();
    for line in io::stdin().lines().map_while(Result::ok) {
        match line.parse::<i32>() {
            Ok(started @ 1..) => running.insert(started.unsigned_abs()),
            Ok(ended) => running.remove(&ended.unsigned_abs()),
            Err(_) => continue,
        };
    }
    for leader in running {
        kill_group(leader);
    }
    Ok(())
}

pub struct Reaper(Child);

impl Reaper {
    pub fn start() -> io::Result<Reaper> {
        let mut command = Role::Reaper.command()?;
        // In a group of its own, it is spared the signals that a terminal sends to `grundy`.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().map(Reaper)
    }

    /// Looks after a process group for as long as `run` takes.
    pub fn guard<T>(&self, leader: u32, run: impl FnOnce() -> T) -> T {
        // A line this short is written to a pipe in one piece, whichever thread writes it.
        let tell = |line: String| self.0.stdin.as_ref().map(|mut it| it.write_all(line.as_bytes()));
        tell(format!("+{leader}\n"));
        let result = run();
        tell(format!("-{leader}\n"));
        result
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
