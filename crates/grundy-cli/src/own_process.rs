//! Starting this program again, in one of its internal roles.

use std::ffi::OsString;
use std::io;
use std::process::Command;
use std::sync::OnceLock;

static OWN_COMMAND: OnceLock<Vec<OsString>> = OnceLock::new();

/// What a process does that `grundy` has started for its own use.
#[derive(Clone, Copy)]
pub enum Role {
    /// Answers the server's requests.
    #[cfg(feature = "serve")]
    Requests,
    /// Solves the games of a sweep.
    Games,
    /// Ends the tested programs that outlive `grundy`.
    #[cfg(unix)]
    Reaper,
}

impl Role {
    const ALL: &[Role] = &[
        #[cfg(feature = "serve")]
        Role::Requests,
        Role::Games,
        #[cfg(unix)]
        Role::Reaper,
    ];

    fn argument(self) -> &'static str {
        match self {
            #[cfg(feature = "serve")]
            Role::Requests => "--internal-role=requests",
            Role::Games => "--internal-role=games",
            #[cfg(unix)]
            Role::Reaper => "--internal-role=reaper",
        }
    }

    /// The role that a process with these arguments was started in.
    pub fn of(arguments: &[OsString]) -> Option<Role> {
        let [_, argument] = arguments else { return None };
        Role::ALL.iter().copied().find(|role| argument == role.argument())
    }

    pub fn command(self) -> io::Result<Command> {
        // The path is kept, since Linux forgets it when an upgrade replaces the file.
        if OWN_COMMAND.get().is_none() {
            set_own_command(vec![std::env::current_exe()?.into()]);
        }
        let mut words = OWN_COMMAND.get().into_iter().flatten();
        let mut command = Command::new(words.next().ok_or(io::ErrorKind::NotFound)?);
        command.args(words).arg(self.argument());
        Ok(command)
    }
}

/// Says how to start `grundy` where the executable is another, such as Python.
pub fn set_own_command(words: Vec<OsString>) {
    let _ = OWN_COMMAND.set(words);
}
