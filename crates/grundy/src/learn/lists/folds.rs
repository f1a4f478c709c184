//! The ways in which the learner makes a number from a list or from other numbers, and a condition
//! from numbers.

use super::term::Binding::{self, Comparison, Product, Sum, Tight, Xor};
use super::term::{Notation, notation};
use super::views::Operand;

pub(super) struct Fold {
    pub(super) notation: Notation,
    pub(super) cost: u32,
    pub(super) operand: Operand,
    /// It needs an item, and is 0 without one.
    pub(super) is_partial: bool,
    pub(super) apply: fn(&[i32], i32) -> i32,
}

const fn fold(
    cost: u32,
    code: &'static str,
    words: &'static str,
    apply: fn(&[i32], i32) -> i32,
) -> Fold {
    Fold {
        notation: notation(code, words, Tight),
        cost,
        operand: Operand::None,
        is_partial: false,
        apply,
    }
}

impl Fold {
    const fn partial(self) -> Fold {
        Fold { is_partial: true, ..self }
    }

    const fn of_value(self) -> Fold {
        Fold { operand: Operand::Value, ..self }
    }
}

fn count(items: &[i32], wanted: i32) -> i32 {
    items.iter().filter(|item| **item == wanted).count() as i32
}

fn leading(items: &[i32], goes_on: impl Fn(i32) -> bool) -> i32 {
    items.iter().take_while(|item| goes_on(**item)).count() as i32
}

fn least(items: &[i32]) -> i32 {
    items.iter().fold(i32::MAX, |least, item| least.min(*item))
}

fn greatest(items: &[i32]) -> i32 {
    items.iter().fold(i32::MIN, |greatest, item| greatest.max(*item))
}

fn pairs(items: &[i32], first: i32, second: i32) -> i32 {
    items.windows(2).filter(|pair| *pair == [first, second]).count() as i32
}

#[rustfmt::skip]
pub(super) const FOLDS: &[Fold] = &[
    fold(1, "len({0})", "the length of {0}", |a, _| a.len() as i32),
    fold(1, "sum({*})", "the sum of {0}", |a, _| a.iter().fold(0, |sum, x| sum.wrapping_add(*x))),
    fold(1, "nim_sum({*})", "the nim-sum of {0}", |a, _| a.iter().fold(0, |sum, x| sum ^ x)),
    fold(1, "max({*})", "the greatest of {0}", |a, _| greatest(a)).partial(),
    fold(1, "min({*})", "the least of {0}", |a, _| least(a)).partial(),
    fold(2, "<0>[0]", "the first of {0}", |a, _| a[0]).partial(),
    fold(2, "<0>[-1]", "the last of {0}", |a, _| a[a.len() - 1]).partial(),
    fold(2, "count({0}, {1})", "the count of {1}s in {0}", count).of_value(),
    fold(2, "alternating_sum({*})", "the alternating sum of {0}", |a, _| a.iter().rfold(0, |rest, x| x.wrapping_sub(rest))),
    fold(2, "count({0}, max({0}))", "the count of the greatest item in {0}", |a, _| count(a, greatest(a))).partial(),
    fold(2, "count({0}, min({0}))", "the count of the least item in {0}", |a, _| count(a, least(a))).partial(),
    fold(2, "sum($x % 2 for $x in {0})", "the count of odd items in {0}", |a, _| a.iter().map(|x| x & 1).sum()),
    fold(3, "sum(1 - $x % 2 for $x in {0})", "the count of even items in {0}", |a, _| a.iter().map(|x| !x & 1).sum()),
    fold(3, "leading($x <= 1 for $x in {0})", "the count of items up to 1 that begin {0}", |a, _| leading(a, |x| x <= 1)),
    fold(3, "leading($x == <1> for $x in {0})", "the count of {1}s that begin {0}", |a, c| leading(a, |x| x == c)).of_value(),
    fold(3, "leading($x > 0 for $x in {0})", "the count of positive items that begin {0}", |a, _| leading(a, |x| x > 0)),
    fold(3, "index({0}, min({0}))", "the place, from 0, of the first least item in {0}", |a, _| { let it = least(a); leading(a, |x| x != it) }).partial(),
    fold(3, "index({0}, max({0}))", "the place, from 0, of the first greatest item in {0}", |a, _| { let it = greatest(a); leading(a, |x| x != it) }).partial(),
    fold(3, "<0>[len({0}) // 2]", "the middle item of {0}", |a, _| a[a.len() / 2]).partial(),
    fold(3, "mex({*})", "the mex of {0}", |a, _| (0..).take_while(|n| a.contains(n)).count() as i32),
    fold(2, "gcd({*})", "the greatest common divisor of {0}", |a, _| a.iter().fold(0, |gcd, x| num_integer::gcd(gcd, *x))),
    fold(4, "sum($x == 1 and $y == 0 for $x, $y in zip({0}, <0>[1:]))", "the count of 1s before a 0 in {0}", |a, _| pairs(a, 1, 0)),
    fold(4, "sum($x == 0 and $y == 1 for $x, $y in zip({0}, <0>[1:]))", "the count of 0s before a 1 in {0}", |a, _| pairs(a, 0, 1)),
];

/// A number that is made from two.
pub(super) struct Arithmetic {
    pub(super) notation: Notation,
    pub(super) cost: u32,
    pub(super) is_symmetric: bool,
    pub(super) apply: fn(i32, i32) -> i32,
}

const fn arithmetic(
    cost: u32,
    code: &'static str,
    words: &'static str,
    binding: Binding,
    apply: fn(i32, i32) -> i32,
) -> Arithmetic {
    Arithmetic { notation: notation(code, words, binding), cost, is_symmetric: true, apply }
}

pub(super) const PLUS: Notation = notation("<0> + <1>", "{0} plus {1}", Sum);
pub(super) const MINUS: Notation = notation("<0> - <1>", "{0} less {1}", Sum);
pub(super) const TIMES: Notation = notation("<0> * <1>", "{0} times {1}", Product);
pub(super) const XOR: Notation = notation("<0> xor <1>", "the nim-sum of {0} and {1}", Xor);
pub(super) const MODULO: Notation = notation("<0> % <1>", "{0} modulo {1}", Product);
pub(super) const DIVIDED: Notation = notation("<0> // <1>", "{0} divided by {1}", Product);

#[rustfmt::skip]
pub(super) const ARITHMETIC: &[Arithmetic] = &[
    Arithmetic { notation: MINUS, cost: 1, is_symmetric: false, apply: |a, b| a - b },
    Arithmetic { notation: PLUS, cost: 1, is_symmetric: true, apply: |a, b| a + b },
    arithmetic(1, "min({0}, {1})", "the lesser of {0} and {1}", Tight, i32::min),
    arithmetic(1, "max({0}, {1})", "the greater of {0} and {1}", Tight, i32::max),
    Arithmetic { is_symmetric: false, ..arithmetic(2, "<0> // max({1}, 1)", "{0} divided by {1}", Product, |a, b| a.div_euclid(b.max(1))) },
];

/// A condition on one number or two, and its opposite.
pub(super) struct Test {
    pub(super) notations: [Notation; 2],
    pub(super) cost: u32,
    pub(super) operand: Operand,
    /// Sets a bit for each example at which it holds.
    pub(super) apply: fn(&[i32], &[i32], &mut Vec<u64>),
}

#[inline(always)]
fn bits(first: &[i32], second: &[i32], out: &mut Vec<u64>, holds: impl Fn(i32, i32) -> bool) {
    for (first, second) in first.chunks(64).zip(second.chunks(64)) {
        let mut bytes = [0u8; 64];
        bytes
            .iter_mut()
            .zip(first.iter().zip(second))
            .for_each(|(byte, (a, b))| *byte = holds(*a, *b).into());
        // One product gathers the lowest bits of eight bytes.
        let gather =
            |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        out.push(bytes.as_chunks().0.iter().rfold(0, |word, eight| word << 8 | gather(eight)));
    }
}

macro_rules! test {
    ($cost:expr, $operand:ident, $code:expr, $words:expr, $other_code:expr, $other_words:expr, $holds:expr) => {
        Test {
            notations: [
                notation($code, $words, Comparison),
                notation($other_code, $other_words, Comparison),
            ],
            cost: $cost,
            operand: Operand::$operand,
            apply: |first, second, out| bits(first, second, out, $holds),
        }
    };
}

/// The dearest numbers get only this many of the [`TESTS`].
pub(super) const FIRST_TESTS: usize = 3;

#[rustfmt::skip]
pub(super) const TESTS: &[Test] = &[
    test!(0, None, "<0> == 0", "{0} is 0", "<0> != 0", "{0} is not 0", |a, _| a == 0),
    test!(0, None, "<0> % 2 == 0", "{0} is even", "<0> % 2 == 1", "{0} is odd", |a, _| a & 1 == 0),
    test!(1, None, "<0> <= 1", "{0} is at most 1", "<0> > 1", "{0} is above 1", |a, _| a <= 1),
    test!(1, Value, "<0> == <1>", "{0} is {1}", "<0> != <1>", "{0} is not {1}", |a, b| a == b),
    test!(1, Value, "<0> <= <1>", "{0} is at most {1}", "<0> > <1>", "{0} is above {1}", |a, b| a <= b),
    test!(2, None, "<0> <= 3", "{0} is at most 3", "<0> > 3", "{0} is above 3", |a, _| a <= 3),
    test!(2, None, "<0> <= 4", "{0} is at most 4", "<0> > 4", "{0} is above 4", |a, _| a <= 4),
    test!(1, Modulus, "<0> % <1> == 0", "{0} is a multiple of {1}", "<0> % <1> != 0", "{0} is no multiple of {1}", |a, m| a % m == 0),
    test!(2, Modulus, "<0> % <1> == 1", "{0} is 1 modulo {1}", "<0> % <1> != 1", "{0} is not 1 modulo {1}", |a, m| a.rem_euclid(m) == 1),
    test!(2, None, "<0> % 3 == 2", "{0} is 2 modulo 3", "<0> % 3 != 2", "{0} is not 2 modulo 3", |a, _| a.rem_euclid(3) == 2),
    test!(2, None, "<0> % 4 == 2", "{0} is 2 modulo 4", "<0> % 4 != 2", "{0} is not 2 modulo 4", |a, _| a & 3 == 2),
    test!(2, None, "<0> % 4 == 3", "{0} is 3 modulo 4", "<0> % 4 != 3", "{0} is not 3 modulo 4", |a, _| a & 3 == 3),
    test!(2, None, "<0> % 4 < 2", "{0} is 0 or 1 modulo 4", "<0> % 4 >= 2", "{0} is 2 or 3 modulo 4", |a, _| a & 2 == 0),
    test!(2, None, "<0> % 4 in [0, 3]", "{0} is 0 or 3 modulo 4", "<0> % 4 in [1, 2]", "{0} is 1 or 2 modulo 4", |a, _| (a + 1) & 2 == 0),
];

#[rustfmt::skip]
pub(super) const COMPARISONS: &[Test] = &[
    test!(1, None, "<0> == <1>", "{0} is equal to {1}", "<0> != <1>", "{0} differs from {1}", |a, b| a == b),
    test!(1, None, "<0> <= <1>", "{0} is at most {1}", "<0> > <1>", "{0} is above {1}", |a, b| a <= b),
    test!(2, None, "2 * <0> <= <1>", "twice {0} is at most {1}", "2 * <0> > <1>", "twice {0} is above {1}", |a, b| 2 * a <= b),
    test!(2, None, "2 * <0> < <1>", "twice {0} is below {1}", "2 * <0> >= <1>", "twice {0} is at least {1}", |a, b| 2 * a < b),
    test!(2, None, "<0> + 1 < <1>", "{0} is more than 1 below {1}", "<0> + 1 >= <1>", "{0} is at most 1 below {1}", |a, b| a + 1 < b),
    test!(2, None, "min({0}, {1}) % 2 == 0", "the lesser of {0} and {1} is even", "min({0}, {1}) % 2 == 1", "the lesser of {0} and {1} is odd", |a, b| a.min(b) & 1 == 0),
];
