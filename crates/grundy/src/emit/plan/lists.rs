//! The plan that answers a heap with lists from the solver's law for it.

use super::{Demand, ProgramPlan, Proposal, Technique};
use crate::contest::within;
use crate::emit::assemble::sentence;
use crate::lists::Population;
use crate::solver::list_laws::{self, FoundLaw, Purpose};
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_proof::lists::ListFormula;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Expr, Node, Op};

/// What finding and proving a law may take.
const MILLISECONDS: u64 = 12_000;

impl Demand<'_> {
    /// The solver is asked once. A conjecture waits in `list_law` until the exact plans have been tried.
    pub(super) fn proved_list_law(&mut self) -> Fallible<Proposal> {
        let program = &self.form.program;
        let has_laws = program.fields.has_lists()
            && !self.questions.takes_positions
            && (program.is_win_or_lose() || program.is_scored());
        if !has_laws || self.list_law.is_some() {
            return Ok(None);
        }
        let find =
            || list_laws::find(self.session, self.params, self.measure, Purpose::Judge, self.meter);
        let found = within(MILLISECONDS, self.meter, find)?.and_then(|search| search.found);
        self.list_law = Some(found.filter(|found| self.is_covered_by(found)));
        Ok(self.by_list_law(false))
    }

    fn is_covered_by(&self, found: &FoundLaw) -> bool {
        let only_given = matches!(found, FoundLaw::Conjectured(it) if it.conjecture.population == Population::Given);
        let has_items = |most: &Int| self.largest().is_some_and(|largest| largest <= *most);
        found.law().largest_item.as_ref().is_none_or(has_items)
            && !(only_given && self.questions.needs_options)
    }

    /// A formula reads the heap's fields, and then all the parameters.
    fn label_by(&self, formula: &ListFormula, measure: Measure) -> Expr {
        let label = match measure {
            Measure::Outcome => Expr::op(Op::Not, [formula.expr.clone()]),
            _ => formula.expr.clone(),
        };
        let params = (self.form.arity()..).zip(0..self.params.len());
        params
            .filter(|(slot, _)| formula.expr.mentions(*slot))
            .fold(label, |body, (slot, param)| {
                Node::Bind(slot, vec![Node::Param(param).into(), body]).into()
            })
    }

    pub(super) fn by_list_law(&mut self, may_guess: bool) -> Proposal {
        let found = self.list_law.as_ref()?.as_ref()?;
        let (law, is_conjectured) = (found.law(), matches!(found, FoundLaw::Conjectured(_)));
        let evidence = match found {
            FoundLaw::Proved { .. } => "This is proved.".to_owned(),
            FoundLaw::Conjectured(_) if !may_guess => return None,
            FoundLaw::Conjectured(it) => {
                format!(
                    "This is a conjecture, and is not proved. It was tested on {}.",
                    it.conjecture.tested_on
                )
            }
        };
        let players = self.form.program.players.iter();
        let statement = |(formula, player): (&ListFormula, &String)| {
            let mover = if law.formulas.len() > 1 {
                format!("with {player} to move, ")
            } else {
                String::new()
            };
            sentence(&match law.measure {
                Measure::Outcome => format!("{mover}the mover loses when `{}`", formula.text),
                _ => format!("{mover}it is `{}`", formula.text),
            })
        };
        let words: Vec<String> =
            law.formulas.iter().zip(players).map(statement).chain([evidence]).collect();
        let labels =
            law.formulas.iter().map(|formula| self.label_by(formula, law.measure)).collect();
        self.measure = law.measure;
        Some(ProgramPlan {
            is_conjectured,
            ..ProgramPlan::new(Technique::Closed(labels), words.join(" "))
        })
    }
}
