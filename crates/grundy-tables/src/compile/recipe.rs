//! What to list for each heap: loops and filters that end in records of a fixed number of words.

use grundy_base::budget::Meter;
use grundy_rules::lower::algebra::{apply, at_most, join, not, substitute};
use grundy_rules::lower::{Form, Part, Rule, Stage};
use grundy_rules::shape::{Shape, least};
use grundy_rules::typed::{Expr, Node, Op};

/// In a record of options, the first number of a part that is not there.
pub const ABSENT: i64 = -1;

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub(super) stages: Vec<Stage>,
    pub(super) record: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub(super) width: usize,
    /// Run in order for each heap.
    pub(super) lines: Vec<Line>,
}

impl Recipe {
    /// Exactly one record for each heap.
    pub fn columns(record: Vec<Expr>) -> Recipe {
        Recipe { width: record.len(), lines: vec![Line { stages: vec![], record }] }
    }

    /// Holds where a heap exists and the game does not end there.
    pub(crate) fn is_open(form: &Form) -> Expr {
        let conditions: Vec<Expr> = [form.require.clone()]
            .into_iter()
            .chain(form.endings.iter().map(|ending| not(ending.condition.clone())))
            .collect();
        join(Op::And, &conditions).unwrap_or(Expr::int(1))
    }

    /// A record for each available move of these rules: the numbers of each part in turn. Parts
    /// that come an even number of times are left out, so copies need Grundy values and an end.
    pub fn options(form: &Form, shape: &Shape, rules: &[&Rule], meter: &Meter) -> Option<Recipe> {
        let parts = rules.iter().map(|rule| rule.parts()).collect::<Option<Vec<_>>>()?;
        // A record without parts stands for the value 0, which the empty position has in normal play only.
        let are_plain = parts
            .iter()
            .all(|parts| parts.iter().all(Part::is_single) && !(form.misere && parts.is_empty()));
        if !(are_plain || (form.has_values() && shape.ends)) {
            return None;
        }
        let width = form.arity() * parts.iter().map(|parts| parts.len()).max().unwrap_or(0).max(1);
        let (heaps, open) = (form.existing(meter), Recipe::is_open(form));
        let mut lines = vec![];
        for (rule, parts) in rules.iter().zip(parts) {
            let Some(scope) = rule.scope(&heaps) else { continue };
            let mut stages: Vec<Stage> =
                [Stage::If(open.clone())].into_iter().chain(rule.stages.iter().cloned()).collect();
            let mut record = vec![];
            for part in parts {
                let doubtful = part.numbers.iter().filter(|number| {
                    least(number, rule, &scope).is_none_or(|least| least.is_negative())
                });
                let mut exists: Vec<Expr> =
                    doubtful.map(|number| at_most(Expr::int(0), number.clone())).collect();
                exists.push(required_of(form, &part.numbers));
                let present = scope.simplify(&at_most(Expr::int(1), part.copies.clone()));
                stages.push(Stage::If(apply(
                    Op::Or,
                    [not(present.clone()), join(Op::And, &exists)?],
                )));
                let odd =
                    apply(Op::And, [present, apply(Op::Mod, [part.copies.clone(), Expr::int(2)])]);
                let first = grundy_rules::lower::algebra::normalise(
                    Node::If(vec![odd, part.numbers[0].clone(), Expr::int(ABSENT)]).into(),
                );
                record.extend([first].into_iter().chain(part.numbers[1..].iter().cloned()));
            }
            record.resize(width, Expr::int(ABSENT));
            stages.retain(
                |stage| !matches!(stage, Stage::If(condition) if *condition == Expr::int(1)),
            );
            lines.push(Line { stages, record });
        }
        Some(Recipe { width, lines })
    }
}

/// The game's `require`, asked of these numbers.
fn required_of(form: &Form, numbers: &[Expr]) -> Expr {
    numbers.iter().enumerate().fold(form.require_probe.clone(), |condition, (place, number)| {
        substitute(&condition, form.probe + place, number)
    })
}
