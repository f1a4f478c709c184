//! Sums, counts, nim-sums and other folds over huge ranges, from the laws of the heaps that they ask about.

use super::answers::{
    Answered, LabelGraph, Reach, answer, heaps_are_always_defined, no_law, questions,
};
use super::{Region, Solver, totals};
use grundy_base::budget::{Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::hypothesis::written_heap;
use grundy_proof::logic::{Logic, Rounds, folded, numerations_for};
use grundy_proof::{Labelling, Statement, VALUE};
use grundy_rules::lower::algebra::{
    Linear, join, normalise, range_ends, substitute, written_items,
};
use grundy_rules::lower::inline::{self, Faithful};
use grundy_rules::lower::{Interval, Scope, Stage};
use grundy_rules::task::Measure;
use grundy_rules::typed::{
    Clause, Constant, Expr, Fold, Machine, Node, Op, Player, Question, Slot, Value,
};
use grundy_tables::compile::evaluate_loop;
use grundy_theory::automata::{Affine, Algebra, Numeration};

/// A loop of fewer rounds is simply run. A longer one spends this much of each round's time on a law.
const LONG_LOOP: u64 = 1 << 21;
const PER_ROUND: Ticks = 3;

/// A fold of a comprehension that has no free variable.
struct Total<'a> {
    lowered: &'a Faithful,
    fold: Fold,
    clauses: &'a [Clause],
    item: &'a Expr,
    /// A box around its rounds, and about how many those are.
    scope: Scope<'a>,
    rounds: u64,
}

/// Evaluates a long loop from the game's laws, or else as machine code.
pub(crate) fn accelerate(expr: &Expr, machine: &mut Machine) -> Fallible<Option<Int>> {
    let meter = machine.meter;
    if machine.oracle.is_some()
        && let Some(lowered) =
            meter.attempt(Ticks::MAX, || inline::specialise_faithfully(expr, machine))?
        && let Some(total) = Total::of(&lowered, meter).filter(|total| total.rounds > LONG_LOOP)
        && let Some(oracle) = &mut machine.oracle
    {
        let found = meter.attempt(total.rounds.saturating_mul(PER_ROUND), || {
            oracle.total(&lowered, machine.frame)
        })?;
        if let Some(total) = found.flatten() {
            return Ok(Some(total));
        }
    }
    evaluate_loop(expr, machine)
}

/// The value of a fold. It declines unless that can be had without running its loop.
pub(super) fn total(solver: &mut Solver, lowered: &Faithful, meter: &Meter) -> Fallible<Int> {
    let Some(total) = Total::of(lowered, meter) else { return no_law() };
    match meter.attempt(Ticks::MAX, || total.by_groups(solver, meter))? {
        Some(value) => Ok(value),
        None => total.by_automata(solver, meter),
    }
}

/// The heaps of a question, the measure that answers it, and the player to move.
fn asked(ask: &Expr, solver: &Solver) -> Fallible<(Vec<Expr>, Measure, Player)> {
    let Node::Ask(question @ (Question::Wins | Question::Loses | Question::Grundy), arguments) =
        &ask.node
    else {
        return no_law();
    };
    let player = match arguments.get(1).map(|it| &it.node) {
        None => Some(Player::First),
        Some(Node::Constant(Constant(Value::Text(name)))) => {
            Player::BOTH.into_iter().find(|&it| solver.program.players[it as usize] == **name)
        }
        Some(_) => None,
    };
    let Some((heaps, player)) = written_items(&arguments[0]).zip(player) else { return no_law() };
    let measure = if *question == Question::Grundy || heaps.len() != 1 {
        Measure::Grundy
    } else {
        Measure::Outcome
    };
    if solver.program.fields.has_lists() || (measure == Measure::Grundy && !solver.has_values()) {
        return no_law();
    }
    Ok((heaps, measure, solver.side(player)))
}

/// An expression in which every question has the answer that goes with this label.
fn with_label(expr: &Expr, label: &Int) -> Expr {
    match &expr.node {
        Node::Ask(Question::Grundy, _) => Expr::int(label.clone()),
        Node::Ask(question, _) => {
            Expr::int(Int::from_bool(label.is_zero() == (*question == Question::Loses)))
        }
        _ => normalise(expr.map(|child| with_label(child, label))),
    }
}

/// Gives the scope a range for the variable of every loop. No two loops share a variable.
fn enclose_loops(expr: &Expr, scope: &mut Scope) {
    if let Node::Comprehension(clauses, _) = &expr.node {
        for clause in clauses {
            // Entering a loop also assumes that it has a round, which only its own variable may rely on.
            let mut inside = scope.clone();
            if inside.enter(&Stage::of(clause)) {
                clause.slots().iter().for_each(|&slot| scope.set(slot, inside.get(slot).clone()));
            }
        }
    }
    expr.children().for_each(|child| enclose_loops(child, scope));
}

impl<'a> Total<'a> {
    fn of(lowered: &'a Faithful, meter: &'a Meter) -> Option<Total<'a>> {
        let ((fold, clauses, item), mut scope) =
            (folded(&lowered.value)?, Scope::new(lowered.slots, meter));
        let mut rounds = 1u64;
        for clause in clauses.iter().filter(|clause| !clause.slots().is_empty()) {
            scope.enter(&Stage::of(clause));
            let range = scope.get(clause.slots()[0]).ends();
            rounds = rounds.saturating_mul(
                range.map_or(u64::MAX, |(low, high)| (high - low + 1).saturating_u64()),
            );
        }
        for expr in [&lowered.value, &lowered.asked] {
            enclose_loops(expr, &mut scope);
        }
        Some(Total { lowered, fold, clauses, item, scope, rounds })
    }

    /// The heaps of a loop over one range that asks only about its variable, plus a constant.
    fn region(&self, solver: &Solver) -> Fallible<Region> {
        let Some(Clause::For(slot, list)) = self.clauses.first() else { return no_law() };
        // The normal form may have dropped questions. The loop that still asks them has its own variable.
        let asks = match folded(&self.lowered.asked) {
            Some((_, [Clause::For(own, same), ..], _)) if range_ends(same) == range_ends(list) => {
                let asks = questions(&self.lowered.asked).into_iter();
                asks.map(|ask| substitute(&ask, *own, &Expr::var(*slot))).collect::<Vec<_>>()
            }
            _ => return no_law(),
        };
        let shift = |slot: Slot, heaps: &[Expr]| {
            let (factor, rest) =
                Linear::of(heaps.first().filter(|_| heaps.len() == 1)?).affine_in(slot)?;
            rest.as_constant().filter(|_| factor == 1).cloned()
        };
        let (mut about, mut measure) = (None, Measure::Outcome);
        for ask in &asks {
            let (heaps, needed, player) = asked(ask, solver)?;
            let this = shift(*slot, &heaps).map(|shift| (shift, player));
            if *about.get_or_insert(this.clone()) != this {
                return no_law();
            }
            measure = if needed == Measure::Grundy { needed } else { measure };
        }
        let ends = range_ends(list)
            .and_then(|(low, high)| low.as_int().cloned().zip(high.as_int().cloned()));
        match (about.flatten(), ends) {
            (Some((shift, player)), Some((low, high)))
                if solver.program.fields.is_one_number() && -&shift <= low =>
            {
                Ok(Region { low: low + &shift, high: high + shift, measure, player })
            }
            _ => no_law(),
        }
    }

    /// Where the rounds differ only in one heap's label, each label is evaluated once. That suits
    /// periods of any length, and tables.
    fn by_groups(&self, solver: &mut Solver, meter: &Meter) -> Fallible<Int> {
        let (region, filters) = (self.region(solver)?, &self.clauses[1..]);
        let is_plain =
            filters.iter().all(|it| it.slots().is_empty()) && self.lowered.defined == Expr::int(1);
        let filter = join(Op::And, &filters.iter().map(|it| it.expr().clone()).collect::<Vec<_>>())
            .unwrap_or(Expr::int(1));
        let reads_more = [&filter, self.item]
            .iter()
            .any(|it| !with_label(it, &Int::ONE).free_slots().is_empty());
        if !is_plain
            || reads_more
            || !matches!(self.fold, Fold::Sum | Fold::Len | Fold::NimSum)
            || !totals::is_in_groups(solver, &region, meter)?
        {
            return no_law();
        }
        let is_label =
            filter == Expr::int(1) && matches!(self.item.node, Node::Ask(Question::Grundy, _));
        let (mut total, mut seen) = (Int::ZERO, Int::ZERO);
        totals::each_group(solver, &region, meter, &mut |group| {
            meter.tick(1000)?;
            let [is_kept, item] =
                [&filter, self.item].map(|it| with_label(it, &group.label).as_int().cloned());
            let (count, Some((is_kept, item))) = (&group.count * &group.times, is_kept.zip(item))
            else {
                return no_law();
            };
            if group.label.is_negative() || (group.saltus > 0 && !is_label) {
                return no_law();
            }
            seen = &seen + &count;
            total = match self.fold {
                _ if is_kept.is_zero() => return Ok(()),
                Fold::Len => &total + count,
                Fold::Sum if is_label => &total + group.sum(),
                Fold::Sum => &total + count * item,
                _ if is_label => &total ^ group.nim_sum(),
                _ => &total ^ if count.is_odd() { item } else { Int::ZERO },
            };
            Ok(())
        })?;
        if seen == region.size(1) { Ok(total) } else { no_law() }
    }

    /// The law of a question, and the ranges of its heaps' numbers.
    fn law(
        &self,
        ask: &Expr,
        solver: &mut Solver,
        meter: &Meter,
    ) -> Fallible<(Answered, Vec<Interval>)> {
        let ((heaps, measure, player), Some(form)) = (asked(ask, solver)?, solver.form().cloned())
        else {
            return no_law();
        };
        let mut ranges = vec![Interval::point(0); form.arity()];
        for heap in &heaps {
            let Some(numbers) = written_heap(heap, &[], &form) else { return no_law() };
            ranges.iter_mut().zip(numbers).for_each(|(all, it)| {
                *all = all.hull(&self.scope.tight(&it)).meet(&Interval::at_least(0))
            });
        }
        let Some(corner) = ranges.iter().map(|it| it.high().cloned()).collect::<Option<Vec<Int>>>()
        else {
            return no_law();
        };
        let is_line = solver.line(&Int::ZERO, meter)?.1;
        let Some(planner) = solver.planner_mut().filter(|it| form.has_values() || !it.shape.splits)
        else {
            return no_law();
        };
        planner.survey(measure, &corner, player, self.rounds, meter)?;
        for found in planner.laws(measure) {
            let labelling = match (found.law().labellings(), found.law().statement(&corner, player))
            {
                (Some(all), _) => all[player as usize].clone(),
                (_, Some(Statement::Labelling(Labelling::Sequence(sequence))))
                    if is_line && sequence.covers(&corner[0]) =>
                {
                    Labelling::Sequence(sequence)
                }
                // Its formula gives values, even in a law of outcomes.
                (_, Some(Statement::LongPeriod { formula, .. }))
                    if found.law().task().measure == Measure::Grundy =>
                {
                    Labelling::Formula(formula)
                }
                _ => continue,
            };
            return Ok((Answered::new(ask, &[], found.law().task().clone(), labelling)?, ranges));
        }
        no_law()
    }

    /// The rounds are a set of tuples of numbers, and a total over it takes one pass for each digit.
    fn by_automata(&self, solver: &mut Solver, meter: &Meter) -> Fallible<Int> {
        let Faithful { value, defined, asked, slots } = self.lowered;
        let params: Vec<_> = solver.params().iter().cloned().map(Some).collect();
        if !heaps_are_always_defined(&solver.program, &params, meter)? {
            return no_law();
        }
        let asks = questions(&Expr::op(Op::And, [asked.clone(), value.clone()]));
        let laws =
            asks.iter().map(|ask| self.law(ask, solver, meter)).collect::<Fallible<Vec<_>>>()?;
        let mut numerations = laws
            .iter()
            .map(|(law, _)| law.labelling.numeration())
            .chain(numerations_for(value).into_iter().flatten());
        let algebra = Algebra {
            numeration: numerations
                .find(|it| *it != Numeration::BINARY)
                .unwrap_or(Numeration::BINARY),
            meter,
        };
        let graphs = laws
            .into_iter()
            .map(|(law, ranges)| LabelGraph::new(law, &ranges, algebra))
            .collect::<Fallible<Vec<_>>>()?;
        let extension =
            |logic: &mut Logic, ask: &Expr, value: &Affine| answer(&graphs, logic, ask, value);
        let mut logic = Logic {
            extension: Some(&extension),
            ..Logic::new(algebra, Scope::new(*slots, meter), *slots)
        };
        let missing = Reach {
            graphs: &graphs,
            is_bad: &|graph, logic, numbers| graph.unlabelled(logic, numbers),
        };
        if !missing.of(asked, &mut logic)?.is_empty() || logic.condition(defined)?.is_empty() {
            return decline("a round may fail");
        }
        if let Fold::Any | Fold::All = self.fold {
            return Ok(Int::from_bool(!logic.condition(value)?.is_empty()));
        }
        let Rounds { mut logic, sets, is_countable, .. } = logic.rounds(self.clauses)?;
        let item = if self.fold == Fold::Len { Expr::int(1) } else { self.item.clone() };
        let mut with_item = |item: &Expr| {
            let is_item = logic.equal(item, &Affine::track(VALUE))?;
            algebra.exists([&sets[..], &[is_item]].concat(), |_| true)
        };
        let added = with_item(&item)?;
        let taken = with_item(&normalise(Expr::op(Op::Sub, [Expr::int(0), item])))?;
        let is_natural =
            || Fallible::Ok(algebra.greatest(&taken, VALUE)?.is_none_or(|it| it.is_zero()));
        let found = match self.fold {
            Fold::Sum | Fold::Len if is_countable => {
                Some(algebra.total(&added, VALUE)?.sum - algebra.total(&taken, VALUE)?.sum)
            }
            Fold::NimSum if is_countable && is_natural()? => algebra.total(&added, VALUE)?.nim_sum,
            Fold::Max if is_natural()? => algebra.greatest(&added, VALUE)?,
            Fold::Min if is_natural()? => {
                algebra.least(&added, &[VALUE])?.and_then(|mut it| it.pop())
            }
            _ => None,
        };
        found.map_or_else(no_law, Ok)
    }
}
