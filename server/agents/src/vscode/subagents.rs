//! Tells a subagent's prompt and calls from the session's own. Their hooks look alike, but the log
//! shows which subagents were running when each was made.

use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use serde_json::Value;

use super::tools::{RUN_SUBAGENT, SUBAGENTS, models_id};
use crate::json::{self, items, text};

/// Whether the newest prompt is the task that a subagent was given.
pub fn is_task(log: &Path) -> bool {
    follow(log, None).is_task
}

/// The subagent that made a call. Of several that ran at once, the log does not say which, so it
/// is the one that began last.
pub fn maker_of(log: &Path, call: &str) -> Option<String> {
    follow(log, Some(models_id(call))).maker
}

#[derive(Default)]
struct Followed {
    running: Vec<String>,
    /// How many of them have yet to get their task.
    tasks_due: usize,
    is_task: bool,
    maker: Option<String>,
}

fn follow(log: &Path, call: Option<&str>) -> Followed {
    let (bytes, mut followed) = (fs::read(log).unwrap_or_default(), Followed::default());
    for line in bytes.lines() {
        // A hook is waiting, and most of a log has nothing to do with subagents.
        let matters = !followed.running.is_empty()
            || followed.is_task
            || followed.maker.is_some()
            || line.contains_str("ubagent");
        if matters && let Ok(event) = json::parse(line) {
            followed.take(&event, call);
        }
    }
    followed
}

impl Followed {
    fn take(&mut self, event: &Value, call: Option<&str>) {
        let data = &event["data"];
        let [id, tool] = ["toolCallId", "toolName"].map(|key| text(data, key).unwrap_or_default());
        match text(event, "type").unwrap_or_default() {
            "tool.execution_start" if SUBAGENTS.contains(&tool) => {
                self.running.push(id.into());
                self.tasks_due += usize::from(tool == RUN_SUBAGENT);
            }
            "tool.execution_complete" => {
                self.running.retain(|running| running != id);
                self.tasks_due = self.tasks_due.min(self.running.len());
            }
            "user.message" if self.tasks_due > 0 => {
                (self.tasks_due, self.is_task) = (self.tasks_due - 1, true)
            }
            // The person's prompt. What still seems to run was cut off with its window.
            "user.message" => (self.running, self.is_task) = (Vec::new(), false),
            "assistant.message" => {
                let mut made = items(&data["toolRequests"]).iter();
                if call.is_some() && made.any(|made| text(made, "toolCallId") == call) {
                    self.maker = self.running.last().cloned();
                }
            }
            _ => {}
        }
    }
}
