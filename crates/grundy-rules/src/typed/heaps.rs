//! Heaps, positions and players, and what the typed rules say about them.

use std::cmp::Ordering;
use std::sync::LazyLock;

use smallvec::SmallVec;

use super::{Machine, Program, Selector, Value, Victor};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::source::Span;
use grundy_base::stop::{Fallible, Fault, fault};
use grundy_theory::Outcome;

pub type Heap = SmallVec<[Int; 2]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Player {
    First,
    Second,
}

impl Player {
    pub const BOTH: [Player; 2] = [Player::First, Player::Second];

    pub fn other(self) -> Player {
        Player::BOTH[1 - self as usize]
    }

    /// Turns a score for the first player into one for this player, and back.
    pub fn signed(self, score: Int) -> Int {
        if self == Player::First { score } else { -score }
    }
}

/// A multiset of heaps: each with its positive number of copies, in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bag(pub Vec<(Heap, Int)>);

impl Bag {
    pub fn new(mut parts: Vec<(Heap, Int)>) -> Bag {
        parts.retain(|(_, copies)| copies.is_positive());
        parts.sort_unstable();
        parts.dedup_by(|later, earlier| {
            let same = later.0 == earlier.0;
            if same {
                earlier.1 = &earlier.1 + &later.1;
            }
            same
        });
        Bag(parts)
    }

    pub fn single(heap: &[Int]) -> Bag {
        Bag(vec![(heap.into(), Int::ONE)])
    }

    /// This position with one copy of its part at `place` replaced by `option`.
    pub fn after(&self, place: usize, option: &[(Heap, Int)]) -> Bag {
        let mut parts = [&self.0, option].concat();
        parts[place].1 = &parts[place].1 - 1;
        Bag::new(parts)
    }

    /// Orders two bags as their written-out ascending lists would be.
    pub fn cmp_as_lists(&self, other: &Bag) -> Ordering {
        for (place, (a, b)) in self.0.iter().zip(&other.0).enumerate() {
            // The side with fewer copies goes on with a larger heap, unless it ends there.
            let fewer = |bag: &Bag| {
                if place + 1 < bag.0.len() { Ordering::Greater } else { Ordering::Less }
            };
            match (a.0.cmp(&b.0), a.1.cmp(&b.1)) {
                (Ordering::Equal, Ordering::Equal) => {}
                (Ordering::Equal, Ordering::Less) => return fewer(self),
                (Ordering::Equal, Ordering::Greater) => return fewer(other).reverse(),
                (order, _) => return order,
            }
        }
        self.0.len().cmp(&other.0.len())
    }
}

/// One move that a heap offers.
#[derive(Clone, Debug)]
pub struct Choice {
    /// What takes the heap's place.
    pub leaves: Bag,
    /// The mover's points.
    pub gain: Int,
    /// The statement that allows it.
    pub span: Span,
}

/// Refuses a heap number of more than 10,000 digits.
#[inline]
pub fn check_number(number: &Int) -> Fallible<()> {
    static LIMIT: LazyLock<Int> = LazyLock::new(|| Int::from(10).pow(10_000));
    if number.bits() > 33_000 && *number >= *LIMIT {
        return fault("a heap's number is too large: the limit is 10,000 digits");
    }
    Ok(())
}

/// The numbers in a number or a list of numbers. [`Fields::heap_of`](super::Fields::heap_of) reads
/// a heap of any shape.
pub fn heap_value(value: &Value, meter: &Meter) -> Fallible<Heap> {
    let heap = match value {
        Value::List(list) => list.to_ints::<Heap>(meter)?,
        other => smallvec::smallvec![other.clone().into_int()?],
    };
    heap.iter().try_for_each(check_number)?;
    // Whoever asks for a heap goes on to copy, hash and compare it.
    meter.tick(8 * heap.len().saturating_sub(2) as u64)?;
    Ok(heap)
}

impl Program {
    /// The winner's name, or `Draw`.
    pub fn winner(&self, outcome: Outcome, mover: Player) -> &str {
        match outcome {
            Outcome::Win => &self.players[mover as usize],
            Outcome::Loss => &self.players[mover.other() as usize],
            Outcome::Draw => "Draw",
        }
    }

    /// Fills in the trailing fields that have defaults.
    pub fn complete(&self, heap: &mut Heap, machine: &mut Machine) -> Fallible<()> {
        for field in self.fields.iter().skip(self.fields.count_in(heap)) {
            let Some(default) = &field.default else {
                let kind = if field.depth == super::Depth::Number { "number" } else { "list" };
                return fault(format!("this heap lacks its {kind} `{}`", field.name));
            };
            self.fields.load(heap, machine);
            field.depth.write(&machine.value(default)?, heap, machine.meter)?;
        }
        Ok(())
    }

    /// Puts a heap and the player to move where the rules read them.
    fn load(&self, heap: &[Int], player: Player, machine: &mut Machine) {
        self.fields.load(heap, machine);
        if let Some(slot) = self.mover {
            machine.set(slot, Value::text(&self.players[player as usize]));
        }
    }

    /// The player who moves at this heap, if the rules have `turn`.
    pub fn turn_at(&self, heap: &[Int], machine: &mut Machine) -> Fallible<Option<Player>> {
        let Some(turn) = &self.turn else { return Ok(None) };
        self.fields.load(heap, machine);
        self.player_named(turn, heap, machine).map(Some)
    }

    /// The player whom the expression of `turn` names at the heap that is in place.
    pub(crate) fn player_named(
        &self,
        turn: &super::Expr,
        heap: &[Int],
        machine: &mut Machine,
    ) -> Fallible<Player> {
        let at_heap = || self.fields.at_heap(heap);
        let named = machine.value(turn).map_err(|stop| stop.noted(at_heap))?;
        let name = if let Value::Text(name) = &named { name.as_str() } else { "" };
        match self.players.iter().position(|player| player == name) {
            Some(place) => Ok(Player::BOTH[place]),
            None => Err(Fault::at(
                self.turn.as_ref().unwrap_or(turn).span,
                format!("`{name}` is not a player, so it has no turn"),
            )
            .note(at_heap())
            .into()),
        }
    }

    /// What the first player gains if play ends at this heap with `player` to move.
    pub fn last_score(&self, heap: &[Int], player: Player, machine: &mut Machine) -> Fallible<Int> {
        let Some(score) = &self.score else { return Ok(Int::ZERO) };
        self.load(heap, player, machine);
        machine.int(score).map_err(|stop| stop.noted(|| self.fields.at_heap(heap)))
    }

    /// Refuses a sum of heaps, or no heap, where the game is played on one.
    pub fn admit_sum(&self, position: &[(Heap, Int)]) -> Fallible<()> {
        match self.needs_one_heap() {
            Some((statement, span)) if !matches!(position, [(_, copies)] if *copies == 1) => {
                let message = format!("a game with {statement} is played on exactly one heap");
                Err(Fault::at(span, message).into())
            }
            _ => Ok(()),
        }
    }

    /// The first `require` that a heap with no negative number breaks.
    fn broken_require(
        &self,
        heap: &[Int],
        machine: &mut Machine,
    ) -> Fallible<Option<&super::Expr>> {
        self.fields.load(heap, machine);
        for condition in &self.requires {
            if !machine.truth(condition).map_err(|stop| stop.noted(|| self.fields.at_heap(heap)))? {
                return Ok(Some(condition));
            }
        }
        Ok(None)
    }

    pub fn exists(&self, heap: &[Int], machine: &mut Machine) -> Fallible<bool> {
        Ok(!heap.iter().any(Int::is_negative)
            && (self.requires.is_empty() || self.broken_require(heap, machine)?.is_none()))
    }

    /// Refuses a question about a heap that does not exist.
    pub fn admit(&self, heap: &[Int], machine: &mut Machine) -> Fallible<()> {
        if self.exists(heap, machine)? {
            return Ok(());
        }
        let missing = format!("there is no heap {}", self.fields.show(heap));
        if heap.iter().any(Int::is_negative) {
            return fault(format!("{missing}: a heap's numbers cannot be negative"));
        }
        let span =
            self.broken_require(heap, machine)?.map(|condition| condition.span).unwrap_or_default();
        Err(Fault::at(span, format!("{missing}: the rules require `{}`", self.source.quote(span)))
            .into())
    }

    /// Who wins, if an end condition holds at this heap with `player` to move.
    pub fn victor(
        &self,
        heap: &[Int],
        player: Player,
        machine: &mut Machine,
    ) -> Fallible<Option<Victor>> {
        if !self.endings.is_empty() {
            self.load(heap, player, machine);
        }
        for ending in &self.endings {
            if machine
                .truth(&ending.condition)
                .map_err(|stop| stop.noted(|| self.fields.at_heap(heap)))?
            {
                return Ok(Some(ending.victor));
            }
        }
        Ok(None)
    }

    /// Visits each available move in `heap`, exactly as the rules are written, until the visitor
    /// returns false.
    pub fn each_option(
        &self,
        heap: &[Int],
        player: Player,
        machine: &mut Machine,
        visit: &mut dyn FnMut(Choice) -> Fallible<bool>,
    ) -> Fallible<()> {
        self.each_option_among(heap, player, machine, None, visit)
    }

    /// The same, but each loop of a move runs only over the items that `select` takes from its list.
    pub fn each_option_among(
        &self,
        heap: &[Int],
        player: Player,
        machine: &mut Machine,
        mut select: Option<&mut Selector>,
        visit: &mut dyn FnMut(Choice) -> Fallible<bool>,
    ) -> Fallible<()> {
        let meter = machine.meter;
        // `require` reads the same slots as the move that is being run, so it gets its own.
        let mut spare = (!self.requires.is_empty()).then(|| machine.frame.clone());
        self.load(heap, player, machine);
        for rule in self.moves.iter().filter(|rule| rule.player.is_none_or(|owner| owner == player))
        {
            let mut elsewhere = false;
            let mut make_move = |machine: &mut Machine| {
                let mut parts = vec![];
                machine.list(&rule.result)?.groups(meter, &mut |part, copies| {
                    parts.push((
                        self.fields.heap_of(part, meter).map_err(|stop| stop.placed(rule.span))?,
                        copies.clone(),
                    ));
                    Ok(())
                })?;
                meter.tick(100)?;
                elsewhere = true;
                let mut available = true;
                for (part, _) in &parts {
                    available = available
                        && match &mut spare {
                            Some(frame) => {
                                self.exists(part, &mut Machine::new(&self.library, frame, meter))?
                            }
                            None => !part.iter().any(Int::is_negative),
                        };
                }
                elsewhere = false;
                if !available {
                    return Ok(true);
                }
                let gain = rule.gain.as_ref().map_or(Ok(Int::ZERO), |gain| machine.int(gain))?;
                elsewhere = true;
                let go_on = visit(Choice { leaves: Bag::new(parts), gain, span: rule.span })?;
                elsewhere = false;
                Ok(go_on)
            };
            let finished = match &mut select {
                Some(select) => machine.selected_clauses(&rule.clauses, 0, select, &mut make_move),
                None => machine.clauses(&rule.clauses, &mut |machine| make_move(machine)),
            };
            if !finished.map_err(|stop| {
                if elsewhere { stop } else { stop.noted(|| self.fields.at_heap(heap)) }
            })? {
                break;
            }
        }
        Ok(())
    }
}
