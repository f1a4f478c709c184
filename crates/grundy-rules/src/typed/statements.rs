//! Statements to a checked program.

use super::check::Meaning;
use super::terms::mismatch;
use super::*;
use crate::syntax::MAX_NESTING;
use crate::syntax::ast::{
    self, Cases, Declaration, Line, Name, Operator, Statement, Term, TermKind,
};
use grundy_base::source::{Source, Span};
use grundy_base::stop::{Fallible, Fault};

const MAX_NUMBERS: usize = 64;

fn refuse<T>(span: Span, message: impl Into<String>) -> Fallible<T> {
    Err(Fault::at(span, message).into())
}

impl Program {
    pub fn check(source: &Source, statements: &[Statement]) -> Fallible<Program> {
        let starts_judge = |statement: &Statement| {
            matches!(statement.line, Line::Read { .. } | Line::Cases(_) | Line::Print(..))
        };
        let (rules, judge) = statements
            .split_at(statements.iter().position(starts_judge).unwrap_or(statements.len()));
        if let Some(late) = judge
            .iter()
            .find(|s| !starts_judge(s) && !matches!(s.line, Line::Let(_) | Line::Require(_)))
        {
            let fault = Fault::at(
                late.span,
                "this belongs to the rules, which come before the judge section",
            );
            return Err(fault.help("move it above the first `read`, `cases` or `print`").into());
        }
        let mut program = Program {
            source: source.clone(),
            title: None,
            players: ["First".to_owned(), "Second".to_owned()],
            misere: false,
            fields: Fields::default(),
            premises: vec![],
            requires: vec![],
            endings: vec![],
            moves: vec![],
            judge: vec![],
            library: Library::default(),
            scope: Checker::default(),
        };
        let mut checker = Checker::default();
        program.declarations(rules, &mut checker)?;
        for statement in rules {
            if let Line::Let(definition) = &statement.line {
                checker.define(definition)?;
            }
        }
        rules.iter().try_for_each(|statement| program.rule(statement, &mut checker))?;
        program.check_moves(rules)?;
        checker.in_judge = true;
        program.scope = checker.clone();
        program.judge = checker.judge(judge)?;
        program.library = checker.library;
        Ok(program)
    }

    /// The statements that introduce names, wherever they stand among the rules.
    fn declarations(&mut self, rules: &[Statement], checker: &mut Checker) -> Fallible<()> {
        let mut seen = vec![];
        for Statement { line, span } in rules {
            let once = match line {
                Line::Title(_) => "`title`",
                Line::Players(..) => "`players`",
                Line::Play { .. } => "`play`",
                Line::Heap(_) | Line::Code(_) => "`heap` or `code`",
                _ => continue,
            };
            if seen.contains(&once) {
                return refuse(*span, format!("the rules can have only one {once} line"));
            }
            seen.push(once);
            match line {
                Line::Title(title) => self.title = Some(title.clone()),
                Line::Play { misere } => self.misere = *misere,
                Line::Players(first, second) => {
                    if let Some(name) = [first, second].into_iter().find(|name| name.text == "Draw")
                    {
                        return refuse(
                            name.span,
                            "no player may be called `Draw`, which `winner` gives for a draw",
                        );
                    }
                    if first.text == second.text {
                        return refuse(second.span, "the two players need different names");
                    }
                    self.players = [first.text.clone(), second.text.clone()];
                }
                _ => {}
            }
        }
        for name in [&self.players[0], &self.players[1], "Draw"] {
            checker.declare(name, Meaning::Player);
        }
        for Statement { line, span } in rules {
            match line {
                Line::Heap(numbers) => self.heap(numbers, checker)?,
                Line::Code(_) => {
                    let name = Name { text: "n".to_owned(), span: *span };
                    self.heap(
                        &[Declaration { name, depth: Depth::Number, default: None }],
                        checker,
                    )?;
                }
                Line::Params(params) => {
                    for Declaration { name, depth, .. } in params {
                        checker.declare_new(name, Meaning::Param(checker.library.params.len()))?;
                        checker.library.params.push(Param {
                            name: name.text.clone(),
                            depth: *depth,
                            default: None,
                            span: name.span,
                        });
                    }
                }
                _ => {}
            }
        }
        if self.fields.is_empty() {
            let fault = Fault::at(
                rules.first().map(|rule| rule.span).unwrap_or_default(),
                "the rules do not say what a heap is",
            );
            return Err(fault.help("add a line such as `heap n`").into());
        }
        Ok(())
    }

    fn heap(&mut self, numbers: &[Declaration], checker: &mut Checker) -> Fallible<()> {
        for (place, Declaration { name, depth, default }) in numbers.iter().enumerate() {
            match (*depth != Depth::Number, default) {
                _ if place == MAX_NUMBERS => {
                    return refuse(
                        name.span,
                        format!(
                            "a heap has at most {MAX_NUMBERS} numbers; for more, write `heap a[]`"
                        ),
                    );
                }
                (true, _) if numbers.len() > 1 || default.is_some() => {
                    return refuse(
                        name.span,
                        "a list is the whole position: it stands alone and has no default",
                    );
                }
                (_, Some(_)) if place == 0 => {
                    return refuse(name.span, "a heap's first number cannot have a default");
                }
                (_, None) if place > 0 && numbers[place - 1].default.is_some() => {
                    return refuse(name.span, "only the last numbers of a heap may have defaults");
                }
                _ => {}
            }
            let slot = checker.slot();
            checker.declare_new(name, Meaning::HeapNumber(slot, depth.ty()))?;
            self.fields.all.push(HeapField {
                name: name.text.clone(),
                depth: *depth,
                default: None,
            });
        }
        self.fields.given = numbers.iter().filter(|number| number.default.is_none()).count();
        checker.heap = self.fields.clone();
        Ok(())
    }

    fn player(&self, name: &Name) -> Player {
        if name.text == self.players[0] { Player::First } else { Player::Second }
    }

    fn rule(&mut self, statement: &Statement, checker: &mut Checker) -> Fallible<()> {
        checker.uses = Default::default();
        match &statement.line {
            Line::Params(params) => {
                for Declaration { name, depth, default } in params {
                    let Some(term) = default else { continue };
                    let index = checker
                        .library
                        .params
                        .iter()
                        .position(|param| param.name == name.text)
                        .unwrap_or(0);
                    let default = if *depth == Depth::List {
                        checker.numbers(term)?
                    } else {
                        checker.number(term)?
                    };
                    if checker.uses.numbers > 0 || checker.uses.params > index {
                        return refuse(
                            term.span,
                            "a parameter's default can use only earlier parameters",
                        );
                    }
                    // Defaults chain, so their depths add up.
                    checker.library.height += term.height;
                    checker.library.params[index].default = Some(default);
                }
            }
            Line::Heap(numbers) => {
                for (place, number) in numbers.iter().enumerate() {
                    let Some(term) = &number.default else { continue };
                    self.fields.all[place].default = Some(checker.number(term)?);
                    if checker.uses.numbers > place {
                        return refuse(
                            term.span,
                            "a default can use only the heap's earlier numbers",
                        );
                    }
                }
            }
            Line::Require(condition) => self.require(condition, checker)?,
            Line::End(ending, condition) => {
                let victor = match ending {
                    ast::Ending::MoverWins => Victor::Mover,
                    ast::Ending::MoverLoses => Victor::Opponent,
                    ast::Ending::PlayerWins(name) => Victor::Player(self.player(name)),
                };
                self.endings.push(Ending { condition: checker.condition(condition)?, victor });
            }
            Line::Code(code) => {
                checker.library.height += 200;
                self.moves.extend(checker.spell_out(code, statement.span));
            }
            Line::Move { player, result, clauses } => {
                self.refuse_bare_range(result)?;
                let (clauses, result) =
                    checker.clauses(clauses, |checker| checker.heaps(result, true))?;
                let player = player.as_ref().map(|name| self.player(name));
                self.moves.push(Move { player, clauses, result, span: statement.span });
            }
            _ => {}
        }
        if checker.uses.questions {
            let fault = Fault::at(
                statement.span,
                "the rules cannot ask a question about the game that they define",
            );
            return Err(fault
                .help("questions such as `wins` and `grundy` belong in the judge section or `eval`")
                .into());
        }
        Ok(())
    }

    /// Keeps each side of an `and` apart, so that a message can name the one that failed.
    fn require(&mut self, condition: &Term, checker: &mut Checker) -> Fallible<()> {
        if let TermKind::Binary(Operator::And, both) = &condition.form {
            return both.iter().try_for_each(|side| self.require(side, checker));
        }
        let (condition, uses) = checker.watching(|checker| checker.condition(condition))?;
        checker.uses.questions |= uses.questions;
        if uses.numbers == 0 { &mut self.premises } else { &mut self.requires }.push(condition);
        Ok(())
    }

    fn refuse_bare_range(&self, result: &Term) -> Fallible<()> {
        match &result.form {
            _ if self.fields.is_one_list() => Ok(()),
            TermKind::Conditional(parts) => {
                parts[1..].iter().try_for_each(|branch| self.refuse_bare_range(branch))
            }
            TermKind::Call(name, _) if name.text != "range" => Ok(()),
            TermKind::Binary(Operator::To, _) | TermKind::Call(..) => {
                let range = self.source.quote(result.span);
                let help = format!(
                    "to choose one heap, write `move y for y in {range}`; to split into all of them, write `move [y for y in {range}]`"
                );
                Err(Fault::at(result.span, "a bare range reads like a choice but would be a split")
                    .help(help)
                    .into())
            }
            _ => Ok(()),
        }
    }

    fn check_moves(&self, rules: &[Statement]) -> Fallible<()> {
        fn leaves_one_heap(result: &Expr) -> bool {
            match &result.node {
                Node::If(parts) => parts[1..].iter().all(leaves_one_heap),
                node => matches!(node, Node::List(ListOp::Literal, heaps) if heaps.len() == 1),
            }
        }
        if let Some(rule) = self
            .moves
            .iter()
            .find(|rule| !self.endings.is_empty() && !leaves_one_heap(&rule.result))
        {
            return refuse(
                rule.span,
                "a game with `win if` or `lose if` is played on exactly one heap, so each move must leave one",
            );
        }
        if !rules
            .iter()
            .any(|rule| matches!(rule.line, Line::Move { .. } | Line::Code(_) | Line::End(..)))
        {
            let fault = Fault::at(
                rules.last().map(|rule| rule.span).unwrap_or_default(),
                "the rules have no moves",
            );
            return Err(fault.help("add a line such as `move n - 1`").into());
        }
        Ok(())
    }
}

impl Checker {
    pub fn print(&mut self, items: &[Term], clauses: &[ast::Clause]) -> Fallible<Step> {
        let (clauses, texts) = self.clauses(clauses, |checker| {
            items.iter().map(|item| checker.shown(item, " ")).collect::<Fallible<Vec<_>>>()
        })?;
        Ok(Step::Print { items: texts, clauses })
    }

    fn judge(&mut self, statements: &[Statement]) -> Fallible<Vec<Step>> {
        let (mut steps, mut sentinel, mut nesting) = (vec![], None, 0);
        for Statement { line, span } in statements {
            match line {
                Line::Let(definition) => steps.extend(self.define(definition)?.map(Step::Forget)),
                Line::Require(condition) => steps.push(Step::Require(self.condition(condition)?)),
                Line::Print(items, clauses) => steps.push(self.print(items, clauses)?),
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
