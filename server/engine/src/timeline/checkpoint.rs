//! A point in a run that a person can go back to.

use std::path::Path;

use rusqlite::params;
use serde::{Deserialize, Serialize};
use turnback_protocol::{Compaction, Form};

use super::check::Tests;
use super::{
    Call, CallEvent, CallResult, CallState, CallStatus, CheckpointId, CheckpointKind, Decision,
    Effect, Footprint, GitChange, GitWork, NativeId, Position, RunId, Session, SessionId, Thread,
    ThreadId, Uncaptured, headline,
};
use crate::error::Result;
use crate::shell::Line;
use crate::store::spelling::{self, Spelled};
use crate::store::{ByName, Json, Moment, ObjectId, Spelt, Store, select_from};
use crate::workspace::{LaneId, LanePath, is_followed_in_git};

#[derive(Debug, Clone, Default)]
pub struct Checkpoint {
    pub id: CheckpointId,
    /// The id that people see.
    pub name: String,
    pub session: SessionId,
    pub run: RunId,
    pub lane: LaneId,
    /// `None` for what the person or Turnback did, which is not part of the conversation.
    pub thread: Option<ThreadId>,
    pub by_subagent: bool,
    pub container: Option<CheckpointId>,
    pub kind: CheckpointKind,
    pub native_id: Option<String>,
    /// Its first record in the transcript, once that has been read.
    pub record: Option<i64>,
    pub before: Moment,
    pub after: Moment,
    /// A snapshot was taken for it, and for a call, before the call ran.
    pub has_snapshot: bool,
    pub summary: String,
    pub input: Option<ObjectId>,
    pub output: Option<ObjectId>,
    pub call: Option<CallDetails>,
    pub operation: Option<Operation>,
    pub compaction: Option<Compaction>,
    /// How full the context was just after it, as the agent reported.
    pub context_tokens: Option<u64>,
}

/// What only a call has. Stored as JSON.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CallDetails {
    pub tool: String,
    #[serde(rename = "status")]
    pub state: CallState,
    pub effect: Effect,
    /// What a file tool names, with and without symlinks resolved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<LanePath>,
    /// The first of the calls that ran together with this one while files changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<CheckpointId>,
    /// The transcript has its result.
    #[serde(default, rename = "answered")]
    pub result_was_read: bool,
    /// Why its changes are not all known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
    /// When it began to wait for the person's permission.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<Moment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<Tests>,
    #[serde(default, skip_serializing_if = "GitWork::is_empty")]
    pub git: GitWork,
    /// What its command may write. With none, anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub footprint: Option<Footprint>,
    /// The last time that it may have changed a file after it had answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lingered: Option<Moment>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncaptured: Vec<Uncaptured>,
}

impl CallDetails {
    pub fn was_asked(&self) -> bool {
        self.asked.is_some() || self.decision.as_ref().is_some_and(|it| it.asked)
    }

    /// `None` if the agent has not said, and it does not show.
    pub fn is_allowed(&self) -> Option<bool> {
        self.decision.as_ref().map(|it| it.allowed).or(match CallStatus::from(self.state) {
            CallStatus::Denied => Some(false),
            CallStatus::Done | CallStatus::Failed | CallStatus::Running => {
                self.was_asked().then_some(true)
            }
            _ => None,
        })
    }
}

/// What a checkpoint outside the conversation did to the session's head.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Operation {
    /// `None` for a mark.
    #[serde(default, with = "spelling")]
    pub form: Option<Form>,
    pub head_before: Option<Position>,
    pub head_after: Option<Position>,
    /// For a landing: the source, and the moment of its snapshot.
    #[serde(default)]
    pub landed: Option<(LaneId, Moment)>,
    /// For a landing: some files conflicted, or were left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_left_some: bool,
    /// For a whole rollback that has left nothing to decide: the moment that it went back to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settled_since: Option<Moment>,
    /// A redo has reversed it.
    pub undone: bool,
    /// What it has done to repositories, in that order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub git: Vec<GitChange>,
}

impl Operation {
    /// One that leaves the head where it is.
    pub fn at(head: Option<Position>) -> Self {
        Self {
            form: None,
            head_before: head,
            head_after: head,
            landed: None,
            has_left_some: false,
            settled_since: None,
            undone: false,
            git: Vec::new(),
        }
    }
}

impl Checkpoint {
    /// The text of the mark that going back makes by itself.
    pub const BEFORE_GOING_BACK: &str = "Files before going back";

    /// A call that is under way, and that by its tool or its command asks Turnback to go back.
    pub fn asks_to_go_back(&self, store: &Store) -> Result<bool> {
        let Some(call) = self.call.as_ref().filter(|call| call.state.is_under_way()) else {
            return Ok(false);
        };
        let input = self.input_text(store)?.unwrap_or_default();
        let command = input.split_once("turnback").map_or("", |(_, rest)| rest);
        let goes_back = ["rollback", "revert", "redo"].iter().any(|word| command.contains(word));
        Ok(call.tool.ends_with("revert") || (call.effect == Effect::Unknown && goes_back))
    }

    /// A call that may write, and that its agent still waits for.
    pub fn is_writing_now(&self) -> bool {
        self.is(|state| state.is_under_way() && !state.is_in_background())
            && self.effect().is_some_and(Effect::may_write)
    }

    /// Not yet stored: fill it in, then call [`Checkpoint::insert`].
    pub fn new(
        session: &Session,
        run: RunId,
        kind: CheckpointKind,
        text: &str,
        at: Moment,
    ) -> Self {
        let (session, lane, summary) = (session.id, session.lane, headline(text));
        Self { session, run, lane, kind, before: at, after: at, summary, ..Self::default() }
    }

    pub fn in_thread(self, thread: &Thread) -> Self {
        let by_subagent = !thread.is_main();
        Self { thread: Some(thread.id), by_subagent, container: thread.container, ..self }
    }

    /// Stores the call's input, unless it has one. `line` is [`Call::line`], which the caller may need too.
    pub fn for_call(
        self,
        store: &Store,
        call: &Call,
        line: Option<&Line>,
        root: &Path,
        paths: Vec<LanePath>,
    ) -> Result<Self> {
        let inside = paths.first().filter(|path| !path.is_outside() && !path.is_root());
        // Only its first words are shown, and a command may have megabytes.
        let start = &call.subject[..call.subject.floor_char_boundary(64 << 10)];
        let shortened = || start.replace(&root.join("").to_string_lossy()[..], "");
        let subject = inside.map_or_else(shortened, LanePath::to_string);
        let in_git = paths.iter().find(|path| path.is_in_git() && !is_followed_in_git(path));
        let details = CallDetails {
            tool: headline(&call.tool),
            effect: call.effect.clone(),
            gap: in_git.map(|path| format!("{path} is git's own data, which is left alone")),
            paths,
            tests: line.and_then(|line| Tests::run_by(line, root)),
            ..CallDetails::default()
        };
        Ok(Self {
            native_id: (!call.id.is_empty()).then(|| call.id.clone()),
            summary: headline(&subject),
            input: Some(
                self.input.map_or_else(|| store.put(call.input.to_string().as_bytes()), Ok)?,
            ),
            call: Some(details),
            ..self
        })
    }

    /// One line: for a call, its tool and what it acts on.
    pub fn label(&self) -> String {
        let tool = self.call.as_ref().map_or("", |call| &call.tool);
        let tool = if self.is_typed() { "You ran" } else { tool };
        format!("{tool} {}", self.summary).trim().to_owned()
    }

    /// Whether it is a command that the person typed after `!`.
    pub fn is_typed(&self) -> bool {
        self.call.as_ref().is_some_and(|call| call.tool == Call::TYPED)
    }

    /// A call's input, or null if it cannot be read.
    pub fn arguments(&self, store: &Store) -> serde_json::Value {
        let input = self.input.and_then(|id| store.get(id).ok());
        input.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
    }

    /// A call's arguments, as JSON. `None` for any other checkpoint.
    pub fn input_text(&self, store: &Store) -> Result<Option<String>> {
        self.call.as_ref().and(self.input).map(|id| store.get_text(id)).transpose()
    }

    pub fn output_text(&self, store: &Store) -> Result<Option<String>> {
        self.output.map(|id| store.get_text(id)).transpose()
    }

    /// Its output, or nothing if that cannot be read.
    pub fn said(&self, store: &Store) -> String {
        self.output.and_then(|id| store.get_text(id).ok()).unwrap_or_default()
    }

    /// `None` unless it is a call.
    pub fn state(&self) -> Option<CallState> {
        self.call.as_ref().map(|call| call.state)
    }

    /// Whether it is a call whose state passes the test.
    pub fn is(&self, test: fn(CallState) -> bool) -> bool {
        self.state().is_some_and(test)
    }

    /// The one way in which a call's state changes.
    pub fn advance(&mut self, event: CallEvent) {
        if let Some(call) = &mut self.call {
            call.state = call.state.after(event);
        }
    }

    pub fn status(&self) -> Option<CallStatus> {
        self.state().map(CallStatus::from)
    }

    /// That of a call or of a compaction.
    pub fn progress(&self) -> Option<CallStatus> {
        self.status().or(self.compaction.as_ref().map(|compaction| compaction.status))
    }

    pub fn effect(&self) -> Option<&Effect> {
        self.call.as_ref().map(|call| &call.effect)
    }

    /// Whether it is a command, or a tool that nobody knows.
    pub fn may_write_anywhere(&self) -> bool {
        self.effect() == Some(&Effect::Unknown)
    }

    pub fn is_running_command(&self) -> bool {
        self.may_write_anywhere() && self.is(CallState::is_running)
    }

    /// What a file tool names.
    pub fn named_paths(&self) -> impl Iterator<Item = LanePath> {
        self.call.iter().flat_map(|call| call.paths.clone())
    }

    /// What it has done to repositories, oldest first.
    pub fn git_changes(&self) -> impl Iterator<Item = &GitChange> {
        let all = self.call.iter().flat_map(|call| &call.git.changes);
        let all = all.chain(self.operation.iter().flat_map(|operation| &operation.git));
        all.filter(|change| change.unclaimed.is_none())
    }

    /// The person made it by hand.
    pub fn is_named(&self) -> bool {
        self.kind == CheckpointKind::Mark && self.summary != Self::BEFORE_GOING_BACK
    }

    pub fn is_unfinished(&self) -> bool {
        matches!(self.status(), Some(CallStatus::Running | CallStatus::Waiting))
    }

    /// Whether the session's own model saw it.
    pub fn is_conversation(&self) -> bool {
        self.thread.is_some() && !self.by_subagent && self.container.is_none()
    }

    /// Nests the subagent that this call of `thread` has started, if its result names one.
    pub fn nest_subagent(&self, store: &Store, thread: &Thread, result: &CallResult) -> Result<()> {
        let started = result.subagent.as_deref().filter(|&subagent| subagent != thread.subagent);
        let Some(started) = started else { return Ok(()) };
        Thread::find_or_add(store, thread.native, Some(started))?.nest_in(store, self.id, self.run)
    }

    /// Stores a prompt, a reply or the like with its whole text.
    pub fn insert_text(self, store: &Store, text: &str) -> Result<Self> {
        Self { output: Some(store.put(text.as_bytes())?), ..self }.insert(store)
    }

    /// Keeps a call's output, and what that says of its tests. `stored` is its id, if it is stored already.
    pub fn keep_result(
        &mut self,
        store: &Store,
        result: &CallResult,
        stored: Option<ObjectId>,
    ) -> Result<()> {
        self.call.iter_mut().flat_map(|call| &mut call.tests).for_each(|tests| tests.read(result));
        self.output = Some(stored.map_or_else(|| store.put(result.output.as_bytes()), Ok)?);
        Ok(())
    }

    pub fn insert(mut self, store: &Store) -> Result<Self> {
        self.name = store.new_name("checkpoints")?;
        self.id = CheckpointId(store.insert(
            "INSERT INTO checkpoints (name, session, run, lane, thread, container, kind, native_id, record,
                                      before, after, live, summary, input, output, open, call, operation, compaction, context_tokens)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                self.name, self.session, self.run, self.lane, self.thread, self.container,
                ByName(self.kind), self.native_id, self.record, self.before, self.after, self.has_snapshot,
                self.summary, self.input, self.output, self.is(CallState::is_open), Json(&self.call), Json(&self.operation), Json(self.compaction.spell()), self.context_tokens],
        )?);
        Session::touch(store, self.session, self.after)?;
        Ok(self)
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        store.execute(
            "UPDATE checkpoints SET (container, lane, record, before, after, live, output, open, call, operation, compaction)
                 = (coalesce(?, container), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
            params![self.container, self.lane, self.record, self.before, self.after, self.has_snapshot, self.output, self.is(CallState::is_open),
                Json(&self.call), Json(&self.operation), Json(self.compaction.spell()), self.id
            ],
        )?;
        Session::touch(store, self.session, self.after)
    }

    pub fn get(store: &Store, id: CheckpointId) -> Result<Self> {
        Ok(Self::with_id(store, id)?.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn with_id(store: &Store, id: CheckpointId) -> Result<Option<Self>> {
        Ok(Self::select(store, "id = ?", [id])?.pop())
    }

    /// A native session's newest prompt or call that has this id of the agent's.
    pub fn find(
        store: &Store,
        native: NativeId,
        kind: CheckpointKind,
        id: &str,
    ) -> Result<Option<Self>> {
        let condition =
            "native_id = ? AND kind = ? AND thread IN (SELECT id FROM threads WHERE native = ?)
             ORDER BY id DESC LIMIT 1";
        Ok(Self::select(store, condition, params![id, ByName(kind), native])?.pop())
    }

    /// The text of a run's prompt.
    pub fn prompt_of(store: &Store, run: RunId) -> Result<Option<String>> {
        let prompt =
            Self::select(store, "run = ? AND container IS NULL AND kind = 'prompt'", [run])?.pop();
        prompt.and_then(|prompt| prompt.output).map(|text| store.get_text(text)).transpose()
    }

    /// Goes through all of them, without holding them all in memory.
    pub fn each(store: &Store, mut visit: impl FnMut(Self) -> Result<()>) -> Result<()> {
        let mut last = CheckpointId(0);
        loop {
            let batch = Self::select(store, "id > ? ORDER BY id LIMIT 1000", [last])?;
            let Some(end) = batch.last() else { return Ok(()) };
            last = end.id;
            batch.into_iter().try_for_each(&mut visit)?;
        }
    }

    pub fn all_open(store: &Store) -> Result<Vec<Self>> {
        Self::select(store, "open ORDER BY id", [])
    }

    pub(crate) fn open_in_thread(store: &Store, thread: ThreadId) -> Result<Vec<Self>> {
        Self::select(store, "open AND thread = ? ORDER BY id", [thread])
    }

    select_from!("checkpoints":
        id, name, session, run, lane, thread, container, kind as ByName, native_id, record, before,
        after, has_snapshot = "live", summary, input, output, call as Json, operation as Json,
        by_subagent = "EXISTS (SELECT 1 FROM threads WHERE id = thread AND subagent != '')",
        compaction as Spelt, context_tokens;
        "open" => Self::with_state
    );

    fn with_state(mut self, open: bool) -> Self {
        if let Some(call) = &mut self.call {
            call.state = call.state.with_columns(open, self.output.is_some());
        }
        self
    }
}
