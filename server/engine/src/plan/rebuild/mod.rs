//! Rebuilds a file's states around an edit from what a transcript kept of it.
//!
//! A recorded original is used if there is one, else the recorded positions, else the replaced
//! text alone. Whatever they leave open is an error, in words for the person.

mod encoding;
mod hunks;
mod indentation;
mod margin;
mod replacements;

use self::encoding::{Encoding, with_endings_of, without_returns};
use crate::timeline::{Edit, Original};

const NO_OLD_CONTENT: &str = "its old content is not in the transcript";
const CHANGED_SINCE: &str = "the edited text has changed since";
const SEVERAL_PLACES: &str = "the text now occurs in several places";
const INCONSISTENT: &str = "the transcript's record of the edit contradicts itself";

/// The edit is reversed by merging the change from `after` to `before` into the file.
#[derive(Debug, Clone, PartialEq)]
pub struct Rebuilt {
    /// `None` if the edit created the file.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

/// What a deleted file held.
pub fn deleted(edit: &Edit) -> Result<&[u8], String> {
    match &edit.original {
        Original::Text(original) => Ok(original.as_bytes()),
        _ => Err(NO_OLD_CONTENT.into()),
    }
}

/// What a moved file held under its old name, given what it held under the new one.
pub fn before_move(edit: &Edit, moved: &[u8]) -> Option<Vec<u8>> {
    edit.exact.then(|| hunks::reverse(edit, moved).ok())?
}

/// `current` is the file once all later edits are reversed, with whatever the person did to it.
pub fn rebuild(edit: &Edit, current: Option<&[u8]>) -> Result<Rebuilt, String> {
    let (encoding, text) = Encoding::decode(current.unwrap_or_default());
    let (before, after) = match (&edit.original, &edit.written) {
        (original, Some(written)) => {
            (overwritten(edit, original, written)?, written.clone().into())
        }
        (Original::Absent | Original::Unchecked, None) => {
            return Err("its new content is not in the transcript".into());
        }
        (Original::Text(original), None) => {
            from_original(edit, original, &text).map(|[before, after]| (Some(before), after))?
        }
        (Original::Unknown, None) if current.is_none() => return Err("the file is gone".into()),
        (Original::Unknown, None) => (Some(taken_out(edit, &text)?), text),
    };
    Ok(Rebuilt { before: before.map(|it| encoding.encode(it)), after: encoding.encode(after) })
}

/// The old text, which is recorded without its line endings. The written one is exact.
fn overwritten(edit: &Edit, old: &Original, new: &str) -> Result<Option<Vec<u8>>, &'static str> {
    let before = match old {
        Original::Absent | Original::Unchecked => return Ok(None),
        Original::Text(old) if old.contains("\r\n") => return Ok(Some(old.clone().into())),
        Original::Text(old) => old.clone().into(),
        Original::Unknown if edit.hunks.is_empty() => return Err(NO_OLD_CONTENT),
        Original::Unknown => hunks::reverse(edit, &without_returns(new.as_bytes()))?,
    };
    with_endings_of(&before, new.as_bytes()).map(Some)
}

/// The texts before and after the edit.
fn from_original(
    edit: &Edit,
    original: &str,
    current: &[u8],
) -> Result<[Vec<u8>; 2], &'static str> {
    let after = replacements::apply(edit, original, &without_returns(current))?;
    if original.contains("\r\n") || after == current {
        return Ok([original.into(), after]);
    }
    if without_returns(current) == original.as_bytes() {
        return Ok([current.into(), current.into()]);
    }
    let after = with_endings_of(&without_returns(&after), current)?;
    Ok([with_endings_of(original.as_bytes(), &after)?, after])
}

fn taken_out(edit: &Edit, current: &[u8]) -> Result<Vec<u8>, &'static str> {
    if edit.exact {
        return hunks::reverse(edit, current);
    }
    let text = without_returns(current);
    let before = if edit.hunks.is_empty() {
        replacements::reverse(&edit.replacements, text)?
    } else if edit.normalised {
        let (mark, text) =
            text.split_at(if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
        [mark, &hunks::reverse(&Edit { exact: true, ..edit.clone() }, text)?].concat()
    } else if edit.dedented {
        margin::reverse(edit, &text)?
    } else {
        hunks::reverse(edit, &text)?
    };
    with_endings_of(&before, current)
}

#[cfg(test)]
mod tests;
