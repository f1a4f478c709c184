//! One rule's moves as automata: those that are possible, and those that are certain.

use super::divisions::{Division, Replacer, equal};
use super::{Hypothesis, facts};
use crate::lists::substitute_all;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::{Range, Rule, Scope, Stage};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Expr, Player, Slot};
use grundy_theory::automata::{Affine, Automaton, Track};

/// A heap that a move leaves.
struct Left {
    /// Where each of the heap's own tracks lies for this one. A number that stays keeps its track.
    tracks: Vec<(Track, Track)>,
    /// An even number of equal heaps adds nothing to a Grundy value.
    counts: bool,
}

pub(super) struct Moves {
    player: Option<Player>,
    arity: usize,
    left: Vec<Left>,
    /// These two are over the heap, what is left, and the divisions of both.
    possible: Automaton,
    certain: Automaton,
    /// The tracks of the divisions of what is left, and what is known of them.
    divided: Vec<Track>,
    facts: Automaton,
}

impl Left {
    fn track(&self, own: Track) -> Track {
        self.tracks.iter().find(|(from, _)| *from == own).map_or(own, |(_, to)| *to)
    }
}

fn replaced_in_stage(stage: &Stage, replacer: &mut Replacer) -> Fallible<Stage> {
    Ok(match stage {
        Stage::If(condition) => Stage::If(replacer.replace(condition)?),
        Stage::Each(clause) => Stage::Each(clause.with_expr(replacer.replace(clause.expr())?)),
        Stage::Range(range) => Stage::Range(Range {
            low: replacer.replace(&range.low)?,
            high: replacer.replace(&range.high)?,
            ..range.clone()
        }),
    })
}

impl Moves {
    /// `None` if the rule has no move at the heaps of the scope.
    pub(super) fn new<'m>(
        game: &Hypothesis<'m>,
        rule: &Rule,
        heaps: &Scope<'m>,
    ) -> Fallible<Option<Moves>> {
        let (algebra, arity, mut slots) =
            (game.algebra, game.task.form.arity(), game.slots.clone());
        let (mut scope, mut own, mut stages) = (heaps.clone(), Vec::<Division>::new(), vec![]);
        let loops: Vec<Slot> = rule.stages.iter().flat_map(Stage::slots).copied().collect();
        let may_read = &|slot| slot < arity || slot > game.label || loops.contains(&slot);
        for stage in &rule.stages {
            let replacer = &mut Replacer {
                divisions: &mut own,
                slots: &mut slots,
                scope: &scope,
                least: 1,
                may_read,
            };
            stages.push(replaced_in_stage(stage, replacer)?);
            if !scope.enter(stage) {
                return Ok(None);
            }
        }
        let (mut left, mut theirs, mut results) = (vec![], vec![], vec![]);
        for part in rule.parts().unwrap_or_default() {
            let Some(copies) = part.copies.as_int() else {
                return decline("a move leaves a number of heaps that is not fixed");
            };
            let mut heap = Left { tracks: vec![], counts: copies.is_odd() };
            for (slot, number) in part.numbers.iter().enumerate().filter(|_| copies.is_positive()) {
                if *number != Expr::var(slot) {
                    let replacer = &mut Replacer {
                        divisions: &mut own,
                        slots: &mut slots,
                        scope: &scope,
                        least: 1,
                        may_read,
                    };
                    let (number, track) = (replacer.replace(number)?, slots.fresh()?);
                    results.push((track, number));
                    heap.tracks.push((slot, track));
                }
            }
            for division in &game.divisions {
                if division.reads().iter().any(|&slot| heap.track(slot) != slot) {
                    for slot in division.slots() {
                        heap.tracks.push((slot, slots.fresh()?));
                    }
                    theirs.push(division.renamed(&|slot| heap.track(slot)));
                }
            }
            left.extend(copies.is_positive().then_some(heap));
        }
        if game.task.measure == Measure::Outcome && rule.single().is_none() {
            return decline("a move splits a heap, and outcomes alone do not add up");
        }
        let mut logic = game.logic(heaps.clone());
        let Some(mut sets) = logic.stages(&stages)? else { return Ok(None) };
        for (track, number) in &results {
            sets.push(logic.condition(&equal(Expr::var(*track), number.clone()))?);
        }
        for heap in &left {
            sets.push(algebra.rename(&game.exists, |track| heap.track(track))?);
        }
        let hidden: Vec<Track> = own.iter().flat_map(Division::slots).collect();
        let is_kept = |track: Track| track < slots.end() && !hidden.contains(&track);
        let (possible, certain) = if own.is_empty() {
            let moves = algebra.exists(sets, is_kept)?;
            (moves.clone(), moves)
        } else {
            // The facts hold beyond the loops' ranges too.
            logic.scope = slots.naturals.clone();
            let earlier = [&game.divisions[..], &theirs].concat();
            let known = facts(&mut logic, &own, &earlier, &game.moduli, &|it| {
                substitute_all(it, &results)
            })?;
            let moves = algebra.exists(sets, |_| true)?;
            let doubtful = algebra
                .exists(vec![algebra.without(&known, &moves)?], |it| !hidden.contains(&it))?;
            (
                algebra.exists(vec![known, moves], is_kept)?,
                algebra.exists(vec![algebra.not(&doubtful)?], is_kept)?,
            )
        };
        let facts = game.facts(&theirs, &game.divisions, &Expr::clone)?;
        Ok(Some(Moves {
            player: rule.player,
            arity,
            left,
            possible: algebra.exists(vec![possible, facts.clone(), game.open.clone()], |_| true)?,
            certain,
            divided: theirs.iter().flat_map(Division::slots).collect(),
            facts,
        }))
    }

    pub(super) fn belongs_to(&self, player: Player) -> bool {
        self.player.is_none_or(|owner| owner == player)
    }

    pub(super) fn possible(&self) -> &Automaton {
        &self.possible
    }

    /// The tracks of the numbers of each heap that is left.
    pub(super) fn heaps(&self) -> impl Iterator<Item = Vec<Track>> {
        self.left.iter().map(|heap| (0..self.arity).map(|slot| heap.track(slot)).collect())
    }

    /// The heaps with a move that may lead into a set of labelled heaps, or that is certain to. For
    /// Grundy values, each comes with the value that is reached.
    pub(super) fn reaching(
        &self,
        game: &Hypothesis,
        labels: &Automaton,
        is_certain: bool,
    ) -> Fallible<Automaton> {
        let (algebra, counting) =
            (game.algebra, self.left.iter().filter(|it| it.counts).collect::<Vec<_>>());
        // `rest` holds what the heaps from this one on add up to.
        let (mut sets, mut sums, mut rest) = (vec![], vec![], game.label);
        for (place, heap) in counting.iter().enumerate() {
            let spare = game.slots.end() + 2 * place;
            let value = if place + 1 == counting.len() { rest } else { spare };
            sets.push(
                algebra
                    .rename(labels, |it| if it == game.label { value } else { heap.track(it) })?,
            );
            if value != rest {
                sums.push(algebra.bitwise([value, spare + 1, rest], |a, b| a != b)?);
                rest = spare + 1;
            }
        }
        if counting.is_empty() {
            sums.push(algebra.zero(&Affine::track(game.label))?);
        }
        sets.push(if is_certain { &self.certain } else { &self.possible }.clone());
        if is_certain && !self.divided.is_empty() {
            let known = algebra.and(&self.facts, &game.open)?;
            let doubtful = algebra.without(&known, &algebra.exists(sets, |_| true)?)?;
            sets = vec![
                algebra.not(&algebra.exists(vec![doubtful], |it| !self.divided.contains(&it))?)?,
            ];
        }
        sets.extend(sums);
        let reaching =
            algebra.exists(sets, |track| game.is_of_heap(track) || track == game.label)?;
        algebra.and(&reaching, &game.open)
    }
}
