//! Removes a session, or a file's stored versions, for good. No file in a lane is touched.

use std::path::Path;

use rusqlite::params;

use super::cleanup::{purge, tell};
use super::{ForgottenFile, continuations, erase_session, sweep};
use crate::error::{Error, Result};
use crate::project::Worker;
use crate::record::fresh_timeline;
use crate::store::{Json, Moment, Removal, Store};
use crate::timeline::{
    Checkpoint, CheckpointKind, LaneRecord, NoteStep, Operation, Run, Session, Timeline,
};
use crate::workspace::{Depth, LanePath, name_in_lane};

pub struct ForgottenSession {
    pub timeline: Timeline,
    pub checkpoints: usize,
}

pub fn forget_session(
    worker: &mut Worker,
    project: &std::sync::Arc<crate::project::Project>,
    name: &str,
    confirmed: bool,
) -> Result<ForgottenSession> {
    let session = Session::find(worker.store(), Some(name), None)?;
    if session.agent.is_empty() {
        return Err(Error::bad_input(
            format!("Session {name} has no conversation, only commits and what you did yourself"),
            "To remove a file's versions, name the file.",
        ));
    }
    let timeline = fresh_timeline(worker, session.id)?;
    timeline.require_rest()?;
    let now = worker.tick();
    let store = worker.store();
    let others = continuations(store, &[session.id])?.into_iter();
    let others: Vec<_> =
        others.map(|id| Ok(Session::get(store, id)?.name)).collect::<Result<_>>()?;
    if !others.is_empty() {
        return Err(Error::bad_input(
            format!("Other sessions continue {}, and hold its conversation", session.name),
            format!("Forget them first: {}.", others.join(", ")),
        ));
    }
    let checkpoints =
        store.value("SELECT count(*) FROM checkpoints WHERE session = ?", [session.id])?;
    if confirmed {
        store.in_bulk(true, || {
            keep_the_persons_own(store, &session, now)?;
            erase_session(store, session.id)?;
            tell(worker, NoteStep::Forgot, &format!("Forgot session {}", session.name), now, None)?;
            sweep(store)
        })?;
        finish(worker, project)?;
    }
    Ok(ForgottenSession { timeline, checkpoints })
}

/// Commits, landings, the person's own checkpoints and what a redo needs were only shown in the
/// session. They move to one without an agent.
fn keep_the_persons_own(store: &Store, session: &Session, now: Moment) -> Result<()> {
    let own = "session = ? AND kind IN ('commit', 'mark', 'rollback') ORDER BY lane, id";
    let mut kept = Checkpoint::select(store, own, [session.id])?;
    kept.retain(|it| it.kind != CheckpointKind::Mark || it.is_named());
    for of_lane in kept.chunk_by(|one, next| one.lane == next.lane) {
        let home = Session::add(store, "", of_lane[0].lane, None, now)?;
        let run = Run::without_agent(store, &home, of_lane[0].before)?;
        for Checkpoint { id, operation, .. } in of_lane {
            let operation =
                operation.clone().map(|it| Operation { head_before: None, head_after: None, ..it });
            let sql = "UPDATE checkpoints SET (session, run, operation) = (?, ?, ?) WHERE id = ?";
            store.execute(sql, params![home.id, run, Json(&operation), id])?;
            // Its title quotes the conversation.
            if operation.is_some_and(|it| it.form.is_some() && it.landed.is_none()) {
                let sql = "UPDATE checkpoints SET (summary, output) = ('Going back in a forgotten session', NULL) WHERE id = ?";
                store.execute(sql, [id])?;
            }
        }
    }
    Ok(())
}

pub fn forget_file(
    worker: &mut Worker,
    project: &std::sync::Arc<crate::project::Project>,
    root: &Path,
    typed: &str,
    confirmed: bool,
) -> Result<(LanePath, ForgottenFile)> {
    let path = name_in_lane(worker.store(), root, typed)?;
    if path.is_root() {
        return Err(Error::bad_input(
            format!("{typed} is the whole project"),
            "Name a file or a folder in it. To forget the project, see `turnback status` for its store, and delete that folder.",
        ));
    }
    worker.catch_up()?;
    let mut lanes = LaneRecord::all(worker.store())?;
    lanes.retain(|lane| !lane.is_deleted() && lane.row.since.is_some() && lane.row.root.exists());
    // Or the next snapshot would take a version that is on disk now for a new one.
    lanes.iter().try_for_each(|lane| worker.snapshot(lane.row.id, Depth::Watched).map(drop))?;
    worker.keep_so_far()?;
    let now = worker.tick();
    let store = worker.store();
    let forgotten = store.in_bulk(confirmed, || {
        let forgotten = super::file::forget_file(store, &path)?;
        if forgotten.versions + forgotten.quotations == 0 {
            return Err(Error::not_found(
                format!("No version of {path} is stored, and no call is known to have shown it"),
                "Check the spelling. If `turnback search` finds the secret, forget that session with --session.",
            ));
        }
        if confirmed {
            let summary = format!("Forgot the stored versions of {path}");
            tell(
                worker,
                NoteStep::Forgot,
                &summary,
                now,
                Some((&forgotten.stand_ins, Removal::Forgotten)),
            )?;
            sweep(store)?;
        }
        Ok(forgotten)
    })?;
    if confirmed {
        worker.reload_lanes()?;
        finish(worker, project)?;
    }
    Ok((path, forgotten))
}

fn finish(worker: &mut Worker, project: &std::sync::Arc<crate::project::Project>) -> Result<()> {
    purge(worker, project, Removal::Forgotten).map_err(|error| Error {
        message: format!("It is forgotten, but traces may be left in the store's file. {error}"),
        hint: "Mend the cause, and run `turnback gc` to remove them.".into(),
        ..error
    })
}
