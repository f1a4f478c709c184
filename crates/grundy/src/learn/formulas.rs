//! Learns a formula in the rule language: the condition for losing, or the Grundy value.

use foldhash::HashMap;

use super::clauses::Condition;
use super::pieces::pieces;
use super::tree::Tree;
use super::vocabulary::{Role, Term, of_pieces, terms};
use super::{Sample, constants};
use grundy_base::budget::Meter;
use grundy_base::stop::{Fallible, Stop};
use grundy_proof::{Formula, Labelling, Law};
use grundy_rules::syntax::ast::Operator;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::Player;
use grundy_theory::periods::MISSING;

const MAX_CLAUSES: usize = 7;
/// A formula that fails on the rest of the sample is learned again with those heaps, this often.
const RETRIES: usize = 2;

pub(super) fn learn(
    task: &Task,
    sample: &Sample,
    player: Player,
    meter: &Meter,
) -> Fallible<Option<Formula>> {
    let (program, labels) = (&task.form.program, sample.labels(player));
    let names: Vec<&str> = program.fields.names();
    let extents = |all: [usize; 6]| {
        sample.cells_below(all[names.len() - 1]).filter(|&cell| labels[cell] != MISSING)
    };
    let mut cells: Vec<usize> = extents([600, 36, 12, 7, 5, 4]).collect();
    let pieces =
        if task.measure == Measure::Grundy { pieces(sample, &cells, meter)? } else { vec![] };
    for _ in 0..=RETRIES {
        let examples: Vec<Vec<i64>> = cells
            .iter()
            .map(|&cell| sample.numbers(cell).map(|number| number as i64).collect())
            .collect();
        let mut terms = terms(&names, &examples, &constants(&task.form));
        terms.extend(of_pieces(&names, &examples, &pieces));
        meter.tick(8 * (terms.len() * cells.len()) as u64)?;
        let targets: Vec<i64> = cells.iter().map(|&cell| labels[cell].into()).collect();
        let all: Vec<usize> = (0..cells.len()).collect();
        let tree = match task.measure {
            Measure::Score => unreachable!("a scoring game has no task"),
            _ if cells.is_empty() => None,
            Measure::Outcome => losing(&terms, &targets, meter)?,
            Measure::Grundy => value(&terms, &targets, &all, 3, meter)?,
        };
        let formula =
            match tree.map(|tree| Formula::parse(&tree.to_string(), program, meter)).transpose() {
                // A heap's number may have taken the name of a function.
                Err(stop) if matches!(*stop, Stop::Fault(_)) => None,
                formula => formula?,
            };
        let Some(formula) = formula else { break };
        let (law, known) = (Law::new(task, vec![Labelling::Formula(formula.clone())]), cells.len());
        for cell in extents([8192, 100, 24, 11, 7, 5]) {
            meter.tick(100)?;
            if cells.len() < known + 200
                && law.label(&sample.heap(cell), Player::First) != Some(labels[cell].into())
            {
                cells.push(cell);
            }
        }
        match cells.len() - known {
            0 => return Ok(Some(formula)),
            // So many failures are no oversight.
            200.. if formula.text.len() > 80 => break,
            _ => {}
        }
    }
    Ok(None)
}

/// A formula of some numbers, which may be expressions themselves, that gives each example its target.
pub(super) fn fit(
    numbers: &[Tree],
    examples: &[Vec<i64>],
    targets: &[i64],
    measure: Measure,
    constants: &[i64],
    meter: &Meter,
) -> Fallible<Option<Tree>> {
    let names: Vec<String> = (0..numbers.len()).map(|place| place.to_string()).collect();
    let terms = terms(&names.iter().map(String::as_str).collect::<Vec<_>>(), examples, constants);
    meter.tick(8 * (terms.len() * examples.len()) as u64)?;
    let tree = match measure {
        _ if examples.is_empty() => None,
        Measure::Grundy => value(&terms, targets, &Vec::from_iter(0..examples.len()), 3, meter)?,
        _ => losing(&terms, targets, meter)?,
    };
    Ok(tree.map(|tree| tree.with_names(&|name| Some(numbers[name.parse::<usize>().ok()?].clone()))))
}

fn losing(terms: &[Term], wins: &[i64], meter: &Meter) -> Fallible<Option<Tree>> {
    let (won, lost): (Vec<usize>, Vec<usize>) =
        (0..wins.len()).partition(|&example| wins[example] != 0);
    if won.is_empty() || lost.is_empty() {
        return Ok(Some(Tree::Truth(won.is_empty())));
    }
    let direct = Condition::learn(terms, &lost, &won, MAX_CLAUSES, meter)?;
    let most = direct
        .as_ref()
        .map_or(MAX_CLAUSES, |direct| if direct.clauses() == 1 { 0 } else { direct.clauses() + 1 });
    let opposite = if most > 0 { Condition::learn(terms, &won, &lost, most, meter)? } else { None };
    Ok([direct.map(|it| it.tree(false)), opposite.map(|it| it.tree(true))]
        .into_iter()
        .flatten()
        .min_by_key(|tree| tree.to_string().len()))
}

/// A term plus a constant or an entry of a short list, or failing that, a choice between such.
fn value(
    terms: &[Term],
    targets: &[i64],
    examples: &[usize],
    choices: usize,
    meter: &Meter,
) -> Fallible<Option<Tree>> {
    let bases = || {
        [None]
            .into_iter()
            .chain(terms.iter().filter(|term| !matches!(term.role, Role::Flag(_))).map(Some))
    };
    let excess = |base: Option<&Term>, example: usize| {
        targets[example] - base.map_or(0, |base| base.values[example])
    };
    let sum = |base: Option<&Term>, amount: i64| match base {
        Some(base) => base.tree.clone().plus(amount),
        None => Tree::Number(amount),
    };
    meter.tick(4 * (terms.len() * terms.len()) as u64)?;
    if let Some(base) = bases().find(|&base| {
        examples.iter().all(|&example| excess(base, example) == excess(base, examples[0]))
    }) {
        return Ok(Some(sum(base, excess(base, examples[0]))));
    }
    // Two examples with one residue rule out most bases at once.
    let with_pair = |index: &Term| {
        let Role::Residue(modulus) = index.role else { return None };
        let (last, earlier) = examples.split_last()?;
        let is_alike = |example: &&usize| index.values[**example] == index.values[*last];
        Some((
            modulus,
            [*last, *earlier[..earlier.len() * 2 / 3].iter().rfind(is_alike).unwrap_or(last)],
        ))
    };
    let indices: Vec<_> = terms.iter().filter_map(|it| Some((it, with_pair(it)?))).collect();
    for base in
        bases().filter(|base| base.is_none_or(|base| !matches!(base.role, Role::Residue(_))))
    {
        for &(index, (modulus, [a, b])) in &indices {
            if excess(base, a) != excess(base, b) {
                continue;
            }
            meter.tick(40)?;
            let mut entries = [None; 64];
            let fits = |&example: &usize| {
                *entries[index.values[example] as usize].get_or_insert(excess(base, example))
                    == excess(base, example)
            };
            if examples.len() >= 4 * modulus as usize && examples.iter().all(fits) {
                let entries: Vec<i64> =
                    entries[..modulus as usize].iter().map(|entry| entry.unwrap_or(0)).collect();
                let entry = Tree::Index([Tree::List(entries.into()), index.tree.clone()].into());
                let base = base.map(|base| base.tree.clone());
                return Ok(Tree::join(Operator::Add, base.into_iter().chain([entry])));
            }
        }
    }
    if choices == 0 {
        return Ok(None);
    }
    let (mut counts, mut best) = (HashMap::<i64, usize>::default(), (0, None, 0));
    for base in bases() {
        meter.tick(8 * examples.len() as u64)?;
        counts.clear();
        for &example in examples {
            let count = counts.entry(excess(base, example)).or_default();
            *count += 1;
            best = if *count > best.0 { (*count, base, excess(base, example)) } else { best };
        }
    }
    let (_, base, amount) = best;
    let (usual, others): (Vec<usize>, Vec<usize>) =
        examples.iter().partition(|&&example| excess(base, example) == amount);
    if 4 * usual.len() < examples.len() {
        return Ok(None);
    }
    let Some(condition) = Condition::learn(terms, &usual, &others, 3, meter)? else {
        return Ok(None);
    };
    let otherwise = value(terms, targets, &others, choices - 1, meter)?;
    Ok(otherwise.map(|otherwise| {
        Tree::Conditional([condition.tree(false), sum(base, amount), otherwise].into())
    }))
}
