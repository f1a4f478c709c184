//! The ways in which the learner makes one list from another.

use super::term::Binding::{Comprehension, Tight};
use super::term::{Binding, Notation, notation};

/// What a view's second operand ranges over.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operand {
    None,
    /// A number that an item may be equal to.
    Value,
    Modulus,
    /// A number of the heap, or a parameter.
    Variable,
}

pub(super) struct View {
    pub(super) notation: Notation,
    pub(super) cost: u32,
    pub(super) operand: Operand,
    /// Whether it can be empty where its source is not.
    pub(super) shortens: bool,
    /// Appends its items, given its source's and the operand. Nothing overflows, since examples are small.
    pub(super) apply: fn(&[i32], i32, &mut Vec<i32>),
}

const fn view(
    cost: u32,
    code: &'static str,
    words: &'static str,
    apply: fn(&[i32], i32, &mut Vec<i32>),
) -> View {
    let binding: Binding = if code.as_bytes()[0] == b'[' { Comprehension } else { Tight };
    View {
        notation: notation(code, words, binding),
        cost,
        operand: Operand::None,
        shortens: false,
        apply,
    }
}

impl View {
    const fn shortening(self) -> View {
        View { shortens: true, ..self }
    }

    const fn of(self, operand: Operand) -> View {
        View { operand, ..self }
    }
}

fn ascending(items: &[i32]) -> smallvec::SmallVec<[i32; 32]> {
    let mut sorted = smallvec::SmallVec::from_slice(items);
    sorted.sort_unstable();
    sorted
}

fn gaps(items: &[i32], before: Option<i32>, out: &mut Vec<i32>) {
    out.extend(before.zip(items.first()).map(|(before, first)| first - before));
    out.extend(items.windows(2).map(|pair| pair[1] - pair[0]));
}

fn run_lengths(items: &[i32], out: &mut Vec<i32>) {
    out.extend(items.chunk_by(|a, b| a == b).map(|run| run.len() as i32));
}

fn distinct(items: &[i32], out: &mut Vec<i32>) {
    out.extend(ascending(items).chunk_by(|a, b| a == b).map(|run| run[0]));
}

fn placed(items: &[i32]) -> impl Iterator<Item = (i32, i32)> {
    (0..).zip(items.iter().copied())
}

/// Where a slice's end falls, as in Python.
fn cut(items: &[i32], end: i32) -> usize {
    let length = items.len() as i32;
    if end < 0 { length + end } else { end }.clamp(0, length) as usize
}

/// The cheap ones are what a contest programmer tries first.
#[rustfmt::skip]
pub(super) const VIEWS: &[View] = &[
    view(2, "<0>[1::2]", "every other item of {0} from the second", |a, _, out| out.extend(a.iter().skip(1).step_by(2))).shortening(),
    view(2, "<0>[::2]", "every other item of {0} from the first", |a, _, out| out.extend(a.iter().step_by(2))),
    view(2, "<0>[::-2]", "every other item of {0} from the last", |a, _, out| out.extend(a.iter().rev().step_by(2))),
    view(2, "<0>[1:]", "{0} without its first item", |a, _, out| out.extend(a.iter().skip(1))).shortening(),
    view(2, "<0>[:-1]", "{0} without its last item", |a, _, out| out.extend(&a[..cut(a, -1)])).shortening(),
    view(2, "reversed({*})", "{0} read backwards", |a, _, out| out.extend(a.iter().rev())),
    view(2, "sorted({*})", "{0} in ascending order", |a, _, out| out.extend(ascending(a))),
    view(2, "sorted({*})[::-1]", "{0} in descending order", |a, _, out| out.extend(ascending(a).iter().rev())),
    view(2, "sorted(distinct({*}))", "the distinct items of {0} in ascending order", |a, _, out| distinct(a, out)),
    view(2, "[$x % 2 for $x in {0}]", "the parities of {0}", |a, _, out| out.extend(a.iter().map(|x| x & 1))),
    view(2, "[$x for $x in {0} if $x > 0]", "the positive items of {0}", |a, _, out| out.extend(a.iter().filter(|x| **x > 0))).shortening(),
    view(2, "multiplicities({*})", "the multiplicities of the items of {0}", |a, _, out| run_lengths(&ascending(a), out)),
    view(2, "run_lengths({*})", "the lengths of the runs of equal items in {0}", |a, _, out| run_lengths(a, out)),
    view(2, "gaps({*})", "the gaps between neighbours in {0}", |a, _, out| gaps(a, None, out)).shortening(),
    view(2, "gaps([0] + {0})", "the gaps in {0}, counted from 0", |a, _, out| gaps(a, Some(0), out)),
    view(2, "[$x - $i for $i, $x in enumerate({0})]", "the items of {0} less their places", |a, _, out| out.extend(placed(a).map(|(i, x)| x - i))),
    view(2, "[$x - 1 for $x in {0}]", "the items of {0} less 1", |a, _, out| out.extend(a.iter().map(|x| x - 1))),
    view(2, "stretches({0}, {1})", "the lengths of the stretches of {1} in {0}", |a, c, out| out.extend(a.split(|x| *x != c).map(|it| it.len() as i32).filter(|it| *it > 0))).shortening().of(Operand::Value),
    view(2, "[$x % <1> for $x in {0}]", "the items of {0} modulo {1}", |a, m, out| out.extend(a.iter().map(|x| x.rem_euclid(m)))).of(Operand::Modulus),
    view(3, "[$x // <1> for $x in {0}]", "the items of {0} divided by {1}", |a, m, out| out.extend(a.iter().map(|x| x.div_euclid(m)))).of(Operand::Modulus),
    view(3, "[$x // 2 for $x in {0}]", "the halves of {0}", |a, _, out| out.extend(a.iter().map(|x| x >> 1))),
    view(3, "[$x > <1> for $x in {0}]", "whether each item of {0} is above {1}", |a, c, out| out.extend(a.iter().map(|x| i32::from(*x > c)))).of(Operand::Value),
    view(3, "[$x == <1> for $x in {0}]", "whether each item of {0} is {1}", |a, c, out| out.extend(a.iter().map(|x| i32::from(*x == c)))).of(Operand::Value),
    view(3, "[$x for $x in {0} if $x % 2 == 1]", "the odd items of {0}", |a, _, out| out.extend(a.iter().filter(|x| **x & 1 == 1))).shortening(),
    view(3, "[$x for $x in {0} if $x % 2 == 0]", "the even items of {0}", |a, _, out| out.extend(a.iter().filter(|x| **x & 1 == 0))).shortening(),
    view(3, "[$x for $x in {0} if $x > 1]", "the items of {0} above 1", |a, _, out| out.extend(a.iter().filter(|x| **x > 1))).shortening(),
    view(3, "[$i for $i, $x in enumerate({0}) if $x == <1>]", "the places of {1} in {0}", |a, c, out| out.extend(placed(a).filter(|it| it.1 == c).map(|it| it.0))).shortening().of(Operand::Value),
    view(3, "[$i for $i, $x in enumerate({0}) if $x % 2 == 1]", "the places of the odd items of {0}", |a, _, out| out.extend(placed(a).filter(|it| it.1 & 1 == 1).map(|it| it.0))).shortening(),
    view(3, "[$i + 1 for $i, $x in enumerate({0}) if $x % 2 == 1]", "the places, from 1, of the odd items of {0}", |a, _, out| out.extend(placed(a).filter(|it| it.1 & 1 == 1).map(|it| it.0 + 1))).shortening(),
    view(3, "[$i * $x for $i, $x in enumerate({0})]", "the items of {0} times their places", |a, _, out| out.extend(placed(a).map(|(i, x)| i.wrapping_mul(x)))),
    view(3, "[$x + $i for $i, $x in enumerate({0})]", "the items of {0} plus their places", |a, _, out| out.extend(placed(a).map(|(i, x)| x + i))),
    view(3, "[abs($x) for $x in {0}]", "the sizes of {0}", |a, _, out| out.extend(a.iter().map(|x| x.abs()))),
    view(3, "[bit_length($x) for $x in {0}]", "the binary lengths of {0}", |a, _, out| out.extend(a.iter().map(|x| (32 - x.abs().leading_zeros()) as i32))),
    view(3, "[popcount($x) for $x in {0}]", "the counts of ones in binary of {0}", |a, _, out| out.extend(a.iter().map(|x| x.abs().count_ones() as i32))),
    view(3, "prefix_sums({*})", "the prefix sums of {0}", |a, _, out| out.extend(a.iter().scan(0, |sum, x| { *sum += x; Some(*sum) }))),
    view(3, "bit_counts({*})", "the counts of items of {0} that have each bit", |a, _, out| {
        let bits = 32 - a.iter().fold(0, |all, x| all | x).leading_zeros();
        // The language takes no negative item here, so give what no law would use.
        out.extend((0..bits.min(20)).map(|bit| if bits == 32 { i32::MAX } else { a.iter().map(|x| x >> bit & 1).sum() }));
    }).shortening(),
    view(3, "[$x + $y for $x, $y in zip({0}, <0>[1:])]", "the sums of neighbours in {0}", |a, _, out| out.extend(a.windows(2).map(|it| it[0] + it[1]))).shortening(),
    view(3, "[min($x, $y) for $x, $y in zip({0}, <0>[1:])]", "the lesser of each two neighbours in {0}", |a, _, out| out.extend(a.windows(2).map(|it| it[0].min(it[1])))).shortening(),
    view(3, "[max($x, $y) for $x, $y in zip({0}, <0>[1:])]", "the greater of each two neighbours in {0}", |a, _, out| out.extend(a.windows(2).map(|it| it[0].max(it[1])))).shortening(),
    view(3, "[$x - $y for $x, $y in zip({0}, reversed({0}))]", "the items of {0} less their mirror images", |a, _, out| out.extend(a.iter().zip(a.iter().rev()).map(|(x, y)| x - y))),
    view(3, "[$y - $x for $x, $y in zip({0}, <0>[len({0}) // 2:])]", "the differences of items half a list apart in {0}", |a, _, out| out.extend(a.iter().zip(&a[a.len() / 2..]).map(|(x, y)| y - x))),
    view(3, "<0>[:len({0}) // 2]", "the first half of {0}", |a, _, out| out.extend(&a[..a.len() / 2])).shortening(),
    view(3, "<0>[len({0}) // 2:]", "the second half of {0}", |a, _, out| out.extend(&a[a.len() / 2..])),
    view(3, "<0>[1:-1]", "the inner items of {0}", |a, _, out| out.extend(a[..cut(a, -1)].iter().skip(1))).shortening(),
    view(3, "<0>[:{1}]", "the first {1} items of {0}", |a, k, out| out.extend(&a[..cut(a, k)])).shortening().of(Operand::Variable),
    view(3, "<0>[{1}:]", "{0} without its first {1} items", |a, k, out| out.extend(&a[cut(a, k)..])).shortening().of(Operand::Variable),
];

/// A list that is made from two, item by item.
pub(super) type Pairing = (Notation, fn(i32, i32) -> i32);

#[rustfmt::skip]
pub(super) const PAIRINGS: &[Pairing] = &[
    (notation("[$x - $y for $x, $y in zip({0}, {1})]", "the differences of {0} and {1}", Comprehension), |x, y| x - y),
    (notation("[$x + $y for $x, $y in zip({0}, {1})]", "the sums of {0} and {1}", Comprehension), |x, y| x + y),
    (notation("[abs($x - $y) for $x, $y in zip({0}, {1})]", "the distances between {0} and {1}", Comprehension), |x, y| (x - y).abs()),
    (notation("[min($x, $y) for $x, $y in zip({0}, {1})]", "the lesser items of {0} and {1}", Comprehension), i32::min),
    (notation("[max($x, $y) for $x, $y in zip({0}, {1})]", "the greater items of {0} and {1}", Comprehension), i32::max),
];
