//! The numbers that a field's range allows.

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::typed::{List, Value};
use grundy_theory::last_true;

/// A longer list of allowed numbers is taken to ascend or descend, as a `range` does.
const MAX_SORTED: i64 = 100_000;

/// There is at least one.
#[derive(Clone)]
pub(super) struct Allowed {
    pub(super) low: Int,
    pub(super) high: Int,
    /// Unless every number from `low` to `high` is allowed.
    listed: Option<Listed>,
}

#[derive(Clone)]
struct Listed {
    list: List,
    last: Int,
    descends: bool,
}

impl Listed {
    /// In ascending order.
    fn get(&self, place: &Int, meter: &Meter) -> Fallible<Int> {
        let place = if self.descends { &self.last - place } else { place.clone() };
        self.list.get(&place, meter)?.into_int()
    }
}

impl Allowed {
    pub(super) fn range(low: Int, high: Int) -> Option<Allowed> {
        (low <= high).then_some(Allowed { low, high, listed: None })
    }

    pub(super) fn of(list: &List, meter: &Meter) -> Fallible<Option<Allowed>> {
        if let Some((low, high)) = list.as_range() {
            return Ok(Allowed::range(low, high));
        }
        let mut listed = Listed { list: list.clone(), last: list.len(meter)? - 1, descends: false };
        if listed.last.is_negative() {
            return Ok(None);
        }
        if listed.last < MAX_SORTED {
            let numbers = list.to_vec(meter)?.into_iter().map(Value::into_int);
            let mut numbers = numbers.collect::<Fallible<Vec<_>>>()?;
            numbers.sort_unstable();
            numbers.dedup();
            (listed.last, listed.list) = ((numbers.len() - 1).into(), List::of_ints(numbers));
        }
        let (first, last) = (listed.get(&Int::ZERO, meter)?, listed.get(&listed.last, meter)?);
        listed.descends = last < first;
        let (low, high) = if listed.descends { (last, first) } else { (first, last) };
        Ok(Some(Allowed { low, high, listed: Some(listed) }))
    }

    /// Those from `low` to `high`. Of listed numbers, some outside may still be offered.
    pub(super) fn between(&self, low: Int, high: Int) -> Option<Allowed> {
        let range = Allowed::range(low.max(self.low.clone()), high.min(self.high.clone()))?;
        Some(Allowed { listed: self.listed.clone(), ..range })
    }

    pub(super) fn spans(&self, number: &Int) -> bool {
        self.low <= *number && *number <= self.high
    }

    /// The number of the range that is nearest to 0.
    pub(super) fn least(&self) -> Int {
        self.clamp(Int::ZERO)
    }

    pub(super) fn clamp(&self, number: Int) -> Int {
        if number < self.low { self.low.clone() } else { number.min(self.high.clone()) }
    }

    pub(super) fn nearest(&self, wanted: Int, meter: &Meter) -> Fallible<Int> {
        let wanted = self.clamp(wanted);
        let Some(listed) = &self.listed else { return Ok(wanted) };
        let is_below = |place: &Int| listed.get(place, meter).map(|number| number <= wanted);
        let place = last_true(&Int::ZERO, &listed.last, is_below)?.max(Int::ZERO);
        let below = listed.get(&place, meter)?;
        let above = listed.get(&(place + 1).min(listed.last.clone()), meter)?;
        Ok(if &above - &wanted < &wanted - &below { above } else { below })
    }

    /// The number with so many before it, in the order 0, -1, 1, -2 and so on. Listed ones ascend.
    pub(super) fn nth(&self, place: u64, meter: &Meter) -> Fallible<Option<Int>> {
        let (step, least) = (Int::from(place), self.least());
        if let Some(listed) = &self.listed {
            return (step <= listed.last).then(|| listed.get(&step, meter)).transpose();
        }
        let (below, above) = (&least - &self.low, &self.high - &least);
        let number = match (&below).min(&above) {
            both if step <= both * 2 && step.is_odd() => least - (step + 1).shr(1),
            both if step <= both * 2 => least + step.shr(1),
            both if below > above => least - (step - both),
            both => least + (step - both),
        };
        Ok(self.spans(&number).then_some(number))
    }
}
