//! What a heap consists of, and how its fields lie in the flat row of numbers that stands for it.
//!
//! The fields follow each other in order. A number is itself, and a list is its length and then
//! its items, each of which is written in the same way. A heap that is one list leaves out that
//! list's length. So a heap of numbers is those numbers, `heap a[]` is its items, and the grid
//! `[[7, 8], [9]]` is `2 7 8 1 9`. Equal heaps have equal rows, and a row has a negative number only
//! if its heap has one. No other module knows more of this than that.

use std::ops::Deref;

use super::{Expr, Heap, List, Machine, Type, Value, check_number, heap_value};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_base::stop::{Fallible, fault};

/// The most numbers and lists in a grid, or in a heap of several fields.
const MAX_ITEMS: usize = 10_000_000;

/// A message shows this many of a heap's numbers and lists.
const SHOWN: usize = 24;

/// How deeply the numbers of a field or a parameter are nested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Number,
    List,
    /// A list of lists, which may differ in length.
    Grid,
}

impl Depth {
    pub fn ty(self) -> Type {
        match self {
            Depth::Number => Type::Int,
            Depth::List => Type::list(Type::Int),
            Depth::Grid => Type::list(Type::list(Type::Int)),
        }
    }

    pub(crate) fn deeper(self) -> Option<Depth> {
        match self {
            Depth::Number => Some(Depth::List),
            Depth::List => Some(Depth::Grid),
            Depth::Grid => None,
        }
    }

    /// The depth of a list's items.
    fn item(self) -> Depth {
        if self == Depth::Grid { Depth::List } else { Depth::Number }
    }

    /// Whether values of a type have this depth. A grid's rows may be tuples.
    pub(super) fn admits(self, ty: &Type) -> bool {
        match (self, ty) {
            (_, Type::Unknown) => true,
            (Depth::Number, _) => ty.is_number(),
            (Depth::List, Type::List(item)) => item.is_number(),
            (Depth::Grid, Type::List(row)) => row.item().is_some_and(|item| item.is_number()),
            _ => false,
        }
    }

    /// Appends a value of this depth to a flat row, with the lengths of its lists.
    pub fn write(self, value: &Value, row: &mut Heap, meter: &Meter) -> Fallible<()> {
        match (self, value) {
            (Depth::Number, Value::Int(number)) => {
                check_number(number)?;
                row.push(number.clone());
                Ok(())
            }
            (Depth::List | Depth::Grid, Value::List(list)) => {
                row.push(list.len(meter)?);
                self.write_items(list, row, meter)
            }
            (_, Value::List(_)) => fault("expected a number, found a list"),
            _ => fault(format!("expected {}, found a number", self.ty())),
        }
    }

    fn write_items(self, list: &List, row: &mut Heap, meter: &Meter) -> Fallible<()> {
        if list.len(meter)?.saturating_u64() > MAX_ITEMS.saturating_sub(row.len()) as u64 {
            return fault("this is too large: the limit is 10,000,000 numbers and lists in all");
        }
        list.each(meter, &mut |item| self.item().write(&item, row, meter).map(|()| true)).map(drop)
    }

    /// Takes a value of this depth from the front of a flat row.
    fn read(self, row: &mut &[Int]) -> Value {
        let first = row.split_off_first().cloned().unwrap_or_default();
        match self {
            Depth::Number => Value::Int(first),
            _ => self.read_items(first.to_usize().unwrap_or(0), row),
        }
    }

    fn read_items(self, most: usize, row: &mut &[Int]) -> Value {
        if self == Depth::List {
            let items = row.split_off(..most.min(row.len())).unwrap_or_default();
            return Value::List(List::of_ints(items.iter().cloned()));
        }
        let mut items = Vec::with_capacity(most.min(row.len()));
        while items.len() < most && !row.is_empty() {
            items.push(self.item().read(row));
        }
        Value::List(items.into())
    }
}

#[derive(Clone, Debug)]
pub struct HeapField {
    pub name: String,
    pub depth: Depth,
    pub default: Option<Expr>,
}

/// A heap's fields. The one at each place has the slot of that number.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    pub(super) all: Vec<HeapField>,
    /// How many have no default. They come first.
    pub(super) given: usize,
}

impl Deref for Fields {
    type Target = [HeapField];

    #[inline]
    fn deref(&self) -> &[HeapField] {
        &self.all
    }
}

impl Fields {
    /// Fields that have no defaults.
    pub fn new(fields: impl IntoIterator<Item = (String, Depth)>) -> Fields {
        let field = |(name, depth)| HeapField { name, depth, default: None };
        let all: Vec<HeapField> = fields.into_iter().map(field).collect();
        Fields { given: all.len(), all }
    }

    /// How many fields a user must give for a heap.
    pub fn given(&self) -> usize {
        self.given
    }

    pub fn names(&self) -> Vec<&str> {
        self.iter().map(|field| field.name.as_str()).collect()
    }

    /// These fields with their defaults changed, and then more numbers. A user must give them all.
    pub fn with_numbers(
        &self,
        names: impl Iterator<Item = String>,
        change: impl Fn(&Expr) -> Expr,
    ) -> Fields {
        let own = self
            .iter()
            .map(|it| HeapField { default: it.default.as_ref().map(&change), ..it.clone() });
        let more = names.map(|name| HeapField { name, depth: Depth::Number, default: None });
        let all: Vec<HeapField> = own.chain(more).collect();
        Fields { given: all.len(), all }
    }

    /// How many numbers each heap has; `None` if a field is a list, so that heaps differ in length.
    #[inline]
    pub fn arity(&self) -> Option<usize> {
        self.iter().all(|field| field.depth == Depth::Number).then_some(self.len())
    }

    #[inline]
    pub fn has_lists(&self) -> bool {
        self.arity().is_none()
    }

    #[inline]
    pub fn is_one_number(&self) -> bool {
        self.arity() == Some(1)
    }

    /// `heap a[]`.
    pub fn is_one_list(&self) -> bool {
        matches!(self[..], [HeapField { depth: Depth::List, .. }])
    }

    /// Whether the flat row holds lengths beside the heap's own numbers.
    pub fn is_nested(&self) -> bool {
        self.has_lists() && !self.is_one_list()
    }

    /// The type of a heap with all of its fields.
    pub(super) fn ty(&self) -> Type {
        match &self[..] {
            [only] => only.depth.ty(),
            all => Type::Tuple(all.iter().map(|field| field.depth.ty()).collect()),
        }
    }

    /// The heap that a value stands for. Its last fields may be missing.
    pub fn heap_of(&self, value: &Value, meter: &Meter) -> Fallible<Heap> {
        let mut heap = Heap::new();
        match (&self[..], value) {
            _ if !self.is_nested() => return heap_value(value, meter),
            ([only], Value::List(rows)) => only.depth.write_items(rows, &mut heap, meter)?,
            (_, Value::List(values)) => {
                if values.len(meter)?.saturating_u64() > self.len() as u64 {
                    return fault(format!("a heap of this game is ({})", self.names().join(", ")));
                }
                for (field, value) in self.iter().zip(values.to_vec(meter)?) {
                    (field.depth.write(&value, &mut heap, meter))
                        .map_err(|stop| stop.noted(|| format!("in the heap's `{}`", field.name)))?;
                }
            }
            _ => self[0].depth.write(value, &mut heap, meter)?,
        }
        Ok(heap)
    }

    /// The value of each field that the heap has.
    pub fn values<'a>(&'a self, mut heap: &'a [Int]) -> impl Iterator<Item = Value> + 'a {
        self.iter().map_while(move |field| match field.depth {
            Depth::List | Depth::Grid if self.len() == 1 => {
                Some(field.depth.read_items(usize::MAX, &mut heap))
            }
            depth => (!heap.is_empty()).then(|| depth.read(&mut heap)),
        })
    }

    /// How many of its fields a heap has.
    pub fn count_in(&self, heap: &[Int]) -> usize {
        match self.len() {
            _ if !self.has_lists() => heap.len(),
            1 => 1,
            _ => self.values(heap).count(),
        }
    }

    /// A heap as the rule language writes it, cut short for a message.
    pub fn show(&self, heap: &[Int]) -> String {
        self.written(heap, SHOWN, Int::brief)
    }

    /// A heap in full.
    pub fn spell(&self, heap: &[Int]) -> String {
        self.written(heap, usize::MAX, Int::to_string)
    }

    fn written(&self, heap: &[Int], mut most: usize, number: fn(&Int) -> String) -> String {
        let values: Vec<Value> = match self.has_lists() {
            true => self.values(heap).collect(),
            false => heap.iter().cloned().map(Value::Int).collect(),
        };
        // A list that is the whole heap does not count as an item.
        most = most.saturating_add(usize::from(self.has_lists() && values.len() == 1));
        let all = listed(&values, &mut most, number);
        if values.len() > 1 { format!("({all})") } else { all }
    }

    pub fn at_heap(&self, heap: &[Int]) -> String {
        match self.names()[..] {
            [name] => format!("at the heap {name} = {}", self.show(heap)),
            ref names => format!("at the heap ({}) = {}", names.join(", "), self.show(heap)),
        }
    }

    /// A heap as a value of the rule language: its one field, or the tuple of them.
    pub fn value_of(&self, heap: &[Int]) -> Value {
        match heap {
            [number] if !self.has_lists() => Value::Int(number.clone()),
            _ if !self.is_nested() => Value::List(List::of_ints(heap.iter().cloned())),
            _ if self.len() == 1 => self[0].depth.read_items(usize::MAX, &mut &*heap),
            _ => Value::List(self.values(heap).collect::<Vec<_>>().into()),
        }
    }

    /// Puts a heap's fields where the rules read them.
    #[inline]
    pub fn load(&self, heap: &[Int], machine: &mut Machine) {
        self.load_at(0, heap, machine);
    }

    /// Puts a heap's fields in the slots from `first` on.
    #[inline]
    pub fn load_at(&self, first: usize, heap: &[Int], machine: &mut Machine) {
        if self.has_lists() {
            return (first..).zip(self.values(heap)).for_each(|(slot, it)| machine.set(slot, it));
        }
        for (slot, number) in (first..).zip(heap) {
            machine.set(slot, Value::Int(number.clone()));
        }
    }
}

/// Values with commas between them. `most` counts down the numbers and lists that are still wanted.
fn listed(values: &[Value], most: &mut usize, number: fn(&Int) -> String) -> String {
    let mut words = vec![];
    for value in values {
        if *most == 0 {
            words.push("…".to_owned());
            break;
        }
        *most -= 1;
        words.push(match value {
            Value::Int(it) => number(it),
            Value::Text(it) => it.to_string(),
            Value::List(list) => {
                format!("[{}]", listed(&list.stored(usize::MAX).unwrap_or_default(), most, number))
            }
        });
    }
    words.join(", ")
}
