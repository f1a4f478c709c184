//! One engine at work on one measure, and the gate through which a conjecture must pass to answer.

use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::Finding;
use grundy_rules::lower::Walker;
use grundy_rules::task::Measure;
use grundy_rules::typed::Player;

use super::scheduler::Account;
use crate::engines::trial::may_obey;
use crate::engines::{Engine, Method, exact_label};

/// What trying a conjecture at one heap may cost: enough to list three million options.
const LONGEST_TRIAL: Ticks = 500 * MILLISECOND;
/// A call that asks about very many heaps has long trials until it has spent this much.
const LONG_TRIALS_UNTIL: Ticks = 1000 * MILLISECOND;
/// Enough for about two hundred options.
const SHORTEST_TRIAL: Ticks = 40_000;
/// Once a conjecture has passed at this many heaps, each further one gets a few options.
const MANY_HEAPS: u64 = 10_000;
const TRIAL_AMONG_MANY: Ticks = 1500;

pub(super) struct Entry {
    pub(super) method: &'static Method,
    pub(super) measure: Measure,
    pub(super) engine: Option<Box<dyn Engine>>,
    /// Why it last gave up.
    pub(super) reason: Option<String>,
    pub(super) account: Account,
    pub(super) has_answered: bool,
    /// How many answers have come from a conjecture of its.
    pub(super) guesses: u64,
}

impl Entry {
    /// Whether its labels tell this measure. A Grundy value tells an outcome.
    pub(super) fn tells(&self, wanted: Measure) -> bool {
        self.measure == wanted || wanted == Measure::Outcome
    }

    /// Its law, if that is proved or has been let answer.
    pub(super) fn accepted(&self) -> Option<Finding<'_>> {
        self.engine.as_ref()?.finding().filter(|found| found.proved().is_some() || self.guesses > 0)
    }

    /// Works on a heap, and gives its label if it exists.
    pub(super) fn label(
        &mut self,
        heap: &[Int],
        player: Player,
        allow_guess: bool,
        meter: &Meter,
    ) -> Fallible<Option<Int>> {
        let Some(engine) = &mut self.engine else { return decline("it is not running") };
        engine.work(heap, player, meter)?;
        if let Some(label) = exact_label(&**engine, heap, player) {
            return Ok(Some(label));
        }
        let Some(Finding::Conjectured(law)) = engine.finding() else { return Ok(None) };
        if !allow_guess {
            return decline(format!(
                "{}; --allow-guess lets this conjecture answer",
                engine.report()
            ));
        }
        let ticks = (LONGEST_TRIAL / (self.guesses + 1).saturating_pow(2))
            .max(LONG_TRIALS_UNTIL.saturating_sub(meter.spent()))
            .clamp(SHORTEST_TRIAL, LONGEST_TRIAL);
        let ticks = if self.guesses < MANY_HEAPS { ticks } else { TRIAL_AMONG_MANY };
        let (form, label) = (&law.task().form, law.label_within(heap, player, meter)?);
        if may_obey(&law, heap, player, &mut Walker::new(form), ticks, meter)? {
            self.guesses += 1;
            return Ok(label);
        }
        let reason = format!(
            "{} fits a table, but breaks the rules {}",
            law.summary(),
            form.program.fields.at_heap(heap)
        );
        (self.engine, self.has_answered, self.reason) = (None, false, Some(reason.clone()));
        decline(reason)
    }

    pub(super) fn describe(&self) -> String {
        let what = if self.measure == Measure::Grundy { "values" } else { "outcomes" };
        let detail = match (&self.reason, &self.engine) {
            (Some(reason), _) if !self.has_answered => format!("declined: {reason}"),
            (_, Some(engine)) if self.has_answered => format!("answered: {}", engine.report()),
            (_, Some(engine)) if self.account.spent > 0 => {
                format!("did not answer: {}", engine.report())
            }
            _ => "did not get a turn".to_owned(),
        };
        format!("{} ({what}) {detail}", self.method.name)
    }
}
