//! What a saved proof holds, and how each kind is checked.

use serde::{Deserialize, Serialize};

use super::induction::{Induction, Theorem};
use super::windows::Windows;
use super::{Formula, Labelling};
use crate::methods::runs::Runs;
use crate::methods::{Finding, Method, families, octal};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_base::stored::Decimal;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::Player;
use grundy_theory::automata::{Algebra, Numeration};
use grundy_theory::periods::Sequence;

const MAX_RANK: usize = 16;

/// The variants and their fields are a stored format: add to them, and never change them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "kebab-case")]
pub(crate) enum Proof {
    /// The last heap of each stretch on which interval arithmetic shows the label to be constant.
    Runs { ends: Vec<Decimal> },
    /// The labels of each player on each value of the heap's other numbers, along one axis.
    Windows { axis: usize, extents: Vec<usize>, lanes: Vec<Sequence> },
    /// Each player's labels, and a tuple of formulas that every move lowers.
    Induction { rank: Vec<String>, laws: Vec<StoredLaw> },
    /// The rules have the shape of a family whose values are known.
    Family,
    /// A take-and-break game's values follow a period for as long as Guy and Smith's bound asks.
    GuySmith { period: Decimal, preperiod: Decimal },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum StoredLaw {
    Sequence(Sequence),
    Formula(String),
    Automaton { numeration: String, outputs: Vec<u32>, next: Vec<Vec<u32>> },
}

impl StoredLaw {
    fn of(labelling: &Labelling) -> StoredLaw {
        match labelling {
            Labelling::Sequence(sequence) => StoredLaw::Sequence(sequence.clone()),
            Labelling::Formula(formula) => StoredLaw::Formula(formula.text.clone()),
            Labelling::Automaton(automaton) => StoredLaw::Automaton {
                numeration: automaton.numeration().to_string(),
                outputs: automaton.outputs().to_vec(),
                next: automaton.rows().map(<[u32]>::to_vec).collect(),
            },
        }
    }

    fn read(&self, task: &Task, meter: &Meter) -> Fallible<Labelling> {
        match self {
            StoredLaw::Sequence(sequence) if sequence.end().is_some() => {
                decline("its sequence does not cover all heaps")
            }
            StoredLaw::Sequence(sequence) => Ok(Labelling::Sequence(sequence.clone())),
            StoredLaw::Formula(text) => {
                Formula::parse(text, &task.form.program, meter).map(Labelling::Formula)
            }
            StoredLaw::Automaton { numeration, outputs, next } => {
                let Some(numeration) = Numeration::named(numeration) else {
                    return decline("its numeration is not known");
                };
                let automaton =
                    Algebra { numeration, meter }.import(task.form.arity(), next, outputs)?;
                automaton.map(Labelling::Automaton).map_or_else(
                    || decline("its automaton is malformed, or does not ignore leading zeros"),
                    Ok,
                )
            }
        }
    }
}

impl Proof {
    pub(crate) fn of_theorem(theorem: &Theorem) -> Proof {
        Proof::Induction {
            rank: theorem.rank().texts(),
            laws: theorem.law().labellings.iter().map(StoredLaw::of).collect(),
        }
    }

    /// The name of the method that finds such proofs.
    pub(crate) fn method(&self) -> &'static str {
        match self {
            Proof::Runs { .. } => "runs",
            Proof::Windows { .. } => "period",
            Proof::Induction { .. } => "automata",
            Proof::Family => "theorem",
            Proof::GuySmith { .. } => "octal",
        }
    }

    /// What the proof shows about the heaps that differ from `heap` in their first number, or about
    /// all heaps. It declines, with the reason, if it shows nothing.
    pub(crate) fn check(
        &self,
        task: &Task,
        heap: &[Int],
        player: Player,
        meter: &Meter,
    ) -> Fallible<Finding> {
        let at = |heap: &[Int]| task.form.program.fields.at_heap(heap);
        let found = match self {
            Proof::Runs { ends } => {
                let mut runs = Runs::new(task, meter)?;
                for Decimal(end) in ends {
                    let first = runs.frontier();
                    let labels = if *end < first { None } else { runs.certify(end, meter)? };
                    let Some(labels) = labels else {
                        return decline(format!(
                            "the heaps from {} to {} are not shown to be one run",
                            first.brief(),
                            end.brief()
                        ));
                    };
                    runs.append(labels, end);
                }
                ends.last()
                    .and_then(|Decimal(end)| runs.finding(std::slice::from_ref(end), player))
                    .map(|(finding, _)| finding)
            }
            Proof::Windows { axis, extents, lanes } => {
                let mut windows = Windows::new(task, *axis, extents.clone(), meter)?;
                if let Some(size) = windows.first_failure(lanes, &Int::ZERO, meter)? {
                    return decline(format!(
                        "its labels are not shown to obey the rules at size {}",
                        size.brief()
                    ));
                }
                windows
                    .lane(heap, player)
                    .filter(|_| *axis == 0)
                    .map(|lane| Finding::Law(Labelling::Sequence(lanes[lane].clone())))
            }
            Proof::Induction { rank, laws } => {
                if rank.len() > MAX_RANK || laws.len() > Player::BOTH.len() {
                    return decline("its rank or its list of laws is too long");
                }
                let binary = Induction::new(task, Numeration::BINARY, meter)?;
                let rank = rank
                    .iter()
                    .map(|text| Formula::parse(text, &task.form.program, meter))
                    .collect::<Fallible<Vec<_>>>()?;
                let rank = binary.rank(rank, meter)?.or_else(|heap| {
                    decline(format!("a move does not lower its rank, {}", at(&heap)))
                })?;
                let laws =
                    laws.iter().map(|law| law.read(task, meter)).collect::<Fallible<Vec<_>>>()?;
                let numeration =
                    laws.first().map(Labelling::numeration).filter(|&it| it != binary.numeration());
                let game = numeration
                    .map_or(Ok(binary), |numeration| Induction::new(task, numeration, meter))?;
                let theorem = game
                    .prove(laws, &rank, meter)?
                    .or_else(|heap| decline(format!("its law breaks the rules {}", at(&heap))))?;
                Some(Finding::Law(theorem.law().labellings[player as usize].clone()))
            }
            Proof::GuySmith { period: Decimal(period), preperiod: Decimal(preperiod) } => {
                let claim = period.to_usize().zip(preperiod.to_usize());
                let (Some((period, preperiod)), Measure::Grundy) = (claim, task.measure) else {
                    return decline("its period is not one of Grundy values that a table can hold");
                };
                let Some(sequence) = octal::verify(task, period, preperiod, meter)? else {
                    return decline("the values do not follow its period");
                };
                Some(Finding::Law(Labelling::Sequence(sequence)))
            }
            Proof::Family => {
                families::start(task, meter)?.finding(heap, player).map(|(finding, _)| finding)
            }
        };
        found.map_or_else(|| decline("its proof does not cover these heaps"), Ok)
    }
}
