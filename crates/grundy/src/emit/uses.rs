//! What the statements of a judge section depend on, which decides where a program may evaluate them.

use std::collections::BTreeSet;

use super::terms::unsupported;
use crate::solver::tallies::{reaches, tallies};
use grundy_base::stop::Fallible;
use grundy_rules::typed::{
    Domain, Expr, Field, Length, Library, ListOp, Node, Program, Slot, Step,
};

/// What some expressions may evaluate, through `let`s and defaults too.
#[derive(Default)]
pub(super) struct Uses {
    /// A function comes after those that it calls.
    pub(super) functions: BTreeSet<usize>,
    /// A question depends on all of them.
    pub(super) params: BTreeSet<usize>,
    /// The variables that are read, wherever they are bound.
    pub(super) slots: BTreeSet<Slot>,
    pub(super) asks: bool,
    /// Whether the work can grow with the input.
    pub(super) loops: bool,
}

impl Uses {
    pub(super) fn of<'e>(exprs: impl IntoIterator<Item = &'e Expr>, library: &Library) -> Uses {
        let (mut uses, mut waiting) = (Uses::default(), Vec::<&Expr>::new());
        exprs.into_iter().for_each(|expr| waiting.push(expr));
        while let Some(expr) = waiting.pop() {
            waiting.extend(expr.children());
            match &expr.node {
                Node::Var(slot) => _ = uses.slots.insert(*slot),
                // The others are functions of the program's own library.
                Node::Call(function, _) if *function >= library.functions.len() => {
                    uses.loops = true
                }
                Node::Call(function, _) if uses.functions.insert(*function) => {
                    waiting.push(&library.functions[*function].body)
                }
                Node::Param(param) if uses.params.insert(*param) => {
                    waiting.extend(&library.params[*param].default)
                }
                Node::Ask(..) => (uses.asks, uses.loops) = (true, true),
                Node::List(ListOp::Literal | ListOp::Index | ListOp::To | ListOp::Repeat, _) => {}
                Node::List(..) | Node::Comprehension(..) => uses.loops = true,
                _ => {}
            }
        }
        if uses.asks {
            uses.params.extend(0..library.params.len());
        }
        uses
    }
}

pub(super) fn length_of(field: &Field) -> Option<&Expr> {
    match &field.length {
        Length::Exactly(length) | Length::Among(length) => Some(length),
        Length::Single => None,
    }
}

/// What a program evaluates for a step, but for the ranges of the input.
pub(super) fn evaluated(step: &Step) -> Vec<&Expr> {
    match step {
        Step::Read { times, fields, until } => {
            times.iter().chain(fields.iter().filter_map(length_of)).chain(until).collect()
        }
        Step::Cases { repeat: grundy_rules::typed::Repeat::Times(times), .. } => vec![times],
        Step::Set(_, value) | Step::Require(value) => vec![value],
        Step::Print { items, clauses } | Step::PrintOneOf { items, clauses } => {
            clauses.iter().map(|clause| clause.expr()).chain(items).collect()
        }
        Step::Cases { .. } | Step::Forget(_) => vec![],
    }
}

/// The parameters that some steps read or set.
pub(super) fn params_read(steps: &[Step]) -> BTreeSet<usize> {
    let targets = steps.iter().flat_map(|step| match step {
        Step::Read { fields, .. } => fields.iter().map(|field| field.target).collect(),
        Step::Set(target, _) => vec![*target],
        _ => vec![],
    });
    targets.filter_map(|target| target.param).collect()
}

/// The parameters that are read from the input, and may be needed before that.
pub(super) fn params_needed_early(steps: &[Step], library: &Library) -> Fallible<BTreeSet<usize>> {
    let (mut unread, mut early) = (params_read(steps), BTreeSet::new());
    // Those that a loop has yet to read again, and those of them that it has used meanwhile.
    let (mut awaited, mut carried) = (BTreeSet::new(), BTreeSet::new());
    for (place, step) in steps.iter().enumerate() {
        let mut need = |exprs: Vec<&Expr>, read: Option<usize>, awaited: &mut BTreeSet<usize>| {
            let used = Uses::of(exprs, library).params;
            early.extend(used.intersection(&unread).copied());
            carried.extend(used.intersection(awaited).copied());
            unread.retain(|param| Some(*param) != read);
            awaited.retain(|param| Some(*param) != read);
        };
        let Step::Read { times, fields, until } = step else {
            let set = if let Step::Set(target, _) = step { target.param } else { None };
            need(evaluated(step), set, &mut awaited);
            if let Step::Cases { .. } = step {
                awaited.extend(params_read(&steps[place..]));
            }
            continue;
        };
        need(times.iter().collect(), None, &mut awaited);
        for field in fields {
            let range = if let Domain::Numbers(range) = &field.domain { Some(range) } else { None };
            // With `read n times`, the lists become parameters only after the last line.
            let read = field.target.param.filter(|_| times.is_none());
            need(range.into_iter().chain(length_of(field)).collect(), read, &mut awaited);
        }
        let read = params_read(std::slice::from_ref(step));
        read.iter().for_each(|&param| need(vec![], Some(param), &mut awaited));
        need(until.iter().collect(), None, &mut awaited);
        let after_param = fields.iter().skip_while(|field| field.target.param.is_none()).skip(1);
        if !read.is_empty()
            && Uses::of(after_param.filter_map(length_of).chain(until), library).asks
        {
            return unsupported("a question on a line that reads a parameter");
        }
        let loops = steps[..place].iter().filter(|step| matches!(step, Step::Cases { .. }));
        if until.is_some() && loops.count() > 1 && !read.is_disjoint(&carried) {
            return unsupported("a parameter that keeps its value from a closing line");
        }
    }
    Ok(early)
}

/// The rules without the running totals that only `require` reads. A solution trusts its input, and
/// would otherwise take each case for a new game. It is `None` if there are none.
pub(super) fn without_tallies(program: &Program) -> Option<Program> {
    let is_tally = tallies(program);
    let slot = |step: &Step| match step {
        Step::Set(target, _) if target.param.is_some_and(|it| is_tally[it]) => Some(target.slot),
        _ => None,
    };
    let slots: Vec<Slot> = program.judge.iter().filter_map(slot).collect();
    let reads_one = |step: &Step| {
        reaches(evaluated(step), &program.library, |node| match node {
            Node::Var(slot) => slots.contains(slot),
            Node::Param(param) => is_tally[*param],
            _ => false,
        })
    };
    let is_kept = |step: &&Step| match step {
        Step::Require(_) => !reads_one(step),
        _ => slot(step).is_none(),
    };
    let judge: Vec<Step> = program.judge.iter().filter(is_kept).cloned().collect();
    // The ranges of the input bound a program's numbers, so they must not change either.
    let bounds_input = judge.iter().any(|step| match step {
        Step::Read { fields, .. } => fields.iter().any(|field| match &field.domain {
            Domain::Numbers(range) => reads_one(&Step::Require(range.clone())),
            Domain::Letters(_) => false,
        }),
        _ => false,
    });
    (!slots.is_empty() && !bounds_input && !judge.iter().any(reads_one))
        .then(|| Program { judge, ..program.clone() })
}
