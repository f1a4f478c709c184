//! Proof by induction over all heaps of a linear game.
//!
//! ```text
//! every move lowers a rank, for each heap that it leaves      so every play ends
//! a heap loses exactly when no move reaches a losing heap     for outcomes
//! no option has the heap's value, and every lower one is met  for Grundy values
//! ```
//!
//! In a game that ends, only the true labelling meets these conditions. Each of them says that a set
//! of heaps is empty, and automata decide that exactly.
//!
//! The conditions only compare values. So a value v that counts places, such as `valuation(n, 2)`, is
//! checked as base^v - 1, which automata can read: see `places`.

use crate::brackets::SureMoves;
use crate::by_results::by_results;
use crate::labelling::Labellings;
use crate::law::Kind;
use crate::logic::Logic;
use crate::places;
use crate::proved::Grounds;
use crate::theorem::Theorem;
use crate::{Formula, Labelling, Labels, Law, Proved, VALUE};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::algebra::{apply, at_most, substitute};
use grundy_rules::lower::{Interval, Part, Rule, Scope};
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::{Expr, Node, Op, Player};
use grundy_theory::automata::{Affine, Algebra, Automaton, Numeration, Track};

pub const MAX_NUMBERS: usize = 6;
/// Each value of an automaton costs a pass over the moves.
pub(crate) const MAX_OUTPUT: u32 = 255;
/// The track of an option's value.
const REACHED: Track = VALUE + 1;

/// Heaps that a move leaves, all alike.
#[derive(Clone)]
pub(crate) struct Left {
    pub(crate) numbers: Vec<Track>,
    pub(crate) copies: Result<Int, Track>,
    /// An even number of equal heaps adds nothing to a Grundy value.
    counts: bool,
}

/// The moves of one rule that leave the same kinds of heap.
#[derive(Clone)]
pub(crate) struct Moves {
    player: Option<Player>,
    /// Over the heap's tracks and those of what is left.
    relation: Automaton,
    /// Sets whose intersection is the relation.
    factors: Vec<Automaton>,
    pub(crate) left: Vec<Left>,
}

/// A game's rules as automata in one numeration.
#[derive(Clone)]
pub struct Induction {
    pub(crate) task: Task,
    numeration: Numeration,
    pub(crate) exists: Automaton,
    /// The heaps at which the game has not ended, and those at which each player to move has won.
    open: Automaton,
    won: [Automaton; 2],
    pub(crate) moves: Vec<Moves>,
    /// Under brackets, `moves` may hold more than the rules allow, and these tell what is surely reached.
    pub(crate) sure: Option<Vec<SureMoves>>,
}

/// A rank that every move has been shown to lower.
#[derive(Clone)]
pub struct Rank(Vec<Formula>);

/// A heap at which a claim fails.
pub type Witness = Vec<Int>;

impl Rank {
    pub fn texts(&self) -> Vec<String> {
        self.0.iter().map(|formula| formula.text.clone()).collect()
    }
}

impl Induction {
    pub fn accepts(task: &Task) -> Fallible<()> {
        let form = &task.form;
        if form.program.fields.has_lists() || form.rules.iter().any(|rule| rule.parts().is_none()) {
            return decline("a move leaves a list whose length is not fixed");
        }
        if task.shape.splits && (task.measure == Measure::Outcome || !form.has_values()) {
            return decline("a move splits a heap, and outcomes alone do not add up");
        }
        if form.arity() > MAX_NUMBERS {
            return decline(format!("a heap has more than {MAX_NUMBERS} numbers"));
        }
        Ok(())
    }

    pub fn new(task: &Task, numeration: Numeration, meter: &Meter) -> Fallible<Induction> {
        let (mut game, logic) = Induction::without_moves(task, numeration, meter)?;
        for rule in &task.form.rules {
            let arity = task.form.arity();
            let moves = game.moves_by(&by_results(rule, arity), logic.clone(), vec![], arity)?;
            game.moves.extend(moves);
        }
        Ok(game)
    }

    /// The heaps and the ends of the game, and what translates expressions of those heaps.
    pub(crate) fn without_moves<'a, 'm>(
        task: &Task,
        numeration: Numeration,
        meter: &'m Meter,
    ) -> Fallible<(Induction, Logic<'a, 'm>)> {
        Induction::accepts(task)?;
        let (form, algebra) = (&task.form, Algebra { numeration, meter });
        let exists = Logic::new(algebra, form.all_heaps(meter), form.library.slots)
            .condition(&form.require)?;
        let mut logic = Logic::new(algebra, form.existing(meter), form.library.slots);
        let (mut open, mut won) = (exists.clone(), [(); 2].map(|()| algebra.constant(0)));
        for ending in &form.endings {
            let ends = algebra.and(&open, &logic.condition(&ending.condition)?)?;
            for (won, player) in won.iter_mut().zip(Player::BOTH) {
                if ending.victor.is(player) {
                    *won = algebra.or(won, &ends)?;
                }
            }
            open = algebra.without(&open, &ends)?;
        }
        let task = task.clone();
        Ok((Induction { task, numeration, exists, open, won, moves: vec![], sure: None }, logic))
    }

    pub fn numeration(&self) -> Numeration {
        self.numeration
    }

    pub(crate) fn algebra<'m>(&self, meter: &'m Meter) -> Algebra<'m> {
        Algebra { numeration: self.numeration, meter }
    }

    fn is_heap(&self, track: Track) -> bool {
        track < self.task.form.arity()
    }

    /// The moves of a rule that lie in the sets `also`. They keep the tracks below `kept`.
    pub(crate) fn moves_by(
        &self,
        rule: &Rule,
        mut logic: Logic,
        also: Vec<Automaton>,
        kept: Track,
    ) -> Fallible<Vec<Moves>> {
        let Some(mut sets) = logic.stages(&rule.stages)? else { return Ok(vec![]) };
        sets.push(self.open.clone());
        sets.extend(also);
        let mut kinds = vec![(sets, vec![])];
        for part in rule.parts().unwrap_or_default() {
            let cases = self.cases(part, &mut logic)?;
            if kinds.len() * cases.len() > 81 {
                return decline("a move leaves too many kinds of heap");
            }
            let extend = |(sets, left): &(Vec<Automaton>, Vec<Left>),
                          (more, part): &(Vec<Automaton>, Option<Left>)| {
                ([&sets[..], more].concat(), [left, part.as_slice()].concat())
            };
            kinds = kinds
                .iter()
                .flat_map(|kind| cases.iter().map(move |case| extend(kind, case)))
                .collect();
        }
        let mut moves = vec![];
        for (sets, left) in kinds {
            let is_left = |track| {
                left.iter().any(|part| part.numbers.contains(&track) || part.copies == Err(track))
            };
            let factors =
                logic.algebra.exists_in_factors(sets, |track| track < kept || is_left(track))?;
            let relation = logic.algebra.exists(factors.clone(), |_| true)?;
            // A move that changes one number gains nothing from them.
            let changed = left.iter().flat_map(|it| &it.numbers).filter(|it| !self.is_heap(**it));
            let factors = if changed.count() > 1 { factors } else { vec![relation.clone()] };
            if !relation.is_empty() {
                moves.push(Moves { player: rule.player, relation, factors, left });
            }
        }
        Ok(moves)
    }

    /// The conditions under which a part is absent, or is there an odd or an even number of times.
    fn cases(
        &self,
        part: &Part,
        logic: &mut Logic,
    ) -> Fallible<Vec<(Vec<Automaton>, Option<Left>)>> {
        let (algebra, mut sets, mut numbers) = (logic.algebra, vec![], vec![]);
        for number in &part.numbers {
            let unchanged = match number.node {
                Node::Var(slot) => logic.variables[slot].as_track(),
                _ => None,
            };
            let track = unchanged.unwrap_or_else(|| logic.track());
            if unchanged.is_none() {
                sets.push(logic.equal(number, &Affine::track(track))?);
            }
            numbers.push(track);
        }
        sets.push(algebra.rename(&self.exists, |track| numbers[track])?);
        if let Some(copies) = part.copies.as_int() {
            let left = Left { numbers, copies: Ok(copies.clone()), counts: copies.is_odd() };
            return Ok(vec![if copies.is_positive() {
                (sets, Some(left))
            } else {
                (vec![], None)
            }]);
        }
        let (track, absent) =
            (logic.track(), logic.condition(&at_most(part.copies.clone(), Expr::int(0)))?);
        sets.extend([logic.equal(&part.copies, &Affine::track(track))?, algebra.not(&absent)?]);
        let (odd, mut cases) =
            (algebra.remainder(&Affine::track(track), &2.into())?, vec![(vec![absent], None)]);
        for (counts, parity) in [(false, algebra.not(&odd)?), (true, odd)] {
            let left = Left { numbers: numbers.clone(), copies: Err(track), counts };
            cases.push(([&sets[..], &[parity]].concat(), Some(left)));
        }
        Ok(cases)
    }

    pub(crate) fn moves_of(&self, player: Player) -> impl Iterator<Item = &Moves> {
        self.moves.iter().filter(move |moves| moves.player.is_none_or(|owner| owner == player))
    }

    fn witness(&self, set: &Automaton, meter: &Meter) -> Fallible<Option<Witness>> {
        if set.is_empty() {
            return Ok(None);
        }
        let (algebra, arity) = (self.algebra(meter), self.task.form.arity());
        Ok(algebra.widened(set, 0..arity)?.member().map(|numbers| numbers[..arity].to_vec()))
    }

    /// Accepts a rank if it is a tuple of natural numbers at every heap that has a move, and every
    /// heap that a move leaves has a lexicographically smaller one.
    pub fn rank(&self, rank: Vec<Formula>, meter: &Meter) -> Fallible<Result<Rank, Witness>> {
        let (algebra, arity) = (self.algebra(meter), self.task.form.arity());
        let after = rank.iter().map(|formula| formula.slots).fold(arity, usize::max);
        let mut falls = Expr::int(0);
        for Formula { expr, .. } in rank.iter().rev() {
            let later = (0..arity)
                .fold(expr.clone(), |expr, slot| substitute(&expr, slot, &Expr::var(after + slot)));
            let level = apply(Op::And, [apply(Op::Eq, [later.clone(), expr.clone()]), falls]);
            falls = apply(Op::Or, [apply(Op::Lt, [later, expr.clone()]), level]);
        }
        let natural = |all: Expr, formula: &Formula| {
            apply(Op::And, [at_most(Expr::int(0), formula.expr.clone()), all])
        };
        let mut scope = Scope::new(after + arity, meter);
        (0..arity)
            .chain(after..after + arity)
            .for_each(|slot| scope.set(slot, Interval::at_least(0)));
        let falls = Logic::new(algebra, scope, after + arity)
            .condition(&rank.iter().fold(falls, natural))?;
        for moves in &self.moves {
            for part in &moves.left {
                let falls = algebra.rename(&falls, |track| {
                    if track < after { track } else { part.numbers[track - after] }
                })?;
                if let Some(heap) =
                    self.witness(&algebra.without(&moves.relation, &falls)?, meter)?
                {
                    return Ok(Err(heap));
                }
            }
        }
        Ok(Ok(Rank(rank)))
    }

    /// Sets that together hold the moves whose option has the label `label`, or any label on
    /// [`REACHED`] if that is `None`.
    pub(crate) fn reaching(
        &self,
        moves: &Moves,
        labels: &Labels,
        label: Option<&Int>,
        meter: &Meter,
    ) -> Fallible<Vec<Automaton>> {
        let (algebra, mut sets) = (self.algebra(meter), moves.factors.clone());
        let counting: Vec<&Left> = moves.left.iter().filter(|part| part.counts).collect();
        let on = |automaton: &Automaton, part: &Left, value: Track| {
            algebra
                .rename(automaton, |track| if track == VALUE { value } else { part.numbers[track] })
        };
        match (labels, label, &counting[..]) {
            (_, Some(label), [part]) => {
                sets.push(on(&labels.having(label, algebra)?, part, VALUE)?)
            }
            (Labels::Outputs(outputs), Some(label), _) => {
                let add = |sum: Automaton, part: &&Left| {
                    algebra.combine(&sum, &on(outputs, part, VALUE)?, |a, b| a ^ b)
                };
                sets.push(
                    Labels::Outputs(counting.iter().try_fold(algebra.constant(0), add)?)
                        .having(label, algebra)?,
                );
            }
            (Labels::Graph(graph) | Labels::Outputs(graph), ..) => {
                // What the parts from this one on add up to.
                let mut rest = REACHED;
                for (place, part) in counting.iter().enumerate() {
                    if place + 1 == counting.len() {
                        sets.push(on(graph, part, rest)?);
                    } else {
                        sets.extend([
                            on(graph, part, rest + 1)?,
                            algebra.bitwise([rest + 1, rest + 2, rest], |a, b| a != b)?,
                        ]);
                        rest += 2;
                    }
                }
                for total in
                    label.cloned().into_iter().chain(counting.is_empty().then_some(Int::ZERO))
                {
                    sets.push(algebra.zero(&Affine::track(REACHED).shifted(-total))?);
                }
            }
        }
        Ok(sets)
    }

    /// Fails at a heap of `never` that has a move with this label, or at one of `always` that lacks one.
    fn demand(
        &self,
        (player, labels, label): (Player, &Labels, Option<&Int>),
        never: &Automaton,
        mut always: Automaton,
        meter: &Meter,
    ) -> Fallible<Option<Witness>> {
        let algebra = self.algebra(meter);
        let kept = |track| self.is_heap(track) || (track == REACHED && label.is_none());
        for moves in self.moves_of(player) {
            let reach = algebra.exists(self.reaching(moves, labels, label, meter)?, kept)?;
            if let Some(heap) = self.witness(&algebra.and(&reach, never)?, meter)? {
                return Ok(Some(heap));
            }
            if self.sure.is_none() {
                always = algebra.without(&always, &reach)?;
            }
        }
        for sure in self.sure_of(player) {
            let such = |moves: &Moves| self.reaching(moves, labels, label, meter);
            always = sure.unmet(always, &such, &kept, algebra)?;
        }
        self.witness(&always, meter)
    }

    fn sure_of(&self, player: Player) -> impl Iterator<Item = &SureMoves> {
        self.sure.iter().flatten().filter(move |it| it.player.is_none_or(|owner| owner == player))
    }

    fn check_outcomes(
        &self,
        player: Player,
        labels: &[Labels],
        meter: &Meter,
    ) -> Fallible<Option<Witness>> {
        let (algebra, own) = (self.algebra(meter), &labels[player as usize]);
        let (loses, wins) = (own.having(&Int::ZERO, algebra)?, own.having(&Int::ONE, algebra)?);
        // The heaps that are decided without a move, and those among them that are won.
        let (mut playing, mut won) = (self.open.clone(), self.won[player as usize].clone());
        if self.task.form.misere {
            playing = self.moves_of(player).try_fold(algebra.constant(0), |all, moves| {
                algebra.or(
                    &all,
                    &algebra.exists(vec![moves.relation.clone()], |track| self.is_heap(track))?,
                )
            })?;
            won = algebra.or(&won, &algebra.without(&self.open, &playing)?)?;
            if self.sure.is_some() {
                // A heap whose moves are only possible may have none, and would then win.
                let mut stuck = algebra.and(&playing, &loses)?;
                for sure in self.sure_of(player) {
                    let any = |moves: &Moves| Ok(vec![moves.relation.clone()]);
                    stuck = sure.unmet(stuck, &any, &|track| self.is_heap(track), algebra)?;
                }
                if let Some(heap) = self.witness(&stuck, meter)? {
                    return Ok(Some(heap));
                }
            }
        }
        let lost = algebra.without(&algebra.without(&self.exists, &playing)?, &won)?;
        let unlabelled = algebra.without(&algebra.without(&self.exists, &loses)?, &wins)?;
        for wrong in [unlabelled, algebra.without(&won, &wins)?, algebra.without(&lost, &loses)?] {
            if let Some(heap) = self.witness(&wrong, meter)? {
                return Ok(Some(heap));
            }
        }
        let theirs = &labels[self.task.form.opponent(player) as usize];
        self.demand(
            (player, theirs, Some(&Int::ZERO)),
            &loses,
            algebra.and(&playing, &wins)?,
            meter,
        )
    }

    /// The graph of base^value - 1, if the values are given by a formula that counts places.
    fn raised(&self, labelling: &Labelling, meter: &Meter) -> Fallible<Option<Labels>> {
        let Labelling::Formula(Formula { expr, slots, .. }) = labelling else { return Ok(None) };
        // A raised value cannot be added to another.
        let adds = |moves: &Moves| moves.left.iter().filter(|part| part.counts).count() > 1;
        let sure = self.sure.iter().flatten().flat_map(|sure| &sure.moves);
        if self.task.measure != Measure::Grundy
            || !places::gives_count(expr, self.numeration)
            || self.moves.iter().chain(sure).any(adds)
        {
            return Ok(None);
        }
        let (heaps, mut scope) = (self.task.form.existing(meter), Scope::new(*slots, meter));
        (0..self.task.form.arity()).for_each(|slot| scope.set(slot, heaps.get(slot).clone()));
        let mut logic = Logic::new(self.algebra(meter), scope, *slots);
        let power = Affine::track(VALUE).shifted(1);
        places::raised(&mut logic, expr, &power).map(|graph| Some(Labels::Graph(graph)))
    }

    fn check_values(
        &self,
        labels: &Labels,
        is_raised: bool,
        meter: &Meter,
    ) -> Fallible<Option<Witness>> {
        let algebra = self.algebra(meter);
        match labels {
            Labels::Outputs(outputs) => {
                let largest =
                    outputs.outputs().iter().fold(0, |largest, &output| output.max(largest));
                if largest > MAX_OUTPUT {
                    return decline("the automaton has too many values");
                }
                for value in 0..=largest {
                    let (label, above) =
                        (value.into(), algebra.select(outputs, |output| output > value)?);
                    let (never, always) =
                        (labels.having(&label, algebra)?, algebra.and(&above, &self.exists)?);
                    if let Some(heap) =
                        self.demand((Player::First, labels, Some(&label)), &never, always, meter)?
                    {
                        return Ok(Some(heap));
                    }
                }
                Ok(None)
            }
            Labels::Graph(graph) => {
                let below = algebra
                    .natural(&Affine::track(VALUE).minus(&Affine::track(REACHED)).shifted(-1))?;
                let mut sets = vec![graph.clone(), below, self.exists.clone()];
                if is_raised {
                    let mut logic = Logic::new(algebra, Scope::new(0, meter), 0);
                    sets.push(places::is_power(&mut logic, Affine::track(REACHED).shifted(1))?);
                }
                let lower = algebra.exists(sets, |track| track != VALUE)?;
                let own =
                    algebra.rename(graph, |track| if track == VALUE { REACHED } else { track })?;
                self.demand((Player::First, labels, None), &own, lower, meter)
            }
        }
    }

    /// Proves that these are the players' labels, or finds a heap at which they break the rules.
    pub fn prove(
        &self,
        labellings: Vec<Labelling>,
        rank: &Rank,
        meter: &Meter,
    ) -> Fallible<Result<Proved<Law>, Witness>> {
        let (algebra, form) = (self.algebra(meter), &self.task.form);
        let is_sequence = |labelling: &Labelling| matches!(labelling, Labelling::Sequence(_));
        if labellings.len() != form.players().len()
            || (form.arity() > 1 && labellings.iter().any(is_sequence))
        {
            return decline("the law is not one for this kind of game");
        }
        let raised = self.raised(&labellings[0], meter)?;
        let is_raised = raised.is_some();
        let labels = match raised {
            Some(labels) => vec![labels],
            None => labellings
                .iter()
                .map(|labelling| labelling.labels(&self.task, algebra))
                .collect::<Fallible<Vec<_>>>()?,
        };
        for (labelling, labels) in labellings.iter().zip(&labels) {
            let Labels::Graph(graph) = labels else { continue };
            // Every heap needs a label that is a natural number, and a sequence has no others.
            let labelled = algebra.exists(vec![graph.clone()], |track| track != VALUE)?;
            let is_wrong = |exists, labelled| {
                (exists > labelled || (exists < labelled && is_sequence(labelling))).into()
            };
            if let Some(heap) =
                self.witness(&algebra.combine(&self.exists, &labelled, is_wrong)?, meter)?
            {
                return Ok(Err(heap));
            }
        }
        for &player in form.players() {
            let failure = match self.task.measure {
                Measure::Score => unreachable!("a scoring game has no task"),
                Measure::Outcome => self.check_outcomes(player, &labels, meter)?,
                Measure::Grundy => self.check_values(&labels[0], is_raised, meter)?,
            };
            if let Some(heap) = failure {
                return Ok(Err(heap));
            }
        }
        let mut labellings = Labellings::new(&self.task, labellings);
        // A theorem reads the labels and the moves as they are.
        if !is_raised && self.sure.is_none() {
            let theorem = Theorem { labels, game: self.clone() };
            labellings.theorem = Some(std::sync::Arc::new(theorem));
        }
        let law = Law { task: self.task.clone(), kind: Kind::Labellings(labellings) };
        Ok(Ok(Proved { law, grounds: Grounds::Induction(rank.clone()) }))
    }
}
