//! Random trees and acyclic graphs, in the shapes that break solutions.

use fastrand::Rng;
use foldhash::HashSet;

/// How the vertices of a tree hang together, or which edges an acyclic graph favours.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    /// Each vertex hangs from one of the few before it.
    Deep,
    Path,
    Star,
    /// Each hangs from any vertex before it, which gives a logarithmic depth.
    Shallow,
    Binary,
    /// A path with leaves along it.
    Caterpillar,
}

pub(crate) const SHAPES: [Shape; 6] =
    [Shape::Deep, Shape::Path, Shape::Star, Shape::Shallow, Shape::Binary, Shape::Caterpillar];

impl Shape {
    /// A vertex before `child`, which is not 0, among `count` that are numbered from 0.
    pub(super) fn parent(self, child: usize, count: usize, random: &mut Rng) -> usize {
        match self {
            Shape::Deep => random.usize(child.saturating_sub(3)..child),
            Shape::Path => child - 1,
            Shape::Star => 0,
            Shape::Shallow => random.usize(..child),
            Shape::Binary => (child - 1) / 2,
            Shape::Caterpillar if 2 * child <= count + 1 => child - 1,
            Shape::Caterpillar => random.usize(..count.div_ceil(2)),
        }
    }

    /// Edges from earlier vertices to later ones. The first `vertices - 1` make a tree, and an edge
    /// repeats only where there are too few pairs.
    pub(super) fn edges(self, vertices: usize, count: usize, random: &mut Rng) -> Vec<[usize; 2]> {
        let tree = (1..vertices).map(|child| [self.parent(child, vertices, random), child]);
        let mut edges: Vec<[usize; 2]> = tree.take(count).collect();
        if edges.len() == count || vertices < 2 {
            return edges;
        }
        let mut seen: HashSet<[usize; 2]> = edges.iter().copied().collect();
        if vertices * (vertices - 1) / 2 <= 4 * count {
            let pairs = (1..vertices).flat_map(|to| (0..to).map(move |from| [from, to]));
            let mut unused: Vec<[usize; 2]> = pairs.filter(|edge| !seen.contains(edge)).collect();
            random.shuffle(&mut unused);
            edges.extend(unused.into_iter().take(count - edges.len()));
            while edges.len() < count {
                edges.push(edges[random.usize(..edges.len())]);
            }
        }
        while edges.len() < count {
            let (a, b) = (random.usize(..vertices), random.usize(..vertices));
            let edge = [a.min(b), a.max(b)];
            edges.extend((a != b && seen.insert(edge)).then_some(edge));
        }
        edges
    }
}

/// How the vertices of an edge are numbered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Numbering {
    Shuffled,
    /// The first is the smaller.
    Rising,
    Falling,
}

/// The edges of a tree, or of an acyclic graph, in a random order.
pub(super) fn graph(
    shape: Shape,
    [vertices, count]: [usize; 2],
    is_tree: bool,
    numbering: Numbering,
    random: &mut Rng,
) -> Vec<[usize; 2]> {
    let mut edges = shape.edges(vertices, count, random);
    let mut names: Vec<usize> = (0..vertices).collect();
    if is_tree || numbering == Numbering::Shuffled {
        random.shuffle(&mut names);
    }
    for edge in &mut edges {
        *edge = edge.map(|vertex| names[vertex]);
        let is_reversed = match numbering {
            Numbering::Shuffled => is_tree && random.bool(),
            Numbering::Rising => edge[0] > edge[1],
            Numbering::Falling => edge[0] < edge[1],
        };
        if is_reversed {
            edge.reverse();
        }
    }
    random.shuffle(&mut edges);
    edges
}
