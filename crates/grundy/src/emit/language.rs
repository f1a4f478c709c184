//! How each target language spells types and statements, and the library that a program draws on.

use super::snippet::{Snippet, ValueKind};

/// A language that [`Game::emit`](crate::Game::emit) can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// C++17.
    Cpp,
    /// Python 3.8 or later.
    Python,
    /// Rust, in any edition.
    Rust,
}

use Language::{Cpp, Python, Rust};

/// What stands before a nested block.
#[derive(Clone)]
pub(super) enum BlockHead {
    Each {
        name: String,
        list: Snippet,
    },
    Range {
        name: String,
        low: Snippet,
        high: Snippet,
        descending: bool,
    },
    If(Snippet),
    Let(String, Snippet),
    /// The same for a value that is worked out when it is first needed.
    Lazy(String, Snippet),
}

pub(super) fn indented(text: &str) -> String {
    text.lines()
        .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") })
        .collect()
}

impl Language {
    pub(super) fn pick<T>(self, cpp: T, python: T, rust: T) -> T {
        match self {
            Cpp => cpp,
            Python => python,
            Rust => rust,
        }
    }

    /// The library's sections by name. Each starts with a line `@ name`.
    pub(super) fn library(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let text = self.pick(
            include_str!("runtime/cpp.txt"),
            include_str!("runtime/python.txt"),
            include_str!("runtime/rust.txt"),
        );
        text.split("@ ")
            .filter_map(|section| section.split_once('\n'))
            .map(|(name, body)| (name.trim(), body))
    }

    pub(super) fn section(self, name: &str) -> String {
        self.library()
            .find(|(known, _)| *known == name)
            .map_or(String::new(), |(_, body)| body.replace('\r', "").trim_end().to_owned() + "\n")
    }

    /// Anyone's words as comment lines. Only harmless characters stay, so none can end the comment.
    pub(super) fn comment(self, words: &str) -> String {
        let is_harmless =
            |c: char| (c.is_ascii_graphic() && !"\\?".contains(c)) || c.is_alphanumeric();
        // Python reads an encoding's name after `coding:` in its first lines.
        let words = words
            .replace(|c| !is_harmless(c), " ")
            .replace("coding:", "coding :")
            .replace("coding=", "coding =");
        let mut lines: Vec<String> = vec![];
        for word in words.split_whitespace() {
            match lines.last_mut().filter(|line| line.len() + word.len() < 96) {
                Some(line) => *line += &format!(" {word}"),
                None => lines.push(format!("{} {word}", self.pick("//", "#", "//"))),
            }
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }

    pub(super) fn string(self, text: &str) -> String {
        let escaped = text.chars().map(|c| match c {
            '"' | '\\' => format!("\\{c}"),
            // Two question marks start a trigraph, and braces are safe: no string is used as a format.
            '?' if self == Cpp => "\\?".to_owned(),
            // A dollar sign would read as a blank of the library's.
            ' '..='~' if c != '$' => c.to_string(),
            _ if self == Cpp => c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
            _ if self == Python => format!("\\U{:08x}", u32::from(c)),
            _ => format!("\\u{{{:x}}}", u32::from(c)),
        });
        // The suffix makes a `std::string`, which does not end at a zero byte.
        format!("\"{}\"{}", escaped.collect::<String>(), self.pick("s", "", ""))
    }

    pub(super) fn type_of(self, kind: &ValueKind) -> String {
        match kind {
            ValueKind::Int(_) => "Int".to_owned(),
            ValueKind::Bool => "bool".to_owned(),
            ValueKind::Text => self.pick("string", "str", "String").to_owned(),
            ValueKind::List(item, _) => {
                format!("{}<{}>", self.pick("vector", "list", "Vec"), self.type_of(item))
            }
            ValueKind::Tuple(parts) => {
                let parts: Vec<String> = parts.iter().map(|part| self.type_of(part)).collect();
                let parts = parts.join(", ");
                if self == Rust { format!("({parts})") } else { format!("tuple<{parts}>") }
            }
        }
    }

    pub(super) fn statement(self, text: &str) -> String {
        format!("{text}{}\n", self.pick(";", "", ";"))
    }

    pub(super) fn declare(self, name: &str, value: &Snippet, is_mutable: bool) -> String {
        let (ty, value) = (self.type_of(&value.kind), value.owned(self));
        self.statement(&match self {
            Cpp => format!("{ty} {name} = {value}"),
            Python => format!("{name} = {value}"),
            Rust => format!("let {}{name}: {ty} = {value}", if is_mutable { "mut " } else { "" }),
        })
    }

    pub(super) fn push(self, list: &str, item: &Snippet) -> String {
        self.statement(&format!(
            "{list}.{}({})",
            self.pick("push_back", "append", "push"),
            item.owned(self)
        ))
    }

    pub(super) fn block(self, head: &str, body: &str) -> String {
        match self {
            Python if body.is_empty() => format!("{head}:\n    pass\n"),
            Python => format!("{head}:\n{}", indented(body)),
            _ => format!("{head} {{\n{}}}\n", indented(body)),
        }
    }

    /// A header as Python writes it, both as a statement and in a comprehension.
    pub(super) fn head(self, header: &BlockHead) -> String {
        match (header, self) {
            (BlockHead::Each { name, list }, Cpp) => {
                format!("for (const auto& {name} : {})", list.text)
            }
            (BlockHead::Each { name, list }, Python) => {
                format!("for {name} in {}", list.operand(5))
            }
            (BlockHead::Each { name, list }, Rust) => {
                format!("for {name} in {}.iter().cloned()", list.operand(0))
            }
            (BlockHead::Range { name, low, high, descending }, _) => {
                match (self, descending, low.operand(2), high.operand(2)) {
                    (Cpp, false, low, end) if high.level == 0 && !end.contains('(') => {
                        format!("for (Int {name} = {low}; {name} <= {end}; {name}++)")
                    }
                    (Cpp, false, low, high) => format!(
                        "for (Int {name} = {low}, {name}end = {high}; {name} <= {name}end; {name}++)"
                    ),
                    (Cpp, true, low, high) => format!(
                        "for (Int {name} = {high}, {name}end = {low}; {name} >= {name}end; {name}--)"
                    ),
                    (Python, false, low, high) => format!(
                        "for {name} in range({low}, {})",
                        high.strip_suffix(" - 1").map_or(format!("{high} + 1"), str::to_owned)
                    ),
                    (Python, true, low, high) => {
                        format!("for {name} in range({high}, {low} - 1, -1)")
                    }
                    (Rust, _, _, high) => {
                        let range = format!("{}..={high}", low.clone().typed(Rust).operand(2));
                        if *descending {
                            format!("for {name} in ({range}).rev()")
                        } else {
                            format!("for {name} in {range}")
                        }
                    }
                }
            }
            (BlockHead::If(condition), Cpp) => format!("if ({})", condition.text),
            (BlockHead::If(condition), _) => format!("if {}", condition.operand(5)),
            (BlockHead::Let(name, value), _) => format!("for {name} in [{}]", value.text),
            (BlockHead::Lazy(name, value), _) => {
                format!("for {name} in [lazily(lambda: {})]", value.text)
            }
        }
    }

    /// The lines of some loops and tests as one generator of Python's, without its brackets.
    pub(super) fn generator(item: &str, headers: &[BlockHead]) -> String {
        let is_loop = headers.first().is_some_and(|first| !matches!(first, BlockHead::If(_)));
        let once = (!is_loop).then(|| "for _ in [0]".to_owned());
        let clauses = once.into_iter().chain(headers.iter().map(|header| Python.head(header)));
        [item.to_owned()].into_iter().chain(clauses).collect::<Vec<_>>().join(" ")
    }

    /// A block that ends in `return`, as an expression of C++ or Rust.
    pub(super) fn called_block(self, body: &str) -> String {
        // Without C++'s outer brackets, an index would start with `[[`, which marks an attribute.
        match self {
            Cpp => format!("([&] {{\n{}}}())", indented(body)),
            _ => format!("(|| {{\n{}}})()", indented(body)),
        }
    }

    pub(super) fn nest(self, headers: &[BlockHead], body: String) -> String {
        let mut merged: Vec<BlockHead> = vec![];
        for header in headers {
            match (merged.last_mut(), header) {
                (Some(BlockHead::If(first)), BlockHead::If(second)) => {
                    let both = format!(
                        "{} {} {}",
                        first.operand(4),
                        self.pick("&&", "and", "&&"),
                        second.operand(4)
                    );
                    *first = Snippet::new(both, ValueKind::Bool, 4);
                }
                _ => merged.push(header.clone()),
            }
        }
        merged.iter().rev().fold(body, |body, header| match header {
            BlockHead::Let(name, value) => self.declare(name, value, false) + &body,
            BlockHead::Lazy(name, value) => {
                let declaration = self.pick(
                    format!("auto {name} = lazily([&] {{ return {}; }})", value.text),
                    format!("{name} = lazily(lambda: {})", value.text),
                    format!("let {name} = lazily(|| {})", value.owned(self)),
                );
                self.statement(&declaration) + &body
            }
            _ => self.block(&self.head(header), &body),
        })
    }

    /// `parameters` are names and kinds. In Rust, the game's state comes first.
    pub(super) fn signature(
        self,
        name: &str,
        parameters: &[(String, ValueKind)],
        result: &ValueKind,
    ) -> String {
        let parameter = |(name, kind): &(String, ValueKind)| {
            self.pick(
                format!("{} {name}", self.type_of(kind)),
                name.clone(),
                format!("{name}: {}", self.type_of(kind)),
            )
        };
        let state = (self == Rust).then(|| "game: &Game".to_owned());
        let (listed, result) = (
            state
                .into_iter()
                .chain(parameters.iter().map(parameter))
                .collect::<Vec<_>>()
                .join(", "),
            self.type_of(result),
        );
        self.pick(
            format!("{result} {name}({listed})"),
            format!("def {name}({listed})"),
            format!("fn {name}({listed}) -> {result}"),
        )
    }
}
