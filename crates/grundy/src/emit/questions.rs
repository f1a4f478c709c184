//! Restates questions about positions in terms of two functions on heaps, `label` and `options`.

use super::Language;
use super::code::{Code, Kind};
use super::terms::{Translator, unsupported};
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::Interval;
use grundy_rules::lower::algebra::written_items;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Clause, Expr, Fold, ListOp, Node, Op, Question, Value};

/// Calls of functions that the rules do not define. Each takes a heap's numbers, then the player.
pub(super) const LABEL: usize = usize::MAX;
pub(super) const OPTIONS: usize = usize::MAX - 1;

/// Stands for the number of a heap's options, and of their parts, which only a count depends on.
const FEW: i64 = 40;

/// What the program asks of its game, and how it is to call for it.
#[derive(Clone)]
pub(super) struct Questions {
    pub(super) measure: Measure,
    /// Whether the functions take a state, in Rust.
    pub(super) has_state: bool,
    /// Whether the rules are being translated, rather than the judge section.
    pub(super) is_in_rules: bool,
    /// Each of a heap's numbers, as far as it is asked about, and as `options` gives it.
    pub(super) asked: Vec<Kind>,
    pub(super) left: Kind,
    pub(super) labels: Interval,
    pub(super) needs_values: bool,
    pub(super) needs_options: bool,
}

pub(super) fn call(function: usize, mut numbers: Vec<Expr>, player: Expr) -> Expr {
    numbers.push(player);
    Node::Call(function, numbers).into()
}

fn is_zero(value: Expr) -> Expr {
    Expr::op(Op::Eq, [value, Expr::int(0)])
}

impl Translator<'_> {
    pub(super) fn intrinsic(&mut self, function: usize, arguments: &[Expr]) -> Fallible<Code> {
        let count = arguments.len() - usize::from(!self.program.is_partisan());
        let codes = arguments[..count]
            .iter()
            .map(|argument| self.number(argument))
            .collect::<Fallible<Vec<_>>>()?;
        let questions = &mut self.questions;
        if !questions.is_in_rules {
            let known = codes.iter().take(arguments.len() - 1).enumerate();
            questions.asked = known
                .map(|(place, code)| {
                    questions
                        .asked
                        .get(place)
                        .and_then(|asked| asked.join(&code.kind))
                        .unwrap_or(code.kind.clone())
                })
                .collect();
        }
        let state = (self.language == Language::Rust && questions.has_state)
            .then(|| if questions.is_in_rules { "game" } else { "&game" }.to_owned());
        let listed = state
            .into_iter()
            .chain(codes.iter().map(|code| code.owned(self.language)))
            .collect::<Vec<_>>()
            .join(", ");
        questions.needs_options |= function == OPTIONS;
        Ok(match function {
            LABEL => Code::new(format!("label({listed})"), Kind::Int(questions.labels.clone()), 0),
            _ => Code::new(
                format!("options({listed})"),
                Kind::list(Kind::list(questions.left.clone(), FEW), FEW),
                0,
            ),
        })
    }

    /// All the numbers of a heap, of which the last may be left to their defaults.
    pub(super) fn numbers_of(&mut self, heap: &Expr) -> Fallible<Vec<Expr>> {
        let mut numbers = match (self.kind_of(heap)?, written_items(heap)) {
            (Kind::List(..), Some(items)) if !self.program.fields.has_lists() => items,
            (Kind::List(_, length), None) if !self.program.fields.has_lists() => {
                let Some(length) = length.as_point() else {
                    return unsupported("heaps with different numbers of numbers");
                };
                (0..length.saturating_u64())
                    .map(|place| Expr::list(ListOp::Index, [heap.clone(), Expr::int(place)]))
                    .collect()
            }
            _ => vec![heap.clone()],
        };
        for default in self
            .program
            .fields
            .iter()
            .skip(numbers.len())
            .filter_map(|number| number.default.clone())
        {
            let bound = numbers.iter().enumerate().fold(default, |body, (slot, number)| {
                Node::Bind(slot, vec![number.clone(), body]).into()
            });
            numbers.push(bound);
        }
        Ok(numbers)
    }

    /// The label of one heap, or the nim-sum of the labels of a list of them.
    pub(super) fn nim_sum(&mut self, heaps: &Expr, player: &Expr) -> Fallible<Expr> {
        let xor = |a: Expr, b: Expr| Expr::op(Op::Xor, [a, b]);
        let is_single = written_items(heaps).is_some_and(|items| items.len() == 1)
            || matches!(heaps.node, Node::If(_));
        self.questions.needs_values |= !is_single;
        Ok(match &heaps.node {
            Node::If(parts) => Node::If(vec![
                parts[0].clone(),
                self.nim_sum(&parts[1], player)?,
                self.nim_sum(&parts[2], player)?,
            ])
            .into(),
            _ if let Some(items) = written_items(heaps) => {
                let labels = items
                    .iter()
                    .map(|heap| Ok(call(LABEL, self.numbers_of(heap)?, player.clone())))
                    .collect::<Fallible<Vec<_>>>()?;
                labels.into_iter().reduce(xor).unwrap_or(Expr::int(0))
            }
            Node::List(ListOp::Concat, both) => {
                xor(self.nim_sum(&both[0], player)?, self.nim_sum(&both[1], player)?)
            }
            Node::List(ListOp::Repeat, both) => {
                let copies = if self.kind_of(&both[1])?.range().all_at_least(0) {
                    both[1].clone()
                } else {
                    Expr::op(Op::Max, [both[1].clone(), Expr::int(0)])
                };
                Node::If(vec![
                    Expr::op(Op::Mod, [copies, Expr::int(2)]),
                    self.nim_sum(&both[0], player)?,
                    Expr::int(0),
                ])
                .into()
            }
            _ => {
                let (slot, item) = (self.slot(), self.kind_of(heaps)?.item());
                self.slots.insert(slot, Code::place("heap", item));
                let label = call(LABEL, self.numbers_of(&Expr::var(slot))?, player.clone());
                Expr::list(
                    ListOp::Fold(Fold::NimSum),
                    [Node::Comprehension(vec![Clause::For(slot, heaps.clone())], Box::new(label))
                        .into()],
                )
            }
        })
    }

    /// The pairs of a heap's place and an option of it that leave a losing position.
    fn winning_moves(&mut self, heaps: &Expr, player: &Expr) -> Fallible<Expr> {
        let [total, list, place, after] = [(); 4].map(|()| self.slot());
        let (once, kind) =
            (|value: Expr| Expr::list(ListOp::Literal, [value]), self.kind_of(heaps)?);
        self.slots.extend([
            (list, Code::place("heaps", kind)),
            (place, Code::place("place", Kind::Int(Interval::point(0)))),
        ]);
        self.slots
            .insert(after, Code::place("after", Kind::list(self.questions.left.clone(), FEW)));
        let (sum, numbers) = (
            self.nim_sum(heaps, player)?,
            self.numbers_of(&Expr::list(ListOp::Index, [Expr::var(list), Expr::var(place)]))?,
        );
        let needs_values = self.questions.needs_values;
        let left =
            self.nim_sum(&Expr::var(after), &Expr::op(Op::Sub, [Expr::int(1), player.clone()]))?;
        // An option of a game without values is one heap, whose outcome is its label.
        self.questions.needs_values = needs_values;
        let rest =
            Expr::op(Op::Xor, [Expr::var(total), call(LABEL, numbers.clone(), player.clone())]);
        let last = Expr::op(
            Op::Sub,
            [Expr::list(ListOp::Fold(Fold::Len), [Expr::var(list)]), Expr::int(1)],
        );
        let clauses = vec![
            Clause::For(total, once(sum)),
            Clause::For(list, once(heaps.clone())),
            Clause::For(place, Expr::list(ListOp::To, [Expr::int(0), last])),
            Clause::For(
                after,
                Expr::list(
                    ListOp::Sorted,
                    [Expr::list(ListOp::Distinct, [call(OPTIONS, numbers, player.clone())])],
                ),
            ),
            Clause::If(Expr::op(Op::Eq, [left, rest])),
        ];
        Ok(Node::Comprehension(
            clauses,
            Box::new(Expr::list(ListOp::Literal, [Expr::var(place), Expr::var(after)])),
        )
        .into())
    }

    pub(super) fn question(&mut self, question: Question, arguments: &[Expr]) -> Fallible<Code> {
        if question == Question::CountLosing {
            return unsupported("`count_losing`");
        }
        if let Question::Score | Question::Remoteness = question {
            return unsupported("`score` or `remoteness`");
        }
        let [first, second] =
            self.program.players.each_ref().map(|name| Expr::constant(Value::text(name)));
        let player = arguments.get(1).map_or(Expr::int(0), |name| {
            Expr::op(
                Op::Ne,
                [Expr::list(ListOp::Compare, [name.clone(), first.clone()]), Expr::int(0)],
            )
        });
        self.questions.needs_values |= question == Question::Grundy;
        let label = self.nim_sum(&arguments[0], &player)?;
        if self.questions.needs_values && self.questions.measure == Measure::Outcome {
            return decline(
                "the game has no Grundy values, and an emitted program cannot play out sums without them",
            );
        }
        let answer = match question {
            Question::Wins => Expr::op(Op::Ne, [label, Expr::int(0)]),
            Question::Loses => is_zero(label),
            // A program is emitted only for a game that ends.
            Question::Draws => Expr::op(Op::Not, [Expr::int(1)]),
            Question::Winner if arguments.len() == 1 => Node::If(vec![label, first, second]).into(),
            Question::Winner => {
                Node::If(vec![Expr::op(Op::Eq, [is_zero(label), player]), first, second]).into()
            }
            Question::WinningMoves => self.winning_moves(&arguments[0], &player)?,
            _ => label,
        };
        self.code(&answer)
    }
}
