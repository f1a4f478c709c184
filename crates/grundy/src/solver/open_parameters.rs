//! One game for all values of some parameters, whose heap has them after its own numbers.

use super::{Query, Session, Settings, Solver, Sought};
use crate::engines::has_small_table;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_proof::parameters::{Role, with_parameters_in_heap};
use grundy_proof::{Law, Proved};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Domain, ListOp, Node, Player, Program, Step, Value};

/// The smallest values often make no game: with k = 0, taking k never ends. So many may be left out.
const MOST_LEFT_OUT: i64 = 3;

/// The place of each open parameter, in ascending order, and its least value.
pub(crate) type Open = Vec<(usize, Int)>;

pub(crate) struct OpenGame {
    pub(crate) open: Open,
    session: Session,
}

/// The parameters that have neither a value nor a default, each from 0 on.
pub(crate) fn unset(program: &Program, params: &[Option<Value>]) -> Open {
    let is_unset =
        |&place: &usize| params[place].is_none() && program.library.params[place].default.is_none();
    (0..params.len()).filter(is_unset).map(|place| (place, Int::ZERO)).collect()
}

/// The same parameters, each from the least value that the judge section reads, where it names one.
pub(crate) fn as_read(program: &Program, open: &Open) -> Open {
    let fields = program.judge.iter().flat_map(|step| match step {
        Step::Read { fields, .. } => &fields[..],
        _ => &[],
    });
    let least = |place: usize| {
        let field = fields.clone().find(|field| field.target.param == Some(place))?;
        match &field.domain {
            Domain::Numbers(list) if let Node::List(ListOp::To, ends) = &list.node => {
                ends[0].as_int().cloned()
            }
            _ => None,
        }
    };
    open.iter()
        .map(|(place, known)| (*place, least(*place).unwrap_or_default().max(known.clone())))
        .collect()
}

impl OpenGame {
    /// The parameters that are not open have these values, or else their defaults.
    pub(crate) fn new(of: &Session, params: &[Option<Value>], open: Open) -> Fallible<OpenGame> {
        let role =
            |(place, value): (usize, &Option<Value>)| match open.iter().find(|it| it.0 == place) {
                Some((_, least)) => Role::Open(least.clone()),
                None => value.clone().map_or(Role::Default, Role::Given),
            };
        let roles: Vec<Role> = params.iter().enumerate().map(role).collect();
        let program = with_parameters_in_heap(&of.program, &roles)?;
        Ok(OpenGame { open, session: Session::new(&program, Settings::clone(&of.settings)) })
    }

    /// The same without the first few values, if some small heap has no label with those.
    pub(crate) fn playable(
        of: &Session,
        params: &[Option<Value>],
        open: &Open,
        meter: &Meter,
    ) -> Fallible<OpenGame> {
        for least in 0..=MOST_LEFT_OUT {
            let raised =
                open.iter().map(|(place, known)| (*place, known.clone().max(least.into())));
            let mut game = OpenGame::new(of, params, raised.collect())?;
            let solver = game.solver(meter)?;
            let splits = solver.planner().is_some_and(|planner| planner.shape.splits);
            let Some(task) = solver.task(if splits { Measure::Grundy } else { Measure::Outcome })
            else {
                break;
            };
            if (!splits || solver.has_values()) && has_small_table(&task, meter)? {
                return Ok(game);
            }
        }
        decline("no table of small heaps and parameters can be made")
    }

    pub(crate) fn solver(&mut self, meter: &Meter) -> Fallible<&mut Solver> {
        self.session.solver(&[], meter)
    }

    /// The open parameters, each with its name.
    pub(crate) fn named(&self) -> impl Iterator<Item = (&str, &Int)> {
        let fields = &self.session.program.fields;
        let names =
            fields[fields.len() - self.open.len()..].iter().map(|field| field.name.as_str());
        names.zip(self.open.iter().map(|(_, least)| least))
    }

    /// The values that it stands for, in words.
    pub(crate) fn covers(&self) -> String {
        let each: Vec<String> =
            self.named().map(|(name, least)| format!("every {name} from {least} on")).collect();
        format!("all heaps, for {}", each.join(" and "))
    }

    /// A proved law that covers every heap. It can be stopped and called again.
    pub(crate) fn prove(
        &mut self,
        measure: Measure,
        meter: &Meter,
    ) -> Fallible<Option<Proved<Law>>> {
        let query = Query { sought: Sought::Proof, measure, player: Player::First, limit: None };
        let (found, _) = self.solver(meter)?.find_law(&query, meter)?;
        match found.and_then(|it| it.finding.proved().cloned()) {
            None => meter.check().map(|()| None),
            law => Ok(law),
        }
    }
}
