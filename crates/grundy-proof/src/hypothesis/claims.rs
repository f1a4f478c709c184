//! Takes a claim apart into assertions, each about one heap.
//!
//! An assignment at which the claim asks about a heap that does not exist is skipped. So the claim is
//! true if it can always be evaluated, its assertions are true, and wherever an assertion's heap does
//! not exist, it either asks about that heap or holds whatever the answer.

use super::divisions::{Replacer, Slots, all, moduli};
use super::{Assertion, facts};
use crate::lists::{renamed, substitute_all};
use crate::logic::Logic;
use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{apply, at_most, normalise, not, truth, written_items};
use grundy_rules::lower::inline::Faithful;
use grundy_rules::lower::{Form, Interval, bound_slots};
use grundy_rules::typed::{Constant, Expr, Node, Op, Player, Question, Value};
use grundy_theory::automata::{Algebra, Numeration};

/// A claim with more parts than this is not taken apart.
const MAX_PARTS: usize = 32;

/// A claim, and the game that it asks about.
pub struct Asked<'a> {
    pub claim: &'a Faithful,
    pub form: &'a Form,
    /// What stands for the heap's last numbers, which are parameters of the game as it was written.
    pub params: &'a [Expr],
    pub numeration: Numeration,
}

/// All the numbers of a heap as a question gives it: with its defaults, and then the parameters.
pub fn written_heap(heap: &Expr, params: &[Expr], form: &Form) -> Option<Vec<Expr>> {
    let given = written_items(heap).unwrap_or_else(|| vec![heap.clone()]);
    let own = form.arity().checked_sub(params.len())?;
    let mut known: Vec<_> = (0..).zip(given.clone()).chain((own..).zip(params.to_vec())).collect();
    for slot in given.len()..own {
        let default = form.defaults[slot].as_ref().filter(|it| bound_slots(it).is_empty())?;
        known.push((slot, substitute_all(default, &known)));
    }
    known.sort_by_key(|(slot, _)| *slot);
    (given.len() <= own).then(|| known.into_iter().map(|(_, number)| number).collect())
}

fn asks(expr: &Expr) -> bool {
    expr.any(&mut |expr| matches!(expr.node, Node::Ask(..)))
}

/// Conditions that all hold just where this one does.
fn parts(condition: &Expr) -> Vec<Expr> {
    match &condition.node {
        Node::Op(Op::And, both) => both.iter().flat_map(parts).collect(),
        Node::Op(Op::Or, both) => {
            parts(&both[1]).into_iter().map(|part| apply(Op::Or, [both[0].clone(), part])).collect()
        }
        _ => vec![truth(condition.clone())],
    }
}

/// Where evaluation is sure to come to a question, if all before it goes well.
fn reaches_question(expr: &Expr) -> Expr {
    let either = |a: Expr, b: Expr| apply(Op::Or, [a, b]);
    let given = |condition: Expr, then: &Expr| all([condition, reaches_question(then)]);
    match &expr.node {
        Node::Ask(..) => Expr::int(1),
        Node::Op(Op::And | Op::Or, parts) | Node::If(parts) if asks(&parts[0]) => {
            reaches_question(&parts[0])
        }
        Node::Op(Op::And, both) => given(both[0].clone(), &both[1]),
        Node::Op(Op::Or, both) => given(not(both[0].clone()), &both[1]),
        Node::If(parts) => {
            either(given(parts[0].clone(), &parts[1]), given(not(parts[0].clone()), &parts[2]))
        }
        Node::Op(_, operands) => operands.iter().map(reaches_question).fold(Expr::int(0), either),
        _ => Expr::int(0),
    }
}

impl Asked<'_> {
    /// The expression with the answers in terms of a label, and the heap and player that they are about.
    fn with_label(&self, expr: &Expr, about: &mut Option<(Vec<Expr>, Player)>) -> Fallible<Expr> {
        let Node::Ask(question, arguments) = &expr.node else {
            return Ok(normalise(expr.try_map(|child| self.with_label(child, about))?));
        };
        let players = &self.form.program.players;
        let player = match arguments.get(1).map(|it| &it.node) {
            None => Some(Player::First),
            Some(Node::Constant(Constant(Value::Text(name)))) => {
                Player::BOTH.into_iter().find(|&it| players[it as usize] == **name)
            }
            Some(_) => None,
        };
        let numbers = match written_items(&arguments[0]).as_deref() {
            Some([heap]) if !asks(heap) => written_heap(heap, self.params, self.form),
            _ => None,
        };
        let side = player.map(|it| if self.form.partisan { it } else { Player::First });
        let is_free = |it: &Vec<Expr>| {
            let bound = [bound_slots(&self.claim.value), bound_slots(&self.claim.defined)].concat();
            it.iter().flat_map(Expr::free_slots).all(|slot| !bound.contains(&slot))
        };
        let label = Expr::var(self.claim.slots);
        match (numbers.filter(is_free).zip(side), question) {
            (Some(this), _) if *about.get_or_insert(this.clone()) != this => {
                decline("it compares two heaps")
            }
            (Some(_), Question::Grundy) => Ok(label),
            (Some(_), Question::Wins) => Ok(truth(label)),
            (Some(_), Question::Loses) => Ok(not(label)),
            _ => decline("a question is not about the label of one heap"),
        }
    }

    /// Whether a condition holds for all natural values of its variables.
    fn is_valid(&self, condition: &Expr, meter: &Meter) -> Fallible<bool> {
        let (failure, mut divisions) = (not(condition.clone()), vec![]);
        let mut slots = Slots::new(0, self.claim.slots + 1 + self.form.library.slots, meter);
        let (free, first) = (failure.free_slots(), slots.next);
        free.iter().for_each(|&slot| slots.naturals.set(slot, Interval::at_least(0)));
        let mut scope = slots.naturals.clone();
        if slots.naturals.proves(condition) || !scope.assume(&failure) {
            return Ok(true);
        }
        let may_read = &|slot| free.contains(&slot) || slot >= first;
        let failure = Replacer {
            divisions: &mut divisions,
            slots: &mut slots,
            scope: &scope,
            least: 0,
            may_read,
        }
        .replace(&failure)?;
        let algebra = Algebra { numeration: self.numeration, meter };
        let mut logic = Logic::new(algebra, slots.naturals.clone(), slots.end());
        let known = facts(&mut logic, &divisions, &[], &moduli([&failure]), &Expr::clone)?;
        Ok(algebra.and(&logic.condition(&failure)?, &known)?.is_empty())
    }

    fn exists(&self, numbers: &[Expr]) -> Expr {
        let first = self.claim.slots + 1;
        let values: Vec<_> = (first..).zip(numbers.iter().cloned()).collect();
        let require = substitute_all(&renamed(&self.form.require, &|slot| first + slot), &values);
        all(numbers.iter().map(|it| at_most(Expr::int(0), it.clone())).chain([require]))
    }
}

/// Assertions from which a claim follows. For outcomes, a label is 0 or 1.
pub fn assertions(asked: &Asked, meter: &Meter) -> Fallible<Vec<Assertion>> {
    let Faithful { value, defined, slots, .. } = asked.claim;
    if !asked.is_valid(&asked.with_label(defined, &mut None)?, meter)? {
        return decline("a part of the claim may fail");
    }
    let (parts, mut assertions) = (parts(value), vec![]);
    if parts.len() > MAX_PARTS {
        return decline("the claim has too many parts");
    }
    for part in parts {
        let mut about = None;
        let holds = asked.with_label(&part, &mut about)?;
        let is_covered = about.as_ref().map_or(Expr::int(0), |(numbers, _)| {
            apply(Op::Or, [reaches_question(&part), asked.exists(numbers)])
        });
        if !asked.is_valid(&apply(Op::Or, [is_covered, holds.clone()]), meter)? {
            return decline("the claim may fail where it asks about no heap");
        }
        assertions.extend(about.map(|(numbers, player)| Assertion {
            player,
            numbers,
            holds,
            label: *slots,
        }));
    }
    Ok(assertions)
}
