//! Plans that answer each heap directly, from a law or a theorem.

use super::{Demand, Proposal, Technique};
use crate::contest::within;
use crate::engines::WIDE;
use crate::solver::{Query, Region, Sought};
use crate::solver::{open_parameters, rows};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_proof::families::{Family, is_plain, recognise};
use grundy_proof::{Labelling, Statement};
use grundy_rules::lower::Walker;
use grundy_rules::shape::{Shape, single_amounts};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Depth, Expr, Player, Value};
use grundy_theory::periods::{Cycle, Sequence};

const MAX_TERMS: usize = 4000;
/// The most steps that a recurrence may take from the largest heap.
const MAX_DESCENT: usize = 3000;
/// The programs' pieces start at -2^62, and their ends must not overflow.
const MAX_SEGMENT_BITS: u64 = 60;
/// How many values of the parameters the solver tries, and how long it may take on each.
const SEGMENT_TRIALS: usize = 60;
const SEGMENT_MILLISECONDS: u64 = 30;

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
            words.push((self.describe)(&found, player, solver, meter)?);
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
        }
        Ok(Some((
            Technique::Law { labellings, has_params: false },
            format!("{} This is proved.", words.join(" ")),
        )))
    }

    pub(super) fn closed_form(&self) -> Proposal {
        let label = open_parameters::closed_form(&self.form, self.measure, self.meter)?;
        let words = "Where a move takes from L to R, the value is n % (L + R) // L.";
        Some((Technique::Closed(Expr::clone(&label)), words.to_owned()))
    }

    pub(super) fn recurrence(&mut self) -> Fallible<Proposal> {
        if !self.form.open.is_empty() || !is_plain(&self.form) {
            return Ok(None);
        }
        let (meter, form) = (self.meter, self.form.clone());
        let task = Task { shape: Shape::of(&form, meter), form, measure: self.measure };
        let law = match recognise(&task, meter) {
            Ok(Family::Solved(law)) => law,
            Err(stop) if !matches!(*stop, Stop::Declined(_)) => return Err(stop),
            _ => return Ok(None),
        };
        let Some(most) = law.most_taken() else { return Ok(None) };
        // The program takes no jumps, so the whole descent must be short.
        let (mut walker, mut size) = (Walker::new(&self.form), self.highs[0].clone());
        for _ in 0..MAX_DESCENT {
            size = (&size - walker.evaluate(&most, std::slice::from_ref(&size), meter)? - 1)
                .max(Int::ZERO);
        }
        let words = format!("By a theorem: {}.", law.summary());
        Ok(size.is_zero().then_some((Technique::Maximum(most), words)))
    }

    /// The solver's method of that name, run by the program because an amount is read from the input.
    pub(super) fn segments(&mut self) -> Fallible<Proposal> {
        let (form, meter) = (self.form.clone(), self.meter);
        let heaps = form.all_heaps(meter);
        let Some(amounts) = single_amounts(&form, &heaps).filter(|_| is_plain(&form)) else {
            return Ok(None);
        };
        let highs = amounts.iter().map(|amount| heaps.tight(amount).high().cloned());
        let Some(mut highs) = highs.collect::<Option<Vec<Int>>>() else { return Ok(None) };
        highs.sort();
        let (largest, near) = (highs.pop().unwrap_or_default(), highs.pop().unwrap_or(Int::ONE));
        let is_number = |&param: &usize| form.program.library.params[param].depth == Depth::Number;
        if near > WIDE
            || largest.bits().max(self.highs[0].bits()) > MAX_SEGMENT_BITS
            || self.open.is_empty()
            || !self.open.iter().all(is_number)
        {
            return Ok(None);
        }
        // For some amounts the pieces take very long to repeat, which only trying can tell.
        for step in 0..SEGMENT_TRIALS {
            let mut params = self.params.to_vec();
            for (&param, range) in self.open.iter().zip(&form.open) {
                let Some((low, high)) = range.ends() else { return Ok(None) };
                let below = Int::from(step).mod_floor(&(high - low + 1));
                params[param] = Some(Value::Int(high - below));
            }
            let label = || {
                let solver = self.session.solver(&params, meter)?;
                solver.label(Measure::Grundy, &self.highs, Player::First, meter)
            };
            if within(SEGMENT_MILLISECONDS, meter, label)?.is_none() {
                return Ok(None);
            }
        }
        let words =
            "The values are periodic piece by piece, and it finds the pieces until they repeat.";
        Ok(Some((Technique::Segments { amounts, near }, words.to_owned())))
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
        let is_whole = is_done && runs.pieces().len() <= MAX_TERMS && !solver.has_guessed();
        Ok(is_whole.then(|| {
            (
                Technique::Law { labellings: vec![Labelling::Sequence(runs)], has_params: false },
                words,
            )
        }))
    }
}
