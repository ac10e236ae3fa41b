//! Records the life of tool calls: a snapshot before each, and one after.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::params;

use super::attribution::{Circumstances, claim};
use super::sender::{Sender, activate, run_of};
use super::witness::{Stage, uncaptured};
use super::{guard, stakes};
use crate::error::Result;
use crate::project::Worker;
use crate::protect::AtStake;
use crate::shell::{Line, Reach, Target};
use crate::store::{Moment, Store};
use crate::time;
use crate::timeline::{
    Call, CallEvent, CallResult, CallState, CallStatus, Checkpoint, CheckpointId, CheckpointKind,
    Effect, Footprint, GitWork, Run, RunId, Session,
};
use crate::workspace::{Depth, LaneId, LanePath, LaneRow, Location};

/// A call's start is worked out from its end, which is reported this much later at worst.
pub const REPORTING_DELAY: Duration = Duration::from_millis(150);

/// An interrupted command may go on writing this long after its result has been recorded.
const STOPPING_TIME: Duration = Duration::from_secs(3);

const CHANGED_AND_MOVED: &str = "files changed as it moved the project, so they are not known to be its work. `--exact` brings them back";

pub fn start(worker: &mut Worker, sender: &mut Sender, call: &Call) -> Result<()> {
    let Sender { cwd, waiter, .. } = *sender;
    if let Some(output) = guard::objection(worker.store(), &sender.session, call, cwd)? {
        waiter.refuse(output.clone());
        let refusal = CallResult { status: CallStatus::Denied, output, subagent: None };
        return report(worker, sender, call, &refusal, None);
    }
    let known = Checkpoint::started_as(worker.store(), &sender.native, call, !waiter.has_left())?;
    if known.as_ref().is_some_and(|known| known.state() != Some(CallState::Unwatched)) {
        return Ok(());
    }
    let run = activate(worker, sender)?;
    let line = call.line();
    let new = describe(worker, sender, run, call, line.as_ref())?;
    let reach = line.as_ref().map(|line| Reach::of(line, cwd));
    let (mut stakes, followed) = stakes::of(worker, &new, reach.as_ref())?;
    let mut named: BTreeSet<_> = new.named_paths().collect();
    if let Some(reach) = &reach {
        named.extend(stakes::outputs_named(worker.lane(new.lane)?, reach));
    }
    let mut depth = depth_around(&new);
    if new.may_write_anywhere() && reach.as_ref().is_some_and(Reach::only_reads) {
        waiter.note_reader();
        // A command in the background is closed below, and must first get all that it has changed.
        let open = Checkpoint::all_open(worker.store())?;
        if !open.iter().any(|other| other.is(CallState::is_in_background)) {
            depth = Depth::Tool;
        }
    }
    let now = worker.snapshot_with(new.lane, depth, named, &Circumstances::default())?;
    stakes.unread = AtStake::of(worker, new.lane, &stakes)?;
    waiter.stakes.get_or_init(|| stakes);
    let has_snapshot = !waiter.has_left() || !waiter.holds_a_writer();
    // The formatters of this thread's last call have finished by now, and the agent no longer waits
    // for a command that it left running.
    close_where(worker, now, |other| {
        other.thread == Some(sender.thread.id)
            && (!other.is_unfinished() || other.is(CallState::is_in_background))
    })?;
    let mut started = Checkpoint { before: now, after: now, has_snapshot, ..new };
    started.advance(CallEvent::Started);
    if let Some((line, reach)) = line.as_ref().zip(reach) {
        read_command(worker, &mut started, line, reach, &followed)?;
    }
    let started = match known {
        Some(known) => {
            let started = Checkpoint { id: known.id, record: known.record, ..started };
            started.save(worker.store())?;
            started
        }
        None => started.insert(worker.store())?,
    };
    if crate::agent::named(&sender.native.agent).is_ok_and(|agent| agent.is_part_of_editor) {
        expect_saves(worker, &started)?;
    }
    Ok(())
}

/// For a call of an agent that saves through its editor.
fn expect_saves(worker: &Worker, call: &Checkpoint) -> Result<()> {
    let root = LaneRow::get(worker.store(), call.lane)?.root;
    for file in call.named_paths().map(|path| path.on_disk(&root)) {
        let is_unsaved = !worker.project.editors.unsaved(|it| it == file).is_empty();
        worker.project.sightings().expected_saves.lock().expect(call.id, file, is_unsaved);
    }
    Ok(())
}

/// Notes what a command that has not yet run may write.
fn read_command(
    worker: &mut Worker,
    call: &mut Checkpoint,
    line: &Line,
    reach: Reach,
    followed: &[Target],
) -> Result<()> {
    let project = worker.project.clone();
    let (lane, store) = worker.lane_and_store(call.lane)?;
    let noted = uncaptured::note(&project, store, lane, call, &reach, followed)?;
    if let Some(state) = call.call.as_mut().filter(|state| state.effect == Effect::Unknown) {
        // Wherever such a command runs, all that it writes is known.
        if !reach.builds() {
            state.gap = None;
        }
        (state.footprint, state.uncaptured) = (Some(Footprint::new(line, &reach, lane)), noted);
        state.git = GitWork::of_command(&state.tool, reach.git);
    }
    Ok(())
}

/// For a call that its agent has put among its background tasks.
pub fn leave_running(worker: &Worker, sender: &Sender, call: &Call) -> Result<()> {
    let found = Checkpoint::ended_as(worker.store(), &sender.native, call)?;
    let stage = Stage::Task(sender.native.id);
    let open = found.filter(|call| call.is(CallState::is_open));
    open.map_or(Ok(()), |call| let_linger(worker, &call, stage))
}

fn let_linger(worker: &Worker, call: &Checkpoint, stage: Stage) -> Result<()> {
    worker.project.sightings().lingering.lock().add(worker, call, stage)
}

/// Notes what a call that is no longer waited for has left running, and what it has done unseen.
fn note_aftermath(worker: &Worker, call: &mut Checkpoint) -> Result<()> {
    let Some(state) = call.call.as_ref().filter(|state| state.effect == Effect::Unknown) else {
        return Ok(());
    };
    if call.status() == Some(CallStatus::Interrupted) {
        let_linger(worker, call, Stage::Interrupted(time::now()))?;
    } else if state.footprint.as_ref().is_some_and(|footprint| footprint.detaches) {
        let_linger(worker, call, Stage::Detached(time::now()))?;
    } else if state.footprint.as_ref().is_some_and(|footprint| footprint.is_open_ended) {
        let_linger(worker, call, Stage::Ended(time::now()))?;
    }
    let goes_on = worker.project.sightings().lingering.lock().has(call.id);
    uncaptured::compare(worker.store(), &worker.project.clock, call, goes_on)
}

/// A command that only reads owns no change, so no scan has to tell what came before it from what came
/// after. If it writes all the same, the watcher or the next scan finds that.
pub fn depth_around(call: &Checkpoint) -> Depth {
    let footprint = call.call.as_ref().and_then(|state| state.footprint.as_ref());
    let only_reads = footprint.is_some_and(|footprint| footprint.only_reads);
    if call.may_write_anywhere() && !only_reads { Depth::Call } else { Depth::Tool }
}

/// The call's checkpoint, not yet stored.
fn describe(
    worker: &mut Worker,
    sender: &mut Sender,
    run: RunId,
    call: &Call,
    line: Option<&Line>,
) -> Result<Checkpoint> {
    let cwd = sender.cwd;
    let id = lane_of(worker, sender.session.lane, cwd)?;
    let now = worker.tick();
    let (lane, store) = worker.lane_and_store(id)?;
    let mut paths: Vec<LanePath> = Vec::new();
    if let Effect::Writes(named) = &call.effect {
        paths.extend(named.iter().flat_map(|path| lane.names_written(&cwd.join(path))));
        paths.dedup();
    }
    let checkpoint = Checkpoint::new(&sender.session, run, CheckpointKind::Tool, "", now)
        .in_thread(&sender.thread);
    let container = outer_call(store, sender, run, call)?.or(checkpoint.container);
    let checkpoint = Checkpoint { lane: id, container, ..checkpoint };
    let mut checkpoint = checkpoint.for_call(store, call, line, lane.root(), paths)?;
    if let Some(state) = checkpoint.call.as_mut().filter(|_| call.effect == Effect::Unknown) {
        state.git = GitWork::of_tool(&call.tool);
        let folder = cwd.display();
        state.gap = lane.why_left_out(cwd).map(|cause| {
            format!(
                "it ran in {folder}, which is not captured ({cause}), so what it did there stays"
            )
        });
    }
    Ok(checkpoint)
}

fn outer_call(
    store: &Store,
    sender: &Sender,
    run: RunId,
    call: &Call,
) -> Result<Option<CheckpointId>> {
    let outer = match call.inside.as_deref() {
        None => None,
        Some("") => {
            let own = "run = ? AND thread = ? AND kind = 'tool' AND NOT live ORDER BY id";
            let mut scripts = Checkpoint::select(store, own, params![run, sender.thread.id])?;
            scripts.retain(|script| script.effect() == Some(&Effect::Contains));
            // Scripts run in turn, and the last may go on after it has answered.
            scripts.iter().find(|script| script.is_unfinished()).or(scripts.last()).cloned()
        }
        Some(outer) => Checkpoint::find(store, sender.native.id, CheckpointKind::Tool, outer)?,
    };
    Ok(outer.map(|outer| outer.id))
}

/// A call made in another worktree of the project belongs to that lane.
fn lane_of(worker: &Worker, own: LaneId, cwd: &Path) -> Result<LaneId> {
    let root = LaneRow::get(worker.store(), own)?.root;
    match Location::of(cwd) {
        Ok(here) if here.root != root && here.project == Location::at(&root).project => {
            LaneRow::find_or_add(worker.store(), &here.root)
        }
        _ => Ok(own),
    }
}

/// An agent's own report of a call's end.
pub fn report(
    worker: &mut Worker,
    sender: &mut Sender,
    call: &Call,
    result: &CallResult,
    duration: Option<Duration>,
) -> Result<()> {
    let known = Checkpoint::ended_as(worker.store(), &sender.native, call)?;
    let checkpoint = match known {
        Some(known) => known,
        None => {
            let run = run_of(worker, sender)?;
            describe(worker, sender, run, call, call.line().as_ref())?.insert(worker.store())?
        }
    };
    checkpoint.nest_subagent(worker.store(), &sender.thread, result)?;
    finish(worker, checkpoint, result, duration, None)
}

/// Ends a call, or adds to what is known of one that has ended in another way.
/// `ended` is for an end that is not reported as it happens.
pub fn finish(
    worker: &mut Worker,
    mut call: Checkpoint,
    result: &CallResult,
    duration: Option<Duration>,
    ended: Option<Timestamp>,
) -> Result<()> {
    let project = worker.project.clone();
    let reported =
        project.sightings().endings.reported(worker.store(), &call)?.unwrap_or_else(time::now);
    let began = duration
        .map(|duration| (reported - REPORTING_DELAY).checked_sub(duration).unwrap_or_default());
    project.sightings().expected_saves.lock().note_end(call.id);
    let Some(state) = call.state() else { return Ok(()) };
    let (end, is_file_tool) =
        (result.status.into(), matches!(call.effect(), Some(Effect::Writes(_))));
    let has_run = state.has_run(end, is_file_tool);
    let owns_changes = has_run && call.has_snapshot && state != CallState::Unwatched;
    if let CallState::Settling(_) | CallState::Ended(_) = state {
        // The transcript was quicker than the hook, but does not say when the call began.
        let Some(began) = began.filter(|_| owns_changes) else { return Ok(()) };
        return claim(worker.store(), &call, project.clock.moment_at(began), call.after);
    }
    call.advance(CallEvent::Ending { owns_changes });
    call.save(worker.store())?;

    // A call that ended before its start was noticed has been quick.
    let just_now = reported - REPORTING_DELAY * 4;
    let has_run_unnoticed = state.is_waiting() || state == CallState::GivenUp;
    let agent = crate::agent::named(&Session::get(worker.store(), call.session)?.agent);
    let may_have_waited = agent.is_ok_and(|agent| agent.asks_without_event);
    let began = match began {
        Some(began) if has_run_unnoticed || may_have_waited => Some(began),
        None if state.is_waiting() && !is_file_tool => Some(just_now),
        _ => None,
    };
    if owns_changes && has_run_unnoticed {
        let from = project.clock.moment_at(began.unwrap_or(just_now));
        claim(worker.store(), &call, from, Moment::END)?;
    }
    let ended = ended.filter(|ended| project.clock.moment_at(*ended) > call.before);
    let ended = ended.and_then(|ended| ended.checked_add(STOPPING_TIME).ok());
    let circumstances = Circumstances { ending: Some(call.id), began, ended, written: None };
    stakes::follow_arrivals(worker.lane(call.lane)?);
    let named = call.named_paths().collect();
    let now = worker.snapshot_with(call.lane, depth_around(&call), named, &circumstances)?;

    let mut call = Checkpoint { after: now, ..Checkpoint::get(worker.store(), call.id)? };
    call.advance(CallEvent::Ended { end, may_be_formatted: owns_changes && is_file_tool });
    call.keep_result(worker.store(), result, None)?;
    if has_run {
        note_aftermath(worker, &mut call)?;
        let lane = worker.lane(call.lane)?;
        if let Some(details) = &mut call.call
            && lane.moved_to().is_some_and(|folder| lane.has_changed_in(&folder))
        {
            details.gap = Some(CHANGED_AND_MOVED.into());
        }
    } else if let Some(details) = &mut call.call {
        details.uncaptured.clear();
    }
    call.save(worker.store())
}

pub fn end_batch(
    worker: &mut Worker,
    sender: &mut Sender,
    batch: &[(Call, CallResult)],
) -> Result<()> {
    let mut waiting = Checkpoint::open_in_thread(worker.store(), sender.thread.id)?;
    waiting.retain(|call| call.is(CallState::is_waiting));
    for (call, result) in batch {
        // A call that was let through has had an end of its own.
        let was_refused =
            waiting.iter().any(|waiting| waiting.native_id.as_ref() == Some(&call.id));
        let status = if was_refused { CallStatus::Denied } else { result.status };
        report(worker, sender, call, &CallResult { status, ..result.clone() }, None)?;
    }
    let is_settling =
        |call: &Checkpoint| call.thread == Some(sender.thread.id) && !call.is_unfinished();
    let settling = Checkpoint::all_open(worker.store())?.into_iter().filter(is_settling);
    for lane in settling.map(|call| call.lane).collect::<BTreeSet<_>>() {
        let now = worker.snapshot(lane, Depth::Tool)?;
        close_where(worker, now, |call| is_settling(call) && call.lane == lane)?;
    }
    Ok(())
}

/// Lets open calls own no more changes. Those without a result count as interrupted.
pub fn close_where(
    worker: &Worker,
    now: Moment,
    is_over: impl Fn(&Checkpoint) -> bool,
) -> Result<()> {
    for mut call in Checkpoint::all_open(worker.store())?.into_iter().filter(is_over) {
        let Some(state) = call.state() else { continue };
        call.advance(CallEvent::Closed);
        if state.is_under_way() {
            call.after = now;
        }
        if state.is_in_background() {
            let own = "UPDATE natives SET background = 1 WHERE id = (SELECT native FROM threads WHERE id = ?)";
            worker.store().execute(own, [call.thread])?;
            if let Some(native) = Run::get(worker.store(), call.run)?.native {
                let_linger(worker, &call, Stage::Task(native))?;
            }
        }
        if state.is_in_background() || state.is_running() {
            note_aftermath(worker, &mut call)?;
        }
        call.save(worker.store())?;
    }
    Ok(())
}
