//! Numbers with the same exponents play alike, whichever their primes are.
//!
//! A permutation of the primes acts on the positive numbers. It keeps products, exact quotients, common
//! divisors, divisibility, and the exponents of a number as a multiset. If it fixes the primes of a
//! constant it keeps that constant; if it fixes the primes up to c it keeps `x <= c`; and if it keeps
//! each prime's residue modulo m it keeps `x % m`.
//!
//! Let every condition of the rules be built from such things, and every heap that a move leaves be a
//! product. Then each such permutation maps a heap's moves onto those of its image, so the two have one
//! label. Those that fix the heap permute its moves, so one divisor of each orbit shows all its options.

use std::collections::BTreeMap;

use super::products::{Product, Reading, Test};
use crate::stages::stage_of;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{at_most, not};
use grundy_rules::lower::{Parts, Rule, Stage, Walker};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Clause, Expr, Fold, List, ListOp, Node, Op, Player, Value};
use grundy_theory::primes::{Factorizer, is_prime};

const MAX_MODULUS: i64 = 10_000;

/// The permutations of the primes that the rules cannot see.
#[derive(Clone, Debug)]
struct Symmetry {
    /// These primes stay where they are, and so do those up to `fixed_to`.
    fixed: Vec<Int>,
    fixed_to: Int,
    /// The others keep their residues modulo this.
    modulus: Int,
}

impl Symmetry {
    /// Narrows it to keep a product's factors.
    fn keep(&mut self, product: &Product, reading: &Reading) -> Option<()> {
        product.0.iter().try_for_each(|(factor, _)| match &factor.node {
            Node::Int(prime) => {
                self.fixed.push(prime.clone());
                Some(())
            }
            Node::Op(Op::Pow, both) => {
                self.keep_product(&both[0], reading).and(self.keep_count(&both[1], reading))
            }
            _ => factor.children().try_for_each(|operand| self.keep_product(operand, reading)),
        })
    }

    fn keep_product(&mut self, expr: &Expr, reading: &Reading) -> Option<()> {
        self.keep(&reading.product(expr)?, reading)
    }

    fn keep_test(&mut self, test: &Test, reading: &Reading) -> Option<()> {
        match test {
            Test::Always(_) => Some(()),
            Test::Not(inner) => self.keep_test(inner, reading),
            Test::AtMost(product, bound) => {
                self.fixed_to = bound.max(&self.fixed_to).clone();
                self.keep(product, reading)
            }
            Test::Equal(a, b) | Test::Divides(a, b) => {
                self.keep(a, reading).and(self.keep(b, reading))
            }
        }
    }

    fn keep_residue(&mut self, of: &Expr, modulus: &Int, reading: &Reading) -> Option<()> {
        self.modulus = Some(self.modulus.lcm(modulus)).filter(|it| *it <= MAX_MODULUS)?;
        self.keep_product(of, reading)
    }

    /// Narrows it so that the expression has the same value before and after, if that can be done.
    fn keep_count(&mut self, expr: &Expr, reading: &Reading) -> Option<()> {
        if let Some(test) = reading.test(expr) {
            return self.keep_test(&test, reading);
        }
        match &expr.node {
            _ if !reading.has_divisor(expr) => Some(()),
            Node::Op(Op::IsPrime | Op::IsSquare | Op::Valuation, all)
                if all.iter().all(|it| reading.product(it).is_some()) =>
            {
                all.iter().try_for_each(|it| self.keep_product(it, reading))
            }
            Node::Op(Op::Mod, both)
                if reading.product(&both[0]).is_some()
                    && let Some(modulus) = both[1].as_int().filter(|it| it.is_positive()) =>
            {
                self.keep_residue(&both[0], modulus, reading)
            }
            // No fold sees the order of its items.
            Node::List(ListOp::Fold(fold), list) => match (&list[0].node, fold) {
                (Node::List(ListOp::Exponents, of), _)
                | (Node::List(ListOp::PrimeFactors | ListOp::Divisors, of), Fold::Len) => {
                    self.keep_product(&of[0], reading)
                }
                (Node::Comprehension(clauses, item), _) => {
                    let mut stages: Vec<Stage> = clauses.iter().map(stage_of).collect();
                    match fold {
                        Fold::Any => stages.push(Stage::If(Expr::clone(item))),
                        Fold::All => stages.push(Stage::If(not(Expr::clone(item)))),
                        _ => {}
                    }
                    let inside = self.keep_stages(&stages, reading)?;
                    let is_read = matches!(fold, Fold::Any | Fold::All | Fold::Len);
                    if is_read { Some(()) } else { self.keep_count(item, &inside) }
                }
                _ => None,
            },
            Node::Op(..) | Node::If(_) | Node::List(ListOp::Contains | ListOp::Index, _) => {
                expr.children().try_for_each(|operand| self.keep_count(operand, reading))
            }
            _ => None,
        }
    }

    fn keep_stages<'m>(&mut self, stages: &[Stage], outer: &Reading<'m>) -> Option<Reading<'m>> {
        let mut reading = outer.clone();
        for condition in reading.enter(stages)? {
            self.keep_count(&condition, &reading)?;
        }
        for stage in stages {
            if let Stage::Each(Clause::For(slot, list)) = stage
                && let Node::List(ListOp::Exponents, of) = &list.node
            {
                self.keep_product(&of[0], &reading)
                    .filter(|()| !reading.divisors.contains(slot))?;
            }
        }
        Some(reading)
    }

    fn keep_rule(&mut self, rule: &Rule, heaps: &Reading) -> Option<()> {
        let reading = self.keep_stages(&rule.stages, heaps)?;
        for part in rule.parts()? {
            let number = reading.product(&part.numbers[0])?;
            reading.is_whole(&Product::of(Expr::var(0)).over(&number)).then_some(())?;
            self.keep(&number, &reading)?;
            // A positive number of equal heaps adds to a Grundy value by its parity alone.
            match reading.product(&part.copies).filter(|_| reading.has_divisor(&part.copies)) {
                Some(_) => self.keep_residue(&part.copies, &2.into(), &reading)?,
                None => self.keep_count(&part.copies, &reading)?,
            }
        }
        Some(())
    }

    /// Primes of one class can change places. A fixed prime has none.
    fn class(&self, prime: &Int) -> Option<u64> {
        let is_free = *prime > self.fixed_to && !self.fixed.contains(prime);
        is_free.then(|| prime.mod_floor(&self.modulus).saturating_u64())
    }
}

/// A game whose positive heaps play as the least number with the same exponents does. Every heap that
/// a move leaves divides the one before.
pub struct Signatures {
    symmetry: Symmetry,
    rules: Vec<Rule>,
    walker: Walker,
    factorizer: Factorizer,
    /// The least primes of each class, as far as they have been needed.
    least: BTreeMap<u64, Vec<Int>>,
}

impl Signatures {
    pub fn new(task: &Task, meter: &Meter) -> Fallible<Signatures> {
        let (form, heaps) = (&task.form, Reading::new(&task.form, meter)?);
        if task.shape.splits && (task.measure == Measure::Outcome || !form.has_values()) {
            return decline("a move splits a heap, and outcomes alone do not add up");
        }
        let rules: Vec<Rule> = form.rules.iter().map(|it| heaps.with_both_orders(it)).collect();
        let mut symmetry = Symmetry { fixed: vec![], fixed_to: Int::ONE, modulus: Int::ONE };
        let mut conditions = form.endings.iter().map(|it| &it.condition).chain([&form.require]);
        if !conditions.all(|condition| symmetry.keep_count(condition, &heaps).is_some())
            || !rules.iter().all(|rule| symmetry.keep_rule(rule, &heaps).is_some())
        {
            return decline("the rules see more of a number than its exponents");
        }
        let (walker, factorizer) = (Walker::new(form), Factorizer::default());
        Ok(Signatures { symmetry, rules, walker, factorizer, least: BTreeMap::new() })
    }

    /// The prime factors by class and then by falling exponent, the fixed ones first.
    fn factors(&mut self, n: &Int, meter: &Meter) -> Fallible<Vec<(Option<u64>, u32, Int)>> {
        let factors = self.factorizer.factors(n, meter)?.into_iter();
        let mut all: Vec<_> =
            factors.map(|(p, degree)| (self.symmetry.class(&p), degree, p)).collect();
        all.sort_unstable_by_key(|(class, degree, _)| (*class, std::cmp::Reverse(*degree)));
        meter.tick(100 + 40 * all.len() as u64).map(|()| all)
    }

    /// How many of a positive number's primes the rules cannot tell from others.
    pub fn free_primes(&mut self, n: &Int, meter: &Meter) -> Fallible<usize> {
        Ok(self.factors(n, meter)?.iter().filter(|(class, ..)| class.is_some()).count())
    }

    /// The least number that plays as this positive one does.
    pub fn least_alike(&mut self, n: &Int, meter: &Meter) -> Fallible<Int> {
        let mut least = Int::ONE;
        for group in self.factors(n, meter)?.chunk_by(|a, b| a.0 == b.0) {
            let Some(class) = group[0].0 else {
                least =
                    group.iter().fold(least, |all, (_, degree, prime)| all * prime.pow(*degree));
                continue;
            };
            let Symmetry { fixed_to, modulus, .. } = &self.symmetry;
            let primes = self.least.entry(class).or_default();
            let before = fixed_to - (fixed_to - Int::from(class)).mod_floor(modulus);
            // The search ends, since the group's own primes are of this class.
            let mut candidate = primes.last().cloned().unwrap_or(before);
            while primes.len() < group.len() {
                candidate = candidate + modulus;
                if is_prime(&candidate, meter)? && self.symmetry.class(&candidate).is_some() {
                    primes.push(candidate.clone());
                }
            }
            least =
                group.iter().zip(&*primes).fold(least, |all, (it, prime)| all * prime.pow(it.1));
        }
        Ok(least)
    }

    /// One divisor of each orbit: primes that can change places get exponents that never rise.
    fn unlike_divisors(&mut self, n: &Int, meter: &Meter) -> Fallible<Vec<Int>> {
        // Each divisor so far, with the exponent of its last prime.
        let (mut divisors, mut last) = (vec![(Int::ONE, 0)], None);
        for (class, degree, prime) in self.factors(n, meter)? {
            let is_alike =
                class.is_some() && last.replace((class, degree)) == Some((class, degree));
            let mut longer = vec![];
            for (mut divisor, before) in divisors {
                meter.reserve(longer.len() as u64 * (64 + n.bits() / 8))?;
                for exponent in 0..=if is_alike { before } else { degree } {
                    meter.tick(20)?;
                    longer.push((divisor.clone(), exponent));
                    divisor = divisor * &prime;
                }
            }
            divisors = longer;
        }
        Ok(divisors.into_iter().map(|(divisor, _)| divisor).collect())
    }

    /// Visits options of a positive heap, among which each of its options has one that plays alike.
    pub fn each_option(
        &mut self,
        n: &Int,
        player: Player,
        meter: &Meter,
        visit: &mut dyn FnMut(&Parts) -> Fallible<bool>,
    ) -> Fallible<()> {
        let divisors = Expr::constant(Value::List(List::of_ints(self.unlike_divisors(n, meter)?)));
        for rule in self.rules.iter().filter(|rule| rule.belongs_to(player)) {
            let mut rule = rule.clone();
            if let Some(place) = rule.stages.iter().position(|it| !matches!(it, Stage::If(_)))
                && let Stage::Range(range) = rule.stages[place].clone()
                && range.divides == Some(Expr::var(0))
            {
                let divisor = Expr::var(range.slot);
                let stages = [
                    Stage::Each(Clause::For(range.slot, divisors.clone())),
                    Stage::If(at_most(range.low, divisor.clone())),
                    Stage::If(at_most(divisor, range.high)),
                ];
                // A bisection borrows the loop's variable, so it cannot run inside the loop.
                let is_bisected = |it: &Expr| it.any(&mut |it| matches!(it.node, Node::Last(..)));
                if !stages.iter().flat_map(Stage::exprs).any(is_bisected) {
                    rule.stages.splice(place..=place, stages);
                }
            }
            if !self.walker.each_of(&rule, std::slice::from_ref(n), meter, visit)? {
                break;
            }
        }
        Ok(())
    }
}
