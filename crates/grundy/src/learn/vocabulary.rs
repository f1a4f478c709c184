//! The terms that formulas are made of, each with its text and its value on every example.

use num_integer::Integer;

/// A term of the rule language.
#[derive(Clone)]
pub(super) struct Term {
    pub(super) text: String,
    pub(super) values: Vec<i64>,
    /// What it costs a reader.
    pub(super) cost: usize,
    /// Whether the text needs brackets next to a `%`.
    is_loose: bool,
    /// For a difference, its two sides.
    pub(super) sides: Option<(String, String)>,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It may be compared with any constant, and may be a value.
    Size,
    /// It runs from 0 to below this modulus, and its values are only told apart.
    Residue(i64),
    /// It may only be tested for being this number.
    Flag(i64),
    /// It may only be a value.
    Value,
}

impl Term {
    fn new(text: String, values: Vec<i64>, role: Role) -> Term {
        let operations = text.matches(['+', '-', '*', '%', '(', '&', '/']).count()
            + 2 * text.matches(" xor ").count();
        let cost = 1 + operations + usize::from(matches!(role, Role::Residue(5..)));
        Term { text, values, cost, is_loose: false, sides: None, role }
    }

    pub(super) fn bracketed(&self) -> String {
        if self.is_loose { format!("({})", self.text) } else { self.text.clone() }
    }

    fn map(&self, text: String, role: Role, change: impl Fn(i64) -> i64) -> Term {
        Term::new(text, self.values.iter().map(|&value| change(value)).collect(), role)
    }

    fn plus(&self, amount: i64) -> Term {
        let text = offset(&self.text, amount);
        Term {
            is_loose: self.is_loose || amount != 0,
            ..self.map(text, Role::Size, |value| value + amount)
        }
    }

    fn modulo(&self, modulus: i64) -> Term {
        self.map(format!("{} % {modulus}", self.bracketed()), Role::Residue(modulus), |value| {
            value.rem_euclid(modulus)
        })
    }

    fn over(&self, divisor: i64, role: Role) -> Term {
        self.map(format!("{} // {divisor}", self.bracketed()), role, |value| {
            value.div_euclid(divisor)
        })
    }
}

pub(super) fn offset(text: &str, amount: i64) -> String {
    match amount {
        0 => text.to_owned(),
        ..0 => format!("{text} - {}", -amount),
        _ => format!("{text} + {amount}"),
    }
}

fn fold(terms: &[Term], text: String, is_loose: bool, operation: impl Fn(i64, i64) -> i64) -> Term {
    let at = |example: usize| {
        terms.iter().map(|term| term.values[example]).reduce(&operation).unwrap_or(0)
    };
    Term { is_loose, ..Term::new(text, (0..terms[0].values.len()).map(at).collect(), Role::Size) }
}

fn joined(terms: &[Term], separator: &str) -> String {
    terms.iter().map(Term::bracketed).collect::<Vec<_>>().join(separator)
}

fn nim_sum(terms: &[Term]) -> Term {
    fold(terms, joined(terms, " xor "), true, |a, b| a ^ b)
}

/// A sum of multiples, of which the first is positive.
fn combination(terms: &[Term], factors: &[i64]) -> Term {
    let multiple = |(term, &factor): (&Term, &i64)| {
        let text = if factor.abs() == 1 {
            term.text.clone()
        } else {
            format!("{} * {}", factor.abs(), term.text)
        };
        term.map(text, Role::Size, |value| value * factor)
    };
    let with_sign = |sign: i64| -> Vec<Term> {
        terms
            .iter()
            .zip(factors)
            .filter(|(_, factor)| factor.signum() == sign)
            .map(multiple)
            .collect()
    };
    let (added, subtracted) = (with_sign(1), with_sign(-1));
    let text = [joined(&added, " + ")]
        .into_iter()
        .chain(subtracted.iter().map(|term| term.text.clone()))
        .collect::<Vec<_>>()
        .join(" - ");
    let sides =
        (!subtracted.is_empty()).then(|| (joined(&added, " + "), joined(&subtracted, " + ")));
    let all = [added, subtracted].concat();
    Term { sides, ..fold(&all, text, all.len() > 1, |a, b| a + b) }
}

/// Sums of the numbers with small factors, and whether each is also worth taking residues of.
fn linear(numbers: &[Term], constants: &[i64]) -> Vec<(Term, bool)> {
    let mut choices: Vec<i64> = match numbers.len() {
        2 => {
            [&[1, 2, 3, 4], constants].concat().into_iter().filter(|&factor| factor <= 12).collect()
        }
        3 => vec![1, 2],
        _ => vec![1],
    };
    choices.sort_unstable();
    choices.dedup();
    let choices: Vec<i64> =
        [0].into_iter().chain(choices.iter().flat_map(|&factor| [factor, -factor])).collect();
    let mut sums = vec![];
    for places in grundy_theory::combinations::tuples(vec![choices.len(); numbers.len()]) {
        let factors: Vec<i64> = places.iter().map(|&place| choices[place]).collect();
        let (size, most) = (
            factors.iter().map(|factor| factor.abs()).sum::<i64>(),
            factors.iter().fold(0, |most, factor| factor.abs().max(most)),
        );
        let is_reduced = factors.iter().fold(0, |common, factor| common.gcd(factor)) == 1;
        let has_residues = most == 1 || size <= 4;
        let leads = factors.iter().find(|&&factor| factor != 0).is_some_and(|&factor| factor > 0);
        if is_reduced && leads && (has_residues || (numbers.len() == 2 && factors[1] < 0)) {
            sums.push((combination(numbers, &factors), has_residues));
        }
    }
    sums
}

/// What can be said of a number's bits.
fn of_bits(number: &Term) -> Vec<Term> {
    let mut terms = vec![];
    for shifted in [0, 1, -1, 2].map(|amount| number.plus(amount)) {
        let (text, inner) = (&shifted.text, shifted.bracketed());
        let ones = shifted.map(format!("popcount({text})"), Role::Flag(1), |value| {
            value.unsigned_abs().count_ones().into()
        });
        let length = |value: i64| i64::from(u64::BITS - value.unsigned_abs().leading_zeros());
        let bits = shifted.map(format!("bit_length({text})"), Role::Value, length);
        let lowest = shifted.map(format!("bit_length({inner} & -{inner})"), Role::Value, |value| {
            length(value & -value)
        });
        terms.extend([
            ones.modulo(2),
            bits.modulo(2),
            lowest.modulo(2),
            lowest.modulo(3),
            ones,
            bits,
            lowest,
        ]);
    }
    terms
}

/// The terms over a heap's numbers, the simplest first.
pub(super) fn terms(names: &[&str], examples: &[Vec<i64>], constants: &[i64]) -> Vec<Term> {
    let number = |(axis, name): (usize, &&str)| {
        let values = examples.iter().map(|numbers| numbers[axis]).collect();
        Term::new((*name).to_owned(), values, Role::Size)
    };
    let numbers: Vec<Term> = names.iter().enumerate().map(number).collect();
    let mut moduli: Vec<i64> = (2..=[12, 12, 6, 4][names.len().min(4) - 1]).collect();
    moduli.extend(
        constants
            .iter()
            .flat_map(|&a| [0, 1].iter().chain(constants.iter().take(4)).map(move |b| a + b))
            .filter(|&it| it <= 24),
    );
    moduli.sort_unstable();
    moduli.dedup();
    let mut sizes = linear(&numbers, constants);
    let mut terms = vec![];
    let groups = grundy_theory::combinations::subsets(numbers.len(), 2)
        .map(|pair| pair.iter().map(|&axis| numbers[axis].clone()).collect());
    for group in
        groups.chain((numbers.len() > 2).then(|| numbers.clone())).collect::<Vec<Vec<Term>>>()
    {
        let listed = joined(&group, ", ");
        sizes.extend([
            (fold(&group, format!("min({listed})"), false, i64::min), true),
            (fold(&group, format!("max({listed})"), false, i64::max), true),
        ]);
        let each = |change: &dyn Fn(&Term) -> Term| group.iter().map(change).collect::<Vec<Term>>();
        terms.extend([nim_sum(&group), nim_sum(&each(&|term| term.plus(1)))]);
        for &modulus in moduli.iter().filter(|_| group.len() == numbers.len()) {
            let quotients = each(&|term| term.over(modulus, Role::Size));
            terms.extend([nim_sum(&each(&|term| term.modulo(modulus))), nim_sum(&quotients)]);
            terms.extend(
                (group.len() == 2 && modulus <= 6).then(|| combination(&quotients, &[1, -1])),
            );
        }
        if let [a, b] = &group[..] {
            sizes.push((
                fold(&group, format!("abs({} - {})", a.text, b.text), false, |a, b| (a - b).abs()),
                true,
            ));
            terms.push(Term {
                role: Role::Flag(0),
                ..fold(&group, joined(&group, " & "), true, |a, b| a & b)
            });
            for other in numbers.iter().filter(|other| other.text != a.text && other.text != b.text)
            {
                terms.extend([[a, b], [b, a]].map(|pair| {
                    nim_sum(&[other.clone(), combination(&pair.map(Term::clone), &[1, -1])])
                }));
            }
        }
    }
    for (size, has_residues) in sizes {
        for &modulus in moduli.iter().filter(|_| has_residues) {
            terms.push(size.modulo(modulus));
            terms.extend((size.cost <= 2 && modulus <= 6).then(|| size.over(modulus, Role::Value)));
        }
        terms.push(size);
    }
    terms.extend(numbers.iter().filter(|_| numbers.len() <= 2).flat_map(of_bits));
    terms.sort_by_key(|term| term.cost);
    terms
}
