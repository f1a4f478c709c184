//! The inputs that are most likely to show a solution wrong, kind by kind.

mod exhaustive;
mod extremes;
mod largest;
mod random;

use fastrand::Rng;

use super::inputs::{BySize, Draft};
use super::{Examiner, Test};
pub(super) use exhaustive::Exhaustive;
pub(super) use extremes::{Extreme, Extremes};
use grundy_base::stop::Fallible;
pub(super) use largest::Largest;
pub(super) use random::{Random, Scale};

/// Gives the tests of one kind, the most telling first.
pub(super) trait Source {
    /// The tests that a short step finds, which may be none, or `None` once there are no more.
    /// A test that is out of reach is given only where a crash on it is likely enough to look for.
    fn step(&mut self, examiner: &mut Examiner) -> Fallible<Option<Vec<Test>>>;
}

impl Examiner<'_> {
    /// The inputs that a solution is likely to find hardest.
    pub(crate) fn hardest(&mut self) -> Fallible<Vec<String>> {
        let random = &mut Rng::with_seed(1);
        let mut inputs = extremes::at_edges(self, 30, random)?;
        for style in largest::styles_at_limits(self, random)?.iter().take(4) {
            inputs.extend(self.styled(&Draft::default(), style, random)?);
        }
        Ok(inputs.into_iter().map(|input| input.text).collect())
    }

    /// The smallest inputs, in order.
    pub(crate) fn simplest(&mut self) -> Fallible<Vec<String>> {
        let (mut inputs, mut texts) = (BySize::new(None), vec![]);
        for _ in 0..5000 {
            if texts.len() < 200 && inputs.next_size().is_some() {
                texts.extend(self.enumerate(&mut inputs, usize::MAX)?.ok().map(|input| input.text));
            }
        }
        Ok(texts)
    }
}
