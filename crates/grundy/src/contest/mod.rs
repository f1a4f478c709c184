//! The judge section: reading a contest's input, printing its answers, and making inputs for it.

mod draft;
mod examiner;
mod expected;
mod generate;
mod input;
pub(crate) mod landmarks;
mod run;
mod shrink;

pub(crate) use examiner::{Analysis, Examiner, within};
pub(crate) use expected::Expected;
pub(crate) use input::Input;
pub(crate) use run::Judge;
pub(crate) use shrink::{Failing, Stress};
