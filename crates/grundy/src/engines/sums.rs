//! Search over whole positions, for sums that Grundy values do not decide: misère and partisan ones.
//!
//! Heaps are numbered as they turn up and their options are listed once. A heap in which neither
//! player can move is dropped, and the search stops at the first losing option.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::cycle;
use crate::engines::Engine;
use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::{Form, Parts, Walker};
use grundy_rules::typed::{Heap, Player};
use grundy_theory::Outcome;
use grundy_theory::memo::remember;

/// Numbered heaps, in ascending order, each with its copies.
pub(super) type Position = SmallVec<[(u32, u64); 3]>;

type Options = Arc<[Position]>;

const MAX_OPTIONS: usize = 1 << 22;

struct OpenPosition {
    position: Position,
    player: Player,
    /// The next move to try: a part of the position, and one of its options.
    part: usize,
    option: usize,
    has_moved: bool,
}

/// The heaps that have turned up, and their options.
pub(super) struct Heaps {
    pub(super) walker: Walker,
    /// `None` for a heap that is dropped.
    numbers: HashMap<Heap, Option<u32>>,
    heaps: Vec<(Heap, [Option<Options>; 2])>,
}

pub(crate) struct Sums {
    heaps: Heaps,
    marks: [HashMap<Position, Mark>; 2],
    searches: u64,
    settled: u64,
}

#[derive(Clone, Copy)]
enum Mark {
    /// On the stack of the search with this number. A search that is stopped leaves its marks, as
    /// taking them out would take as long as putting them in, and no budget would be left for it.
    Open(u64),
    Settled {
        wins: bool,
    },
}

/// A position with one copy of its part at `place` replaced by `option`.
pub(super) fn after(position: &Position, place: usize, option: &Position) -> Fallible<Position> {
    let mut after = position.clone();
    after[place].1 -= 1;
    after.extend_from_slice(option);
    merge(after)
}

fn merge(mut parts: Position) -> Fallible<Position> {
    parts.retain(|part| part.1 > 0);
    parts.sort_unstable();
    let mut overflow = false;
    parts.dedup_by(|later, earlier| {
        if later.0 == earlier.0 {
            overflow |= earlier.1.checked_add(later.1).map(|copies| earlier.1 = copies).is_none();
        }
        later.0 == earlier.0
    });
    if overflow { too_many() } else { Ok(parts) }
}

fn too_many<T>() -> Fallible<T> {
    decline("there are too many heaps to play out")
}

impl Heaps {
    pub(super) fn new(form: &Arc<Form>) -> Heaps {
        Heaps { walker: Walker::new(form), numbers: HashMap::default(), heaps: vec![] }
    }

    pub(super) fn heap(&self, number: u32) -> &Heap {
        &self.heaps[number as usize].0
    }

    pub(super) fn position(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Position> {
        let mut position = Position::new();
        for (heap, copies) in parts {
            if !self.numbers.contains_key(heap) {
                meter.tick(200)?;
                if self.numbers.len() == self.numbers.capacity() {
                    meter.reserve(200 * self.numbers.len() as u64)?;
                }
                let mut is_dead = true;
                for &player in self.walker.form.players() {
                    is_dead &= self.walker.each(heap, player, meter, &mut |_| Ok(false))?;
                }
                self.numbers.insert(heap.clone(), (!is_dead).then_some(self.heaps.len() as u32));
                self.heaps.push((heap.clone(), [None, None]));
            }
            if let Some(number) = self.numbers[heap] {
                position.push((number, copies.to_u64().map_or_else(too_many, Ok)?));
            }
        }
        merge(position)
    }

    pub(super) fn options(
        &mut self,
        number: u32,
        player: Player,
        meter: &Meter,
    ) -> Fallible<Options> {
        let (heap, options) = &self.heaps[number as usize];
        if let Some(options) = &options[player as usize] {
            return Ok(options.clone());
        }
        let mut listed = vec![];
        self.walker.each(&heap.clone(), player, meter, &mut |parts| {
            listed.push(parts.to_vec());
            if listed.len() > MAX_OPTIONS {
                return decline("a heap has too many moves to play out");
            }
            meter.tick(150).map(|()| true)
        })?;
        let options: Options =
            listed.iter().map(|parts| self.position(parts, meter)).collect::<Fallible<_>>()?;
        self.heaps[number as usize].1[player as usize] = Some(options.clone());
        Ok(options)
    }
}

impl Sums {
    pub(crate) fn new(form: &Arc<Form>) -> Sums {
        Sums { heaps: Heaps::new(form), marks: Default::default(), searches: 0, settled: 0 }
    }

    pub(crate) fn wins(&mut self, parts: &Parts, player: Player, meter: &Meter) -> Fallible<bool> {
        let form = self.heaps.walker.form.clone();
        let (mut next, mut stack) =
            ((self.heaps.position(parts, meter)?, player), Vec::<OpenPosition>::new());
        self.searches += 1;
        loop {
            meter.tick(40 + 20 * next.0.len() as u64)?;
            let marks = &mut self.marks[next.1 as usize];
            let mut wins = match marks.get(&next.0) {
                Some(Mark::Settled { wins }) => Some(*wins),
                Some(Mark::Open(search)) if *search == self.searches => {
                    let top = &stack[stack.len() - 1];
                    return Err(cycle(
                        &form.program,
                        self.heaps.heap(top.position[top.part].0),
                        top.position == next.0,
                        None,
                    ));
                }
                _ => {
                    remember(marks, next.0.clone(), Mark::Open(self.searches), meter)?;
                    stack.push(OpenPosition {
                        position: next.0,
                        player: next.1,
                        part: 0,
                        option: 0,
                        has_moved: false,
                    });
                    None
                }
            };
            // Settle frames until one has a move left to try.
            next = loop {
                let Some(top) = stack.last_mut() else { return Ok(wins == Some(true)) };
                if wins != Some(false)
                    && let Some(position) = self.next_move(top, meter)?
                {
                    break (position, form.opponent(top.player));
                }
                let is_won = wins == Some(false) || (form.misere && !top.has_moved);
                self.marks[top.player as usize]
                    .insert(top.position.clone(), Mark::Settled { wins: is_won });
                (wins, self.settled) = (Some(is_won), self.settled + 1);
                stack.pop();
            };
        }
    }

    fn next_move(&mut self, frame: &mut OpenPosition, meter: &Meter) -> Fallible<Option<Position>> {
        while let Some(&(number, _)) = frame.position.get(frame.part) {
            let options = self.heaps.options(number, frame.player, meter)?;
            if let Some(option) = options.get(frame.option) {
                (frame.option, frame.has_moved) = (frame.option + 1, true);
                return after(&frame.position, frame.part, option).map(Some);
            }
            (frame.part, frame.option) = (frame.part + 1, 0);
        }
        Ok(None)
    }
}

impl Engine for Sums {
    fn outcome(&mut self, parts: &Parts, player: Player, meter: &Meter) -> Fallible<Outcome> {
        self.wins(parts, player, meter).map(Outcome::of)
    }

    fn report(&self) -> String {
        format!("played out {} whole positions", self.settled)
    }
}
