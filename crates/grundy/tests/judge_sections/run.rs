//! Builds and runs many emitted programs at once, which spares most of the tools' starting time.

use std::path::Path;
use std::process::Command;

use grundy::{Error, ErrorKind, Game, Language, Rules, Setup};

/// A program, with inputs and what the judge prints for them.
pub struct Trial {
    pub rules: String,
    pub program: String,
    pub tests: Vec<(String, String)>,
}

/// Whether `emit` has declined with a reason, rather than failed or run out of time.
fn is_refusal(error: &Error) -> bool {
    error.kind() == ErrorKind::OutOfReach && error.message().starts_with("no faithful program")
}

impl Trial {
    /// `None` if no program is written. Inputs that the judge does not answer are left out.
    pub fn new(
        rules: &str,
        language: Language,
        inputs: impl IntoIterator<Item = String>,
    ) -> Option<Trial> {
        let parsed = Rules::parse(rules).unwrap_or_else(|error| panic!("{error}\n{rules}"));
        let mut game = Game::new(&parsed, Setup::default()).unwrap();
        let program = match game.emit(language) {
            Ok(program) => program,
            Err(error) if is_refusal(&error) => return None,
            Err(error) => panic!("{error}\n{rules}"),
        };
        let answered = |input: String| {
            let mut output = vec![];
            game.judge("input", &mut input.as_bytes(), &mut output).ok()?;
            Some((input, String::from_utf8(output).unwrap()))
        };
        Some(Trial {
            rules: rules.to_owned(),
            program,
            tests: inputs.into_iter().filter_map(answered).collect(),
        })
    }
}

/// Runs each program in `trials.json` on its inputs, and prints a list of all the outputs.
const PYTHON_DRIVER: &str = r#"
import io, json, sys, traceback
outputs, out = [], sys.stdout
for program, inputs in json.load(open("trials.json", encoding="utf-8")):
    for text in inputs:
        sys.stdin = io.TextIOWrapper(io.BytesIO(text.encode()), "ascii")
        sys.stdout = io.TextIOWrapper(io.BytesIO(), "ascii")
        try:
            exec(program.encode(), {})
        except BaseException:
            print(traceback.format_exc())
        sys.stdout.flush()
        outputs.append(sys.stdout.buffer.getvalue().decode())
json.dump(outputs, out)
"#;

fn output_of(command: &mut Command, folder: &Path) -> String {
    let output = command.current_dir(folder).output().unwrap();
    let failure = if output.status.success() { &[][..] } else { &output.stderr };
    let status = if output.status.success() { String::new() } else { output.status.to_string() };
    String::from_utf8_lossy(&[&output.stdout, failure].concat()).into_owned() + &status
}

/// One source file in which the first argument chooses the program.
fn together(language: Language, trials: &[Trial]) -> String {
    let (mut includes, mut programs, mut calls) = (String::new(), String::new(), String::new());
    for (number, Trial { program, .. }) in trials.iter().enumerate() {
        if language == Language::Cpp {
            includes
                .extend(program.split_inclusive('\n').filter(|line| line.starts_with("#include")));
            programs += &format!(
                "namespace p{number} {{\n{}}}\n",
                program.replace("int main()", "void main()")
            );
            calls += &format!("if (atoi(arguments[1]) == {number}) p{number}::main();\n");
        } else {
            programs +=
                &format!("mod p{number} {{\n{}}}\n", program.replace("fn main()", "pub fn main()"));
            calls += &format!(
                "if std::env::args().nth(1).unwrap() == \"{number}\" {{ p{number}::main() }}\n"
            );
        }
    }
    let main =
        if language == Language::Cpp { "int main(int, char** arguments)" } else { "fn main()" };
    format!("{includes}{programs}{main} {{\n{calls}}}\n")
}

/// Fails unless every program prints exactly what the judge does. Overflow and bad indices stop a program.
pub fn assert_agree(language: Language, trials: &[Trial]) {
    let (tool, file, flags) = match language {
        Language::Cpp => {
            ("g++", "all.cpp", &["-std=c++17", "-w", "-ftrapv", "-D_GLIBCXX_ASSERTIONS"][..])
        }
        Language::Rust => ("rustc", "all.rs", &[][..]),
        _ => ("python3", "trials.json", &[][..]),
    };
    if Command::new(tool).arg("--version").output().is_err() {
        return assert!(std::env::var_os("GRUNDY_ALL_LANGUAGES").is_none(), "{tool} is missing");
    }
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let tests = || {
        trials
            .iter()
            .enumerate()
            .flat_map(|(number, trial)| trial.tests.iter().map(move |test| (number, test)))
    };
    let outputs: Vec<String> = if language == Language::Python {
        let inputs =
            |trial: &Trial| trial.tests.iter().map(|(input, _)| input.clone()).collect::<Vec<_>>();
        let all: Vec<_> = trials.iter().map(|trial| (&trial.program, inputs(trial))).collect();
        std::fs::write(folder.join(file), serde_json::to_string(&all).unwrap()).unwrap();
        let printed = output_of(Command::new(tool).args(["-c", PYTHON_DRIVER]), folder);
        serde_json::from_str(&printed).unwrap_or_else(|_| panic!("{printed}"))
    } else {
        std::fs::write(folder.join(file), together(language, trials)).unwrap();
        let complaints =
            output_of(Command::new(tool).args(flags).args(["-o", "all", file]), folder);
        assert!(complaints.is_empty(), "{complaints}\nin {}", temporary.keep().display());
        let run = |(number, (input, _)): (usize, &(String, String))| {
            std::fs::write(folder.join("input"), input).unwrap();
            let input = std::fs::File::open(folder.join("input")).unwrap();
            output_of(Command::new(folder.join("all")).arg(number.to_string()).stdin(input), folder)
        };
        tests().map(run).collect()
    };
    assert_eq!(outputs.len(), tests().count());
    for ((number, (input, expected)), got) in tests().zip(outputs) {
        let Trial { rules, program, .. } = &trials[number];
        assert!(
            got.replace("\r\n", "\n") == *expected,
            "{program}\n{rules}\ninput:\n{input}\nexpected:\n{expected}\ngot:\n{got}"
        );
    }
}
