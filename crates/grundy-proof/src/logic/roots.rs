//! Square roots of multiples of squares, such as `isqrt(5 * n**2)`, in the numeration that suits them.

use super::{Logic, not_linear};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::algebra::{Linear, apply, at_most, not, times};
use grundy_rules::typed::{Expr, Op};
use grundy_theory::automata::{Affine, Automaton, Numeration, Surd};

/// The numerations that are tried have at most this digit.
const MAX_METAL: u8 = 5;

/// `factor * base**2 + constant`.
struct Quadratic {
    factor: Int,
    base: Expr,
    constant: Int,
}

fn squared(term: &Expr) -> Option<&Expr> {
    term.as_op(Op::Pow).filter(|both| both[1] == Expr::int(2)).map(|both| &both[0])
}

fn quadratic(expr: &Expr) -> Option<Quadratic> {
    let Linear { terms, constant } = Linear::of(expr);
    let [(term, factor)] = &terms[..] else { return None };
    let base = squared(term)?.clone();
    factor.is_positive().then(|| Quadratic { factor: factor.clone(), base, constant })
}

/// For a term that is `isqrt(square * base**2) // divisor`: the square, the base and the divisor.
fn root_of_square(term: &Expr) -> Option<(Int, Expr, Int)> {
    let [of, degree] = term.as_op(Op::Root)? else { return None };
    let (of, divisor) = match of.as_op(Op::Div) {
        Some([of, divisor]) => (of, divisor.as_int().filter(|it| it.is_positive())?.clone()),
        _ => (of, Int::ONE),
    };
    let found = quadratic(of).filter(|it| it.constant.is_zero() && *degree == Expr::int(2))?;
    Some((found.factor * &divisor, found.base, divisor))
}

/// Restates `0 <= margin` by a root, where the margin is a difference of two multiples of squares.
pub(super) fn compared_squares(margin: &Linear) -> Option<Expr> {
    let [(a, a_factor), (b, b_factor)] = &margin.terms[..] else { return None };
    let (mut added, mut taken) = ((squared(a)?, a_factor.abs()), (squared(b)?, b_factor.abs()));
    if a_factor.is_negative() {
        (added, taken) = (taken, added);
    }
    let is_at_most = |(small, factor): &(&Expr, Int), (large, other): &(&Expr, Int)| {
        let square = times(apply(Op::Pow, [(*large).clone(), Expr::int(2)]), factor * other);
        let size = times(apply(Op::Abs, [(*small).clone()]), factor.clone());
        at_most(size, Expr::op(Op::Root, [square, Expr::int(2)]))
    };
    match margin.constant.to_i64().filter(|_| a_factor.is_negative() != b_factor.is_negative())? {
        0 => Some(is_at_most(&taken, &added)),
        -1 => Some(not(is_at_most(&added, &taken))),
        _ => None,
    }
}

/// The numerations in which every square root of an expression is automatic; `None` if it has none
/// that is irrational.
pub fn numerations_for(expr: &Expr) -> Option<Vec<Numeration>> {
    fn collect(expr: &Expr, squares: &mut Vec<Int>) {
        expr.any(&mut |expr| {
            squares.extend(root_of_square(expr).map(|(square, ..)| square));
            let tested = expr.as_op(Op::IsSquare).and_then(|of| quadratic(&of[0]));
            squares.extend(tested.map(|it| it.factor));
            let margin = expr.as_op(Op::Le).map(|both| Linear::difference(&both[1], &both[0]));
            margin.as_ref().and_then(compared_squares).inspect(|it| collect(it, squares));
            false
        });
    }
    let mut squares = vec![];
    collect(expr, &mut squares);
    squares.retain(|square| square.root(2).pow(2) != *square);
    let suits = |it: &Numeration| squares.iter().all(|square| Surd::of(square, *it).is_some());
    let all = (1..=MAX_METAL).map(Numeration::Metallic);
    (!squares.is_empty()).then(|| all.filter(suits).collect())
}

impl Logic<'_, '_> {
    pub(super) fn is_root(term: &Expr) -> bool {
        root_of_square(term).is_some()
    }

    /// Where `value` is a root of a multiple of a square.
    pub(super) fn root(&mut self, term: &Expr, value: &Affine) -> Fallible<Automaton> {
        let Some((square, base, mut divisor)) = root_of_square(term) else { return not_linear() };
        let (algebra, size) = (self.algebra, self.term(&apply(Op::Abs, [base]))?);
        let whole = square.root(2);
        let dividend = if &whole * &whole == square {
            Affine::default().plus(&size, whole)
        } else {
            let Some(Surd { metal, times, over }) = Surd::of(&square, algebra.numeration) else {
                return not_linear();
            };
            // √(m² + 4) is 2 α - m, and half of that is quicker where it will do.
            let halves = u64::from(metal % 2 == 0 && !over.is_odd());
            let multiple = Affine::default().plus(&size, (&times * 2).shr(halves));
            let tracks = [self.on_track(multiple)?, self.track()];
            self.definitions.push(algebra.rename(&algebra.beatty()?, |track| tracks[track])?);
            divisor = divisor * over.shr(halves);
            Affine::track(tracks[1]).plus(&size, -(times * i64::from(metal)).shr(halves))
        };
        let remainder = dividend.plus(value, -&divisor);
        let room = Affine::constant(divisor - 1).minus(&remainder);
        algebra.and(&algebra.natural(&remainder)?, &algebra.natural(&room)?)
    }

    pub(super) fn is_pell_equation(&self, of: &Expr) -> bool {
        quadratic(of).is_some_and(|it| Surd::of(&it.factor, self.algebra.numeration).is_some())
    }

    /// Where a multiple of a square, plus a constant, is a square.
    pub(super) fn is_square(&mut self, of: &Expr) -> Fallible<Automaton> {
        let Some(Quadratic { factor, base, constant }) = quadratic(of) else { return not_linear() };
        self.closed(|logic| {
            let size = logic.term(&apply(Op::Abs, [base]))?;
            let track = logic.on_track(size)?;
            logic.algebra.pell_solutions(track, &factor, &constant)
        })
    }
}
