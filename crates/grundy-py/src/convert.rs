//! Python's integers and positions, as the library's.

use std::convert::Infallible;

use grundy::{Int, Nested, Position, Rules};
use num_bigint::BigInt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyRange, PyString, PyTuple};

use crate::errors::raised;

/// The rule language's own limit.
const MOST_BITS: u64 = 1_000_000;

/// An endless iterator must not fill the memory.
const MOST_HEAPS: usize = 10_000_000;

/// An integer of any size, in either direction.
pub struct Number(pub Int);

impl<'py> FromPyObject<'_, 'py> for Number {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Number> {
        if object.is_instance_of::<PyFloat>() || object.is_instance_of::<PyBool>() {
            let advice = "; a float may have been rounded, so write 10**18 for 1e18";
            let advice = if object.is_instance_of::<PyFloat>() { advice } else { "" };
            return Err(PyTypeError::new_err(format!(
                "expected an integer, not {:?}{advice}",
                &*object
            )));
        }
        if let Ok(word) = object.extract::<i64>() {
            return Ok(Number(word.into()));
        }
        let big = object.extract::<BigInt>()?;
        if big.bits() > MOST_BITS {
            return Err(PyValueError::new_err(
                "a number is too large: the limit is 1,000,000 bits",
            ));
        }
        big.to_string().parse().map(Number).map_err(raised)
    }
}

impl<'py> IntoPyObject<'py> for Number {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        if let Some(word) = self.0.to_i64() {
            return word
                .into_pyobject(py)
                .map(Bound::into_any)
                .map_err(|it: Infallible| match it {});
        }
        let big: BigInt =
            self.0.to_string().parse().map_err(|_| PyValueError::new_err("not a number"))?;
        big.into_pyobject(py).map(Bound::into_any)
    }
}

/// A position, or the arguments that the game must evaluate to get one.
pub enum Heaps {
    Known(Position),
    Written(Vec<String>),
}

impl Heaps {
    pub fn in_game(self, game: &mut grundy::Game) -> Result<Position, grundy::Error> {
        match self {
            Heaps::Known(position) => Ok(position),
            Heaps::Written(arguments) => game.position(&arguments),
        }
    }
}

enum Item {
    Number(Int),
    Heap(Vec<Int>),
    Text(String),
}

/// The items of a list, a tuple, an array or the like; `None` for anything else.
fn items<'py>(
    object: &Bound<'py, PyAny>,
) -> Option<impl Iterator<Item = PyResult<Bound<'py, PyAny>>> + use<'py>> {
    let is_other = object.is_instance_of::<PyInt>()
        || object.is_instance_of::<PyString>()
        || object.is_instance_of::<PyBytes>()
        || object.is_instance_of::<PyDict>();
    let all = if is_other { None } else { object.try_iter().ok() }?;
    Some(all.enumerate().map(|(place, item)| match place {
        MOST_HEAPS.. => {
            Err(PyValueError::new_err("too many heaps; write copies as '[15] * 10**9'"))
        }
        _ => item,
    }))
}

fn item(object: &Bound<'_, PyAny>) -> PyResult<Item> {
    let number = |object: &Bound<'_, PyAny>| object.extract().map(|Number(number)| number);
    if let Ok(text) = object.cast::<PyString>() {
        return Ok(Item::Text(text.to_string()));
    }
    match items(object) {
        Some(numbers) => numbers.map(|it| number(&it?)).collect::<PyResult<_>>().map(Item::Heap),
        None => number(object).map(Item::Number),
    }
}

/// A range stays a range, however long.
fn as_range(object: &Bound<'_, PyAny>) -> PyResult<Option<Heaps>> {
    if !object.is_instance_of::<PyRange>() {
        return Ok(None);
    }
    let part = |name| object.getattr(name)?.extract().map(|Number(number)| number);
    let text = format!("range({}, {}, {})", part("start")?, part("stop")?, part("step")?);
    Ok(Some(Heaps::Written(vec![text])))
}

/// `left` is how many more numbers and lists may be read.
fn nested(object: &Bound<'_, PyAny>, levels: usize, left: &mut usize) -> PyResult<Nested> {
    *left = left
        .checked_sub(1)
        .ok_or_else(|| PyValueError::new_err("a position has too many numbers"))?;
    match items(object) {
        None => object.extract().map(|Number(number)| Nested::Number(number)),
        Some(_) if levels == 0 => {
            Err(PyValueError::new_err("a position's lists are nested too deeply"))
        }
        Some(all) => {
            all.map(|it| nested(&it?, levels - 1, left)).collect::<PyResult<_>>().map(Nested::List)
        }
    }
}

fn has_depth(value: &Nested, depth: usize) -> bool {
    match value {
        Nested::List(items) => depth > 0 && items.iter().all(|item| has_depth(item, depth - 1)),
        _ => depth == 0,
    }
}

/// Reads heaps that hold lists. Their depth tells whether the arguments are the fields of one heap,
/// several heaps, or one list of heaps.
fn nested_heaps(arguments: &Bound<'_, PyTuple>, rules: &Rules) -> PyResult<Heaps> {
    if let Ok(written) = arguments
        .iter()
        .map(|it| it.cast::<PyString>().map(ToString::to_string).map_err(drop))
        .collect()
    {
        return Ok(Heaps::Written(written));
    }
    // A list of heaps, each a tuple of grids.
    let mut left = MOST_HEAPS;
    let all: Vec<Nested> =
        arguments.iter().map(|it| nested(&it, 4, &mut left)).collect::<PyResult<_>>()?;
    let depths: Vec<usize> = rules.heap_fields().map(|(_, depth)| depth).collect();
    let are_fields = |values: &[Nested]| {
        (rules.heap_names().count()..=depths.len()).contains(&values.len())
            && values.iter().zip(&depths).all(|(value, &depth)| has_depth(value, depth))
    };
    let is_heap = |value: &Nested| {
        are_fields(std::slice::from_ref(value))
            || (depths.len() > 1 && matches!(value, Nested::List(fields) if are_fields(fields)))
    };
    Ok(Heaps::Known(match &all[..] {
        [_, _, ..] if are_fields(&all) => Position::of_nested([Nested::List(all)]),
        [lone @ Nested::List(heaps)] if !is_heap(lone) && heaps.iter().all(is_heap) => {
            Position::of_nested(heaps.clone())
        }
        _ => Position::of_nested(all),
    }))
}

/// Reads `f(3, 4)`, `f([3, 4])` and `f((3, 5), (1, 2))`. Where a heap needs two numbers, the first two
/// can only mean one heap.
pub fn heaps(arguments: &Bound<'_, PyTuple>, rules: &Rules) -> PyResult<Heaps> {
    if !rules.is_list() && rules.heap_fields().any(|(_, depth)| depth > 0) {
        return nested_heaps(arguments, rules);
    }
    let given = rules.heap_names().count();
    let lone = arguments.get_item(0).ok().filter(|_| arguments.len() == 1);
    if let Some(range) = lone.as_ref().map(as_range).transpose()?.flatten() {
        return Ok(range);
    }
    // Where a heap has more numbers than it needs, only the kind of bracket tells it from a sum.
    let has_defaults = rules.heap_len() > given;
    let is_one_heap = |lone: &&Bound<PyAny>| {
        has_defaults
            && lone.is_instance_of::<PyTuple>()
            && lone.get_item(0).is_ok_and(|first| items(&first).is_none())
    };
    let all: Vec<Item> = match lone.as_ref().filter(|lone| !is_one_heap(lone)).and_then(items) {
        Some(inner) => inner.map(|it| item(&it?)).collect::<PyResult<_>>()?,
        None => arguments.iter().map(|it| item(&it)).collect::<PyResult<_>>()?,
    };
    let numbers = |item| match item {
        Item::Number(number) => vec![number],
        Item::Heap(numbers) => numbers,
        Item::Text(_) => vec![],
    };
    if all.iter().any(|item| matches!(item, Item::Text(_))) {
        let written = |item| match item {
            Item::Text(text) => text,
            other => numbers(other).iter().map(Int::to_string).collect::<Vec<_>>().join(","),
        };
        return Ok(Heaps::Written(all.into_iter().map(written).collect()));
    }
    let is_flat = all.iter().all(|item| matches!(item, Item::Number(_)));
    let is_single =
        rules.is_list() || (given > 1 && (given..=rules.heap_len()).contains(&all.len()));
    let all = all.into_iter().map(numbers);
    Ok(Heaps::Known(match (is_flat, is_single) {
        (true, true) => Position::of_heaps([all.flatten()]),
        (true, false) => Position::of(all.flatten()),
        (false, _) => Position::of_heaps(all),
    }))
}
