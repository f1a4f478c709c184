//! Functions of a graph whose edges are given as two lists of vertices.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::{GraphOp, List, Value};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// For each vertex, the other end of each of its edges.
type Adjacency<'a> = HashMap<&'a Int, Vec<&'a Int>>;

/// The memory that one edge takes, with its share of the tables built on it.
const EDGE_BYTES: u64 = 256;

fn edges(us: &List, vs: &List, meter: &Meter) -> Fallible<Vec<(Int, Int)>> {
    let count = us.len(meter)?.min(vs.len(meter)?).saturating_u64();
    meter.reserve(count.saturating_mul(EDGE_BYTES))?;
    let edge = |place: u64| {
        meter.tick(40)?;
        Ok((us.get(&place.into(), meter)?.into_int()?, vs.get(&place.into(), meter)?.into_int()?))
    };
    (0..count).map(edge).collect()
}

fn both_ways(edges: &[(Int, Int)]) -> impl Iterator<Item = (&Int, &Int)> {
    edges.iter().flat_map(|(u, v)| [(u, v), (v, u)])
}

fn adjacency<'a>(
    arcs: impl Iterator<Item = (&'a Int, &'a Int)>,
    meter: &Meter,
) -> Fallible<Adjacency<'a>> {
    let mut adjacent = Adjacency::default();
    for (from, to) in arcs {
        meter.tick(60)?;
        adjacent.entry(from).or_default().push(to);
    }
    Ok(adjacent)
}

/// How far each vertex that can be reached is from `start`.
fn distances<'a>(
    adjacent: &Adjacency<'a>,
    start: &'a Int,
    meter: &Meter,
) -> Fallible<HashMap<&'a Int, usize>> {
    let (mut distances, mut queue) =
        (HashMap::from_iter([(start, 0)]), VecDeque::from([(start, 0)]));
    while let Some((vertex, distance)) = queue.pop_front() {
        for &next in adjacent.get(vertex).into_iter().flatten() {
            meter.tick(40)?;
            distances.entry(next).or_insert_with(|| {
                queue.push_back((next, distance + 1));
                distance + 1
            });
        }
    }
    Ok(distances)
}

/// Of the shortest paths, the one that is least as a list.
fn path(edges: &[(Int, Int)], start: &Int, end: &Int, meter: &Meter) -> Fallible<List> {
    let adjacent = adjacency(both_ways(edges), meter)?;
    let to_end = distances(&adjacent, end, meter)?;
    let onward = |vertex: &&Int| {
        let nearer = adjacent.get(vertex)?.iter().filter(|next| to_end[**next] < to_end[vertex]);
        nearer.min().copied()
    };
    let first = to_end.contains_key(start).then_some(start);
    Ok(List::of_ints(std::iter::successors(first, onward).cloned()))
}

fn is_tree(edges: &[(Int, Int)], count: &Int, meter: &Meter) -> Fallible<bool> {
    let is_vertex = |(vertex, _): (&Int, &Int)| vertex.is_positive() && vertex <= count;
    if *count != Int::from(edges.len() + 1) || !both_ways(edges).all(is_vertex) {
        return Ok(false);
    }
    Ok(distances(&adjacency(both_ways(edges), meter)?, count, meter)?.len() == edges.len() + 1)
}

/// Removes vertices that no edge enters. That removes every edge unless there is a cycle.
fn is_acyclic(edges: &[(Int, Int)], meter: &Meter) -> Fallible<bool> {
    let leaving = adjacency(edges.iter().map(|(from, to)| (from, to)), meter)?;
    let mut entering = adjacency(edges.iter().map(|(from, to)| (to, from)), meter)?;
    let mut free: Vec<&Int> =
        leaving.keys().copied().filter(|it| !entering.contains_key(it)).collect();
    while let Some(vertex) = free.pop() {
        for &next in leaving.get(vertex).into_iter().flatten() {
            meter.tick(40)?;
            // Only the number of the edges that are left matters, and not which they are.
            if entering.get_mut(next).is_some_and(|left| left.pop().is_some() && left.is_empty()) {
                free.push(next);
            }
        }
    }
    Ok(entering.values().all(Vec::is_empty))
}

impl GraphOp {
    pub(super) fn apply(self, arguments: &[Value], meter: &Meter) -> Fallible<Value> {
        let edges = edges(arguments[0].as_list()?, arguments[1].as_list()?, meter)?;
        let int = |place: usize| arguments[place].clone().into_int();
        Ok(match self {
            GraphOp::Neighbours => {
                let vertex = int(2)?;
                let leaving = both_ways(&edges).filter(|(from, _)| **from == vertex);
                let others: std::collections::BTreeSet<&Int> = leaving.map(|(_, to)| to).collect();
                Value::List(List::of_ints(others.into_iter().cloned()))
            }
            GraphOp::Path => Value::List(path(&edges, &int(2)?, &int(3)?, meter)?),
            GraphOp::IsTree => Value::Int(Int::from_bool(is_tree(&edges, &int(2)?, meter)?)),
            GraphOp::IsAcyclic => Value::Int(Int::from_bool(is_acyclic(&edges, meter)?)),
        })
    }
}
