//! A table that tries every move of every heap in a plain loop, for proofs that need few labels.

use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::Walker;
use grundy_rules::task::{Measure, Tabulation, Task};
use grundy_rules::typed::{Heap, Player};
use grundy_theory::grid::Grid;
use grundy_theory::periods::MISSING;

pub(crate) struct PlainTable {
    measure: Measure,
    walker: Walker,
    grid: Grid,
    /// For each player whose moves differ.
    labels: Vec<Vec<u32>>,
}

impl PlainTable {
    /// The task's heaps must not split unless its labels are Grundy values.
    pub(crate) fn new(task: &Task, mut grid: Grid) -> PlainTable {
        grid.lengthen(Grid::MAX_CELLS / grid.strides()[grid.slowest()]);
        let labels = vec![vec![]; task.form.players().len()];
        PlainTable { measure: task.measure, walker: Walker::new(&task.form), grid, labels }
    }

    fn label(&mut self, heap: &[Int], player: Player, meter: &Meter) -> Fallible<u32> {
        let form = self.walker.form.clone();
        meter.tick(100)?;
        if self.walker.evaluate(&form.require, heap, meter)?.is_zero() {
            return Ok(MISSING);
        }
        if let Some(victor) = self.walker.victor(heap, meter)? {
            return Ok(victor.is(player).into());
        }
        let (earlier, mut reached) = (&self.labels[form.opponent(player) as usize], vec![]);
        self.walker.each(heap, player, meter, &mut |parts| {
            let mut sum = 0;
            for (part, copies) in parts {
                let cell = self.grid.cell(part.iter().map(Int::to_usize));
                let Some(label) = cell.and_then(|cell| earlier.get(cell)) else {
                    return decline("a move does not lead to an earlier heap");
                };
                sum ^= if copies.is_odd() { *label } else { 0 };
            }
            reached.push(sum);
            meter.tick(50).map(|()| true)
        })?;
        Ok(self.measure.label(&reached, form.misere))
    }
}

impl Tabulation for PlainTable {
    fn preload(&mut self, labels: &[u32], _: &Meter) -> Fallible<()> {
        self.labels.iter_mut().zip(labels).for_each(|(column, &label)| column.push(label));
        Ok(())
    }

    fn fill_to(&mut self, cells: usize, meter: &Meter) -> Fallible<()> {
        for cell in self.filled()..cells {
            let heap: Heap = self.grid.heap(cell).into_iter().map(Int::from).collect();
            let players = self.walker.form.players().iter();
            let labels: Vec<u32> =
                players.map(|&player| self.label(&heap, player, meter)).collect::<Fallible<_>>()?;
            self.preload(&labels, meter)?;
        }
        Ok(())
    }

    fn filled(&self) -> usize {
        self.labels[0].len()
    }

    fn get(&self, cell: usize, player: Player) -> u32 {
        self.labels[player as usize][cell]
    }

    fn truncate(&mut self, cells: usize) {
        self.labels.iter_mut().for_each(|column| column.truncate(cells));
    }
}
