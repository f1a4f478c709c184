//! Running an automaton, and finding and counting the members of a set.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::{Affine, Algebra, Automaton, Numeration, Track};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// The symbols of a tuple, least significant first, with no leading zeros.
pub(super) fn spell(numeration: Numeration, numbers: &[Int]) -> SmallVec<[u32; 96]> {
    let (mut symbols, mut weight) = (SmallVec::new(), 1);
    for number in numbers {
        let digits = numeration.digits(number);
        symbols.resize(symbols.len().max(digits.len()), 0);
        symbols
            .iter_mut()
            .zip(&digits)
            .for_each(|(symbol, &digit)| *symbol += weight * u32::from(digit));
        weight *= numeration.radix() as u32;
    }
    symbols
}

impl Automaton {
    /// The output on natural numbers, one for each track.
    pub fn output(&self, numbers: &[Int]) -> u32 {
        let symbols = self.symbols();
        let step =
            |state: u32, &symbol: &u32| self.next[state as usize * symbols + symbol as usize];
        self.outputs[spell(self.numeration, numbers).iter().rev().fold(0, step) as usize]
    }

    /// The numbers on each track of a word, which comes most significant symbol first.
    fn read(&self, word: &[usize]) -> Vec<Int> {
        let radix = self.numeration.radix();
        let digits = |place: u32| {
            word.iter().rev().map(move |symbol| (symbol / radix.pow(place) % radix) as u8)
        };
        (0..self.tracks.len() as u32).map(|place| self.numeration.value(digits(place))).collect()
    }

    /// A member with as few digits as any; on one track, the least.
    pub fn member(&self) -> Option<Vec<Int>> {
        let (mut came_from, mut queue) = (vec![None; self.outputs.len()], VecDeque::from([0]));
        while let Some(mut state) = queue.pop_front() {
            if self.outputs[state] != 0 {
                let mut word = vec![];
                while let Some((before, symbol)) = came_from[state] {
                    word.push(symbol);
                    state = before;
                }
                word.reverse();
                return Some(self.read(&word));
            }
            for (symbol, &next) in self.rows().nth(state)?.iter().enumerate() {
                if next != 0 && came_from[next as usize].is_none() {
                    came_from[next as usize] = Some((state, symbol));
                    queue.push_back(next as usize);
                }
            }
        }
        None
    }
}

impl Algebra<'_> {
    /// The same set over at least these tracks.
    pub fn widened(
        self,
        set: &Automaton,
        tracks: impl IntoIterator<Item = Track>,
    ) -> Fallible<Automaton> {
        let everything = self.explore(super::ascending(tracks), (), |(), _| (), |()| 1)?;
        self.and(set, &self.restricted(everything)?)
    }

    /// The member that is least on the first of `order`, then on the next, and so on.
    pub fn least(self, set: &Automaton, order: &[Track]) -> Fallible<Option<Vec<Int>>> {
        let (mut set, mut numbers) = (self.widened(set, order.iter().copied())?, vec![]);
        for &track in order {
            let Some(mut least) = self.exists(vec![set.clone()], |kept| kept == track)?.member()
            else {
                return Ok(None);
            };
            set = self.and(&set, &self.zero(&Affine::track(track).shifted(-&least[0]))?)?;
            numbers.append(&mut least);
        }
        Ok(Some(numbers))
    }

    /// How many members a set has whose numbers are all at most `most`, given that all are.
    pub fn count(self, set: &Automaton, most: &Int) -> Fallible<Int> {
        let mut ways: Vec<Int> =
            set.outputs.iter().map(|&output| Int::from_bool(output != 0)).collect();
        for _ in self.numeration.digits(most) {
            self.meter.tick(set.next.len() as u64 * (10 + most.bits() / 16))?;
            ways = set
                .rows()
                .map(|row| row.iter().fold(Int::ZERO, |sum, &next| sum + &ways[next as usize]))
                .collect();
        }
        Ok(ways.swap_remove(0))
    }

    /// Visits the members that have the `fixed` numbers on their tracks, until `visit` returns false.
    /// There must be finitely many.
    pub fn each_member(
        self,
        set: &Automaton,
        fixed: &[(Track, Int)],
        visit: &mut dyn FnMut(Vec<Int>) -> Fallible<bool>,
    ) -> Fallible<bool> {
        let (tracks, numbers): (Vec<Track>, Vec<Int>) =
            fixed.iter().filter(|(track, _)| set.tracks.contains(track)).cloned().unzip();
        let (states, symbols) = (set.outputs.len(), set.symbols());
        let mut choices = vec![vec![]; self.symbols(tracks.len())?];
        self.seen_on(&set.tracks, &tracks)?
            .into_iter()
            .enumerate()
            .for_each(|(symbol, seen)| choices[seen].push(symbol));
        let mut word = spell(self.numeration, &numbers);
        self.meter.reserve(((word.len() + states) * states) as u64)?;
        // For each number of symbols to come, the states from which they can end in a member.
        let mut live = vec![set.outputs.iter().map(|&output| output != 0).collect::<Vec<_>>()];
        for place in 0.. {
            let allowed = &choices[word.get(place).map_or(0, |&symbol| symbol as usize)];
            self.meter.tick((states * allowed.len()) as u64)?;
            let before: Vec<bool> = set
                .rows()
                .map(|row| allowed.iter().any(|&symbol| live[place][row[symbol] as usize]))
                .collect();
            // The free numbers may be longer than the fixed ones, but if they are finitely many,
            // then not by more digits than there are states.
            if place >= word.len() && (before == live[place] || place > word.len() + states) {
                break;
            }
            live.push(before);
        }
        word.resize(live.len() - 1, 0);
        // For each symbol so far: the state before it, and how many choices have been tried there.
        let (mut path, mut chosen) = (vec![(0, 0)], vec![]);
        while let (left, Some((state, tried))) = (word.len() - chosen.len(), path.last_mut()) {
            self.meter.tick(10)?;
            let choice =
                left.checked_sub(1).and_then(|place| choices[word[place] as usize].get(*tried));
            match choice {
                Some(&symbol) if live[left][*state] => {
                    *tried += 1;
                    let next = set.next[*state * symbols + symbol] as usize;
                    path.push((next, 0));
                    chosen.push(symbol);
                }
                _ if left == 0 && live[0][*state] && !visit(set.read(&chosen))? => {
                    return Ok(false);
                }
                _ => drop((path.pop(), chosen.pop())),
            }
        }
        Ok(true)
    }
}
