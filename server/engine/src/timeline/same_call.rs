//! Tells which recorded call an event or a transcript means.
//!
//! An id is not enough. Some model servers count from `call_0` in every reply, and some agents'
//! hooks have no id at all. There the input and the order decide.

use rusqlite::params;

use super::{Call, CallState, Checkpoint, Native, NativeId, RunId};
use crate::error::Result;
use crate::store::Store;

const WITH_ID: &str =
    "native_id = ?1 AND kind = 'tool' AND (SELECT native FROM threads WHERE id = thread) = ?2";

const SINCE_RUN: &str =
    "run IN (SELECT id FROM runs WHERE native = ?1 AND id >= ?2) AND kind = 'tool'";

impl Checkpoint {
    /// The call whose start a hook reports, if it is known already.
    /// `is_held` says that the agent still waits for this hook, so the call cannot have run.
    pub(crate) fn started_as(
        store: &Store,
        native: &Native,
        call: &Call,
        is_held: bool,
    ) -> Result<Option<Self>> {
        let mut known = Self::candidates(store, native, call)?;
        if let Some(written) = known.iter().position(|it| it.state() == Some(CallState::Unwatched))
        {
            return Ok(Some(known.swap_remove(written)));
        }
        if call.id.is_empty() {
            return Ok(None);
        }
        let is_this = |known: &Self| match known.is_unfinished() {
            true => known.has_input(store, call),
            false => !is_held || (known.has_input(store, call) && !is_counted(&call.id)),
        };
        Ok(known.into_iter().rfind(is_this))
    }

    /// The call whose end a hook reports.
    pub(crate) fn ended_as(store: &Store, native: &Native, call: &Call) -> Result<Option<Self>> {
        let known = Self::candidates(store, native, call)?;
        let mut unfinished: Vec<_> = known.iter().filter(|it| it.is_unfinished()).collect();
        // Of equal calls, one that waits for permission is not the one that has run.
        unfinished.sort_by_key(|it| it.is(CallState::is_waiting));
        let same = unfinished.iter().find(|it| it.has_input(store, call));
        let found = same.or(unfinished.first()).copied().or(known.last()).cloned();
        if found.is_some() || !call.id.is_empty() {
            return Ok(found);
        }
        // Another hook may have changed the input since the call's start.
        let open = format!("open AND +native_id IS NULL AND {SINCE_RUN} ORDER BY id");
        let open = Self::select(store, &open, params![native.id, RunId::default()])?;
        Ok(open.into_iter().find(|it| it.is_unfinished() && it.is_of_tool(call)))
    }

    /// The call that a transcript shows in `run`, if it is known already. One that came from a
    /// hook without an id gets this one.
    pub(super) fn written_as(
        store: &Store,
        native: NativeId,
        run: Option<RunId>,
        call: &Call,
    ) -> Result<Option<Self>> {
        let unwritten = format!("{WITH_ID} AND record IS NULL ORDER BY id");
        let mut unwritten = Self::select(store, &unwritten, params![call.id, native])?;
        if !unwritten.is_empty() {
            let is_same = |known: &Self| known.has_input(store, call);
            let same = (unwritten.len() > 1).then(|| unwritten.iter().position(is_same));
            return Ok(Some(unwritten.swap_remove(same.flatten().unwrap_or(0))));
        }
        let latest = Self::latest_with_id(store, native, &call.id, 1)?.pop();
        let is_repeat = |known: &Self| {
            is_counted(&call.id)
                && (known.has_written_result()
                    || (known.is_of_tool(call) && !known.has_input(store, call)))
        };
        if let Some(latest) = latest.filter(|known| !is_repeat(known)) {
            return Ok(Some(latest));
        }
        let Some(run) = run else { return Ok(None) };
        Self::give_id(store, native, run, call)
    }

    /// The call that a result in a transcript answers.
    pub(super) fn answered_as(store: &Store, native: NativeId, id: &str) -> Result<Option<Self>> {
        let known =
            format!("{WITH_ID} AND record IS NOT NULL ORDER BY id DESC LIMIT {MAX_IN_ONE_REPLY}");
        let mut known = Self::select(store, &known, params![id, native])?;
        // Calls of one reply are answered in their order. An older one may never have been.
        let run = known.first().map(|newest| newest.run);
        let unanswered =
            known.iter().take_while(|it| !it.has_written_result() && Some(it.run) == run);
        match unanswered.count() {
            _ if known.is_empty() => Ok(Self::latest_with_id(store, native, id, 1)?.pop()),
            count => Ok(Some(known.swap_remove(count.saturating_sub(1)))),
        }
    }

    /// The calls whose hooks gave no id.
    pub(super) fn nameless_since(store: &Store, native: NativeId, run: RunId) -> Result<Vec<Self>> {
        let nameless = format!("+native_id IS NULL AND {SINCE_RUN} ORDER BY id");
        Self::select(store, &nameless, params![native, run])
    }

    fn give_id(store: &Store, native: NativeId, run: RunId, call: &Call) -> Result<Option<Self>> {
        let nameless = Self::nameless_since(store, native, run)?;
        let Some(known) = nameless.into_iter().find(|known| known.has_input(store, call)) else {
            return Ok(None);
        };
        let sql = "UPDATE checkpoints SET native_id = ? WHERE id = ?";
        store.execute(sql, params![call.id, known.id])?;
        Ok(Some(Self { native_id: Some(call.id.clone()), ..known }))
    }

    /// The recent calls that a hook may mean, oldest first.
    fn candidates(store: &Store, native: &Native, call: &Call) -> Result<Vec<Self>> {
        if !call.id.is_empty() {
            return Self::latest_with_id(store, native.id, &call.id, MAX_IN_ONE_REPLY);
        }
        let recent = format!(
            "id IN (SELECT id FROM checkpoints WHERE open) AND {SINCE_RUN}
             OR id IN (SELECT id FROM checkpoints WHERE run = ?3 AND kind = 'tool'
                       ORDER BY id DESC LIMIT {MAX_IN_ONE_REPLY}) ORDER BY id"
        );
        let mut recent =
            Self::select(store, &recent, params![native.id, RunId::default(), native.run])?;
        recent.retain(|known| known.has_input(store, call));
        Ok(recent)
    }

    /// Oldest first.
    fn latest_with_id(
        store: &Store,
        native: NativeId,
        id: &str,
        count: usize,
    ) -> Result<Vec<Self>> {
        let latest = format!("{WITH_ID} ORDER BY id DESC LIMIT {count}");
        let mut latest = Self::select(store, &latest, params![id, native])?;
        latest.reverse();
        Ok(latest)
    }

    fn is_of_tool(&self, call: &Call) -> bool {
        self.call.as_ref().is_some_and(|details| details.tool == super::headline(&call.tool))
    }

    /// The order of its members makes no difference.
    fn has_input(&self, store: &Store, call: &Call) -> bool {
        self.is_of_tool(call) && self.arguments(store) == call.input
    }

    fn has_written_result(&self) -> bool {
        self.call.as_ref().is_some_and(|details| details.result_was_read)
    }
}

const MAX_IN_ONE_REPLY: usize = 32;

/// Whether an id ends in a small number. Any other is random, and never comes again.
pub fn is_counted(id: &str) -> bool {
    let number = id.rsplit(|letter: char| !letter.is_ascii_alphanumeric()).next().unwrap_or(id);
    let name = number.trim_end_matches(|digit: char| digit.is_ascii_digit());
    name.len() < number.len() && number.len() <= 8
}
