//! Carries out a previewed plan: journal, write, record.

use std::collections::{BTreeSet, HashMap};

use turnback_protocol::{GoBack, Launch, Scope, Verdict};

use super::preview::{Prepared, others_affected, preview, transitions, with_plan};
use crate::agent::Environment;
use crate::conversation::notice::{RESUMED, later_changes, tell_model};
use crate::conversation::resume::{FirstPrompt, Given, launch, resume_at};
use crate::error::{Error, ErrorCode, Result};
use crate::plan::PathPlan;
use crate::plan::merge::line_edits;
use crate::project::{Place, Worker};
use crate::record::{Circumstances, aside};
use crate::review::lines_in_words;
use crate::store::{Moment, Store};
use crate::timeline::{
    Change, Checkpoint, CheckpointKind, Flips, LineEdit, Native, Operation, Owner, Position, Run,
    Session, Target, path_to,
};
use crate::workspace::{Depth, Skip, State, Write, WriteFailure, Writes};

pub enum Applied {
    Done(Prepared, Done),
    /// Nothing was written, because the plan is no longer the one that was confirmed.
    Stale(Prepared),
}

#[derive(Default)]
pub struct Done {
    /// `None` if there was nothing to do.
    pub checkpoint: Option<String>,
    pub launch: Option<Launch>,
    pub undone_prompt: Option<String>,
}

/// The plan is made again in the job that writes, so nothing is recorded between the two.
pub fn apply(
    place: &Place,
    environment: &Environment,
    request: &GoBack,
    confirmed: &str,
) -> Result<Applied> {
    let _room = place.project.room_for_repair()?;
    let (found, mut reversal) = match transitions::find(place, request)? {
        Some((found, reversal)) => (Some(found), reversal),
        None => (None, None),
    };
    if let Some(found) = found.as_ref().filter(|_| reversal.is_some()) {
        let plan = transitions::preview(place, found, reversal, request)?;
        if plan.id != confirmed {
            return Ok(Applied::Stale(plan));
        }
        reversal = plan.reversal;
    }
    let commit = reversal.as_ref().map(|it| it.make(&place.root)).transpose()?;
    let finish = |worker: &mut Worker, plan| {
        let plan = Prepared { reversal: reversal.clone(), ..plan };
        carry_out(worker, plan, commit.clone(), environment, request, confirmed)
    };
    let applied = match &found {
        Some(found) => place.project.run(|worker| {
            let (plan, _) = transitions::plan_files(worker, found, request)?;
            finish(worker, plan)
        })?,
        None => with_plan(place, request, Some(confirmed), finish)?,
    };
    applied.map_or_else(|| preview(place, request).map(Applied::Stale), Ok)
}

/// `None` if a file changed just as it was to be written.
fn carry_out(
    worker: &mut Worker,
    mut plan: Prepared,
    commit: Option<String>,
    environment: &Environment,
    request: &GoBack,
    confirmed: &str,
) -> Result<Option<Applied>> {
    if let Some(file) = plan.unsaved.first() {
        return Err(Error::new(
            ErrorCode::UnsavedBuffers,
            format!("{} has unsaved edits in an editor", file.display()),
            "Save the file and try again. Your edits are then kept.",
        ));
    }
    if plan.id != confirmed {
        return Ok(Some(Applied::Stale(plan)));
    }
    let flips = plan.paths.iter().any(|path| path.verdict.writes() && !path.flips.is_empty());
    if !plan.is_effective() && !flips {
        mark_redone(worker, &plan, request)?;
        return Ok(Some(Applied::Done(plan, Done::default())));
    }
    keep_present(worker, &plan)?;
    let write =
        |plan: &PathPlan| Write { path: plan.path.clone(), from: plan.now, to: plan.wanted };
    let writes = Writes {
        files: plan.writes().map(write).collect(),
        in_place: plan.writes().filter(|it| it.is_in_place).map(|it| it.path.clone()).collect(),
        git: plan.git.writes.clone(),
        commit: commit.clone(),
    };
    let (lane, store) = worker.lane_and_store(plan.lane.id)?;
    match lane.write(store, &writes)? {
        Ok(()) => {}
        Err(WriteFailure::Changed) => return Ok(None),
        Err(WriteFailure::Cancelled) => return Err(crate::progress::cancelled()),
        Err(WriteFailure::Io { path, cause }) => {
            return Err(Error::new(
                ErrorCode::WriteFailed,
                format!("Could not write {}: {cause}", path.on_disk(&plan.lane.root).display()),
                "Nothing has changed. Mend the cause and try again, or name only the other paths.",
            ));
        }
    }
    // HEAD moves within the job, since no snapshot may find the files without their commit.
    // If this fails, the journal is still there, and the files are put back.
    if let Some((reversal, commit)) = plan.reversal.as_ref().zip(commit) {
        reversal.put_on_head(&plan.lane.root, &commit)?;
    }
    let operation = record(worker, &plan, request, writes.files)?;
    worker.keep_so_far()?;

    let mut done = Done { checkpoint: Some(operation.name), ..Done::default() };
    if let Some(head) = plan.head {
        // The files have been written, so a prompt that cannot be read is no failure.
        let old_head = plan.timeline.session.head;
        done.undone_prompt = undone_prompt(worker.store(), old_head, head).unwrap_or_default();
        if crate::agent::named(&plan.timeline.session.agent).is_err() {
            return Ok(Some(Applied::Done(plan, done)));
        }
        // The files are back whether or not the conversation can be resumed.
        match relaunch(worker, environment, &plan, request, head) {
            Ok(launch) => done.launch = Some(launch),
            Err(error) => {
                plan.notes.push(format!("The conversation cannot be resumed from here. {error}."))
            }
        }
    }
    Ok(Some(Applied::Done(plan, done)))
}

/// Gives what has changed since the session's last checkpoint one of its own.
fn keep_present(worker: &Worker, plan: &Prepared) -> Result<()> {
    let store = worker.store();
    let sql = "SELECT coalesce(max(after), 0) FROM checkpoints WHERE session = ? AND live";
    let last: Moment = store.value(sql, [plan.timeline.session.id])?;
    let changes = Change::between(store, plan.lane.id, last, Moment::END)?;
    if last == Moment(0) || changes.iter().any(|change| change.owner != Owner::Nobody) {
        let (kind, text) = (CheckpointKind::Mark, Checkpoint::BEFORE_GOING_BACK);
        aside(store, &plan.timeline, plan.lane.id, kind, text, plan.now)?.insert(store)?;
    }
    Ok(())
}

fn record(
    worker: &mut Worker,
    plan: &Prepared,
    request: &GoBack,
    writes: Vec<Write>,
) -> Result<Checkpoint> {
    let Prepared { timeline, lane, title, now, .. } = plan;
    let (store, session) = (worker.store(), &plan.timeline.session);
    let head_after = plan.head.unwrap_or(session.head);
    // A redo would bring the files of an undone commit back, but not the commit.
    let form = plan.reversal.is_none().then_some(request.form);
    let operation = Operation {
        form,
        head_after,
        landed: plan.landed,
        has_left_some: plan.landed.is_some()
            && (!request.paths.is_empty() || plan.listed().any(|path| !path.verdict.writes())),
        settled_since: plan.back_to.filter(|_| !plan.is_partial()),
        git: plan.git.changes.clone(),
        ..Operation::at(session.head)
    };
    let checkpoint = aside(store, timeline, lane.id, CheckpointKind::Rollback, title, *now)?;
    let mut checkpoint = Checkpoint { operation: Some(operation), ..checkpoint }.insert(store)?;

    let (mut named, mut written) = (BTreeSet::new(), HashMap::new());
    let present = worker.lane(lane.id)?;
    for Write { path, from, to } in writes {
        // Naming a protected file would capture it.
        if to.is_protected() || (from.is_protected() && to == State::Absent) {
            present.follow(path.clone());
        } else {
            named.insert(path.clone());
        }
        written.insert(path, to);
    }
    for write in &plan.git.writes {
        let state = if write.removes_git() { State::Absent } else { State::Skipped(Skip::Git) };
        written.insert(write.top.join(b".git"), state);
        if !write.top.is_outside() {
            present.follow(write.top.join(b".git"));
        }
    }
    let circumstances =
        Circumstances { written: Some((checkpoint.id, written)), ..Circumstances::default() };
    checkpoint.after = worker.snapshot_with(plan.lane.id, Depth::Watched, named, &circumstances)?;
    let store = worker.store();
    checkpoint.save(store)?;
    for path in plan.paths.iter().filter(|path| path.verdict.writes()) {
        for &(change, before, after) in &path.rebuilt {
            Change::resolve(store, change, before, after)?;
        }
        for (change, in_effect) in &path.flips {
            Flips::record(store, lane.id, *change, checkpoint.after, in_effect)?;
        }
    }
    Session::move_head(store, session.id, head_after)?;
    mark_redone(worker, plan, request)?;
    tell_models(store, plan)?;
    Ok(checkpoint)
}

fn tell_models(store: &Store, plan: &Prepared) -> Result<()> {
    const MAX_PARTS_NAMED: usize = 20;
    let paths: Vec<_> = plan.writes().map(|path| path.path.clone()).collect();
    if paths.is_empty() {
        return Ok(());
    }
    let mut news = format!("The user has changed files with Turnback ({}). ", plan.title);
    let mut parts = Vec::new();
    for path in plan.writes().filter(|path| path.is_in_part).take(MAX_PARTS_NAMED) {
        let [now, written] = [path.now, path.wanted].map(|state| state.bytes_or_empty(store));
        let part = |edit: &LineEdit| {
            let (lines, file) = (lines_in_words(&edit.old), path.path.to_string());
            format!("{lines} of {file:?}")
        };
        parts.extend(line_edits(&now, &written).iter().map(part));
    }
    if !parts.is_empty() {
        let more = if parts.len() > MAX_PARTS_NAMED { ", and more" } else { "" };
        let parts = parts[..parts.len().min(MAX_PARTS_NAMED)].join(", ");
        news += &format!("Only these parts were undone, numbered as they were: {parts}{more}. ");
    }
    news += "These have changed";
    for session in others_affected(store, plan)?.into_iter().chain([plan.timeline.session.id]) {
        for mut native in Native::of_session(store, session)? {
            tell_model(store, &mut native, &news, &paths)?;
        }
    }
    Ok(())
}

/// An operation stays the next to be redone until nothing of it is left that the person could still choose.
fn mark_redone(worker: &Worker, plan: &Prepared, request: &GoBack) -> Result<()> {
    let left =
        plan.paths.iter().any(|path| matches!(path.verdict, Verdict::Conflict | Verdict::Keep))
            || plan.git.rows.iter().any(|row| row.verdict == Verdict::Keep);
    let Some(id) =
        plan.redoes.filter(|_| !left && request.paths.is_empty() && request.hunks.is_empty())
    else {
        return Ok(());
    };
    let store = worker.store();
    if request.scope == Scope::ChatOnly && !Change::of_checkpoints(store, &[id])?.is_empty() {
        return Ok(());
    }
    let mut checkpoint = Checkpoint::get(store, id)?;
    checkpoint.operation.iter_mut().for_each(|operation| operation.undone = true);
    checkpoint.save(store)
}

/// The prompt that came right after the new head, if the head has moved back over it.
fn undone_prompt(
    store: &Store,
    old: Option<Position>,
    new: Option<Position>,
) -> Result<Option<String>> {
    let follows_new = |run: &Run| run.parent.map(|it| it.run) == new.map(|it| it.run);
    let next = path_to(store, old)?.into_iter().map(|(run, _)| run).find(follows_new);
    next.map_or(Ok(None), |run| Checkpoint::prompt_of(store, run.id))
}

fn relaunch(
    worker: &mut Worker,
    environment: &Environment,
    plan: &Prepared,
    request: &GoBack,
    head: Option<Position>,
) -> Result<Launch> {
    let (store, session) = (worker.store(), &plan.timeline.session);
    let mut native = resume_at(store, environment, session, head, Given::History)?;
    if let Some(name) = request.checkpoint.as_deref().filter(|_| plan.redoes.is_none()) {
        let target = Target::find(store, Some(plan.lane.id), Some(&session.name), name)?;
        let later = later_changes(store, &target.timeline, target.point(request.before).moment)?;
        tell_model(store, &mut native, RESUMED, &later)?;
    }
    launch(worker, environment, &native, &FirstPrompt::default())
}
