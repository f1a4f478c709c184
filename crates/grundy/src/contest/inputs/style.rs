//! What a random input is to be like: how long, how large its numbers, and how they are arranged.

use std::sync::Arc;

use fastrand::Rng;

use super::allowed::Allowed;
use super::conditions::{Demands, Trend};
use super::graphs::{SHAPES, Shape};
use super::layout::{Column, Role};
use crate::contest::landmarks::{log_uniform, uniform};
use grundy_base::int::Int;

/// How a number is picked from its range.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pick {
    /// This far above the least.
    Above(i64),
    /// At most this far from the least.
    Small(i64),
    Most,
    NearMost,
    Uniform,
    AnyScale,
    /// One of the style's landmarks.
    Landmark,
}

/// How the items of a list relate to one another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pattern {
    Mixed,
    Ascending,
    Descending,
    /// Ascending, but for a few swaps.
    NearlySorted,
    /// Rising and then falling.
    Peak,
    Equal,
    /// Equal, but for a random share of the items.
    MostlyEqual,
    FewValues,
    /// Each item has an equal one, but for one in a list of odd length.
    Paired,
    /// Consecutive numbers in any order.
    Consecutive,
}

const PATTERNS: [Pattern; 16] = {
    use Pattern::*;
    [
        Mixed,
        Mixed,
        Mixed,
        Mixed,
        Mixed,
        Ascending,
        Descending,
        NearlySorted,
        Peak,
        Equal,
        MostlyEqual,
        MostlyEqual,
        FewValues,
        FewValues,
        Paired,
        Consecutive,
    ]
};

#[derive(Clone, Debug)]
pub(crate) struct Style {
    pub(crate) cases: i64,
    /// Each list gets from `shortest` to `longest` items, as far as its range allows.
    pub(crate) shortest: i64,
    pub(crate) longest: i64,
    /// For parameters and other numbers that stand alone, and for the items of lists.
    pub(crate) params: Pick,
    pub(crate) sizes: Pick,
    pub(crate) items: Pick,
    /// Chooses the pattern of lists and the shape of graphs. Without it, each gets a random one.
    pub(crate) variant: Option<usize>,
    pub(crate) landmarks: Arc<[Int]>,
}

impl Style {
    /// One case, with lists of one length.
    pub(crate) fn new(length: i64, pick: Pick) -> Style {
        Style {
            cases: 1,
            shortest: length,
            longest: length,
            params: pick,
            sizes: pick,
            items: pick,
            variant: None,
            landmarks: Arc::default(),
        }
    }

    pub(super) fn length(&self, random: &mut Rng) -> Int {
        random.i64(self.shortest.min(self.longest)..=self.longest).into()
    }

    pub(super) fn shape(&self, random: &mut Rng) -> Shape {
        SHAPES[self.variant.unwrap_or_else(|| random.usize(..)) % SHAPES.len()]
    }

    fn pattern(&self, random: &mut Rng) -> Pattern {
        use Pattern::*;
        let in_turn = [Mixed, Mixed, Ascending, Mixed, Descending, FewValues, NearlySorted, Equal];
        match self.variant {
            Some(variant) => in_turn[variant % in_turn.len()],
            None => PATTERNS[random.usize(..PATTERNS.len())],
        }
    }

    pub(super) fn number(&self, column: &Column, range: &Allowed, random: &mut Rng) -> Int {
        let pick = match column.role {
            Role::Cases => return self.cases.into(),
            Role::Length => return self.length(random),
            _ if !column.is_number() => self.items,
            Role::Parameter => self.params,
            Role::Size => self.sizes,
        };
        let (least, Allowed { low, high, .. }) = (range.least(), range);
        match pick {
            Pick::Above(steps) => least + steps,
            Pick::Small(most) => {
                uniform(&range.clamp(&least - most), &range.clamp(&least + most), random)
            }
            Pick::Most if !column.has_letters() => high.clone(),
            Pick::NearMost if !column.has_letters() => {
                high - log_uniform(&Int::ZERO, &(high - low).root(2), random)
            }
            Pick::Landmark => {
                let first = self.landmarks.partition_point(|it| it < low);
                let inside =
                    &self.landmarks[first..self.landmarks.partition_point(|it| it <= high)];
                random.choice(inside).cloned().unwrap_or_else(|| uniform(low, high, random))
            }
            Pick::AnyScale if least == *low => log_uniform(low, high, random),
            Pick::AnyScale if least < *high && random.bool() => log_uniform(&least, high, random),
            Pick::AnyScale => -log_uniform(&-least, &-low, random),
            _ => uniform(low, high, random),
        }
    }

    /// The items of a list, arranged to suit the field's demands. `limit` bounds their sum.
    pub(super) fn list(
        &self,
        column: &Column,
        range: &Allowed,
        count: usize,
        limit: Option<&Int>,
        random: &mut Rng,
    ) -> Vec<Int> {
        let pattern = self.pattern(random);
        let mut items: Vec<Int> =
            (0..count).map(|_| range.clamp(self.number(column, range, random))).collect();
        if items.is_empty() {
            return items;
        }
        repeat_items(&mut items, pattern, range, random);
        if let Some(limit) = limit {
            share_out(&mut items, limit, &column.demands, range);
        }
        let Demands { distinct, prefers_distinct, trend, .. } = &column.demands;
        if *prefers_distinct || distinct.as_ref().is_some_and(Vec::is_empty) {
            make_distinct(&mut items, range);
        }
        let order = match trend {
            Some(Trend::Ascending) => Pattern::Ascending,
            Some(Trend::Descending) => Pattern::Descending,
            None => pattern,
        };
        arrange(&mut items, order, random);
        items
    }
}

fn repeat_items(items: &mut [Int], pattern: Pattern, range: &Allowed, random: &mut Rng) {
    let (count, share, values) = (items.len(), random.f64().powi(2), random.usize(2..=3));
    let start = items[0].clone().min(&range.high - Int::from(count - 1)).max(range.low.clone());
    for place in 0..count {
        items[place] = match pattern {
            Pattern::Equal => items[0].clone(),
            Pattern::MostlyEqual if place > 1 && random.f64() > share => items[0].clone(),
            Pattern::FewValues if place >= values => items[random.usize(..values)].clone(),
            Pattern::Paired => items[place / 2 * 2].clone(),
            Pattern::Consecutive => range.clamp(&start + Int::from(place)),
            _ => continue,
        };
    }
}

/// Scales items to a sum that is about the limit, if they pass it or must meet it.
pub(super) fn share_out(items: &mut [Int], limit: &Int, demands: &Demands, range: &Allowed) {
    let spare = limit - &range.low * Int::from(items.len());
    let used = items.iter().fold(Int::ZERO, |sum, item| sum + item - &range.low);
    let is_exact = demands.total.as_ref().is_some_and(|total| total.is_exact);
    if used.is_positive() && (used > spare || is_exact) {
        for item in items {
            *item = range.clamp(&range.low + ((&*item - &range.low) * &spare).div_floor(&used));
        }
    }
}

/// Moves equal items apart, as little as will do.
fn make_distinct(items: &mut [Int], range: &Allowed) {
    items.sort_unstable();
    let mut floor = range.low.clone();
    let ceilings = (0..items.len()).rev().map(|later| &range.high - Int::from(later));
    for (item, ceiling) in items.iter_mut().zip(ceilings) {
        *item = item.clone().min(ceiling).max(floor);
        floor = &*item + 1;
    }
}

fn arrange(items: &mut [Int], pattern: Pattern, random: &mut Rng) {
    let count = items.len();
    random.shuffle(items);
    match pattern {
        Pattern::Ascending => items.sort_unstable(),
        Pattern::Descending => items.sort_unstable_by(|a, b| b.cmp(a)),
        Pattern::NearlySorted => {
            items.sort_unstable();
            (0..count.ilog2())
                .for_each(|_| items.swap(random.usize(..count), random.usize(..count)));
        }
        Pattern::Peak => {
            let (rising, falling) = items.split_at_mut(count / 2);
            rising.sort_unstable();
            falling.sort_unstable_by(|a, b| b.cmp(a));
        }
        _ => {}
    }
}
