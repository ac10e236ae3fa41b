//! Joins a rollout's calls to their outputs, and to what the interface shows of them.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::timeline::{Call, CallResult, CallStatus, Edit, Effect, Entry};

use super::line::{self, Kind};
use super::{patch, tools};
use crate::json::text;
use crate::json_lines::object_at;
use crate::push_bounded;

/// Those of the current run. Stored in the cursor, so fields may only be added.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    /// When the run began, in milliseconds.
    since: i64,
    /// Those without an output yet, oldest first.
    open: Vec<Open>,
    /// A script may go on making calls after its output.
    last_script: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Open {
    id: String,
    tool: String,
    /// Of its line.
    offset: u64,
    /// The interface's account of it, which is the more exact, has been read.
    shown: bool,
}

impl Open {
    fn is_script(&self) -> bool {
        [tools::SCRIPT, tools::WAIT].contains(&&*self.tool)
    }
}

impl Calls {
    pub fn of_run_at(since: i64) -> Self {
        Self { since, ..Self::default() }
    }

    pub fn request(&mut self, line: &Value, offset: u64) -> Vec<Entry> {
        let Some(id) = line::call_id(line) else { return Vec::new() };
        let call = tools::requested(id, &line["payload"]);
        let untold = tools::may_run_commands(&call).then(|| Entry::Untold(id.into()));
        let open = Open { id: id.into(), tool: call.tool.clone(), offset, shown: false };
        if open.is_script() {
            self.last_script = Some(id.into());
        }
        push_bounded(&mut self.open, open);
        [Entry::Call(call)].into_iter().chain(untold).collect()
    }

    pub fn output(&mut self, line: &Value, rollout: &Path) -> Vec<Entry> {
        let id = line::call_id(line);
        let Some(open) = self.open.extract_if(.., |open| Some(&*open.id) == id).next() else {
            return Vec::new();
        };
        let (status, output) = tools::outcome(&line["payload"]["output"]);
        let applied =
            open.tool == tools::PATCH && output.contains("Success. Updated the following");
        let edits = (applied && !open.shown).then(|| requested_edits(rollout, open.offset));
        let subagent = tools::started_subagent(&open.tool, &output);
        let result = CallResult { status, output, subagent };
        let (edits, decision) = (edits.flatten().unwrap_or_default(), tools::decision(&result));
        vec![Entry::Result { call: open.id, result, edits, decision }]
    }

    pub fn shown(&mut self, line: &Value, kind: Kind) -> Vec<Entry> {
        let Some(id) = line::call_id(line) else { return Vec::new() };
        let item = line::subject(line);
        if let Some(open) = self.open.iter_mut().find(|open| open.id == id) {
            open.shown = true;
            return vec![result(id, item, kind)];
        }
        // A command that was left running is shown when it ends, which may be in a later run.
        let started = line["payload"]["started_at_ms"].as_i64();
        let is_stale = kind == Kind::ShownCommand && started.is_some_and(|it| it < self.since);
        // No file's change may go unmentioned, even if its call's line was damaged.
        let is_wanted =
            kind == Kind::ShownPatch || (kind.shows_a_call() && tools::is_in_script(id));
        if is_stale || !is_wanted {
            return Vec::new();
        }
        // Scripts of one reply run in turn.
        let script = self.open.iter().find(|open| open.is_script()).map(|open| open.id.clone());
        let inside = script.or(self.last_script.clone()).filter(|_| tools::is_in_script(id));
        vec![Entry::Call(Call { inside, ..shown_call(id, item, kind) }), result(id, item, kind)]
    }
}

/// `fallback_id` is for the versions that give it none.
pub fn hosted(line: &Value, fallback_id: &str) -> Vec<Entry> {
    let call = tools::requested(line::call_id(line).unwrap_or(fallback_id), &line["payload"]);
    let status = tools::shown_status(&line["payload"]);
    let result = CallResult { status, output: String::new(), subagent: None };
    let result = Entry::Result { call: call.id.clone(), result, edits: Vec::new(), decision: None };
    vec![Entry::Call(call), result]
}

fn shown_call(id: &str, item: &Value, kind: Kind) -> Call {
    match kind {
        Kind::ShownCommand => tools::call(id, tools::SHELL, &json!({"command": item["command"]})),
        Kind::ShownPatch => {
            let edits = patch::applied(&item["changes"]);
            let effect = Effect::Writes(edits.into_iter().map(|edit| edit.path).collect());
            Call { effect, ..tools::call(id, tools::PATCH, &json!({"changes": item["changes"]})) }
        }
        _ => {
            let [server, tool] = ["server", "tool"].map(|key| text(item, key).unwrap_or_default());
            tools::call(id, &format!("mcp__{server}__{tool}"), &item["arguments"])
        }
    }
}

fn result(id: &str, item: &Value, kind: Kind) -> Entry {
    let status = tools::shown_status(item);
    let edits = match (kind, status) {
        (Kind::ShownPatch, CallStatus::Done) => patch::applied(&item["changes"]),
        // Codex may ask only once a patch has failed halfway in its sandbox.
        (Kind::ShownPatch, CallStatus::Failed | CallStatus::Denied) => {
            patch::attempted(&item["changes"])
        }
        _ => Vec::new(),
    };
    let parts: &[_] = match item.get("aggregated_output") {
        Some(_) => &["/aggregated_output"],
        None => &["/stdout", "/stderr", "/result", "/error/message", "/agent_path"],
    };
    let output = parts.iter().filter_map(|part| item.pointer(part)).map(tools::text_of).collect();
    let subagent = text(item, "agent_thread_id").filter(|_| item["kind"] == "started");
    let result = CallResult { status, output, subagent: subagent.map(String::from) };
    Entry::Result { call: id.into(), decision: tools::decision(&result), result, edits }
}

fn requested_edits(rollout: &Path, offset: u64) -> Option<Vec<Edit>> {
    let call = tools::requested("", &object_at(rollout, offset)["payload"]);
    let (patch, folder) = tools::patch_in(&call.tool, &call.input)?;
    Some(patch::requested(patch, folder))
}
