//! The terms that formulas are made of, each with its expression and its value on every example.

use num_integer::Integer;

use super::pieces::Piece;
use super::tree::Tree;
use grundy_rules::syntax::ast::Operator;

/// A term of the rule language.
#[derive(Clone)]
pub(super) struct Term {
    pub(super) tree: Tree,
    pub(super) values: Vec<i64>,
    /// What it costs a reader.
    pub(super) cost: usize,
    /// For a difference, its two sides.
    pub(super) sides: Option<(Tree, Tree)>,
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
    fn new(tree: Tree, values: Vec<i64>, role: Role) -> Term {
        let cost = 1 + tree.cost() + usize::from(matches!(role, Role::Residue(5..)));
        Term { tree, values, cost, sides: None, role }
    }

    fn map(&self, tree: Tree, role: Role, change: impl Fn(i64) -> i64) -> Term {
        Term::new(tree, self.values.iter().map(|&value| change(value)).collect(), role)
    }

    fn plus(&self, amount: i64) -> Term {
        self.map(self.tree.clone().plus(amount), Role::Size, |value| value + amount)
    }

    fn modulo(&self, modulus: i64) -> Term {
        let tree = self.tree.clone().binary(Operator::Mod, Tree::Number(modulus));
        self.map(tree, Role::Residue(modulus), |value| value.rem_euclid(modulus))
    }

    fn over(&self, divisor: i64, role: Role) -> Term {
        let tree = self.tree.clone().binary(Operator::Div, Tree::Number(divisor));
        self.map(tree, role, |value| value.div_euclid(divisor))
    }
}

fn fold(terms: &[Term], tree: Tree, operation: impl Fn(i64, i64) -> i64) -> Term {
    let at = |example: usize| {
        terms.iter().map(|term| term.values[example]).reduce(&operation).unwrap_or(0)
    };
    Term::new(tree, (0..terms[0].values.len()).map(at).collect(), Role::Size)
}

fn trees(terms: &[Term]) -> impl Iterator<Item = Tree> {
    terms.iter().map(|term| term.tree.clone())
}

fn joined(terms: &[Term], operator: Operator) -> Tree {
    Tree::join(operator, trees(terms)).unwrap_or(Tree::Number(0))
}

fn nim_sum(terms: &[Term]) -> Term {
    fold(terms, joined(terms, Operator::Xor), |a, b| a ^ b)
}

/// A sum of multiples, of which the first is positive.
fn combination(terms: &[Term], factors: &[i64]) -> Term {
    let multiple = |(term, &factor): (&Term, &i64)| {
        let tree = match factor.abs() {
            1 => term.tree.clone(),
            size => Tree::Number(size).binary(Operator::Mul, term.tree.clone()),
        };
        term.map(tree, Role::Size, |value| value * factor)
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
    let left = joined(&added, Operator::Add);
    let tree = trees(&subtracted).fold(left.clone(), |all, it| all.binary(Operator::Sub, it));
    let sides = (!subtracted.is_empty()).then(|| (left, joined(&subtracted, Operator::Add)));
    Term { sides, ..fold(&[added, subtracted].concat(), tree, |a, b| a + b) }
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

/// The exponent of 2 in a number.
fn twos(number: &Term) -> Term {
    let tree = Tree::call("valuation", [number.tree.clone(), Tree::Number(2)]);
    number.map(tree, Role::Value, |value| i64::from(value.trailing_zeros() % i64::BITS))
}

/// What can be said of a number's bits.
fn of_bits(number: &Term) -> Vec<Term> {
    let mut terms = vec![];
    for shifted in [0, 1, -1, 2].map(|amount| number.plus(amount)) {
        let tree = || shifted.tree.clone();
        let ones = shifted.map(Tree::call("popcount", [tree()]), Role::Flag(1), |value| {
            value.unsigned_abs().count_ones().into()
        });
        let length = |value: i64| i64::from(u64::BITS - value.unsigned_abs().leading_zeros());
        let bits = shifted.map(Tree::call("bit_length", [tree()]), Role::Value, length);
        let lowest_one = tree().binary(Operator::BitAnd, Tree::Negate(tree().into()));
        let lowest =
            shifted.map(Tree::call("bit_length", [lowest_one.clone()]), Role::Value, |value| {
                length(value & -value)
            });
        terms.extend([
            twos(&shifted),
            shifted.map(lowest_one, Role::Value, |value| value & -value),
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

fn numbers(names: &[&str], examples: &[Vec<i64>]) -> Vec<Term> {
    let number = |(axis, name): (usize, &&str)| {
        let values = examples.iter().map(|numbers| numbers[axis]).collect();
        Term::new(Tree::Name((*name).into()), values, Role::Size)
    };
    names.iter().enumerate().map(number).collect()
}

/// A term for each piece.
pub(super) fn of_pieces(names: &[&str], examples: &[Vec<i64>], pieces: &[Piece]) -> Vec<Term> {
    let numbers = numbers(names, examples);
    let term = |Piece { divisor, factors, offset }: &Piece| match combination(&numbers, factors) {
        sum if *divisor == 1 => Term { role: Role::Value, ..sum },
        sum => sum.plus(*offset).over(*divisor, Role::Value),
    };
    pieces.iter().map(term).collect()
}

/// The terms over a heap's numbers, the simplest first.
pub(super) fn terms(names: &[&str], examples: &[Vec<i64>], constants: &[i64]) -> Vec<Term> {
    let numbers = numbers(names, examples);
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
        sizes.extend([
            (fold(&group, Tree::call("min", trees(&group)), i64::min), true),
            (fold(&group, Tree::call("max", trees(&group)), i64::max), true),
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
                fold(&group, Tree::call("abs", [joined(&group, Operator::Sub)]), |a, b| {
                    (a - b).abs()
                }),
                true,
            ));
            let common = fold(&group, joined(&group, Operator::BitAnd), |a, b| a & b);
            if numbers.len() == 2 {
                let either = fold(&group, joined(&group, Operator::BitOr), |a, b| a | b);
                for bits in [&common, &either, &nim_sum(&group), &combination(&group, &[1, 1])] {
                    let exponents = [twos(bits), twos(&bits.plus(1))];
                    terms.extend(exponents.iter().map(|it| it.modulo(2)));
                    terms.extend(exponents);
                }
                terms.push(Term { role: Role::Value, ..either });
            }
            terms.push(Term { role: Role::Flag(0), ..common });
            for other in numbers.iter().filter(|other| other.tree != a.tree && other.tree != b.tree)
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

#[cfg(test)]
mod tests {
    use super::super::tree::tests::values_of;
    use super::*;

    #[test]
    fn each_term_has_the_values_that_its_text_has() {
        let mut random = fastrand::Rng::with_seed(1);
        for names in [&["n"][..], &["a", "b"], &["a", "b", "c"], &["a", "b", "c", "d"]] {
            let heap = |_| names.iter().map(|_| random.i64(0..40)).collect();
            let heaps: Vec<Vec<i64>> = (0..12).map(heap).collect();
            let factors = [3, -1, 0, 2][..names.len()].to_vec();
            let pieces =
                [1, 4].map(|divisor| Piece { divisor, factors: factors.clone(), offset: 0 });
            let all = [terms(names, &heaps, &[5, 7]), of_pieces(names, &heaps, &pieces)].concat();
            for Term { tree, values, sides, .. } in all {
                let difference = sides.map(|(left, right)| left.binary(Operator::Sub, right));
                for tree in difference.into_iter().chain([tree]) {
                    assert_eq!(values_of(&tree.to_string(), names, &heaps), values, "{tree}");
                }
            }
        }
    }
}
