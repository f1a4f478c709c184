//! Translates the judge section into the body of the program.

use std::collections::BTreeSet;

use super::language::BlockHead;
use super::snippet::{Snippet, ValueKind};
use super::terms::{Translator, unsupported};
use super::uses::{Uses, evaluated, params_needed_early, params_read};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::Interval;
use grundy_rules::lower::algebra::{range_ends, written_items};
use grundy_rules::typed::{Clause, Domain, Expr, Field, Length, ListOp, Repeat, Step};

/// An input of under a terabyte has fewer words and cases than this.
const MAX_WORDS: i64 = 1 << 40;
/// What C++ and Rust can read on a closing line, beyond the line's own ranges.
const MAX_ON_CLOSING_LINE: i64 = (1 << 62) - 1;
/// Stands for the number of cases where no statement bounds it, in estimates of time alone.
const USUAL_CASES: u64 = 100;

/// Writes the steps of a judge section.
pub(super) struct JudgeWriter<'t, 'a> {
    translator: &'t mut Translator<'a>,
    /// The statement that drops what is known of the game, if the program remembers anything.
    forget: &'t str,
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
    pub(super) fn write(translator: &'t mut Translator<'a>, forget: &'t str) -> Fallible<MainPart> {
        let (program, mut text) = (translator.program, String::new());
        let open = params_read(&program.judge);
        for param in params_needed_early(program)? {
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
        let mut writer = JudgeWriter { translator, forget, rounds: 1, games: 1 };
        text += &writer.steps(&program.judge)?;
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
                    text += &self.set_params(fields)?;
                }
                Step::Forget(_) | Step::Require(_) => {}
                Step::Set(..) | Step::PrintOneOf { .. } => {
                    return unsupported("`set` or `print one of`");
                }
                Step::Print { items, clauses } => {
                    text += &self.keep_lets(evaluated(step), &[])?;
                    let next = later
                        .iter()
                        .find(|step| matches!(step, Step::Read { .. } | Step::Cases { .. }));
                    let may_close = matches!(next, Some(Step::Read { until: Some(_), .. }));
                    *if may_close { &mut held } else { &mut text } +=
                        &self.print(items, clauses)?;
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
            let (value, name) =
                (translator.code(&function.body)?.typed(language), translator.name("kept"));
            text += &language.statement(&language.pick(
                format!("auto {name} = lazily([&] {{ return {}; }})", value.text),
                format!("{name} = lazily(lambda: {})", value.text),
                format!("let {name} = lazily(|| {})", value.owned(language)),
            ));
            let called =
                language.pick(format!("{name}()"), format!("{name}()"), format!("(*{name}.get())"));
            translator.kept.insert(index, Snippet::place(called, value.kind));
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

    fn print(&mut self, items: &[Expr], clauses: &[Clause]) -> Fallible<String> {
        let (language, translator) = (self.translator.language, &mut *self.translator);
        let Some((headers, _)) = translator.headers(clauses)? else { return Ok(String::new()) };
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
        Ok(language.nest(&headers, language.statement(&statement)))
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
            self.rounds =
                self.rounds.saturating_mul(rounds.high().map_or(u64::MAX, Int::saturating_u64));
            self.outdate(&params_read(body));
            return Ok(language.nest(header.as_slice(), self.steps(body)?));
        }
        self.rounds = self.rounds.saturating_mul(USUAL_CASES);
        self.outdate(&params_read(body));
        let name = self.translator.name("case");
        let count = Snippet::place(&name, ValueKind::Int(Interval::between(1, MAX_WORDS)));
        self.translator.slots.insert(counter, count);
        let head = match repeat {
            Repeat::UntilEnd => language.pick(
                "while (cin >> ws, !cin.eof())",
                "while words",
                "while words.peek().is_some()",
            ),
            _ => language.pick("while (true)", "while True", "loop"),
        };
        let start = language.declare(&name, &self.translator.literal(&Int::ZERO), true);
        let (step, body) = (language.statement(&format!("{name} += 1")), self.steps(body)?);
        Ok(if body.contains(&name) {
            start + &language.block(head, &(step + &body))
        } else {
            language.block(head, &body)
        })
    }

    /// The range of the numbers that a list allows.
    fn allowed(&self, list: &Expr) -> Fallible<Interval> {
        let range = |expr: &Expr| Fallible::Ok(self.translator.kind_of(expr)?.range());
        let Some((low, high)) = range_ends(list) else { return range(list) };
        let (low, high) = (range(&low)?, range(&high)?);
        Ok(Some(Interval::spanning(&low, &high)).filter(|span| !span.is_empty()).unwrap_or(low))
    }

    /// What reads one field. A line that may close the cases is exempt from its ranges.
    fn reader(&mut self, field: &Field, may_close: bool) -> Fallible<Snippet> {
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

    fn bind(&mut self, field: &Field, variable: Snippet) {
        if let Some(param) = field.target.param {
            self.outdate(&BTreeSet::from([param]));
            self.translator.just_read.insert(param, variable.clone());
        }
        self.translator.slots.insert(field.target.slot, variable);
    }

    /// Starts a new game, if a line has read any of its parameters.
    fn set_params(&mut self, fields: &[Field]) -> Fallible<String> {
        let mut text = String::new();
        for (field, param) in fields.iter().filter_map(|field| Some((field, field.target.param?))) {
            let value = self.translator.code(&Expr::var(field.target.slot))?;
            text += &assignment(self.translator, param, value)?;
        }
        if !text.is_empty() {
            self.games = self.rounds;
            text += self.forget;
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
        let closes = BlockHead::If(self.translator.truth(until)?);
        for field in fields {
            let [variable, narrow] =
                [&*self.translator, &within_ranges].map(|it| it.slots[&field.target.slot].clone());
            self.bind(field, Snippet { kind: narrow.kind, ..variable });
        }
        self.translator.has_long_list = had_long_list;
        Ok(text + &language.nest(&[closes], language.statement("break")))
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
                self.bind(field, Snippet::place(name, value.kind));
            }
            return Ok(text);
        };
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
        fields.iter().zip(columns).for_each(|(field, column)| self.bind(field, column));
        Ok(text + &language.nest(header.as_slice(), body))
    }
}

/// Gives a parameter's global variable a new value.
fn assignment(translator: &mut Translator, param: usize, value: Snippet) -> Fallible<String> {
    let (language, global) = (translator.language, translator.widen_param(param, &value.kind));
    let value = translator.coerced(value, &global.kind)?;
    Ok(language.statement(&format!("{} = {}", global.text, value.owned(language))))
}
