//! Decides whose each change is. In doubt it is uncertain, which a rollback leaves alone.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use super::{
    CallStatus, Change, ChangeId, Checkpoint, CheckpointId, Effect, Note, Owner, Session,
    SessionId, git_results,
};
use crate::error::Result;
use crate::store::{Moment, Store};
use crate::workspace::{Difference, LaneId, LanePath, Snapshot, State};

/// How long after a file tool's end a rewrite of its file is taken for a formatter hook's.
const FORMATTER_TIME: Duration = Duration::from_secs(10);

/// What the caller knows about a snapshot, beyond the open calls.
#[derive(Default)]
pub struct Circumstances {
    /// Turnback itself has just written these states, for this checkpoint.
    pub written: Option<(CheckpointId, HashMap<LanePath, State>)>,
    pub save: Option<Save>,
    /// This call is ending.
    pub ending: Option<CheckpointId>,
    /// The ending call had been waiting for permission until then.
    pub began: Option<Moment>,
    /// The ending call was over by then.
    pub ended: Option<Moment>,
}

/// A save that an editor reported.
pub struct Save {
    pub path: LanePath,
    /// What is on disk is what the editor saved.
    pub matches: bool,
}

/// Logs a snapshot's differences with their owners. `calls` are the lane's open calls.
pub fn attribute(
    store: &Store,
    lane: LaneId,
    moment: Moment,
    snapshot: Snapshot,
    calls: Vec<Checkpoint>,
    circumstances: &Circumstances,
) -> Result<()> {
    if snapshot.differences.is_empty() && snapshot.git.is_empty() {
        return Ok(());
    }
    let mut working = Session::working_in(store, lane)?;
    working.extend(calls.iter().map(|call| call.session));
    working.sort();
    working.dedup();
    let automated = Note::automated_until(store, lane)?;
    let judge = Judge { calls: &calls, working, automated, circumstances, moment };
    let mut owning = BTreeSet::new();
    for difference in snapshot.differences {
        let (owner, checkpoint, sessions) = judge.decide(&difference);
        owning.extend(checkpoint);
        let Difference { path, before, after, origin, linked, .. } = difference;
        let id = ChangeId(0);
        Change {
            id,
            lane,
            at: moment,
            path,
            before,
            after,
            origin,
            linked,
            owner,
            checkpoint,
            sessions,
            edit: None,
        }
        .insert(store)?;
    }
    let shells = || calls.iter().filter(|call| is_running_shell(call));
    if shells().count() > 1 && shells().any(|call| owning.contains(&call.id)) {
        join_group(store, shells().cloned().collect())?;
    }
    for call in calls.iter().filter(|call| owning.contains(&call.id) && !call.is_unfinished()) {
        Checkpoint { after: moment, ..call.clone() }.save(store)?;
    }
    // Git writes the files first and moves HEAD last, perhaps several snapshots later.
    let unfinished = calls.iter().filter(|call| call.effect() == Some(&Effect::Unknown));
    let since = unfinished.map(|call| call.before).min().unwrap_or(Moment(moment.0 - 1));
    git_results::separate(store, lane, since, &snapshot.git)
}

/// Gives a call what was seen from `from` to `to`, while it was not known to be running.
pub fn claim(store: &Store, call: &Checkpoint, from: Moment, to: Moment) -> Result<()> {
    let is_shell = call.effect() == Some(&Effect::Unknown);
    for mut change in Change::between(store, call.lane, from.max(call.before), to)? {
        if change.owner == Owner::Unclaimed
            && (is_shell || names(call, &change.path, change.before, change.after))
        {
            (change.owner, change.checkpoint, change.sessions) =
                (Owner::Call, Some(call.id), vec![call.session]);
        } else if is_shell && change.owner == Owner::Call && change.sessions != [call.session] {
            let other = change.checkpoint.map(|id| Checkpoint::get(store, id)).transpose()?;
            if other.is_none_or(|other| other.effect() != Some(&Effect::Unknown)) {
                continue;
            }
            (change.owner, change.checkpoint) = (Owner::Uncertain, None);
            change.sessions.push(call.session);
        } else {
            continue;
        }
        change.save(store)?;
    }
    Ok(())
}

struct Judge<'a> {
    calls: &'a [Checkpoint],
    /// The sessions that may be changing files.
    working: Vec<SessionId>,
    /// An automation may have been writing until then.
    automated: Moment,
    circumstances: &'a Circumstances,
    moment: Moment,
}

type Decision = (Owner, Option<CheckpointId>, Vec<SessionId>);

impl Judge<'_> {
    fn decide(&self, difference: &Difference) -> Decision {
        let Circumstances { written, save, .. } = self.circumstances;
        if difference.crossing {
            return (Owner::Crossing, None, Vec::new());
        }
        if let Some((operation, written)) = written
            && written.get(&difference.path) == Some(&difference.after)
        {
            return (Owner::Operation, Some(*operation), Vec::new());
        }
        let calls = || self.calls.iter().filter(|call| self.may_own(call, difference));
        let naming = || {
            calls()
                .filter(|call| names(call, &difference.path, difference.before, difference.after))
        };
        let running: Vec<_> = naming().filter(|call| call.is_unfinished()).collect();
        if !running.is_empty() {
            return self.one_of(&running);
        }
        if let Some(save) = save.as_ref().filter(|save| save.path == difference.path) {
            return match save.matches || self.working.is_empty() {
                true => (Owner::Person, None, Vec::new()),
                false => (Owner::Uncertain, None, self.working.clone()),
            };
        }
        let written = difference.written.unwrap_or(self.moment);
        if let Some(call) = naming().rfind(|call| written <= call.after.plus(FORMATTER_TIME)) {
            return self.one_of(&[call]);
        }
        let shells: Vec<_> = calls().filter(|call| is_running_shell(call)).collect();
        match (shells.is_empty(), self.working.is_empty()) {
            (false, _) if shells.iter().any(|call| call.before < self.automated) => {
                (Owner::Uncertain, None, self.working.clone())
            }
            (false, _) => self.one_of(&shells),
            (true, false) => (Owner::Unclaimed, None, self.working.clone()),
            (true, true) => (Owner::Person, None, Vec::new()),
        }
    }

    fn may_own(&self, call: &Checkpoint, difference: &Difference) -> bool {
        let Circumstances { ending, began, ended, .. } = self.circumstances;
        let too_early =
            began.zip(difference.written).is_some_and(|(began, written)| written < began);
        let too_late = ended.is_some_and(|ended| difference.written.unwrap_or(self.moment) > ended);
        call.status() != Some(CallStatus::Waiting)
            && !((too_early || too_late) && *ending == Some(call.id))
    }

    /// `calls` is not empty.
    fn one_of(&self, calls: &[&Checkpoint]) -> Decision {
        let ending = calls.iter().find(|call| Some(call.id) == self.circumstances.ending);
        let call = ending.unwrap_or(&calls[0]);
        if calls.iter().all(|other| other.session == call.session && other.live) {
            return (Owner::Call, Some(call.id), vec![call.session]);
        }
        let sessions: BTreeSet<_> = calls.iter().map(|call| call.session).collect();
        (Owner::Uncertain, None, sessions.into_iter().collect())
    }
}

fn is_running_shell(call: &Checkpoint) -> bool {
    call.effect() == Some(&Effect::Unknown) && call.status() == Some(CallStatus::Running)
}

/// Whether a file tool names the path, or had to create it as a folder.
fn names(call: &Checkpoint, path: &LanePath, before: State, after: State) -> bool {
    let made_folder = before == State::Absent && after.is_folder();
    let mut named = call.call.iter().flat_map(|call| &call.paths);
    named.any(|named| named == path || (made_folder && named.below(path).is_some()))
}

fn join_group(store: &Store, calls: Vec<Checkpoint>) -> Result<()> {
    let group = calls
        .iter()
        .map(|call| call.call.as_ref().and_then(|state| state.group).unwrap_or(call.id))
        .min();
    for mut call in calls {
        call.call.iter_mut().for_each(|state| state.group = group);
        call.save(store)?;
    }
    Ok(())
}
