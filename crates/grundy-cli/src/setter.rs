//! `grundy tests` and `grundy emit`, for problem setters.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use grundy::Language;
use serde_json::json;

use crate::failure::{Done, Failure, warn};
use crate::options::{GameName, Options};
use crate::output::{Output, save, write_json};

/// Write tests for the judge section: 01.in, 01.ans and so on
#[derive(Args)]
#[command(after_help = "Example:\n  grundy tests furlo-rublo --out tests")]
pub struct Tests {
    #[command(flatten)]
    game: GameName,
    /// The folder, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Choose other random inputs
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Replace the tests that are in the folder
    #[arg(long)]
    force: bool,
}

/// Print a stand-alone solution of the judge section
#[derive(Args)]
#[command(after_help = "Example:\n  grundy emit furlo-rublo --lang cpp > solution.cpp")]
pub struct Emit {
    #[command(flatten)]
    game: GameName,
    /// The language to write it in
    #[arg(long, value_enum)]
    lang: Lang,
}

#[derive(Clone, Copy, ValueEnum)]
enum Lang {
    /// C++17
    #[value(alias = "c++")]
    Cpp,
    /// Python 3.8 or later
    #[value(alias = "py")]
    Python,
    /// Rust, in any edition
    #[value(alias = "rs")]
    Rust,
}

impl Tests {
    /// The files in the folder that are named like tests.
    fn existing(&self) -> Vec<PathBuf> {
        let is_test = |path: &PathBuf| {
            let is_number = path.file_stem().and_then(|stem| stem.to_str()).is_some_and(|stem| {
                stem.len() == 2 && stem.bytes().all(|byte| byte.is_ascii_digit())
            });
            is_number
                && path.extension().is_some_and(|extension| extension == "in" || extension == "ans")
        };
        let mut paths: Vec<PathBuf> = std::fs::read_dir(&self.out)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(is_test)
            .collect();
        paths.sort();
        paths
    }

    pub fn run(&self, options: &Options, out: &mut Output) -> Done {
        let refuse_existing = || match self.existing().first() {
            Some(path) if !self.force => Err(Failure::Usage(format!(
                "{} exists; choose another folder, or pass --force to replace its tests",
                path.display()
            ))),
            _ => Ok(()),
        };
        refuse_existing()?;
        options.with_game(&self.game, None, options.budget(), |_, game| {
            let set = game.tests(self.seed)?;
            refuse_existing()?;
            let unwritable = |error| Failure::Usage(format!("cannot write to {}: {error}", self.out.display()));
            std::fs::create_dir_all(&self.out).map_err(unwritable)?;
            let mut stale = self.existing();
            for (number, (input, output)) in (1..).zip(&set.tests) {
                for (extension, text) in [("in", input), ("ans", output)] {
                    let path = self.out.join(format!("{number:02}.{extension}"));
                    save(&path, text.as_bytes())?;
                    stale.retain(|old| *old != path);
                }
            }
            stale.iter().try_for_each(std::fs::remove_file).map_err(unwritable)?;
            if set.skipped > 0 {
                warn(format_args!("{} large inputs were left out, because their answers are out of reach", set.skipped));
            }
            match options.json {
                true => write_json(out, &json!({ "tests": set.tests.len().to_string(), "skipped": set.skipped, "evidence": game.evidence() })),
                false => Ok(writeln!(out, "Wrote {} tests to {}.", set.tests.len(), self.out.display())?),
            }
        })
    }
}

impl Emit {
    pub fn run(&self, options: &Options, out: &mut Output) -> Done {
        options.with_game(&self.game, None, options.budget(), |_, game| {
            let program = game.emit(match self.lang {
                Lang::Cpp => Language::Cpp,
                Lang::Python => Language::Python,
                Lang::Rust => Language::Rust,
            })?;
            if options.json {
                write_json(out, &json!({ "program": program }))
            } else {
                out.keep_exact();
                Ok(out.write_all(program.as_bytes())?)
            }
        })
    }
}
