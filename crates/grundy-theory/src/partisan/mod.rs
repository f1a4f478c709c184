//! Conway's values of partisan games in normal play.
//!
//! Each value is kept once, in canonical form, so equal games have equal [`Id`]s. A number plus ups
//! plus a nimber is kept as those three, and its options are made only when they are needed.

mod atomic;
mod dyadic;
mod notation;
mod reduced;
mod sums;
mod thermograph;

use std::sync::Arc;

pub use dyadic::Dyadic;
use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};
pub use sums::{Close, Sum};
pub use thermograph::Thermograph;

use super::memo::{deeper, next_id, remember};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};

pub type Id = u32;
pub const ZERO: Id = 0;

/// [`LEFT`] or [`RIGHT`]; `1 - side` is the opponent.
pub type Side = usize;
pub(crate) const LEFT: Side = 0;
pub(crate) const RIGHT: Side = 1;

type Options = SmallVec<[Id; 4]>;

/// A number, plus ups (or downs, if negative), plus a nimber.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Compact {
    number: Dyadic,
    ups: Int,
    star: u32,
}

impl Compact {
    fn is_number(&self) -> bool {
        self.ups.is_zero() && self.star == 0
    }

    fn plus(&self, other: &Compact) -> Compact {
        Compact {
            number: &self.number + &other.number,
            ups: &self.ups + &other.ups,
            star: self.star ^ other.star,
        }
    }

    fn is_at_most(&self, other: &Compact) -> bool {
        if self.number != other.number {
            return self.number < other.number;
        }
        let (ups, star) = (&other.ups - &self.ups, self.star ^ other.star);
        ups > 1 || (ups == 1 && star != 1) || (ups == 0 && star == 0)
    }
}

struct StoredForm {
    compact: Option<Box<Compact>>,
    /// Each side's, in ascending order of id. `None` until those of a compact value are needed.
    options: Option<[Options; 2]>,
    /// The numbers at which play stops if Left starts, and if Right does.
    stops: [Dyadic; 2],
    /// No position of the game has a larger nimber in it.
    largest_star: u32,
    /// Wherever one player has a move, so has the other.
    is_all_small: bool,
}

/// All the values that have been met, and what is known about them.
pub struct Values {
    nodes: Vec<StoredForm>,
    compacts: HashMap<Compact, Id>,
    /// The value of the game with these options, which need not be its canonical ones.
    games: HashMap<[Options; 2], Id>,
    order: HashMap<(Id, Id), bool>,
    sums: HashMap<(Id, Id), Id>,
    negatives: HashMap<Id, Id>,
    walls: HashMap<Id, Arc<thermograph::Walls>>,
    weights: HashMap<Id, Id>,
    sure_ups: HashMap<(Id, Side), Id>,
    reductions: HashMap<Id, Id>,
    /// Whether a side wins a sum by moving first.
    outcomes: HashMap<(Sum, Side), bool>,
}

/// Left's and Right's things, given one side's and then the opponent's.
fn sided<T>(side: Side, own: T, other: T) -> [T; 2] {
    if side == LEFT { [own, other] } else { [other, own] }
}

/// One up for Left, and one down for Right.
fn sign(side: Side) -> i64 {
    if side == LEFT { 1 } else { -1 }
}

impl Default for Values {
    fn default() -> Values {
        Values {
            nodes: vec![Values::compact_node(Compact::default())],
            compacts: [(Compact::default(), ZERO)].into_iter().collect(),
            games: HashMap::default(),
            order: HashMap::default(),
            sums: HashMap::default(),
            negatives: HashMap::default(),
            walls: HashMap::default(),
            weights: HashMap::default(),
            sure_ups: HashMap::default(),
            reductions: HashMap::default(),
            outcomes: HashMap::default(),
        }
    }
}

impl Values {
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    fn node(&self, id: Id) -> &StoredForm {
        &self.nodes[id as usize]
    }

    fn as_compact(&self, id: Id) -> Option<&Compact> {
        self.node(id).compact.as_deref()
    }

    fn as_number(&self, id: Id) -> Option<&Dyadic> {
        self.as_compact(id).filter(|compact| compact.is_number()).map(|compact| &compact.number)
    }

    fn push(&mut self, node: StoredForm, meter: &Meter) -> Fallible<Id> {
        meter.tick(150)?;
        let id = next_id(&self.nodes, meter)?;
        self.nodes.push(node);
        Ok(id)
    }

    fn compact_node(compact: Compact) -> StoredForm {
        StoredForm {
            options: None,
            stops: [compact.number.clone(), compact.number.clone()],
            largest_star: compact.star | 1,
            is_all_small: compact.number.is_zero(),
            compact: Some(Box::new(compact)),
        }
    }

    fn compact(&mut self, compact: Compact, meter: &Meter) -> Fallible<Id> {
        meter.tick(40 + compact.number.numerator().bits() / 4)?;
        if let Some(&id) = self.compacts.get(&compact) {
            return Ok(id);
        }
        let id = self.push(Values::compact_node(compact.clone()), meter)?;
        remember(&mut self.compacts, compact, id, meter)
    }

    fn number(&mut self, number: Dyadic, meter: &Meter) -> Fallible<Id> {
        self.compact(Compact { number, ..Compact::default() }, meter)
    }

    /// A side's options in the canonical form.
    fn options(&mut self, id: Id, side: Side, meter: &Meter) -> Fallible<Options> {
        let node = self.node(id);
        if let Some(options) = &node.options {
            return Ok(options[side].clone());
        }
        let (compact, mut options) = (
            node.compact.as_deref().cloned().unwrap_or_default(),
            [Options::new(), Options::new()],
        );
        for side in [LEFT, RIGHT] {
            for option in compact_options(&compact, side) {
                options[side].push(self.compact(option, meter)?);
            }
            options[side].sort_unstable();
        }
        Ok(self.nodes[id as usize].options.insert(options)[side].clone())
    }

    /// Whether `a <= b`: Left wins `b - a` when Right starts.
    fn is_at_most(&mut self, a: Id, b: Id, meter: &Meter) -> Fallible<bool> {
        meter.tick(25)?;
        let (low, high) = (self.node(a), self.node(b));
        if let (Some(low), Some(high)) = (&low.compact, &high.compact) {
            return Ok(low.is_at_most(high));
        }
        if a == b || low.stops[LEFT] < high.stops[RIGHT] {
            return Ok(true);
        }
        if low.stops[LEFT] > high.stops[LEFT] || low.stops[RIGHT] > high.stops[RIGHT] {
            return Ok(false);
        }
        if let Some(&known) = self.order.get(&(a, b)) {
            return Ok(known);
        }
        meter.tick(150)?;
        let holds = deeper(|| -> Fallible<bool> {
            // Nobody need move in a number while there is something else to move in.
            for (id, side) in [(a, LEFT), (b, RIGHT)] {
                if self.as_number(id).is_none() {
                    for option in self.options(id, side, meter)? {
                        if self.favours(side, option, if side == LEFT { b } else { a }, meter)? {
                            return Ok(false);
                        }
                    }
                }
            }
            Ok(true)
        })?;
        remember(&mut self.order, (a, b), holds, meter)
    }

    /// Whether `a` is at least as good for a side as `b` is.
    fn favours(&mut self, side: Side, a: Id, b: Id, meter: &Meter) -> Fallible<bool> {
        if side == LEFT { self.is_at_most(b, a, meter) } else { self.is_at_most(a, b, meter) }
    }

    fn favours_any(
        &mut self,
        side: Side,
        options: &[Id],
        other: Id,
        meter: &Meter,
    ) -> Fallible<bool> {
        for &option in options {
            if self.favours(side, option, other, meter)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn undominated(&mut self, side: Side, options: &[Id], meter: &Meter) -> Fallible<Options> {
        let mut best = Options::new();
        for &option in options {
            if !self.favours_any(side, &best, option, meter)? {
                let mut kept: Options = smallvec![option];
                for other in best {
                    if !self.favours(side, option, other, meter)? {
                        kept.push(other);
                    }
                }
                best = kept;
            }
        }
        best.sort_unstable();
        Ok(best)
    }

    /// The best stop that a side can reach through one of these options.
    fn best_stop(&self, side: Side, options: &[Id]) -> Option<Dyadic> {
        let stops = options.iter().map(|&option| &self.node(option).stops[1 - side]);
        if side == LEFT { stops.max() } else { stops.min() }.cloned()
    }

    /// The simplest number that lies between the options, which is then the game's value.
    fn number_between(
        &mut self,
        options: &[Options; 2],
        meter: &Meter,
    ) -> Fallible<Option<Dyadic>> {
        let stops = [LEFT, RIGHT].map(|side| self.best_stop(side, &options[side]));
        if matches!(&stops, [Some(low), Some(high)] if low > high) {
            return Ok(None);
        }
        let mut ends = [None, None];
        for side in [LEFT, RIGHT] {
            if let Some(stop) = &stops[side] {
                let number = self.number(stop.clone(), meter)?;
                ends[side] = Some((stop, !self.favours_any(side, &options[side], number, meter)?));
            }
        }
        Ok(match ends {
            [Some((low, fits)), Some((high, too))] if low == high && !(fits && too) => None,
            [low, high] => Some(Dyadic::simplest(low, high)),
        })
    }

    /// A node for a game that is not a number.
    fn push_game(&mut self, options: [Options; 2], meter: &Meter) -> Fallible<Id> {
        let all = || options.iter().flatten().map(|&option| self.node(option));
        let node = StoredForm {
            compact: None,
            stops: [LEFT, RIGHT]
                .map(|side| self.best_stop(side, &options[side]).unwrap_or_default()),
            largest_star: all().map(|node| node.largest_star).max().unwrap_or(0),
            is_all_small: all().all(|node| node.is_all_small),
            options: Some(options),
        };
        self.push(node, meter)
    }

    /// The value of the game in which Left and Right have these options.
    pub fn game(&mut self, [left, right]: [&[Id]; 2], meter: &Meter) -> Fallible<Id> {
        let given = [self.undominated(LEFT, left, meter)?, self.undominated(RIGHT, right, meter)?];
        meter.tick(100)?;
        if let Some(&id) = self.games.get(&given) {
            return Ok(id);
        }
        let id = if let Some(number) = self.number_between(&given, meter)? {
            self.number(number, meter)?
        } else if let Some(compact) = self.recognise(&given) {
            self.compact(compact, meter)?
        } else {
            // A draft has the game's value, so options can be compared with it.
            let draft = self.push_game(given.clone(), meter)?;
            let options = [self.bypass(draft, LEFT, meter)?, self.bypass(draft, RIGHT, meter)?];
            if options == given { draft } else { self.canonical(options, meter)? }
        };
        remember(&mut self.games, given, id, meter)
    }

    /// A side's options, with each that the opponent can reverse replaced by what follows.
    fn bypass(&mut self, game: Id, side: Side, meter: &Meter) -> Fallible<Options> {
        let (mut open, mut kept) = (self.options(game, side, meter)?, Options::new());
        let mut seen: foldhash::HashSet<Id> = foldhash::HashSet::default();
        'options: while let Some(option) = open.pop() {
            for reply in self.options(option, 1 - side, meter)? {
                if self.favours(side, game, reply, meter)? {
                    let following = self.options(reply, side, meter)?;
                    open.extend(following.into_iter().filter(|&next| seen.insert(next)));
                    continue 'options;
                }
            }
            kept.push(option);
        }
        self.undominated(side, &kept, meter)
    }

    /// The value whose canonical options these are, which is not a number.
    fn canonical(&mut self, mut options: [Options; 2], meter: &Meter) -> Fallible<Id> {
        options.iter_mut().for_each(|options| options.sort_unstable());
        if let Some(&id) = self.games.get(&options) {
            return Ok(id);
        }
        let id = match self.recognise(&options) {
            Some(compact) => self.compact(compact, meter)?,
            None => self.push_game(options.clone(), meter)?,
        };
        remember(&mut self.games, options, id, meter)
    }

    /// The compact value that has exactly these options, among those that are not numbers.
    fn recognise(&self, options: &[Options; 2]) -> Option<Compact> {
        let compacts = |side: Side| {
            let all = options[side].iter().map(|&id| self.as_compact(id).cloned());
            let mut all = all.collect::<Option<Vec<_>>>()?;
            all.sort();
            Some(all)
        };
        let found = [compacts(LEFT)?, compacts(RIGHT)?];
        let number = found[LEFT].first()?.number.clone();
        let mut candidates =
            vec![Compact { number, ups: Int::ZERO, star: found[LEFT].len() as u32 }];
        for side in [LEFT, RIGHT] {
            let up_star = Compact { number: Dyadic::ZERO, ups: sign(side).into(), star: 1 };
            candidates.push(found[1 - side].first()?.plus(&up_star));
        }
        candidates.into_iter().filter(|candidate| !candidate.is_number()).find(|candidate| {
            [LEFT, RIGHT].into_iter().all(|side| compact_options(candidate, side) == found[side])
        })
    }

    pub fn negative(&mut self, id: Id, meter: &Meter) -> Fallible<Id> {
        if let Some(Compact { number, ups, star }) = self.as_compact(id) {
            return self.compact(Compact { number: -number, ups: -ups, star: *star }, meter);
        }
        if let Some(&negative) = self.negatives.get(&id) {
            return Ok(negative);
        }
        let mut options = [Options::new(), Options::new()];
        for side in [LEFT, RIGHT] {
            for option in self.options(id, side, meter)? {
                options[1 - side].push(deeper(|| self.negative(option, meter))?);
            }
        }
        let negative = self.canonical(options, meter)?;
        remember(&mut self.negatives, negative, id, meter)?;
        remember(&mut self.negatives, id, negative, meter)
    }

    pub fn add(&mut self, a: Id, b: Id, meter: &Meter) -> Fallible<Id> {
        let (a, b) = (a.min(b), a.max(b));
        if a == ZERO {
            return Ok(b);
        }
        if let (Some(a), Some(b)) = (self.as_compact(a), self.as_compact(b)) {
            return self.compact(a.plus(b), meter);
        }
        meter.tick(40)?;
        if let Some(&sum) = self.sums.get(&(a, b)) {
            return Ok(sum);
        }
        let (mut options, mut is_translation) = ([Options::new(), Options::new()], false);
        for (moved, other) in [(a, b), (b, a)] {
            if self.as_number(moved).is_some() {
                is_translation = true;
                continue;
            }
            for side in [LEFT, RIGHT] {
                for option in self.options(moved, side, meter)? {
                    options[side].push(deeper(|| self.add(option, other, meter))?);
                }
            }
        }
        // Adding a number to every option keeps a form canonical.
        let sum = if is_translation {
            self.canonical(options, meter)?
        } else {
            self.game([&options[LEFT], &options[RIGHT]], meter)?
        };
        remember(&mut self.sums, (a, b), sum, meter)
    }

    pub fn multiple(&mut self, id: Id, copies: &Int, meter: &Meter) -> Fallible<Id> {
        if *copies == 1 {
            return Ok(id);
        }
        if let Some(Compact { number, ups, star }) = self.as_compact(id) {
            let star = if copies.is_odd() { *star } else { 0 };
            return self
                .compact(Compact { number: number.times(copies), ups: ups * copies, star }, meter);
        }
        if copies.bits() > 1 << 16 {
            return decline("there are too many heaps to add up");
        }
        let mut total = ZERO;
        for bit in (0..copies.bits()).rev() {
            total = self.add(total, total, meter)?;
            if copies.shr(bit).is_odd() {
                total = self.add(total, id, meter)?;
            }
        }
        Ok(total)
    }
}

/// A side's canonical options of a compact value, in ascending order.
fn compact_options(compact: &Compact, side: Side) -> Vec<Compact> {
    let Compact { number, ups, star } = compact;
    let beside = |ups: Int, star: u32| Compact { number: number.clone(), ups, star };
    if compact.is_number() {
        let spends = number.times(&sign(side).into()).is_positive() || !number.is_integer();
        let option = number - &number.unit().times(&sign(side).into());
        return spends
            .then_some(Compact { number: option, ..Compact::default() })
            .into_iter()
            .collect();
    }
    match ups * sign(side) {
        lead if lead.is_zero() => (0..*star).map(|star| beside(Int::ZERO, star)).collect(),
        lead if lead == 1 && *star == 1 => vec![beside(Int::ZERO, 0), beside(Int::ZERO, 1)],
        lead if lead.is_positive() => vec![beside(Int::ZERO, 0)],
        _ => vec![beside(ups + sign(side), star ^ 1)],
    }
}
