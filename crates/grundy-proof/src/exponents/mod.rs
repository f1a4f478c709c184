//! Games that see a number only through its divisors, and so are games on its exponents.
//!
//! ```text
//! products    reads a move's numbers as products of primes, and its conditions as tests of those
//! signatures  numbers with the same exponents play alike, whichever their primes are
//! smaller     rules that only count primes, or touch one at a time, are a game on one exponent
//! ```

mod products;
mod signatures;
mod smaller;

pub use signatures::Signatures;
pub use smaller::{ExponentGame, View};
