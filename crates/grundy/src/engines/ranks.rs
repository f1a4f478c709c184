//! Candidates for the rank that a proof by induction needs.

use grundy_base::budget::Meter;
use grundy_proof::Formula;
use grundy_proof::hypothesis::constant_numbers;
use grundy_rules::task::Task;
use grundy_rules::typed::Program;

/// Tuples that might fall with every move, the likeliest first.
pub(crate) fn texts(names: &[&str]) -> Vec<Vec<String>> {
    let each = |from: usize| {
        (0..names.len()).map(move |axis| names[(from + axis) % names.len()].to_owned())
    };
    let (sum, listed) = (names.join(" + "), names.join(", "));
    let mut ranks = vec![vec![sum.clone()]];
    if let [name] = names {
        // A small step up is made good by a halving, or by a longer step down.
        for (weight, modulus) in [(2, 2), (4, 2), (3, 3), (4, 4)] {
            ranks.extend((0..modulus).map(|residue| {
                vec![format!("{name} + {weight} * ({name} % {modulus} == {residue})")]
            }));
        }
        return ranks;
    }
    for from in 0..names.len() {
        ranks.extend([each(from).collect(), each(from).rev().collect()]);
        ranks.push([sum.clone()].into_iter().chain(each(from)).collect());
    }
    ranks.push(vec![format!("max({listed})"), sum.clone()]);
    ranks.push(vec![format!("min({listed})"), sum.clone()]);
    ranks.push(vec![sum.clone(), format!("max({listed})")]);
    ranks.extend(
        [1, 2, 4]
            .iter()
            .flat_map(|weight| names.iter().map(move |name| format!("{weight} * {name}")))
            .map(|more| vec![format!("{sum} + {more}")]),
    );
    ranks
}

fn of_names<'a>(
    names: &[&str],
    program: &'a Program,
    meter: &'a Meter,
) -> impl Iterator<Item = Vec<Formula>> + use<'a> {
    let all = if names.is_empty() { vec![vec![]] } else { texts(names) };
    // A number may have taken the name of a function.
    all.into_iter().filter_map(move |texts| {
        texts.iter().map(|text| Formula::parse(text, program, &meter.unsliced()).ok()).collect()
    })
}

/// Ranks in all of a heap's numbers.
pub(crate) fn of_heap<'a>(
    program: &'a Program,
    meter: &'a Meter,
) -> impl Iterator<Item = Vec<Formula>> {
    of_names(&program.fields.names(), program, meter)
}

/// Ranks in the numbers that some move changes.
pub(crate) fn of_moving<'a>(
    task: &'a Task,
    meter: &'a Meter,
) -> impl Iterator<Item = Vec<Formula>> {
    let (program, fixed) = (&task.form.program, constant_numbers(task));
    let names = program.fields.names().into_iter().enumerate();
    let moving = names.filter(|(slot, _)| !fixed.contains(slot)).map(|(_, name)| name);
    of_names(&moving.collect::<Vec<_>>(), program, meter)
}
