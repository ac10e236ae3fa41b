//! A settings file of the shape `{"hooks": {EVENT: [{"hooks": [{"command": ...}]}]}}`, or of the
//! same without the groups.
//!
//! The file is the person's. Only Turnback's own entries are ever added, changed or removed.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use turnback_engine::error::{Error, Result};

use super::json::items;
use super::json_text::JsonText;
use crate::files::{if_present, write_through_links};
use crate::hook_file::{HookFile, our_hook};
use crate::json;

pub struct HookSettings {
    pub path: PathBuf,
    agent: &'static str,
    file: &'static HookFile,
    text: JsonText,
    pub value: Value,
}

/// One of Turnback's entries.
pub struct Handler {
    pub event: String,
    pub command: String,
    pub program: PathBuf,
    /// It runs for every tool, and the agent waits for it long enough.
    pub sound: bool,
    pub group: String,
    pub index: String,
}

impl HookSettings {
    /// A missing or empty file holds no settings.
    pub fn read(path: &Path, agent: &'static str, file: &'static HookFile) -> Result<Self> {
        let refuse = |cause: String| {
            let message = format!("Could not understand {}: {cause}", path.display());
            Error::bad_input(message, "Mend that file, then run `turnback setup` again.")
        };
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(refuse("it is not a regular file".into()));
        }
        let bytes = if_present(path, fs::read(path))?.unwrap_or_default();
        let mut text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            refuse(format!("line {} is not UTF-8", valid.split(|&byte| byte == b'\n').count()))
        })?;
        if text.trim_start_matches('\u{feff}').trim_ascii().is_empty() {
            text = "{}\n".into();
        }
        let value = parse(file, &text).map_err(refuse)?;
        if !value.is_object() {
            return Err(refuse("it is not a JSON object".into()));
        }
        if value.get("hooks").is_some_and(|hooks| !hooks.is_object()) {
            return Err(refuse("\"hooks\" is not an object".into()));
        }
        Ok(Self { path: path.into(), agent, file, text: JsonText(text), value })
    }

    /// In the order of the file.
    pub fn handlers(&self) -> Vec<Handler> {
        let mut handlers = Vec::new();
        for (event, groups) in self.value["hooks"].as_object().into_iter().flatten() {
            for (group_index, group) in items(groups).iter().enumerate() {
                let members = if self.file.has_groups {
                    items(&group["hooks"])
                } else {
                    std::slice::from_ref(group)
                };
                for (index, handler) in members.iter().enumerate() {
                    let Some(command) = handler["command"].as_str() else { continue };
                    let Some(program) = self.our_program(command) else { continue };
                    handlers.push(Handler {
                        event: event.clone(),
                        command: command.into(),
                        program,
                        sound: matches!(group["matcher"].as_str(), None | Some("" | "*"))
                            && handler["type"] == "command"
                            && handler["async"] != true
                            && handler["timeout"]
                                .as_u64()
                                .is_some_and(|limit| limit >= self.file.timeout(event)),
                        group: group_index.to_string(),
                        index: index.to_string(),
                    });
                }
            }
        }
        handlers
    }

    fn our_program(&self, command: &str) -> Option<PathBuf> {
        our_hook(command).filter(|(_, agent)| agent == self.agent).map(|(program, _)| program)
    }

    /// Leaves one entry that runs `command` for each of `events`, and no other of ours.
    /// Returns whether the file changed.
    pub fn set(mut self, events: &[&str], command: &str) -> Result<bool> {
        let hooks = &self.value["hooks"];
        let misshapen = |event: &&&str| hooks.get(event).is_some_and(|groups| !groups.is_array());
        if let Some(event) = events.iter().find(misshapen) {
            return Err(Error::bad_input(
                format!("\"hooks\".\"{event}\" in {} is not a list", self.path.display()),
                "Mend that file, then run `turnback setup` again.",
            ));
        }
        let before = self.text.0.clone();
        let edited = self.edit(events, command);
        if edited.is_none() || parse(self.file, &self.text.0).is_err() {
            let message = format!("Could not edit {} and keep it valid", self.path.display());
            let hint =
                "It is unchanged. Take its \"hooks\" out by hand, and run `turnback setup` again.";
            return Err(Error::bad_input(message, hint));
        }
        if self.text.0 == before {
            return Ok(false);
        }
        write_through_links(&self.path, &self.text.0)?;
        Ok(true)
    }

    fn edit(&mut self, events: &[&str], command: &str) -> Option<()> {
        let mut missing = events.to_vec();
        // Backwards, so that a removal does not move the entries that are still to come.
        for handler in self.handlers().iter().rev() {
            let path = ["hooks", &handler.event, &handler.group, "hooks", &handler.index];
            let path = if self.file.has_groups { &path[..] } else { &path[..3] };
            if handler.sound && missing.contains(&handler.event.as_str()) {
                missing.retain(|event| *event != handler.event);
                if handler.command != command {
                    self.text.replace(&[path, &["command"]].concat(), &command.into())?;
                }
                continue;
            }
            self.text.remove(path)?;
            for (list, owner) in [(4, 3), (2, 2), (1, 1)].into_iter().filter(|it| it.0 < path.len())
            {
                if !self.text.is_empty(&path[..list]) {
                    break;
                }
                self.text.remove(&path[..owner])?;
            }
        }
        for event in missing {
            let timeout = self.file.timeout(event);
            let mut entry = json!({"type": "command", "command": command, "timeout": timeout});
            if self.file.asks_for_powershell {
                entry["shell"] = "powershell".into();
            }
            let group = if self.file.has_groups { json!({"hooks": [entry]}) } else { entry };
            if !self.file.has_groups && !self.text.contains(&["version"]) {
                self.text.append(&[], Some("version"), &json!(1))?;
            }
            if !self.text.contains(&["hooks"]) {
                self.text.append(&[], Some("hooks"), &json!({}))?;
            }
            if !self.text.contains(&["hooks", event]) {
                self.text.append(&["hooks"], Some(event), &json!([]))?;
            }
            self.text.append(&["hooks", event], None, &group)?;
        }
        Some(())
    }
}

/// The error says where the mistake is, and what.
fn parse(file: &HookFile, text: &str) -> Result<Value, String> {
    let locate = |line, column, cause| format!("line {line}, column {column}: {cause}");
    if file.comments {
        return json::parse_settings(text, &json::WITH_COMMENTS)
            .map_err(|it| locate(it.line_display(), it.column_display(), it.kind().to_string()));
    }
    json::parse(text.trim_start_matches('\u{feff}').as_bytes())
        .map_err(|it| locate(it.line(), it.column(), json::cause(&it)))
}
