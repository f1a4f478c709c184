//! Learns a condition that tells two sets of examples apart: an `or` of short `and`s, each grown
//! greedily by information gain, as in Quinlan's FOIL.

use super::tree::Tree;
use super::vocabulary::{Role, Term};
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;
use grundy_rules::syntax::ast::{Comparison, Operator};

const MAX_TESTS: usize = 5;
/// How many different first tests a clause is tried with.
const BEAM: usize = 3;
/// Tests are chosen on this many examples of each kind, and then tried on all.
const ENOUGH: usize = 250;

#[derive(Clone, Copy, PartialEq)]
enum Predicate {
    AtMost(i64),
    AtLeast(i64),
    Is(i64),
    IsNot(i64),
    /// A bit for each residue that passes.
    Among(u64),
}

#[derive(Clone, Copy)]
struct Literal<'a> {
    term: &'a Term,
    test: Predicate,
}

type Conjunction<'a> = Vec<Literal<'a>>;

/// An `or` of clauses.
pub(super) struct Condition<'a>(Vec<Conjunction<'a>>);

impl Literal<'_> {
    fn holds(&self, example: usize) -> bool {
        let value = self.term.values[example];
        match self.test {
            Predicate::AtMost(bound) => value <= bound,
            Predicate::AtLeast(bound) => value >= bound,
            Predicate::Is(only) => value == only,
            Predicate::IsNot(other) => value != other,
            Predicate::Among(residues) => residues >> value & 1 == 1,
        }
    }

    fn cost(&self) -> usize {
        self.term.cost
            + match (self.test, self.term.role) {
                (Predicate::Among(residues), Role::Residue(modulus)) => {
                    residues.count_ones().min(modulus as u32 - residues.count_ones()) as usize - 1
                }
                (
                    Predicate::AtMost(bound)
                    | Predicate::AtLeast(bound)
                    | Predicate::Is(bound)
                    | Predicate::IsNot(bound),
                    _,
                ) => (bound.unsigned_abs() + 1).ilog(3) as usize,
                _ => 0,
            }
    }

    fn tree(&self, negated: bool) -> Tree {
        use Comparison::{AtLeast, AtMost, Equal, Greater, In, Less, NotIn, Unequal};
        let term = self.term.tree.clone();
        let (relation, constant) = match (self.test, negated) {
            (Predicate::AtMost(bound), false) => (AtMost, bound),
            (Predicate::AtMost(bound), true) => (AtLeast, bound + 1),
            (Predicate::AtLeast(bound), false) => (AtLeast, bound),
            (Predicate::AtLeast(bound), true) => (AtMost, bound - 1),
            (Predicate::Is(only), false) | (Predicate::IsNot(only), true) => (Equal, only),
            (Predicate::Is(other), true) | (Predicate::IsNot(other), false) => (Unequal, other),
            (Predicate::Among(residues), _) => {
                let modulus = if let Role::Residue(modulus) = self.term.role { modulus } else { 0 };
                let (inside, outside): (Vec<i64>, _) =
                    (0..modulus).partition(|residue| (residues >> residue & 1 == 1) != negated);
                match (&inside[..], &outside[..]) {
                    ([only], _) => (Equal, *only),
                    (_, [other]) => (Unequal, *other),
                    _ if inside.len() <= outside.len() => {
                        return term.compare(In, Tree::List(inside.into()));
                    }
                    _ => return term.compare(NotIn, Tree::List(outside.into())),
                }
            }
        };
        match (self.term.sides.clone(), relation, constant) {
            (Some((left, right)), AtMost, -1) => left.compare(Less, right),
            (Some((left, right)), AtLeast, 1) => left.compare(Greater, right),
            (Some((left, right)), ..) => left.compare(relation, right.plus(constant)),
            (None, ..) => term.compare(relation, Tree::Number(constant)),
        }
    }
}

/// The best test on each term, the most promising first.
fn candidates<'a>(
    terms: &'a [Term],
    wanted: &[usize],
    unwanted: &[usize],
    meter: &Meter,
) -> Fallible<Vec<Literal<'a>>> {
    // The golden ratio keeps the sample out of step with every period.
    let thin = |examples: &[usize]| -> Vec<usize> {
        let share = ENOUGH as f64 / examples.len() as f64;
        examples
            .iter()
            .enumerate()
            .filter(|(place, _)| (*place as f64 * 0.618_033_988_749_895).fract() < share)
            .map(|(_, &example)| example)
            .collect()
    };
    let (wanted, unwanted) = (&thin(wanted), &thin(unwanted));
    let (all, mut found, mut counts) = ([wanted.len(), unwanted.len()], vec![], vec![]);
    let purity = |[good, bad]: [usize; 2]| (good as f64 / (good + bad) as f64).ln();
    for term in terms.iter().filter(|term| term.role != Role::Value) {
        meter.tick(4 * (all[0] + all[1]) as u64 + 1200)?;
        let values = || wanted.iter().chain(unwanted).map(|&example| term.values[example]);
        let (least, most) = values()
            .fold((i64::MAX, i64::MIN), |(least, most), value| (least.min(value), most.max(value)));
        counts.clear();
        counts.resize((most - least + 1) as usize, [0; 2]);
        values().enumerate().for_each(|(place, value)| {
            counts[(value - least) as usize][usize::from(place >= all[0])] += 1
        });
        let mut best: Option<(f64, Literal)> = None;
        let mut consider = |test: Predicate, passing: [usize; 2]| {
            if passing[0] > 0 && passing[1] < all[1] {
                let literal = Literal { term, test };
                let gain = passing[0] as f64 * (purity(passing) - purity(all))
                    / (1.0 + 0.04 * literal.cost() as f64);
                best = best.filter(|(known, _)| *known >= gain).or(Some((gain, literal)));
            }
        };
        let mut classes: Vec<(i64, [usize; 2])> =
            (least..).zip(counts.iter().copied()).filter(|(_, count)| *count != [0; 2]).collect();
        if let Role::Residue(_) = term.role {
            classes.sort_by(|a, b| purity(b.1).total_cmp(&purity(a.1)));
        }
        let (mut so_far, mut residues) = ([0; 2], 0);
        let rest = |[good, bad]: [usize; 2]| [all[0] - good, all[1] - bad];
        for (value, count) in classes {
            if term.role == Role::Flag(value) || term.role == Role::Size {
                consider(Predicate::Is(value), count);
                consider(Predicate::IsNot(value), rest(count));
            }
            let before = so_far;
            so_far = [so_far[0] + count[0], so_far[1] + count[1]];
            if term.role == Role::Size {
                consider(Predicate::AtMost(value), so_far);
                consider(Predicate::AtLeast(value), rest(before));
            } else if let Role::Residue(_) = term.role {
                residues |= 1 << value;
                consider(Predicate::Among(residues), so_far);
            }
        }
        found.extend(best.filter(|(gain, _)| *gain > 0.0));
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(found.into_iter().map(|(_, literal)| literal).collect())
}

fn passes(clause: &[Literal], example: usize) -> bool {
    clause.iter().all(|literal| literal.holds(example))
}

/// Adds tests to a first one until no unwanted example passes, then drops those that are not needed.
fn grow<'a>(
    first: Literal<'a>,
    terms: &'a [Term],
    wanted: &[usize],
    unwanted: &[usize],
    meter: &Meter,
) -> Fallible<Option<Conjunction<'a>>> {
    let (mut clause, mut passing) = (vec![first], [wanted.to_vec(), unwanted.to_vec()]);
    loop {
        passing
            .iter_mut()
            .for_each(|examples| examples.retain(|&example| passes(&clause, example)));
        if passing[1].is_empty() {
            break;
        }
        match candidates(terms, &passing[0], &passing[1], meter)?.first() {
            Some(next) if clause.len() < MAX_TESTS => clause.push(*next),
            _ => return Ok(None),
        }
    }
    for place in (0..clause.len()).rev() {
        let dropped = clause.remove(place);
        if unwanted.iter().any(|&example| passes(&clause, example)) {
            clause.insert(place, dropped);
        }
    }
    Ok(Some(clause))
}

impl<'a> Condition<'a> {
    /// At most `most` clauses that hold on every wanted example and no unwanted one. Neither set is empty.
    pub(super) fn learn(
        terms: &'a [Term],
        wanted: &[usize],
        unwanted: &[usize],
        most: usize,
        meter: &Meter,
    ) -> Fallible<Option<Condition<'a>>> {
        let (mut clauses, mut open) = (vec![], wanted.to_vec());
        while !open.is_empty() {
            let mut best: Option<(f64, Conjunction)> = None;
            for first in candidates(terms, &open, unwanted, meter)?.into_iter().take(BEAM) {
                let Some(clause) = grow(first, terms, &open, unwanted, meter)? else { continue };
                let covered = open.iter().filter(|&&example| passes(&clause, example)).count();
                let merit =
                    covered as f64 / (8 + clause.iter().map(Literal::cost).sum::<usize>()) as f64;
                best = best.filter(|(known, _)| *known >= merit).or(Some((merit, clause)));
            }
            let Some((_, clause)) = best.filter(|_| clauses.len() < most) else { return Ok(None) };
            let before = open.len();
            open.retain(|&example| !passes(&clause, example));
            // At this rate the clauses would not suffice, and they are fitting noise.
            if open.len() > (before - open.len()) * (most - clauses.len() - 1) {
                return Ok(None);
            }
            clauses.push(clause);
        }
        for place in (0..clauses.len()).rev() {
            let dropped = clauses.remove(place);
            if !wanted.iter().all(|&example| clauses.iter().any(|clause| passes(clause, example))) {
                clauses.insert(place, dropped);
            }
        }
        Ok(Some(Condition(clauses)))
    }

    pub(super) fn clauses(&self) -> usize {
        self.0.len()
    }

    pub(super) fn tree(&self, negated: bool) -> Tree {
        let (inner, outer) =
            if negated { (Operator::Or, Operator::And) } else { (Operator::And, Operator::Or) };
        let clause = |clause: &Conjunction| {
            Tree::join(inner, clause.iter().map(|literal| literal.tree(negated)))
                .unwrap_or(Tree::Truth(!negated))
        };
        Tree::join(outer, self.0.iter().map(clause)).unwrap_or(Tree::Truth(negated))
    }
}

#[cfg(test)]
mod tests {
    use super::super::tree::tests::values_of;
    use super::super::vocabulary::terms;
    use super::*;

    #[test]
    fn a_condition_and_its_negation_hold_where_their_texts_do() {
        let (mut random, names) = (fastrand::Rng::with_seed(1), ["a", "b"]);
        let heaps: Vec<Vec<i64>> = (0..64).map(|cell| vec![cell / 8, cell % 8]).collect();
        let terms = terms(&names, &heaps, &[3]);
        for _ in 0..1000 {
            let sizes: Vec<usize> = (0..random.usize(1..4)).map(|_| random.usize(1..4)).collect();
            let mut literal = || {
                let (term, constant) = (&terms[random.usize(..terms.len())], random.i64(-2..4));
                let test = match (term.role, random.u32(..4)) {
                    (Role::Residue(modulus), _) => {
                        Predicate::Among(random.u64(1..(1 << modulus) - 1))
                    }
                    (_, 0) => Predicate::AtMost(constant),
                    (_, 1) => Predicate::AtLeast(constant),
                    (_, 2) => Predicate::Is(constant),
                    _ => Predicate::IsNot(constant),
                };
                Literal { term, test }
            };
            let condition = Condition(
                sizes.iter().map(|&size| (0..size).map(|_| literal()).collect()).collect(),
            );
            for negated in [false, true] {
                let holds = |example| condition.0.iter().any(|clause| passes(clause, example));
                let expected: Vec<i64> =
                    (0..64).map(|it| i64::from(holds(it) != negated)).collect();
                let text = condition.tree(negated).to_string();
                assert_eq!(values_of(&text, &names, &heaps), expected, "{text}");
            }
        }
    }
}
