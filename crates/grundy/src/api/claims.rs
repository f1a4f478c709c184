//! Checking a formula against the games that it is about.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::certificates::Certificate;
use super::numbers::{Int, wrapped};
use super::{Evidence, Game};
use super::{Law, Pattern, Quantity, wording};
use crate::claims::{Foreign, Investigation, Subject};
use grundy_base::budget::Meter;
use grundy_base::error::{ComposeError, Error};
use grundy_base::source::{Origin, Source};
use grundy_base::stop::Fallible;
use grundy_proof::certificate::Proof;
use grundy_proof::hypothesis::ClaimProof;
use grundy_rules::syntax::{MAX_NESTING, is_name};
use grundy_rules::task::Measure;
use grundy_rules::typed::with_stack;

/// A condition that is said to hold for all natural numbers in its free names and the games' unset
/// parameters, such as `loses(n) == (n % 4 == 0)`. A name that is used as a list stands for all lists.
pub struct Claim {
    text: String,
    condition: String,
    others: Vec<(String, Game)>,
    function: Option<Foreign>,
}

impl std::fmt::Debug for Claim {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Claim");
        fields.field("text", &self.text).field("condition", &self.condition).finish_non_exhaustive()
    }
}

/// How a check ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// There is a counterexample.
    Refuted,
    /// It is true for every assignment.
    Proved,
    /// It is true as far as it was checked.
    Holds,
}

/// What came of checking a claim.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClaimReport {
    /// How the check ended.
    pub verdict: Verdict,
    /// Each name, in alphabetical order, and a value at which the claim is false.
    pub counterexample: Option<Vec<(String, Int)>>,
    /// Likewise for the names that are lists. In JSON they are a part of the counterexample.
    pub lists: Vec<(String, Vec<Int>)>,
    /// Whether everything that comes before the counterexample was covered.
    pub minimal: Option<bool>,
    /// What the claim's questions come to at the counterexample, each as a whole sentence.
    pub answers: Vec<String>,
    /// Unless it is settled: the claim is true wherever no number is larger than this.
    pub checked_to: Option<Int>,
    /// In place of that, where some names are lists: the claim is true wherever their count of items
    /// and the largest number add up to no more than this.
    pub checked_size: Option<Int>,
    /// How many assignments were evaluated one by one.
    pub evaluated: Int,
    /// What the verdict rests on. One that only holds is a conjecture.
    pub evidence: Evidence,
    certificate: Option<Box<Certificate>>,
}

impl ClaimReport {
    /// The certificate of a claim that was proved as its own induction hypothesis, as JSON that
    /// [`verify`](crate::verify) rechecks.
    pub fn certificate(&self) -> Option<String> {
        self.certificate.as_ref().and_then(|certificate| serde_json::to_string(certificate).ok())
    }
}

impl Serialize for ClaimReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Counterexample<'a>(&'a [(String, Int)], &'a [(String, Vec<Int>)]);
        impl Serialize for Counterexample<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let lists = self.1.iter().map(|(name, items)| (name, serde_json::json!(items)));
                serializer.collect_map(
                    lists.chain(self.0.iter().map(|(name, it)| (name, serde_json::json!(it)))),
                )
            }
        }
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("verdict", &self.verdict)?;
        fields.serialize_entry(
            "counterexample",
            &self.counterexample.as_ref().map(|it| Counterexample(it, &self.lists)),
        )?;
        fields.serialize_entry("minimal", &self.minimal)?;
        fields.serialize_entry("answers", &self.answers)?;
        fields.serialize_entry("checked_to", &self.checked_to)?;
        if let Some(size) = &self.checked_size {
            fields.serialize_entry("checked_size", size)?;
        }
        fields.serialize_entry("evaluated", &self.evaluated)?;
        fields.serialize_entry("evidence", &self.evidence)?;
        fields.end()
    }
}

impl Claim {
    /// A claim in the rule language.
    pub fn new(text: &str) -> Claim {
        Claim {
            text: text.to_owned(),
            condition: "true".to_owned(),
            others: vec![],
            function: None,
        }
    }

    /// Limits the claim to where a condition holds.
    #[must_use]
    pub fn only_where(self, condition: &str) -> Claim {
        Claim { condition: condition.to_owned(), ..self }
    }

    /// Makes `name(position)` the Grundy value in another game.
    #[must_use]
    pub fn with(mut self, name: &str, game: Game) -> Claim {
        self.others.push((name.to_owned(), game));
        self
    }

    /// Makes `name(a, b, …)` call a function of yours, in place of any that was given before. It must
    /// always give the same number for the same arguments. With `None` it declines them, and the
    /// claim is then not checked there.
    #[must_use]
    pub fn with_function(
        self,
        name: &str,
        mut function: impl FnMut(&[Int]) -> Option<Int> + Send + 'static,
    ) -> Claim {
        Claim {
            function: Some(Foreign {
                name: name.to_owned(),
                call: Box::new(move |arguments| Some(function(&wrapped(arguments))?.0)),
            }),
            ..self
        }
    }

    fn check_names(&self) -> Result<(), Error> {
        for (place, (name, _)) in self.others.iter().enumerate() {
            if !is_name(name) {
                let error =
                    Error::bad_input(format!("`{}` cannot name a game", name.escape_debug()));
                return Err(
                    error.with_help("use one word that is not reserved, such as `d`".to_owned())
                );
            }
            if self.others[..place].iter().any(|(earlier, _)| earlier == name) {
                return Err(Error::bad_input(format!("two games are called `{name}`")));
            }
        }
        Ok(())
    }
}

fn sources([claim, condition]: [&str; 2]) -> [Source; 2] {
    [
        Source::new(Origin::Argument, "claim", claim),
        Source::new(Origin::Condition, "where", condition),
    ]
}

impl Game {
    /// A claim that has been proved, as a certificate states it.
    fn proved_claim(&self, [claim, condition]: [&str; 2]) -> Pattern {
        let law = Law::Claim { claim: claim.to_owned(), condition: condition.to_owned() };
        let quantity = if self.has_values() { Quantity::Values } else { Quantity::Outcomes };
        let description =
            wording::describe(&law, None, quantity, &self.session.program, self.first);
        Pattern {
            law,
            description,
            evidence: Some(Evidence::Proved),
            method: Some("automata"),
            ..Pattern::blank(quantity)
        }
    }

    /// Declines, with the reason, unless a saved proof shows a claim under its condition.
    pub(super) fn verify_claim(
        &mut self,
        texts: [&str; 2],
        proof: &ClaimProof,
        meter: &Meter,
    ) -> Fallible<Pattern> {
        let [claim, condition] = sources(texts);
        let subject =
            Subject { name: "grundy", session: &mut self.session, params: self.params.clone() };
        Investigation::new((vec![subject], None), &claim, &condition, meter)?
            .verify(proof, meter)?;
        Ok(self.proved_claim(texts))
    }

    /// Finds the least counterexample to a claim, or proves it, or checks it until the budget is spent.
    pub fn check(&mut self, mut claim: Claim) -> Result<ClaimReport, Error> {
        claim.check_names()?;
        let meter = Meter::new(&self.budget);
        let texts = sources([&claim.text, &claim.condition]);
        let program = self.session.program.clone();
        let mut subjects = vec![Subject {
            name: "grundy",
            session: &mut self.session,
            params: self.params.clone(),
        }];
        subjects.extend(claim.others.iter_mut().map(|(name, game)| Subject {
            name,
            session: &mut game.session,
            params: game.params.clone(),
        }));
        let height =
            subjects.iter().map(|subject| subject.session.program.library.height).sum::<usize>()
                + 2 * MAX_NESTING;
        let conclusion = with_stack(height, || {
            let spare = meter.overtime();
            spare.slice(300_000_000, || {
                Investigation::new(
                    (subjects, claim.function.as_mut()),
                    &texts[0],
                    &texts[1],
                    &meter,
                )?
                .conclude(&meter, &spare)
            })
        });
        let found =
            conclusion.map_err(|stop| stop.into_error(&[&texts[0], &texts[1], &program.source]))?;
        let is_exact = claim
            .others
            .iter()
            .map(|(_, game)| game)
            .chain([&*self])
            .all(|game| game.evidence() == Evidence::Proved);
        let verdict = match (&found.counterexample, &found.covered) {
            (Some(_), _) => Verdict::Refuted,
            (None, None) if is_exact => Verdict::Proved,
            _ => Verdict::Holds,
        };
        let doubt = (!is_exact && verdict == Verdict::Refuted)
            .then(|| "That rests on a conjecture, so the claim may yet be true.".to_owned());
        let is_certain = is_exact && verdict != Verdict::Holds;
        let checked = found.covered.filter(|_| !found.is_minimal).map(|covered| Int(covered - 1));
        let lists =
            found.lists.iter().flatten().map(|(name, items)| (name.clone(), wrapped(items)));
        let certificate = found.proof.clone().filter(|_| verdict == Verdict::Proved).map(|proof| {
            let pattern = self.proved_claim([&claim.text, &claim.condition]);
            let (misere, params) =
                (program.misere || self.session.settings.misere, self.written.clone());
            let measure = if self.has_values() { Measure::Grundy } else { Measure::Outcome };
            Box::new(Certificate::of(
                &program,
                misere,
                params,
                self.first,
                &pattern,
                Proof::Claim(proof),
                measure,
            ))
        });
        Ok(ClaimReport {
            certificate,
            lists: lists.collect(),
            checked_size: checked
                .clone()
                .filter(|_| found.lists.is_some() && verdict == Verdict::Holds),
            verdict,
            minimal: found.counterexample.as_ref().map(|_| found.is_minimal),
            checked_to: checked.filter(|_| found.lists.is_none()),
            counterexample: found
                .counterexample
                .map(|pairs| pairs.into_iter().map(|(name, value)| (name, Int(value))).collect()),
            answers: found.answers.into_iter().chain(doubt).collect(),
            evaluated: found.evaluated.into(),
            evidence: if is_certain { Evidence::Proved } else { Evidence::Conjectured },
        })
    }
}
