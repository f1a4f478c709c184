//! A draft of a problem's statement, which quotes the rules for the setter to put into words.

use super::Contents;
use crate::contest::sections;
use grundy_rules::syntax::ast::{Line, Statement};

/// Text that LaTeX takes for nothing else.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        _ if c.is_control() || c.is_whitespace() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

fn listed(lines: &[String]) -> String {
    let items = lines.iter().map(|line| format!("  \\item \\texttt{{{}}}\n", escaped(line)));
    match lines.is_empty() {
        true => String::new(),
        false => format!("\\begin{{itemize}}\n{}\\end{{itemize}}\n", items.collect::<String>()),
    }
}

pub(super) fn draft(contents: &Contents) -> String {
    let source = &contents.program.source;
    let (rules, judge) = sections(contents.program);
    let quoted = |statements: &[Statement], is_wanted: fn(&Line) -> bool| -> Vec<String> {
        let wanted = statements.iter().filter(|it| is_wanted(&it.line));
        wanted
            .map(|it| source.quote(it.span).split_whitespace().collect::<Vec<_>>().join(" "))
            .collect()
    };
    let mut rules = quoted(&rules, |line| !matches!(line, Line::Title(_) | Line::Players(..)));
    rules.extend(contents.params.iter().map(|(name, value)| format!("{name} = {value}")));
    rules.extend(contents.is_misere.then(|| "play misere".to_owned()));
    let input = quoted(&judge, |line| !matches!(line, Line::Print(..) | Line::PrintOneOf(..)));
    let output = quoted(&judge, |line| matches!(line, Line::Print(..) | Line::PrintOneOf(..)));
    let (name, [first, second]) =
        (contents.name(), contents.program.players.each_ref().map(|it| escaped(it)));
    let any = if contents.has_several_answers() {
        "\nIf there are several right answers, print any of them.\n"
    } else {
        ""
    };
    format!(
        "\\problemname{{{}}}\n%% plainproblemname: {}\n\n\
        % This is a draft. Put the quoted rules into words.\n\
        {first} and {second} play a game, and both play as well as they can. These are its rules:\n{}\n\
        \\section*{{Input}}\n{}\n\\section*{{Output}}\n{}{any}",
        escaped(&name),
        // Even in a comment, some readers take two carets for the code of a character.
        name.replace("^^", "^ ^ "),
        listed(&rules),
        listed(&input),
        listed(&output),
    )
}
