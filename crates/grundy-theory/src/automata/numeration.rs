//! Ways of writing numbers as digits, most significant first, in which addition is automatic.
//!
//! Each is given by its largest word `t(0) t(1) t(2) …`, which repeats from some point on. A reader
//! of digits is in phase `q` when the last `q` digits were the start of that word. There a digit
//! below `t(q)` leads to phase 0, `t(q)` leads to the next phase, and a larger one is not allowed.
//!
//! ```text
//! base 10            9 9 9 …      places 1, 10, 100
//! Zeckendorf         1 0 1 0 …    places 1, 2, 3, 5
//! recurrence 2 2     2 1 2 1 …    places 1, 3, 8, 22
//! recurrence 4 -1    3 2 2 2 …    places 1, 4, 15, 56
//! ```
//!
//! The place value `U(j)` is the number of allowed words of `j` digits. A digit `d` with `j` more to
//! come passes over `d U(j)` smaller words, so the allowed words, in their order, are 0, 1, 2 and so
//! on (Dumont and Thomas). That holds for any largest word. Whether sums have finite automata is
//! another matter: they do where the places grow like the powers of a Pisot number.

use std::fmt;

use smallvec::SmallVec;

use grundy_base::int::Int;

pub type Digits = SmallVec<[u8; 96]>;

/// The most phases that a numeration has, and the most terms of its recurrence.
const MAX_ORDER: usize = 6;

/// Place values obey `U(j + 1) = m U(j) + U(j - 1)` in a metallic numeration, where the digit `m`
/// must be followed by 0. Zeckendorf's has `m = 1` and Pell's `m = 2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeration {
    Base(u8),
    Metallic(u8),
    /// Made by [`Numeration::recurrent`].
    Recurrent(LargestWord),
}

/// After its first `order` digits, it goes on as from the digit at `repeats_from`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LargestWord {
    digits: [u8; MAX_ORDER],
    order: u8,
    repeats_from: u8,
}

/// What a prefix is worth, however many digits follow it.
///
/// Its entry for a phase adds up, over the digits, each digit times the number of ways to go on from
/// that phase by as many digits as follow that one. So it is linear, and the entry for phase 0 is
/// the prefix's value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Worth(pub(super) [i64; MAX_ORDER]);

impl Worth {
    pub fn plus(self, other: &Worth, times: i64) -> Worth {
        Worth(std::array::from_fn(|phase| self.0[phase] + times * other.0[phase]))
    }

    /// The largest size of its entries. Below 2^52, [`Numeration::push`] cannot overflow.
    pub fn size(&self) -> u64 {
        self.0.iter().fold(0, |most, entry| entry.unsigned_abs().max(most))
    }
}

impl LargestWord {
    fn after(&self, phase: usize) -> usize {
        if phase + 1 < self.order.into() { phase + 1 } else { self.repeats_from.into() }
    }

    /// Whether no tail of the word is larger than the word. Only then is the digit of a place the
    /// most times that its value fits, as [`Numeration::digits`] has it.
    fn is_greedy(&self) -> bool {
        let tail = |phase| {
            let phases = std::iter::successors(Some(phase), |&phase| Some(self.after(phase)));
            phases.take(2 * MAX_ORDER).map(|phase| self.digits[phase])
        };
        self.digits[0] > 0 && (1..self.order.into()).all(|phase| tail(phase).le(tail(0)))
    }

    /// How far the factor of a term of the recurrence lies above the word's digit there.
    fn excess(&self, term: usize) -> i64 {
        match (term + 1).checked_sub((self.order - self.repeats_from).into()) {
            None => 0,
            Some(0) => 1,
            Some(earlier) => -i64::from(self.digits[earlier - 1]),
        }
    }
}

impl Numeration {
    pub const BINARY: Numeration = Numeration::Base(2);
    pub(crate) const MAX_BASE: u8 = 64;

    /// The numeration whose places obey `U(j) = factors[0] U(j - 1) + factors[1] U(j - 2) + …`, if
    /// there is one of at most 64 digits and 2 to 6 factors.
    pub fn recurrent(factors: &[i64]) -> Option<Numeration> {
        if !(2..=MAX_ORDER).contains(&factors.len()) || factors.last() == Some(&0) {
            return None;
        }
        let order = factors.len() as u8;
        (0..order).find_map(|repeats_from| {
            let mut word = LargestWord { digits: [0; MAX_ORDER], order, repeats_from };
            for (term, factor) in factors.iter().enumerate() {
                let digit = u8::try_from(factor.checked_sub(word.excess(term))?).ok();
                word.digits[term] = digit.filter(|&digit| digit < Numeration::MAX_BASE)?;
            }
            word.is_greedy().then_some(Numeration::Recurrent(word))
        })
    }

    /// The factors of the recurrence that the places obey, that of the nearest place first.
    pub fn factors(self) -> Vec<i64> {
        let word = self.word();
        (0..self.phases()).map(|term| i64::from(word.digits[term]) + word.excess(term)).collect()
    }

    #[inline]
    fn word(self) -> LargestWord {
        let (first, order) = match self {
            Numeration::Base(base) => (base - 1, 1),
            Numeration::Metallic(m) => (m, 2),
            Numeration::Recurrent(word) => return word,
        };
        LargestWord { digits: [first, 0, 0, 0, 0, 0], order, repeats_from: 0 }
    }

    /// How many digits there are.
    pub fn radix(self) -> usize {
        usize::from(self.word().digits[0]) + 1
    }

    /// How many phases a reader of digits can be in. It starts in phase 0.
    pub fn phases(self) -> usize {
        self.word().order.into()
    }

    /// The phase after one more digit; `None` if that digit cannot come next.
    #[inline]
    pub fn after(self, phase: usize, digit: usize) -> Option<usize> {
        let word = self.word();
        match digit.cmp(&word.digits[phase].into()) {
            std::cmp::Ordering::Less => Some(0),
            std::cmp::Ordering::Equal => Some(word.after(phase)),
            std::cmp::Ordering::Greater => None,
        }
    }

    /// Whether a number may end in this phase. In Pell's numeration, 2 is written 10.
    #[inline]
    pub fn may_end(self, phase: usize) -> bool {
        phase == 0 || !matches!(self, Numeration::Metallic(2..))
    }

    /// The worth of a prefix with one more digit, which may be a weighted sum of digits.
    #[inline]
    pub fn push(self, Worth(before): Worth, digit: i64) -> Worth {
        let (word, mut worth) = (self.word(), Worth::default());
        for phase in 0..word.order.into() {
            worth.0[phase] = i64::from(word.digits[phase]) * before[0]
                + before[word.after(phase)]
                + if self.may_end(phase) { digit } else { 0 };
        }
        worth
    }

    /// The value of a prefix that nothing follows.
    #[inline]
    pub fn total(self, worth: Worth) -> i64 {
        worth.0[0]
    }

    /// For each phase, a worth whose value before `j` zeros is the number of ways to go on from
    /// that phase by `j` digits.
    pub fn completions(self) -> Vec<Worth> {
        let (word, one) = (self.word(), self.push(Worth::default(), 1));
        let mut all = vec![one];
        for phase in 1..self.phases() {
            all.push(self.push(all[phase - 1], 0).plus(&one, -i64::from(word.digits[phase - 1])));
        }
        all
    }

    /// The place values, from 1 on.
    pub fn places(self) -> impl Iterator<Item = Int> {
        let word = self.word();
        let first: SmallVec<[Int; MAX_ORDER]> =
            (0..self.phases()).map(|phase| Int::from_bool(self.may_end(phase))).collect();
        let longer = move |counts: &SmallVec<[Int; MAX_ORDER]>| {
            let count =
                |phase| &counts[0] * i64::from(word.digits[phase]) + &counts[word.after(phase)];
            Some((0..counts.len()).map(count).collect())
        };
        std::iter::successors(Some(first), longer).map(|mut counts| counts.swap_remove(0))
    }

    /// The digits of a natural number, least significant first, with none for 0.
    pub fn digits(self, number: &Int) -> Digits {
        match (self, number.to_u64().filter(|&word| word < 1 << 61)) {
            (Numeration::BINARY, Some(word)) => (0..u64::BITS - word.leading_zeros())
                .map(|place| (word >> place) as u8 & 1)
                .collect(),
            (Numeration::Base(base), Some(word)) => {
                let rests = std::iter::successors(Some(word), |rest| Some(rest / u64::from(base)));
                rests
                    .take_while(|&rest| rest > 0)
                    .map(|rest| (rest % u64::from(base)) as u8)
                    .collect()
            }
            (Numeration::Base(base), None) => {
                number.with_big(|big| big.magnitude().to_radix_le(base.into())).into()
            }
            (Numeration::Metallic(m @ ..=7), Some(mut rest)) => {
                let (factor, mut place, mut above, mut length) =
                    (u64::from(m), u64::from(m == 1), 1, 0);
                while above <= rest {
                    (place, above, length) = (above, factor * above + place, length + 1);
                }
                let mut digits: Digits = smallvec::smallvec![0; length];
                for digit in digits.iter_mut().rev() {
                    *digit = (1..=factor).filter(|times| times * place <= rest).count() as u8;
                    rest -= u64::from(*digit) * place;
                    (place, above) = (above - factor * place, place);
                }
                digits
            }
            _ => {
                let places: Vec<Int> = self.places().take_while(|place| place <= number).collect();
                let (mut rest, mut digits): (_, Digits) =
                    (number.clone(), smallvec::smallvec![0; places.len()]);
                for (digit, place) in digits.iter_mut().zip(&places).rev() {
                    while rest >= *place {
                        (rest, *digit) = (rest - place, *digit + 1);
                    }
                }
                digits
            }
        }
    }

    /// The number with these digits, least significant first.
    pub fn value(self, digits: impl Iterator<Item = u8>) -> Int {
        digits
            .zip(self.places())
            .fold(Int::ZERO, |sum, (digit, place)| sum + place * i64::from(digit))
    }

    /// The numeration that is displayed as `name`.
    pub fn named(name: &str) -> Option<Numeration> {
        let recurrent = name.strip_prefix("recurrence ").and_then(|factors| {
            let factors = factors.split(' ').map(|factor| factor.parse().ok());
            Numeration::recurrent(&factors.collect::<Option<Vec<i64>>>()?)
        });
        let bases = (2..=Numeration::MAX_BASE).map(Numeration::Base);
        let metallic = (1..Numeration::MAX_BASE).map(Numeration::Metallic);
        recurrent.into_iter().chain(bases).chain(metallic).find(|known| known.to_string() == name)
    }

    /// The first version of the certificate format that can name it.
    pub fn version(self) -> u32 {
        if matches!(self, Numeration::Base(_) | Numeration::Metallic(..=5)) { 1 } else { 2 }
    }
}

impl fmt::Display for Numeration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Numeration::Base(base) => write!(f, "base {base}"),
            Numeration::Metallic(1) => f.write_str("Zeckendorf"),
            Numeration::Metallic(2) => f.write_str("Pell"),
            Numeration::Metallic(m) => write!(f, "metallic {m}"),
            Numeration::Recurrent(_) => {
                f.write_str("recurrence")?;
                self.factors().iter().try_for_each(|factor| write!(f, " {factor}"))
            }
        }
    }
}
