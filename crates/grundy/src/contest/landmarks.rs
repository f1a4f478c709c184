//! Numbers at which solutions tend to go wrong.

use fastrand::Rng;

use crate::solver::{Query, Solver, Sought};
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop};
use grundy_proof::Labelling;
use grundy_proof::Statement;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Expr, Player};
use grundy_theory::automata::Numeration;
use grundy_theory::primes::is_prime;

const MAX_BOUNDARIES: usize = 160;

pub(crate) fn uniform(low: &Int, high: &Int, random: &mut Rng) -> Int {
    let count = high - low + 1;
    let bits = (0..=count.bits() / 60 + 1)
        .fold(Int::ZERO, |bits, _| bits.shl(60) + Int::from(random.u64(..1 << 60)));
    low + bits.mod_floor(&count)
}

/// A number whose distance from `low` is as likely to have one number of digits as another.
pub(crate) fn log_uniform(low: &Int, high: &Int, random: &mut Rng) -> Int {
    let reach = Int::ONE.shl(random.u64(0..=(high - low).bits()));
    uniform(low, &(low + reach).min(high.clone()), random)
}

/// The number up to `high` with the most divisors, among those whose exponents never rise.
fn highly_composite(high: &Int) -> Int {
    fn best(number: u64, primes: &[u64], most: u32, high: u64) -> (u64, std::cmp::Reverse<u64>) {
        let multiples = (1..=most).filter_map(|exponent| {
            let multiple = number
                .checked_mul(primes.first()?.checked_pow(exponent)?)
                .filter(|&multiple| multiple <= high)?;
            let (divisors, found) = best(multiple, &primes[1..], exponent, high);
            Some((divisors * u64::from(exponent + 1), found))
        });
        multiples.fold((1, std::cmp::Reverse(number)), Ord::max)
    }
    best(1, &[2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47], 10, high.saturating_u64())
        .1
        .0
        .into()
}

/// The limits of a range, the edges of machine words, primes, perfect powers and highly composite
/// numbers, the most telling first.
pub(crate) fn edges(low: &Int, high: &Int, meter: &Meter) -> Fallible<Vec<Int>> {
    let top = high.clone().clamp(Int::from(4), Int::ONE.shl(80));
    let prime_below = |bound: &Int| {
        let mut prime = bound.clone();
        while prime > 2 && !is_prime(&prime, meter)? {
            prime = prime - 1;
        }
        Fallible::Ok(prime)
    };
    let (root, power) = (prime_below(&top.root(2))?, |degree: u32| top.root(degree).pow(degree));
    let mut edges = vec![
        high.clone(),
        prime_below(&top)?,
        root.pow(2),
        highly_composite(&top),
        Int::ONE.shl(top.bits() - 1),
        high - 1,
    ];
    edges.extend([
        Int::ONE.shl(32),
        Int::ONE.shl(31),
        power(2) - 1,
        power(2),
        low.clone(),
        low + 1,
    ]);
    edges.extend([
        &root * prime_below(&(&root - 1))?,
        prime_below(&top.shr(1))? * 2,
        highly_composite(&top.root(2)),
        root,
    ]);
    let near = [31, 32, 53, 63, 64, 16, top.bits() - 1]
        .map(|bits| Int::ONE.shl(bits))
        .into_iter()
        .chain([2, 3, 4].map(power));
    for number in near.chain([3, 10].map(|base| {
        (0..)
            .map(|exponent| Int::from(base).pow(exponent))
            .take_while(|it| *it <= top)
            .last()
            .unwrap_or_default()
    })) {
        edges.extend([&number - 1, &number + 1, number]);
    }
    edges.extend([Int::ZERO, Int::from(-1)]);
    let mut seen = std::collections::BTreeSet::new();
    edges.retain(|edge| (low..=high).contains(&edge) && seen.insert(edge.clone()));
    Ok(edges)
}

/// Both sides of each place up to `high` at which a game's law or its rules change, in ascending order.
pub(crate) fn boundaries(solver: &mut Solver, high: &Int, meter: &Meter) -> Fallible<Vec<Int>> {
    let measure = if solver.has_values() { Measure::Grundy } else { Measure::Outcome };
    let query = Query {
        sought: Sought::Proof,
        measure,
        player: Player::First,
        limit: Some(high.clone().max(Int::ZERO)),
    };
    let found = match meter.slice(40 * MILLISECOND, || solver.find_law(&query, meter)) {
        Err(stop) if matches!(*stop, Stop::Interrupted) => return Err(stop),
        found => found.ok().and_then(|(found, _)| found),
    };
    let places = |numeration: Numeration| {
        numeration.places().take_while(|place| place <= high).take(400).collect::<Vec<_>>()
    };
    let rounds = |start: &Int, period: &Int| {
        [start.clone(), start + period, start + period * 2, high - (high - start).mod_floor(period)]
    };
    let mut starts: Vec<Int> = match found.map(|found| found.statement) {
        Some(Statement::Labelling(Labelling::Sequence(sequence))) => {
            let cycles = sequence
                .periodicity()
                .into_iter()
                .flat_map(|found| rounds(&found.preperiod, &found.period));
            sequence.pieces().map(|(start, _)| start.clone()).chain(cycles).collect()
        }
        Some(Statement::LongPeriod { period, .. }) => rounds(&Int::ZERO, &period).into(),
        // The numbers that are 11 and then zeros are as special to most automata as the powers.
        Some(Statement::Labelling(labelling)) => {
            let places = places(labelling.numeration());
            places
                .iter()
                .cloned()
                .chain(places.windows(2).map(|pair| &pair[0] + &pair[1]))
                .collect()
        }
        _ => vec![],
    };
    if let Some(form) = solver.form() {
        for expr in form
            .rules
            .iter()
            .flat_map(|rule| rule.exprs())
            .chain(form.endings.iter().map(|ending| &ending.condition))
        {
            expr.any(&mut |expr: &Expr| {
                starts.extend(
                    expr.as_int().into_iter().flat_map(|constant| {
                        [constant.abs(), constant.abs() + 1, constant.abs() * 2]
                    }),
                );
                false
            });
        }
    }
    starts.retain(|start| start <= high && start.is_positive());
    starts.sort_unstable();
    starts.dedup();
    // Of very many, the first, the last and an even choice of the others.
    let count = starts.len();
    let is_kept = |&(place, _): &(usize, &Int)| {
        place < 20 || place + 20 >= count || place % count.div_ceil(MAX_BOUNDARIES - 40) == 0
    };
    let mut sides: Vec<Int> = starts
        .iter()
        .enumerate()
        .filter(is_kept)
        .flat_map(|(_, start)| [start - 1, start.clone()])
        .collect();
    sides.dedup();
    meter.check().map(|()| sides)
}
