//! Sums over the members of a finite set, in one pass over its states for each digit.

use std::collections::{BTreeMap, BTreeSet};

use super::{Algebra, Automaton, Numeration, Track};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};

/// How many members a set has, and what their numbers on one track come to.
#[derive(Clone, Debug, Default)]
pub struct Total {
    pub count: Int,
    pub sum: Int,
    /// It is known only in base 2.
    pub nim_sum: Option<Int>,
}

impl Algebra<'_> {
    /// The most digits that a member has. It declines a set that is not finite.
    fn longest(self, set: &Automaton) -> Fallible<usize> {
        let (dead, symbols) = (set.dead(), set.symbols());
        let is_live = |state: &u32| Some(*state) != dead;
        let mut states: BTreeSet<u32> =
            set.next[1..symbols].iter().copied().filter(is_live).collect();
        for length in 0..=set.outputs.len() {
            if states.is_empty() {
                return Ok(length);
            }
            self.meter.tick(10 * (states.len() * symbols) as u64)?;
            let rows =
                states.iter().flat_map(|&state| &set.next[state as usize * symbols..][..symbols]);
            states = rows.copied().filter(is_live).collect();
        }
        decline("the set is not finite")
    }

    /// The set must be finite, and must read every number that tells its members apart.
    pub fn total(self, set: &Automaton, track: Track) -> Fallible<Total> {
        let (dead, symbols) = (set.dead(), set.symbols());
        let digits = self.weighted(&set.tracks, |it| (it == track).into())?;
        let places: Vec<Int> = self.numeration.places().take(self.longest(set)?).collect();
        // For each state, the count, the sum and the nim-sum of the prefixes that lead to it.
        let mut layer = BTreeMap::from([(0, [Int::ONE, Int::ZERO, Int::ZERO])]);
        for place in places.iter().rev() {
            let mut longer = BTreeMap::<u32, [Int; 3]>::new();
            for (state, [count, sum, nim_sum]) in layer {
                self.meter.tick(symbols as u64 * (40 + count.bits() + sum.bits()))?;
                let row = &set.next[state as usize * symbols..][..symbols];
                for (&next, &digit) in
                    row.iter().zip(&digits).filter(|(next, _)| Some(**next) != dead)
                {
                    let (all, worth) = (longer.entry(next).or_default(), place * digit);
                    all[0] = &all[0] + &count;
                    all[1] = &all[1] + &sum + &count * &worth;
                    all[2] = &all[2] ^ &nim_sum ^ if count.is_odd() { worth } else { Int::ZERO };
                }
            }
            layer = longer;
        }
        let members = layer.into_iter().filter(|(state, _)| set.outputs[*state as usize] != 0);
        let [count, sum, nim_sum] = members.fold(<[Int; 3]>::default(), |all, (_, more)| {
            [&all[0] + &more[0], &all[1] + &more[1], &all[2] ^ &more[2]]
        });
        Ok(Total {
            count,
            sum,
            nim_sum: (self.numeration == Numeration::BINARY).then_some(nim_sum),
        })
    }

    /// The greatest number on a track among the members of a finite set.
    pub fn greatest(self, set: &Automaton, track: Track) -> Fallible<Option<Int>> {
        let numbers = self.exists(vec![self.widened(set, [track])?], |kept| kept == track)?;
        let (length, symbols) = (self.longest(&numbers)?, numbers.symbols());
        // For each number of digits to come, the states from which they can end in a member.
        let mut live = vec![numbers.outputs.iter().map(|&output| output != 0).collect::<Vec<_>>()];
        for left in 0..length {
            self.meter.tick(numbers.next.len() as u64)?;
            let leads_on = |row: &[u32]| row.iter().any(|&next| live[left][next as usize]);
            live.push(numbers.rows().map(leads_on).collect());
        }
        let (mut state, mut digits) = (0, vec![]);
        for live in live[..length].iter().rev() {
            let row = &numbers.next[state * symbols..][..symbols];
            let digit = row.iter().rposition(|&next| live[next as usize]).unwrap_or(0);
            digits.push(digit as u8);
            state = row[digit] as usize;
        }
        Ok((!numbers.is_empty()).then(|| self.numeration.value(digits.into_iter().rev())))
    }
}
