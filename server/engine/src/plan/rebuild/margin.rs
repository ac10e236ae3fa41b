//! Some tools record their hunks without the lines' common indentation. The file says what it was.

use bstr::ByteSlice;

use super::{CHANGED_SINCE, SEVERAL_PLACES, hunks};
use crate::timeline::{Edit, Hunk};

const UNKNOWN_MARGIN: &str = "the transcript does not say how its old lines were indented";

/// `text` with the edit taken out. Such hunks do not show a byte order mark either.
pub fn reverse(edit: &Edit, text: &[u8]) -> Result<Vec<u8>, &'static str> {
    let body = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let lines: Vec<_> = body.lines().collect();
    let mut readings = Vec::new();
    let mut refusal = CHANGED_SINCE;
    for margin in margins(&edit.hunks, &lines)? {
        match hunks::reverse(&indented(edit, margin), body) {
            Ok(before) if before == body || is_proved(edit, margin, &lines) => {
                readings.push(before)
            }
            Ok(_) => return Err(UNKNOWN_MARGIN),
            Err(CHANGED_SINCE) => {}
            Err(reason) => refusal = reason,
        }
    }
    readings.dedup();
    match &readings[..] {
        [] => Err(refusal),
        [before] if refusal == CHANGED_SINCE => {
            Ok([&text[..text.len() - body.len()], before].concat())
        }
        _ => Err(SEVERAL_PLACES),
    }
}

/// What stands before a line of the hunks, wherever the file has that line. The recorded
/// position decides among several.
fn margins<'a>(hunks: &[Hunk], lines: &[&'a [u8]]) -> Result<Vec<&'a str>, &'static str> {
    let mut margins = Vec::new();
    let mut at_recorded_place = Vec::new();
    for hunk in hunks {
        let remaining = hunk.lines.iter().filter_map(|line| line.strip_prefix([' ', '+']));
        for (offset, shown) in remaining.enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let margin_of = |line: &&'a [u8]| {
                let margin = line.strip_suffix(shown.trim_end_matches('\r').as_bytes())?;
                margin.to_str().ok().filter(|margin| margin.trim().is_empty())
            };
            let recorded = hunk.new_start.saturating_add(offset).saturating_sub(1);
            at_recorded_place.push(lines.get(recorded).and_then(margin_of));
            // The person may have changed some of the lines, but hardly the first several.
            if at_recorded_place.len() <= 16 {
                margins.extend(lines.iter().filter_map(margin_of));
            }
        }
    }
    at_recorded_place.dedup();
    if let [Some(margin)] = at_recorded_place[..] {
        return Ok(vec![margin]);
    }
    margins.sort_unstable();
    margins.dedup();
    if at_recorded_place.is_empty() { Err(UNKNOWN_MARGIN) } else { Ok(margins) }
}

fn indented(edit: &Edit, margin: &str) -> Edit {
    let indent = |line: &String| match line.trim_end_matches('\r').split_at_checked(1) {
        Some((mark, text)) if mark != "\\" && !text.is_empty() => [mark, margin, text].concat(),
        Some((mark, text)) => [mark, text].concat(),
        None => String::new(),
    };
    let whole = |hunk: &Hunk| Hunk { lines: hunk.lines.iter().map(indent).collect(), ..*hunk };
    Edit { hunks: edit.hunks.iter().map(whole).collect(), exact: true, ..Edit::default() }
}

/// Whether the removed lines had this margin too. The tool cut off a number of characters,
/// whichever they were, also from blank lines, and nothing from a line that began with `--`.
fn is_proved(edit: &Edit, margin: &str, file: &[&[u8]]) -> bool {
    let is_blank = |line: &[u8]| line.iter().all(u8::is_ascii_whitespace);
    let has_padded_blanks = file.iter().any(|line| !line.is_empty() && is_blank(line));
    let has_other_margins = file
        .iter()
        .filter_map(|line| line.get(..margin.len()))
        .any(|start| is_blank(start) && start != margin.as_bytes());
    let was_asked_for = |line: &str| {
        let mut asked = edit.replacements.iter().flat_map(|replacement| replacement.old.lines());
        asked.any(|asked| asked.strip_prefix(margin) == Some(line))
    };
    let lines = edit.hunks.iter().flat_map(|hunk| &hunk.lines);
    let mut removed = lines.filter_map(|line| line.trim_end_matches('\r').strip_prefix('-'));
    margin.is_empty()
        || removed.all(|line| match line {
            "" => !has_padded_blanks,
            _ => was_asked_for(line) || !(has_other_margins || line.starts_with("--")),
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timeline::Replacement;

    fn reversed(
        start: usize,
        lines: &str,
        asked: &str,
        text: &str,
    ) -> Result<String, &'static str> {
        let lines = lines.split('|').map(String::from).collect();
        let edit = Edit {
            hunks: vec![Hunk { old_start: start, new_start: start, lines }],
            replacements: vec![Replacement { old: asked.into(), new: String::new(), all: false }],
            ..Edit::default()
        };
        reverse(&edit, text.as_bytes()).map(|before| String::from_utf8(before).unwrap())
    }

    #[test]
    fn the_margin_comes_from_the_file() {
        let (hunk, after, before) = (" a|-\tb|+c| d", "\ta\n\tc\n\td\n", "\ta\n\t\tb\n\td\n");
        assert_eq!(reversed(1, hunk, "", after).unwrap(), before);
        assert_eq!(
            reversed(9, hunk, "", &format!("\u{feff}{after}")).unwrap(),
            format!("\u{feff}{before}")
        );
        assert_eq!(reversed(1, hunk, "", before).unwrap(), before);
        assert_eq!(reversed(1, hunk, "", "a\nz\nd\n"), Err(CHANGED_SINCE));
    }

    #[test]
    fn only_the_recorded_place_decides_between_two_depths() {
        let (hunk, text) = (" a|-b|+c| d", "a\nc\nd\n  a\n  c\n  d\n");
        assert_eq!(reversed(4, hunk, "", text).unwrap(), "a\nc\nd\n  a\n  b\n  d\n");
        assert_eq!(reversed(3, hunk, "", text), Err(SEVERAL_PLACES));
    }

    #[test]
    fn a_removed_line_that_may_have_had_another_margin_is_not_guessed() {
        assert_eq!(reversed(1, " a|---b| d", "", " a\n d\n"), Err(UNKNOWN_MARGIN));
        assert_eq!(reversed(1, " a|---b| d", " --b", " a\n d\n").unwrap(), " a\n --b\n d\n");
        assert_eq!(reversed(1, " a|-b| d", "", " a\n d\n\tz\n"), Err(UNKNOWN_MARGIN));
        assert_eq!(reversed(1, " a|-| d", "", " a\n d\n \n"), Err(UNKNOWN_MARGIN));
        assert_eq!(reversed(1, "-a", "a", ""), Err(UNKNOWN_MARGIN));
    }
}
