//! Proposes the law of a game on lists that fits some examples.
//!
//! ```text
//! sources    the examples' numbers and lists, and the lists that grids and pairs of lists give
//! views      lists from lists: sorted, every other item, gaps, runs, places
//! folds      numbers from lists, and conditions from numbers
//! enumerate  all such terms up to some cost, one for each behaviour on the examples
//! cases      terms put together into a law
//! term       how a law is written
//! automaton  laws that read the list item by item
//! ```

mod automaton;
mod cases;
mod enumerate;
mod folds;
mod sources;
mod term;
mod views;

pub(crate) use automaton::{Alphabet, AutomatonSearch};
use cases::Fitter;
pub(crate) use enumerate::Reach;
use enumerate::Terms;
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;
use grundy_rules::typed::{Depth, Value};
use sources::{Sources, Variable};
use term::Printer;

/// No number of an example may be larger.
pub(crate) const LARGEST_IN_EXAMPLE: i64 = 1 << 12;

/// A law as an expression of the rule language, and in words.
#[derive(Clone, Debug)]
pub(crate) struct Proposal {
    pub(crate) code: String,
    pub(crate) words: String,
    /// If it is an automaton.
    pub(crate) states: Option<usize>,
}

pub(crate) struct Problem<'a> {
    /// The variables that a law may read.
    pub(crate) variables: &'a [(String, Depth)],
    /// Each example's variables, and what the law should be there.
    pub(crate) examples: Vec<(&'a [Value], i32)>,
    /// Otherwise the law is a condition, which should hold where the example has 1.
    pub(crate) is_numeric: bool,
    /// The small numbers that the rules mention.
    pub(crate) constants: &'a [i32],
    /// Names for the variables of loops, which hide none of the others.
    pub(crate) loop_variables: [String; 3],
}

impl Problem<'_> {
    /// A law that fits, in two spellings. The first has no value where one of the heap's lists is empty
    /// and it needs an item of that.
    pub(crate) fn solve(
        &self,
        reach: Reach,
        is_thorough: bool,
        meter: &Meter,
    ) -> Fallible<Option<[Proposal; 2]>> {
        let variable =
            |(place, (name, depth)): (usize, &'_ (String, Depth))| (place, name.clone(), *depth);
        let named: Vec<_> = self.variables.iter().enumerate().map(variable).collect();
        let variables: Vec<Variable> = (named.iter())
            .map(|(place, name, depth)| Variable {
                name,
                depth: *depth,
                values: self.examples.iter().map(|it| &it.0[*place]).collect(),
            })
            .collect();
        let target: Vec<i32> = self.examples.iter().map(|(_, value)| *value).collect();
        let terms =
            Terms::new(&Sources::new(&variables, self.constants), reach, self.is_numeric, meter)?;
        let law = Fitter::new(&terms, &target, self.is_numeric, meter)?.fit(is_thorough)?;
        Ok(law.map(|law| {
            [true, false].map(|assumes_items| {
                let printer = Printer { variables: self.loop_variables.clone(), assumes_items };
                let truth =
                    law.as_constant().filter(|_| !self.is_numeric).map(|it| (it != 0).to_string());
                let code = truth.unwrap_or_else(|| printer.code(&law));
                Proposal { code, words: printer.words(&law), states: None }
            })
        }))
    }
}
