//! Prompts: which run each begins, and where that run attaches.

use rusqlite::params;

use super::{Ingest, KnownRecord};
use crate::error::Result;
use crate::timeline::{
    Base, Checkpoint, CheckpointId, CheckpointKind, Position, Record, Run, Session, headline,
};

impl Ingest<'_> {
    pub(super) fn prompt(
        &mut self,
        record: &Record,
        id: i64,
        prompt: Option<&str>,
        text: &str,
    ) -> Result<CheckpointId> {
        let parent = self.parent(record, id)?;
        let mut checkpoint = match self.reported_prompt(prompt, text)? {
            Some(reported) => reported,
            None => self.begin_run(record, prompt, text)?,
        };
        self.join(&mut checkpoint, id)?;
        let mut run = Run::get(self.store, checkpoint.run)?;
        if let Some(parent) =
            parent.filter(|parent| parent.is_none_or(|parent| parent.run != run.id))
        {
            run.parent = parent;
            self.inherit(&mut run)?;
            run.save(self.store)?;
        }
        Ok(checkpoint.id)
    }

    fn begin_run(&mut self, record: &Record, id: Option<&str>, text: &str) -> Result<Checkpoint> {
        let earlier = self.run_to_take_over(record)?;
        let moment = match &earlier {
            Some(earlier) => self.moment_of_delivery(earlier)?,
            None => self.thread.moment,
        };
        let run = Run::begin(self.store, self.native, text, moment)?;
        let prompt = Checkpoint::new(self.session, run.id, CheckpointKind::Prompt, text, moment);
        let (native_id, has_snapshot) = (id.map(str::to_owned), earlier.is_some());
        let prompt = Checkpoint { native_id, has_snapshot, ..prompt.in_thread(self.thread) };
        let prompt = prompt.insert_text(self.store, text)?;
        if let Some(earlier) = earlier {
            self.take_over(earlier, &prompt, record)?;
        }
        Ok(prompt)
    }

    /// The prompt that a hook reported, by id, or by its text if either side has no id.
    fn reported_prompt(&self, id: Option<&str>, text: &str) -> Result<Option<Checkpoint>> {
        let mut waiting = Checkpoint::select(
            self.store,
            "run IN (SELECT id FROM runs WHERE session = ?1 AND id >= ?3) AND container IS NULL
             AND thread = ?2 AND kind = 'prompt' AND record IS NULL ORDER BY id",
            params![self.session.id, self.thread.id, self.thread.run.unwrap_or_default()],
        )?;
        let by_id =
            waiting.iter().position(|prompt| id.is_some() && prompt.native_id.as_deref() == id);
        let may_be = |prompt: &Checkpoint| id.is_none() || prompt.native_id.is_none();
        let by_text =
            || waiting.iter().position(|prompt| may_be(prompt) && prompt.summary == headline(text));
        // An agent may expand a prompt before it writes it down.
        let by_time = || {
            waiting.iter().rposition(|prompt| may_be(prompt) && prompt.after <= self.thread.moment)
        };
        Ok(by_id.or_else(by_text).or_else(by_time).map(|index| waiting.swap_remove(index)))
    }

    /// Where a prompt attaches, if the transcript says other than "at the end".
    fn parent(&self, record: &Record, id: i64) -> Result<Option<Option<Position>>> {
        let Some(current) = self.thread.run else { return Ok(Some(self.native.start)) };
        if record.key.is_some() && record.follows.is_none() {
            return Ok(Some(None));
        }
        let Some(followed) = self.stored_record(record.follows.as_deref())? else {
            return Ok(None);
        };
        let is_branch: bool = self.store.value(
            "SELECT EXISTS (SELECT 1 FROM checkpoints WHERE run = ? AND thread = ? AND record > ? AND record < ?)",
            params![current, self.thread.id, followed.id, id],
        )?;
        if !is_branch && followed.run == Some(current) {
            return Ok(None);
        }
        // The history that this transcript began with may have been edited.
        let is_inherited = followed.thread != self.thread.id;
        let edit = self.native.start.filter(|_| is_inherited).and_then(|start| start.edit);
        let position = self.position_of(&followed)?;
        Ok(Some(position.map(|position| Position { edit: edit.or(position.edit), ..position })))
    }

    /// Makes the session a continuation if its first run attaches to another session.
    fn inherit(&self, run: &mut Run) -> Result<()> {
        let Some(position) = run.parent.filter(|_| self.session.base.is_none() && run.number == 1)
        else {
            return Ok(());
        };
        let parent = Run::get(self.store, position.run)?;
        if parent.session == run.session {
            return Ok(());
        }
        let moment = self.store.value(
            "SELECT coalesce((SELECT after FROM checkpoints WHERE id = ?1),
                             (SELECT max(after) FROM checkpoints WHERE run = ?2 AND thread IS NOT NULL), 0)",
            params![position.through, position.run],
        )?;
        run.number = parent.number + 1;
        let base = Base { session: parent.session, position: Some(position), moment };
        Session::set_base(self.store, run.session, base)
    }

    /// The conversation as it stood just after a record.
    pub(super) fn position_of(&self, record: &KnownRecord) -> Result<Option<Position>> {
        let Some(run) = record.run else { return Ok(self.native.start) };
        let through = self.store.row(
            "SELECT id FROM checkpoints WHERE run = ? AND thread = ? AND record <= ? ORDER BY record DESC, id DESC LIMIT 1",
            params![run, record.thread, record.id],
            |row| row.get(0),
        )?;
        Ok(match through {
            Some(_) => Some(Position::at(run, through)),
            None => Run::get(self.store, run)?.parent,
        })
    }
}
