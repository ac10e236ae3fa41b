//! The records that make up a conversation at some position, from Turnback's own copy.

use std::collections::HashSet;

use super::{Checkpoint, CheckpointId, CheckpointKind, Position, RunContents, path_to};
use crate::error::{Error, ErrorCode, Result};
use crate::store::{Store, decompress};

#[derive(Default)]
pub struct Transcript {
    pub records: Vec<Vec<u8>>,
    /// The agent's own ids of the calls in it.
    pub calls: HashSet<String>,
}

impl Transcript {
    pub fn at(store: &Store, position: Option<Position>) -> Result<Self> {
        let mut transcript = Self::default();
        for (run, cut) in path_to(store, position)? {
            let contents = RunContents::load(store, run)?;
            let ids = contents.up_to(cut);
            let kept: Vec<_> = contents
                .checkpoints
                .iter()
                .filter(|it| !it.by_subagent && ids.contains(&it.id))
                .collect();
            if contents.run.active && kept.last().is_some_and(|last| last.record.is_none()) {
                return Err(Error::new(
                    ErrorCode::NotRecorded,
                    "The agent has not yet written this step to its transcript",
                    "Try again in a moment, or choose an earlier checkpoint.",
                ));
            }
            transcript.add(store, &contents, &kept, cut.through.and_then(|id| contents.get(id)))?;
        }
        if position.is_some() && transcript.records.is_empty() {
            return Err(Error::new(
                ErrorCode::NotRecorded,
                "No transcript of this conversation was recorded",
                "Its files can still be rolled back. To continue it, the agent must keep transcripts.",
            ));
        }
        Ok(transcript)
    }

    fn add(
        &mut self,
        store: &Store,
        contents: &RunContents,
        kept: &[&Checkpoint],
        cut: Option<&Checkpoint>,
    ) -> Result<()> {
        let ids: HashSet<_> = kept.iter().map(|checkpoint| checkpoint.id).collect();
        let calls = kept.iter().filter(|checkpoint| checkpoint.call.is_some());
        self.calls.extend(calls.filter_map(|call| call.native_id.clone()));
        // Context that follows a prompt or a result goes with it. What follows a reply comes later.
        let reply =
            cut.filter(|cut| matches!(cut.kind, CheckpointKind::Reply | CheckpointKind::Reasoning));
        let records = store.rows(
            "SELECT id, checkpoint, data FROM records WHERE run = ? ORDER BY id",
            [contents.run.id],
            |row| {
                let (id, checkpoint): (i64, Option<CheckpointId>) = (row.get(0)?, row.get(1)?);
                let later = reply
                    .is_some_and(|reply| Some(reply.id) == checkpoint && reply.record < Some(id));
                let wanted =
                    !later && checkpoint.is_some_and(|checkpoint| ids.contains(&checkpoint));
                wanted.then(|| row.get::<_, Vec<u8>>(2)).transpose()
            },
        )?;
        for data in records.into_iter().flatten() {
            self.records.push(decompress(&data)?);
        }
        Ok(())
    }
}
