//! A formula's condition in words, where its tests on bits have them.

use grundy_base::source::Source;
use grundy_rules::syntax::ast::{Comparison, Operator, Term, TermKind};
use grundy_rules::syntax::{MAX_NESTING, parse_argument};
use grundy_rules::typed::with_stack;

fn sides(term: &Term, operator: Operator) -> Option<&[Term; 2]> {
    match &term.form {
        TermKind::Binary(found, both) if *found == operator => Some(both),
        _ => None,
    }
}

/// The operands of a tree of one operator, from left to right.
fn operands(term: &Term, operator: Operator) -> Vec<&Term> {
    match sides(term, operator) {
        Some(both) => both.iter().flat_map(|side| operands(side, operator)).collect(),
        None => vec![term],
    }
}

fn constant(term: &Term) -> Option<i64> {
    if let TermKind::Number(number) = &term.form { number.to_i64() } else { None }
}

fn argument_of<'a>(term: &'a Term, function: &str) -> Option<&'a Term> {
    match &term.form {
        TermKind::Call(name, arguments) if name.text == function => arguments.first(),
        _ => None,
    }
}

/// The words fit only a number that is never negative: a sum of names and constants.
fn is_natural(term: &Term) -> bool {
    let is_plain = |part: &&Term| matches!(part.form, TermKind::Name(_) | TermKind::Number(_));
    operands(term, Operator::Add).iter().all(is_plain)
}

/// Puts a test on a number's bits into words.
fn test_in_words(test: &Term, source: &Source) -> Option<String> {
    let TermKind::Chain(left, links) = &test.form else { return None };
    let [(comparison, right)] = &links[..] else { return None };
    let natural = |number: &Term| is_natural(number).then(|| source.quote(number.span));
    if let Some(number) = argument_of(left, "popcount") {
        return match (comparison, constant(right)?) {
            (Comparison::Equal, 1) => Some(format!("{} is a power of two", natural(number)?)),
            (Comparison::Unequal, 1) => Some(format!("{} is not a power of two", natural(number)?)),
            _ => None,
        };
    }
    let [count, modulus] = sides(left, Operator::Mod)?;
    let is_even = match (constant(modulus)?, comparison, constant(right)?) {
        (2, Comparison::Equal, remainder @ (0 | 1)) => remainder == 0,
        _ => return None,
    };
    if let Some(number) = argument_of(count, "popcount") {
        let parity = if is_even { "even" } else { "odd" };
        return Some(format!("{} has an {parity} number of ones in binary", natural(number)?));
    }
    // `n & -n` is the lowest one of n.
    let [number, negated] = sides(argument_of(count, "bit_length")?, Operator::BitAnd)?;
    let TermKind::Negate(again) = &negated.form else { return None };
    let number = natural(number).filter(|number| *number == source.quote(again.span))?;
    let zeros = if is_even { "is 0 or ends in an odd" } else { "is positive and ends in an even" };
    Some(format!("{number} {zeros} number of zeros in binary"))
}

/// The formula as it is written, with words for the tests that `and` and `or` join.
pub(super) fn in_words(formula: &str) -> String {
    with_stack(MAX_NESTING, || {
        let (source, mut text) = (Source::argument(formula), formula.to_owned());
        let Ok(whole) = parse_argument(&source) else { return text };
        let clauses = operands(&whole, Operator::Or).into_iter();
        let tests: Vec<&Term> = clauses.flat_map(|it| operands(it, Operator::And)).collect();
        // Where brackets hold `or`s, words would only be harder to read.
        if tests.iter().all(|test| sides(test, Operator::Or).is_none()) {
            for test in tests.into_iter().rev() {
                if let Some(words) = test_in_words(test, &source) {
                    text.replace_range(test.span.range(), &words);
                }
            }
        }
        text
    })
}

#[cfg(test)]
mod tests {
    use super::in_words;

    #[test]
    fn only_tests_that_the_words_fit_are_put_into_words() {
        for (formula, words) in [
            ("popcount(n + 1) == 1 or n == 5", "n + 1 is a power of two or n == 5"),
            (
                "n == 0 or (n > 3 and popcount(é) % 2 == 1)",
                "n == 0 or (n > 3 and é has an odd number of ones in binary)",
            ),
            (
                "bit_length((n + 1) & -(n + 1)) % 2 == 0",
                "(n + 1) is 0 or ends in an odd number of zeros in binary",
            ),
        ] {
            assert_eq!(in_words(formula), words);
        }
        for formula in [
            "popcount(n - 1) == 1",
            "bit_length(n & -1) % 2 == 0",
            "bit_length(n + 1 & -n + 1) % 2 == 0",
            "popcount(a) + popcount(b) == 1",
            "popcount(n) == 1 < n",
            "not popcount(n) == 1",
            "(popcount(n) == 1 or n == 5) and n > 2",
            "n > 2 if popcount(n) == 1 else false",
        ] {
            assert_eq!(in_words(formula), formula);
        }
    }
}
