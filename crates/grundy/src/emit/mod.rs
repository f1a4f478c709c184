//! Writes a stand-alone solution of the judge section in C++, Python or Rust, or a validator of its input.
//!
//! ```text
//! judge     translates the section, to learn which parameters and heaps it can ask about
//! limits    bounds the answers, as later questions may depend on them
//! plan      chooses a law, a table or a search that covers all of those heaps
//! label     writes that as a function, and the section is translated once more to call it
//! assemble  adds the helpers that they call
//! ```
//!
//! Every number carries its range through the translation, so one that may overflow is found here.

mod assemble;
mod cost;
mod intervals;
mod invariants;
mod judge;
mod label;
mod language;
mod library;
mod limits;
mod lists;
mod loops;
mod moves;
mod plan;
mod probe;
mod questions;
mod search;
mod snippet;
mod terms;
mod uses;
mod validator;
mod work_out;

use assemble::{Parts, assemble, state};
use cost::{Cost, LabelCost, Tally};
use judge::{JudgeWriter, Purpose};
use label::Labeller;
pub use language::Language;
use limits::{Answers, Limits, highs};
use lists::MAX_LENGTH;
use moves::Functions;
use plan::{Demand, ProgramPlan, Technique};
use questions::Questions;
use snippet::{MAX_STORED, ValueKind};
use terms::Translator;
pub(crate) use validator::validator;

use crate::solver::{Discovery, Session, Solver};
use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, Fault, Stop, decline};
use grundy_rules::lower::{Interval, OpenRules};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Expr, Player, Program, Step, Value};

/// One parameter's range may depend on another's from an earlier case, through this many cases.
const MAX_SURVEYS: usize = 6;

/// Puts a law for one player into a sentence, for the program's head comment.
pub(crate) type Describe = fn(&Discovery, Player, &mut Solver, &Meter) -> Fallible<String>;

pub(crate) struct Emitted {
    pub(crate) program: String,
    /// What may keep a contest from accepting it.
    pub(crate) warnings: Vec<String>,
    pub(crate) is_conjectured: bool,
}

/// A plan, with what its labels are and the heaps that it is given.
struct Chosen {
    plan: ProgramPlan,
    measure: Measure,
    fields: Vec<ValueKind>,
}

pub(crate) fn emit(
    session: &mut Session,
    params: &[Option<Value>],
    language: Language,
    describe: Describe,
    meter: &Meter,
) -> Fallible<Emitted> {
    session.program.demand_judge()?;
    let plain = uses::without_tallies(&session.program);
    let mut plain = plain.map(|program| Session::new(&program.into(), session.settings.clone()));
    write(plain.as_mut().unwrap_or(session), params, language, describe, meter)
        .map_err(|stop| refusal(stop, "no faithful program can be written"))
}

/// Words a decline for the user.
fn refusal(stop: Box<Stop>, lead: &str) -> Box<Stop> {
    let Stop::Declined(reason) = *stop else { return stop };
    let help =
        "narrower ranges in the judge section may help; `grundy judge` can answer inputs meanwhile";
    Box::new(Stop::Spent(Fault::new(format!("{lead}: {reason}")).help(help)))
}

/// A translator that knows the ranges of the parameters that are read from the input, and what is asked.
fn with_param_ranges<'a>(
    mut start: Translator<'a>,
    steps: &[Step],
    purpose: Purpose,
) -> Fallible<Translator<'a>> {
    for round in 0..MAX_SURVEYS {
        let (mut survey, before) = (start.clone(), start.open.clone());
        JudgeWriter::write(&mut survey, steps, purpose)?;
        for (param, global) in survey.open {
            // A validator is in Python, where a running total needs no bound.
            let is_unbounded =
                matches!((purpose, &global.kind), (Purpose::Validate, ValueKind::Int(_)))
                    && round == MAX_SURVEYS / 2
                    && before.get(&param) != Some(&global);
            let kind =
                if is_unbounded { ValueKind::Int(Interval::new(None, None)) } else { global.kind };
            start.widen_param(param, &kind);
        }
        if start.open == before {
            start.questions = survey.questions;
            return Ok(start);
        }
    }
    decline("a parameter's range grows from case to case")
}

/// The measures that would answer the questions, in the order in which they are tried. It settles whether
/// a label is that of a whole position.
fn measures(questions: &mut Questions, limits: &Limits) -> Fallible<Vec<Measure>> {
    let (form, program) = (&limits.rules.form, &limits.rules.form.program);
    let has_values = program.is_win_or_lose() && form.has_values() && !questions.needs_remoteness;
    if questions.needs_values && !has_values {
        return decline(
            "it asks for Grundy values or `count_losing`, in a game that has no values or beside `remoteness`",
        );
    }
    let may_remove_heap = !program.moves.iter().all(|rule| rule.leaves_one_heap());
    let has_sums = questions.needs_sums
        || limits.shape.splits
        || (questions.needs_remoteness && may_remove_heap);
    questions.takes_positions = has_sums && !has_values;
    if questions.takes_positions && program.needs_one_heap().is_some() {
        return decline("a move may not leave exactly one heap, in a game that is played on one");
    }
    Ok(match () {
        () if !program.is_win_or_lose() || questions.needs_remoteness => vec![Measure::Score],
        () if !has_values => vec![Measure::Outcome],
        () if questions.needs_values || has_sums => vec![Measure::Grundy],
        // Outcomes are often simpler, and cheaper to find.
        () => vec![Measure::Outcome, Measure::Grundy],
    })
}

fn write(
    session: &mut Session,
    params: &[Option<Value>],
    language: Language,
    describe: Describe,
    meter: &Meter,
) -> Fallible<Emitted> {
    let (program, misere) =
        (session.program.clone(), session.settings.misere || session.program.misere);
    // A solution trusts its input.
    let steps: Vec<Step> =
        program.judge.iter().filter(|it| !matches!(it, Step::Require(_))).cloned().collect();
    let surveying = Purpose::Solve { forget: "" };
    let mut translator =
        with_param_ranges(Translator::new(language, &program, params, meter), &steps, surveying)?;
    if std::mem::take(&mut translator.questions.asked).is_empty() {
        let main = JudgeWriter::write(&mut translator, &steps, surveying)?.text;
        let (words, functions) = ("It needs no law of the game.", state(&translator, ""));
        let parts = Parts { words, functions: &functions, frame: "main part", main: &main };
        return finish(&translator, parts, translator.tally.total(language), false);
    }
    let open: Vec<_> =
        translator.open.iter().map(|(param, global)| (*param, global.kind.range())).collect();
    let limits =
        Limits::new(OpenRules::lower(&program, params.to_vec(), &open, misere, meter)?, meter);
    let measures = measures(&mut translator.questions, &limits)?;
    translator.questions.measure = measures[measures.len() - 1];
    translator.questions.heaps = Interval::point(0);
    translator.questions.limits = Some(&limits);
    let mut survey = translator.clone();
    let games = JudgeWriter::write(&mut survey, &steps, surveying)?.games;
    let answers = limits.answers(&survey.questions.asked, &survey)?;
    let Chosen { plan, measure, fields } =
        choose_plan(session, &survey, &measures, games, describe)?;
    let is_searched = plan.technique.plays() && !matches!(plan.technique, Technique::Table { .. });
    let needs_options = survey.questions.needs_options;
    let questions = &mut translator.questions;
    questions.heaps = survey.questions.heaps.clone();
    (questions.measure, questions.ends) = (measure, limits.shape.ends || !is_searched);
    questions.labels = label_range(&plan, measure, &answers, &program, questions.takes_positions);
    let (labeller, cost) = translator.enclosed(|translator| {
        let mut functions = Functions::new(translator, &limits.rules, &fields);
        let mut labeller = functions.label(&plan)?;
        let label = std::mem::replace(&mut functions.translator.tally, Tally::START);
        labeller.functions += &match &plan.technique {
            _ if !needs_options => String::new(),
            Technique::Theorem(law) => functions.options_by_theorem(law)?,
            _ => functions.options()?,
        };
        let options = std::mem::replace(&mut functions.translator.tally, Tally::START);
        Fallible::Ok((labeller, LabelCost { plan: &plan, fields: &fields, label, options }))
    })?;
    let options = translator.questions.options_by_value.as_ref().unwrap_or(&answers.options);
    if needs_options && !is_searched && !options.length().all_at_most(MAX_LENGTH) {
        return decline("a heap can have too many options to list");
    }
    // The plan has weighed the loops of the rules.
    translator.has_long_list = false;
    let Labeller { functions, memory, types } = labeller;
    let forget = language.statement(language.pick(
        "forget()",
        "forget()",
        "game.memory = Memory::default()",
    ));
    let forget = if memory.is_empty() { "" } else { &forget };
    let main = JudgeWriter::write(&mut translator, &steps, Purpose::Solve { forget })?.text;
    let words = format!("{} {}", meaning(&translator.questions, &plan, &program), plan.words);
    let functions = types + &state(&translator, &memory) + &functions;
    let parts = Parts { words: &words, functions: &functions, frame: "main part", main: &main };
    finish(&translator, parts, cost.total(&translator.tally, games, language), plan.is_conjectured)
}

fn finish(
    translator: &Translator,
    parts: Parts,
    cost: Cost,
    is_conjectured: bool,
) -> Fallible<Emitted> {
    let guess =
        is_conjectured.then(|| "the program rests on a conjecture, which is not proved".to_owned());
    let warnings = guess
        .into_iter()
        .chain(cost.warnings(translator.language))
        .chain(translator.width_notice());
    Ok(Emitted {
        program: assemble(translator, parts)?,
        warnings: warnings.collect(),
        is_conjectured,
    })
}

/// Holds every label that a plan gives. One that plays stores each heap of a play, and each option of a heap.
fn label_range(
    plan: &ProgramPlan,
    measure: Measure,
    answers: &Answers,
    program: &Program,
    takes_positions: bool,
) -> Interval {
    let stored = Interval::between(0, MAX_STORED);
    match measure {
        Measure::Outcome => Interval::between(0, 1),
        _ if !plan.technique.plays() => answers.labels.clone(),
        Measure::Grundy => answers.labels.meet(&stored),
        Measure::Score if program.is_scored() && takes_positions => answers.scores(&stored),
        Measure::Score if program.is_scored() => answers.scores(&stored).meet(&answers.labels),
        Measure::Score if matches!(plan.technique, Technique::Retrograde) => {
            stored.hull(&stored.neg())
        }
        Measure::Score => Interval::between(-1, 1),
    }
}

/// What a label says, for the head comment.
fn meaning(questions: &Questions, plan: &ProgramPlan, program: &Program) -> String {
    let whose = if program.is_partisan() { "the first player" } else { "the player to move" };
    let meaning = match questions.measure {
        Measure::Grundy => "its Grundy value".to_owned(),
        Measure::Outcome => "1 if the player to move wins it, and 0 if not".to_owned(),
        Measure::Score if program.is_scored() => format!("the lead of {whose} under best play"),
        Measure::Score if matches!(plan.technique, Technique::Retrograde) => {
            format!(
                "0 for a draw, or else one more than the moves that are left, with a minus if {whose} loses"
            )
        }
        Measure::Score => format!("1 if {whose} wins it, 0 for a draw and -1 for a loss"),
    };
    format!(
        "A {}'s label is {meaning}.",
        if questions.takes_positions { "position" } else { "heap" }
    )
}

/// A plan for all that a survey of the judge section has asked.
fn choose_plan(
    session: &mut Session,
    survey: &Translator,
    measures: &[Measure],
    games: u64,
    describe: Describe,
) -> Fallible<Chosen> {
    let questions @ Questions { asked, needs_options, .. } = &survey.questions;
    let (Some(limits), Some(highs)) =
        (questions.limits, highs(asked).into_iter().collect::<Option<Vec<_>>>())
    else {
        return decline("the heaps that are asked about have no bound");
    };
    let form = &limits.rules.form;
    let is_default = |(kind, default): (&ValueKind, &Option<Expr>)| {
        kind.range()
            .as_point()
            .is_some_and(|it| default.as_ref().and_then(Expr::as_int) == Some(it))
    };
    let mut demand = Demand {
        rules: &limits.rules,
        form: form.clone(),
        shape: &limits.shape,
        questions,
        measure: questions.measure,
        reach: limits.reach(asked, survey)?,
        steps: limits.answers(asked, survey)?.steps,
        highs,
        is_line: asked.iter().zip(&form.defaults).skip(1).all(is_default)
            && (form.arity() == 1 || !needs_options),
        games,
        labels: survey.tally.labels,
        session,
        params: survey.params,
        open: &survey.open.keys().copied().collect::<Vec<_>>(),
        is_search_slow: false,
        list_law: None,
        describe,
        meter: survey.meter,
    };
    let plan = demand.plan(measures)?;
    Ok(Chosen { fields: demand.fields(&plan), measure: demand.measure, plan })
}
