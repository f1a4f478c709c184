//! Plans in which the program fills a table, and what they would cost.

use super::{Demand, Proposal, Repetition, Technique};
use grundy_base::int::Int;
use grundy_rules::lower::algebra::minus;
use grundy_rules::lower::{Form, Interval, Rule, Stage};
use grundy_rules::shape::{Shape, greatest_removal, residue_modulus};
use grundy_rules::typed::{Expr, Node, Op};

/// What a table may hold, and the steps that all tables together may take.
const MAX_CELLS: u64 = 30_000_000;
const MAX_STEPS: u64 = 600_000_000;

impl Demand<'_> {
    /// The extents of a heap's other numbers, and the steps of all tables, if they are affordable.
    pub(super) fn table(&self, bounds: &[Option<Int>]) -> Option<(Vec<u64>, u64)> {
        let extents: Vec<u64> =
            bounds.iter().map(|bound| (bound.as_ref()? + 1).to_u64()).collect::<Option<_>>()?;
        let cells = extents
            .iter()
            .fold(self.form.players().len() as u64, |cells, &extent| cells.saturating_mul(extent));
        let steps = cells.saturating_mul(self.moves(bounds)).saturating_mul(self.games);
        (cells <= MAX_CELLS && steps <= MAX_STEPS).then(|| (extents[1..].to_vec(), steps))
    }

    /// Roughly how many steps a large heap's moves take.
    fn moves(&self, bounds: &[Option<Int>]) -> u64 {
        let mut heaps = self.form.all_heaps(self.meter);
        bounds.iter().enumerate().for_each(|(axis, bound)| {
            heaps.set(axis, Interval::new(bound.as_ref().map(|bound| bound.shr(1)), bound.clone()))
        });
        let rounds = |rule: &Rule| {
            let (mut scope, mut rounds) =
                (heaps.clone(), 1 + rule.exprs().map(|expr| expr.size() as u64).sum::<u64>() / 8);
            for stage in &rule.stages {
                let most =
                    |expr: &Expr| scope.tight(expr).high().map_or(u64::MAX, Int::saturating_u64);
                rounds = rounds.saturating_mul(match stage {
                    Stage::Range(range) => {
                        range.divides.as_ref().map_or_else(
                            || most(&minus(range.high.clone(), range.low.clone())) / 2,
                            |of| 4 * most(of).isqrt(),
                        ) + 1
                    }
                    Stage::Each(_) => 100,
                    Stage::If(filter)
                        if filter.any(&mut |expr| {
                            matches!(
                                expr.node,
                                Node::Op(Op::IsPrime | Op::Gcd | Op::IsSquare, _)
                                    | Node::Comprehension(..)
                            )
                        }) =>
                    {
                        30
                    }
                    Stage::If(_) => 1,
                });
                stage.slots().iter().for_each(|_| _ = scope.enter(stage));
            }
            rounds
        };
        self.form.rules.iter().map(rounds).fold(2, u64::saturating_add)
    }

    /// A table that stops at its first repeated window, where the rules have a period for all parameters.
    pub(super) fn repeating(&self, bounds: &[Option<Int>], shape: &Shape) -> Proposal {
        let (arity, mut heaps) = (self.form.arity(), self.form.all_heaps(self.meter));
        let extents: Vec<u64> = bounds[1..]
            .iter()
            .map(|bound| (bound.as_ref()? + 1).to_u64())
            .collect::<Option<_>>()
            .filter(|_| !shape.splits)?;
        (1..)
            .zip(&extents)
            .for_each(|(axis, &extent)| heaps.set(axis, Interval::between(0, extent - 1)));
        let mut possible =
            self.form.rules.iter().filter_map(|rule| Some((rule, rule.scope(&heaps)?)));
        let width = possible.try_fold(Int::ONE, |width, (rule, scope)| {
            Some(width.max(greatest_removal(rule, 0, &scope)?))
        })?;
        // A remainder or a common factor of the size and a parameter repeats with that parameter.
        let moduli = std::cell::RefCell::new(vec![]);
        let is_param = |expr: &Expr| {
            expr.as_int().is_none()
                && expr
                    .free_slots()
                    .iter()
                    .all(|slot| (arity..arity + self.form.open.len()).contains(slot))
                && heaps.tight(expr).within(1, 2000)
        };
        let is_size = |expr: &Expr| {
            grundy_rules::lower::algebra::Linear::of(expr).affine_in(0).is_some()
                && expr.free_slots().iter().all(|&slot| slot < arity + self.form.open.len())
        };
        fn without(expr: &Expr, modulus: &dyn Fn(&Expr) -> Option<Expr>) -> Expr {
            modulus(expr).unwrap_or_else(|| expr.map(|child| without(child, modulus)))
        }
        let modulus = |expr: &Expr| {
            let (Node::Op(op @ (Op::Mod | Op::Gcd), both), true) = (&expr.node, expr.mentions(0))
            else {
                return None;
            };
            let place = [1, 0].into_iter().find(|&place| {
                (place == 1 || *op == Op::Gcd)
                    && is_param(&both[place])
                    && is_size(&both[1 - place])
            })?;
            moduli.borrow_mut().push(both[place].clone());
            // Something that does not move with the size, and about which no more is known.
            Some(Expr::list(
                grundy_rules::typed::ListOp::Index,
                [
                    Expr::list(
                        grundy_rules::typed::ListOp::To,
                        [Expr::int(0), both[place].clone()],
                    ),
                    both[place].clone(),
                ],
            ))
        };
        let mut outline =
            Form { require: without(&self.form.require, &modulus), ..Form::clone(&self.form) };
        outline.rules =
            self.form.rules.iter().map(|rule| rule.map(|expr| without(expr, &modulus))).collect();
        outline
            .endings
            .iter_mut()
            .for_each(|ending| ending.condition = without(&ending.condition, &modulus));
        let mut thresholds = (0..12).map(|doublings| (&width + Int::ONE).shl(doublings));
        let (threshold, fixed) = thresholds
            .find_map(|from| {
                Some((
                    residue_modulus(&outline, 0, &heaps.with(0, Interval::at_least(from.clone())))?,
                    from,
                ))
            })
            .map(|(fixed, from)| (from, fixed))?;
        let mut moduli = moduli.into_inner();
        moduli.sort();
        moduli.dedup();
        let longest = moduli.iter().fold(Int::from(fixed), |all, modulus| {
            all * heaps.tight(modulus).high().cloned().unwrap_or_default()
        });
        let steps = (longest * 4 + &width * 50 + &threshold)
            .saturating_u64()
            .saturating_mul(extents.iter().product::<u64>().saturating_mul(self.moves(bounds)));
        moduli.push(Expr::int(fixed));
        let words = format!(
            "No move removes more than {width}, and the rules see only a heap's residue, so it tabulates until a window repeats."
        );
        (width <= 2000 && steps.saturating_mul(self.games) <= MAX_STEPS).then_some((
            Technique::Table { extents, repeat: Some(Repetition { width, threshold, moduli }) },
            words,
        ))
    }
}
