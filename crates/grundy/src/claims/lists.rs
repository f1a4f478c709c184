//! Claims in which some free names are lists.
//!
//! Assignments are tried by their size: how many items the lists have, plus the largest number. A
//! claim about one list is proved by putting proved laws in place of its questions, which leaves a
//! statement about the list's folds.

use super::{Conclusion, Investigation};
use crate::contest::landmarks::log_uniform;
use crate::lists::{precisions, tolerant};
use crate::solver::list_laws::{self, Purpose};
use crate::solver::{Query, Sought};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_proof::lists::{ListFormula, holds_on_every_list, law_of_sums};
use grundy_rules::lower::algebra::{apply, normalise, not, truth};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Expr, ListOp, Node, Op, Player, Question};
use grundy_theory::combinations::tuples;

const FIRST_SEARCH: Ticks = 30 * MILLISECOND;
const PROOF: Ticks = 12_000 * MILLISECOND;
const PROBES: Ticks = 500 * MILLISECOND;
const EACH_PROBE: Ticks = 5 * MILLISECOND;
/// What the search for a counterexample with fewer items may cost, once there is one.
const FEWER_ITEMS: Ticks = 200 * MILLISECOND;

/// A value for each list and for each number, both in alphabetical order.
#[derive(Clone, Default)]
pub(super) struct Values {
    pub(super) lists: Vec<Vec<Int>>,
    pub(super) numbers: Vec<Int>,
}

#[derive(Default)]
struct Progress {
    /// Every assignment of a smaller size has been tried.
    size: usize,
    failure: Option<Values>,
}

impl Values {
    fn count(&self) -> usize {
        self.lists.iter().map(Vec::len).sum()
    }

    /// The order of counterexamples.
    fn key(&self) -> (usize, Int, Int, Vec<Int>) {
        let all = [self.lists.concat(), self.numbers.clone()].concat();
        let (largest, sum, _) = super::key(&all);
        (self.count(), largest, sum, all)
    }

    /// Those with an item less, or with a smaller number.
    fn smaller(&self) -> Vec<Values> {
        let (mut all, lower) = (vec![], |it: &Int| [Int::ZERO, it.shr(1), it - 1]);
        for (list, place) in self
            .lists
            .iter()
            .enumerate()
            .flat_map(|(list, it)| (0..it.len()).map(move |place| (list, place)))
        {
            all.push(self.clone());
            all.last_mut().map(|it| it.lists[list].remove(place));
            for number in lower(&self.lists[list][place]) {
                all.push(self.clone());
                all.last_mut().into_iter().for_each(|it| it.lists[list][place] = number.clone());
            }
        }
        for (place, number) in
            self.numbers.iter().enumerate().flat_map(|(place, it)| lower(it).map(|it| (place, it)))
        {
            all.push(self.clone());
            all.last_mut().into_iter().for_each(|it| it.numbers[place] = number.clone());
        }
        all.retain(|it| it.key() < self.key() && !it.key().3.iter().any(Int::is_negative));
        all
    }
}

impl Investigation<'_> {
    /// Tries the assignments of one size after another, until one fails. After that it tries only
    /// those with fewer items.
    fn try_sizes(&mut self, progress: &mut Progress, meter: &Meter) -> Fallible<()> {
        let (lists, numbers, had_failed) =
            (self.lists.len(), self.variables.len(), progress.failure.is_some());
        let mut evaluator = self.evaluator(meter);
        while progress.failure.is_some() == had_failed {
            meter.tick(100)?;
            let most =
                progress.failure.as_ref().map_or(progress.size, |it| it.count().min(progress.size));
            for count in 0..=most {
                let largest = progress.size - count;
                if progress
                    .failure
                    .as_ref()
                    .is_some_and(|it| (it.count(), it.key().1) < (count, largest.into()))
                {
                    continue;
                }
                for lengths in
                    tuples(vec![count + 1; lists]).filter(|it| it.iter().sum::<usize>() == count)
                {
                    for all in tuples(vec![largest + 1; count + numbers]) {
                        meter.tick(20)?;
                        if all.iter().copied().max().unwrap_or(0) < largest {
                            continue;
                        }
                        let mut all = all.into_iter().map(Int::from);
                        let lists = lengths
                            .iter()
                            .map(|&length| all.by_ref().take(length).collect())
                            .collect();
                        let values = Values { lists, numbers: all.collect() };
                        if evaluator.fails_at(&values)?
                            && progress.failure.as_ref().is_none_or(|it| values.key() < it.key())
                        {
                            progress.failure = Some(values);
                        }
                    }
                }
            }
            progress.size += 1;
        }
        Ok(())
    }

    /// Tries long lists and large numbers, and makes a failure as small as it can.
    fn probe_lists(&mut self, progress: &mut Progress, meter: &Meter) -> Fallible<()> {
        let (lists, numbers, mut random) =
            (self.lists.len(), self.variables.len(), fastrand::Rng::with_seed(1));
        let mut evaluator = self.evaluator(meter);
        let mut fails = |values: &Values| {
            Fallible::Ok(tolerant(EACH_PROBE, meter, || evaluator.fails_at(values))? == Some(true))
        };
        while progress.failure.is_none() {
            meter.tick(2000)?;
            let (longest, most) =
                (1 << random.u32(1..7), Int::ONE.shl([1, 2, 3, 5, 10, 62][random.usize(..6)]));
            let lengths: Vec<usize> = (0..lists).map(|_| random.usize(..=longest)).collect();
            let mut draw =
                |count| (0..count).map(|_| log_uniform(&Int::ZERO, &most, &mut random)).collect();
            let values = Values {
                lists: lengths.into_iter().map(&mut draw).collect(),
                numbers: draw(numbers),
            };
            progress.failure = fails(&values)?.then_some(values);
        }
        'smaller: while let Some(failure) = &progress.failure {
            for values in failure.smaller() {
                if fails(&values)? {
                    progress.failure = Some(values);
                    continue 'smaller;
                }
            }
            break;
        }
        Ok(())
    }

    /// A proved formula for what a question asks about the claim's list.
    fn formula_for(
        &mut self,
        question: Question,
        position: &Expr,
        player: Player,
        meter: &Meter,
    ) -> Fallible<(ListFormula, Measure)> {
        let (subject, list) = (&mut self.subjects[0], Expr::var(self.lists[0].1));
        let (program, measure) = (
            subject.session.program.clone(),
            if question == Question::Grundy { Measure::Grundy } else { Measure::Outcome },
        );
        let solver = subject.session.solver(&subject.params, meter)?;
        if !program.requires.is_empty()
            || !program.is_win_or_lose()
            || (measure == Measure::Grundy && !solver.has_values())
        {
            return decline("not every list is a position that has such an answer");
        }
        if program.fields.is_one_number() && *position == list && solver.has_values() {
            let query = Query {
                measure: Measure::Grundy,
                player: Player::First,
                limit: None,
                sought: Sought::Proof,
            };
            if let Some(law) =
                solver.find_law(&query, meter)?.0.as_ref().and_then(|it| it.finding.proved())
            {
                return Ok((law_of_sums(law)?, Measure::Grundy));
            }
        } else if program.fields.is_one_list() && *position == Expr::list(ListOp::Literal, [list]) {
            let found =
                list_laws::find(subject.session, &subject.params, measure, Purpose::Prove, meter)?
                    .found;
            if let Some(list_laws::FoundLaw::Proved { law, .. }) =
                found.filter(|it| it.law().largest_item.is_none())
            {
                return Ok((
                    law.formulas[(player as usize).min(law.formulas.len() - 1)].clone(),
                    law.measure,
                ));
            }
        }
        decline("no law answers a question")
    }

    /// An expression with laws in place of its questions. It may use the slots from `slots` on.
    fn with_laws(&mut self, expr: &Expr, slots: &mut usize, meter: &Meter) -> Fallible<Expr> {
        let Node::Ask(question @ (Question::Wins | Question::Loses | Question::Grundy), arguments) =
            &expr.node
        else {
            return Ok(normalise(expr.try_map(|child| self.with_laws(child, slots, meter))?));
        };
        let player = match arguments.get(1).map(|it| &it.node) {
            None => Player::First,
            Some(Node::Constant(name)) if let grundy_rules::typed::Value::Text(name) = &name.0 => {
                self.subjects[0].session.player(name)?
            }
            _ => return decline("a question is about another game"),
        };
        let (formula, measure) = self.formula_for(*question, &arguments[0], player, meter)?;
        let subject = &mut self.subjects[0];
        let params = subject.session.solver(&subject.params, meter)?.params().to_vec();
        let answer = formula.applied_to(self.lists[0].1, &params, slots, meter)?;
        let loses =
            || if measure == Measure::Grundy { not(answer.clone()) } else { truth(answer.clone()) };
        Ok(match question {
            Question::Wins => not(loses()),
            Question::Loses => loses(),
            _ => answer,
        })
    }

    fn prove_for_lists(&mut self, meter: &Meter) -> Fallible<bool> {
        if self.lists.len() > 1 || !self.variables.is_empty() {
            return Ok(false);
        }
        let mut claim = self.implication(meter)?;
        let holds =
            self.with_laws(&apply(Op::And, [claim.defined, claim.value]), &mut claim.slots, meter)?;
        for precision in precisions([&holds].into_iter()) {
            if meter.attempt(PROOF, || {
                holds_on_every_list(&holds, self.lists[0].1, claim.slots, precision, meter)
            })? == Some(true)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the claim is proved.
    fn search_lists(&mut self, progress: &mut Progress, meter: &Meter) -> Fallible<bool> {
        meter.attempt(FIRST_SEARCH, || self.try_sizes(progress, meter))?;
        if progress.failure.is_none() {
            if meter.attempt(PROOF, || self.prove_for_lists(meter))? == Some(true) {
                return Ok(true);
            }
            meter.attempt(10 * FIRST_SEARCH, || self.try_sizes(progress, meter))?;
            meter.attempt(PROBES, || self.probe_lists(progress, meter))?;
        }
        if progress.failure.is_none() {
            self.try_sizes(progress, meter)?;
        }
        if !self.is_least(progress) {
            meter.attempt(FEWER_ITEMS, || self.try_sizes(progress, meter))?;
        }
        Ok(false)
    }

    /// With fewer items, all numbers would have to be tried, unless there are then none.
    fn is_least(&self, progress: &Progress) -> bool {
        progress.failure.as_ref().is_some_and(|failure| {
            let (count, largest, ..) = failure.key();
            (count == 0 || count + self.variables.len() == 1)
                && largest + Int::from(count) < Int::from(progress.size)
        })
    }

    pub(super) fn conclude_lists(mut self, meter: &Meter, spare: &Meter) -> Fallible<Conclusion> {
        let mut progress = Progress::default();
        let is_proved = match self.search_lists(&mut progress, meter) {
            Err(stop)
                if matches!(
                    *stop,
                    Stop::Time | Stop::Memory | Stop::Spent(_) | Stop::Unreachable(_)
                ) && self.evaluated > 0 =>
            {
                false
            }
            searched => searched?,
        };
        let (covered, is_minimal) =
            ((!is_proved).then(|| progress.size.into()), self.is_least(&progress));
        self.conclusion(progress.failure, is_minimal, covered, spare)
    }
}
