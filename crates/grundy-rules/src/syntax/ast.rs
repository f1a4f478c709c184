//! The tree as it was written.

use super::code::Code;
use grundy_base::int::Int;
use grundy_base::source::Span;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Term {
    pub form: TermKind,
    pub span: Span,
    pub height: usize,
}

#[derive(Debug)]
pub enum TermKind {
    Number(Int),
    Truth(bool),
    Text(String),
    Name(String),
    Tuple(Vec<Term>),
    List(Vec<Term>),
    Comprehension(Box<Term>, Vec<Clause>),
    Negate(Box<Term>),
    Not(Box<Term>),
    Binary(Operator, Box<[Term; 2]>),
    Chain(Box<Term>, Vec<(Comparison, Term)>),
    /// The condition, then the two branches.
    Conditional(Box<[Term; 3]>),
    Call(Name, Vec<Term>),
    Index(Box<[Term; 2]>),
    /// The list, then its start, stop and step.
    Slice(Box<Term>, Box<[Option<Term>; 3]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    To,
    BitOr,
    Xor,
    BitAnd,
    Shl,
    Shr,
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    In,
    NotIn,
}

#[derive(Debug)]
pub enum Clause {
    For(Vec<Name>, Term),
    If(Term),
}

impl Clause {
    pub fn term(&self) -> &Term {
        let (Clause::For(_, term) | Clause::If(term)) = self;
        term
    }
}

impl Term {
    pub fn new(form: TermKind, span: Span) -> Term {
        let tallest =
            |terms: &mut dyn Iterator<Item = &Term>| terms.map(|t| t.height).max().unwrap_or(0);
        let below = match &form {
            TermKind::Number(_) | TermKind::Truth(_) | TermKind::Text(_) | TermKind::Name(_) => 0,
            TermKind::Tuple(items) | TermKind::List(items) | TermKind::Call(_, items) => {
                tallest(&mut items.iter())
            }
            TermKind::Negate(inner) | TermKind::Not(inner) => inner.height,
            TermKind::Binary(_, pair) | TermKind::Index(pair) => tallest(&mut pair.iter()),
            TermKind::Conditional(parts) => tallest(&mut parts.iter()),
            TermKind::Slice(list, ends) => list.height.max(tallest(&mut ends.iter().flatten())),
            // Each link and each clause nests inside the one before it.
            TermKind::Chain(first, rest) => {
                2 * rest.len() + first.height.max(tallest(&mut rest.iter().map(|link| &link.1)))
            }
            TermKind::Comprehension(item, clauses) => {
                clauses.len() + item.height.max(tallest(&mut clauses.iter().map(Clause::term)))
            }
        };
        Term { form, span, height: below + 1 }
    }
}

/// A parameter or a field of a heap.
#[derive(Debug)]
pub struct Declaration {
    pub name: Name,
    pub depth: crate::typed::Depth,
    pub default: Option<Term>,
}

#[derive(Debug)]
pub struct Definition {
    pub name: Name,
    pub arguments: Option<Vec<Name>>,
    pub body: Term,
}

#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub length: Option<Term>,
    pub domain: Domain,
}

#[derive(Debug)]
pub enum Domain {
    Numbers(Term),
    Letters(String),
}

#[derive(Debug)]
pub enum Cases {
    Counted(Field),
    Times(Term),
    UntilEnd,
    Until(Term),
}

#[derive(Debug)]
pub enum Ending {
    MoverWins,
    MoverLoses,
    PlayerWins(Name),
    Draw,
    /// `end if`: the score decides.
    Scored,
}

#[derive(Debug)]
pub struct Statement {
    pub line: Line,
    pub span: Span,
}

#[derive(Debug)]
pub enum Line {
    Title(String),
    Players(Name, Name),
    Play { misere: bool },
    Params(Vec<Declaration>),
    Heap(Vec<Declaration>),
    Let(std::sync::Arc<Definition>),
    Require(Term),
    Move { player: Option<Name>, result: Term, gain: Option<Term>, clauses: Vec<Clause> },
    Score(Term),
    Turn(Term),
    End(Ending, Term),
    Code(Code),
    Read { times: Option<Term>, fields: Vec<Field> },
    Cases(Cases),
    Set(Name, Term),
    Print(Vec<Term>, Vec<Clause>),
    PrintOneOf(Vec<Term>, Vec<Clause>),
}
