//! The files of a problem package, in the legacy version of the ICPC format, which every judge reads.

mod statement;

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::Expected;
use crate::PackageFile;
use crate::emit::Language;
use grundy_rules::typed::{Program, Step};

/// A sample has at most this many characters in its input and in its output, if any test does.
const SAMPLE_LENGTH: usize = 120;
const SAMPLES: usize = 2;

const DOUBT: &str = "Some answers here rest on a conjectured pattern, which has not been proved.\n";

pub(crate) struct Contents<'a> {
    pub(crate) program: &'a Program,
    /// The parameters that were set from outside the rules, as they were written.
    pub(crate) params: &'a [(String, String)],
    /// Whether play was made misère from outside the rules.
    pub(crate) is_misere: bool,
    pub(crate) inputs: Vec<&'a str>,
    pub(crate) outputs: Vec<Expected>,
    pub(crate) validator: String,
    pub(crate) solution: Option<(Language, String)>,
    pub(crate) is_conjectured: bool,
}

impl Contents<'_> {
    /// The title on one line.
    fn name(&self) -> String {
        let title = self.program.title.as_deref().unwrap_or("");
        let words = title.split(|c: char| c.is_whitespace() || c.is_control());
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        if name.is_empty() { "A Game".to_owned() } else { name }
    }

    fn has_several_answers(&self) -> bool {
        self.program.judge.iter().any(|step| matches!(step, Step::PrintOneOf { .. }))
    }

    /// The same rules always get the same one. Version 8 is the kind whose bits are its maker's choice.
    fn uuid(&self) -> String {
        let rules = (&self.program.source.text, self.params, self.is_misere);
        let [high, low] = [1, 2].map(|seed| FixedState::with_seed(seed).hash_one(rules));
        let digits = format!("{high:016x}{low:016x}");
        let part = |start: usize, length: usize| &digits[start..start + length];
        format!("{}-{}-8{}-8{}-{}", part(0, 8), part(8, 4), part(13, 3), part(17, 3), part(20, 12))
    }

    fn configuration(&self) -> String {
        let validation = match self.has_several_answers() {
            true => "validation: custom",
            false => "validator_flags: case_sensitive",
        };
        // The default leaves 8 MiB for an output.
        let longest = self.outputs.iter().map(|output| output.text.len()).max().unwrap_or(0) >> 20;
        let limits = if longest < 4 {
            String::new()
        } else {
            format!("limits:\n  output: {}\n", 2 * longest + 2)
        };
        format!(
            "# Add `author`, `source` and `license`.\nname: {}\nuuid: {}\n{validation}\n{limits}",
            yaml_text(&self.name()),
            self.uuid()
        )
    }

    /// The places of the tests that serve as samples: short but not trivial, and with different outputs.
    fn samples(&self) -> Vec<usize> {
        let length = |place: usize| self.inputs[place].len().max(self.outputs[place].text.len());
        let mut places: Vec<usize> = (0..self.inputs.len()).collect();
        places.sort_by_key(|&place| length(place).abs_diff(SAMPLE_LENGTH / 8));
        let mut samples: Vec<usize> = vec![];
        for place in places {
            let is_new =
                samples.iter().all(|&it| self.outputs[it].text != self.outputs[place].text);
            if samples.is_empty()
                || (samples.len() < SAMPLES && is_new && length(place) <= SAMPLE_LENGTH)
            {
                samples.push(place);
            }
        }
        // The format needs a secret test too.
        samples.truncate(self.inputs.len() - 1);
        samples
    }

    /// What the output validator reads.
    fn right_outputs(&self) -> String {
        let tests = self.inputs.iter().zip(&self.outputs).map(|(input, output)| {
            (format!("{}-{:08x}", input.len(), crc32fast::hash(input.as_bytes())), output.parts())
        });
        serde_json::json!(tests.collect::<BTreeMap<_, _>>()).to_string() + "\n"
    }
}

/// A text in double quotes, in which all that YAML could take for something else is escaped.
fn yaml_text(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ if c.is_alphanumeric() => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

pub(crate) fn files(contents: &Contents) -> Vec<PackageFile> {
    let file = |path: &str, text: &str| PackageFile {
        path: path.to_owned(),
        text: text.to_owned(),
        is_draft: false,
    };
    let draft = |path: &str, text: &str| PackageFile { is_draft: true, ..file(path, text) };
    // The note goes first, so that no conjectured answer is ever there without it.
    let mut files = Vec::from_iter(contents.is_conjectured.then(|| file("CONJECTURED.txt", DOUBT)));
    files.push(draft("problem.yaml", &contents.configuration()));
    files.push(draft("problem_statement/problem.en.tex", &statement::draft(contents)));
    files.push(file("input_validators/validate.py", &contents.validator));
    if contents.has_several_answers() {
        files.push(file("output_validators/any_line/validate.py", include_str!("any_line.py")));
        files.push(file("output_validators/any_line/answers.json", &contents.right_outputs()));
    }
    if let Some((language, text)) = &contents.solution {
        let extension = if *language == Language::Python { "py" } else { "cpp" };
        files.push(file(&format!("submissions/accepted/grundy.{extension}"), text));
    }
    let samples = contents.samples();
    let secrets = (0..contents.inputs.len()).filter(|place| !samples.contains(place));
    for (group, places) in [("sample", samples.clone()), ("secret", secrets.collect())] {
        for (number, place) in (1..).zip(places) {
            files.push(file(&format!("data/{group}/{number:02}.in"), contents.inputs[place]));
            files.push(file(
                &format!("data/{group}/{number:02}.ans"),
                &contents.outputs[place].text,
            ));
        }
    }
    files
}
