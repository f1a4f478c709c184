//! Users' text without the codes that would steer a terminal.

/// Spells out each control code but the line feed and the tab, in a way that JSON reads back.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// False only if [`escape_controls`] would change nothing. The loop has no exit, so it is vectorised.
pub fn may_have_controls(utf8: &[u8]) -> bool {
    // The codes from 0x80 to 0x9f start with the byte 0xc2.
    let is_suspect = |byte: u8| (byte < b' ') & (byte != b'\n') | (byte == 0x7f) | (byte == 0xc2);
    utf8.iter().fold(false, |found, &byte| found | is_suspect(byte))
}
