//! Proves a law for lists of every length, where it is made of folds and the moves are edits.
//!
//! In a game that ends, only the true labelling meets these conditions, as in [`crate::induction`].
//!
//! ```text
//! where an end condition holds, the law gives its winner
//! no move reaches a forbidden label: a loss from a loss, or the heap's own value
//! some move reaches each needed label: a loss from a win, or each lower value
//! ```
//!
//! A move is an edit at one cut, and the labels before and after it follow from that cut's numbers.
//! So the second condition is about one cut: no cut whose two sides are folds of real lists has such
//! an edit.
//!
//! The third fails only at a list that is stuck at every cut: no edit there reaches the label. Going
//! from a cut to the next moves one item into the window and one out of it. So collect the stuck cuts
//! with nothing on the left, add the stuck cuts that follow one of the set until there are no more,
//! and see that none has nothing on the right. For Nim, an item is stuck if it lacks the top bit of
//! the nim-sum. The left side's nim-sum then lacks that bit too, so the right side is never empty.
//!
//! The sets would grow for ever where a fold counts. So each also takes in all counts of the same
//! class, and any length of a side's class. A larger set can only make a proof fail.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cuts::{Contents, Cut, Cuts, LEFT, RIGHT};
use super::folds::{Classes, Kind};
use super::law::{ListFormula, ListLaw, bare_list};
use super::rank::ListRank;
use crate::Proved;
use crate::proved::Grounds;
use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::Form;
use grundy_rules::lower::algebra::{apply, at_most, minus, not, truth};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Expr, Library, Node, Op, Player, Slot};
use grundy_theory::automata::{Affine, Automaton};

/// A set that has grown this often is taken to grow for ever.
const MAX_GROWTH: usize = 40;

/// What a proof tells apart.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Precision {
    pub lengths: Classes,
    pub counts: Classes,
}

struct Scan<'m> {
    cuts: Cuts<'m>,
    counts: Classes,
    /// For each side and each class of its length, a set that holds the folds of every such list.
    real: [Option<BTreeMap<usize, Automaton>>; 2],
}

/// The cuts at which no edit does what is needed.
struct Stuck {
    without_moves: Automaton,
    with_moves: Automaton,
}

fn and(a: Expr, b: Expr) -> Expr {
    apply(Op::And, [a, b])
}

impl<'m> Scan<'m> {
    fn new(cuts: Cuts<'m>, counts: Classes) -> Fallible<Scan<'m>> {
        if counts.modulus == 0 {
            return decline("its classes of counts are out of range");
        }
        Ok(Scan { cuts, counts, real: [None, None] })
    }

    /// The least sets that hold the seeds, and what `step` makes of their members.
    fn close<K: Ord + Copy>(
        &self,
        mut pending: Vec<(K, Automaton)>,
        mut step: impl FnMut(K, &Automaton) -> Fallible<Vec<(K, Automaton)>>,
    ) -> Fallible<BTreeMap<K, Automaton>> {
        let (algebra, mut sets) = (self.cuts.algebra, BTreeMap::new());
        let mut growth: BTreeMap<K, usize> = BTreeMap::new();
        while !pending.is_empty() {
            let (key, more) = pending.remove(0);
            let known = sets.entry(key).or_insert_with(|| algebra.constant(0));
            if algebra.without(&more, known)?.is_empty() {
                continue;
            }
            let times = growth.entry(key).or_default();
            *times += 1;
            if *times > MAX_GROWTH {
                return decline("the folds of the lists do not settle");
            }
            *known = algebra.or(known, &more)?;
            pending.extend(step(key, known)?);
        }
        Ok(sets)
    }

    /// The next numbers of a set's members. `links` says of each slot, of the present numbers or the
    /// next, what it is equal to. `item` comes in at this step, and the `carried` slots stay as they are.
    fn advance(
        &self,
        set: &Automaton,
        links: &[(Slot, Expr)],
        item: Expr,
        carried: &[Slot],
    ) -> Fallible<Automaton> {
        let (cuts, algebra, offset) = (&self.cuts, self.cuts.algebra, self.cuts.next_offset());
        let mut sets = vec![set.clone(), cuts.condition(&cuts.are_covered(&[item]))?];
        for (slot, value) in links {
            sets.push(cuts.logic().equal(value, &Affine::track(*slot))?);
        }
        let next = algebra.exists(sets, |track| track >= offset || carried.contains(&track))?;
        let mut next = algebra.rename(&next, |track| track % offset)?;
        for (slot, fold, _) in [cuts.registers(LEFT), cuts.registers(RIGHT)].concat() {
            let counts = matches!(
                cuts.folds.all[fold].kind,
                Kind::Sum | Kind::Leading { .. } | Kind::Ties { .. }
            );
            if counts && next.tracks().contains(&slot) {
                let [old, new] = [slot + offset, slot].map(Expr::var);
                let is_large =
                    |count: &Expr| at_most(Expr::int(self.counts.threshold), count.clone());
                let residue = apply(
                    Op::Mod,
                    [minus(old.clone(), new.clone()), Expr::int(self.counts.modulus)],
                );
                let is_alike = and(and(is_large(&old), is_large(&new)), not(residue));
                let is_alike =
                    cuts.condition(&apply(Op::Or, [apply(Op::Eq, [old, new]), is_alike]))?;
                let moved = algebra
                    .rename(&next, |track| if track == slot { slot + offset } else { track })?;
                next = algebra.exists(vec![moved, is_alike], |track| track < offset)?;
            }
        }
        Ok(next)
    }

    /// Each fold of a side that has one item more than one whose length has the class `own`.
    fn longer(&self, side: usize, own: usize, item: &Expr, shift: usize) -> Vec<(Slot, Expr)> {
        let cuts = &self.cuts;
        let fold_of = |(slot, fold, beyond): (Slot, usize, usize)| {
            let shorter = cuts.side(side, own, beyond + 1);
            let shorter: Vec<Expr> = shorter
                .iter()
                .map(|it| super::derived::renamed(it, &|slot| slot + shift))
                .collect();
            let mut longer = match side {
                LEFT => cuts.folds.append(&shorter, &cuts.contributions(item, own, beyond)),
                _ => cuts.folds.prepend(&cuts.contributions(item, beyond, own), &shorter),
            };
            (slot, longer.swap_remove(fold))
        };
        cuts.registers(side).into_iter().map(fold_of).collect()
    }

    fn real_sides(&self, side: usize) -> Fallible<BTreeMap<usize, Automaton>> {
        let (cuts, item) = (&self.cuts, Expr::var(self.cuts.edits.symbols.item(0)));
        self.close(vec![(0, cuts.algebra.constant(1))], |own, set| {
            let mut links = self.longer(side, own, &item, 0);
            links.iter_mut().for_each(|(slot, _)| *slot += cuts.next_offset());
            Ok(vec![(cuts.lengths.of(own + 1), self.advance(set, &links, item.clone(), &[])?)])
        })
    }

    /// Whether no real list has a cut in this set.
    fn is_unreal(&mut self, cut: Cut, set: Automaton) -> Fallible<bool> {
        let is_covered = self.cuts.are_covered(&self.cuts.contents(cut).items);
        let mut set = self.cuts.algebra.and(&set, &self.cuts.condition(&is_covered)?)?;
        for side in [RIGHT, LEFT] {
            if set.is_empty() {
                break;
            }
            if self.real[side].is_none() {
                self.real[side] = Some(self.real_sides(side)?);
            }
            let real = self.real[side].iter().filter_map(|sets| sets.get(&cut.sides[side]));
            set = real.into_iter().try_fold(set, |set, real| self.cuts.algebra.and(&set, real))?;
        }
        Ok(set.is_empty())
    }

    /// Whether no heap meets a condition.
    fn never(&mut self, condition: &Expr) -> Fallible<bool> {
        // Every list has a last cut.
        for cut in self.cuts.all().into_iter().filter(|cut| cut.sides[RIGHT] == 0) {
            let there =
                self.cuts.condition(&self.cuts.at(condition, cut, &self.cuts.contents(cut)))?;
            if !self.is_unreal(cut, there)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Where a player has an edit after which a condition holds.
    fn reaching(&self, cut: Cut, player: Player, condition: &Expr) -> Fallible<Automaton> {
        let (cuts, mut all) = (&self.cuts, self.cuts.algebra.constant(0));
        for edit in
            cuts.window(cut).edits.iter().filter(|it| it.player.is_none_or(|owner| owner == player))
        {
            let after = cuts.at(condition, cut, &Contents::after(edit)?);
            all = cuts.algebra.or(&all, &cuts.where_edit(cut, edit, &[after])?)?;
        }
        Ok(all)
    }

    /// The cuts of heaps that meet a condition, but for those in a set. The rounds of the lengths are bound.
    fn outside(&self, cut: Cut, condition: &Expr, sets: &[&Automaton]) -> Fallible<Automaton> {
        let (cuts, contents) = (&self.cuts, self.cuts.contents(cut));
        let there = and(cuts.are_covered(&contents.items), cuts.at(condition, cut, &contents));
        let rest = sets
            .iter()
            .try_fold(cuts.condition(&there)?, |rest, set| cuts.algebra.without(&rest, set))?;
        cuts.algebra
            .exists(vec![rest], |track| ![LEFT, RIGHT].iter().any(|it| cuts.rounds(*it) == track))
    }

    /// Whether no list is stuck at all of its cuts. With `needs_move`, one that has no move may be.
    fn is_never_stuck(&self, stuck: &BTreeMap<Cut, Stuck>, needs_move: bool) -> Fallible<bool> {
        let (cuts, algebra, offset) = (&self.cuts, self.cuts.algebra, self.cuts.next_offset());
        let (symbols, width) = (cuts.edits.symbols, cuts.edits.width);
        // A key is a cut, and whether it or an earlier one has a move.
        let enter = |cut: Cut, has_moved: bool, set: &Automaton| {
            let entered = [
                ((cut, has_moved), algebra.and(set, &stuck[&cut].without_moves)?),
                ((cut, true), algebra.and(set, &stuck[&cut].with_moves)?),
            ];
            let fails =
                |((_, has_moved), set): &((Cut, bool), Automaton)| *has_moved && !set.is_empty();
            match cut.sides[RIGHT] == 0 && entered.iter().any(fails) {
                true => decline(STUCK),
                false => Ok(entered),
            }
        };
        let carried: Vec<Slot> = symbols.numbers().chain([cuts.label()]).collect();
        let step = |(cut, has_moved): (Cut, bool), set: &Automaton| {
            let (mut entered, [left, right]) = (vec![], cut.sides);
            for shorter in (0..cuts.lengths.count()).filter(|it| cuts.lengths.of(it + 1) == right) {
                let (leaving, coming) =
                    (Expr::var(symbols.item(0)), Expr::var(symbols.item(width - 1) + offset));
                let mut links = self.longer(RIGHT, shorter, &coming, offset);
                links.retain(|(slot, _)| set.tracks().contains(slot));
                links.extend(
                    self.longer(LEFT, left, &leaving, 0)
                        .into_iter()
                        .map(|(slot, it)| (slot + offset, it)),
                );
                links.extend(
                    (1..width)
                        .map(|it| (symbols.item(it), Expr::var(symbols.item(it - 1) + offset))),
                );
                let next = Cut { sides: [cuts.lengths.of(left + 1), shorter], width };
                entered.extend(enter(
                    next,
                    has_moved,
                    &self.advance(set, &links, coming, &carried)?,
                )?);
            }
            Ok(entered)
        };
        let all = || {
            let mut seeds = vec![];
            for &cut in stuck.keys().filter(|cut| cut.sides[LEFT] == 0) {
                seeds.extend(enter(cut, !needs_move, &algebra.constant(1))?);
            }
            self.close(seeds, step)
        };
        match all() {
            Err(stop) if matches!(&*stop, grundy_base::stop::Stop::Declined(why) if why == STUCK) => {
                Ok(false)
            }
            closed => closed.map(|_| true),
        }
    }

    /// Declines unless a player's formula meets the three conditions.
    fn check(&mut self, form: &Form, measure: Measure, player: Player) -> Fallible<()> {
        let own = self.cuts.formulas[player as usize].clone();
        let theirs = self.cuts.formulas[form.opponent(player) as usize].clone();
        let mut open = self.cuts.require.clone();
        for (ending, condition) in form.endings.iter().zip(self.cuts.endings.clone()) {
            let is_wrong = if ending.victor.is(player) { own.clone() } else { not(own.clone()) };
            if !self.never(&and(and(open.clone(), condition.clone()), is_wrong))? {
                return decline("the law may name the wrong winner where play ends");
            }
            open = and(open, not(condition));
        }
        let label = Expr::var(self.cuts.label());
        let (forbidden, needed, reached) = match measure {
            Measure::Outcome => (truth(own.clone()), not(own), theirs),
            _ if !self.never(&and(open.clone(), apply(Op::Lt, [own.clone(), Expr::int(0)])))? => {
                return decline("the law may give a negative value");
            }
            _ => {
                let is_label = apply(Op::Eq, [label.clone(), own.clone()]);
                (is_label.clone(), apply(Op::Lt, [label, own]), is_label)
            }
        };
        let [forbidden, needed] = [forbidden, needed].map(|it| and(open.clone(), it));
        let (algebra, mut stuck, mut ended) = (self.cuts.algebra, BTreeMap::new(), BTreeMap::new());
        for cut in self.cuts.all() {
            let reach = self.reaching(cut, player, &reached)?;
            if !self.is_unreal(cut, self.outside(cut, &forbidden, &[&algebra.not(&reach)?])?)? {
                return decline("a move may reach a label that the law forbids");
            }
            // In misère play a heap without a move wins, so it needs none, and one that loses needs one.
            let moves = if form.misere {
                self.reaching(cut, player, &Expr::int(1))?
            } else {
                algebra.constant(0)
            };
            let without_moves = self.outside(cut, &needed, &[&reach, &moves])?;
            let with_moves = self.outside(cut, &needed, &[&reach, &algebra.not(&moves)?])?;
            stuck.insert(cut, Stuck { without_moves, with_moves });
            if form.misere {
                let without_moves = self.outside(cut, &forbidden, &[&moves])?;
                ended.insert(cut, Stuck { without_moves, with_moves: algebra.constant(0) });
            }
        }
        if self.is_never_stuck(&stuck, form.misere)? && self.is_never_stuck(&ended, false)? {
            Ok(())
        } else {
            decline(STUCK)
        }
    }
}

const STUCK: &str = "a list may lack a move that the law needs";

/// Proves a law of the game whose rank this is. It declines, with the reason, if it cannot.
pub fn prove_by_folds(
    law: &ListLaw,
    rank: &ListRank,
    precision: Precision,
    meter: &Meter,
) -> Fallible<Proved<ListLaw>> {
    let form = &rank.form;
    let has_measure =
        law.measure == Measure::Outcome || (law.measure == Measure::Grundy && form.has_values());
    if !has_measure
        || law.formulas.len() != form.players().len()
        || law.largest_item != rank.largest_item
    {
        return decline("the law is not one for this kind of game");
    }
    let cuts = Cuts::new(form, &law.formulas, precision.lengths, law.largest_item.as_ref(), meter)?;
    let mut scan = Scan::new(cuts, precision.counts)?;
    form.players().iter().try_for_each(|&player| scan.check(form, law.measure, player))?;
    Ok(Proved { law: law.clone(), grounds: Grounds::Folds { rank: rank.keys.clone(), precision } })
}

/// Whether a condition in normal form is shown to hold for every list of natural numbers. It reads only
/// the slot `list`, and needs so many `slots`.
pub fn holds_on_every_list(
    condition: &Expr,
    list: Slot,
    slots: usize,
    precision: Precision,
    meter: &Meter,
) -> Fallible<bool> {
    if condition.free_slots().iter().any(|slot| *slot != list)
        || condition.any(&mut |it| matches!(it.node, Node::Ask(..)))
    {
        return Ok(false);
    }
    let expr = super::derived::renamed(condition, &|slot| if slot == list { 0 } else { slot + 1 });
    let library = Library { slots: slots + 1, height: expr.height(), ..Library::default() };
    let form = Form::lower(&Arc::new(bare_list()?), &[], false, meter)?;
    let cuts = Cuts::new(
        &form,
        &[ListFormula { text: String::new(), expr, library }],
        precision.lengths,
        None,
        meter,
    )?;
    let fails = not(cuts.formulas[0].clone());
    Scan::new(cuts, precision.counts)?.never(&fails)
}
