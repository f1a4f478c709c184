//! Restates questions about positions in terms of two functions on heaps, `label` and `options`.

use super::Language;
use super::limits::{Answers, Limits};
use super::snippet::{Snippet, ValueKind};
use super::terms::{Translator, unsupported};
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::Interval;
use grundy_rules::lower::algebra::written_items;
use grundy_rules::typed::{Clause, Expr, Fold, ListOp, Node, Op, Program, Question, Value};

/// Calls of functions that the rules do not define. Each takes a heap's numbers, then the player.
const LABEL: usize = usize::MAX;
const OPTIONS: usize = usize::MAX - 1;
/// `label` again, for a heap that a move leads to. A plan covers those without being asked.
pub(super) const LABEL_OF_OPTION: usize = usize::MAX - 2;

/// What the program asks of its game, and what is known of the answers.
#[derive(Clone)]
pub(super) struct Questions<'a> {
    /// Each of a heap's numbers, as far as it is asked about.
    pub(super) asked: Vec<ValueKind>,
    pub(super) needs_values: bool,
    pub(super) needs_options: bool,
    /// `None` until the ranges of the parameters are known.
    pub(super) limits: Option<&'a Limits>,
    /// Holds the label of every heap that the program meets.
    pub(super) labels: Interval,
    pub(super) has_values: bool,
    /// Whether every play is proved to end. If not, `label` stops the program where one does not.
    pub(super) ends: bool,
}

impl Questions<'_> {
    pub(super) fn new(program: &Program) -> Self {
        Questions {
            asked: vec![],
            needs_values: false,
            needs_options: false,
            limits: None,
            labels: Interval::at_least(0),
            has_values: !program.misere && !program.is_partisan() && program.endings.is_empty(),
            ends: false,
        }
    }
}

pub(super) fn call(function: usize, mut numbers: Vec<Expr>, player: Expr) -> Expr {
    numbers.push(player);
    Node::Call(function, numbers).into()
}

fn is_zero(value: Expr) -> Expr {
    Expr::op(Op::Eq, [value, Expr::int(0)])
}

impl Translator<'_> {
    pub(super) fn intrinsic(&mut self, function: usize, arguments: &[Expr]) -> Fallible<Snippet> {
        let count = arguments.len() - usize::from(!self.program.is_partisan());
        let codes = arguments[..count]
            .iter()
            .map(|argument| self.number(argument))
            .collect::<Fallible<Vec<_>>>()?;
        let state = (self.language == Language::Rust).then(|| "&game".to_owned());
        let listed: Vec<String> =
            state.into_iter().chain(codes.iter().map(|code| code.owned(self.language))).collect();
        let (listed, mut labels) = (listed.join(", "), self.questions.labels.clone());
        if function != LABEL_OF_OPTION {
            let heap: Vec<ValueKind> =
                codes[..arguments.len() - 1].iter().map(|code| code.kind.clone()).collect();
            let answers = match self.questions.limits {
                Some(limits) => limits.answers(&heap, self)?,
                None => Answers::unbounded(self.program),
            };
            let asked = &mut self.questions.asked;
            *asked = heap
                .iter()
                .enumerate()
                .map(|(place, kind)| {
                    asked.get(place).and_then(|known| known.join(kind)).unwrap_or(kind.clone())
                })
                .collect();
            if function == OPTIONS {
                self.questions.needs_options = true;
                return Ok(Snippet::new(format!("options({listed})"), answers.options, 0));
            }
            labels = labels.meet(&answers.labels);
        }
        Ok(Snippet::new(format!("label({listed})"), ValueKind::Int(labels), 0))
    }

    /// The label of some copies of a heap, given that of one.
    pub(super) fn label_of_copies(&self, label: Expr, is_there: Expr, copies: Expr) -> Expr {
        let parity = Expr::op(Op::Mod, [copies, Expr::int(2)]);
        // Pairs cancel unseen only in a game that is known to end.
        let parts = match self.questions.ends {
            true => vec![Expr::op(Op::And, [is_there, parity]), label, Expr::int(0)],
            false => vec![is_there, Expr::op(Op::Mul, [label, parity]), Expr::int(0)],
        };
        Node::If(parts).into()
    }

    /// All the numbers of a heap, of which the last may be left to their defaults.
    pub(super) fn numbers_of(&mut self, heap: &Expr) -> Fallible<Vec<Expr>> {
        let mut numbers = match (self.kind_of(heap)?, written_items(heap)) {
            (ValueKind::List(..), Some(items)) if !self.program.fields.has_lists() => items,
            (ValueKind::List(_, length), None) if !self.program.fields.has_lists() => {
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
    pub(super) fn nim_sum(
        &mut self,
        function: usize,
        heaps: &Expr,
        player: &Expr,
    ) -> Fallible<Expr> {
        let xor = |a: Expr, b: Expr| Expr::op(Op::Xor, [a, b]);
        let is_single = written_items(heaps).is_some_and(|items| items.len() == 1)
            || matches!(heaps.node, Node::If(_));
        self.questions.needs_values |= !is_single;
        Ok(match &heaps.node {
            Node::If(parts) => Node::If(vec![
                parts[0].clone(),
                self.nim_sum(function, &parts[1], player)?,
                self.nim_sum(function, &parts[2], player)?,
            ])
            .into(),
            _ if let Some(items) = written_items(heaps) => {
                let labels = items
                    .iter()
                    .map(|heap| Ok(call(function, self.numbers_of(heap)?, player.clone())))
                    .collect::<Fallible<Vec<_>>>()?;
                labels.into_iter().reduce(xor).unwrap_or(Expr::int(0))
            }
            Node::List(ListOp::Concat, both) => xor(
                self.nim_sum(function, &both[0], player)?,
                self.nim_sum(function, &both[1], player)?,
            ),
            Node::List(ListOp::Repeat, both) => {
                let (label, copies) = (self.nim_sum(function, &both[0], player)?, both[1].clone());
                self.label_of_copies(
                    label,
                    Expr::op(Op::Le, [Expr::int(1), copies.clone()]),
                    copies,
                )
            }
            _ => {
                let (slot, item) = (self.slot(), self.kind_of(heaps)?.item());
                self.slots.insert(slot, Snippet::place("heap", item));
                let label = call(function, self.numbers_of(&Expr::var(slot))?, player.clone());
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
            (list, Snippet::place("heaps", kind)),
            (place, Snippet::place("place", ValueKind::Int(Interval::point(0)))),
        ]);
        self.slots.insert(
            after,
            Snippet::place("after", Answers::unbounded(self.program).options.item()),
        );
        let (sum, numbers) = (
            self.nim_sum(LABEL, heaps, player)?,
            self.numbers_of(&Expr::list(ListOp::Index, [Expr::var(list), Expr::var(place)]))?,
        );
        let needs_values = self.questions.needs_values;
        let left = self.nim_sum(
            LABEL_OF_OPTION,
            &Expr::var(after),
            &Expr::op(Op::Sub, [Expr::int(1), player.clone()]),
        )?;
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

    pub(super) fn question(&mut self, question: Question, arguments: &[Expr]) -> Fallible<Snippet> {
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
        let label = self.nim_sum(LABEL, &arguments[0], &player)?;
        if self.questions.needs_values && !self.questions.has_values {
            return decline(
                "the game has no Grundy values, and an emitted program cannot play out sums without them",
            );
        }
        let answer = match question {
            Question::Wins => Expr::op(Op::Ne, [label, Expr::int(0)]),
            Question::Loses => is_zero(label),
            // No label is negative, but finding it shows that play ends.
            Question::Draws => Expr::op(Op::Lt, [label, Expr::int(0)]),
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
