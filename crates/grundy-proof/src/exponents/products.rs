//! Reads a move's positive numbers as products, and its comparisons of them as tests of factors.
//!
//! A move is the set of the values of its variables that meet all of its conditions. So whatever one
//! condition says, such as that d divides n, may be used in reading the others: `n // d` is then exact,
//! and `d < n` says that this quotient is not 1.

use crate::stages::conditions;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{Linear, apply, at_most, divisibility, not, sides, times};
use grundy_rules::lower::{Form, Range, Rule, Scope, Stage};
use grundy_rules::typed::{Clause, Expr, ListOp, Node, Op, Slot};
use grundy_theory::primes::Factorizer;

/// How many known quotients a product may be made of.
const MAX_QUOTIENTS: usize = 3;
const MAX_DEGREE: u64 = 64;
const MAX_CONSTANT_BITS: u64 = 48;

/// Positive whole numbers, each with an exponent that is not 0, in the order of their expressions.
/// They are variables, primes, and terms such as `p**k` and `gcd(a, b)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Product(pub(super) Vec<(Expr, i64)>);

impl Product {
    pub(super) fn of(factor: Expr) -> Product {
        Product(vec![(factor, 1)])
    }

    /// This, times a power of another.
    pub(super) fn times(mut self, other: &Product, exponent: i64) -> Product {
        for (factor, degree) in &other.0 {
            let more = degree.saturating_mul(exponent);
            match self.0.binary_search_by(|(own, _)| own.cmp(factor)) {
                Ok(place) => self.0[place].1 = self.0[place].1.saturating_add(more),
                Err(place) => self.0.insert(place, (factor.clone(), more)),
            }
        }
        self.0.retain(|(_, degree)| *degree != 0);
        self
    }

    pub(super) fn over(&self, other: &Product) -> Product {
        self.clone().times(other, -1)
    }

    pub(super) fn degree(&self, factor: &Expr) -> i64 {
        self.0.iter().find(|(own, _)| own == factor).map_or(0, |(_, degree)| *degree)
    }
}

/// What a condition says about products. Each product here is a whole number.
#[derive(Clone, Debug)]
pub(super) enum Test {
    Always(bool),
    /// The bound is positive.
    AtMost(Product, Int),
    Equal(Product, Product),
    /// The second divides the first.
    Divides(Product, Product),
    Not(Box<Test>),
}

impl Test {
    fn at_most(product: Product, bound: Int) -> Test {
        match bound.is_positive() && !product.0.is_empty() {
            true => Test::AtMost(product, bound),
            false => Test::Always(bound.is_positive()),
        }
    }

    fn not(self) -> Test {
        match self {
            Test::Always(truth) => Test::Always(!truth),
            other => Test::Not(Box::new(other)),
        }
    }
}

/// What is known at a positive heap, inside some loops and filters.
#[derive(Clone)]
pub(super) struct Reading<'m> {
    scope: Scope<'m>,
    /// The variables that are divisors, the heap first. The others only count.
    pub(super) divisors: Vec<Slot>,
    /// Quotients that are whole.
    quotients: Vec<Product>,
    /// An exponent of a number above 1 whose power divides a product, and that product.
    exponents: Vec<(Expr, Product)>,
}

impl<'m> Reading<'m> {
    pub(super) fn new(form: &Form, meter: &'m Meter) -> Fallible<Reading<'m>> {
        if !form.program.fields.is_one_number() || !form.open.is_empty() {
            return decline("a heap is more than one number");
        }
        let loops_over_factors = |stage: &Stage| match stage {
            Stage::Range(range) => range.divides.is_some(),
            Stage::Each(each) => matches!(each.expr().node, Node::List(ListOp::PrimeFactors, _)),
            Stage::If(_) => false,
        };
        if !form.rules.iter().flat_map(|rule| &rule.stages).any(loops_over_factors) {
            return decline("no move runs over the heap's divisors");
        }
        let mut scope = form.all_heaps(meter);
        scope.assume(&at_most(Expr::int(1), Expr::var(0)));
        Ok(Reading { scope, divisors: vec![0], quotients: vec![], exponents: vec![] })
    }

    /// Takes in loops and filters, and gives all their conditions.
    pub(super) fn enter(&mut self, stages: &[Stage]) -> Option<Vec<Expr>> {
        let mut all = vec![];
        for stage in stages {
            self.scope.enter(stage).then_some(())?;
            let is_of_exponents = matches!(stage, Stage::Each(Clause::For(_, list))
                if matches!(list.node, Node::List(ListOp::Exponents, _)));
            all.extend(if is_of_exponents { vec![] } else { conditions(stage)? });
        }
        let variables: Vec<Slot> = stages.iter().flat_map(Stage::slots).copied().collect();
        for condition in &all {
            self.learn(condition, &variables);
        }
        Some(all)
    }

    fn learn(&mut self, condition: &Expr, variables: &[Slot]) -> Option<()> {
        let (number, divisor) = match condition.as_op(Op::Le) {
            Some([exponent, most]) => {
                let [number, base] = most.as_op(Op::Valuation)? else { return None };
                (number, Expr::op(Op::Pow, [base.clone(), exponent.clone()]))
            }
            _ => divisibility(condition).map(|(number, divisor)| (number, divisor.clone()))?,
        };
        let number = self.product(number)?;
        let mut with = self.clone();
        for factor in sides(&divisor, Op::Mul) {
            let is_power = |it: &&[Expr]| self.scope.enclose(&it[1]).all_at_least(1);
            let factor = factor.as_op(Op::Pow).filter(is_power).map_or(factor, |it| &it[0]);
            let is_new = |slot: &Slot| *factor == Expr::var(*slot) && !self.divisors.contains(slot);
            let new = variables.iter().copied().find(is_new);
            with.divisors.extend(new.filter(|&slot| self.scope.get(slot).all_at_least(1)));
        }
        let quotient = number.over(&with.product(&divisor)?);
        with.quotients.push(quotient);
        if let Some([base, exponent]) = divisor.as_op(Op::Pow)
            && self.scope.enclose(base).all_at_least(2)
        {
            with.exponents.push((exponent.clone(), number));
        }
        *self = with;
        Some(())
    }

    /// Whether a quotient is known to be a whole number.
    pub(super) fn is_whole(&self, quotient: &Product) -> bool {
        self.is_made_of(quotient, MAX_QUOTIENTS)
    }

    fn is_made_of(&self, quotient: &Product, most: usize) -> bool {
        let Some((missing, _)) = quotient.0.iter().find(|(_, degree)| *degree < 0) else {
            return true;
        };
        // A common divisor divides each of its operands.
        let operands = missing.as_op(Op::Gcd).into_iter().flatten();
        let of_gcd =
            operands.filter_map(|it| Some(self.product(it)?.over(&Product::of(missing.clone()))));
        most > 0
            && self.scope.meter.tick(300).is_ok()
            && (self
                .quotients
                .iter()
                .filter(|known| known.degree(missing) < 0)
                .cloned()
                .chain(of_gcd))
            .any(|known| self.is_made_of(&quotient.over(&known), most - 1))
    }

    /// The expression as a product, if it is one. The exponent in a factor `p**k` is not looked at.
    pub(super) fn product(&self, expr: &Expr) -> Option<Product> {
        self.scope.meter.tick(100).ok()?;
        let product = match &expr.node {
            Node::Var(slot) if self.divisors.contains(slot) => Product::of(expr.clone()),
            Node::Int(n) if n.is_positive() && n.bits() <= MAX_CONSTANT_BITS => {
                let factors = Factorizer::default().factors(n, self.scope.meter).ok()?;
                Product(
                    factors.into_iter().map(|(p, degree)| (Expr::int(p), degree.into())).collect(),
                )
            }
            Node::Op(Op::Abs, of) => self.product(&of[0])?,
            Node::Op(Op::Mul, both) => self.product(&both[0])?.times(&self.product(&both[1])?, 1),
            Node::Op(Op::Div, both) => Some(self.product(&both[0])?.over(&self.product(&both[1])?))
                .filter(|it| self.is_whole(it))?,
            Node::Op(Op::Pow, both) => match (self.product(&both[0])?, both[1].as_int()) {
                (base, Some(degree)) => Product::default()
                    .times(&base, degree.to_u64().filter(|&it| it <= MAX_DEGREE)? as i64),
                _ if self.scope.enclose(&both[1]).all_at_least(0) => Product::of(expr.clone()),
                _ => return None,
            },
            Node::Op(Op::Gcd | Op::Lcm, both)
                if both.iter().all(|it| self.product(it).is_some()) =>
            {
                Product::of(expr.clone())
            }
            _ => return None,
        };
        product.0.iter().all(|(_, degree)| degree.unsigned_abs() <= MAX_DEGREE).then_some(product)
    }

    /// Whether some variable of the expression is a divisor.
    pub(super) fn has_divisor(&self, expr: &Expr) -> bool {
        self.divisors.iter().any(|&slot| expr.mentions(slot))
    }

    /// The product that a power with this exponent is known to divide.
    pub(super) fn bound_of(&self, exponent: &Expr) -> Option<&Product> {
        self.exponents.iter().find(|(known, _)| known == exponent).map(|(_, product)| product)
    }

    /// What a comparison says, if it is about products.
    pub(super) fn test(&self, condition: &Expr) -> Option<Test> {
        match &condition.node {
            _ if !self.has_divisor(condition) => None,
            Node::Op(Op::Ne, _) => self.test(&not(condition.clone())).map(Test::not),
            _ if let Some((number, divisor)) = divisibility(condition) => {
                Some(Test::Divides(self.product(number)?, self.product(divisor)?))
            }
            Node::Op(Op::Eq, both) if both[1] == Expr::int(0) => {
                self.product(&both[0]).map(|_| Test::Always(false))
            }
            Node::Op(Op::Eq, both) => {
                let (a, b) = (self.product(&both[0])?, self.product(&both[1])?);
                let quotient = [a.over(&b), b.over(&a)].into_iter().find(|it| self.is_whole(it));
                Some(quotient.map_or(Test::Equal(a, b), |it| Test::at_most(it, Int::ONE)))
            }
            Node::Op(Op::Le, both) => self.is_natural(&Linear::difference(&both[1], &both[0])),
            _ => None,
        }
    }

    /// The test that a sum is at least 0.
    fn is_natural(&self, margin: &Linear) -> Option<Test> {
        self.scope.meter.tick(300).ok()?;
        let side = |is_added: bool| match &Vec::from_iter(
            margin.terms.iter().filter(|(_, factor)| factor.is_positive() == is_added),
        )[..]
        {
            [] => Some(None),
            [(term, factor)] => Some(Some((term.clone(), factor.abs()))),
            _ => None,
        };
        let (added, taken, constant) = (side(true)?, side(false)?, &margin.constant);
        let opposite = || {
            let mut opposite = Linear { terms: vec![], constant: Int::from(-1) };
            opposite.add(&margin.to_expr(), &Int::from(-1));
            self.is_natural(&opposite).map(Test::not)
        };
        let is_rounded = |term: &Expr| {
            matches!(term.node, Node::Op(Op::Div | Op::Root, _)) && self.product(term).is_none()
        };
        let Some((large, factor)) = added else {
            return taken.and_then(|_| opposite());
        };
        if is_rounded(&large) && factor == 1 {
            return self.is_natural(
                &self.unrounded(&large, &Linear::difference(&large, &margin.to_expr()))?,
            );
        }
        let Some((small, share)) = taken else {
            let least = (-constant).div_ceil(&factor);
            return Some(Test::at_most(self.product(&large)?, least - 1).not());
        };
        // An exponent is below the number of bits of whatever its power divides.
        if let Some(multiple) = self.bound_of(&small).filter(|_| share == 1 && *constant >= -1) {
            let number = self.product(large.as_op(Op::BitLength).map_or(&large, |of| &of[0]))?;
            return self.is_whole(&number.over(multiple)).then_some(Test::Always(true));
        }
        if is_rounded(&small) && share == 1 && !is_rounded(&large) {
            return opposite();
        }
        let quotient = self.product(&large)?.over(&self.product(&small)?);
        match constant.to_i64()? {
            0 if self.is_whole(&quotient) => {
                Some(Test::at_most(quotient, share.div_ceil(&factor) - 1).not())
            }
            -1 if self.is_whole(&quotient) => {
                Some(Test::at_most(quotient, share.div_floor(&factor)).not())
            }
            0 | -1 if self.is_whole(&Product::default().over(&quotient)) => opposite(),
            _ => None,
        }
    }

    /// A sum that is at least 0 just where a rounded quotient or root is at least `least`.
    fn unrounded(&self, rounded: &Expr, least: &Linear) -> Option<Linear> {
        let (least, Node::Op(op, both)) = (least.to_expr(), &rounded.node) else { return None };
        let needed = match (op, both[1].as_int()) {
            (Op::Div, Some(divisor)) if divisor.is_positive() => times(least, divisor.clone()),
            (Op::Div, None) => {
                self.product(&both[1]).map(|_| apply(Op::Mul, [least, both[1].clone()]))?
            }
            (Op::Root, Some(degree))
                if (1..=8).contains(&degree.saturating_u64())
                    && self.scope.enclose(&least).all_at_least(0) =>
            {
                apply(Op::Pow, [least, both[1].clone()])
            }
            _ => return None,
        };
        Some(Linear::difference(&both[0], &needed))
    }

    /// The same moves without a bound at the square root, which only keeps the rule from naming each
    /// pair of factors twice. The rule itself if it has no such bound.
    pub(super) fn with_both_orders(&self, rule: &Rule) -> Rule {
        self.mirrored(rule).unwrap_or_else(|| rule.clone())
    }

    fn mirrored(&self, rule: &Rule) -> Option<Rule> {
        let place = rule.stages.iter().position(|stage| !matches!(stage, Stage::If(_)))?;
        let (Stage::Range(range), heap) = (&rule.stages[place], Expr::var(0)) else { return None };
        let least = range.low.as_int().filter(|_| range.divides.as_ref() == Some(&heap))?;
        let divisor = Expr::var(range.slot);
        let smaller = [
            at_most(divisor.clone(), apply(Op::Root, [heap.clone(), Expr::int(2)])),
            at_most(divisor.clone(), apply(Op::Div, [heap.clone(), divisor.clone()])),
            at_most(apply(Op::Pow, [divisor.clone(), Expr::int(2)]), heap.clone()),
        ];
        let mut inside = self.clone();
        let (mut is_bounded, all) = (false, inside.enter(&rule.stages[place..])?);
        for condition in all {
            let is_implied = condition == at_most(range.low.clone(), divisor.clone())
                || divisibility(&condition) == Some((&heap, &divisor))
                || match inside.test(&condition) {
                    Some(Test::Always(truth)) => truth,
                    Some(Test::Not(test)) => matches!(*test, Test::AtMost(ref other, ref bound)
                        if bound < least && other.clone().times(&Product::of(divisor.clone()), 1) == Product::of(heap.clone())),
                    _ => false,
                };
            is_bounded |= smaller.contains(&condition);
            (is_implied || smaller.contains(&condition)).then_some(())?;
        }
        let mut parts = [vec![], vec![]];
        for part in rule.parts()? {
            let number = inside.product(&part.numbers[0]).filter(|_| part.is_single())?;
            let is_plain = number.0.iter().all(|(it, _)| [&heap, &divisor].contains(&it));
            let swap = Product(vec![(heap.clone(), 1), (divisor.clone(), -2)]);
            parts[1].push(is_plain.then(|| number.clone().times(&swap, number.degree(&divisor)))?);
            parts[0].push(number);
        }
        parts.iter_mut().for_each(|all| all.sort());
        let high = apply(Op::Div, [heap, range.low.clone()]);
        let stages = [&rule.stages[..place], &[Stage::Range(Range { high, ..range.clone() })]];
        (is_bounded && rule.loops().count() == 1 && parts[0] == parts[1])
            .then(|| Rule { stages: stages.concat(), ..rule.clone() })
    }
}
