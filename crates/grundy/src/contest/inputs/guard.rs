//! Tells which numbers may come next in a field, given its demands and the numbers before.

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::allowed::Allowed;
use super::conditions::{Demands, Ends, Test};
use super::{FieldId, Layout};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};
use grundy_rules::typed::{List, ListOp, Machine, Value};
use grundy_theory::bisect;

/// In a graph with more edges, a search for a cycle at each one would cost more than the rest.
const MAX_GUARDED_EDGES: usize = 200;
/// How far on either side of a refused number another is looked for, before and after bisection.
const NEAR: i64 = 8;
const FAR: i64 = 300;

/// The numbers so far of each field that is a list, in the current case.
pub(super) type Sequences = [Vec<Int>];

/// A condition that cannot be evaluated this early is left to its `require`.
fn unless_faulty<T>(result: Fallible<T>) -> Fallible<Option<T>> {
    match result {
        Err(stop) if matches!(*stop, Stop::Fault(_)) => Ok(None),
        result => result.map(Some),
    }
}

pub(super) struct Guard<'a> {
    layout: &'a Layout,
    id: FieldId,
    demands: &'a Demands,
    /// How many numbers the field gets, and how many of them have been taken in.
    pub(super) count: usize,
    absorbed: usize,
    seen: HashSet<SmallVec<[Int; 2]>>,
    sum: Int,
    pub(super) limit: Option<Int>,
    /// For each test, the places that it covers, if they are known.
    places: Vec<Option<List>>,
    pub(super) given_ends: Vec<Int>,
    /// In a forest, a vertex of the same tree that is nearer to that tree's representative.
    links: HashMap<Int, Int>,
    successors: HashMap<Int, Vec<Int>>,
}

impl<'a> Guard<'a> {
    pub(super) fn new(
        layout: &'a Layout,
        id: FieldId,
        count: usize,
        machine: &mut Machine,
    ) -> Fallible<Guard<'a>> {
        let demands = &layout.columns[id].demands;
        let limit = match &demands.total {
            Some(total) => unless_faulty(machine.int(&total.limit))?,
            None => None,
        };
        let mut places = vec![];
        for test in &demands.tests {
            places.push(match test.index.as_ref().and_then(|index| index.range.as_ref()) {
                Some(range) => unless_faulty(machine.list(range))?.or(Some(List::of_ints([]))),
                None => None,
            });
        }
        let mut given_ends = vec![];
        if let Some(Ends::Given(ends)) = demands.graph.as_ref().map(|graph| &graph.other)
            && let Some(ends) = unless_faulty(machine.list(ends))?
        {
            ends.each(machine.meter, &mut |end| {
                given_ends.push(end.into_int()?);
                Ok(given_ends.len() < count)
            })?;
        }
        Ok(Guard {
            layout,
            id,
            demands,
            count,
            absorbed: 0,
            seen: HashSet::default(),
            sum: Int::ZERO,
            limit,
            places,
            given_ends,
            links: HashMap::default(),
            successors: HashMap::default(),
        })
    }

    /// Whether any number of the range will do.
    pub(super) fn is_idle(&self) -> bool {
        let Demands { tests, distinct, total, graph, other_ends, .. } = self.demands;
        tests.is_empty()
            && distinct.is_none()
            && total.is_none()
            && graph.is_none()
            && other_ends.is_none()
    }

    fn row(&self, place: usize, number: &Int, read: &Sequences) -> Option<SmallVec<[Int; 2]>> {
        let others = self.demands.distinct.as_ref()?.iter().map(|&id| read[id].get(place).cloned());
        let is_word = !self.layout.columns[self.id].is_sequence();
        others.chain([Some(number.clone())]).collect::<Option<_>>().filter(|_| !is_word)
    }

    /// The edge that a number at a place would make, from its source to its target.
    fn edge(&self, place: usize, number: &Int, read: &Sequences) -> Option<(Int, Int)> {
        let graph = self.demands.graph.as_ref()?;
        let other = match graph.other {
            Ends::Field(id) => read[id].get(place)?.clone(),
            Ends::Given(_) => self.given_ends.get(place)?.clone(),
        };
        Some(if graph.is_source { (number.clone(), other) } else { (other, number.clone()) })
    }

    fn is_tree(&self) -> bool {
        self.demands.graph.as_ref().is_some_and(|graph| graph.is_tree)
    }

    fn representative(&mut self, mut vertex: Int) -> Int {
        while let Some(next) = self.links.get(&vertex).cloned() {
            // Skipping every other link keeps the chains short.
            let beyond = self.links.get(&next).cloned().unwrap_or(next);
            self.links.insert(vertex, beyond.clone());
            vertex = beyond;
        }
        vertex
    }

    fn closes_cycle(&mut self, source: Int, target: Int) -> bool {
        if self.is_tree() {
            return self.representative(source) == self.representative(target);
        }
        let (mut seen, mut waiting) = (HashSet::default(), vec![&target]);
        while let Some(vertex) = waiting.pop() {
            if *vertex == source {
                return true;
            }
            let onward = self.successors.get(vertex).into_iter().flatten();
            waiting.extend(onward.filter(|next| seen.insert(*next)));
        }
        false
    }

    /// Takes in the field's numbers so far, and gives the range for the next.
    pub(super) fn narrow(&mut self, allowed: &Allowed, read: &Sequences) -> Option<Allowed> {
        let place = read[self.id].len();
        for (place, number) in read[self.id].iter().enumerate().skip(self.absorbed) {
            self.sum = &self.sum + number;
            self.seen.extend(self.row(place, number, read));
            match self.edge(place, number, read) {
                Some((source, target)) if self.is_tree() => {
                    let ends = (self.representative(source), self.representative(target));
                    self.links.extend(Some(ends).filter(|(a, b)| a != b));
                }
                Some((source, target)) if self.count <= MAX_GUARDED_EDGES => {
                    self.successors.entry(source).or_default().push(target)
                }
                _ => {}
            }
        }
        self.absorbed = place;
        let (mut low, mut high) = (allowed.low.clone(), allowed.high.clone());
        let is_numbered = self.demands.is_permutation || self.is_tree();
        if is_numbered || self.demands.other_ends.is_some_and(|id| self.layout.has_tree(id)) {
            let vertices = self.count + usize::from(!self.demands.is_permutation);
            (low, high) = (low.max(Int::ONE), high.min(vertices.into()));
        }
        if let (Some(limit), Some(total)) = (&self.limit, &self.demands.total) {
            let (left, rest) = (limit - &self.sum, Int::from(self.count - place - 1));
            // Where rows have different ranges, nothing is known of the later ones.
            if !self.layout.columns[self.id].varies_by_row || rest.is_zero() {
                let (most, least) = (&left - &rest * &low, &left - &rest * &high);
                high = most;
                low = if total.is_exact { low.max(least) } else { low };
            }
        }
        allowed.between(low, high)
    }

    fn passes(
        &self,
        (test, places): (&Test, &Option<List>),
        number: &Int,
        read: &Sequences,
        machine: &mut Machine,
    ) -> Fallible<bool> {
        let Some(index) = &test.index else {
            machine.set(self.layout.slot(self.id), Value::Int(number.clone()));
            return Ok(unless_faulty(machine.truth(&test.condition))?.unwrap_or(true));
        };
        let own = read[self.id].len() as i64;
        let variable = Value::Int((own - index.offset).into());
        let is_covered = match places {
            Some(places) => {
                let arguments = [variable.clone(), Value::List(places.clone())];
                let found = ListOp::Contains.apply(
                    &arguments,
                    &mut machine.frame.factorizer,
                    machine.meter,
                );
                !found?.into_int()?.is_zero()
            }
            None => own >= index.offset,
        };
        machine.set(index.slot, variable);
        for item in &test.items {
            let place = own - index.offset + item.offset;
            let earlier = usize::try_from(place).ok().and_then(|place| read[item.field].get(place));
            match if item.field == self.id && place == own { Some(number) } else { earlier } {
                Some(number) => machine.set(item.slot, Value::Int(number.clone())),
                None => return Ok(true),
            }
        }
        Ok(!is_covered || unless_faulty(machine.truth(&test.condition))?.unwrap_or(true))
    }

    /// Whether a number may come next. The range is the one that [`Guard::narrow`] gave.
    pub(super) fn allows(
        &mut self,
        number: &Int,
        range: &Allowed,
        read: &Sequences,
        machine: &mut Machine,
    ) -> Fallible<bool> {
        machine.meter.tick(60)?;
        let place = read[self.id].len();
        if !range.spans(number)
            || self.row(place, number, read).is_some_and(|row| self.seen.contains(&row))
            || self.edge(place, number, read).is_some_and(|(from, to)| self.closes_cycle(from, to))
        {
            return Ok(false);
        }
        for test in self.demands.tests.iter().zip(&self.places) {
            if !self.passes(test, number, read, machine)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A number that may come next, as near to `wanted` as a short search gets.
    pub(super) fn repair(
        &mut self,
        wanted: Int,
        range: &Allowed,
        read: &Sequences,
        machine: &mut Machine,
    ) -> Fallible<Option<Int>> {
        let (meter, wanted) = (machine.meter, range.clamp(wanted));
        let mut accepted = |number: Int| {
            if !range.spans(&number) {
                return Ok(None);
            }
            let number = range.nearest(number, meter)?;
            Fallible::Ok(self.allows(&number, range, read, machine)?.then_some(number))
        };
        let around = |centre: Int, reach: i64| {
            (0..=2 * reach).map(move |step| &centre + (step + 1) / 2 * [1, -1][step as usize % 2])
        };
        let first = |numbers: &mut dyn Iterator<Item = Int>,
                     accepted: &mut dyn FnMut(Int) -> Fallible<Option<Int>>| {
            numbers.filter_map(|number| accepted(number).transpose()).next().transpose()
        };
        if let Some(number) = first(&mut around(wanted.clone(), NEAR), &mut accepted)? {
            return Ok(Some(number));
        }
        // Most tests are bounds, which hold on one side of some number.
        let ends = [range.least(), range.low.clone(), range.high.clone()];
        let mut ends = ends.into_iter().flat_map(|end| around(end, NEAR));
        let Some(anchor) = first(&mut ends, &mut accepted)? else {
            return first(&mut around(wanted, FAR), &mut accepted);
        };
        let (sign, mut best) = (if anchor < wanted { 1 } else { -1 }, anchor.clone());
        bisect(anchor * sign, &wanted * sign, |middle| {
            // A window finds a number where only some residues are allowed.
            let found = first(&mut around(middle * sign, 2), &mut accepted)?;
            Fallible::Ok(found.map(|found| best = found).is_some())
        })?;
        Ok(Some(best))
    }
}

impl Layout {
    fn has_tree(&self, id: FieldId) -> bool {
        self.columns[id].demands.graph.as_ref().is_some_and(|graph| graph.is_tree)
    }
}
