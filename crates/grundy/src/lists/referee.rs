//! Looks at the moves of a heap under labels that cost no search: to try a law against the rules at
//! that heap, or to find a best move where there are far too many to list.

use fastrand::Rng;

use crate::contest::landmarks::uniform;
use grundy_base::budget::{Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_proof::lists::ListLaw;
use grundy_rules::task::Measure;
use grundy_rules::typed::{
    Bag, Choice, Expr, Fold, Frame, List, ListOp, Machine, Node, Player, Program, Selector, Value,
};

/// A sample takes this many rounds of a loop that has more.
const SAMPLED_ROUNDS: usize = 24;
/// A search for a move tries every round of an inner loop that has no more than this.
const FEW_ROUNDS: i64 = 8;

pub(super) type Labeller<'a> = dyn FnMut(&[Int], Player) -> Fallible<Option<Int>> + 'a;

pub(super) struct Referee<'a> {
    pub(super) program: &'a Program,
    pub(super) params: &'a [Value],
    pub(super) misere: bool,
    pub(super) measure: Measure,
    pub(super) label: &'a mut Labeller<'a>,
    pub(super) meter: &'a Meter,
}

/// What a good move is likely to do.
#[derive(Default)]
pub(super) struct Hints {
    /// The place at which it is made.
    pub(super) place: Option<usize>,
    /// It may leave one of these.
    pub(super) values: Vec<Int>,
    /// It may take the nim-sum of an item and one of these.
    pub(super) masks: Vec<Int>,
}

pub(super) enum Trial {
    Broken,
    /// No contradiction was found. If a best move was, this is what it leaves.
    Passed(Option<Bag>),
}

impl Hints {
    /// A move that makes a law's folds come out right changes an item by about what one of them is.
    pub(super) fn of_law(law: &ListLaw, variables: &[Value], meter: &Meter) -> Fallible<Hints> {
        let mut hints = Hints::default();
        for formula in &law.formulas {
            let (mut frame, mut pending) =
                (Frame::new(&formula.library, vec![]), vec![&formula.expr]);
            let mut machine = Machine::new(&formula.library, &mut frame, meter);
            variables.iter().enumerate().for_each(|(slot, value)| machine.set(slot, value.clone()));
            while let Some(expr) = pending.pop() {
                let is_closed =
                    |expr: &Expr| expr.free_slots().iter().all(|slot| *slot < variables.len());
                match &expr.node {
                    Node::List(op @ (ListOp::Fold(_) | ListOp::Index | ListOp::Summary(_)), _)
                        if is_closed(expr) =>
                    {
                        let found = if *op == ListOp::Fold(Fold::NimSum) {
                            &mut hints.masks
                        } else {
                            &mut hints.values
                        };
                        found.extend(machine.int(expr).ok());
                    }
                    _ => pending.extend(expr.children()),
                }
            }
        }
        hints.masks = hints.masks.iter().flat_map(|mask| [mask.clone(), mask ^ Int::ONE]).collect();
        meter.tick(0).map(|()| hints)
    }
}

/// The items of a range that are among some numbers.
fn among(mut numbers: Vec<Int>, (low, high): (Int, Int)) -> List {
    numbers.retain(|number| (&low..=&high).contains(&number));
    numbers.sort_unstable();
    numbers.dedup();
    List::of_ints(numbers)
}

fn sample(list: &List, random: &mut Rng, is_complete: &mut bool, meter: &Meter) -> Fallible<List> {
    let last = list.len(meter)? - 1;
    if last < SAMPLED_ROUNDS as i64 {
        return Ok(list.clone());
    }
    *is_complete = false;
    let mut one = |round: usize| match list.factors() {
        // Most choices of a product change too much, so most factors keep their last item.
        Some(factors) => {
            let item = |factor: &List| {
                let last = factor.len(meter)? - 1;
                let is_changed = random.usize(..factors.len()) <= round % 3;
                factor
                    .get(&if is_changed { uniform(&Int::ZERO, &last, random) } else { last }, meter)
            };
            Ok(Value::List(factors.iter().map(item).collect::<Fallible<Vec<_>>>()?.into()))
        }
        None if round < 6 => list.get(
            &if round.is_multiple_of(2) {
                (round / 2).into()
            } else {
                &last - Int::from(round / 2)
            },
            meter,
        ),
        None => list.get(&uniform(&Int::ZERO, &last, random), meter),
    };
    Ok((0..SAMPLED_ROUNDS).map(&mut one).collect::<Fallible<Vec<_>>>()?.into())
}

impl Referee<'_> {
    pub(super) fn frame(&self) -> Frame {
        Frame::new(&self.program.library, self.params.iter().cloned().map(Some).collect())
    }

    fn mover(&self, heap: &[Int], player: Player) -> Fallible<Player> {
        if self.program.turn.is_none() {
            return Ok(player);
        }
        let named = self.program.turn_at(
            heap,
            &mut Machine::new(&self.program.library, &mut self.frame(), self.meter),
        )?;
        Ok(named.unwrap_or(player))
    }

    /// The heap's Grundy value, or else what it is worth to `mover`: their lead, or 1 for a win and 0 for a loss.
    pub(super) fn worth(&mut self, heap: &[Int], mover: Player) -> Fallible<Option<Int>> {
        let label = (self.label)(heap, mover)?;
        Ok(if self.measure == Measure::Score { label.map(|it| mover.signed(it)) } else { label })
    }

    /// The same for a move that `mover` makes.
    fn worth_of_move(&mut self, choice: &Choice, mover: Player) -> Fallible<Option<Int>> {
        if self.measure == Measure::Grundy {
            let mut sum = Int::ZERO;
            for (heap, _) in choice.leaves.0.iter().filter(|(_, copies)| copies.is_odd()) {
                let Some(value) = (self.label)(heap, mover)? else { return Ok(None) };
                sum = sum ^ value;
            }
            return Ok(Some(sum));
        }
        let [(heap, _)] = &choice.leaves.0[..] else { return Ok(None) };
        let next = self.mover(heap, mover.other())?;
        Ok(self.worth(heap, next)?.map(|worth| match self.measure {
            Measure::Score => mover.signed(next.signed(worth)) + &choice.gain,
            _ => Int::from_bool(worth.is_zero() != (next == mover)),
        }))
    }

    /// Visits the selected moves, each with its worth, until the visitor returns false.
    fn each_move(
        &mut self,
        heap: &[Int],
        mover: Player,
        select: &mut Selector,
        visit: &mut dyn FnMut(Bag, Option<Int>) -> bool,
    ) -> Fallible<()> {
        let (program, mut frame) = (self.program, self.frame());
        let mut machine = Machine::new(&program.library, &mut frame, self.meter);
        program.each_option_among(heap, mover, &mut machine, Some(select), &mut |choice| {
            let worth = self.worth_of_move(&choice, mover)?;
            Ok(visit(choice.leaves, worth))
        })
    }

    fn first_selected(
        &mut self,
        heap: &[Int],
        mover: Player,
        select: &mut Selector,
        is_wanted: &dyn Fn(&Int) -> bool,
    ) -> Fallible<Option<Bag>> {
        let mut found = None;
        self.each_move(heap, mover, select, &mut |leaves, worth| {
            found = worth.filter(|it| is_wanted(it)).map(|_| leaves);
            found.is_none()
        })?;
        Ok(found)
    }

    /// The first of all moves whose worth passes a test.
    pub(super) fn first_move(
        &mut self,
        heap: &[Int],
        mover: Player,
        is_wanted: &dyn Fn(&Int) -> bool,
    ) -> Fallible<Option<Bag>> {
        self.first_selected(heap, mover, &mut |list, _| Ok(list.clone()), is_wanted)
    }

    /// A move whose worth passes a test. It tries the likeliest amounts of long ranges, not all.
    pub(super) fn find_move(
        &mut self,
        heap: &[Int],
        mover: Player,
        hints: &Hints,
        is_wanted: &dyn Fn(&Int) -> bool,
    ) -> Fallible<Option<Bag>> {
        let fields: Vec<Value> = self.program.fields.values(heap).collect();
        let items = fields
            .iter()
            .find_map(|field| field.as_list().ok()?.to_ints::<Vec<Int>>(self.meter).ok())
            .unwrap_or_default();
        let meter = self.meter;
        for rounds in [0, 3, 40] {
            let mut select = |list: &List, outer: &[Value]| {
                let Some((low, high)) = list.as_range() else { return Ok(list.clone()) };
                let is_over_places = outer.is_empty() && &high - &low <= items.len() as i64;
                if let Some(place) = hints.place.filter(|_| is_over_places && rounds == 0) {
                    return Ok(among(vec![place.into(), (place + 1).into()], (low, high)));
                }
                if is_over_places
                    || (&high - &low < FEW_ROUNDS && (rounds > 0 || hints.masks.is_empty()))
                {
                    return Ok(list.clone());
                }
                // A loop's variable is what is left of an item, or what is taken from it or added to it.
                let places = outer.iter().filter_map(|it| it.clone().into_int().ok()?.to_usize());
                let places: Vec<usize> = places
                    .chain([0, items.len()].into_iter().filter(|_| outer.is_empty()))
                    .collect();
                let near = places
                    .iter()
                    .flat_map(|it| [*it, it.wrapping_sub(1), it + 1])
                    .filter_map(|it| items.get(it));
                let mut numbers: Vec<Int> =
                    (0..rounds).flat_map(|it| [&low + it, &high - it]).collect();
                for item in near {
                    let masked = hints.masks.iter().map(|mask| item ^ mask);
                    let values =
                        hints.values.iter().filter(|_| rounds > 0 || hints.masks.is_empty());
                    let others = items
                        .iter()
                        .take(rounds as usize)
                        .flat_map(|it| [it - 1, it.clone(), it + 1]);
                    numbers.extend(
                        masked
                            .chain(values.cloned())
                            .chain(others)
                            .flat_map(|left| [(item - &left).abs(), left]),
                    );
                }
                meter.tick(50 * numbers.len() as u64)?;
                Ok(among(numbers, (low, high)))
            };
            let found = self.first_selected(heap, mover, &mut select, is_wanted)?;
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Whether the heap's label follows from those of its options, as far as so many ticks can tell.
    pub(super) fn try_at(
        &mut self,
        heap: &[Int],
        player: Player,
        hints: &Hints,
        ticks: Ticks,
        random: &mut Rng,
    ) -> Fallible<Trial> {
        let (program, meter, mover, mut frame) =
            (self.program, self.meter, self.mover(heap, player)?, self.frame());
        let mut machine = Machine::new(&program.library, &mut frame, meter);
        let Some(own) = self.worth(heap, mover)? else { return Ok(Trial::Passed(None)) };
        let (is_values, victor) =
            (self.measure == Measure::Grundy, program.victor(heap, mover, &mut machine)?);
        let is_too_good = |worth: &Int| if is_values { *worth == own } else { *worth > own };
        let is_best = |worth: &Int| if is_values { worth.is_zero() } else { *worth == own };
        let (mut worths, mut best, mut is_complete) = (vec![], None, victor.is_some());
        // First all the options, if they are few, and then a sample.
        for is_sample in [false, true] {
            if is_complete {
                break;
            }
            let mut is_all = true;
            let mut select = |list: &List, _: &[Value]| {
                if is_sample { sample(list, random, &mut is_all, meter) } else { Ok(list.clone()) }
            };
            let mut visit = |leaves, worth: Option<Int>| {
                if best.is_none() && worth.as_ref().is_some_and(is_best) {
                    best = Some(leaves);
                }
                worths.push(worth);
                true
            };
            let listed = meter
                .attempt(ticks / 3, || self.each_move(heap, mover, &mut select, &mut visit))?;
            is_complete = listed.is_some() && is_all;
        }
        if worths.iter().flatten().any(is_too_good) {
            return Ok(Trial::Broken);
        }
        if !is_complete {
            if meter
                .attempt(ticks / 6, || self.find_move(heap, mover, hints, &is_too_good))?
                .flatten()
                .is_some()
            {
                return Ok(Trial::Broken);
            }
            if best.is_none() && !(is_values && own.is_zero()) {
                best = meter
                    .attempt(ticks / 6, || self.find_move(heap, mover, hints, &is_best))?
                    .flatten();
            }
            return Ok(Trial::Passed(best));
        }
        let Some(worths) = worths.into_iter().collect::<Option<Vec<Int>>>() else {
            return Ok(Trial::Passed(best));
        };
        let right = match worths.iter().max() {
            _ if is_values => {
                let reached: foldhash::HashSet<&Int> = worths.iter().collect();
                (0..).take_while(|it: &i64| reached.contains(&Int::from(*it))).count().into()
            }
            Some(most) => most.clone(),
            None if self.measure == Measure::Score => {
                mover.signed(program.last_score(heap, mover, &mut machine)?)
            }
            None => Int::from_bool(victor.map_or(self.misere, |it| it.is(mover))),
        };
        Ok(if right == own { Trial::Passed(best) } else { Trial::Broken })
    }
}
