//! A problem package in the ICPC format.

use std::time::Duration;

use super::{Evidence, Game, TestSet};
use crate::contest::package::{Contents, files};
use crate::emit::{Language, validator};
use grundy_base::error::{Error, ErrorKind};
use grundy_base::platform::Instant;

/// Writing the solution gets this part of the time limit.
const EMITTING_PART: f64 = 0.3;

/// A problem in the package format of the ICPC and Kattis, in its legacy version.
#[derive(Debug)]
#[non_exhaustive]
pub struct Package {
    /// Everything that it holds.
    pub files: Vec<PackageFile>,
    /// Its tests, which have been measured.
    pub tests: TestSet,
    /// Whether an answer or the solution rests on a conjecture.
    pub evidence: Evidence,
    /// What a setter must see to, such as a missing solution. The wording is for people, and may change.
    pub warnings: Vec<String>,
}

/// A file of a [`Package`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PackageFile {
    /// Its place in the package's folder, with `/` between the parts.
    pub path: String,
    /// What it holds.
    pub text: String,
    /// Whether a setter is meant to finish it, as the statement. A later package should not replace it.
    pub is_draft: bool,
}

impl Game {
    /// A package with [measured tests](Game::measured_tests), an input validator, a draft of the
    /// statement, a solution where [`Game::emit`] can write one, and an output validator where the
    /// section has `print one of`. The validators are Python programs that need no `grundy`.
    pub fn package(&mut self, seed: u64) -> Result<Package, Error> {
        let started = Instant::now();
        let (validator, limit) = self.call(None, 0, |game, meter| {
            Ok((validator(&game.session.program, &game.params, meter)?, meter.time_limit()))
        })?;
        let unchecked =
            |it| format!("the input validator does not check `{it}`, which asks about the game");
        let mut warnings: Vec<String> = validator.left_out.iter().map(unchecked).collect();
        let mut solution = None;
        // Python's integers serve where those of C++ might overflow.
        for language in [Language::Cpp, Language::Python] {
            let left = limit.map(|it| it.mul_f64(EMITTING_PART).saturating_sub(started.elapsed()));
            match self.with_time(left, |game| game.emit_with_warnings(language)) {
                Ok(emitted) => solution = Some((language, emitted)),
                Err(error) if error.kind() != ErrorKind::OutOfReach => return Err(error),
                Err(error) if language == Language::Cpp && error.message().contains("overflow") => {
                    continue;
                }
                Err(error) => warnings.push(format!(
                    "add a solution to submissions/accepted, which the format requires ({})",
                    error.message()
                )),
            }
            break;
        }
        let doubts = solution.iter().flat_map(|(_, emitted)| &emitted.warnings);
        warnings.extend(doubts.map(|warning| format!("in the accepted solution: {warning}")));
        let left = limit.map(|limit| limit.saturating_sub(started.elapsed()));
        let (tests, outputs) = self.with_time(left, |game| {
            game.call(None, 0, |game, meter| game.test_set(seed, true, meter))
        })?;
        let is_conjectured = self.evidence() != Evidence::Proved
            || solution.as_ref().is_some_and(|(_, it)| it.evidence != Evidence::Proved);
        let files = files(&Contents {
            program: &self.session.program,
            params: &self.written,
            is_misere: self.session.settings.misere,
            inputs: tests.tests.iter().map(|(input, _)| input.as_str()).collect(),
            outputs,
            validator: validator.program,
            solution: solution.map(|(language, emitted)| (language, emitted.program)),
            is_conjectured,
        });
        let evidence = if is_conjectured { Evidence::Conjectured } else { Evidence::Proved };
        Ok(Package { files, tests, evidence, warnings })
    }

    fn with_time<T>(&mut self, limit: Option<Duration>, work: impl FnOnce(&mut Game) -> T) -> T {
        let budget = self.budget.clone();
        self.budget = budget.clone().time(limit);
        let result = work(self);
        self.budget = budget;
        result
    }
}
