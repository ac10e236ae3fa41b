//! What each line of a rollout says, given the lines before it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use turnback_engine::timeline::{Entry, Limits, Outcome, Tokens};

use super::calls::{self, Calls};
use super::line::{self, Kind};
use super::tools::text_of;
use crate::json::{self, text};
use crate::{failure, think};

/// Codex puts a paragraph for the model before the summary.
const SUMMARY_OPENING: &str = "Another language model started to solve this problem";

/// Stored in the cursor, so fields may only be added.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    pub cwd: Option<PathBuf>,
    model: String,
    window: Option<u64>,
    turn: Option<Turn>,
    calls: Calls,
    /// Requests have records of their own, so the counts that repeat them are not needed.
    has_usage_records: bool,
    /// The thread's tokens so far, which tell a repeated count from a new one.
    total: u64,
    context: Option<u64>,
    compaction: Option<Compaction>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Turn {
    /// Until its first prompt takes it. Later ones are typed while the turn runs.
    id: Option<String>,
    /// It was not started just to compact.
    is_work: bool,
}

/// Its figures come in the lines after it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Compaction {
    automatic: bool,
    tokens_before: Option<u64>,
    tokens_after: Option<u64>,
    summary: String,
}

/// Where a line is.
pub struct Place<'a> {
    pub rollout: &'a Path,
    pub offset: u64,
    pub key: &'a str,
}

impl Thread {
    pub fn read(&mut self, line: &Value, kind: Kind, place: &Place) -> Vec<Entry> {
        let payload = &line["payload"];
        match kind {
            Kind::Meta | Kind::TurnContext => {
                self.cwd = text(payload, "cwd").map(PathBuf::from).or(self.cwd.take());
                if let Some(model) = text(payload, "model") {
                    self.model = model.into();
                    self.note_work();
                }
                Vec::new()
            }
            Kind::TurnStarted => {
                let id = text(payload, "turn_id").map(String::from);
                self.turn = Some(Turn { id, is_work: payload["turn_attribution"].is_object() });
                let planning =
                    (payload["collaboration_mode_kind"] == "plan").then_some(Entry::Planning);
                self.limits(payload).into_iter().chain(planning).collect()
            }
            Kind::TurnEnded => self.end_turn(payload),
            Kind::ShownPrompt => vec![self.prompt(line)],
            Kind::UserInput if let Some(entries) = typed_command(payload, place.key) => {
                // Its turn says nothing of how the last run has ended.
                self.turn.iter_mut().filter(|it| it.id.is_some()).for_each(|it| it.is_work = false);
                entries
            }
            Kind::Reply if !is_summary(line) => self.reply(payload),
            Kind::Reasoning => thought(payload).map(Entry::Reasoning).into_iter().collect(),
            Kind::Call => self.calls.request(line, place.offset),
            Kind::Output => self.calls.output(line, place.rollout),
            Kind::HostedCall => calls::hosted(line, place.key),
            Kind::ShownCommand | Kind::ShownPatch | Kind::ShownMcpCall | Kind::ShownSubagent => {
                self.calls.shown(line, kind)
            }
            Kind::Usage => {
                self.has_usage_records = true;
                let response = text(payload, "response_id").unwrap_or(place.key);
                vec![self.usage(response, text(payload, "model"), &payload["usage"])]
            }
            Kind::TokenCount => self.count(&payload["info"], place.key),
            Kind::Compacted => {
                self.begin_compaction(payload["message"].as_str().unwrap_or_default());
                Vec::new()
            }
            Kind::ShownCompaction => self.end_compaction(duration(payload)),
            _ => Vec::new(),
        }
    }

    fn note_work(&mut self) {
        self.turn.iter_mut().for_each(|turn| turn.is_work = true);
    }

    fn prompt(&mut self, line: &Value) -> Entry {
        self.note_work();
        self.calls = Calls::of_run_at(json::time(line).map_or(0, Timestamp::as_millisecond));
        let shown = line::subject(line);
        let text = text_of(shown.get("message").unwrap_or(shown));
        Entry::Prompt { id: self.turn.as_mut().and_then(|turn| turn.id.take()), text }
    }

    /// Old rollouts mark no turns. There, a call that follows takes the outcome back.
    fn reply(&self, reply: &Value) -> Vec<Entry> {
        let mut entries = think::entries(&text_of(reply));
        entries.extend(self.turn.is_none().then_some(Entry::Outcome(Outcome::COMPLETED)));
        entries
    }

    /// No hook reports a turn that fails.
    fn end_turn(&mut self, end: &Value) -> Vec<Entry> {
        let only_compacts = self.turn.take().is_some_and(|turn| !turn.is_work);
        let is_aborted = end["type"] == "turn_aborted";
        match text(&end["error"], "message") {
            Some(message) if only_compacts => {
                vec![Entry::CompactionFailed(failure::readable(message)), Entry::Over]
            }
            Some(message) => vec![Entry::Outcome(failure::outcome(message)), Entry::Over],
            None if only_compacts => Vec::from_iter(is_aborted.then_some(Entry::Over)),
            None if is_aborted => vec![Entry::Interrupted],
            None => vec![Entry::Outcome(Outcome::COMPLETED)],
        }
    }

    fn limits(&mut self, report: &Value) -> Vec<Entry> {
        let window = report["model_context_window"].as_u64();
        if window.is_none() || std::mem::replace(&mut self.window, window) == window {
            return Vec::new();
        }
        vec![Entry::Limits(Limits { window, compacts_at: None })]
    }

    fn count(&mut self, info: &Value, key: &str) -> Vec<Entry> {
        let mut entries = self.limits(info);
        let last = &info["last_token_usage"];
        let Some(total) = info["total_token_usage"]["total_tokens"].as_u64() else {
            return entries;
        };
        let is_new = std::mem::replace(&mut self.total, total) != total;
        if last["input_tokens"] == 0 {
            // Not a request, but Codex's estimate of a context that it has rewritten.
            self.context = last["total_tokens"].as_u64();
            self.compaction.iter_mut().for_each(|it| it.tokens_after = self.context);
        } else if is_new && !self.has_usage_records {
            entries.push(self.usage(key, None, last));
        }
        entries
    }

    fn usage(&mut self, message: &str, model: Option<&str>, usage: &Value) -> Entry {
        let count = |key: &str| usage[key].as_u64().unwrap_or(0);
        let (input, output) = (count("input_tokens"), count("output_tokens"));
        let cached = count("cached_input_tokens").min(input);
        self.context = Some(input.saturating_add(output));
        Entry::Usage {
            message: message.into(),
            model: model.unwrap_or(&self.model).into(),
            tokens: Tokens { input: input - cached, cached, output },
        }
    }

    /// A summary that the provider wrote is encrypted, and leaves `message` empty.
    fn begin_compaction(&mut self, message: &str) {
        let after_opening =
            message.strip_prefix(SUMMARY_OPENING).and_then(|it| it.split_once('\n'));
        self.compaction = Some(Compaction {
            automatic: self.turn.as_ref().is_some_and(|turn| turn.is_work),
            tokens_before: self.context.take(),
            tokens_after: None,
            summary: after_opening.map_or(message, |(_, summary)| summary).trim().into(),
        });
    }

    pub fn is_compacting(&self) -> bool {
        self.compaction.is_some()
    }

    pub fn end_compaction(&mut self, duration: Option<Duration>) -> Vec<Entry> {
        let Some(compaction) = self.compaction.take() else { return Vec::new() };
        let Compaction { automatic, tokens_before, tokens_after, summary } = compaction;
        let mut entries =
            vec![Entry::Compaction { automatic, tokens_before, tokens_after, duration }];
        entries.extend((!summary.is_empty()).then_some(Entry::Summary(summary)));
        entries
    }
}

/// Whether a reply is the model's answer to a request for a compaction.
pub fn is_summary(line: &Value) -> bool {
    line["metadata"]["compaction_output"] == true
}

/// The readable part of reasoning, which often has none.
pub fn thought(reasoning: &Value) -> Option<String> {
    let texts = ["summary", "content"].map(|key| text_of(&reasoning[key]));
    texts.into_iter().find(|text| !text.trim().is_empty())
}

fn duration(event: &Value) -> Option<Duration> {
    let [start, end] = ["started_at_ms", "completed_at_ms"].map(|key| event[key].as_u64());
    end?.checked_sub(start?).map(Duration::from_millis)
}

/// One that the person has typed after `!`.
fn typed_command(message: &Value, id: &str) -> Option<Vec<Entry>> {
    let said = text_of(message);
    let rest = said.strip_prefix("<user_shell_command>\n<command>\n")?;
    let (command, result) = rest.split_once("\n</command>\n<result>\n")?;
    let (figures, output) = result.rsplit_once("\n</result>")?.0.split_once("Output:\n")?;
    Some(Entry::typed(id, command, output.into(), !figures.starts_with("Exit code: 0\n")))
}
