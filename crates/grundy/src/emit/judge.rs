//! Translates the judge section into the body of the program.

use super::Language::{Cpp, Python, Rust};
use super::code::{Code, Kind};
use super::language::Header;
use super::terms::{Translator, unsupported};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::Interval;
use grundy_rules::typed::{Domain, Expr, Field, Length, ListOp, Node, Repeat, Step, Type};

type Restart<'a> = dyn Fn(&[(usize, Code)]) -> String + 'a;

/// Writes the steps of a judge section.
pub(super) struct Body<'t, 'a> {
    pub(super) translator: &'t mut Translator<'a>,
    /// What starts a game afresh, given the names of its parameters.
    pub(super) restart: &'t Restart<'t>,
    /// How often the current step may run, and how often a game may start afresh.
    pub(super) rounds: Interval,
    pub(super) games: Interval,
}

fn sets_param(step: &Step) -> bool {
    matches!(step, Step::Read { fields, .. } if fields.iter().any(|field| field.target.param.is_some()))
}

impl Body<'_, '_> {
    pub(super) fn whole(&mut self, steps: &[Step]) -> Fallible<String> {
        let start = if steps.iter().any(sets_param) { String::new() } else { (self.restart)(&[]) };
        Ok(start + &self.steps(steps)?)
    }

    fn steps(&mut self, steps: &[Step]) -> Fallible<String> {
        let (language, mut text) = (self.translator.language, String::new());
        for (place, step) in steps.iter().enumerate() {
            let (later, translator) = (&steps[place + 1..], &mut *self.translator);
            match step {
                Step::Read { times, fields, until } => {
                    text += &self.read(times.as_ref(), fields)?;
                    if let Some(until) = until {
                        // The last line is exempt from its ranges, so nothing may be decided by them.
                        let known = self.translator.slots.clone();
                        for code in fields.iter().filter_map(|field| {
                            known.get(&field.target.slot).map(|code| (field.target.slot, code))
                        }) {
                            if let (slot, Code { kind: Kind::Int(range), text, .. }) = code {
                                self.translator.slots.insert(
                                    slot,
                                    Code::place(
                                        text,
                                        Kind::Int(range.hull(&Interval::between(
                                            -1_000_000_000,
                                            1_000_000_000,
                                        ))),
                                    ),
                                );
                            }
                        }
                        text += &language.nest(
                            &[Header::If(self.translator.truth(until)?)],
                            language.statement("break"),
                        );
                        self.translator.slots = known;
                    }
                    if sets_param(step) && !later.iter().any(sets_param) {
                        text += &(self.restart)(&self.translator.open);
                        self.games = self.rounds.clone();
                    }
                }
                Step::Forget(function) => {
                    let body = &translator.program.library.functions[*function].body;
                    let is_costly = body.any(&mut |expr| {
                        matches!(
                            expr.node,
                            Node::Comprehension(..)
                                | Node::Ask(..)
                                | Node::List(ListOp::Fold(_) | ListOp::Sorted | ListOp::Concat, _)
                        )
                    });
                    if is_costly && let Ok(value) = translator.code(body) {
                        let name = translator.name("kept");
                        text += &language.declare(&name, &value, false);
                        translator.kept.insert(*function, Code::place(name, value.kind));
                    }
                }
                Step::Require(_) => {}
                Step::Set(..) | Step::PrintOneOf { .. } => {
                    return grundy_base::stop::decline(
                        "the judge section has `set` or `print one of`",
                    );
                }
                Step::Print { items, clauses } => {
                    let (headers, _) = translator.headers(clauses)?;
                    let all = Expr::list(
                        ListOp::Show(Type::list(Type::Text), " "),
                        [Expr::list(ListOp::Literal, items.clone())],
                    );
                    let line =
                        translator.code(if let [only] = &items[..] { only } else { &all })?;
                    let (cpp, rust) = (
                        format!("cout << {} << '\\n'", line.operand(0)),
                        format!("writeln!(out, \"{{}}\", {}).unwrap()", line.text),
                    );
                    text += &language.nest(
                        &headers,
                        language.statement(&language.pick(
                            cpp,
                            format!("print({})", line.text),
                            rust,
                        )),
                    );
                }
                Step::Cases { repeat, counter } => {
                    return Ok(text + &self.cases(repeat, *counter, later)?);
                }
            }
        }
        Ok(text)
    }

    fn cases(&mut self, repeat: &Repeat, counter: usize, body: &[Step]) -> Fallible<String> {
        let language = self.translator.language;
        if let Repeat::Times(times) = repeat {
            let (header, rounds) = self.translator.each(
                counter,
                &Expr::list(ListOp::To, [Expr::int(1), times.clone()]),
                false,
            )?;
            self.rounds = self.rounds.mul(&rounds);
            return Ok(language.nest(header.as_slice(), self.steps(body)?));
        }
        // No statement bounds these, so a modest number stands for them in estimates of time.
        self.rounds = self.rounds.mul(&Interval::between(0, 100));
        let name = self.translator.name("case");
        self.translator
            .slots
            .insert(counter, Code::place(&name, Kind::Int(Interval::between(1, 1_i64 << 32))));
        let head = match repeat {
            Repeat::UntilEnd => language.pick(
                "while (cin >> ws, !cin.eof())",
                "while words",
                "while words.peek().is_some()",
            ),
            _ => language.pick("while (true)", "while True", "loop"),
        };
        let (start, step) = (
            language.declare(&name, &self.translator.literal(&Int::ZERO), true),
            language.statement(&format!("{name} += 1")),
        );
        let body = self.steps(body)?;
        Ok(if body.contains(&name) {
            start + &language.block(head, &(step + &body))
        } else {
            language.block(head, &body)
        })
    }

    /// What reads one field.
    fn reader(&mut self, field: &Field) -> Fallible<Code> {
        let translator = &mut *self.translator;
        let (language, words) =
            (translator.language, translator.language.pick("", "", "&mut words"));
        let call = |function: &str, more: &str| {
            format!(
                "{function}({})",
                [words, more]
                    .into_iter()
                    .filter(|it| !it.is_empty())
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        };
        let range_of = |list: &Expr| match grundy_rules::lower::algebra::range_ends(list) {
            Some((low, high)) => Ok(Interval::spanning(
                &translator.kind_of(&low)?.range(),
                &translator.kind_of(&high)?.range(),
            )),
            None => translator.kind_of(list).map(|kind| kind.range()),
        };
        let code = match (&field.domain, &field.length) {
            (Domain::Numbers(allowed), Length::Exactly(length)) => {
                let item = Kind::Int(range_of(allowed)?);
                let length = translator.number(length)?;
                Code::new(
                    call("read_numbers", &length.text),
                    Kind::List(Box::new(item), length.kind.range()),
                    0,
                )
            }
            (Domain::Numbers(allowed), _) => {
                Code::new(call("read_number", ""), Kind::Int(range_of(allowed)?), 0)
            }
            (Domain::Letters(letters), _)
                if language == Cpp && !letters.iter().all(char::is_ascii) =>
            {
                return unsupported("a word of letters beyond ASCII");
            }
            (Domain::Letters(letters), length) => {
                let (item, text) = (
                    Kind::Int(Interval::between(0, letters.len().max(1) - 1)),
                    call("read_word", &language.string(&String::from_iter(letters))),
                );
                match length {
                    Length::Single => Code::new(format!("{text}[0]"), item, 0),
                    Length::Among(lengths) => {
                        Code::new(text, Kind::List(Box::new(item), range_of(lengths)?), 0)
                    }
                    Length::Exactly(length) => {
                        let word = Code::new(
                            text,
                            Kind::List(Box::new(item), translator.kind_of(length)?.range()),
                            0,
                        );
                        let (is_there, nothing) = (
                            translator.truth(length)?,
                            translator.empty(Kind::list(word.kind.item(), 0)),
                        );
                        if word.kind.length().all_at_least(1) {
                            word
                        } else {
                            translator.choice(&is_there, word, nothing)?
                        }
                    }
                }
            }
        };
        Ok(translator.noted(code))
    }

    /// Keeps a field's value under its name. In C++ a parameter is a global, which is declared elsewhere.
    fn keep(&mut self, field: &Field, value: &Code, is_mutable: bool) -> (String, String) {
        let translator = &mut *self.translator;
        let known = translator
            .open
            .iter()
            .find(|(param, _)| Some(*param) == field.target.param)
            .map(|(_, code)| code.text.clone());
        let name = known.unwrap_or_else(|| translator.name(&field.name));
        let statement = match (translator.language, field.target.param) {
            (Cpp, Some(_)) => Cpp.statement(&format!("{name} = {}", value.text)),
            (Cpp | Python | Rust, _) => translator.language.declare(&name, value, is_mutable),
        };
        (name, statement)
    }

    fn bind(&mut self, field: &Field, code: Code) {
        self.translator.open.extend(field.target.param.map(|param| (param, code.clone())));
        self.translator.slots.insert(field.target.slot, code);
    }

    fn read(&mut self, times: Option<&Expr>, fields: &[Field]) -> Fallible<String> {
        let (language, mut text) = (self.translator.language, String::new());
        let Some(times) = times else {
            for field in fields {
                let value = self.reader(field)?;
                let (name, statement) = self.keep(field, &value, false);
                self.bind(field, Code::place(name, value.kind));
                text += &statement;
            }
            return Ok(text);
        };
        let (row, mut body, mut columns) = (self.translator.slot(), String::new(), vec![]);
        let (header, rows) = self.translator.each(
            row,
            &Expr::list(ListOp::To, [Expr::int(1), times.clone()]),
            false,
        )?;
        for field in fields {
            let value = self.reader(field)?;
            let kind = Kind::List(Box::new(value.kind.clone()), rows.clone());
            let ((name, statement), current) = (
                self.keep(field, &self.translator.empty(kind.clone()), true),
                self.translator.loop_name(),
            );
            let item = Code::place(&current, value.kind.clone());
            text += &statement;
            body += &(language.declare(&current, &value, false) + &language.push(&name, &item));
            self.translator.slots.insert(field.target.slot, item);
            columns.push(Code::place(name, kind));
        }
        fields.iter().zip(columns).for_each(|(field, column)| self.bind(field, column));
        Ok(text + &language.nest(header.as_slice(), body))
    }
}
