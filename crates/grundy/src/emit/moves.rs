//! Translates a heap's moves into loops, which the functions of a program are built from.

use super::cost::most;
use super::invariants::{Nest, repeats};
use super::language::BlockHead;
use super::limits::{field_kinds, heap_kind};
use super::lists::up_to;
use super::loops::{Loops, with_list};
use super::questions::{heap_value, player_number, takes_player};
use super::snippet::{Snippet, ValueKind};
use super::terms::Translator;
use super::uses::Uses;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::algebra::{
    apply, at_most, join, minus, normalise, substitute, written_items,
};
use grundy_rules::lower::{Form, Interval, Leaves, OpenRules, Part, Range, Rule, Scope, Stage};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Clause, Depth, Expr, Fold, ListOp, Node, Op, Player, Slot};

/// Writes functions of one heap, or of a whole position.
pub(super) struct Functions<'t, 'a> {
    pub(super) translator: &'t mut Translator<'a>,
    pub(super) rules: &'t OpenRules,
    pub(super) form: &'t Form,
    /// What each of a heap's fields can hold.
    pub(super) fields: &'t [ValueKind],
    /// The heap's fields or the position, and then the player if that is needed.
    pub(super) parameters: Vec<(String, ValueKind)>,
    /// Who moves: 0 for the first player, as always where the players are alike.
    pub(super) player: Expr,
}

/// One rule in the target language.
pub(super) struct WrittenRule {
    /// Its loops and tests, and how many moves get through them.
    pub(super) loops: Loops,
    pub(super) result: Leaves,
    /// The same as a list of heaps.
    pub(super) left: Expr,
    pub(super) gain: Option<Expr>,
}

/// What the moves of some heaps are like.
pub(super) struct Moves {
    /// The kinds of the fields that they leave, and how far a field's largest number rises at most.
    pub(super) fields: Vec<ValueKind>,
    pub(super) rises: Vec<Interval>,
    /// The list of all that one heap's moves leave.
    pub(super) options: ValueKind,
    /// The size of a gain, and of the score at the end of play.
    pub(super) gain: Interval,
    pub(super) last_score: Interval,
    pub(super) nanoseconds: f64,
}

pub(super) fn choice(condition: Expr, yes: Expr, no: Expr) -> Expr {
    normalise(Node::If(vec![condition, yes, no]).into())
}

impl<'t, 'a> Functions<'t, 'a> {
    pub(super) fn new(
        translator: &'t mut Translator<'a>,
        rules: &'t OpenRules,
        fields: &'t [ValueKind],
    ) -> Self {
        let (form, mut parameters) = (&*rules.form, vec![]);
        if translator.questions.takes_positions {
            let splits = translator.questions.limits.is_none_or(|limits| limits.shape.splits);
            let count = if splits {
                Interval::at_least(0)
            } else {
                translator.questions.heaps.max(&Interval::point(1))
            };
            let heaps = ValueKind::List(Box::new(heap_kind(fields)), up_to(&count));
            parameters.push(("heaps".to_owned(), heaps));
        } else {
            for (slot, (field, kind)) in form.program.fields.iter().zip(fields).enumerate() {
                let name = translator.name(&field.name);
                translator.slots.insert(slot, Snippet::place(&name, kind.clone()));
                parameters.push((name, kind.clone()));
            }
        }
        translator.slots.extend((form.arity()..).zip(translator.open.values().cloned()));
        let player = match &rules.turn {
            Some(turn) => player_number(turn, &form.program),
            None if takes_player(&form.program) => {
                let kind = ValueKind::Int(Interval::between(0, 1));
                parameters.push(("player".to_owned(), kind.clone()));
                translator.quoted(Snippet::place("player", kind))
            }
            None => Expr::int(0),
        };
        Functions { translator, rules, form, fields, parameters, player }
    }

    pub(super) fn function(&self, name: &str, result: &ValueKind, body: &str) -> String {
        let language = self.translator.language;
        language.block(&language.signature(name, &self.parameters, result), body) + "\n"
    }

    pub(super) fn returning(&mut self, value: &Expr) -> Fallible<String> {
        let value = self.translator.number(value)?;
        Ok(self.translator.language.statement(&format!("return {}", value.text)))
    }

    pub(super) fn guarded(&mut self, condition: &Expr, body: String) -> Fallible<String> {
        Ok(match condition.as_int() {
            Some(constant) if constant.is_zero() => String::new(),
            Some(_) => body,
            None => {
                let test = BlockHead::If(self.translator.truth(condition)?);
                self.translator.language.nest(&[test], body)
            }
        })
    }

    pub(super) fn is_player(&self, player: Player) -> Expr {
        apply(Op::Eq, [self.player.clone(), Expr::int(player as usize)])
    }

    /// The condition that a field holds no negative number.
    fn is_natural(&mut self, value: &Expr, depth: Depth) -> Expr {
        if depth == Depth::Number {
            return at_most(Expr::int(0), value.clone());
        }
        let slot = self.translator.slot();
        let inner = if depth == Depth::Grid { Depth::List } else { Depth::Number };
        let each = Box::new(self.is_natural(&Expr::var(slot), inner));
        let all = Node::Comprehension(vec![Clause::For(slot, value.clone())], each);
        Expr::list(ListOp::Fold(Fold::All), [all.into()])
    }

    /// The condition that a heap exists.
    fn exists(&mut self, fields: &[Expr]) -> Fallible<Expr> {
        let mut tests = vec![];
        for (value, field) in fields.iter().zip(self.form.program.fields.iter()) {
            if !self.translator.kind_of(value)?.range().all_at_least(0) {
                tests.push(self.is_natural(value, field.depth));
            }
        }
        let require = self.form.require_probe.clone();
        let at_heap = |test, (slot, value)| substitute(&test, slot, value);
        tests.push((self.form.probe..).zip(fields).fold(require, at_heap));
        Ok(join(Op::And, &tests).unwrap_or(Expr::int(1)))
    }

    /// The head of a loop over a range whose ends are `width` apart, and how often it runs.
    fn range(
        &mut self,
        range: &Range,
        width: &Interval,
        headers: &mut Vec<BlockHead>,
    ) -> Fallible<Interval> {
        let span = Expr::list(ListOp::To, [range.low.clone(), range.high.clone()]);
        let divisors = range.divides.as_ref().map(|of| Expr::list(ListOp::Divisors, [of.clone()]));
        let list = match range.divides.as_ref().zip(divisors.clone()) {
            None => span.clone(),
            // Every number divides 0.
            Some((of, divisors)) if self.translator.kind_of(of)?.range().truth() != Some(true) => {
                choice(of.clone(), divisors, span.clone())
            }
            Some((_, divisors)) => divisors,
        };
        // Only a search for one losing option gains from trying small results first.
        let descending = range.descending && self.translator.questions.measure == Measure::Outcome;
        let before = self.translator.tally.clone();
        let (header, rounds) = self.translator.each(range.slot, &list, descending)?;
        headers.extend(header);
        if range.divides.is_some() {
            let is_within = Expr::list(ListOp::Contains, [Expr::var(range.slot), span]);
            headers.push(BlockHead::If(self.translator.truth(&is_within)?));
        }
        let rounds = up_to(&rounds.min(&width.add(&Interval::point(1))));
        let mut usual = most(&rounds);
        if let Some(divisors) = divisors {
            // An estimate need not allow for the divisors of 0.
            self.translator.tally = before.clone();
            usual = usual.min(most(&self.translator.code(&divisors)?.kind.length()));
        }
        self.translator.tally.rounds = before.rounds * usual;
        Ok(rounds)
    }

    /// The same rule with the work that its loops repeat in vain moved out of them.
    fn without_invariants(&mut self, rule: &Rule, nest: &mut Nest) -> Rule {
        let mut rule = rule.clone();
        let translator = &mut *self.translator;
        for stage in &mut rule.stages {
            let mut steady = |expr: &Expr| translator.without_invariants(nest, expr);
            let is_loop = match stage {
                Stage::If(condition) => {
                    *condition = steady(condition);
                    false
                }
                Stage::Each(clause) => {
                    *clause = with_list(clause, steady(clause.expr()));
                    repeats(clause)
                }
                Stage::Range(range) => {
                    (range.low, range.high) = (steady(&range.low), steady(&range.high));
                    true
                }
            };
            nest.enter(stage.slots(), is_loop);
        }
        rule.gain = rule.gain.map(|gain| translator.without_invariants(nest, &gain));
        if let Leaves::Listed(list) = &mut rule.result {
            *list = translator.hoisted_within_sums(nest, list);
        }
        rule
    }

    /// The loops and tests of a rule's stages; `None` if it has no moves.
    fn stages(&mut self, rule: &Rule, steady: &Rule, nest: &Nest) -> Fallible<Option<Loops>> {
        let mut loops = Loops { headers: vec![], rounds: Interval::between(0, 1) };
        let mut heaps = self.form.all_heaps(self.translator.meter);
        for (slot, kind) in self.fields.iter().enumerate() {
            heaps.set(slot, kind.range());
        }
        if let Some(owner) = rule.player {
            loops.headers.push(BlockHead::If(self.translator.truth(&self.is_player(owner))?));
        }
        for (level, (stage, written)) in rule.stages.iter().zip(&steady.stages).enumerate() {
            loops.headers.extend(self.translator.invariants(nest, level)?);
            let has_moves = match (stage, written) {
                (_, Stage::Each(clause)) => self.translator.add_clause(clause, &mut loops)?,
                (Stage::Range(range), Stage::Range(written)) => {
                    let width = heaps.tight(&minus(range.high.clone(), range.low.clone()));
                    loops.rounds =
                        loops.rounds.mul(&self.range(written, &width, &mut loops.headers)?);
                    true
                }
                _ => self
                    .translator
                    .add_clause(&Clause::If(written.exprs()[0].clone()), &mut loops)?,
            };
            if !has_moves || !heaps.enter(stage) {
                return Ok(None);
            }
        }
        Ok(Some(loops))
    }

    /// A value that is worked out once, inside the loops.
    fn named(&mut self, value: &Expr, wanted: &str, loops: &mut Loops) -> Fallible<Expr> {
        if !Uses::of([value], &self.translator.program.library).loops {
            return Ok(value.clone());
        }
        let (code, name) = (self.translator.number(value)?, self.translator.name(wanted));
        let named = self.translator.quoted(Snippet::place(&name, code.kind.clone()));
        loops.headers.push(BlockHead::Let(name, code));
        Ok(named)
    }

    /// The heaps that a rule leaves, field by field, if they are written out.
    fn parts(&mut self, result: &Leaves) -> Fallible<Option<Vec<Part>>> {
        let heaps = match result {
            Leaves::Parts(parts) => return Ok(Some(parts.clone())),
            Leaves::Listed(list) => written_items(list),
        };
        let part = |heap: &Expr| {
            Ok(Part { numbers: self.translator.fields_of(heap)?, copies: Expr::int(1) })
        };
        heaps.map(|heaps| heaps.iter().map(part).collect()).transpose()
    }

    /// `None` if the rule has no moves. What is written next is counted as inside its loops.
    pub(super) fn rule(&mut self, rule: &Rule) -> Fallible<Option<WrittenRule>> {
        let mut nest = Nest::default();
        let steady = self.without_invariants(rule, &mut nest);
        let Some(mut loops) = self.stages(rule, &steady, &nest)? else { return Ok(None) };
        let (available, result, left) = match (self.parts(&steady.result)?, &steady.result) {
            (Some(mut parts), _) => {
                let (mut tests, mut lists) = (vec![], vec![]);
                for part in &mut parts {
                    // The fields of a heap that may not be there can fail.
                    for place in (0..part.numbers.len()).filter(|_| part.copies == Expr::int(1)) {
                        part.numbers[place] =
                            self.named(&part.numbers[place], "next", &mut loops)?;
                    }
                    let is_absent = at_most(part.copies.clone(), Expr::int(0));
                    tests.push(apply(Op::Or, [is_absent, self.exists(&part.numbers)?]));
                    let once = Expr::list(ListOp::Literal, [heap_value(part.numbers.clone())]);
                    lists.push(match part.is_single() {
                        true => once,
                        false => Expr::list(ListOp::Repeat, [once, part.copies.clone()]),
                    });
                }
                let left = lists.into_iter().reduce(|a, b| Expr::list(ListOp::Concat, [a, b]));
                let available =
                    self.simplified(rule, join(Op::And, &tests).unwrap_or(Expr::int(1)));
                (available, Leaves::Parts(parts), left.unwrap_or(Expr::list(ListOp::Literal, [])))
            }
            (None, result) => {
                let Leaves::Listed(list) = result else { return Ok(None) };
                let (parts, slot) =
                    (self.named(list, "parts", &mut loops)?, self.translator.slot());
                let kind = self.translator.kind_of(&parts)?;
                self.translator.slots.insert(slot, Snippet::place("part", kind.item()));
                let fields = self.translator.fields_of(&Expr::var(slot))?;
                let exists = Box::new(self.exists(&fields)?);
                let each = Node::Comprehension(vec![Clause::For(slot, parts.clone())], exists);
                (
                    Expr::list(ListOp::Fold(Fold::All), [each.into()]),
                    Leaves::Listed(parts.clone()),
                    parts,
                )
            }
        };
        if available.as_int().is_none_or(Int::is_zero) {
            loops.headers.push(BlockHead::If(self.translator.truth(&available)?));
        }
        Ok(Some(WrittenRule { loops, result, left, gain: steady.gain }))
    }

    /// What a rule's own loops and guards make certain needs no test.
    pub(super) fn simplified(&self, rule: &Rule, test: Expr) -> Expr {
        let slots = self.form.library.slots;
        let is_lowered =
            !test.any(&mut |expr| matches!(expr.node, Node::Var(slot) if slot >= slots));
        let scope: Option<Scope> = rule.scope(&self.form.existing(self.translator.meter));
        scope.filter(|_| is_lowered).map_or(test.clone(), |scope| scope.simplify(&test))
    }

    /// How far the largest number in a value can be above the largest in one of the heap's fields.
    fn rise(&self, value: &Expr, field: Slot) -> Fallible<Interval> {
        let range = |expr: &Expr| Fallible::Ok(self.translator.kind_of(expr)?.range());
        let highest = |all: &[Expr]| {
            all.iter().try_fold(Interval::point(0), |most, it| Ok(most.max(&self.rise(it, field)?)))
        };
        let by_parts: Fallible<Interval> = match &value.node {
            Node::Var(slot) if *slot == field => Ok(Interval::point(0)),
            Node::If(parts) => highest(&parts[1..]),
            Node::List(ListOp::Literal | ListOp::Concat, all)
            | Node::Op(Op::Min | Op::Max, all) => highest(all),
            Node::List(ListOp::Replace, all) => highest(&[all[0].clone(), all[2].clone()]),
            Node::List(
                ListOp::Index
                | ListOp::Slice(_)
                | ListOp::Sorted
                | ListOp::Reversed
                | ListOp::Remove,
                all,
            ) => highest(&all[..1]),
            Node::Op(Op::Sub, both) => Ok(highest(&both[..1])?.sub(&range(&both[1])?)),
            Node::Op(Op::Add, both) => {
                let with = |a: usize, b: usize| {
                    Fallible::Ok(highest(&both[a..=a])?.add(&range(&both[b])?))
                };
                Ok(with(0, 1)?.min(&with(1, 0)?))
            }
            _ => Ok(Interval::at_least(0)),
        };
        Ok(up_to(&by_parts?).min(&up_to(&range(value)?)))
    }

    /// Goes through the rules, only to learn what their moves are like.
    pub(super) fn survey(&mut self) -> Fallible<Moves> {
        let (types, zero) = (field_kinds(&self.form.program), Interval::point(0));
        let (mut fields, mut rises) = (self.fields.to_vec(), vec![zero.clone(); types.len()]);
        let (mut count, mut parts) = (zero.clone(), Interval::point(1));
        let (mut gain, mut last_score) = (zero.clone(), zero);
        for score in &self.rules.scores {
            last_score = last_score.hull(&self.translator.number(score)?.kind.range().abs());
        }
        for ending in &self.rules.endings[0] {
            self.translator.truth(&ending.condition)?;
        }
        for rule in &self.form.rules {
            self.translator.tally.rounds = 1.0;
            let Some(written) = self.rule(rule)? else { continue };
            if let Some(points) = &written.gain {
                gain = gain.hull(&self.translator.number(points)?.kind.range().abs());
            }
            let left = self.translator.code(&written.left)?.kind;
            (count, parts) = (count.add(&written.loops.rounds), parts.hull(&left.length()));
            let heaps = match self.parts(&rule.result)? {
                Some(parts) => parts.into_iter().map(|part| part.numbers).collect(),
                None => {
                    let heap = self.translator.quoted(Snippet::place("part", left.item()));
                    vec![self.translator.fields_of(&heap)?]
                }
            };
            for (slot, value) in heaps.iter().flat_map(|heap| heap.iter().enumerate()) {
                let kind = self.translator.kind_of(value)?.as_field(&types[slot]);
                fields[slot] = fields[slot].join(&kind).unwrap_or(types[slot].clone());
                rises[slot] = rises[slot].hull(&self.rise(value, slot)?);
            }
        }
        let option = ValueKind::List(Box::new(heap_kind(self.fields)), up_to(&parts));
        let options = ValueKind::List(Box::new(option), count.hull(&Interval::point(1)));
        let nanoseconds = self.translator.tally.nanoseconds;
        Ok(Moves { fields, rises, options, gain, last_score, nanoseconds })
    }
}
