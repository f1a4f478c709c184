//! A row that falls apart at cells which no move changes.
//!
//! Let the moves be edits that keep the row's length and ignore their place, and let the items be
//! few, so that a table holds the edits of every window. A separator is an item that no edit changes,
//! and across which none looks: the edits of `u c v` are those of `u c` and those of `c v`. Only the
//! windows that hold `c` can differ between these rows, so it is enough to compare them for short `u`
//! and `v`. A row is then the sum of its stretches, each with the separators at its ends.
//!
//! A separator that acts like the end of the row can be left off. If all can, and there is only one
//! other item, the stretches are heaps of a take-and-break game.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::edits::{Edits, MAX_WIDTH, Moves, Symbols};
use super::sums::{Parts, SumOfHeaps, item_condition};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::source::{Origin, Source};
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::{Form, Rule, unroll};
use grundy_rules::syntax::parse_rules;
use grundy_rules::typed::{Expr, Frame, Machine, Player, Program, Value};
use grundy_theory::combinations::tuples;

const MAX_ITEM: usize = 31;
/// The most rows that are compared for one separator.
const MAX_ROWS: usize = 100_000;

/// The cells that a move changes, each with its new item.
type Change = Vec<(usize, u8)>;

pub struct Stretches {
    /// The items that exist. No move leads beyond them.
    items: Vec<u8>,
    radix: usize,
    edits: Edits,
    /// For each kind of window, then each of its contents: the changes, counted from its start.
    table: Vec<Vec<Vec<Change>>>,
    is_separator: Vec<bool>,
    /// Whether it acts like the row's start, and like its end.
    is_wall: Vec<[bool; 2]>,
}

impl Stretches {
    /// For rows whose items are at most `largest`.
    pub fn new(form: &Form, largest: usize, meter: &Meter) -> Fallible<Stretches> {
        let form = &form.flattened(meter)?;
        let symbols = Symbols::new(form, form.library.slots)?;
        let allowed = item_condition(form, symbols.item(0))?;
        if !form.has_values() {
            return decline("the game has no Grundy values to add up");
        }
        // A short loop may say how many cells a move changes.
        let written_out = |rule: &Rule| {
            unroll(rule, &form.all_heaps(meter), MAX_WIDTH).unwrap_or_else(|| vec![rule.clone()])
        };
        let rules: Vec<Rule> = form.rules.iter().flat_map(written_out).collect();
        let edits =
            Moves { rules: &rules, guard: Expr::int(1), symbols, ranges: &[] }.local(meter)?;
        if edits.see_place() {
            return decline("a move depends on its place in the row");
        }
        edits.compare_with_rules(form, &[], meter)?;
        let mut rows = Stretches {
            items: vec![],
            radix: largest.saturating_add(1),
            edits,
            table: vec![],
            is_separator: vec![],
            is_wall: vec![],
        };
        while let Some(larger) = rows.tabulate(&allowed, meter)? {
            rows.radix = larger.saturating_add(1);
        }
        for item in 0..rows.radix as u8 {
            let separates = rows.items.contains(&item) && rows.separates(item, meter)?;
            rows.is_separator.push(separates);
            rows.is_wall.push(
                [true, false].map(|is_start| separates && rows.is_like_an_end(item, is_start)),
            );
        }
        if !rows.is_separator.contains(&true) {
            return decline("no kind of cell keeps the moves on its two sides apart");
        }
        Ok(rows)
    }

    pub fn largest_item(&self) -> usize {
        self.radix - 1
    }

    fn rows(&self, length: usize) -> impl Iterator<Item = Vec<u8>> {
        tuples(vec![self.items.len(); length])
            .map(|row| row.iter().map(|&it| self.items[it]).collect())
    }

    fn code(&self, window: &[u8]) -> usize {
        window.iter().fold(0, |code, &item| code * self.radix + usize::from(item))
    }

    /// Fills the table, unless a move makes a larger item than it has room for. It then gives that item.
    fn tabulate(&mut self, allowed: &Expr, meter: &Meter) -> Fallible<Option<usize>> {
        let longest = (2 * self.edits.width - 2).max(self.edits.width) as u32;
        if self.radix > MAX_ITEM + 1 || self.radix.pow(longest) > MAX_ROWS {
            return decline("there are too many kinds of cell");
        }
        let (library, item_slot) = (self.edits.library(), self.edits.symbols.item(0));
        let (mut frame, mut spare) = (Frame::new(&library, vec![]), Frame::new(&library, vec![]));
        let mut exists = |item: &Int| {
            let mut machine = Machine::new(&library, &mut spare, meter);
            machine.set(item_slot, Value::Int(item.clone()));
            machine.truth(allowed)
        };
        self.items.clear();
        for item in 0..self.radix {
            self.items.extend(exists(&item.into())?.then_some(item as u8));
        }
        let (mut machine, mut larger, mut table) =
            (Machine::new(&library, &mut frame, meter), None, vec![]);
        for (kind, window) in self.edits.windows.iter().enumerate() {
            let mut changes = vec![vec![]; self.radix.pow(window.width as u32)];
            for old in self.rows(window.width) {
                let numbers: Vec<Int> =
                    old.iter().map(|&item| Int::from(usize::from(item))).collect();
                self.edits.each_edit(
                    kind,
                    &numbers,
                    Player::First,
                    &mut machine,
                    &mut |_, new, _| {
                        for item in &new {
                            if item.is_negative() || !exists(item)? {
                                return Ok(());
                            }
                        }
                        if new.len() != old.len() || new == numbers {
                            return decline("a move changes the row's length, or nothing at all");
                        }
                        let new: Vec<usize> =
                            new.iter().map(|it| it.to_usize().unwrap_or(usize::MAX)).collect();
                        larger =
                            larger.max(new.iter().copied().filter(|it| *it >= self.radix).max());
                        let change = (0..old.len()).filter(|&it| new[it] != usize::from(old[it]));
                        changes[self.code(&old)]
                            .push(change.map(|it| (it, new[it] as u8)).collect());
                        Ok(())
                    },
                )?;
            }
            table.push(changes);
        }
        self.table = table;
        Ok(larger)
    }

    /// Visits each move of a row with the start of its window. `beyond` says whether the row goes on
    /// to the left and to the right, where it is not looked at.
    pub fn each_move(
        &self,
        row: &[u8],
        beyond: [bool; 2],
        mut visit: impl FnMut(usize, &[(usize, u8)]),
    ) {
        for (start, width) in self.edits.places(row.len()) {
            let [left, right] = [start, row.len() - start - width];
            let kind = self.edits.window(
                left + usize::from(beyond[0]),
                width,
                right + usize::from(beyond[1]),
            );
            self.table[kind][self.code(&row[start..start + width])]
                .iter()
                .for_each(|it| visit(start, it));
        }
    }

    /// The moves of a row that begins at `offset`.
    fn changes(&self, row: &[u8], offset: usize, beyond: [bool; 2]) -> BTreeSet<Change> {
        let mut changes = BTreeSet::new();
        self.each_move(row, beyond, |start, change| {
            changes.insert(
                change.iter().map(|(place, item)| (offset + start + place, *item)).collect(),
            );
        });
        changes
    }

    /// The rows up to a length, each with whether it goes on. Only one of that length may.
    fn neighbours(&self, longest: usize) -> Vec<(Vec<u8>, bool)> {
        let ending = (0..=longest).flat_map(|length| self.rows(length)).map(|row| (row, false));
        ending.chain(self.rows(longest).map(|row| (row, true))).collect()
    }

    fn separates(&self, cell: u8, meter: &Meter) -> Fallible<bool> {
        let neighbours = self.neighbours(self.edits.width - 1);
        for ((u, left), (v, right)) in
            neighbours.iter().flat_map(|u| neighbours.iter().map(move |v| (u, v)))
        {
            meter.tick(1000)?;
            let row = [u, &[cell][..], v].concat();
            let mut apart = self.changes(&row[..=u.len()], 0, [*left, false]);
            apart.extend(self.changes(&row[u.len()..], u.len(), [false, *right]));
            let changes_cell = |change: &Change| change.iter().any(|(place, _)| *place == u.len());
            if apart.iter().any(changes_cell) || apart != self.changes(&row, 0, [*left, *right]) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_like_an_end(&self, cell: u8, is_start: bool) -> bool {
        self.neighbours(self.edits.width).iter().all(|(row, goes_on)| match is_start {
            true => {
                self.changes(&[&[cell], &row[..]].concat(), 0, [false, *goes_on])
                    == self.changes(row, 1, [false, *goes_on])
            }
            false => {
                self.changes(&[&row[..], &[cell]].concat(), 0, [*goes_on, false])
                    == self.changes(row, 0, [*goes_on, false])
            }
        })
    }

    /// The stretches of a row, each with the separators beside it that matter.
    pub fn split<'a>(&'a self, row: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let mut next = 0;
        row.split(|&cell| self.is_separator[usize::from(cell)]).filter_map(move |inner| {
            let (start, end) = (next, next + inner.len());
            next = end + 1;
            let matters = |place: usize, side: usize| {
                row.get(place).is_some_and(|&it| !self.is_wall[usize::from(it)][side])
            };
            let (start, end) = (
                start - usize::from(start > 0 && matters(start - 1, 0)),
                end + usize::from(matters(end, 1)),
            );
            (!inner.is_empty()).then(|| &row[start..end])
        })
    }

    /// The lengths of the stretches that each move leaves of a row of one item.
    fn lengths_left(&self, item: u8, length: usize) -> BTreeSet<Vec<usize>> {
        let row = vec![item; length];
        let lengths = |change: Change| {
            let mut after = row.clone();
            change.into_iter().for_each(|(place, item)| after[place] = item);
            let mut lengths: Vec<usize> = self.split(&after).map(<[u8]>::len).collect();
            lengths.sort_unstable();
            lengths
        };
        self.changes(&row, 0, [false; 2]).into_iter().map(lengths).collect()
    }

    /// The game as an octal code, if it is one.
    pub fn take_and_break(&self, meter: &Meter) -> Fallible<SumOfHeaps> {
        let mut live =
            self.items.iter().filter(|&&item| self.is_wall[usize::from(item)] != [true; 2]);
        let (Some(&item), None) = (live.next(), live.next()) else {
            return decline("its stretches are not all of one kind");
        };
        // From this length on, no move is near both ends, and a longer row has nothing new.
        let (width, longest) = (self.edits.width, 4 * self.edits.width + 4);
        meter.tick(200 * (longest * longest) as u64)?;
        let options: Vec<_> = (0..=longest).map(|length| self.lengths_left(item, length)).collect();
        let mut digits = vec![0u8; width + 1];
        for (length, parts) in options
            .iter()
            .enumerate()
            .flat_map(|(it, all)| all.iter().map(move |parts| (it, parts)))
        {
            digits[length - parts.iter().sum::<usize>()] |= 1 << parts.len().min(3);
        }
        let by_code = |length: usize| {
            let mut all = BTreeSet::new();
            for (rest, digit) in (0..=length).rev().zip(&digits) {
                all.extend((rest == 0 && digit & 1 != 0).then(Vec::new));
                all.extend((rest > 0 && digit & 2 != 0).then(|| vec![rest]));
                all.extend((1..=rest / 2).filter(|_| digit & 4 != 0).map(|it| vec![it, rest - it]));
            }
            all
        };
        if self.is_separator[usize::from(item)]
            || (0..=longest).any(|it| by_code(it) != options[it])
        {
            return decline("its stretches do not break as the heaps of an octal game do");
        }
        let code: String = digits[1..].iter().map(u8::to_string).collect();
        let source = Source::new(Origin::Rules, "stretches", &format!("code 0.{code}"));
        let program = Arc::new(Program::check(&source, &parse_rules(&source)?)?);
        Ok(SumOfHeaps {
            program,
            parts: Parts::Stretches { of: item.into(), largest: self.largest_item() as i64 },
        })
    }
}
