//! Proof by induction for rules that are not linear, from what is known about their other terms.
//!
//! Each such term, as `n % d == 0`, `is_prime(k)` or `3**k`, becomes an unknown number. `facts` gives
//! linear statements that its true value obeys: a prime above 2 is odd, the first powers are 1, 3, 9.
//! The rule then lies between two that automata can read:
//!
//! ```text
//! a move is possible  if some values that obey the facts allow it     every real move is possible
//! a label is sure     if all values that obey the facts lead to it    a real move reaches it
//! ```
//!
//! The checks of [`induction`](crate::induction) that no move does something are made on the possible
//! moves, and those that some move does on the sure labels. So a law that passes is true. One that
//! fails may be true as well, and the heap at which it fails is no counterexample.
//!
//! A sure label needs values for the move's variables. They are picked outright, or one of them is
//! only known to exist, and then counts among the unknowns: the exponent of a power of the base that
//! is picked instead, or a prime factor of a number above 1, which can be odd unless that number is a
//! power of two.

mod facts;
mod unknowns;

use serde::{Deserialize, Serialize};

use crate::induction::{Induction, Moves};
use crate::logic::Logic;
use crate::places::{self, base_of};
use crate::proved::Grounds;
use crate::stages::{conditions, never_fails};
use crate::{Formula, Labelling, Law, Proved};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{Linear, at_most};
use grundy_rules::lower::{Interval, Leaves, Part, Rule, Scope, Stage};
use grundy_rules::task::Task;
use grundy_rules::typed::{Expr, Op, Player, Slot};
use grundy_theory::automata::{Affine, Algebra, Automaton, Numeration, Track};
use unknowns::{Kind, Unknown, Unknowns};

/// Each unknown is a track, which multiplies an automaton's symbols.
const MAX_UNKNOWNS: usize = 4;

/// How much the facts tell. This is a stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Detail {
    /// A term's value is known where its operand is at most this.
    pub exact_to: u32,
    /// Beyond that, its residues modulo this number are looked at.
    pub modulus: u32,
}

impl Detail {
    pub const MOST: Detail = Detail { exact_to: 256, modulus: 2520 };
}

/// A move with unknowns in place of its terms that are not linear.
struct LinearRule {
    /// It has only filters. Each variable and each unknown is on the track of its slot.
    rule: Rule,
    variables: Vec<Slot>,
    unknowns: Unknowns,
}

/// One way to give values to a move's variables.
#[derive(Clone)]
struct Pick {
    /// What the heap and the picked numbers must meet.
    allowed: Automaton,
    /// The tracks that are not picked, and what is known of their true values.
    unknown: Vec<Track>,
    known: Vec<Automaton>,
}

/// What tells the sure labels of one rule.
#[derive(Clone)]
pub(crate) struct SureMoves {
    pub(crate) player: Option<Player>,
    /// They keep the tracks below `slots`: the heap, the variables and the unknowns.
    pub(crate) moves: Vec<Moves>,
    slots: usize,
    picks: Vec<Pick>,
}

/// A game's rules, between two sets of automata in one base.
pub struct Bracketing {
    game: Induction,
    detail: Detail,
}

/// What the brackets could not show. It may be true all the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    Rank,
    Law,
}

impl LinearRule {
    /// `None` if the move is never available.
    fn of(
        rule: &Rule,
        task: &Task,
        numeration: Numeration,
        meter: &Meter,
    ) -> Fallible<Option<LinearRule>> {
        let heaps = task.form.existing(meter);
        if !never_fails(rule, &heaps) {
            return decline("an expression of a move may fail");
        }
        let Some(inside) = rule.scope(&heaps) else { return Ok(None) };
        let variables: Vec<Slot> = rule.stages.iter().flat_map(Stage::slots).copied().collect();
        if !variables.iter().all(|&slot| inside.get(slot).all_at_least(0)) {
            return decline("a loop may run over negative numbers");
        }
        let mut unknowns = Unknowns::new(task.form.library.slots, numeration);
        let (mut stages, mut parts) = (vec![], vec![]);
        for stage in &rule.stages {
            let Some(conditions) = conditions(stage) else {
                return decline("a loop runs over a list that no condition describes");
            };
            for condition in conditions {
                stages.push(Stage::If(unknowns.linear(&condition, meter)?));
            }
        }
        for Part { numbers, copies } in rule.parts().unwrap_or_default() {
            let numbers = numbers.iter().map(|it| unknowns.linear(it, meter));
            let numbers = numbers.collect::<Fallible<_>>()?;
            parts.push(Part { numbers, copies: unknowns.linear(copies, meter)? });
        }
        if unknowns.all.len() > MAX_UNKNOWNS {
            return decline(format!(
                "a move has more than {MAX_UNKNOWNS} terms that are not linear"
            ));
        }
        let rule = Rule { stages, result: Leaves::Parts(parts), ..rule.clone() };
        Ok(Some(LinearRule { rule, variables, unknowns }))
    }

    fn logic<'a, 'm>(&self, algebra: Algebra<'m>) -> Logic<'a, 'm> {
        Logic::new(algebra, naturals(self.unknowns.slots(), algebra.meter), self.unknowns.slots())
    }

    fn picks(&self, facts: &[Automaton], arity: usize, logic: &mut Logic) -> Fallible<Vec<Pick>> {
        let (algebra, all) = (logic.algebra, &self.unknowns.all);
        let slots: Vec<Track> = all.iter().map(|unknown| unknown.slot).collect();
        let base = Int::from(i64::from(base_of(algebra.numeration).unwrap_or(0)));
        let variable =
            |expr: &Expr| self.variables.iter().copied().find(|&slot| *expr == Expr::var(slot));
        let outright = Pick { allowed: algebra.constant(1), unknown: slots, known: facts.to_vec() };
        let mut picks = vec![];
        for Unknown { slot, kind, operands, .. } in all {
            let (mut pick, exponent) = (outright.clone(), operands.first().map(Linear::of));
            match (kind, &operands[..], exponent) {
                (Kind::PowerOf(of), _, Some(Linear { terms, constant }))
                    if *of == base
                        && constant <= 8
                        && let [(term, factor)] = &terms[..]
                        && *factor == 1
                        && let Some(exponent) = variable(term) =>
                {
                    // The variable is a natural number only from this power on.
                    let least = base.pow(constant.max(Int::ZERO).saturating_u64() as u32);
                    pick.allowed = algebra.and(
                        &places::is_power(logic, Affine::track(*slot))?,
                        &logic.condition(&at_most(Expr::int(least), Expr::var(*slot)))?,
                    )?;
                    pick.unknown.retain(|other| other != slot);
                    pick.unknown.push(exponent);
                }
                (Kind::Divides, [number, divisor], _)
                    if number.free_slots().iter().all(|&slot| slot < arity)
                        && let Some(factor) = variable(divisor) =>
                {
                    let is_prime = all.iter().filter(|other| {
                        other.kind == Kind::Unary(Op::IsPrime) && other.operands[0] == *divisor
                    });
                    for flag in is_prime.map(|other| other.slot).chain([*slot]) {
                        pick.known.push(logic.condition(&Expr::var(flag))?);
                    }
                    pick.known.push(
                        logic.condition(&facts::of_some_prime_factor(number, divisor, algebra)?)?,
                    );
                    pick.allowed = logic.condition(&at_most(Expr::int(2), number.clone()))?;
                    pick.unknown.push(factor);
                }
                _ => continue,
            }
            picks.push(pick);
        }
        picks.insert(0, outright);
        // True values obey the facts, so this changes nothing. It keeps a slip in a fact from making
        // every label sure.
        for pick in &mut picks {
            let obeyed = algebra.exists(pick.known.clone(), |it| !pick.unknown.contains(&it))?;
            pick.allowed = algebra.and(&pick.allowed, &obeyed)?;
        }
        Ok(picks)
    }
}

fn naturals(slots: usize, meter: &Meter) -> Scope<'_> {
    let mut scope = Scope::new(slots, meter);
    (0..slots).for_each(|slot| scope.set(slot, Interval::at_least(0)));
    scope
}

impl SureMoves {
    /// `wanted` without the heaps that surely have a move in the sets that `such` gives. Of their
    /// tracks, those that are `kept` stay.
    pub(crate) fn unmet(
        &self,
        mut wanted: Automaton,
        such: &dyn Fn(&Moves) -> Fallible<Vec<Automaton>>,
        kept: &dyn Fn(Track) -> bool,
        algebra: Algebra,
    ) -> Fallible<Automaton> {
        let mut misses = algebra.constant(1);
        for moves in &self.moves {
            let hits = algebra.exists(such(moves)?, |track| track < self.slots || kept(track))?;
            misses = algebra.without(&misses, &hits)?;
        }
        for Pick { allowed, unknown, known } in &self.picks {
            if wanted.is_empty() {
                break;
            }
            let sets = [known, &[misses.clone(), allowed.clone(), wanted.clone()][..]].concat();
            let may_miss = algebra.exists(sets, |track| !unknown.contains(&track))?;
            let sure = algebra.without(&algebra.and(allowed, &wanted)?, &may_miss)?;
            wanted = algebra.without(&wanted, &algebra.exists(vec![sure], kept)?)?;
        }
        Ok(wanted)
    }
}

impl Bracketing {
    fn rules(task: &Task, numeration: Numeration, meter: &Meter) -> Fallible<Vec<LinearRule>> {
        Induction::accepts(task)?;
        if base_of(numeration).is_none() || !task.form.open.is_empty() {
            return decline("brackets need a base, and a value for each parameter");
        }
        let linear = |rule| LinearRule::of(rule, task, numeration, meter).transpose();
        task.form.rules.iter().filter_map(linear).collect()
    }

    /// The constant bases of the rules' powers. It declines rules that need no brackets or have none.
    pub fn bases(task: &Task, meter: &Meter) -> Fallible<Vec<Int>> {
        let rules = Bracketing::rules(task, Numeration::BINARY, meter)?;
        let unknowns: Vec<&Unknown> = rules.iter().flat_map(|it| &it.unknowns.all).collect();
        if unknowns.is_empty() {
            return decline("the rules are linear, and need no brackets");
        }
        let base = |unknown: &&Unknown| match &unknown.kind {
            Kind::PowerOf(base) | Kind::Valuation(base) => Some(base.clone()),
            _ => None,
        };
        Ok(unknowns.iter().filter_map(base).collect())
    }

    pub fn new(
        task: &Task,
        numeration: Numeration,
        detail: Detail,
        meter: &Meter,
    ) -> Fallible<Bracketing> {
        if detail.exact_to > Detail::MOST.exact_to
            || !(1..=Detail::MOST.modulus).contains(&detail.modulus)
        {
            return decline("the brackets are too detailed");
        }
        let rules = Bracketing::rules(task, numeration, meter)?;
        let (mut game, _) = Induction::without_moves(task, numeration, meter)?;
        let (algebra, arity, mut sure) = (game.algebra(meter), task.form.arity(), vec![]);
        for linear in rules {
            let (mut logic, slots) = (linear.logic(algebra), linear.unknowns.slots());
            let mut known = vec![];
            for facts in facts::about(&linear.unknowns, detail, algebra)? {
                let each = facts.iter().map(|fact| logic.condition(fact));
                known.push(algebra.exists(each.collect::<Fallible<_>>()?, |_| true)?);
            }
            let picks = linear.picks(&known, arity, &mut logic)?;
            let possible = game.moves_by(&linear.rule, logic.clone(), known, arity)?;
            let moves = game.moves_by(&linear.rule, logic, vec![], slots)?;
            game.moves.extend(possible);
            sure.push(SureMoves { player: linear.rule.player, moves, slots, picks });
        }
        game.sure = Some(sure);
        Ok(Bracketing { game, detail })
    }

    /// Proves that these are the players' labels, if every possible move lowers the rank and the
    /// brackets are tight enough.
    pub fn prove(
        &self,
        labellings: Vec<Labelling>,
        rank: Vec<Formula>,
        meter: &Meter,
    ) -> Fallible<Result<Proved<Law>, Gap>> {
        let Ok(rank) = self.game.rank(rank, meter)? else { return Ok(Err(Gap::Rank)) };
        let (numeration, detail) = (self.game.numeration(), self.detail);
        let proved = self.game.prove(labellings, &rank, meter)?;
        let grounds = Grounds::Bracketed { rank, numeration, detail };
        Ok(proved.map(|Proved { law, .. }| Proved { law, grounds }).map_err(|_| Gap::Law))
    }
}
