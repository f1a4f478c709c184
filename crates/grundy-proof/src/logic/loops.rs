//! Loops as quantifiers: each variable gets a track, and its list becomes a set that the track lies in.

use super::{Logic, not_linear};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{apply, at_most, join, minus};
use grundy_rules::lower::{Interval, Scope, Stage};
use grundy_rules::shape::listed;
use grundy_rules::typed::{Clause, Expr, Fold, ListOp, Node, Op, Slot};
use grundy_theory::automata::{Affine, Automaton, Track};

/// The longest list of constant tuples that becomes a set.
const MAX_TUPLES: usize = 1 << 16;

/// The rounds of a comprehension.
pub struct Rounds<'a, 'm> {
    /// It translates what is evaluated in a round.
    pub logic: Logic<'a, 'm>,
    /// A round lies in all of these.
    pub sets: Vec<Automaton>,
    /// The tracks of the loops' variables.
    pub tracks: std::ops::Range<Track>,
    /// Each tuple on those tracks is one round, and not several or a part of one.
    pub is_countable: bool,
}

/// The rows of a constant list whose items are each so many numbers.
fn tuples(list: &Expr, width: usize, scope: &Scope) -> Option<Vec<Vec<Int>>> {
    let row = |item: &grundy_rules::typed::Value| {
        let row = item.as_list().ok()?.stored(width).filter(|row| row.len() == width)?;
        row.into_iter().map(|number| number.into_int().ok()).collect()
    };
    let list =
        list.as_list().filter(|it| it.len(scope.meter).is_ok_and(|n| n <= MAX_TUPLES as i64))?;
    list.to_vec(scope.meter).ok()?.iter().map(row).collect()
}

/// What a loop over a range with a step, or over a list that is written out, demands of its variable.
fn membership(slot: Slot, list: &Expr) -> Option<Expr> {
    let item = || Expr::var(slot);
    match &list.node {
        Node::List(ListOp::Literal, items) => {
            let tests = items.iter().map(|it| apply(Op::Eq, [item(), it.clone()]));
            Some(join(Op::Or, &tests.collect::<Vec<_>>()).unwrap_or(Expr::int(0)))
        }
        Node::List(ListOp::Stepped, parts) => {
            let step = parts[2].as_int().filter(|step| !step.is_zero())?;
            let (start, stop) = (parts[0].clone(), parts[1].clone());
            let offset = apply(Op::Mod, [minus(item(), start.clone()), Expr::int(step.abs())]);
            let ends = match step.is_positive() {
                true => [at_most(start, item()), apply(Op::Lt, [item(), stop])],
                false => [apply(Op::Lt, [stop, item()]), at_most(item(), start)],
            };
            Some(apply(Op::And, [apply(Op::And, ends), apply(Op::Eq, [offset, Expr::int(0)])]))
        }
        _ => None,
    }
}

/// The clauses and the item of a fold of a comprehension.
pub fn folded(expr: &Expr) -> Option<(Fold, &[Clause], &Expr)> {
    let Node::List(ListOp::Fold(fold), list) = &expr.node else { return None };
    let Node::Comprehension(clauses, item) = &list[0].node else { return None };
    Some((*fold, clauses, item))
}

impl<'a, 'm> Logic<'a, 'm> {
    /// Gives tracks to the variables of a move's loops, and the sets that they must lie in; `None` if
    /// the move is never available.
    pub(crate) fn stages(&mut self, stages: &[Stage]) -> Fallible<Option<Vec<Automaton>>> {
        let mut sets = vec![];
        for stage in stages {
            let mut inside = self.scope.clone();
            if !inside.enter(stage) {
                return Ok(None);
            }
            let (mut rows, mut condition) = (None, None);
            match stage {
                Stage::Each(Clause::Unpack(slots, list)) => {
                    rows = tuples(list, slots.len(), &inside);
                    for (place, &slot) in slots.iter().enumerate() {
                        let least = rows.iter().flatten().map(|row| &row[place]).min();
                        inside.set(slot, Interval::at_least(least.cloned().unwrap_or_default()));
                    }
                }
                Stage::Each(Clause::For(slot, list)) => {
                    rows = listed(list).map(|all| all.into_iter().map(|it| vec![it]).collect());
                    condition = membership(*slot, list);
                    if condition.as_ref().is_some_and(|it| !inside.assume(it)) {
                        return Ok(None);
                    }
                }
                _ => {}
            }
            for &slot in stage.slots() {
                // The conditions below are translated for all that the track can hold.
                let least = inside.get(slot).low().map(|low| low.clone().min(Int::ZERO));
                self.variables[slot] = self.unknown(inside.get(slot));
                let is_range = matches!(stage, Stage::Range(_));
                self.scope.set(
                    slot,
                    if is_range { inside.get(slot).clone() } else { Interval::new(least, None) },
                );
            }
            match (stage, rows, condition) {
                (Stage::If(condition), ..) => sets.push(self.condition(condition)?),
                (Stage::Range(range), ..) => {
                    for condition in range.conditions() {
                        sets.push(self.condition(&condition)?);
                    }
                }
                (_, Some(rows), _) => sets.push(self.among_rows(stage.slots(), &rows)?),
                (_, _, Some(condition)) => sets.push(self.condition(&condition)?),
                _ => return not_linear(),
            }
            self.scope = inside;
        }
        Ok(Some(sets))
    }

    /// Where some variables are one of these rows.
    fn among_rows(&mut self, slots: &[Slot], rows: &[Vec<Int>]) -> Fallible<Automaton> {
        let least = rows.iter().flatten().fold(Int::ZERO, |least, it| least.min(it.clone()));
        let raised = |row: &Vec<Int>| row.iter().map(|number| number - &least).collect();
        self.closed(|logic| {
            let track =
                |&slot: &Slot| logic.on_track(logic.variables[slot].clone().shifted(-&least));
            let tracks: Vec<Track> = slots.iter().map(track).collect::<Fallible<_>>()?;
            logic.algebra.finite(&tracks, &rows.iter().map(raised).collect::<Vec<_>>())
        })
    }

    pub fn rounds(&self, clauses: &[Clause]) -> Fallible<Rounds<'a, 'm>> {
        let stages: Vec<Stage> = clauses.iter().map(Stage::of).collect();
        let mut logic = Logic { definitions: vec![], ..self.clone() };
        let Some(sets) = logic.stages(&stages)? else {
            // What follows is never evaluated, but may still be translated.
            clauses
                .iter()
                .flat_map(Clause::slots)
                .for_each(|&it| logic.variables[it] = Affine::default());
            let (sets, tracks) = (vec![self.algebra.constant(0)], self.fresh..logic.fresh);
            return Ok(Rounds { logic, sets, tracks, is_countable: true });
        };
        // A list may hold an item twice, and a variable of either sign lies on two tracks.
        let has_no_repeats = |stage: &Stage| match stage {
            Stage::Each(clause) => matches!(clause.expr().node, Node::List(ListOp::Stepped, _)),
            _ => true,
        };
        let tracks = self.fresh..logic.fresh;
        let is_countable = stages.iter().all(has_no_repeats)
            && tracks.len() == stages.iter().flat_map(Stage::slots).count();
        Ok(Rounds { logic, sets, tracks, is_countable })
    }

    /// Where the condition holds in some round.
    pub fn in_some_round(&self, clauses: &[Clause], condition: &Expr) -> Fallible<Automaton> {
        let Rounds { mut logic, mut sets, tracks, .. } = self.rounds(clauses)?;
        sets.push(logic.condition(condition)?);
        self.algebra.exists(sets, |track| !tracks.contains(&track))
    }

    /// Where `value` is the least or the greatest item of a comprehension, which must never be empty.
    pub(super) fn extreme(
        &self,
        fold: Fold,
        clauses: &[Clause],
        item: &Expr,
        value: &Affine,
    ) -> Fallible<Automaton> {
        let (algebra, Rounds { mut logic, mut sets, tracks, .. }) =
            (self.algebra, self.rounds(clauses)?);
        let is_outer = |track| track < tracks.start || track >= crate::VALUE;
        if !algebra.not(&algebra.exists(sets.clone(), is_outer)?)?.is_empty() {
            return decline("an expression can fail");
        }
        let excess = logic.term(item)?.minus(value);
        sets.append(&mut logic.definitions);
        let beyond = Affine::constant(-1).plus(&excess, if fold == Fold::Max { 1 } else { -1 });
        let meets = |last: Automaton| algebra.exists([&sets[..], &[last]].concat(), is_outer);
        algebra.without(&meets(algebra.zero(&excess)?)?, &meets(algebra.natural(&beyond)?)?)
    }

    /// An automaton whose output is the number of rounds in which the condition holds, or else `enough`.
    pub(super) fn count_rounds(
        &self,
        clauses: &[Clause],
        condition: &Expr,
        enough: u32,
    ) -> Fallible<Automaton> {
        let Rounds { mut logic, mut sets, tracks, is_countable } = self.rounds(clauses)?;
        if !is_countable {
            return not_linear();
        }
        sets.push(logic.condition(condition)?);
        let (algebra, all) = (self.algebra, self.algebra.exists(sets, |_| true)?);
        let (mut count, mut later) = (algebra.constant(0), all.clone());
        for _ in 0..enough {
            let is_met = algebra.exists(vec![later.clone()], |track| !tracks.contains(&track))?;
            count = algebra.combine(&count, &is_met, |count, more| count + more)?;
            later = algebra.and(&all, &logic.after(&later, tracks.clone())?)?;
        }
        Ok(count)
    }

    /// The rounds that come after one of a set's. The first of the tracks changes most slowly.
    pub fn after(&self, set: &Automaton, tracks: std::ops::Range<Track>) -> Fallible<Automaton> {
        let (algebra, earlier) = (self.algebra, |track: Track| self.fresh + track - tracks.start);
        let mut precedes = algebra.constant(0);
        for track in tracks.clone().rev() {
            let gap = Affine::track(track).minus(&Affine::track(earlier(track)));
            let level = algebra.and(&algebra.zero(&gap)?, &precedes)?;
            precedes = algebra.or(&algebra.natural(&gap.shifted(-1))?, &level)?;
        }
        let moved =
            algebra.rename(set, |it| if tracks.contains(&it) { earlier(it) } else { it })?;
        algebra.exists(vec![moved, precedes], |track| track < self.fresh || track >= crate::VALUE)
    }
}
