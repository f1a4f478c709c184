//! Heaps with lists, as callers give them, read them back and see them.

use serde::Serialize;

use super::numbers::Int;
use grundy_base::int;
use grundy_rules::typed::{Depth, Fields, Value};

/// A move that changes more cells is told by the whole of the heap before and after.
const FEW_CHANGES: usize = 6;

/// A number, or a list of such things. In JSON it is a decimal string or an array.
///
/// ```
/// use grundy::{Game, Nested, Position, Rules, Setup};
///
/// let mut game = Game::new(&Rules::from_spec("cram")?, Setup::default())?;
/// let board = Nested::from(vec![vec![0, 0, 0], vec![0, 0, 0]]);
/// assert_eq!(game.grundy(&Position::of_nested([board]))?, 1);
/// # Ok::<(), grundy::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Nested {
    /// One number.
    Number(Int),
    /// A list, or the tuple of a heap's fields.
    List(Vec<Nested>),
}

impl From<Int> for Nested {
    fn from(number: Int) -> Nested {
        Nested::Number(number)
    }
}

impl From<i64> for Nested {
    fn from(number: i64) -> Nested {
        Nested::Number(number.into())
    }
}

impl<T: Into<Nested>> From<Vec<T>> for Nested {
    fn from(items: Vec<T>) -> Nested {
        Nested::List(items.into_iter().map(Into::into).collect())
    }
}

impl Nested {
    /// `levels` of lists are kept. No heap has more, and what is left of a deeper one is refused.
    pub(super) fn value(&self, levels: usize) -> Value {
        match self {
            Nested::Number(number) => Value::Int(number.0.clone()),
            Nested::List(items) => {
                let items = items.iter().filter(|_| levels > 0);
                Value::List(items.map(|item| item.value(levels - 1)).collect::<Vec<_>>().into())
            }
        }
    }

    fn of(value: Value) -> Nested {
        match value {
            Value::Int(number) => Nested::Number(Int(number)),
            other => {
                let items = other.as_list().ok().and_then(|list| list.stored(usize::MAX));
                Nested::List(items.into_iter().flatten().map(Nested::of).collect())
            }
        }
    }

    fn spelled(&self, width: usize) -> String {
        match self {
            Nested::Number(number) => format!("{:>width$}", number.to_string()),
            Nested::List(items) => {
                format!(
                    "[{}]",
                    items.iter().map(|it| it.spelled(width)).collect::<Vec<_>>().join(", ")
                )
            }
        }
    }

    /// The length of its longest number.
    fn width(&self) -> usize {
        match self {
            Nested::Number(number) => number.to_string().len(),
            Nested::List(items) => items.iter().map(Nested::width).max().unwrap_or(0),
        }
    }

    /// Lists what must be set to turn this, which is called `name`, into `after`.
    fn changes(&self, after: &Nested, name: &str, changes: &mut Vec<String>) {
        match (self, after) {
            _ if self == after => {}
            (Nested::List(old), Nested::List(new)) if old.len() == new.len() => {
                for (place, (old, new)) in old.iter().zip(new).enumerate() {
                    old.changes(new, &format!("{name}[{place}]"), changes);
                }
            }
            _ => changes.push(format!("{name} to {}", after.spelled(0))),
        }
    }
}

fn fields_of(fields: &Fields, heap: &[int::Int]) -> Vec<Nested> {
    fields.values(heap).map(Nested::of).collect()
}

/// A heap's fields, if its flat row of numbers does not show them.
pub(super) fn nested_fields(fields: &Fields, heap: &[int::Int]) -> Option<Vec<Nested>> {
    fields.is_nested().then(|| fields_of(fields, heap))
}

pub(super) fn has_grid(fields: &Fields) -> bool {
    fields.iter().any(|field| field.depth == Depth::Grid)
}

/// A heap as the rule language writes it, with each row of a grid on its own line, in columns.
pub(super) fn laid_out(fields: &Fields, heap: &[int::Int]) -> String {
    let indent = if fields.len() > 1 { " " } else { "" };
    let field = |(value, depth): (Nested, Depth)| match &value {
        Nested::List(rows) if depth == Depth::Grid => {
            let width = value.width();
            let rows: Vec<String> = rows.iter().map(|row| row.spelled(width)).collect();
            format!("[{}]", rows.join(&format!(",\n{indent} ")))
        }
        _ => value.spelled(0),
    };
    let depths = fields.iter().map(|field| field.depth);
    let all: Vec<String> = fields_of(fields, heap).into_iter().zip(depths).map(field).collect();
    if fields.len() > 1 { format!("({})", all.join(",\n ")) } else { all.concat() }
}

/// A move on a grid as the cells that it changes, such as `set g[0][2] to 1`, if they are few.
pub(super) fn changed_cells(fields: &Fields, from: &[int::Int], to: &[int::Int]) -> Option<String> {
    let mut changes = vec![];
    has_grid(fields).then_some(())?;
    for ((old, new), field) in
        fields_of(fields, from).iter().zip(fields_of(fields, to)).zip(fields.iter())
    {
        old.changes(&new, &field.name, &mut changes);
    }
    match &changes[..] {
        [only] => Some(format!("set {only}")),
        [others @ .., last] if others.len() < FEW_CHANGES => {
            Some(format!("set {} and {last}", others.join(", ")))
        }
        _ => None,
    }
}
