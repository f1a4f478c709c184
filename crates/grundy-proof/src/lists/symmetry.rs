//! Rules that cannot see the order of a list's items, or that see only each item's class.
//!
//! Every expression is given a kind that says how it behaves when the list is permuted, or when an
//! item is replaced by another of its class. Whatever has no rule here counts as seeing both. If the
//! order is not seen, lists with the same items play alike, and only sorted ones need solving.

use std::sync::Arc;

use super::derived::length;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{plus, range_ends, written_items};
use grundy_rules::lower::{GeneralForm, Leaves, Stage};
use grundy_rules::typed::{
    Clause, Expr, Fold, ListOp, Move, Node, Op, Program, Slot, Summary, Value,
};

/// What is known of a game whose heap is one list.
pub struct Symmetry {
    /// The same game, in which every move sorts its result, if the rules cannot see the order.
    pub sorted: Option<Arc<Program>>,
    /// The rules tell items apart up to this threshold, and beyond it only by this modulus.
    classes: Option<(Int, Int)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Element {
    /// It stays as it is.
    Plain,
    /// It may be one of the list's items.
    Item,
    /// A place in the list.
    Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Fixed,
    /// It is permuted along with the heap's list.
    Aligned,
    /// It is permuted in some way.
    Loose,
}

/// A number, or a list of such elements.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    element: Element,
    order: Order,
}

const PLAIN: Kind = Kind { element: Element::Plain, order: Order::Fixed };

struct Analysis {
    variables: Vec<(Slot, Element)>,
    sees_order: bool,
    sees_items: bool,
    threshold: Int,
    modulus: Int,
}

fn concatenated(list: &Expr) -> Vec<&Expr> {
    match &list.node {
        Node::List(ListOp::Concat, both) => both.iter().flat_map(concatenated).collect(),
        _ => vec![list],
    }
}

impl Analysis {
    /// Notes that a value is used in some way that is not followed.
    fn see(&mut self, kind: Kind) -> Kind {
        self.sees_items |= kind.element == Element::Item;
        self.sees_order |= kind.element == Element::Place || kind.order != Order::Fixed;
        PLAIN
    }

    fn see_all<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Kind {
        for expr in exprs {
            let kind = self.kind(expr);
            self.see(kind);
        }
        PLAIN
    }

    /// The kind of a list whose order makes no difference to what is done with it.
    fn unordered(&mut self, list: &Expr) -> Kind {
        Kind { order: Order::Fixed, ..self.kind(list) }
    }

    fn compared(&mut self, kind: Kind, other: &Expr) -> Kind {
        match other.as_int() {
            Some(constant) if kind == (Kind { element: Element::Item, order: Order::Fixed }) => {
                self.threshold = self.threshold.clone().max(constant.clone());
                PLAIN
            }
            _ => (self.see(kind), self.see_all([other])).1,
        }
    }

    /// A list that has the elements of all these.
    fn together(&mut self, kinds: impl IntoIterator<Item = Kind>) -> Kind {
        kinds.into_iter().fold(PLAIN, |all, kind| {
            self.sees_order |= kind.element == Element::Place;
            let element = if kind.element == Element::Item { kind.element } else { all.element };
            Kind {
                element,
                order: if kind.order == Order::Fixed { all.order } else { Order::Loose },
            }
        })
    }

    /// The kind of a number that goes into a list.
    fn element(&mut self, item: &Expr) -> Kind {
        let kind = self.kind(item);
        // The elements of a list of lists are not followed.
        let is_number = matches!(item.node, Node::Var(_) | Node::List(ListOp::Index, _))
            && kind.order == Order::Fixed;
        if is_number { kind } else { self.see(kind) }
    }

    /// What a variable stands for in the loop that bound it last. Unrolled rules share their slots.
    fn variable(&self, slot: Slot) -> Element {
        self.variables.iter().rfind(|it| it.0 == slot).map_or(Element::Plain, |it| it.1)
    }

    fn is_place(&self, expr: &Expr) -> bool {
        matches!(expr.node, Node::Var(slot) if self.variable(slot) == Element::Place)
    }

    /// Takes in a loop or a filter, and says in what order its rounds come.
    fn enter(&mut self, clause: &Clause) -> Order {
        match clause {
            Clause::If(condition) => self.see_all([condition]).order,
            Clause::For(slot, list) => {
                let kind = self.kind(list);
                self.variables.push((*slot, kind.element));
                kind.order
            }
            Clause::Unpack(slots, list)
                if *list == Expr::list(ListOp::Enumerate, [Expr::var(0)]) =>
            {
                self.variables.extend(slots.iter().copied().zip([Element::Place, Element::Item]));
                Order::Aligned
            }
            Clause::Unpack(slots, list) => {
                let order = self.see_all([list]).order;
                self.variables.extend(slots.iter().map(|slot| (*slot, Element::Plain)));
                order
            }
        }
    }

    fn kind(&mut self, expr: &Expr) -> Kind {
        let number = |element| Kind { element, order: Order::Fixed };
        match &expr.node {
            Node::Var(0) => Kind { element: Element::Item, order: Order::Aligned },
            Node::Var(slot) => number(self.variable(*slot)),
            _ if range_ends(expr) == Some((Expr::int(0), plus(length(0), -1))) => {
                Kind { element: Element::Place, order: Order::Aligned }
            }
            Node::Op(Op::Eq | Op::Ne, both) if both.iter().all(|it| self.is_place(it)) => PLAIN,
            Node::Op(Op::Eq | Op::Ne | Op::Le | Op::Lt, both) => {
                let constant = usize::from(both[1].as_int().is_some());
                let kind = self.kind(&both[1 - constant]);
                self.compared(kind, &both[constant])
            }
            Node::Op(Op::Mod, both)
                if let Some(modulus) = both[1].as_int().filter(|it| it.is_positive()) =>
            {
                let kind = self.kind(&both[0]);
                if kind.element != Element::Item {
                    return self.see(kind);
                }
                self.modulus = self.modulus.lcm(modulus);
                PLAIN
            }
            Node::Comprehension(clauses, item) => {
                let orders: Vec<Order> = clauses.iter().map(|clause| self.enter(clause)).collect();
                let order = match orders[..] {
                    [only] => only,
                    _ if orders.iter().all(|order| *order == Order::Fixed) => Order::Fixed,
                    _ => Order::Loose,
                };
                Kind { order, ..self.element(item) }
            }
            Node::List(op, operands) => self.of_list_operation(op, operands, expr),
            _ => self.see_all(expr.children()),
        }
    }

    fn of_list_operation(&mut self, op: &ListOp, operands: &[Expr], expr: &Expr) -> Kind {
        use ListOp::*;
        match op {
            Fold(self::Fold::Len) => (self.kind(&operands[0]), PLAIN).1,
            Fold(_)
            | Sorted
            | Summary(
                self::Summary::Mex | self::Summary::Multiplicities | self::Summary::BitCounts,
            ) => {
                let kind = self.unordered(&operands[0]);
                self.see(kind)
            }
            Distinct => {
                let kind = self.unordered(&operands[0]);
                Kind { order: Order::Loose, ..self.see(kind) }
            }
            Count | Contains => {
                let list = usize::from(*op == Contains);
                let kind = self.unordered(&operands[list]);
                self.compared(kind, &operands[1 - list])
            }
            Literal => {
                let kinds: Vec<Kind> = operands.iter().map(|item| self.element(item)).collect();
                self.together(kinds)
            }
            Index | Replace | Remove | Slice(_) => {
                let kind = self.kind(&operands[0]);
                let ends = if *op == Replace { &operands[1..2] } else { &operands[1..] };
                if matches!(op, Slice(_))
                    || kind.order != Order::Aligned
                    || !self.is_place(&operands[1])
                {
                    self.see(Kind { element: Element::Plain, ..kind });
                    self.see_all(ends);
                }
                match op {
                    Index => Kind { order: Order::Fixed, ..kind },
                    Replace => {
                        let new = self.element(&operands[2]);
                        Kind { order: kind.order, ..self.together([kind, new]) }
                    }
                    _ => self.together([kind]),
                }
            }
            Concat => {
                let mut parts = concatenated(expr);
                // `a[:i]` and `a[i + 1:]` together are the list without one item.
                let halves = parts.iter().find_map(|part| {
                    let Node::List(Slice([false, true, false]), ends) = &part.node else {
                        return None;
                    };
                    let rest = Expr::list(
                        Slice([true, false, false]),
                        [Expr::var(0), plus(ends[1].clone(), 1)],
                    );
                    let is_half = ends[0] == Expr::var(0) && self.is_place(&ends[1]);
                    (is_half && parts.contains(&&rest)).then(|| [(*part).clone(), rest])
                });
                let mut kinds = vec![];
                if let Some(halves) = halves {
                    kinds.push(Kind { element: Element::Item, order: Order::Loose });
                    for half in halves {
                        parts
                            .iter()
                            .position(|part| **part == half)
                            .map(|place| parts.remove(place));
                    }
                }
                kinds.extend(parts.into_iter().map(|part| self.kind(part)));
                self.together(kinds)
            }
            _ => self.see_all(operands),
        }
    }
}

impl Symmetry {
    /// It declines if the rules see both the order and the items.
    pub fn of(
        program: &Arc<Program>,
        params: &[Value],
        misere: bool,
        meter: &Meter,
    ) -> Fallible<Symmetry> {
        if !program.fields.is_one_list() {
            return decline("a heap is more than one list");
        }
        let game = GeneralForm::flattened(program, params, misere, meter)?;
        let mut analysis = Analysis {
            variables: vec![],
            sees_order: false,
            sees_items: false,
            threshold: Int::from(-1),
            modulus: Int::ONE,
        };
        analysis.see_all(game.conditions());
        for rule in game.rules() {
            analysis.variables.clear();
            for clause in super::derived::clauses_of(&rule.stages) {
                analysis.enter(&clause);
            }
            analysis.see_all(&rule.gain);
            let Leaves::Listed(heaps) = &rule.result else {
                return decline("a move leaves no list");
            };
            match written_items(heaps) {
                Some(heaps) => heaps.iter().for_each(|heap| {
                    let kind = analysis.kind(heap);
                    analysis.together([kind]);
                }),
                None => _ = analysis.see_all([heaps]),
            }
            meter.tick(
                100 * rule.stages.iter().flat_map(Stage::exprs).map(Expr::size).sum::<usize>()
                    as u64,
            )?;
        }
        if analysis.sees_order && analysis.sees_items {
            return decline("the rules see the items and their order");
        }
        Ok(Symmetry {
            sorted: (!analysis.sees_order).then(|| Arc::new(with_sorted_results(program))),
            classes: (!analysis.sees_items).then_some((analysis.threshold, analysis.modulus)),
        })
    }

    /// The least list that plays like this one.
    pub fn representative(&self, list: &[Int]) -> Vec<Int> {
        let class = |item: &Int| match &self.classes {
            Some((threshold, modulus)) if item > threshold => {
                threshold + 1 + (item - threshold - 1).mod_floor(modulus)
            }
            _ => item.clone(),
        };
        let mut list: Vec<Int> = list.iter().map(class).collect();
        if self.sorted.is_some() {
            list.sort_unstable();
        }
        list
    }
}

fn with_sorted_results(program: &Program) -> Program {
    let (mut sorted, heap) = (program.clone(), program.library.slots);
    sorted.library.slots += 1;
    sorted.library.height += 2;
    for Move { result, .. } in &mut sorted.moves {
        let sort = |heap: &Expr| Expr::list(ListOp::Sorted, [heap.clone()]);
        *result = super::constants::each_heap(result, &|it| Some(sort(it))).unwrap_or_else(|| {
            Node::Comprehension(
                vec![Clause::For(heap, result.clone())],
                Box::new(sort(&Expr::var(heap))),
            )
            .into()
        });
    }
    sorted
}
