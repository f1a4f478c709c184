//! Writes the functions `label` and `options`, from a plan and the rules.

use super::Language::{Cpp, Python, Rust};
use super::code::{Code, Kind};
use super::language::Header;
use super::plan::{Method, Plan, Repetition};
use super::questions::{LABEL, call};
use super::terms::Translator;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_proof::Labelling;
use grundy_rules::lower::algebra::{apply, at_most, join, minus, plus, substitute, times};
use grundy_rules::lower::{Form, Interval, Leaves, Rule, Stage};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Clause, Expr, Fold, ListOp, Node, Op, Player, Victor};
use grundy_theory::periods::{MISSING, Sequence};

pub(super) struct Functions<'t, 'a> {
    translator: &'t mut Translator<'a>,
    form: &'t Form,
    plan: &'t Plan,
    ends: bool,
    /// The heap's numbers, then in a partisan game the player.
    parameters: Vec<(String, Kind)>,
    player: Expr,
}

fn choice(condition: Expr, yes: Expr, no: Expr) -> Expr {
    grundy_rules::lower::algebra::normalise(Node::If(vec![condition, yes, no]).into())
}

impl<'t, 'a> Functions<'t, 'a> {
    pub(super) fn new(
        translator: &'t mut Translator<'a>,
        form: &'t Form,
        plan: &'t Plan,
        ends: bool,
    ) -> Self {
        translator.questions.is_in_rules = true;
        let mut parameters = vec![];
        for (number, bound) in form.program.fields.iter().zip(&plan.bounds) {
            let kind = Kind::Int(Interval::new(Some(Int::ZERO), bound.clone()));
            let name = translator.name(&number.name);
            parameters.push((
                name,
                if form.program.fields.has_lists() {
                    Kind::List(Box::new(kind), Interval::at_least(0))
                } else {
                    kind
                },
            ));
        }
        parameters.extend(
            form.partisan.then(|| ("player".to_owned(), Kind::Int(Interval::between(0, 1)))),
        );
        let player =
            parameters.last().filter(|_| form.partisan).map_or(Expr::int(0), |(name, kind)| {
                translator.quoted(Code::place(name, kind.clone()))
            });
        let numbers =
            parameters[..form.arity()].iter().map(|(name, kind)| Code::place(name, kind.clone()));
        translator
            .slots
            .extend((0..).zip(numbers.chain(translator.open.iter().map(|(_, code)| code.clone()))));
        Functions { translator, form, plan, ends, parameters, player }
    }

    fn function(&self, name: &str, result: &Kind, body: &str) -> String {
        let (language, has_state) = (self.translator.language, self.translator.questions.has_state);
        let borrowed = |(_, code): &(usize, Code)| {
            format!(
                "let {0} = {1}game.{0};\n",
                code.text,
                if let Kind::List(..) = code.kind { "&" } else { "" }
            )
        };
        let start: String =
            self.translator.open.iter().filter(|_| language == Rust).map(borrowed).collect();
        language
            .block(&language.signature(name, &self.parameters, result, has_state), &(start + body))
            + "\n"
    }

    fn returning(&mut self, value: &Expr) -> Fallible<String> {
        let value = self.translator.number(value)?;
        Ok(self.translator.language.statement(&format!("return {}", value.text)))
    }

    fn guarded(&mut self, condition: &Expr, body: String) -> Fallible<String> {
        Ok(match condition.as_int() {
            Some(constant) => {
                if constant.is_zero() {
                    String::new()
                } else {
                    body
                }
            }
            None => self
                .translator
                .language
                .nest(&[Header::If(self.translator.truth(condition)?)], body),
        })
    }

    fn is_player(&self, player: Player) -> Expr {
        apply(Op::Eq, [self.player.clone(), Expr::int(player as usize)])
    }

    /// The condition that a heap exists.
    fn exists(&mut self, numbers: &[Expr]) -> Fallible<Expr> {
        let mut tests = vec![];
        for number in numbers {
            let slot = self.translator.slot();
            let all = Node::Comprehension(
                vec![Clause::For(slot, number.clone())],
                Box::new(at_most(Expr::int(0), Expr::var(slot))),
            );
            let test = if self.form.program.fields.has_lists() {
                Expr::list(ListOp::Fold(Fold::All), [all.into()])
            } else {
                at_most(Expr::int(0), number.clone())
            };
            tests.extend(
                (!self.translator.kind_of(number)?.range().all_at_least(0)).then_some(test),
            );
        }
        tests.push(
            (self.form.probe..)
                .zip(numbers)
                .fold(self.form.require_probe.clone(), |test, (slot, number)| {
                    substitute(&test, slot, number)
                }),
        );
        Ok(join(Op::And, &tests).unwrap_or(Expr::int(1)))
    }

    /// The loops and tests of a rule, then the nim-sum of what it leaves, and the list of that.
    fn moves(&mut self, rule: &Rule) -> Fallible<(Vec<Header>, Expr, Expr)> {
        let (mut headers, opponent) = (
            vec![],
            if self.form.partisan {
                minus(Expr::int(1), self.player.clone())
            } else {
                Expr::int(0)
            },
        );
        for stage in
            rule.player.map(|owner| Stage::If(self.is_player(owner))).iter().chain(&rule.stages)
        {
            match stage {
                Stage::If(condition) => headers.push(Header::If(self.translator.truth(condition)?)),
                Stage::Each(clause) => {
                    headers.extend(self.translator.headers(std::slice::from_ref(clause))?.0)
                }
                Stage::Range(range) => {
                    let span = Expr::list(ListOp::To, [range.low.clone(), range.high.clone()]);
                    // Every number divides 0.
                    let divisors = |of: &Expr| {
                        choice(of.clone(), Expr::list(ListOp::Divisors, [of.clone()]), span.clone())
                    };
                    let list = range.divides.as_ref().map_or(span.clone(), |of| {
                        if self
                            .translator
                            .kind_of(of)
                            .is_ok_and(|kind| kind.range().truth() == Some(true))
                        {
                            Expr::list(ListOp::Divisors, [of.clone()])
                        } else {
                            divisors(of)
                        }
                    });
                    // Only a search for one losing option gains from trying small results first.
                    let descending =
                        range.descending && self.translator.questions.measure == Measure::Outcome;
                    headers.extend(self.translator.each(range.slot, &list, descending)?.0);
                    if range.divides.is_some() {
                        headers.push(Header::If(self.translator.truth(&Expr::list(
                            ListOp::Contains,
                            [Expr::var(range.slot), span],
                        ))?));
                    }
                }
            }
        }
        // What the rule's own loops and guards make certain needs no test.
        let scope = rule.scope(&self.form.existing(self.translator.meter));
        let slots = self.form.library.slots;
        let simple = |test: Expr| {
            scope
                .as_ref()
                .filter(|_| test.free_slots().iter().all(|&slot| slot < slots))
                .map_or(test.clone(), |scope| scope.simplify(&test))
        };
        let (available, sum, left) = match &rule.result {
            Leaves::Listed(list) => {
                let (name, value, slot) = (
                    self.translator.name("parts"),
                    self.translator.code(list)?,
                    self.translator.slot(),
                );
                let parts = self.translator.quoted(Code::place(&name, value.kind.clone()));
                self.translator.slots.insert(slot, Code::place("part", value.kind.item()));
                headers.push(Header::Let(name, value));
                let numbers = self.translator.numbers_of(&Expr::var(slot))?;
                let each = Node::Comprehension(
                    vec![Clause::For(slot, parts.clone())],
                    Box::new(self.exists(&numbers)?),
                );
                (
                    Expr::list(ListOp::Fold(Fold::All), [each.into()]),
                    self.translator.nim_sum(&parts, &opponent)?,
                    parts,
                )
            }
            Leaves::Parts(parts) => {
                let (mut tests, mut labels, mut lists) = (vec![], vec![], vec![]);
                for part in parts {
                    let (label, copies) =
                        (call(LABEL, part.numbers.clone(), opponent.clone()), part.copies.clone());
                    tests.push(apply(
                        Op::Or,
                        [at_most(copies.clone(), Expr::int(0)), self.exists(&part.numbers)?],
                    ));
                    let (is_there, parity) = (
                        simple(at_most(Expr::int(1), copies.clone())),
                        apply(Op::Mod, [copies.clone(), Expr::int(2)]),
                    );
                    // Pairs cancel unseen only in a game that is known to end.
                    labels.push(match self.ends || part.is_single() {
                        true => choice(apply(Op::And, [is_there, parity]), label, Expr::int(0)),
                        false => choice(is_there, Expr::op(Op::Mul, [label, parity]), Expr::int(0)),
                    });
                    let heap = if let [only] = &part.numbers[..] {
                        only.clone()
                    } else {
                        Expr::list(ListOp::Literal, part.numbers.clone())
                    };
                    let once = Expr::list(ListOp::Literal, [heap]);
                    lists.push(if part.is_single() {
                        once
                    } else {
                        Expr::list(ListOp::Repeat, [once, copies])
                    });
                }
                let sum = labels
                    .into_iter()
                    .reduce(|a, b| Expr::op(Op::Xor, [a, b]))
                    .unwrap_or(Expr::int(0));
                let left = lists
                    .into_iter()
                    .reduce(|a, b| Expr::list(ListOp::Concat, [a, b]))
                    .unwrap_or(Expr::list(ListOp::Literal, []));
                (simple(join(Op::And, &tests).unwrap_or(Expr::int(1))), sum, left)
            }
        };
        if available.as_int().is_none_or(Int::is_zero) {
            headers.push(Header::If(self.translator.truth(&available)?));
        }
        Ok((headers, sum, left))
    }

    /// The body that works a heap's label out from its options' labels.
    fn work_out(&mut self) -> Fallible<String> {
        let (language, form) = (self.translator.language, self.form);
        let is_outcome = self.translator.questions.measure == Measure::Outcome;
        let zero = self.returning(&Expr::int(0))?;
        let mut text =
            self.guarded(&grundy_rules::lower::algebra::not(form.require.clone()), zero)?;
        for ending in &form.endings {
            let wins = if let Victor::Player(player) = ending.victor {
                self.is_player(player)
            } else {
                Expr::int(i64::from(ending.victor == Victor::Mover))
            };
            let result = self.returning(&wins)?;
            text += &self.guarded(&ending.condition, result)?;
        }
        // Past the guard, the heap exists.
        let (heaps, outside) =
            (form.existing(self.translator.meter), self.translator.slots.clone());
        for (slot, (name, kind)) in self.parameters.iter().enumerate().take(form.arity()) {
            if let Kind::Int(range) = kind
                && let existing = range.meet(heaps.get(slot))
                && !existing.is_empty()
            {
                self.translator.slots.insert(slot, Code::place(name, Kind::Int(existing)));
            }
        }
        let seen = Kind::list(Kind::Int(Interval::point(0)), 0);
        text += &match (is_outcome, form.misere) {
            (false, _) => language.declare("seen", &self.translator.empty(seen.clone()), true),
            (_, true) => language.declare("is_stuck", &self.translator.literal(&Int::ONE), true),
            _ => String::new(),
        };
        for rule in &form.rules {
            let names = self.translator.names.clone();
            let (headers, sum, _) = self.moves(rule)?;
            let body = if is_outcome {
                let win = self.returning(&Expr::int(1))?;
                self.guarded(&Expr::op(Op::Eq, [sum, Expr::int(0)]), win)?
                    + &if form.misere { language.statement("is_stuck = 0") } else { String::new() }
            } else {
                language.push("seen", &self.translator.number(&sum)?)
            };
            text += &language.nest(&headers, body);
            self.translator.names.retain(|name| names.contains(name) || name.starts_with("parts"));
        }
        self.translator.slots = outside;
        let result = if is_outcome {
            if form.misere { "is_stuck" } else { "0" }
        } else {
            language.pick("mex(seen)", "mex(seen)", "mex(&seen)")
        };
        Ok(text + &language.statement(&format!("return {result}")))
    }

    pub(super) fn options(&mut self) -> Fallible<String> {
        let (language, form) = (self.translator.language, self.form);
        let kind = Kind::list(Kind::list(self.translator.questions.left.clone(), 1), 1);
        let (mut text, done) = (
            language.declare("seen", &self.translator.empty(kind.clone()), true),
            language.statement("return seen"),
        );
        for ending in &form.endings {
            text += &self.guarded(&ending.condition, done.clone())?;
        }
        for rule in &form.rules {
            let (headers, _, left) = self.moves(rule)?;
            let left = self.translator.code(&if rule.single().is_some() {
                left
            } else {
                Expr::list(ListOp::Sorted, [left])
            })?;
            text += &language.nest(
                &headers,
                language.push("seen", &self.translator.coerced(left, &kind.item())),
            );
        }
        Ok(self.function("options", &kind, &(text + &done)))
    }

    fn sequence(&mut self, sequence: &Sequence) -> Fallible<Expr> {
        let translator = &mut *self.translator;
        let index =
            |list: &Expr, place: &Expr| Expr::list(ListOp::Index, [list.clone(), place.clone()]);
        let folded = |start: &Int, period: Expr, size: Expr| {
            let within = plus(apply(Op::Mod, [plus(size.clone(), -start), period]), start.clone());
            if start.is_zero() {
                within
            } else {
                choice(at_most(Expr::int(start.clone()), size.clone()), within, size)
            }
        };
        let size = sequence.wrap().map_or(Expr::var(0), |(start, period)| {
            folded(start, Expr::int(period.clone()), Expr::var(0))
        });
        let terms: Vec<Int> = sequence
            .pieces()
            .flat_map(|(_, cycle)| &cycle.terms)
            .map(|&term| if term == MISSING { 0 } else { term }.into())
            .collect();
        if let Some(found) = sequence
            .periodicity()
            .filter(|found| &found.preperiod + &found.period <= terms.len() as i64)
        {
            let terms: Vec<Int> = (0..(&found.preperiod + &found.period).saturating_u64())
                .map(|size| sequence.get(&size.into()).unwrap_or_default())
                .collect();
            let (values, period) =
                (translator.constant("LABELS", &terms)?, Expr::int(found.period));
            let rounds = apply(
                Op::Div,
                [
                    apply(Op::Max, [plus(Expr::var(0), -&found.preperiod), Expr::int(0)]),
                    period.clone(),
                ],
            );
            return Ok(apply(
                Op::Add,
                [
                    index(&values, &folded(&found.preperiod, period, Expr::var(0))),
                    times(rounds, found.saltus),
                ],
            ));
        }
        let starts = translator.constant(
            "STARTS",
            &sequence.pieces().map(|(start, _)| start.clone()).collect::<Vec<_>>(),
        )?;
        let (values, arguments) = (
            translator.constant("LABELS", &terms)?,
            [translator.code(&starts)?, translator.number(&size)?],
        );
        let piece = translator.call(
            "piece_at",
            &[&arguments[0], &arguments[1]],
            Kind::Int(Interval::between(0, terms.len())),
        );
        let piece = translator.quoted(piece);
        if terms.len() == sequence.pieces().len() && !sequence.has_saltus() {
            return Ok(index(&values, &piece));
        }
        let lengths: Vec<Int> =
            sequence.pieces().map(|(_, cycle)| cycle.terms.len().into()).collect();
        let offsets: Vec<Int> = lengths
            .iter()
            .scan(Int::ZERO, |sum, length| Some(std::mem::replace(sum, &*sum + length)))
            .collect();
        let (lengths, offsets) =
            (translator.constant("PERIODS", &lengths)?, translator.constant("OFFSETS", &offsets)?);
        let place = apply(Op::Mod, [minus(size, index(&starts, &piece)), index(&lengths, &piece)]);
        Ok(index(&values, &apply(Op::Add, [index(&offsets, &piece), place])))
    }

    fn labelled(&mut self, labelling: &Labelling, count: usize) -> Fallible<Expr> {
        match labelling {
            Labelling::Sequence(sequence) => self.sequence(sequence),
            Labelling::Formula(formula)
                if self.translator.questions.measure == Measure::Outcome =>
            {
                Ok(Expr::op(Op::Not, [formula.expr.clone()]))
            }
            Labelling::Formula(formula) => Ok(formula.expr.clone()),
            Labelling::Automaton(automaton) => {
                let translator = &mut *self.translator;
                let numbers = translator.code(&Expr::list(
                    ListOp::Literal,
                    (0..count).map(Expr::var).collect::<Vec<_>>(),
                ))?;
                let largest = numbers.kind.range().high().cloned().unwrap_or(Int::ONE.shl(62));
                let mut places: Vec<Int> =
                    automaton.numeration().places().take_while(|place| *place <= largest).collect();
                places.reverse();
                let ints = |words: &mut dyn Iterator<Item = &u32>| {
                    words.map(|&word| Int::from(word)).collect::<Vec<_>>()
                };
                let lists = [
                    ("PLACES", places),
                    ("NEXT", ints(&mut automaton.rows().flatten())),
                    ("OUTPUTS", ints(&mut automaton.outputs().iter())),
                ];
                let lists = lists
                    .iter()
                    .map(|(name, numbers)| translator.constant(name, numbers))
                    .collect::<Fallible<Vec<_>>>()?;
                let (places, next, radix) = (
                    translator.code(&lists[0])?,
                    translator.code(&lists[1])?,
                    translator.literal(&automaton.numeration().radix().into()),
                );
                let state = translator.call(
                    "final_state",
                    &[&numbers, &places, &radix, &next],
                    Kind::Int(Interval::between(0, automaton.outputs().len())),
                );
                Ok(Expr::list(ListOp::Index, [lists[2].clone(), translator.quoted(state)]))
            }
        }
    }

    /// A section of the library with its blanks filled in.
    fn filled(&mut self, section: &str, blanks: &[(&str, Expr)]) -> Fallible<String> {
        let mut text = self.translator.language.section(section);
        for (blank, value) in blanks {
            text = text.replace(blank, &self.translator.number(value)?.operand(0));
        }
        let names: Vec<&str> = self.parameters.iter().map(|(name, _)| name.as_str()).collect();
        Ok(text.replace("$n", names[0]))
    }

    fn table(&mut self, extents: &[u64], repeat: Option<&Repetition>) -> Fallible<String> {
        let (mut row, mut offset, mut decoded) = (1, Expr::int(0), vec![]);
        let cell = self
            .translator
            .quoted(Code::place("cell", Kind::Int(Interval::between(0, 1_i64 << 40))));
        let axes = extents.iter().enumerate().map(|(axis, &extent)| (Expr::var(axis + 1), extent));
        for (number, extent) in
            axes.chain(self.form.partisan.then(|| (self.player.clone(), 2))).rev()
        {
            offset = apply(Op::Add, [offset, times(number, row)]);
            decoded.insert(
                0,
                apply(Op::Mod, [apply(Op::Div, [cell.clone(), Expr::int(row)]), Expr::int(extent)]),
            );
            row *= extent;
        }
        decoded.insert(0, apply(Op::Div, [cell, Expr::int(row)]));
        let decoded = decoded
            .iter()
            .map(|number| Ok(self.translator.number(number)?.text))
            .collect::<Fallible<Vec<_>>>()?
            .join(", ");
        let mut blanks = vec![
            ("$place", apply(Op::Add, [times(Expr::var(0), row), offset.clone()])),
            ("$offset", offset),
            ("$row", Expr::int(row)),
        ];
        if let Some(Repetition { width, threshold, moduli }) = repeat {
            let modulus = moduli
                .iter()
                .filter(|modulus| **modulus != Expr::int(1))
                .cloned()
                .reduce(|a, b| Expr::op(Op::Lcm, [a, b]))
                .unwrap_or(Expr::int(1));
            blanks.extend([
                ("$width", Expr::int(width.clone())),
                ("$threshold", Expr::int(threshold.clone())),
                ("$modulus", modulus),
            ]);
            // The place of a huge heap is never computed.
            blanks.remove(0);
        }
        Ok(self
            .filled(if repeat.is_some() { "repeating table" } else { "plain table" }, &blanks)?
            .replace("$decoded", &decoded))
    }

    pub(super) fn label(&mut self) -> Fallible<String> {
        let (language, number) = (self.translator.language, Kind::Int(Interval::point(0)));
        let body = match &self.plan.method {
            Method::Law { labellings, has_params } => {
                let count = self.form.arity() + if *has_params { self.form.open.len() } else { 0 };
                let laws = labellings
                    .iter()
                    .map(|labelling| self.labelled(labelling, count))
                    .collect::<Fallible<Vec<_>>>()?;
                let law = laws
                    .into_iter()
                    .reduce(|first, second| choice(self.is_player(Player::First), first, second));
                self.returning(&law.unwrap_or(Expr::int(0)))?
            }
            Method::Closed(label) => self.returning(label)?,
            Method::Maximum(most) => {
                let before = substitute(most, 0, &plus(Expr::var(0), -1));
                let cap = if self.translator.questions.measure == Measure::Outcome {
                    apply(Op::Min, [most.clone(), Expr::int(1)])
                } else {
                    most.clone()
                };
                self.filled(
                    "maximum nim",
                    &[("$most", most.clone()), ("$before", before), ("$label", cap)],
                )?
            }
            Method::Segments(amounts) => {
                let amounts =
                    self.translator.code(&Expr::list(ListOp::Literal, amounts.clone()))?.text;
                let cap =
                    if self.translator.questions.measure == Measure::Outcome { "1" } else { "99" };
                self.filled("segment label", &[])?
                    .replace("$amounts", &amounts)
                    .replace("$cap", cap)
            }
            Method::Table { extents, repeat } => self.table(extents, repeat.as_ref())?,
            Method::Search => {
                let names: Vec<&str> =
                    self.parameters.iter().map(|(name, _)| name.as_str()).collect();
                let (listed, rest) = (names.join(", "), names[1..].join(", "));
                let key = match (self.form.program.fields.has_lists(), language) {
                    (true, Cpp) => format!("chained({}, vector<Int>{{{rest}}})", names[0]),
                    (true, Python) => format!("(tuple({}), {rest})", names[0]),
                    (true, Rust) => format!("chained(&{}, &[{rest}])", names[0]),
                    (false, _) => language.pick(
                        format!("{{{listed}}}"),
                        listed.clone(),
                        format!("vec![{listed}]"),
                    ),
                };
                language.section("memoised search").replace("$key", &key).replace("$heap", &listed)
            }
        };
        let label = self.function("label", &number, &body);
        if !matches!(self.plan.method, Method::Table { .. } | Method::Search) {
            return Ok(label);
        }
        let declared = if language == Cpp {
            language.statement(&language.signature("label", &self.parameters, &number, false))
                + "\n"
        } else {
            String::new()
        };
        let body = self.work_out()?;
        Ok(declared + &self.function("work_out", &number, &body) + &label)
    }
}
