//! Writes a stand-alone solution of the judge section in C++, Python or Rust.
//!
//! ```text
//! judge      translates the section once, to learn which heaps and parameters it can ask about
//! plan       chooses a law, a table or a search that covers all of them
//! functions  writes that method as `label`, and the section is translated again to call it
//! ```
//!
//! Every number carries its range through the translation, so one that may overflow is found here.

mod code;
mod functions;
mod judge;
mod language;
mod lists;
mod plan;
mod probe;
mod questions;
mod terms;

use std::sync::Arc;

use code::{Code, Kind};
use functions::Functions;
use judge::Body;
pub use language::Language;
use language::indented;
use plan::{Demand, Method, Plan};
use questions::Questions;
use terms::Translator;

use crate::solver::Session;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Fault, Stop, decline};
use grundy_rules::lower::{Form, Interval};
use grundy_rules::shape::Shape;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Program, Value};

/// Loops and helpers step a little beyond the numbers that they are given, and double them.
const SPARE_BITS: u64 = 1;

pub(crate) fn emit(
    session: &mut Session,
    params: &[Option<Value>],
    language: Language,
    meter: &Meter,
) -> Fallible<String> {
    session.program.demand_judge()?;
    write(session, params, language, meter).map_err(|stop| match *stop {
        Stop::Declined(reason) => {
            let help = "narrower ranges in the judge section may help; `grundy judge` can answer inputs meanwhile";
            Box::new(Stop::Spent(Fault::new(format!("no faithful program can be written: {reason}")).help(help)))
        }
        _ => stop,
    })
}

/// The kind of one heap, given those of its numbers.
fn heap_kind(program: &Program, bounds: &[Option<Int>]) -> Kind {
    let number = Kind::Int(Interval::new(
        Some(Int::ZERO),
        bounds.iter().cloned().collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max()),
    ));
    match program.fields.len() {
        _ if program.fields.has_lists() => Kind::List(Box::new(number), Interval::at_least(0)),
        1 => number,
        count => Kind::List(Box::new(number), Interval::point(count)),
    }
}

fn write(
    session: &mut Session,
    params: &[Option<Value>],
    language: Language,
    meter: &Meter,
) -> Fallible<String> {
    let (program, misere) =
        (session.program.clone(), session.settings.misere || session.program.misere);
    if let Some(reason) = program.without_normal_form() {
        return decline(reason);
    }
    let has_values = !misere && !program.is_partisan() && program.endings.is_empty();
    let questions = Questions {
        measure: if has_values { Measure::Grundy } else { Measure::Outcome },
        has_state: false,
        is_in_rules: false,
        asked: vec![],
        left: heap_kind(&program, &[Some(Int::ZERO)]),
        labels: Interval::between(0, 1),
        needs_values: false,
        needs_options: false,
    };
    let mut survey = Translator::new(language, &program, params, questions, meter);
    let mut body = Body {
        translator: &mut survey,
        restart: &|_| String::new(),
        rounds: Interval::point(1),
        games: Interval::point(1),
    };
    let (plain, games) =
        (body.whole(&program.judge)?, body.games.high().map_or(u64::MAX, Int::saturating_u64));
    if survey.questions.asked.is_empty() {
        return assemble(&survey, "It needs no law of the game.", "", &plain);
    }
    if survey
        .open
        .iter()
        .enumerate()
        .any(|(place, (param, _))| survey.open[..place].iter().any(|(earlier, _)| earlier == param))
    {
        return decline("a parameter is read in more than one place");
    }
    let open: Vec<(usize, Interval)> =
        survey.open.iter().map(|(param, code)| (*param, code.kind.range())).collect();
    let form = Arc::new(Form::lower_open(&program, params.to_vec(), &open, misere, meter)?);
    let (shape, Questions { asked, needs_values, needs_options, .. }) =
        (Shape::of(&form, meter), &survey.questions);
    let Some(highs) = asked
        .iter()
        .map(|kind| kind.range().high().map(|high| high.clone().max(Int::ZERO)))
        .collect::<Option<Vec<_>>>()
    else {
        return decline("the heaps that are asked about have no bound");
    };
    let has_defaults = |(kind, default): (&Kind, &Option<grundy_rules::typed::Expr>)| {
        kind.range()
            .as_point()
            .is_some_and(|number| default.as_ref().and_then(|it| it.as_int()) == Some(number))
    };
    let is_line = asked.iter().zip(&form.defaults).skip(1).all(has_defaults)
        && (form.arity() == 1 || !needs_options);
    // Where outcomes would do, they are tried first: they are often simpler, and cheaper to find.
    let measures = [
        (!needs_values && !shape.splits || !has_values).then_some(Measure::Outcome),
        has_values.then_some(Measure::Grundy),
    ];
    let (mut planned, read) = (
        decline("the game has no Grundy values"),
        open.iter().map(|(param, _)| *param).collect::<Vec<_>>(),
    );
    for measure in measures.into_iter().flatten() {
        let mut demand = Demand {
            form: form.clone(),
            measure,
            highs: highs.clone(),
            is_line,
            needs_options: *needs_options,
            games,
            session,
            params,
            open: &read,
            meter,
        };
        planned = demand.plan().map(|plan| (plan, measure));
        if !planned.as_ref().is_err_and(|stop| matches!(**stop, Stop::Declined(_))) {
            break;
        }
    }
    let (plan, measure) = planned?;
    let questions = Questions {
        measure: if has_values { Measure::Grundy } else { measure },
        has_state: !open.is_empty() || memory(&plan).is_some(),
        left: heap_kind(&program, &plan.bounds),
        // A value is at most the number of moves, or where a law gives it, about the heap's size.
        labels: if measure == Measure::Outcome {
            Interval::between(0, 1)
        } else {
            Interval::between(
                0,
                highs.iter().fold(Int::ONE.shl(31), |most, high| most.max(high + 1)),
            )
        },
        ..survey.questions.clone()
    };
    let mut translator = Translator::new(language, &program, params, questions, meter);
    let restart = |open: &[(usize, Code)]| restart(language, &plan, open);
    let main = Body {
        translator: &mut translator,
        restart: &restart,
        rounds: Interval::point(1),
        games: Interval::point(1),
    }
    .whole(&program.judge)?;
    translator.questions.measure = measure;
    // Python's main part is global, but only its parameters are seen by the functions.
    translator.names =
        Translator::new(language, &program, params, translator.questions.clone(), meter).names;
    translator.names.extend(translator.open.iter().map(|(_, code)| code.text.clone()));
    let (state, needs_options) =
        (state(language, &plan, &translator.open), translator.questions.needs_options);
    let mut functions = Functions::new(&mut translator, &form, &plan, shape.ends);
    let text = state
        + &functions.label()?
        + &if needs_options { functions.options()? } else { String::new() };
    let meaning = if measure == Measure::Grundy {
        "its Grundy value"
    } else {
        "1 if the player to move wins it, and 0 if not"
    };
    assemble(&translator, &format!("A heap's label is {meaning}. {}", plan.words), &text, &main)
}

/// The name of the library's section that holds what a method remembers.
fn memory(plan: &Plan) -> Option<&'static str> {
    match plan.method {
        Method::Table { .. } => Some("table state"),
        Method::Search => Some("search state"),
        Method::Segments(_) => Some("segment state"),
        _ => None,
    }
}

/// Declares the parameters and the method's memory.
fn state(language: Language, plan: &Plan, open: &[(usize, Code)]) -> String {
    let memory = memory(plan).map_or(String::new(), |name| language.section(name));
    let params = |spell: &dyn Fn(&str, String) -> String| {
        open.iter()
            .map(|(_, code)| spell(&code.text, language.type_of(&code.kind)))
            .collect::<String>()
    };
    match language {
        _ if memory.is_empty() && (open.is_empty() || language == Language::Python) => {
            String::new()
        }
        Language::Rust => format!(
            "#[derive(Default)]\n{}\n",
            language
                .block("struct Game", &(params(&|name, ty| format!("{name}: {ty},\n")) + &memory))
        ),
        Language::Cpp => params(&|name, ty| format!("{ty} {name};\n")) + &memory + "\n",
        Language::Python => memory + "\n",
    }
}

/// Starts a game afresh, once its parameters have been read.
fn restart(language: Language, plan: &Plan, open: &[(usize, Code)]) -> String {
    let fields: String =
        open.iter().map(|(_, code)| format!("{}: {}, ", code.text, code.owned(language))).collect();
    match language {
        Language::Rust if !open.is_empty() || memory(plan).is_some() => {
            format!("let game = Game {{ {fields}..Default::default() }};\n")
        }
        _ if !open.is_empty() && memory(plan).is_some() => language.statement("forget()"),
        _ => String::new(),
    }
}

fn assemble(translator: &Translator, words: &str, functions: &str, main: &str) -> Fallible<String> {
    let (language, (bits, place)) = (translator.language, &translator.widest);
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
