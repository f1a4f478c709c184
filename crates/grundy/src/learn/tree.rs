//! The expressions that the learner builds, and the one place where they become text.
//!
//! Nothing trusts a tree. A formula is printed, and what is checked is what that text says.

use std::fmt;
use std::rc::Rc;

use grundy_rules::syntax::ast::{Comparison, Operator};

/// It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Tree {
    Number(i64),
    Truth(bool),
    Name(Rc<str>),
    List(Rc<[i64]>),
    Call(&'static str, Rc<[Tree]>),
    Negate(Rc<Tree>),
    Binary(Operator, Rc<[Tree; 2]>),
    Compare(Comparison, Rc<[Tree; 2]>),
    /// A list, then a place in it.
    Index(Rc<[Tree; 2]>),
    /// The condition, then the two branches.
    Conditional(Rc<[Tree; 3]>),
}

/// How tightly the root of an expression binds, from the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Conditional,
    Or,
    And,
    Comparison,
    To,
    BitOr,
    Xor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Prefix,
    Power,
    Atom,
}

fn spelling(operator: Operator) -> (&'static str, Precedence) {
    match operator {
        Operator::Or => ("or", Precedence::Or),
        Operator::And => ("and", Precedence::And),
        Operator::To => ("to", Precedence::To),
        Operator::BitOr => ("|", Precedence::BitOr),
        Operator::Xor => ("xor", Precedence::Xor),
        Operator::BitAnd => ("&", Precedence::BitAnd),
        Operator::Shl => ("<<", Precedence::Shift),
        Operator::Shr => (">>", Precedence::Shift),
        Operator::Add => ("+", Precedence::Sum),
        Operator::Sub => ("-", Precedence::Sum),
        Operator::Mul => ("*", Precedence::Product),
        Operator::Div => ("//", Precedence::Product),
        Operator::Mod => ("%", Precedence::Product),
        Operator::Pow => ("**", Precedence::Power),
    }
}

fn relation(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Less => "<",
        Comparison::AtMost => "<=",
        Comparison::Greater => ">",
        Comparison::AtLeast => ">=",
        Comparison::Equal => "==",
        Comparison::Unequal => "!=",
        Comparison::In => "in",
        Comparison::NotIn => "not in",
    }
}

impl Tree {
    pub(super) fn call(function: &'static str, arguments: impl IntoIterator<Item = Tree>) -> Tree {
        Tree::Call(function, arguments.into_iter().collect())
    }

    pub(super) fn binary(self, operator: Operator, right: Tree) -> Tree {
        Tree::Binary(operator, Rc::new([self, right]))
    }

    pub(super) fn compare(self, comparison: Comparison, right: Tree) -> Tree {
        Tree::Compare(comparison, Rc::new([self, right]))
    }

    /// The operands from left to right; `None` if there are none.
    pub(super) fn join(
        operator: Operator,
        operands: impl IntoIterator<Item = Tree>,
    ) -> Option<Tree> {
        operands.into_iter().reduce(|left, right| left.binary(operator, right))
    }

    pub(super) fn plus(self, amount: i64) -> Tree {
        match amount {
            0 => self,
            ..0 => self.binary(Operator::Sub, Tree::Number(-amount)),
            _ => self.binary(Operator::Add, Tree::Number(amount)),
        }
    }

    /// The same tree, with an expression in place of each name that has one.
    pub(super) fn with_names(&self, meaning: &impl Fn(&str) -> Option<Tree>) -> Tree {
        let operand = |place: usize| self.operands()[place].with_names(meaning);
        match self {
            Tree::Name(name) => meaning(name).unwrap_or_else(|| self.clone()),
            Tree::Number(_) | Tree::Truth(_) | Tree::List(_) => self.clone(),
            Tree::Call(function, arguments) => {
                Tree::call(function, (0..arguments.len()).map(operand))
            }
            Tree::Negate(_) => Tree::Negate(operand(0).into()),
            Tree::Binary(operator, _) => operand(0).binary(*operator, operand(1)),
            Tree::Compare(comparison, _) => operand(0).compare(*comparison, operand(1)),
            Tree::Index(_) => Tree::Index([0, 1].map(operand).into()),
            Tree::Conditional(_) => Tree::Conditional([0, 1, 2].map(operand).into()),
        }
    }

    fn precedence(&self) -> Precedence {
        match self {
            Tree::Conditional(_) => Precedence::Conditional,
            Tree::Compare(..) => Precedence::Comparison,
            Tree::Binary(operator, _) => spelling(*operator).1,
            Tree::Negate(_) | Tree::Number(..0) => Precedence::Prefix,
            _ => Precedence::Atom,
        }
    }

    fn operands(&self) -> &[Tree] {
        match self {
            Tree::Number(_) | Tree::Truth(_) | Tree::Name(_) | Tree::List(_) => &[],
            Tree::Call(_, arguments) => arguments,
            Tree::Negate(inner) => std::slice::from_ref(inner),
            Tree::Binary(_, both) | Tree::Compare(_, both) | Tree::Index(both) => &both[..],
            Tree::Conditional(parts) => &parts[..],
        }
    }

    /// Whether an operand is printed in brackets. Besides those that the grammar needs, there are
    /// some where few readers know the precedence: around `and` in `or`, and beside bit operations.
    fn brackets(&self, place: usize) -> bool {
        let (outer, inner) = (self.precedence(), self.operands()[place].precedence());
        match (self, outer) {
            (Tree::Conditional(_), _) if place == 2 => false,
            (Tree::Call(..), _) => false,
            (Tree::Index(_), _) => place == 0 && inner < outer,
            (_, Precedence::Conditional | Precedence::Comparison | Precedence::Power) => {
                inner <= outer
            }
            _ if inner == outer => place == 1 || outer == Precedence::Prefix,
            (_, Precedence::Or) => inner <= Precedence::And,
            (_, Precedence::BitOr | Precedence::Xor | Precedence::BitAnd | Precedence::Shift) => {
                inner <= Precedence::Sum
            }
            _ => inner < outer,
        }
    }

    /// What it costs a reader: its operations and its pairs of brackets, the rarer operations double.
    pub(super) fn cost(&self) -> usize {
        let own = match self {
            Tree::Number(0..) | Tree::Truth(_) | Tree::Name(_) => 0,
            Tree::Binary(Operator::Div | Operator::Xor, _) => 2,
            _ => 1,
        };
        let operands = self.operands().iter().enumerate();
        own + operands
            .map(|(place, it)| it.cost() + usize::from(self.brackets(place)))
            .sum::<usize>()
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operand = |place: usize| match &self.operands()[place] {
            operand if self.brackets(place) => format!("({operand})"),
            operand => operand.to_string(),
        };
        match self {
            Tree::Number(number) => write!(f, "{number}"),
            Tree::Truth(truth) => write!(f, "{truth}"),
            Tree::Name(name) => write!(f, "{name}"),
            Tree::List(items) => write!(f, "{items:?}"),
            Tree::Call(function, arguments) => {
                let arguments: Vec<String> = (0..arguments.len()).map(operand).collect();
                write!(f, "{function}({})", arguments.join(", "))
            }
            Tree::Negate(_) => write!(f, "-{}", operand(0)),
            Tree::Binary(operator, _) => {
                write!(f, "{} {} {}", operand(0), spelling(*operator).0, operand(1))
            }
            Tree::Compare(comparison, _) => {
                write!(f, "{} {} {}", operand(0), relation(*comparison), operand(1))
            }
            Tree::Index(_) => write!(f, "{}[{}]", operand(0), operand(1)),
            Tree::Conditional(_) => {
                write!(f, "{} if {} else {}", operand(1), operand(0), operand(2))
            }
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use fastrand::Rng;

    use super::*;
    use grundy_base::budget::{Budget, Meter};
    use grundy_base::int::Int;
    use grundy_base::source::Source;
    use grundy_rules::syntax::ast::{Term, TermKind};
    use grundy_rules::syntax::parse_argument;
    use grundy_rules::typed::{Checker, Frame, Machine, Value};

    /// What the text says at each of some heaps, for the numbers `names`.
    pub(in crate::learn) fn values_of(text: &str, names: &[&str], heaps: &[Vec<i64>]) -> Vec<Int> {
        let (mut checker, meter) = (Checker::default(), Meter::new(&Budget::default()));
        let slots: Vec<_> = names.iter().map(|name| checker.variable(name)).collect();
        let expr = checker.number(&parse_argument(&Source::argument(text)).unwrap()).unwrap();
        let mut frame = Frame::new(&checker.library, vec![]);
        let mut machine = Machine::new(&checker.library, &mut frame, &meter);
        let value = |heap: &Vec<i64>| {
            (slots.iter().zip(heap))
                .for_each(|(&slot, &it)| machine.set(slot, Value::Int(it.into())));
            machine.int(&expr).unwrap()
        };
        heaps.iter().map(value).collect()
    }

    fn random_tree(random: &mut Rng, depth: u32) -> Tree {
        use Comparison::*;
        use Operator::*;
        let operator = random
            .choice([Or, And, To, BitOr, Xor, BitAnd, Shl, Shr, Add, Sub, Mul, Div, Mod, Pow]);
        let comparison = random.choice([Less, AtMost, Greater, AtLeast, Equal, Unequal, In, NotIn]);
        let (kind, number) = (random.u32(..if depth == 0 { 4 } else { 20 }), random.i64(-3..9));
        let mut operand = || random_tree(random, depth - 1);
        match kind {
            0 => Tree::Number(number),
            1 => Tree::Name("n".into()),
            2 => Tree::Truth(number > 2),
            3 => Tree::List([number, 1].into()),
            4 => Tree::call("min", [operand(), operand(), operand()]),
            5 | 6 => Tree::Negate(operand().binary(operator.unwrap(), operand()).into()),
            7 => Tree::Index([operand(), operand()].into()),
            8 | 9 => Tree::Conditional([operand(), operand(), operand()].into()),
            10..13 => operand().compare(comparison.unwrap(), operand()),
            _ => operand().binary(operator.unwrap(), operand()),
        }
    }

    fn tree_of(term: &Term) -> Tree {
        let number =
            |term| if let Tree::Number(number) = tree_of(term) { number } else { panic!() };
        match &term.form {
            TermKind::Number(number) => Tree::Number(number.to_i64().unwrap()),
            TermKind::Truth(truth) => Tree::Truth(*truth),
            TermKind::Name(name) => Tree::Name(name.as_str().into()),
            TermKind::List(items) => Tree::List(items.iter().map(number).collect()),
            TermKind::Call(_, arguments) => Tree::call("min", arguments.iter().map(tree_of)),
            TermKind::Negate(inner) => match tree_of(inner) {
                Tree::Number(number) => Tree::Number(-number),
                inner => Tree::Negate(inner.into()),
            },
            TermKind::Binary(operator, both) => {
                Tree::Binary(*operator, both.each_ref().map(tree_of).into())
            }
            TermKind::Chain(first, links) if let [(comparison, second)] = &links[..] => {
                tree_of(first).compare(*comparison, tree_of(second))
            }
            TermKind::Index(both) => Tree::Index(both.each_ref().map(tree_of).into()),
            TermKind::Conditional(parts) => Tree::Conditional(parts.each_ref().map(tree_of).into()),
            other => panic!("no tree is printed as {other:?}"),
        }
    }

    #[test]
    fn a_printed_tree_is_parsed_as_that_tree() {
        let mut random = Rng::with_seed(1);
        for _ in 0..5000 {
            let tree = random_tree(&mut random, 3);
            let parsed = parse_argument(&Source::argument(&tree.to_string())).unwrap();
            assert_eq!(tree_of(&parsed), tree, "{tree}");
        }
    }
}
