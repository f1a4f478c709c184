//! Rules with one slip of the kind that a solver makes in reading a statement.

use std::ops::Range;
use std::sync::Arc;

use grundy_base::source::{Origin, Source, Span};
use grundy_rules::syntax::ast::{Clause, Comparison, Line, Operator, Statement, Term, TermKind};
use grundy_rules::syntax::parse_rules;
use grundy_rules::typed::Program;

/// A longer piece of the rules is not quoted whole.
const MAX_QUOTED: usize = 70;

pub(crate) struct Alteration {
    /// The slip, in words.
    pub(crate) change: String,
    pub(crate) program: Arc<Program>,
}

/// Text to put in place of some of the rules.
struct Edit {
    place: Range<usize>,
    text: String,
    change: String,
}

struct Editor<'a> {
    source: &'a Source,
    edits: Vec<Edit>,
}

fn quoted(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let shown: String = text.chars().take(MAX_QUOTED).collect();
    format!("`{shown}{}`", if shown.len() < text.len() { "…" } else { "" })
}

impl Editor<'_> {
    fn line(&self, span: Span) -> usize {
        self.source.text[..span.range().start].matches('\n').count() + 1
    }

    /// Replaces a part of `around`, which is quoted before and after.
    fn replace(&mut self, around: Span, place: Range<usize>, text: String) {
        let (all, whole) = (&self.source.text, around.range());
        let whole = if whole.len() > MAX_QUOTED { place.clone() } else { whole };
        let (Some(head), Some(tail)) =
            (all.get(whole.start..place.start), all.get(place.end..whole.end))
        else {
            return;
        };
        let (old, new) = (quoted(&all[whole]), quoted(&format!("{head}{text}{tail}")));
        let change = format!("line {} with {new} for {old}", self.line(around));
        self.edits.push(Edit { place, text, change });
    }

    fn drop_statement(&mut self, span: Span) {
        let change =
            format!("line {} without {}", self.line(span), quoted(self.source.quote(span)));
        self.edits.push(Edit { place: span.range(), text: String::new(), change });
    }

    /// Moves a bound by one, either way.
    fn shift(&mut self, bound: &Term, around: Span) {
        let text = self.source.quote(bound.span).to_owned();
        let is_plain = !matches!(
            bound.form,
            TermKind::Conditional(_)
                | TermKind::Binary(
                    Operator::Shl
                        | Operator::Shr
                        | Operator::BitAnd
                        | Operator::BitOr
                        | Operator::Xor,
                    _
                )
        );
        // A number is moved wherever it stands, and that moves such a bound too.
        let is_number = |term: &Term| matches!(term.form, TermKind::Number(_));
        let is_moved = match &bound.form {
            TermKind::Binary(Operator::Add | Operator::Sub, pair) => is_number(&pair[1]),
            _ => is_number(bound),
        };
        for sign in ["-", "+"].into_iter().filter(|_| !is_moved) {
            let shifted =
                if is_plain { format!("{text} {sign} 1") } else { format!("({text}) {sign} 1") };
            self.replace(around, bound.span.range(), shifted);
        }
    }

    fn comparison(&mut self, comparison: Comparison, between: Range<usize>, around: Span) {
        let other = match comparison {
            Comparison::Less => "<=",
            Comparison::AtMost => "<",
            Comparison::Greater => ">=",
            Comparison::AtLeast => ">",
            _ => return,
        };
        let is_sign = |c: char| "<>=≤≥".contains(c);
        let text = self.source.text.get(between.clone()).unwrap_or("");
        if let Some(start) = text.find(is_sign) {
            let end = text.len() - text[start..].trim_start_matches(is_sign).len();
            self.replace(around, between.start + start..between.start + end, other.to_owned());
        }
    }

    fn clauses(&mut self, clauses: &[Clause], around: Span) {
        for clause in clauses {
            let term = clause.term();
            match (clause, &term.form) {
                (Clause::If(_), _) => self.replace(term.span, term.span.range(), "true".to_owned()),
                (_, TermKind::List(items)) if items.len() > 1 => {
                    for lost in 0..items.len().min(8) {
                        let kept = items.iter().enumerate().filter(|(place, _)| *place != lost);
                        let kept: Vec<&str> =
                            kept.map(|(_, it)| self.source.quote(it.span)).collect();
                        self.replace(
                            term.span,
                            term.span.range(),
                            format!("[{}]", kept.join(", ")),
                        );
                    }
                }
                _ => {}
            }
            self.term(term, around);
        }
    }

    fn term(&mut self, term: &Term, around: Span) {
        let mut children: Vec<&Term> = vec![];
        match &term.form {
            TermKind::Number(number) => {
                for other in [number - 1, number + 1].into_iter().filter(|it| !it.is_negative()) {
                    self.replace(around, term.span.range(), other.to_string());
                }
            }
            TermKind::Truth(_) | TermKind::Text(_) | TermKind::Name(_) => {}
            TermKind::Binary(operator, pair) => {
                if *operator == Operator::To {
                    pair.iter().for_each(|end| self.shift(end, term.span));
                }
                children.extend(pair.iter());
            }
            TermKind::Call(name, arguments) => {
                if name.text == "range" {
                    arguments.iter().take(2).for_each(|end| self.shift(end, term.span));
                }
                children.extend(arguments);
            }
            TermKind::Chain(first, links) => {
                children.push(first);
                for (comparison, right) in links {
                    let left = children[children.len() - 1];
                    self.comparison(
                        *comparison,
                        left.span.range().end..right.span.range().start,
                        term.span,
                    );
                    children.push(right);
                }
            }
            TermKind::Comprehension(item, clauses) => {
                self.clauses(clauses, term.span);
                children.push(item);
            }
            TermKind::Tuple(items) | TermKind::List(items) => children.extend(items),
            TermKind::Negate(inner) | TermKind::Not(inner) => children.push(inner),
            TermKind::Conditional(parts) => children.extend(parts.iter()),
            TermKind::Index(pair) => children.extend(pair.iter()),
            TermKind::Slice(list, ends) => children.extend(ends.iter().flatten().chain([&**list])),
        }
        children.into_iter().for_each(|child| self.term(child, term.span));
    }

    fn statement(&mut self, Statement { line, span }: &Statement, moves: usize) {
        match line {
            Line::Move { result, gain, clauses, .. } => {
                if moves > 1 {
                    self.drop_statement(*span);
                }
                self.clauses(clauses, *span);
                gain.iter().chain([result]).for_each(|term| self.term(term, *span));
            }
            Line::End(_, term) | Line::Require(term) => {
                self.drop_statement(*span);
                self.term(term, *span);
            }
            Line::Score(term) | Line::Turn(term) => self.term(term, *span),
            Line::Let(definition) => self.term(&definition.body, *span),
            _ => {}
        }
    }
}

/// The statements of the rules, and those of the judge section.
pub(crate) fn sections(program: &Program) -> (Vec<Statement>, Vec<Statement>) {
    use Line::{Cases, Print, PrintOneOf, Read, Set};
    let mut rules = parse_rules(&program.source).unwrap_or_default();
    let starts_judge = |it: &Statement| {
        matches!(it.line, Read { .. } | Cases(_) | Set(..) | Print(..) | PrintOneOf(..))
    };
    let judge = rules.split_off(rules.iter().position(starts_judge).unwrap_or(rules.len()));
    (rules, judge)
}

/// Up to `most` alterations, from all over the rules. The judge section stays as it is. With
/// `may_change_play`, the first swaps normal and misère play.
pub(crate) fn alterations(
    program: &Program,
    most: usize,
    may_change_play: bool,
) -> Vec<Alteration> {
    let source = &program.source;
    let (statements, _) = sections(program);
    let mut editor = Editor { source, edits: vec![] };
    if may_change_play && !program.is_scored() {
        let written = statements.iter().find(|it| matches!(it.line, Line::Play { .. }));
        let (play, change) =
            if program.misere { ("normal", "normal play") } else { ("misere", "misère play") };
        let place = written.map_or(0..0, |it| it.span.range());
        editor.edits.push(Edit {
            place,
            text: format!("play {play}\n"),
            change: change.to_owned(),
        });
    }
    let moves =
        statements.iter().filter(|it| matches!(it.line, Line::Move { .. } | Line::Code(_))).count();
    statements.iter().for_each(|statement| editor.statement(statement, moves));
    let count = editor.edits.len();
    let is_kept = |(place, _): &(usize, Edit)| place * most % count < most;
    let altered = editor.edits.into_iter().enumerate().filter(is_kept).filter_map(|(_, edit)| {
        let mut text = source.text.clone();
        text.replace_range(edit.place, &edit.text);
        let source = Source::new(Origin::Rules, &source.name, &text);
        let program = Program::check(&source, &parse_rules(&source).ok()?).ok()?;
        Some(Alteration { change: edit.change, program: Arc::new(program) })
    });
    altered.collect()
}
