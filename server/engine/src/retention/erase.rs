//! Deletes the rows of a session, or of a lane. Content that nothing then needs is swept afterwards.
//!
//! What nothing else refers to goes first, in steps. One last job deletes the rest.

use std::sync::Arc;

use super::garbage::sessions_in;
use super::sweep::tell;
use crate::error::Result;
use crate::lanes::delete_snapshot_rows;
use crate::project::{Project, Worker};
use crate::store::Store;
use crate::timeline::{ChangeId, LaneDetails, LaneRecord, Note, NoteId, NoteStep, SessionId};

const CHECKPOINTS: &str = "(SELECT id FROM checkpoints WHERE session = ?1)";
const RUNS: &str = "(SELECT id FROM runs WHERE session = ?1)";
const NATIVES: &str = "(SELECT id FROM natives WHERE session = ?1)";

/// A session that is on its way out.
pub struct Erasure {
    session: SessionId,
    /// In these tables, only later rows are left to look at.
    last_record: i64,
    last_change: i64,
    last_note: i64,
}

/// One of the rows that take long to find, or that are too many for one job.
enum Piece {
    Record(i64),
    /// A pack outlasts its own run, and those of the project and of later sessions quote it too.
    Pack(NoteId),
    /// It stays, with no owner, since every older snapshot is worked out through it.
    OwnChange(ChangeId),
    ChangeThatNamesIt(ChangeId),
}

impl Erasure {
    /// Deletes the bulk of its rows. Its transcripts are not read again.
    pub fn begin(project: &Arc<Project>, session: SessionId) -> Result<Self> {
        let mut erasure = Self { session, last_record: 0, last_change: 0, last_note: 0 };
        project.run(|worker| erasure.stop_reading(worker.store()))?;
        let pieces = project.read_stored(|store| {
            // The other checkpoints may be the person's, which move to another session.
            let pieces = erasure.pieces(store, "kind = 'tool'")?;
            // The ids of rows that are deleted from the end of a table are given out again.
            let last = |staying: &str| {
                let sql = format!("SELECT id FROM {staying} ORDER BY id DESC");
                store.row(&sql, [], |row| row.get(0)).map(Option::unwrap_or_default)
            };
            let own_threads = format!("SELECT id FROM threads WHERE native IN {NATIVES}");
            let own_threads = own_threads.replace("?1", &session.0.to_string());
            erasure.last_record = last(&format!("records WHERE thread NOT IN ({own_threads})"))?;
            erasure.last_change = last("changes WHERE owner != 'rebuilt'")?;
            erasure.last_note = last("notes WHERE kind != 'pack'")?;
            Ok(pieces)
        })?;
        project.in_steps(pieces, |worker, piece| erasure.erase(worker.store(), piece))?;
        Ok(erasure)
    }

    /// Call it within [`last_job`].
    pub fn finish(&self, store: &Store) -> Result<()> {
        self.stop_reading(store)?;
        self.pieces(store, "1")?.into_iter().try_for_each(|piece| self.erase(store, piece))?;
        for rows in [
            &format!("notes WHERE session = ?1 OR run IN {RUNS} OR checkpoint IN {CHECKPOINTS}"),
            &format!("usage WHERE run IN {RUNS}"),
            &format!("costs WHERE run IN {RUNS}"),
            "checkpoints WHERE session = ?1",
            &format!("threads WHERE native IN {NATIVES}"),
            "natives WHERE session = ?1",
            "runs WHERE session = ?1",
            "sessions WHERE id = ?1",
        ] {
            store.execute(&format!("DELETE FROM {rows}"), [self.session])?;
        }
        store.execute_script(
        "DELETE FROM context_edits WHERE id NOT IN (SELECT edit FROM (
             SELECT head ->> 'edit' AS edit FROM sessions
             UNION SELECT base ->> '$.position.edit' FROM sessions
             UNION SELECT start ->> 'edit' FROM natives
             UNION SELECT parent ->> 'edit' FROM runs
             UNION SELECT operation ->> '$.head_before.edit' FROM checkpoints WHERE operation != 'null'
             UNION SELECT operation ->> '$.head_after.edit' FROM checkpoints WHERE operation != 'null'
         ) WHERE edit IS NOT NULL)",
    )
    }

    fn stop_reading(&self, store: &Store) -> Result<()> {
        let sql =
            "INSERT OR IGNORE INTO forgotten SELECT agent, name FROM natives WHERE session = ?";
        store.execute(sql, [self.session])
    }

    /// `owners` is a condition on the checkpoints whose changes are taken.
    fn pieces(&self, store: &Store, owners: &str) -> Result<Vec<Piece>> {
        let session = self.session;
        // The last first, since a record may need an earlier one to be read.
        let sql = format!(
            "SELECT id FROM records WHERE id > ?2 AND thread IN (SELECT id FROM threads WHERE native IN {NATIVES})
             ORDER BY id DESC"
        );
        let mut pieces =
            store.rows(&sql, (session, self.last_record), |it| it.get(0).map(Piece::Record))?;
        let sql = format!(
            "SELECT id FROM changes WHERE checkpoint IN (SELECT id FROM checkpoints WHERE session = ? AND {owners})"
        );
        pieces.extend(store.rows(&sql, [session], |row| row.get(0).map(Piece::OwnChange))?);
        let sql = "SELECT id FROM changes WHERE id > ?2 AND ?1 IN (SELECT value FROM json_each(sessions))";
        let read = |row: &rusqlite::Row| row.get(0).map(Piece::ChangeThatNamesIt);
        pieces.extend(store.rows(sql, (session, self.last_change), read)?);
        for note in Note::select(store, "kind = 'pack' AND id > ?", [self.last_note])? {
            let state = note.body(store).unwrap_or_default().state;
            if state["sessions"].as_array().is_some_and(|it| it.contains(&session.0.into())) {
                pieces.push(Piece::Pack(note.id));
            }
        }
        Ok(pieces)
    }

    fn erase(&self, store: &Store, piece: Piece) -> Result<()> {
        match piece {
            Piece::Record(id) => store.execute("DELETE FROM records WHERE id = ?", [id]),
            Piece::Pack(id) => {
                store.execute("DELETE FROM notes WHERE id = ? AND kind = 'pack'", [id])
            }
            Piece::OwnChange(id) => {
                delete_change_if(store, id, "owner = 'rebuilt'")?;
                let sql = "UPDATE changes SET checkpoint = NULL,
                           owner = iif(owner IN ('call', 'operation'), 'uncertain', owner) WHERE id = ?";
                store.execute(sql, [id])
            }
            Piece::ChangeThatNamesIt(id) => {
                let sql = "UPDATE changes SET sessions =
                           (SELECT json_group_array(value) FROM json_each(sessions) WHERE value != ?) WHERE id = ?";
                store.execute(sql, (self.session, id))
            }
        }
    }
}

fn delete_change_if(store: &Store, change: ChangeId, condition: &str) -> Result<()> {
    let row = format!("FROM changes WHERE id = ? AND {condition}");
    for table in ["flips", "kept"] {
        store
            .execute(&format!("DELETE FROM {table} WHERE change = (SELECT id {row})"), [change])?;
    }
    store.execute(&format!("DELETE {row}"), [change])
}

/// Runs a job without foreign keys, since checking each deleted row would scan whole tables.
pub fn last_job(project: &Arc<Project>, job: impl FnOnce(&mut Worker) -> Result<()>) -> Result<()> {
    project.borrow_worker(|worker| {
        worker.store().check_references(false)?;
        let done = worker.run_job(job);
        worker.store().check_references(true).and(done)
    })
}

/// With their sessions.
pub fn erase_lanes(project: &Arc<Project>, lanes: &[LaneRecord]) -> Result<()> {
    let ids: Vec<_> = lanes.iter().map(|lane| lane.row.id).collect();
    let sessions = project.read_stored(|store| sessions_in(store, &ids))?.into_iter();
    let sessions = sessions.map(|it| Erasure::begin(project, it)).collect::<Result<Vec<_>>>()?;
    for &lane in &ids {
        delete_snapshot_rows(project, lane)?;
        let sql = "SELECT id FROM changes WHERE lane = ?";
        let changes = project.read_stored(|store| store.column(sql, [lane]))?;
        project
            .in_steps(changes, |worker, change| delete_change_if(worker.store(), change, "1"))?;
    }
    last_job(project, |worker| {
        // An agent may have been started in a new folder of that name.
        if lanes.iter().any(|lane| lane.row.root.exists()) {
            return Ok(());
        }
        sessions.iter().try_for_each(|session| session.finish(worker.store()))?;
        lanes.iter().try_for_each(|lane| erase_lane(worker, lane))
    })
}

/// Its sessions must have gone. Its own row stays, since a landing may name it.
fn erase_lane(worker: &mut Worker, lane: &LaneRecord) -> Result<()> {
    worker.unload(lane.row.id);
    let (id, store) = (lane.row.id, worker.store());
    store.execute("DELETE FROM notes WHERE lane = ? AND kind != 'cleanup'", [id])?;
    lane.clear(store)?;
    store.execute("UPDATE lanes SET since = NULL, repositories = '[]' WHERE id = ?", [id])?;
    let LaneDetails { name, state, colour, .. } = lane.details.clone();
    let details = LaneDetails { name, state, colour, ..LaneDetails::default() };
    LaneRecord { details, ..lane.clone() }.save(store)?;
    let summary = format!("Removed the history of the deleted lane {}", lane.details.name);
    tell(worker, NoteStep::Expired, &summary).map(drop)
}
