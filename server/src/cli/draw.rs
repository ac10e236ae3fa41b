//! The protocol's values as text, where more than one command shows them. All of it is escaped.

use turnback_protocol::{
    AgentStatus, ChangeKind, Checkpoint, FileChange, FileKind, Gap, Launch, PlannedFile, Preview,
    Row, Verdict,
};

use super::text::{block, line, shell_word, table};

/// Brackets stand in for the fainter colour of an editor, since a label may be a command line.
pub fn row(Row { label, description, .. }: &Row) -> String {
    if description.is_empty() { line(label) } else { line(&format!("{label}  [{description}]")) }
}

pub fn agents<'a>(agents: impl IntoIterator<Item = &'a AgentStatus>) -> String {
    let rows = agents.into_iter().flat_map(|agent| {
        [[agent.title.clone(), agent.message.clone()], [String::new(), agent.settings.clone()]]
    });
    table("", rows)
}

pub fn files(files: &[FileChange]) -> String {
    let rows = files.iter().map(|file| {
        let kind = match file.kind {
            ChangeKind::Created => "created",
            ChangeKind::Modified => "modified",
            ChangeKind::Deleted => "deleted",
        };
        [kind.into(), path(file), extent(file)]
    });
    table("  ", rows)
}

pub fn checkpoints(checkpoints: &[Checkpoint]) -> String {
    table("  ", checkpoints.iter().map(|checkpoint| [line(&checkpoint.id), row(&checkpoint.row)]))
}

pub fn gap(gap: &Gap) -> String {
    let subject = gap.path.as_ref().or(gap.checkpoint.as_ref()).or(gap.native_id.as_ref());
    match subject {
        Some(subject) => line(&format!("{subject}: {}", gap.reason)),
        None => line(&gap.reason),
    }
}

pub fn gaps(gaps: &[Gap]) -> String {
    gaps.iter().map(|each| format!("  ! {}\n", gap(each))).collect()
}

pub fn notes(notes: &[String]) -> String {
    notes.iter().map(|note| format!("note: {}", block(note))).collect()
}

pub fn preview(preview: &Preview) -> String {
    let mut text = format!("{}\n", line(&preview.title));
    text += &table("  ", preview.files.iter().map(planned_file));
    text += &gaps(&preview.gaps);
    text += &notes(&preview.notes);
    let has = |verdict| preview.files.iter().any(|file| file.verdict == verdict);
    if has(Verdict::Keep) {
        text += "note: --include PATH also undoes a file that would be kept.\n";
    }
    if has(Verdict::Conflict) {
        text += "note: --overwrite writes over conflicts; `turnback redo` undoes that too.\n";
    }
    text + &block(&preview.summary)
}

/// A command line to paste into a shell.
pub fn launch(launch: &Launch) -> String {
    let variables = launch.env.iter().map(|(name, value)| line(name) + "=" + &shell_word(value));
    let words: Vec<_> = variables.chain(launch.argv.iter().map(|word| shell_word(word))).collect();
    format!("cd {} && {}", shell_word(&launch.cwd), words.join(" "))
}

fn planned_file(file: &PlannedFile) -> [String; 4] {
    let verdict = match file.verdict {
        Verdict::Restore if file.change.kind == ChangeKind::Deleted => "delete",
        Verdict::Restore => "restore",
        Verdict::Merge => "merge",
        Verdict::Overwrite => "overwrite",
        Verdict::Keep => "keep",
        Verdict::Conflict => "conflict",
        Verdict::Stay => "stay",
        Verdict::Unrestorable => "cannot restore",
    };
    let extent = if file.verdict.writes() { extent(&file.change) } else { String::new() };
    [verdict.into(), path(&file.change), extent, file.reason.clone().unwrap_or_default()]
}

fn path(file: &FileChange) -> String {
    let version = file.after.as_ref().or(file.before.as_ref());
    let is_folder = version.is_some_and(|version| version.kind == FileKind::Folder);
    format!("{}{}", file.path, if is_folder { "/" } else { "" })
}

/// Lines added and removed, and a change of permissions.
fn extent(file: &FileChange) -> String {
    let mut parts = Vec::new();
    if file.added > 0 || file.removed > 0 {
        parts.push(format!("+{} -{}", file.added, file.removed));
    }
    let modes = [&file.before, &file.after].map(|version| version.as_ref()?.mode);
    if let [Some(before), Some(after)] = modes
        && before != after
    {
        parts.push(format!("mode {before:o} to {after:o}"));
    }
    parts.join(", ")
}
