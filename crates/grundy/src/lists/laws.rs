//! Decides which law of a game on lists to look for next, and tries to prove each that is found.

use std::sync::{Arc, Mutex, PoisonError};

use super::cases::{Case, Population, params_of_input};
use super::constants::{Constants, LARGEST_SMALL};
use super::examples::tolerant;
use super::inquiry::{Conjecture, Inquiry, Learner, SMALL_ITEM};
use super::proving::{ShortProof, prove, prove_short, rank};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, Stop, decline};
use grundy_proof::Proved;
use grundy_proof::lists::ListLaw;
use grundy_rules::lower::Form;
use grundy_rules::task::Measure;
use grundy_rules::typed::{Heap, Player, Program, Value};

/// The learners in the order of their turns, each with the most that its turn may take.
const LEARNERS: [(Learner, Ticks); 4] = [
    (Learner::Formulas(0), 700 * MILLISECOND),
    (Learner::Formulas(1), 2500 * MILLISECOND),
    (Learner::Automata, 700 * MILLISECOND),
    (Learner::Formulas(2), 4000 * MILLISECOND),
];

/// What a proof may cost that is tried before a law has had its longer tests.
const EARLY_PROOF: Ticks = 60 * MILLISECOND;

/// Who asks, which tells what is known of where a heap comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Asker {
    #[default]
    Anyone,
    /// The judge section, or play that starts from one of its heaps.
    JudgeOrPlay,
    Judge,
}

/// The inquiries that the games of one set of rules share, whatever their parameters.
#[derive(Default)]
pub(crate) struct Inquiries {
    constants: Option<Arc<Constants>>,
    /// Each with the parameters that it keeps fixed, written as one row, and with why it has ended.
    all: Vec<(Heap, Inquiry, Option<String>)>,
    /// How many games have answered from a conjecture.
    guessers: u64,
}

/// A law that fits one game.
pub(crate) struct KnownLaw {
    pub(crate) conjecture: Arc<Conjecture>,
    /// The proof for this game, or why there is none.
    pub(crate) proved: Result<Proved<ListLaw>, String>,
    pub(crate) proved_to_length: Option<usize>,
}

/// How much work the proofs of one law are worth.
#[derive(Clone, Copy)]
pub(crate) struct ProofBudget {
    pub(crate) all_lengths: Ticks,
    pub(crate) short_lists: Ticks,
}

/// What a law is wanted for.
#[derive(Clone)]
pub(crate) struct Need {
    pub(crate) measure: Measure,
    /// The populations that would do, the likeliest to have a law first.
    pub(crate) populations: Vec<Population>,
    pub(crate) proofs: ProofBudget,
}

pub(crate) struct LawSeeker {
    program: Arc<Program>,
    misere: bool,
    params: Vec<Option<Value>>,
    /// `None` if a parameter has no value, or if no checker takes the game.
    form: Option<Arc<Form>>,
    shared: Arc<Mutex<Inquiries>>,
    pub(crate) known: Vec<KnownLaw>,
}

impl Asker {
    /// The populations that hold a heap with no larger item than this.
    pub(crate) fn populations(self, largest_item: i64) -> Vec<Population> {
        let small = (largest_item <= SMALL_ITEM as i64)
            .then(|| Population::Small(largest_item.max(1) as usize));
        match self {
            Asker::Anyone => [Population::Any].into_iter().chain(small).collect(),
            Asker::JudgeOrPlay => vec![Population::Played, Population::Any],
            Asker::Judge => vec![Population::Played, Population::Given, Population::Any],
        }
    }

    pub(super) fn may_use(self, population: Population) -> bool {
        match population {
            Population::Played => self >= Asker::JudgeOrPlay,
            Population::Given => self == Asker::Judge,
            _ => true,
        }
    }
}

impl LawSeeker {
    pub(crate) fn new(
        program: &Arc<Program>,
        misere: bool,
        params: Vec<Option<Value>>,
        form: Option<Arc<Form>>,
        shared: &Arc<Mutex<Inquiries>>,
    ) -> LawSeeker {
        LawSeeker {
            program: program.clone(),
            misere,
            params,
            form,
            shared: shared.clone(),
            known: vec![],
        }
    }

    /// Works on the inquiry into a population, which starts if need be.
    fn with_inquiry<T>(
        &self,
        measure: Measure,
        population: Population,
        meter: &Meter,
        work: impl FnOnce(&mut Inquiry, &mut Option<String>) -> Fallible<T>,
    ) -> Fallible<T> {
        let read = if population.is_of_judge() { params_of_input(&self.program) } else { vec![] };
        let (mut fixed, mut key) = (self.params.clone(), Heap::new());
        for (place, param) in fixed.iter_mut().enumerate() {
            // Small examples would never meet a large parameter.
            param.take_if(|value| {
                read.contains(&place) || matches!(value, Value::Int(it) if *it > LARGEST_SMALL)
            });
            key.push(i64::from(param.is_some()).into());
            param.iter().try_for_each(|it| {
                self.program.library.params[place].depth.write(it, &mut key, meter)
            })?;
        }
        let shared = &mut *self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let is_other = |(known, it, _): &&(Heap, Inquiry, _)| {
            (known, it.measure, it.population) != (&key, measure, population)
        };
        let place = shared.all.iter().take_while(is_other).count();
        if place == shared.all.len() {
            let constants = match &shared.constants {
                Some(constants) => constants,
                None => shared.constants.insert(Arc::new(Constants::of(&self.program, meter)?)),
            };
            shared.all.push((
                key,
                Inquiry::new(&self.program, constants, fixed, self.misere, measure, population),
                None,
            ));
        }
        let (_, inquiry, reason) = &mut shared.all[place];
        work(inquiry, reason)
    }

    /// Gives up a law that breaks the rules at a heap, and lets the learners start again.
    pub(super) fn refute(
        &mut self,
        conjecture: &Arc<Conjecture>,
        heap: &[Int],
        player: Player,
        meter: &Meter,
    ) -> Fallible<()> {
        self.known.retain(|it| !Arc::ptr_eq(&it.conjecture, conjecture));
        let case = Case {
            params: self.params.iter().flatten().cloned().collect(),
            heap: heap.into(),
            player,
        };
        self.with_inquiry(conjecture.law.measure, conjecture.population, meter, |inquiry, _| {
            inquiry.refute(case, meter)
        })
    }

    fn adopt(
        &mut self,
        conjecture: Arc<Conjecture>,
        budget: ProofBudget,
        meter: &Meter,
    ) -> Fallible<()> {
        let mut known = KnownLaw {
            conjecture,
            proved: Err("no checker takes such a game".to_owned()),
            proved_to_length: None,
        };
        if let Some(form) = self.form.clone() {
            let law = &known.conjecture.law;
            known.proved = match meter
                .slice(budget.all_lengths, || prove(&form, law, meter))
                .map_err(|stop| *stop)
            {
                Ok(proved) => Ok(proved),
                Err(Stop::Interrupted) => return Err(Box::new(Stop::Interrupted)),
                Err(Stop::Declined(reason)) => Err(reason),
                Err(_) => Err("the proof did not end in time".to_owned()),
            };
            if known.proved.is_err()
                && known.conjecture.population == Population::Any
                && meter.check().is_ok()
            {
                match prove_short(&form, law, budget.short_lists, meter)? {
                    ShortProof::UpTo(length) => known.proved_to_length = length,
                    ShortProof::BreaksAt(heap) => {
                        return self.refute(&known.conjecture, &heap, Player::First, meter);
                    }
                }
            }
        }
        self.known.push(known);
        Ok(())
    }

    /// Whether the moves are of a kind for which a law can be proved.
    pub(super) fn may_prove(&self, meter: &Meter) -> Fallible<bool> {
        let Some(form) = &self.form else { return Ok(false) };
        Ok(tolerant(EARLY_PROOF, meter, || rank(form, None, meter))?.is_some())
    }

    pub(super) fn note_guess(&self) {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner).guessers += 1;
    }

    /// Once one game has answered from a conjecture, the others take it up with no search for a proof.
    /// It gives how many have answered.
    pub(super) fn inherit(&mut self, need: &Need, meter: &Meter) -> Fallible<u64> {
        let guessers = self.shared.lock().unwrap_or_else(PoisonError::into_inner).guessers;
        for &population in need.populations.iter().filter(|_| guessers > 0) {
            let found = self.with_inquiry(need.measure, population, meter, |inquiry, _| {
                Ok(inquiry.found.clone())
            })?;
            let reason = "no proof was sought for these parameters".to_owned();
            self.known.extend(found.map(|conjecture| KnownLaw {
                conjecture,
                proved: Err(reason),
                proved_to_length: None,
            }));
        }
        Ok(if self.known.is_empty() { 0 } else { guessers })
    }

    /// Takes one step, which cannot be resumed, towards another law. It declines once none is left to take.
    pub(crate) fn step(&mut self, need: &Need, meter: &Meter) -> Fallible<()> {
        let mut reason = "no law fits the small heaps".to_owned();
        let form = self.form.clone();
        let is_provable = |law: &ListLaw| match &form {
            Some(form) => Ok(tolerant(EARLY_PROOF, meter, || prove(form, law, meter))?.is_some()),
            None => Ok(false),
        };
        for (learner, ticks) in LEARNERS {
            for &population in &need.populations {
                let has_law = |population| {
                    self.known.iter().any(|it| {
                        (it.conjecture.population, it.conjecture.law.measure)
                            == (population, need.measure)
                    })
                };
                // All heaps have no law unless those of the judge section do.
                let is_hopeless = population == Population::Any
                    && need.populations[0] == Population::Played
                    && !has_law(Population::Played);
                let is_needless = population == Population::Given && has_law(Population::Played);
                let is_kept =
                    self.with_inquiry(need.measure, need.populations[0], meter, |first, _| {
                        Ok(first.keeps(population))
                    })?;
                if !is_kept || has_law(population) || is_hopeless || is_needless {
                    continue;
                }
                let (has_worked, found) =
                    self.with_inquiry(need.measure, population, meter, |inquiry, ended| {
                        let has_work = inquiry.found.is_none()
                            && ended.is_none()
                            && !inquiry.tried.contains(&learner);
                        match has_work.then(|| {
                            inquiry
                                .attempt(learner, ticks, &is_provable, meter)
                                .map_err(|stop| *stop)
                        }) {
                            Some(Err(Stop::Declined(why))) => *ended = Some(why),
                            Some(Err(stop)) => return Err(Box::new(stop)),
                            _ => {}
                        }
                        reason = ended.clone().unwrap_or(reason.clone());
                        Ok((has_work, inquiry.found.clone()))
                    })?;
                if let Some(conjecture) = found {
                    return self.adopt(conjecture, need.proofs, meter);
                }
                if has_worked {
                    return Ok(());
                }
            }
        }
        decline(reason)
    }

    /// The smallest losing heaps among the examples so far, if they are all of this one game.
    pub(crate) fn losing(
        &self,
        need: &Need,
        player: Player,
        most: usize,
        meter: &Meter,
    ) -> Vec<Heap> {
        let heaps = self.with_inquiry(need.measure, need.populations[0], meter, |inquiry, _| {
            inquiry.start(meter)?;
            let is_own = |case: &&Case| {
                let is_same = |(own, its): (&Option<Value>, &Value)| {
                    own.as_ref()
                        .is_some_and(|own| own.compare(its, meter).is_ok_and(|it| it.is_eq()))
                };
                case.params.len() == self.params.len()
                    && self.params.iter().zip(&case.params).all(is_same)
            };
            Ok(inquiry
                .losing(player, usize::MAX)
                .into_iter()
                .filter(is_own)
                .take(most)
                .map(|it| it.heap.clone())
                .collect())
        });
        heaps.unwrap_or_default()
    }
}
