//! What number theory can say of a heap: terms and tests, each with its text and its values.

use foldhash::HashSet;
use num_integer::Integer;

use super::conditions::{Examples, Test};
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;

/// A term of the rule language that binds at least as tightly as a sum.
#[derive(Clone)]
pub(super) struct Term {
    text: String,
    pub(super) values: Vec<i64>,
    /// The number that must be at least 2 for the term to have a value. Elsewhere its values are 0.
    pub(super) needs_factor: Option<usize>,
}

impl Term {
    pub(super) fn plus(&self, amount: i64) -> String {
        match amount {
            _ if self.text == "0" => amount.to_string(),
            0 => self.text.clone(),
            ..0 => format!("{} - {}", self.text, -amount),
            _ => format!("{} + {amount}", self.text),
        }
    }

    /// Its text as the operand of a product.
    fn operand(&self) -> String {
        let step = |depth: &mut i32, c: char| {
            *depth += i32::from(c == '(') - i32::from(c == ')');
            Some(*depth == 0 && "+-".contains(c))
        };
        let is_sum = self.text.chars().scan(0, step).any(|is_sign| is_sign);
        if is_sum { format!("({})", self.text) } else { self.text.clone() }
    }

    fn map(&self, text: String, change: impl Fn(i64) -> i64) -> Term {
        Term { text, values: self.values.iter().map(|&it| change(it)).collect(), ..*self }
    }

    fn modulo(&self, modulus: i64) -> Term {
        self.map(format!("{} % {modulus}", self.operand()), |it| it.rem_euclid(modulus))
    }

    fn over(&self, divisor: i64) -> Term {
        self.map(format!("{} // {divisor}", self.operand()), |it| it.div_euclid(divisor))
    }

    /// `None` if the two need factors of different numbers.
    fn join(
        &self,
        other: &Term,
        text: String,
        operation: impl Fn(i64, i64) -> i64,
    ) -> Option<Term> {
        let needs_factor = self.needs_factor.or(other.needs_factor);
        let values = self.values.iter().zip(&other.values).map(|(&a, &b)| operation(a, b));
        (other.needs_factor.is_none_or(|it| Some(it) == needs_factor)).then(|| Term {
            text,
            values: values.collect(),
            needs_factor,
        })
    }
}

/// The factors of the numbers up to some size.
struct Sieve {
    /// Each number's primes with their exponents, and how many primes are at most that number.
    factors: Vec<Vec<(i64, i64)>>,
    counts: Vec<i64>,
}

impl Sieve {
    fn up_to(last: usize) -> Sieve {
        let (mut factors, mut counts) = (vec![vec![]; last + 1], vec![0; last + 1]);
        for p in 2..=last {
            let is_prime = factors[p].is_empty();
            counts[p] = counts[p - 1] + i64::from(is_prime);
            for multiple in (p..=last).step_by(p).take_while(|_| is_prime) {
                factors[multiple].push((p as i64, valuation(multiple as i64, p as i64)));
            }
        }
        Sieve { factors, counts }
    }

    fn exponents(&self, n: i64) -> impl Iterator<Item = i64> {
        self.factors[n as usize].iter().map(|(_, exponent)| *exponent)
    }

    fn is_prime(&self, n: i64) -> bool {
        n >= 2 && self.exponents(n).eq([1])
    }
}

fn valuation(n: i64, base: i64) -> i64 {
    if n != 0 && n % base == 0 { 1 + valuation(n / base, base) } else { 0 }
}

/// The terms of one number, by how they may be used.
struct Family {
    /// Small numbers that count something. The first is the count of prime factors with repeats.
    counts: Vec<Term>,
    /// Divisors of the number, itself first.
    sizes: Vec<Term>,
    /// Terms that are only tested for being 0.
    others: Vec<Term>,
}

impl Family {
    fn of(x: &Term, axis: Option<usize>, moduli: &[i64], sieve: &Sieve, e: &str) -> Family {
        let n = &x.text;
        let exponent_of = |p: i64| x.map(format!("valuation({n}, {p})"), |it| valuation(it, p));
        let total = x.map(format!("sum(exponents({n}))"), |it| sieve.exponents(it).sum());
        let odd_total = format!("{} - valuation({n}, 2)", total.text);
        let mut counts = vec![
            total,
            x.map(format!("len(prime_factors({n}))"), |it| sieve.exponents(it).count() as i64),
            x.map(odd_total, |it| sieve.exponents(it).sum::<i64>() - valuation(it, 2)),
            x.map(format!("count(exponents({n}), 1)"), |it| {
                sieve.exponents(it).filter(|&it| it == 1).count() as i64
            }),
        ];
        counts.extend(moduli.iter().filter(|&&it| sieve.is_prime(it)).map(|&p| exponent_of(p)));
        let mut others = vec![
            x.map(format!("nim_sum(exponents({n}))"), |it| {
                sieve.exponents(it).fold(0, |a, b| a ^ b)
            }),
            x.map(format!("len(divisors({n}))"), |it| {
                sieve.exponents(it).fold(i64::from(it > 0), |count, it| count * (it + 1))
            }),
            x.map(format!("prime_count({n})"), |it| sieve.counts[it as usize]),
        ];
        for &m in moduli.iter().filter(|&&it| it <= 8) {
            for (sign, change) in
                [("%", i64::rem_euclid as fn(i64, i64) -> i64), ("//", i64::div_euclid)]
            {
                let each = |it: i64| sieve.exponents(it).map(move |it| change(it, m));
                let items = format!("{e} {sign} {m} for {e} in exponents({n})");
                others
                    .push(x.map(format!("nim_sum({items})"), |it| each(it).fold(0, |a, b| a ^ b)));
                let sum = x.map(format!("sum({items})"), |it| each(it).sum());
                if m == 2 { counts.push(sum) } else { others.push(sum) }
            }
        }
        let odd_part = format!("{} // 2**valuation({n}, 2)", x.operand());
        let mut sizes = vec![x.clone(), x.map(odd_part, |it| it >> valuation(it, 2))];
        if axis.is_some() {
            let x = Term { needs_factor: axis, ..x.clone() };
            counts.push(
                x.map(format!("max(exponents({n}))"), |it| sieve.exponents(it).max().unwrap_or(0)),
            );
            counts.push(
                x.map(format!("min(exponents({n}))"), |it| sieve.exponents(it).min().unwrap_or(0)),
            );
            for end in ["min", "max"] {
                let prime = x.map(format!("{end}(prime_factors({n}))"), |it| {
                    let factors = &sieve.factors[it as usize];
                    (if end == "min" { factors.first() } else { factors.last() })
                        .map_or(0, |it| it.0)
                });
                others.push(
                    prime.map(format!("prime_count({})", prime.text), |it| {
                        sieve.counts[it as usize]
                    }),
                );
                let cofactor = format!("{n} // {}", prime.text);
                sizes.extend(x.join(&prime, cofactor, |a, b| a.checked_div(b).unwrap_or(0)));
                sizes.push(prime);
            }
        }
        Family { counts, sizes, others }
    }
}

/// The terms and tests over a heap's numbers. Of those that agree on every example, it has the shortest.
pub(super) struct Vocabulary {
    pub(super) terms: Vec<Term>,
    pub(super) tests: Vec<Test>,
}

impl Vocabulary {
    /// `numbers` has, for each name, its value in every example.
    pub(super) fn new(
        names: &[&str],
        numbers: &[Vec<i64>],
        constants: &[i64],
        meter: &Meter,
    ) -> Fallible<Vocabulary> {
        let (count, largest) =
            (numbers[0].len(), numbers.iter().flatten().fold(0, |a, &b| b.max(a)));
        let mut moduli: Vec<i64> =
            constants.iter().flat_map(|&it| [it, it + 1]).chain(2..=5).collect();
        moduli.retain(|&it| it <= 13);
        moduli.sort_unstable();
        moduli.dedup();
        let sieve = Sieve::up_to(largest.max(16) as usize + 2);
        let e = ["e", "k", "i", "j"].into_iter().find(|it| !names.contains(it)).unwrap_or("e");
        let zero = Term { text: "0".to_owned(), values: vec![0; count], needs_factor: None };
        let (mut all, mut families) = (Vocabulary { terms: vec![zero], tests: vec![] }, vec![]);
        for (axis, (name, values)) in names.iter().zip(numbers).enumerate() {
            meter.tick(1500 * count as u64)?;
            let x = Term { text: (*name).to_owned(), values: values.clone(), needs_factor: None };
            let family = Family::of(&x, Some(axis), &moduli, &sieve, e);
            all.add_family(&family, &moduli, constants);
            all.add_number(&x, &moduli, &sieve);
            families.push(family);
        }
        for (a, b) in families
            .iter()
            .enumerate()
            .flat_map(|(place, a)| families[..place].iter().map(move |b| (b, a)))
        {
            meter.tick(1500 * count as u64)?;
            let (x, y) = (&a.sizes[0], &b.sizes[0]);
            let common = x.join(y, format!("gcd({}, {})", x.text, y.text), |a, b| a.gcd(&b));
            let family = common.map(|it| Family::of(&it, None, &moduli[..1], &sieve, e));
            family.iter().for_each(|it| all.add_family(it, &moduli[..1], &[]));
            all.add_pair(a, b);
        }
        meter.tick((4 * all.terms.len() + all.tests.len() / 8) as u64 * count as u64)?;
        all.terms.sort_by_key(|term| term.text.len());
        all.tests.sort_by_key(|test| test.text.len());
        let (mut values, mut sets) = (HashSet::default(), HashSet::default());
        all.terms.retain(|it| values.insert((it.values.clone(), it.needs_factor)));
        all.tests.retain(|it| sets.insert((it.passing.clone(), it.needs_factor)));
        Ok(all)
    }

    /// A test and its opposite.
    fn test(&mut self, [text, opposite]: [String; 2], of: &Term, passes: impl Fn(i64) -> bool) {
        let (count, needs_factor) = (of.values.len(), of.needs_factor);
        let passing = Examples::such(count, |it| passes(of.values[it]));
        let failing = Examples::such(count, |_| true).without(&passing);
        self.tests.push(Test {
            text: opposite.clone(),
            opposite: text.clone(),
            passing: failing,
            needs_factor,
        });
        self.tests.push(Test { text, opposite, passing, needs_factor });
    }

    fn is(&mut self, term: &Term, value: i64) {
        let other = match term.text.ends_with(" % 2") {
            true => format!("{} == {}", term.text, 1 - value),
            false => format!("{} != {value}", term.text),
        };
        self.test([format!("{} == {value}", term.text), other], term, |it| it == value);
    }

    fn below(&mut self, term: &Term, bound: i64) {
        self.test(["<", ">="].map(|sign| format!("{} {sign} {bound}", term.text)), term, |it| {
            it < bound
        });
    }

    fn call(&mut self, function: &str, term: &Term, passes: impl Fn(i64) -> bool) {
        self.test(
            ["", "not "].map(|word| format!("{word}{function}({})", term.text)),
            term,
            passes,
        );
    }

    fn add_family(
        &mut self,
        Family { counts, sizes, others }: &Family,
        moduli: &[i64],
        constants: &[i64],
    ) {
        for (place, count) in counts.iter().enumerate() {
            for value in 0..4 {
                self.is(count, value);
                self.below(count, value + 1);
            }
            for &modulus in moduli.iter().filter(|&&it| it <= 3 || place < 2) {
                let residue = count.modulo(modulus);
                (0..modulus.min(4)).for_each(|value| self.is(&residue, value));
                self.terms.extend([residue, count.over(modulus)]);
            }
            let doubled = count.map(format!("2**{}", count.operand()), |it| 1 << it);
            if !count.text.contains('-') {
                self.terms.extend([doubled.over(2), doubled]);
            }
        }
        let [total, distinct] = [&counts[0], &counts[1]];
        self.terms.extend(total.join(
            distinct,
            format!("{} - {}", total.text, distinct.text),
            |a, b| a - b,
        ));
        for size in sizes {
            let bounds = constants.iter().flat_map(|&it| [it, it + 1]).chain(1..=4);
            bounds.for_each(|bound| self.below(size, bound));
            (0..=4).for_each(|value| self.is(size, value));
            (0..4).for_each(|value| self.is(&size.modulo(4), value));
            self.terms.push(size.over(2));
        }
        others.iter().for_each(|term| self.is(term, 0));
        self.terms.extend([counts, sizes, others].into_iter().flatten().cloned());
    }

    fn add_number(&mut self, x: &Term, moduli: &[i64], sieve: &Sieve) {
        let n = &x.text;
        self.call("is_square", x, |it| it.isqrt().pow(2) == it);
        self.is(&x.map(format!("popcount({n})"), |it| it.count_ones().into()), 1);
        let near = [-1, 1].map(|step| x.map(x.plus(step), |it| it + step));
        for term in near.iter().chain([x]) {
            self.call("is_prime", term, |it| sieve.is_prime(it));
        }
        for &modulus in moduli {
            let (residue, quotient) = (x.modulo(modulus), x.over(modulus));
            (0..modulus).for_each(|value| self.is(&residue, value));
            self.call("is_prime", &quotient, |it| sieve.is_prime(it));
            self.terms.extend([residue, quotient]);
        }
    }

    fn add_pair(&mut self, a: &Family, b: &Family) {
        let sizes = a
            .sizes
            .iter()
            .map(|it| (it, &b.sizes[0]))
            .chain(b.sizes[1..].iter().map(|it| (it, &a.sizes[0])));
        let counts = a.counts.iter().zip(&b.counts).chain(a.others.iter().zip(&b.others));
        for (x, y) in sizes.chain(counts.clone()) {
            let Some(difference) = x.join(y, String::new(), |a, b| a - b) else { continue };
            let texts =
                |signs: [&str; 2]| signs.map(|sign| format!("{} {sign} {}", x.text, y.text));
            self.test(texts(["==", "!="]), &difference, |it| it == 0);
            self.test(texts(["<", ">="]), &difference, |it| it < 0);
            self.test(texts([">", "<="]), &difference, |it| it > 0);
        }
        for (x, y) in counts {
            let Some(sum) = x.join(y, format!("{} + {}", x.text, y.text), |a, b| a + b) else {
                continue;
            };
            self.is(&sum.modulo(2), 0);
            self.terms.extend([sum.modulo(2), sum]);
            self.terms.extend(x.join(
                y,
                format!("({} xor {})", x.operand(), y.operand()),
                |a, b| a ^ b,
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::super::tree::tests::values_of;
    use super::*;
    use grundy_base::budget::Budget;

    #[test]
    fn each_term_and_test_has_the_values_that_its_text_has() {
        let (mut random, meter) = (fastrand::Rng::with_seed(1), Meter::new(&Budget::default()));
        for names in [&["n"][..], &["e", "b"]] {
            let column = |_| (0..150).map(|place| random.i64(0..3 + 2 * place)).collect();
            let numbers: Vec<Vec<i64>> = names.iter().map(column).collect();
            let Vocabulary { terms, tests } =
                Vocabulary::new(names, &numbers, &[7], &meter).unwrap();
            let check = |text: &str, needs: Option<usize>, value: &dyn Fn(usize) -> i64| {
                let places = (0..150).filter(|&it| needs.is_none_or(|axis| numbers[axis][it] >= 2));
                let heap =
                    |place: usize| (numbers.iter().map(|it| it[place]).collect(), value(place));
                let (heaps, expected): (Vec<Vec<i64>>, Vec<i64>) = places.map(heap).unzip();
                assert_eq!(values_of(text, names, &heaps), expected, "{text}");
            };
            for term in &terms {
                check(&term.plus(-1), term.needs_factor, &|place| term.values[place] - 1);
            }
            for test in &tests {
                let passing: Vec<usize> = test.passing.places().collect();
                check(&test.text, test.needs_factor, &|place| passing.contains(&place).into());
                check(&test.opposite, test.needs_factor, &|place| {
                    (!passing.contains(&place)).into()
                });
            }
            assert!(terms.len() > 60 && tests.len() > 200, "{} {}", terms.len(), tests.len());
        }
    }
}
