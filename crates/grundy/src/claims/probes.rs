//! Tries likely numbers far beyond what can be covered. A counterexample from here need not be the least.

use super::Investigation;
use super::asking::Trial;
use crate::contest::landmarks::{boundaries, edges, log_uniform};
use crate::contest::within;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_theory::bisect;

impl Investigation<'_> {
    /// `None` if the answer is not quick.
    fn is_false(&mut self, numbers: &[Int], meter: &Meter) -> Fallible<Option<bool>> {
        Ok(within(5, meter, || self.evaluator(meter).evaluate(numbers))?
            .map(|trial| matches!(trial, Trial::False)))
    }

    pub(super) fn probe(&mut self, meter: &Meter) -> Fallible<()> {
        let (mut random, mut ceiling) = (fastrand::Rng::with_seed(1), Int::from(10).pow(18));
        let mut likely = edges(&Int::ZERO, &ceiling, meter)?;
        for subject in self.subjects.iter_mut().filter(|_| self.ranging.iter().all(Vec::is_empty)) {
            likely.extend(boundaries(
                subject.session.solver(&subject.params, meter)?,
                &ceiling,
                meter,
            )?);
        }
        likely.sort_unstable();
        for round in 0..4000 {
            let number = |bound: &grundy_rules::lower::Interval| {
                let low = bound.low().cloned().unwrap_or_default();
                let high = bound.high().into_iter().cloned().fold(&low + &ceiling, Int::min);
                let chosen = if self.variables.len() == 1 {
                    round
                } else {
                    random.usize(..2 * likely.len())
                };
                likely
                    .get(chosen)
                    .filter(|number| (&low..=&high).contains(number))
                    .cloned()
                    .unwrap_or_else(|| log_uniform(&low, &high, &mut random))
            };
            let mut numbers: Vec<Int> = self.bounds.iter().map(number).collect();
            match self.is_false(&numbers, meter)? {
                Some(false) => continue,
                Some(true) => self.note_failure(&numbers),
                None => {
                    ceiling = (&ceiling - ceiling.shr(2)).max(Int::ONE);
                    continue;
                }
            }
            for variable in 0..numbers.len() {
                let mut holds = |number: &Int| {
                    let lower = [
                        &numbers[..variable],
                        std::slice::from_ref(number),
                        &numbers[variable + 1..],
                    ]
                    .concat();
                    self.is_false(&lower, meter).map(|is_false| is_false != Some(true))
                };
                numbers[variable] =
                    bisect(Int::from(-1), numbers[variable].clone(), &mut holds)? + 1;
                self.note_failure(&numbers);
            }
            break;
        }
        Ok(())
    }
}
