//! Writes a Python program that validates an input as `judge --strict` does, for a problem package.

use super::Language::Python;
use super::assemble::{Parts, assemble};
use super::invariants::Nest;
use super::judge::{JudgeWriter, Purpose};
use super::snippet::{Snippet, ValueKind};
use super::terms::{Translator, unsupported};
use super::uses::Uses;
use super::{refusal, with_param_ranges};
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;
use grundy_rules::lower::Interval;
use grundy_rules::lower::algebra::{range_ends, sides};
use grundy_rules::typed::{Domain, Expr, Field, Length, ListOp, Node, Op, Program, Step, Value};

const WORDS: &str = "It validates an input: the exit status is 42 if that is valid, and 43 if not.";

pub(crate) struct Validator {
    /// For Python 3.8 or later. It tells the line and the cause of a fault on standard error.
    pub(crate) program: String,
    /// The conditions and ranges that ask about the game, as they are written. It does not check them.
    pub(crate) left_out: Vec<String>,
}

/// It is out of reach if the layout of an input depends on the game's answers.
pub(crate) fn validator(
    program: &Program,
    params: &[Option<Value>],
    meter: &Meter,
) -> Fallible<Validator> {
    program.demand_judge()?;
    write(program, params, meter).map_err(|stop| refusal(stop, "no validator can be written"))
}

fn write(program: &Program, params: &[Option<Value>], meter: &Meter) -> Fallible<Validator> {
    let asks = |expr: &Expr| Uses::of([expr], &program.library).asks;
    let (mut steps, mut left_out) = (vec![], vec![]);
    for step in &program.judge {
        match step {
            Step::Print { .. } | Step::PrintOneOf { .. } => {}
            Step::Require(whole) if asks(whole) => {
                left_out.push(format!("require {}", program.source.quote(whole.span)));
                let plain = sides(whole, Op::And).into_iter().filter(|part| !asks(part));
                steps.extend(plain.map(|part| Step::Require(part.clone().at(whole.span))));
            }
            Step::Read { fields, .. } => {
                for Field { name, domain, .. } in fields {
                    if let Domain::Numbers(range) = domain
                        && asks(range)
                    {
                        left_out.push(format!("{name} in {}", program.source.quote(range.span)));
                    }
                }
                steps.push(step.clone());
            }
            _ => steps.push(step.clone()),
        }
    }
    let start = Translator::new(Python, program, params, meter);
    let mut translator = with_param_ranges(start, &steps, Purpose::Validate)?;
    if !translator.questions.asked.is_empty() {
        return unsupported(
            "a count, a length, a closing line or a `set` that asks about the game",
        );
    }
    let main = JudgeWriter::write(&mut translator, &steps, Purpose::Validate)?.text;
    // A condition takes as long as it takes in the judge.
    translator.has_long_list = false;
    let gaps =
        left_out.iter().map(|it| format!(" It does not check `{it}`, which asks about the game."));
    let words = WORDS.to_owned() + &gaps.collect::<String>();
    let functions = Python.section("validator state") + "\n";
    let parts =
        Parts { words: &words, functions: &functions, frame: "validator part", main: &main };
    Ok(Validator { program: assemble(&translator, parts)?, left_out })
}

impl JudgeWriter<'_, '_> {
    /// The ranges and lists that a list is put together from, so that no range is written out.
    fn containers(&mut self, list: &Expr) -> Fallible<Vec<String>> {
        let translator = &mut *self.translator;
        Ok(match &list.node {
            _ if let Some((low, high)) = range_ends(list) => {
                let end = translator.number(&Expr::op(Op::Add, [high, Expr::int(1)]))?;
                vec![format!("range({}, {})", translator.number(&low)?.text, end.text)]
            }
            Node::List(ListOp::Stepped, parts) => {
                let parts = parts.iter().map(|part| Ok(translator.number(part)?.text));
                vec![format!("range({})", parts.collect::<Fallible<Vec<_>>>()?.join(", "))]
            }
            Node::List(ListOp::Concat, both) => {
                [self.containers(&both[0])?, self.containers(&both[1])?].concat()
            }
            _ => vec![translator.code(list)?.text],
        })
    }

    /// What reads one field and checks it. `kind` is what the field holds if its ranges are known.
    pub(super) fn checked_reader(&mut self, field: &Field, may_close: bool) -> Fallible<Snippet> {
        let (name, any) = (Python.string(&field.name), Interval::new(None, None));
        let list = |item| ValueKind::List(Box::new(item), Interval::at_least(0));
        let allowed = match &field.domain {
            Domain::Numbers(allowed) => allowed,
            Domain::Letters(letters) => {
                let one = |length: &Expr| Expr::list(ListOp::To, [length.clone(), length.clone()]);
                let lengths = self.containers(&match &field.length {
                    Length::Single => one(&Expr::int(1)),
                    Length::Exactly(length) => one(length),
                    Length::Among(lengths) => lengths.clone(),
                })?;
                let letters = Python.string(&String::from_iter(letters));
                let word = format!("take_word({name}, {letters}, [{}])", lengths.join(", "));
                return Ok(match field.length {
                    Length::Single => Snippet::new(word + "[0]", ValueKind::Int(any), 0),
                    _ => Snippet::new(word, list(ValueKind::Int(any)), 0),
                });
            }
        };
        let mut checks = match Uses::of([allowed], &self.translator.program.library).asks {
            true => "None".to_owned(),
            false => format!("[{}]", self.containers(allowed)?.join(", ")),
        };
        let mut range = any;
        if may_close {
            checks += ", True";
        } else if checks != "None" {
            range = self.allowed(allowed)?;
        }
        Ok(match &field.length {
            Length::Exactly(length) => {
                let length = self.translator.number(length)?.text;
                Snippet::new(
                    format!("take_numbers({name}, {length}, {checks})"),
                    list(ValueKind::Int(range)),
                    0,
                )
            }
            _ => Snippet::new(format!("take_number({name}, {checks})"), ValueKind::Int(range), 0),
        })
    }

    /// The fields of `read n times`, with what their ranges work out for every line in vain moved to a nest.
    pub(super) fn steady_fields(&mut self, fields: &[Field], nest: &mut Nest) -> Vec<Field> {
        let mut fields = fields.to_vec();
        nest.enter(&fields.iter().map(|field| field.target.slot).collect::<Vec<_>>(), true);
        for field in &mut fields {
            if let (Domain::Numbers(allowed), Purpose::Validate) = (&mut field.domain, self.purpose)
                && !Uses::of([&*allowed], &self.translator.program.library).asks
            {
                *allowed = self.translator.hoisted_within_sums(nest, allowed);
            }
        }
        fields
    }

    /// Stops the validator unless a condition holds.
    pub(super) fn requirement(&mut self, condition: &Expr) -> Fallible<String> {
        let cause =
            format!("the rules require `{}`", self.translator.program.source.quote(condition.span));
        let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
        let test = self.translator.truth(condition)?;
        Ok(Python.block(
            &format!("if not {}", test.operand(0)),
            &format!("reject({})\n", Python.string(&cause)),
        ))
    }
}
