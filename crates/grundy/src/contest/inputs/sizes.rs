//! Every input, in the order of its total size.
//!
//! The size of a number is how many numbers could have stood in its place before it, given those that
//! were read earlier. An input's size is the sum of these, so a longer list and a larger item cost the
//! same, and lengths and values grow together.
//!
//! Lowering the last number whose size is not 0, and giving all later ones the size 0, makes an input
//! that is smaller by 1. So the inputs form a tree, which is walked breadth first.

use std::collections::VecDeque;

use super::allowed::Allowed;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// So many refused numbers in a row count as one that was allowed, which keeps each step short.
const MAX_REFUSED: u64 = 256;

#[derive(Clone, Copy)]
struct Choice {
    /// The number's place in its range, in the order of [`Allowed::nth`].
    place: u64,
    has_next: bool,
}

/// The choices that make one input.
#[derive(Default)]
pub(crate) struct Path {
    /// For each of the first choices, the place from which a number is looked for.
    wanted: Vec<u64>,
    made: Vec<Choice>,
    ceiling: Option<Int>,
    pub(crate) size: u64,
}

impl Path {
    /// Makes the next choice.
    pub(super) fn choose(
        &mut self,
        range: &Allowed,
        meter: &Meter,
        mut allows: impl FnMut(&Int) -> Fallible<bool>,
    ) -> Fallible<Option<Int>> {
        let first = self.wanted.get(self.made.len()).copied().unwrap_or(0);
        let nth = |place: u64| {
            let is_low = |number: &Int| self.ceiling.as_ref().is_none_or(|it| number.abs() <= *it);
            range.nth(place, meter).map(|number| number.filter(is_low))
        };
        let last = first + MAX_REFUSED;
        for place in first..=last {
            let Some(number) = nth(place)? else { break };
            let is_allowed = allows(&number)?;
            if is_allowed || place == last {
                self.made.push(Choice { place, has_next: nth(place + 1)?.is_some() });
                return Ok(is_allowed.then_some(number));
            }
        }
        Ok(None)
    }
}

/// An input, valid or not, some of whose children have not been written.
struct Parent {
    choices: Vec<Choice>,
    /// The choices from this one on may be raised.
    first: usize,
    size: u64,
}

pub(crate) struct BySize {
    parents: VecDeque<Parent>,
    has_started: bool,
    ceiling: Option<Int>,
}

impl BySize {
    /// With a ceiling, no number is larger than that.
    pub(crate) fn new(ceiling: Option<Int>) -> BySize {
        BySize { parents: VecDeque::new(), has_started: false, ceiling }
    }

    /// The least size of which an input may be left, unless none is.
    pub(crate) fn next_size(&self) -> Option<u64> {
        if self.has_started { self.parents.front().map(|parent| parent.size + 1) } else { Some(0) }
    }

    /// The next path to follow. Give it to [`BySize::follow_up`] afterwards.
    pub(crate) fn next_path(&mut self) -> Option<Path> {
        let path = Path { ceiling: self.ceiling.clone(), ..Path::default() };
        if !std::mem::replace(&mut self.has_started, true) {
            return Some(path);
        }
        let mut parent = self.parents.pop_front()?;
        let mut wanted: Vec<u64> = parent.choices.iter().map(|choice| choice.place).collect();
        *wanted.last_mut()? += 1;
        let size = parent.size + 1;
        parent.choices.pop();
        if parent.has_child() {
            self.parents.push_front(parent);
        }
        Some(Path { wanted, size, ..path })
    }

    pub(crate) fn follow_up(&mut self, path: Path) {
        let first = path.wanted.len().saturating_sub(1);
        let mut parent = Parent { choices: path.made, first, size: path.size };
        if parent.has_child() {
            self.parents.push_back(parent);
        }
    }
}

impl Parent {
    /// Drops choices from the end until the last can be raised. The last goes first, so that inputs
    /// of one size come in about the order in which a failure counts as less.
    fn has_child(&mut self) -> bool {
        while self.choices.pop_if(|choice| !choice.has_next).is_some() {}
        self.choices.len() > self.first
    }
}
