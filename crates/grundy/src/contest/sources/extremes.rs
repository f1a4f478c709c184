//! Short inputs with a number at which solutions tend to go wrong.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::Source;
use crate::contest::effort::{Effort, within};
use crate::contest::inputs::{Draft, FieldId, Pick, Role, Style, Written, exprs_of};
use crate::contest::landmarks::{boundaries, edges};
use crate::contest::positions::flatten;
use crate::contest::{Examiner, Test};
use crate::solver::tallies::rule_exprs;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};
use grundy_rules::typed::{Expr, Program, Step};

const MAX_AT_BOUNDARIES: usize = 500;
const MAX_AT_EDGES: usize = 800;
/// So many tests that are out of reach are given, since a program may still crash on them.
const MAX_UNANSWERED: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extreme {
    /// Both sides of each place where the game's law or its rules change.
    Boundaries,
    /// The limits, the edges of machine words, primes and powers.
    Edges,
}

impl Extreme {
    pub(crate) fn inputs(
        self,
        examiner: &mut Examiner,
        random: &mut Rng,
    ) -> Fallible<Vec<Written>> {
        let mut inputs = match self {
            Extreme::Boundaries => at_boundaries(examiner, random)?,
            Extreme::Edges => at_edges(examiner, MAX_AT_EDGES, random)?,
        };
        let mut seen = foldhash::HashSet::default();
        inputs.retain(|input| seen.insert(input.fingerprint()));
        Ok(inputs)
    }
}

pub(crate) struct Extremes {
    extreme: Extreme,
    random: Rng,
    inputs: Option<std::vec::IntoIter<Written>>,
    unanswered: usize,
}

impl Extremes {
    pub(crate) fn new(extreme: Extreme, random: Rng) -> Extremes {
        Extremes { extreme, random, inputs: None, unanswered: 0 }
    }
}

impl Source for Extremes {
    fn step(&mut self, examiner: &mut Examiner) -> Fallible<Option<Vec<Test>>> {
        if self.inputs.is_none() {
            self.inputs = Some(self.extreme.inputs(examiner, &mut self.random)?.into_iter());
        }
        let Some(input) = self.inputs.iter_mut().flatten().next() else { return Ok(None) };
        let is_daunting = examiner.shares.setbacks_below(&input) >= 8;
        if is_daunting && self.unanswered >= MAX_UNANSWERED {
            return Ok(Some(vec![]));
        }
        let effort = if self.unanswered < 1 { Effort::Patient } else { Effort::Brief };
        let Some(test) = examiner.answer(input, effort)? else { return Ok(Some(vec![])) };
        self.unanswered += usize::from(!test.is_answered());
        let twin = examiner.losing_twin(&test)?;
        let test = Some(test).filter(|it| it.is_answered() || self.unanswered <= MAX_UNANSWERED);
        Ok(Some(test.into_iter().chain(twin).collect()))
    }
}

/// The sizes of the numbers that the rules and the printed lines mention, in ascending order.
pub(super) fn constants(program: &Program) -> Vec<Int> {
    let printed = program.judge.iter().filter(|step| !matches!(step, Step::Read { .. }));
    let all = rule_exprs(program)
        .chain(program.library.functions.iter().map(|function| &function.body))
        .chain(printed.flat_map(exprs_of));
    let mut found = BTreeSet::new();
    for expr in all {
        expr.any(&mut |expr: &Expr| {
            found.extend(expr.as_int().map(Int::abs));
            false
        });
    }
    found.into_iter().collect()
}

impl Examiner<'_> {
    /// Both sides of each place up to `high` at which the law or the rules of an input's game change.
    pub(in crate::contest) fn boundaries(
        &mut self,
        input: &Written,
        high: &Int,
    ) -> Fallible<Vec<Int>> {
        let (program, meter) = (self.session.program.clone(), self.meter);
        let around = |constant: Int| [&constant - 1, &constant + 1, &constant * 2, constant];
        let mut sizes: BTreeSet<Int> =
            constants(&program).into_iter().take(40).flat_map(around).collect();
        // A law is about heaps of numbers. The lists that it would be tried on may be no heaps at all.
        if !program.fields.has_lists() {
            match self.session.solver(&input.params, meter) {
                Ok(solver) => sizes.extend(boundaries(solver, high, meter)?),
                Err(stop) if matches!(*stop, Stop::Fault(_)) => {}
                Err(stop) => return Err(stop),
            }
        }
        Ok(sizes.into_iter().filter(|size| size <= high && !size.is_negative()).collect())
    }

    fn fields(&self, roles: &[Role]) -> Vec<FieldId> {
        let is_wanted = |&id: &FieldId| {
            roles.contains(&self.layout.columns[id].role) && !self.layout.columns[id].has_letters()
        };
        self.layout.ids().filter(is_wanted).collect()
    }
}

/// Whether the section asks about a field's list as a sum of heaps.
fn is_position(examiner: &mut Examiner, fixed: &Draft, id: FieldId, low: &Int) -> Fallible<bool> {
    let draft = fixed.with_list(&examiner.layout, id, vec![low + 2, low + 1]);
    let Some(input) = examiner.rewrite(&draft)? else { return Ok(false) };
    let items: Vec<Int> = input.draft.rows(&examiner.layout, id).concat();
    let (test, mut heaps) = (examiner.answer(input, Effort::Brief)?, vec![]);
    let Some(asked) = test.as_ref().and_then(|test| test.asked.first()) else { return Ok(false) };
    Ok(flatten(&asked.heaps, &mut heaps, examiner.meter)? && heaps == items)
}

/// The Grundy values of heaps that a field may hold, as far as they are quick to find.
fn values(
    examiner: &mut Examiner,
    base: &Written,
    sizes: Vec<Int>,
) -> Fallible<BTreeMap<Int, Int>> {
    let (meter, mut values) = (examiner.meter, BTreeMap::new());
    let solver = examiner.session.solver(&base.params, meter)?;
    let fields = &solver.program.fields;
    let is_sum = solver.has_values() && fields.given() == 1 && !fields.has_lists();
    for size in sizes.into_iter().filter(|size| is_sum && !size.is_negative()) {
        let mut heap = [size.clone()][..].into();
        let value = within(5, meter, || match solver.complete(&mut heap, meter)? {
            true => solver.value(&[(heap.clone(), Int::ONE)], meter).map(Some),
            false => Ok(None),
        });
        match value {
            // A `require` of the judge section may keep this heap out of every input.
            Err(stop) if matches!(*stop, Stop::Fault(_)) => {}
            value => values.extend(value?.flatten().map(|value| (size, value))),
        }
    }
    Ok(values)
}

/// Lists that hold some of `sizes`, with companions that make the position lose. A wrong value for
/// any of them then gives a wrong winner. The lists with many of them come first.
fn balanced(values: &BTreeMap<Int, Int>, sizes: &[Int]) -> Vec<Vec<Int>> {
    // Each size comes with a value whose top bit no smaller size's has, so any sum can be undone.
    let (mut basis, mut lists) = (Vec::<(Int, Vec<Int>)>::new(), Vec::<Vec<Int>>::new());
    for (size, value) in values {
        let (mut rest, mut list) = (value.clone(), BTreeSet::from([size.clone()]));
        for (known, others) in &basis {
            if &rest ^ known < rest {
                (rest, list) = (rest ^ known, &list ^ &others.iter().cloned().collect());
            }
        }
        let list: Vec<Int> = list.into_iter().rev().collect();
        let alike = values.iter().rfind(|(other, same)| *other != size && *same == value);
        let pair = alike.map(|(other, _)| vec![size.clone(), other.clone()]);
        let losing = if rest.is_zero() { Some(list.clone()) } else { pair };
        lists.extend(losing.filter(|_| sizes.contains(size)));
        basis.extend((!rest.is_zero()).then_some((rest, list)));
    }
    // The two sides of a boundary go to different lists, so that their errors cannot cancel.
    let merged = lists.chunks(lists.len().div_ceil(4).max(2)).flat_map(|chunk| {
        [0, 1].map(|side| chunk.iter().skip(side).step_by(2).flatten().cloned().collect())
    });
    merged.chain(lists.iter().cloned()).collect()
}

fn at_boundaries(examiner: &mut Examiner, random: &mut Rng) -> Fallible<Vec<Written>> {
    use Pick::*;
    let picks = [Above(2), AnyScale, Small(8), Above(0), Uniform, AnyScale, Most];
    let (parameters, mut all) = (examiner.fields(&[Role::Parameter]), vec![]);
    let games = if parameters.is_empty() { 1 } else { picks.len() };
    for params in picks.into_iter().take(games) {
        let style = Style { params, ..Style::new(1, Above(0)) };
        let Some(base) = examiner.styled(&Draft::default(), &style, random)? else { continue };
        let mut fixed = Draft::default();
        for &id in &parameters {
            fixed.set(&examiner.layout, id, base.draft.rows(&examiner.layout, id).to_vec());
        }
        for id in examiner.fields(&[Role::Size]) {
            let Some((low, high)) = base.ranges[id].clone() else { continue };
            let mut sizes = examiner.boundaries(&base, &high)?;
            sizes.retain(|size| *size >= low);
            let mut lists = vec![];
            if examiner.layout.columns[id].is_sequence() && is_position(examiner, &fixed, id, &low)?
            {
                let small = (0..100).map(|step| &low + step).filter(|size| *size <= high);
                lists = balanced(
                    &values(examiner, &base, small.chain(sizes.clone()).collect())?,
                    &sizes,
                );
            }
            lists.extend(sizes.into_iter().rev().map(|size| vec![size]));
            while lists.len() > MAX_AT_BOUNDARIES / games {
                lists.remove(random.usize(lists.len() / 8..lists.len()));
            }
            for list in lists {
                let style = Style::new(list.len() as i64, AnyScale);
                let draft = fixed.with_list(&examiner.layout, id, list);
                all.extend(examiner.styled(&draft, &style, random)?);
            }
        }
    }
    Ok(all)
}

pub(super) fn at_edges(
    examiner: &mut Examiner,
    most: usize,
    random: &mut Rng,
) -> Fallible<Vec<Written>> {
    let Some(base) = examiner.styled(&Draft::default(), &Style::new(1, Pick::Most), random)? else {
        return Ok(vec![]);
    };
    let mut plans = vec![];
    for id in examiner.fields(&[Role::Size, Role::Parameter]) {
        let Some((low, high)) = &base.ranges[id] else { continue };
        let mut numbers = edges(low, high, examiner.meter)?;
        let powers = (4..high.bits().min(128)).rev().map(|bits| Int::ONE.shl(bits));
        numbers.extend(powers.flat_map(|power| [&power - 1, power]).filter(|it| it >= low));
        for (rank, edge) in numbers.into_iter().enumerate() {
            let others = [Pick::Above(2), Pick::Most, Pick::AnyScale, Pick::Above(0)];
            for (round, others) in others.into_iter().enumerate() {
                plans.push((rank + 6 * round, id, edge.clone(), others));
            }
        }
    }
    plans.sort_by_key(|(rank, ..)| *rank);
    let (mut all, mut seen) = (vec![], foldhash::HashSet::default());
    for (_, id, edge, others) in plans {
        if all.len() < most {
            let draft = Draft::default().with_list(&examiner.layout, id, vec![edge]);
            let input = examiner.styled(&draft, &Style::new(1, others), random)?;
            all.extend(input.filter(|input| seen.insert(input.fingerprint())));
        }
    }
    Ok(all)
}
