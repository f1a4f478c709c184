//! Translates the judge section into the body of the program.

use std::collections::BTreeSet;

use super::Language::{self, Python};
use super::cost::{Work, most};
use super::invariants::Nest;
use super::language::BlockHead;
use super::loops::Loops;
use super::snippet::{Snippet, ValueKind};
use super::terms::{Translator, unsupported};
use super::uses::{Uses, evaluated, params_needed_early, params_read};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::Interval;
use grundy_rules::lower::algebra::{range_ends, written_items};
use grundy_rules::typed::{Clause, Domain, Expr, Field, Length, ListOp, Repeat, Step, Target};

/// An input of under a terabyte has fewer words and cases than this.
const MAX_WORDS: i64 = 1 << 40;
/// What C++ and Rust can read on a closing line, beyond the line's own ranges.
const MAX_ON_CLOSING_LINE: i64 = (1 << 62) - 1;
/// Stands for the number of cases where no statement bounds it, in estimates of time alone.
const USUAL_CASES: u64 = 100;
/// Statements often bound the total size of all cases. Estimates take it for about this many words.
const USUAL_WORDS: f64 = 1e6;

#[derive(Clone, Copy)]
pub(super) enum Purpose<'t> {
    /// `forget` is the statement that drops what is known of the game, if the program remembers anything.
    Solve { forget: &'t str },
    /// It checks the layout and the ranges of what it reads. Only Python does.
    Validate,
}

/// Writes the steps of a judge section.
pub(super) struct JudgeWriter<'t, 'a> {
    pub(super) translator: &'t mut Translator<'a>,
    pub(super) purpose: Purpose<'t>,
    /// Roughly how often the current step may run, and how many games one input may have.
    rounds: u64,
    games: u64,
}

pub(super) struct MainPart {
    pub(super) text: String,
    /// Roughly how many games one input may have.
    pub(super) games: u64,
}

impl<'t, 'a> JudgeWriter<'t, 'a> {
    pub(super) fn write(
        translator: &'t mut Translator<'a>,
        steps: &[Step],
        purpose: Purpose<'t>,
    ) -> Fallible<MainPart> {
        let (program, mut text) = (translator.program, String::new());
        let open = params_read(steps);
        for param in params_needed_early(steps, &program.library)? {
            match (&translator.params[param], &program.library.params[param].default) {
                // An input that needs it early is an error.
                (None, None) => continue,
                (None, Some(default))
                    if !Uses::of([default], &program.library).params.is_disjoint(&open) =>
                {
                    return unsupported(
                        "a default that changes with the input before its parameter is read",
                    );
                }
                _ => {}
            }
            let value = translator.given_param(param)?;
            text += &assignment(translator, param, value)?;
        }
        let mut writer = JudgeWriter { translator, purpose, rounds: 1, games: 1 };
        text += &writer.steps(steps)?;
        Ok(MainPart { text, games: writer.games })
    }

    fn steps(&mut self, steps: &[Step]) -> Fallible<String> {
        // What a case prints before its closing line counts only if there is a case.
        let (mut text, mut held) = (String::new(), String::new());
        for (place, step) in steps.iter().enumerate() {
            let later = &steps[place + 1..];
            match step {
                Step::Read { times, fields, until } => {
                    text += &match until {
                        None => self.read(times.as_ref(), fields, false)?,
                        Some(until) => self.read_or_stop(times.as_ref(), fields, until)?,
                    };
                    text += &std::mem::take(&mut held);
                    text += &self.set_params(fields.iter().map(|field| field.target))?;
                }
                Step::Forget(_) => {}
                Step::Require(condition) => {
                    text += &self.keep_lets(evaluated(step), &[])?;
                    text += &self.requirement(condition)?;
                }
                Step::Set(target, value) => {
                    text += &self.keep_lets(evaluated(step), &[])?;
                    let (value, name) =
                        (self.translator.number(value)?, self.translator.name("given"));
                    text += &self.translator.language.declare(&name, &value, false);
                    self.bind(*target, Snippet::place(name, value.kind));
                    text += &self.set_params([*target])?;
                }
                Step::Print { items, clauses } | Step::PrintOneOf { items, clauses } => {
                    text += &self.keep_lets(evaluated(step), &[])?;
                    let next = later
                        .iter()
                        .find(|step| matches!(step, Step::Read { .. } | Step::Cases { .. }));
                    let may_close = matches!(next, Some(Step::Read { until: Some(_), .. }));
                    let waits = later.iter().take_while(|step| !matches!(step, Step::Read { .. }));
                    if may_close && waits.into_iter().any(|step| matches!(step, Step::Set(..))) {
                        return unsupported("a `set` between a `print` and a closing line");
                    }
                    *if may_close { &mut held } else { &mut text } +=
                        &self.print(items, clauses, matches!(step, Step::PrintOneOf { .. }))?;
                }
                Step::Cases { repeat, counter } => {
                    text += &self.keep_lets(steps[place..].iter().flat_map(evaluated), later)?;
                    return Ok(text + &self.cases(repeat, *counter, later)?);
                }
            }
        }
        Ok(text)
    }

    /// Declares the costly `let`s that some expressions use, unless the steps of a loop change them.
    /// Like the judge, a program evaluates each only when it is first needed.
    fn keep_lets<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
        loop_body: &[Step],
    ) -> Fallible<String> {
        let translator = &mut *self.translator;
        let (language, library) = (translator.language, &translator.program.library);
        let (mut text, changed) = (String::new(), params_read(loop_body));
        for index in Uses::of(exprs, library).functions {
            let function = &library.functions[index];
            let uses = Uses::of([&function.body], library);
            let is_steady = uses.params.is_disjoint(&changed)
                && !loop_body
                    .iter()
                    .any(|step| matches!(step, Step::Forget(other) if *other == index));
            if !(function.is_constant && uses.loops && is_steady)
                || translator.kept.contains_key(&index)
            {
                continue;
            }
            let (declaration, value) = translator.lazy(&function.body)?;
            text += &language.nest(&[declaration], String::new());
            translator.kept.insert(index, value);
        }
        Ok(text)
    }

    /// Stops relying on the values that these parameters have had.
    fn outdate(&mut self, params: &BTreeSet<usize>) {
        let Translator { program, kept, just_read, .. } = &mut *self.translator;
        let library = &program.library;
        kept.retain(|&index, _| {
            Uses::of([&library.functions[index].body], library).params.is_disjoint(params)
        });
        just_read.retain(|param, _| !params.contains(param));
    }

    /// With `is_one`, only the first of the lines is printed.
    fn print(&mut self, items: &[Expr], clauses: &[Clause], is_one: bool) -> Fallible<String> {
        let (rounds, mut items) = (self.translator.tally.rounds, items.to_vec());
        let loops = self.translator.loops(clauses, &mut items)?;
        let text = loops.map(|loops| self.lines(&items, &loops, is_one)).transpose()?;
        self.translator.tally.rounds = rounds;
        Ok(text.unwrap_or_default())
    }

    fn lines(
        &mut self,
        items: &[Expr],
        Loops { headers, .. }: &Loops,
        is_one: bool,
    ) -> Fallible<String> {
        let (language, translator) = (self.translator.language, &mut *self.translator);
        translator.spend(Work::Word, 2.0);
        let line = match items {
            [only] => translator.code(only)?,
            _ => {
                let texts = translator.code(&Expr::list(ListOp::Literal, items))?;
                let texts = translator.coerced(texts, &ValueKind::list(ValueKind::Text, 0))?;
                translator.call("spaced", &[&texts], ValueKind::Text)
            }
        };
        let statement = language.pick(
            format!("cout << {} << '\\n'", line.operand(0)),
            format!("print({})", line.text),
            format!("writeln!(out, \"{{}}\", {}).unwrap()", line.text),
        );
        Ok(match language {
            _ if !is_one => language.nest(headers, language.statement(&statement)),
            Python => {
                let lines = Language::generator(&line.operand(5), headers);
                language.block(&format!("for line in ({lines})"), "print(line)\nbreak\n")
            }
            _ => {
                let body = language.statement(&statement) + &language.statement("return");
                language.statement(&language.called_block(&language.nest(headers, body)))
            }
        })
    }

    /// The steps of one case, of which an input has up to `count`.
    fn case(&mut self, body: &[Step], count: u64) -> Fallible<String> {
        self.rounds = self.rounds.saturating_mul(count);
        self.outdate(&params_read(body));
        self.translator.tally.rounds = 1.0;
        let (before, text) = (self.translator.tally.clone(), self.steps(body)?);
        let tally = &mut self.translator.tally;
        let largest = (USUAL_WORDS / (tally.words - before.words).max(1.0)).max(1.0);
        tally.repeat_since(&before, largest.min(count as f64));
        Ok(text)
    }

    fn cases(&mut self, repeat: &Repeat, counter: usize, body: &[Step]) -> Fallible<String> {
        let language = self.translator.language;
        if let Repeat::Times(times) = repeat {
            let all = Expr::list(ListOp::To, [Expr::int(1), times.clone()]);
            // The count may be a parameter's global variable, which the body may change.
            let is_read_again = !Uses::of([times], &self.translator.program.library)
                .params
                .is_disjoint(&params_read(body));
            let (mut header, rounds) = self.translator.each(counter, &all, false)?;
            if let (Some(BlockHead::Range { high, .. }), true) = (&mut header, is_read_again) {
                high.text = format!("({})", high.text);
            }
            let body = self.case(body, rounds.high().map_or(u64::MAX, Int::saturating_u64))?;
            return Ok(language.nest(header.as_slice(), body));
        }
        let name = self.translator.name("case");
        let count = Snippet::place(&name, ValueKind::Int(Interval::between(1, MAX_WORDS)));
        self.translator.slots.insert(counter, count);
        let head = match repeat {
            // A case that reads nothing must not run for ever.
            Repeat::UntilEnd if matches!(self.purpose, Purpose::Validate) => {
                "for _ in cases_left()"
            }
            Repeat::UntilEnd => language.pick(
                "while (cin >> ws, !cin.eof())",
                "while words",
                "while words.peek().is_some()",
            ),
            _ => language.pick("while (true)", "while True", "loop"),
        };
        let start = language.declare(&name, &self.translator.literal(&Int::ZERO), true);
        let (step, body) =
            (language.statement(&format!("{name} += 1")), self.case(body, USUAL_CASES)?);
        Ok(if body.contains(&name) {
            start + &language.block(head, &(step + &body))
        } else {
            language.block(head, &body)
        })
    }

    /// The range of the numbers that a list allows.
    pub(super) fn allowed(&self, list: &Expr) -> Fallible<Interval> {
        let range = |expr: &Expr| Fallible::Ok(self.translator.kind_of(expr)?.range());
        let Some((low, high)) = range_ends(list) else { return range(list) };
        let (low, high) = (range(&low)?, range(&high)?);
        Ok(Some(Interval::spanning(&low, &high)).filter(|span| !span.is_empty()).unwrap_or(low))
    }

    /// What reads one field. A line that may close the cases is exempt from its ranges.
    fn reader(&mut self, field: &Field, may_close: bool) -> Fallible<Snippet> {
        if let Purpose::Validate = self.purpose {
            return self.checked_reader(field, may_close);
        }
        let (code, translator) = (self.trusting_reader(field, may_close)?, &mut *self.translator);
        let is_word = matches!(field.domain, Domain::Letters(_));
        let numbers = code.kind.numbers();
        translator.spend(if is_word { Work::Call } else { Work::Word }, numbers);
        translator.tally.words += translator.tally.rounds * numbers;
        translator.tally.read_bytes +=
            translator.tally.rounds * code.kind.bytes(translator.language);
        Ok(code)
    }

    /// A validator's statements around one line of the input.
    fn line(&self, fields: &[Field], reading: String) -> String {
        match self.purpose {
            Purpose::Solve { .. } => reading,
            Purpose::Validate => {
                format!("start_line({})\n{reading}end_line()\n", Python.string(&fields[0].name))
            }
        }
    }

    fn trusting_reader(&mut self, field: &Field, may_close: bool) -> Fallible<Snippet> {
        let language = self.translator.language;
        let call = |function: &str, argument: Option<&str>| {
            let arguments: Vec<&str> =
                language.pick(None, None, Some("&mut words")).into_iter().chain(argument).collect();
            format!("{function}({})", arguments.join(", "))
        };
        let list = |item: ValueKind, length: Interval| {
            let length = length.max(&Interval::point(0));
            ValueKind::List(
                Box::new(item),
                if may_close { length.min(&Interval::point(MAX_WORDS)) } else { length },
            )
        };
        let letters = match &field.domain {
            Domain::Letters(letters) => letters,
            Domain::Numbers(allowed) => {
                let mut range = self.allowed(allowed)?;
                if may_close {
                    let bounded =
                        range.hull(&Interval::between(-MAX_ON_CLOSING_LINE, MAX_ON_CLOSING_LINE));
                    range = language.pick(bounded.clone(), Interval::new(None, None), bounded);
                }
                let code = match &field.length {
                    Length::Exactly(length) => {
                        let length = self.translator.number(length)?;
                        let kind = list(ValueKind::Int(range), length.kind.range());
                        Snippet::new(call("read_numbers", Some(&length.text)), kind, 0)
                    }
                    _ => Snippet::new(call("read_number", None), ValueKind::Int(range), 0),
                };
                return Ok(self.translator.noted(code));
            }
        };
        let item = ValueKind::Int(Interval::between(0, letters.len().max(1) - 1));
        let text = call("read_word", Some(&language.string(&String::from_iter(letters))));
        // No word is read where the longest length is 0.
        let (lengths, longest) = match &field.length {
            Length::Single => return Ok(Snippet::new(format!("{text}[0]"), item, 0)),
            Length::Exactly(length) => {
                (self.translator.kind_of(length)?.range(), Some(length.clone()))
            }
            Length::Among(lengths) => {
                (self.allowed(lengths)?, range_ends(lengths).map(|(_, high)| high))
            }
        };
        let word = Snippet::new(text, list(item.clone(), lengths.clone()), 0);
        match (longest, &field.length) {
            _ if lengths.all_at_least(1) => Ok(word),
            (Some(longest), _) => {
                let nothing = self.translator.empty(ValueKind::list(item, 0));
                let is_there = self.translator.truth(&longest)?;
                self.translator.choice(&is_there, word, nothing)
            }
            (None, Length::Among(lengths)) if written_items(lengths).is_some() => Ok(word),
            (None, _) => {
                unsupported("a word that may be missing, whose lengths are not written out,")
            }
        }
    }

    fn bind(&mut self, target: Target, variable: Snippet) {
        if let Some(param) = target.param {
            self.outdate(&BTreeSet::from([param]));
            self.translator.just_read.insert(param, variable.clone());
        }
        self.translator.slots.insert(target.slot, variable);
    }

    /// Starts a new game, if any of these variables is one of its parameters.
    fn set_params(&mut self, targets: impl IntoIterator<Item = Target>) -> Fallible<String> {
        let (mut text, mut words) = (String::new(), 1.0_f64);
        for (slot, param) in targets.into_iter().filter_map(|it| Some((it.slot, it.param?))) {
            let value = self.translator.code(&Expr::var(slot))?;
            words = words.max(most(&value.kind.length()));
            text += &assignment(self.translator, param, value)?;
        }
        if let (Purpose::Solve { forget }, false) = (self.purpose, text.is_empty()) {
            self.games = self.games.max(self.rounds.min((USUAL_WORDS / words).ceil() as u64));
            text += forget;
        }
        Ok(text)
    }

    /// Reads a line that may close the cases. Past the test, its numbers are within their ranges.
    fn read_or_stop(
        &mut self,
        times: Option<&Expr>,
        fields: &[Field],
        until: &Expr,
    ) -> Fallible<String> {
        let (language, mut within_ranges) = (self.translator.language, self.translator.clone());
        JudgeWriter { translator: &mut within_ranges, ..*self }.read(times, fields, false)?;
        let had_long_list = self.translator.has_long_list;
        let text = self.read(times, fields, true)?;
        let mut closes = self.translator.truth(until)?;
        if let Purpose::Validate = self.purpose {
            closes = self.translator.call("judge_line", &[&closes], ValueKind::Bool);
        }
        for field in fields {
            let [variable, narrow] =
                [&*self.translator, &within_ranges].map(|it| it.slots[&field.target.slot].clone());
            self.bind(field.target, Snippet { kind: narrow.kind, ..variable });
        }
        (self.translator.has_long_list, self.translator.tally) =
            (had_long_list, within_ranges.tally);
        Ok(text + &language.nest(&[BlockHead::If(closes)], language.statement("break")))
    }

    fn read(
        &mut self,
        times: Option<&Expr>,
        fields: &[Field],
        may_close: bool,
    ) -> Fallible<String> {
        let (language, mut text) = (self.translator.language, String::new());
        let Some(times) = times else {
            for field in fields {
                let (value, name) =
                    (self.reader(field, may_close)?, self.translator.name(&field.name));
                text += &language.declare(&name, &value, false);
                self.bind(field.target, Snippet::place(name, value.kind));
            }
            return Ok(self.line(fields, text));
        };
        let (mut nest, rounds) = (Nest::default(), self.translator.tally.rounds);
        let fields = &self.steady_fields(fields, &mut nest)[..];
        text += &language.nest(&self.translator.invariants(&nest, 0)?, String::new());
        if let Purpose::Validate = self.purpose {
            text += &format!("check_count({}, \"lines\")\n", self.translator.number(times)?.text);
        }
        let (row, mut body, mut columns) = (self.translator.slot(), String::new(), vec![]);
        let all = Expr::list(ListOp::To, [Expr::int(1), times.clone()]);
        let (header, rows) = self.translator.each(row, &all, false)?;
        for field in fields {
            let value = self.reader(field, may_close)?;
            let kind = ValueKind::List(Box::new(value.kind.clone()), rows.clone());
            let (name, current) = (self.translator.name(&field.name), self.translator.loop_name());
            let item = Snippet::place(&current, value.kind.clone());
            text += &language.declare(&name, &self.translator.empty(kind.clone()), true);
            body += &(language.declare(&current, &value, false) + &language.push(&name, &item));
            self.translator.slots.insert(field.target.slot, item);
            columns.push(Snippet::place(name, kind));
        }
        fields.iter().zip(columns).for_each(|(field, column)| self.bind(field.target, column));
        self.translator.tally.rounds = rounds;
        Ok(text + &language.nest(header.as_slice(), self.line(fields, body)))
    }
}

/// Gives a parameter's global variable a new value.
fn assignment(translator: &mut Translator, param: usize, value: Snippet) -> Fallible<String> {
    let (language, global) = (translator.language, translator.widen_param(param, &value.kind));
    let value = translator.coerced(value, &global.kind)?;
    Ok(language.statement(&format!("{} = {}", global.text, value.owned(language))))
}
