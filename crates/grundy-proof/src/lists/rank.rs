//! Shows that every play of a game on lists ends.
//!
//! A rank is a sequence of keys. Every move must lower one key, and leave those before it as they
//! are. A key is a formula that is a natural number, or the list itself in dictionary order. Only
//! lists of one length are compared in that order, and among those no descent is endless.

use super::cuts::{Contents, Cuts};
use super::folds::Classes;
use super::law::ListFormula;
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, decline};
use grundy_rules::lower::Form;
use grundy_rules::lower::algebra::{apply, at_most, not};
use grundy_rules::typed::{Expr, Op};

/// The keys that compare lists item by item.
pub const FROM_LEFT: &str = "the list from the left";
pub const FROM_RIGHT: &str = "the list from the right";

const MAX_KEYS: usize = 4;

/// A rank that every move has been shown to lower. No move makes an item larger than `largest_item`.
#[derive(Clone)]
pub struct ListRank {
    pub(crate) keys: Vec<String>,
    pub(super) largest_item: Option<Int>,
    /// The game, with its loops as they were written.
    pub(super) form: Form,
}

/// The condition that the first pair of numbers that differ falls, or else that `tie` holds.
fn falls<'a>(pairs: impl DoubleEndedIterator<Item = (&'a Expr, &'a Expr)>, tie: Expr) -> Expr {
    pairs.rfold(tie, |later, (before, after)| {
        let is_level = apply(Op::And, [apply(Op::Eq, [after.clone(), before.clone()]), later]);
        let is_lower = apply(Op::Lt, [after.clone(), before.clone()]);
        apply(Op::Or, [apply(Op::And, [is_lower, at_most(Expr::int(0), after.clone())]), is_level])
    })
}

impl ListRank {
    /// `None` if some move does not lower the rank. It declines rules that no rank can be checked for.
    pub fn check(
        form: &Form,
        keys: &[String],
        largest_item: Option<&Int>,
        meter: &Meter,
    ) -> Fallible<Option<ListRank>> {
        if keys.len() > MAX_KEYS {
            return decline("its rank is too long");
        }
        let form = form.flattened(meter)?;
        let texts = keys.iter().filter(|key| ![FROM_LEFT, FROM_RIGHT].contains(&key.as_str()));
        let formulas =
            texts.map(|it| ListFormula::parse(it, &form.program)).collect::<Fallible<Vec<_>>>()?;
        // Enough to tell the first item, the last and every other one, which `require` may read.
        let cuts =
            Cuts::new(&form, &formulas, Classes { threshold: 1, modulus: 1 }, largest_item, meter)
                .or_else(|_| {
                    Cuts::new(
                        &form,
                        &formulas,
                        Classes { threshold: 2, modulus: 2 },
                        largest_item,
                        meter,
                    )
                })?;
        for cut in cuts.all() {
            for edit in &cuts.window(cut).edits {
                let (before, after) = (cuts.contents(cut), Contents::after(edit)?);
                let (mut lowers, mut formulas) = (Expr::int(0), cuts.formulas.iter().rev());
                for key in keys.iter().rev() {
                    let items = before.items.iter().zip(&after.items);
                    lowers = match key.as_str() {
                        FROM_LEFT | FROM_RIGHT if before.items.len() != after.items.len() => {
                            Expr::int(0)
                        }
                        FROM_LEFT => falls(items, lowers),
                        FROM_RIGHT => falls(items.rev(), lowers),
                        _ => {
                            let value =
                                |formula| [&before, &after].map(|it| cuts.at(formula, cut, it));
                            let values = formulas.next().map(value);
                            falls(values.iter().map(|[before, after]| (before, after)), lowers)
                        }
                    };
                }
                let fails = not(apply(Op::And, [cuts.are_covered(&after.items), lowers]));
                let found = cuts.where_edit(cut, edit, &[fails])?;
                if !cuts
                    .algebra
                    .and(&found, &cuts.condition(&cuts.are_covered(&before.items))?)?
                    .is_empty()
                {
                    return Ok(None);
                }
            }
        }
        Ok(Some(ListRank { keys: keys.to_vec(), largest_item: largest_item.cloned(), form }))
    }
}
