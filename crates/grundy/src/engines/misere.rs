//! Impartial games in misère play: by the genus where every heap is tame, and by search elsewhere.

use std::sync::Arc;

use super::valuation::{Theory, Valuation};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::{Form, Parts};
use grundy_rules::shape::{amounts, is_subtraction, takes_fixed_amounts};
use grundy_theory::misere::{Games, Genus, Id, Tame};

pub(crate) const GENUS: &str = "genus";

/// Amounts that come from a filter or a formula are checked one by one, up to this heap.
const MAX_HORIZON: usize = 1 << 28;

/// Numbers a tame game by its value and firmness, and keeps one number for all wild ones.
#[derive(Default)]
struct Tameness;

const WILD: u32 = u32::MAX;

fn as_tame(number: u32) -> Option<Tame> {
    (number != WILD).then(|| Tame { value: (number >> 1).into(), is_firm: number & 1 == 1 })
}

fn as_number(tame: Option<Tame>) -> u32 {
    tame.map_or(WILD, |tame| (tame.value.saturating_u64() as u32) << 1 | u32::from(tame.is_firm))
}

impl Theory for Tameness {
    fn add(&mut self, total: u32, value: u32, copies: &Int, _: &Meter) -> Fallible<u32> {
        Ok(as_number(as_tame(total).zip(as_tame(value)).map(|(a, b)| a.plus(&b, copies))))
    }

    fn game(&mut self, [options, _]: [&[u32]; 2], _: &Meter) -> Fallible<u32> {
        let options: Option<Vec<Tame>> = options.iter().copied().map(as_tame).collect();
        Ok(as_number(options.and_then(|options| Tame::of_options(&options))))
    }
}

impl Theory for Games {
    fn add(&mut self, total: Id, value: Id, copies: &Int, meter: &Meter) -> Fallible<Id> {
        Games::add(self, total, value, copies, meter)
    }

    fn game(&mut self, [options, _]: [&[Id]; 2], meter: &Meter) -> Fallible<Id> {
        Games::game(self, options, meter)
    }
}

pub(crate) struct Misere {
    form: Arc<Form>,
    /// The rules are those of a subtraction game for all heaps below this; `None` is no bound.
    subtracts_below: Option<usize>,
    may_subtract_further: bool,
    tame: Valuation<Tameness>,
    wild: Valuation<Games>,
}

impl Misere {
    pub(crate) fn new(form: &Arc<Form>, meter: &Meter) -> Misere {
        let is_plain = form.program.fields.is_one_number() && !form.has_require();
        let heaps = form.all_heaps(meter);
        let always = is_plain && form.rules.iter().all(|rule| takes_fixed_amounts(rule, &heaps));
        Misere {
            form: form.clone(),
            subtracts_below: (!always).then_some(0),
            may_subtract_further: is_plain
                && (always || form.rules.iter().all(|rule| is_subtraction(rule, &heaps))),
            tame: Valuation::new(form),
            wild: Valuation::new(form),
        }
    }

    pub(crate) fn may_subtract(&self) -> bool {
        self.may_subtract_further
    }

    /// Whether this is a subtraction game up to that heap. Each of its heaps then has the genus of
    /// the Nim heap with its normal value, because by Ferguson's pairing every heap of value 0 that
    /// has a move has one to a heap of value 1.
    pub(crate) fn subtracts_up_to(&mut self, heap: &[Int], meter: &Meter) -> Fallible<bool> {
        let Some(below) = self.subtracts_below else { return Ok(true) };
        let size = heap.first().and_then(Int::to_usize).filter(|&size| size <= MAX_HORIZON);
        let Some(size) = size else { return Ok(false) };
        if size >= below && self.may_subtract_further {
            let horizon = size.max(2 * below).max(16);
            for rule in &self.form.rules {
                self.may_subtract_further &= amounts(rule, &self.form, horizon, meter)?.is_some();
            }
            if self.may_subtract_further {
                self.subtracts_below = Some(horizon + 1);
            }
        }
        Ok(self.subtracts_below.is_some_and(|below| size < below))
    }

    /// `None` if any position that can be reached is wild.
    pub(crate) fn tame(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Option<Tame>> {
        self.tame.total(parts, meter).map(as_tame)
    }

    /// Heaps with the same id are interchangeable in every sum.
    pub(crate) fn id(&mut self, heap: &[Int], meter: &Meter) -> Fallible<Id> {
        self.wild.value(heap, meter)
    }

    pub(crate) fn wins(&mut self, parts: &Parts, meter: &Meter) -> Fallible<bool> {
        let tame = self.tame(parts, meter)?;
        meter.count(if tame.is_some() { "tame sum" } else { "wild sum" });
        if let Some(tame) = tame {
            return Ok(tame.wins());
        }
        let total = self.wild.total(parts, meter)?;
        self.wild.theory.wins(total, meter)
    }

    pub(crate) fn genus(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Genus> {
        if let Some(tame) = self.tame(parts, meter)? {
            return Ok(tame.genus());
        }
        let total = self.wild.total(parts, meter)?;
        self.wild.theory.genus(total, meter)
    }

    pub(crate) fn report(&self) -> String {
        match self.wild.theory.counts() {
            (1, _) => format!("found no wild heap among {}", self.tame.report()),
            (forms, sums) => format!(
                "some heaps are wild, so it simplified {} to {forms} forms, and searched {sums} sums",
                self.wild.report()
            ),
        }
    }
}
