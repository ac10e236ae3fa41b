//! Deletes the rows of a session, or of a lane. Content that nothing then needs is swept afterwards.
//!
//! Call these inside [`Store::in_bulk`].

use std::collections::BTreeSet;

use crate::error::Result;
use crate::store::{Json, Store};
use crate::timeline::{LaneDetails, LaneRecord, Note, SessionId};

/// The sessions that continue one of `sessions`, and so hold its conversation.
pub fn continuations(store: &Store, sessions: &[SessionId]) -> Result<BTreeSet<SessionId>> {
    let sql = "WITH own AS (SELECT value FROM json_each(?)), own_runs AS (SELECT id FROM runs WHERE session IN own)
               SELECT id FROM sessions WHERE base ->> 'session' IN own
               UNION SELECT session FROM runs WHERE parent ->> 'run' IN own_runs
               UNION SELECT session FROM natives WHERE start ->> 'run' IN own_runs
               EXCEPT SELECT value FROM own";
    Ok(store.rows(sql, [Json(sessions)], |row| row.get(0))?.into_iter().collect())
}

/// Its changes to files stay, with no owner, since every older snapshot is worked out through them.
pub fn erase_session(store: &Store, session: SessionId) -> Result<()> {
    const CHECKPOINTS: &str = "(SELECT id FROM checkpoints WHERE session = ?1)";
    const RUNS: &str = "(SELECT id FROM runs WHERE session = ?1)";
    const NATIVES: &str = "(SELECT id FROM natives WHERE session = ?1)";
    erase_packs_quoting(store, session)?;
    let rebuilt = format!("FROM changes WHERE owner = 'rebuilt' AND checkpoint IN {CHECKPOINTS}");
    let statements = [
        "INSERT OR IGNORE INTO forgotten SELECT agent, name FROM natives WHERE session = ?1".into(),
        format!("DELETE FROM flips WHERE change IN (SELECT id {rebuilt})"),
        format!("DELETE {rebuilt}"),
        format!(
            "UPDATE changes SET checkpoint = NULL, owner = iif(owner IN ('call', 'operation'), 'uncertain', owner)
             WHERE checkpoint IN {CHECKPOINTS}"
        ),
        "UPDATE changes SET sessions = (SELECT json_group_array(value) FROM json_each(sessions) WHERE value != ?1)
         WHERE ?1 IN (SELECT value FROM json_each(sessions))".into(),
        format!("DELETE FROM notes WHERE session = ?1 OR run IN {RUNS} OR checkpoint IN {CHECKPOINTS}"),
        format!("DELETE FROM usage WHERE run IN {RUNS}"),
        format!("DELETE FROM costs WHERE run IN {RUNS}"),
        format!("DELETE FROM records WHERE thread IN (SELECT id FROM threads WHERE native IN {NATIVES})"),
        "DELETE FROM checkpoints WHERE session = ?1".into(),
        format!("DELETE FROM threads WHERE native IN {NATIVES}"),
        "DELETE FROM natives WHERE session = ?1".into(),
        "DELETE FROM runs WHERE session = ?1".into(),
        "DELETE FROM sessions WHERE id = ?1".into(),
    ];
    statements.iter().try_for_each(|sql| store.execute(sql, [session]).map(drop))?;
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

/// A pack outlasts its own run, and those of the project and of later sessions quote it too.
fn erase_packs_quoting(store: &Store, session: SessionId) -> Result<()> {
    for note in Note::select(store, "kind = 'pack'", [])? {
        let state = note.body(store).unwrap_or_default().state;
        if state["sessions"].as_array().is_some_and(|quoted| quoted.contains(&session.0.into())) {
            store.execute("DELETE FROM notes WHERE id = ?", [note.id])?;
        }
    }
    Ok(())
}

/// Its sessions must have gone. Its own row stays, since a landing may name it.
pub fn erase_lane(store: &Store, lane: &LaneRecord) -> Result<()> {
    let id = lane.row.id;
    store.execute("DELETE FROM notes WHERE lane = ? AND kind != 'cleanup'", [id])?;
    lane.clear(store)?;
    store.execute("UPDATE lanes SET since = NULL, repositories = '[]' WHERE id = ?", [id])?;
    let LaneDetails { name, state, colour, .. } = lane.details.clone();
    let details = LaneDetails { name, state, colour, ..LaneDetails::default() };
    LaneRecord { details, ..lane.clone() }.save(store)
}
