//! Takes out of the file what is not TOML, so that the rest can be read.
//!
//! The parser's own recovery is of no use here: it drops the rest of a file without a word, and
//! makes up values for broken ones.

use toml::de::DeTable;

use super::table::{Harm, Mistake, line_at};

/// A file with more is not read any further.
const MAX_MISTAKES: usize = 10;

/// The text parses, and its lines are where they were.
pub fn sound_part(bytes: &[u8]) -> (String, Vec<Mistake>) {
    let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    // UTF-16 may pass for UTF-8, with a zero beside each letter.
    if let Some(offset) = text.find('\0').or((text.len() < bytes.len()).then_some(text.len())) {
        let mistake = Mistake {
            line: Some(line_at(bytes, offset)),
            cause: "this is not UTF-8".into(),
            step: "Save the file in that encoding.".into(),
            harm: Harm::LosesKey,
        };
        return (String::new(), vec![mistake]);
    }
    let mut lines: Vec<_> = text.trim_start_matches('\u{feff}').split_inclusive('\n').collect();
    let mut mistakes = Vec::new();
    while let Some((line, _)) = fault(&lines) {
        let start = (0..line).rfind(|&start| fault(&lines[..start]).is_none()).unwrap_or(0);
        // The keys under a broken header must not fall to the table before it.
        let is_next = if is_header(lines[start]) { is_header } else { is_header_or_key };
        let next = (start + 1..lines.len()).find(|&index| is_next(lines[index]));
        let end = next.filter(|_| mistakes.len() + 1 < MAX_MISTAKES).unwrap_or(lines.len());
        let (line, cause) = fault(&lines[..end]).unwrap_or_default();
        mistakes.push(Mistake {
            line: Some(line.max(start + 1)),
            cause,
            step: "Correct its TOML syntax.".into(),
            harm: Harm::LosesKey,
        });
        lines[start..end].fill("\n");
    }
    (lines.concat(), mistakes)
}

/// With its line.
fn fault(lines: &[&str]) -> Option<(usize, String)> {
    let text = lines.concat();
    let error = DeTable::parse(&text).err()?;
    let offset = error.span().map_or(text.len(), |span| span.start);
    Some((line_at(text.as_bytes(), offset).min(lines.len()), error.message().into()))
}

fn is_header(line: &str) -> bool {
    line.trim_start().starts_with('[')
}

fn is_header_or_key(line: &str) -> bool {
    is_header(line) || (line.trim_start().starts_with(char::is_alphabetic) && line.contains('='))
}
