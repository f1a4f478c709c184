//! Linear statements that the true values of unknowns obey. All the number theory of a proof by
//! brackets is here, and a test evaluates every fact at many numbers.
//!
//! A fact is written in the rule language. In it `v` is the unknown, and `x` and `y` are its operands.
//! It is claimed only where the operands are natural numbers. Where the term fails, `v` is 0.

use super::unknowns::{Kind, Unknown, Unknowns};
use super::{Detail, naturals};
use crate::lists::derived::substitute_all;
use crate::places::base_of;
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_base::source::Source;
use grundy_base::stop::{Fallible, Stop};
use grundy_rules::lower::algebra::{apply, at_most, not, range_ends, substitute};
use grundy_rules::lower::{Interval, inline};
use grundy_rules::syntax::{MAX_NESTING, parse_argument};
use grundy_rules::typed::{
    Checker, Clause, Expr, Fold, Frame, Library, ListOp, Machine, Node, Op, Value, with_stack,
};
use grundy_theory::automata::Algebra;

/// Tables and cases of two operands go this far, whatever the detail.
const FEW: u64 = 5;
/// A larger value of a table is left unknown.
const MAX_VALUE_BITS: u64 = 24;
/// The largest modulus for which the residues of a product are told.
const MAX_PRODUCT_MODULUS: u64 = 9;

/// The numbers that facts are about.
struct Focus {
    exact_to: u64,
    /// The primes of the modulus, all their powers that divide it, and the highest of those.
    primes: Vec<u64>,
    powers: Vec<u64>,
    highest: Vec<u64>,
    base: u64,
}

fn is_prime(n: u64) -> bool {
    n >= 2 && (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor))
}

impl Focus {
    fn new(Detail { exact_to, modulus }: Detail, base: u32) -> Focus {
        let modulus = u64::from(modulus);
        let primes: Vec<u64> =
            (2..=modulus).filter(|&it| modulus % it == 0 && is_prime(it)).collect();
        let powers_of = |&prime: &u64| {
            (1..).map(move |it| prime.pow(it)).take_while(move |it| modulus % it == 0)
        };
        Focus {
            exact_to: exact_to.into(),
            powers: primes.iter().flat_map(powers_of).collect(),
            highest: primes.iter().filter_map(|prime| powers_of(prime).last()).collect(),
            primes,
            base: base.into(),
        }
    }

    /// The condition that a number is a power of the base.
    fn is_power(&self, number: &str) -> String {
        format!("{number} == {0}**valuation({number}, {0})", self.base)
    }

    fn of_divides(&self) -> Vec<String> {
        let (b, is_y_power) = (self.base, self.is_power("y"));
        let mut facts = vec![
            "v == 1 or y == 0 or (x != 0 and y != 1 and x != y and x != 2 * y)".to_owned(),
            "v == 0 or (y >= 1 and (x == 0 or x == y or x == 2 * y or x >= 3 * y))".to_owned(),
            format!("v == 0 or x == 0 or valuation(y, {b}) <= valuation(x, {b})"),
            format!("v == 1 or not {is_y_power} or valuation(y, {b}) > valuation(x, {b})"),
        ];
        // A divisor of x divides x - y too, and a prime's powers have no other divisors.
        for multiple in ["x", "x - y"].into_iter().filter(|_| is_prime(b)) {
            facts.push(format!("v == 0 or not {} or {is_y_power}", self.is_power(multiple)));
        }
        for q in &self.powers {
            facts.push(format!("v == 0 or y % {q} != 0 or x % {q} == 0"));
            facts.push(format!("v == 1 or y != {q} or x % {q} != 0"));
        }
        facts
    }

    fn of_binary(&self, op: Op) -> Vec<String> {
        let mut facts: Vec<String> = match op {
            Op::Gcd => vec![
                "x == 0 or 1 <= v <= x",
                "y == 0 or 1 <= v <= y",
                "x == y or v <= abs(x - y)",
                "(x != 0 and x != y) or v == y",
                "y != 0 or v == x",
            ],
            Op::Mod => vec![
                "y == 0 or v < y",
                "x >= y or v == x",
                "not 1 <= y <= x < 2 * y or v == x - y",
                "v <= x",
            ],
            Op::Div => vec!["y == 0 or (v >= 1) == (x >= y)", "y == 0 or (v >= 2) == (x >= 2 * y)"],
            Op::Pow => vec![
                "y != 0 or v == 1",
                "y != 1 or v == x",
                "y == 0 or v >= x",
                "x < 2 or v > y",
                "x != 1 or v == 1",
            ],
            _ => vec![],
        }
        .into_iter()
        .map(str::to_owned)
        .collect();
        for c in 1..=3 {
            match op {
                Op::Mod => facts.push(format!("y != {c} or v == x % {c}")),
                Op::Div => facts
                    .push(format!("v == x // {c} if y == {c} else y < {c} or {} * v <= x", c + 1)),
                Op::Mul => facts.extend([["x", "y"], ["y", "x"]].map(|[a, b]| {
                    format!(
                        "v == {} * {b} if {a} == {} else {a} < {c} or v >= {c} * {b}",
                        c - 1,
                        c - 1
                    )
                })),
                _ => {}
            }
        }
        for p in &self.primes {
            match op {
                Op::Gcd => facts.extend([
                    format!("(v % {p} == 0) == (x % {p} == 0 and y % {p} == 0)"),
                    format!("(y != {p} and abs(x - y) != {p}) or v == 1 or v == {p}"),
                ]),
                Op::Mod => facts.push(format!("y == 0 or y % {p} != 0 or (x - v) % {p} == 0")),
                Op::Pow => facts.push(format!("y == 0 or (v % {p} == 0) == (x % {p} == 0)")),
                _ => {}
            }
        }
        for &q in self.highest.iter().filter(|&&q| op == Op::Mul && q <= MAX_PRODUCT_MODULUS) {
            facts.extend((0..q).map(|r| format!("x % {q} != {r} or (v - {r} * y) % {q} == 0")));
        }
        facts
    }

    fn of_powers(&self, base: &Int) -> Vec<String> {
        let (base, mut facts) = (base.saturating_u64(), vec!["v > x".to_owned()]);
        if self.base >= 2 && self.base.pow(base.ilog(self.base)) == base {
            facts.push(self.is_power("v"));
        }
        for &q in &self.highest {
            // The residues of the powers, until one comes again.
            let mut residues = vec![1];
            let start = loop {
                let next = residues[residues.len() - 1] * base % q;
                match residues.iter().position(|&earlier| earlier == next) {
                    Some(start) => break start,
                    None => residues.push(next),
                }
            };
            let period = residues.len() - start;
            facts.extend(residues.iter().enumerate().map(|(x, r)| match x < start {
                true => format!("x != {x} or v % {q} == {r}"),
                false => format!("x < {start} or x % {period} != {} or v % {q} == {r}", x % period),
            }));
        }
        facts
    }

    /// What holds beside the table of the first values.
    fn of(&self, kind: &Kind) -> Vec<String> {
        let power_mod = |r: u64, degree: u32, q: u64| (0..degree).fold(1, |all, _| all * r % q);
        let divisions = |divisors: &[u64], least: u64| {
            let tests = divisors.iter().map(|it| format!(" + (x % {it} == 0)"));
            vec![format!("x == 0 or v >= {least}{}", tests.collect::<String>())]
        };
        let thresholds = |first: &dyn Fn(u64) -> Int| {
            let each = (1..=self.exact_to.min(2 * FEW))
                .map(|c| format!("(v >= {c}) == (x >= {})", first(c)));
            each.chain(["v <= x".to_owned()]).collect()
        };
        match kind {
            Kind::Divides => self.of_divides(),
            Kind::Binary(op) => self.of_binary(*op),
            Kind::PowerOf(base) => self.of_powers(base),
            Kind::Power(degree) => {
                let residues = self.highest.iter().flat_map(|&q| {
                    (0..q).map(move |r| {
                        format!("x % {q} != {r} or v % {q} == {}", power_mod(r, *degree, q))
                    })
                });
                residues.chain(["v >= x".to_owned()]).collect()
            }
            Kind::Root(degree) => thresholds(&|c| Int::from(c).pow(*degree)),
            Kind::Unary(Op::BitLength) => thresholds(&|c| Int::ONE.shl(c - 1)),
            Kind::Unary(Op::IsPrime) => {
                self.primes.iter().map(|p| format!("v == 0 or x == {p} or x % {p} != 0")).collect()
            }
            Kind::Unary(Op::IsSquare) => {
                let squares = |q: u64| Vec::from_iter((0..=q / 2).map(|r| r * r % q));
                self.highest
                    .iter()
                    .map(|&q| format!("v == 0 or x % {q} in {:?}", squares(q)))
                    .collect()
            }
            Kind::Valuation(base) => {
                vec!["v <= x".to_owned(), format!("(v >= 1) == (x != 0 and x % {base} == 0)")]
            }
            Kind::Other(Expr { node: Node::List(ListOp::Fold(fold), list), .. })
                if let Node::List(op, of) = &list[0].node
                    && matches!(of.first(), Some(Expr { node: Node::Var(_), .. })) =>
            {
                match (fold, op) {
                    (Fold::Len, ListOp::PrimeFactors | ListOp::Exponents) => {
                        divisions(&self.primes, 0)
                    }
                    (Fold::Sum, ListOp::Exponents) => divisions(&self.powers, 0),
                    (Fold::Len, ListOp::Divisors) => divisions(&self.powers, 1),
                    _ => vec![],
                }
            }
            Kind::Unary(_) | Kind::Other(_) => vec![],
        }
    }

    /// How an exponent x and its power v relate to a count of places u of the number y.
    fn of_pair(&self, power: &Kind, count: &Kind) -> Vec<String> {
        match (power, count) {
            (Kind::PowerOf(base), Kind::Unary(Op::BitLength)) if *base == 2 => {
                vec![
                    "(x < u) == (v <= y)".to_owned(),
                    "y == 0 or (x <= u) == (v <= 2 * y)".to_owned(),
                ]
            }
            (Kind::PowerOf(_), Kind::Unary(Op::BitLength)) => vec!["x < u or v > y".to_owned()],
            (Kind::PowerOf(base), Kind::Valuation(b)) if base == b && *b == self.base as i64 => {
                vec![format!("(x <= u) == (valuation(v, {b}) <= valuation(y, {b}))")]
            }
            _ => vec![],
        }
    }
}

/// A fact with expressions in place of `v`, `x`, `y` and `u`, in that order.
fn read(fact: &str, values: &[Expr], meter: &Meter) -> Fallible<Expr> {
    let mut checker = Checker::default();
    let slots = ["v", "x", "y", "u"].map(|name| checker.variable(name));
    let (expr, _) = with_stack(MAX_NESTING, || {
        let expr = checker.number(&parse_argument(&Source::argument(fact))?)?;
        inline::normal_form(&expr, &checker.library, slots.len(), vec![], meter)
    })?;
    Ok(substitute_all(&expr, &Vec::from_iter(slots.into_iter().zip(values.iter().cloned()))))
}

impl Unknown {
    /// Its term, and the slots that stand for the operands there.
    fn term(&self) -> (Expr, Vec<usize>) {
        let (x, y) = (Expr::var(0), Expr::var(1));
        let term = match &self.kind {
            Kind::Other(term) => return (term.clone(), term.free_slots()),
            Kind::Divides => Expr::op(Op::Eq, [Expr::op(Op::Mod, [x, y]), Expr::int(0)]),
            Kind::Unary(op) => Expr::op(*op, [x]),
            Kind::Binary(op) => Expr::op(*op, [x, y]),
            Kind::PowerOf(base) => Expr::op(Op::Pow, [Expr::int(base.clone()), x]),
            Kind::Power(degree) => Expr::op(Op::Pow, [x, Expr::int(i64::from(*degree))]),
            Kind::Root(degree) => Expr::op(Op::Root, [x, Expr::int(i64::from(*degree))]),
            Kind::Valuation(base) => Expr::op(Op::Valuation, [x, Expr::int(base.clone())]),
        };
        (term, (0..self.operands.len()).collect())
    }

    /// Its values at small operands, and what interval arithmetic says of the others.
    fn table(&self, focus: &Focus, slots: usize, meter: &Meter) -> Fallible<Vec<String>> {
        let (term, places) = self.term();
        let library = Library { slots: slots.max(2), ..Library::default() };
        let mut frame = Frame::new(&library, vec![]);
        let mut value = |operands: &[u64]| {
            let mut machine = Machine::new(&library, &mut frame, meter);
            for (&slot, &operand) in places.iter().zip(operands) {
                machine.set(slot, Value::Int(operand.into()));
            }
            match meter.attempt(MILLISECOND, || machine.int(&term)) {
                Err(stop) if matches!(*stop, Stop::Fault(_) | Stop::Unreachable(_)) => Ok(None),
                value => Ok::<_, Box<Stop>>(value?.filter(|it| it.bits() <= MAX_VALUE_BITS)),
            }
        };
        let (mut facts, mut scope) = (vec![], naturals(library.slots, meter));
        for slot in grundy_rules::lower::bound_slots(&term) {
            scope.set(slot, Interval::ALL);
        }
        facts.extend(scope.enclose(&term).high().map(|high| format!("v <= {high}")));
        match places[..] {
            [place] => {
                let mut end = 0;
                for x in 0..=focus.exact_to {
                    let Some(v) = value(&[x])? else { continue };
                    facts.push(format!("x != {x} or v == {v}"));
                    end = x + 1;
                }
                scope.set(place, Interval::at_least(end));
                let low = scope.enclose(&term).low().cloned().filter(|_| scope.is_total(&term));
                facts.extend(low.map(|low| format!("x < {end} or v >= {low}")));
            }
            [_, _] if matches!(self.kind, Kind::Binary(Op::Pow | Op::Mul) | Kind::Other(_)) => {
                for (x, y) in (0..=FEW).flat_map(|x| (0..=FEW).map(move |y| (x, y))) {
                    facts.extend(
                        value(&[x, y])?.map(|v| format!("x != {x} or y != {y} or v == {v}")),
                    );
                }
            }
            _ => {}
        }
        Ok(facts)
    }

    /// One round of the loop of an `any` or an `all` can settle it. Such a fact may not be linear.
    fn rounds(&self, focus: &Focus) -> Vec<Expr> {
        let Kind::Other(Expr { node: Node::List(ListOp::Fold(fold), list), .. }) = &self.kind
        else {
            return vec![];
        };
        let (Fold::Any | Fold::All, Node::Comprehension(clauses, item)) = (fold, &list[0].node)
        else {
            return vec![];
        };
        let [Clause::For(slot, range)] = &clauses[..] else { return vec![] };
        let Some((low, high)) = range_ends(range) else { return vec![] };
        let is_any = *fold == Fold::Any;
        let round = |&prime: &u64| {
            let (value, item) = (Expr::int(prime), substitute(item, *slot, &Expr::int(prime)));
            // The root is not linear, and the square of a constant is.
            let is_reached = match high.as_op(Op::Root) {
                Some([of, degree]) => {
                    at_most(apply(Op::Pow, [value.clone(), degree.clone()]), of.clone())
                }
                _ => at_most(value.clone(), high.clone()),
            };
            let is_inside = apply(Op::And, [at_most(low.clone(), value), is_reached]);
            let settles = apply(Op::And, [is_inside, if is_any { item } else { not(item) }]);
            let settled = apply(Op::Eq, [Expr::var(self.slot), Expr::int(i64::from(is_any))]);
            apply(Op::Or, [not(settles), settled])
        };
        focus.primes.iter().map(round).collect()
    }
}

/// The facts about some unknowns, in groups that are about the same ones.
pub(super) fn about(
    unknowns: &Unknowns,
    detail: Detail,
    algebra: Algebra,
) -> Fallible<Vec<Vec<Expr>>> {
    let (meter, slots) = (algebra.meter, unknowns.slots());
    let (focus, scope) =
        (Focus::new(detail, base_of(algebra.numeration).unwrap_or(0)), naturals(slots, meter));
    let group = |facts: Vec<String>, values: &[Expr]| {
        let negative = values.iter().filter(|it| !scope.enclose(it).all_at_least(0));
        let is_outside = negative.fold(Expr::int(0), |any, value| {
            apply(Op::Or, [any, at_most(value.clone(), Expr::int(-1))])
        });
        let guarded =
            |fact: &String| Ok(apply(Op::Or, [is_outside.clone(), read(fact, values, meter)?]));
        facts.iter().map(guarded).collect::<Fallible<Vec<Expr>>>()
    };
    let mut groups = vec![];
    for unknown in &unknowns.all {
        let values = [&[Expr::var(unknown.slot)], &unknown.operands[..]].concat();
        let facts = [unknown.table(&focus, slots, meter)?, focus.of(&unknown.kind)].concat();
        let mut facts = group(facts, &values[..values.len().min(3)])?;
        for round in unknown.rounds(&focus) {
            let mut more = Unknowns::new(slots, algebra.numeration);
            let linear = meter.attempt(MILLISECOND, || more.linear(&round, meter))?;
            facts.extend(linear.filter(|_| more.all.is_empty()));
        }
        groups.push(facts);
        for count in &unknowns.all {
            let facts = focus.of_pair(&unknown.kind, &count.kind);
            if !facts.is_empty() {
                let values = [&values[..], &[count.operands[0].clone(), Expr::var(count.slot)]];
                groups.push(group(facts, &values.concat())?);
            }
        }
    }
    Ok(groups)
}

/// What is true of some prime factor of each number above 1.
pub(super) fn of_some_prime_factor(
    number: &Expr,
    factor: &Expr,
    algebra: Algebra,
) -> Fallible<Expr> {
    let fact = match base_of(algebra.numeration) {
        Some(2) => "v == 2 if popcount(x) == 1 else v >= 3 and v % 2 == 1",
        _ => "v == 2 or (v >= 3 and v % 2 == 1)",
    };
    read(fact, &[factor.clone(), number.clone()], algebra.meter)
}

#[cfg(test)]
mod tests {
    use super::*;
    use grundy_base::budget::Budget;
    use grundy_theory::automata::Numeration;

    /// Between them they have every kind of unknown, both pairs, and operands that can be negative.
    const TERMS: &[&str] = &[
        "x % y == 0",
        "(x - 3) % (y - 2) != 0",
        "gcd(x, y)",
        "gcd(x - 4, y)",
        "x % y",
        "(x - 9) % y",
        "x // y",
        "x * y",
        "x**y",
        "x**2",
        "x**3",
        "isqrt(x)",
        "iroot(x - 2, 3)",
        "is_prime(x)",
        "is_square(x - y)",
        "prime_count(x)",
        "popcount(x) + y",
        "2**x + bit_length(y)",
        "3**(x - 1) + bit_length(y)",
        "1 << x",
        "2**x + valuation(y, 2)",
        "3**x + valuation(y, 3)",
        "6**x + valuation(y, 6)",
        "4**x",
        "10**x",
        "len(prime_factors(x))",
        "len(exponents(x))",
        "sum(exponents(x))",
        "len(divisors(x))",
        "len(divisors(x + 1))",
        "lcm(x, y)",
        "all(x % j != 0 for j in 2 to x - 1)",
        "any(x % (j * j) == 0 for j in 2 to isqrt(x))",
        "digits(x) == reversed(digits(x))",
    ];

    #[test]
    fn true_values_obey_every_fact() {
        let meter = Meter::new(&Budget::default().time(None));
        let numbers: Vec<i64> =
            (0..28).chain([30, 32, 36, 48, 49, 54, 64, 72, 81, 96, 128]).collect();
        let settings = [(2, 0, 1), (2, 12, 60), (3, 5, 72), (6, 30, 14)];
        let mut checked = 0;
        for (text, (base, exact_to, modulus)) in
            TERMS.iter().flat_map(|it| settings.map(|s| (it, s)))
        {
            let mut checker = Checker::default();
            ["x", "y"].map(|name| checker.variable(name)).into_iter().for_each(drop);
            let expr = checker.number(&parse_argument(&Source::argument(text)).unwrap()).unwrap();
            let (expr, slots) =
                inline::normal_form(&expr, &checker.library, 2, vec![], &meter).unwrap();
            let algebra = Algebra { numeration: Numeration::Base(base), meter: &meter };
            let mut unknowns = Unknowns::new(slots, algebra.numeration);
            let linear = unknowns.linear(&expr, &meter).unwrap();
            let facts = about(&unknowns, Detail { exact_to, modulus }, algebra).unwrap().concat();
            let library = Library { slots: unknowns.slots(), ..Library::default() };
            let mut frames = [(); 2].map(|()| Frame::new(&library, vec![]));
            let [mut machine, mut apart] =
                frames.each_mut().map(|it| Machine::new(&library, it, &meter));
            for (&x, &y) in numbers.iter().flat_map(|x| numbers.iter().map(move |y| (x, y))) {
                machine.set(0, Value::Int(x.into()));
                machine.set(1, Value::Int(y.into()));
                for unknown in &unknowns.all {
                    let (term, places) = unknown.term();
                    for (place, operand) in places.into_iter().zip(&unknown.operands) {
                        apart.set(place, Value::Int(machine.int(operand).unwrap()));
                    }
                    let value = apart.int(&term).unwrap_or(Int::ZERO);
                    assert!(!value.is_negative(), "{text} at {x}, {y}");
                    machine.set(unknown.slot, Value::Int(value));
                }
                if let Ok(value) = machine.int(&expr) {
                    assert_eq!(machine.int(&linear).unwrap(), value, "{text} at {x}, {y}");
                }
                for fact in &facts {
                    assert!(
                        machine.truth(fact).unwrap(),
                        "{text} at {x}, {y} in base {base}: {fact:?}"
                    );
                }
            }
            checked += facts.len();
        }
        assert!(checked > 2000, "{checked}");
    }

    #[test]
    fn the_greatest_prime_factor_is_as_promised() {
        let meter = Meter::new(&Budget::default());
        for (n, base) in (2..600u64).flat_map(|n| [(n, 2), (n, 3)]) {
            let greatest = (2..=n).rev().find(|&p| n % p == 0 && is_prime(p)).unwrap();
            let algebra = Algebra { numeration: Numeration::Base(base), meter: &meter };
            let fact = of_some_prime_factor(&Expr::int(n), &Expr::int(greatest), algebra);
            assert_eq!(fact.unwrap(), Expr::int(1), "{n}");
        }
    }
}
