//! Learns a small automaton that reads a list item by item.
//!
//! Two prefixes get one state if each short suffix gives both the same label (Myhill and Nerode).
//! Whether longer suffixes would tell them apart is left to the tests that every proposal gets.

use super::Proposal;
use grundy_base::stop::Fallible;
use grundy_theory::combinations::tuples;

const MAX_STATES: usize = 12;

/// How a list's items become symbols. Each symbol is itself an item of its class.
#[derive(Clone, Copy)]
pub(crate) enum Alphabet {
    /// The items are at most this.
    UpTo(usize),
    /// Every larger item is like this one.
    Capped(usize),
    Parity,
}

impl Alphabet {
    fn size(self) -> usize {
        match self {
            Alphabet::UpTo(largest) | Alphabet::Capped(largest) => largest + 1,
            Alphabet::Parity => 2,
        }
    }

    fn symbols(self, list: &str, item: &str) -> String {
        match self {
            Alphabet::UpTo(_) => list.to_owned(),
            Alphabet::Capped(largest) => format!("[min({item}, {largest}) for {item} in {list}]"),
            Alphabet::Parity => format!("[{item} % 2 for {item} in {list}]"),
        }
    }
}

pub(crate) struct AutomatonSearch<'a> {
    pub(crate) alphabet: Alphabet,
    /// It tries every suffix up to the length at which they would be more than this many.
    pub(crate) suffixes: usize,
    /// The names of the list, and of a variable for its items.
    pub(crate) list: &'a str,
    pub(crate) item: &'a str,
    pub(crate) is_numeric: bool,
}

impl AutomatonSearch<'_> {
    /// `value` gives what the law should be for a list, or `None` where that cannot be told.
    pub(crate) fn learn(
        &self,
        value: &mut dyn FnMut(&[usize]) -> Fallible<Option<i32>>,
    ) -> Fallible<Option<Proposal>> {
        let size = self.alphabet.size();
        let lengths = (0..).take_while(|&length| size.max(2).pow(length) <= self.suffixes);
        let suffixes: Vec<Vec<usize>> =
            lengths.flat_map(|length| tuples(vec![size; length as usize])).collect();
        let mut behaviour = |prefix: &[usize]| -> Fallible<Option<Vec<i32>>> {
            let values =
                suffixes.iter().map(|suffix| value(&[prefix, suffix].concat()).transpose());
            values.collect::<Option<Fallible<_>>>().transpose()
        };
        let Some(start) = behaviour(&[])? else { return Ok(None) };
        let (mut states, mut table) = (vec![(vec![], start)], vec![]);
        while let Some((prefix, _)) = states.get(table.len()).cloned() {
            let mut row = vec![];
            for symbol in 0..size {
                let longer = [&prefix[..], &[symbol]].concat();
                let Some(next) = behaviour(&longer)?.filter(|_| states.len() <= MAX_STATES) else {
                    return Ok(None);
                };
                row.push(states.iter().take_while(|(_, known)| *known != next).count());
                if row[symbol] == states.len() {
                    states.push((longer, next));
                }
            }
            table.push(row);
        }
        let outputs: Vec<i32> = states.iter().map(|(_, behaviour)| behaviour[0]).collect();
        let state =
            format!("final_state({}, {table:?})", self.alphabet.symbols(self.list, self.item));
        let reader = format!(
            "an automaton of {} states that reads {} item by item",
            states.len(),
            self.list
        );
        let (code, words) = if self.is_numeric {
            (format!("{outputs:?}[{state}]"), format!("the output of {reader}"))
        } else {
            let accepting: Vec<usize> =
                (0..outputs.len()).filter(|&state| outputs[state] != 0).collect();
            (format!("{state} in {accepting:?}"), format!("{reader} accepts it"))
        };
        Ok(Some(Proposal { code, words, states: Some(states.len()) }))
    }
}
