//! Runs and checkpoints as plain text. Recorded text is indented, so that it cannot pass for a heading.

use jiff::tz::TimeZone;
use turnback_protocol::{Checkpoint, CheckpointKind, Commit, Detail, FileChange, Gap, Run, Tokens};

use super::words;

pub fn run(run: &Run, zone: &TimeZone) -> String {
    let Tokens { input, cached, output } = run.tokens;
    let [input, cached, output] = [input, cached, output].map(words::exact);
    let facts = words::join([
        local(&run.time, zone),
        run.model.clone(),
        run.active.then(|| "running".into()),
    ]);
    let files = words::count(run.diff.files as usize, "file");
    lines([
        format!("━━ {}", run.row.label),
        facts,
        format!("Tokens: {input} in, {cached} cached, {output} out"),
        format!("Changes: {files}, +{} −{}", run.diff.added, run.diff.removed),
    ])
}

pub fn checkpoint(detail: &Detail, depth: usize, zone: &TimeZone) -> String {
    let Detail { checkpoint, run, input, output, commit, .. } = detail;
    let Checkpoint { row, time, kind, status, id, files, diff, gaps, .. } = checkpoint;
    // The label of these only repeats the start of their text.
    let speaker = match kind {
        CheckpointKind::Prompt => Some("Prompt"),
        CheckpointKind::Reply => Some("Reply"),
        CheckpointKind::Reasoning => Some("Reasoning"),
        _ => None,
    };
    let unlisted = (diff.files as usize).saturating_sub(files.len());
    let changed =
        files.iter().map(file).chain((unlisted > 0).then(|| format!("and {unlisted} more")));
    let steps = commit.iter().flat_map(|commit| &commit.steps);
    let steps = steps.map(|step| format!("{} · {}", step.row.label, step.id));
    let text = lines([
        format!("── {}", speaker.unwrap_or(&row.label)),
        words::join([
            local(time, zone),
            Some(format!("Run {run}")),
            status.as_ref().map(words::wire_name),
            Some(id.clone()),
        ]),
        if row.dimmed { "Rolled back".into() } else { String::new() },
        commit.as_ref().map(describe_commit).unwrap_or_default(),
        block("Input", input.as_deref().unwrap_or_default()),
        match speaker {
            Some(_) => indent(output.trim_end(), 1),
            None => block(if commit.is_some() { "Message" } else { "Output" }, output),
        },
        block("Files", &lines(changed)),
        block("Steps that went into it", &lines(steps)),
        block("Cannot be undone", &lines(gaps.iter().map(Gap::to_string))),
    ]);
    indent(&text, depth)
}

fn describe_commit(Commit { sha, branch, author, .. }: &Commit) -> String {
    words::join([Some(format!("Commit {sha}")), branch.clone(), Some(author.clone())])
}

fn file(file: &FileChange) -> String {
    let [before, after] = [&file.before, &file.after].map(|version| version.as_ref()?.mode);
    let modes = before.zip(after).filter(|(before, after)| before != after);
    let parts = [
        Some(words::wire_name(&file.kind)),
        Some(file.path.clone()),
        (file.added > 0).then(|| format!("+{}", file.added)),
        (file.removed > 0).then(|| format!("−{}", file.removed)),
        modes.map(|(before, after)| format!("mode {before:o} → {after:o}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn local(time: &str, zone: &TimeZone) -> Option<String> {
    Some(zone.to_datetime(time.parse().ok()?).strftime("%F %T").to_string())
}

fn block(heading: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    format!("\n{heading}:\n{}", indent(text.trim_end(), 1))
}

fn indent(text: &str, depth: usize) -> String {
    let margin = |line: &str| "    ".repeat(if line.starts_with(['\n', '\r']) { 0 } else { depth });
    text.split_inclusive(['\n', '\r']).map(|line| margin(line) + line).collect()
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().filter(|line| !line.is_empty()).map(|line| line + "\n").collect()
}
