//! Random games over the whole language, under the default plan and under forced methods, against
//! the reference evaluator.
//!
//! `GRUNDY_SEEDS=0..100000` runs that range of games, on one core, and reports every difference.

use std::ops::Range;

use super::generate::{Board, Constructs, RandomGame};
use super::{Generator, cases, count, counted, effort};
use crate::{ErrorKind, Game, Rules, Setup};
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_base::source::Source;
use grundy_base::stop::Stop;
use grundy_rules::arguments::parameter;
use grundy_rules::lower::{Comparison, Form, Stage, bound_slots};
use grundy_rules::typed::{Frame, Machine, Param, with_stack};

/// How many of the methods each game is forced through.
const FORCED: usize = 4;

/// A game with its questions, all from one seed.
struct Case {
    game: RandomGame,
    rules: Rules,
    on_heaps: Vec<String>,
    on_positions: Vec<String>,
}

impl Case {
    fn new(generator: &mut Generator) -> Case {
        let game = generator.game();
        let rules = Rules::parse(&game.rules).unwrap_or_else(|error| panic!("{error}"));
        let has_values = !(rules.is_misere() || rules.is_partisan() || game.ends);
        let on_heaps = (0..8).map(|_| generator.question_on_a_heap(&game, has_values)).collect();
        let on_positions = (0..2).map(|_| generator.question_on_a_position(&game)).collect();
        Case { game, rules, on_heaps, on_positions }
    }

    fn start(&self, method: Option<&str>) -> Game {
        let with_param = |setup: Setup, (name, value): &(&str, String)| setup.param(name, value);
        let setup = self.game.params.iter().fold(super::setup(), with_param);
        Game::new(&self.rules, method.into_iter().fold(setup, Setup::method)).unwrap()
    }

    /// No variable is bound twice, and the lowered rules say what the written ones do.
    fn check_lowering(&self, generator: &mut Generator) {
        let (program, meter) = (&self.rules.0, Meter::new(&super::budget().time(None)));
        let given = |param: &Param| {
            let (name, value) = self.game.params.iter().find(|(name, _)| *name == param.name)?;
            Some(parameter(&Source::argument(value), name, param.depth, &meter).unwrap())
        };
        let given = program.library.params.iter().map(given).collect();
        let mut frame = Frame::new(&program.library, given);
        let mut machine = Machine::new(&program.library, &mut frame, &meter);
        let params: Vec<_> =
            (0..program.library.params.len()).map(|param| machine.param(param).unwrap()).collect();
        let form = match Form::lower(program, &params, program.misere, &meter) {
            Err(stop) if matches!(*stop, Stop::Declined(_)) => return,
            form => form.unwrap(),
        };
        for rule in &form.rules {
            let mut bound: Vec<_> = rule.exprs().flat_map(bound_slots).collect();
            bound.extend(rule.stages.iter().flat_map(Stage::slots));
            bound.sort_unstable();
            assert!(bound.is_sorted_by(|a, b| a < b), "a variable is bound twice in {rule:?}");
        }
        let mut comparison = Comparison::new(&form);
        for most in [2, 4, 9, 30, 100, 1 << 40] {
            let length = program.fields.arity().unwrap_or_else(|| generator.random.usize(..5));
            let heap: Vec<Int> =
                (0..length).map(|_| generator.random.u64(..=most).into()).collect();
            if comparison.at(&heap, MILLISECOND / 20, &meter).unwrap() {
                count("lowered");
            }
        }
    }

    fn check(&self, generator: &mut Generator) {
        with_stack(200, || self.check_lowering(generator));
        let mut reference = self.start(Some("reference"));
        let mut expected = |questions: &[String]| {
            let mut answered = vec![];
            for question in questions {
                match ask(&mut reference, question, 1) {
                    Ok(answer) => answered.push((question.clone(), answer)),
                    Err(Unanswered::NoSuchHeap) => {}
                    Err(Unanswered::OutOfReach) => break,
                }
            }
            answered
        };
        let (on_heaps, on_positions) = (expected(&self.on_heaps), expected(&self.on_positions));
        if on_heaps.is_empty() {
            return;
        }
        count("games");
        let mut methods: Vec<&str> =
            Setup::methods().filter(|method| !["reference", "guess"].contains(method)).collect();
        generator.random.shuffle(&mut methods);
        for method in methods.into_iter().take(FORCED).map(Some).chain([None]) {
            let mut subject = self.start(method);
            // A method that has been asked about a far heap may answer from the law that it found.
            if matches!(self.game.board, Board::Line | Board::Code) && generator.one_in(4) {
                let _ = ask(&mut subject, "wins(1e12)", 1);
            }
            let milliseconds =
                if method == Some("automata") && generator.one_in(8) { 30 } else { 3 };
            if agrees(&mut subject, method, &on_heaps, milliseconds) {
                count(method.unwrap_or("default"));
                if agrees(&mut subject, method, &on_positions, 3) {
                    count("positions");
                }
            }
            if let (None, Some(input)) = (method, &self.game.input)
                && let Some(expected) = judge(&mut reference, input)
                && let Some(found) = judge(&mut subject, input)
            {
                assert_eq!(found, expected, "on the input {input:?}");
                count("judged");
            }
        }
    }
}

enum Unanswered {
    NoSuchHeap,
    OutOfReach,
}

fn outcome(result: Result<(), crate::Error>, out: Vec<u8>) -> Result<String, Unanswered> {
    match result {
        Ok(()) => Ok(String::from_utf8(out).unwrap()),
        Err(error) if error.kind() != ErrorKind::BadInput => Err(Unanswered::OutOfReach),
        Err(error) if error.to_string().contains("there is no heap") => Err(Unanswered::NoSuchHeap),
        Err(error) => panic!("{error}"),
    }
}

fn ask(game: &mut Game, question: &str, milliseconds: u32) -> Result<String, Unanswered> {
    let mut out = vec![];
    game.set_budget(effort(milliseconds));
    outcome(game.eval(question, &mut out), out)
}

fn judge(game: &mut Game, input: &str) -> Option<String> {
    let mut out = vec![];
    game.set_budget(effort(3));
    outcome(game.judge("input", &mut input.as_bytes(), &mut out), out).ok()
}

/// Whether the game answers all of some questions. What it answers must be what is expected.
fn agrees(
    game: &mut Game,
    method: Option<&str>,
    expected: &[(String, String)],
    milliseconds: u32,
) -> bool {
    for (question, expected) in expected {
        match ask(game, question, milliseconds) {
            Ok(found) => assert_eq!(found, *expected, "{question} by {method:?}"),
            Err(Unanswered::NoSuchHeap) => panic!("{method:?} lacks a heap of {question}"),
            Err(Unanswered::OutOfReach) => return false,
        }
        count("answers");
    }
    !expected.is_empty()
}

fn chosen_seeds() -> Option<Range<u64>> {
    let seeds = std::env::var("GRUNDY_SEEDS").ok()?;
    let (first, end) = seeds.split_once("..").expect("GRUNDY_SEEDS is a range such as 0..1000");
    Some(first.parse().unwrap()..end.parse().unwrap())
}

#[test]
fn random_games_get_the_answers_of_the_reference() {
    let seeds = chosen_seeds().unwrap_or(0..cases(1000).count() as u64);
    let mut failures = vec![];
    for seed in seeds.clone() {
        let check = || {
            let mut generator = Generator::new(seed);
            Case::new(&mut generator).check(&mut generator)
        };
        if std::panic::catch_unwind(check).is_err() {
            let RandomGame { rules, params, .. } = Generator::new(seed).game();
            println!("That was seed {seed}, with the parameters {params:?}:\n{rules}\n");
            failures.push(seed);
        }
    }
    let paths = ["games", "lowered", "answers", "positions", "judged", "default"];
    let counts = paths.into_iter().chain(Setup::methods()).map(|path| (path, counted(path)));
    println!("Seeds {seeds:?}: {:?}", counts.collect::<Vec<_>>());
    assert!(failures.is_empty(), "these seeds fail: {failures:?}");
    let least_in_a_thousand = [("games", 700), ("lowered", 4000), ("default", 700)];
    let thousands = (seeds.end - seeds.start) as usize / 1000;
    for (path, least) in least_in_a_thousand {
        assert!(counted(path) >= least * thousands, "{path}: only {}", counted(path));
    }
}

#[test]
fn random_games_use_every_construct_of_the_language() {
    let mut constructs = Constructs::new();
    for mut generator in cases(1000) {
        let Case { game, on_heaps, on_positions, .. } = Case::new(&mut generator);
        constructs.note_rules(&game.rules);
        on_heaps
            .iter()
            .chain(&on_positions)
            .for_each(|question| constructs.note_question(question));
    }
    assert_eq!(constructs.missing(), [""; 0], "these are never generated");
}
