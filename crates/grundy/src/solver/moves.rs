//! Winning moves.

use super::cycles::Choice;
use super::options::{Aim, Effort};
use super::{Holding, Solver, bag_of};
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Bag, Heap, List, Player, Value};
use grundy_theory::Outcome;
use grundy_theory::misere::Tame;

/// What the player to move can do about an outcome.
#[derive(Default)]
pub(crate) struct Advice<'a> {
    /// A move that wins, or that holds a draw.
    pub(crate) choice: Option<Choice<'a>>,
    /// Where play can return: the winner can end the game within this many moves by both players.
    pub(crate) length: Option<u32>,
}

impl Solver {
    pub(crate) fn advice<'a>(
        &mut self,
        holdings: &'a [Holding],
        (player, outcome): (Player, Outcome),
        meter: &Meter,
    ) -> Fallible<Advice<'a>> {
        if (outcome != Outcome::Loss || self.has_cycles)
            && let Some((choice, length)) = self.surest_move(holdings, player, meter)?
        {
            return Ok(Advice { choice, length: length.filter(|_| self.has_cycles) });
        }
        let choice = match outcome {
            Outcome::Win => self.move_to_loss(holdings, player, meter)?,
            Outcome::Draw => self.move_to(Outcome::Draw, holdings, player, meter)?,
            Outcome::Loss => None,
        };
        Ok(Advice { choice, length: None })
    }

    /// A winning move, in a position that is won: the heap's holding, and what replaces the heap.
    pub(crate) fn winning_move<'a>(
        &mut self,
        holdings: &'a [Holding],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Option<Choice<'a>>> {
        Ok(self.advice(holdings, (player, Outcome::Win), meter)?.choice)
    }

    fn move_to_loss<'a>(
        &mut self,
        holdings: &'a [Holding],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Option<Choice<'a>>> {
        let position = bag_of(holdings);
        let place = |heap: &Heap| position.0.partition_point(|(other, _)| other < heap);
        if let Some(aims) = self.misere_aims(&position, meter)? {
            // A value that falls is sure to be reached. Where none does, a 0 must become a 1.
            let falls = aims.iter().any(|(value, aim)| aim < value);
            for holding in holdings {
                if let ((value, aim), Some(twin)) =
                    (&aims[place(&holding.heap)], &mut self.conventions.normal)
                    && (aim < value || !falls)
                    && let Some(option) =
                        twin.first_meeting(&holding.heap, player, &Aim::Value(aim.clone()), meter)?
                {
                    return Ok(Some((holding, option)));
                }
            }
            return Ok(None);
        }
        if let Some(lone) = self.lone_heap(&position.0) {
            let found = self.first_meeting(lone, player, &Aim::Loss, meter)?;
            return Ok(holdings.iter().find(|holding| holding.heap == *lone).zip(found));
        }
        let Some(total) = self.total(&position, meter)? else {
            return self.move_to(Outcome::Loss, holdings, player, meter);
        };
        for holding in holdings.iter().filter(|holding| position.0[place(&holding.heap)].1.is_odd())
        {
            // Only a value that falls is sure to be reached, and one heap always has such an aim.
            let value = self.label(Measure::Grundy, &holding.heap, player, meter)?;
            if &value ^ &total < value
                && let Some(option) =
                    self.first_meeting(&holding.heap, player, &Aim::Value(value ^ &total), meter)?
            {
                return Ok(Some((holding, option)));
            }
        }
        Ok(None)
    }

    /// The position's Grundy value, if it has one.
    fn total(&mut self, position: &Bag, meter: &Meter) -> Fallible<Option<Int>> {
        if self.has_values() { self.finite_value(&position.0, meter) } else { Ok(None) }
    }

    /// A move that gives the opponent this outcome. Those that are easy to settle are tried first.
    fn move_to<'a>(
        &mut self,
        wanted: Outcome,
        holdings: &'a [Holding],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Option<Choice<'a>>> {
        let position = bag_of(holdings);
        let quick = (0..5).map(|round| Effort::Within((MILLISECOND / 8) << (3 * round)));
        for effort in quick.chain([Effort::All]) {
            for holding in holdings {
                let place = position.0.partition_point(|(heap, _)| *heap < holding.heap);
                let (aim, mut first) = (Aim::Position(&position, place, wanted), None);
                self.each_meeting((&holding.heap, player), &aim, effort, meter, &mut |option| {
                    Ok(first.replace(option).is_some())
                })?;
                if let Some(option) = first {
                    return Ok(Some((holding, option)));
                }
            }
        }
        Ok(None)
    }

    /// In a misère subtraction game that the genus has settled: for each part of the position, its
    /// normal value, and the one that a winning move in it leaves.
    fn misere_aims(&mut self, position: &Bag, meter: &Meter) -> Fallible<Option<Vec<(Int, Int)>>> {
        if self.conventions.recent != Some(super::Way::Genus) {
            return Ok(None);
        }
        let Some(genera) = self.nim_heaps(&position.0, meter)? else { return Ok(None) };
        let (mut sum, mut firm) = (Tame::default(), Int::ZERO);
        for (tame, (_, copies)) in genera.iter().zip(&position.0) {
            (sum, firm) = (sum.plus(tame, copies), firm + copies * i64::from(tame.is_firm));
        }
        let aim = |tame: Tame| {
            let rest_is_fickle = firm == i64::from(tame.is_firm);
            let aim = &sum.value ^ &tame.value ^ i64::from(rest_is_fickle);
            (tame.value, aim)
        };
        Ok(Some(genera.into_iter().map(aim).collect()))
    }

    /// The answer to `winning_moves`.
    pub(crate) fn winning_moves(
        &mut self,
        heaps: &List,
        player: Player,
        meter: &Meter,
    ) -> Fallible<List> {
        let holdings = self.holdings(heaps, meter)?;
        let (position, mut moves) = (bag_of(&holdings), vec![]);
        let player = self.mover(&position, player, meter)?;
        if !self.wins(&position, player, meter)? {
            return Ok(moves.into());
        }
        let is_alone = matches!(&position.0[..], [(_, copies)] if *copies == 1 || (copies.is_odd() && self.pairs_cancel()));
        let total = if is_alone { None } else { self.total(&position, meter)? };
        let (aims, mut afters) = (self.misere_aims(&position, meter)?, vec![]);
        for (place, (heap, _)) in position.0.iter().enumerate() {
            let aim = match (&aims, &total) {
                (Some(aims), _) => Aim::Value(aims[place].1.clone()),
                _ if is_alone => Aim::Loss,
                (_, Some(total)) => {
                    Aim::Value(self.label(Measure::Grundy, heap, player, meter)? ^ total)
                }
                _ => Aim::Position(&position, place, Outcome::Loss),
            };
            let solver = match &mut self.conventions.normal {
                Some(twin) if aims.is_some() => twin,
                _ => &mut *self,
            };
            let mut options: Vec<Bag> = vec![];
            solver.each_meeting((heap, player), &aim, Effort::All, meter, &mut |option| {
                options.push(option);
                Ok(true)
            })?;
            options.sort_by(Bag::cmp_as_lists);
            options.dedup();
            afters.push(
                options
                    .iter()
                    .map(|option| self.written_out(option, meter))
                    .collect::<Fallible<Vec<_>>>()?,
            );
        }
        if afters.iter().any(|after| !after.is_empty()) {
            let mut index = Int::ZERO;
            heaps.each(meter, &mut |heap| {
                let heap = self.admit(self.program.fields.heap_of(&heap, meter)?, meter)?;
                for after in &afters[position.0.partition_point(|(other, _)| *other < heap)] {
                    moves.push(Value::List(vec![Value::Int(index.clone()), after.clone()].into()));
                }
                index = &index + 1;
                meter.tick(50).map(|()| true)
            })?;
        }
        Ok(moves.into())
    }

    fn written_out(&self, option: &Bag, meter: &Meter) -> Fallible<Value> {
        let one = |heap: &Heap| List::from(vec![self.program.fields.value_of(heap)]);
        if option.0.iter().all(|(_, copies)| *copies == 1) {
            return Ok(Value::List(
                option
                    .0
                    .iter()
                    .map(|(heap, _)| self.program.fields.value_of(heap))
                    .collect::<Vec<_>>()
                    .into(),
            ));
        }
        let join = |all: List, (heap, copies): &(Heap, Int)| {
            all.concat(&one(heap).repeat(copies.clone(), meter)?, meter)
        };
        option.0.iter().try_fold(Vec::<Value>::new().into(), join).map(Value::List)
    }
}
