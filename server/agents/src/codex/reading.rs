//! Reads a rollout into agent-neutral records, after the rollouts that hold its earlier history.
//!
//! Codex spreads a prompt, a reply or a compaction over several lines, of which the last tells
//! what they are. They make one record, so that a cut never parts them, and are left unread until
//! they are complete. The result does not depend on where one batch ends and the next begins.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor};
use turnback_engine::error::Result;
use turnback_engine::timeline::{Entry, Record};

use super::entries::{self, Place, Thread};
use super::line::{self, Kind};
use super::transcripts::{self, Ancestry};
use crate::json::{self, text};
use crate::json_lines::JsonLines;

/// More lines than this are not one unit, whatever they look like.
const MAX_HELD_LINES: usize = 1000;

/// How many prompts can be taken back in place, and still be shown as a branch.
const MAX_PROMPTS_BACK: usize = 100;

const TYPES: &[&str] = &[
    "compacted",
    "event_msg",
    "inter_agent_communication",
    "inter_agent_communication_metadata",
    "response_item",
    "session_meta",
    "token_usage_record",
    "turn_context",
    "world_state",
];

pub fn read(rollout: &Path, cursor: &Cursor) -> Result<Batch> {
    // A thread whose turns are taken back goes on in a new file.
    let name = transcripts::name(rollout);
    let (state, cursor) = match State::deserialize(&cursor.state) {
        Ok(state) if state.rollout == name => (state, cursor),
        _ => (State { rollout: name.into(), ..State::default() }, &Cursor::default()),
    };
    let may_inherit = state.in_base || cursor.offset == 0;
    let ancestry = if may_inherit { transcripts::ancestry(rollout) } else { Ancestry::default() };
    let base = ancestry.bases.get(state.bases_read);
    let file = base.map_or(rollout, |(base, _)| base);
    let mut lines = JsonLines::open(file, cursor)?;
    if lines.cursor.offset != cursor.offset {
        return read(rollout, &Cursor::default());
    }
    let mut reader = Reader { file, state, held: Vec::new(), mark: None, batch: Batch::default() };
    let mut stopped_at = reader.read(&mut lines, base.map(|(_, end)| *end))?;
    let Reader { mut state, mut batch, .. } = reader;
    state.in_base = base.is_some() && batch.more;
    if base.is_some() && !batch.more {
        (state.bases_read, stopped_at, batch.more) =
            (state.bases_read + 1, Cursor::default(), true);
    }
    if let Some(id) = ancestry.missing.filter(|_| cursor.offset == 0 && stopped_at.offset > 0) {
        batch.problems.push(format!(
            "The history of {} begins in the rollout of thread {id}, which was not found",
            rollout.display()
        ));
    }
    Ok(Batch { cursor: Cursor { state: json!(state), ..stopped_at }, ..batch })
}

/// Stored in the cursor, so fields may only be added.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The name of the file that this is about.
    rollout: String,
    bases_read: usize,
    /// The cursor's offset is in the next of them.
    in_base: bool,
    /// A subagent's rollout has a copy of its parent's history before this ordinal.
    own_from: u64,
    keys: Keys,
    thread: Thread,
}

/// Most lines have no id, and a copy changes their times and ordinals. So a key is made of the
/// turn and of how many lines of that kind it has had.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Keys {
    scope: String,
    /// Turns have ids. Without them, a prompt's whole line stands in for one.
    has_turns: bool,
    counts: BTreeMap<String, u64>,
    /// Of the record that the next one follows.
    last: Option<String>,
    before_prompts: Vec<Option<String>>,
}

impl Keys {
    fn next(&mut self, line: &Value, kind: Kind, raw: &[u8]) -> String {
        let turn = text(&line["payload"], "turn_id").filter(|id| uuid::Uuid::try_parse(id).is_ok());
        if kind == Kind::TurnStarted {
            self.has_turns = turn.is_some();
        }
        let scope = match kind {
            Kind::TurnStarted => Some(turn.map_or(raw, str::as_bytes)),
            Kind::Meta => Some(raw),
            Kind::ShownPrompt if !self.has_turns => Some(raw),
            _ => None,
        };
        if let Some(scope) = scope {
            // Chained where nothing says that the line is the only one of its kind.
            let earlier = if turn.is_some() || kind == Kind::Meta { "" } else { &self.scope };
            let hash = blake3::Hasher::new().update(earlier.as_bytes()).update(scope).finalize();
            self.scope = hash.to_hex()[..24].into();
            self.counts.clear();
        }
        let count = self.counts.entry(format!("{kind:?}")).or_default();
        *count += 1;
        format!("codex:{}:{kind:?}:{count}", self.scope)
    }
}

/// What a line that says nothing yet is part of.
#[derive(Clone, Copy, PartialEq)]
enum Lead {
    Prompt,
    /// A reply, reasoning, a call or a compaction.
    Answer,
}

impl Lead {
    fn of(line: &Value, kind: Kind) -> Option<Self> {
        match kind {
            Kind::Meta | Kind::Settings | Kind::TurnStarted | Kind::UserInput => Some(Self::Prompt),
            Kind::ShownText | Kind::Compacted => Some(Self::Answer),
            Kind::Reply if entries::is_summary(line) => Some(Self::Answer),
            Kind::Reasoning if entries::thought(&line["payload"]).is_none() => Some(Self::Answer),
            _ => None,
        }
    }
}

/// How things stood before the first held line.
struct Mark {
    lead: Lead,
    cursor: Cursor,
    state: State,
    problems: usize,
}

struct Reader<'a> {
    file: &'a Path,
    state: State,
    /// Each line as a record of its own.
    held: Vec<(Kind, Record)>,
    mark: Option<Mark>,
    batch: Batch,
}

impl Reader<'_> {
    /// Returns the place after the last complete record.
    fn read(&mut self, lines: &mut JsonLines, end_ordinal: Option<u64>) -> Result<Cursor> {
        while let Some(line) = lines.next_line(&mut self.batch, self.mark.is_none())? {
            match line.value["ordinal"].as_u64() {
                Some(ordinal) if end_ordinal.is_some_and(|end| ordinal >= end) => break,
                Some(ordinal) if ordinal < self.state.own_from => {}
                _ => self.line(&line.value, line.raw, line.start),
            }
        }
        let Some(mark) = self.mark.take() else { return Ok(lines.cursor.clone()) };
        self.state = mark.state;
        self.batch.problems.truncate(mark.problems);
        Ok(mark.cursor)
    }

    fn line(&mut self, line: &Value, raw: Vec<u8>, before: Cursor) {
        let kind = Kind::of(line);
        self.batch.expect(text(line, "type").unwrap_or_default(), TYPES);
        let lead = Lead::of(line, kind);
        if self.breaks_off(line, kind, lead) {
            let compaction = self.state.thread.end_compaction(None);
            if let Some((_, last)) = self.held.last_mut() {
                last.entries.extend(compaction);
            }
            self.emit(self.held.len());
        }
        let offset = before.offset;
        if let (None, Some(lead)) = (&self.mark, lead) {
            let (state, problems) = (self.state.clone(), self.batch.problems.len());
            self.mark = Some(Mark { lead, cursor: before, state, problems });
        }
        if kind == Kind::Meta && offset == 0 {
            let own_from = line["payload"]["subagent_history_start_ordinal"].as_u64();
            self.state.own_from = own_from.unwrap_or(0);
        }
        let key = self.state.keys.next(line, kind, &raw);
        let entries =
            self.state.thread.read(line, kind, &Place { rollout: self.file, offset, key: &key });
        let says_more_than_figures = entries.iter().any(|entry| {
            !matches!(entry, Entry::Usage { .. } | Entry::Limits(_) | Entry::Planning)
        });
        let (key, time) = (Some(key), json::time(line));
        self.held.push((kind, Record { key, time, entries, raw, ..Record::default() }));
        match kind {
            Kind::ShownPrompt => self.emit_prompt(),
            Kind::RolledBack => self.take_back(line["payload"]["num_turns"].as_u64().unwrap_or(0)),
            _ if self.mark.is_none() || says_more_than_figures || kind == Kind::TurnEnded => {
                self.emit(self.held.len())
            }
            _ => {}
        }
    }

    /// Whether the held lines turn out not to lead to this one.
    fn breaks_off(&self, line: &Value, kind: Kind, lead: Option<Lead>) -> bool {
        use Kind::*;
        let is_typed = line::subject(line)["source"] == "user_shell";
        let leads_to = match kind {
            ShownPrompt => Some(Lead::Prompt),
            Reply | Reasoning | Call | HostedCall | Output => Some(Lead::Answer),
            _ if kind.shows_a_call() && !is_typed => Some(Lead::Answer),
            _ => lead,
        };
        match &self.mark {
            None => false,
            Some(_) if self.held.len() >= MAX_HELD_LINES => true,
            Some(_) if self.state.thread.is_compacting() => {
                !matches!(kind, WorldState | TurnContext | Settings | TokenCount | ShownCompaction)
            }
            Some(mark) => leads_to.is_some_and(|lead| lead != mark.lead),
        }
    }

    fn emit_prompt(&mut self) {
        if self.state.keys.last.is_none() && self.state.keys.before_prompts.is_empty() {
            // The instructions that open a thread are needed even if its first prompt is dropped.
            self.emit(self.held.iter().rposition(|it| it.0 == Kind::UserInput).unwrap_or(0));
            self.state.keys.last = None;
        }
        let Keys { last, before_prompts, .. } = &mut self.state.keys;
        if before_prompts.len() >= MAX_PROMPTS_BACK {
            before_prompts.remove(0);
        }
        before_prompts.push(last.clone());
        self.emit(self.held.len());
    }

    fn take_back(&mut self, prompts: u64) {
        self.emit(self.held.len());
        let Keys { last, before_prompts, .. } = &mut self.state.keys;
        let kept = before_prompts.len().saturating_sub(prompts as usize);
        if let Some(before) = before_prompts.drain(kept..).next() {
            *last = before;
        }
    }

    /// Makes a record of the first `count` held lines.
    fn emit(&mut self, count: usize) {
        self.mark = None;
        let mut lines = self.held.drain(..count).map(|(_, line)| line);
        let Some(mut record) = lines.next() else { return };
        for line in lines {
            (record.key, record.time) = (line.key, line.time);
            record.entries.extend(line.entries);
            record.raw.push(b'\n');
            record.raw.extend(line.raw);
        }
        // Figures belong to the run that the prompt begins.
        record.entries.sort_by_key(|entry| !matches!(entry, Entry::Prompt { .. }));
        let follows = std::mem::replace(&mut self.state.keys.last, record.key.clone());
        self.batch.records.push(Record { follows, cwd: self.state.thread.cwd.clone(), ..record });
    }
}
