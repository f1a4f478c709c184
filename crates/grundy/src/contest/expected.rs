//! The right output for an input, in which some lines may have several right forms.

use std::collections::BTreeSet;
use std::ops::Range;

/// The lines of one `print one of`.
pub(crate) struct Alternatives {
    /// Where the first of them stands in the output.
    pub(super) place: Range<usize>,
    pub(super) lines: Vec<String>,
}

pub(crate) struct Expected {
    /// What `judge` prints.
    pub(crate) text: String,
    /// In the order of their places.
    pub(super) alternatives: Vec<Alternatives>,
}

impl Expected {
    /// The output in parts, each with the texts that may stand there.
    pub(super) fn parts(&self) -> Vec<Vec<&str>> {
        let (mut parts, mut read) = (vec![], 0);
        for Alternatives { place, lines } in &self.alternatives {
            parts.push(vec![&self.text[read..place.start]]);
            parts.push(lines.iter().map(String::as_str).collect());
            read = place.end;
        }
        parts.push(vec![&self.text[read..]]);
        parts.retain(|texts| *texts != [""]);
        parts
    }

    /// Whether an output is right. Any white space separates words, so one alternative may start
    /// another, and every reading is followed.
    pub(crate) fn accepts(&self, output: &str) -> bool {
        let words: Vec<&str> = output.trim_start_matches('\u{feff}').split_whitespace().collect();
        let after = |start: usize, text: &str| {
            text.split_whitespace()
                .try_fold(start, |at, word| (words.get(at) == Some(&word)).then_some(at + 1))
        };
        let (mut reached, mut read) = (BTreeSet::from([0]), 0);
        for Alternatives { place, lines } in &self.alternatives {
            let starts = reached.iter().filter_map(|&at| after(at, &self.text[read..place.start]));
            reached = starts
                .flat_map(|start| lines.iter().filter_map(move |line| after(start, line)))
                .collect();
            read = place.end;
        }
        reached.iter().any(|&at| after(at, &self.text[read..]) == Some(words.len()))
    }
}
