//! The conversation at some position, and its records from Turnback's own copy.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::{
    Checkpoint, CheckpointId, CheckpointKind, ContextEdit, FORGOTTEN, Position, RunContents,
    Session, StoredRecord, path_to,
};
use crate::error::{Error, ErrorCode, Result};
use crate::store::Store;

pub struct Conversation {
    pub edit: ContextEdit,
    /// The runs that the edit's seed does not stand in for, each cut where the conversation leaves it.
    pub parts: Vec<Part>,
}

pub struct Part {
    /// Its checkpoints are those up to the cut, dropped ones too.
    pub contents: RunContents,
    cut: Position,
}

#[derive(Default)]
pub struct Transcript {
    pub records: Vec<Vec<u8>>,
    /// How many records come before the first that is left out.
    pub intact: Option<usize>,
    /// The agent's own ids of the calls in it.
    pub calls: HashSet<String>,
}

impl Conversation {
    pub fn at(store: &Store, position: Option<Position>) -> Result<Self> {
        let mut path = path_to(store, position)?;
        let newest = path.iter().rev().find_map(|(_, cut)| cut.edit);
        let edit = newest.map(|id| ContextEdit::get(store, id)).transpose()?.unwrap_or_default();
        let last_seeded = edit.seed.as_ref().map(|seed| seed.through);
        let seeded = path.iter().position(|(run, _)| Some(run.id) == last_seeded);
        let parts = path.drain(seeded.map_or(0, |last| last + 1)..).map(|(run, cut)| {
            let mut contents = RunContents::load(store, run)?;
            let ids = contents.up_to(cut);
            contents.checkpoints.retain(|checkpoint| ids.contains(&checkpoint.id));
            Ok(Part { contents, cut })
        });
        Ok(Self { parts: parts.collect::<Result<_>>()?, edit })
    }

    /// What can be kept or dropped.
    pub fn items(&self) -> impl DoubleEndedIterator<Item = &Checkpoint> {
        self.parts.iter().flat_map(|part| part.contents.conversation())
    }

    pub fn keeps(&self, checkpoint: &Checkpoint) -> bool {
        !self.edit.dropped.contains(&checkpoint.id)
    }

    pub fn kept(&self) -> impl DoubleEndedIterator<Item = &Checkpoint> {
        self.items().filter(|item| self.keeps(item))
    }

    /// What the model reads: the kept items from the last compaction on.
    pub fn visible(&self) -> Vec<&Checkpoint> {
        let mut kept: Vec<_> = self.kept().collect();
        let compaction = kept.iter().rposition(|item| item.kind == CheckpointKind::Compaction);
        kept.split_off(compaction.unwrap_or(0))
    }

    /// The same for another model, to which a compaction says nothing if its summary is encrypted or missing.
    pub fn readable(&self, store: &Store) -> Result<Vec<&Checkpoint>> {
        let mut readable = Vec::new();
        for item in self.kept() {
            if item.kind == CheckpointKind::Compaction {
                if item.output_text(store)?.is_none_or(|summary| summary.trim().is_empty()) {
                    continue;
                }
                readable.clear();
            }
            readable.push(item);
        }
        Ok(readable)
    }

    /// Whether all of it is in one agent's own records.
    pub fn is_all_by(&self, store: &Store, agent: &str) -> Result<bool> {
        let sessions: HashSet<_> = self.items().map(|item| item.session).collect();
        let mut agents = Vec::from_iter(self.edit.seed.as_ref().map(|seed| seed.agent.clone()));
        for session in sessions {
            agents.push(Session::get(store, session)?.agent);
        }
        Ok(agents.iter().all(|theirs| theirs == agent))
    }

    /// An agent at work writes its transcript a moment after it reports a step.
    pub fn require_written(&self) -> Result<()> {
        let active = self.parts.iter().filter(|part| part.contents.run.active);
        let is_missing = |item: &Checkpoint| {
            item.record.is_none()
                || (item.output.is_some()
                    && item.call.as_ref().is_some_and(|call| !call.result_was_read))
        };
        if !active.filter_map(|part| part.contents.conversation().next_back()).any(is_missing) {
            return Ok(());
        }
        Err(Error::new(
            ErrorCode::NotYetWritten,
            "The agent has not yet written this step to its transcript",
            "Try again in a moment, or choose an earlier checkpoint.",
        ))
    }

    pub fn transcript(&self, store: &Store) -> Result<Transcript> {
        let mut transcript = Transcript::default();
        for record in self.edit.seed.iter().flat_map(|seed| &seed.records) {
            transcript.records.push(store.get(*record)?);
        }
        for part in &self.parts {
            self.add_records(store, part, &mut transcript)?;
        }
        if transcript.records.is_empty() && self.items().next().is_some() {
            return Err(Error::new(
                ErrorCode::NotRecorded,
                "No transcript of this conversation was recorded",
                "Its files can still be rolled back, and `turnback continue --summary` starts from a brief.",
            ));
        }
        Ok(transcript)
    }

    fn add_records(&self, store: &Store, part: &Part, transcript: &mut Transcript) -> Result<()> {
        let Part { contents, cut } = part;
        let own = || contents.checkpoints.iter().filter(|checkpoint| !checkpoint.by_subagent);
        let reached: HashSet<_> = own().map(|checkpoint| checkpoint.id).collect();
        let kept = contents.with_nested(
            contents.conversation().filter(|item| self.keeps(item)).map(|item| item.id).collect(),
        );
        let calls =
            own().filter(|checkpoint| checkpoint.call.is_some() && kept.contains(&checkpoint.id));
        transcript.calls.extend(calls.filter_map(|call| call.native_id.clone()));
        // Context that follows a prompt or a result goes with it. What follows a reply comes later.
        let reply = cut.through.and_then(|id| contents.get(id));
        let reply = reply
            .filter(|last| matches!(last.kind, CheckpointKind::Reply | CheckpointKind::Reasoning));
        // What precedes the first prompt is the session's header.
        let header_end =
            own().next().and_then(|first| first.record).filter(|_| transcript.records.is_empty());
        let sql = "SELECT id, checkpoint FROM records WHERE run = ? ORDER BY id";
        let records: Vec<(i64, CheckpointId)> =
            store.rows(sql, [contents.run.id], |row| row.try_into())?;
        for (id, checkpoint) in records {
            let is_later = reply.is_some_and(|it| it.id == checkpoint && it.record < Some(id));
            if is_later || !reached.contains(&checkpoint) {
                continue;
            }
            let is_kept = kept.contains(&checkpoint) || Some(id) < header_end;
            let is_restored = self.edit.restored.contains(&checkpoint);
            let record = is_kept.then(|| StoredRecord::get(store, id)?.raw(store)).transpose()?;
            if is_restored || record.as_ref().is_none_or(|record| record.contains_str(FORGOTTEN)) {
                transcript.intact.get_or_insert(transcript.records.len());
            }
            transcript.records.extend(record);
        }
        Ok(())
    }
}
