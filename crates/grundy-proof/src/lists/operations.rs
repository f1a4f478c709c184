//! The language's operations on lists, for the [symbolic evaluator](super::symbolic).

use super::symbolic::{Evaluator, LONGEST_ROW, Piece, Symbolic, length_of, unknown_part};
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{Linear, apply, join, minus, normalise, truth};
use grundy_rules::typed::{Expr, Fold, List, ListOp, Op, Summary, Value};

fn can_fail<T>() -> Fallible<T> {
    decline("an expression can fail")
}

fn equal(a: &Expr, b: &Expr) -> Expr {
    apply(Op::Eq, [a.clone(), b.clone()])
}

fn joined(op: Op, numbers: impl IntoIterator<Item = Expr>, neutral: i64) -> Expr {
    join(op, &numbers.into_iter().collect::<Vec<_>>()).unwrap_or(Expr::int(neutral))
}

fn words(words: Vec<i64>) -> Value {
    Value::List(words.into())
}

impl Evaluator<'_> {
    pub(super) fn list_operation(
        &mut self,
        op: &ListOp,
        operands: Vec<Symbolic>,
    ) -> Fallible<Symbolic> {
        use ListOp::*;
        use Symbolic::{Plain, Row};
        let unchanged = |operands: &[Symbolic]| {
            let operands: Vec<Expr> = operands.iter().map(Symbolic::to_expr).collect();
            Plain(normalise(Expr::list(op.clone(), operands)))
        };
        if *op == Literal {
            return Ok(Row(operands.into_iter().map(Piece::Item).collect()));
        }
        if *op != Repeat && operands.iter().all(|operand| matches!(operand, Plain(_))) {
            return Ok(unchanged(&operands));
        }
        let operand = |place: usize| operands[place].clone();
        let (mut pieces, number) =
            (operand(0).into_pieces(), |place: usize| operand(place).into_number());
        Ok(match op {
            Concat => Row([pieces, operand(1).into_pieces()].concat()),
            Repeat => match number(1)?.as_int().and_then(|times| times.to_i64()) {
                Some(times @ ..=LONGEST_ROW) => {
                    Row((0..times).flat_map(|_| pieces.clone()).collect())
                }
                _ => unchanged(&operands),
            },
            Index => {
                let index = number(1)?;
                let typical = self.typical.iter().find(|(place, _)| *place == index);
                // A typical item's place may look negative, but is not.
                if let Some((_, item)) = typical.filter(|_| pieces == self.whole) {
                    return Ok(Plain(item.clone()));
                }
                let place = self.place_of_item(&pieces, index)?;
                Row(vec![pieces.swap_remove(place)]).into_items()?.remove(0)
            }
            Replace | Remove => {
                let place = self.place_of_item(&pieces, number(1)?)?;
                pieces.splice(place..=place, operands.get(2).cloned().map(Piece::Item));
                Row(pieces)
            }
            Slice([has_start, has_stop, false]) => {
                let start = if *has_start { self.cut(&pieces, number(1)?)? } else { 0 };
                let stop = match has_stop {
                    true => self.cut(&pieces, number(operands.len() - 1)?)?,
                    false => pieces.len(),
                };
                Row(pieces[start..stop.max(start)].to_vec())
            }
            Slice(_) | Reversed => {
                let items = operand(0).into_items()?;
                let mut arguments = vec![words((0..items.len() as i64).collect())];
                for place in 1..operands.len() {
                    arguments.push(Value::Int(self.pin(&number(place)?)?));
                }
                let places = self.on_constants(op, &arguments)?;
                Row(places.into_iter().map(|it| Piece::Item(items[it as usize].clone())).collect())
            }
            Enumerate | Zip => {
                let mut lists: Vec<Vec<Symbolic>> =
                    operands.iter().cloned().map(Symbolic::into_items).collect::<Fallible<_>>()?;
                let length = lists.iter().map(Vec::len).min().unwrap_or(0);
                if *op == Enumerate {
                    lists.insert(0, (0..length).map(|place| Plain(Expr::int(place))).collect());
                }
                let tuple =
                    |at: usize| lists.iter().map(|it| Piece::Item(it[at].clone())).collect();
                Row((0..length).map(|place| Piece::Item(Row(tuple(place)))).collect())
            }
            Compare => Plain(Expr::int(self.compare(operand(0), operand(1))?)),
            Contains => {
                let (wanted, items) = (number(0)?, operand(1).into_numbers()?);
                Plain(joined(Op::Or, items.iter().map(|item| equal(item, &wanted)), 0))
            }
            Fold(self::Fold::Len) => Plain(length_of(&pieces)),
            _ => {
                let second = operands.get(1).map(Symbolic::to_expr);
                self.on_numbers(op, operand(0).into_numbers()?, second)?
            }
        })
    }

    /// The operations whose first operand is a list of numbers.
    fn on_numbers(
        &mut self,
        op: &ListOp,
        items: Vec<Expr>,
        second: Option<Expr>,
    ) -> Fallible<Symbolic> {
        let constants =
            |numbers: Vec<i64>| Symbolic::of_numbers(numbers.into_iter().map(Expr::int));
        let second = second.unwrap_or(Expr::int(0));
        Ok(Symbolic::Plain(match op {
            ListOp::Fold(Fold::Min | Fold::Max) if items.is_empty() => return can_fail(),
            ListOp::Fold(Fold::Min) => joined(Op::Min, items, 0),
            ListOp::Fold(Fold::Max) => joined(Op::Max, items, 0),
            ListOp::Fold(Fold::Sum) => joined(Op::Add, items, 0),
            ListOp::Fold(Fold::NimSum) => joined(Op::Xor, items, 0),
            ListOp::Fold(Fold::Any) => joined(Op::Or, items.into_iter().map(truth), 0),
            ListOp::Fold(Fold::All) => joined(Op::And, items.into_iter().map(truth), 1),
            ListOp::Count => joined(Op::Add, items.iter().map(|item| equal(item, &second)), 0),
            ListOp::Sorted | ListOp::Distinct => {
                let (ranks, values) = self.ranks(&items);
                let chosen = self.on_constants(op, &[words(ranks)])?.into_iter();
                return Ok(Symbolic::of_numbers(chosen.map(|rank| values[rank as usize].clone())));
            }
            ListOp::Summary(Summary::Multiplicities | Summary::RunLengths) => {
                let (ranks, _) = self.ranks(&items);
                return self.on_constants(op, &[words(ranks)]).map(constants);
            }
            ListOp::Stretches => {
                let marks = items.iter().map(|it| self.decide(equal(it, &second)).into()).collect();
                return self.on_constants(op, &[words(marks), Value::Int(1.into())]).map(constants);
            }
            ListOp::Summary(Summary::Index) => {
                Expr::int(items.iter().take_while(|it| !self.decide(equal(it, &second))).count())
            }
            ListOp::Summary(Summary::Leading) => {
                Expr::int(items.into_iter().take_while(|item| self.decide(item.clone())).count())
            }
            ListOp::Summary(Summary::Mex) => {
                let has = |n| joined(Op::Or, items.iter().map(|it| equal(it, &Expr::int(n))), 0);
                Expr::int((0..items.len()).take_while(|&n| self.decide(has(n))).count())
            }
            ListOp::Summary(Summary::AlternatingSum) => {
                items.into_iter().rfold(Expr::int(0), |rest, item| minus(item, rest))
            }
            ListOp::Summary(Summary::Gaps) => {
                let gaps = items.windows(2).map(|pair| minus(pair[1].clone(), pair[0].clone()));
                return Ok(Symbolic::of_numbers(gaps));
            }
            ListOp::Summary(Summary::PrefixSums) => {
                let sums = (1..=items.len()).map(|end| joined(Op::Add, items[..end].to_vec(), 0));
                return Ok(Symbolic::of_numbers(sums));
            }
            ListOp::Summary(Summary::FinalState) if let Some(table) = second.as_list() => {
                let symbols = items.iter().map(|it| self.pin(it)).collect::<Fallible<Vec<_>>>()?;
                let arguments = [List::of_ints(symbols), table.clone()].map(Value::List);
                let state = op.apply(&arguments, &mut Default::default(), self.scope.meter);
                Expr::constant(state.or_else(|_| can_fail())?)
            }
            _ => return decline("a function of lists is not linear"),
        }))
    }

    /// An operation that gives a list of small numbers.
    fn on_constants(&self, op: &ListOp, arguments: &[Value]) -> Fallible<Vec<i64>> {
        let result = op.apply(arguments, &mut Default::default(), self.scope.meter);
        let words =
            result.ok().and_then(|list| Some(list.as_list().ok()?.to_words()?.into_owned()));
        words.map_or_else(can_fail, Ok)
    }

    /// The place of each item among the distinct values on this path, and those in ascending order.
    fn ranks(&mut self, items: &[Expr]) -> (Vec<i64>, Vec<Expr>) {
        let (mut values, mut equals): (Vec<Expr>, Vec<Expr>) = (vec![], vec![]);
        for item in items {
            let is_less =
                |value: &&Expr| self.decide(apply(Op::Lt, [(*value).clone(), item.clone()]));
            let place = values.iter().take_while(is_less).count();
            if !values.get(place).is_some_and(|value| self.decide(equal(value, item))) {
                values.insert(place, item.clone());
            }
            equals.push(values[place].clone());
        }
        let rank = |equal: &Expr| values.iter().take_while(|value| *value != equal).count() as i64;
        (equals.iter().map(rank).collect(), values)
    }

    /// -1, 0 or 1, for two lists of numbers.
    fn compare(&mut self, a: Symbolic, b: Symbolic) -> Fallible<i64> {
        let (a, b) = (a.into_numbers()?, b.into_numbers()?);
        // Only a number is compared in this way, and a part of a constant may be a list or a text.
        if a.iter().chain(&b).any(|item| !super::derived::is_number(item)) {
            return unknown_part();
        }
        for (a, b) in a.iter().zip(&b) {
            if !self.decide(equal(a, b)) {
                return Ok(if self.decide(apply(Op::Lt, [a.clone(), b.clone()])) { -1 } else { 1 });
            }
        }
        Ok(a.len().cmp(&b.len()) as i64)
    }

    /// A negative index counts from the end.
    fn counted_from_start(&mut self, pieces: &[Piece], index: Expr) -> Expr {
        match self.decide(apply(Op::Lt, [index.clone(), Expr::int(0)])) {
            true => apply(Op::Add, [index, length_of(pieces)]),
            false => index,
        }
    }

    /// How many pieces lie before a place that is not negative.
    fn pieces_before(&mut self, pieces: &[Piece], place: &Expr) -> Option<usize> {
        let starts: Vec<Expr> = (0..=pieces.len()).map(|end| length_of(&pieces[..end])).collect();
        let is_there = |start: &Expr| {
            Linear::difference(start, place).as_constant().is_some_and(|it| it.is_zero())
        };
        let has_rest = pieces.iter().any(|piece| matches!(piece, Piece::Rest { .. }));
        match starts.iter().position(is_there) {
            None if !has_rest => starts.iter().position(|start| self.decide(equal(start, place))),
            found => found,
        }
    }

    fn place_of_item(&mut self, pieces: &[Piece], index: Expr) -> Fallible<usize> {
        let index = self.counted_from_start(pieces, index);
        let place = self.pieces_before(pieces, &index);
        place
            .filter(|&it| matches!(pieces.get(it), Some(Piece::Item(_))))
            .map_or_else(unknown_part, Ok)
    }

    /// How many pieces lie before one end of a slice.
    fn cut(&mut self, pieces: &[Piece], end: Expr) -> Fallible<usize> {
        let end = self.counted_from_start(pieces, end);
        if self.decide(apply(Op::Lt, [end.clone(), Expr::int(0)])) {
            return Ok(0);
        }
        if self.decide(apply(Op::Lt, [length_of(pieces), end.clone()])) {
            return Ok(pieces.len());
        }
        self.pieces_before(pieces, &end).map_or_else(unknown_part, Ok)
    }
}
