//! Square roots in a metallic numeration, whose place values grow by α = (m + √(m² + 4)) / 2.
//!
//! Appending a 0 to a number's digits multiplies it by α, up to an error. Each place value U(j) adds
//! α U(j) - U(j + 1) to that error. Those terms alternate in sign and shrink by α, and the rule on
//! full digits keeps their sum between -1/α and 1 - 1/α. Since α = m + 1/α, it follows that
//!
//! ```text
//! floor((n + 1) α) = (n with a 0 appended) + m
//! ```

use super::{Affine, Algebra, Automaton, Numeration, Track, too_large};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};

/// The most solutions of a Pell equation that are tried as the first of their kind.
const MAX_TRIED: u64 = 200_000;
/// The highest power of α that is tried as a unit, and the most steps before a solution must end in zeros.
const MAX_STEPS: usize = 48;

/// A number x √D, where √D is `times / over` of √(m² + 4).
#[derive(Clone, Debug)]
pub struct Surd {
    pub metal: u8,
    pub times: Int,
    pub over: Int,
}

impl Surd {
    /// The square root of a positive number in terms of a numeration's α, if it lies in α's field.
    pub fn of(square: &Int, numeration: Numeration) -> Option<Surd> {
        let Numeration::Metallic(metal) = numeration else { return None };
        let discriminant = Int::from(i64::from(metal).pow(2) + 4);
        let product = Some(square * &discriminant).filter(Int::is_positive)?;
        let root = Some(product.root(2)).filter(|root| root * root == product)?;
        let common = root.gcd(&discriminant);
        Some(Surd { metal, times: root.div_floor(&common), over: discriminant.div_floor(&common) })
    }

    /// The least even power of α that is p + q √D in whole numbers: its exponent, p and q.
    fn unit(&self) -> Option<(usize, Int, Int)> {
        // Each power is (a + b √(m² + 4)) / 2.
        let metal = i64::from(self.metal);
        let next = |(a, b): &(Int, Int)| {
            Some(((a * metal + b * (metal * metal + 4)).shr(1), (a + b * metal).shr(1)))
        };
        let powers = std::iter::successors(Some((Int::from(2), Int::ZERO)), next);
        powers.enumerate().take(MAX_STEPS).skip(2).step_by(2).find_map(|(exponent, (a, b))| {
            let (above, below) = (b * &self.over, &self.times * 2);
            (!a.is_odd() && above.mod_floor(&below).is_zero())
                .then(|| (exponent, a.shr(1), above.div_floor(&below)))
        })
    }
}

impl Algebra<'_> {
    /// The pairs of n, on track 0, and floor(n α), on track 1.
    pub fn beatty(self) -> Fallible<Automaton> {
        let Numeration::Metallic(metal) = self.numeration else {
            return decline(
                "multiples of a square root are automatic only in a metallic numeration",
            );
        };
        let radix = self.numeration.radix();
        // The state is the second number's last digit, which the first must show next.
        let step = |state: &Option<usize>, symbol: usize| {
            state.filter(|&owed| owed == symbol % radix).map(|_| symbol / radix)
        };
        let appended =
            self.explore(vec![2, 3], Some(0), step, |state| (*state == Some(0)).into())?;
        let [number, product, before, longer] = [0, 1, 2, 3].map(Affine::track);
        let sets = vec![
            self.restricted(appended)?,
            self.zero(&before.shifted(1).minus(&number))?,
            self.zero(&longer.shifted(i64::from(metal)).minus(&product))?,
        ];
        let origin = self.finite(&[0, 1], &[vec![Int::ZERO; 2]])?;
        self.or(&origin, &self.exists(sets, |track| track < 2)?)
    }

    /// The natural numbers x for which `factor` x² + `constant` is a square, where `constant` is not 0.
    ///
    /// Multiplying y + x √D by a unit p + q √D gives another solution, and every solution comes in that
    /// way from one with x at most (p + 1) √|constant|. Along such a chain x obeys the recurrence that
    /// a number does when the unit's exponent of zeros is appended again and again. So once one step
    /// of a chain appends those zeros, every later one does.
    pub fn pell_solutions(self, track: Track, factor: &Int, constant: &Int) -> Fallible<Automaton> {
        let unit = Surd::of(factor, self.numeration).and_then(|surd| surd.unit());
        let Some((zeros, p, q)) = unit.filter(|_| !constant.is_zero()) else {
            return decline("the squares are not automatic in this numeration");
        };
        let last = ((constant.abs().root(2) + 1) * (&p + 1)).saturating_u64();
        if last > MAX_TRIED {
            return too_large();
        }
        let (mut early, mut all) = (vec![], self.constant(0));
        for mut x in (0..=last).map(Int::from) {
            self.meter.tick(100)?;
            let square = Some(factor * &x * &x + constant).filter(|it| !it.is_negative());
            let Some(mut y) = square.and_then(|it| Some(it.root(2)).filter(|y| y * y == it)) else {
                continue;
            };
            for step in 0.. {
                let (next, digits) = (&p * &x + &q * &y, self.numeration.digits(&x));
                let padded = std::iter::repeat_n(0, zeros).chain(digits.iter().copied());
                if self.numeration.value(padded) == next {
                    all = self.or(&all, &self.padded(track, &digits, zeros)?)?;
                    break;
                }
                if step == MAX_STEPS {
                    return too_large();
                }
                early.push(vec![x.clone()]);
                (y, x) = (&p * &y + &q * factor * &x, next);
            }
        }
        self.or(&all, &self.finite(&[track], &early)?)
    }

    /// A positive number, whose digits come least significant first, with any multiple of so many zeros appended.
    fn padded(self, track: Track, digits: &[u8], zeros: usize) -> Fallible<Automaton> {
        let length = digits.len();
        let step = |state: &Option<usize>, digit: usize| match (*state)? {
            0 if digit == 0 => Some(0),
            read if read < length => {
                (usize::from(digits[length - 1 - read]) == digit).then_some(read + 1)
            }
            read => (digit == 0).then_some(length + (read - length + 1) % zeros),
        };
        self.explore(vec![track], Some(0), step, |state| (*state == Some(length)).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use grundy_base::budget::{Budget, Meter};

    #[test]
    fn multiples_of_a_metallic_mean_are_exact() {
        let (meter, mut random) = (Meter::new(&Budget::default()), fastrand::Rng::with_seed(1));
        for metal in 1..=5u8 {
            let algebra = Algebra { numeration: Numeration::Metallic(metal), meter: &meter };
            let (pairs, metal) = (algebra.beatty().unwrap(), i64::from(metal));
            for n in (0..500).chain((0..500).map(|_| random.i64(0..1 << 60))).map(Int::from) {
                let floor = ((&n * &n * (metal * metal + 4)).root(2) + &n * metal).shr(1);
                let accepts = |product: Int| pairs.output(&[n.clone(), product]) == 1;
                assert!(accepts(floor.clone()) && !accepts(&floor + 1), "{metal}, {n}");
                assert!(floor.is_zero() || !accepts(floor - 1), "{metal}, {n}");
            }
        }
    }

    #[test]
    fn the_solutions_of_a_pell_equation_are_exact() {
        let meter = Meter::new(&Budget::default());
        let mut decided = 0;
        for (metal, factor) in [(1, 5), (1, 20), (4, 5), (2, 2), (2, 8), (3, 13)] {
            let algebra = Algebra { numeration: Numeration::Metallic(metal), meter: &meter };
            for constant in [-11, -4, -1, 1, 4, 7, 9, 44] {
                // The digits of some chains never settle. Those of the units always do.
                let Ok(set) = algebra.pell_solutions(0, &factor.into(), &constant.into()) else {
                    assert!((metal, factor, i64::abs(constant)) != (1, 5, 4));
                    continue;
                };
                decided += 1;
                for x in 0..6000i64 {
                    let square = factor * x * x + constant;
                    let is_square = square >= 0 && square.isqrt().pow(2) == square;
                    assert_eq!(
                        set.output(&[x.into()]) == 1,
                        is_square,
                        "{factor}, {constant}, {x}"
                    );
                }
            }
        }
        assert!(decided >= 24, "{decided}");
    }
}
