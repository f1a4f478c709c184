//! Theorems for whole families of games, whose premises are the shape of the rules.
//!
//! They hold for impartial games in normal play, with no other moves or conditions.

mod maximum;
mod open_sawtooth;
mod sawtooth;
mod scaled;
mod take_away;

use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::Form;
use grundy_rules::shape::Subtraction;
use grundy_rules::task::{Measure, Task};
pub(crate) use maximum::Maximum;
pub use sawtooth::ClosedForm;
pub(crate) use sawtooth::Sawtooth;
pub(crate) use scaled::Scaled;
pub use scaled::Scaling;
pub(crate) use take_away::TakeAway;

use crate::law::Kind;
use crate::proved::Grounds;
use crate::{Labelling, Law, Proved};

/// What the shape of the rules shows.
pub enum Family {
    Solved(Box<Proved<Law>>),
    /// The game is a smaller one in disguise.
    Scaled(Scaling),
}

/// Whether a game meets the premises that all the theorems share.
pub fn is_plain(form: &Form) -> bool {
    form.has_values()
        && !form.has_require()
        && form.program.fields.is_one_number()
        && !form.rules.is_empty()
}

/// A heap's label in terms of its size and the open parameters, for all of their values.
pub fn closed_form(form: &Form, measure: Measure, meter: &Meter) -> Option<Proved<ClosedForm>> {
    let law = is_plain(form).then(|| sawtooth::closed_form(form, measure, meter))??;
    Some(Proved { law, grounds: Grounds::Family })
}

pub fn recognise(task: &Task, meter: &Meter) -> Fallible<Family> {
    let form = &task.form;
    if form.arity() > 1
        && let Some(formula) = open_sawtooth::formula(task, meter)
    {
        let law = Law::new(task, vec![Labelling::Formula(formula)]);
        return Ok(Family::Solved(Box::new(Proved { law, grounds: Grounds::Family })));
    }
    if let Some(game) = TakeAway::new(task, meter)? {
        let law = Law { task: task.clone(), kind: Kind::TakeAway(game) };
        return Ok(Family::Solved(Box::new(Proved { law, grounds: Grounds::Family })));
    }
    if !is_plain(form) {
        return decline(
            "the theorems are for impartial games in normal play on one number, without conditions",
        );
    }
    let kind = match Subtraction::of(form, meter)? {
        None => Kind::Maximum(Maximum::new(task, meter)?),
        Some(game) => match game.as_range() {
            Some(range) => Kind::Sawtooth(Sawtooth::new(task.measure, game.scale, range)),
            None if game.scale > 1 => return Scaling::new(task, game).map(Family::Scaled),
            None => return decline("the amounts are not a range, and have no common factor"),
        },
    };
    let law = Law { task: task.clone(), kind };
    Ok(Family::Solved(Box::new(Proved { law, grounds: Grounds::Family })))
}
