//! The statements of the judge section to checked steps.

use super::check::Meaning;
use super::statements::refuse;
use super::terms::mismatch;
use super::{Checker, Clause, Domain, Expr, Field, Length, Repeat, Step, Target, Type};
use crate::syntax::MAX_NESTING;
use crate::syntax::ast::{self, Cases, Line, Name, Statement, Term, TermKind};
use grundy_base::stop::{Fallible, Fault};

impl Checker {
    pub fn print(&mut self, items: &[Term], clauses: &[ast::Clause]) -> Fallible<Step> {
        self.lines(items, clauses).map(|(clauses, items)| Step::Print { items, clauses })
    }

    fn lines(
        &mut self,
        items: &[Term],
        clauses: &[ast::Clause],
    ) -> Fallible<(Vec<Clause>, Vec<Expr>)> {
        self.clauses(clauses, |checker| items.iter().map(|item| checker.shown(item, " ")).collect())
    }

    fn set(&mut self, name: &Name, term: &Term) -> Fallible<Step> {
        let names = || self.library.params.iter().map(|param| param.name.as_str());
        let Some(param) = names().position(|known| known == name.text) else {
            let fault = Fault::at(name.span, format!("`{}` is not a parameter", name.text))
                .help(format!("declare it with `param`, or write `let {} = …`", name.text));
            return Err(fault.suggest(&name.text, names()).into());
        };
        let depth = self.library.params[param].depth;
        let (value, slot) = (self.of_depth(depth, term)?, self.slot());
        self.declare(&name.text, Meaning::Variable(slot, depth.ty()));
        Ok(Step::Set(Target { slot, param: Some(param) }, value))
    }

    pub(super) fn judge(&mut self, statements: &[Statement]) -> Fallible<Vec<Step>> {
        let (mut steps, mut sentinel, mut nesting) = (vec![], None, 0);
        for Statement { line, span } in statements {
            match line {
                Line::Let(definition) => steps.extend(self.define(definition)?.map(Step::Forget)),
                Line::Require(condition) => steps.push(Step::Require(self.condition(condition)?)),
                Line::Print(items, clauses) => steps.push(self.print(items, clauses)?),
                Line::PrintOneOf(items, clauses) => {
                    let (clauses, items) = self.lines(items, clauses)?;
                    steps.push(Step::PrintOneOf { items, clauses });
                }
                Line::Set(name, value) => steps.push(self.set(name, value)?),
                Line::Read { times, fields } => {
                    steps.push(self.read(times.as_ref(), fields, sentinel.take())?)
                }
                Line::Cases(_) if sentinel.is_some() => {
                    return refuse(
                        *span,
                        "`cases until` needs a `read` line before the next `cases`",
                    );
                }
                Line::Cases(_) if nesting == MAX_NESTING => {
                    return refuse(*span, "`cases` is nested too deeply");
                }
                Line::Cases(cases) => {
                    let repeat = match cases {
                        Cases::Counted(field) => {
                            steps.push(self.read(None, std::slice::from_ref(field), None)?);
                            let count =
                                Term::new(TermKind::Name(field.name.text.clone()), field.name.span);
                            Repeat::Times(self.number(&count)?)
                        }
                        Cases::Times(times) => Repeat::Times(self.number(times)?),
                        Cases::UntilEnd => Repeat::UntilEnd,
                        Cases::Until(condition) => {
                            sentinel = Some(condition);
                            Repeat::UntilSentinel
                        }
                    };
                    let counter = self.slot();
                    self.declare_counter(counter);
                    self.library.height += 1;
                    nesting += 1;
                    steps.push(Step::Cases { repeat, counter });
                }
                _ => {}
            }
        }
        sentinel.map_or(Ok(steps), |condition| {
            refuse(condition.span, "`cases until` needs a `read` line after it")
        })
    }

    fn read(
        &mut self,
        times: Option<&Term>,
        fields: &[ast::Field],
        until: Option<&Term>,
    ) -> Fallible<Step> {
        let times = times.map(|times| self.number(times)).transpose()?;
        let (mut checked, mut types) = (Vec::<Field>::new(), vec![]);
        for ast::Field { name, length, domain } in fields {
            let domain = match domain {
                ast::Domain::Numbers(range) => Domain::Numbers(self.numbers(range)?),
                ast::Domain::Letters(letters) => Domain::Letters(letters.chars().collect()),
            };
            let length = match length {
                None => Length::Single,
                Some(length) if matches!(domain, Domain::Numbers(_)) => {
                    Length::Exactly(self.number(length)?)
                }
                Some(length) => match self.term(length)? {
                    (expr, ty) if ty.is_number() => Length::Exactly(expr),
                    (expr, Type::List(item)) if item.is_number() => Length::Among(expr),
                    (_, ty) => return mismatch(length.span, "a length or a range of lengths", &ty),
                },
            };
            if checked.iter().any(|field| field.name == name.text) {
                return refuse(name.span, format!("`{}` is read twice on this line", name.text));
            }
            let item =
                if matches!(length, Length::Single) { Type::Int } else { Type::list(Type::Int) };
            let whole = if times.is_some() { Type::list(item.clone()) } else { item.clone() };
            let param = self.library.params.iter().position(|param| param.name == name.text);
            if let Some(param) = param {
                let wanted = self.library.params[param].depth.ty();
                if wanted != whole {
                    return refuse(
                        name.span,
                        format!(
                            "the parameter `{}` is {wanted}, but this reads {whole}",
                            name.text
                        ),
                    );
                }
            }
            let slot = self.slot();
            self.declare(&name.text, Meaning::Variable(slot, item));
            types.push(whole);
            checked.push(Field {
                name: name.text.clone(),
                target: Target { slot, param },
                length,
                domain,
            });
        }
        for (field, ty) in checked.iter().zip(types) {
            self.declare(&field.name, Meaning::Variable(field.target.slot, ty));
        }
        Ok(Step::Read {
            times,
            fields: checked,
            until: until.map(|until| self.condition(until)).transpose()?,
        })
    }
}
