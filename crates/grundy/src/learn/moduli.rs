//! Learns a law whose period depends on numbers that no move changes, such as `n % (k + 1)`.
//!
//! ```text
//! find the period for each of the first few values of those numbers
//! cover them with a few sums of those numbers, such as 3 and k + 1, and learn which applies where
//! for each, learn the label from the remainder
//! ```

use super::formulas::fit;
use super::tree::Tree;
use super::{Sample, constants, periodic};
use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, Stop};
use grundy_proof::Formula;
use grundy_proof::hypothesis::constant_numbers;
use grundy_rules::syntax::ast::Operator;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::Player;
use grundy_theory::combinations::tuples;
use grundy_theory::periods::MISSING;
use num_integer::Integer;

const MAX_PIECES: usize = 5;
const MAX_FACTOR: usize = 6;
/// A period is to fit the sample several times over, so the constants stay below this share of it.
const HEADROOM: usize = 9;
/// How far the constants go where there are one, two or three.
const FARTHEST: [usize; 3] = [40, 12, 6];
/// Where several numbers move, this many lines are read along each.
const LINES: usize = 6;
const MAX_EXAMPLES: usize = 3000;

/// The game for one value of each constant.
struct Instance {
    constants: Vec<usize>,
    period: usize,
    preperiod: usize,
    saltus: usize,
}

/// A factor for each constant, and a number that is added.
#[derive(Clone, PartialEq)]
struct Period(Vec<usize>, i64);

struct Learner<'a> {
    task: &'a Task,
    sample: &'a Sample,
    labels: &'a [u32],
    fixed: Vec<usize>,
    moving: Vec<usize>,
    meter: &'a Meter,
}

impl Period {
    fn at(&self, constants: &[usize]) -> i64 {
        self.0.iter().zip(constants).map(|(factor, it)| (factor * it) as i64).sum::<i64>() + self.1
    }

    fn is_period_of(&self, instance: &Instance) -> bool {
        let length = self.at(&instance.constants);
        length > 0 && length % instance.period as i64 == 0
    }

    fn tree(&self, names: &[Tree]) -> Tree {
        let multiple = |(&factor, name): (&usize, &Tree)| match factor {
            0 => None,
            1 => Some(name.clone()),
            _ => Some(Tree::Number(factor as i64).binary(Operator::Mul, name.clone())),
        };
        let sum = Tree::join(Operator::Add, self.0.iter().zip(names).filter_map(multiple));
        sum.map_or(Tree::Number(self.1), |sum| sum.plus(self.1))
    }
}

/// The sum that is the least period of the most instances, and the simplest of those.
fn commonest_period(instances: &[&Instance]) -> Option<Period> {
    let mut best = (0, 0, None);
    for factors in tuples(vec![MAX_FACTOR + 1; instances.first()?.constants.len()]) {
        let sum = Period(factors, 0);
        let mut rests: Vec<i64> =
            instances.iter().map(|it| it.period as i64 - sum.at(&it.constants)).collect();
        rests.sort_unstable();
        let rests = rests.chunk_by(|a, b| a == b).max_by_key(|same| same.len())?;
        let simplicity = usize::MAX - sum.0.iter().sum::<usize>();
        if (rests.len(), simplicity) > (best.0, best.1) {
            best = (rests.len(), simplicity, Some(Period(sum.0, rests[0])));
        }
    }
    best.2
}

impl Learner<'_> {
    fn names(&self, axes: &[usize]) -> Vec<Tree> {
        axes.iter()
            .map(|&axis| Tree::Name(self.task.form.program.fields[axis].name.as_str().into()))
            .collect()
    }

    fn label(&self, constants: &[usize], numbers: &[usize]) -> u32 {
        let places = self.fixed.iter().zip(constants).chain(self.moving.iter().zip(numbers));
        self.labels
            [places.map(|(&axis, it)| it * self.sample.extent.pow(axis as u32)).sum::<usize>()]
    }

    /// `None` if no period shows, or if there is no such game.
    fn instance(&self, constants: Vec<usize>) -> Fallible<Option<Instance>> {
        let (mut found, mut exists) =
            (Instance { constants, period: 1, preperiod: 0, saltus: 0 }, false);
        for axis in 0..self.moving.len() {
            for mut numbers in tuples(
                (0..self.moving.len()).map(|it| if it == axis { 1 } else { LINES }).collect(),
            ) {
                let at = |size| {
                    numbers[axis] = size;
                    self.label(&found.constants, &numbers)
                };
                let line: Vec<u32> = (0..self.sample.extent).map(at).collect();
                exists |= line.iter().any(|&label| label != MISSING);
                let Some(shown) = periodic(&line, self.meter)?.and_then(|it| it.periodicity())
                else {
                    return Ok(None);
                };
                found.period = found.period.lcm(&(shown.period.saturating_u64() as usize));
                found.preperiod = found.preperiod.max(shown.preperiod.saturating_u64() as usize);
                found.saltus = found.saltus.max(shown.saltus as usize);
            }
        }
        let is_usable =
            found.period < self.sample.extent && (found.saltus == 0 || self.moving.len() == 1);
        Ok((exists && is_usable).then_some(found))
    }

    /// The label, in the instances that have this period.
    fn piece(&self, period: &Period, instances: &[&Instance]) -> Fallible<Option<Tree>> {
        let (sizes, length) = (self.names(&self.moving), period.tree(&self.names(&self.fixed)));
        let has_preperiod = instances.iter().any(|it| it.preperiod > 0);
        let rise = |it: &Instance| it.saltus as i64 * period.at(&it.constants) / it.period as i64;
        let (mut examples, mut targets) = (vec![], vec![]);
        for instance in instances {
            let length = period.at(&instance.constants);
            let reach = instance.preperiod + length as usize * (1 + usize::from(has_preperiod));
            for numbers in tuples(vec![reach.min(self.sample.extent); self.moving.len()]) {
                let (label, sizes) = (
                    self.label(&instance.constants, &numbers),
                    numbers.iter().map(|&it| it as i64),
                );
                if label != MISSING && examples.len() < MAX_EXAMPLES {
                    let constants = instance.constants.iter().map(|&it| it as i64);
                    let remainders = sizes.clone().map(|size| size % length);
                    examples.push(
                        remainders
                            .chain(constants)
                            .chain(sizes.filter(|_| has_preperiod))
                            .collect(),
                    );
                    targets.push(i64::from(label) - rise(instance) * (numbers[0] as i64 / length));
                }
            }
        }
        let divided = |operator| {
            sizes
                .iter()
                .map(|size| size.clone().binary(operator, length.clone()))
                .collect::<Vec<_>>()
        };
        let numbers = [
            divided(Operator::Mod),
            self.names(&self.fixed),
            if has_preperiod { sizes.clone() } else { vec![] },
        ];
        let within = fit(
            &numbers.concat(),
            &examples,
            &targets,
            self.task.measure,
            &constants(&self.task.form),
            self.meter,
        )?;
        // Each period adds a constant, or its own length.
        let (first, rounds) = (rise(instances[0]), divided(Operator::Div).remove(0));
        let added = match first {
            _ if instances.iter().any(|it| rise(it) != first) => {
                rounds.binary(Operator::Mul, length)
            }
            0 => return Ok(within),
            1 => rounds,
            _ => rounds.binary(Operator::Mul, Tree::Number(first)),
        };
        Ok(within
            .map(|it| if it == Tree::Number(0) { added } else { added.binary(Operator::Add, it) }))
    }

    fn pieces(&self, instances: &[&Instance], most: usize) -> Fallible<Option<Tree>> {
        let Some(period) = commonest_period(instances).filter(|_| most > 0) else {
            return Ok(None);
        };
        let is_least = |it: &&Instance| period.at(&it.constants) == it.period as i64;
        // A few small instances may happen to repeat sooner.
        let nearly_all =
            4 * instances.iter().copied().filter(is_least).count() >= 3 * instances.len();
        if nearly_all
            && instances.iter().all(|it| period.is_period_of(it))
            && let Some(tree) = self.piece(&period, instances)?
        {
            return Ok(Some(tree));
        }
        let (these, others): (Vec<&Instance>, Vec<&Instance>) =
            instances.iter().copied().partition(is_least);
        if others.is_empty() {
            return Ok(None);
        }
        let examples: Vec<Vec<i64>> =
            instances.iter().map(|it| it.constants.iter().map(|&it| it as i64).collect()).collect();
        let is_other: Vec<i64> = instances.iter().map(|it| i64::from(!is_least(it))).collect();
        let condition = fit(
            &self.names(&self.fixed),
            &examples,
            &is_other,
            Measure::Outcome,
            &constants(&self.task.form),
            self.meter,
        )?;
        let Some((condition, here)) = condition.zip(self.piece(&period, &these)?) else {
            return Ok(None);
        };
        Ok(self
            .pieces(&others, most - 1)?
            .map(|elsewhere| Tree::Conditional([condition, here, elsewhere].into())))
    }
}

/// Whether a game has numbers of both kinds, and few enough for a sample to show its periods.
pub(crate) fn has_moduli(task: &Task) -> bool {
    let (form, fixed) = (&task.form, constant_numbers(task).len());
    !form.program.fields.has_lists() && (1..form.arity()).contains(&fixed) && form.arity() <= 4
}

/// A formula for each player that fits some of the sample.
pub(crate) fn learn(task: &Task, sample: &Sample, meter: &Meter) -> Fallible<Option<Vec<Formula>>> {
    let fixed = constant_numbers(task);
    let moving: Vec<usize> = (0..sample.arity).filter(|axis| !fixed.contains(axis)).collect();
    let end = (sample.extent / HEADROOM + 1).min(FARTHEST[fixed.len() - 1]);
    let learn = |&player: &Player| {
        let (fixed, moving, labels) = (fixed.clone(), moving.clone(), sample.labels(player));
        let (learner, mut instances) =
            (Learner { task, sample, labels, fixed, moving, meter }, vec![]);
        for constants in tuples(vec![end; learner.fixed.len()]) {
            instances.extend(learner.instance(constants)?);
        }
        let instances: Vec<&Instance> = instances.iter().collect();
        let tree =
            if instances.len() < 4 { None } else { learner.pieces(&instances, MAX_PIECES)? };
        match tree.map(|tree| Formula::parse_for(&tree.to_string(), &task.form, meter)).transpose()
        {
            // A number may have taken the name of a function, or a period may be 0 somewhere.
            Err(stop) if matches!(*stop, Stop::Fault(_) | Stop::Declined(_)) => Ok(None),
            formula => formula,
        }
    };
    task.form.players().iter().map(learn).collect()
}
