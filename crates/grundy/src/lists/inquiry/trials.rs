//! Tries a law against the rules where search does not reach, and learns from its failures.

use super::{EACH_TRIAL, Inquiry, LARGER_EXAMPLES, TRIALS};
use crate::lists::cases::{Case, Population, Size};
use crate::lists::examples::{items, tolerant};
use crate::lists::referee::{Hints, Referee, Trial};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::lists::ListLaw;
use grundy_rules::typed::Value;

impl Inquiry {
    fn trial(&mut self, law: &ListLaw, case: &Case, meter: &Meter) -> Fallible<Trial> {
        let (program, params) = (self.program().clone(), &case.params[..]);
        let tried = tolerant(2 * EACH_TRIAL, meter, || {
            let mut frame = grundy_rules::typed::Frame::new(
                &program.library,
                params.iter().cloned().map(Some).collect(),
            );
            let mut machine =
                grundy_rules::typed::Machine::new(&program.library, &mut frame, meter);
            for premise in &program.premises {
                if !machine.truth(premise)? {
                    return Ok(Trial::Passed(None));
                }
            }
            program.admit(&case.heap, &mut machine)?;
            let variables: Vec<Value> =
                program.fields.values(&case.heap).chain(params.iter().cloned()).collect();
            let population = self.population;
            let label = &mut |heap: &[Int], player| {
                Ok(law
                    .label(&program, params, heap, player, meter)?
                    .filter(|_| population.admits(heap)))
            };
            let mut referee = Referee {
                program: &program,
                params,
                misere: self.misere,
                measure: self.measure,
                label,
                meter,
            };
            referee.try_at(
                &case.heap,
                case.player,
                &Hints::of_law(law, &variables, meter)?,
                EACH_TRIAL,
                &mut self.examples.sampler.random,
            )
        })?;
        Ok(tried.unwrap_or(Trial::Passed(None)))
    }

    /// Tries a law at heaps that are far too large for search. It gives one at which the law breaks the
    /// rules, or else the most items and the largest item that it was tried at.
    pub(super) fn trials(
        &mut self,
        law: &ListLaw,
        meter: &Meter,
    ) -> Fallible<Result<(usize, Int), Case>> {
        let power = |exponent| Int::from(10).pow(exponent);
        let mut sizes = vec![];
        for constant in self.constants.small.iter().filter(|it| **it > 2).map(|&it| it as usize) {
            sizes.extend([
                (constant + 1, 1.into()),
                (constant + 2, 3.into()),
                (4, (constant + 2).into()),
                (6, (2 * constant + 1).into()),
            ]);
        }
        sizes.extend([
            (5, 12.into()),
            (7, 7.into()),
            (9, 4.into()),
            (12, 2.into()),
            (3, 70.into()),
            (17, 1.into()),
            (6, power(9)),
        ]);
        sizes.extend([
            (14, 9.into()),
            (26, 2.into()),
            (4, power(18)),
            (11, power(3)),
            (45, 1.into()),
            (33, power(9)),
            (70, 3.into()),
        ]);
        let mut undrawn = 0;
        let (end, mut extent) = (meter.spent() + TRIALS, (0, Int::ZERO));
        for (count, (length, item)) in sizes.iter().cycle().enumerate() {
            if meter.spent() > end && count >= sizes.len() {
                break;
            }
            let size = Size { length: *length, item: item.clone() };
            let drawn =
                tolerant(EACH_TRIAL, meter, || Ok(self.examples.sampler.draw(&size, None, meter)))?;
            meter.tick(20_000)?;
            let Some(mut case) = drawn.into_iter().flatten().next() else {
                undrawn += usize::from(count < sizes.len());
                if 3 * undrawn > 2 * sizes.len() {
                    return decline(
                        "too few random inputs are valid for a law to be tested on them",
                    );
                }
                continue;
            };
            if self.population == Population::Given {
                // No move is tried, so it is enough that the examples can stand for large inputs.
                meter.tick(TRIALS / sizes.len() as u64)?;
                continue;
            }
            let numbers = items(&self.program().fields.values(&case.heap).collect::<Vec<_>>());
            extent = (extent.0.max(numbers.len()), numbers.into_iter().fold(extent.1, Int::max));
            // A best move leads to a heap that loses, and those are where most laws fail.
            for _ in 0..3 {
                match self.trial(law, &case, meter)? {
                    Trial::Broken => return Ok(Err(case)),
                    Trial::Passed(Some(mut left)) if !left.0.is_empty() => {
                        case = Case {
                            heap: left.0.swap_remove(0).0,
                            player: case.player.other(),
                            ..case
                        };
                    }
                    Trial::Passed(_) => break,
                }
            }
        }
        Ok(Ok(extent))
    }

    /// Makes a heap at which a law breaks the rules small enough for search, and adds it to the
    /// examples with its options. One of them has another label than the law says.
    pub(super) fn learn_from(
        &mut self,
        law: &ListLaw,
        mut case: Case,
        meter: &Meter,
    ) -> Fallible<()> {
        let is_flat = self.program().fields.is_one_list() && self.population != Population::Played;
        let end = meter.spent() + TRIALS;
        'smaller: while is_flat && meter.spent() < end {
            let changes: [fn(&Int) -> Int; 3] =
                [|it| it.shr(it.bits() / 2 + 1), |it| it.shr(1), |it| (it - 1).max(Int::ZERO)];
            let without = |count: usize| {
                (0..case.heap.len().saturating_sub(count - 1)).map(move |at| (at, count))
            };
            let shorter = without(2)
                .chain(without(1))
                .map(|(at, count)| [&case.heap[..at], &case.heap[at + count..]].concat());
            let all_lower = changes.iter().map(|change| case.heap.iter().map(change).collect());
            let one_lower = (0..case.heap.len()).flat_map(|at| {
                changes.map(|it| {
                    [&case.heap[..at], &[it(&case.heap[at])], &case.heap[at + 1..]].concat()
                })
            });
            for heap in shorter
                .chain(all_lower)
                .chain(one_lower)
                .filter(|it| it[..] != case.heap[..])
                .collect::<Vec<Vec<Int>>>()
            {
                let smaller = Case { heap: heap.into(), ..case.clone() };
                if meter.spent() < end && matches!(self.trial(law, &smaller, meter)?, Trial::Broken)
                {
                    case = smaller;
                    continue 'smaller;
                }
            }
            break;
        }
        if self.examples.add(case.clone(), LARGER_EXAMPLES, meter)?.is_some() {
            for option in self.examples.options(&case, meter)? {
                self.examples.add(option, EACH_TRIAL, meter)?;
            }
        }
        Ok(())
    }
}
