//! An event that is neither a checkpoint nor part of a session's or a lane's own life.

use std::collections::{HashMap, VecDeque};

use rusqlite::params;
use serde::{Deserialize, Serialize};
use turnback_protocol::{EventType, Section};

use super::{Checkpoint, CheckpointId, NoteStep, RunId, SessionId, headline};
use crate::error::{Context, Result};
use crate::store::{ByName, Moment, ObjectId, Store, row_id, select_from, spelling};
use crate::workspace::LaneId;

row_id!(NoteId);

/// What happens next is another note. One changes only if more is learnt of what it tells.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Note {
    pub id: NoteId,
    pub kind: EventType,
    pub step: NoteStep,
    /// Ties the notes about one thing together, such as a pull request.
    pub topic: Option<String>,
    pub at: Moment,
    pub lane: LaneId,
    pub session: Option<SessionId>,
    pub run: Option<RunId>,
    pub checkpoint: Option<CheckpointId>,
    pub summary: String,
    pub failed: bool,
    /// A [`NoteBody`].
    pub body: Option<ObjectId>,
    /// Those that it names itself. Otherwise it has those of its run, session or lane.
    pub worker: Option<String>,
    pub issue: Option<String>,
}

/// What a note's detail shows, and a search finds. Stored as JSON.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NoteBody {
    /// Labels and values.
    pub facts: Vec<(String, String)>,
    #[serde(default, with = "spelling")]
    pub sections: Vec<Section>,
    /// For the code that made it. It is neither shown nor searched.
    pub state: serde_json::Value,
}

impl NoteBody {
    /// Those that have a value.
    pub fn with_facts<const N: usize>(facts: [(&str, Option<String>); N]) -> Self {
        let facts = facts.into_iter().filter_map(|(label, value)| Some((label.into(), value?)));
        Self { facts: facts.collect(), ..Self::default() }
    }

    fn stored(&self) -> Result<Vec<u8>> {
        serde_json::to_vec(self).could_not(|| "store an event")
    }
}

impl Note {
    /// Opens the topics of `turnback record`, so that Turnback never takes those notes for its own.
    pub const OUTSIDE: &str = "outside:";

    /// Not yet stored: fill it in, then call [`Note::insert`].
    pub fn new(kind: EventType, step: NoteStep, lane: LaneId, summary: &str, at: Moment) -> Self {
        Self { kind, step, at, lane, summary: headline(summary), ..Self::default() }
    }

    pub fn at_checkpoint(self, checkpoint: &Checkpoint) -> Self {
        let Checkpoint { id, session, run, lane, .. } = *checkpoint;
        Self { checkpoint: Some(id), session: Some(session), run: Some(run), lane, ..self }
    }

    pub fn insert(mut self, store: &Store, body: &NoteBody) -> Result<Self> {
        self.body = Some(store.put(&body.stored()?)?);
        self.id = NoteId(store.insert(
            "INSERT INTO notes (kind, step, topic, at, lane, session, run, checkpoint, summary, failed, body, worker, issue)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                ByName(self.kind), ByName(self.step), self.topic, self.at, self.lane, self.session, self.run,
                self.checkpoint, self.summary, self.failed, self.body, self.worker, self.issue
            ],
        )?);
        Ok(self)
    }

    /// Makes `stored` into `wanted`, and writes only what differs. The nth note of a step stays that.
    pub fn reconcile(
        store: &Store,
        stored: Vec<Self>,
        wanted: Vec<(Self, NoteBody)>,
    ) -> Result<()> {
        let mut by_step: HashMap<_, VecDeque<Self>> = HashMap::new();
        for note in stored {
            by_step.entry((note.kind, note.step)).or_default().push_back(note);
        }
        for (note, body) in wanted {
            let of_step = by_step.get_mut(&(note.kind, note.step));
            let Some(old) = of_step.and_then(VecDeque::pop_front) else {
                note.insert(store, &body)?;
                continue;
            };
            let body = body.stored()?;
            let new = Self { id: old.id, body: Some(ObjectId::of(&body)), ..note };
            if new != old {
                store.put(&body)?;
                store.execute(
                    "UPDATE notes SET (topic, at, lane, run, checkpoint, summary, failed, body, worker)
                     = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
                    params![
                        new.topic, new.at, new.lane, new.run, new.checkpoint, new.summary,
                        new.failed, new.body, new.worker, new.id
                    ],
                )?;
            }
        }
        for unwanted in by_step.into_values().flatten() {
            store.execute("DELETE FROM notes WHERE id = ?", [unwanted.id])?;
        }
        Ok(())
    }

    pub fn body(&self, store: &Store) -> Result<NoteBody> {
        let Some(body) = self.body else { return Ok(NoteBody::default()) };
        serde_json::from_slice(&store.get(body)?).could_not(|| "read a stored event")
    }

    /// When the command of an automation last ran in a lane. [`Moment::END`] while one does.
    pub fn automated_until(store: &Store, lane: LaneId) -> Result<Moment> {
        let sql = "SELECT iif(step = 'started', ?, at) FROM notes INDEXED BY automations
                   WHERE kind = 'automation' AND lane = ? AND step != 'triggered' AND instr(topic, ?) != 1
                   ORDER BY id DESC";
        let until = store.row(sql, (Moment::END, lane, Self::OUTSIDE), |row| row.get(0))?;
        Ok(until.unwrap_or_default())
    }

    pub fn find(store: &Store, id: NoteId) -> Result<Option<Self>> {
        Ok(Self::select(store, "id = ?", [id])?.pop())
    }

    /// The oldest first.
    pub fn about(store: &Store, kind: EventType, topic: &str) -> Result<Vec<Self>> {
        Self::select(store, "kind = ? AND topic = ? ORDER BY id", params![ByName(kind), topic])
    }

    select_from!("notes":
        id, kind as ByName, step as ByName, topic, at, lane, session, run, checkpoint, summary,
        failed, body, worker, issue
    );
}
