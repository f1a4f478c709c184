//! Joins the cases of small inputs, so that one run of a program tries many.

use super::inputs::Draft;
use super::{Examiner, Test};
use grundy_base::budget::MILLISECOND;
use grundy_base::int::Int;
use grundy_base::stop::Fallible;

/// The most cases in one input, and the most numbers of an input that is joined with others.
const MAX_CASES: u64 = 1000;
const MAX_NUMBERS: usize = 100;
/// Statements bound the total of all cases. It is taken to be this, or the greatest single length.
pub(super) const LEAST_TOTAL: u64 = 10_000;

/// What a program gets in one run.
pub(super) struct Pack {
    pub(super) whole: Test,
    /// The tests whose cases it holds, unless it is just one.
    pub(super) members: Vec<Test>,
}

impl Examiner<'_> {
    /// How many cases one input may get.
    pub(super) fn room_for_cases(&self) -> usize {
        let most = self.layout.levels[0].counter.and_then(|id| self.limits[id].as_ref());
        let room = most.map_or(MAX_CASES, Int::saturating_u64).clamp(1, MAX_CASES);
        if self.layout.joins_cases { room as usize } else { 1 }
    }

    /// Puts tests into as few inputs as the section allows, in about their order.
    pub(super) fn pack(&mut self, tests: Vec<Test>) -> Fallible<Vec<Pack>> {
        let (room, counter) = (self.room_for_cases(), self.layout.levels[0].counter);
        let is_alike = |a: &Test, b: &Test| {
            let heads = a.input.draft.values.iter().zip(&b.input.draft.values).enumerate();
            heads.into_iter().all(|(id, (a, b))| a == b || Some(id) == counter)
        };
        struct Group {
            tests: Vec<Test>,
            cases: usize,
            numbers: usize,
        }
        let mut groups: Vec<Group> = vec![];
        for test in tests {
            let (cases, numbers) = (test.input.draft.cases.len(), test.input.numbers.len());
            let joins = room > 1 && cases > 0 && numbers <= MAX_NUMBERS && test.is_answered();
            let fits = |group: &&mut Group| {
                group.cases + cases <= room
                    && group.numbers + numbers <= LEAST_TOTAL as usize
                    && is_alike(&group.tests[0], &test)
            };
            match groups.iter_mut().rev().filter(|_| joins).find(fits) {
                Some(group) => {
                    (group.cases, group.numbers) = (group.cases + cases, group.numbers + numbers);
                    group.tests.push(test);
                }
                None => {
                    let cases = if joins { cases } else { room };
                    groups.push(Group { tests: vec![test], cases, numbers });
                }
            }
        }
        let mut packs = vec![];
        groups.into_iter().try_for_each(|group| self.join(group.tests, &mut packs))?;
        Ok(packs)
    }

    /// Joins tests into one input, or where a condition forbids that, into several.
    fn join(&mut self, mut members: Vec<Test>, packs: &mut Vec<Pack>) -> Fallible<()> {
        if members.len() <= 1 {
            packs.extend(members.pop().map(|whole| Pack { whole, members: vec![] }));
            return Ok(());
        }
        let cases =
            members.iter().flat_map(|test| test.input.draft.cases.iter().cloned()).collect();
        let mut draft = Draft { values: members[0].input.draft.values.clone(), cases };
        if let Some(id) = self.layout.levels[0].counter {
            draft.values[id] = vec![vec![draft.cases.len().into()]];
        }
        let cost: u64 = members.iter().map(|test| test.cost + MILLISECOND / 10).sum();
        if let Some(input) = self.rewrite(&draft)?.filter(|input| input.draft == draft)
            && let Some(whole) = self.answer_within(input, 20 + 4 * cost / MILLISECOND)?
            && whole.is_answered()
        {
            packs.push(Pack { whole, members });
            return Ok(());
        }
        let later = members.split_off(members.len() / 2);
        self.join(members, packs)?;
        self.join(later, packs)
    }
}
