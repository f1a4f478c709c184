//! The engine for impartial misère positions. A subtraction game takes its genera from normal play.

use std::sync::Arc;

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_rules::lower::{Form, Parts};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Player, Value};
use grundy_theory::Outcome;
use grundy_theory::misere::{Genus, Tame};

use super::{Settings, Solver};
use crate::engines::Engine;
use crate::engines::misere::Misere;

pub(crate) struct Genera {
    pub(crate) misere: Misere,
    /// The same rules in normal play, once they are needed.
    pub(crate) twin: Option<Box<Solver>>,
    form: Arc<Form>,
    params: Vec<Value>,
    /// The twin's.
    settings: Settings,
}

impl Genera {
    pub(super) fn new(
        form: &Arc<Form>,
        params: &[Value],
        settings: &Settings,
        meter: &Meter,
    ) -> Genera {
        Genera {
            misere: Misere::new(form, &meter.unsliced()),
            twin: None,
            form: form.clone(),
            params: params.to_vec(),
            settings: Settings { misere: false, method: None, ..*settings },
        }
    }

    /// Frees the genera that have been worked out. The twin stays, as it knows whether it has guessed.
    pub(super) fn forget(&mut self, meter: &Meter) {
        self.misere = Misere::new(&self.form, &meter.unsliced());
    }

    /// The game in normal play, if it is a subtraction game as far as this heap.
    pub(super) fn twin_up_to(
        &mut self,
        largest: &[Int],
        meter: &Meter,
    ) -> Fallible<Option<&mut Solver>> {
        if !self.misere.subtracts_up_to(largest, meter)? {
            return Ok(None);
        }
        if self.twin.is_none() {
            let twin =
                Solver::with_play(&self.form.program, self.params.clone(), &self.settings, meter)?;
            self.twin = Some(Box::new(twin));
        }
        Ok(self.twin.as_deref_mut())
    }

    /// The genus of each part of a position, if the game is a subtraction game.
    pub(crate) fn nim_heaps(
        &mut self,
        parts: &Parts,
        meter: &Meter,
    ) -> Fallible<Option<Vec<Tame>>> {
        let Some((largest, _)) = parts.last() else { return Ok(None) };
        let Some(twin) = self.twin_up_to(largest, meter)? else { return Ok(None) };
        let mut genera = vec![];
        for (heap, _) in parts.iter().rev() {
            meter.tick(30)?;
            genera.push(Tame::nim(twin.label(Measure::Grundy, heap, Player::First, meter)?));
        }
        genera.reverse();
        meter.count("subtraction sum");
        Ok(Some(genera))
    }

    fn nim_position(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Option<Tame>> {
        Ok(self.nim_heaps(parts, meter)?.map(|genera| {
            let terms = genera.iter().zip(parts);
            terms.fold(Tame::default(), |sum, (tame, (_, copies))| sum.plus(tame, copies))
        }))
    }

    pub(crate) fn genus(&mut self, parts: &Parts, meter: &Meter) -> Fallible<Genus> {
        match self.nim_position(parts, meter)? {
            Some(tame) => Ok(tame.genus()),
            None => self.misere.genus(parts, meter),
        }
    }
}

impl Engine for Genera {
    fn outcome(&mut self, parts: &Parts, _: Player, meter: &Meter) -> Fallible<Outcome> {
        Ok(Outcome::of(match self.nim_position(parts, meter)? {
            Some(tame) => tame.wins(),
            None => self.misere.wins(parts, meter)?,
        }))
    }

    fn report(&self) -> String {
        match self.twin {
            Some(_) => "in a subtraction game each heap has the genus of the Nim heap with its normal value".to_owned(),
            None => self.misere.report(),
        }
    }
}
