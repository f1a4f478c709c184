//! Small heaps of a game on lists, each with the label that search gives it.

use foldhash::HashSet;

use super::cases::{Case, Population, Sampler, Size};
use super::{Scope, sides};
use crate::learn::lists::LARGEST_IN_EXAMPLE;
use crate::solver::{DRAWN, Session, Settings};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Bag, Heap, Player, Value};

/// A family moves on to larger heaps after this many draws.
const DRAWS_PER_LEVEL: usize = 30;
const MAX_LEVEL: usize = 28;
/// More examples than this would only take longer to go through.
const MAX_EXAMPLES: usize = 12_000;

/// How many of a heap's options are listed, and how many of those are searched for one that loses.
const LISTED_OPTIONS: usize = 200;
const SEARCHED_OPTIONS: usize = 16;

pub(crate) const INVARIANTS: [Population; 2] = [Population::Ascending, Population::Distinct];
/// An invariant is believed once this many moves have kept it.
const LEAST_KEPT: usize = 20;

pub(super) struct Example {
    pub(super) case: Case,
    /// The heap's fields, and then the parameters.
    pub(super) variables: Vec<Value>,
    /// What the player's formula should give.
    pub(super) value: i32,
}

/// Heaps that grow in one way: in their items, their lengths, or both.
#[derive(Clone, Copy, Default)]
struct Family {
    draws: usize,
    spent: Ticks,
}

pub(super) struct Examples {
    pub(super) sampler: Sampler,
    pub(super) measure: Measure,
    session: Session,
    pub(super) all: Vec<Example>,
    seen: HashSet<(Heap, Heap, Player)>,
    families: [Family; 4],
    /// For each of [`INVARIANTS`], how many moves have been seen to keep it, unless one has broken it.
    kept: [Option<usize>; 2],
}

/// Runs work that may fail at a heap which play never reaches, or take too long.
pub(crate) fn tolerant<T>(
    ticks: Ticks,
    meter: &Meter,
    work: impl FnOnce() -> Fallible<T>,
) -> Fallible<Option<T>> {
    match meter.slice(ticks, work) {
        Ok(result) => Ok(Some(result)),
        Err(stop) if matches!(*stop, Stop::Interrupted) => Err(stop),
        Err(_) => meter.check().map(|()| None),
    }
}

impl Examples {
    pub(super) fn new(sampler: Sampler, measure: Measure, misere: bool) -> Examples {
        let settings = Settings { misere, lists: Scope::Symmetry, ..Settings::default() };
        let session = Session::new(&sampler.program, settings);
        Examples {
            sampler,
            measure,
            session,
            all: vec![],
            seen: HashSet::default(),
            families: Default::default(),
            kept: [Some(0); 2],
        }
    }

    /// What the formula should give at a heap that exists.
    pub(super) fn value(&mut self, case: &Case, meter: &Meter) -> Fallible<Option<Int>> {
        let params: Vec<_> = case.params.iter().cloned().map(Some).collect();
        let solver = self.session.solver(&params, meter)?;
        if !solver.complete(&mut case.heap.clone(), meter)? {
            return Ok(None);
        }
        let label = solver.entry(self.measure, &case.heap, case.player, meter)?;
        Ok(Some(if self.measure == Measure::Outcome && label != DRAWN {
            Int::from_bool(label.is_zero())
        } else {
            label
        }))
    }

    /// Labels a heap and keeps it, unless it is known or too hard. It declines if the heap is a draw.
    pub(super) fn add(
        &mut self,
        mut case: Case,
        ticks: Ticks,
        meter: &Meter,
    ) -> Fallible<Option<i32>> {
        let program = self.sampler.program.clone();
        case.player = Player::BOTH[case.player as usize % sides(&program)];
        let variables: Vec<Value> =
            program.fields.values(&case.heap).chain(case.params.iter().cloned()).collect();
        let mut open = Heap::new();
        for ((param, value), given) in
            program.library.params.iter().zip(&case.params).zip(&self.sampler.params)
        {
            if given.is_none() {
                param.depth.write(value, &mut open, meter)?;
            }
        }
        let is_large = |number: &Int| number.abs() > LARGEST_IN_EXAMPLE;
        let is_outside = matches!(self.sampler.population, Population::Small(it) if largest_item(&variables[..program.fields.len()]) > it as i64);
        let key = (open, case.heap.clone(), case.player);
        if !self.sampler.population.admits(&case.heap)
            || is_outside
            || key.0.iter().chain(&key.1).any(is_large)
            || self.seen.contains(&key)
        {
            return Ok(None);
        }
        let value = tolerant(ticks, meter, || self.value(&case, meter))?.flatten();
        let Some(value) = value.filter(|it| it.bits() < 20).and_then(|it| it.to_i64()) else {
            return Ok(None);
        };
        if value == DRAWN && self.measure == Measure::Outcome {
            return decline("some heaps are draws");
        }
        self.seen.insert(key);
        self.all.push(Example { case, variables, value: value as i32 });
        Ok(Some(value as i32))
    }

    /// The heaps that a case's moves leave, in random order.
    pub(super) fn options(&mut self, case: &Case, meter: &Meter) -> Fallible<Vec<Case>> {
        let (params, mut options): (Vec<_>, _) =
            (case.params.iter().cloned().map(Some).collect(), vec![]);
        tolerant(MILLISECOND, meter, || {
            let solver = self.session.solver(&params, meter)?;
            let player = solver.mover(&Bag::single(&case.heap), case.player, meter)?;
            solver.each_choice(&case.heap, player, meter, &mut |leaves, _| {
                let option =
                    |(heap, _)| Case { params: case.params.clone(), heap, player: player.other() };
                options.extend(leaves.0.into_iter().map(option));
                Ok(options.len() < LISTED_OPTIONS)
            })
        })?;
        for (invariant, kept) in
            INVARIANTS.iter().zip(&mut self.kept).filter(|(it, _)| it.admits(&case.heap))
        {
            let is_kept = options.iter().all(|option| invariant.admits(&option.heap));
            *kept = kept.filter(|_| is_kept).map(|kept| kept + options.len());
        }
        self.sampler.random.shuffle(&mut options);
        Ok(options)
    }

    /// Whether the moves so far have never led out of a population.
    pub(super) fn keeps(&self, population: Population) -> bool {
        INVARIANTS
            .iter()
            .zip(self.kept)
            .all(|(it, kept)| *it != population || kept >= Some(LEAST_KEPT))
    }

    /// Whether nearly every option of the smallest examples is an example too.
    pub(super) fn are_closed(&mut self, meter: &Meter) -> Fallible<bool> {
        let mut cases: Vec<Case> = self.all.iter().map(|it| it.case.clone()).collect();
        let heaps: HashSet<Heap> = cases.iter().map(|it| it.heap.clone()).collect();
        cases.sort_by_cached_key(|it| it.heap.iter().fold(Int::from(it.heap.len()), |a, b| a + b));
        let mut options = vec![];
        for case in cases.iter().take(LEAST_KEPT) {
            options.extend(self.options(case, meter)?);
        }
        let known = options.iter().filter(|it| heaps.contains(&it.heap)).count();
        Ok(known >= LEAST_KEPT && 10 * known >= 9 * options.len())
    }

    /// Adds a heap, and some that play leads to. Losing heaps are rare, so it looks for those.
    fn add_with_options(&mut self, mut case: Case, ticks: Ticks, meter: &Meter) -> Fallible<()> {
        for _ in 0..3 {
            let Some(value) = self.add(case.clone(), ticks, meter)? else { break };
            if self.sampler.population == Population::Given {
                break;
            }
            let mut options = self.options(&case, meter)?;
            let loses = |value: i32| value == i32::from(self.measure == Measure::Outcome);
            if self.measure != Measure::Score && !loses(value) {
                let wanted = Int::from_bool(self.measure == Measure::Outcome);
                for place in 1..options.len().min(SEARCHED_OPTIONS) {
                    if tolerant(ticks / 8, meter, || self.value(&options[place], meter))?
                        .flatten()
                        .as_ref()
                        == Some(&wanted)
                    {
                        options.swap(0, place);
                        break;
                    }
                }
            }
            let Some(next) = options.into_iter().next() else { break };
            case = next;
        }
        Ok(())
    }

    /// Adds examples for about this long. Each call goes on to larger heaps than the last reached.
    pub(super) fn grow(&mut self, ticks: Ticks, meter: &Meter) -> Fallible<()> {
        let (end, each) = (meter.spent() + ticks, ticks / 24);
        while meter.spent() < end && self.all.len() < MAX_EXAMPLES {
            let growing = self
                .families
                .iter()
                .enumerate()
                .filter(|(_, it)| it.draws < MAX_LEVEL * DRAWS_PER_LEVEL);
            let Some((family, _)) = growing.min_by_key(|(_, it)| it.spent) else { break };
            // One draw in three goes back to a smaller size, where most exceptions are.
            let level = self.families[family].draws / DRAWS_PER_LEVEL;
            let level = if self.sampler.random.u8(..3) == 0 {
                self.sampler.random.usize(..=level)
            } else {
                level
            };
            let (length, item) = [
                (3, 3 + 2 * level),
                (3 + level / 2, 2 + level / 2),
                (4 + level, 2),
                (4 + 3 * level / 2, 1),
            ][family];
            let before = meter.spent();
            let drawn = tolerant(each, meter, || {
                Ok(self.sampler.draw(
                    &Size { length, item: item.into() },
                    Some(&mut self.session),
                    meter,
                ))
            })?;
            for case in drawn.into_iter().flatten().take(4) {
                self.add_with_options(case, each, meter)?;
            }
            meter.tick(3000)?;
            self.families[family].draws += 1;
            self.families[family].spent += meter.spent() - before;
        }
        Ok(())
    }

    /// The most items in an example's heap, and its largest item.
    pub(super) fn extent(&self) -> (usize, i64) {
        let fields = self.sampler.program.fields.len();
        let heaps = || self.all.iter().map(|example| &example.variables[..fields]);
        (
            heaps().map(|it| items(it).len()).max().unwrap_or(0),
            heaps().map(largest_item).max().unwrap_or(0),
        )
    }
}

/// The numbers that the lists among some fields hold.
pub(super) fn items(fields: &[Value]) -> Vec<Int> {
    let of_list = |value: &Value| {
        let parts =
            value.as_list().ok().and_then(|list| list.stored(usize::MAX)).unwrap_or_default();
        let numbers = parts.iter().filter_map(|it| it.clone().into_int().ok());
        numbers
            .chain(items(
                &parts
                    .iter()
                    .filter(|it| matches!(it, Value::List(_)))
                    .cloned()
                    .collect::<Vec<_>>(),
            ))
            .collect::<Vec<_>>()
    };
    fields.iter().filter(|it| matches!(it, Value::List(_))).flat_map(of_list).collect()
}

pub(super) fn largest_item(fields: &[Value]) -> i64 {
    items(fields).iter().map(|it| it.to_i64().unwrap_or(i64::MAX)).max().unwrap_or(0)
}
