//! What is worth saying about a position beyond who wins, as far as a moment's work finds it.

use super::Solver;
use super::ways::Way;
use crate::methods::partisan::Partisan;
use crate::methods::retrograde::LoopyValue;
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault, Stop};
use grundy_rules::lower::Parts;
use grundy_theory::Outcome;
use grundy_theory::partisan::Dyadic;

const MOMENT: Ticks = 200 * MILLISECOND;

/// A huge heap's form comes from a short period or not at all.
const GLANCE: Ticks = 5 * MILLISECOND;

/// A canonical form with more characters is given only on request.
const SHORT_FORM: usize = 1000;

#[derive(Default)]
pub(crate) struct Extras {
    pub(crate) grundy: Option<Int>,
    pub(crate) loopy_value: Option<String>,
    pub(crate) value: Option<String>,
    pub(crate) mean: Option<Dyadic>,
    pub(crate) temperature: Option<Dyadic>,
    pub(crate) genus: Option<String>,
}

/// Runs work that the answer can do without. It may fail at heaps that play never reaches.
pub(super) fn moment<T>(
    ticks: Ticks,
    meter: &Meter,
    work: impl FnOnce() -> Fallible<T>,
) -> Fallible<Option<T>> {
    match meter.slice(ticks, work) {
        Err(stop) if matches!(*stop, Stop::Interrupted) => Err(stop),
        result => Ok(result.ok()),
    }
}

impl Solver {
    pub(crate) fn extras(
        &mut self,
        parts: &Parts,
        outcome: Outcome,
        meter: &Meter,
    ) -> Fallible<Extras> {
        let is_huge = parts.iter().flat_map(|(heap, _)| heap).any(|number| number.bits() > 20);
        let (ticks, mut extras) = (if is_huge { GLANCE } else { MOMENT }, Extras::default());
        if self.has_values() {
            // With cycles, a value may rest on all of an endless graph where the outcome did not.
            let for_value =
                if self.has_cycles { MOMENT.min(GLANCE + meter.spent()) } else { MOMENT };
            extras.grundy = match outcome {
                Outcome::Loss => Some(Int::ZERO),
                Outcome::Draw => None,
                Outcome::Win => match meter.slice(for_value, || self.finite_value(parts, meter)) {
                    Err(stop) if matches!(*stop, Stop::Interrupted | Stop::Fault(_)) => {
                        return Err(stop);
                    }
                    value => value.ok().flatten(),
                },
            };
            if extras.grundy.is_none() && self.has_cycles && self.allows(Way::Retrograde) {
                let value = moment(for_value, meter, || self.retrograde()?.value(parts, meter))?;
                if let Some(LoopyValue::Infinite(Some(escapes))) = value {
                    let escapes: Vec<String> = escapes.iter().map(u32::to_string).collect();
                    extras.loopy_value = Some(format!("inf({})", escapes.join(",")));
                }
            }
        } else if self.has_canonical_forms() {
            extras.mean = moment(ticks, meter, || self.partisan()?.mean(parts, meter))?;
            if extras.mean.is_some() {
                let partisan = self.partisan()?;
                extras.temperature =
                    moment(ticks / 4, meter, || partisan.temperature(parts, meter))?;
                extras.value =
                    moment(ticks / 8, meter, || partisan.written(parts, SHORT_FORM, meter))?;
            }
        } else if self.has_genus() {
            let genus = moment(ticks, meter, || match self.nim_position(parts, meter)? {
                Some(tame) => Ok(tame.genus()),
                None => self.misere(meter)?.genus(parts, meter),
            })?;
            extras.genus = genus.map(|genus| genus.to_string());
        }
        Ok(extras)
    }

    /// Asks about canonical forms, with the whole budget.
    pub(crate) fn with_forms<T>(
        &mut self,
        ask: impl FnOnce(&mut Partisan) -> Fallible<T>,
    ) -> Fallible<T> {
        let refuse = |reason: &str| {
            Fault::new(format!("this game has no canonical forms, because {reason}"))
                .help("ask who wins instead")
                .into()
        };
        if self.misere || !self.program.endings.is_empty() {
            return Err(refuse(if self.misere {
                "it is played misère"
            } else {
                "it has end conditions"
            }));
        }
        let partisan = self.partisan()?;
        ask(partisan).map_err(|stop| {
            let fault = match *stop {
                Stop::Time => Fault::out_of_time(),
                Stop::Memory => Fault::out_of_memory(),
                Stop::Unreachable(fault) => {
                    return fault
                        .help("only a game that must end has a canonical form")
                        .unreachable();
                }
                _ => return stop,
            };
            Box::new(Stop::Spent(fault.note(format!("it {}", partisan.report()))))
        })
    }
}
