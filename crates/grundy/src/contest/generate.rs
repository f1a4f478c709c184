//! The inputs that are most likely to show a solution wrong, kind by kind.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::draft::{Draft, Place, Role, Written};
use super::examiner::{Examiner, Test, within};
use super::landmarks::{boundaries, edges, log_uniform, uniform};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// The most items or cases that one input gets.
const MAX_COUNT: i64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Distribution {
    Smallest,
    Boundaries,
    Edges,
    Largest,
    Random,
}

pub(super) const KINDS: [Distribution; 5] = [
    Distribution::Smallest,
    Distribution::Boundaries,
    Distribution::Edges,
    Distribution::Largest,
    Distribution::Random,
];

/// How sizes or parameters are picked.
#[derive(Clone, Copy)]
enum Pick {
    /// This far above the least.
    Above(i64),
    /// At most this far above the least.
    Small(i64),
    Most,
    NearMost,
    Uniform,
    AnyScale,
}

#[derive(Clone, Copy)]
struct Style {
    cases: i64,
    items: i64,
    params: Pick,
    sizes: Pick,
}

impl Style {
    const fn single(pick: Pick) -> Style {
        Style { cases: 1, items: 1, params: pick, sizes: pick }
    }

    fn choose(self, role: Role, low: &Int, high: &Int, random: &mut Rng) -> Int {
        let least = Int::ZERO.clamp(low.clone(), high.clone());
        match (role, if role == Role::Parameter { self.params } else { self.sizes }) {
            (Role::Cases, _) => self.cases.into(),
            (Role::Items, _) => self.items.into(),
            (_, Pick::Above(steps)) => least + steps,
            (_, Pick::Small(most)) => uniform(
                &(&least - most).max(low.clone()),
                &(&least + most).min(high.clone()),
                random,
            ),
            (_, Pick::Most) => high.clone(),
            (_, Pick::NearMost) => high - log_uniform(&Int::ZERO, &(high - low).root(2), random),
            (_, Pick::AnyScale) if least == *low => log_uniform(low, high, random),
            _ => uniform(low, high, random),
        }
    }
}

/// Puts each row in ascending order, or each list, as a `require` often wants.
fn sort(draft: &mut Draft, by_rows: bool) {
    let rows = draft.values.iter().map(Vec::len).max().unwrap_or(0);
    if by_rows {
        for row in 0..rows {
            let mut cells: Vec<&mut Vec<Int>> = draft
                .values
                .iter_mut()
                .filter(|column| column.len() == rows)
                .map(|column| &mut column[row])
                .filter(|cell| cell.len() == 1)
                .collect();
            let mut sorted: Vec<Int> = cells.iter().map(|cell| cell[0].clone()).collect();
            sorted.sort_unstable();
            (1..sorted.len()).for_each(|place| {
                sorted[place] = sorted[place].clone().max(&sorted[place - 1] + 1)
            });
            cells.iter_mut().zip(sorted).for_each(|(cell, number)| cell[0] = number);
        }
    } else {
        for items in draft.values.iter_mut().flatten() {
            items.sort_unstable();
            (1..items.len())
                .for_each(|place| items[place] = items[place].clone().max(&items[place - 1] + 1));
        }
    }
    draft.cases.iter_mut().for_each(|case| sort(case, by_rows));
}

impl Examiner<'_> {
    fn fields(&self, roles: &[Role]) -> Vec<Place> {
        let all = self
            .levels
            .iter()
            .enumerate()
            .flat_map(|(level, it)| (0..it.columns.len()).map(move |place| (level, place)));
        all.filter(|&(level, place)| roles.contains(&self.levels[level].columns[place].role))
            .collect()
    }

    /// Completes a draft in a style. Where a `require` refuses that, it sorts, and tries fewer items.
    fn styled(
        &mut self,
        draft: &Draft,
        mut style: Style,
        random: &mut Rng,
    ) -> Fallible<Option<Written>> {
        for round in 0..24 {
            let mut choose =
                |role, low: &Int, high: &Int| Some(style.choose(role, low, high, random));
            let written = match round % 3 {
                0 => self.write(draft, usize::MAX, &mut choose)?,
                order => {
                    let Some(Written { mut draft, .. }) = self.unchecked(draft, &mut choose)?
                    else {
                        continue;
                    };
                    sort(&mut draft, order == 1);
                    self.rewrite(&draft)?
                }
            };
            if written.is_some() {
                return Ok(written);
            }
            if round % 3 == 2 {
                let looser = |pick: Pick| if round > 8 { Pick::AnyScale } else { pick };
                style = Style {
                    cases: (style.cases / 8).max(1),
                    items: (style.items / 8).max(1),
                    params: looser(style.params),
                    sizes: looser(style.sizes),
                };
            }
        }
        Ok(None)
    }

    /// Every input of at most `most` numbers, each within `reach` of its least, unless there are more than `enough`.
    pub(super) fn all_within(
        &mut self,
        reach: &dyn Fn(&Int) -> Int,
        most: usize,
        enough: usize,
    ) -> Fallible<Option<Vec<Written>>> {
        // An odometer over the choices, each with how many options it has.
        let (mut choices, mut all) = (Vec::<(u64, u64)>::new(), vec![]);
        for _ in 0..30 * enough {
            let mut used = 0;
            let written = self.write(&Draft::default(), most, &mut |_, low, high| {
                let least = Int::ZERO.clamp(low.clone(), high.clone());
                let (first, last) = (
                    (&least - reach(&least)).max(low.clone()),
                    (&least + reach(&least)).min(high.clone()),
                );
                if used == choices.len() {
                    choices.push((0, (last - &first + 1).saturating_u64()));
                }
                used += 1;
                Some(first + Int::from(choices[used - 1].0))
            })?;
            all.extend(written);
            while choices.pop_if(|(choice, count)| *choice + 1 >= *count).is_some() {}
            match choices.last_mut() {
                _ if all.len() > enough => break,
                Some((choice, _)) => *choice += 1,
                None => {
                    all.sort_by(Written::order);
                    all.dedup_by(|a, b| a.text == b.text);
                    return Ok(Some(all));
                }
            }
        }
        Ok(None)
    }

    fn smallest(&mut self, random: &mut Rng) -> Fallible<Vec<Written>> {
        let Some(first) = self.styled(&Draft::default(), Style::single(Pick::Above(0)), random)?
        else {
            return Ok(vec![]);
        };
        let mut all = vec![];
        for (extra, enough) in [(0, 130), (1, 40), (2, 30), (3, 30)] {
            let mut layer = vec![];
            for reach in [1, 2, 3, 4, 6, 10, 16, 32, 64, 128] {
                let Some(found) =
                    self.all_within(&|_| reach.into(), first.numbers.len() + extra, enough)?
                else {
                    break;
                };
                layer = found;
            }
            all.extend(layer);
        }
        all.push(first);
        all.sort_by(Written::order);
        Ok(all)
    }

    fn with_list(&self, base: &Draft, (level, place): Place, items: Vec<Int>) -> Draft {
        let (mut draft, column) = (base.clone(), &self.levels[level].columns[place]);
        column
            .counter
            .iter()
            .for_each(|&counter| draft.set(counter, vec![vec![items.len().into()]]));
        draft.set(
            (level, place),
            if column.has_rows {
                items.into_iter().map(|item| vec![item]).collect()
            } else {
                vec![items]
            },
        );
        draft
    }

    /// Lists that hold some of `sizes`, with companions that make the position lose. A wrong value
    /// for any of them then gives a wrong winner. The lists with many of them come first.
    fn balanced(&mut self, base: &Written, sizes: &[Int], low: &Int) -> Fallible<Vec<Vec<Int>>> {
        let (meter, mut values) = (self.meter, BTreeMap::new());
        let solver = self.session.solver(&base.params, meter)?;
        for size in (0..100)
            .map(|step| low + step)
            .chain(sizes.iter().cloned())
            .filter(|_| {
                solver.has_values()
                    && solver.program.fields.given() == 1
                    && !solver.program.fields.is_nested()
            })
            .collect::<Vec<_>>()
        {
            let mut heap = [size.clone()][..].into();
            let value = within(5, meter, || {
                if solver.complete(&mut heap, meter)? {
                    solver.value(&[(heap.clone(), Int::ONE)], meter).map(Some)
                } else {
                    Ok(None)
                }
            })?;
            values.extend(value.flatten().map(|value| (size, value)));
        }
        // Each size comes with a value whose top bit no smaller size's has, so any sum can be undone.
        let mut basis: Vec<(Int, Vec<Int>)> = vec![];
        let reduce = |basis: &[(Int, Vec<Int>)], mut value: Int, mut list: Vec<Int>| {
            for (known, sizes) in basis {
                if &value ^ known < value {
                    value = value ^ known;
                    sizes.iter().for_each(|size| {
                        match list.iter().position(|other| other == size) {
                            Some(place) => drop(list.remove(place)),
                            None => list.push(size.clone()),
                        }
                    });
                }
            }
            (value, list)
        };
        let mut lists: Vec<Vec<Int>> = vec![];
        for (size, value) in &values {
            let (rest, list) = reduce(&basis, value.clone(), vec![size.clone()]);
            let alike = || {
                values
                    .iter()
                    .rfind(|(other, same)| *other != size && *same == value)
                    .map(|(other, _)| vec![size.clone(), other.clone()])
            };
            lists.extend(
                if rest.is_zero() { Some(list.clone()) } else { alike() }
                    .filter(|_| sizes.contains(size)),
            );
            basis.extend((!rest.is_zero()).then_some((rest, list)));
        }
        let merged = lists.chunks(lists.len().div_ceil(4).max(2)).flat_map(|chunk| {
            [0, 1].map(|side| chunk.iter().skip(side).step_by(2).flatten().cloned().collect())
        });
        Ok(merged
            .collect::<Vec<_>>()
            .into_iter()
            .chain(lists.clone())
            .chain(sizes.iter().map(|size| vec![size.clone()]))
            .collect())
    }

    fn at_boundaries(&mut self, random: &mut Rng) -> Fallible<Vec<Written>> {
        let picks = [
            Pick::Above(2),
            Pick::AnyScale,
            Pick::Small(8),
            Pick::Above(0),
            Pick::Uniform,
            Pick::AnyScale,
            Pick::Most,
        ];
        let (games, mut all) =
            (if self.fields(&[Role::Parameter]).is_empty() { 1 } else { picks.len() }, vec![]);
        for params in picks.into_iter().take(games) {
            let Some(base) = self.styled(
                &Draft::default(),
                Style { params, ..Style::single(Pick::Above(0)) },
                random,
            )?
            else {
                continue;
            };
            let mut fixed = Draft::default();
            for (level, place) in self.fields(&[Role::Parameter]) {
                fixed.set(
                    (level, place),
                    base.draft.clone().level(level).values.get(place).cloned().unwrap_or_default(),
                );
            }
            for field in self.fields(&[Role::Size]) {
                let (Some((low, high)), meter) = (base.range(field), self.meter) else { continue };
                let mut sizes =
                    boundaries(self.session.solver(&base.params, meter)?, &high, meter)?;
                sizes.retain(|size| *size >= low);
                let column = &self.levels[field.0].columns[field.1];
                let mut lists = if column.is_list || column.has_rows {
                    self.balanced(&base, &sizes, &low)?
                } else {
                    sizes.into_iter().map(|size| vec![size]).collect()
                };
                while lists.len() > 500 / games {
                    lists.remove(random.usize(lists.len() / 8..lists.len()));
                }
                for list in lists {
                    let style = Style { items: list.len() as i64, ..Style::single(Pick::AnyScale) };
                    all.extend(self.styled(&self.with_list(&fixed, field, list), style, random)?);
                }
            }
        }
        Ok(all)
    }

    fn at_edges(&mut self, random: &mut Rng) -> Fallible<Vec<Written>> {
        let Some(base) = self.styled(&Draft::default(), Style::single(Pick::Most), random)? else {
            return Ok(vec![]);
        };
        let mut all = vec![];
        for field in self.fields(&[Role::Size, Role::Parameter]) {
            let Some((low, high)) = base.range(field) else { continue };
            for (rank, edge) in edges(&low, &high, self.meter)?.into_iter().enumerate() {
                let draft = self.with_list(&Draft::default(), field, vec![edge]);
                for (round, others) in [Pick::Above(2), Pick::Most, Pick::AnyScale, Pick::Above(0)]
                    .into_iter()
                    .enumerate()
                {
                    all.extend(
                        self.styled(&draft, Style::single(others), random)?
                            .map(|input| (rank + 6 * round, input)),
                    );
                }
            }
        }
        all.sort_by_key(|(rank, _)| *rank);
        Ok(all.into_iter().map(|(_, input)| input).take(400).collect())
    }

    fn largest(&mut self, random: &mut Rng) -> Fallible<Vec<Written>> {
        let Some(base) = self.styled(&Draft::default(), Style::single(Pick::Most), random)? else {
            return Ok(vec![]);
        };
        let most = |role: Role| {
            self.fields(&[role])
                .into_iter()
                .filter_map(|field| base.range(field))
                .map(|(_, high)| high.min(MAX_COUNT.into()).saturating_u64() as i64)
                .max()
        };
        let has_words = self
            .levels
            .iter()
            .flat_map(|level| &level.columns)
            .any(|column| column.is_list && column.counter.is_none());
        let (cases, items) = (
            most(Role::Cases).unwrap_or(if self.levels.len() > 1 { 1000 } else { 1 }),
            most(Role::Items).unwrap_or(if has_words { MAX_COUNT } else { 1 }),
        );
        // Statements bound the items of all cases together, which the rules seldom repeat.
        let total = cases.max(items).max(10_000);
        let shapes = [
            (1, items),
            (cases, (total / cases).min(items)),
            (1, (items - 1).max(1)),
            (cases.min(total / items).max(1), items),
        ];
        let picks = [
            Pick::Uniform,
            Pick::Most,
            Pick::AnyScale,
            Pick::NearMost,
            Pick::Small(2),
            Pick::Above(0),
        ];
        let mut all = vec![];
        for (round, sizes) in picks.into_iter().chain(picks[..3].iter().copied()).enumerate() {
            let ((cases, items), params) =
                (shapes[(round + round / 6) % shapes.len()], picks[round / 2]);
            // A few inputs of the greatest length are enough.
            let items = if round < 3 { items } else { items.min(100_000) };
            all.extend(self.styled(
                &Draft::default(),
                Style { cases, items, params, sizes },
                random,
            )?);
        }
        Ok(all)
    }

    fn at_random(&mut self, random: &mut Rng) -> Fallible<Vec<Written>> {
        let picks = [
            Pick::AnyScale,
            Pick::Small(12),
            Pick::AnyScale,
            Pick::Uniform,
            Pick::Small(200),
            Pick::NearMost,
            Pick::Small(2),
        ];
        let mut all = vec![];
        for round in 0..if self.levels.len() > 1 { 800 } else { 160 } {
            let style = Style {
                cases: 1,
                items: random.i64(1..[4, 7, 30][round % 3]),
                params: picks[random.usize(..5)],
                sizes: picks[round % picks.len()],
            };
            all.extend(self.styled(&Draft::default(), style, random)?);
        }
        Ok(all)
    }

    /// Inputs of one kind that differ, the most telling first.
    pub(super) fn inputs(&mut self, kind: Distribution, seed: u64) -> Fallible<Vec<Written>> {
        let random =
            &mut Rng::with_seed(seed.wrapping_mul(KINDS.len() as u64).wrapping_add(kind as u64));
        let mut inputs = match kind {
            Distribution::Smallest => self.smallest(random),
            Distribution::Boundaries => self.at_boundaries(random),
            Distribution::Edges => self.at_edges(random),
            Distribution::Largest => self.largest(random),
            Distribution::Random => self.at_random(random),
        }?;
        let mut seen = std::collections::HashSet::new();
        inputs.retain(|input| seen.insert(input.text.clone()));
        Ok(inputs)
    }

    /// The inputs that a solution is likely to find hardest.
    pub(crate) fn hardest(&mut self) -> Fallible<Vec<String>> {
        let (largest, edges) =
            (self.inputs(Distribution::Largest, 1)?, self.inputs(Distribution::Edges, 1)?);
        Ok(edges
            .into_iter()
            .take(30)
            .chain(largest.into_iter().take(4))
            .map(|input| input.text)
            .collect())
    }

    /// The smallest inputs, in order.
    pub(crate) fn simplest(&mut self) -> Fallible<Vec<String>> {
        Ok(self.inputs(Distribution::Smallest, 1)?.into_iter().map(|input| input.text).collect())
    }

    /// An input's test, and unless it is one of the smallest, that of its losing twin.
    pub(super) fn tests_of(&mut self, input: Written, kind: Distribution) -> Fallible<Vec<Test>> {
        let Some(test) = self.answer(input)? else { return Ok(vec![]) };
        let twin = if kind == Distribution::Smallest { None } else { self.losing_twin(&test)? };
        let twin = twin
            .map_or(Ok(None), |twin| self.answer(twin))?
            .filter(|twin| twin.output.text != test.output.text);
        Ok([test].into_iter().chain(twin).collect())
    }

    /// Joins the cases of inputs that agree on all else, so that one run tries many.
    pub(super) fn packed(&mut self, tests: Vec<Test>) -> Fallible<Vec<Test>> {
        let counter = self.levels[0].counter.map(|(_, place)| place);
        let room = counter
            .and_then(|place| tests.first()?.input.range((0, place)))
            .map_or(200, |(_, most)| most.saturating_u64().clamp(1, 200) as usize);
        let (mut packs, mut alone) = (Vec::<Draft>::new(), vec![]);
        for test in tests {
            let mut draft = test.input.draft.clone();
            counter.iter().for_each(|&place| draft.values[place].clear());
            match packs.iter_mut().rfind(|pack| {
                pack.values == draft.values && pack.cases.len() + draft.cases.len() <= room
            }) {
                _ if draft.cases.is_empty() || test.input.numbers.len() > 100 => alone.push(test),
                Some(pack) => pack.cases.append(&mut draft.cases),
                None => packs.push(draft),
            }
        }
        for mut pack in packs {
            counter
                .iter()
                .for_each(|&place| pack.values[place] = vec![vec![pack.cases.len().into()]]);
            alone.extend(self.rewrite(&pack)?.map_or(Ok(None), |input| self.answer(input))?);
        }
        Ok(alone)
    }

    /// A set of tests for a problem setter: some of each kind, with every common output among them.
    pub(crate) fn test_set(&mut self, seed: u64) -> Fallible<Vec<Test>> {
        let mut set: Vec<Test> = vec![];
        for (kind, share) in KINDS.into_iter().zip([7, 14, 18, 12, 9]) {
            let mut tests = vec![];
            let is_packed = self.levels.len() > 1 && kind != Distribution::Largest;
            for input in self.inputs(kind, seed)? {
                if is_packed
                    || tests.len() < if kind == Distribution::Largest { share } else { 3 * share }
                {
                    tests.extend(self.tests_of(input, kind)?);
                }
            }
            let mut chosen = vec![];
            // The first that have the rarer output take turns with the first of all.
            while chosen.len() < if is_packed { share / 2 } else { share } && !tests.is_empty() {
                let frequency = |test: &Test| {
                    chosen
                        .iter()
                        .filter(|other: &&Test| other.output.text == test.output.text)
                        .count()
                };
                let is_rare_turn = chosen.len() % 3 == 2
                    || kind == Distribution::Smallest
                    || kind == Distribution::Random;
                let place = if is_rare_turn {
                    (0..tests.len()).min_by_key(|&place| frequency(&tests[place])).unwrap_or(0)
                } else {
                    0
                };
                chosen.push(tests.remove(place));
            }
            if is_packed {
                chosen.extend(self.packed(tests)?.into_iter().take(share / 2));
            }
            chosen.retain(|test| set.iter().all(|known| known.input.text != test.input.text));
            set.extend(chosen);
        }
        // Where some kinds have few inputs, more random ones make up the number.
        for input in self
            .inputs(Distribution::Random, !seed)?
            .into_iter()
            .chain(self.inputs(Distribution::Smallest, seed)?)
        {
            if set.len() < 40 && set.iter().all(|known| known.input.text != input.text) {
                set.extend(self.answer(input)?);
            }
        }
        if set.is_empty() { Err(self.nothing_valid()) } else { Ok(set) }
    }
}
