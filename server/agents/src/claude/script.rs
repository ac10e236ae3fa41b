//! A stand-in for Claude Code that follows a script, for the demo and for tests.
//!
//! It fires hooks in Claude Code's order, really changes the files, and keeps a transcript that
//! loses what a real one loses. It has the demo's steps, from which the tests make their others.

mod files;
mod transcript;

use std::io;
use std::path::Path;
use std::process::Output;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub use self::transcript::Transcript;
use crate::json::merged;

/// The name to give to `turnback hook`.
pub const AGENT: &str = super::CLAUDE.program.name;

/// Starts the processes, and so decides their environment.
pub trait Stage: Send + Sync {
    /// Runs `turnback hook` on the payload, and returns what it printed.
    fn hook(&self, payload: &str) -> io::Result<String>;
    fn shell(&self, command: &str, cwd: &Path) -> io::Result<Output>;
}

/// One session, or one subagent of it. Methods that make a whole call return the call's id.
pub struct Script {
    /// Whether hooks are installed.
    pub hooks: bool,
    pub stage: Arc<dyn Stage>,
    pub transcript: Transcript,
}

/// A call that has begun.
pub struct Call {
    pub id: String,
    /// How long it is reported to have run. By default the time since it began.
    pub duration: Option<Duration>,
    pub tool: String,
    pub input: Value,
    record: String,
    began: Instant,
}

impl Script {
    /// A new session in `cwd`, whose transcript goes where Claude Code puts it for that `home`.
    pub fn new(stage: Arc<dyn Stage>, home: &Path, cwd: &Path) -> Self {
        Self { hooks: true, stage, transcript: Transcript::new(home, cwd, new_uuid()) }
    }

    pub fn transcript(&self) -> &Path {
        &self.transcript.path
    }

    pub fn start(&mut self) -> io::Result<String> {
        let source = if self.transcript().exists() { "resume" } else { "startup" };
        self.fire("SessionStart", json!({"source": source}))
    }

    /// Returns what the hook printed for the model.
    pub fn prompt(&mut self, text: &str) -> io::Result<String> {
        self.transcript.prompt = Some(new_uuid());
        let printed = self.fire("UserPromptSubmit", json!({"prompt": text}))?;
        self.transcript.user(json!(text), json!({}))?;
        Ok(printed)
    }

    pub fn think(&mut self, text: &str) -> io::Result<()> {
        let block = json!({"type": "thinking", "thinking": text, "signature": "scripted"});
        self.transcript.assistant(block, "tool_use").map(drop)
    }

    /// Ends the turn of the session or subagent with a last reply.
    pub fn stop(&mut self, reply: &str) -> io::Result<()> {
        self.transcript.assistant(json!({"type": "text", "text": reply}), "end_turn")?;
        let mut fields = json!({"stop_hook_active": false, "last_assistant_message": reply});
        if self.transcript.agent.is_none() {
            return self.fire("Stop", fields).map(drop);
        }
        fields["agent_transcript_path"] = json!(self.transcript());
        self.fire("SubagentStop", fields).map(drop)
    }

    pub fn shell(&mut self, command: &str) -> io::Result<String> {
        let call = self.begin_shell(command)?;
        self.finish_shell(call)
    }

    pub fn begin_shell(&mut self, command: &str) -> io::Result<Call> {
        self.begin("Bash", json!({"command": command}))
    }

    /// Runs the command and reports its result.
    pub fn finish_shell(&mut self, call: Call) -> io::Result<String> {
        let command = call.input["command"].as_str().unwrap_or_default();
        let output = self.stage.shell(command, &self.transcript.cwd)?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        if output.status.success() {
            let response = json!({"stdout": stdout, "stderr": stderr, "interrupted": false});
            return self.finish(call, response, stdout.trim_end());
        }
        let error = format!("Exit code {}\n{stderr}", output.status.code().unwrap_or(1));
        let fields = json!({"error": error.trim_end(), "is_interrupt": false});
        self.fire("PostToolUseFailure", merged(call.ended(), fields))?;
        self.fail(call, error.trim_end())
    }

    pub fn begin(&mut self, tool: &str, input: Value) -> io::Result<Call> {
        let id = new_id("toolu_");
        let block = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
        let record = self.transcript.assistant(block, "tool_use")?;
        let fields = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
        self.fire("PreToolUse", fields)?;
        Ok(Call { id, duration: None, tool: tool.into(), input, record, began: Instant::now() })
    }

    pub fn finish(&mut self, call: Call, response: Value, text: &str) -> io::Result<String> {
        self.finish_then(call, response, text, || Ok(()))
    }

    /// What Claude Code would write to a hook's standard input now.
    pub fn payload(&self, event: &str, fields: Value) -> String {
        let mut payload = json!({
            "session_id": self.transcript.session,
            "transcript_path": self.transcript.main,
            "cwd": self.transcript.cwd,
            "permission_mode": "acceptEdits",
            "hook_event_name": event,
        });
        if let Some(prompt) = &self.transcript.prompt {
            payload["prompt_id"] = json!(prompt);
        }
        if let Some(agent) = &self.transcript.agent {
            payload = merged(payload, json!({"agent_id": agent, "agent_type": "general-purpose"}));
        }
        merged(payload, fields).to_string()
    }

    pub fn fire(&self, event: &str, fields: Value) -> io::Result<String> {
        if self.hooks { self.stage.hook(&self.payload(event, fields)) } else { Ok(String::new()) }
    }

    /// `other_hooks` is what the person's own hooks do after ours has seen the call's end.
    fn finish_then(
        &mut self,
        call: Call,
        response: Value,
        text: &str,
        other_hooks: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<String> {
        self.fire("PostToolUse", merged(call.ended(), json!({"tool_response": response})))?;
        other_hooks()?;
        self.transcript.result(&call, text, Some(response))?;
        self.end_batch(call, text)
    }

    pub fn fail(&mut self, call: Call, error: &str) -> io::Result<String> {
        self.transcript.result(&call, error, None)?;
        self.end_batch(call, error)
    }

    fn end_batch(&mut self, call: Call, text: &str) -> io::Result<String> {
        let calls = [merged(call.fields(), json!({"tool_response": text}))];
        self.fire("PostToolBatch", json!({"tool_calls": calls}))?;
        Ok(call.id)
    }
}

impl Call {
    fn fields(&self) -> Value {
        json!({"tool_name": self.tool, "tool_input": self.input, "tool_use_id": self.id})
    }

    fn ended(&self) -> Value {
        let duration = self.duration.unwrap_or_else(|| self.began.elapsed());
        merged(self.fields(), json!({"duration_ms": duration.as_millis() as u64}))
    }
}

fn new_uuid() -> String {
    uuid::Uuid::new_v4().to_string()
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}{:.16}", uuid::Uuid::new_v4().simple().to_string())
}
