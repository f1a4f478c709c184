//! What all commands write in the same way.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::path::Path;

use anstyle::Style;
use grundy_service::wording::{Fact, Wording};

use crate::escape::{escape_controls, may_have_controls};
use crate::failure::{Done, Failure};

/// Standard output. Control codes that are written to it come out as text, so that a title, a
/// file's name or a tested program's output cannot steer the terminal.
pub struct Output(BufWriter<Filter>);

/// It lies under the buffer, where it looks at many rows at once. The buffer never splits one
/// write, so it sees whole characters.
struct Filter {
    stdout: StdoutLock<'static>,
    escapes: bool,
}

impl Write for Filter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.escapes && may_have_controls(bytes) {
            self.stdout.write_all(escape_controls(&String::from_utf8_lossy(bytes)).as_bytes())?;
        } else {
            self.stdout.write_all(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Output {
    pub fn new() -> Output {
        let filter = Filter { stdout: io::stdout().lock(), escapes: true };
        Output(BufWriter::with_capacity(1 << 16, filter))
    }

    /// From here on a file or a pipe gets the bytes as they are, as a contest's answers need.
    pub fn keep_exact(&mut self) {
        self.0.get_mut().escapes = io::stdout().is_terminal();
    }

    /// Writes in bold, where standard output takes colour.
    pub fn bold(&mut self, text: impl Display) -> io::Result<()> {
        if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never {
            return write!(self, "{text}");
        }
        self.flush()?;
        let (bold, text) = (Style::new().bold(), escape_controls(&text.to_string()));
        write!(self.0.get_mut().stdout, "{bold}{text}{bold:#}")
    }

    /// Writes a line that starts in bold.
    pub fn headline(&mut self, start: impl Display, rest: impl Display) -> io::Result<()> {
        self.bold(start)?;
        writeln!(self, "{rest}")
    }

    /// Writes what follows a result's first sentence. Each fact starts after `margin` columns.
    pub fn details(&mut self, wording: &Wording, margin: usize) -> io::Result<()> {
        let evidence = wording.evidence.clone().map(|text| Fact { label: "Evidence", text });
        for Fact { label, text } in wording.facts.iter().chain(&evidence) {
            writeln!(self, "{:margin$}{text}", format!("{label}: "))?;
        }
        wording.remarks.iter().try_for_each(|remark| writeln!(self, "{remark}"))
    }
}

pub fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> Done {
    Ok(grundy_service::json::write(out, value)?)
}

/// Writes a file whole or not at all.
pub fn save(path: &Path, bytes: &[u8]) -> Done {
    grundy_base::platform::replace_file(path, bytes).map_err(|error| {
        let cause = match error.kind() {
            std::io::ErrorKind::NotFound => "there is no such folder".to_owned(),
            kind => kind.to_string(),
        };
        Failure::Usage(format!("cannot write {}: {cause}", path.display()))
    })
}
