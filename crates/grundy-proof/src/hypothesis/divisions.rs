//! Division by a variable, such as `n % (k + 1)`, which is not linear.
//!
//! The remainder and the quotient become variables of their own, and only linear facts about them are
//! kept. With p for the divisor, the dividend less the remainder is a multiple of p, and so is any sum
//! or difference of those. Of a multiple, the facts say that it is one of the few that lie nearest to 0
//! or else lies beyond them, and that what divides p divides it. The true values meet the facts, so
//! what follows from them for all values is true.

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{Linear, apply, at_most, join, minus, normalise, times};
use grundy_rules::lower::{Interval, Scope};
use grundy_rules::typed::{Expr, Op, Slot};

use crate::lists::renamed;

/// So many multiples on each side of 0 are told apart.
const NEAR: i64 = 3;
/// A divisor with fewer values than this is split into cases, which is exact.
const FEW_DIVISORS: i64 = 16;
/// Residues are followed up to this modulus.
const MAX_MODULUS: i64 = 12;

#[derive(Clone)]
pub(super) struct Division {
    pub(super) dividend: Expr,
    divisor: Expr,
    remainder: Expr,
    /// Only where it is read. One that may be negative is a difference of two variables.
    quotient: Option<Expr>,
}

/// Hands out the slots of natural variables.
#[derive(Clone)]
pub(super) struct Slots<'m> {
    pub(super) next: Slot,
    /// What is so of every variable, at every heap.
    pub(super) naturals: Scope<'m>,
    end: Slot,
}

/// A multiple of a divisor, and how many times that it is, if that is followed.
struct Multiple(Expr, Option<Expr>);

pub(super) fn all(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    join(Op::And, &conditions.into_iter().collect::<Vec<_>>()).unwrap_or(Expr::int(1))
}

fn any(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    join(Op::Or, &conditions.into_iter().collect::<Vec<_>>()).unwrap_or(Expr::int(0))
}

pub(super) fn equal(a: Expr, b: Expr) -> Expr {
    apply(Op::Eq, [a, b])
}

impl<'m> Slots<'m> {
    /// More variables than this would make too large an automaton anyway.
    const SPARE: usize = 64;

    /// For slots from `next` on. Those below `naturals` hold natural numbers.
    pub(super) fn new(naturals: usize, next: Slot, meter: &'m Meter) -> Slots<'m> {
        let end = next + Slots::SPARE;
        let mut scope = Scope::new(end, meter);
        (0..naturals).chain(next..end).for_each(|slot| scope.set(slot, Interval::at_least(0)));
        Slots { next, naturals: scope, end }
    }

    pub(super) fn end(&self) -> Slot {
        self.end
    }

    pub(super) fn fresh(&mut self) -> Fallible<Slot> {
        self.next += 1;
        if self.next > self.end {
            decline("there are too many divisions")
        } else {
            Ok(self.next - 1)
        }
    }
}

/// Replaces each division by a variable with a variable of its own. Only those are replaced that read
/// none but the slots that `may_read` allows, and whose divisor is at least `least` in the scope.
pub(super) struct Replacer<'a, 'm> {
    pub(super) divisions: &'a mut Vec<Division>,
    pub(super) slots: &'a mut Slots<'m>,
    pub(super) scope: &'a Scope<'m>,
    pub(super) least: i64,
    pub(super) may_read: &'a dyn Fn(Slot) -> bool,
}

impl Replacer<'_, '_> {
    pub(super) fn replace(&mut self, expr: &Expr) -> Fallible<Expr> {
        let expr = normalise(expr.try_map(|child| self.replace(child))?);
        let Some([dividend, divisor]) = expr.as_op(Op::Mod).or(expr.as_op(Op::Div)) else {
            return Ok(expr);
        };
        let range = self.scope.tight(divisor);
        if range.ends().is_some_and(|(low, high)| high - low < FEW_DIVISORS)
            || !range.all_at_least(self.least)
            || !expr.free_slots().into_iter().all(self.may_read)
        {
            return Ok(expr);
        }
        let is_same = |it: &Division| it.dividend == *dividend && it.divisor == *divisor;
        let place = self.divisions.iter().position(is_same).unwrap_or(self.divisions.len());
        if place == self.divisions.len() {
            let (dividend, divisor) = (dividend.clone(), divisor.clone());
            let remainder = Expr::var(self.slots.fresh()?);
            self.divisions.push(Division { dividend, divisor, remainder, quotient: None });
        }
        let division = &mut self.divisions[place];
        if expr.as_op(Op::Mod).is_some() {
            return Ok(division.remainder.clone());
        }
        let quotient = match division.quotient.take() {
            Some(known) => known,
            None if self.slots.naturals.enclose(dividend).all_at_least(0) => {
                Expr::var(self.slots.fresh()?)
            }
            None => minus(Expr::var(self.slots.fresh()?), Expr::var(self.slots.fresh()?)),
        };
        Ok(division.quotient.insert(quotient).clone())
    }
}

/// The small constants that something is divided by.
pub(super) fn moduli<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<i64> {
    let mut moduli = vec![];
    for expr in exprs {
        expr.any(&mut |expr| {
            let divisor = expr.as_op(Op::Mod).or(expr.as_op(Op::Div)).and_then(|it| it[1].as_int());
            moduli
                .extend(divisor.and_then(Int::to_i64).filter(|it| (2..=MAX_MODULUS).contains(it)));
            false
        });
    }
    moduli.sort_unstable();
    moduli.dedup();
    moduli
}

impl Multiple {
    fn plus(&self, other: &Multiple, sign: i64) -> Multiple {
        let add = |a: &Expr, b: &Expr| apply(Op::Add, [a.clone(), times(b.clone(), sign)]);
        Multiple(
            add(&self.0, &other.0),
            self.1.as_ref().zip(other.1.as_ref()).map(|(a, b)| add(a, b)),
        )
    }

    fn size(&self, divisor: &Expr) -> Expr {
        let case = |factor: i64, relation: &dyn Fn(Expr, Expr) -> Expr| {
            let of_quotient = self.1.iter().map(|it| relation(it.clone(), Expr::int(factor)));
            all(of_quotient.chain([relation(self.0.clone(), times(divisor.clone(), factor))]))
        };
        let far = [case(-NEAR - 1, &at_most), case(NEAR + 1, &|a, b| at_most(b, a))];
        any((-NEAR..=NEAR).map(|factor| case(factor, &equal)).chain(far))
    }

    fn residue(&self, divisor: &Expr, modulus: i64) -> Expr {
        let divides = |of: Expr| equal(apply(Op::Mod, [of, Expr::int(modulus)]), Expr::int(0));
        any((0..modulus).map(|factor| {
            let of_quotient = self.1.iter().map(|it| minus(it.clone(), Expr::int(factor)));
            all(of_quotient
                .chain([minus(self.0.clone(), times(divisor.clone(), factor))])
                .map(divides))
        }))
    }
}

impl Division {
    fn multiple(&self) -> Multiple {
        Multiple(minus(self.dividend.clone(), self.remainder.clone()), self.quotient.clone())
    }

    /// The slots of its remainder and its quotient.
    pub(super) fn slots(&self) -> Vec<Slot> {
        self.quotient.iter().chain([&self.remainder]).flat_map(Expr::free_slots).collect()
    }

    pub(super) fn reads(&self) -> Vec<Slot> {
        [self.dividend.free_slots(), self.divisor.free_slots()].concat()
    }

    pub(super) fn renamed(&self, name: &impl Fn(Slot) -> Slot) -> Division {
        Division {
            dividend: renamed(&self.dividend, name),
            divisor: renamed(&self.divisor, name),
            remainder: renamed(&self.remainder, name),
            quotient: self.quotient.as_ref().map(|it| renamed(it, name)),
        }
    }

    /// What is so of it alone, and beside some others. `spelled` writes a dividend in terms of the
    /// heap and the move, which shows the three whose sum is small.
    pub(super) fn facts(
        &self,
        others: &[Division],
        moduli: &[i64],
        spelled: &dyn Fn(&Expr) -> Expr,
    ) -> Vec<Expr> {
        let (divisor, own) = (&self.divisor, self.multiple());
        let mut facts =
            vec![apply(Op::Lt, [self.remainder.clone(), divisor.clone()]), own.size(divisor)];
        facts.extend(moduli.iter().map(|&modulus| own.residue(divisor, modulus)));
        let is_alike = |it: &&Division| {
            Linear::difference(&it.divisor, divisor).as_constant().is_some_and(Int::is_zero)
        };
        let alike: Vec<&Division> = others.iter().filter(is_alike).collect();
        for (place, second) in alike.iter().enumerate() {
            facts.push(own.plus(&second.multiple(), -1).size(divisor));
            for (third, sign) in alike[..place].iter().flat_map(|it| [(it, 1), (it, -1)]) {
                let step = minus(spelled(&second.dividend), spelled(&third.dividend));
                if Linear::difference(&spelled(&self.dividend), &times(step, sign)).terms.is_empty()
                {
                    let step = second.multiple().plus(&third.multiple(), -1);
                    facts.push(own.plus(&step, -sign).size(divisor));
                }
            }
        }
        // Where the divisor is not positive, nothing reads the two variables.
        let is_unread = at_most(divisor.clone(), Expr::int(0));
        facts.into_iter().map(|fact| apply(Op::Or, [is_unread.clone(), fact])).collect()
    }
}
