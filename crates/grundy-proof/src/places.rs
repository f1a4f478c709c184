//! Terms that count places of digits: `bit_length(x)` in base 2, and `valuation(x, b)` in base b.
//!
//! No automaton can relate x to such a count, which has far fewer digits. It can relate x to the base
//! raised to the count, which is a single 1 at that place. Raising keeps the order, so it decides how
//! two counts compare, and it can stand for a Grundy value wherever values are only compared.

use crate::logic::Logic;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{Linear, apply, at_most};
use grundy_rules::typed::{Expr, Node, Op};
use grundy_theory::automata::{Affine, Algebra, Automaton, Numeration, Track};

/// The largest constant that is added to a count, or that a count is divided by.
const MAX_OFFSET: u64 = 256;
/// A value that is no count may take this many different values.
const FEW_VALUES: i64 = 16;

pub(crate) fn base_of(numeration: Numeration) -> Option<u32> {
    if let Numeration::Base(base) = numeration { Some(base.into()) } else { None }
}

/// Whether the term counts places in this numeration.
pub(crate) fn is_count(term: &Expr, numeration: Numeration) -> bool {
    match (&term.node, base_of(numeration)) {
        (Node::Op(Op::BitLength, _), Some(2)) => true,
        (Node::Op(Op::Valuation, both), Some(base)) => both[1] == Expr::int(i64::from(base)),
        _ => false,
    }
}

/// Whether a count of places is what the expression gives, in some of its cases.
pub(crate) fn gives_count(expr: &Expr, numeration: Numeration) -> bool {
    match &expr.node {
        Node::If(parts) => parts[1..].iter().any(|it| gives_count(it, numeration)),
        Node::Op(Op::Min | Op::Max | Op::Add | Op::Sub, both) => {
            both.iter().any(|it| gives_count(it, numeration))
        }
        _ => is_count(expr, numeration),
    }
}

/// An automaton on `tracks` in a base, from its step on a state and one digit of each track.
fn machine(
    algebra: Algebra,
    tracks: &[Track],
    outputs: &[u32],
    step: impl Fn(u32, u32, u32) -> u32,
) -> Fallible<Automaton> {
    let Some(base) = base_of(algebra.numeration) else {
        return decline("places are counted only in a base");
    };
    let row = |state: u32| {
        let symbols = 0..base.pow(tracks.len() as u32);
        symbols.map(|symbol| step(state, symbol % base, symbol / base)).collect()
    };
    let rows: Vec<Vec<u32>> = (0..outputs.len() as u32).map(row).collect();
    match algebra.import(tracks.len(), &rows, outputs)? {
        Some(automaton) => algebra.rename(&automaton, |track| tracks[track]),
        None => decline("an automaton does not ignore leading zeros"),
    }
}

/// Where a sum is a power of the base.
pub(crate) fn is_power(logic: &mut Logic, sum: Affine) -> Fallible<Automaton> {
    logic.closed(|logic| {
        let track = logic.on_track(sum)?;
        machine(logic.algebra, &[track], &[0, 1, 0], |state, digit, _| (state + digit).min(2))
    })
}

fn magnitude(logic: &mut Logic, of: &Expr) -> Fallible<Track> {
    let term = logic.term(&apply(Op::Abs, [of.clone()]))?;
    logic.on_track(term)
}

/// The base raised to a count of places.
fn raise(logic: &mut Logic, count: &Expr) -> Fallible<Affine> {
    const DEAD: u32 = 3;
    let Node::Op(op, arguments) = &count.node else { return decline("a term is no count") };
    let tracks = [magnitude(logic, &arguments[0])?, logic.track()];
    let definition = if *op == Op::BitLength {
        // The power's 1 comes just before the number's first.
        machine(logic.algebra, &tracks, &[0, 1, 1, 0], |state, digit, power| {
            match (state, digit, power) {
                (0, 0, _) => power,
                (1, 1, 0) | (2, _, 0) => 2,
                _ => DEAD,
            }
        })
    } else {
        // The power's 1 is at the number's last digit that is not 0. State 4 is for the number 0.
        machine(logic.algebra, &tracks, &[0, 0, 1, 0, 1], |state, digit, power| {
            match (state, digit, power) {
                (0, 0, 0) => 0,
                (0, 0, 1) => 4,
                (0 | 1, _, 0) => 1,
                (0 | 1, 1.., 1) | (2, 0, 0) => 2,
                _ => DEAD,
            }
        })
    }?;
    logic.definitions.push(definition);
    Ok(Affine::track(tracks[1]))
}

/// A sum with the sign of `above * base**offset - below`.
fn balance(above: Affine, offset: &Int, below: Affine, algebra: Algebra) -> Fallible<Affine> {
    let size = offset.abs().to_u64().filter(|&size| size <= MAX_OFFSET);
    let Some((base, size)) = base_of(algebra.numeration).zip(size) else {
        return decline("a count of places is compared with too large a number");
    };
    let factor = Int::from(i64::from(base)).pow(size as u32);
    Ok(match offset.is_negative() {
        true => above.plus(&below, -factor),
        false => Affine::default().plus(&above, factor).minus(&below),
    })
}

/// Whether a sum is a constant, plus at most one count, less at most one other.
pub(crate) fn compares_counts(margin: &Linear, numeration: Numeration) -> bool {
    let is_plain = |(term, factor): &(Expr, Int)| is_count(term, numeration) && factor.abs() == 1;
    margin.constant.abs() < MAX_OFFSET as i64
        && margin.terms.iter().all(is_plain)
        && match &margin.terms[..] {
            [(_, first), (_, second)] => first != second,
            terms => terms.len() == 1,
        }
}

/// Where `margin`, which [`compares_counts`], is 0, at least 0 or above 0, as `op` says.
pub(crate) fn comparison(logic: &mut Logic, op: Op, margin: &Linear) -> Fallible<Automaton> {
    logic.closed(|logic| {
        let [mut above, mut below] = [(); 2].map(|()| Affine::constant(1));
        for (count, factor) in &margin.terms {
            *(if factor.is_positive() { &mut above } else { &mut below }) = raise(logic, count)?;
        }
        let offset = &margin.constant - i64::from(op == Op::Lt);
        let sum = balance(above, &offset, below, logic.algebra)?;
        if op == Op::Eq { logic.algebra.zero(&sum) } else { logic.algebra.natural(&sum) }
    })
}

/// The number and the modulus, if the term is a small residue of a valuation.
fn residue(term: &Expr, numeration: Numeration) -> Option<(&Expr, u32)> {
    let [count, modulus] = term.as_op(Op::Mod)? else { return None };
    let modulus = modulus.as_int()?.to_u64().filter(|it| (1..=MAX_OFFSET).contains(it))?;
    is_count(count, numeration).then_some((&count.as_op(Op::Valuation)?[0], modulus as u32))
}

/// An automaton whose output is the term's value, if that is a small residue of a valuation.
pub(crate) fn counter(logic: &mut Logic, term: &Expr) -> Fallible<Option<Automaton>> {
    let Some((of, modulus)) = residue(term, logic.algebra.numeration) else { return Ok(None) };
    last_zeros(logic, of, modulus, |count| (count + 1) % modulus).map(Some)
}

/// An automaton whose output is the term's value, if that is a valuation of a bounded number.
pub(crate) fn bounded_counter(logic: &mut Logic, term: &Expr) -> Fallible<Option<Automaton>> {
    let Some([of, _]) = term.as_op(Op::Valuation) else { return Ok(None) };
    let range = logic.scope.tight(of);
    if !is_count(term, logic.algebra.numeration)
        || range.ends().is_none()
        || range.bits() >= MAX_OFFSET
    {
        return Ok(None);
    }
    let most = range.bits() as u32;
    last_zeros(logic, of, most + 1, |count| most.min(count + 1)).map(Some)
}

/// Counts the zeros that end a number, where `next` follows a count and all are below `counts`.
fn last_zeros(
    logic: &mut Logic,
    of: &Expr,
    counts: u32,
    next: impl Fn(u32) -> u32,
) -> Fallible<Automaton> {
    let (track, outputs) =
        (magnitude(logic, of)?, Vec::from_iter([0].into_iter().chain(0..counts)));
    let step = |state: u32, digit, _| match (state, digit) {
        (0, 0) => 0,
        (_, 0) => next(state - 1) + 1,
        _ => 1,
    };
    machine(logic.algebra, &[track], &outputs, step)
}

/// Whether the term is a small residue of a valuation, or the base raised to a count.
pub(crate) fn defines(term: &Expr, numeration: Numeration) -> bool {
    let is_base =
        |expr: &Expr| base_of(numeration).is_some_and(|it| *expr == Expr::int(i64::from(it)));
    residue(term, numeration).is_some()
        || term.as_op(Op::Pow).is_some_and(|it| is_base(&it[0]) && is_count(&it[1], numeration))
}

/// Where a term that this module [`defines`] has the value `value`.
pub(crate) fn define(logic: &mut Logic, term: &Expr, value: &Affine) -> Fallible<Automaton> {
    match (counter(logic, term)?, term.as_op(Op::Pow)) {
        (Some(counter), _) => logic.output(&counter, value),
        (_, Some([_, count])) => raised(logic, count, value),
        _ => decline("a term is no power of the base"),
    }
}

/// Where the expression is not negative, and the base raised to it is `power`.
pub(crate) fn raised(logic: &mut Logic, expr: &Expr, power: &Affine) -> Fallible<Automaton> {
    let (algebra, linear) = (logic.algebra, Linear::of(expr));
    let Some(base) = base_of(algebra.numeration) else {
        return decline("places are counted only in a base");
    };
    if let [(term, factor)] = &linear.terms[..]
        && *factor == 1
    {
        let shifted = |it: &Expr| apply(Op::Add, [it.clone(), Expr::int(linear.constant.clone())]);
        let cases = match &term.node {
            _ if is_count(term, algebra.numeration) => {
                return logic.closed(|logic| {
                    let count = raise(logic, term)?;
                    algebra.zero(&balance(count, &linear.constant, power.clone(), algebra)?)
                });
            }
            Node::If(parts) => Some((parts[0].clone(), &parts[1], &parts[2])),
            Node::Op(Op::Min, it) => Some((at_most(it[0].clone(), it[1].clone()), &it[0], &it[1])),
            Node::Op(Op::Max, it) => Some((at_most(it[0].clone(), it[1].clone()), &it[1], &it[0])),
            _ => None,
        };
        if let Some((condition, yes, no)) = cases {
            let holds = logic.condition(&condition)?;
            return algebra.or(
                &algebra.and(&holds, &raised(logic, &shifted(yes), power)?)?,
                &algebra.without(&raised(logic, &shifted(no), power)?, &holds)?,
            );
        }
    }
    let most = logic.scope.tight(expr).high().and_then(Int::to_i64).filter(|&it| it < FEW_VALUES);
    let Some(most) = most else { return decline("a value is neither small nor a count of places") };
    (0..=most).try_fold(algebra.constant(0), |all, value| {
        let is_raised = power.clone().shifted(-Int::from(i64::from(base)).pow(value as u32));
        let there = logic.equal(expr, &Affine::constant(value))?;
        algebra.or(&all, &algebra.and(&there, &algebra.zero(&is_raised)?)?)
    })
}
