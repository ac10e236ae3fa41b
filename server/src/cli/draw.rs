//! The protocol's values as text, where more than one command shows them. All of it is escaped.

use turnback_engine::shell::{quote, quote_all};
use turnback_engine::timeline::patch::{PatchLine, patch_lines};
use turnback_engine::words::wire_name;
use turnback_protocol::{
    AgentStatus, Author, AuthorKind, ChangeKind, Checkpoint, FileChange, FileKind, Gap, HookState,
    Icon, Launch, PlannedFile, PlannedGit, Preview, Row, Verdict,
};

use super::style::{Style, Styled};
use super::text::{block, count, line, table};

pub fn row(row: &Row) -> Styled {
    let style = match row.icon {
        _ if row.dimmed => Style::Faint,
        Icon::Failed => Style::Bad,
        Icon::Session | Icon::Run | Icon::Running | Icon::Prompt => Style::Heading,
        _ => Style::Plain,
    };
    style.on(&row.label) + described(&row.description)
}

/// A word for what an editor draws as a picture.
pub fn icon(icon: Icon) -> String {
    match icon {
        Icon::Bookmark => "mark".into(),
        Icon::SessionEnd => "end".into(),
        Icon::Denied => "stopped".into(),
        Icon::Pack => "summary".into(),
        Icon::Person => "you".into(),
        Icon::Automation => "rule".into(),
        Icon::PullRequest => "pr".into(),
        Icon::Connection => "network".into(),
        _ => wire_name(&icon),
    }
}

pub fn labelled(label: &str, description: &str) -> Styled {
    Styled::from(label) + described(description)
}

/// Follows a label. Without colour only the brackets set it off, since a label may be a command line.
pub fn described(description: &str) -> Styled {
    match description {
        "" => Styled::default(),
        _ => Styled::from("  ") + Style::Faint.on(&format!("[{description}]")),
    }
}

pub fn patch(patch: &str) -> String {
    let escaped = block(patch);
    let lines = patch_lines(&escaped).map(|(kind, line)| {
        let style = match kind {
            PatchLine::Header => Style::Heading,
            PatchLine::Place => Style::Place,
            PatchLine::Added => Style::Good,
            PatchLine::Removed => Style::Bad,
            PatchLine::Context => Style::Plain,
        };
        style.around(line.into()) + "\n"
    });
    lines.collect()
}

/// A checkpoint's id, or a word.
pub fn author_name(author: &Author) -> Styled {
    match (&author.checkpoint, author.kind) {
        (Some(id), _) => Style::Id.on(id),
        (_, AuthorKind::Person) => Style::Good.on("you"),
        (_, AuthorKind::Git) => Style::Place.on("git"),
        (_, AuthorKind::Earlier) => Style::Faint.on("earlier"),
        _ => Style::Warning.on("unknown"),
    }
}

/// Those that are not installed share one line.
pub fn agents<'a>(agents: impl IntoIterator<Item = &'a AgentStatus>) -> String {
    let (absent, found): (Vec<_>, Vec<_>) =
        agents.into_iter().partition(|it| it.hooks == HookState::NoAgent);
    let rows = found.iter().flat_map(|agent| {
        [[agent.title.clone(), agent.message.clone()], [String::new(), agent.settings.clone()]]
    });
    let mut text = table("", rows);
    if !absent.is_empty() {
        let titles = Vec::from_iter(absent.iter().map(|agent| &*agent.title));
        text += &format!("Not found: {}.\n", titles.join(", "));
    }
    if found.is_empty() {
        text += "Install an agent and start it once, then run `turnback setup`.\n";
    }
    text
}

/// The list comes first because a patch leaves out folders and says little about binary files.
pub fn differences(changed: &[FileChange], diff: Option<&str>) -> String {
    format!("{}\n{}", files(changed), patch(diff.unwrap_or_default()))
}

pub fn files(files: &[FileChange]) -> String {
    table("  ", files.iter().map(file))
}

/// What happened, to which path, and how much.
pub fn file(file: &FileChange) -> [Styled; 3] {
    let kind = match file.kind {
        ChangeKind::Created => Style::Good.on("created"),
        ChangeKind::Modified => Style::Plain.on("modified"),
        ChangeKind::Deleted => Style::Bad.on("deleted"),
    };
    [kind, path(file), extent(file)]
}

pub fn checkpoints(checkpoints: &[Checkpoint]) -> String {
    let rows = checkpoints.iter().map(|it| [Style::Id.on(&it.id), row(&it.row)]);
    table("  ", rows)
}

pub fn gaps(gaps: &[Gap]) -> String {
    let lines = gaps.iter().map(|gap| {
        let call =
            gap.checkpoint.as_ref().or(gap.native_id.as_ref()).filter(|_| gap.path.is_none());
        let text = call.map_or(gap.to_string(), |call| format!("{call}: {gap}"));
        format!("  {} {}\n", Style::Warning.on("!"), line(&text))
    });
    lines.collect()
}

pub fn notes(notes: &[String]) -> String {
    notes.iter().map(|note| format!("note: {}", block(note))).collect()
}

pub fn preview(preview: &Preview) -> String {
    let mut text = format!("{}\n", Style::Heading.on(&preview.title));
    text += &planned_files(preview.files.iter().filter(|it| it.part_of.is_none()));
    text += &table("  ", preview.git.iter().map(planned_git));
    text += &gaps(&preview.gaps);
    text.extend(preview.files.iter().map(conflicts));
    text += &patch(preview.diff.as_deref().unwrap_or_default());
    text += &notes(&preview.notes);
    let has = |verdict| preview.files.iter().any(|file| file.verdict == verdict);
    if has(Verdict::Keep) && !preview.keeps_agents_work {
        text += "note: --include PATH also undoes a file that would be kept.\n";
    }
    if preview.files.iter().any(|it| it.verdict == Verdict::Conflict && !it.conflicts.is_empty()) {
        text += "note: To settle conflicting lines, pass --mergetool, --markers or --patch.\n";
    }
    if has(Verdict::Conflict) {
        text += "note: --overwrite writes over conflicts; `turnback redo` undoes that too.\n";
    }
    text + &block(&preview.summary)
}

pub fn planned_files<'a>(files: impl IntoIterator<Item = &'a PlannedFile>) -> String {
    table("  ", files.into_iter().map(planned_file))
}

/// The first few, each with the start of both texts.
pub fn conflicts(file: &PlannedFile) -> String {
    const MAX_SHOWN: usize = 5;
    const MAX_LINES: usize = 8;
    let side = |name: &str, text: &str, style: Style| {
        let mut lines = Vec::from_iter(text.lines().take(MAX_LINES).map(|line| style.on(line)));
        let more = text.lines().count() - lines.len();
        lines.extend(
            (more > 0).then(|| Style::Faint.on(&format!("and {}", count(more, "more line")))),
        );
        lines.extend(text.is_empty().then(|| Style::Faint.on("(no line)")));
        let names = [name].into_iter().chain(std::iter::repeat("")).map(|it| Style::Faint.on(it));
        Vec::from_iter(names.zip(lines).map(<[Styled; 2]>::from))
    };
    let mut text = String::new();
    for conflict in file.conflicts.iter().take(MAX_SHOWN) {
        let remark = if conflict.covered {
            ", where the agent has since written over that edit"
        } else {
            ""
        };
        text += &format!(
            "{}\n",
            Style::Place.on(&format!("{}, {}{remark}:", file.change.path, conflict.label))
        );
        let rows = [
            side(if conflict.covered { "edited to" } else { "now" }, &conflict.current, Style::Bad),
            side("would be", &conflict.other, Style::Good),
        ];
        text += &table("  ", rows.concat());
    }
    if let more @ 1.. = file.conflicts.len().saturating_sub(MAX_SHOWN) {
        text += &format!("and {} in {}\n", count(more, "more conflict"), line(&file.change.path));
    }
    text
}

/// A command line to paste into a shell, or what to do for an agent that is part of an editor.
pub fn launch(launch: &Launch) -> String {
    if let Some(instructions) = launch.in_editor.as_ref().and_then(|it| it.instructions.as_ref()) {
        return line(instructions);
    }
    let variables =
        launch.env.iter().map(|(name, value)| format!("{}={} ", line(name), quote(value)));
    let (folder, variables) = (quote(&launch.cwd), String::from_iter(variables));
    format!("cd {folder} && {variables}{}", quote_all(&launch.argv))
}

fn planned_file(file: &PlannedFile) -> [Styled; 4] {
    let style = match file.verdict {
        Verdict::Restore | Verdict::Merge => Style::Good,
        Verdict::Overwrite => Style::Warning,
        Verdict::Keep | Verdict::Stay => Style::Faint,
        Verdict::Conflict | Verdict::Unrestorable => Style::Bad,
    };
    let has_extent = file.verdict.writes() && file.label.is_none();
    let extent = if has_extent { extent(&file.change) } else { Styled::default() };
    let name = file.label.clone().map_or_else(|| path(&file.change), Styled::from);
    // The lines of a conflict are drawn below the table.
    let remark = file.reason.as_ref().or(file.remark.as_ref());
    [style.on(&file.verb), name, extent, remark.cloned().unwrap_or_default().into()]
}

/// A row that is kept has its path, which `--include` takes.
fn planned_git(row: &PlannedGit) -> [Styled; 3] {
    let reason = row.reason.clone().unwrap_or_default();
    match row.verdict.writes() {
        true => [Style::Good.on("git"), row.label.clone().into(), reason.into()],
        false => [
            Style::Faint.on("keep"),
            row.path.clone().into(),
            format!("{reason} (otherwise {})", row.label).into(),
        ],
    }
}

fn path(file: &FileChange) -> Styled {
    let version = file.after.as_ref().or(file.before.as_ref());
    let is_folder = version.is_some_and(|version| version.kind == FileKind::Folder);
    format!("{}{}", file.path, if is_folder { "/" } else { "" }).into()
}

/// Lines added and removed, and a change of permissions.
fn extent(file: &FileChange) -> Styled {
    let mut parts = Vec::new();
    if file.added > 0 || file.removed > 0 {
        let (added, removed) = (format!("+{}", file.added), format!("-{}", file.removed));
        parts.push(Style::Good.on(&added) + " " + Style::Bad.on(&removed));
    }
    let modes = [&file.before, &file.after].map(|version| version.as_ref()?.mode);
    if let [Some(before), Some(after)] = modes
        && before != after
    {
        parts.push(format!("mode {before:o} to {after:o}").into());
    }
    parts.into_iter().reduce(|one, next| one + ", " + next).unwrap_or_default()
}
