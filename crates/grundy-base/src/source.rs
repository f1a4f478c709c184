//! Texts as people save them, and places in them.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Which of the texts in play a span points into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Rules,
    Argument,
    /// What limits a claim.
    Condition,
}

/// A place in a text. All spans compare equal, so that trees compare by meaning alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub origin: Origin,
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(origin: Origin, range: Range<usize>) -> Span {
        Span { origin, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn through(self, last: Span) -> Span {
        Span { end: last.end.max(self.start), ..self }
    }
}

impl PartialEq for Span {
    fn eq(&self, _: &Span) -> bool {
        true
    }
}

impl Eq for Span {}

impl Ord for Span {
    fn cmp(&self, _: &Span) -> Ordering {
        Ordering::Equal
    }
}

impl PartialOrd for Span {
    fn partial_cmp(&self, other: &Span) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    pub origin: Origin,
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn new(origin: Origin, name: &str, text: &str) -> Source {
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
        let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n");
        let text = text.replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n");
        Source { origin, name: name.to_owned(), text }
    }

    pub fn argument(text: &str) -> Source {
        Source::new(Origin::Argument, "argument", text)
    }

    pub fn quote(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or("")
    }
}

/// Reads UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, or else Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let wide = |bytes: &[u8], unit: fn([u8; 4]) -> u32| {
        let units = bytes.as_chunks().0.iter().map(|&chunk| unit(chunk));
        units.map(|unit| char::from_u32(unit).unwrap_or('\u{fffd}')).collect()
    };
    // Without a mark, the zero halves of ASCII characters give UTF-16 away.
    let zeros =
        |first: usize| bytes.iter().take(512).skip(first).step_by(2).filter(|&&b| b == 0).count();
    let enough = bytes.len().min(512) / 8;
    match bytes {
        [0xff, 0xfe, 0, 0, rest @ ..] => wide(rest, u32::from_le_bytes),
        [0, 0, 0xfe, 0xff, rest @ ..] => wide(rest, u32::from_be_bytes),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0xef, 0xbb, 0xbf, ..] => UTF_16LE.decode(bytes).0,
        _ if zeros(1) > enough => UTF_16LE.decode(bytes).0,
        _ if zeros(0) > enough => UTF_16BE.decode(bytes).0,
        _ => str::from_utf8(bytes).map_or_else(|_| WINDOWS_1252.decode(bytes).0, Cow::Borrowed),
    }
}
