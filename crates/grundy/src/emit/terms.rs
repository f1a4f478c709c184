//! Translates numbers and conditions. Each carries its range, from which overflow is ruled out.

use std::collections::{BTreeSet, HashMap};

use super::Language::{self, Cpp, Python, Rust};
use super::code::{Code, Kind};
use super::questions::Questions;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::{Interval, Scope};
use grundy_rules::typed::{Constant, Expr, Frame, Machine, Node, Op, Program, Slot, Value};

/// Words that one of the languages, or its library, has a use for.
const TAKEN: &str = "abs all and any as assert async auto await bool box break case catch cell char cin class clock const continue count \
    cout crate def default del delete div do double dyn elif else end enum except exit exp explicit export extern final finally float fn for free \
    friend from game gen global goto heap id if impl import in index inline input int is item items iter label lambda left len let list log long \
    loop macro main map match math max memo min mod move mut namespace new next nonlocal not operator or out override pair pass player pow print priv \
    private protected pub public raise range read ref register remove return right round row rows seen self set short signed size sizeof sorted \
    static std str string struct sum super swap switch sys template text this throw time total trait true false try tuple type typedef union \
    unsafe unsigned use using vector virtual void volatile where while with words write xor mark_ period_ key_ found_ amounts_ pieces_ options yield y0 y1 yn j0 j1 jn zip";

#[derive(Clone)]
pub(super) struct Translator<'a> {
    pub(super) language: Language,
    pub(super) program: &'a Program,
    pub(super) meter: &'a Meter,
    pub(super) params: Vec<Option<Value>>,
    /// What stands for each slot, each parameter that is read from the input, and each kept `let`.
    pub(super) slots: HashMap<Slot, Code>,
    pub(super) open: Vec<(usize, Code)>,
    pub(super) kept: HashMap<usize, Code>,
    pub(super) names: BTreeSet<String>,
    /// The declarations of constant lists.
    pub(super) constants: Vec<String>,
    /// The most bits that any number needs, and where; `None` if there is no bound.
    pub(super) widest: (Option<u64>, String),
    pub(super) questions: Questions,
    fresh: Slot,
}

pub(super) fn unsupported<T>(what: &str) -> Fallible<T> {
    decline(format!("{what} cannot be written in an emitted program"))
}

impl<'a> Translator<'a> {
    pub(super) fn new(
        language: Language,
        program: &'a Program,
        params: &[Option<Value>],
        questions: Questions,
        meter: &'a Meter,
    ) -> Translator<'a> {
        let names = TAKEN
            .split_whitespace()
            .chain(language.library().map(|(name, _)| name))
            .map(str::to_owned)
            .collect();
        let (slots, kept, widest) = (HashMap::new(), HashMap::new(), (Some(0), String::new()));
        Translator {
            language,
            program,
            meter,
            params: params.to_vec(),
            slots,
            open: vec![],
            kept,
            names,
            constants: vec![],
            widest,
            questions,
            fresh: 1 << 30,
        }
    }

    /// A name that is safe in every language, and new.
    pub(super) fn name(&mut self, wanted: &str) -> String {
        let is_plain = wanted.len() <= 3
            && wanted.starts_with(|c: char| c.is_ascii_lowercase())
            && wanted.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
        // A longer name might be one of the many that a C library declares.
        let letters: String = wanted
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .take(24)
            .collect::<String>()
            .to_lowercase();
        let base = if is_plain && wanted.len() < 3 {
            letters
        } else {
            format!("{}{letters}_", if letters.starts_with(char::is_alphabetic) { "" } else { "v" })
        };
        let name = (1..)
            .map(|count| {
                if count == 1 {
                    base.clone()
                } else {
                    format!("{}_{count}", base.trim_end_matches('_'))
                }
            })
            .find(|name| !self.names.contains(name));
        self.names.extend(name.clone());
        name.unwrap_or(base)
    }

    pub(super) fn loop_name(&mut self) -> String {
        let unused = ["i", "j", "t", "u", "v", "w", "p", "q", "r"]
            .into_iter()
            .find(|name| !self.names.contains(*name));
        self.name(unused.unwrap_or("i"))
    }

    pub(super) fn slot(&mut self) -> Slot {
        self.fresh += 1;
        self.fresh
    }

    /// An expression that stands for code that is already written.
    pub(super) fn quoted(&mut self, code: Code) -> Expr {
        let slot = self.slot();
        self.slots.insert(slot, code);
        Expr::var(slot)
    }

    /// What an expression would come to, without writing anything.
    pub(super) fn kind_of(&self, expr: &Expr) -> Fallible<Kind> {
        Ok(self.clone().code(expr)?.kind)
    }

    pub(super) fn noted(&mut self, code: Code) -> Code {
        let bits = code.kind.range().ends().map(|_| code.kind.range().bits());
        if self.widest.0.is_some_and(|widest| bits.is_none_or(|bits| bits > widest)) {
            self.widest = (bits, code.text.clone());
        }
        code
    }

    pub(super) fn literal(&mut self, number: &Int) -> Code {
        let text = match self.language {
            // C++ has no literal of 128 bits.
            Cpp if number.bits() > 63 => format!(
                "((Int){}LL << 62 | {}LL)",
                number.shr(62),
                number.mod_floor(&Int::ONE.shl(62))
            ),
            Cpp if number.bits() > 10 => format!("{number}LL"),
            Rust if number.bits() > 10 => format!("({number} as Int)"),
            _ => number.to_string(),
        };
        self.noted(Code::new(
            text,
            Kind::Int(Interval::point(number.clone())),
            if number.is_negative() { 2 } else { 0 },
        ))
    }

    pub(super) fn call(&self, function: &str, arguments: &[&Code], kind: Kind) -> Code {
        Code::new(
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

    pub(super) fn as_number(&self, code: Code) -> Code {
        match (&code.kind, self.language) {
            (Kind::Bool, language) => Code::new(
                format!("{}({})", language.pick("Int", "int", "Int::from"), code.text),
                Kind::Int(code.kind.range()),
                0,
            ),
            _ => code,
        }
    }

    pub(super) fn number(&mut self, expr: &Expr) -> Fallible<Code> {
        self.code(expr).map(|code| self.as_number(code))
    }

    pub(super) fn truth(&mut self, expr: &Expr) -> Fallible<Code> {
        Ok(match self.code(expr)? {
            code if code.kind == Kind::Bool => code,
            _ if let Some(constant) = expr.as_int() => {
                let word = (!constant.is_zero()).to_string();
                Code::new(
                    if self.language == Python {
                        word[..1].to_uppercase() + &word[1..]
                    } else {
                        word
                    },
                    Kind::Bool,
                    0,
                )
            }
            code => Code::new(format!("{} != 0", code.operand(2)), Kind::Bool, 3),
        })
    }

    /// The code as a value of a kind that it has been joined with.
    pub(super) fn coerced(&self, code: Code, kind: &Kind) -> Code {
        match kind {
            Kind::Int(_) => self.as_number(code),
            Kind::List(..) if code.kind.length().all_at_most(0) => self.empty(kind.clone()),
            _ => code,
        }
    }

    pub(super) fn code(&mut self, expr: &Expr) -> Fallible<Code> {
        self.meter.tick(300)?;
        let code = match &expr.node {
            Node::Int(number) => self.literal(number),
            Node::Constant(Constant(value)) => self.value(value)?,
            Node::Var(slot) => self
                .slots
                .get(slot)
                .cloned()
                .map_or_else(|| unsupported("a name that has no value yet"), Ok)?,
            Node::Param(param)
                if let Some((_, code)) = self.open.iter().rfind(|(open, _)| open == param) =>
            {
                code.clone()
            }
            Node::Param(param)
                if let (None, Some(default)) =
                    (&self.params[*param], &self.program.library.params[*param].default) =>
            {
                self.code(default)?
            }
            Node::Param(param) => {
                let library = &self.program.library;
                let value = Machine::new(
                    library,
                    &mut Frame::new(library, self.params.clone()),
                    self.meter,
                )
                .param(*param)?;
                self.value(&value)?
            }
            Node::Bind(slot, parts) => {
                let bound = self.code(&parts[0])?;
                self.slots.insert(*slot, bound);
                self.code(&parts[1])?
            }
            Node::Call(function, _) if let Some(kept) = self.kept.get(function) => kept.clone(),
            Node::Call(function, arguments)
                if let Some(function) = self.program.library.functions.get(*function) =>
            {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.code(argument))
                    .collect::<Fallible<Vec<_>>>()?;
                self.slots.extend(function.arguments.iter().copied().zip(arguments));
                self.code(&function.body)?
            }
            Node::Call(function, arguments) => self.intrinsic(*function, arguments)?,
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

    pub(super) fn choice(&self, condition: &Code, yes: Code, no: Code) -> Fallible<Code> {
        let Some(kind) = yes.kind.join(&no.kind) else {
            return unsupported("a choice between different kinds of value");
        };
        let (language, yes, no) =
            (self.language, self.coerced(yes, &kind), self.coerced(no, &kind));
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
        Ok(Code::new(text, kind, 6))
    }

    fn last(&mut self, slot: Slot, parts: &[Expr]) -> Fallible<Code> {
        let (low, high, name) =
            (self.number(&parts[0])?, self.number(&parts[1])?, self.loop_name());
        let span = low.kind.range().hull(&high.kind.range());
        let outer = self.slots.insert(slot, Code::place(&name, Kind::Int(span.clone())));
        let test = self.truth(&parts[2])?.text;
        self.slots.extend(outer.map(|outer| (slot, outer)));
        let test = self.language.pick(
            format!("[&](Int {name}) {{ return {test}; }}"),
            format!("lambda {name}: {test}"),
            format!("|{name}: Int| {test}"),
        );
        Ok(self.call(
            "last_true",
            &[&low, &high, &Code::new(test, Kind::Bool, 0)],
            Kind::Int(span.add(&Interval::between(-1, 0))),
        ))
    }

    /// The range of an operation's result, wherever it has one.
    fn range(&self, op: Op, operands: &[Code]) -> Interval {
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
            Op::Root => ranges[0] = natural(&ranges[0]),
            _ => {}
        }
        let mut scope = Scope::new(ranges.len(), self.meter);
        ranges.into_iter().enumerate().for_each(|(slot, range)| scope.set(slot, range));
        scope.enclose(&Node::Op(op, (0..operands.len()).map(Expr::var).collect()).into())
    }

    fn operation(&mut self, op: Op, arguments: &[Expr]) -> Fallible<Code> {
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
                None => Code::new(
                    format!("{}{}", language.pick("!", "not ", "!"), a.operand(0)),
                    Kind::Bool,
                    language.pick(1, 4, 1),
                ),
                Some(b) => Code::new(
                    format!("{} {word} {}", a.operand(level), b.operand(level)),
                    Kind::Bool,
                    level,
                ),
            });
        }
        let operands =
            arguments.iter().map(|argument| self.number(argument)).collect::<Fallible<Vec<_>>>()?;
        let (a, b, range) =
            (&operands[0], &operands[operands.len() - 1], self.range(op, &operands));
        if let Some(constant) = range.as_point().filter(|_| !op.gives_truth()) {
            return Ok(self.literal(constant));
        }
        let kind = if op.gives_truth() { Kind::Bool } else { Kind::Int(range.clone()) };
        let infix = |sign: &str, [left, right, level]: [u8; 3]| {
            Code::new(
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
            Op::Mul if language != Python && range.bits() > 30 && !a.is_place && !b.is_place => {
                let widened = language.pick(
                    format!("Int({})", a.text),
                    String::new(),
                    format!("({} as Int)", a.operand(0)),
                );
                return Ok(Code::new(format!("{widened} * {}", b.operand(0)), kind, 1));
            }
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
            Op::IsPrime if a.kind.range().bits() > 44 => {
                return unsupported("a test of such large numbers for being prime");
            }
            Op::IsPrime => "is_prime",
            Op::BitLength => "bit_length",
            Op::Popcount => "count_ones",
            Op::PowerMod => {
                self.noted(Code::new(
                    "a product in power_mod",
                    Kind::Int(b.kind.range().abs().pow(&Interval::point(2))),
                    0,
                ));
                "power_mod"
            }
            Op::And | Op::Or | Op::Not => return unsupported("this condition"),
        };
        Ok(self.call(function, &operands.iter().collect::<Vec<_>>(), kind))
    }
}
