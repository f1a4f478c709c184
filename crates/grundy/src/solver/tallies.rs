//! Parameters that only keep a running total for the judge section, as in `set total = total + n`.

use grundy_rules::typed::{Clause, Expr, Library, Node, Program, Step};

/// Every expression of the rules, but for the bodies of their `let`s.
pub(crate) fn rule_exprs(program: &Program) -> impl Iterator<Item = &Expr> {
    let moves = program.moves.iter().flat_map(|rule| {
        rule.clauses.iter().map(Clause::expr).chain([&rule.result]).chain(&rule.gain)
    });
    moves
        .chain(program.endings.iter().map(|ending| &ending.condition))
        .chain(program.fields.iter().filter_map(|field| field.default.as_ref()))
        .chain(program.library.params.iter().filter_map(|param| param.default.as_ref()))
        .chain(program.premises.iter().chain(&program.requires))
        .chain(program.score.iter().chain(&program.turn))
}

/// Whether some node of these expressions, or of a `let` that they use, passes a test.
pub(crate) fn reaches<'a>(
    exprs: impl IntoIterator<Item = &'a Expr>,
    library: &'a Library,
    test: impl Fn(&Node) -> bool,
) -> bool {
    let (mut is_called, mut waiting) =
        (vec![false; library.functions.len()], Vec::from_iter(exprs));
    while let Some(expr) = waiting.pop() {
        match expr.node {
            _ if test(&expr.node) => return true,
            Node::Call(function, _) if !std::mem::replace(&mut is_called[function], true) => {
                waiting.push(&library.functions[function].body)
            }
            _ => {}
        }
        waiting.extend(expr.children());
    }
    false
}

/// For each parameter, whether the judge section sets it and the rules never read it.
pub(crate) fn tallies(program: &Program) -> Vec<bool> {
    let is_tally = |param: usize| {
        let sets =
            |step: &Step| matches!(step, Step::Set(target, _) if target.param == Some(param));
        program.judge.iter().any(sets)
            && !reaches(rule_exprs(program), &program.library, |node| *node == Node::Param(param))
    };
    (0..program.library.params.len()).map(is_tally).collect()
}
