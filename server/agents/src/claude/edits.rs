//! Describes a file tool's write from the record of its result and the call's input.

use serde_json::Value;
use turnback_engine::timeline::{Edit, Hunk, Original, Replacement};

use super::tools::TOOLS;
use crate::json::{items, text};

/// Whether the result says enough without the call's input.
pub fn is_described(record: &Value) -> bool {
    let result = &record["toolUseResult"];
    (result["structuredPatch"].is_array() && result["filePath"].is_string())
        || (result["updated_file"].is_string() && result["notebook_path"].is_string())
}

pub fn from_result(record: &Value) -> Edit {
    let result = &record["toolUseResult"];
    let first = |keys: &[&str]| keys.iter().find_map(|key| result[key].as_str());
    let hunks: Option<_> = items(&result["structuredPatch"]).iter().map(hunk).collect();
    let mut edit = Edit {
        path: first(&["filePath", "notebook_path"]).unwrap_or_default().into(),
        written: first(&["content", "updated_file"]).map(String::from),
        hunks: hunks.unwrap_or_default(),
        ..Edit::default()
    };
    // What the person changed in the permission dialog is in the result, not in the input.
    edit.replacements = match replacement(result, ["oldString", "newString", "replaceAll"]) {
        Some(replacement) => vec![replacement],
        None => replacements(result),
    };
    let had_lines =
        edit.hunks.iter().flat_map(|hunk| &hunk.lines).any(|it| it.starts_with([' ', '-']));
    edit.original = match first(&["originalFile", "originalFileContents", "original_file"]) {
        _ if result["type"] == "create" || record["toolResultWriteKind"] == "create" => {
            Original::Absent
        }
        // An original that was too long to keep may be recorded as an empty one.
        Some("") if had_lines || result["original_file"] == "" => Original::Unknown,
        // The file was empty or it was not there, and the hunks would only claim the first.
        Some("") if !edit.replacements.is_empty() => {
            edit.hunks.clear();
            Original::Unknown
        }
        Some(original) => Original::Text(original.into()),
        None => Original::Unknown,
    };
    with_whole_text(edit)
}

/// A subagent's transcript keeps no structured results.
pub fn from_input(input: &Value, record: &Value, output: &str) -> Edit {
    let created = record["toolResultWriteKind"] == "create"
        || output.starts_with("File created successfully");
    with_whole_text(Edit {
        path: TOOLS.path(input).unwrap_or_default().into(),
        original: if created { Original::Absent } else { Original::Unknown },
        written: input["content"].as_str().map(String::from),
        replacements: replacements(input),
        ..Edit::default()
    })
}

/// Replacing the empty text writes the whole of a new or blank file.
fn with_whole_text(mut edit: Edit) -> Edit {
    if let [first, others @ ..] = &edit.replacements[..]
        && first.old.is_empty()
    {
        edit.written = others.iter().try_fold(first.new.clone(), |text, one| {
            // Whether a deletion took a line break along would be a guess.
            let exact = !one.new.is_empty() && text.contains(&one.old);
            exact.then(|| text.replacen(&one.old, &one.new, if one.all { usize::MAX } else { 1 }))
        });
    }
    edit
}

fn replacements(input: &Value) -> Vec<Replacement> {
    let all = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    let all = all.iter().map(|one| replacement(one, ["old_string", "new_string", "replace_all"]));
    all.collect::<Option<_>>().unwrap_or_default()
}

fn replacement(value: &Value, [old, new, all]: [&str; 3]) -> Option<Replacement> {
    Some(Replacement {
        old: value[old].as_str()?.into(),
        new: value[new].as_str()?.into(),
        all: value[all] == true || text(value, all) == Some("true"),
    })
}

fn hunk(hunk: &Value) -> Option<Hunk> {
    let lines = hunk["lines"].as_array()?.iter().map(|line| line.as_str().map(String::from));
    Some(Hunk {
        old_start: hunk["oldStart"].as_u64()?.try_into().ok()?,
        new_start: hunk["newStart"].as_u64()?.try_into().ok()?,
        lines: lines.collect::<Option<_>>()?,
    })
}
