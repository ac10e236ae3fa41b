//! The run that "the last one" means to somebody who wants to undo it.

use turnback_protocol::Form;

use super::{Change, Checkpoint, Flips, Operation, Run, RunId, Session, Timeline};
use crate::error::{Error, Result};
use crate::store::{Json, Moment, Store};
use crate::workspace::{LaneId, LanePath, LaneRow, RepositoryChange, State};

/// The newest run whose changes to files are still in effect, in the named session or in any of the lane.
pub fn last_run(
    store: &Store,
    lane: Option<LaneId>,
    session: Option<&str>,
    except: Option<RunId>,
) -> Result<(Timeline, Run)> {
    let timeline = Timeline::load(store, Session::find(store, session, lane)?)?;
    let mut runs = timeline.runs.to_vec();
    if session.is_none() {
        let others = Run::in_lane(store, timeline.session.lane)?.into_iter();
        runs.extend(others.filter(|run| run.session != timeline.session.id));
        runs.sort_by_key(|run| run.started);
    }
    for run in runs.into_iter().rev().filter(|run| Some(run.id) != except) {
        if has_changes_in_effect(store, timeline.session.lane, &run)? {
            let is_shown = timeline.runs.iter().any(|shown| shown.id == run.id);
            let own = || Timeline::load(store, Session::get(store, run.session)?);
            return Ok((if is_shown { timeline } else { own()? }, run));
        }
    }
    // What a running command does is not known yet.
    except.map_or_else(|| timeline.require_rest(), |_| Ok(()))?;
    let hint =
        "`turnback timeline` lists the checkpoints, and `turnback redo` takes a rollback back.";
    Err(Error::not_found("No run has changes to files that are left to undo", hint))
}

fn has_changes_in_effect(store: &Store, lane: LaneId, run: &Run) -> Result<bool> {
    let calls = Checkpoint::by_agent_in(store, run.id)?;
    let mut changes = Change::of_checkpoints(store, &Vec::from_iter(calls.iter().map(|it| it.id)))?;
    for call in calls.iter().filter(|call| call.git_changes().next().is_some()) {
        let meanwhile = Change::between(store, call.lane, call.before, call.after)?;
        changes.extend(meanwhile.into_iter().filter(|change| change.owner.is_git()));
    }
    let mut removing =
        calls.iter().flat_map(Checkpoint::git_changes).filter(|it| is_removal(&it.change));
    let is_still_gone = |top: &LanePath| {
        LaneRow::state(store, lane, &top.join(b".git")).is_ok_and(|it| it == State::Absent)
    };
    if removing.any(|it| is_still_gone(&it.top))
        && last_settled(store, run, run.ended.unwrap_or(Moment::END))?.is_none()
    {
        return Ok(true);
    }
    // Otherwise undoing the last run would silently mean the good one before it.
    let is_gone = |path| LaneRow::state(store, lane, path).is_ok_and(|it| it == State::Absent);
    let is_loss = |it: &&Change| it.before.skip().is_some() && !it.path.is_disposable();
    if let Some(loss) = changes.iter().filter(is_loss).find(|it| is_gone(&it.path))
        && rollbacks_since(store, run, loss.at)?.is_empty()
    {
        return Ok(true);
    }
    let flips = Flips::of(store, lane, &changes)?;
    changes.retain(|change| is_undoable(change) && flips.in_effect(change, Moment::END));
    let Some(first) = changes.iter().map(|change| change.at).min() else { return Ok(false) };
    let Some(settled) = last_settled(store, run, first)? else { return Ok(true) };
    // That rollback has left them on purpose, or found them gone. But git may have brought one back.
    for change in &changes {
        let later = Change::of_path_since(store, lane, &change.path, settled)?;
        if change.at > settled
            || later.iter().any(|it| it.owner.is_git() || it.owner.is_operation())
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The end of the session's newest rollback to before `moment` that has left nothing to decide.
fn last_settled(store: &Store, run: &Run, moment: Moment) -> Result<Option<Moment>> {
    let standing = rollbacks_since(store, run, moment)?.into_iter();
    // One that has left something to decide raises the question again.
    let mut settled = standing.map_while(|(end, it)| Some((end, it.settled_since?)));
    Ok(settled.find(|(_, since)| *since < moment).map(|(end, _)| end))
}

/// Those of the run's session that still stand, the newest first, each with its end.
fn rollbacks_since(store: &Store, run: &Run, moment: Moment) -> Result<Vec<(Moment, Operation)>> {
    let sql = "SELECT after, operation FROM checkpoints WHERE operation != 'null' AND +session = ? AND after > ? ORDER BY id";
    let all: Vec<(Moment, Json<Operation>)> =
        store.rows(sql, (run.session, moment), |row| row.try_into())?;
    let all = all.into_iter().rev().map(|(end, Json(operation))| (end, operation));
    Ok(all.filter(|(_, it)| !it.undone && it.form == Some(Form::Rollback)).collect())
}

/// Folders, new data and what is not captured may outlast a rollback, and must not hold the next one up.
fn is_undoable(Change { path, before, after, edit, .. }: &Change) -> bool {
    let is_new_data = *before == State::Absent && (after.is_data() || path.is_outside());
    let has_content = |state: &State| state.content().or(state.copy()).is_some();
    let is_known = has_content(before) || (*before == State::Absent && has_content(after));
    edit.is_some() || (is_known && !is_new_data && !path.is_by_product())
}

/// Of a whole repository that can be brought back.
fn is_removal(change: &RepositoryChange) -> bool {
    matches!(change, RepositoryChange::Folder { before: Some(_), .. })
}
