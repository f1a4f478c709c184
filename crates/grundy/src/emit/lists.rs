//! Translates lists, loops and texts.

use super::Language::{Cpp, Python, Rust};
use super::language::{BlockHead, indented};
use super::snippet::{Snippet, ValueKind};
use super::terms::{Translator, unsupported};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::Interval;
use grundy_rules::lower::algebra::range_ends;
use grundy_rules::typed::{Clause, Expr, Fold, ListOp, Node, Op, Slot, Type, Value};

/// No emitted program writes out a longer range or repetition, or runs a longer loop.
pub(super) const MAX_LENGTH: i64 = 50_000_000;
const MAX_ROUNDS: i64 = 1 << 36;
/// No number of up to 47 bits has more divisors.
const MOST_DIVISORS: i64 = 20_000;
const MAX_CONSTANTS: usize = 30_000;

pub(super) fn up_to(most: &Interval) -> Interval {
    Interval::spanning(&Interval::point(0), &most.max(&Interval::point(0)))
}

impl Translator<'_> {
    /// A length without a known bound comes from the game's own lists, which a plan answers for.
    pub(super) fn note_length(&mut self, length: &Interval, most: i64) {
        self.has_long_list |= length.high().is_some_and(|high| *high > most);
    }

    pub(super) fn empty(&self, kind: ValueKind) -> Snippet {
        let text = self.language.pick(
            format!("{}{{}}", self.language.type_of(&kind)),
            "[]".to_owned(),
            format!("{}::new()", self.language.type_of(&kind).replacen('<', "::<", 1)),
        );
        Snippet::new(text, kind, 0)
    }

    /// Declares a list of numbers before everything else.
    pub(super) fn constant(&mut self, name: &str, numbers: &[Int]) -> Fallible<Expr> {
        if numbers.len() > MAX_CONSTANTS {
            return decline("a table is too long to write into a program");
        }
        let count = self.constants.iter().filter(|known| known.contains(name)).count();
        let name = if count == 0 { name.to_owned() } else { format!("{name}_{}", count + 1) };
        let mut lines = vec![String::new()];
        for number in numbers {
            let word =
                if number.bits() > 63 { self.literal(number).text } else { number.to_string() };
            lines.extend(
                lines.last().is_some_and(|line| line.len() + word.len() > 92).then(String::new),
            );
            lines.last_mut().into_iter().for_each(|line| *line += &format!("{word}, "));
        }
        let listed = if let [line] = &lines[..] {
            line.trim_end_matches(", ").to_owned()
        } else {
            format!("\n{}", indented(lines.join("\n").replace(" \n", "\n").trim_end()))
        };
        let length = numbers.len();
        self.constants.push(self.language.pick(
            format!("const vector<Int> {name} = {{{listed}}};\n"),
            format!("{name} = [{listed}]\n"),
            format!("static {name}: [Int; {length}] = [{listed}];\n"),
        ));
        let range = numbers
            .iter()
            .cloned()
            .map(Interval::point)
            .reduce(|a, b| a.hull(&b))
            .unwrap_or(Interval::point(0));
        Ok(self.quoted(Snippet::place(
            name,
            ValueKind::List(Box::new(ValueKind::Int(range)), Interval::point(length)),
        )))
    }

    pub(super) fn value(&mut self, value: &Value) -> Fallible<Snippet> {
        let list = match value {
            Value::Int(number) => return Ok(self.literal(number)),
            Value::Text(text) => {
                let quoted = self.language.string(text);
                return Ok(Snippet::new(
                    self.language.pick(
                        quoted.clone(),
                        quoted.clone(),
                        format!("String::from({quoted})"),
                    ),
                    ValueKind::Text,
                    0,
                ));
            }
            Value::List(list) => list,
        };
        if list.len(self.meter)? > MAX_CONSTANTS as i64 {
            return decline("a constant list is too long to write into a program");
        }
        let items = list.to_vec(self.meter)?;
        match items.iter().cloned().map(Value::into_int).collect::<Fallible<Vec<Int>>>() {
            Ok(numbers) if numbers.len() > 3 => {
                self.constant("NUMBERS", &numbers).and_then(|list| self.code(&list))
            }
            _ => self.code(&Expr::list(
                ListOp::Literal,
                items.into_iter().map(Expr::constant).collect::<Vec<_>>(),
            )),
        }
    }

    /// Starts a loop of `slot` over a list, and says how often it runs.
    pub(super) fn each(
        &mut self,
        slot: Slot,
        list: &Expr,
        descending: bool,
    ) -> Fallible<(Option<BlockHead>, Interval)> {
        let (header, item, rounds) = match range_ends(list) {
            None if let Node::List(ListOp::Literal, items) = &list.node
                && let [only] = &items[..] =>
            {
                let value = self.code(only)?;
                if value.is_place {
                    self.slots.insert(slot, value);
                    return Ok((None, Interval::point(1)));
                }
                let name = self.loop_name();
                (
                    BlockHead::Let(name.clone(), value.clone()),
                    Snippet::place(name, value.kind),
                    Interval::point(1),
                )
            }
            Some((low, high)) => {
                let (low, high, name) = (self.number(&low)?, self.number(&high)?, self.loop_name());
                let (lows, highs) = (low.kind.range(), high.kind.range());
                let span = Some(Interval::spanning(&lows, &highs))
                    .filter(|span| !span.is_empty())
                    .unwrap_or(lows.clone());
                let item = Snippet::place(&name, ValueKind::Int(span));
                (
                    BlockHead::Range { name, low, high, descending },
                    item,
                    up_to(&highs.sub(&lows).add(&Interval::point(1))),
                )
            }
            None => {
                let (mut list, name) = (self.code(list)?, self.loop_name());
                list = if descending {
                    self.call("backwards", &[&list], list.kind.clone())
                } else {
                    list
                };
                let (item, rounds) = (Snippet::place(&name, list.kind.item()), list.kind.length());
                (BlockHead::Each { name, list }, item, rounds)
            }
        };
        self.slots.insert(slot, item);
        Ok((Some(header), rounds))
    }

    /// The loops and tests of some clauses, and how often their body runs. `None` if one goes through a
    /// list that is always empty, as the type of its items is then unknown.
    pub(super) fn headers(
        &mut self,
        clauses: &[Clause],
    ) -> Fallible<Option<(Vec<BlockHead>, Interval)>> {
        let (mut headers, mut rounds) = (vec![], Interval::between(0, 1));
        for clause in clauses {
            if let Clause::If(condition) = clause {
                headers.push(BlockHead::If(self.truth(condition)?));
                continue;
            }
            let whole = if let Clause::For(slot, _) = clause { *slot } else { self.slot() };
            let (header, count) = self.each(whole, clause.expr(), false)?;
            if matches!(&header, Some(BlockHead::Each { .. }) if count.all_at_most(0)) {
                return Ok(None);
            }
            for (place, slot) in
                clause.slots().iter().enumerate().filter(|_| matches!(clause, Clause::Unpack(..)))
            {
                let part = self.index(&Expr::var(whole), &Expr::int(place))?;
                self.slots.insert(*slot, part);
            }
            headers.extend(header);
            rounds = rounds.mul(&count);
        }
        Ok(Some((headers, rounds)))
    }

    /// A comprehension's list, or a fold of it that builds none.
    pub(super) fn collected(
        &mut self,
        fold: Option<Fold>,
        clauses: &[Clause],
        item: &Expr,
    ) -> Fallible<Snippet> {
        self.enclosed(|this| this.collecting_loop(fold, clauses, item))
    }

    fn collecting_loop(
        &mut self,
        fold: Option<Fold>,
        clauses: &[Clause],
        item: &Expr,
    ) -> Fallible<Snippet> {
        let language = self.language;
        let total = self.name(if fold.is_some() { "total" } else { "all" });
        let Some((headers, rounds)) = self.headers(clauses)? else {
            return match fold {
                None => self.written_out(&[]),
                Some(fold) => Ok(self.literal(&Int::from_bool(fold == Fold::All))),
            };
        };
        let item = match fold {
            Some(Fold::Any | Fold::All) => self.truth(item)?,
            Some(Fold::Len) => self.literal(&Int::ONE),
            _ => self.number(item)?,
        };
        self.note_length(&rounds, MAX_ROUNDS);
        let (range, text) = (item.kind.range(), item.operand(5));
        let (kind, start, step) = match fold {
            None => {
                let kind = ValueKind::List(Box::new(item.kind.clone()), rounds);
                (kind.clone(), self.empty(kind).text, language.push(&total, &item))
            }
            // Later rounds may fail, so the loop stops at the item that settles it.
            Some(fold @ (Fold::Any | Fold::All)) => {
                let (is_any, negated) = (fold == Fold::Any, format!("!{}", item.operand(0)));
                let settles =
                    if is_any { item.clone() } else { Snippet::new(negated, ValueKind::Bool, 1) };
                let stop = language.statement(&format!("return {is_any}"));
                (
                    ValueKind::Bool,
                    (!is_any).to_string(),
                    language.nest(&[BlockHead::If(settles)], stop),
                )
            }
            Some(Fold::NimSum) => {
                let ones = range.abs().rising(|size| Int::ONE.shl(size.bits()));
                (
                    ValueKind::Int(if range.all_at_least(0) {
                        up_to(&ones)
                    } else {
                        ones.hull(&ones.neg())
                    }),
                    "0".to_owned(),
                    language.statement(&format!("{total} ^= {text}")),
                )
            }
            Some(_) => (
                ValueKind::Int(range.mul(&rounds).hull(&Interval::point(0))),
                "0".to_owned(),
                language.statement(&format!("{total} += {text}")),
            ),
        };
        let (loops, finish) = (language.nest(&headers, step), |result: &str| {
            language.statement(&format!("return {result}"))
        });
        let body = indented(&match kind {
            ValueKind::Bool => loops + &finish(&start),
            _ => {
                language.declare(&total, &Snippet::new(start, kind.clone(), 0), true)
                    + &loops
                    + &finish(&total)
            }
        });
        let text = match language {
            // Without the brackets, an index would start with `[[`, which marks an attribute.
            Cpp => format!("([&] {{\n{body}}}())"),
            Rust => format!("(|| {{\n{body}}})()"),
            Python => {
                let is_loop = headers.first().is_some_and(|it| !matches!(it, BlockHead::If(_)));
                let generator = [text]
                    .into_iter()
                    .chain((!is_loop).then(|| "for _ in [0]".to_owned()))
                    .chain(headers.iter().map(|header| language.head(header)))
                    .collect::<Vec<_>>()
                    .join(" ");
                match fold {
                    None => format!("[{generator}]"),
                    Some(Fold::Any) => format!("any({generator})"),
                    Some(Fold::All) => format!("all({generator})"),
                    Some(Fold::NimSum) => format!("nim_sum({generator})"),
                    Some(_) => format!("sum({generator})"),
                }
            }
        };
        Ok(Snippet::new(text, kind, 0))
    }

    /// Goes through a list with `item` of each of its items.
    pub(super) fn mapped(
        &mut self,
        fold: Option<Fold>,
        list: &Expr,
        item: impl FnOnce(Expr) -> Expr,
    ) -> Fallible<Snippet> {
        match &list.node {
            Node::Comprehension(clauses, inner) => {
                self.collected(fold, clauses, &item((**inner).clone()))
            }
            _ => {
                let slot = self.slot();
                self.collected(fold, &[Clause::For(slot, list.clone())], &item(Expr::var(slot)))
            }
        }
    }

    fn index(&mut self, list: &Expr, place: &Expr) -> Fallible<Snippet> {
        let (language, list, place) = (self.language, self.code(list)?, self.number(place)?);
        let (whole, range) = (list.operand(0), place.kind.range());
        let item = Snippet::place("", list.kind.item());
        Ok(match &list.kind {
            ValueKind::Pair(first, second) => {
                let Some(place) = range.as_point().map(|place| place.is_odd()) else {
                    return unsupported("a changing index into a tuple");
                };
                let field = language.pick([".first", ".second"], ["[0]", "[1]"], [".0", ".1"])
                    [usize::from(place)];
                let kind = if place { second } else { first }.as_ref().clone();
                Snippet {
                    is_place: list.is_place,
                    ..Snippet::new(format!("{whole}{field}"), kind, 0)
                }
            }
            // A reference into a temporary list would dangle in a C++ loop.
            _ if language != Python
                && !(range.all_at_least(0) && (list.is_place || item.is_copied())) =>
            {
                self.call("item_at", &[&list, &place], item.kind)
            }
            _ if language == Rust && place.text.parse::<u16>().is_err() => {
                Snippet { text: format!("{whole}[{} as usize]", place.operand(0)), ..item }
            }
            _ => Snippet { text: format!("{whole}[{}]", place.text), ..item },
        })
    }

    fn written_out(&mut self, items: &[Expr]) -> Fallible<Snippet> {
        let (language, items) = (
            self.language,
            items.iter().map(|item| self.number(item)).collect::<Fallible<Vec<_>>>()?,
        );
        let common = items
            .iter()
            .skip(1)
            .fold(items.first().map(|item| item.kind.clone()), |all, item| all?.join(&item.kind));
        Ok(match (common, &items[..]) {
            (_, []) => self.empty(ValueKind::list(ValueKind::Int(Interval::point(0)), 0)),
            (Some(common), _) => {
                let listed = items
                    .iter()
                    .map(|item| Ok(self.coerced(item.clone(), &common)?.owned(language)))
                    .collect::<Fallible<Vec<_>>>()?
                    .join(", ");
                let kind = ValueKind::List(Box::new(common), Interval::point(items.len()));
                let text = language.pick(
                    format!("{}{{{listed}}}", language.type_of(&kind)),
                    format!("[{listed}]"),
                    format!("vec![{listed}]"),
                );
                Snippet::new(text, kind, 0)
            }
            (None, [a, b]) => {
                let (kind, listed) = (
                    ValueKind::Pair(Box::new(a.kind.clone()), Box::new(b.kind.clone())),
                    [a, b].map(|item| item.clone().typed(language).owned(language)).join(", "),
                );
                Snippet::new(
                    format!(
                        "{}({listed})",
                        if language == Cpp { language.type_of(&kind) } else { String::new() }
                    ),
                    kind,
                    0,
                )
            }
            _ => return unsupported("a tuple of three or more different kinds of value"),
        })
    }

    fn shown(&mut self, ty: &Type, separator: &'static str, value: &Expr) -> Fallible<Snippet> {
        let show =
            |ty: &Type, value: Expr| Expr::list(ListOp::Show(ty.clone(), separator), [value]);
        let texts = match ty {
            Type::Text => return self.code(value),
            Type::Bool => {
                return self.code(
                    &Node::If(vec![
                        value.clone(),
                        Expr::constant(Value::text("true")),
                        Expr::constant(Value::text("false")),
                    ])
                    .into(),
                );
            }
            Type::Int | Type::Unknown => {
                return self.number(value).map(|number| {
                    self.call(
                        self.language.pick("shown", "str", "shown"),
                        &[&number],
                        ValueKind::Text,
                    )
                });
            }
            Type::List(item) if **item == Type::Text => self.code(value)?,
            Type::List(item) => self.mapped(None, value, |value| show(item, value))?,
            Type::Tuple(items) => {
                let part = |(place, ty): (usize, &Type)| {
                    show(ty, Expr::list(ListOp::Index, [value.clone(), Expr::int(place)]))
                };
                self.written_out(&items.iter().enumerate().map(part).collect::<Vec<_>>())?
            }
        };
        let texts = self.coerced(texts, &ValueKind::list(ValueKind::Text, 0))?;
        let is_list = |ty: &Type| matches!(ty, Type::List(_) | Type::Tuple(_));
        let has_lists = match ty {
            Type::Tuple(items) => items.iter().any(is_list),
            _ => ty.item().as_ref().is_some_and(is_list),
        };
        // An empty list has no words, so it gets no space either.
        if has_lists && separator == " " {
            return Ok(self.call("spaced", &[&texts], ValueKind::Text));
        }
        let separator = self.language.string(separator);
        let text = self.language.pick(
            format!("joined({}, {separator})", texts.text),
            format!("{separator}.join({})", texts.text),
            format!("{}.join({separator})", texts.operand(0)),
        );
        Ok(Snippet::new(text, ValueKind::Text, 0))
    }

    pub(super) fn list_operation(&mut self, op: &ListOp, arguments: &[Expr]) -> Fallible<Snippet> {
        let equals = |other: &Expr| {
            let other = other.clone();
            move |item: Expr| {
                Expr::op(Op::Eq, [Expr::list(ListOp::Compare, [item, other]), Expr::int(0)])
            }
        };
        let length = |list: &Expr| Expr::list(ListOp::Fold(Fold::Len), [list.clone()]);
        match (op, arguments) {
            (ListOp::Literal, items) => self.written_out(items),
            (ListOp::Index, [list, place]) => self.index(list, place),
            (ListOp::Show(ty, separator), [value]) => self.shown(ty, separator, value),
            (ListOp::To, _) => {
                let list = self.mapped(None, &Expr::list(ListOp::To, arguments), |item| item)?;
                self.note_length(&list.kind.length(), MAX_LENGTH);
                Ok(list)
            }
            (ListOp::Contains, [item, list]) if let Some((low, high)) = range_ends(list) => self
                .code(&Expr::op(
                    Op::And,
                    [Expr::op(Op::Le, [low, item.clone()]), Expr::op(Op::Le, [item.clone(), high])],
                )),
            (ListOp::Contains, [item, list]) => self.mapped(Some(Fold::Any), list, equals(item)),
            (ListOp::Count, [list, item]) => self.mapped(Some(Fold::Sum), list, equals(item)),
            (ListOp::Fold(Fold::Len), [list]) if !matches!(list.node, Node::Comprehension(..)) => {
                let list = self.code(list)?;
                let text = self.language.pick(
                    format!("Int({}.size())", list.operand(0)),
                    format!("len({})", list.text),
                    format!("({}.len() as Int)", list.operand(0)),
                );
                Ok(Snippet::new(text, ValueKind::Int(list.kind.length()), 0))
            }
            (
                ListOp::Fold(fold @ (Fold::Len | Fold::Sum | Fold::Any | Fold::All | Fold::NimSum)),
                [list],
            ) => self.mapped(Some(*fold), list, |item| item),
            (ListOp::Zip | ListOp::Enumerate, lists) => {
                let shortest = lists
                    .iter()
                    .map(length)
                    .reduce(|a, b| Expr::op(Op::Min, [a, b]))
                    .unwrap_or(Expr::int(0));
                let places = Expr::list(
                    ListOp::To,
                    [Expr::int(0), Expr::op(Op::Sub, [shortest, Expr::int(1)])],
                );
                if lists.iter().any(|list| {
                    !matches!(list.node, Node::Var(_) | Node::Param(_) | Node::Call(..))
                }) {
                    return unsupported("`zip` or `enumerate` of a list that has no name");
                }
                self.mapped(None, &places, |place| {
                    let items = lists
                        .iter()
                        .map(|list| Expr::list(ListOp::Index, [list.clone(), place.clone()]));
                    Expr::list(
                        ListOp::Literal,
                        (*op == ListOp::Enumerate)
                            .then(|| place.clone())
                            .into_iter()
                            .chain(items)
                            .collect::<Vec<_>>(),
                    )
                })
            }
            (ListOp::Slice([start, stop, false]), [list, ends @ ..]) => {
                let (start, stop) = (
                    if *start { ends[0].clone() } else { Expr::int(0) },
                    if *stop { ends[ends.len() - 1].clone() } else { length(list) },
                );
                let (list, start, stop) =
                    (self.code(list)?, self.number(&start)?, self.number(&stop)?);
                Ok(self.call(
                    "slice_of",
                    &[&list, &start, &stop],
                    ValueKind::List(Box::new(list.kind.item()), up_to(&list.kind.length())),
                ))
            }
            _ => self.by_library(op, arguments),
        }
    }

    /// Two values as values of one kind.
    fn alike(&self, pair: Vec<Snippet>) -> Fallible<(Vec<Snippet>, ValueKind)> {
        let Some(both) = pair[0].kind.join(&pair[1].kind) else {
            return unsupported("values of different kinds side by side");
        };
        Ok((pair.into_iter().map(|code| self.coerced(code, &both)).collect::<Fallible<_>>()?, both))
    }

    fn by_library(&mut self, op: &ListOp, arguments: &[Expr]) -> Fallible<Snippet> {
        let mut codes =
            arguments.iter().map(|argument| self.number(argument)).collect::<Fallible<Vec<_>>>()?;
        let (first, second) = (codes[0].kind.clone(), codes[codes.len() - 1].kind.clone());
        let list = |item: ValueKind, most: Interval| ValueKind::List(Box::new(item), up_to(&most));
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
            ListOp::Replace | ListOp::Stretches => {
                let (last, alone) =
                    (codes.len() - 1, ValueKind::List(Box::new(second), Interval::point(1)));
                let Some(item) = first.join(&alone).map(|both| both.item()) else {
                    return unsupported("a list of different kinds of value");
                };
                let all = ValueKind::List(Box::new(item.clone()), first.length());
                codes[0] = self.coerced(codes[0].clone(), &all)?;
                codes[last] = self.coerced(codes[last].clone(), &item)?;
                match op {
                    ListOp::Replace => ("replaced", all),
                    _ => ("stretches", numbers(first.length(), first.length())),
                }
            }
            ListOp::Stepped => {
                let span = first.range().hull(&codes[1].kind.range());
                ("stepped", list(ValueKind::Int(span.clone()), span.sub(&span)))
            }
            ListOp::Divisors | ListOp::PrimeFactors if first.range().bits() > 47 => {
                return unsupported("the factors of such large numbers");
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
                        if first.range().ends().is_some() {
                            first.range().abs().min(&Interval::point(MOST_DIVISORS))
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
            _ => {
                return unsupported(
                    "`product`, `subsets`, `partitions`, `lcm` of a list or a slice with a step",
                );
            }
        };
        if let ListOp::Repeat | ListOp::Stepped = op {
            self.note_length(&kind.length(), MAX_LENGTH);
        }
        Ok(self.call(function, &codes.iter().collect::<Vec<_>>(), kind))
    }
}
