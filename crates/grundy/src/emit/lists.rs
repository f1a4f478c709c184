//! Translates lists, loops and texts.

use super::Language::{Cpp, Python, Rust};
use super::code::{Code, Kind};
use super::language::{Header, indented};
use super::terms::{Translator, unsupported};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::Interval;
use grundy_rules::lower::algebra::range_ends;
use grundy_rules::typed::{Clause, Expr, Fold, ListOp, Node, Op, Slot, Type, Value};

/// No emitted program builds a longer list.
const MAX_LENGTH: i64 = 50_000_000;
const MAX_CONSTANTS: usize = 30_000;

fn up_to(most: &Interval) -> Interval {
    Interval::spanning(&Interval::point(0), &most.max(&Interval::point(0)))
}

impl Translator<'_> {
    pub(super) fn empty(&self, kind: Kind) -> Code {
        let text = self.language.pick(
            format!("{}{{}}", self.language.type_of(&kind)),
            "[]".to_owned(),
            format!("{}::new()", self.language.type_of(&kind).replacen('<', "::<", 1)),
        );
        Code::new(text, kind, 0)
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
        Ok(self.quoted(Code::place(
            name,
            Kind::List(Box::new(Kind::Int(range)), Interval::point(length)),
        )))
    }

    pub(super) fn value(&mut self, value: &Value) -> Fallible<Code> {
        let list = match value {
            Value::Int(number) => return Ok(self.literal(number)),
            Value::Text(text) => {
                let quoted = self.language.string(text);
                return Ok(Code::new(
                    self.language.pick(
                        format!("string({quoted})"),
                        quoted.clone(),
                        format!("String::from({quoted})"),
                    ),
                    Kind::Text,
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
    ) -> Fallible<(Option<Header>, Interval)> {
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
                    Header::Let(name.clone(), value.clone()),
                    Code::place(name, value.kind),
                    Interval::point(1),
                )
            }
            Some((low, high)) => {
                let (low, high, name) = (self.number(&low)?, self.number(&high)?, self.loop_name());
                let (lows, highs) = (low.kind.range(), high.kind.range());
                let span = Some(Interval::spanning(&lows, &highs))
                    .filter(|span| !span.is_empty())
                    .unwrap_or(lows.clone());
                let item = Code::place(&name, Kind::Int(span));
                (
                    Header::Range { name, low, high, descending },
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
                let (item, rounds) = (Code::place(&name, list.kind.item()), list.kind.length());
                (Header::Each { name, list }, item, rounds)
            }
        };
        self.slots.insert(slot, item);
        Ok((Some(header), rounds))
    }

    pub(super) fn headers(&mut self, clauses: &[Clause]) -> Fallible<(Vec<Header>, Interval)> {
        let (mut headers, mut rounds) = (vec![], Interval::between(0, 1));
        for clause in clauses {
            if let Clause::If(condition) = clause {
                headers.push(Header::If(self.truth(condition)?));
                continue;
            }
            let whole = if let Clause::For(slot, _) = clause { *slot } else { self.slot() };
            let (header, count) = self.each(whole, clause.expr(), false)?;
            for (place, slot) in
                clause.slots().iter().enumerate().filter(|_| matches!(clause, Clause::Unpack(..)))
            {
                let part = self.index(&Expr::var(whole), &Expr::int(place))?;
                self.slots.insert(*slot, part);
            }
            headers.extend(header);
            rounds = rounds.mul(&count);
        }
        Ok((headers, rounds))
    }

    /// A comprehension's list, or a fold of it that builds none.
    pub(super) fn collected(
        &mut self,
        fold: Option<Fold>,
        clauses: &[Clause],
        item: &Expr,
    ) -> Fallible<Code> {
        let (language, names) = (self.language, self.names.clone());
        let total = self.name(if fold.is_some() { "total" } else { "all" });
        let (headers, rounds) = self.headers(clauses)?;
        let item = match fold {
            Some(Fold::Any | Fold::All) => self.truth(item)?,
            Some(Fold::Len) => self.literal(&Int::ONE),
            Some(_) => self.number(item)?,
            None => self.code(item)?,
        };
        if !rounds.all_at_most(if fold.is_none() { MAX_LENGTH } else { 1 << 36 })
            && !self.questions.is_in_rules
        {
            return decline("a list in the judge section can be too long to go through");
        }
        let (range, text) = (item.kind.range(), item.operand(5));
        let (kind, start, step) = match fold {
            None => {
                let kind = Kind::List(Box::new(item.kind.clone()), rounds);
                (kind.clone(), self.empty(kind).text, language.push(&total, &item))
            }
            Some(Fold::Any) => (
                Kind::Bool,
                "false".to_owned(),
                language.statement(&format!("{total} = {total} || {text}")),
            ),
            Some(Fold::All) => (
                Kind::Bool,
                "true".to_owned(),
                language.statement(&format!("{total} = {total} && {}", item.operand(4))),
            ),
            Some(Fold::NimSum) => {
                let ones = range.abs().rising(|size| Int::ONE.shl(size.bits()));
                (
                    Kind::Int(if range.all_at_least(0) {
                        up_to(&ones)
                    } else {
                        ones.hull(&ones.neg())
                    }),
                    "0".to_owned(),
                    language.statement(&format!("{total} ^= {text}")),
                )
            }
            Some(_) => (
                Kind::Int(range.mul(&rounds).hull(&Interval::point(0))),
                "0".to_owned(),
                language.statement(&format!("{total} += {text}")),
            ),
        };
        // The loop's names are free again.
        self.names.retain(|name| names.contains(name));
        let body = language.declare(&total, &Code::new(start, kind.clone(), 0), true)
            + &language.nest(&headers, step);
        let text = match language {
            Cpp => format!("[&] {{\n{}    return {total};\n}}()", indented(&body)),
            Rust => format!("({{\n{}    {total}\n}})", indented(&body)),
            Python => {
                let generator = [text]
                    .into_iter()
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
        Ok(Code::new(text, kind, 0))
    }

    /// Goes through a list with `item` of each of its items.
    pub(super) fn mapped(
        &mut self,
        fold: Option<Fold>,
        list: &Expr,
        item: impl FnOnce(Expr) -> Expr,
    ) -> Fallible<Code> {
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

    fn index(&mut self, list: &Expr, place: &Expr) -> Fallible<Code> {
        let (language, list, place) = (self.language, self.code(list)?, self.number(place)?);
        let (whole, range) = (list.operand(0), place.kind.range());
        Ok(match &list.kind {
            Kind::Pair(first, second) => {
                let Some(place) = range.as_point().map(|place| place.is_odd()) else {
                    return unsupported("a changing index into a tuple");
                };
                let field = language.pick([".first", ".second"], ["[0]", "[1]"], [".0", ".1"])
                    [usize::from(place)];
                Code::place(
                    format!("{whole}{field}"),
                    if place { second } else { first }.as_ref().clone(),
                )
            }
            _ if language != Python && !range.all_at_least(0) => {
                self.call("item_at", &[&list, &place], list.kind.item())
            }
            _ if language == Rust && range.as_point().is_none() => {
                Code::place(format!("{whole}[{} as usize]", place.operand(0)), list.kind.item())
            }
            _ => Code::place(
                format!("{whole}[{}]", range.as_point().map_or(place.text, Int::to_string)),
                list.kind.item(),
            ),
        })
    }

    fn written_out(&mut self, items: &[Expr]) -> Fallible<Code> {
        let (language, items) = (
            self.language,
            items.iter().map(|item| self.code(item)).collect::<Fallible<Vec<_>>>()?,
        );
        let common = items
            .iter()
            .skip(1)
            .fold(items.first().map(|item| item.kind.clone()), |all, item| all?.join(&item.kind));
        Ok(match (common, &items[..]) {
            (_, []) => self.empty(Kind::list(Kind::Int(Interval::point(0)), 0)),
            (Some(common), _) => {
                let listed = items
                    .iter()
                    .map(|item| self.coerced(item.clone(), &common).owned(language))
                    .collect::<Vec<_>>()
                    .join(", ");
                let kind = Kind::List(Box::new(common), Interval::point(items.len()));
                let text = language.pick(
                    format!("{}({{{listed}}})", language.type_of(&kind)),
                    format!("[{listed}]"),
                    format!("vec![{listed}]"),
                );
                // One number in braces would be read as a length.
                Code::new(
                    if language == Cpp && !matches!(kind.item(), Kind::List(..)) {
                        format!("{}{{{listed}}}", language.type_of(&kind))
                    } else {
                        text
                    },
                    kind,
                    0,
                )
            }
            (None, [a, b]) => {
                let (kind, listed) = (
                    Kind::Pair(Box::new(a.kind.clone()), Box::new(b.kind.clone())),
                    format!("{}, {}", a.owned(language), b.owned(language)),
                );
                Code::new(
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

    fn shown(&mut self, ty: &Type, separator: &'static str, value: &Expr) -> Fallible<Code> {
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
                    self.call(self.language.pick("shown", "str", "shown"), &[&number], Kind::Text)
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
        let (texts, separator) =
            (self.coerced(texts, &Kind::list(Kind::Text, 0)), self.language.string(separator));
        Ok(match self.language {
            Python => Code::new(format!("{separator}.join({})", texts.text), Kind::Text, 0),
            Rust => Code::new(format!("{}.join({separator})", texts.operand(0)), Kind::Text, 0),
            Cpp => Code::new(format!("joined({}, {separator})", texts.text), Kind::Text, 0),
        })
    }

    pub(super) fn list_operation(&mut self, op: &ListOp, arguments: &[Expr]) -> Fallible<Code> {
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
            (ListOp::To, _) => self.mapped(None, &Expr::list(ListOp::To, arguments), |item| item),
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
                Ok(Code::new(text, Kind::Int(list.kind.length()), 0))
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
                    Kind::List(Box::new(list.kind.item()), up_to(&list.kind.length())),
                ))
            }
            _ => self.by_library(op, arguments),
        }
    }

    fn by_library(&mut self, op: &ListOp, arguments: &[Expr]) -> Fallible<Code> {
        let mut codes = arguments
            .iter()
            .map(|argument| self.code(argument).map(|code| self.as_number(code)))
            .collect::<Fallible<Vec<_>>>()?;
        let (first, second) = (codes[0].kind.clone(), codes[codes.len() - 1].kind.clone());
        let list = |item: Kind, most: Interval| Kind::List(Box::new(item), up_to(&most));
        let numbers = |most: Interval, length: Interval| list(Kind::Int(up_to(&most)), length);
        let (function, kind) = match op {
            ListOp::Compare => ("compare", Kind::Int(Interval::between(-1, 1))),
            ListOp::Fold(Fold::Min) => (self.language.pick("least", "min", "least"), first.item()),
            ListOp::Fold(Fold::Max) => {
                (self.language.pick("greatest", "max", "greatest"), first.item())
            }
            ListOp::Fold(Fold::Gcd) => ("common_factor_of", Kind::Int(up_to(&first.range().abs()))),
            ListOp::Concat => {
                let Some(both) = first.join(&second) else {
                    return unsupported("a list of different kinds of value");
                };
                codes = codes.into_iter().map(|code| self.coerced(code, &both)).collect();
                ("chained", Kind::List(Box::new(both.item()), first.length().add(&second.length())))
            }
            ListOp::Repeat => ("repeated", list(first.item(), first.length().mul(&second.range()))),
            ListOp::Sorted => (self.language.pick("ascending", "sorted", "ascending"), first),
            ListOp::Distinct => ("distinct", list(first.item(), first.length())),
            ListOp::Replace => (
                "replaced",
                Kind::List(
                    Box::new(first.item().join(&second).unwrap_or(first.item())),
                    first.length(),
                ),
            ),
            ListOp::Stretches => ("stretches", numbers(first.length(), first.length())),
            ListOp::Stepped => {
                let span = first.range().hull(&codes[1].kind.range());
                ("stepped", list(Kind::Int(span.clone()), span.sub(&span)))
            }
            ListOp::Divisors | ListOp::PrimeFactors if first.range().bits() > 47 => {
                return unsupported("the factors of such large numbers");
            }
            ListOp::Divisors | ListOp::PrimeFactors => {
                let item = Kind::Int(Interval::spanning(
                    &Interval::point(1),
                    &first.range().abs().max(&Interval::point(1)),
                ));
                (
                    if *op == ListOp::Divisors { "divisors" } else { "prime_factors" },
                    list(item, Interval::point(20_000)),
                )
            }
            ListOp::Digits => {
                ("digits", numbers(second.range(), Interval::point(first.range().bits() + 1)))
            }
            _ => {
                return unsupported(
                    "`product`, `subsets`, `partitions`, `lcm` of a list or a slice with a step",
                );
            }
        };
        if !kind.length().all_at_most(MAX_LENGTH) && !self.questions.is_in_rules {
            return decline("a list in the judge section can be too long to build");
        }
        Ok(self.call(function, &codes.iter().collect::<Vec<_>>(), kind))
    }
}
