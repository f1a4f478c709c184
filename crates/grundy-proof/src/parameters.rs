//! Parameters are numbers of the heap that no move changes. A law of that game is one for all of their values.

use std::sync::Arc;

use crate::lists::{changed_move, renamed};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::typed::{Checker, Clause, Depth, Expr, ListOp, Node, Op, Program, Slot, Value};

/// What becomes of one parameter.
#[derive(Clone, Debug)]
pub enum Role {
    Given(Value),
    /// It has its default, which may read the open ones.
    Default,
    /// It ranges over the natural numbers from this one on.
    Open(Int),
}

/// Defaults may be made of other defaults, and so grow quickly when they are written out.
const MAX_DEFAULT: usize = 2000;

/// A move's result, in which each heap has these numbers after its own.
fn with_numbers(result: &Expr, arity: usize, more: &[Expr], spare: Slot) -> Expr {
    fn longer(heap: &Expr, arity: usize, more: &[Expr]) -> Expr {
        let longer = match &heap.node {
            _ if arity == 1 => {
                Expr::list(ListOp::Literal, [std::slice::from_ref(heap), more].concat())
            }
            Node::List(ListOp::Literal, numbers) => {
                Expr::list(ListOp::Literal, [numbers, more].concat())
            }
            Node::If(parts) => {
                let [yes, no] = [1, 2].map(|branch| longer(&parts[branch], arity, more));
                Node::If(vec![parts[0].clone(), yes, no]).into()
            }
            _ => Expr::list(ListOp::Concat, [heap.clone(), Expr::list(ListOp::Literal, more)]),
        };
        longer.at(heap.span)
    }
    let inside = |list: &Expr| with_numbers(list, arity, more, spare);
    let node = match &result.node {
        Node::List(ListOp::Literal, _) => return result.map(|heap| longer(heap, arity, more)),
        Node::List(ListOp::Concat, _) => return result.map(inside),
        Node::List(ListOp::Repeat, both) => {
            Node::List(ListOp::Repeat, vec![inside(&both[0]), both[1].clone()])
        }
        Node::If(parts) => Node::If(vec![parts[0].clone(), inside(&parts[1]), inside(&parts[2])]),
        _ => {
            let each = vec![Clause::For(spare, result.clone())];
            Node::Comprehension(each, longer(&Expr::var(spare), arity, more).into())
        }
    };
    Expr { node, span: result.span }
}

fn with_params(expr: &Expr, params: &[Expr]) -> Expr {
    match expr.node {
        Node::Param(index) => params[index].clone().at(expr.span),
        _ => expr.map(|child| with_params(child, params)),
    }
}

/// Rules without parameters, whose heap has the open ones after its own numbers. All must be given
/// for a heap. There is a role for each parameter.
pub fn with_parameters_in_heap(program: &Program, roles: &[Role]) -> Fallible<Arc<Program>> {
    let (arity, declared) = (program.fields.len(), &program.library.params);
    let open = || declared.iter().zip(roles).filter(|(_, role)| matches!(role, Role::Open(_)));
    if program.fields.has_lists() || !program.is_win_or_lose() || roles.len() != declared.len() {
        return decline("the heap has lists, or the game has scores, draws or turns of its own");
    }
    if open().any(|(param, _)| param.depth != Depth::Number) {
        return decline("a parameter without a value is a list");
    }
    let count = open().count();
    let name = |slot: Slot| if slot < arity { slot } else { slot + count };
    let (mut params, mut numbers, mut limits) = (vec![], vec![], vec![]);
    for (param, role) in declared.iter().zip(roles) {
        params.push(match (role, &param.default) {
            (Role::Given(value), _) => Expr::constant(value.clone()),
            (Role::Open(least), _) => {
                let number = Expr::var(arity + numbers.len());
                numbers.push(number.clone());
                limits.push(
                    Expr::op(Op::Le, [Expr::int(least.clone()), number.clone()]).at(param.span),
                );
                number
            }
            (Role::Default, Some(default)) => with_params(&renamed(default, &name), &params),
            (Role::Default, None) => {
                return decline(format!("the parameter `{}` has no value", param.name));
            }
        });
        if params.last().is_some_and(|it: &Expr| it.size() > MAX_DEFAULT) {
            return decline("a default is too large once it is written out");
        }
    }
    let change = |expr: &Expr| with_params(&renamed(expr, &name), &params);
    let mut larger =
        Program { judge: vec![], scope: Checker::default(), premises: vec![], ..program.clone() };
    let (library, spare) = (&mut larger.library, program.library.slots + count);
    (library.params, library.slots) = (vec![], spare + 1);
    library.height += 4 + params.iter().map(Expr::height).max().unwrap_or(0);
    for function in &mut library.functions {
        function.arguments.iter_mut().for_each(|slot| *slot = name(*slot));
        // It may read a parameter, which is now a part of the heap.
        (function.body, function.is_constant) = (change(&function.body), false);
    }
    for written in &mut larger.moves {
        *written = changed_move(written, &name, &change);
        written.result = with_numbers(&written.result, arity, &numbers, spare);
    }
    larger.endings.iter_mut().for_each(|ending| ending.condition = change(&ending.condition));
    larger.requires = limits
        .into_iter()
        .chain(program.premises.iter().chain(&program.requires).map(change))
        .collect();
    larger.mover = program.mover.map(name);
    larger.fields =
        program.fields.with_numbers(open().map(|(param, _)| param.name.clone()), change);
    Ok(Arc::new(larger))
}
