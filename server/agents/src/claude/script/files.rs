//! The scripted session's file tools. Paths are relative to its folder, or absolute.

use std::path::Path;
use std::{fs, io};

use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};

use super::{Call, Script};

impl Script {
    pub fn read(&mut self, path: &str) -> io::Result<String> {
        let path = self.transcript.cwd.join(path);
        let call = self.begin("Read", json!({"file_path": path}))?;
        let content = fs::read_to_string(&path)?;
        let response = json!({"type": "text", "file": {"filePath": path, "content": content}});
        self.finish(call, response, &content)
    }

    pub fn write(&mut self, path: &str, content: &str) -> io::Result<String> {
        let path = self.transcript.cwd.join(path);
        let call = self.begin("Write", json!({"file_path": path, "content": content}))?;
        let original = fs::read(&path).ok().map(|it| as_seen(&String::from_utf8_lossy(&it)));
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::write(&path, content)?;

        let (kind, text) = match original {
            Some(_) => ("update", updated(&path)),
            None => ("create", format!("File created successfully at: {}", path.display())),
        };
        let response = json!({
            "type": kind,
            "filePath": path,
            "content": content,
            "structuredPatch": original.as_ref().map_or(Vec::new(), |it| hunks(it, content)),
            "originalFile": original,
            "userModified": false,
        });
        self.finish(call, response, &text)
    }

    /// `old` must occur exactly once.
    pub fn edit(&mut self, path: &str, old: &str, new: &str) -> io::Result<String> {
        let call = self.begin_edit(path, old, new)?;
        self.finish_edit(call, None)
    }

    pub fn begin_edit(&mut self, path: &str, old: &str, new: &str) -> io::Result<Call> {
        let path = self.transcript.cwd.join(path);
        let input =
            json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": false});
        self.begin("Edit", input)
    }

    /// `formatter` is a shell command that the person has installed as a hook after edits.
    pub fn finish_edit(&mut self, call: Call, formatter: Option<&str>) -> io::Result<String> {
        let [path, old, new] = ["file_path", "old_string", "new_string"]
            .map(|field| call.input[field].as_str().unwrap_or_default());
        let on_disk = fs::read_to_string(path)?;
        let original = as_seen(&on_disk);
        let matches = original.matches(old).count();
        if matches == 0 || (matches > 1 && call.input["replace_all"] == false) {
            return Err(io::Error::other(format!("{old:?} occurs {matches} times in {path}")));
        }
        let edited = original.replace(old, new);
        fs::write(path, edited.replace('\n', if on_disk == original { "\n" } else { "\r\n" }))?;

        let response = json!({
            "filePath": path,
            "oldString": old,
            "newString": new,
            "originalFile": original,
            "structuredPatch": hunks(&original, &edited),
            "userModified": false,
            "replaceAll": call.input["replace_all"],
        });
        let text = updated(Path::new(path));
        let (stage, cwd) = (self.stage.clone(), self.transcript.cwd.clone());
        let format = || formatter.map_or(Ok(()), |command| stage.shell(command, &cwd).map(drop));
        self.finish_then(call, response, &text, format)
    }
}

fn updated(path: &Path) -> String {
    format!("The file {} has been updated successfully.", path.display())
}

/// Claude Code keeps a file's line endings, but records only LF.
fn as_seen(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// Like Claude Code's, these show each leading tab as two spaces.
fn hunks(old: &str, new: &str) -> Vec<Value> {
    let diff = TextDiff::from_lines(old, new);
    let hunk = |operations: Vec<_>| {
        let changes: Vec<_> = operations.iter().flat_map(|it| diff.iter_changes(it)).collect();
        let mut lines = Vec::new();
        for change in &changes {
            let line = change.value().trim_end_matches('\n');
            let rest = line.trim_start_matches('\t');
            lines.push(format!("{}{}{rest}", change.tag(), "  ".repeat(line.len() - rest.len())));
            if change.missing_newline() {
                lines.push("\\ No newline at end of file".into());
            }
        }
        let count_without = |tag| changes.iter().filter(|change| change.tag() != tag).count();
        json!({
            "oldStart": operations[0].old_range().start + 1,
            "oldLines": count_without(ChangeTag::Insert),
            "newStart": operations[0].new_range().start + 1,
            "newLines": count_without(ChangeTag::Delete),
            "lines": lines,
        })
    };
    diff.grouped_ops(3).into_iter().map(hunk).collect()
}
