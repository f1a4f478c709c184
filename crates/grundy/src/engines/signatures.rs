//! Memoised search in a game on divisors, which visits one number for each multiset of exponents.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Engine;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_proof::exponents::Signatures;
use grundy_rules::lower::Walker;
use grundy_rules::task::Task;
use grundy_rules::typed::Player;

/// A number of so many bits has too few divisors for the choice of method to matter.
const CHEAP_BITS: u64 = 32;

/// The heaps that a move leaves, each with whether it comes an odd number of times.
type Left = SmallVec<[(Int, bool); 2]>;

struct OpenHeap {
    heap: Int,
    player: Player,
    /// The options that have no label yet, and the labels of the others.
    options: Vec<Left>,
    labels: Vec<u32>,
}

struct SignatureSearch {
    task: Task,
    game: Signatures,
    walker: Walker,
    /// For each player: the least heaps of their kinds, and those that have been asked about.
    memos: [HashMap<Int, u32>; 2],
    stack: Vec<OpenHeap>,
    searched: usize,
}

pub(super) fn start(task: &Task, meter: &Meter) -> Fallible<Box<dyn Engine>> {
    Ok(Box::new(SignatureSearch {
        game: Signatures::new(task, meter)?,
        task: task.clone(),
        walker: Walker::new(&task.form),
        memos: Default::default(),
        stack: vec![],
        searched: 0,
    }))
}

impl SignatureSearch {
    fn remember(&mut self, heap: Int, player: Player, label: u32, meter: &Meter) -> Fallible<()> {
        let memo = &mut self.memos[player as usize];
        if memo.len() == memo.capacity() {
            meter.reserve(memo.len() as u64 * (64 + heap.bits() / 8))?;
        }
        memo.insert(heap, label);
        Ok(())
    }

    /// Labels a heap at which the game has ended, or else puts it on the stack with its options.
    fn open(&mut self, heap: Int, player: Player, meter: &Meter) -> Fallible<()> {
        if let Some(victor) = self.walker.victor(std::slice::from_ref(&heap), meter)? {
            return self.remember(heap, player, victor.is(player).into(), meter);
        }
        let mut options: Vec<Left> = vec![];
        self.game.each_option(&heap, player, meter, &mut |parts| {
            if options.len() == options.capacity() {
                meter.reserve(options.len() as u64 * (128 + heap.bits() / 4))?;
            }
            options.push(
                parts.iter().map(|(part, copies)| (part[0].clone(), copies.is_odd())).collect(),
            );
            Ok(true)
        })?;
        for (part, _) in options.iter_mut().flatten() {
            // Every other part is a proper divisor, so play ends.
            if *part == heap {
                return decline("a move leaves the heap as it was");
            }
            *part = self.game.least_alike(part, meter)?;
        }
        meter.tick(40 * options.len() as u64)?;
        options.sort_unstable_by(|a, b| b.cmp(a));
        options.dedup();
        self.stack.push(OpenHeap { heap, player, options, labels: vec![] });
        self.searched += 1;
        Ok(())
    }

    fn run(&mut self, meter: &Meter) -> Fallible<()> {
        while let Some(top) = self.stack.last_mut() {
            meter.tick(40)?;
            let Some(option) = top.options.last() else {
                let label = self.task.measure.label(&top.labels, self.task.form.misere);
                let (heap, player) = (top.heap.clone(), top.player);
                self.remember(heap, player, label, meter)?;
                self.stack.pop();
                continue;
            };
            let opponent = self.task.form.opponent(top.player);
            let add = |sum: u32, (part, is_odd): &(Int, bool)| match self.memos[opponent as usize]
                .get(part)
            {
                Some(label) => Ok(if *is_odd { sum ^ label } else { sum }),
                None => Err(part.clone()),
            };
            match option.iter().try_fold(0, add) {
                Ok(sum) => {
                    top.labels.push(sum);
                    top.options.pop();
                }
                Err(part) => self.open(part, opponent, meter)?,
            }
        }
        Ok(())
    }

    fn solve(&mut self, heap: &Int, player: Player, meter: &Meter) -> Fallible<()> {
        let require = &self.task.form.require;
        if heap.is_zero()
            || self.walker.evaluate(require, std::slice::from_ref(heap), meter)?.is_zero()
        {
            return decline("the heap has no exponents");
        }
        if self.game.free_primes(heap, meter)? == 0 && heap.bits() > CHEAP_BITS {
            return decline("the rules tell all of its primes apart, so plain search is quicker");
        }
        let least = self.game.least_alike(heap, meter)?;
        if !self.memos[player as usize].contains_key(&least) {
            // The stack of the same question is taken up again; that of another is let go.
            if self.stack.first().is_none_or(|root| root.heap != least || root.player != player) {
                self.stack.clear();
                self.open(least.clone(), player, meter)?;
            }
            self.run(meter)?;
        }
        self.remember(heap.clone(), player, self.memos[player as usize][&least], meter)
    }
}

impl Engine for SignatureSearch {
    fn computed(&self, heap: &[Int], player: Player) -> Option<Int> {
        self.memos[player as usize].get(&heap[0]).map(|&label| label.into())
    }

    fn work(&mut self, heap: &[Int], player: Player, meter: &Meter) -> Fallible<()> {
        match self.solve(&heap[0], player, meter).map_err(|stop| *stop) {
            // The fault was met at a heap that stands for another, so its message would mislead.
            Err(Stop::Fault(fault) | Stop::Unreachable(fault)) => decline(fault.message),
            solved => Ok(solved?),
        }
    }

    fn report(&self) -> String {
        format!(
            "numbers with the same exponents play alike, and it searched {} of them",
            self.searched
        )
    }
}
