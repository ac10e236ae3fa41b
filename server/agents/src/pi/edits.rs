//! Describes a file tool's write from its call and its result.

use serde_json::Value;
use turnback_engine::timeline::patch::hunks;
use turnback_engine::timeline::{Edit, Original, Replacement};

use crate::json::text;

/// For a call that succeeded.
pub fn from_call(call: &Value, result: &Value) -> Option<Edit> {
    let (input, details) = (&call["arguments"], &result["details"]);
    let edit = Edit { path: text(input, "path")?.into(), ..Edit::default() };
    Some(match (text(call, "name")?, text(details, "patch")) {
        ("write", _) => {
            let written = input["content"].as_str().map(String::from);
            Edit { original: Original::Unchecked, written, ..edit }
        }
        ("edit", Some(patch)) => Edit { hunks: hunks(patch), normalised: true, ..edit },
        ("edit", None) => {
            let shown = text(details, "diff").unwrap_or_default();
            Edit { replacements: replacements(input, shown).unwrap_or_default(), ..edit }
        }
        _ => return None,
    })
}

/// Old versions keep only the diff that they show. Since Pi also accepts text that is only
/// similar, the input counts where that diff has the very same.
fn replacements(input: &Value, shown: &str) -> Option<Vec<Replacement>> {
    let side = |mark: char| {
        let lines = shown.lines().filter_map(|line| {
            let (number, text) = line.strip_prefix([mark, ' '])?.trim_start().split_once(' ')?;
            number.parse::<u64>().is_ok().then(|| format!("{text}\n"))
        });
        lines.collect::<String>()
    };
    let (before, after) = (side('-'), side('+'));
    let all = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    let replacement = |one: &Value| {
        let (old, new) = (one["oldText"].as_str()?, one["newText"].as_str()?);
        let is_shown = before.contains(old) && after.contains(new);
        is_shown.then(|| Replacement { old: old.into(), new: new.into(), all: false })
    };
    all.iter().map(replacement).collect()
}
