//! Whether rules depend on a number only through its residue.
//!
//! Each expression gets a period and a rise: moving the number on by the period, with every loop
//! variable moving as its range does, adds the rise. Tests and choices must not rise at all, unless
//! interval arithmetic decides them on the whole stretch in question.

use num_integer::Integer;

use crate::lower::algebra::minus;
use crate::lower::{Form, GeneralForm, Interval, Scope, Stage};
use crate::typed::{Expr, Node, Op, Slot};
use grundy_base::budget::Meter;
use grundy_base::int::Int;

/// No table could hold two rounds of a longer period.
const MAX_PERIOD: u64 = 1 << 34;

#[derive(Clone)]
struct Drift {
    period: u64,
    rise: Int,
}

impl Drift {
    const STILL: Drift = Drift { period: 1, rise: Int::ZERO };

    fn periodic(period: u64) -> Drift {
        Drift { period, rise: Int::ZERO }
    }

    /// The common period, and both rises over it.
    fn align(&self, other: &Drift) -> Option<(u64, Int, Int)> {
        let period = lcm(self.period, other.period)?;
        Some((
            period,
            &self.rise * Int::from(period / self.period),
            &other.rise * Int::from(period / other.period),
        ))
    }

    /// The drift of both, if they keep their distance.
    fn parallel(&self, other: &Drift) -> Option<Drift> {
        self.align(other).filter(|(_, a, b)| a == b).map(|(period, rise, _)| Drift { period, rise })
    }

    /// The least multiple of the period over which the rise is a multiple of `modulus`.
    fn period_modulo(&self, modulus: &Int) -> Option<u64> {
        (modulus.bits().min(self.rise.bits()) <= MAX_BITS).then_some(())?;
        let rounds = modulus.abs().div_floor(&modulus.gcd(&self.rise));
        (rounds * Int::from(self.period)).to_u64().filter(|&period| period <= MAX_PERIOD)
    }
}

/// Common divisors of longer numbers are too slow to find where no meter can stop them.
const MAX_BITS: u64 = 1 << 12;

fn lcm(a: u64, b: u64) -> Option<u64> {
    (a / a.gcd(&b)).checked_mul(b).filter(|&period| period <= MAX_PERIOD)
}

struct DriftAnalysis<'m> {
    scope: Scope<'m>,
    drifts: Vec<Drift>,
}

/// A modulus L such that, within `heaps`, adding L to the number `axis` adds L to that number of
/// every option, and changes nothing else.
pub fn residue_modulus(form: &Form, axis: Slot, heaps: &Scope) -> Option<u64> {
    modulus_and_gains(form, axis, heaps).map(|(modulus, _)| modulus)
}

/// How a scoring game on one number repeats, from some heap on.
pub struct ScoreRhythm {
    /// Adding this to a heap adds it to each option. It changes nothing else but the points below.
    pub modulus: u64,
    /// No move removes more.
    pub width: Int,
    /// What it adds to every gain of each rule.
    pub gains: Vec<Int>,
    /// What it adds to the score at the end of play, for each player to move.
    pub scores: Vec<Int>,
}

impl ScoreRhythm {
    /// For the heaps from `first` on, if no move there splits a heap or removes without bound.
    pub fn of(game: &GeneralForm, first: &Int, meter: &Meter) -> Option<ScoreRhythm> {
        let form = &*game.moves;
        form.program.fields.is_one_number().then_some(())?;
        let mut heaps = form.all_heaps(meter);
        heaps.set(0, Interval::at_least(first.clone()));
        let mut width = Int::ONE;
        for (rule, scope) in form.rules.iter().filter_map(|rule| Some((rule, rule.scope(&heaps)?)))
        {
            if !rule.parts()?.is_empty() {
                let removal = minus(Expr::var(0), rule.single()?[0].clone());
                width = width.max(super::greatest(&removal, rule, &scope)?);
            }
        }
        let (mut modulus, gains) = modulus_and_gains(form, 0, &heaps)?;
        let mut drifts = vec![Drift::STILL; form.library.slots];
        drifts[0].rise = Int::ONE;
        let analysis = DriftAnalysis { scope: heaps, drifts };
        let conditions = game.endings.iter().flatten().map(|ending| &ending.condition);
        for expr in conditions.chain(&game.turn) {
            modulus = lcm(modulus, analysis.period(expr)?)?;
        }
        let scores =
            game.scores.iter().map(|score| analysis.drift(score)).collect::<Option<Vec<_>>>()?;
        for drift in gains.iter().chain(&scores) {
            modulus = lcm(modulus, drift.period)?;
        }
        let rises = |drifts: Vec<Drift>| {
            drifts.into_iter().map(|it| it.rise * Int::from(modulus / it.period)).collect()
        };
        Some(ScoreRhythm { modulus, width, gains: rises(gains), scores: rises(scores) })
    }
}

/// The [`residue_modulus`], and the drift of each rule's gain.
fn modulus_and_gains(form: &Form, axis: Slot, heaps: &Scope) -> Option<(u64, Vec<Drift>)> {
    let mut gains = vec![Drift::STILL; form.rules.len()];
    let mut drifts = vec![Drift::STILL; form.library.slots];
    drifts[axis].rise = Int::ONE;
    let mut analysis = DriftAnalysis { scope: heaps.clone(), drifts };
    let mut modulus = analysis.period(&form.require)?;
    for ending in &form.endings {
        modulus = lcm(modulus, analysis.period(&ending.condition)?)?;
    }
    for (rule, gain) in
        form.rules.iter().zip(&mut gains).filter(|(rule, _)| rule.scope(heaps).is_some())
    {
        analysis.scope = heaps.clone();
        for stage in &rule.stages {
            let period = match stage {
                Stage::Range(range) if range.divides.is_none() => {
                    analysis.drifts[range.slot] =
                        analysis.drift(&range.low)?.parallel(&analysis.drift(&range.high)?)?;
                    analysis.drifts[range.slot].period
                }
                Stage::Range(range) => {
                    let ends = lcm(analysis.period(&range.low)?, analysis.period(&range.high)?)?;
                    let mut inside = DriftAnalysis {
                        scope: analysis.scope.clone(),
                        drifts: analysis.drifts.clone(),
                    };
                    inside.scope.enter(stage);
                    let of = range.divides.as_ref()?;
                    lcm(
                        ends,
                        analysis
                            .period(of)
                            .or_else(|| inside.period_modulo_any(of, &Expr::var(range.slot)))?,
                    )?
                }
                Stage::If(condition) => analysis.period(condition)?,
                Stage::Each(clause) => analysis.period(clause.expr())?,
            };
            modulus = lcm(modulus, period)?;
            analysis.scope.enter(stage);
        }
        for part in rule.parts()? {
            for (place, number) in part.numbers.iter().enumerate() {
                let expected = Drift { period: 1, rise: Int::from_bool(place == axis) };
                modulus = lcm(modulus, analysis.drift(number)?.parallel(&expected)?.period)?;
            }
        }
        if let Some(points) = &rule.gain {
            *gain = analysis.drift(points)?;
        }
    }
    Some((modulus, gains))
}

/// A period of an expression in one of its variables, within a scope of this many slots.
pub fn period_of(expr: &Expr, slot: Slot, scope: &Scope, slots: usize) -> Option<u64> {
    let mut drifts = vec![Drift::STILL; slots];
    drifts[slot].rise = Int::ONE;
    DriftAnalysis { scope: scope.clone(), drifts }.period(expr)
}

impl DriftAnalysis<'_> {
    fn period(&self, expr: &Expr) -> Option<u64> {
        self.drift(expr).filter(|drift| drift.rise.is_zero()).map(|drift| drift.period)
    }

    fn common_period(&self, expr: &Expr, period: impl Fn(&Expr) -> Option<u64>) -> Option<u64> {
        expr.children().try_fold(1, |all, child| lcm(all, period(child)?))
    }

    fn drift(&self, expr: &Expr) -> Option<Drift> {
        self.scope.meter.tick(60).ok()?;
        let particular = match &expr.node {
            Node::Var(slot) => return Some(self.drifts[*slot].clone()),
            _ if self.scope.enclose(expr).as_point().is_some() => return Some(Drift::STILL),
            Node::Op(op, arguments) => self.operation(*op, arguments),
            Node::If(parts) => match self.scope.decide(&parts[0]) {
                Some(holds) => self.drift(&parts[if holds { 1 } else { 2 }]),
                None => {
                    let branches = self.drift(&parts[1])?.parallel(&self.drift(&parts[2])?)?;
                    branches
                        .align(&Drift::periodic(self.period(&parts[0])?))
                        .map(|(period, rise, _)| Drift { period, rise })
                }
            },
            // A bisection shares its loop's slot, whose drift is not known yet.
            Node::Last(..) => {
                return expr
                    .free_slots()
                    .iter()
                    .try_fold(1, |all, &slot| lcm(all, self.period(&Expr::var(slot))?))
                    .map(Drift::periodic);
            }
            _ => None,
        };
        particular
            .or_else(|| self.common_period(expr, |child| self.period(child)).map(Drift::periodic))
    }

    fn operation(&self, op: Op, arguments: &[Expr]) -> Option<Drift> {
        let a = &arguments[0];
        let b = arguments.get(1).unwrap_or(a);
        let constant = |expr: &Expr| self.scope.enclose(expr).as_point().cloned();
        let scaled = |expr: &Expr, factor: Int| {
            self.drift(expr).map(|drift| Drift { rise: drift.rise * factor, ..drift })
        };
        match op {
            Op::Add | Op::Sub => {
                let (period, a, b) = self.drift(a)?.align(&self.drift(b)?)?;
                Some(Drift { period, rise: if op == Op::Add { a + b } else { a - b } })
            }
            Op::Mul => {
                constant(a).map_or_else(|| scaled(a, constant(b)?), |factor| scaled(b, factor))
            }
            Op::Div => {
                let (drift, divisor) =
                    (self.drift(a)?, constant(b).filter(|divisor| !divisor.is_zero())?);
                let period = drift.period_modulo(&divisor)?;
                Some(Drift {
                    period,
                    rise: (drift.rise * Int::from(period / drift.period)).div_floor(&divisor),
                })
            }
            Op::Mod => self.period_modulo_any(a, b).map(Drift::periodic),
            Op::Gcd => self
                .period_modulo_any(a, b)
                .or_else(|| self.period_modulo_any(b, a))
                .map(Drift::periodic),
            Op::PowerMod => {
                lcm(self.period_modulo_any(a, &arguments[2])?, self.period(b)?).map(Drift::periodic)
            }
            Op::BitAnd => {
                let (masked, mask) =
                    constant(b).map(|mask| (a, mask)).or_else(|| Some((b, constant(a)?)))?;
                self.period_modulo(masked, &Int::ONE.shl(mask.bits()))
                    .filter(|_| !mask.is_negative())
                    .map(Drift::periodic)
            }
            Op::Le | Op::Lt | Op::Eq | Op::Ne => {
                self.drift(a)?.parallel(&self.drift(b)?).map(|both| Drift::periodic(both.period))
            }
            Op::Min | Op::Max if self.scope.proves_at_most(a, b) => {
                self.drift(if op == Op::Min { a } else { b })
            }
            Op::Min | Op::Max if self.scope.proves_at_most(b, a) => {
                self.drift(if op == Op::Min { b } else { a })
            }
            Op::Min | Op::Max => self.drift(a)?.parallel(&self.drift(b)?),
            Op::Abs if self.scope.enclose(a).all_at_least(0) => self.drift(a),
            Op::Abs if self.scope.enclose(a).all_at_most(0) => scaled(a, Int::from(-1)),
            _ => None,
        }
    }

    /// A period of both `modulus` and `expr % modulus`, whichever of its few values the modulus has.
    fn period_modulo_any(&self, expr: &Expr, modulus: &Expr) -> Option<u64> {
        let range = self.scope.enclose(modulus);
        let (low, high) = range.ends().filter(|_| range.truth() == Some(true))?;
        let width =
            (high - low).to_i64().filter(|&width| width < 32 && range.bits() <= MAX_BITS)?;
        let all = (0..=width).fold(Int::ONE, |all, offset| all.lcm(&(low + offset)));
        lcm(self.period(modulus)?, self.period_modulo(expr, &all)?)
    }

    fn period_modulo(&self, expr: &Expr, modulus: &Int) -> Option<u64> {
        let of_parts = || self.common_period(expr, |child| self.period_modulo(child, modulus));
        match &expr.node {
            _ if let Some(drift) = self.drift(expr) => drift.period_modulo(modulus),
            Node::Op(Op::Add | Op::Sub | Op::Mul, _) => of_parts(),
            Node::Op(Op::Xor | Op::BitAnd | Op::BitOr, _) if modulus.popcount() == 1 => of_parts(),
            Node::Op(Op::Pow, both) => {
                lcm(self.period_modulo(&both[0], modulus)?, self.period(&both[1])?)
            }
            Node::Op(Op::Div, both) => self.period_modulo(
                &both[0],
                &(modulus * both[1].as_int().filter(|divisor| divisor.is_positive())?),
            ),
            _ => None,
        }
    }
}
