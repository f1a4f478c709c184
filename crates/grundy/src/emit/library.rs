//! Translates the operations on lists that a function of the program's own library carries out.

use super::Language::Rust;
use super::cost::{Work, most};
use super::lists::{MAX_LENGTH, up_to};
use super::snippet::{Snippet, ValueKind};
use super::terms::{Translator, unsupported};
use grundy_base::stop::Fallible;
use grundy_rules::lower::Interval;
use grundy_rules::typed::{Expr, Fold, GraphOp, ListOp, Summary};
use grundy_theory::combinations::partition_count;

// Calls of functions that the rule language does not have. No rule file has this many `let`s.
/// Of a sorted list and an item.
pub(super) const COUNT_IN_SORTED: usize = 1 << 30;
/// Of a list: the sums of its first 0, 1, 2 and more items. Then of those sums and a slice's ends.
pub(super) const RUNNING_SUMS: usize = COUNT_IN_SORTED + 1;
pub(super) const SUM_OF_SLICE: usize = COUNT_IN_SORTED + 2;
/// Of the two ends of some edges: the sorted pairs of neighbours. Then of those and one or two vertices.
pub(super) const ARCS: usize = COUNT_IN_SORTED + 3;
pub(super) const NEIGHBOURS: usize = COUNT_IN_SORTED + 4;
pub(super) const PATH: usize = COUNT_IN_SORTED + 5;
/// Of a list of Grundy values, how many are chosen, and a modulus or 0: the choices whose nim-sum is 0.
pub(super) const ZERO_SUMS: usize = COUNT_IN_SORTED + 6;

/// No number of up to 47 bits has more divisors.
const MOST_DIVISORS: i64 = 20_000;
/// A larger number has far more partitions than a list may hold.
const MAX_PARTITIONED: u64 = 100;

/// A list of at most this length.
fn list(item: ValueKind, most: Interval) -> ValueKind {
    ValueKind::List(Box::new(item), up_to(&most))
}

/// A bound on a number of choices. One that is astronomical is still finite, and so is seen to be too long.
fn choices(each: &Interval, times: &Interval) -> Interval {
    let all = up_to(each).pow(&up_to(&times.min(&Interval::point(128))));
    if each.ends().is_some() && times.ends().is_some() {
        up_to(&all)
    } else {
        Interval::at_least(0)
    }
}

impl Translator<'_> {
    /// Two values as values of one kind.
    fn alike(&self, pair: Vec<Snippet>) -> Fallible<(Vec<Snippet>, ValueKind)> {
        let Some(both) = pair[0].kind.join(&pair[1].kind) else {
            return unsupported("values of different kinds side by side");
        };
        Ok((pair.into_iter().map(|code| self.coerced(code, &both)).collect::<Fallible<_>>()?, both))
    }

    /// Makes a list and an item that is put into it, or sought in it, agree in kind. It gives the list's.
    fn with_item(&self, codes: &mut [Snippet]) -> Fallible<ValueKind> {
        let last = codes.len() - 1;
        let alone = ValueKind::List(Box::new(codes[last].kind.clone()), Interval::point(1));
        let Some(item) = codes[0].kind.join(&alone).map(|both| both.item()) else {
            return unsupported("a list of different kinds of value");
        };
        let all = ValueKind::List(Box::new(item.clone()), codes[0].kind.length());
        codes[0] = self.coerced(codes[0].clone(), &all)?;
        codes[last] = self.coerced(codes[last].clone(), &item)?;
        Ok(all)
    }

    fn arguments(&mut self, arguments: &[Expr]) -> Fallible<Vec<Snippet>> {
        arguments.iter().map(|argument| self.number(argument)).collect()
    }

    fn spend_on_sort(&mut self, list: &ValueKind) {
        self.spend(Work::Comparison, list.numbers() * most(&list.length()).max(2.0).log2());
    }

    /// A call of one of the functions that are named at the head of this module.
    pub(super) fn prepared_call(
        &mut self,
        function: usize,
        arguments: &[Expr],
    ) -> Fallible<Snippet> {
        let mut codes = self.arguments(arguments)?;
        let (first, last) = (codes[0].kind.clone(), codes[codes.len() - 1].kind.clone());
        let (range, length) = (first.range(), self.stored(first.length()));
        self.spend(Work::Comparison, 2.0 * most(&length).max(2.0).log2());
        let (name, kind) = match function {
            COUNT_IN_SORTED => {
                self.with_item(&mut codes)?;
                ("count_in_sorted", ValueKind::Int(up_to(&length)))
            }
            RUNNING_SUMS => {
                self.spend(Work::Item, 3.0 * most(&length));
                let sum = ValueKind::Int(range.mul(&up_to(&length)).hull(&Interval::point(0)));
                ("running_sums", list(sum, length.add(&Interval::point(1))))
            }
            // A slice's sum is within the bounds of any other sum of the list's items.
            SUM_OF_SLICE => ("sum_of_slice", ValueKind::Int(range)),
            ARCS => {
                let vertex = ValueKind::Int(range.hull(&last.range()));
                let arcs = list(list(vertex, Interval::point(2)), length.add(&length));
                self.spend_on_sort(&arcs);
                ("arcs_of", arcs)
            }
            NEIGHBOURS => ("neighbours", list(ValueKind::Int(range), length)),
            PATH => {
                self.spend_on_sort(&first);
                let vertex = ValueKind::Int(range.hull(&last.range()));
                ("path_between", list(vertex, length.add(&Interval::point(1))))
            }
            _ => {
                let (count, modulus) = (codes[1].kind.range(), last.range());
                let values = 2.0 * most(&range);
                self.spend(Work::Comparison, values * values * 2.0 * count.bits() as f64);
                let ways = match modulus.all_at_least(1) {
                    true => up_to(&modulus),
                    false => up_to(&length).pow(&up_to(&count)),
                };
                let product =
                    if modulus.all_at_least(1) { ways.mul(&ways).add(&ways) } else { ways.clone() };
                self.noted(Snippet::new("a product in count_losing", ValueKind::Int(product), 0));
                ("zero_sums", ValueKind::Int(up_to(&ways)))
            }
        };
        Ok(self.call(name, &codes.iter().collect::<Vec<_>>(), kind))
    }

    /// The function that carries a summary out, and what it gives. `second` is its last argument.
    fn summary(
        &mut self,
        summary: Summary,
        items: &ValueKind,
        second: &ValueKind,
    ) -> (&'static str, ValueKind) {
        let (range, length) = (items.range(), self.stored(items.length()));
        let (count, zero) = (ValueKind::Int(up_to(&length)), Interval::point(0));
        let run = ValueKind::Int(Interval::spanning(
            &Interval::point(1),
            &length.max(&Interval::point(1)),
        ));
        let kind = match summary {
            Summary::AlternatingSum => {
                let spread = range.hull(&zero).sub(&range.hull(&zero));
                let pairs = length.add(&Interval::point(1)).div(&Interval::point(2));
                ValueKind::Int(spread.mul(&up_to(&pairs)))
            }
            Summary::BitCounts => {
                self.spend(Work::Item, items.numbers() * range.bits() as f64);
                list(count, up_to(&range).rising(|size| size.bits().into()))
            }
            Summary::FinalState => ValueKind::Int(second.range().hull(&zero)),
            Summary::Gaps => {
                list(ValueKind::Int(range.sub(&range)), items.length().sub(&Interval::point(1)))
            }
            Summary::Index | Summary::Leading | Summary::Mex => count,
            Summary::Multiplicities => {
                self.spend_on_sort(items);
                list(run, items.length())
            }
            Summary::PrefixSums => ValueKind::List(
                Box::new(ValueKind::Int(range.mul(&up_to(&length)))),
                items.length(),
            ),
            Summary::RunLengths => list(run, items.length()),
        };
        let function = match summary {
            Summary::FinalState => "state_after",
            Summary::Index => "place_of",
            _ => summary.name(),
        };
        (function, kind)
    }

    pub(super) fn by_library(&mut self, op: &ListOp, arguments: &[Expr]) -> Fallible<Snippet> {
        let mut codes = self.arguments(arguments)?;
        let (first, second) = (codes[0].kind.clone(), codes[codes.len() - 1].kind.clone());
        let numbers = |most: Interval, length: Interval| list(ValueKind::Int(up_to(&most)), length);
        let (function, kind) = match op {
            ListOp::Compare => {
                codes = self.alike(codes)?.0;
                for code in codes.iter_mut().filter(|_| self.language == Rust) {
                    // A vector and an array can be compared only as slices.
                    if let ValueKind::List(..) = code.kind {
                        *code =
                            Snippet::place(format!("{}[..]", code.operand(0)), code.kind.clone());
                    }
                }
                ("compare", ValueKind::Int(Interval::between(-1, 1)))
            }
            ListOp::Fold(Fold::Min) => (self.language.pick("least", "min", "least"), first.item()),
            ListOp::Fold(Fold::Max) => {
                (self.language.pick("greatest", "max", "greatest"), first.item())
            }
            ListOp::Fold(Fold::Gcd) => {
                ("common_factor_of", ValueKind::Int(up_to(&first.range().abs())))
            }
            ListOp::Concat => {
                let both;
                (codes, both) = self.alike(codes)?;
                (
                    "chained",
                    ValueKind::List(Box::new(both.item()), first.length().add(&second.length())),
                )
            }
            ListOp::Repeat => ("repeated", list(first.item(), first.length().mul(&second.range()))),
            ListOp::Sorted => (self.language.pick("ascending", "sorted", "ascending"), first),
            ListOp::Distinct => ("distinct", list(first.item(), first.length())),
            ListOp::Replace => ("replaced", self.with_item(&mut codes)?),
            ListOp::Stretches => {
                self.with_item(&mut codes)?;
                ("stretches", numbers(self.stored(first.length()), first.length()))
            }
            ListOp::Remove => {
                ("removed", list(first.item(), first.length().sub(&Interval::point(1))))
            }
            ListOp::Stepped => {
                let span = first.range().hull(&codes[1].kind.range());
                ("stepped", list(ValueKind::Int(span.clone()), span.sub(&span)))
            }
            ListOp::Divisors if first.range().bits() > 47 => {
                return unsupported("the factors of such large numbers");
            }
            ListOp::PrimeFactors | ListOp::Exponents if first.range().bits() > 63 => {
                return unsupported("the factors of such large numbers");
            }
            ListOp::Exponents => {
                let bits = first.range().abs().rising(|size| size.bits().into());
                ("exponents", numbers(bits.clone(), bits))
            }
            ListOp::Divisors | ListOp::PrimeFactors => {
                let item = ValueKind::Int(Interval::spanning(
                    &Interval::point(1),
                    &first.range().abs().max(&Interval::point(1)),
                ));
                (
                    if *op == ListOp::Divisors { "divisors" } else { "prime_factors" },
                    list(
                        item,
                        if *op == ListOp::PrimeFactors {
                            first.range().abs().rising(|size| size.bits().into())
                        } else if first.range().ends().is_some() {
                            // A number has at most twice as many as its square root.
                            let by_root = first.range().abs().rising(|size| size.root(2) * 2);
                            by_root.min(&Interval::point(MOST_DIVISORS))
                        } else {
                            Interval::at_least(0)
                        },
                    ),
                )
            }
            ListOp::Digits => (
                "digits",
                numbers(
                    second.range(),
                    first.range().abs().rising(|size| (size.bits() + 1).into()),
                ),
            ),
            ListOp::Fold(Fold::Lcm) => {
                let product = up_to(&first.range().abs()).pow(&up_to(&first.length()));
                // The common multiple of all the numbers up to n is below 3^n.
                let of_all = Interval::point(3).pow(&up_to(&first.range().abs()));
                ("common_multiple_of", ValueKind::Int(up_to(&product).meet(&up_to(&of_all))))
            }
            ListOp::IsPermutation => ("is_rearranged", ValueKind::Bool),
            ListOp::Graph(GraphOp::IsTree) => ("is_tree", ValueKind::Bool),
            ListOp::Graph(GraphOp::IsAcyclic) => ("is_acyclic", ValueKind::Bool),
            ListOp::Product => {
                let grid = list(list(first.item().item(), first.item().length()), first.length());
                codes[0] = self.coerced(codes[0].clone(), &grid)?;
                let count = choices(&first.item().length(), &first.length());
                ("all_choices", list(list(first.item().item(), first.length()), count))
            }
            ListOp::Subsets => {
                let by_size = choices(&first.length(), &second.range());
                let count = by_size.meet(&choices(&Interval::point(2), &first.length()));
                ("subsets", list(list(first.item(), first.length().min(&second.range())), count))
            }
            ListOp::Partitions => {
                let count = match first.range().high() {
                    Some(high) => {
                        let total = high.saturating_u64().min(MAX_PARTITIONED) as usize;
                        Interval::point(partition_count(total, self.meter)?)
                    }
                    None => Interval::at_least(0),
                };
                ("partitions", list(numbers(first.range(), first.range()), count))
            }
            ListOp::Summary(summary) => self.summary(*summary, &first, &second),
            _ => return unsupported("this function of lists"),
        };
        match op {
            ListOp::Repeat
            | ListOp::Stepped
            | ListOp::Product
            | ListOp::Subsets
            | ListOp::Partitions => {
                self.note_length(&kind.length(), MAX_LENGTH);
            }
            ListOp::Sorted | ListOp::Distinct | ListOp::Graph(_) => {
                self.spend_on_sort(&codes[0].kind)
            }
            ListOp::Divisors => {
                self.spend(Work::Operation, 6.0 * most(&codes[0].kind.range().abs()).sqrt());
            }
            // Small numbers are looked up in a sieve, and Pollard's rho takes a fourth root's steps.
            ListOp::PrimeFactors | ListOp::Exponents => {
                let size = codes[0].kind.range().abs();
                let steps = if size.bits() <= 24 { 4.0 } else { 50.0 + most(&size).powf(0.25) };
                self.spend(Work::Operation, 10.0 * steps);
            }
            _ => {}
        }
        self.spend(Work::Item, kind.numbers().max(codes[0].kind.numbers()));
        self.tally.built_bytes = self.tally.built_bytes.max(kind.bytes(self.language));
        Ok(self.call(function, &codes.iter().collect::<Vec<_>>(), kind))
    }
}
