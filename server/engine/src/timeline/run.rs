//! A prompt and all that the agent did for it.

use rusqlite::params;
use turnback_protocol::RunOutcome;

use super::{
    Checkpoint, Native, NativeId, Position, RunId, Session, SessionId, ThreadId, Tokens, headline,
};
use crate::error::Result;
use crate::store::{ByName, Json, Moment, Store, select_from};
use crate::workspace::LaneId;

#[derive(Debug, Clone)]
pub struct Run {
    pub id: RunId,
    pub session: SessionId,
    pub native: Option<NativeId>,
    pub number: u32,
    pub title: String,
    /// What the model had seen before the prompt.
    pub parent: Option<Position>,
    pub started: Moment,
    /// When it was last seen to end.
    pub ended: Option<Moment>,
    /// The agent itself is working on it.
    pub replying: bool,
    /// The agent is, or one of its subagents.
    pub active: bool,
    pub model: Option<String>,
    /// `None` while it is active, and if nothing says how it ended.
    pub outcome: Option<RunOutcome>,
    /// The agent's words for an error or a timeout.
    pub failure: Option<String>,
    /// It began in a mode in which the agent only plans.
    pub planning: bool,
}

impl Run {
    /// The title of a run that holds only a compaction which Turnback asked for.
    pub const COMPACTION: &str = "Compact the conversation";

    pub fn shown_title(&self) -> String {
        if self.title.is_empty() { "(prompt not recorded)".into() } else { self.title.clone() }
    }

    /// Starts a run at the end of a native session, and moves the session's head there.
    pub fn begin(store: &Store, native: &mut Native, prompt: &str, now: Moment) -> Result<Self> {
        let id = Self::add(store, native.session, Some(native), prompt, now)?;
        Session::move_head(store, native.session, Some(Position::end_of(id)))?;
        native.run = Some(id);
        native.save(store)?;
        Self::get(store, id)
    }

    /// Holds what happens in a session before any prompt. The head stays where it is.
    pub fn without_agent(store: &Store, session: &Session, now: Moment) -> Result<RunId> {
        Self::add(store, session.id, None, "Without an agent", now)
    }

    fn add(
        store: &Store,
        session: SessionId,
        native: Option<&Native>,
        prompt: &str,
        now: Moment,
    ) -> Result<RunId> {
        let base = Session::get(store, session)?.base.and_then(|base| base.position);
        let (parent, native) = (native.and_then(Native::tip), native.map(|native| native.id));
        let id = store.insert(
            "INSERT INTO runs (session, native, number, title, parent, started, replying, active)
             VALUES (?1, ?2, (SELECT coalesce(max(number), 0) + 1 FROM runs
                              WHERE id IN (?3, (SELECT max(id) FROM runs WHERE session = ?1))), ?4, ?5, ?6, 0, 0)",
            params![session, native, base.map(|base| base.run), headline(prompt), Json(parent), now],
        )?;
        Ok(RunId(id))
    }

    pub fn get(store: &Store, id: RunId) -> Result<Self> {
        Ok(Self::find(store, id)?.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn find(store: &Store, id: RunId) -> Result<Option<Self>> {
        Ok(Self::select(store, "id = ?", [id])?.pop())
    }

    pub fn of_session(store: &Store, session: SessionId) -> Result<Vec<Self>> {
        Self::select(store, "session = ? ORDER BY number", [session])
    }

    /// Those of agents whose session is in the lane.
    pub fn in_lane(store: &Store, lane: LaneId) -> Result<Vec<Self>> {
        let own = "native IS NOT NULL AND session IN (SELECT id FROM sessions WHERE lane = ?)";
        Self::select(store, own, [lane])
    }

    pub fn all_active(store: &Store) -> Result<Vec<Self>> {
        Self::select(store, "active", [])
    }

    /// The native session's newest run that had started by then.
    pub fn under_way_at(store: &Store, native: &Native, moment: Moment) -> Result<Option<Self>> {
        let condition = "session = ? AND native = ? AND started <= ? ORDER BY started DESC LIMIT 1";
        Ok(Self::select(store, condition, params![native.session, native.id, moment])?.pop())
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        store.execute(
            "UPDATE runs SET (number, title, parent, ended, replying, active, model) = (?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
            params![self.number, self.title, Json(self.parent), self.ended, self.replying, self.active, self.model, self.id],
        )
    }

    /// Ends the runs on which neither the agent nor a subagent is working: `now`, or when they
    /// were last seen to end.
    pub fn settle(store: &Store, native: NativeId, now: Option<Moment>) -> Result<()> {
        let sql = "UPDATE runs SET active = 0, ended = coalesce(?1, ended)
                   WHERE active AND native = ?2 AND NOT replying
                   AND NOT EXISTS (SELECT 1 FROM threads WHERE native = ?2 AND alive AND run = runs.id)";
        store.execute(sql, params![now, native])
    }

    /// Moves the start of the runs that waited for `call` to its end, if they have no call yet.
    pub fn begin_after(store: &Store, call: &Checkpoint) -> Result<()> {
        let waiting = "session = ?1 AND id > ?2 AND started < ?3
            AND native = (SELECT native FROM runs WHERE id = ?2)
            AND NOT EXISTS (SELECT 1 FROM checkpoints WHERE run = runs.id AND kind = 'tool' AND live AND before < ?3)";
        for run in Self::select(store, waiting, params![call.session, call.run, call.after])? {
            let values = params![call.after, run.id];
            store.execute("UPDATE runs SET started = ? WHERE id = ?", values)?;
            store.execute(
                "UPDATE checkpoints SET before = ?1, after = ?1 WHERE run = ?2 AND kind = 'prompt'",
                values,
            )?;
        }
        Ok(())
    }

    /// Also while it is active.
    pub fn has_outcome(&self, store: &Store) -> Result<bool> {
        store.value("SELECT outcome IS NOT NULL FROM runs WHERE id = ?", [self.id])
    }

    pub fn count_usage(
        store: &Store,
        run: RunId,
        thread: ThreadId,
        message: &str,
        tokens: Tokens,
    ) -> Result<()> {
        let count = |tokens: u64| tokens.min(u32::MAX.into());
        store.execute(
            "INSERT OR REPLACE INTO usage (run, thread, message, input, cached, output) VALUES (?, ?, ?, ?, ?, ?)",
            params![run, thread, message, count(tokens.input), count(tokens.cached), count(tokens.output)],
        )
    }

    pub fn set_planning(store: &Store, run: RunId) -> Result<()> {
        store.execute("UPDATE runs SET planning = 1 WHERE id = ?", [run])
    }

    pub fn set_model(store: &Store, run: RunId, model: &str) -> Result<()> {
        let sql = "UPDATE runs SET model = ?1 WHERE id = ?2 AND model IS NOT ?1";
        store.execute(sql, params![headline(model), run])
    }

    /// Of its last step, or of its end if that was seen later.
    pub fn last_moment(&self, store: &Store) -> Result<Moment> {
        let sql = "SELECT max(after) FROM checkpoints WHERE run = ? AND thread IS NOT NULL";
        Ok(store.value::<Option<Moment>>(sql, [self.id])?.max(self.ended).unwrap_or(self.started))
    }

    pub fn tokens(&self, store: &Store) -> Result<Tokens> {
        let sql =
            "SELECT sum(input), sum(cached), sum(output) FROM usage WHERE run = ? GROUP BY run";
        let read = |row: &rusqlite::Row| {
            Ok(Tokens { input: row.get(0)?, cached: row.get(1)?, output: row.get(2)? })
        };
        Ok(store.row(sql, [self.id], read)?.unwrap_or_default())
    }

    /// All tokens of the main conversation and of each subagent.
    pub fn tokens_by_thread(&self, store: &Store) -> Result<Vec<(ThreadId, u64)>> {
        let sql =
            "SELECT thread, sum(input + cached + output) FROM usage WHERE run = ? GROUP BY thread";
        store.rows(sql, [self.id], |row| row.try_into())
    }

    /// In US dollars, if the agent itself reports it.
    pub fn cost(&self, store: &Store) -> Result<Option<f64>> {
        store.value("SELECT sum(dollars) FROM costs WHERE run = ?", [self.id])
    }

    select_from!("runs":
        id, session, native, number, title, parent as Json, started, ended, replying, active, model,
        outcome as ByName = "iif(active, NULL, outcome)", failure = "iif(active, NULL, failure)",
        planning
    );
}
