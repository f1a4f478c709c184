//! What a certificate holds of a claim that was its own induction hypothesis.

use serde::{Deserialize, Serialize};

use super::{Assertion, Example, Failure, Hypothesis};
use crate::Formula;
use crate::certificate::MAX_RANK;
use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, decline};
use grundy_base::stored::Decimal;
use grundy_rules::task::Task;
use grundy_rules::typed::Player;
use grundy_theory::automata::Numeration;

/// The fields are a stored format: add to them, and never change them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClaimProof {
    rank: Vec<String>,
    numeration: String,
    /// For each player whose moves differ, some small heaps: each one's numbers, and then its label.
    base: Vec<Vec<Vec<Decimal>>>,
}

impl Failure {
    pub(crate) fn declined<T>(&self, what: &str, task: &Task) -> Fallible<T> {
        let at = |heap| task.form.program.fields.at_heap(heap);
        decline(match self {
            Failure::Rank(heap) => format!("a move does not lower its rank, {}", at(heap)),
            Failure::Step(heap) => {
                format!("its {what} does not follow from the rules {}", at(heap))
            }
        })
    }
}

pub(crate) fn read_rank(texts: &[String], task: &Task, meter: &Meter) -> Fallible<Vec<Formula>> {
    if texts.len() > MAX_RANK {
        return decline("its rank is too long");
    }
    texts.iter().map(|text| Formula::parse(text, &task.form.program, meter)).collect()
}

impl ClaimProof {
    pub fn new(rank: Vec<String>, numeration: Numeration, examples: &[Example]) -> ClaimProof {
        let row =
            |(heap, _, label): &Example| heap.iter().chain([label]).cloned().map(Decimal).collect();
        let rows = |player: Player| examples.iter().filter(|it| it.1 == player).map(row).collect();
        let base =
            Player::BOTH.into_iter().map(rows).take_while(|it: &Vec<_>| !it.is_empty()).collect();
        ClaimProof { rank, numeration: numeration.to_string(), base }
    }

    pub fn numeration(&self) -> Fallible<Numeration> {
        Numeration::named(&self.numeration)
            .map_or_else(|| decline("its numeration is not known"), Ok)
    }

    /// Declines, with the reason, unless it shows these assertions.
    pub fn check(&self, task: &Task, assertions: &[Assertion], meter: &Meter) -> Fallible<()> {
        let mut examples = vec![];
        for (rows, player) in self.base.iter().zip(Player::BOTH) {
            for (label, heap) in rows.iter().filter_map(|row| row.split_last()) {
                examples.push((
                    heap.iter().map(|it| it.0.clone()).collect(),
                    player,
                    label.0.clone(),
                ));
            }
        }
        let hypothesis = Hypothesis::new(task, assertions, &examples, self.numeration()?, meter)?;
        let failure = hypothesis.failure(&read_rank(&self.rank, task, meter)?)?;
        failure.map_or(Ok(()), |failure| failure.declined("claim", task))
    }
}
