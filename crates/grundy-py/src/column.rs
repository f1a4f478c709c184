//! A table's entries in the narrowest type that holds them, in memory that NumPy then takes over.

use grundy::Labels;
use numpy::IntoPyArray;
use pyo3::exceptions::{PyMemoryError, PyOverflowError};
use pyo3::prelude::*;

/// The entry of a heap that does not exist. A draw is -1.
const ABSENT: i8 = -2;

/// The same among scores, which may be negative.
const ABSENT_SCORE: i64 = i64::MIN;

pub enum Column {
    Bytes(Vec<i8>),
    Shorts(Vec<i16>),
    Words(Vec<i32>),
    Longs(Vec<i64>),
    Scores(Vec<i64>),
}

fn reserved<T>(length: usize) -> PyResult<Vec<T>> {
    let mut cells = vec![];
    cells
        .try_reserve_exact(length)
        .map_err(|_| PyMemoryError::new_err("the table is too large"))?;
    Ok(cells)
}

fn widened<T: Copy, Wide: From<T>>(cells: &[T], length: usize) -> PyResult<Vec<Wide>> {
    let mut wide = reserved(length)?;
    wide.extend(cells.iter().map(|&cell| Wide::from(cell)));
    Ok(wide)
}

/// Appends entries, after any heaps that were left out; false if they do not fit.
fn put<T: TryFrom<i64> + Copy>(
    cells: &mut Vec<T>,
    place: usize,
    labels: &Labels,
    absent: T,
) -> bool {
    cells.resize(place, absent);
    match labels {
        Labels::One(entry) => entry
            .to_i64()
            .and_then(|entry| T::try_from(entry).ok())
            .map(|it| cells.push(it))
            .is_some(),
        Labels::Line(_, words) => {
            // The mark of an absent heap wraps round to -1.
            let entry = |word: &u32| i64::from(word.wrapping_add(1)) - 1;
            let largest = words.iter().map(|word| word.wrapping_add(1)).max().unwrap_or(0);
            let fits = T::try_from(i64::from(largest) - 1).is_ok();
            if fits {
                cells.extend(words.iter().map(entry).map(|entry| match T::try_from(entry) {
                    Ok(cell) if entry >= 0 => cell,
                    _ => absent,
                }));
            }
            fits
        }
    }
}

impl Column {
    pub fn new(length: usize, are_scores: bool) -> PyResult<Column> {
        if are_scores {
            reserved(length).map(Column::Scores)
        } else {
            reserved(length).map(Column::Bytes)
        }
    }

    /// Places must come in order.
    pub fn set(&mut self, place: usize, labels: Labels) -> PyResult<()> {
        while !self.put(place, &labels) {
            *self = match self {
                Column::Bytes(cells) => Column::Shorts(widened(cells, cells.capacity())?),
                Column::Shorts(cells) => Column::Words(widened(cells, cells.capacity())?),
                Column::Words(cells) => Column::Longs(widened(cells, cells.capacity())?),
                Column::Longs(_) | Column::Scores(_) => {
                    let problem = "a value needs more than 64 bits; ask for that heap alone";
                    return Err(PyOverflowError::new_err(problem));
                }
            }
        }
        Ok(())
    }

    fn put(&mut self, place: usize, labels: &Labels) -> bool {
        match self {
            Column::Bytes(cells) => put(cells, place, labels, ABSENT),
            Column::Shorts(cells) => put(cells, place, labels, ABSENT.into()),
            Column::Words(cells) => put(cells, place, labels, ABSENT.into()),
            Column::Longs(cells) => put(cells, place, labels, ABSENT.into()),
            Column::Scores(cells) => {
                !matches!(labels, Labels::One(score) if *score == ABSENT_SCORE)
                    && put(cells, place, labels, ABSENT_SCORE)
            }
        }
    }

    /// The array, with any heaps at its end that were left out.
    pub fn into_array(self, py: Python<'_>, length: usize) -> Bound<'_, PyAny> {
        fn array<T: numpy::Element + Clone>(
            py: Python<'_>,
            mut cells: Vec<T>,
            length: usize,
            absent: T,
        ) -> Bound<'_, PyAny> {
            cells.resize(length, absent);
            cells.into_pyarray(py).into_any()
        }
        match self {
            Column::Bytes(cells) => array(py, cells, length, ABSENT),
            Column::Shorts(cells) => array(py, cells, length, ABSENT.into()),
            Column::Words(cells) => array(py, cells, length, ABSENT.into()),
            Column::Longs(cells) => array(py, cells, length, ABSENT.into()),
            Column::Scores(cells) => array(py, cells, length, ABSENT_SCORE),
        }
    }
}
