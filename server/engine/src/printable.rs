//! Making recorded text safe for a terminal.
//!
//! Prompts, file names and tool output come from an agent, and an escape sequence in one could
//! redraw the preview that the person is about to confirm.

use serde::Serialize;

use crate::error::{Context, Result};

/// One line, with every control character spelled out.
pub fn line(text: &str) -> String {
    escape(text, &[])
}

/// Whole lines. Tabs and newlines stay.
pub fn block(text: &str) -> String {
    let text = escape(text, &['\t', '\n']);
    if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" }
}

/// Indented, with a last newline.
pub fn json(value: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(value).could_not(|| "write JSON")?;
    let mut text = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        match character {
            // JSON allows these control characters in strings, but terminals obey them.
            '\u{7f}'..='\u{9f}' => text += &format!("\\u{:04x}", character as u32),
            _ => text.push(character),
        }
    }
    Ok(text + "\n")
}

fn escape(text: &str, kept: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            _ if !is_control(character) || kept.contains(&character) => escaped.push(character),
            '\t' | '\n' | '\r' => escaped.extend(character.escape_default()),
            '\0'..='\x7f' => escaped += &format!("\\x{:02x}", character as u32),
            _ => escaped += &format!("\\u{:04x}", character as u32),
        }
    }
    escaped
}

/// Includes the characters that reorder the text around them.
pub fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(line("a\x1b[2J\n\u{9b}\u{202e}é"), r"a\x1b[2J\n\u009b\u202eé");
        assert_eq!(block("a\tb\r\nc"), "a\tb\\r\nc\n");
    }
}
