//! A law gives the labels of many heaps at once. It may be only a guess; see [`Proved`](crate::Proved).

use grundy_base::budget::{Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Bag, Expr, Heap, Player};
use grundy_theory::periods::{Progression, Sequence};

use crate::families::{Maximum, Sawtooth, Scaled, TakeAway};
use crate::labelling::{Formula, Labelling, Labellings};
use crate::lanes::Lanes;
use crate::totals::LabelledBox;

/// Takes an option, and returns whether to go on.
pub type Found<'a> = dyn FnMut(Bag) -> Fallible<bool> + 'a;

/// The labels of one task. In an impartial game the player is always the first.
#[derive(Clone)]
pub struct Law {
    pub(crate) task: Task,
    pub(crate) kind: Kind,
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "laws are few, and a box would slow every label")]
pub(crate) enum Kind {
    Lanes(Lanes),
    Labellings(Labellings),
    Sawtooth(Sawtooth),
    Maximum(Maximum),
    Scaled(Scaled),
    TakeAway(TakeAway),
}

/// A law for one player, in a form that can be printed or translated.
#[derive(Clone, Debug)]
pub enum Statement {
    /// A sequence that has an end consists of runs.
    Labelling(Labelling),
    /// A period from heap 0 on that is too long to write out.
    LongPeriod { period: Int, saltus: u32, formula: Formula },
    /// A quick way to each value, in words.
    Recurrence(String),
}

/// Heaps with one label, or with labels that rise evenly.
pub struct Group {
    /// The given numbers of the earliest heap. With a saltus, the others follow at `stride`.
    pub first: Heap,
    pub stride: usize,
    pub count: Int,
    pub label: Int,
    pub saltus: u32,
    /// With a saltus, how many heaps have each of its labels. Where that is not 1, they are not spaced evenly.
    pub times: Int,
}

impl Group {
    /// Heaps with one label.
    pub fn level(first: Heap, count: Int, label: Int) -> Group {
        Group { first, stride: 1, count, label, saltus: 0, times: Int::ONE }
    }

    /// The sum of its heaps' labels.
    pub fn sum(&self) -> Int {
        let rises = (&self.count * (&self.count - 1) * i64::from(self.saltus)).shr(1);
        (&self.label * &self.count + rises) * &self.times
    }

    pub fn nim_sum(&self) -> Int {
        let each = grundy_theory::progressions::nim_sum(&self.label, self.saltus, &self.count);
        if self.times.is_odd() { each } else { Int::ZERO }
    }

    /// As outcomes, rising values may start with a loss and then win for ever.
    fn of_terms(terms: Progression, measure: Measure) -> impl Iterator<Item = Group> {
        let Progression { first, stride, count, term, saltus } = terms;
        let level =
            |first: Int, count, label| Group::level(smallvec::smallvec![first], count, label);
        if measure == Measure::Grundy || saltus == 0 {
            return [Some(Group { stride, saltus, ..level(first, count, term) }), None]
                .into_iter()
                .flatten();
        }
        let later = (count > 1).then(|| level(&first + Int::from(stride), count - 1, Int::ONE));
        [Some(level(first, Int::ONE, term)), later].into_iter().flatten()
    }
}

impl Law {
    /// One labelling for each player whose moves differ.
    pub fn new(task: &Task, labellings: Vec<Labelling>) -> Law {
        Law { task: task.clone(), kind: Kind::Labellings(Labellings::new(task, labellings)) }
    }

    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The label, if the heap exists, the law covers it, and it takes no work to speak of.
    #[inline]
    pub fn label(&self, heap: &[Int], player: Player) -> Option<Int> {
        match &self.kind {
            Kind::Lanes(lanes) => lanes.label(heap, player),
            Kind::Labellings(labellings) => labellings.label(&self.task, heap, player),
            Kind::Sawtooth(sawtooth) => Some(sawtooth.label(&heap[0])),
            Kind::Maximum(maximum) => maximum.label(&heap[0]),
            Kind::Scaled(scaled) => scaled.label(&heap[0]),
            Kind::TakeAway(game) => game.label(heap),
        }
    }

    /// The same at the caller's expense, for a formula that may have to factor a large number.
    pub fn label_within(
        &self,
        heap: &[Int],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Option<Int>> {
        match &self.kind {
            Kind::Labellings(all) => all.label_within(&self.task, heap, player, meter),
            _ => Ok(self.label(heap, player)),
        }
    }

    /// Whether each label takes work of its own, which [`Law::work_out`] does.
    pub fn is_recurrence(&self) -> bool {
        matches!(self.kind, Kind::Maximum(_) | Kind::TakeAway(_))
    }

    /// For the recurrence of a move that takes 1 to f(n): f, as an expression of the heap.
    pub fn most_taken(&self) -> Option<Expr> {
        if let Kind::Maximum(maximum) = &self.kind { Some(maximum.most_taken()) } else { None }
    }

    /// Follows a recurrence until [`Law::label`] knows this heap. It can be stopped and called again.
    pub fn work_out(&self, heap: &[Int], meter: &Meter) -> Fallible<()> {
        match &self.kind {
            Kind::Maximum(maximum) => maximum.descend(&heap[0], meter),
            Kind::TakeAway(game) => game.work_out(heap, meter),
            _ => Ok(()),
        }
    }

    /// The labellings that it was made of, if it was. They cover every heap.
    pub fn labellings(&self) -> Option<&[Labelling]> {
        if let Kind::Labellings(labellings) = &self.kind { Some(&labellings.all) } else { None }
    }

    /// The labels of the heaps that differ from this one in their first number only.
    pub fn sequence(&self, heap: &[Int], player: Player) -> Option<&Sequence> {
        match &self.kind {
            Kind::Lanes(lanes) if lanes.row.axis() == 0 => {
                Some(&lanes.all[lanes.place(heap, player)?])
            }
            Kind::Labellings(labellings) => labellings.all[player as usize].as_sequence(),
            Kind::Sawtooth(sawtooth) => sawtooth.sequence(),
            Kind::Scaled(scaled) => scaled.sequence(),
            Kind::Lanes(_) | Kind::Maximum(_) | Kind::TakeAway(_) => None,
        }
    }

    /// What it says about all heaps, or as a sequence about those of [`Law::sequence`].
    pub fn statement(&self, heap: &[Int], player: Player) -> Option<Statement> {
        if let Some(sequence) = self.sequence(heap, player) {
            return Some(Statement::Labelling(Labelling::Sequence(sequence.clone())));
        }
        match &self.kind {
            Kind::Labellings(labellings) => {
                Some(Statement::Labelling(labellings.all[player as usize].clone()))
            }
            Kind::Sawtooth(sawtooth) => sawtooth.long_period(&self.task.form.program),
            Kind::Maximum(_) | Kind::TakeAway(_) => Some(Statement::Recurrence(self.summary())),
            Kind::Lanes(_) | Kind::Scaled(_) => None,
        }
    }

    /// A few words on what it is.
    pub fn summary(&self) -> String {
        match &self.kind {
            Kind::Labellings(labellings) => labellings.all[0].summary(),
            Kind::Sawtooth(sawtooth) => sawtooth.to_string(),
            Kind::Maximum(maximum) => maximum.to_string(),
            Kind::TakeAway(game) => game.to_string(),
            Kind::Lanes(_) | Kind::Scaled(_) => "a sequence".to_owned(),
        }
    }

    /// Visits a heap's options that have this label, without trying the others; false if it cannot.
    pub fn each_option(
        &self,
        heap: &[Int],
        player: Player,
        label: &Int,
        meter: &Meter,
        found: &mut Found,
    ) -> Fallible<bool> {
        match &self.kind {
            Kind::Labellings(Labellings { theorem: Some(theorem), .. }) => {
                theorem.each_option(heap, player, label, meter, found)?
            }
            Kind::Sawtooth(sawtooth) => sawtooth.each_option(&heap[0], label, meter, found)?,
            Kind::Maximum(maximum) => maximum.each_option(&heap[0], label, meter, found)?,
            Kind::TakeAway(game) if label.is_zero() => {
                game.each_losing_option(heap, meter, found)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The heaps from `low` to `corner` with their labels. It declines unless automata can hold those.
    pub fn labelled_box<'m>(
        &self,
        low: &[Int],
        corner: &[Int],
        player: Player,
        meter: &'m Meter,
    ) -> Fallible<LabelledBox<'m>> {
        match self.labellings() {
            Some(all) => LabelledBox::new(&self.task, &all[player as usize], low, corner, meter),
            None => decline("the law is no formula or automaton"),
        }
    }

    /// Visits groups that hold once each heap from `low` to `corner`; false if it cannot. `low` has
    /// the numbers that vary, which all have one range. As outcomes, a label may still exceed 1.
    pub fn totals(
        &self,
        low: &[Int],
        corner: &[Int],
        player: Player,
        measure: Measure,
        meter: &Meter,
        visit: &mut dyn FnMut(Group) -> Fallible<()>,
    ) -> Fallible<bool> {
        let (first, high) = (&low[0], &corner[0]);
        let sequence = self.sequence(corner, player).filter(|it| low.len() == 1 && it.covers(high));
        let groups = match (sequence, &self.kind) {
            (Some(sequence), _) => {
                for terms in sequence.progressions(first, high) {
                    meter.tick(200)?;
                    Group::of_terms(terms, measure).try_for_each(&mut *visit)?;
                }
                return Ok(true);
            }
            (_, Kind::Sawtooth(sawtooth)) if measure == Measure::Grundy => {
                Some(sawtooth.totals(first, high))
            }
            (_, Kind::Labellings(_)) => {
                let groups = || self.labelled_box(low, corner, player, meter)?.groups();
                meter.attempt(Ticks::MAX, groups)?.flatten()
            }
            _ => None,
        };
        groups.map_or(Ok(false), |groups| groups.into_iter().try_for_each(visit).map(|()| true))
    }
}
