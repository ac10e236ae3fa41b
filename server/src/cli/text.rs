//! Making recorded text safe for a terminal, and laying it out.
//!
//! Prompts, file names and tool output come from an agent, and an escape sequence in one could
//! redraw the preview that the person is about to confirm.

use super::style::Styled;

/// One line, with every control character spelled out.
pub fn line(text: &str) -> String {
    escape(text, &[])
}

/// Whole lines. Tabs and newlines stay.
pub fn block(text: &str) -> String {
    let text = escape(text, &['\t', '\n']);
    if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" }
}

/// One word for a shell. `$'...'` is the only quoting that can spell a control character.
pub fn shell_word(word: &str) -> String {
    match shlex::try_quote(word) {
        Ok(quoted) if !word.contains(is_control) => quoted.into(),
        _ => format!("$'{}'", line(&word.replace('\\', "\\\\").replace('\'', "\\'"))),
    }
}

/// Aligned columns, escaped. A column that is empty throughout takes no room.
pub fn table<const N: usize>(
    indent: &str,
    rows: impl IntoIterator<Item = [impl Into<Styled>; N]>,
) -> String {
    let rows: Vec<[Styled; N]> = rows.into_iter().map(|row| row.map(Into::into)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let mut text = String::new();
    for row in &rows {
        let mut drawn = indent.to_owned();
        for (cell, &width) in row.iter().zip(&widths).filter(|(_, width)| **width > 0) {
            drawn += &cell.to_string();
            drawn += &" ".repeat(width - cell.width() + 2);
        }
        text += drawn.trim_end_matches(' ');
        text.push('\n');
    }
    text
}

/// For example "1 file" or "2 files".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// An RFC 3339 time in the person's zone, to the second.
pub fn local_time(time: &str) -> String {
    let Ok(time) = time.parse::<jiff::Timestamp>() else { return line(time) };
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T").to_string()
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
fn is_control(character: char) -> bool {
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

    #[test]
    fn words_are_quoted_for_a_shell() {
        assert_eq!(shell_word("--resume"), "--resume");
        assert_eq!(shell_word("a $b"), "'a $b'");
        assert_eq!(shell_word("it's\n\\"), r"$'it\'s\n\\'");
    }

    #[test]
    fn columns_line_up() {
        let rows = [["a", "", "one"], ["long", "", ""]].map(|row| row.map(String::from));
        assert_eq!(table("  ", rows), "  a     one\n  long\n");
    }
}
