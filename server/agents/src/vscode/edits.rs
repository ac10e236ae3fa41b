//! Describes a file tool's writes from its input, for a session that no hook reported.

use std::path::Path;

use serde_json::Value;
use turnback_engine::timeline::{Call, Edit, Effect, Original, Replacement};

use super::tools::TOOLS;
use crate::codex::patch;
use crate::json::{items, text};

/// For a call that succeeded.
pub fn of(call: &Call) -> Vec<Edit> {
    let (Effect::Writes(paths), input) = (&call.effect, &call.input) else { return Vec::new() };
    let mut edits: Vec<_> =
        paths.iter().map(|path| Edit { path: path.clone(), ..Edit::default() }).collect();
    match &*call.tool {
        "create_directory" => edits.clear(),
        "apply_patch" => {
            edits = patch::requested(text(input, "input").unwrap_or_default(), Path::new(""))
        }
        // It refuses a file that is there.
        "create_file" => edits.iter_mut().for_each(|edit| {
            edit.original = Original::Absent;
            edit.written = input["content"].as_str().map(String::from);
        }),
        "replace_string_in_file" => add_replacements(&mut edits, std::slice::from_ref(input)),
        "multi_replace_string_in_file" => {
            add_replacements(&mut edits, items(&input["replacements"]))
        }
        _ => {}
    }
    edits
}

fn add_replacements(edits: &mut Vec<Edit>, inputs: &[Value]) {
    edits.sort_by(|a, b| a.path.cmp(&b.path));
    edits.dedup();
    for edit in edits {
        let own = inputs.iter().filter(|it| TOOLS.path(it).map(Path::new) == Some(&edit.path));
        let replacement = |input: &Value| {
            let (old, new) = (text(input, "oldString")?, input["newString"].as_str()?);
            Some(Replacement { old: old.into(), new: new.into(), all: false })
        };
        edit.replacements = own.map(replacement).collect::<Option<_>>().unwrap_or_default();
    }
}
