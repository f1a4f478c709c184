//! The methods. Each accepts a game or declines with a reason, and none sees syntax or another.

pub(crate) mod families;
pub(crate) mod guess;
pub(crate) mod misere;
pub(crate) mod octal;
pub(crate) mod partisan;
mod period;
pub(crate) mod prover;
pub(crate) mod reference;
pub(crate) mod retrograde;
pub(crate) mod runs;
mod search;
mod segments;
pub(crate) mod sums;
mod tabulate;
mod valuation;

use crate::proof::certificate::Proof;
use crate::proof::induction::Theorem;
use crate::proof::{Formula, Labelling};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::source::Span;
use grundy_base::stop::{Fallible, Fault, Stop};
use grundy_rules::task::Task;
use grundy_rules::typed::{Bag, Player, Program};
use grundy_tables::table::Table;
use grundy_theory::periods::Sequence;

/// Takes an option, and returns whether to go on.
pub(crate) type Found<'a> = dyn FnMut(Bag) -> Fallible<bool> + 'a;

/// What a method can say about all heaps at once.
#[derive(Clone, Debug)]
pub(crate) enum Finding {
    /// A sequence that has an end consists of runs.
    Law(Labelling),
    /// A period from heap 0 on that is too long to write out.
    LongPeriod { period: Int, saltus: u32, formula: Formula },
    /// A quick way to each value, in words.
    Recurrence(String),
}

/// Each label of a stretch, which starts with `label`, belongs to `each` heaps of some range.
pub(crate) struct Share {
    pub(crate) label: Int,
    pub(crate) labels: Int,
    pub(crate) each: Int,
    /// The first heap with the first label.
    pub(crate) first: Int,
}

/// Finds the labels of heaps that exist. In an impartial game the player is always the first.
pub(crate) trait Method: Send {
    /// The label, if it takes no work.
    fn known(&self, heap: &[Int], player: Player) -> Option<Int>;

    /// What [`Method::work`] would cost, if that can be told beforehand.
    fn price(&mut self, _heap: &[Int], _meter: &Meter) -> Fallible<Option<Ticks>> {
        Ok(None)
    }

    /// Finds the label. After a stop it may be called again, and keeps what it has learned.
    fn work(&mut self, heap: &[Int], player: Player, meter: &Meter) -> Fallible<Int>;

    /// The labels of the heaps that differ from this one in their first number only.
    fn sequence(&self, _heap: &[Int], _player: Player) -> Option<&Sequence> {
        None
    }

    /// Works towards a sequence that holds for ever, or else up to `heap`, looking no further than
    /// `limit`.
    fn seek_law(&mut self, heap: &[Int], _limit: Option<&Int>, meter: &Meter) -> Fallible<()> {
        self.work(heap, Player::First, meter).map(drop)
    }

    fn table(&self) -> Option<&Table> {
        None
    }

    /// How often each label comes from `low` to `high`, where no sequence is short enough to tell.
    /// The least and the greatest label each have a share of their own.
    fn shares(&self, _low: &Int, _high: &Int) -> Option<Vec<Share>> {
        None
    }

    fn theorem(&self) -> Option<&Theorem> {
        None
    }

    /// Whether an answer for one heap makes those for all smaller heaps quick.
    fn serves_ranges(&self) -> bool {
        true
    }

    /// Visits a heap's options that have this label, without trying the others; false if it cannot.
    fn each_option(
        &mut self,
        _from: (&[Int], Player),
        _label: &Int,
        _meter: &Meter,
        _found: &mut Found,
    ) -> Fallible<bool> {
        Ok(false)
    }

    /// The law that [`Method::seek_law`] has found, and the proof for its certificate.
    fn finding(&self, heap: &[Int], player: Player) -> Option<(Finding, Option<Proof>)> {
        let sequence = self.sequence(heap, player).filter(|sequence| sequence.end().is_none())?;
        Some((Finding::Law(Labelling::Sequence(sequence.clone())), None))
    }

    /// It has looked at the heaps whose numbers are all below this.
    fn reach(&self) -> usize {
        self.table().filter(|table| table.grid().extents().len() == 1).map_or(0, Table::filled)
    }

    /// The table that a checkpoint can fill and keep, which may be empty.
    fn table_mut(&mut self) -> Option<&mut Table> {
        None
    }

    /// What has been established so far, and on what grounds.
    fn report(&self) -> String;
}

pub(crate) struct Listed {
    pub(crate) name: &'static str,
    /// Its share of the time, against the others'.
    pub(crate) weight: u64,
    /// What the others may spend before its first turn, so that it slows no small question.
    pub(crate) delay: Ticks,
    pub(crate) start: fn(&Task, &Meter) -> Fallible<Box<dyn Method>>,
}

/// The one method that visits only reachable heaps, and so meets only faults that matter.
pub(crate) const SEARCH: &str = "search";
pub(crate) const TABLE: &str = "table";
/// The one method whose answers are not proved.
pub(crate) const GUESS: &str = "guess";
pub(crate) const REFERENCE: &str = "reference";

/// In the order in which they get their first turn.
pub(crate) const METHODS: &[Listed] = &[
    Listed { name: "theorem", weight: 16, delay: 0, start: families::start },
    Listed { name: "segments", weight: 16, delay: 0, start: segments::start },
    Listed { name: "octal", weight: 128, delay: 0, start: octal::start },
    Listed { name: "splits", weight: 6, delay: 0, start: octal::start_general },
    Listed { name: "runs", weight: 8, delay: 0, start: runs::start },
    Listed { name: "period", weight: 4, delay: 0, start: period::start },
    Listed { name: SEARCH, weight: 2, delay: 0, start: search::start },
    Listed { name: "automata", weight: 6, delay: MILLISECOND, start: prover::start },
    Listed { name: TABLE, weight: 1, delay: 0, start: tabulate::start },
    Listed { name: GUESS, weight: 3, delay: 60 * MILLISECOND, start: guess::start },
];

/// The methods that can label all small heaps, the quickest last.
pub(crate) fn exhaustive(task: &Task, meter: &Meter) -> Vec<Box<dyn Method>> {
    let starts = [search::start, tabulate::start, octal::start_general, octal::start];
    starts.iter().filter_map(|start| start(task, meter).ok()).collect()
}

/// Refuses a game in which play can return to `heap`, by the move at `span`.
pub(crate) fn cycle(
    program: &Program,
    heap: &[Int],
    to_itself: bool,
    span: Option<Span>,
) -> Box<Stop> {
    let heap = program.fields.show(heap);
    let fault = if to_itself {
        Fault::new(format!("the heap {heap} moves to itself, so the game need not end"))
            .help(format!("a guard may be missing, such as `if {} > 0`", program.fields[0].name))
    } else {
        Fault::new(format!("play can return to the heap {heap}, so the game need not end"))
            .help("only the methods `retrograde` and `reference` solve games with cycles")
    };
    Fault { span, ..fault }.unreachable()
}
