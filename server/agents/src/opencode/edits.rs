//! Describes a file tool's writes from its call, and from the diffs that OpenCode keeps of a run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use turnback_engine::error::Result;
use turnback_engine::timeline::patch::hunks;
use turnback_engine::timeline::{Edit, Effect, Hunk, Original, Replacement};

use super::messages::Message;
use super::tools;
use crate::json::{items, text};

/// `run_start` is only asked where the call does not say what the file held.
pub fn of(part: &Value, run_start: impl Fn() -> Result<RunStart>) -> Result<Vec<Edit>> {
    let (input, metadata) = (&part["state"]["input"], &part["state"]["metadata"]);
    let Some(path) = text(input, "filePath") else {
        return patched(part, &run_start);
    };
    let edit = Edit { path: path.into(), ..Edit::default() };
    Ok(match text(part, "tool") {
        Some("write") => {
            let written = input["content"].as_str().map(String::from);
            let path = text(metadata, "filepath").unwrap_or(path);
            let original = match metadata["exists"].as_bool() {
                Some(false) => Original::Absent,
                _ => match run_start()?.original(path, written.as_deref()) {
                    // It was there, and git did not see it.
                    Original::Absent => Original::Unknown,
                    original => original,
                },
            };
            vec![Edit { original, written, ..edit }]
        }
        Some("edit") => vec![edited(edit, input, metadata)],
        _ => vec![edit],
    })
}

fn edited(edit: Edit, input: &Value, metadata: &Value) -> Edit {
    let [old, new] = ["oldString", "newString"].map(|key| input[key].as_str().unwrap_or_default());
    if old.is_empty() {
        // Versions that record `before` also took this as leave to overwrite a file.
        let is_new = metadata["filediff"]["patch"].is_string();
        let original = if is_new { Original::Absent } else { Original::Unknown };
        return Edit { original, written: Some(new.into()), ..edit };
    }
    let hunks = hunks(text(metadata, "diff").unwrap_or_default());
    // The tool matches `old` loosely, so without hunks it proves nothing.
    let asked = Replacement { old: old.into(), new: new.into(), all: input["replaceAll"] == true };
    let replacements = if hunks.is_empty() { Vec::new() } else { vec![asked] };
    Edit { hunks, replacements, dedented: true, ..edit }
}

fn patched(part: &Value, run_start: &impl Fn() -> Result<RunStart>) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for file in items(&part["state"]["metadata"]["files"]) {
        let Some(path) = text(file, "filePath") else { continue };
        let edit = Edit { path: path.into(), ..Edit::default() };
        let hunks = hunks(text(file, "patch").or_else(|| text(file, "diff")).unwrap_or_default());
        match text(file, "type") {
            Some("add") => {
                let written = added_text(&part["state"]["input"], path);
                let original = match run_start()?.original(path, written.as_deref()) {
                    Original::Unknown => Original::Unchecked,
                    original => original,
                };
                edits.push(Edit { original, written, ..edit });
            }
            Some("update") if !mixes_line_endings(&hunks) => {
                edits.push(Edit { hunks, dedented: true, ..edit });
            }
            // With the file gone, nothing says what indentation its own diff lacks.
            Some("delete" | "move") => {
                let original = run_start()?.original(path, text(file, "patch"));
                edits.push(Edit { original, deleted: true, ..edit });
                let moved_to = text(file, "movePath").map(PathBuf::from);
                edits.extend(moved_to.map(|path| Edit { path, ..Edit::default() }));
            }
            _ => edits.push(edit),
        }
    }
    if edits.is_empty()
        && let Some(Effect::Writes(paths)) = tools::call_in(part).map(|call| call.effect)
    {
        edits.extend(paths.into_iter().map(|path| Edit { path, ..Edit::default() }));
    }
    Ok(edits)
}

/// From the patch as the model wrote it, since the recorded one may lack its indentation.
fn added_text(input: &Value, path: &str) -> Option<String> {
    let sections = text(input, "patchText")?.split("\n*** ");
    let added = sections.filter_map(|section| {
        let mut lines = section.strip_prefix("Add File:")?.split('\n');
        let named = lines.next()?.trim();
        Path::new(path).ends_with(named.trim_start_matches("./")).then_some((named.len(), lines))
    });
    let (_, lines) = added.max_by_key(|(length, _)| *length)?;
    let text = lines.filter_map(|line| line.strip_prefix('+')).collect::<Vec<_>>().join("\n");
    Some(if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" })
}

/// Hunks are matched without their line endings, so a change of those could not be undone.
fn mixes_line_endings(hunks: &[Hunk]) -> bool {
    let lines = hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| !line.starts_with('\\'));
    lines.map(|line| line.ends_with('\r')).collect::<HashSet<_>>().len() > 1
}

/// In a git repository, a prompt keeps whole files as they were before its run. That is also a
/// file's state before a call, if nothing has touched it in between.
#[derive(Default)]
pub struct RunStart {
    root: PathBuf,
    diffs: Value,
    touched: HashSet<PathBuf>,
    /// Another call of the same reply may have touched anything.
    is_unsure: bool,
}

impl RunStart {
    pub fn before(reply: &Message, call: &Value) -> Self {
        let folder = |key| PathBuf::from(text(&reply.info["path"], key).unwrap_or_default());
        let mut start = Self { root: folder("root"), ..Self::default() };
        for other in reply.parts.iter().filter(|part| part["id"] != call["id"]) {
            match tools::call_in(other).map(|other| other.effect) {
                Some(Effect::Writes(paths)) => {
                    start.touched.extend(paths.iter().map(|path| folder("cwd").join(path)));
                }
                Some(Effect::Unknown | Effect::Contains) => start.is_unsure = true,
                Some(Effect::Reads) | None => {}
            }
        }
        start
    }

    /// Takes an earlier message of the run. Its `patch` lists what changed during it, by any hand.
    pub fn note(&mut self, earlier: &Message) {
        let files = earlier.parts_of("patch").flat_map(|patch| items(&patch["files"]));
        self.touched.extend(files.filter_map(Value::as_str).map(PathBuf::from));
        let has_snapshot = earlier.parts_of("step-start").any(|step| step["snapshot"].is_string());
        self.is_unsure |= !earlier.faults.is_empty()
            || (!has_snapshot && earlier.parts_of("tool").next().is_some());
    }

    pub fn with_prompt(self, prompt: Message) -> Self {
        Self { diffs: prompt.info["summary"]["diffs"].clone(), ..self }
    }

    /// `sample` is another text with the line endings that the file should have had.
    fn original(&self, path: &str, sample: Option<&str>) -> Original {
        let is_it = |diff: &&Value| {
            text(diff, "file").is_some_and(|file| self.root.join(file) == Path::new(path))
        };
        let diff = items(&self.diffs).iter().find(is_it);
        let Some(diff) =
            diff.filter(|_| !self.is_unsure && !self.touched.contains(Path::new(path)))
        else {
            return Original::Unknown;
        };
        if diff["status"] == "added" {
            return Original::Absent;
        }
        let whole =
            text(diff, "before").map(String::from).or_else(|| old_text(text(diff, "patch")?));
        // Stray bytes were recorded as U+FFFD, and git may have changed the line endings.
        let has_returns = sample.is_some_and(|sample| sample.contains("\r\n"));
        let is_exact =
            |text: &String| !text.contains('\u{fffd}') && (text.contains("\r\n") || !has_returns);
        whole.filter(is_exact).map_or(Original::Unknown, Original::Text)
    }
}

/// Of a diff that has the whole file as its context.
fn old_text(diff: &str) -> Option<String> {
    let [Hunk { old_start: 0 | 1, lines, .. }] = &hunks(diff)[..] else { return None };
    let mut text = String::new();
    let mut is_old = false;
    for line in lines {
        if line.starts_with('\\') && is_old {
            text.pop();
        }
        let old = line.strip_prefix([' ', '-']);
        is_old = old.is_some();
        text.extend(old.into_iter().flat_map(|old| [old, "\n"]));
    }
    Some(text)
}
