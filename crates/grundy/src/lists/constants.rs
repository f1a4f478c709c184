//! The numbers that a game's rules mention.
//!
//! Small examples never meet a large constant, so they say nothing of what happens at it. It becomes
//! a parameter instead, which takes small values in the examples and its own in the law.

use std::sync::Arc;

use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_base::source::Span;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::typed::{Clause, Depth, Expr, Frame, Library, Machine, Node, Param, Program};

/// Search can label heaps whose items, or whose lengths, go beyond a constant up to this.
pub(super) const LARGEST_SMALL: i64 = 24;
const MAX_LARGE: usize = 2;

pub(super) struct Constants {
    /// The rules, with a parameter after their own for each large constant.
    pub(super) program: Arc<Program>,
    pub(super) large: Vec<Int>,
    /// Those from 2 on, in ascending order.
    pub(super) small: Vec<i32>,
}

/// The value of arithmetic on constants.
fn value_of(expr: &Expr, meter: &Meter) -> Option<Int> {
    if expr.any(&mut |expr| !matches!(expr.node, Node::Int(_) | Node::Op(..))) {
        return None;
    }
    let library = Library::default();
    meter
        .slice(MILLISECOND, || {
            Machine::new(&library, &mut Frame::new(&library, vec![]), meter).int(expr)
        })
        .ok()
}

impl Constants {
    pub(super) fn of(written: &Arc<Program>, meter: &Meter) -> Fallible<Constants> {
        let mut constants = Constants { program: written.clone(), large: vec![], small: vec![] };
        let mut program = Program::clone(written);
        let mut change = |expr: &mut Expr| *expr = constants.generalised(expr, meter);
        for rule in &mut program.moves {
            for Clause::For(_, expr) | Clause::Unpack(_, expr) | Clause::If(expr) in
                &mut rule.clauses
            {
                change(expr);
            }
            [&mut rule.result].into_iter().chain(&mut rule.gain).for_each(&mut change);
        }
        let conditions = program.endings.iter_mut().map(|ending| &mut ending.condition);
        conditions.chain(&mut program.score).chain(&mut program.turn).for_each(&mut change);
        // A `let` that only the judge section or `require` uses does not change how a heap is played.
        let mut is_played = vec![false; program.library.functions.len()];
        let moves = written
            .moves
            .iter()
            .flat_map(|it| it.clauses.iter().map(Clause::expr).chain([&it.result]).chain(&it.gain));
        let mut pending: Vec<&Expr> = moves
            .chain(written.endings.iter().map(|it| &it.condition))
            .chain(&written.score)
            .chain(&written.turn)
            .collect();
        while let Some(expr) = pending.pop() {
            pending.extend(expr.children());
            if let Node::Call(function, _) = expr.node
                && !std::mem::replace(&mut is_played[function], true)
            {
                pending.push(&written.library.functions[function].body);
                change(&mut program.library.functions[function].body);
            }
        }
        if constants.large.len() > MAX_LARGE {
            return decline(
                "the rules have too many large constants for small examples to tell their effect",
            );
        }
        let param = |place| Param {
            name: Constants::name(place),
            depth: Depth::Number,
            default: None,
            span: Span::default(),
        };
        program.library.params.extend((0..constants.large.len()).map(param));
        constants.small.sort_unstable();
        constants.small.dedup();
        Ok(Constants { program: Arc::new(program), ..constants })
    }

    /// No name of a user's looks like this by chance.
    fn name(place: usize) -> String {
        format!("large_constant_{place}_")
    }

    fn generalised(&mut self, expr: &Expr, meter: &Meter) -> Expr {
        match value_of(expr, meter) {
            Some(value) if value > LARGEST_SMALL => {
                let place = self.large.iter().take_while(|known| **known != value).count();
                self.large.extend((place == self.large.len()).then_some(value));
                Expr::from(Node::Param(self.program.library.params.len() + place)).at(expr.span)
            }
            Some(value) => {
                self.small.extend(value.to_i64().filter(|it| *it > 1).map(|it| it as i32));
                expr.clone()
            }
            None => expr.map(|child| self.generalised(child, meter)),
        }
    }

    /// A text with each large constant in its parameter's place.
    pub(super) fn written_in(&self, text: &str) -> String {
        let write = |text: String, (place, value): (usize, &Int)| {
            let (name, next) = (Constants::name(place), (value + 1).to_string());
            let text = text
                .replace(&format!("({name} + 1)"), &next)
                .replace(&format!("{name} plus 1"), &next);
            text.replace(&name, &value.to_string())
        };
        self.large.iter().enumerate().fold(text.to_owned(), write)
    }
}
