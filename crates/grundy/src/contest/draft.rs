//! Writing an input: the judge section, run with a chooser in place of a reader.

use std::cmp::Ordering;

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::typed::{Domain, Expr, Field, Length, List, Machine, Node, Repeat, Step, Value};

/// No input has more numbers than this.
const MAX_NUMBERS: usize = 4_000_000;

/// The numbers of an input, or some of them. Each `cases` line starts a level.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Draft {
    /// For each field of this level, each row, each item.
    pub(super) values: Vec<Vec<Vec<Int>>>,
    pub(super) cases: Vec<Draft>,
}

/// A field, by its level and its place there.
pub(super) type Place = (usize, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It says how many cases follow.
    Cases,
    /// It says how many items or rows follow.
    Items,
    Parameter,
    Size,
}

#[derive(Clone, Debug)]
pub(super) struct Column {
    pub(super) role: Role,
    /// Whether it has several items, and several rows.
    pub(super) is_list: bool,
    pub(super) has_rows: bool,
    /// The field that says how many rows it has, or else how many items.
    pub(super) counter: Option<Place>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Level {
    pub(super) columns: Vec<Column>,
    /// The field that says how many cases follow.
    pub(super) counter: Option<Place>,
}

pub(super) fn levels(steps: &[Step]) -> Vec<Level> {
    let (mut levels, mut slots) = (vec![Level::default()], Vec::<(usize, Place)>::new());
    let counter = |count: &Expr, role: Role, levels: &mut [Level], slots: &[(usize, Place)]| {
        let found = slots.iter().filter(|(slot, _)| count.mentions(*slot));
        found
            .map(|&(_, (level, place))| {
                levels[level].columns[place].role = role;
                (level, place)
            })
            .last()
    };
    for step in steps {
        let level = levels.len() - 1;
        match step {
            Step::Read { times, fields, .. } => {
                let rows = times
                    .as_ref()
                    .and_then(|times| counter(times, Role::Items, &mut levels, &slots));
                for Field { target, length, .. } in fields {
                    let items = if let Length::Exactly(length) = length {
                        counter(length, Role::Items, &mut levels, &slots)
                    } else {
                        None
                    };
                    slots.push((target.slot, (level, levels[level].columns.len())));
                    levels[level].columns.push(Column {
                        role: if target.param.is_some() { Role::Parameter } else { Role::Size },
                        is_list: !matches!(length, Length::Single),
                        has_rows: times.is_some(),
                        counter: if times.is_some() { rows } else { items },
                    });
                }
            }
            Step::Cases { repeat, .. } => {
                if let Repeat::Times(times) = repeat {
                    levels[level].counter = counter(times, Role::Cases, &mut levels, &slots);
                }
                levels.push(Level::default());
            }
            _ => {}
        }
    }
    levels
}

impl Draft {
    /// The first case on a level, which is made if need be.
    pub(super) fn level(&mut self, level: usize) -> &mut Draft {
        (0..level).fold(self, |draft, _| {
            draft.cases.resize(draft.cases.len().max(1), Draft::default());
            &mut draft.cases[0]
        })
    }

    pub(super) fn set(&mut self, (level, place): Place, rows: Vec<Vec<Int>>) {
        let values = &mut self.level(level).values;
        values.resize(values.len().max(place + 1), vec![]);
        values[place] = rows;
    }

    /// Visits every number with its field, in the order of the fields.
    pub(super) fn each(&mut self, level: usize, visit: &mut dyn FnMut(Place, &mut Int)) {
        for (place, rows) in self.values.iter_mut().enumerate() {
            rows.iter_mut().flatten().for_each(|number| visit((level, place), number));
        }
        self.cases.iter_mut().for_each(|case| case.each(level + 1, visit));
    }
}

/// A valid input.
#[derive(Clone, Debug)]
pub(super) struct Written {
    pub(super) draft: Draft,
    pub(super) text: String,
    /// In the order in which they are read.
    pub(super) numbers: Vec<Int>,
    /// The parameters at its end.
    pub(super) params: Vec<Option<Value>>,
    /// The last range that each field had.
    pub(super) ranges: Vec<(Place, Int, Int)>,
}

impl Written {
    pub(super) fn largest(&self) -> Int {
        self.numbers.iter().map(Int::abs).max().unwrap_or_default()
    }

    /// The fewest numbers, then the least largest one, the least sum, and the least number by number.
    pub(super) fn order(&self, other: &Written) -> Ordering {
        let sum = |input: &Written| {
            input.numbers.iter().fold(Int::ZERO, |sum, number| sum + number.abs())
        };
        let by_size = self
            .numbers
            .len()
            .cmp(&other.numbers.len())
            .then_with(|| self.largest().cmp(&other.largest()));
        by_size
            .then_with(|| sum(self).cmp(&sum(other)))
            .then_with(|| self.numbers.cmp(&other.numbers))
    }

    pub(super) fn range(&self, place: Place) -> Option<(Int, Int)> {
        self.ranges
            .iter()
            .find(|(known, ..)| *known == place)
            .map(|(_, low, high)| (low.clone(), high.clone()))
    }
}

/// Picks a number from `low` to `high` where the draft has none, or gives up.
pub(super) type Chooser<'a> = dyn FnMut(Role, &Int, &Int) -> Option<Int> + 'a;

pub(super) struct Writer<'a, 'm> {
    levels: &'a [Level],
    machine: Machine<'m>,
    choose: &'a mut Chooser<'a>,
    written: Written,
    most: usize,
    /// Whether the next `read` line is to end the cases.
    is_last: bool,
}

/// The allowed number that is nearest to `wanted`. A long list is taken to ascend.
fn nearest(allowed: &List, wanted: Int, meter: &Meter) -> Fallible<Int> {
    let last = allowed.len(meter)? - 1;
    let item = |place: &Int| allowed.get(place, meter)?.into_int();
    let around = if last < 4096 {
        Int::ZERO
    } else {
        grundy_theory::last_true(&Int::ZERO, &last, |place| Fallible::Ok(item(place)? <= wanted))?
            .max(Int::ZERO)
    };
    let places = (0..if last < 4096 { 4096 } else { 2 })
        .map(|step| &around + step)
        .take_while(|place| *place <= last);
    let items = places.map(|place| item(&place)).collect::<Fallible<Vec<_>>>()?;
    Ok(items.into_iter().min_by_key(|item| (item - &wanted).abs()).unwrap_or(wanted))
}

impl<'a, 'm> Writer<'a, 'm> {
    /// `None` if the numbers break a `require`, or would be more than `most`.
    pub(super) fn write(
        levels: &'a [Level],
        steps: &[Step],
        machine: Machine<'m>,
        (draft, most): (&Draft, usize),
        choose: &'a mut Chooser<'a>,
    ) -> Fallible<Option<Written>> {
        let written = Written {
            draft: Draft::default(),
            text: String::new(),
            numbers: vec![],
            params: vec![],
            ranges: vec![],
        };
        let mut writer = Writer {
            levels,
            machine,
            choose,
            written,
            most: most.min(MAX_NUMBERS),
            is_last: false,
        };
        let draft = writer.steps(steps, 0, draft)?;
        Ok(draft.map(|draft| Written {
            draft,
            params: writer.machine.frame.params().to_vec(),
            ..writer.written
        }))
    }

    fn steps(&mut self, steps: &[Step], level: usize, given: &Draft) -> Fallible<Option<Draft>> {
        let mut draft = Draft::default();
        for (place, step) in steps.iter().enumerate() {
            match step {
                Step::Read { fields, until: Some(until), .. }
                    if std::mem::take(&mut self.is_last) =>
                {
                    return Ok(self.sentinel(fields, until)?.then_some(draft));
                }
                Step::Read { times, fields, until } => {
                    let is_read = self.read(times.as_ref(), fields, (level, given), &mut draft)?;
                    if !is_read
                        || until.as_ref().map_or(Ok(false), |until| self.machine.truth(until))?
                    {
                        return Ok(None);
                    }
                }
                Step::Forget(function) => self.machine.frame.forget(*function),
                Step::Require(condition) if !self.machine.truth(condition)? => return Ok(None),
                Step::Require(_) | Step::Print { .. } | Step::PrintOneOf { .. } => {}
                Step::Set(target, value) => {
                    target.assign(self.machine.value(value)?, &mut self.machine)
                }
                Step::Cases { repeat, counter } => {
                    let count = match repeat {
                        Repeat::Times(times) => Some(self.machine.int(times)?),
                        _ if given.cases.is_empty() => {
                            (self.choose)(Role::Cases, &Int::ONE, &1000.into())
                        }
                        _ => Some(given.cases.len().into()),
                    };
                    let Some(count) = count
                        .and_then(|count| count.to_usize())
                        .filter(|&count| count <= self.most)
                    else {
                        return Ok(None);
                    };
                    for case in 0..count + usize::from(matches!(repeat, Repeat::UntilSentinel)) {
                        self.machine.meter.tick(100)?;
                        self.machine.set(*counter, Value::Int((case + 1).into()));
                        self.is_last = case == count;
                        let Some(written) = self.steps(
                            &steps[place + 1..],
                            level + 1,
                            given.cases.get(case).unwrap_or(&Draft::default()),
                        )?
                        else {
                            return Ok(None);
                        };
                        draft.cases.extend((case < count).then_some(written));
                    }
                    break;
                }
            }
        }
        Ok(Some(draft))
    }

    /// Writes a line that meets the condition, from the numbers that it mentions.
    fn sentinel(&mut self, fields: &[Field], until: &Expr) -> Fallible<bool> {
        let mut choices = vec![Int::ZERO, Int::from(-1)];
        until.any(&mut |expr| {
            choices.extend(
                expr.as_int()
                    .into_iter()
                    .flat_map(|constant| [constant.clone(), -constant, constant + 1]),
            );
            matches!(expr.node, Node::Constant(_))
        });
        for places in
            grundy_theory::combinations::tuples(vec![choices.len(); fields.len()]).take(10_000)
        {
            let is_number = |field: &&Field| matches!(field.length, Length::Single);
            let line: Vec<(&Field, &Int)> = fields
                .iter()
                .filter(is_number)
                .zip(places.iter().map(|&place| &choices[place]))
                .collect();
            line.iter().for_each(|(field, number)| {
                self.machine.set(field.target.slot, Value::Int((*number).clone()))
            });
            if self.machine.truth(until)? {
                self.written.text += &(line
                    .iter()
                    .map(|(_, number)| number.to_string())
                    .collect::<Vec<_>>()
                    .join(" ")
                    + "\n");
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read(
        &mut self,
        times: Option<&Expr>,
        fields: &[Field],
        (level, given): (usize, &Draft),
        draft: &mut Draft,
    ) -> Fallible<bool> {
        let rows = times.map_or(Ok(Int::ONE), |times| self.machine.int(times))?;
        let Some(rows) = rows.to_usize().filter(|&rows| rows <= self.most) else {
            return Ok(false);
        };
        let (first, mut columns) = (draft.values.len(), vec![vec![]; fields.len()]);
        draft.values.resize(first + fields.len(), vec![]);
        for row in 0..rows {
            let start = self.written.text.len();
            for (offset, field) in fields.iter().enumerate() {
                let given = given.values.get(first + offset).and_then(|rows| rows.get(row));
                let Some(items) = self.items(field, (level, first + offset), given)? else {
                    return Ok(false);
                };
                let words: Vec<String> = match &field.domain {
                    Domain::Letters(letters) => vec![
                        items.iter().map(|code| letters[code.saturating_u64() as usize]).collect(),
                    ],
                    Domain::Numbers(_) => items.iter().map(Int::to_string).collect(),
                };
                for word in words.iter().filter(|word| !word.is_empty()) {
                    self.written.text += if self.written.text.len() > start { " " } else { "" };
                    self.written.text += word;
                }
                let value = if matches!(field.length, Length::Single) {
                    Value::Int(items[0].clone())
                } else {
                    Value::List(List::of_ints(items.clone()))
                };
                if times.is_none() {
                    field.assign(value, &mut self.machine)
                } else {
                    self.machine.set(field.target.slot, value.clone());
                    columns[offset].push(value);
                }
                draft.values[first + offset].push(items);
            }
            self.written.text.push('\n');
        }
        for (field, column) in fields.iter().zip(columns).filter(|_| times.is_some()) {
            field.assign(Value::List(column.into()), &mut self.machine);
        }
        Ok(true)
    }

    /// The least and the greatest of the allowed numbers, unless there are none.
    fn ends(&self, allowed: &List) -> Fallible<Option<(Int, Int)>> {
        let (meter, length) = (self.machine.meter, allowed.len(self.machine.meter)?);
        if length.is_zero() || allowed.extremes().is_some() {
            return Ok(allowed.extremes());
        }
        let [first, last] = [
            allowed.get(&Int::ZERO, meter)?.into_int()?,
            allowed.get(&(length - 1), meter)?.into_int()?,
        ];
        Ok(Some((first.clone().min(last.clone()), first.max(last))))
    }

    fn pick(
        &mut self,
        role: Role,
        allowed: &List,
        (low, high): &(Int, Int),
        given: Option<Int>,
    ) -> Fallible<Option<Int>> {
        self.machine.meter.tick(150)?;
        let Some(wanted) = given.or_else(|| (self.choose)(role, low, high)) else {
            return Ok(None);
        };
        if allowed.as_range().is_some() {
            Ok(Some(wanted.clamp(low.clone(), high.clone())))
        } else {
            nearest(allowed, wanted, self.machine.meter).map(Some)
        }
    }

    fn items(
        &mut self,
        field: &Field,
        place: Place,
        given: Option<&Vec<Int>>,
    ) -> Fallible<Option<Vec<Int>>> {
        let length = match &field.length {
            Length::Single => Some(Int::ONE),
            Length::Exactly(length) => Some(self.machine.int(length)?),
            Length::Among(lengths) => {
                let lengths = self.machine.list(lengths)?;
                let Some((shortest, longest)) = self.ends(&lengths)? else { return Ok(None) };
                // An empty word could not be told from the next one.
                let ends = (shortest.max(Int::ONE).min(longest.clone()), longest);
                self.pick(Role::Items, &lengths, &ends, given.map(|given| given.len().into()))?
            }
        };
        let Some(length) = length
            .and_then(|length| length.to_usize())
            .filter(|length| self.written.numbers.len() + length <= self.most)
        else {
            return Ok(None);
        };
        let allowed = match &field.domain {
            Domain::Numbers(allowed) => self.machine.list(allowed)?,
            Domain::Letters(letters) => List::range(Int::ZERO, &(Int::from(letters.len()) - 1)),
        };
        let Some(ends) = self.ends(&allowed)? else { return Ok((length == 0).then(Vec::new)) };
        self.written.ranges.retain(|(known, ..)| *known != place);
        self.written.ranges.push((place, ends.0.clone(), ends.1.clone()));
        let role = self.levels[place.0].columns[place.1].role;
        let items = (0..length).map(|item| {
            self.pick(role, &allowed, &ends, given.and_then(|given| given.get(item)).cloned())
        });
        let items = items.collect::<Fallible<Option<Vec<Int>>>>()?;
        self.written.numbers.extend(items.iter().flatten().cloned());
        Ok(items)
    }
}
