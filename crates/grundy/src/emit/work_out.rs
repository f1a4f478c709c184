//! Writes two functions from the rules: `work_out` finds a label from those of the options, and `options`
//! lists them.

use super::language::BlockHead;
use super::limits::heap_kind;
use super::moves::{Functions, WrittenRule, choice};
use super::questions::{LABEL_OF_OPTION, call, signed};
use super::snippet::{Snippet, ValueKind};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_proof::families::ClosedForm;
use grundy_rules::lower::algebra::{apply, at_most, minus, not, times};
use grundy_rules::lower::{Interval, Leaves, Rule};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Ending, Expr, Fold, ListOp, Op, Player, Victor};

/// The loop over a position's heaps. For one heap there is none.
struct EachHeap {
    headers: Vec<BlockHead>,
    place: Expr,
    /// The other heaps.
    rest: Option<Expr>,
}

/// Writes what is done with one move.
type MoveBody<'b, F> = dyn FnMut(&mut F, &Rule, &WrittenRule, &EachHeap) -> Fallible<String> + 'b;

impl Functions<'_, '_> {
    fn measure(&self) -> Measure {
        self.translator.questions.measure
    }

    fn each_heap(&mut self) -> Fallible<EachHeap> {
        let translator = &mut *self.translator;
        if !translator.questions.takes_positions {
            return Ok(EachHeap { headers: vec![], place: Expr::int(0), rest: None });
        }
        let (name, kind) = self.parameters[0].clone();
        let (heaps, slot) = (translator.quoted(Snippet::place(name, kind)), translator.slot());
        let last = minus(Expr::list(ListOp::Fold(Fold::Len), [heaps.clone()]), Expr::int(1));
        let places = Expr::list(ListOp::To, [Expr::int(0), last]);
        let mut headers = Vec::from_iter(translator.each(slot, &places, false)?.0);
        let heap = Expr::list(ListOp::Index, [heaps.clone(), Expr::var(slot)]);
        for (field, value) in translator.fields_of(&heap)?.iter().enumerate() {
            let name = translator.name(&self.form.program.fields[field].name);
            headers.push(BlockHead::Let(name.clone(), translator.code(value)?));
            translator.slots.insert(field, Snippet::place(name, self.fields[field].clone()));
        }
        let rest = Some(Expr::list(ListOp::Remove, [heaps, Expr::var(slot)]));
        Ok(EachHeap { headers, place: Expr::var(slot), rest })
    }

    fn each_move(&mut self, body: &mut MoveBody<'_, Self>) -> Fallible<String> {
        let (language, outer) = (self.translator.language, self.translator.tally.rounds);
        let (heap, mut text) = (self.each_heap()?, String::new());
        let rounds = self.translator.tally.rounds;
        for rule in &self.form.rules {
            self.translator.tally.rounds = rounds;
            let Some(written) = self.rule(rule)? else { continue };
            let body = body(self, rule, &written, &heap)?;
            text += &language.nest(&written.loops.headers, body);
        }
        self.translator.tally.rounds = outer;
        Ok(language.nest(&heap.headers, text))
    }

    /// The label of what a move leads to.
    fn label_after(
        &mut self,
        rule: &Rule,
        written: &WrittenRule,
        heap: &EachHeap,
    ) -> Fallible<Expr> {
        let opponent = minus(Expr::int(1), self.player.clone());
        let parts = match (&heap.rest, &written.result) {
            (Some(rest), _) => {
                let all = Expr::list(ListOp::Concat, [rest.clone(), written.left.clone()]);
                return Ok(call(
                    LABEL_OF_OPTION,
                    vec![Expr::list(ListOp::Sorted, [all])],
                    opponent,
                ));
            }
            (None, Leaves::Listed(list)) if self.measure() != Measure::Score => {
                return self.translator.nim_sum(LABEL_OF_OPTION, list, &opponent);
            }
            (None, Leaves::Listed(list)) => {
                let only = Expr::list(ListOp::Index, [list.clone(), Expr::int(0)]);
                return Ok(call(LABEL_OF_OPTION, self.translator.fields_of(&only)?, opponent));
            }
            (None, Leaves::Parts(parts)) => parts,
        };
        let labels = parts.iter().map(|part| {
            let label = call(LABEL_OF_OPTION, part.numbers.clone(), opponent.clone());
            let is_there = self.simplified(rule, at_most(Expr::int(1), part.copies.clone()));
            match part.is_single() {
                true => label,
                false => self.translator.label_of_copies(label, is_there, part.copies.clone()),
            }
        });
        let sum = labels.reduce(|a, b| Expr::op(Op::Xor, [a, b]));
        Ok(sum.unwrap_or_else(|| match self.measure() {
            Measure::Score if !self.form.program.is_scored() => {
                let mover = if self.form.partisan { opponent } else { Expr::int(0) };
                signed(self.lead_when_stuck(), &mover)
            }
            _ => Expr::int(0),
        }))
    }

    /// The mover's lead after a move.
    fn worth(&mut self, rule: &Rule, written: &WrittenRule, heap: &EachHeap) -> Fallible<Expr> {
        let label = self.label_after(rule, written, heap)?;
        let gain = written.gain.clone().unwrap_or(Expr::int(0));
        Ok(match self.form.partisan {
            true if written.gain.is_none() => signed(label, &self.player),
            true => Expr::op(Op::Add, [gain, signed(label, &self.player)]),
            false => Expr::op(Op::Sub, [gain, label]),
        })
    }

    /// In a game without points, the lead of a mover who has no move.
    fn lead_when_stuck(&self) -> Expr {
        Expr::int(if self.form.misere { 1 } else { -1 })
    }

    /// The label where play ends, by an end condition or else for want of a move.
    fn last_label(&self, victor: Option<Victor>) -> Expr {
        if self.form.program.is_scored() {
            let [first, second] = self.rules.scores.clone();
            return if first == second {
                first
            } else {
                choice(self.is_player(Player::First), first, second)
            };
        }
        let lead = match victor {
            Some(Victor::Player(player)) => minus(times(self.is_player(player), 2), Expr::int(1)),
            Some(Victor::Mover) => Expr::int(1),
            Some(Victor::Opponent) => Expr::int(-1),
            Some(Victor::Nobody) => Expr::int(0),
            None => self.lead_when_stuck(),
        };
        match (self.measure(), victor) {
            (Measure::Score, Some(Victor::Player(player))) => Expr::int(1 - 2 * player as i64),
            (Measure::Score, _) => signed(lead, &self.player),
            (_, Some(Victor::Player(player))) => self.is_player(player),
            _ => apply(Op::Max, [lead, Expr::int(0)]),
        }
    }

    /// The end conditions of whoever moves.
    fn endings(&self) -> Vec<Ending> {
        if !self.form.program.endings_read_mover {
            return self.rules.endings[0].clone();
        }
        let of_player = |(player, endings): (Player, &Vec<Ending>)| {
            let own = |Ending { condition, victor }: &Ending| Ending {
                condition: apply(Op::And, [self.is_player(player), condition.clone()]),
                victor: *victor,
            };
            endings.iter().map(own).collect::<Vec<_>>()
        };
        Player::BOTH.into_iter().zip(&self.rules.endings).flat_map(of_player).collect()
    }

    /// Works out once whom `turn` names.
    fn name_mover(&mut self) -> Fallible<String> {
        if self.rules.turn.is_none() {
            return Ok(String::new());
        }
        let mover = self.translator.number(&self.player)?;
        self.player = self.translator.quoted(Snippet::place("player", mover.kind.clone()));
        Ok(self.translator.language.declare("player", &mover, false))
    }

    /// Writes a function's body with the names and the ranges that it sets kept to itself.
    fn body(&mut self, write: impl FnOnce(&mut Self) -> Fallible<String>) -> Fallible<String> {
        let (slots, player) = (self.translator.slots.clone(), self.player.clone());
        let text = write(self);
        (self.translator.slots, self.player) = (slots, player);
        text
    }

    /// The body that works a label out from the labels of the options.
    pub(super) fn work_out(&mut self) -> Fallible<String> {
        self.body(|this| {
            let mut text = String::new();
            if !this.translator.questions.takes_positions {
                text += &this.leave_if_missing()?;
            }
            text += &this.name_mover()?;
            for Ending { condition, victor } in this.endings() {
                let result = this.returning(&this.last_label(Some(victor)))?;
                text += &this.guarded(&condition, result)?;
            }
            Ok(text
                + &match this.measure() {
                    Measure::Grundy => this.least_missing_value()?,
                    Measure::Outcome => this.outcome()?,
                    Measure::Score => this.best_lead()?,
                })
        })
    }

    /// A table also has cells for heaps that do not exist.
    fn leave_if_missing(&mut self) -> Fallible<String> {
        let zero = self.returning(&Expr::int(0))?;
        let text = self.guarded(&not(self.form.require.clone()), zero)?;
        let heaps = self.form.existing(self.translator.meter);
        for (slot, (name, kind)) in self.parameters.iter().enumerate().take(self.form.arity()) {
            if let ValueKind::Int(range) = kind
                && let existing = range.meet(heaps.get(slot))
                && !existing.is_empty()
            {
                self.translator.slots.insert(slot, Snippet::place(name, ValueKind::Int(existing)));
            }
        }
        Ok(text)
    }

    fn least_missing_value(&mut self) -> Fallible<String> {
        let language = self.translator.language;
        let seen = self.translator.empty(ValueKind::list(ValueKind::Int(Interval::point(0)), 0));
        let moves = self.each_move(&mut |this, rule, written, heap| {
            let label = this.label_after(rule, written, heap)?;
            Ok(language.push("seen", &this.translator.number(&label)?))
        })?;
        let result = language.pick("return mex(seen)", "return mex(seen)", "return mex(&seen)");
        Ok(language.declare("seen", &seen, true) + &moves + &language.statement(result))
    }

    fn outcome(&mut self) -> Fallible<String> {
        let (language, is_misere) = (self.translator.language, self.form.misere);
        let moves = self.each_move(&mut |this, rule, written, heap| {
            let (label, win) =
                (this.label_after(rule, written, heap)?, this.returning(&Expr::int(1))?);
            let text = this.guarded(&Expr::op(Op::Eq, [label, Expr::int(0)]), win)?;
            Ok(if is_misere { text + &language.statement("is_stuck = 0") } else { text })
        })?;
        if !is_misere {
            return Ok(moves + &language.statement("return 0"));
        }
        let start = language.declare("is_stuck", &self.translator.literal(&1.into()), true);
        Ok(start + &moves + &language.statement("return is_stuck"))
    }

    fn best_lead(&mut self) -> Fallible<String> {
        let (language, mut text) = (self.translator.language, String::new());
        let labels = ValueKind::Int(self.translator.questions.labels.clone());
        let best = self.translator.quoted(Snippet::place("best", labels));
        let flag = ValueKind::Int(Interval::between(0, 1));
        let is_stuck = self.translator.quoted(Snippet::place("is_stuck", flag));
        for (name, start) in [("best", 0), ("is_stuck", 1)] {
            text += &language.declare(name, &self.translator.literal(&start.into()), true);
        }
        text += &self.each_move(&mut |this, rule, written, heap| {
            let worth = this.worth(rule, written, heap)?;
            let (value, name) = (this.translator.number(&worth)?, this.translator.name("worth"));
            let worth = this.translator.quoted(Snippet::place(&name, value.kind.clone()));
            let mut text = language.declare(&name, &value, false);
            if !this.form.program.is_scored() {
                let win = this.returning(&signed(Expr::int(1), &this.player))?;
                text += &this.guarded(&Expr::op(Op::Lt, [Expr::int(0), worth.clone()]), win)?;
            }
            let is_better =
                Expr::op(Op::Or, [is_stuck.clone(), Expr::op(Op::Lt, [best.clone(), worth])]);
            let keep =
                language.statement(&format!("best = {name}")) + &language.statement("is_stuck = 0");
            Ok(text + &this.guarded(&is_better, keep)?)
        })?;
        let result = choice(is_stuck, self.last_label(None), signed(best, &self.player));
        Ok(text + &self.returning(&result)?)
    }

    /// `options` with one more parameter, which lists only those that have this value.
    pub(super) fn options_by_theorem(&mut self, law: &ClosedForm) -> Fallible<String> {
        let nim_sums = self.translator.questions.labels.rising(|label| Int::ONE.shl(label.bits()));
        let wanted = Snippet::place("wanted", ValueKind::Int(nim_sums.hull(&Interval::point(0))));
        self.parameters.push((wanted.text.clone(), wanted.kind.clone()));
        let (wanted, slots) =
            (self.translator.quoted(wanted), [(); 2].map(|()| self.translator.slot()));
        let options = self.translator.code(&law.options_with(&wanted, slots))?;
        let option = ValueKind::List(Box::new(self.fields[0].clone()), Interval::point(1));
        let kind = ValueKind::List(Box::new(option), options.kind.length());
        self.translator.questions.options_by_value = Some(kind.clone());
        Ok(self.function(
            "options",
            &kind,
            &self.translator.language.statement(&format!("return {}", options.text)),
        ))
    }

    /// The function that lists what each move leaves, or else the places and results of the winning moves.
    pub(super) fn options(&mut self) -> Fallible<String> {
        let (language, lists_winning) =
            (self.translator.language, self.translator.questions.lists_winning_moves());
        let option = ValueKind::list(heap_kind(self.fields), 1);
        let place = ValueKind::Int(Interval::point(0));
        let item = if lists_winning {
            ValueKind::Tuple(vec![place, option.clone()])
        } else {
            option.clone()
        };
        let (kind, done) = (ValueKind::list(item, 1), language.statement("return seen"));
        let body = self.body(|this| {
            let mut text = language.declare("seen", &this.translator.empty(kind.clone()), true);
            text += &this.name_mover()?;
            for ending in this.endings() {
                text += &this.guarded(&ending.condition, done.clone())?;
            }
            text += &this.each_move(&mut |this, rule, written, heap| {
                let left = match &written.result {
                    Leaves::Parts(parts) if matches!(&parts[..], [only] if only.is_single()) => {
                        written.left.clone()
                    }
                    _ => Expr::list(ListOp::Sorted, [written.left.clone()]),
                };
                let left = this.translator.code(&left)?;
                let left = this.translator.coerced(left, &option)?;
                if !lists_winning {
                    return Ok(language.push("seen", &left));
                }
                let pair = [heap.place.clone(), this.translator.quoted(left)];
                let keep = language.push("seen", &this.translator.written_out(&pair)?);
                let wins = match this.measure() {
                    Measure::Score => {
                        Expr::op(Op::Lt, [Expr::int(0), this.worth(rule, written, heap)?])
                    }
                    _ => Expr::op(Op::Eq, [this.label_after(rule, written, heap)?, Expr::int(0)]),
                };
                this.guarded(&wins, keep)
            })?;
            Ok(text + &done)
        })?;
        Ok(self.function("options", &kind, &body))
    }
}
