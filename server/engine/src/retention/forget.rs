//! Removes a session, a file's stored versions or a piece of text, for good. No file in a lane is touched.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use rusqlite::params;

use super::erase::{Erasure, last_job};
use super::file::{ForgottenFile, ForgottenText, Traces, files_with_secrets_of};
use super::garbage::continuations;
use super::purge::finish_forgetting;
use super::sweep::tell;
use crate::error::{Context, Error, Result};
use crate::progress;
use crate::project::{Place, Project, Worker};
use crate::record::fresh_timeline;
use crate::store::{Json, Moment, Removal, Rewrite, Store};
use crate::timeline::{
    Checkpoint, CheckpointKind, LaneRecord, Native, NoteStep, Operation, Run, Session, Thread,
    Timeline,
};
use crate::workspace::{Depth, LanePath, name_in_lane};

pub struct ForgottenSession {
    pub timeline: Timeline,
    pub checkpoints: usize,
    /// Their stored versions stay, with a likely secret from its conversation.
    pub files_with_secrets: BTreeSet<LanePath>,
    /// The agent's own, which stay.
    pub transcripts: BTreeSet<PathBuf>,
}

pub fn forget_session(
    project: &Arc<Project>,
    name: &str,
    confirmed: bool,
) -> Result<ForgottenSession> {
    let (_lock, _room) = (project.flow_lock.lock(), project.room_for_repair()?);
    let timeline = project.run(|worker| forgettable(worker, name));
    let timeline =
        timeline.or_else(|refusal| finish_earlier(project, confirmed).and(Err(refusal)))?;
    take_in_the_present(project)?;
    let session = &timeline.session;
    let sql = "SELECT count(*) FROM checkpoints WHERE session = ?";
    let checkpoints = project.read_stored(|store| store.value(sql, [session.id]))?;
    let (files_with_secrets, transcripts) = project.read_stored(|store| {
        Ok((files_with_secrets_of(store, session.id)?, transcripts_of(store, session)?))
    })?;
    if confirmed {
        progress::point_of_no_return()?;
        progress::stage("Removing the session")?;
        let erasure = Erasure::begin(project, session.id)?;
        crate::testing::gate("forget");
        Rewrite::owe(&project.store)?;
        last_job(project, |worker| {
            // Its agent may have been resumed meanwhile.
            forgettable(worker, &session.name)?;
            let now = worker.tick();
            keep_the_persons_own(worker.store(), session, now)?;
            erasure.finish(worker.store())?;
            tell(worker, NoteStep::Forgot, &format!("Forgot session {}", session.name)).map(drop)
        })?;
        finish(project)?;
    }
    Ok(ForgottenSession { timeline, checkpoints, files_with_secrets, transcripts })
}

fn transcripts_of(store: &Store, session: &Session) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for native in Native::of_session(store, session.id)? {
        files.extend(
            Thread::of_native(store, native.id)?.into_iter().filter_map(|it| it.transcript),
        );
    }
    files.retain(|file| file.exists());
    Ok(files)
}

/// The session's timeline, if nothing stands in the way.
fn forgettable(worker: &mut Worker, name: &str) -> Result<Timeline> {
    let session = Session::find(worker.store(), Some(name), None)?;
    if session.agent.is_empty() {
        return Err(Error::bad_input(
            format!("Session {name} has no conversation, only commits and what you did yourself"),
            "To remove a file's versions, name the file.",
        ));
    }
    let timeline = fresh_timeline(worker, session.id)?;
    timeline.require_rest()?;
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
    Ok(timeline)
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
    place: &Place,
    typed: &str,
    confirmed: bool,
) -> Result<(LanePath, ForgottenFile)> {
    let project = &place.project;
    let (_lock, _room) = (project.flow_lock.lock(), project.room_for_repair()?);
    let path = project.run(|worker| name_in_lane(worker.store(), &place.root, typed))?;
    if path.is_root() {
        return Err(Error::bad_input(
            format!("{typed} is the whole project"),
            "Name a file or a folder in it. To forget the project, see `turnback status` for its store, and delete that folder.",
        ));
    }
    take_in_the_present(project)?;
    progress::stage("Looking for its versions and its text")?;
    let (traces, forgotten) = project.read_stored(|store| Traces::find(store, &path))?;
    let summary = format!("Forgot the stored versions of {path}");
    if forgotten.versions + forgotten.quotations == 0 && !may_be_thrown_away(project, &summary)? {
        finish_earlier(project, confirmed)?;
        return Err(Error::not_found(
            format!("No version of {path} is stored, and no call is known to have shown it"),
            "Check the spelling. If `turnback search` finds the secret, remove it with `turnback forget --text`.",
        ));
    }
    if confirmed {
        remove(project, traces, &summary)?;
        crate::protect::update_mirrors(project);
        project
            .mirrors()
            .forget(&path.as_path())
            .could_not(|| "remove the copies of git's objects")?;
        super::borrowed::release_packs(project)?;
        finish(project)?;
    }
    Ok((path, forgotten))
}

/// From every conversation, and with every version of a file that has it.
pub fn forget_text(project: &Arc<Project>, text: &str, confirmed: bool) -> Result<ForgottenText> {
    let (_lock, _room) = (project.flow_lock.lock(), project.room_for_repair()?);
    take_in_the_present(project)?;
    progress::stage("Looking for the text")?;
    let (traces, forgotten) = project.read_stored(|store| Traces::of_text(store, text))?;
    if forgotten.versions + forgotten.quotations == 0 {
        finish_earlier(project, confirmed)?;
        let hint = "Check the spelling: capitals count. If it is right, there is nothing to do.";
        return Err(Error::not_found("That text is nowhere in this project's history", hint));
    }
    if confirmed {
        remove(project, traces, "Forgot a piece of text")?;
        super::borrowed::release_packs(project)?;
        finish(project)?;
    }
    Ok(forgotten)
}

/// Or the next snapshot would take a version that is on disk now for a new one.
fn take_in_the_present(project: &Arc<Project>) -> Result<()> {
    let mut lanes = project.run(|it| it.catch_up().and_then(|()| LaneRecord::all(it.store())))?;
    lanes.retain(|lane| !lane.is_deleted() && lane.row.since.is_some() && lane.row.root.exists());
    for lane in lanes {
        project.run(|worker| worker.snapshot(lane.row.id, Depth::Watched))?;
    }
    Ok(())
}

/// `summary` is for the event that tells of it.
fn remove(project: &Arc<Project>, mut traces: Traces, summary: &str) -> Result<()> {
    crate::testing::gate("forget");
    progress::point_of_no_return()?;
    progress::stage("Removing its text from conversations")?;
    traces.remove_quotations(project)?;
    Rewrite::owe(&project.store)?;
    project.run(|worker| {
        let present = traces.present_paths();
        let stand_ins = traces.remove_the_rest(worker.store())?;
        present.iter().try_for_each(|path| worker.reload_lanes(path))?;
        let (note, store) = (tell(worker, NoteStep::Forgot, summary)?, worker.store());
        stand_ins.iter().try_for_each(|id| store.note_removal(*id, note.0, Removal::Forgotten))
    })
}

/// Whether the file has been forgotten before, and git has since thrown objects away that Turnback keeps.
fn may_be_thrown_away(project: &Arc<Project>, summary: &str) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM notes WHERE summary = ?)";
    let was_forgotten = project.read_stored(|store| store.value(sql, [summary]))?;
    if was_forgotten {
        crate::protect::update_mirrors(project);
    }
    Ok(was_forgotten && project.mirrors().has_remnants())
}

/// There may be nothing left to find because the same `forget` was cut short near its end.
fn finish_earlier(project: &Arc<Project>, confirmed: bool) -> Result<()> {
    if confirmed && Rewrite::is_owed(&project.store) { finish(project) } else { Ok(()) }
}

fn finish(project: &Arc<Project>) -> Result<()> {
    progress::point_of_no_return()?;
    crate::rollback::remove_merge_files(project);
    finish_forgetting(project).map_err(|error| Error {
        message: format!("It is forgotten, but traces may be left in the store's file. {error}"),
        hint: "Mend the cause, and run `turnback gc` to remove them.".into(),
        ..error
    })
}
