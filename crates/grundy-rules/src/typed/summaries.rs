//! Functions of a list of numbers in which the laws of games on lists are written. Each takes time
//! that is linear in the list, or a sort.

use super::{List, Value};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, fault};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Summary {
    /// `a[0] - a[1] + a[2] - …`.
    AlternatingSum,
    /// For each binary place from the lowest, how many items have that bit. None may be negative.
    BitCounts,
    /// Of the symbols and a table: where `table[state][symbol]` leads from state 0.
    FinalState,
    /// Each item less the one before it.
    Gaps,
    /// Of a list and a number: its first place there, or else the list's length.
    Index,
    /// How many items come before the first 0.
    Leading,
    /// The least natural number that is no item.
    Mex,
    /// How often each item occurs, from the least item to the greatest.
    Multiplicities,
    PrefixSums,
    /// The lengths of the unbroken stretches of equal items.
    RunLengths,
}

impl Summary {
    pub const ALL: [Summary; 10] = [
        Summary::AlternatingSum,
        Summary::BitCounts,
        Summary::FinalState,
        Summary::Gaps,
        Summary::Index,
        Summary::Leading,
        Summary::Mex,
        Summary::Multiplicities,
        Summary::PrefixSums,
        Summary::RunLengths,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Summary::AlternatingSum => "alternating_sum",
            Summary::BitCounts => "bit_counts",
            Summary::FinalState => "final_state",
            Summary::Gaps => "gaps",
            Summary::Index => "index",
            Summary::Leading => "leading",
            Summary::Mex => "mex",
            Summary::Multiplicities => "multiplicities",
            Summary::PrefixSums => "prefix_sums",
            Summary::RunLengths => "run_lengths",
        }
    }

    pub fn named(name: &str) -> Option<Summary> {
        Summary::ALL.into_iter().find(|summary| summary.name() == name)
    }

    /// The others give a number.
    pub fn gives_list(self) -> bool {
        use Summary::*;
        matches!(self, BitCounts | Gaps | Multiplicities | PrefixSums | RunLengths)
    }

    pub(super) fn apply(self, arguments: &[Value], meter: &Meter) -> Fallible<Value> {
        let mut items: Vec<Int> = arguments[0].as_list()?.to_ints(meter)?;
        let list = |numbers: Vec<Int>| Ok(Value::List(List::of_ints(numbers)));
        let first_place = |items: &[Int], wanted: &Int| {
            let place = items.iter().position(|item| item == wanted);
            Ok(Value::Int(place.unwrap_or(items.len()).into()))
        };
        match self {
            Summary::AlternatingSum => {
                Ok(Value::Int(items.iter().rfold(Int::ZERO, |rest, item| item - rest)))
            }
            Summary::BitCounts => bit_counts(&items, meter).map(|it| Value::List(it.into())),
            Summary::FinalState => final_state(&items, arguments[1].as_list()?, meter),
            Summary::Gaps => list(items.windows(2).map(|pair| &pair[1] - &pair[0]).collect()),
            Summary::Index => first_place(&items, &arguments[1].clone().into_int()?),
            Summary::Leading => first_place(&items, &Int::ZERO),
            Summary::Mex => {
                let mut seen = vec![false; items.len() + 1];
                for place in items.iter().filter_map(Int::to_usize).filter(|it| *it <= items.len())
                {
                    seen[place] = true;
                }
                Ok(Value::Int(seen.iter().take_while(|seen| **seen).count().into()))
            }
            Summary::Multiplicities => {
                let sorted = super::list_ops::sorted(arguments[0].as_list()?, meter)?;
                Summary::RunLengths.apply(&[Value::List(sorted)], meter)
            }
            Summary::PrefixSums => {
                for place in 1..items.len() {
                    meter.tick(items[place - 1].bits() / 64)?;
                    items[place] = &items[place] + &items[place - 1];
                }
                list(items)
            }
            Summary::RunLengths => {
                list(items.chunk_by(|a, b| a == b).map(|run| run.len().into()).collect())
            }
        }
    }
}

fn bit_counts(items: &[Int], meter: &Meter) -> Fallible<Vec<i64>> {
    let mut counts = vec![0; items.iter().map(Int::bits).max().unwrap_or(0) as usize];
    for item in items {
        meter.tick(item.bits())?;
        if item.is_negative() {
            return fault(format!(
                "`bit_counts` takes no negative number, such as {}",
                item.brief()
            ));
        }
        let mut count_word = |first: usize, mut word: u64| {
            while word != 0 {
                counts[first + word.trailing_zeros() as usize] += 1;
                word &= word - 1;
            }
        };
        match item.to_u64() {
            Some(word) => count_word(0, word),
            None => item.with_big(|big| {
                (0..).step_by(64).zip(big.iter_u64_digits()).for_each(|(at, it)| count_word(at, it))
            }),
        }
    }
    Ok(counts)
}

fn final_state(symbols: &[Int], table: &List, meter: &Meter) -> Fallible<Value> {
    let rows = table.to_vec(meter)?;
    let rows: Vec<Vec<Int>> =
        rows.iter().map(|row| row.as_list()?.to_ints(meter)).collect::<Fallible<_>>()?;
    let mut state = &Int::ZERO;
    for symbol in symbols {
        let next = state.to_usize().and_then(|state| rows.get(state)?.get(symbol.to_usize()?));
        let Some(next) = next else {
            let (state, symbol) = (state.brief(), symbol.brief());
            return fault(format!("the table has no entry for state {state} and symbol {symbol}"));
        };
        state = next;
    }
    Ok(Value::Int(state.clone()))
}
