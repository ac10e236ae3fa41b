//! The scripted agent's steps that the demo has no use for: permissions, subagents, compacting
//! and messages that are typed during a run.

use std::sync::Arc;

use serde_json::{Value, json};
use turnback_agents::script::{Call, Script, Transcript};

use super::Agent;

const REJECTED: &str = "The user doesn't want to proceed with this tool use. The tool use was \
rejected (eg. if it was a file edit, the new_string was NOT written to the file).";

impl Agent {
    pub fn say(&mut self, text: &str) {
        self.0.transcript.assistant(json!({"type": "text", "text": text}), "tool_use").unwrap();
    }

    pub fn end(&mut self) {
        self.fire("SessionEnd", json!({"reason": "other"}));
    }

    pub fn replace_all(&mut self, path: &str, old: &str, new: &str) -> String {
        let path = self.0.transcript.cwd.join(path);
        let input =
            json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": true});
        let call = self.0.begin("Edit", input).unwrap();
        self.finish_edit(call, None)
    }

    /// Claude Code writes its transcript a moment after it fires the hooks. This stretches that moment.
    pub fn hold_transcript_back(&mut self) {
        self.0.transcript.held = Some(String::new());
    }

    pub fn flush_transcript(&mut self) {
        let lines = self.0.transcript.held.take().unwrap();
        self.0.transcript.write(&lines).unwrap();
    }

    /// Types a message while the agent works. The model gets it with [`Self::deliver`].
    pub fn type_ahead(&mut self, text: &str) {
        self.fire("UserPromptSubmit", json!({"prompt": text}));
    }

    /// Hands the model a waiting message, after the results of its calls.
    pub fn deliver(&mut self, text: &str) {
        self.0.transcript.message = None;
        let attachment = json!({"type": "queued_command", "prompt": text, "commandMode": "prompt"});
        self.0.transcript.append(json!({"type": "attachment", "attachment": attachment})).unwrap();
    }

    pub fn compact(&mut self, summary: &str) {
        self.fire("PreCompact", json!({"trigger": "auto", "custom_instructions": null}));
        let transcript = &mut self.0.transcript;
        let boundary = json!({
            "type": "system",
            "subtype": "compact_boundary",
            "parentUuid": null,
            "logicalParentUuid": transcript.last_record,
            "content": "Conversation compacted",
            "compactMetadata": {"trigger": "auto"},
        });
        transcript.append(boundary).unwrap();
        transcript.user(json!(summary), json!({"isCompactSummary": true})).unwrap();
        self.fire("SessionStart", json!({"source": "compact"}));
        self.fire("PostCompact", json!({"trigger": "auto", "compact_summary": summary}));
    }

    pub fn ask_permission(&mut self, call: &Call) {
        self.fire("PermissionRequest", json!({"tool_name": call.tool, "tool_input": call.input}));
    }

    pub fn deny(&mut self, call: Call) -> String {
        self.0.fail(call, REJECTED).unwrap()
    }

    /// The person stops the run during a call, which then has no end event.
    pub fn interrupt(&mut self, call: Call) -> String {
        self.fire("Interrupt", json!({"source": "user", "reason": "stop"}));
        self.0.transcript.result(&call, REJECTED, None).unwrap();
        let notice =
            json!([{"type": "text", "text": "[Request interrupted by user for tool use]"}]);
        self.0.transcript.user(notice, json!({})).unwrap();
        call.id
    }

    /// Returns the id of the call that contains the subagent, and the result of its steps.
    pub fn subagent<T>(&mut self, task: &str, steps: impl FnOnce(&mut Self) -> T) -> (String, T) {
        let (call, mut subagent) = self.spawn(task, false);
        let result = steps(&mut subagent);
        subagent.stop("Done.");
        let response = json!({"status": "completed", "agentId": subagent.0.transcript.agent});
        (self.0.finish(call, response, "The subagent has finished.").unwrap(), result)
    }

    /// The call returns at once. Once the subagent has stopped, call [`Self::notify`].
    pub fn background_subagent(&mut self, task: &str) -> Self {
        let (call, subagent) = self.spawn(task, true);
        let id = &subagent.0.transcript.agent;
        let response = json!({"isAsync": true, "status": "async_launched", "agentId": id});
        self.0.finish(call, response, "Async agent launched successfully.").unwrap();
        subagent
    }

    /// The prompt that is not the person's: word that a background subagent has stopped.
    pub fn notify(&mut self, subagent: &Self) {
        let id = subagent.0.transcript.agent.as_deref().unwrap();
        self.prompt(&format!(
            "<task-notification>\n<task-id>{id}</task-id>\n<status>completed</status>\n\
             </task-notification>"
        ));
    }

    fn spawn(&mut self, task: &str, in_background: bool) -> (Call, Self) {
        let kind = "general-purpose";
        let input = json!({
            "description": task,
            "prompt": task,
            "subagent_type": kind,
            "run_in_background": in_background,
        });
        let call = self.0.begin("Agent", input).unwrap();
        let Script { hooks, stage, transcript: parent } = &self.0;
        let id = format!("a{:016x}", fastrand::u64(..));
        let transcript = Transcript {
            path: parent.main.with_extension("").join(format!("subagents/agent-{id}.jsonl")),
            main: parent.main.clone(),
            session: parent.session.clone(),
            cwd: parent.cwd.clone(),
            agent: Some(id),
            prompt: parent.prompt.clone(),
            written: parent.written,
            ..Transcript::default()
        };
        let mut subagent = Self(Script { hooks: *hooks, stage: Arc::clone(stage), transcript });
        subagent.fire("SubagentStart", json!({}));
        subagent.0.transcript.user(json!(task), json!({})).unwrap();
        if parent.written {
            let meta = json!({"agentType": kind, "description": task, "toolUseId": call.id});
            let file = subagent.0.transcript().with_extension("meta.json");
            std::fs::write(file, meta.to_string()).unwrap();
        }
        (call, subagent)
    }

    fn fire(&self, event: &str, fields: Value) {
        self.0.fire(event, fields).unwrap();
    }
}
