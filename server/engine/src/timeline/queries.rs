//! What the feed and the views ask of the timeline's tables. They see no SQL.

use rusqlite::params;
use turnback_protocol::EventType;

use super::{
    Change, Checkpoint, CheckpointId, NativeId, Note, NoteId, Run, RunId, Session, SessionId,
};
use crate::error::Result;
use crate::store::{ByName, Json, Moment, Packed, Store};
use crate::workspace::{LaneId, LanePath, State};

impl Checkpoint {
    pub fn newest_id(store: &Store) -> Result<CheckpointId> {
        store.value("SELECT coalesce(max(id), 0) FROM checkpoints", [])
    }

    /// What the agent and its subagents did in a run, in the order in which it was recorded.
    pub fn by_agent_in(store: &Store, run: RunId) -> Result<Vec<Self>> {
        Self::select(store, "run = ? AND thread IS NOT NULL ORDER BY id", [run])
    }

    /// The first of a run that knows how full the context was.
    pub fn first_measured(store: &Store, run: RunId) -> Result<Option<Self>> {
        let condition = "run = ? AND context_tokens IS NOT NULL ORDER BY id LIMIT 1";
        Ok(Self::select(store, condition, [run])?.pop())
    }

    /// The newest first.
    pub fn test_runs(store: &Store, lane: LaneId) -> Result<Vec<Self>> {
        let condition =
            "lane = ? AND kind = 'tool' AND call ->> 'tests' IS NOT NULL ORDER BY after DESC";
        Self::select(store, condition, [lane])
    }

    /// The newest calls that had no snapshot, though their session was being recorded.
    pub fn missed_calls(store: &Store, lane: LaneId, limit: usize) -> Result<Vec<Self>> {
        let condition = "lane = ?1 AND NOT live AND kind = 'tool' AND thread IN (
                             SELECT threads.id FROM threads JOIN natives ON natives.id = native WHERE recorded_in IS NULL)
                         ORDER BY id DESC LIMIT ?2";
        Self::select(store, condition, params![lane, limit])
    }

    /// Commits, rollbacks and ends of sessions that come after both `id` and `moment`.
    pub fn milestones_after(store: &Store, id: CheckpointId, moment: Moment) -> Result<Vec<Self>> {
        let condition =
            "id > ? AND after > ? AND kind IN ('commit', 'rollback', 'sessionEnd') ORDER BY id";
        Self::select(store, condition, params![id, moment])
    }

    /// The newest rollback or edit of the context after `moment`.
    pub fn last_undoing(store: &Store, lane: LaneId, moment: Moment) -> Result<Option<Self>> {
        let condition =
            "operation != 'null' AND lane = ? AND after > ? AND kind IN ('rollback', 'contextEdit')
                         ORDER BY id DESC LIMIT 1";
        Ok(Self::select(store, condition, params![lane, moment])?.pop())
    }

    pub fn native(&self, store: &Store) -> Result<Option<NativeId>> {
        store.row("SELECT native FROM threads WHERE id = ?", [self.thread], |row| row.get(0))
    }
}

impl Run {
    /// Agents' runs, in the order in which they ended.
    pub fn ended_after(store: &Store, moment: Moment) -> Result<Vec<Self>> {
        let condition = "ended > ? AND NOT active AND native IS NOT NULL ORDER BY ended";
        Self::select(store, condition, [moment])
    }

    /// An agent's active run in the lane, or else the last that ended after `moment`.
    pub fn latest_after(store: &Store, lane: LaneId, moment: Moment) -> Result<Option<Self>> {
        let condition =
            "session IN (SELECT id FROM sessions WHERE lane = ?) AND (active OR ended > ?)
                         AND native IS NOT NULL ORDER BY active DESC, ended DESC LIMIT 1";
        Ok(Self::select(store, condition, params![lane, moment])?.pop())
    }

    /// Whether its session's agent has had no run since.
    pub fn is_agents_last(&self, store: &Store) -> Result<bool> {
        let sql = "SELECT NOT EXISTS (SELECT 1 FROM runs WHERE session = ? AND id > ? AND native IS NOT NULL)";
        store.value(sql, (self.session, self.id))
    }

    /// No agent has its session open, and none reported an end in this run.
    pub fn lacks_session_end(&self, store: &Store) -> Result<bool> {
        let sql = "SELECT NOT EXISTS (SELECT 1 FROM natives WHERE session = ? AND open)
                   AND NOT EXISTS (SELECT 1 FROM checkpoints WHERE run = ? AND kind = 'sessionEnd')";
        store.value(sql, (self.session, self.id))
    }

    pub fn tools(&self, store: &Store) -> Result<Vec<String>> {
        let sql =
            "SELECT DISTINCT call ->> 'tool' FROM checkpoints WHERE run = ? AND kind = 'tool'";
        store.column(sql, [self.id])
    }
}

impl Session {
    /// Those that have a conversation, the last updated first.
    pub fn recent_in(store: &Store, lane: LaneId, limit: usize) -> Result<Vec<SessionId>> {
        let sql = "SELECT id FROM sessions WHERE lane = ? AND agent != '' AND head != 'null'
                   ORDER BY updated DESC LIMIT ?";
        store.column(sql, (lane, limit))
    }

    pub fn agents_and_models(store: &Store) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT agent FROM sessions WHERE agent != ''
                   UNION ALL SELECT DISTINCT model FROM runs WHERE model IS NOT NULL";
        /// Every page of the history asks, and it reads all runs.
        #[derive(Clone)]
        struct Names(Vec<String>);
        Ok(store.remember(0, || store.column(sql, []).map(Names))?.0)
    }
}

impl Change {
    /// The moments of a lane's newest change and of its newest move of HEAD.
    pub fn newest_in(store: &Store, lane: LaneId) -> Result<(Moment, Moment)> {
        let newest = |table| {
            store.value(&format!("SELECT coalesce(max(at), 0) FROM {table} WHERE lane = ?"), [lane])
        };
        Ok((newest("changes")?, newest("heads")?))
    }

    pub fn newest_id(store: &Store) -> Result<super::ChangeId> {
        store.value("SELECT coalesce(max(id), 0) FROM changes", [])
    }

    /// Visits the state before each change that there is.
    pub fn each_before(
        store: &Store,
        mut visit: impl FnMut(LaneId, &LanePath, State),
    ) -> Result<()> {
        let read = |row: &rusqlite::Row| {
            visit(row.get(0)?, &row.get(1)?, row.get::<_, Packed<_>>(2)?.0);
            Ok(())
        };
        store.rows("SELECT lane, path, before FROM changes", [], read).map(drop)
    }

    /// What its path held before the agent first changed it in the same run.
    pub fn state_before_run(&self, store: &Store) -> Result<Option<State>> {
        let sql = "SELECT changes.before FROM changes AS this JOIN checkpoints AS own ON own.id = this.checkpoint
                   JOIN runs ON runs.id = own.run
                   CROSS JOIN changes ON changes.path = this.path AND changes.at >= started
                   CROSS JOIN checkpoints AS other ON other.id = changes.checkpoint AND other.run = own.run
                   WHERE this.id = ? AND other.thread IS NOT NULL ORDER BY changes.at LIMIT 1";
        store.row(sql, [self.id], |row| Ok(row.get::<_, Packed<_>>(0)?.0))
    }
}

impl Note {
    pub fn newest_id(store: &Store, kind: EventType) -> Result<NoteId> {
        store.value("SELECT coalesce(max(id), 0) FROM notes WHERE kind = ?", [ByName(kind)])
    }

    /// The newest note of each topic.
    pub fn newest_by_topic(store: &Store, kind: EventType) -> Result<Vec<Self>> {
        let condition = "id IN (SELECT max(id) FROM notes WHERE kind = ? GROUP BY topic)";
        Self::select(store, condition, [ByName(kind)])
    }

    /// The oldest first.
    pub fn after(store: &Store, kind: EventType, id: NoteId) -> Result<Vec<Self>> {
        Self::select(store, "kind = ? AND id > ? ORDER BY id", (ByName(kind), id))
    }

    /// The oldest first.
    pub fn of_checkpoint(
        store: &Store,
        checkpoint: CheckpointId,
        topic: &str,
    ) -> Result<Vec<Self>> {
        Self::select(store, "checkpoint = ? AND topic = ? ORDER BY id", (checkpoint, topic))
    }

    /// Those that name the worker run, in the order of time.
    pub fn of_worker(store: &Store, worker: &str) -> Result<Vec<Self>> {
        let condition = "id IN (SELECT id FROM notes INDEXED BY notes_of_workers WHERE worker = ?) ORDER BY at, id";
        Self::select(store, condition, [worker])
    }

    /// A worker run's phases in one run. Those from outside have other topics, and are left out.
    pub fn phases_in(store: &Store, run: RunId) -> Result<Vec<Self>> {
        let condition = "run = ? AND worker IS NOT NULL AND topic = worker AND +kind = 'worker' ORDER BY at, id";
        Self::select(store, condition, [run])
    }

    /// The checks that name the worker run, and those in its `runs` that name none.
    pub fn checks_of(store: &Store, worker: &str, runs: &[RunId]) -> Result<Vec<Self>> {
        let condition = "kind = 'check' AND (worker = ? OR (worker IS NULL AND run IN (SELECT value FROM json_each(?))))
                         ORDER BY at, id";
        Self::select(store, condition, (worker, Json(runs)))
    }

    /// How often the person has had something removed or dismissed.
    pub fn count_removals(store: &Store) -> Result<i64> {
        let sql = "SELECT count(*) FROM notes WHERE kind = 'cleanup' OR (kind = 'conflict' AND step = 'dismissed')";
        store.value(sql, [])
    }
}
