//! Texts as people save them, and places in them.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_16BE, UTF_16LE};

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

/// Reads text in the encoding that its byte-order mark names, or else in the one that fits it best.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Some(text) = decode_wide(bytes) {
        return text;
    }
    // The detector would say the same of UTF-8, but takes far longer over a large input.
    str::from_utf8(bytes).map(|text| text.trim_start_matches('\u{feff}').into()).unwrap_or_else(
        |_| {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(bytes, true);
            // Rules have few letters outside ASCII. Naming a Western domain settles a tie for Windows-1252.
            detector.guess(Some(b"fr"), Utf8Detection::Allow).decode(bytes).0
        },
    )
}

/// UTF-32 and unmarked UTF-16, which the libraries leave out because the web has no use for them.
fn decode_wide(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let utf32 = |bytes: &[u8], unit: fn([u8; 4]) -> u32| {
        let units = bytes.as_chunks().0.iter().map(|&chunk| unit(chunk));
        units.map(|unit| char::from_u32(unit).unwrap_or('\u{fffd}')).collect()
    };
    // Half of each ASCII character is zero.
    let start = &bytes[..bytes.len().min(512)];
    let has_zeros = |first: usize| {
        start.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count() > start.len() / 8
    };
    match bytes {
        [0xff, 0xfe, 0, 0, rest @ ..] => Some(utf32(rest, u32::from_le_bytes)),
        [0, 0, 0xfe, 0xff, rest @ ..] => Some(utf32(rest, u32::from_be_bytes)),
        _ if has_zeros(1) => Some(UTF_16LE.decode(bytes).0),
        _ if has_zeros(0) => Some(UTF_16BE.decode(bytes).0),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, SHIFT_JIS, UTF_8, WINDOWS_1251, WINDOWS_1252};

    use super::decode;

    const RULES: &str = "\nheap n\nmove n - k for k in 1 to 3\n";

    #[test]
    fn text_is_read_in_the_encoding_that_it_was_saved_in() {
        let western =
            ["title “Näive”", "# naïve", "let a = 2\u{a0}× 3", "# 5 € ½ ° £", "let größe = 1"];
        let russian = ["# Игра с камнями", "players Петя, Вася", "let куча = 1"];
        for (encoding, lines) in [
            (WINDOWS_1252, &western[..]),
            (WINDOWS_1251, &russian),
            (GBK, &["# 取石子游戏"]),
            (SHIFT_JIS, &["# 石取りゲーム"]),
            (UTF_8, &russian),
        ] {
            for text in lines.iter().map(|line| format!("{line}{RULES}")) {
                assert_eq!(decode(&encoding.encode(&text).0), text, "{}", encoding.name());
            }
        }
    }

    #[test]
    fn wide_encodings_are_read_in_either_byte_order() {
        let text = format!("# Ним 🎲{RULES}");
        let marked = format!("\u{feff}{text}");
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            for saved in [&text, &marked] {
                assert_eq!(decode(&saved.encode_utf16().flat_map(unit).collect::<Vec<_>>()), text);
            }
        }
        for unit in [u32::to_le_bytes, u32::to_be_bytes] {
            let bytes: Vec<u8> = marked.chars().flat_map(|it| unit(it.into())).collect();
            assert_eq!(decode(&bytes), text);
        }
        assert_eq!(decode(marked.as_bytes()), text);
    }
}
