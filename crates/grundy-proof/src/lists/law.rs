//! The law of a game on lists. It may be only a guess; see [`Proved`](crate::Proved).

use super::derived::{renamed, substitute_all};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::source::Source;
use grundy_base::stop::{Fallible, Stop};
use grundy_rules::lower::{Form, inline};
use grundy_rules::syntax::{MAX_NESTING, parse_argument, parse_rules};
use grundy_rules::task::Measure;
use grundy_rules::typed::{
    Checker, Expr, Frame, Library, Machine, Player, Program, Slot, Value, with_stack,
};

/// An expression whose first slots are a heap's fields, and then the game's parameters. What is
/// checked, and what answers, is what its text says.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListFormula {
    pub text: String,
    pub expr: Expr,
    pub library: Library,
}

#[derive(Clone, Debug)]
pub struct ListLaw {
    pub measure: Measure,
    /// The Grundy value, the score, or the condition under which the player to move loses. There is
    /// one for each player if the heap does not tell who moves, and it matters.
    pub formulas: Vec<ListFormula>,
    /// It says nothing of a list that has a larger item, nor where its formula has no value.
    pub largest_item: Option<Int>,
}

impl ListFormula {
    pub fn parse(text: &str, program: &Program) -> Fallible<ListFormula> {
        let mut checker = Checker::default();
        let fields = program.fields.iter().map(|field| (&field.name, field.depth));
        for (name, depth) in
            fields.chain(program.library.params.iter().map(|it| (&it.name, it.depth)))
        {
            checker.variable_of(name, depth);
        }
        let expr =
            with_stack(MAX_NESTING, || checker.number(&parse_argument(&Source::argument(text))?))?;
        Ok(ListFormula { text: text.to_owned(), expr, library: checker.library })
    }

    /// `None` where it has no value.
    pub fn evaluate(
        &self,
        variables: impl Iterator<Item = Value>,
        meter: &Meter,
    ) -> Fallible<Option<Int>> {
        let mut frame = Frame::new(&self.library, vec![]);
        let mut machine = Machine::new(&self.library, &mut frame, meter);
        variables.enumerate().for_each(|(slot, value)| machine.set(slot, value));
        match machine.int(&self.expr) {
            Err(stop) if matches!(*stop, Stop::Fault(_)) => Ok(None),
            value => value.map(Some),
        }
    }

    /// The normal form of a formula of one list, for the list in this slot. Its own variables take the
    /// slots from `slots` on.
    pub fn applied_to(
        &self,
        list: Slot,
        params: &[Value],
        slots: &mut usize,
        meter: &Meter,
    ) -> Fallible<Expr> {
        let reads = |slot: &usize| self.expr.free_slots().contains(slot);
        let values: Vec<_> = (1..)
            .zip(params)
            .filter(|it| reads(&it.0))
            .map(|(slot, it)| (slot, Expr::constant(it.clone())))
            .collect();
        let (expr, count) = inline::normal_form(
            &substitute_all(&self.expr, &values),
            &self.library,
            1,
            vec![],
            meter,
        )?;
        let first = std::mem::replace(slots, *slots + count);
        Ok(renamed(&expr, &|slot| if slot == 0 { list } else { first + slot }))
    }

    /// Its normal form in one game, and the slots that it needs.
    pub(super) fn lowered(&self, form: &Form, meter: &Meter) -> Fallible<(Expr, usize)> {
        let variables = form.arity() + form.params.len();
        let (expr, slots) =
            inline::normal_form(&self.expr, &self.library, variables, vec![], meter)?;
        let value =
            |(slot, value): (usize, &Option<Value>)| Some((slot, Expr::constant(value.clone()?)));
        let params: Vec<_> = (form.arity()..).zip(&form.params).filter_map(value).collect();
        // Its own variables must not capture those of a move that is put into it.
        let own = |slot| if slot < variables { slot } else { slot + form.library.slots };
        Ok((renamed(&substitute_all(&expr, &params), &own), slots + form.library.slots))
    }
}

impl ListLaw {
    /// The label of a heap that exists, if the law covers it. A score is the first player's lead.
    pub fn label(
        &self,
        program: &Program,
        params: &[Value],
        heap: &[Int],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Option<Int>> {
        meter.tick(100 + 4 * heap.len() as u64)?;
        let fields: Vec<Value> = program.fields.values(heap).collect();
        if self
            .largest_item
            .as_ref()
            .is_some_and(|it| fields.iter().any(|field| has_item_above(field, it)))
        {
            return Ok(None);
        }
        let formula = &self.formulas[(player as usize).min(self.formulas.len() - 1)];
        let value = formula.evaluate(fields.into_iter().chain(params.iter().cloned()), meter)?;
        Ok(match self.measure {
            Measure::Grundy => value,
            Measure::Outcome => value.map(|loses| Int::from_bool(loses.is_zero())),
            Measure::Score if program.is_partisan() => value,
            Measure::Score => value.map(|lead| player.signed(lead)),
        })
    }
}

fn has_item_above(field: &Value, largest: &Int) -> bool {
    let Value::List(list) = field else { return false };
    match list.extremes() {
        Some((_, greatest)) => greatest > *largest,
        None => list
            .stored(usize::MAX)
            .is_none_or(|rows| rows.iter().any(|it| has_item_above(it, largest))),
    }
}

/// Rules whose heap is one list, `list`, and has no move.
pub(super) fn bare_list() -> Fallible<Program> {
    let source = Source::argument("heap list[]; move list if false");
    Program::check(&source, &parse_rules(&source)?)
}
