//! Thermographs: where play stops when every move is taxed, and so a game's mean and temperature.

use std::sync::Arc;

use super::{Dyadic, Id, LEFT, RIGHT, Side, Values, sign};
use crate::memo::{deeper, remember};
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;

/// Where play stops when every move costs a tax, for each tax from 0 up.
///
/// Each wall is a list of corners `(tax, stop)`, joined by straight lines. It starts at tax 0 and
/// ends where the walls meet. From there a mast rises at the mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thermograph {
    /// What the position is worth to Left on average, among many copies.
    pub mean: Dyadic,
    /// The tax at which the walls meet. A number with denominator d has temperature -1/d.
    pub temperature: Dyadic,
    /// The stops when Left starts.
    pub left: Vec<(Dyadic, Dyadic)>,
    /// The stops when Right starts.
    pub right: Vec<(Dyadic, Dyadic)>,
}

/// From some tax on, a score that stays level or falls as fast as the tax rises.
#[derive(Clone)]
struct WallPiece {
    from: Dyadic,
    score: Dyadic,
    falls: bool,
}

/// What a side scores by starting, counted in its own favour so that both sides' walls fall.
#[derive(Clone, Default)]
struct Wall(Vec<WallPiece>);

pub(super) struct Walls {
    sides: [Wall; 2],
    pub(super) mean: Dyadic,
    /// 0 for a number.
    pub(super) temperature: Dyadic,
}

impl Wall {
    fn push(&mut self, piece: WallPiece) {
        if self.0.last().is_none_or(|last| last.falls != piece.falls) {
            self.0.push(piece);
        }
    }

    /// The piece that holds this tax, cut to start there.
    fn at(&self, tax: &Dyadic) -> WallPiece {
        let piece = &self.0[self.0.partition_point(|piece| piece.from <= *tax) - 1];
        let score =
            if piece.falls { &piece.score - &(tax - &piece.from) } else { piece.score.clone() };
        WallPiece { from: tax.clone(), score, falls: piece.falls }
    }

    /// The stretches on which both walls are straight: their pieces, and the stretch's end.
    fn beside(&self, other: &Wall) -> Vec<(WallPiece, WallPiece, Option<Dyadic>)> {
        let mut taxes: Vec<&Dyadic> =
            self.0.iter().chain(&other.0).map(|piece| &piece.from).collect();
        taxes.sort();
        taxes.dedup();
        let ends = taxes.iter().skip(1).map(|&tax| Some(tax.clone())).chain([None]);
        taxes.iter().zip(ends).map(|(tax, end)| (self.at(tax), other.at(tax), end)).collect()
    }

    /// What a side scores by paying the tax and moving to where the opponent scores this.
    fn bought(&self) -> Wall {
        let turn = |WallPiece { from, score, falls }: &WallPiece| WallPiece {
            from: from.clone(),
            score: -&(score + from),
            falls: !falls,
        };
        Wall(self.0.iter().map(turn).collect())
    }

    fn max(&self, other: &Wall) -> Wall {
        let mut wall = Wall::default();
        for (a, b, end) in self.beside(other) {
            let (high, low) =
                if (&a.score, !a.falls) >= (&b.score, !b.falls) { (a, b) } else { (b, a) };
            let crossing = &high.from + &(&high.score - &low.score);
            let crosses = high.falls && !low.falls && end.is_none_or(|end| crossing < end);
            wall.push(high);
            if crosses {
                wall.push(WallPiece { from: crossing, ..low });
            }
        }
        wall
    }
}

impl Walls {
    /// Cuts both sides' scores off at the least tax at which starting is no longer worth anything.
    fn meeting(mut sides: [Wall; 2]) -> Walls {
        let meets = |(left, right, end): (WallPiece, WallPiece, Option<Dyadic>)| {
            let gap = &left.score + &right.score;
            let wait = match (left.falls, right.falls) {
                _ if !gap.is_positive() => Dyadic::ZERO,
                (true, true) => gap.half(),
                (false, false) => return None,
                _ => gap,
            };
            Some(&left.from + &wait).filter(|tax| end.is_none_or(|end| *tax <= end))
        };
        let temperature =
            sides[LEFT].beside(&sides[RIGHT]).into_iter().find_map(meets).unwrap_or_default();
        let mean = sides[LEFT].at(&temperature).score;
        for wall in &mut sides {
            let mast = WallPiece { falls: false, ..wall.at(&temperature) };
            wall.0.retain(|piece| piece.from < temperature);
            wall.push(mast);
        }
        Walls { sides, mean, temperature }
    }
}

impl Values {
    pub(super) fn walls(&mut self, id: Id, meter: &Meter) -> Fallible<Arc<Walls>> {
        meter.tick(30)?;
        if let Some(walls) = self.walls.get(&id) {
            return Ok(walls.clone());
        }
        let mut sides = [Wall::default(), Wall::default()];
        for side in [LEFT, RIGHT] {
            if let Some(compact) = self.as_compact(id) {
                let score = compact.number.times(&sign(side).into());
                sides[side].push(WallPiece { from: Dyadic::ZERO, score, falls: false });
                continue;
            }
            for option in self.options(id, side, meter)? {
                let wall = deeper(|| self.walls(option, meter))?.sides[1 - side].bought();
                meter.tick(300 * wall.0.len() as u64)?;
                sides[side] = if sides[side].0.is_empty() { wall } else { sides[side].max(&wall) };
            }
        }
        remember(&mut self.walls, id, Arc::new(Walls::meeting(sides)), meter)
    }

    pub fn thermograph(&mut self, id: Id, meter: &Meter) -> Fallible<Thermograph> {
        let walls = self.walls(id, meter)?;
        let corners = |side: Side| {
            let below = walls.sides[side].0.iter().filter(|piece| piece.from < walls.temperature);
            below
                .map(|piece| (piece.from.clone(), piece.score.times(&sign(side).into())))
                .chain([(walls.temperature.clone(), walls.mean.clone())])
                .collect()
        };
        Ok(Thermograph {
            mean: walls.mean.clone(),
            temperature: self
                .as_number(id)
                .map_or_else(|| walls.temperature.clone(), |number| -&number.unit()),
            left: corners(LEFT),
            right: corners(RIGHT),
        })
    }
}
