//! Smith's generalised Grundy values, for impartial games with cycles in normal play.
//!
//! Values are handed out in stages. In stage m, a node gets m if it has options of every lower
//! value, and each option either has a lower value or has a move to m itself. A node that never gets
//! a value is infinite. Finite values hold even where part of the graph is unexplored.

use super::{Analysis, Graph, Node, Trust, lengthen, sources};
use grundy_base::budget::Meter;
use grundy_base::stop::Fallible;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smith {
    Finite(u32),
    Infinite,
}

const INFINITE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct SmithLabels {
    /// One more than the value; 0 if it is not known.
    values: Vec<u32>,
    /// How many steps into its stage a node got its value.
    steps: Vec<u32>,
    /// One more than the last stage in which a node was seen to have a move to that value.
    covered: Vec<u32>,
    /// For a node that may get this stage's value, how many options are still in the way.
    blocking: Vec<u32>,
}

impl Analysis {
    pub fn value(&self, node: Node) -> Option<Smith> {
        match *self.smith.values.get(node as usize)? {
            INFINITE => Some(Smith::Infinite),
            label => label.checked_sub(1).map(Smith::Finite),
        }
    }

    /// After a fresh evaluation: wherever the opponent raises a value, a move restores it with
    /// fewer steps. So the winner makes progress by keeping values, and then steps, least.
    pub fn steps(&self, node: Node) -> Option<u32> {
        let place = node as usize;
        (*self.firsts.get(place)? > 0 && *self.smith.covered.get(place)? == INFINITE)
            .then(|| self.smith.steps[place])
    }

    /// Finds the values that about `quota` moves from the roots decide.
    pub fn evaluate(
        &mut self,
        graph: &mut impl Graph,
        roots: &[Node],
        (quota, afresh): (usize, bool),
        meter: &Meter,
    ) -> Fallible<()> {
        let trust = if afresh { Trust::Nothing } else { Trust::Values };
        self.explore(graph, roots, (trust, quota, u32::MAX), meter)?;
        let Analysis { firsts, pending, round, smith, .. } = self;
        let SmithLabels { values, steps, covered, blocking } = smith;
        meter.reserve(16 * (graph.size() - values.len()) as u64)?;
        for array in [&mut *values, steps, covered, blocking] {
            lengthen(array, graph.size());
        }
        let ends = round.ends.iter().map(|&(node, _)| node);
        let listed = round.visited.iter().copied().filter(|&node| pending[node as usize] > 0);
        let mut candidates: Vec<Node> =
            ends.chain(listed).filter(|&node| values[node as usize] != INFINITE).collect();
        for &node in &round.visited {
            (covered[node as usize], blocking[node as usize]) = (0, 0);
        }
        // A trusted node has moves to all lower values, so it is in the way at its own stage only.
        let mut trusted = round.trusted.clone();
        trusted.sort_unstable_by_key(|&node| std::cmp::Reverse(values[node as usize]));
        for &node in &trusted {
            sources(round, firsts, node).for_each(|source| pending[source] -= 1);
        }
        for label in 1.. {
            if candidates.is_empty() {
                break;
            }
            meter.tick(10 * candidates.len() as u64)?;
            candidates.iter().for_each(|&node| blocking[node as usize] = pending[node as usize]);
            let mut level: Vec<Node> =
                candidates.iter().copied().filter(|&node| pending[node as usize] == 0).collect();
            let mut labelled = vec![];
            while let Some(node) = trusted.pop_if(|node| values[*node as usize] == label) {
                labelled.push(node);
            }
            let mut step = 0;
            while !level.is_empty() || !labelled.is_empty() {
                for source in labelled.drain(..).flat_map(|node| sources(round, firsts, node)) {
                    meter.tick(3)?;
                    if covered[source] >= label {
                        continue;
                    }
                    covered[source] = label;
                    for earlier in sources(round, firsts, source as Node) {
                        meter.tick(3)?;
                        if blocking[earlier] > 0 {
                            blocking[earlier] -= 1;
                            level.extend((blocking[earlier] == 0).then_some(earlier as Node));
                        }
                    }
                }
                labelled.extend(level.drain(..).filter(|&node| covered[node as usize] < label));
                for &node in &labelled {
                    let place = node as usize;
                    (values[place], steps[place], covered[place]) = (label, step, INFINITE);
                    sources(round, firsts, node).for_each(|source| pending[source] -= 1);
                }
                step += 1;
            }
            candidates.iter().for_each(|&node| blocking[node as usize] = 0);
            candidates.retain(|&node| covered[node as usize] == label);
        }
        if round.frontier.is_empty() {
            for &node in &round.visited {
                if values[node as usize] == 0 {
                    values[node as usize] = INFINITE;
                }
            }
        }
        Ok(())
    }
}
