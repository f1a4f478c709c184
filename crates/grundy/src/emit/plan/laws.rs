//! Plans that answer each heap directly, from a law or a theorem.

use super::{Demand, Proposal, Technique};
use crate::contest::within;
use crate::solver::{Query, Region, Sought};
use crate::solver::{open_parameters, rows};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::Labelling;
use grundy_proof::Statement;
use grundy_rules::lower::algebra::{apply, at_most, minus, sides};
use grundy_rules::lower::{Rule, Walker};
use grundy_rules::shape::{amount, stretch};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Expr, Node, Op, Player, Value};
use grundy_theory::periods::{Cycle, Sequence};

const MAX_TERMS: usize = 4000;

impl Demand<'_> {
    pub(super) fn proved_law(&mut self) -> Fallible<Proposal> {
        if !self.form.open.is_empty() || self.form.program.fields.has_lists() {
            return Ok(None);
        }
        let (meter, largest, mut labellings, mut words) =
            (self.meter, self.largest(), vec![], vec![]);
        let solver = self.session.solver(self.params, meter)?;
        for &player in self.form.players() {
            let query = Query {
                sought: Sought::Proof,
                measure: self.measure,
                player,
                limit: largest.clone().map(|high| high.max(5000.into())),
            };
            let (found, _) = meter.slice(1_500_000_000, || solver.find_law(&query, meter))?;
            let Some(found) = found.filter(|found| found.measure() == self.measure) else {
                return Ok(None);
            };
            let quantity = if self.measure == Measure::Grundy {
                crate::Quantity::Values
            } else {
                crate::Quantity::Outcomes
            };
            let pattern = crate::Pattern::new(&found, quantity, player, Int::ZERO, solver, meter)?;
            labellings.push(match (found.formula, found.statement) {
                (Some(formula), _) | (_, Statement::LongPeriod { formula, .. }) => {
                    Labelling::Formula(formula)
                }
                (_, Statement::Labelling(Labelling::Sequence(sequence)))
                    if !self.is_line
                        || sequence.pieces().map(|(_, cycle)| cycle.terms.len()).sum::<usize>()
                            > MAX_TERMS =>
                {
                    return Ok(None);
                }
                (_, Statement::Labelling(labelling)) => labelling,
                (_, Statement::Recurrence(_)) => return Ok(None),
            });
            words.push(pattern.description);
        }
        Ok(Some((
            Technique::Law { labellings, has_params: false },
            format!("{} This is proved.", words.join(" ")),
        )))
    }

    /// The moves' one interval, if the game has no other rule or condition.
    fn lone_stretch(&self) -> Option<grundy_rules::shape::Stretch> {
        let form = &self.form;
        form.rules
            .first()
            .filter(|_| {
                form.rules.len() == 1
                    && form.arity() == 1
                    && form.has_values()
                    && !form.has_require()
            })
            .and_then(stretch)
    }

    pub(super) fn sawtooth(&self) -> Proposal {
        let (found, heaps) = (self.lone_stretch()?, self.form.all_heaps(self.meter));
        let lows =
            sides(&found.low, Op::Max).into_iter().filter(|low| !heaps.enclose(low).all_at_most(0));
        let amounts: Vec<Expr> = [&found.high]
            .into_iter()
            .chain(lows)
            .map(|end| minus(Expr::var(0), end.clone()))
            .collect();
        let is_fixed = found.guards.is_empty()
            && amounts.iter().all(|amount| !amount.mentions(0))
            && heaps.tight(&amounts[0]).all_at_least(1);
        let value = match &amounts[..] {
            _ if !is_fixed => return None,
            [least] => apply(Op::Div, [Expr::var(0), least.clone()]),
            [least, most] => {
                let value = apply(
                    Op::Div,
                    [
                        apply(
                            Op::Mod,
                            [Expr::var(0), apply(Op::Add, [least.clone(), most.clone()])],
                        ),
                        least.clone(),
                    ],
                );
                heaps.simplify(
                    &Node::If(vec![at_most(least.clone(), most.clone()), value, Expr::int(0)])
                        .into(),
                )
            }
            _ => return None,
        };
        let label = if self.measure == Measure::Outcome {
            apply(Op::Min, [value, Expr::int(1)])
        } else {
            value
        };
        Some((
            Technique::Closed(label),
            "Where a move takes from L to R, the value is n % (L + R) // L.".to_owned(),
        ))
    }

    pub(super) fn maximum(&mut self) -> Fallible<Proposal> {
        let (Some(found), meter) = (
            self.lone_stretch()
                .filter(|found| self.form.open.is_empty() && found.guards.is_empty()),
            self.meter,
        ) else {
            return Ok(None);
        };
        let solver = self.session.solver(self.params, meter)?;
        let query = Query {
            sought: Sought::Proof,
            measure: Measure::Grundy,
            player: Player::First,
            limit: Some(100.into()),
        };
        let Some(Statement::Recurrence(words)) = meter
            .slice(1_000_000_000, || solver.find_law(&query, meter))?
            .0
            .map(|found| found.statement)
        else {
            return Ok(None);
        };
        let most = apply(
            Op::Max,
            [minus(Expr::var(0), apply(Op::Max, [found.low, Expr::int(0)])), Expr::int(0)],
        );
        // The program takes no jumps, so the whole descent must be short.
        let (mut walker, mut size) = (Walker::new(&self.form), self.highs[0].clone());
        for _ in 0..3000 {
            size = (&size - walker.evaluate(&most, std::slice::from_ref(&size), meter)? - 1)
                .max(Int::ZERO);
        }
        Ok(size.is_zero().then(|| (Technique::Maximum(most), format!("By a theorem: {words}."))))
    }

    pub(super) fn segments(&mut self) -> Fallible<Proposal> {
        let (form, meter) = (self.form.clone(), self.meter);
        let amount = |rule: &Rule| amount(rule).filter(|_| rule.stages.is_empty());
        let (amounts, heaps) = (
            form.rules.iter().map(amount).collect::<Option<Vec<_>>>().unwrap_or_default(),
            form.all_heaps(meter),
        );
        let large = amounts.iter().filter(|amount| !heaps.tight(amount).all_at_most(8)).count();
        let is_plain = form.arity() == 1
            && form.has_values()
            && !form.has_require()
            && amounts.iter().all(|amount| heaps.tight(amount).all_at_least(1));
        let ([range], [param], true) = (
            &form.open[..],
            self.open,
            is_plain
                && large == 1
                && self.highs[0].bits() < 61
                && form.open.iter().all(|range| range.bits() < 61),
        ) else {
            return Ok(None);
        };
        // For some small amounts the pieces take very long to repeat.
        for value in range
            .high()
            .into_iter()
            .flat_map(|high| (0..60).map(move |step| high - step))
            .filter(|value| range.low() <= Some(value))
        {
            let mut params = self.params.to_vec();
            params[*param] = Some(Value::Int(value));
            if within(30, meter, || {
                self.session.solver(&params, meter)?.label(
                    Measure::Grundy,
                    &self.highs,
                    Player::First,
                    meter,
                )
            })?
            .is_none()
            {
                return Ok(None);
            }
        }
        let words =
            "The values are periodic piece by piece, and it finds the pieces until they repeat.";
        Ok(Some((Technique::Segments(amounts), words.to_owned())))
    }

    pub(super) fn law_for_all_params(&mut self) -> Fallible<Proposal> {
        let prove = || open_parameters::prove_law(&self.form, self.measure, self.meter);
        let law = within(4000, self.meter, prove)?.flatten();
        Ok(law.as_ref().and_then(|law| law.labellings()).map(|labellings| {
            let words = format!("It applies {}, which reads the heap and the parameters. This is proved for all of them.", labellings[0].summary());
            (Technique::Law { labellings: labellings.to_vec(), has_params: true }, words)
        }))
    }

    /// The whole table, worked out now, if it falls into few runs.
    pub(super) fn computed_runs(&mut self) -> Fallible<Proposal> {
        let (meter, Some(high)) = (self.meter, self.largest()) else { return Ok(None) };
        if !self.form.open.is_empty()
            || !self.is_line
            || self.form.partisan
            || self.form.program.fields.has_lists()
            || high > 200_000_000
        {
            return Ok(None);
        }
        let (solver, mut runs) = (self.session.solver(self.params, meter)?, Sequence::default());
        let region = Region {
            low: Int::ZERO,
            high: high.clone(),
            measure: self.measure,
            player: Player::First,
        };
        let mut add = |heap: &[Int], label: Int| {
            runs.extend(Cycle::of([label.saturating_u64() as u32]), Some(&heap[0] + 1));
            if label.is_negative() {
                decline("the game has draws")
            } else {
                Ok(runs.pieces().len() <= MAX_TERMS)
            }
        };
        let is_done =
            within(6000, meter, || rows::each_row(solver, &region, meter, &mut add))?.is_some();
        let words = format!(
            "Every heap up to {high} has been worked out, and they fall into {} runs.",
            runs.pieces().len()
        );
        let is_whole = is_done
            && runs.pieces().len() <= MAX_TERMS
            && solver.evidence() == crate::Evidence::Proved;
        Ok(is_whole.then(|| {
            (
                Technique::Law { labellings: vec![Labelling::Sequence(runs)], has_params: false },
                words,
            )
        }))
    }
}
