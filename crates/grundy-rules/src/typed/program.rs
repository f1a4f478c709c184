//! A checked rule file.

use super::{Checker, Clause, Depth, Expr, Fields, Machine, Player, Slot, Value};
use grundy_base::source::{Source, Span};
use grundy_base::stop::{Fallible, Fault};

/// What expressions refer to by number.
#[derive(Clone, Debug, Default)]
pub struct Library {
    pub params: Vec<Param>,
    pub functions: Vec<Function>,
    pub slots: usize,
    /// The deepest that evaluation can recurse.
    pub height: usize,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub depth: Depth,
    pub default: Option<Expr>,
    pub span: Span,
}

/// A `let`, for one choice of argument types.
#[derive(Clone, Debug)]
pub struct Function {
    pub arguments: Vec<Slot>,
    pub body: Expr,
    /// It takes no arguments and reads no heap, so its value can be kept.
    pub is_constant: bool,
}

#[derive(Clone, Debug)]
pub struct Move {
    /// `None` if both players have it.
    pub player: Option<Player>,
    pub clauses: Vec<Clause>,
    /// Always a list of heaps.
    pub result: Expr,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Victor {
    Mover,
    Opponent,
    Player(Player),
}

impl Victor {
    pub fn is(self, mover: Player) -> bool {
        match self {
            Victor::Mover => true,
            Victor::Opponent => false,
            Victor::Player(player) => player == mover,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Ending {
    pub condition: Expr,
    pub victor: Victor,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub target: Target,
    pub length: Length,
    pub domain: Domain,
}

#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Holds the field, or in `read n times` its item on the current line.
    pub slot: Slot,
    pub param: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Length {
    Single,
    Exactly(Expr),
    Among(Expr),
}

#[derive(Clone, Debug)]
pub enum Domain {
    Numbers(Expr),
    Letters(Vec<char>),
}

#[derive(Clone, Debug)]
pub enum Repeat {
    Times(Expr),
    UntilEnd,
    /// Until the next `read` line meets its `until`.
    UntilSentinel,
}

/// A statement of the judge section.
#[derive(Clone, Debug)]
pub enum Step {
    Read {
        times: Option<Expr>,
        fields: Vec<Field>,
        until: Option<Expr>,
    },
    Cases {
        repeat: Repeat,
        counter: Slot,
    },
    /// A `let` is reached again, so its kept value is stale.
    Forget(usize),
    Require(Expr),
    /// Each item is a text.
    Print {
        items: Vec<Expr>,
        clauses: Vec<Clause>,
    },
}

#[derive(Clone, Debug)]
pub struct Program {
    pub source: Source,
    pub title: Option<String>,
    pub players: [String; 2],
    pub misere: bool,
    pub fields: Fields,
    /// Conditions on the parameters alone.
    pub premises: Vec<Expr>,
    pub requires: Vec<Expr>,
    pub endings: Vec<Ending>,
    pub moves: Vec<Move>,
    pub judge: Vec<Step>,
    pub library: Library,
    /// The names in scope after the rules, from which `eval` carries on.
    pub scope: Checker,
}

impl Field {
    pub fn assign(&self, value: Value, machine: &mut Machine) {
        if let Some(param) = self.target.param {
            machine.frame.set_param(param, value.clone());
        }
        machine.set(self.target.slot, value);
    }
}

impl Program {
    pub fn demand_judge(&self) -> Fallible<()> {
        let help = "end them with lines such as `read n in 1 to 100` and `print winner(n)`";
        if self.judge.is_empty() {
            Err(Fault::new("these rules have no judge section").help(help).into())
        } else {
            Ok(())
        }
    }

    pub fn is_partisan(&self) -> bool {
        self.moves.iter().any(|rule| rule.player.is_some())
            || self.endings.iter().any(|ending| matches!(ending.victor, Victor::Player(_)))
    }
}
