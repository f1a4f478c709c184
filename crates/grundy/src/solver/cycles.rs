//! Where play may never end: values that may be infinite, moves that make progress, missing guards.

use smallvec::smallvec;

use super::ways::Way;
use super::{Holding, Solver, bag_of};
use crate::methods::cycle;
use crate::methods::retrograde::{LoopyValue, Retrograde};
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault, Stop};
use grundy_rules::lower::{Parts, Rule, Walker};
use grundy_rules::typed::{Bag, Expr, Heap, Player};
use grundy_theory::Outcome;

/// How long the search for a quicker win may take, once a win is known.
const HASTE: u64 = 200 * MILLISECOND;

/// A move: the heap's holding, and what replaces the heap.
pub(crate) type Choice<'a> = (&'a Holding, Bag);

/// Of all the moves that have a cost, the cheapest.
fn cheapest<'a, C: Ord>(
    (holdings, player): (&'a [Holding], Player),
    walker: &mut Walker,
    meter: &Meter,
    mut cost: impl FnMut(usize, &Parts) -> Fallible<Option<C>>,
) -> Fallible<Option<Choice<'a>>> {
    let (position, mut best) = (bag_of(holdings), None::<(C, Choice)>);
    for holding in holdings {
        let place = position.0.partition_point(|(heap, _)| *heap < holding.heap);
        walker.each(&holding.heap, player, meter, &mut |parts| {
            meter.tick(100)?;
            if let Some(cost) = cost(place, parts)?
                && best.as_ref().is_none_or(|(least, _)| cost < *least)
            {
                best = Some((cost, (holding, Bag::new(parts.to_vec()))));
            }
            Ok(true)
        })?;
    }
    Ok(best.map(|(_, choice)| choice))
}

impl Solver {
    /// `None` for work that ran into a cycle, which is then no longer an error.
    pub(super) fn unless_cyclic<T>(&mut self, result: Fallible<T>) -> Fallible<Option<T>> {
        match result {
            Err(stop) if matches!(*stop, Stop::Unreachable(_)) && !self.ends() => {
                self.has_cycles = true;
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// The Grundy value of a position, in Smith's sense where play can return.
    pub(super) fn finite_value(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Option<Int>> {
        if self.planner.is_none() {
            let plain = self.nim_sum(parts, meter);
            return match self.unless_cyclic(plain)? {
                None => {
                    Ok(self.reference.loopy_value(&Bag::new(parts.to_vec()), meter)?.map(Int::from))
                }
                value => Ok(value),
            };
        }
        if self.only_labels() {
            return self.nim_sum(parts, meter).map(Some);
        }
        let ways = self.with_retrograde(smallvec![(Way::Labels, 8)]);
        let value = self.race(ways, meter, |solver, way| match way {
            Way::Labels => solver.nim_sum(parts, meter).map(Some),
            _ => Ok(match solver.retrograde()?.value(parts, meter)? {
                LoopyValue::Finite(value) => Some(value.into()),
                LoopyValue::Infinite(_) => None,
            }),
        })?;
        self.has_cycles |= value.is_none();
        Ok(value)
    }

    pub(super) fn no_value(&mut self, parts: &Parts, meter: &Meter) -> Box<Stop> {
        let subject = match parts {
            [(heap, copies)] if *copies == 1 => {
                format!("the heap {}", self.program.fields.show(heap))
            }
            _ => "this position".to_owned(),
        };
        let fault = Fault::new(format!("{subject} has no Grundy value, because play need not end"))
            .help("ask for `winner(…)` or `draws(…)` instead, or for a table's --outcomes");
        self.note_self_move(meter);
        self.warning().into_iter().fold(fault, Fault::note).into()
    }

    /// Under rules that may not end, the quickest win or a move that holds the draw; and how many
    /// moves a won or lost game then lasts at most. `None` if retrograde analysis is out of reach.
    pub(super) fn surest_move<'a>(
        &mut self,
        holdings: &'a [Holding],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Option<(Option<Choice<'a>>, Option<u32>)>> {
        let has_answered = self.conventions.recent == Some(Way::Retrograde);
        let Some(planner) = self.planner.as_ref().filter(|_| has_answered || !self.ends()) else {
            return Ok(None);
        };
        if !self.allows(Way::Retrograde) {
            return Ok(None);
        }
        let (mut walker, root) = (Walker::new(&planner.form), bag_of(holdings));
        let (player, opponent) = (self.side(player), self.side(player.other()));
        // Another method's win meets no cycle, so a better move is worth only a short look.
        let look = if self.has_cycles || has_answered { HASTE } else { MILLISECOND };
        let retrograde = self.retrograde()?;
        let ticks = if has_answered { u64::MAX } else { look };
        let outcome =
            super::extras::moment(ticks, meter, || retrograde.outcome(&root.0, player, meter));
        let Some(outcome) = outcome? else { return Ok(None) };
        let turn = (holdings, player);
        if retrograde.standing(&root.0, (&root.0, player), meter)?.is_none() {
            if outcome != Outcome::Win {
                return Ok(None);
            }
            let found = retrograde.rank_heaps(&root.0, meter, |retrograde| {
                lowest_rank(retrograde, turn, &mut walker, meter)
            });
            return Ok(Some((Some(found?), None)));
        }
        super::extras::moment(look, meter, || retrograde.hasten(&root.0, player, meter))?;
        let standing = retrograde.standing(&root.0, (&root.0, player), meter)?;
        let length = standing.filter(|_| outcome != Outcome::Draw).map(|(_, length)| length);
        if outcome == Outcome::Loss || length == Some(0) {
            return Ok(Some((None, length)));
        }
        let wanted = if outcome == Outcome::Win { Outcome::Loss } else { Outcome::Draw };
        let found = cheapest(turn, &mut walker, meter, |place, option| {
            let standing =
                retrograde.standing(&root.0, (&root.after(place, option).0, opponent), meter)?;
            Ok(standing.filter(|(outcome, _)| *outcome == wanted).map(|(_, length)| length))
        })?;
        Ok(Some((found, length)))
    }

    /// The error for a heap that moves to itself, unless a rule says outright that one may pass.
    fn guard_error(&mut self, heap: &Heap, meter: &Meter) -> Fallible<Option<Box<Stop>>> {
        let numbers: Vec<Expr> = (0..heap.len()).map(Expr::var).collect();
        let rules = self.planner.iter().flat_map(|planner| &planner.form.rules);
        let is_pass =
            |rule: &&Rule| rule.single() == Some(&numbers[..]) && rule.loops().count() == 0;
        let passes: Vec<_> = rules.filter(is_pass).map(|rule| rule.span).collect();
        for player in Player::BOTH {
            for (option, span) in self.reference.options(heap, player, meter)? {
                if option.0.iter().any(|(part, _)| part == heap) && !passes.contains(&span) {
                    return Ok(Some(cycle(&self.program, heap, true, Some(span))));
                }
            }
        }
        Ok(None)
    }

    /// Looks for a heap that moves to itself: the one that has been seen to, or a small one.
    pub(super) fn forgotten_guard(&mut self, meter: &Meter) -> Option<Box<Stop>> {
        let seen = self.conventions.retrograde.as_mut().and_then(Retrograde::self_move);
        let numbers = self.program.fields.given();
        let small = (0..4)
            .filter(|_| !self.program.fields.has_lists())
            .map(|size| smallvec![size.into(); numbers]);
        let heaps: Vec<Heap> = seen.into_iter().chain(small).collect();
        let look = || {
            for mut heap in heaps {
                if self.complete(&mut heap, meter)?
                    && let Some(error) = self.guard_error(&heap, meter)?
                {
                    return Ok(Some(error));
                }
            }
            Ok(None)
        };
        meter.attempt(MILLISECOND, look).ok().flatten().flatten()
    }

    /// Once there is a draw, looks for a slip in the rules that may be its cause.
    pub(super) fn note_self_move(&mut self, meter: &Meter) {
        if self.self_move.is_none() {
            self.self_move = Some(self.forgotten_guard(meter).and_then(|stop| match *stop {
                Stop::Unreachable(Fault { message, help, span, .. }) => Some(format!(
                    "{message} (by `{}`); {}",
                    self.program.source.quote(span?),
                    help?
                )),
                _ => None,
            }));
        }
    }

    /// What a user should know about a draw that has been found.
    pub(crate) fn warning(&self) -> Option<String> {
        self.self_move.clone().flatten()
    }
}

/// The move to a nim-sum of 0 that leaves the least values, and then the fewest steps.
fn lowest_rank<'a>(
    retrograde: &mut Retrograde,
    turn: (&'a [Holding], Player),
    walker: &mut Walker,
    meter: &Meter,
) -> Fallible<Option<Choice<'a>>> {
    let (mut ranks, mut sum, mut unranked) = (vec![], 0, Int::ZERO);
    for (heap, copies) in bag_of(turn.0).0 {
        let rank = retrograde.rank(&[(heap, Int::ONE)], meter)?;
        match rank {
            Some((value, _)) => sum ^= if copies.is_odd() { value } else { 0 },
            None => unranked = unranked + copies,
        }
        ranks.push(rank);
    }
    cheapest(turn, walker, meter, |place, option| {
        let (before, after) = (ranks[place].unwrap_or_default(), retrograde.rank(option, meter)?);
        let others_are_finite = unranked == i64::from(ranks[place].is_none());
        let change = |new: u32, old: u32| i64::from(new) - i64::from(old);
        Ok(after
            .filter(|&(value, _)| others_are_finite && value == sum ^ before.0)
            .map(|(value, steps)| (change(value, before.0), change(steps, before.1))))
    })
}
