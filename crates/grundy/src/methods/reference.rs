//! The reference evaluator, which defines what rules mean.
//!
//! It runs the typed rules as they are written, tries every move, and is never tuned. A heap's
//! Grundy value is the mex of its options' nim-sums. Without Grundy values, it plays whole positions.
//! Where play can return, it lists every position and marks wins and losses until nothing changes;
//! the rest are draws. A position then has the value m if it loses beside a Nim heap of m.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::cycle;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::source::Span;
use grundy_base::stop::{Fallible, Stop};
use grundy_rules::typed::{Bag, Frame, Heap, Machine, Player, Program};
use grundy_theory::Outcome;

pub(crate) struct Reference {
    program: Arc<Program>,
    misere: bool,
    frame: Frame,
    values: HashMap<Heap, u64>,
    outcomes: HashMap<(Bag, Player), bool>,
    /// Positions from which play can return, each beside a Nim heap.
    loopy: HashMap<(Bag, Player, u64), Outcome>,
}

/// What the player to move faces.
enum Situation {
    Over { wins: bool },
    Moves(Vec<((Bag, Player), Span)>),
}

/// Either a result, or what must be known first and the moves that lead there.
enum Visit<K, V> {
    Done(V),
    Needs(Vec<(K, Span)>),
}

/// Depth-first evaluation on an explicit stack. `looped` words the error for a key that needs one
/// that is still open, and is told whether that is the same key.
fn evaluate<K: Clone + Eq + Hash, V: Copy>(
    root: K,
    known: &mut HashMap<K, V>,
    meter: &Meter,
    mut visit: impl FnMut(&K, &HashMap<K, V>) -> Fallible<Visit<K, V>>,
    looped: impl Fn(&K, bool, Span) -> Box<Stop>,
) -> Fallible<V> {
    let (mut stack, mut open) = (vec![root.clone()], HashSet::default());
    while let Some(key) = stack.last().cloned() {
        meter.tick(200)?;
        if known.contains_key(&key) {
            stack.pop();
            continue;
        }
        open.insert(key.clone());
        match visit(&key, known)? {
            Visit::Done(result) => {
                open.remove(&key);
                if known.len() == known.capacity() {
                    meter.reserve((2 * known.len() * size_of::<(K, V)>()) as u64)?;
                }
                known.insert(key, result);
            }
            Visit::Needs(needed) => {
                if let Some((again, span)) = needed.iter().find(|(next, _)| open.contains(next)) {
                    return Err(looped(again, *again == key, *span));
                }
                stack.extend(needed.into_iter().map(|(next, _)| next));
            }
        }
    }
    Ok(known[&root])
}

impl Reference {
    pub(crate) fn new(program: &Arc<Program>, misere: bool, frame: Frame) -> Reference {
        Reference {
            program: program.clone(),
            misere,
            frame,
            values: HashMap::default(),
            outcomes: HashMap::default(),
            loopy: HashMap::default(),
        }
    }

    pub(crate) fn options(
        &mut self,
        heap: &[Int],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Vec<(Bag, Span)>> {
        options(&self.program, heap, player, &mut self.frame, meter)
    }

    /// For impartial rules in normal play, without end conditions.
    pub(crate) fn value(&mut self, heap: &[Int], meter: &Meter) -> Fallible<u64> {
        let (program, frame) = (&self.program, &mut self.frame);
        let visit = |heap: &Heap, values: &HashMap<Heap, u64>| {
            let options = options(program, heap, Player::First, frame, meter)?;
            let parts = options
                .iter()
                .flat_map(|(option, span)| option.0.iter().map(|(part, _)| (part.clone(), *span)));
            let needed: Vec<_> = parts.filter(|(part, _)| !values.contains_key(part)).collect();
            if !needed.is_empty() {
                return Ok(Visit::Needs(needed));
            }
            let nim_sum = |option: &Bag| {
                option
                    .0
                    .iter()
                    .filter(|(_, copies)| copies.is_odd())
                    .fold(0, |sum, (part, _)| sum ^ values[part])
            };
            let reached: HashSet<u64> = options.iter().map(|(option, _)| nim_sum(option)).collect();
            Ok(Visit::Done((0..).take_while(|value| reached.contains(value)).count() as u64))
        };
        evaluate(heap.into(), &mut self.values, meter, visit, |heap, to_itself, span| {
            cycle(program, heap, to_itself, Some(span))
        })
    }

    /// Whether `player`, to move, wins the whole position. Refuses one from which play can return.
    pub(crate) fn wins(&mut self, position: &Bag, player: Player, meter: &Meter) -> Fallible<bool> {
        let (program, frame, misere) = (&self.program, &mut self.frame, self.misere);
        let visit = |(position, player): &(Bag, Player),
                     outcomes: &HashMap<(Bag, Player), bool>| {
            let next = match turn(program, position, *player, frame, meter)? {
                Situation::Over { wins } => return Ok(Visit::Done(wins)),
                Situation::Moves(next) => next,
            };
            let needed: Vec<_> =
                next.iter().filter(|(key, _)| !outcomes.contains_key(key)).cloned().collect();
            Ok(match () {
                () if !needed.is_empty() => Visit::Needs(needed),
                () if next.is_empty() => Visit::Done(misere),
                () => Visit::Done(next.iter().any(|(key, _)| !outcomes[key])),
            })
        };
        let looped = |(position, _): &(Bag, Player), to_itself: bool, span: Span| {
            cycle(
                program,
                position.0.last().map_or(&[], |(heap, _)| heap),
                to_itself && position.0.len() == 1,
                Some(span),
            )
        };
        evaluate((position.clone(), player), &mut self.outcomes, meter, visit, looped)
    }

    /// How any position ends for `player`, to move, beside a Nim heap of `nim`.
    pub(crate) fn outcome(
        &mut self,
        (position, nim): (&Bag, u64),
        player: Player,
        meter: &Meter,
    ) -> Fallible<Outcome> {
        let root = (position.clone(), player, nim);
        let (mut open, mut seen, mut unsettled) = (vec![root.clone()], HashSet::default(), vec![]);
        while let Some(key) = open.pop() {
            meter.tick(300)?;
            if self.loopy.contains_key(&key) || !seen.insert(key.clone()) {
                continue;
            }
            let (position, player, nim) = &key;
            let wins = match turn(&self.program, position, *player, &mut self.frame, meter)? {
                Situation::Over { wins } => wins,
                Situation::Moves(moves) if moves.is_empty() && *nim == 0 => self.misere,
                Situation::Moves(moves) => {
                    let next: Vec<_> = (moves.into_iter())
                        .map(|((after, opponent), _)| (after, opponent, *nim))
                        .chain((0..*nim).map(|less| (position.clone(), *player, less)))
                        .collect();
                    open.extend(next.iter().cloned());
                    unsettled.push((key, next));
                    continue;
                }
            };
            self.loopy.insert(key, Outcome::of(wins));
        }
        loop {
            let mut left = vec![];
            let count = unsettled.len();
            for (key, next) in unsettled.into_iter().rev() {
                meter.tick(100 * next.len() as u64)?;
                let outcomes = || next.iter().map(|next| self.loopy.get(next).copied());
                if outcomes().any(|outcome| outcome == Some(Outcome::Loss)) {
                    self.loopy.insert(key, Outcome::Win);
                } else if outcomes().all(|outcome| outcome == Some(Outcome::Win)) {
                    self.loopy.insert(key, Outcome::Loss);
                } else {
                    left.push((key, next));
                }
            }
            if left.len() == count {
                self.loopy.extend(left.into_iter().map(|(key, _)| (key, Outcome::Draw)));
                return Ok(self.loopy[&root]);
            }
            unsettled = left;
        }
    }

    /// The Grundy value of a position from which play may return, unless it is infinite.
    pub(crate) fn loopy_value(&mut self, position: &Bag, meter: &Meter) -> Fallible<Option<u64>> {
        let most = match turn(&self.program, position, Player::First, &mut self.frame, meter)? {
            Situation::Moves(moves) => moves.len() as u64,
            Situation::Over { .. } => 0,
        };
        for nim in 0..=most {
            if self.outcome((position, nim), Player::First, meter)? == Outcome::Loss {
                return Ok(Some(nim));
            }
        }
        Ok(None)
    }

    pub(crate) fn report(&self) -> String {
        format!(
            "tried every move of {} positions, with the rules as written",
            self.values.len() + self.outcomes.len() + self.loopy.len()
        )
    }
}

fn turn(
    program: &Program,
    position: &Bag,
    player: Player,
    frame: &mut Frame,
    meter: &Meter,
) -> Fallible<Situation> {
    let opponent = if program.is_partisan() { player.other() } else { player };
    let mut next = vec![];
    for (place, (heap, _)) in position.0.iter().enumerate() {
        if let Some(victor) =
            program.victor(heap, &mut Machine::new(&program.library, frame, meter))?
        {
            return Ok(Situation::Over { wins: victor.is(player) });
        }
        for (option, span) in options(program, heap, player, frame, meter)? {
            meter.tick(50 * position.0.len() as u64)?;
            next.push(((position.after(place, &option.0), opponent), span));
        }
    }
    Ok(Situation::Moves(next))
}

fn options(
    program: &Program,
    heap: &[Int],
    player: Player,
    frame: &mut Frame,
    meter: &Meter,
) -> Fallible<Vec<(Bag, Span)>> {
    let mut options = vec![];
    program.each_option(
        heap,
        player,
        &mut Machine::new(&program.library, frame, meter),
        &mut |rule, option| {
            options.push((option, rule.span));
            Ok(true)
        },
    )?;
    Ok(options)
}
