//! The parts of a file that turn up elsewhere when it is shown: its lines, and their values.

use std::borrow::Cow;

/// Windows shells save text as UTF-16.
pub fn decode(content: &[u8]) -> Cow<'_, str> {
    let unit = match content {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8_lossy(content),
    };
    let units: Vec<_> = content.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into()
}

/// Without the space around them, and without a byte order mark.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(|line| line.trim_start_matches('\u{feff}').trim())
}

/// The name and the bare value of a line such as `KEY="value"` or `key: value,`.
pub fn setting(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(['=', ':'])?;
    Some((name, value.trim_matches([' ', '\t', '"', '\'', ',', ';'])))
}
