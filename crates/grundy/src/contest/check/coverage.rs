//! How far a search has looked.

use std::collections::BTreeMap;

use crate::contest::Examiner;
use crate::contest::inputs::{Draft, Layout, Role, Written};
use crate::{Coverage, Extent};
use grundy_base::int::Int;

/// For each field, the greatest size that it has in an input, or for a word its greatest length.
fn measure(draft: &Draft, layout: &Layout, sizes: &mut [Int]) {
    for ((rows, column), size) in draft.values.iter().zip(&layout.columns).zip(&mut *sizes) {
        let greatest = match column.has_letters() {
            true => rows.iter().map(Vec::len).max().map(Int::from),
            false => rows.iter().flatten().map(Int::abs).max(),
        };
        *size = size.clone().max(greatest.unwrap_or_default());
    }
    draft.cases.iter().for_each(|case| measure(case, layout, sizes));
}

/// The input that is first by some measure.
#[derive(Default)]
struct Record {
    key: [Int; 3],
    sizes: Vec<Int>,
}

impl Record {
    fn offer(&mut self, key: [Int; 3], sizes: &[Int]) {
        if self.sizes.is_empty() || key > self.key {
            *self = Record { key, sizes: sizes.to_vec() };
        }
    }

    fn extents(&self, examiner: &Examiner) -> Vec<Extent> {
        let fields = examiner.layout.columns.iter().zip(&examiner.limits).zip(&self.sizes);
        let extents = fields.filter_map(|((column, limit), size)| {
            let name = &column.field.name;
            Some(Extent {
                name: match (column.has_letters(), column.is_number()) {
                    (true, _) => format!("len({name})"),
                    (false, true) => name.clone(),
                    (false, false) => format!("max({name})"),
                },
                allowed: crate::Int(limit.as_ref()?.max(size).clone()),
                tried: crate::Int(size.clone()),
            })
        });
        extents.collect()
    }
}

/// What is kept of the inputs that a program has passed.
#[derive(Default)]
pub(crate) struct Passed {
    pub(super) inputs: u64,
    /// How many of the enumeration's have each size.
    by_size: BTreeMap<u64, u64>,
    longest: Record,
    highest: Record,
}

impl Passed {
    pub(super) fn note_size(&mut self, size: Option<u64>) {
        size.inspect(|&size| *self.by_size.entry(size).or_default() += 1);
    }

    pub(crate) fn note(&mut self, input: &Written, examiner: &Examiner) {
        self.inputs += 1;
        self.note_size(input.size);
        self.note_extents(input, examiner);
    }

    pub(super) fn note_extents(&mut self, input: &Written, examiner: &Examiner) {
        let (layout, mut sizes) = (&examiner.layout, vec![Int::ZERO; examiner.limits.len()]);
        measure(&input.draft, layout, &mut sizes);
        let (mut length, mut height) = (Int::ZERO, Int::ZERO);
        for (column, size) in layout.columns.iter().zip(&sizes) {
            match column.role {
                Role::Cases => {}
                _ if column.has_letters() || !column.is_free() => length = length + size,
                _ => height = height + size,
            }
        }
        let cases = Int::from(input.draft.cases.len());
        self.longest.offer([length.clone(), height.clone(), cases.clone()], &sizes);
        self.highest.offer([height, length, cases], &sizes);
    }

    /// `open_size` is the least size of which an input may not have passed, if there is one.
    pub(crate) fn coverage(&self, open_size: Option<u64>, examiner: &Examiner) -> Coverage {
        let covered = self.by_size.range(..open_size.unwrap_or(u64::MAX));
        let last = match open_size {
            Some(size) => size.checked_sub(1),
            None => self.by_size.keys().last().copied(),
        };
        Coverage {
            inputs: self.inputs.into(),
            exhaustive_to: last.map(Into::into),
            exhaustive_inputs: covered.map(|(_, count)| count).sum::<u64>().into(),
            is_complete: open_size.is_none(),
            is_of_single_cases: examiner.layout.joins_cases,
            longest: self.longest.extents(examiner),
            highest: self.highest.extents(examiner),
        }
    }
}
