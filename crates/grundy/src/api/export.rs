//! A law's automaton, for other tools.

use std::fmt::Write;

use super::patterns::outcomes;
use super::{Game, Quantity};
use crate::solver::{Query, Solver, Sought};
use grundy_base::budget::{MILLISECOND, Meter, Ticks};
use grundy_base::error::Error;
use grundy_base::stop::{Fallible, Fault, Stop, decline};
use grundy_proof::{Labelling, Statement, VALUE};
use grundy_rules::lower::Interval;
use grundy_rules::task::{Measure, Task};
use grundy_rules::typed::Player;
use grundy_theory::automata::{Affine, Algebra, Automaton, Numeration};

const MAX_OUTPUTS: i64 = 1024;
const MOST_WORK: Ticks = 10_000 * MILLISECOND;

/// A tool that [`Game::export`] can write for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Export {
    /// A word automaton of the theorem prover Walnut.
    Walnut,
    /// A graph for Graphviz.
    Dot,
}

/// An automaton whose output is one more than the label, and 0 where there is no heap.
struct Machine {
    automaton: Automaton,
    /// What it is, in a few lines.
    legend: Vec<String>,
}

/// The digits that are read, and the state that they lead to.
type Edge = (Vec<usize>, usize);

fn automaton_of(labelling: &Labelling, task: &Task, meter: &Meter) -> Fallible<Automaton> {
    let (algebra, arity) =
        (Algebra { numeration: labelling.numeration(), meter }, task.form.arity());
    if labelling.as_sequence().is_some_and(|sequence| sequence.end().is_some()) {
        return decline("its runs cover only the first heaps");
    }
    let graph = match labelling.graph(task, &vec![Interval::at_least(0); arity], algebra) {
        Err(stop)
            if matches!(*stop, Stop::Declined(_)) && matches!(labelling, Labelling::Formula(_)) =>
        {
            return decline("no finite automaton of digits is known to compute its formula");
        }
        graph => graph?,
    };
    let largest =
        meter.attempt(u64::MAX, || algebra.greatest(&graph, VALUE))?.map(Option::unwrap_or_default);
    let Some(largest) = largest.and_then(|it| it.to_i64()).filter(|&it| it < MAX_OUTPUTS) else {
        return decline(format!(
            "it has {MAX_OUTPUTS} values or more, and an automaton has a state for each; try --outcomes"
        ));
    };
    let tracks = if labelling.as_sequence().is_some() { 0..1 } else { 0..arity };
    (0..=largest).try_fold(algebra.widened(&algebra.constant(0), tracks)?, |all, label| {
        let is_label = algebra.zero(&Affine::track(VALUE).shifted(-label))?;
        let heaps = algebra.exists(vec![graph.clone(), is_label], |track| track != VALUE)?;
        algebra.combine(&all, &heaps, |known, has_it| known + has_it * (label as u32 + 1))
    })
}

impl Machine {
    fn of(
        solver: &mut Solver,
        quantity: Quantity,
        player: Player,
        meter: &Meter,
    ) -> Fallible<Machine> {
        if solver.program.fields.has_lists() || quantity == Quantity::Scores {
            return decline("it is a law of lists or of scores, which reads no digits");
        }
        let measure = quantity.measure(solver)?;
        let (found, _) = solver
            .find_law(&Query { sought: Sought::Either, measure, player, limit: None }, meter)?;
        let Some((found, task)) = found.zip(solver.task(measure)) else {
            return decline("none was found");
        };
        let meter = &meter.overtime();
        let by_induction = solver.law_by_induction(found.measure());
        let statement = match by_induction.as_ref().and_then(|law| law.labellings()) {
            Some(all) => Statement::Labelling(all[solver.side(player) as usize].clone()),
            None => found.statement.clone(),
        };
        let labelling = match if found.measure() == measure {
            statement
        } else {
            outcomes(statement, solver, meter)?
        } {
            Statement::Labelling(labelling) => labelling,
            Statement::LongPeriod { formula, .. } => Labelling::Formula(formula),
            Statement::Recurrence(_) => return decline("it is a recurrence"),
        };
        let automaton = meter.slice(MOST_WORK, || automaton_of(&labelling, &task, meter))?;
        let names = solver.program.fields.names()[..automaton.tracks().len()].join(", ");
        let what = if measure == Measure::Grundy {
            "the Grundy value"
        } else {
            "1 if the player to move wins, and 0 if not"
        };
        let is_proved = found.finding.proved().is_some() || by_induction.is_some();
        let legend = vec![
            format!(
                "It reads {names} in {} digits, the most significant first.",
                automaton.numeration()
            ),
            format!(
                "Its output is {what}. Where there is no such heap, it is -1 or an edge is missing."
            ),
            if is_proved { "This is proved." } else { "This is a conjecture, and is not proved." }
                .to_owned(),
        ];
        Ok(Machine { automaton, legend })
    }

    /// Each state's output and edges, without the state from which no heap can be read.
    fn states(&self) -> Vec<(i64, Vec<Edge>)> {
        let (automaton, radix) = (&self.automaton, self.automaton.numeration().radix());
        let is_dead = |(state, row): (usize, &[u32])| {
            state > 0
                && automaton.outputs()[state] == 0
                && row.iter().all(|&next| next as usize == state)
        };
        let dead = automaton.rows().enumerate().position(is_dead).unwrap_or(usize::MAX);
        let digits = |symbol: usize| {
            (0..automaton.tracks().len() as u32).map(|it| symbol / radix.pow(it) % radix).collect()
        };
        let state = |(row, &output): (&[u32], &u32)| {
            let edges =
                row.iter().map(|&next| next as usize).enumerate().filter(|(_, next)| *next != dead);
            (
                i64::from(output) - 1,
                edges
                    .map(|(symbol, next)| (digits(symbol), next - usize::from(next > dead)))
                    .collect(),
            )
        };
        let all = automaton.rows().zip(automaton.outputs()).enumerate();
        all.filter(|(place, _)| *place != dead).map(|(_, it)| state(it)).collect()
    }

    fn walnut(&self, text: &mut String) -> std::fmt::Result {
        self.legend.iter().try_for_each(|line| writeln!(text, "# {line}"))?;
        let name = match self.automaton.numeration() {
            Numeration::Base(base) => base.to_string(),
            Numeration::Metallic(1) => "fib".to_owned(),
            Numeration::Metallic(2) => "pell".to_owned(),
            Numeration::Metallic(digit) => {
                writeln!(
                    text,
                    "# Define the numeration first: ost metallic{digit} [0] [{digit}];"
                )?;
                format!("metallic{digit}")
            }
            recurrent if recurrent.factors() == [1, 1, 1] => "trib".to_owned(),
            recurrent => {
                let places: Vec<_> = recurrent.places().take(8).map(|it| it.to_string()).collect();
                let places = places.join(", ");
                writeln!(text, "# It needs a custom base, with greedy digits for {places}, ...")?;
                recurrent.to_string().replace(' ', "_").replace('-', "m")
            }
        };
        writeln!(text, "{}", vec![format!("msd_{name}"); self.automaton.tracks().len()].join(" "))?;
        for (state, (output, edges)) in self.states().iter().enumerate() {
            writeln!(text, "\n{state} {output}")?;
            edges.iter().try_for_each(|(digits, next)| {
                writeln!(text, "{} -> {next}", joined(digits, " "))
            })?;
        }
        Ok(())
    }

    fn dot(&self, text: &mut String) -> std::fmt::Result {
        // The legend holds no text of the user's but names, which have no quotes.
        writeln!(
            text,
            "digraph law {{\n  rankdir = LR;\n  label = \"{}\";",
            self.legend.join("\\n")
        )?;
        writeln!(text, "  node [shape = circle];\n  start [shape = point];\n  start -> 0;")?;
        for (state, (output, edges)) in self.states().iter().enumerate() {
            writeln!(
                text,
                "  {state} [label = \"{output}\"{}];",
                if *output == 0 { ", shape = doublecircle" } else { "" }
            )?;
            let mut labels = std::collections::BTreeMap::<usize, Vec<String>>::new();
            edges.iter().for_each(|(digits, next)| {
                labels.entry(*next).or_default().push(joined(digits, ","))
            });
            labels.iter().try_for_each(|(next, all)| {
                writeln!(text, "  {state} -> {next} [label = \"{}\"];", all.join("\\n"))
            })?;
        }
        writeln!(text, "}}")
    }
}

fn joined(digits: &[usize], separator: &str) -> String {
    digits.iter().map(usize::to_string).collect::<Vec<_>>().join(separator)
}

impl Game {
    /// The law that [`Game::pattern`] finds, as a finite automaton that reads the digits of a heap's
    /// numbers. It is an error, which says why, if the law has no such automaton.
    pub fn export(&mut self, quantity: Quantity, format: Export) -> Result<String, Error> {
        let player = self.first;
        self.with_all_parameters(|solver, _, meter| {
            let machine =
                Machine::of(solver, quantity, player, meter).map_err(|stop| match *stop {
                    Stop::Declined(reason) => {
                        Fault::new(format!("the law has no automaton to export: {reason}")).into()
                    }
                    _ => stop,
                })?;
            let mut text = String::new();
            // Writing to a string cannot fail.
            let _ = if format == Export::Walnut {
                machine.walnut(&mut text)
            } else {
                machine.dot(&mut text)
            };
            Ok(text)
        })
    }
}
