//! Puts the parts of a program together, with the helpers that they call.

use super::Language::{self, Python, Rust};
use super::language::indented;
use super::snippet::Snippet;
use super::terms::Translator;
use grundy_base::stop::{Fallible, decline};

/// What Python 3.8 can parse.
const MAX_NESTED_BRACKETS: usize = 90;
const MAX_NESTED_LOOPS: usize = 20;
/// Loops and helpers step a little beyond the numbers that they are given, and double them.
const SPARE_BITS: u64 = 1;
const PYTHON_MODULES: [&str; 8] =
    ["bisect", "collections", "heapq", "itertools", "math", "os", "re", "sys"];

pub(super) struct Parts<'a> {
    /// What the head comment says of the method.
    pub(super) words: &'a str,
    pub(super) functions: &'a str,
    /// The section of the library that goes around `main`.
    pub(super) frame: &'a str,
    pub(super) main: &'a str,
}

impl Translator<'_> {
    fn fits(&self, width: u64) -> bool {
        self.language == Python || self.widest.0.is_some_and(|bits| bits + SPARE_BITS < width)
    }

    /// The start of the code that needs the most bits.
    fn widest_place(&self) -> String {
        self.widest.1.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(80).collect()
    }

    /// What a reader must know if 64 bits do not do.
    pub(super) fn width_notice(&self) -> Option<String> {
        let integers = self.language.pick(
            "`__int128`, which needs a 64-bit GCC or Clang",
            "",
            "`i128`, which is slower than `i64`",
        );
        (!self.fits(64))
            .then(|| format!("numbers may not fit in 64 bits, so the program uses {integers}"))
    }
}

/// A phrase as a sentence.
pub(super) fn sentence(phrase: &str) -> String {
    let (first, rest) = phrase.split_at_checked(1).unwrap_or(("", phrase));
    format!("{}{rest}.", first.to_uppercase())
}

/// Declares the parameters and the memory.
pub(super) fn state(translator: &Translator, memory: &str) -> String {
    let language = translator.language;
    let declare = |global: &Snippet| {
        let (name, ty) = (global.text.trim_start_matches("game."), language.type_of(&global.kind));
        language.pick(format!("{ty} {name};\n"), String::new(), format!("{name}: {ty},\n"))
    };
    let params: String = translator.open.values().map(declare).collect();
    let record = |name: &str, fields: &str| {
        format!("#[derive(Default)]\n{}\n", language.block(name, fields))
    };
    match language {
        Rust if memory.is_empty() => record("struct Game", &params),
        Rust => {
            record("struct Memory", memory)
                + &record("struct Game", &(params + "memory: Memory,\n"))
        }
        _ if params.is_empty() && memory.is_empty() => String::new(),
        _ => params + memory + "\n",
    }
}

/// Whether Python's parser would refuse these lines. Brackets in strings count too, which errs towards yes.
fn is_nested_too_deeply(python: &str) -> bool {
    let (mut brackets, mut loops) = (0_usize, vec![]);
    python.lines().any(|line| {
        let statement = line.trim_start();
        let indent = line.len() - statement.len();
        loops.retain(|&outer| outer < indent);
        loops.extend(
            (statement.starts_with("for ") || statement.starts_with("while ")).then_some(indent),
        );
        let overflows = |c: char| {
            brackets = (brackets + usize::from("([".contains(c)))
                .saturating_sub(usize::from(")]".contains(c)));
            brackets > MAX_NESTED_BRACKETS
        };
        loops.len() > MAX_NESTED_LOOPS
            || indent / 4 > MAX_NESTED_BRACKETS
            || line.chars().any(overflows)
    })
}

/// Whether some code has this word, other than as the end of a longer name.
fn mentions(code: &[&str], word: &str) -> bool {
    code.iter().any(|text| {
        let is_whole = |(at, _): (usize, &str)| {
            !text[..at].ends_with(|c: char| c.is_alphanumeric() || "_.".contains(c))
        };
        text.match_indices(word).any(is_whole)
    })
}

/// The helpers that some code calls. The library lists what a helper needs before it, so one pass from
/// the end finds all.
fn helpers(language: Language, functions: &str, main: &str) -> String {
    let names: Vec<&str> = language.library().map(|(name, _)| name).collect();
    names.into_iter().rev().filter(|name| !name.contains(' ')).fold(
        String::new(),
        |helpers, name| match mentions(&[functions, main, &helpers], &format!("{name}(")) {
            true => language.section(name) + "\n" + &helpers,
            false => helpers,
        },
    )
}

pub(super) fn assemble(translator: &Translator, parts: Parts) -> Fallible<String> {
    let (language, Parts { words, functions, frame, main }) = (translator.language, parts);
    if translator.has_long_list {
        return decline("a list in the judge section can be too long to build or to go through");
    }
    if language == Python && [functions, main].into_iter().any(is_nested_too_deeply) {
        return decline("the loops or brackets are nested too deeply for Python");
    }
    if !translator.fits(128) {
        let place = translator.widest_place();
        return decline(format!("`{place}` may overflow 128 bits; Python's integers do not"));
    }
    let body = if language == Python { main.to_owned() } else { indented(main) };
    let main = language.section(frame).replace("$body\n", &body);
    let helpers = helpers(language, functions, &main);
    let first_lines = match language {
        Python => (PYTHON_MODULES.iter())
            .filter(|module| mentions(&[functions, &main, &helpers], &format!("{module}.")))
            .map(|module| format!("import {module}\n"))
            .collect(),
        _ if translator.fits(64) => {
            language.section("first lines").replace("$int", language.pick("long long", "", "i64"))
        }
        _ => language.section("first lines").replace("$int", language.pick("__int128", "", "i128")),
    };
    let title =
        translator.program.title.as_ref().map_or(String::new(), |title| language.comment(title));
    let notice = translator.width_notice().map_or(String::new(), |notice| sentence(&notice));
    let head =
        language.comment(&format!("Written by grundy from the game's rules. {words} {notice}"));
    let constants =
        translator.constants.concat() + if translator.constants.is_empty() { "" } else { "\n" };
    Ok([&title, &head, &first_lines, "\n", &constants, &helpers, functions, &main].concat())
}
