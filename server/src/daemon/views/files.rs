//! Changed files, their line counts and their patches.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use bstr::ByteSlice;

use turnback_engine::error::{Error, Result};
use turnback_engine::plan::merge::is_binary;
use turnback_engine::plan::rebuild::{deleted, rebuild};
use turnback_engine::store::Store;
use turnback_engine::timeline::{Change, ChangeId, CheckpointId, Edit, Original};
use turnback_engine::workspace::{LanePath, State};
use turnback_feed::diff::{self, CONTEXT};
use turnback_feed::index::line_counts;
use turnback_protocol::{ChangeKind, DiffSummary, FileChange, FileKind, FileVersion};

use super::commit;

/// The net effect of `changes`. A folder is left out if something in it is listed.
pub fn files(store: &Store, changes: &[Change]) -> Result<Vec<FileChange>> {
    let net = Change::net(changes.iter().filter(|change| change.edit.is_none()));
    let mut files = Vec::new();
    for (path, &(before, after)) in &net {
        let is_folder = before.content().or(before.copy()).is_none()
            && after.content().or(after.copy()).is_none()
            && before.is_folder() != after.is_folder();
        if !(is_folder && net.range(path.contents()).next().is_some()) {
            files.push(file(store, path, before, after)?);
        }
    }
    files.extend(changes.iter().filter_map(|change| Some(edit(change, change.edit.as_ref()?))));
    Ok(files)
}

/// The net effect of the changes that these checkpoints made.
pub fn changed_by(store: &Store, checkpoints: &[CheckpointId]) -> Result<Vec<FileChange>> {
    files(store, &Change::of_checkpoints(store, checkpoints)?)
}

pub fn summary(files: &[FileChange]) -> DiffSummary {
    DiffSummary {
        files: files.iter().map(|file| &file.path).collect::<HashSet<_>>().len() as u32,
        added: files.iter().map(|file| u64::from(file.added)).sum(),
        removed: files.iter().map(|file| u64::from(file.removed)).sum(),
    }
}

pub fn file(store: &Store, path: &LanePath, before: State, after: State) -> Result<FileChange> {
    // A protected file is shown the same with or without its copy, which may be on its way.
    let shown = |state: State| if state.is_protected() { Ok(state) } else { state.in_store(store) };
    let (before, after) = (shown(before)?, shown(after)?);
    let counts = line_counts::between(store, before, after)?;
    Ok(describe(path, before.version(), after.version(), counts))
}

pub(super) fn describe(
    path: &LanePath,
    before: Option<FileVersion>,
    after: Option<FileVersion>,
    (added, removed): (u32, u32),
) -> FileChange {
    let kind = match (&before, &after) {
        (None, Some(_)) => ChangeKind::Created,
        (Some(_), None) => ChangeKind::Deleted,
        _ => ChangeKind::Modified,
    };
    FileChange { path: path.to_string(), kind, before, after, added, removed }
}

/// An edit that is known from a transcript only. Its content ids name the change, not an object.
fn edit(change: &Change, edit: &Edit) -> FileChange {
    let version = |side| FileVersion {
        kind: FileKind::File,
        mode: None,
        content: Some(format!("{side}:{}", change.id.0)),
        placeholder: None,
    };
    let is_new = matches!(edit.original, Original::Absent | Original::Unchecked);
    let (before, after) =
        ((!is_new).then(|| version("before")), (!edit.deleted).then(|| version("after")));
    let (old, new) = sides(edit);
    describe(&change.path, before, after, line_counts::count(&old, &new))
}

/// The whole file before and after an edit, or as much of it as the transcript has.
fn sides(edit: &Edit) -> (Vec<u8>, Vec<u8>) {
    if edit.deleted && edit.moved.is_none() {
        return (deleted(edit).unwrap_or_default().into(), Vec::new());
    }
    if let Ok(rebuilt) = rebuild(edit, None) {
        return (rebuilt.before.unwrap_or_default(), rebuilt.after);
    }
    let side = |sign: char| -> String {
        let lines = edit.hunks.iter().flat_map(|hunk| &hunk.lines);
        let lines = lines.filter_map(|line| line.strip_prefix([' ', sign]));
        let replaced =
            edit.replacements.iter().map(|it| if sign == '-' { it.old.as_str() } else { &it.new });
        let parts: Vec<_> =
            if edit.hunks.is_empty() { replaced.collect() } else { lines.collect() };
        parts.into_iter().flat_map(|part| [part, "\n"]).collect()
    };
    let whole =
        edit.written.clone().filter(|_| edit.hunks.is_empty() && edit.replacements.is_empty());
    (side('-').into(), whole.unwrap_or_else(|| side('+')).into())
}

pub fn content(store: &Store, id: &str) -> Result<Vec<u8>> {
    if let Some(blob) = id.strip_prefix(commit::GIT) {
        return commit::blob(store, blob);
    }
    let Some((side, Ok(change))) = id.split_once(':').map(|(side, change)| (side, change.parse()))
    else {
        return store.get(id.parse()?);
    };
    let change = Change::find(store, ChangeId(change))?.ok_or_else(|| {
        let hint = "Use an id from a diff of this project.";
        Error::not_found(format!("The store has no content {id}"), hint)
    })?;
    let (old, new) = match &change.edit {
        Some(edit) => sides(edit),
        None => {
            let read = |state: State| state.bytes(store);
            (read(change.before)?, read(change.after)?)
        }
    };
    Ok(if side == "before" { old } else { new })
}

/// For reading, not for `git apply`: it also describes folders and what is not captured.
pub fn patch(store: &Store, files: &[FileChange]) -> Result<String> {
    let mut patch = String::new();
    for file in files {
        let path = file.path.escape_debug();
        let name = |prefix, version: &Option<_>| {
            version.as_ref().map_or("/dev/null".into(), |_| format!("{prefix}/{path}"))
        };
        let _ = writeln!(patch, "--- {}\n+++ {}", name("a", &file.before), name("b", &file.after));
        let versions = [&file.before, &file.after];
        let form = |version: &FileVersion| match (version.kind, version.mode) {
            (FileKind::File, None) => "file".into(),
            (FileKind::File, Some(mode)) => format!("file {mode:o}"),
            (FileKind::Folder, mode) => format!("folder {:o}", mode.unwrap_or_default()),
            (FileKind::Symlink, _) => "symlink".into(),
            (FileKind::NotCaptured, _) => "not captured".into(),
        };
        let [old, new] = versions.map(|version| version.as_ref().map_or("nothing".into(), form));
        let is_missing =
            versions.into_iter().flatten().any(|version| version.kind == FileKind::NotCaptured);
        let is_plain = |it: &FileVersion| it.kind == FileKind::File && it.mode.is_none();
        if (old != new && !versions.into_iter().flatten().all(is_plain)) || is_missing {
            let _ = writeln!(patch, "# {old} -> {new}");
        }
        let [old, new] = versions.map(|version| {
            let id = version.as_ref().and_then(|version| version.content.as_deref());
            id.map_or(Ok(Vec::new()), |id| content(store, id))
        });
        let (old, new) = (old?, new?);
        if versions
            .into_iter()
            .flatten()
            .any(|it| it.kind == FileKind::File && it.content.is_none())
        {
            patch += "# ignored or large, so its content is not shown\n";
        } else if old != new && (is_binary(&old) || is_binary(&new)) {
            patch += "# binary content differs\n";
        } else if !is_missing {
            patch += &diff::unified(&old, &new);
        }
    }
    Ok(patch)
}

/// One hunk of a unified diff. `place` is where the file's `lines` have one of its two sides, and
/// `starts` where each side begins, counted from 0.
pub fn hunk_patch(
    lines: &[&[u8]],
    place: Range<usize>,
    [old, new]: [&[&[u8]]; 2],
    starts: [usize; 2],
) -> String {
    let above = &lines[place.start.saturating_sub(CONTEXT)..place.start];
    let below = &lines[place.end..lines.len().min(place.end + CONTEXT)];
    let [from, to] = [(starts[0], old), (starts[1], new)].map(|(start, own)| {
        let count = above.len() + own.len() + below.len();
        format!("{},{count}", start.saturating_sub(above.len()) + usize::from(count > 0))
    });
    let mut patch = format!("@@ -{from} +{to} @@\n");
    for (sign, own) in [(' ', above), ('-', old), ('+', new), (' ', below)] {
        for line in own {
            let _ = writeln!(patch, "{sign}{}", line.lines().next().unwrap_or_default().as_bstr());
        }
    }
    patch
}
