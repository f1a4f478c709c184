//! An input as numbers, field by field.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use super::{FieldId, Layout};
use grundy_base::int::Int;
use grundy_rules::typed::Value;

/// A field's numbers: for each row, each item.
pub(crate) type Rows = Vec<Vec<Int>>;

/// The numbers of an input, or some of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Draft {
    /// By field. Those of other levels are empty or missing.
    pub(crate) values: Vec<Rows>,
    pub(crate) cases: Vec<Draft>,
}

impl Draft {
    /// A field's rows in the first case.
    pub(crate) fn rows(&self, layout: &Layout, id: FieldId) -> &[Vec<Int>] {
        let case = (0..layout.columns[id].level).try_fold(self, |draft, _| draft.cases.first());
        case.and_then(|case| case.values.get(id)).map_or(&[], Vec::as_slice)
    }

    /// Sets a field in the first case, which is made if need be.
    pub(crate) fn set(&mut self, layout: &Layout, id: FieldId, rows: Rows) {
        let case = (0..layout.columns[id].level).fold(self, |draft, _| {
            draft.cases.resize(draft.cases.len().max(1), Draft::default());
            &mut draft.cases[0]
        });
        case.values.resize(case.values.len().max(id + 1), vec![]);
        case.values[id] = rows;
    }

    /// Sets a field to a list, and the field that counts it to its length.
    pub(crate) fn with_list(&self, layout: &Layout, id: FieldId, items: Vec<Int>) -> Draft {
        let (mut draft, column) = (self.clone(), &layout.columns[id]);
        if let Some(counter) = column.counter {
            draft.set(layout, counter, vec![vec![items.len().into()]]);
        }
        let rows = match column.has_rows() {
            true => items.into_iter().map(|item| vec![item]).collect(),
            false => vec![items],
        };
        draft.set(layout, id, rows);
        draft
    }

    /// Visits each field's rows, case by case.
    pub(crate) fn each_field(&mut self, visit: &mut dyn FnMut(FieldId, &mut Rows)) {
        self.values.iter_mut().enumerate().for_each(|(id, rows)| visit(id, rows));
        self.cases.iter_mut().for_each(|case| case.each_field(visit));
    }

    pub(crate) fn each_number(&mut self, visit: &mut dyn FnMut(FieldId, &mut Int)) {
        self.each_field(&mut |id, rows| rows.iter_mut().flatten().for_each(|it| visit(id, it)));
    }
}

/// A valid input.
#[derive(Clone, Debug, Default)]
pub(crate) struct Written {
    pub(crate) draft: Draft,
    pub(crate) text: String,
    /// In the order in which they are read. A letter counts as its place in its alphabet.
    pub(crate) numbers: Vec<Int>,
    /// The greatest of their sizes, and the sum of their sizes.
    pub(crate) largest: Int,
    pub(crate) sum: Int,
    /// The parameters at its end.
    pub(crate) params: Vec<Option<Value>>,
    /// The least and the greatest number that each field was last allowed.
    pub(crate) ranges: Vec<Option<(Int, Int)>>,
    /// Its total size, if it comes from the enumeration by size.
    pub(crate) size: Option<u64>,
}

impl Written {
    /// The fewest numbers, then the least largest one, the least sum, and the least number by number.
    pub(crate) fn order(&self, other: &Written) -> Ordering {
        (self.numbers.len(), &self.largest, &self.sum, &self.numbers).cmp(&(
            other.numbers.len(),
            &other.largest,
            &other.sum,
            &other.numbers,
        ))
    }

    /// Tells inputs apart without keeping them.
    pub(crate) fn fingerprint(&self) -> u64 {
        foldhash::quality::FixedState::default().hash_one(&self.text)
    }
}
