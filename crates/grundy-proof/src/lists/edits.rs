//! Moves that look at, and change, only a few neighbouring items of a list.
//!
//! A list that is long enough is `left + window + right` in as many ways as the window has places.
//! Each move is an edit of one of those windows: it depends on the window's items, on the heap's
//! numbers and on the lengths of `left` and `right`, and it copies `left` and `right`. A shorter list
//! is a window by itself.
//!
//! A rule with a loop over the list's places gives each place to the window in which that item has
//! `before` items before it, or else to the first or the last window. Any other rule must stay within
//! the first window, or within the last.

use std::ops::Range as Places;

use super::derived::length;
use super::symbolic::{Evaluator, Piece, Symbolic, length_of, unknown_part};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_rules::lower::algebra::{Linear, at_most, plus};
use grundy_rules::lower::{Form, Interval, Leaves, Rule, Scope, Stage, run_stages};
use grundy_rules::typed::{
    Clause, Depth, Expr, Frame, Heap, Library, List, ListOp, Machine, Node, Player, Slot, Value,
};

/// The widest window.
pub(super) const MAX_WIDTH: usize = 5;
const SPARE_SLOTS: usize = 32;

/// Edits are compared with the written rules on this many lists of each length.
const COMPARED: usize = 12;

/// Takes an edit, its new items, and a machine that holds the variables of its loops.
type EditVisitor<'a> = dyn FnMut(&Edit, Vec<Int>, &mut Machine) -> Fallible<()> + 'a;

/// The variables that stand for the parts of a list.
#[derive(Clone, Copy)]
pub(super) struct Symbols {
    /// The heap's list field, and how many fields it has.
    pub(super) list: Slot,
    pub(super) fields: usize,
    first: Slot,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Empty,
    NotEmpty,
    Any,
}

#[derive(Clone)]
pub(super) struct Edit {
    pub(super) player: Option<Player>,
    pub(super) stages: Vec<Stage>,
    /// What takes the window's place.
    pub(super) items: Vec<Piece>,
    /// The slot and the new value of each of the heap's numbers.
    pub(super) numbers: Vec<(Slot, Expr)>,
}

#[derive(Clone)]
pub(super) struct Window {
    pub(super) left: Side,
    pub(super) width: usize,
    pub(super) right: Side,
    pub(super) edits: Vec<Edit>,
}

pub(super) struct Edits {
    pub(super) symbols: Symbols,
    pub(super) width: usize,
    pub(super) windows: Vec<Window>,
}

/// The rules that are to be taken apart.
pub(super) struct Moves<'a> {
    pub(super) rules: &'a [Rule],
    /// It holds wherever a move is made. It may read the list's length from [`Symbols::length`].
    pub(super) guard: Expr,
    pub(super) symbols: Symbols,
    /// The ranges of the variables that the rules read beside the heap.
    pub(super) ranges: &'a [(Slot, Interval)],
}

/// Which item of a window a rule is applied to.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    /// The loop of this stage is at the item, and its variable is the item's place plus `shift`.
    Loop {
        stage: usize,
        shift: i64,
    },
    Front,
    Back,
}

impl Symbols {
    /// For a heap of one list and any numbers. The slots from `first` on must be free.
    pub(super) fn new(form: &Form, first: Slot) -> Fallible<Symbols> {
        let fields = &form.program.fields;
        let mut lists = (0..fields.len()).filter(|&slot| fields[slot].depth != Depth::Number);
        match (lists.next(), lists.next()) {
            (Some(list), None) if fields[list].depth == Depth::List => {
                Ok(Symbols { list, fields: fields.len(), first })
            }
            _ => decline("a heap has several lists, or a list of lists"),
        }
    }

    /// The lists on the left and on the right of the window.
    fn rests(self) -> [Slot; 2] {
        [self.first, self.first + 1]
    }

    pub(super) fn rest_lengths(self) -> [Slot; 2] {
        [self.first + 2, self.first + 3]
    }

    pub(super) fn length(self) -> Slot {
        self.first + 4
    }

    pub(super) fn item(self, place: usize) -> Slot {
        self.first + 5 + place
    }

    pub(super) fn items(self, width: usize) -> Vec<Expr> {
        (0..width).map(|place| Expr::var(self.item(place))).collect()
    }

    /// How many slots are in use.
    pub(super) fn count(self) -> usize {
        self.item(MAX_WIDTH) + SPARE_SLOTS
    }

    pub(super) fn numbers(self) -> impl Iterator<Item = Slot> {
        (0..self.fields).filter(move |&slot| slot != self.list)
    }

    /// Evaluates on `left + window + right`.
    pub(super) fn evaluator<'m>(self, window: &Window, meter: &'m Meter) -> Evaluator<'m> {
        let mut scope = Scope::new(self.count(), meter);
        for slot in self.numbers().chain(self.item(0)..self.item(MAX_WIDTH)) {
            scope.set(slot, Interval::at_least(0));
        }
        let [left, right] = [(0, window.left), (1, window.right)].map(|(place, side)| {
            let [list, length] = [self.rests()[place], self.rest_lengths()[place]];
            scope.set(length, Interval::at_least(i64::from(side == Side::NotEmpty)));
            (side != Side::Empty)
                .then(|| Piece::Rest { list: Expr::var(list), length: Expr::var(length) })
        });
        let items = self.items(window.width).into_iter().map(Piece::number);
        let whole: Vec<Piece> = left.into_iter().chain(items).chain(right).collect();
        let length = length_of(&whole);
        let mut evaluator =
            Evaluator::new(scope, self.list, whole, self.item(MAX_WIDTH)..self.count());
        evaluator.bind(self.length(), Symbolic::Plain(length));
        evaluator
    }
}

/// The first loop of a rule that runs over the list's places, and stays within them.
pub(super) fn loop_over_places(rule: &Rule, list: Slot) -> Option<Anchor> {
    rule.stages.iter().enumerate().find_map(|(stage, it)| match it {
        Stage::Range(range) if range.divides.is_none() => {
            let excess = Linear::difference(&range.high, &length(list)).as_constant()?.to_i64()?;
            let shift = excess.checked_add(1)?.max(0);
            (*range.low.as_int()? >= shift).then_some(Anchor::Loop { stage, shift })
        }
        Stage::Each(Clause::Unpack(slots, all)) if slots.len() == 2 => (*all
            == Expr::list(ListOp::Enumerate, [Expr::var(list)]))
        .then_some(Anchor::Loop { stage, shift: 0 }),
        _ => None,
    })
}

impl Window {
    pub(super) fn new(left: Side, width: usize, right: Side) -> Window {
        Window { left, width, right, edits: vec![] }
    }

    /// The items that it answers for, if a window in the middle does so for the one after `before`.
    fn centres(&self, before: usize) -> Places<usize> {
        let first = if self.left == Side::Empty { 0 } else { before };
        first..if self.right == Side::Empty { self.width } else { before + 1 }
    }
}

impl Edit {
    pub(super) fn exprs(&self) -> Vec<Expr> {
        let result = Symbolic::Row(self.items.clone()).to_expr();
        let stages = self.stages.iter().flat_map(Stage::exprs).cloned();
        stages.chain(self.numbers.iter().map(|(_, value)| value.clone())).chain([result]).collect()
    }

    pub(super) fn mentions(&self, slot: Slot) -> bool {
        self.exprs().iter().any(|expr| expr.mentions(slot))
    }

    /// The new items, if it is known how many they are.
    pub(super) fn new_items(&self) -> Fallible<Vec<Expr>> {
        Symbolic::Row(self.items.clone()).into_numbers()
    }
}

impl Moves<'_> {
    /// The edits that one rule makes in a window.
    pub(super) fn edits(
        &self,
        rule: &Rule,
        anchor: Anchor,
        before: usize,
        window: &Window,
        meter: &Meter,
    ) -> Fallible<Vec<Edit>> {
        let centres = match anchor {
            Anchor::Loop { .. } => window.centres(before),
            Anchor::Front => 0..usize::from(window.left == Side::Empty),
            Anchor::Back => 0..usize::from(window.right == Side::Empty),
        };
        let (mut start, mut edits) = (self.symbols.evaluator(window, meter), vec![]);
        self.ranges.iter().for_each(|(slot, range)| start.scope.set(*slot, range.clone()));
        for centre in centres {
            let piece = usize::from(window.left != Side::Empty) + centre;
            for (stages, edit) in start.each_path(|path| self.edit(rule, anchor, piece, path))? {
                let edit = Edit { stages, ..edit };
                if self.symbols.rests().iter().any(|rest| edit.mentions(*rest)) {
                    return unknown_part();
                }
                edits.push(edit);
            }
        }
        Ok(edits)
    }

    /// What a rule does on one path, with its loop over places at this piece of the list.
    fn edit(
        &self,
        rule: &Rule,
        anchor: Anchor,
        piece: usize,
        path: &mut Evaluator,
    ) -> Fallible<Option<Edit>> {
        if !path.enter(&Stage::If(self.guard.clone()))? {
            return Ok(None);
        }
        for (place, stage) in rule.stages.iter().enumerate() {
            let goes_on = match anchor {
                Anchor::Loop { stage: at, shift } if at == place => {
                    let index = plus(length_of(&path.whole[..piece]), shift);
                    path.bind(stage.slots()[0], Symbolic::Plain(index.clone()));
                    if let Stage::Range(range) = stage {
                        let (low, high) = (path.number(&range.low)?, path.number(&range.high)?);
                        path.demand(at_most(low, index.clone()))
                            && path.demand(at_most(index, high))
                    } else {
                        let item = Symbolic::Row(vec![path.whole[piece].clone()]).into_items()?;
                        path.bind(stage.slots()[1], item[0].clone());
                        true
                    }
                }
                _ => path.enter(stage)?,
            };
            if !goes_on {
                return Ok(None);
            }
        }
        let Leaves::Listed(heaps) = &rule.result else { return unknown_part() };
        let Ok([heap]) = <[Symbolic; 1]>::try_from(path.value(heaps)?.into_items()?) else {
            return decline("a move splits the list");
        };
        let fields = if self.symbols.fields == 1 { vec![heap] } else { heap.into_items()? };
        let mut items = fields[self.symbols.list].clone().into_pieces();
        let is_rest = |piece: &&Piece| matches!(piece, Piece::Rest { .. });
        let is_left = |piece: &&Piece| matches!(piece, Piece::Rest { list, .. } if list.node == Node::Var(self.symbols.rests()[0]));
        for rest in path.whole.iter().filter(is_rest) {
            let end = if is_left(&rest) { 0 } else { items.len().saturating_sub(1) };
            if items.get(end) != Some(rest) {
                return unknown_part();
            }
            items.remove(end);
        }
        let number = |slot: Slot| Ok((slot, fields[slot].clone().into_number()?));
        let numbers: Vec<(Slot, Expr)> =
            self.symbols.numbers().map(number).collect::<Fallible<_>>()?;
        let all = items.iter().filter_map(Piece::as_number).chain(numbers.iter().map(|it| &it.1));
        let is_possible = path.demand_natural(all);
        Ok(is_possible.then_some(Edit { player: rule.player, stages: vec![], items, numbers }))
    }

    fn in_windows(&self, before: usize, width: usize, meter: &Meter) -> Fallible<Edits> {
        let sides = [Side::Empty, Side::NotEmpty];
        let short = (0..width).map(|width| Window::new(Side::Empty, width, Side::Empty));
        let long =
            sides.iter().flat_map(|&left| sides.map(|right| Window::new(left, width, right)));
        let mut windows: Vec<Window> = short.chain(long).collect();
        for rule in self.rules {
            let anchored = |anchor| -> Fallible<Vec<Vec<Edit>>> {
                // The windows within a long list are the likeliest to fail, and the cheapest.
                windows.iter().rev().map(|it| self.edits(rule, anchor, before, it, meter)).collect()
            };
            let edits = match loop_over_places(rule, self.symbols.list) {
                Some(anchor) => anchored(anchor)?,
                None => anchored(Anchor::Front).or_else(|_| anchored(Anchor::Back))?,
            };
            windows
                .iter_mut()
                .rev()
                .zip(edits)
                .for_each(|(window, edits)| window.edits.extend(edits));
        }
        Ok(Edits { symbols: self.symbols, width, windows })
    }

    /// The edits of the narrowest window, and if possible of one that makes its place irrelevant.
    pub(super) fn local(&self, meter: &Meter) -> Fallible<Edits> {
        let mut first: Option<Edits> = None;
        for (before, width) in
            (1..=MAX_WIDTH).flat_map(|width| (0..width).map(move |it| (it, width)))
        {
            if first.as_ref().is_some_and(|first| width > first.width + 1) {
                break;
            }
            match self.in_windows(before, width, meter) {
                Ok(edits) if !edits.see_place() => return Ok(edits),
                Ok(edits) => _ = first.get_or_insert(edits),
                Err(stop) if matches!(*stop, Stop::Declined(_)) => meter.tick(0)?,
                Err(stop) => return Err(stop),
            }
        }
        first.map_or_else(unknown_part, Ok)
    }
}

impl Edits {
    /// Whether an edit depends on how long the parts beside its window are.
    pub(super) fn see_place(&self) -> bool {
        let mut edits = self.windows.iter().flat_map(|window| &window.edits);
        edits.any(|edit| self.symbols.rest_lengths().iter().any(|length| edit.mentions(*length)))
    }

    /// The place in `windows` of the one with so many items in it and beside it.
    pub(super) fn window(&self, left: usize, width: usize, right: usize) -> usize {
        width + if width < self.width { 0 } else { 2 * left.min(1) + right.min(1) }
    }

    /// The start and the width of each window of a list.
    pub(super) fn places(&self, length: usize) -> impl Iterator<Item = (usize, usize)> {
        let width = self.width.min(length);
        (0..=length - width).map(move |start| (start, width))
    }

    pub(super) fn library(&self) -> Library {
        Library { slots: self.symbols.count(), ..Library::default() }
    }

    /// Visits the new items of each edit of a window. The machine holds the heap's numbers.
    pub(super) fn each_edit(
        &self,
        window: usize,
        items: &[Int],
        player: Player,
        machine: &mut Machine,
        visit: &mut EditVisitor,
    ) -> Fallible<()> {
        for (place, item) in items.iter().enumerate() {
            machine.set(self.symbols.item(place), Value::Int(item.clone()));
        }
        for edit in &self.windows[window].edits {
            let result = Symbolic::Row(edit.items.clone()).to_expr();
            if edit.player.is_none_or(|owner| owner == player) {
                run_stages(&edit.stages, machine, &mut |machine| {
                    let items = machine.list(&result)?.to_ints(machine.meter)?;
                    visit(edit, items, machine).map(|()| true)
                })?;
            }
        }
        Ok(())
    }

    /// Declines unless the edits are the moves of the rules as written, at a sample of small heaps.
    /// `folds` has the slots that stand for expressions over the whole list.
    pub(super) fn compare_with_rules(
        &self,
        form: &Form,
        folds: &[(Slot, Expr)],
        meter: &Meter,
    ) -> Fallible<()> {
        let (program, mut random) = (&form.program, fastrand::Rng::with_seed(1));
        let mut frame = Frame::new(&program.library, form.params.clone());
        let mut written = Machine::new(&program.library, &mut frame, meter);
        for (length, round) in
            (0..self.width + 3).flat_map(|it| (0..COMPARED).map(move |round| (it, round)))
        {
            let mut number = || Int::from(random.usize(..=1 + round % 4));
            let items: Vec<Int> = (0..length).map(|_| number()).collect();
            let mut fields: Vec<Value> = (0..form.arity()).map(|_| Value::Int(number())).collect();
            fields[self.symbols.list] = Value::List(List::of_ints(items));
            let (heap, player) =
                (heap_of(form, &fields, meter)?, Player::BOTH[round % form.players().len()]);
            let mut options = vec![];
            let listed = meter.attempt(100_000, || {
                if !program.exists(&heap, &mut written)?
                    || program.victor(&heap, player, &mut written)?.is_some()
                {
                    return Ok(false);
                }
                program.each_option(&heap, player, &mut written, &mut |choice| {
                    options.extend(choice.leaves.0.into_iter().map(|(option, _)| option));
                    Ok(true)
                })?;
                Ok(true)
            });
            // The rules may fail at a heap that play never reaches.
            if !matches!(listed, Ok(Some(true))) {
                meter.tick(0)?;
                continue;
            }
            let mut edited = vec![];
            for option in self.options(form, &fields, player, folds, meter)? {
                edited.extend(program.exists(&option, &mut written)?.then_some(option));
            }
            for all in [&mut options, &mut edited] {
                all.sort_unstable();
                all.dedup();
            }
            if options != edited {
                let heap = program.fields.at_heap(&heap);
                return decline(format!("the edits are not the moves as written, {heap}"));
            }
        }
        Ok(())
    }

    fn options(
        &self,
        form: &Form,
        fields: &[Value],
        player: Player,
        folds: &[(Slot, Expr)],
        meter: &Meter,
    ) -> Fallible<Vec<Heap>> {
        let (library, list, mut options) = (self.library(), self.symbols.list, vec![]);
        let mut frame = Frame::new(&library, vec![]);
        let mut machine = Machine::new(&library, &mut frame, meter);
        fields.iter().enumerate().for_each(|(slot, value)| machine.set(slot, value.clone()));
        for (slot, fold) in folds {
            // A fold that fails here is one that the rules do not reach.
            let value = machine.value(fold).unwrap_or(Value::Int(Int::ZERO));
            machine.set(*slot, value);
        }
        let items: Vec<Int> = fields[list].as_list()?.to_ints(meter)?;
        for (start, width) in self.places(items.len()) {
            let (left, right) = (&items[..start], &items[start + width..]);
            for (slot, rest) in self.symbols.rest_lengths().into_iter().zip([left, right]) {
                machine.set(slot, Value::Int(rest.len().into()));
            }
            let window = self.window(left.len(), width, right.len());
            self.each_edit(
                window,
                &items[start..start + width],
                player,
                &mut machine,
                &mut |edit, new, machine| {
                    let mut after = fields.to_vec();
                    after[list] = Value::List(List::of_ints([left, &new, right].concat()));
                    for (slot, value) in &edit.numbers {
                        after[*slot] = machine.value(value)?;
                    }
                    heap_of(form, &after, meter).map(|option| options.push(option))
                },
            )?;
        }
        Ok(options)
    }
}

pub(super) fn heap_of(form: &Form, fields: &[Value], meter: &Meter) -> Fallible<Heap> {
    match fields {
        [only] => form.program.fields.heap_of(only, meter),
        _ => form.program.fields.heap_of(&Value::List(fields.to_vec().into()), meter),
    }
}
