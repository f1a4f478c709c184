//! Proves what is asserted of single heaps, by taking it as the induction hypothesis.
//!
//! The assertions leave each heap a set of possible labels: one where they give a formula, and all
//! where they say nothing. Suppose that each option of a heap has a label that is possible for it.
//! Then a label v that is not possible for the heap is ruled out by either of these.
//!
//! ```text
//! some option is certain to have v, or some label below v is possible for no option    Grundy values
//! some option is certain to lose, which rules out a loss                               outcomes
//! no option can lose, which rules out a win
//! ```
//!
//! If every such label is ruled out, and every move lowers a rank, the assertions are true. The rank
//! is needed only for those values of the numbers that no move changes at which something is asserted.
//!
//! Rules and assertions may divide by a variable; see [`divisions`]. A move or a label then counts as
//! possible if it is so for some values that meet the facts, and as certain if it is so for all.

mod claims;
mod divisions;
mod moves;
mod saved;

pub use claims::{Asked, assertions, written_heap};
use divisions::{Division, Replacer, Slots, all, equal};
use moves::Moves;
pub use saved::ClaimProof;
pub(crate) use saved::read_rank;

use crate::induction::{Induction, Witness};
use crate::lists::renamed;
use crate::logic::Logic;
use crate::proved::Grounds;
use crate::{Formula, Labelling, Law, Proved};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{apply, at_most, not, substitute, truth};
use grundy_rules::lower::{Interval, Scope};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Expr, Node, Op, Player, Slot};
use grundy_theory::automata::{Affine, Algebra, Automaton, Numeration, Track};

/// Something that is said of one heap, for all natural values of its variables at which that exists.
#[derive(Clone)]
pub struct Assertion {
    pub player: Player,
    pub numbers: Vec<Expr>,
    pub holds: Expr,
    /// The slot of the heap's label. All other variables have lower ones.
    pub label: Slot,
}

/// The label of one heap. It is asserted like the rest, and so is not trusted.
pub type Example = (Vec<Int>, Player, Int);

/// Why some assertions are not proved.
pub enum Failure {
    /// A move from this heap may not lower the rank.
    Rank(Witness),
    /// At this heap they do not follow from what they say of its options.
    Step(Witness),
}

/// What the assertions say of one player's labels. For outcomes it is about a loss, and otherwise
/// about the value on the track of the label.
struct Allowed {
    possible: Automaton,
    certain: Automaton,
}

/// A game and some assertions, as automata. Each slot is on the track of the same number.
pub struct Hypothesis<'m> {
    task: Task,
    algebra: Algebra<'m>,
    /// The heap's numbers come first, and then the variables of the rules and of the assertions.
    label: Slot,
    slots: Slots<'m>,
    divisions: Vec<Division>,
    moduli: Vec<i64>,
    exists: Automaton,
    /// The heaps that the induction runs over, with what is known of their divisions.
    domain: Automaton,
    /// Those at which the game has not ended, and those at which each player to move has won.
    open: Automaton,
    won: [Automaton; 2],
    allowed: Vec<Allowed>,
    moves: Vec<Moves>,
}

/// The numbers of the heap that no move changes.
pub fn constant_numbers(task: &Task) -> Vec<Slot> {
    let parts = || task.form.rules.iter().flat_map(|rule| rule.parts().unwrap_or_default());
    (0..task.form.arity())
        .filter(|&slot| parts().all(|it| it.numbers[slot] == Expr::var(slot)))
        .collect()
}

impl Assertion {
    /// The condition under which it fails, with the heap in the first slots and its label in `label`.
    /// Its other variables are moved up by `shift`.
    fn failure(&self, shift: usize, label: Slot) -> Expr {
        let name = |slot: Slot| {
            let place = self.numbers.iter().position(|it| it.node == Node::Var(slot));
            if slot == self.label { label } else { place.unwrap_or(slot + shift) }
        };
        let numbers = self.numbers.iter().enumerate();
        let is_heap =
            numbers.map(|(place, number)| equal(Expr::var(place), renamed(number, &name)));
        all(is_heap.chain([not(renamed(&self.holds, &name))]))
    }
}

impl<'m> Hypothesis<'m> {
    pub fn new(
        task: &Task,
        assertions: &[Assertion],
        examples: &[Example],
        numeration: Numeration,
        meter: &'m Meter,
    ) -> Fallible<Hypothesis<'m>> {
        Induction::accepts(task)?;
        let (form, algebra) = (&task.form, Algebra { numeration, meter });
        let (arity, shift) = (form.arity(), form.library.slots);
        let is_misshapen =
            |numbers: usize, player| numbers != arity || !form.players().contains(player);
        if assertions.iter().any(|it| is_misshapen(it.numbers.len(), &it.player))
            || examples.iter().any(|(heap, player, label)| {
                is_misshapen(heap.len(), player) || heap.iter().chain([label]).any(Int::is_negative)
            })
            || (task.measure == Measure::Grundy && !form.has_values())
        {
            return decline("what is asserted is not about this kind of game");
        }
        let label = shift + assertions.iter().map(|it| it.label).max().unwrap_or(0);
        let of_rules = form.rules.iter().flat_map(|rule| rule.exprs()).chain([&form.require]);
        let mut game = Hypothesis {
            task: task.clone(),
            algebra,
            label,
            slots: Slots::new(arity, label + 1, meter),
            divisions: vec![],
            moduli: divisions::moduli(of_rules.chain(assertions.iter().map(|it| &it.holds))),
            exists: algebra.constant(0),
            domain: algebra.constant(0),
            open: algebra.constant(0),
            won: [(); 2].map(|()| algebra.constant(0)),
            allowed: vec![],
            moves: vec![],
        };
        game.exists = game.logic(game.slots.naturals.clone()).condition(&form.require)?;
        let mut asserted = algebra.constant(0);
        for &player in form.players() {
            let (allowed, somewhere) = game.allow(player, assertions, examples)?;
            game.allowed.push(allowed);
            asserted = algebra.or(&asserted, &somewhere)?;
        }
        let mut endings = vec![];
        for ending in &form.endings {
            let condition = game.replace(&ending.condition, &game.existing(), 1)?;
            endings.push((game.logic(game.existing()).condition(&condition)?, ending.victor));
        }
        let real = algebra.and(&game.exists, &game.facts(&game.divisions, &[], &Expr::clone)?)?;
        let constants = constant_numbers(task);
        let games = algebra.exists(vec![real.clone(), asserted], |it| constants.contains(&it))?;
        game.domain = algebra.and(&real, &games)?;
        game.open = game.domain.clone();
        for (condition, victor) in endings {
            let ends = algebra.and(&game.open, &condition)?;
            for (won, _) in game.won.iter_mut().zip(Player::BOTH).filter(|(_, it)| victor.is(*it)) {
                *won = algebra.or(won, &ends)?;
            }
            game.open = algebra.without(&game.open, &ends)?;
        }
        let mut scope = game.existing();
        for &slot in &constants {
            let least =
                algebra.least(&algebra.exists(vec![games.clone()], |it| it == slot)?, &[slot])?;
            let range = Interval::at_least(least.map_or(Int::ZERO, |mut it| it.remove(0)));
            scope.set(
                slot,
                Some(range.meet(scope.get(slot))).filter(|it| !it.is_empty()).unwrap_or(range),
            );
        }
        for rule in &form.rules {
            let moves = Moves::new(&game, rule, &scope)?;
            game.moves.extend(moves);
        }
        Ok(game)
    }

    /// A box around the heaps that exist.
    fn existing(&self) -> Scope<'m> {
        let mut scope = self.slots.naturals.clone();
        scope.assume(&self.task.form.require);
        scope
    }

    fn logic(&self, scope: Scope<'m>) -> Logic<'m, 'm> {
        Logic::new(self.algebra, scope, self.slots.end())
    }

    /// Whether a track holds one of the heap's numbers, or a remainder or a quotient of those.
    fn is_of_heap(&self, track: Track) -> bool {
        track < self.task.form.arity() || (self.label + 1..self.slots.next).contains(&track)
    }

    /// Replaces the divisions that read only the heap.
    fn replace(&mut self, expr: &Expr, scope: &Scope<'m>, least: i64) -> Fallible<Expr> {
        let (arity, label) = (self.task.form.arity(), self.label);
        let may_read = &|slot| slot < arity || slot > label;
        Replacer { divisions: &mut self.divisions, slots: &mut self.slots, scope, least, may_read }
            .replace(expr)
    }

    /// What is known of some divisions, each beside the `earlier` ones and those before it.
    fn facts(
        &self,
        new: &[Division],
        earlier: &[Division],
        spelled: &dyn Fn(&Expr) -> Expr,
    ) -> Fallible<Automaton> {
        facts(&mut self.logic(self.slots.naturals.clone()), new, earlier, &self.moduli, spelled)
    }

    /// A player's possible labels, and the heaps of which something is asserted.
    fn allow(
        &mut self,
        player: Player,
        assertions: &[Assertion],
        examples: &[Example],
    ) -> Fallible<(Allowed, Automaton)> {
        let (algebra, label, form) = (self.algebra, self.label, self.task.form.clone());
        let heap: Vec<Track> = (0..form.arity()).collect();
        let examples = examples.iter().filter(|(_, owner, _)| *owner == player);
        let (heaps, rows): (Vec<_>, Vec<_>) = examples
            .map(|(heap, _, label)| {
                (heap.clone(), [&heap[..], std::slice::from_ref(label)].concat())
            })
            .unzip();
        let labelled = algebra.finite(&[&heap[..], &[label]].concat(), &rows)?;
        let mut wrong = algebra.without(&algebra.finite(&heap, &heaps)?, &labelled)?;
        for assertion in assertions.iter().filter(|it| it.player == player) {
            let failure = assertion.failure(form.library.slots, label);
            let mut scope = self.existing();
            let free = failure.free_slots().into_iter().filter(|&slot| slot >= form.arity());
            free.for_each(|slot| scope.set(slot, Interval::at_least(0)));
            // A divisor need not be negative merely because the assertion excludes the case.
            let mut failing = scope.clone();
            if !failing.assume(&failure) {
                continue;
            }
            let failure = self.replace(&failure, &failing, 0)?;
            let mut logic = self.logic(scope);
            let set = match self.task.measure {
                Measure::Grundy => logic.condition(&failure)?,
                _ => (0..2).try_fold(algebra.constant(0), |all, outcome| {
                    let there =
                        logic.condition(&substitute(&failure, label, &Expr::int(outcome)))?;
                    algebra.or(&all, &algebra.and(&there, &self.is_label(outcome)?)?)
                })?,
            };
            let set =
                algebra.exists(vec![set], |track| self.is_of_heap(track) || track == label)?;
            wrong = algebra.or(&wrong, &set)?;
        }
        let unlabelled = |sets| algebra.exists(sets, |track| track != label);
        let allowed = if self.task.measure == Measure::Grundy {
            let (possible, other) = (algebra.not(&wrong)?, self.slots.end());
            let as_other = algebra.rename(&possible, |it| if it == label { other } else { it })?;
            let differs =
                algebra.not(&algebra.zero(&Affine::track(label).minus(&Affine::track(other)))?)?;
            let certain =
                algebra.not(&algebra.exists(vec![as_other, differs], |it| it != other)?)?;
            Allowed { possible, certain }
        } else {
            let possible = algebra.not(&unlabelled(vec![wrong.clone(), self.is_label(0)?])?)?;
            Allowed { possible, certain: unlabelled(vec![wrong.clone(), self.is_label(1)?])? }
        };
        Ok((allowed, unlabelled(vec![wrong])?))
    }

    fn is_label(&self, label: i64) -> Fallible<Automaton> {
        self.algebra.zero(&Affine::track(self.label).shifted(-label))
    }

    fn witness(&self, set: &Automaton) -> Fallible<Option<Witness>> {
        let arity = self.task.form.arity();
        Ok(self.algebra.widened(set, 0..arity)?.member().map(|numbers| numbers[..arity].to_vec()))
    }

    /// The heaps at which a label that is not possible is not ruled out.
    fn unsettled(&self, player: Player) -> Fallible<Automaton> {
        let (algebra, form) = (self.algebra, &self.task.form);
        let (own, theirs) =
            (&self.allowed[player as usize], &self.allowed[form.opponent(player) as usize]);
        let reaching = |labels: &Automaton, is_certain: bool| {
            self.moves
                .iter()
                .filter(|it| it.belongs_to(player))
                .try_fold(algebra.constant(0), |all, moves| {
                    algebra.or(&all, &moves.reaching(self, labels, is_certain)?)
                })
        };
        let (may, must) = (reaching(&theirs.possible, false)?, reaching(&theirs.certain, true)?);
        let mut excluded =
            algebra.without(&algebra.without(&self.domain, &own.possible)?, &must)?;
        if self.task.measure == Measure::Grundy {
            let lower = self.slots.end();
            let missed = algebra.without(&self.domain, &may)?;
            let missed = algebra.rename(&missed, |it| if it == self.label { lower } else { it })?;
            let below = algebra
                .natural(&Affine::track(self.label).minus(&Affine::track(lower)).shifted(-1))?;
            return algebra
                .without(&excluded, &algebra.exists(vec![missed, below], |it| it != lower)?);
        }
        let (mut wins, mut may_win) = (self.won[player as usize].clone(), may);
        may_win = algebra.or(&may_win, &wins)?;
        if form.misere {
            let stuck = |is_certain| {
                algebra.without(&self.open, &reaching(&algebra.constant(1), is_certain)?)
            };
            (wins, may_win) =
                (algebra.or(&wins, &stuck(false)?)?, algebra.or(&may_win, &stuck(true)?)?);
        }
        excluded = algebra.without(&excluded, &wins)?;
        algebra.or(&excluded, &algebra.and(&may_win, &own.certain)?)
    }

    /// A heap from which a move may not lower a rank. The rank must be a tuple of natural numbers at
    /// every heap that has a move, and it falls lexicographically.
    fn unranked(&self, rank: &[Formula]) -> Fallible<Option<Witness>> {
        let arity = self.task.form.arity();
        let after = rank.iter().map(|formula| formula.slots).fold(arity, usize::max);
        let falls = rank.iter().rev().fold(Expr::int(0), |falls, Formula { expr, .. }| {
            let later = renamed(expr, &|slot| after + slot);
            let level = all([equal(later.clone(), expr.clone()), falls]);
            apply(Op::Or, [apply(Op::Lt, [later, expr.clone()]), level])
        });
        let naturals = rank.iter().map(|formula| at_most(Expr::int(0), formula.expr.clone()));
        let mut scope = Scope::new(2 * after, self.algebra.meter);
        (0..arity)
            .chain(after..after + arity)
            .for_each(|slot| scope.set(slot, Interval::at_least(0)));
        let falls =
            Logic::new(self.algebra, scope, 2 * after).condition(&all(naturals.chain([falls])))?;
        for moves in &self.moves {
            for numbers in moves.heaps() {
                let falls = self
                    .algebra
                    .rename(&falls, |it| if it < after { it } else { numbers[it - after] })?;
                if let Some(heap) =
                    self.witness(&self.algebra.without(moves.possible(), &falls)?)?
                {
                    return Ok(Some(heap));
                }
            }
        }
        Ok(None)
    }

    /// `None` if the assertions are proved.
    pub fn failure(&self, rank: &[Formula]) -> Fallible<Option<Failure>> {
        if let Some(heap) = self.unranked(rank)? {
            return Ok(Some(Failure::Rank(heap)));
        }
        for &player in self.task.form.players() {
            if let Some(heap) = self.witness(&self.unsettled(player)?)? {
                return Ok(Some(Failure::Step(heap)));
            }
        }
        Ok(None)
    }
}

fn facts(
    logic: &mut Logic,
    new: &[Division],
    earlier: &[Division],
    moduli: &[i64],
    spelled: &dyn Fn(&Expr) -> Expr,
) -> Fallible<Automaton> {
    let (mut known, mut set) = (earlier.to_vec(), logic.algebra.constant(1));
    for division in new {
        for fact in division.facts(&known, moduli, spelled) {
            set = logic.algebra.and(&set, &logic.condition(&fact)?)?;
        }
        known.push(division.clone());
    }
    Ok(set)
}

/// Formulas that are asserted to be a game's labels.
pub struct AssertedLaw<'m> {
    hypothesis: Hypothesis<'m>,
    formulas: Vec<Formula>,
}

impl<'m> AssertedLaw<'m> {
    /// There is one formula for each player whose moves differ. Each has a value at every heap that exists.
    pub fn new(task: &Task, formulas: Vec<Formula>, meter: &'m Meter) -> Fallible<AssertedLaw<'m>> {
        if formulas.len() != task.form.players().len() {
            return decline("the law is not one for this kind of game");
        }
        let assertion = |(formula, &player): (&Formula, &Player)| {
            let (label, expr) = (Expr::var(formula.slots), formula.expr.clone());
            let holds = match task.measure {
                Measure::Grundy => equal(label, expr),
                _ => equal(not(label), truth(expr)),
            };
            Assertion {
                player,
                numbers: (0..task.form.arity()).map(Expr::var).collect(),
                holds,
                label: formula.slots,
            }
        };
        let assertions: Vec<Assertion> =
            formulas.iter().zip(task.form.players()).map(assertion).collect();
        let hypothesis = Hypothesis::new(task, &assertions, &[], Numeration::BINARY, meter)?;
        Ok(AssertedLaw { hypothesis, formulas })
    }

    pub fn prove(&self, rank: &[Formula]) -> Fallible<Result<Proved<Law>, Failure>> {
        let labellings = self.formulas.iter().cloned().map(Labelling::Formula).collect();
        let law = Law::new(&self.hypothesis.task, labellings);
        let grounds =
            Grounds::Hypothesis(rank.iter().map(|formula| formula.text.clone()).collect());
        Ok(self.hypothesis.failure(rank)?.map_or(Ok(Proved { law, grounds }), Err))
    }
}
