//! The expressions that the learner builds, and how each is written in the rule language and in words.

use std::sync::Arc;

/// How tightly an expression binds, as in the language.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binding {
    Conditional,
    Or,
    And,
    Comparison,
    Xor,
    Sum,
    Product,
    /// It can stand without its square brackets as a function's only argument.
    Comprehension,
    Tight,
}

/// How an operation is written. In `code`, `{0}` is the first operand as it stands, `<0>` is the same
/// in brackets where it needs them, and `{*}` is a function's only
/// argument. `$x`, `$y` and `$i` are the variables of a loop.
#[derive(Clone, Copy)]
pub(super) struct Notation {
    pub(super) code: &'static str,
    pub(super) words: &'static str,
    pub(super) binding: Binding,
}

pub(super) const fn notation(
    code: &'static str,
    words: &'static str,
    binding: Binding,
) -> Notation {
    Notation { code, words, binding }
}

pub(super) enum Node {
    Name(String),
    Constant(i32),
    Operation(Notation, Vec<Term>),
    /// It has no value if its first operand is an empty list, and is then taken to be 0.
    Partial(Notation, Vec<Term>),
}

#[derive(Clone)]
pub(super) struct Term {
    pub(super) node: Arc<Node>,
    /// Of two terms that behave alike, the cheaper is kept.
    pub(super) cost: u32,
    /// For a list: whether it may be empty even if the heap's lists are not.
    pub(super) may_be_empty: bool,
}

/// Writes terms for one game.
pub(super) struct Printer {
    /// What `$x`, `$y` and `$i` stand for.
    pub(super) variables: [String; 3],
    /// Whether a heap's own list may be taken to have an item.
    pub(super) assumes_items: bool,
}

impl Notation {
    /// Whether an operand that binds so tightly needs brackets, given the operators beside its mark.
    fn needs_brackets(&self, mark: &str, binding: Binding) -> bool {
        let Some((before, after)) = self.code.split_once(mark) else { return false };
        let products = [" % ", " // ", " * "];
        match () {
            () if products.iter().any(|it| before.ends_with(it)) || after.starts_with('[') => {
                binding <= Binding::Product
            }
            () if products.iter().any(|it| after.starts_with(it)) => binding < Binding::Product,
            () if self.binding >= Binding::Comprehension => binding <= Binding::Comparison,
            // A chain of `and`, or of `or`, needs none.
            () if matches!(binding, Binding::And | Binding::Or) => binding < self.binding,
            () => binding <= self.binding || (binding == Binding::Xor && after.starts_with(" + ")),
        }
    }
}

impl Term {
    fn of(node: Node, cost: u32) -> Term {
        Term { node: Arc::new(node), cost, may_be_empty: false }
    }

    pub(super) fn name(name: &str) -> Term {
        Term::of(Node::Name(name.to_owned()), 0)
    }

    pub(super) fn constant(constant: i32, cost: u32) -> Term {
        Term::of(Node::Constant(constant), cost)
    }

    pub(super) fn new(notation: Notation, cost: u32, operands: &[&Term]) -> Term {
        let cost = cost + operands.iter().map(|it| it.cost).sum::<u32>();
        let may_be_empty = operands.iter().any(|it| it.may_be_empty);
        let operands = operands.iter().map(|&it| it.clone()).collect();
        Term { may_be_empty, ..Term::of(Node::Operation(notation, operands), cost) }
    }

    pub(super) fn partial(notation: Notation, cost: u32, list: &Term) -> Term {
        Term::of(Node::Partial(notation, vec![list.clone()]), cost + list.cost)
    }

    pub(super) fn as_constant(&self) -> Option<i32> {
        if let Node::Constant(constant) = *self.node { Some(constant) } else { None }
    }
}

impl Printer {
    fn binding(&self, term: &Term) -> Binding {
        match &*term.node {
            Node::Constant(..0) => Binding::Sum,
            Node::Name(_) | Node::Constant(_) => Binding::Tight,
            Node::Partial(_, list) if self.is_guarded(&list[0]) => Binding::Conditional,
            Node::Operation(notation, _) | Node::Partial(notation, _) => notation.binding,
        }
    }

    fn is_guarded(&self, list: &Term) -> bool {
        list.may_be_empty || !self.assumes_items
    }

    pub(super) fn code(&self, term: &Term) -> String {
        let (notation, operands) = match &*term.node {
            Node::Name(name) => return name.clone(),
            Node::Constant(constant) => return constant.to_string(),
            Node::Operation(notation, operands) | Node::Partial(notation, operands) => {
                (notation, operands)
            }
        };
        let mut code = notation.code.to_owned();
        for (mark, name) in ["$x", "$y", "$i"].iter().zip(&self.variables) {
            code = code.replace(mark, name);
        }
        for (place, operand) in operands.iter().enumerate() {
            let (plain, binding) = (self.code(operand), self.binding(operand));
            let mark = format!("<{place}>");
            let bracketed = if notation.needs_brackets(&mark, binding) {
                format!("({plain})")
            } else {
                plain.clone()
            };
            let alone =
                if binding == Binding::Comprehension { &plain[1..plain.len() - 1] } else { &plain };
            code = code.replace(&mark, &bracketed).replace("{*}", alone);
            code = code.replace(&format!("{{{place}}}"), &plain);
        }
        match &*term.node {
            Node::Partial(_, list) if self.is_guarded(&list[0]) => {
                format!("{code} if {} else 0", self.code(&list[0]))
            }
            _ => code,
        }
    }

    pub(super) fn words(&self, term: &Term) -> String {
        match &*term.node {
            Node::Name(_) | Node::Constant(_) => self.code(term),
            Node::Operation(notation, operands) | Node::Partial(notation, operands) => {
                let fill = |words: String, (place, operand)| {
                    words.replace(&format!("{{{place}}}"), &self.words(operand))
                };
                operands.iter().enumerate().fold(notation.words.to_owned(), fill)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::folds::{MINUS, PLUS, TESTS};
    use super::*;

    #[test]
    fn an_operand_is_bracketed_by_the_operator_beside_it() {
        let (a, k, one) = (Term::name("a"), Term::name("k"), Term::constant(1, 0));
        let operands = [Term::new(MINUS, 0, &[&a, &k]), Term::new(PLUS, 0, &[&k, &one])];
        let printer = Printer { variables: Default::default(), assumes_items: true };
        let code = |test: usize| {
            printer.code(&Term::new(TESTS[test].notations[0], 0, &operands.each_ref()))
        };
        assert_eq!(
            [0, 1, 7].map(code),
            ["a - k == 0", "(a - k) % 2 == 0", "(a - k) % (k + 1) == 0"]
        );
    }
}
