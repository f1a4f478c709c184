//! Translates the rules into two functions: `options` lists a heap's, and `work_out` finds its label from theirs.

use super::language::BlockHead;
use super::limits::heap_kind;
use super::lists::up_to;
use super::questions::{LABEL_OF_OPTION, call};
use super::snippet::{Snippet, ValueKind};
use super::terms::Translator;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::algebra::{apply, at_most, join, minus, normalise, not, substitute};
use grundy_rules::lower::{Form, Interval, Leaves, Range, Rule, Scope, Stage};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Clause, Expr, Fold, ListOp, Node, Op, Player, Victor};

/// Writes functions of one heap.
pub(super) struct Functions<'t, 'a> {
    pub(super) translator: &'t mut Translator<'a>,
    pub(super) form: &'t Form,
    pub(super) measure: Measure,
    /// The largest that each of a heap's numbers gets, where that is known.
    bounds: &'t [Option<Int>],
    /// The heap's numbers, then in a partisan game the player.
    pub(super) parameters: Vec<(String, ValueKind)>,
    pub(super) player: Expr,
}

/// One rule in the target language.
struct WrittenRule {
    /// Its loops and tests, and how many moves get through them.
    headers: Vec<BlockHead>,
    count: Interval,
    /// The nim-sum of what a move leaves, and the list of that.
    sum: Expr,
    left: Expr,
}

pub(super) fn choice(condition: Expr, yes: Expr, no: Expr) -> Expr {
    normalise(Node::If(vec![condition, yes, no]).into())
}

impl<'t, 'a> Functions<'t, 'a> {
    pub(super) fn new(
        translator: &'t mut Translator<'a>,
        form: &'t Form,
        measure: Measure,
        bounds: &'t [Option<Int>],
    ) -> Self {
        let mut parameters = vec![];
        for (number, bound) in form.program.fields.iter().zip(bounds) {
            let kind = ValueKind::Int(Interval::new(Some(Int::ZERO), bound.clone()));
            let name = translator.name(&number.name);
            parameters.push((
                name,
                if form.program.fields.has_lists() {
                    ValueKind::List(Box::new(kind), Interval::at_least(0))
                } else {
                    kind
                },
            ));
        }
        parameters.extend(
            form.partisan.then(|| ("player".to_owned(), ValueKind::Int(Interval::between(0, 1)))),
        );
        let player =
            parameters.last().filter(|_| form.partisan).map_or(Expr::int(0), |(name, kind)| {
                translator.quoted(Snippet::place(name, kind.clone()))
            });
        let numbers = parameters[..form.arity()]
            .iter()
            .map(|(name, kind)| Snippet::place(name, kind.clone()));
        translator.slots.extend((0..).zip(numbers.chain(translator.open.values().cloned())));
        Functions { translator, form, measure, bounds, parameters, player }
    }

    pub(super) fn function(&self, name: &str, result: &ValueKind, body: &str) -> String {
        let language = self.translator.language;
        language.block(&language.signature(name, &self.parameters, result), body) + "\n"
    }

    pub(super) fn returning(&mut self, value: &Expr) -> Fallible<String> {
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
                .nest(&[BlockHead::If(self.translator.truth(condition)?)], body),
        })
    }

    pub(super) fn is_player(&self, player: Player) -> Expr {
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

    /// The head of a loop over a range, and how often it runs.
    fn range(
        &mut self,
        range: &Range,
        scope: &Scope,
        headers: &mut Vec<BlockHead>,
    ) -> Fallible<Interval> {
        let span = Expr::list(ListOp::To, [range.low.clone(), range.high.clone()]);
        let list = match &range.divides {
            None => span.clone(),
            Some(of) => {
                let divisors = Expr::list(ListOp::Divisors, [of.clone()]);
                // Every number divides 0.
                let may_be_zero = self.translator.kind_of(of)?.range().truth() != Some(true);
                if may_be_zero { choice(of.clone(), divisors, span.clone()) } else { divisors }
            }
        };
        // Only a search for one losing option gains from trying small results first.
        let descending = range.descending && self.measure == Measure::Outcome;
        let (header, rounds) = self.translator.each(range.slot, &list, descending)?;
        headers.extend(header);
        if range.divides.is_some() {
            let is_within = Expr::list(ListOp::Contains, [Expr::var(range.slot), span]);
            headers.push(BlockHead::If(self.translator.truth(&is_within)?));
        }
        let width = scope.tight(&minus(range.high.clone(), range.low.clone()));
        Ok(up_to(&rounds.min(&width.add(&Interval::point(1)))))
    }

    /// `None` if the rule has no moves.
    fn rule(&mut self, rule: &Rule) -> Fallible<Option<WrittenRule>> {
        let (mut headers, mut count) = (vec![], Interval::between(0, 1));
        let opponent = if self.form.partisan {
            minus(Expr::int(1), self.player.clone())
        } else {
            Expr::int(0)
        };
        let mut heaps = self.form.all_heaps(self.translator.meter);
        for (slot, (_, kind)) in self.parameters.iter().enumerate().take(self.form.arity()) {
            heaps.set(slot, kind.range());
        }
        if let Some(owner) = rule.player {
            headers.push(BlockHead::If(self.translator.truth(&self.is_player(owner))?));
        }
        for stage in &rule.stages {
            match stage {
                Stage::If(condition) => {
                    headers.push(BlockHead::If(self.translator.truth(condition)?))
                }
                Stage::Each(clause) => {
                    let Some((loops, rounds)) =
                        self.translator.headers(std::slice::from_ref(clause))?
                    else {
                        return Ok(None);
                    };
                    headers.extend(loops);
                    count = count.mul(&rounds);
                }
                Stage::Range(range) => {
                    count = count.mul(&self.range(range, &heaps, &mut headers)?)
                }
            }
            if !heaps.enter(stage) {
                return Ok(None);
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
                let parts = self.translator.quoted(Snippet::place(&name, value.kind.clone()));
                self.translator.slots.insert(slot, Snippet::place("part", value.kind.item()));
                headers.push(BlockHead::Let(name, value));
                let numbers = self.translator.numbers_of(&Expr::var(slot))?;
                let each = Node::Comprehension(
                    vec![Clause::For(slot, parts.clone())],
                    Box::new(self.exists(&numbers)?),
                );
                (
                    Expr::list(ListOp::Fold(Fold::All), [each.into()]),
                    self.translator.nim_sum(LABEL_OF_OPTION, &parts, &opponent)?,
                    parts,
                )
            }
            Leaves::Parts(parts) => {
                let (mut tests, mut labels, mut lists) = (vec![], vec![], vec![]);
                for part in parts {
                    let (label, copies) = (
                        call(LABEL_OF_OPTION, part.numbers.clone(), opponent.clone()),
                        part.copies.clone(),
                    );
                    tests.push(apply(
                        Op::Or,
                        [at_most(copies.clone(), Expr::int(0)), self.exists(&part.numbers)?],
                    ));
                    let is_there = simple(at_most(Expr::int(1), copies.clone()));
                    labels.push(match part.is_single() {
                        true => label,
                        false => self.translator.label_of_copies(label, is_there, copies.clone()),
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
            headers.push(BlockHead::If(self.translator.truth(&available)?));
        }
        Ok(Some(WrittenRule { headers, count, sum, left }))
    }

    /// The body that works a heap's label out from its options' labels.
    pub(super) fn work_out(&mut self) -> Fallible<String> {
        let (language, form) = (self.translator.language, self.form);
        let is_outcome = self.measure == Measure::Outcome;
        let zero = self.returning(&Expr::int(0))?;
        let mut text = self.guarded(&not(form.require.clone()), zero)?;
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
            if let ValueKind::Int(range) = kind
                && let existing = range.meet(heaps.get(slot))
                && !existing.is_empty()
            {
                self.translator.slots.insert(slot, Snippet::place(name, ValueKind::Int(existing)));
            }
        }
        let seen = ValueKind::list(ValueKind::Int(Interval::point(0)), 0);
        text += &match (is_outcome, form.misere) {
            (false, _) => language.declare("seen", &self.translator.empty(seen.clone()), true),
            (_, true) => language.declare("is_stuck", &self.translator.literal(&Int::ONE), true),
            _ => String::new(),
        };
        for rule in &form.rules {
            let Some(WrittenRule { headers, sum, .. }) = self.rule(rule)? else { continue };
            let body = if is_outcome {
                let win = self.returning(&Expr::int(1))?;
                self.guarded(&Expr::op(Op::Eq, [sum, Expr::int(0)]), win)?
                    + &if form.misere { language.statement("is_stuck = 0") } else { String::new() }
            } else {
                language.push("seen", &self.translator.number(&sum)?)
            };
            text += &language.nest(&headers, body);
        }
        self.translator.slots = outside;
        let result = if is_outcome {
            if form.misere { "is_stuck" } else { "0" }
        } else {
            language.pick("mex(seen)", "mex(seen)", "mex(&seen)")
        };
        Ok(text + &language.statement(&format!("return {result}")))
    }

    /// The function, and the kind of its result: a list with the heaps that each move leaves.
    pub(super) fn options(&mut self) -> Fallible<(String, ValueKind)> {
        let (language, form) = (self.translator.language, self.form);
        let heap = heap_kind(&form.program, self.bounds);
        let (mut count, mut parts) = (Interval::point(0), Interval::point(1));
        let (mut text, done) = (String::new(), language.statement("return seen"));
        for ending in &form.endings {
            text += &self.guarded(&ending.condition, done.clone())?;
        }
        for rule in &form.rules {
            let Some(written) = self.rule(rule)? else { continue };
            let left = match rule.single() {
                Some(_) => written.left,
                None => Expr::list(ListOp::Sorted, [written.left]),
            };
            let left = self.translator.code(&left)?;
            (count, parts) = (count.add(&written.count), parts.hull(&left.kind.length()));
            let left = self.translator.coerced(left, &ValueKind::list(heap.clone(), 1))?;
            text += &language.nest(&written.headers, language.push("seen", &left));
        }
        let option = ValueKind::List(Box::new(heap), parts);
        let kind = ValueKind::List(Box::new(option), count.hull(&Interval::point(1)));
        let start = language.declare("seen", &self.translator.empty(kind.clone()), true);
        Ok((self.function("options", &kind, &(start + &text + &done)), kind))
    }
}
