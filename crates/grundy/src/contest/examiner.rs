//! Makes inputs for a judge section, and answers them.

use fastrand::Rng;
use foldhash::HashSet;

use super::effort::{Effort, Shares, within};
use super::inputs::{BySize, Draft, Layout, Pick, Refusal, Source, Style, Writer, Written};
use super::positions::{Asked, Recorder};
use super::{Expected, Input, Judge};
use crate::solver::Session;
use crate::solver::folds::accelerate;
use grundy_base::budget::{Meter, Ticks};
use grundy_base::int::Int;
use grundy_base::platform::Instant;
use grundy_base::source::Span;
use grundy_base::stop::{Fallible, Fault, Stop};
use grundy_rules::typed::{Frame, Machine, Value};

/// What writing one input may cost, with its conditions.
const WRITING_MILLISECONDS: u64 = 5000;
/// How often a random input is drawn before its style is given up on.
const DRAWS: usize = 16;

pub(crate) struct Examiner<'a> {
    pub(super) session: &'a mut Session,
    pub(super) params: &'a [Option<Value>],
    pub(super) layout: Layout,
    pub(super) meter: &'a Meter,
    pub(super) shares: Shares,
    /// For each field, the greatest size that it may have, or for a word its greatest length.
    pub(super) limits: Vec<Option<Int>>,
    /// How many inputs were out of reach.
    pub(crate) skipped: u64,
    /// Whether a test needs every right line of a `print one of`, and not just the first.
    pub(crate) lists_alternatives: bool,
    /// What the inputs so far were like, for telling which are new in kind.
    pub(super) likenesses: HashSet<u64>,
    /// The condition or the range that stands furthest down of those that have refused an input.
    refusing: Option<Span>,
}

/// An input and its right output.
pub(crate) struct Test {
    pub(super) input: Written,
    /// `None` if it is out of reach.
    pub(crate) output: Option<Expected>,
    pub(super) asked: Vec<Asked>,
    /// What the answer took.
    pub(super) cost: Ticks,
}

impl Test {
    pub(crate) fn text(&self) -> &str {
        &self.input.text
    }

    /// What `judge` prints, or nothing if that is out of reach.
    pub(crate) fn answer(&self) -> &str {
        self.output.as_ref().map_or("", |output| &output.text)
    }

    pub(crate) fn is_answered(&self) -> bool {
        self.output.is_some()
    }
}

/// Runs a session's judge section, and gives what it printed and what it asked.
pub(super) fn judge(
    session: &mut Session,
    params: &[Option<Value>],
    input: &str,
    lists_alternatives: bool,
    meter: &Meter,
) -> Fallible<(Expected, Vec<Asked>)> {
    let (program, mut output, mut alternatives) = (session.program.clone(), vec![], vec![]);
    let mut frame = Frame::new(&program.library, params.to_vec());
    let mut recorder = Recorder { oracle: session.oracle(meter), asked: vec![] };
    let machine = Machine {
        oracle: Some(&mut recorder),
        accelerator: Some(accelerate),
        ..Machine::new(&program.library, &mut frame, meter)
    };
    let (input, listed) =
        (Input::new("input", input), lists_alternatives.then_some(&mut alternatives));
    Judge::run_listing(&program, &program.judge, machine, input, &mut output, listed)?;
    let text = String::from_utf8_lossy(&output).into_owned();
    Ok((Expected { text, alternatives }, recorder.asked))
}

impl<'a> Examiner<'a> {
    pub(crate) fn new(
        session: &'a mut Session,
        params: &'a [Option<Value>],
        meter: &'a Meter,
    ) -> Fallible<Examiner<'a>> {
        session.program.demand_judge()?;
        let layout = Layout::of(&session.program);
        Ok(Examiner {
            limits: layout.limits(&session.program, params, meter),
            layout,
            session,
            params,
            meter,
            shares: Shares::new(meter),
            skipped: 0,
            lists_alternatives: false,
            likenesses: HashSet::default(),
            refusing: None,
        })
    }

    /// Completes a draft to a valid input of at most `most` numbers, if it can.
    fn write(
        &mut self,
        draft: &Draft,
        source: Source,
        most: usize,
    ) -> Fallible<Result<Written, Refusal>> {
        let (program, meter) = (self.session.program.clone(), self.meter);
        let frame = Frame::new(&program.library, self.params.to_vec());
        let (mut frame, mut oracle) =
            (frame.with_slots(self.layout.slots), self.session.oracle(meter));
        let machine = Machine {
            oracle: Some(&mut oracle),
            ..Machine::new(&program.library, &mut frame, meter)
        };
        let writer = Writer::new(&self.layout, machine, source, most);
        let written =
            within(WRITING_MILLISECONDS, meter, || match writer.write(&program.judge, draft) {
                Err(Refusal::Stopped(stop)) => Err(stop),
                written => Ok(written),
            })?;
        if let Some(Err(Refusal::Unmet { span: Some(span), .. })) = &written
            && self.refusing.is_none_or(|known| known.range().start < span.range().start)
        {
            self.refusing = Some(*span);
        }
        Ok(written.unwrap_or(Err(Refusal::TooLong)))
    }

    /// Completes a draft with the least numbers where the draft has none.
    pub(super) fn rewrite(&mut self, draft: &Draft) -> Fallible<Option<Written>> {
        Ok(self.write(draft, Source::Least, usize::MAX)?.ok())
    }

    /// The next step of an enumeration, which may give no valid input. One that has more than `most`
    /// numbers gives its size.
    pub(super) fn enumerate(
        &mut self,
        inputs: &mut BySize,
        most: usize,
    ) -> Fallible<Result<Written, Option<u64>>> {
        let Some(mut path) = inputs.next_path() else { return Ok(Err(None)) };
        let written = self.write(&Draft::default(), Source::Enumeration(&mut path), most)?;
        let size = path.size;
        inputs.follow_up(path);
        Ok(written.map_err(|refusal| matches!(refusal, Refusal::TooLong).then_some(size)))
    }

    /// Completes a draft in a style. Where that fails, it tries shorter lists and looser numbers.
    pub(super) fn styled(
        &mut self,
        draft: &Draft,
        style: &Style,
        random: &mut Rng,
    ) -> Fallible<Option<Written>> {
        let mut style = style.clone();
        for draw in 0..DRAWS {
            let before = random.clone();
            let divisor = match self.write(draft, Source::Random(&style, random), usize::MAX)? {
                Ok(written) => return Ok(Some(written)),
                // The cases have used up a total. The same numbers serve for as many as fit.
                Err(Refusal::Unmet { cases: cases @ 1.., .. }) if self.layout.has_total_limit => {
                    (style.cases, *random) = (cases as i64, before);
                    continue;
                }
                Err(Refusal::TooLong) => 3,
                Err(_)
                    if draw % 4 == 3 || (style.longest.max(style.cases) > 10_000 && draw > 0) =>
                {
                    8
                }
                Err(_) => 1,
            };
            for count in [&mut style.cases, &mut style.shortest, &mut style.longest] {
                *count = (*count / divisor).max((*count).min(3));
            }
            if draw >= 2 && divisor != 3 {
                let loose = [Pick::AnyScale, Pick::Uniform, Pick::Small(8)];
                let picks = [&mut style.params, &mut style.sizes, &mut style.items];
                *picks.into_iter().nth(draw % 3).unwrap_or(&mut Pick::Most) =
                    loose[random.usize(..3)];
                style.variant = None;
            }
        }
        Ok(None)
    }

    /// `None` if the reader finds the input invalid after all. It counts as skipped if it is out of reach.
    pub(super) fn answer(&mut self, input: Written, effort: Effort) -> Fallible<Option<Test>> {
        let milliseconds = self.shares.of(&input, effort);
        let test = self.answer_within(input, milliseconds)?;
        if let Some(test) = test.as_ref().filter(|test| !test.is_answered()) {
            self.shares.note_setback(&test.input, effort);
            self.skipped += 1;
        }
        Ok(test)
    }

    pub(super) fn answer_within(
        &mut self,
        input: Written,
        milliseconds: u64,
    ) -> Fallible<Option<Test>> {
        let (meter, before, started) = (self.meter, self.meter.spent(), Instant::now());
        let judged = within(milliseconds, meter, || {
            judge(self.session, self.params, &input.text, self.lists_alternatives, meter)
        });
        let cost = meter.spent() - before;
        self.shares.note_work(cost, started.elapsed());
        match judged {
            Ok(Some((output, asked))) => Ok(Some(Test { input, output: Some(output), asked, cost })),
            Ok(None) => Ok(Some(Test { input, output: None, asked: vec![], cost })),
            Err(stop) if matches!(*stop, Stop::Worded(_)) => Ok(None),
            Err(stop) => Err(stop.noted(|| {
                let words: Vec<&str> = input.text.split_whitespace().take(30).collect();
                format!(
                    "the judge section allows an input that starts `{}`; a `require` may be missing",
                    words.join(" ")
                )
            })),
        }
    }

    /// Refuses a judge section for which no input can be written.
    pub(super) fn demand_an_input(&mut self) -> Fallible<()> {
        let (mut inputs, random) = (BySize::new(None), &mut Rng::with_seed(0));
        let picks = [Pick::Small(8), Pick::AnyScale, Pick::Uniform, Pick::Most];
        let mut is_settled = true;
        for step in 0..20_000 {
            match self.enumerate(&mut inputs, usize::MAX)? {
                Ok(_) => return Ok(()),
                Err(too_long) => is_settled &= too_long.is_none(),
            }
            let style = Style::new(1 << (step / 400 % 7), picks[step / 100 % picks.len()]);
            if step % 100 == 99 && self.styled(&Draft::default(), &style, random)?.is_some() {
                return Ok(());
            }
            if inputs.next_size().is_none() || self.shares.is_past(0.5) {
                break;
            }
        }
        let message = match is_settled && inputs.next_size().is_none() {
            true => "no valid input exists: nothing can meet this",
            false => "no valid input was found for the judge section",
        };
        let help =
            "check that its ranges are not empty, and that its `require` lines agree with them";
        Err(Fault { span: self.refusing, ..Fault::new(message) }.help(help).into())
    }

    pub(super) fn nothing_in_reach(&self) -> Box<Stop> {
        let fault = Fault::new("out of reach: no input of the judge section could be answered");
        Box::new(Stop::Spent(fault.help("try a larger --time-limit")))
    }
}
