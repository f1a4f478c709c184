//! Writes out `let`s and parameters, and folds what is then constant.

use std::ops::Range;

use super::algebra::{self, normalise, substitute, written_items};
use crate::typed::{Clause, Expr, Frame, Library, ListOp, Machine, Node, Op, Slot, Value};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::source::Origin;
use grundy_base::stop::{Fallible, Stop, decline};

/// `let`s can double a tree's size line by line.
const MAX_SIZE: usize = 4000;

/// What all the constant lists of one game may cost. A dearer one is left to be built when used.
const FOLDING: Ticks = 1000 * MILLISECOND;

pub(super) struct Inliner<'a> {
    library: &'a Library,
    arity: usize,
    params: Vec<Option<Value>>,
    /// The parameters that stay variables, and their slots.
    pub(super) open: Vec<(usize, Slot)>,
    meter: &'a Meter,
    /// What each slot of the typed rules stands for.
    bindings: Vec<Option<Expr>>,
    constants: Vec<Option<Expr>>,
    slots: usize,
    folding_left: Ticks,
}

fn height(expr: &Expr) -> usize {
    1 + expr.children().map(height).max().unwrap_or(0)
}

/// An expression with the machine's variables and parameters written in, and the slots it needs.
pub fn specialise(expr: &Expr, machine: &mut Machine) -> Fallible<(Expr, usize)> {
    let params = (0..machine.library.params.len()).map(|param| machine.param(param).ok()).collect();
    let mut inliner = Inliner::new(machine.library, 0, params, machine.meter);
    for (slot, binding) in inliner.bindings.iter_mut().enumerate() {
        *binding = Some(Expr::constant(machine.get(slot).clone()));
    }
    for (function, constant) in inliner.constants.iter_mut().enumerate() {
        *constant = machine.frame.kept(function).cloned().map(Expr::constant);
    }
    // Folding would run the very loop that is to be compiled.
    inliner.folding_left = MILLISECOND / 10;
    Ok((inliner.expr(expr)?, inliner.slots))
}

/// The places of the questions in an expression, and of the operations that its variables can make fail.
fn risks(
    expr: &Expr,
    library: &Library,
    found: &mut Vec<(Origin, Range<usize>)>,
    meter: &Meter,
) -> Fallible<()> {
    meter.tick(50)?;
    let varies = |expr: &Expr| expr.any(&mut |expr| matches!(expr.node, Node::Var(_)));
    let is_risk = match &expr.node {
        Node::Ask(..) => true,
        Node::Op(Op::Div | Op::Mod | Op::Pow | Op::Shl | Op::Shr, both) => varies(&both[1]),
        Node::Op(Op::Root | Op::PowerMod, _) => varies(expr),
        Node::List(
            ListOp::Index | ListOp::Replace | ListOp::Digits | ListOp::Stepped | ListOp::Slice(_),
            _,
        ) => varies(expr),
        Node::Call(function, _) => {
            risks(&library.functions[*function].body, library, found, meter).map(|()| false)?
        }
        _ => false,
    };
    found.extend(is_risk.then(|| (expr.span.origin, expr.span.range())));
    expr.children().try_for_each(|child| risks(child, library, found, meter))
}

/// The normal form of an expression over the first `variables` slots, and the slots it needs. A
/// statement must mean just what it says, so this declines to drop what may fail, as in `0 * (1 // n)`.
pub fn expression(
    expr: &Expr,
    library: &Library,
    variables: usize,
    params: Vec<Option<Value>>,
    meter: &Meter,
) -> Fallible<(Expr, usize)> {
    let mut inliner = Inliner::new(library, variables, params, meter);
    let (lowered, mut before, mut after) = (inliner.expr(expr)?, vec![], vec![]);
    risks(expr, library, &mut before, meter)?;
    risks(&lowered, library, &mut after, meter)?;
    let is_kept = |risk| {
        after
            .iter()
            .position(|other| *other == risk)
            .map(|place| after.swap_remove(place))
            .is_some()
    };
    if before.into_iter().all(is_kept) {
        Ok((lowered, inliner.slots))
    } else {
        decline("a part that may fail cancels out")
    }
}

impl<'a> Inliner<'a> {
    pub(super) fn new(
        library: &'a Library,
        arity: usize,
        params: Vec<Option<Value>>,
        meter: &'a Meter,
    ) -> Inliner<'a> {
        let (bindings, constants) =
            (vec![None; library.slots], vec![None; library.functions.len()]);
        Inliner {
            library,
            arity,
            params,
            open: vec![],
            meter,
            bindings,
            constants,
            slots: arity,
            folding_left: FOLDING,
        }
    }

    pub(super) fn slots(&self) -> usize {
        self.slots
    }

    pub(super) fn fresh_slots(&mut self, count: usize) -> Slot {
        self.slots += count;
        self.slots - count
    }

    /// All the conditions, for a heap whose numbers lie in the slots from `first` on.
    pub(super) fn conjunction(&mut self, conditions: &[Expr], first: Slot) -> Fallible<Expr> {
        let arity = self.arity;
        (0..arity).for_each(|slot| self.bindings[slot] = Some(Expr::var(first + slot)));
        let conditions = conditions
            .iter()
            .map(|condition| self.expr(condition).map(algebra::truth))
            .collect::<Fallible<Vec<_>>>()?;
        self.bindings[..arity].fill(None);
        Ok(algebra::join(Op::And, &conditions).unwrap_or(Expr::int(1)))
    }

    /// Each copy of a loop gets its own variables, or `f(f(x))` would overwrite them.
    pub(super) fn clauses(
        &mut self,
        clauses: &[Clause],
        body: &Expr,
    ) -> Fallible<(Vec<Clause>, Expr)> {
        let mut inlined = vec![];
        for clause in clauses {
            let expr = self.expr(clause.expr())?;
            let first = self.fresh_slots(clause.slots().len());
            for (offset, slot) in clause.slots().iter().enumerate() {
                self.bindings[*slot] = Some(Expr::var(first + offset));
            }
            inlined.push(match clause {
                Clause::If(_) => Clause::If(algebra::truth(expr)),
                Clause::For(..) => Clause::For(first, expr),
                Clause::Unpack(slots, _) => {
                    Clause::Unpack((first..first + slots.len()).collect(), expr)
                }
            });
        }
        Ok((inlined, self.expr(body)?))
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Fallible<Expr> {
        let inlined = match &expr.node {
            Node::Var(slot) => {
                return Ok(self.bindings[*slot].clone().unwrap_or_else(|| expr.clone()));
            }
            Node::Param(param) => {
                return match (
                    &self.params[*param],
                    self.open.iter().find(|(open, _)| open == param),
                    &self.library.params[*param].default,
                ) {
                    (_, Some((_, slot)), _) => Ok(Expr::var(*slot)),
                    (Some(value), ..) => Ok(Expr::constant(value.clone())),
                    (_, _, Some(default)) => self.expr(default),
                    _ => decline(format!(
                        "the parameter `{}` has no value",
                        self.library.params[*param].name
                    )),
                };
            }
            Node::Bind(slot, parts) => {
                self.bindings[*slot] = Some(self.expr(&parts[0])?);
                self.expr(&parts[1])?
            }
            Node::Call(index, arguments) => self.call(*index, arguments)?,
            Node::Comprehension(clauses, item) => {
                let (clauses, item) = self.clauses(clauses, item)?;
                match &clauses[..] {
                    [Clause::For(slot, list)]
                        if let Some(items) =
                            written_items(list).filter(|items| items.len() <= 8) =>
                    {
                        Expr::list(
                            ListOp::Literal,
                            items
                                .iter()
                                .map(|value| substitute(&item, *slot, value))
                                .collect::<Vec<_>>(),
                        )
                    }
                    _ => Expr::from(Node::Comprehension(clauses, Box::new(item))).at(expr.span),
                }
            }
            _ => normalise(expr.try_map(|child| self.expr(child))?),
        };
        let size = inlined.size();
        self.meter.tick(100 * size as u64)?;
        if size > MAX_SIZE || (size > 32 && height(&inlined) > self.library.height + 32) {
            return decline("the rules are too large once their `let`s are written out");
        }
        self.fold(inlined)
    }

    fn call(&mut self, index: usize, arguments: &[Expr]) -> Fallible<Expr> {
        if let Some(constant) = &self.constants[index] {
            return Ok(constant.clone());
        }
        let function = &self.library.functions[index];
        let arguments =
            arguments.iter().map(|argument| self.expr(argument)).collect::<Fallible<Vec<_>>>()?;
        for (slot, argument) in function.arguments.iter().zip(arguments) {
            self.bindings[*slot] = Some(argument);
        }
        let body = self.expr(&function.body)?;
        if function.is_constant && matches!(body.node, Node::Int(_) | Node::Constant(_)) {
            self.constants[index] = Some(body.clone());
        }
        Ok(body)
    }

    /// An expression that fails is left as it is, to fail if it is ever reached.
    fn fold(&mut self, expr: Expr) -> Fallible<Expr> {
        // Lists of heaps and stepped ranges are taken apart later, which needs their structure.
        let worthwhile = match &expr.node {
            Node::List(ListOp::Repeat | ListOp::Stepped, _) => false,
            node => matches!(node, Node::List(..) | Node::Comprehension(..) | Node::Op(..)),
        };
        if !worthwhile
            || !expr.free_slots().is_empty()
            || expr.any(&mut |expr| matches!(expr.node, Node::Ask(..)))
        {
            return Ok(expr);
        }
        let (meter, library) = (self.meter, Library { slots: self.slots, ..Library::default() });
        let (mut frame, before) = (Frame::new(&library, vec![]), meter.spent());
        let value = meter
            .attempt(self.folding_left, || Machine::new(&library, &mut frame, meter).value(&expr));
        self.folding_left = self.folding_left.saturating_sub(meter.spent() - before);
        match value {
            Ok(value) => Ok(value.map_or(expr, Expr::constant)),
            Err(stop) if matches!(*stop, Stop::Time | Stop::Interrupted) => Err(stop),
            Err(_) => Ok(expr),
        }
    }
}
