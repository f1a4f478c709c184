//! The table that laws are learned from and tested on.

use super::digits::{Cells, Cube};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;
use grundy_proof::Law;
use grundy_rules::typed::{Heap, Player};
use grundy_theory::periods::MISSING;

/// The labels of the heaps whose numbers are all below `extent`. The first number changes fastest.
#[derive(Clone)]
pub(crate) struct Sample {
    pub(crate) arity: usize,
    pub(crate) extent: usize,
    /// For each player whose moves differ.
    pub(crate) labels: Vec<Vec<u32>>,
}

impl Sample {
    pub(super) fn labels(&self, player: Player) -> &[u32] {
        &self.labels[player as usize]
    }

    pub(super) fn cube(&self, player: Player) -> Cube<'_> {
        Cube { arity: self.arity, extent: self.extent, cells: Cells::Labels(self.labels(player)) }
    }

    pub(crate) fn numbers(&self, cell: usize) -> impl Iterator<Item = usize> {
        (0..self.arity as u32).map(move |axis| cell / self.extent.pow(axis) % self.extent)
    }

    pub(crate) fn heap(&self, cell: usize) -> Heap {
        self.numbers(cell).map(Int::from).collect()
    }

    /// The cells whose numbers are all below a smaller extent.
    pub(super) fn cells_below(&self, extent: usize) -> impl Iterator<Item = usize> {
        let extent = extent.min(self.extent);
        let place =
            move |cell: usize, axis: u32| cell / extent.pow(axis) % extent * self.extent.pow(axis);
        (0..extent.pow(self.arity as u32))
            .map(move |cell| (0..self.arity as u32).map(|axis| place(cell, axis)).sum())
    }

    /// The corner that holds about one cell in `share`.
    pub(crate) fn corner(&self, share: usize) -> Sample {
        let extent = (self.extent as f64 / (share as f64).powf(1.0 / self.arity as f64)) as usize;
        let corner =
            |labels: &Vec<u32>| self.cells_below(extent).map(|cell| labels[cell]).collect();
        Sample { arity: self.arity, extent, labels: self.labels.iter().map(corner).collect() }
    }

    /// Whether a law gives the sample's labels, on about `most` cells that are spread evenly.
    pub(crate) fn agrees(&self, law: &Law, most: usize, meter: &Meter) -> Fallible<bool> {
        for (labels, player) in self.labels.iter().zip(Player::BOTH) {
            // The golden ratio spreads the cells over every residue.
            let spread = |step: usize| {
                ((step as f64 * 0.618_033_988_749_895).fract() * labels.len() as f64) as usize
            };
            for cell in (0..most.min(labels.len()))
                .map(|step| if most < labels.len() { spread(step) } else { step })
            {
                meter.tick(100)?;
                if labels[cell] != MISSING
                    && law.label(&self.heap(cell), player) != Some(labels[cell].into())
                {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
