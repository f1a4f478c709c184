//! Writes a stand-alone solution of the judge section in C++, Python or Rust.
//!
//! ```text
//! judge   translates the section, to learn which parameters and heaps it can ask about
//! limits  bounds the answers, as later questions may depend on them
//! plan    chooses a law, a table or a search that covers all of those heaps
//! label   writes that as a function, and the section is translated once more to call it
//! ```
//!
//! Every number carries its range through the translation, so one that may overflow is found here.

mod judge;
mod label;
mod language;
mod limits;
mod lists;
mod moves;
mod plan;
mod probe;
mod questions;
mod snippet;
mod terms;
mod uses;

use judge::JudgeWriter;
pub use language::Language;
use language::indented;
use limits::{Limits, highs};
use lists::MAX_LENGTH;
use moves::Functions;
use plan::{Demand, ProgramPlan, Technique};
use questions::Questions;
use snippet::ValueKind;
use terms::Translator;

use crate::solver::{Discovery, Session, Solver};
use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, Fault, Stop, decline};
use grundy_rules::lower::{Form, Interval};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Expr, Player, Value};

/// One parameter's range may depend on another's from an earlier case, through this many cases.
const MAX_SURVEYS: usize = 6;
/// What Python 3.8 can parse.
const MAX_NESTED_BRACKETS: usize = 90;
const MAX_NESTED_LOOPS: usize = 20;
/// Loops and helpers step a little beyond the numbers that they are given, and double them.
const SPARE_BITS: u64 = 1;

/// Puts a law for one player into a sentence, for the program's head comment.
pub(crate) type Describe = fn(&Discovery, Player, &mut Solver, &Meter) -> Fallible<String>;

pub(crate) fn emit(
    session: &mut Session,
    params: &[Option<Value>],
    language: Language,
    describe: Describe,
    meter: &Meter,
) -> Fallible<String> {
    session.program.demand_judge()?;
    write(session, params, language, describe, meter).map_err(|stop| match *stop {
        Stop::Declined(reason) => {
            let help = "narrower ranges in the judge section may help; `grundy judge` can answer inputs meanwhile";
            Box::new(Stop::Spent(Fault::new(format!("no faithful program can be written: {reason}")).help(help)))
        }
        _ => stop,
    })
}

/// A translator that knows the ranges of the parameters that are read from the input.
fn with_param_ranges(mut start: Translator) -> Fallible<Translator> {
    for _ in 0..MAX_SURVEYS {
        let (mut survey, before) = (start.clone(), start.open.clone());
        JudgeWriter::write(&mut survey, "")?;
        for (param, global) in survey.open {
            start.widen_param(param, &global.kind);
        }
        if start.open == before {
            start.questions.asked = survey.questions.asked;
            return Ok(start);
        }
    }
    decline("a parameter's range grows from case to case")
}

fn write(
    session: &mut Session,
    params: &[Option<Value>],
    language: Language,
    describe: Describe,
    meter: &Meter,
) -> Fallible<String> {
    let (program, misere) =
        (session.program.clone(), session.settings.misere || session.program.misere);
    let splits_list =
        program.fields.has_lists() && !program.moves.iter().all(|it| it.leaves_one_heap());
    if !program.is_win_or_lose()
        || program.mover.is_some()
        || program.fields.is_nested()
        || splits_list
    {
        return decline("the game has scores, draws, turns or several lists");
    }
    let mut translator = Translator::new(language, &program, params, meter);
    translator.questions.has_values &= !misere;
    let mut translator = with_param_ranges(translator)?;
    if std::mem::take(&mut translator.questions.asked).is_empty() {
        let main = JudgeWriter::write(&mut translator, "")?.text;
        return assemble(
            &translator,
            "It needs no law of the game.",
            &state(&translator, ""),
            &main,
        );
    }
    let open: Vec<_> =
        translator.open.iter().map(|(param, global)| (*param, global.kind.range())).collect();
    let limits =
        Limits::new(Form::lower_open(&program, params.to_vec(), &open, misere, meter)?, meter);
    translator.questions.limits = Some(&limits);
    let mut survey = translator.clone();
    let games = JudgeWriter::write(&mut survey, "")?.games;
    let Questions { asked, needs_options, .. } = &survey.questions;
    let (plan, measure) = choose_plan(session, &survey, &limits, games, describe)?;

    let (answers, memory) = (limits.answers(asked, &survey)?, memory(&plan, language));
    let is_searched = matches!(plan.technique, Technique::Search);
    if *needs_options && !is_searched && !answers.options.length().all_at_most(MAX_LENGTH) {
        return decline("a heap can have too many options to list");
    }
    translator.questions.ends = limits.shape.ends || !is_searched;
    translator.questions.labels =
        if measure == Measure::Outcome { Interval::between(0, 1) } else { answers.labels };
    let functions = translator.enclosed(|translator| {
        let mut functions = Functions::new(translator, &limits.form, measure, &plan.bounds);
        Fallible::Ok(
            functions.label(&plan)?
                + &if *needs_options { functions.options()?.0 } else { String::new() },
        )
    })?;
    // The plan has weighed the loops of the rules.
    translator.has_long_list = false;
    let forget = match memory.is_empty() {
        true => String::new(),
        false => language.statement(language.pick(
            "forget()",
            "forget()",
            "game.memory = Memory::default()",
        )),
    };
    let main = JudgeWriter::write(&mut translator, &forget)?.text;
    let meaning = match measure {
        Measure::Grundy => "its Grundy value",
        _ => "1 if the player to move wins it, and 0 if not",
    };
    let words = format!("A heap's label is {meaning}. {}", plan.words);
    assemble(&translator, &words, &(state(&translator, &memory) + &functions), &main)
}

/// A plan for all that a survey of the judge section has asked, and what its labels are.
fn choose_plan(
    session: &mut Session,
    survey: &Translator,
    limits: &Limits,
    games: u64,
    describe: Describe,
) -> Fallible<(ProgramPlan, Measure)> {
    let Questions { asked, needs_values, needs_options, has_values, .. } = &survey.questions;
    let (form, meter) = (&limits.form, survey.meter);
    let Some(highs) = highs(asked).filter(|highs| !highs.is_empty()) else {
        return decline("the heaps that are asked about have no bound");
    };
    let is_default = |(kind, default): (&ValueKind, &Option<Expr>)| {
        kind.range()
            .as_point()
            .is_some_and(|number| default.as_ref().and_then(Expr::as_int) == Some(number))
    };
    let mut demand = Demand {
        form: form.clone(),
        measure: Measure::Outcome,
        reach: limits.reach(&highs, meter)?,
        highs,
        is_line: asked.iter().zip(&form.defaults).skip(1).all(is_default)
            && (form.arity() == 1 || !needs_options),
        needs_options: *needs_options,
        games,
        session,
        params: survey.params,
        open: &survey.open.keys().copied().collect::<Vec<_>>(),
        describe,
        meter,
    };
    // Where outcomes would do, they are tried first: they are often simpler, and cheaper to find.
    if !has_values || !(*needs_values || limits.shape.splits) {
        match demand.plan() {
            Err(stop) if *has_values && matches!(*stop, Stop::Declined(_)) => {}
            planned => return Ok((planned?, Measure::Outcome)),
        }
    }
    demand.measure = Measure::Grundy;
    Ok((demand.plan()?, Measure::Grundy))
}

/// Declares what a plan remembers.
fn memory(plan: &ProgramPlan, language: Language) -> String {
    match plan.technique {
        Technique::Table { .. } => language.section("table state"),
        Technique::Search => language.section("search state"),
        Technique::Segments { .. } => language.section("segment state"),
        _ => String::new(),
    }
}

/// Declares the parameters and the memory.
fn state(translator: &Translator, memory: &str) -> String {
    let language = translator.language;
    let declare = |global: &snippet::Snippet| {
        let (name, ty) = (global.text.trim_start_matches("game."), language.type_of(&global.kind));
        language.pick(format!("{ty} {name};\n"), String::new(), format!("{name}: {ty},\n"))
    };
    let params: String = translator.open.values().map(declare).collect();
    let record = |name: &str, fields: &str| {
        format!("#[derive(Default)]\n{}\n", language.block(name, fields))
    };
    match language {
        Language::Rust if memory.is_empty() => record("struct Game", &params),
        Language::Rust => {
            record("struct Memory", memory)
                + &record("struct Game", &(params + "memory: Memory,\n"))
        }
        _ if params.is_empty() && memory.is_empty() => String::new(),
        _ => params + memory + "\n",
    }
}

/// Whether Python's parser would refuse these lines. Brackets in strings count too, which errs towards yes.
fn is_nested_too_deeply(python: &str) -> bool {
    let (mut brackets, mut loops) = (0_usize, vec![]);
    python.lines().any(|line| {
        let statement = line.trim_start();
        let indent = line.len() - statement.len();
        loops.retain(|&outer| outer < indent);
        loops.extend(
            (statement.starts_with("for ") || statement.starts_with("while ")).then_some(indent),
        );
        let overflows = |c: char| {
            brackets = (brackets + usize::from("([".contains(c)))
                .saturating_sub(usize::from(")]".contains(c)));
            brackets > MAX_NESTED_BRACKETS
        };
        loops.len() > MAX_NESTED_LOOPS
            || indent / 4 > MAX_NESTED_BRACKETS
            || line.chars().any(overflows)
    })
}

fn assemble(translator: &Translator, words: &str, functions: &str, main: &str) -> Fallible<String> {
    let (language, (bits, place)) = (translator.language, &translator.widest);
    if translator.has_long_list {
        return decline("a list in the judge section can be too long to build or to go through");
    }
    if language == Language::Python && [functions, main].into_iter().any(is_nested_too_deeply) {
        return decline("the loops or brackets are nested too deeply for Python");
    }
    let is_wide = bits.is_none_or(|bits| bits + SPARE_BITS > 63);
    if language != Language::Python && bits.is_none_or(|bits| bits + SPARE_BITS > 127) {
        let place: String =
            place.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(80).collect();
        return decline(format!("`{place}` may overflow 128 bits; Python's integers do not"));
    }
    let main = language.section("main part").replace(
        "$body\n",
        &if language == Language::Python { main.to_owned() } else { indented(main) },
    );
    // The library lists what a helper needs before it, so one pass from the end finds all.
    let mut helpers = String::new();
    for (name, _) in language
        .library()
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .filter(|(name, _)| !name.contains(' '))
    {
        let is_called = |text: &str| {
            text.match_indices(&format!("{name}(")).any(|(at, _)| {
                !text[..at].ends_with(|c: char| c.is_alphanumeric() || "_.".contains(c))
            })
        };
        if [functions, &main, &helpers].into_iter().any(is_called) {
            helpers = language.section(name) + "\n" + &helpers;
        }
    }
    let number = if is_wide {
        language.pick("__int128", "", "i128")
    } else {
        language.pick("long long", "", "i64")
    };
    let title =
        translator.program.title.as_ref().map_or(String::new(), |title| language.comment(title));
    let constants =
        translator.constants.concat() + if translator.constants.is_empty() { "" } else { "\n" };
    let head =
        title + &language.comment(&format!("Written by grundy from the game's rules. {words}"));
    Ok(head
        + &language.section("first lines").replace("$int", number)
        + "\n"
        + &constants
        + &helpers
        + functions
        + &main)
}
