//! Plans in which the program fills a table, and what they would cost.

use super::{Allowance, Demand, ProgramPlan, Proposal, QUICK, Repetition, Technique, Workload};
use crate::emit::limits::highs;
use grundy_base::int::Int;
use grundy_rules::lower::algebra::minus;
use grundy_rules::lower::{Form, Interval, Rule, Stage};
use grundy_rules::shape::{greatest_removal, is_subtraction, residue_modulus};
use grundy_rules::typed::{Ending, Expr, Node, Op, Victor};

const OPERATIONS_PER_STEP: f64 = 10.0;
/// A table that takes more steps than this is worth a long search for a law, or cutting short where it repeats.
pub(super) const FEW: Allowance = Allowance { cells: QUICK.cells, steps: 20_000_000 };

impl Demand<'_> {
    fn is_tabular(&self) -> bool {
        self.has_numbers() && self.reach.is_ordered
    }

    pub(super) fn table(&self, allowance: Allowance) -> Proposal {
        let bounds = self.is_tabular().then(|| highs(&self.reach.fields))?;
        let extents: Vec<u64> =
            bounds.iter().map(|bound| (bound.as_ref()? + 1).to_u64()).collect::<Option<_>>()?;
        let cells = extents.iter().fold(self.players(), |cells, &it| cells.saturating_mul(it));
        let steps = cells.saturating_mul(self.moves(&bounds)).saturating_mul(self.games);
        let technique = Technique::Table { extents: extents[1..].to_vec(), repeat: None };
        let plan = ProgramPlan::new(technique, "It tabulates every heap up to the largest.");
        (cells <= allowance.cells && steps <= allowance.steps)
            .then_some(plan.with(Workload::PerGame(cells as f64)))
    }

    /// Whether the scores stay within bounds, so that a window of them must come again. Where the players
    /// are alike and a large heap's moves and gains do not depend on its size, the second player can
    /// answer each move with the same one, until the heap is small.
    fn has_bounded_scores(&self, modulus: u64) -> bool {
        let form = &self.form;
        let has_fixed_gain = |rule: &Rule| {
            rule.gain.iter().all(|gain| !gain.mentions(0))
                && is_subtraction(rule, &form.all_heaps(self.meter))
        };
        !form.partisan && form.arity() == 1 && modulus == 1 && form.rules.iter().all(has_fixed_gain)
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
                    Stage::Each(_) => 1,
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
        let by_ranges = self.form.rules.iter().map(rounds).fold(2, u64::saturating_add);
        // Only the translator knows the lengths of other lists.
        let mut stages = self.form.rules.iter().flat_map(|rule| &rule.stages);
        match stages.any(|stage| matches!(stage, Stage::Each(_))) {
            true => by_ranges.max((self.steps / OPERATIONS_PER_STEP) as u64),
            false => by_ranges,
        }
    }

    /// A table that stops at its first repeated window, where the rules have a period for all parameters.
    pub(super) fn repeating_table(&self) -> Proposal {
        if !self.is_tabular() || self.table(FEW).is_some() {
            return None;
        }
        let (bounds, shape, is_scored) =
            (&highs(&self.reach.fields), self.shape, self.form.program.is_scored());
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
        // A modulus of the outline's end conditions is one of everything else that the rules read.
        let conditions = self.rules.endings.iter().flatten().map(|ending| &ending.condition);
        let ending =
            |condition| Ending { condition: without(condition, &modulus), victor: Victor::Nobody };
        outline.endings = conditions.chain(&self.rules.turn).map(ending).collect();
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
        if is_scored && !(moduli.is_empty() && self.has_bounded_scores(fixed)) {
            return None;
        }
        // Scores can take the square of the width to settle.
        let settling = if is_scored { &width * (&width * 4 + 50) } else { &width * 50 };
        let cells = (longest * 4 + settling + &threshold)
            .saturating_u64()
            .saturating_mul(extents.iter().product::<u64>());
        let steps = cells.saturating_mul(self.moves(bounds)).saturating_mul(self.games);
        moduli.push(Expr::int(fixed));
        let words = format!(
            "No move removes more than {width}, and the rules see only a heap's residue, so it tabulates until a window repeats."
        );
        let is_quick = width <= 2000 && steps <= QUICK.steps;
        let repeat = Some(Repetition { width, threshold, moduli });
        let plan = ProgramPlan::new(Technique::Table { extents, repeat }, words);
        is_quick.then_some(plan.with(Workload::PerGame((cells * self.players()) as f64)))
    }
}
