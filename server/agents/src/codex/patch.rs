//! What a patch did to files.
//!
//! `Add File` and `Move to` write without looking, so neither proves that its file is new.

use std::path::{Path, PathBuf};

use serde_json::Value;
use turnback_engine::timeline::patch::hunks;
use turnback_engine::timeline::{Edit, Original, Replacement};

use crate::json::text;

const ADD: &str = "*** Add File: ";
const DELETE: &str = "*** Delete File: ";
const UPDATE: &str = "*** Update File: ";
const MOVE: &str = "*** Move to: ";

/// Codex allows white space around a header, so a line of context that looks like one counts too.
pub fn paths(patch: &str, folder: &Path) -> Vec<PathBuf> {
    let named = |line: &str| {
        let headers = [ADD, DELETE, UPDATE, MOVE];
        headers.iter().find_map(|it| line.trim().strip_prefix(it)).map(|path| folder.join(path))
    };
    patch.lines().filter_map(named).collect()
}

/// From Codex's own record, which maps each path to its change.
pub fn applied(changes: &Value) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (path, change) in changes.as_object().into_iter().flatten() {
        let edit = Edit { path: path.into(), ..Edit::default() };
        // The first versions to record changes put the kind around the details.
        let kinds = ["add", "delete", "update"].into_iter();
        let mut wrapped = kinds.filter_map(|kind| Some((kind, change.get(kind)?)));
        let (kind, change) = wrapped.next().unwrap_or((text(change, "type").unwrap_or(""), change));
        let content = change["content"].as_str().map(String::from);
        match kind {
            "add" => edits.push(Edit { original: Original::Unchecked, written: content, ..edit }),
            "delete" => {
                // Bytes that were not UTF-8 are lost.
                let content = content.filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
                let original = content.map_or(Original::Unknown, Original::Text);
                edits.push(Edit { original, deleted: true, ..edit });
            }
            "update" => {
                let diff = change["unified_diff"].as_str();
                // A lone `\r` ends a line for Codex only, and then the diff has no hunks.
                let hunks = diff.map(hunks).unwrap_or_default();
                let edit = Edit { exact: !hunks.is_empty() || diff == Some(""), hunks, ..edit };
                edits.extend(moved(edit, text(change, "move_path").map(PathBuf::from)));
            }
            _ => edits.push(edit),
        }
    }
    edits
}

/// Files are written one by one, so a patch of several that failed may have written any of them.
pub fn attempted(changes: &Value) -> Vec<Edit> {
    let mut edits = applied(changes);
    if edits.len() == 1 {
        edits.clear();
    }
    edits.into_iter().map(|edit| Edit { path: edit.path, ..Edit::default() }).collect()
}

/// From the model's own patch, which is all that the oldest rollouts keep.
pub fn requested(patch: &str, folder: &Path) -> Vec<Edit> {
    let lines: Vec<_> = patch.lines().collect();
    let is_header = |line: &str| line.starts_with("*** ") && !line.starts_with(MOVE);
    let mut edits = Vec::new();
    for section in lines.chunk_by(|_, next| !is_header(next)) {
        let [header, body @ ..] = section else { continue };
        let path = |header: &str, kind| Some(folder.join(header.trim().strip_prefix(kind)?));
        if let Some(path) = path(header, ADD) {
            let written = Some(side(body, '+'));
            edits.push(Edit { path, original: Original::Unchecked, written, ..Edit::default() });
        } else if let Some(path) = path(header, DELETE) {
            edits.push(Edit { path, deleted: true, ..Edit::default() });
        } else if let Some(from) = path(header, UPDATE) {
            let chunks = body.split(|line| line.starts_with("@@"));
            let replacements = chunks
                .map(|it| Replacement { old: side(it, '-'), new: side(it, '+'), all: false })
                .filter(|replacement| replacement.old != replacement.new);
            let edit = Edit { path: from, replacements: replacements.collect(), ..Edit::default() };
            edits.extend(moved(edit, body.first().and_then(|line| path(line, MOVE))));
        }
    }
    // A header in an unusual place must not make its file go unmentioned.
    let mut unread = paths(patch, folder);
    unread.retain(|path| edits.iter().all(|edit| edit.path != *path));
    edits.extend(unread.into_iter().map(|path| Edit { path, ..Edit::default() }));
    edits
}

fn side(lines: &[&str], sign: char) -> String {
    let own =
        lines.iter().filter_map(|it| it.strip_prefix([' ', sign]).or(it.is_empty().then_some("")));
    own.flat_map(|line| [line, "\n"]).collect()
}

fn moved(edit: Edit, to: Option<PathBuf>) -> Vec<Edit> {
    let Some(to) = to.filter(|to| *to != edit.path) else { return vec![edit] };
    let arrival = Edit {
        path: to.clone(),
        original: Original::Unchecked,
        moved: Some(edit.path.clone()),
        ..Edit::default()
    };
    vec![Edit { deleted: true, moved: Some(to), ..edit }, arrival]
}
