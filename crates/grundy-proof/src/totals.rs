//! The labels of a box of heaps, counted on the digits of a law.

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::{Interval, Scope};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::Heap;
use grundy_theory::automata::{Affine, Algebra, Automaton, Total, Track};

use crate::induction::MAX_OUTPUT;
use crate::logic::Logic;
use crate::{Formula, Group, Labelling, Labels, VALUE};

/// The heaps of a box that exist, each with its label on [`VALUE`].
pub struct LabelledBox<'m> {
    algebra: Algebra<'m>,
    graph: Automaton,
    tracks: Vec<Track>,
    /// How many of the numbers vary. They come first.
    varying: usize,
}

/// What the labels of some heaps come to.
pub struct Overview {
    pub count: Int,
    pub sum: Int,
    pub losing: Int,
    /// The largest label, and the numbers that vary of the first heap that has it.
    pub largest: Option<(Int, Heap)>,
}

impl Labelling {
    /// The heaps that exist, each with its label on [`VALUE`]. It is exact only for heaps whose numbers
    /// lie in these ranges, where a formula may be automatic though it is not so everywhere.
    pub fn graph(&self, task: &Task, ranges: &[Interval], algebra: Algebra) -> Fallible<Automaton> {
        let (form, slots) =
            (&task.form, if let Labelling::Formula(it) = self { it.slots } else { 0 });
        let slots = slots.max(form.library.slots);
        let mut scope = Scope::new(slots, algebra.meter);
        (0..).zip(ranges).for_each(|(slot, range)| scope.set(slot, range.clone()));
        let exists = match self {
            // It has no term where there is no heap, and may be of the heaps that have their defaults.
            Labelling::Sequence(_) => algebra.constant(1),
            _ => Logic::new(algebra, scope.clone(), slots).condition(&form.require)?,
        };
        scope.assume(&form.require);
        let (mut logic, label) = (Logic::new(algebra, scope, slots), Affine::track(VALUE));
        let graph = match self {
            Labelling::Formula(Formula { expr, .. }) if task.measure == Measure::Grundy => {
                logic.equal(expr, &label)?
            }
            Labelling::Formula(Formula { expr, .. }) => {
                let wins = algebra.not(&logic.condition(expr)?)?;
                logic.output(&wins, &label)?
            }
            _ => match self.labels(task, algebra)? {
                Labels::Graph(graph) => graph,
                Labels::Outputs(outputs) => logic.output(&outputs, &label)?,
            },
        };
        algebra.and(&graph, &exists)
    }
}

impl<'m> LabelledBox<'m> {
    /// The first numbers each run from theirs in `low` to theirs in `corner`. The others are the corner's.
    pub fn new(
        task: &Task,
        labelling: &Labelling,
        low: &[Int],
        corner: &[Int],
        meter: &'m Meter,
    ) -> Fallible<LabelledBox<'m>> {
        let algebra = Algebra { numeration: labelling.numeration(), meter };
        let ends = || {
            corner.iter().enumerate().map(|(track, high)| (low.get(track).unwrap_or(high), high))
        };
        let ranges: Vec<Interval> =
            ends().map(|(low, high)| Interval::between(low.clone(), high.clone())).collect();
        let mut graph = labelling.graph(task, &ranges, algebra)?;
        for (number, (low, high)) in (0..).map(Affine::track).zip(ends()) {
            graph = algebra
                .and(&graph, &algebra.natural(&Affine::constant(high.clone()).minus(&number))?)?;
            graph = algebra.and(&graph, &algebra.natural(&number.shifted(-low))?)?;
        }
        Ok(LabelledBox { algebra, graph, tracks: (0..corner.len()).collect(), varying: low.len() })
    }

    fn having(&self, label: &Int) -> Fallible<Automaton> {
        let is_label = self.algebra.zero(&Affine::track(VALUE).shifted(-label))?;
        self.algebra.exists(vec![self.graph.clone(), is_label], |track| track != VALUE)
    }

    fn first(&self, heaps: &Automaton) -> Fallible<Option<Heap>> {
        Ok(self.algebra.least(heaps, &self.tracks[..self.varying])?.map(Heap::from))
    }

    /// For each label, the first heap that has it and how many do. `None` if there may be too many labels.
    pub(crate) fn groups(&self) -> Fallible<Option<Vec<Group>>> {
        let Some(largest) = self.algebra.greatest(&self.graph, VALUE)? else {
            return Ok(Some(vec![]));
        };
        if largest > i64::from(MAX_OUTPUT) {
            return Ok(None);
        }
        let mut groups = vec![];
        for label in (0..=largest.saturating_u64()).map(Int::from) {
            let heaps = self.having(&label)?;
            if let Some(first) = self.first(&heaps)? {
                groups.push(Group::level(first, self.algebra.total(&heaps, VALUE)?.count, label));
            }
        }
        Ok(Some(groups))
    }

    /// How many heaps it has, and the sum and the nim-sum of their labels.
    pub fn total(&self) -> Fallible<Total> {
        self.algebra.total(&self.graph, VALUE)
    }

    pub fn overview(&self) -> Fallible<Overview> {
        let total = self.total()?;
        let largest = match self.algebra.greatest(&self.graph, VALUE)? {
            Some(label) => self.first(&self.having(&label)?)?.map(|first| (label, first)),
            None => None,
        };
        let losing = self.algebra.total(&self.having(&Int::ZERO)?, VALUE)?.count;
        Ok(Overview { count: total.count, sum: total.sum, losing, largest })
    }
}
