//! An expression in the target language, with what is known of its value.

use super::Language;
use grundy_base::int::Int;
use grundy_rules::lower::Interval;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Int(Interval),
    Bool,
    Text,
    /// Its items, and its length.
    List(Box<Kind>, Interval),
    /// A tuple of two that are not alike. Any other tuple is a list.
    Pair(Box<Kind>, Box<Kind>),
}

#[derive(Clone, Debug)]
pub(super) struct Code {
    pub(super) text: String,
    pub(super) kind: Kind,
    /// How loosely it binds: an atom, a product, a sum, a comparison, `and`, `or`, or anything else.
    pub(super) level: u8,
    /// Whether it names something that is stored, which Rust must copy before moving.
    pub(super) is_place: bool,
}

impl Kind {
    pub(super) fn list(item: Kind, most: impl Into<Int>) -> Kind {
        Kind::List(Box::new(item), Interval::between(0, most))
    }

    /// The range of a number, or of the numbers in a list.
    pub(super) fn range(&self) -> Interval {
        match self {
            Kind::Int(range) => range.clone(),
            Kind::List(item, _) => item.range(),
            _ => Interval::of_truth(None),
        }
    }

    pub(super) fn length(&self) -> Interval {
        if let Kind::List(_, length) = self { length.clone() } else { Interval::point(2) }
    }

    pub(super) fn item(&self) -> Kind {
        if let Kind::List(item, _) = self { (**item).clone() } else { self.clone() }
    }

    /// The one kind that serves for both.
    pub(super) fn join(&self, other: &Kind) -> Option<Kind> {
        Some(match (self, other) {
            (Kind::List(_, empty), Kind::List(item, length))
            | (Kind::List(item, length), Kind::List(_, empty))
                if empty.all_at_most(0) =>
            {
                Kind::List(item.clone(), length.hull(empty))
            }
            (Kind::List(a, first), Kind::List(b, second)) => {
                Kind::List(Box::new(a.join(b)?), first.hull(second))
            }
            (Kind::Pair(a, b), Kind::Pair(c, d)) => {
                Kind::Pair(Box::new(a.join(c)?), Box::new(b.join(d)?))
            }
            _ if self == other => self.clone(),
            (Kind::Int(_) | Kind::Bool, Kind::Int(_) | Kind::Bool) => {
                Kind::Int(self.range().hull(&other.range()))
            }
            _ => return None,
        })
    }
}

impl Code {
    pub(super) fn new(text: impl Into<String>, kind: Kind, level: u8) -> Code {
        Code { text: text.into(), kind, level, is_place: false }
    }

    pub(super) fn place(text: impl Into<String>, kind: Kind) -> Code {
        Code { is_place: true, ..Code::new(text, kind, 0) }
    }

    /// The text, in brackets if it binds more loosely than `level`.
    pub(super) fn operand(&self, level: u8) -> String {
        if self.level > level { format!("({})", self.text) } else { self.text.clone() }
    }

    fn is_copied(&self) -> bool {
        matches!(self.kind, Kind::Int(_) | Kind::Bool)
    }

    pub(super) fn owned(&self, language: Language) -> String {
        match language {
            Language::Rust if self.is_place && !self.is_copied() => {
                format!(
                    "{}.{}()",
                    self.text,
                    if let Kind::List(..) = self.kind { "to_vec" } else { "clone" }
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
