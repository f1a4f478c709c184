//! An expression in the target language, with what is known of its value.

use super::Language;
use grundy_base::int::Int;
use grundy_rules::lower::Interval;

/// A list or a table with this many items takes 16 GB or more, so no program that runs has a longer one.
pub(super) const MAX_STORED: i64 = 1 << 32;

/// A type, with ranges that hold on every valid input. Programs rely on them, so none is an estimate.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum ValueKind {
    Int(Interval),
    /// Never an item of a list or a tuple, which hold truth values as numbers.
    Bool,
    Text,
    /// Its items, and its length.
    List(Box<ValueKind>, Interval),
    /// A tuple whose parts are not alike. Any other tuple is a list.
    Tuple(Vec<ValueKind>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Snippet {
    pub(super) text: String,
    pub(super) kind: ValueKind,
    /// How loosely it binds: an atom, a product, a sum, a comparison, `and`, `or`, or anything else.
    pub(super) level: u8,
    /// Whether it names something that is stored, which Rust must copy before moving.
    pub(super) is_place: bool,
}

impl ValueKind {
    pub(super) fn list(item: ValueKind, most: impl Into<Int>) -> ValueKind {
        ValueKind::List(Box::new(item), Interval::between(0, most))
    }

    /// The range of a number, or of the numbers in a list.
    pub(super) fn range(&self) -> Interval {
        match self {
            ValueKind::Int(range) => range.clone(),
            ValueKind::List(item, _) => item.range(),
            _ => Interval::of_truth(None),
        }
    }

    pub(super) fn length(&self) -> Interval {
        match self {
            ValueKind::List(_, length) => length.clone(),
            ValueKind::Tuple(parts) => Interval::point(parts.len()),
            _ => Interval::point(1),
        }
    }

    pub(super) fn item(&self) -> ValueKind {
        if let ValueKind::List(item, _) = self { (**item).clone() } else { self.clone() }
    }

    /// The one kind that serves for both.
    pub(super) fn join(&self, other: &ValueKind) -> Option<ValueKind> {
        Some(match (self, other) {
            (ValueKind::List(_, empty), ValueKind::List(item, length))
            | (ValueKind::List(item, length), ValueKind::List(_, empty))
                if empty.all_at_most(0) =>
            {
                ValueKind::List(item.clone(), length.hull(empty))
            }
            (ValueKind::List(a, first), ValueKind::List(b, second)) => {
                ValueKind::List(Box::new(a.join(b)?), first.hull(second))
            }
            (ValueKind::Tuple(a), ValueKind::Tuple(b)) if a.len() == b.len() => {
                ValueKind::Tuple(a.iter().zip(b).map(|(a, b)| a.join(b)).collect::<Option<_>>()?)
            }
            _ if self == other => self.clone(),
            (ValueKind::Int(_) | ValueKind::Bool, ValueKind::Int(_) | ValueKind::Bool) => {
                ValueKind::Int(self.range().hull(&other.range()))
            }
            _ => return None,
        })
    }
}

impl Snippet {
    pub(super) fn new(text: impl Into<String>, kind: ValueKind, level: u8) -> Snippet {
        Snippet { text: text.into(), kind, level, is_place: false }
    }

    pub(super) fn place(text: impl Into<String>, kind: ValueKind) -> Snippet {
        Snippet { is_place: true, ..Snippet::new(text, kind, 0) }
    }

    /// The text, in brackets if it binds more loosely than `level`.
    pub(super) fn operand(&self, level: u8) -> String {
        if self.level > level { format!("({})", self.text) } else { self.text.clone() }
    }

    /// A bare literal is a 32-bit number in C++ and Rust, unless it meets an `Int`.
    pub(super) fn typed(self, language: Language) -> Snippet {
        match language {
            _ if self.text.trim_end_matches("LL").parse::<i64>().is_err() => self,
            Language::Cpp => Snippet::new(format!("Int({})", self.text), self.kind, 0),
            Language::Python => self,
            Language::Rust => Snippet::new(format!("({} as Int)", self.text), self.kind, 0),
        }
    }

    pub(super) fn is_copied(&self) -> bool {
        matches!(self.kind, ValueKind::Int(_) | ValueKind::Bool)
    }

    pub(super) fn owned(&self, language: Language) -> String {
        match language {
            Language::Rust if self.is_place && !self.is_copied() => {
                format!(
                    "{}.{}()",
                    self.text,
                    if let ValueKind::List(..) = self.kind { "to_vec" } else { "clone" }
                )
            }
            _ => self.text.clone(),
        }
    }

    /// As an argument that is only read.
    pub(super) fn lent(&self, language: Language) -> String {
        if language == Language::Rust && !self.is_copied() {
            format!("&{}", self.operand(0))
        } else {
            self.text.clone()
        }
    }
}
