//! Translates numbers and conditions. Each carries its range, from which overflow is ruled out.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Language::{self, Cpp, Python, Rust};
use super::cost::{Tally, Work};
use super::questions::{self, Questions};
use super::snippet::{MAX_STORED, Snippet, ValueKind};
use super::uses::Uses;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::{Interval, Scope};
use grundy_rules::typed::{Constant, Expr, Frame, ListOp, Machine, Node, Op, Program, Slot, Value};

/// The primes are counted in a sieve, which takes up to 64 MB.
const MAX_COUNTED_BITS: u64 = 24;
/// The largest numbers that are tested for being prime, by Miller and Rabin's test: a word in C++ and
/// Rust, and in Python as far as its first 13 bases are known to suffice.
const MAX_PRIME_BITS: [u64; 2] = [63, 81];

#[derive(Clone)]
pub(super) struct Translator<'a> {
    pub(super) language: Language,
    pub(super) program: &'a Program,
    pub(super) meter: &'a Meter,
    pub(super) params: &'a [Option<Value>],
    /// What stands for each slot, and for each `let` whose value is kept.
    pub(super) slots: HashMap<Slot, Snippet>,
    pub(super) kept: HashMap<usize, Snippet>,
    /// The global variable of each parameter that is read from the input.
    pub(super) open: BTreeMap<usize, Snippet>,
    /// The fields that are certain to hold parameters' current values, with their narrower ranges.
    pub(super) just_read: HashMap<usize, Snippet>,
    names: BTreeSet<String>,
    /// The declarations of constant lists.
    pub(super) constants: Vec<String>,
    /// The most bits that any number needs, and where; `None` if there is no bound.
    pub(super) widest: (Option<u64>, String),
    /// Whether some list may be too long to build or to go through.
    pub(super) has_long_list: bool,
    pub(super) questions: Questions<'a>,
    pub(super) tally: Tally,
    fresh: Slot,
}

pub(super) fn unsupported<T>(what: &str) -> Fallible<T> {
    decline(format!("{what} cannot be written in an emitted program"))
}

impl<'a> Translator<'a> {
    pub(super) fn new(
        language: Language,
        program: &'a Program,
        params: &'a [Option<Value>],
        meter: &'a Meter,
    ) -> Translator<'a> {
        Translator {
            language,
            program,
            meter,
            params,
            slots: HashMap::new(),
            kept: HashMap::new(),
            open: BTreeMap::new(),
            just_read: HashMap::new(),
            names: BTreeSet::new(),
            constants: vec![],
            widest: (Some(0), String::new()),
            has_long_list: false,
            questions: Questions::new(program),
            tally: Tally::START,
            fresh: 1 << 30,
        }
    }

    /// A new name of lower-case letters and digits that ends in an underscore. No keyword or standard
    /// name of a target language looks like that, and no name in the programs' own library does.
    pub(super) fn name(&mut self, wanted: &str) -> String {
        let words = wanted.split(|c: char| !c.is_ascii_alphanumeric());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).take(4).collect();
        let mut base = words.join("_").to_lowercase();
        if !base.starts_with(|c: char| c.is_ascii_lowercase()) {
            base.insert(0, 'v');
        }
        let (mut name, mut count) = (format!("{base}_"), 1);
        while !self.names.insert(name.clone()) {
            count += 1;
            name = format!("{base}{count}_");
        }
        name
    }

    pub(super) fn loop_name(&mut self) -> String {
        let unused = ["i", "j", "t", "u", "v", "w", "p", "q", "r"]
            .into_iter()
            .find(|name| !self.names.contains(&format!("{name}_")));
        self.name(unused.unwrap_or("i"))
    }

    /// Writes something whose names and loops are its own.
    pub(super) fn enclosed<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (names, rounds) = (self.names.clone(), self.tally.rounds);
        let written = write(self);
        (self.names, self.tally.rounds) = (names, rounds);
        written
    }

    /// Records that the code which is being written does some work this many times.
    pub(super) fn spend(&mut self, work: Work, times: f64) {
        self.tally.nanoseconds += self.tally.rounds * times * work.nanoseconds(self.language);
    }

    /// The length of a list that is in memory. Only C++ and Rust need a bound on every number.
    pub(super) fn stored(&self, length: Interval) -> Interval {
        if self.language == Python { length } else { length.min(&Interval::point(MAX_STORED)) }
    }

    /// Writes `body` with values in some slots. One that takes a loop is evaluated once, beforehand.
    pub(super) fn with_values(
        &mut self,
        slots: &[Slot],
        values: &[Expr],
        body: &Expr,
    ) -> Fallible<Snippet> {
        let (language, mut locals, mut bound) = (self.language, vec![], vec![]);
        for value in values {
            let code = self.code(value)?;
            if code.is_place && code.text.len() < 40
                || !Uses::of([value], &self.program.library).loops
            {
                bound.push(code);
                continue;
            }
            let name = self.name("value");
            bound.push(Snippet::place(&name, code.kind.clone()));
            locals.push((name, code));
        }
        let outer: Vec<_> = (slots.iter().zip(bound))
            .filter_map(|(&slot, code)| Some((slot, self.slots.insert(slot, code)?)))
            .collect();
        let body = self.code(body)?;
        self.slots.extend(outer);
        Ok(locals.into_iter().rev().fold(body, |body, (name, value)| {
            let text = match language {
                Python => format!("(lambda {name}: {})({})", body.text, value.text),
                _ => {
                    let result = body.clone().typed(language).owned(language);
                    let result = language.statement(&format!("return {result}"));
                    language.called_block(&(language.declare(&name, &value, false) + &result))
                }
            };
            Snippet::new(text, body.kind, 0)
        }))
    }

    /// Records that an open parameter may hold such a value, and gives its global variable.
    pub(super) fn widen_param(&mut self, param: usize, kind: &ValueKind) -> Snippet {
        let global = match self.open.remove(&param) {
            Some(known) => Snippet { kind: known.kind.join(kind).unwrap_or(kind.clone()), ..known },
            None => {
                let name = self.name(&format!("param {}", self.program.library.params[param].name));
                Snippet::place(
                    format!("{}{name}", self.language.pick("", "", "game.")),
                    kind.clone(),
                )
            }
        };
        self.open.insert(param, global.clone());
        global
    }

    /// The value that `-p` or a default gives to a parameter.
    pub(super) fn given_param(&mut self, param: usize) -> Fallible<Snippet> {
        let library = &self.program.library;
        if let (None, Some(default)) = (&self.params[param], &library.params[param].default) {
            return self.code(default).map(|value| self.as_number(value));
        }
        let mut frame = Frame::new(library, self.params.to_vec());
        let value = Machine::new(library, &mut frame, self.meter).param(param)?;
        self.value(&value)
    }

    pub(super) fn slot(&mut self) -> Slot {
        self.fresh += 1;
        self.fresh
    }

    /// An expression that stands for code that is already written.
    pub(super) fn quoted(&mut self, code: Snippet) -> Expr {
        let slot = self.slot();
        self.slots.insert(slot, code);
        Expr::var(slot)
    }

    /// What an expression would come to, without writing anything.
    pub(super) fn kind_of(&self, expr: &Expr) -> Fallible<ValueKind> {
        Ok(self.clone().code(expr)?.kind)
    }

    pub(super) fn noted(&mut self, code: Snippet) -> Snippet {
        let bits = code.kind.range().ends().map(|_| code.kind.range().bits());
        if self.widest.0.is_some_and(|widest| bits.is_none_or(|bits| bits > widest)) {
            self.widest = (bits, code.text.clone());
        }
        code
    }

    pub(super) fn literal(&mut self, number: &Int) -> Snippet {
        let text = match self.language {
            // C++ has no literal of 128 bits.
            Cpp if number.bits() > 63 => format!(
                "({}LL * (Int(1) << 63) + {}LL)",
                number.shr(63),
                number.mod_floor(&Int::ONE.shl(63))
            ),
            // Python may refuse more than 640 decimal digits in a program's text.
            Python if number.bits() > 2000 => number.with_big(|number| format!("{number:#x}")),
            Cpp if number.bits() > 10 => format!("{number}LL"),
            Rust if number.bits() > 10 => format!("({number} as Int)"),
            _ => number.to_string(),
        };
        self.noted(Snippet::new(
            text,
            ValueKind::Int(Interval::point(number.clone())),
            if number.is_negative() { 2 } else { 0 },
        ))
    }

    pub(super) fn call(&self, function: &str, arguments: &[&Snippet], kind: ValueKind) -> Snippet {
        Snippet::new(
            format!(
                "{function}({})",
                arguments
                    .iter()
                    .map(|argument| argument.lent(self.language))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            kind,
            0,
        )
    }

    pub(super) fn as_number(&self, code: Snippet) -> Snippet {
        match (&code.kind, self.language) {
            (ValueKind::Bool, language) => Snippet::new(
                format!("{}({})", language.pick("Int", "int", "Int::from"), code.text),
                ValueKind::Int(code.kind.range()),
                0,
            ),
            _ => code,
        }
    }

    pub(super) fn number(&mut self, expr: &Expr) -> Fallible<Snippet> {
        self.code(expr).map(|code| self.as_number(code))
    }

    pub(super) fn truth(&mut self, expr: &Expr) -> Fallible<Snippet> {
        Ok(match self.code(expr)? {
            code if code.kind == ValueKind::Bool => code,
            _ if let Some(constant) = expr.as_int() => {
                let word = (!constant.is_zero()).to_string();
                Snippet::new(
                    if self.language == Python {
                        word[..1].to_uppercase() + &word[1..]
                    } else {
                        word
                    },
                    ValueKind::Bool,
                    0,
                )
            }
            code => Snippet::new(format!("{} != 0", code.operand(2)), ValueKind::Bool, 3),
        })
    }

    /// The code as a value of a kind that it has been joined with.
    pub(super) fn coerced(&self, code: Snippet, kind: &ValueKind) -> Fallible<Snippet> {
        let language = self.language;
        match kind {
            ValueKind::Int(_) => Ok(self.as_number(code).typed(language)),
            ValueKind::List(..) if code.kind.length().all_at_most(0) => {
                Ok(self.empty(kind.clone()))
            }
            _ if language == Python || language.type_of(&code.kind) == language.type_of(kind) => {
                Ok(code)
            }
            _ => unsupported("a list that holds only empty lists, beside a list of other items,"),
        }
    }

    pub(super) fn code(&mut self, expr: &Expr) -> Fallible<Snippet> {
        self.meter.tick(300)?;
        self.spend(Work::Operation, 1.0);
        let code = match &expr.node {
            Node::Int(number) => self.literal(number),
            Node::Constant(Constant(value)) => self.value(value)?,
            Node::Var(slot) => self
                .slots
                .get(slot)
                .cloned()
                .map_or_else(|| unsupported("a name that has no value yet"), Ok)?,
            Node::Param(param) => match self.just_read.get(param).or(self.open.get(param)) {
                Some(variable) => variable.clone(),
                None => self.given_param(*param)?,
            },
            Node::Bind(slot, parts) => self.with_values(&[*slot], &parts[..1], &parts[1])?,
            Node::Call(function, _) if let Some(kept) = self.kept.get(function) => kept.clone(),
            Node::Call(function, arguments)
                if let Some(function) = self.program.library.functions.get(*function) =>
            {
                self.with_values(&function.arguments, arguments, &function.body)?
            }
            Node::Call(function, arguments) if questions::is_of_game(*function) => {
                self.intrinsic(*function, arguments)?
            }
            Node::Call(function, arguments) => self.prepared_call(*function, arguments)?,
            Node::If(parts) => {
                let (condition, yes, no) =
                    (self.truth(&parts[0])?, self.code(&parts[1])?, self.code(&parts[2])?);
                self.choice(&condition, yes, no)?
            }
            Node::Op(op, arguments) => self.operation(*op, arguments)?,
            Node::List(op, arguments) => self.list_operation(op, arguments)?,
            Node::Comprehension(clauses, item) => self.collected(None, clauses, item)?,
            Node::Ask(question, arguments) => self.question(*question, arguments)?,
            Node::Last(slot, parts) => self.last(*slot, parts)?,
        };
        if code.text.len() > 100_000 {
            return decline("the rules are too large once their `let`s are written out");
        }
        Ok(self.noted(code))
    }

    pub(super) fn choice(
        &self,
        condition: &Snippet,
        yes: Snippet,
        no: Snippet,
    ) -> Fallible<Snippet> {
        let Some(kind) = yes.kind.join(&no.kind) else {
            return unsupported("a choice between different kinds of value");
        };
        let (language, yes, no) =
            (self.language, self.coerced(yes, &kind)?, self.coerced(no, &kind)?);
        let text = match language {
            Cpp => format!("{} ? {} : {}", condition.operand(5), yes.operand(5), no.text),
            Python => format!("{} if {} else {}", yes.operand(5), condition.operand(5), no.text),
            Rust => format!(
                "if {} {{ {} }} else {{ {} }}",
                condition.operand(5),
                yes.owned(language),
                no.owned(language)
            ),
        };
        Ok(Snippet::new(text, kind, 6))
    }

    fn last(&mut self, slot: Slot, parts: &[Expr]) -> Fallible<Snippet> {
        let (low, high, name) =
            (self.number(&parts[0])?, self.number(&parts[1])?, self.loop_name());
        let span = low.kind.range().hull(&high.kind.range());
        let outer = self.slots.insert(slot, Snippet::place(&name, ValueKind::Int(span.clone())));
        let test = self.enclosed(|this| {
            this.tally.rounds *= 2.0 * span.bits().max(1) as f64;
            this.truth(&parts[2])
        })?;
        let test = test.text;
        self.slots.extend(outer.map(|outer| (slot, outer)));
        let test = self.language.pick(
            format!("[&](Int {name}) {{ return {test}; }}"),
            format!("lambda {name}: {test}"),
            format!("|{name}: Int| {test}"),
        );
        Ok(self.call(
            "last_true",
            &[&low, &high, &Snippet::new(test, ValueKind::Bool, 0)],
            ValueKind::Int(span.add(&Interval::between(-1, 0))),
        ))
    }

    /// The range of an operation's result, wherever it has one.
    fn range(&self, op: Op, operands: &[Snippet]) -> Interval {
        let mut ranges: Vec<Interval> =
            operands.iter().map(|operand| operand.kind.range()).collect();
        let either_sign = |size: Interval| size.hull(&size.neg());
        let natural = |range: &Interval| {
            Some(range.meet(&Interval::at_least(0)))
                .filter(|range| !range.is_empty())
                .unwrap_or(Interval::point(0))
        };
        match op {
            Op::Div if ranges[1].truth().is_none() => {
                return if ranges.iter().all(|it| it.all_at_least(0)) {
                    ranges[0].hull(&Interval::point(0))
                } else {
                    either_sign(ranges[0].abs())
                };
            }
            Op::Mod | Op::PowerMod if ranges[ranges.len() - 1].truth().is_none() => {
                return ranges[ranges.len() - 1].hull(&Interval::point(0));
            }
            Op::BitAnd | Op::BitOr | Op::Xor
                if !ranges.iter().all(|range| range.all_at_least(0)) =>
            {
                return either_sign(
                    ranges[0].abs().max(&ranges[1].abs()).rising(|size| Int::ONE.shl(size.bits())),
                );
            }
            Op::Pow | Op::Shl | Op::Shr | Op::PowerMod => ranges[1] = natural(&ranges[1]),
            Op::Valuation => ranges[1] = ranges[1].max(&Interval::point(2)),
            Op::Root => ranges = vec![natural(&ranges[0]), ranges[1].max(&Interval::point(1))],
            _ => {}
        }
        let mut scope = Scope::new(ranges.len(), self.meter);
        ranges.into_iter().enumerate().for_each(|(slot, range)| scope.set(slot, range));
        scope.enclose(&Node::Op(op, (0..operands.len()).map(Expr::var).collect()).into())
    }

    fn operation(&mut self, op: Op, arguments: &[Expr]) -> Fallible<Snippet> {
        let language = self.language;
        if let Op::And | Op::Or | Op::Not = op {
            let (a, b) = (
                self.truth(&arguments[0])?,
                arguments.get(1).map(|second| self.truth(second)).transpose()?,
            );
            let (word, level) = if op == Op::And {
                (language.pick("&&", "and", "&&"), 4)
            } else {
                (language.pick("||", "or", "||"), 5)
            };
            return Ok(match b {
                None => Snippet::new(
                    format!("{}{}", language.pick("!", "not ", "!"), a.operand(0)),
                    ValueKind::Bool,
                    language.pick(1, 4, 1),
                ),
                Some(b) => Snippet::new(
                    format!("{} {word} {}", a.operand(level), b.operand(level)),
                    ValueKind::Bool,
                    level,
                ),
            });
        }
        // Lists look for an item by comparing, which for numbers needs no function.
        if let (Op::Eq, [Expr { node: Node::List(ListOp::Compare, both), .. }, zero]) =
            (op, arguments)
            && *zero == Expr::int(0)
            && let Node::Var(slot) = &both[0].node
            && self.slots.get(slot).is_some_and(Snippet::is_copied)
        {
            return self.operation(op, both);
        }
        let mut operands =
            arguments.iter().map(|argument| self.number(argument)).collect::<Fallible<Vec<_>>>()?;
        let range = self.range(op, &operands);
        if operands.iter().all(|operand| operand.kind.range().as_point().is_some()) {
            let points: Vec<Int> =
                operands.iter().filter_map(|it| it.kind.range().as_point().cloned()).collect();
            match op.apply(&points, self.meter) {
                Ok(constant) if !op.gives_truth() => return Ok(self.literal(&constant)),
                _ => operands[0] = operands[0].clone().typed(language),
            }
        }
        let (a, b) = (&operands[0], &operands[operands.len() - 1]);
        let kind = if op.gives_truth() { ValueKind::Bool } else { ValueKind::Int(range) };
        let infix = |sign: &str, [left, right, level]: [u8; 3]| {
            Snippet::new(
                format!("{} {sign} {}", a.operand(left), b.operand(right)),
                kind.clone(),
                level,
            )
        };
        let is_plain = language == Python
            || (a.kind.range().all_at_least(0) && b.kind.range().all_at_least(0));
        let function = match op {
            Op::Add => return Ok(infix("+", [2, 1, 2])),
            Op::Sub => return Ok(infix("-", [2, 1, 2])),
            Op::Mul => return Ok(infix("*", [1, 0, 1])),
            Op::Div if is_plain => return Ok(infix(language.pick("/", "//", "/"), [1, 0, 1])),
            Op::Mod if is_plain => return Ok(infix("%", [1, 0, 1])),
            Op::Eq => return Ok(infix("==", [2, 2, 3])),
            Op::Ne => return Ok(infix("!=", [2, 2, 3])),
            Op::Le => return Ok(infix("<=", [2, 2, 3])),
            Op::Lt => return Ok(infix("<", [2, 2, 3])),
            Op::BitAnd => return Ok(infix("&", [0, 0, 6])),
            Op::BitOr => return Ok(infix("|", [0, 0, 6])),
            Op::Xor => return Ok(infix("^", [0, 0, 6])),
            Op::Pow if language == Python => return Ok(infix("**", [0, 0, 1])),
            Op::Shl if language == Python => return Ok(infix("<<", [0, 0, 6])),
            Op::Shr if language == Python => return Ok(infix(">>", [0, 0, 6])),
            Op::Div => "floor_div",
            Op::Mod => "floor_mod",
            Op::Pow => "power",
            Op::Shl => "shift_left",
            Op::Shr => "shift_right",
            Op::Min => language.pick("min<Int>", "min", "Int::min"),
            Op::Max => language.pick("max<Int>", "max", "Int::max"),
            Op::Abs => language.pick("magnitude", "abs", "Int::abs"),
            Op::Gcd => language.pick("common_factor", "math.gcd", "common_factor"),
            Op::Lcm => "common_multiple",
            Op::Root => "root",
            Op::IsSquare => "is_square",
            Op::IsPrime
                if a.kind.range().bits() > MAX_PRIME_BITS[usize::from(language == Python)] =>
            {
                return unsupported("a test of such large numbers for being prime");
            }
            Op::IsPrime => "is_prime",
            Op::PrimeCount if a.kind.range().bits() > MAX_COUNTED_BITS => {
                return unsupported("a count of the primes up to such large numbers");
            }
            Op::PrimeCount => "prime_count",
            Op::Valuation => "valuation",
            Op::BitLength => "bit_length",
            Op::Popcount => "count_ones",
            Op::PowerMod => {
                self.noted(Snippet::new(
                    "a product in power_mod",
                    ValueKind::Int(b.kind.range().abs().pow(&Interval::point(2))),
                    0,
                ));
                "power_mod"
            }
            Op::And | Op::Or | Op::Not => return unsupported("this condition"),
        };
        let bits = a.kind.range().bits().min(128) as f64;
        match op {
            Op::IsPrime if language != Python => {
                self.spend(Work::Comparison, (bits / 2.0).exp2().min(60.0 * bits))
            }
            Op::Min | Op::Max | Op::Abs => self.spend(Work::Item, 1.0),
            _ => self.spend(Work::Comparison, language.pick(bits, 5.0, bits)),
        }
        Ok(self.call(function, &operands.iter().collect::<Vec<_>>(), kind))
    }
}
