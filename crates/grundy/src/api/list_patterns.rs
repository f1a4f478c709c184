//! The patterns of games whose heaps hold lists.

use super::certificates::Certificate;
use super::numbers::{Int, wrapped};
use super::{Evidence, Game, Law, Pattern, Quantity, wording};
use crate::lists::Population;
use crate::solver::list_laws::{self, FoundLaw, Purpose};
use grundy_base::budget::Meter;
use grundy_base::int;
use grundy_base::stop::{Fallible, Fault, fault};
use grundy_proof::lists::ListLaw;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Frame, Heap, Machine, Player, Program, Value};
use grundy_theory::combinations::tuples;

const FIRST_LOSING: usize = 16;
/// They are sought among the lists whose length and largest item add up to at most this.
const LOOKED_AT: usize = 7;

/// The first losing heaps of a game whose heap is one list, the smallest first.
fn first_losing(
    law: &ListLaw,
    program: &Program,
    params: &[Value],
    player: Player,
    meter: &Meter,
) -> Fallible<Vec<Heap>> {
    let (mut losing, mut frame) =
        (vec![], Frame::new(&program.library, params.iter().cloned().map(Some).collect()));
    for (length, largest) in
        (0..=LOOKED_AT).flat_map(|size| (0..=size).map(move |length| (length, size - length)))
    {
        for items in tuples(vec![largest + 1; length])
            .filter(|it| it.iter().copied().max().unwrap_or(0) == largest)
        {
            let heap: Heap = items.into_iter().map(int::Int::from).collect();
            if losing.len() < FIRST_LOSING
                && program
                    .exists(&heap, &mut Machine::new(&program.library, &mut frame, meter))
                    .unwrap_or(false)
            {
                let label = law.label(program, params, &heap, player, meter)?;
                let loses = |label: int::Int| {
                    if law.measure == Measure::Score {
                        player.signed(label).is_negative()
                    } else {
                        label.is_zero()
                    }
                };
                losing.extend(label.is_some_and(loses).then_some(heap));
            }
        }
    }
    Ok(losing)
}

/// The size of the table in an automaton's formula.
fn states(law: &ListLaw, side: usize) -> Option<usize> {
    use grundy_rules::typed::{ListOp, Node, Summary};
    let mut states = None;
    law.formulas[side].expr.any(&mut |expr| {
        if let Node::List(ListOp::Summary(Summary::FinalState), operands) = &expr.node {
            states = Some(operands[1].children().count());
        }
        states.is_some()
    });
    states
}

impl Pattern {
    fn with_losing(self, heaps: &[Heap], program: &Program) -> Pattern {
        let losing = heaps
            .iter()
            .filter(|_| program.fields.is_one_list())
            .map(|heap| wrapped(heap))
            .collect();
        Pattern {
            losing,
            losing_heaps: Some(heaps.iter().map(|heap| program.fields.spell(heap)).collect()),
            ..self
        }
    }

    /// `params` is `None` if one has no value.
    pub(super) fn of_lists(
        found: &FoundLaw,
        quantity: Quantity,
        program: &Program,
        params: Option<&[Value]>,
        player: Player,
        meter: &Meter,
    ) -> Fallible<Pattern> {
        let (law, side) = (found.law(), (player as usize).min(found.law().formulas.len() - 1));
        let (mut formula, mut words) =
            (law.formulas[side].text.clone(), found.words().get(side).cloned());
        match quantity {
            Quantity::Outcomes if law.measure == Measure::Grundy => {
                (formula, words) =
                    (format!("({formula}) == 0"), words.map(|it| format!("{it} is 0")));
            }
            Quantity::Scores if player == Player::Second && !program.is_partisan() => {
                (formula, words) = (format!("-({formula})"), words.map(|it| format!("minus {it}")));
            }
            _ => {}
        }
        let conjecture = if let FoundLaw::Conjectured(known) = found { Some(known) } else { None };
        let covers = match (conjecture.map(|it| it.conjecture.population), &law.largest_item) {
            (Some(Population::Played), _) => Some(
                "the heaps that the judge section gives, and those that play leads to".to_owned(),
            ),
            (Some(Population::Given), _) => {
                Some("the heaps that the judge section gives".to_owned())
            }
            (Some(Population::Distinct), _) => {
                Some("the lists whose items are distinct".to_owned())
            }
            (Some(Population::Ascending), _) => Some("the lists whose items ascend".to_owned()),
            (_, largest) => {
                largest.as_ref().map(|it| format!("the lists whose items are at most {it}"))
            }
        };
        let is_any_heap = conjecture.is_none_or(|it| {
            matches!(it.conjecture.population, Population::Any | Population::Small(_))
        });
        let losing = match params.filter(|_| program.fields.is_one_list() && is_any_heap) {
            Some(params) => first_losing(law, program, params, player, meter)?,
            None => vec![],
        };
        let pattern = Pattern {
            description: wording::of_lists(&formula, words.as_deref(), quantity, program, player),
            law: match states(law, side) {
                Some(states) => Law::Automaton {
                    numeration: "items".to_owned(),
                    states: states.into(),
                    formula: Some(formula),
                },
                None => Law::Formula { formula },
            },
            evidence: Some(if conjecture.is_some() {
                Evidence::Conjectured
            } else {
                Evidence::Proved
            }),
            method: Some(found.method()),
            covers,
            tested_on: conjecture.map(|it| it.conjecture.tested_on.clone()),
            proved_to_length: conjecture.and_then(|it| it.proved_to_length).map(Int::from),
            ..Pattern::blank(quantity)
        };
        Ok(pattern.with_losing(&losing, program))
    }
}

impl Game {
    pub(super) fn pattern_of_lists(
        &mut self,
        quantity: Quantity,
        meter: &Meter,
    ) -> Fallible<Pattern> {
        let (program, player) = (self.session.program.clone(), self.first);
        let measure = match quantity {
            Quantity::Scores => program.demand_scores().map(|()| Measure::Score)?,
            Quantity::Outcomes if program.is_scored() => {
                return Err(Fault::new(
                    "this game is played for a score, so its law is that of the score",
                )
                .help("leave out --outcomes")
                .into());
            }
            Quantity::Outcomes => Measure::Outcome,
            Quantity::Values if self.has_values() => Measure::Grundy,
            Quantity::Values => {
                return fault("this game has no Grundy values, so ask for the law of its outcomes");
            }
        };
        let search =
            list_laws::find(&mut self.session, &self.params, measure, Purpose::Show, meter)?;
        let meter = &meter.overtime();
        let Some(found) = search.found else {
            let pattern = Pattern {
                description: format!("No law was found: {}.", search.reason),
                ..Pattern::blank(quantity)
            };
            return Ok(pattern.with_losing(&search.losing, &program));
        };
        let solver = self.session.solver(&self.params, meter).ok();
        let mut pattern = Pattern::of_lists(
            &found,
            quantity,
            &program,
            solver.as_ref().map(|it| it.params()),
            player,
            meter,
        )?;
        if pattern.losing_heaps.as_ref().is_some_and(Vec::is_empty)
            && found.law().formulas.len() == 1
            && pattern.covers.is_none()
        {
            pattern = pattern.with_losing(&search.losing, &program);
        }
        if let (FoundLaw::Proved { law, .. }, Some(solver)) = (&found, solver) {
            let saved = Certificate::new(
                solver,
                self.written.clone(),
                player,
                &pattern,
                law.proof(meter),
                law.measure,
            );
            pattern.certificate = Some(Box::new(saved));
        }
        Ok(pattern)
    }
}
