//! Describes a file tool's write from the transcript's record of the call.

use serde_json::Value;
use turnback_engine::timeline::{Edit, Original, Replacement};

use super::tools::{REPLACE, WRITE};
use crate::json::text;

/// For a call that succeeded. `None` if it is no file tool's.
pub fn from_call(call: &Value, output: &str) -> Option<Edit> {
    let tool = text(call, "name").filter(|tool| [WRITE, REPLACE].contains(tool))?;
    let (input, shown) = (&call["args"], &call["resultDisplay"]);
    let created = output.strip_prefix("Created new file: ");
    let created = created.and_then(|rest| Some(rest.split_once(" with provided content.")?.0));
    let path = text(shown, "filePath").or(created).or(text(input, "file_path"))?;
    let edit = Edit { path: path.into(), ..Edit::default() };
    let new = shown["newContent"].as_str();

    if created.is_some() || output.starts_with("Successfully created and wrote to new file") {
        let asked = input[if tool == WRITE { "content" } else { "new_string" }].as_str();
        let written = new.or(asked.filter(|_| !output.contains("User modified the `")));
        let written = written.map(String::from);
        return Some(Edit { original: Original::Absent, written, ..edit });
    }
    // U+FFFD may stand for bytes that were not UTF-8. The input alone proves nothing, since
    // `replace` also accepts text that is only similar.
    let old = shown["originalContent"].as_str().filter(|old| !old.contains('\u{fffd}'));
    let Some((old, new)) = old.zip(new) else { return Some(edit) };
    let edit = Edit { original: Original::Text(old.into()), ..edit };
    // `write_file` records the old text as it was, and writes the new one with its line endings.
    if tool == WRITE && old.contains("\r\n") {
        let written = new.replace("\r\n", "\n").replace('\n', "\r\n");
        return Some(Edit { written: Some(written), ..edit });
    }
    if tool == WRITE && !new.contains("\r\n") {
        return Some(Edit { written: Some(new.into()), ..edit });
    }
    let whole = Replacement { old: old.into(), new: new.into(), all: false };
    Some(Edit { replacements: vec![whole], ..edit })
}
