//! What a heap consists of, and how its fields lie in the flat row of numbers that stands for it.
//!
//! A heap of numbers is those numbers, in order. A heap that is one list is its items.

use std::ops::Deref;

use super::{Expr, List, Machine, Type, Value};
use grundy_base::int::Int;

/// How deeply the numbers of a field or a parameter are nested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Number,
    List,
}

impl Depth {
    pub fn ty(self) -> Type {
        match self {
            Depth::Number => Type::Int,
            Depth::List => Type::list(Type::Int),
        }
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
    /// How many fields a user must give for a heap.
    pub fn given(&self) -> usize {
        self.given
    }

    pub fn names(&self) -> Vec<&str> {
        self.iter().map(|field| field.name.as_str()).collect()
    }

    /// Appends a number that has no default.
    pub fn push_number(&mut self, name: String) {
        self.all.push(HeapField { name, depth: Depth::Number, default: None });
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

    /// A heap as the rule language writes it, cut short for a message.
    pub fn show(&self, heap: &[Int]) -> String {
        let mut numbers: Vec<String> = heap.iter().take(24).map(Int::brief).collect();
        if heap.len() > numbers.len() {
            numbers.push("…".to_owned());
        }
        self.bracketed(&numbers)
    }

    /// A heap in full.
    pub fn spell(&self, heap: &[Int]) -> String {
        self.bracketed(&heap.iter().map(Int::to_string).collect::<Vec<_>>())
    }

    fn bracketed(&self, numbers: &[String]) -> String {
        match numbers.join(", ") {
            all if self.is_one_list() => format!("[{all}]"),
            all if numbers.len() > 1 => format!("({all})"),
            only => only,
        }
    }

    pub fn at_heap(&self, heap: &[Int]) -> String {
        match self.names()[..] {
            [name] => format!("at the heap {name} = {}", self.show(heap)),
            ref names => format!("at the heap ({}) = {}", names.join(", "), self.show(heap)),
        }
    }

    pub fn value_of(&self, heap: &[Int]) -> Value {
        match heap {
            [number] if !self.has_lists() => Value::Int(number.clone()),
            _ => Value::List(List::of_ints(heap.iter().cloned())),
        }
    }

    /// Puts a heap's fields where the rules read them.
    #[inline]
    pub fn load(&self, heap: &[Int], machine: &mut Machine) {
        if self.has_lists() {
            return machine.set(0, self.value_of(heap));
        }
        for (slot, number) in heap.iter().enumerate() {
            machine.set(slot, Value::Int(number.clone()));
        }
    }
}
