//! Gathers the evidence about each change, and logs it with the owner that [`decide`] gives.
//! In doubt it is uncertain, which a rollback leaves alone and names.

mod git_results;
mod git_work;

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use jiff::Timestamp;

pub use self::git_work::attribute_git_work;
use super::witness::Witness;
use super::witness::expected_saves::ExpectedSave;
use crate::error::Result;
use crate::store::{Moment, ObjectId, Store};
use crate::time;
use crate::timeline::owner::{Evidence, Reason, Save, Suspect, decide};
use crate::timeline::{
    CallState, Change, ChangeId, Checkpoint, CheckpointId, Effect, Footprint, Matcher, Note, Owner,
    SessionId,
};
use crate::workspace::{Difference, LanePath, Snapshot, State};

/// How long after a file tool's end a rewrite of its file is taken for a formatter hook's.
const FORMATTER_TIME: Duration = Duration::from_secs(10);

/// What the caller knows about a snapshot, beyond the open calls.
#[derive(Default)]
pub struct Circumstances {
    /// Turnback itself has just written these states, for this checkpoint.
    pub written: Option<(CheckpointId, HashMap<LanePath, State>)>,
    /// This call is ending.
    pub ending: Option<CheckpointId>,
    /// The ending call had been waiting for permission until then.
    pub began: Option<Timestamp>,
    /// The ending call was over by then.
    pub ended: Option<Timestamp>,
}

/// Logs a snapshot's differences with their owners. `calls` are the lane's open calls.
pub fn attribute(
    witness: &Witness,
    moment: Moment,
    snapshot: Snapshot,
    calls: Vec<Checkpoint>,
    circumstances: &Circumstances,
) -> Result<()> {
    let (store, lane) = (witness.store, witness.lane.id);
    let mut working = witness.working.clone();
    working.extend(calls.iter().map(|call| call.session));
    let automated = Note::automated_until(store, lane)?;
    let open = calls.iter().filter(|call| !call.is(CallState::is_waiting));
    let mut candidates: Vec<_> = open.chain(&witness.lingering).map(Candidate::new).collect();
    // The call that is ending is the likeliest, and of finished file tools the newest.
    candidates.sort_by_key(|Candidate { call, .. }| {
        let age = if call.is_unfinished() { 0 } else { -call.id.0 };
        (Some(call.id) != circumstances.ending, age)
    });
    let has_waiting_call = calls.iter().any(|call| call.is(CallState::is_waiting));
    let expected_saves = &witness.project.sightings().expected_saves;
    let mut expected = expected_saves.lock().all(store, &witness.project.clock)?;
    expected.retain(|(_, call)| call.lane == lane);
    let scene = Scene {
        candidates,
        working,
        has_waiting_call,
        automated,
        circumstances,
        witness,
        moment,
        expected,
    };
    let (mut owning, mut lingering) = (BTreeSet::new(), BTreeSet::new());
    for difference in snapshot.differences {
        let evidence = scene.evidence(&difference);
        // A new file is first made empty.
        if scene.expected_save(&difference).is_some() && !is_made_empty(&difference) {
            let file = difference.path.on_disk(witness.lane.root());
            expected_saves.lock().note_found(&file, difference.after);
        }
        let owner = decide(&evidence);
        owning.extend(owner.checkpoint());
        if !difference.path.is_by_product() {
            let doubted = evidence.suspects.iter().filter(|_| matches!(owner, Owner::Unclaimed(_)));
            lingering.extend(doubted.map(|suspect| suspect.call).chain(owner.checkpoint()));
        }
        let Difference { path, before, after, origin, linked, .. } = difference;
        let id = ChangeId(0);
        Change { id, lane, at: moment, path, before, after, origin, linked, owner, edit: None }
            .insert(store)?;
    }
    let shells = || calls.iter().filter(|call| call.is_running_command());
    if shells().count() > 1 && shells().any(|call| owning.contains(&call.id)) {
        join_group(store, shells().cloned().collect())?;
    }
    let writers = calls.iter().chain(scene.expected.iter().map(|(_, call)| call));
    for call in writers.filter(|call| owning.contains(&call.id) && !call.is_unfinished()) {
        Checkpoint { after: moment, ..call.clone() }.save(store)?;
    }
    for call in witness.lingering.iter().filter(|call| lingering.contains(&call.id)) {
        let mut call = call.clone();
        call.call.iter_mut().for_each(|state| state.lingered = Some(moment));
        call.save(store)?;
    }
    // Git writes the files first and moves HEAD last, perhaps several snapshots later.
    let unfinished = calls.iter().filter(|call| call.may_write_anywhere());
    let since = unfinished.map(|call| call.before).min().unwrap_or(moment.previous());
    git_results::separate(witness, since, &snapshot.git)
}

/// Judges anew what was seen from `from` to `to`, while `call` was not known to be running.
pub fn claim(store: &Store, call: &Checkpoint, from: Moment, to: Moment) -> Result<()> {
    git_work::claim(store, call.id, from)?;
    let candidate = Candidate::new(call);
    for change in Change::between(store, call.lane, from.max(call.before), to)? {
        let Some(own) = candidate.while_running(&change) else { continue };
        let other = match change.owner {
            Owner::Unclaimed(_) => None,
            Owner::Call(other, session) if session != call.session => {
                Candidate::new(&Checkpoint::get(store, other)?).while_running(&change)
            }
            _ => continue,
        };
        let suspects = other.into_iter().chain([own]).collect();
        revise(store, &change, Evidence { suspects, ..Evidence::default() })?;
    }
    Ok(())
}

/// Judges anew a change that has turned out to be an editor's save.
pub fn claim_as_saved(store: &Store, change: &Change) -> Result<()> {
    let call = match change.owner {
        Owner::Call(call, _) => Some(Checkpoint::get(store, call)?),
        Owner::Uncertain(_) | Owner::Unclaimed(_) => None,
        _ => return Ok(()),
    };
    let suspects =
        call.iter().flat_map(|call| Candidate::new(call).while_running(change)).collect();
    revise(store, change, Evidence { save: Some(Save::Intact), suspects, ..Evidence::default() })
}

/// Makes a running call's changes to `paths` uncertain, unless its command names them.
pub(super) fn doubt(store: &Store, call: &Checkpoint, paths: &BTreeSet<LanePath>) -> Result<()> {
    let candidate = Candidate::new(call);
    for change in Change::between(store, call.lane, call.before, Moment::END)? {
        if change.owner.checkpoint() == Some(call.id)
            && paths.contains(&change.path)
            && candidate.while_running(&change).is_some_and(|it| it.reason == Reason::MayWrite)
        {
            let suspects = vec![candidate.suspect(Reason::MayHaveWritten)];
            revise(store, &change, Evidence { suspects, ..Evidence::default() })?;
        }
    }
    Ok(())
}

fn revise(store: &Store, change: &Change, evidence: Evidence) -> Result<()> {
    Change { owner: decide(&evidence), ..change.clone() }.save(store)
}

/// A call that may own changes.
struct Candidate<'a> {
    call: &'a Checkpoint,
    /// `None` for a call that writes only what it names, or nothing.
    footprint: Option<Matcher>,
}

impl<'a> Candidate<'a> {
    fn new(call: &'a Checkpoint) -> Self {
        let state = call.call.as_ref().filter(|state| state.effect == Effect::Unknown);
        let anywhere = Footprint::anywhere();
        let footprint = state.map(|it| Matcher::new(it.footprint.as_ref().unwrap_or(&anywhere)));
        Self { call, footprint }
    }

    fn while_running(&self, change: &Change) -> Option<Suspect> {
        let reason = self.reason(&change.path, change.before, change.after, change.linked)?;
        Some(self.suspect(reason))
    }

    /// Why it may have made such a change while it ran.
    fn reason(&self, path: &LanePath, before: State, after: State, linked: bool) -> Option<Reason> {
        if let Some(footprint) = &self.footprint {
            let by_another_name = (linked && footprint.names_any()).then_some(Reason::MayWrite);
            return footprint.reason(path, before, after).or(by_another_name);
        }
        // A file tool also makes the folders that its file needs.
        let made_folder = before == State::Absent && after.is_folder();
        let is_named = |it: &LanePath| it == path || (made_folder && it.below(path).is_some());
        self.call.call.iter().flat_map(|call| &call.paths).any(is_named).then_some(Reason::FileTool)
    }

    fn suspect(&self, reason: Reason) -> Suspect {
        let Checkpoint { id: call, session, has_snapshot, .. } = *self.call;
        Suspect { call, session, reason, has_snapshot }
    }
}

struct Scene<'a> {
    candidates: Vec<Candidate<'a>>,
    working: Vec<SessionId>,
    /// It may have been let through unnoticed.
    has_waiting_call: bool,
    /// An automation may have been writing until then.
    automated: Moment,
    circumstances: &'a Circumstances,
    witness: &'a Witness<'a>,
    moment: Moment,
    expected: Vec<(ExpectedSave, Checkpoint)>,
}

impl Scene<'_> {
    fn evidence(&self, difference: &Difference) -> Evidence<'_> {
        let written = self.circumstances.written.as_ref();
        let restored = written.filter(|(_, all)| {
            all.get(&difference.path).is_some_and(|it| self.is_result_of(difference, *it))
        });
        let suspect = |it: &Candidate| self.reason(it, difference).map(|reason| it.suspect(reason));
        let mut suspects: Vec<_> = self.candidates.iter().filter_map(suspect).collect();
        let mut save = self.witness.save(difference);
        if let Some((expected, call)) = self.expected_save(difference) {
            let reason = if expected.is_mixed { Reason::MayHaveWritten } else { Reason::FileTool };
            suspects.retain(|suspect| suspect.session != call.session);
            suspects.push(Candidate::new(call).suspect(reason));
            save = expected.is_mixed.then_some(Save::Mixed);
        }
        // Looking for editors takes time, which most hooks need not spend.
        let is_settled = restored.is_some()
            || suspects.iter().any(|suspect| suspect.reason == Reason::FileTool)
            || (suspects.is_empty() && self.working.is_empty());
        Evidence {
            only_capture_changed: difference.only_capture_changed,
            restored_by: restored.map(|(operation, _)| *operation),
            save,
            editor: if is_settled { None } else { self.witness.editor_write(difference) },
            is_everyday: !self.has_waiting_call
                && (suspects.is_empty() || difference.after != State::Absent)
                && self.is_of_data(difference),
            suspects,
            working: &self.working,
            ..Evidence::default()
        }
    }

    /// The save that an agent makes through its editor, or the folder that this needs.
    fn expected_save(&self, difference: &Difference) -> Option<&(ExpectedSave, Checkpoint)> {
        let Difference { path, before, after, written, .. } = difference;
        let (changed, written) =
            (path.on_disk(self.witness.lane.root()), written.unwrap_or_else(time::now));
        let made_folder = *before == State::Absent && after.is_folder();
        self.expected.iter().rfind(|(expected, _)| {
            // Two edits in a row may each be saved, but only a report tells the second from other writes.
            let is_due =
                expected.found.is_none() || self.witness.save(difference) == Some(Save::Intact);
            (expected.file == changed || (made_folder && expected.file.starts_with(&changed)))
                && expected.is_in_time(written)
                && is_due
        })
    }

    /// A protected file gets a new state with each write, and a database a new header.
    fn is_result_of(&self, Difference { path, after, .. }: &Difference, written: State) -> bool {
        let has_own_state = || {
            written.is_protected() || after.is_protected() || self.witness.lane.is_database(path)
        };
        written.with_attributes(0) == after.with_attributes(0)
            || (written.is_file() && after.is_file() && has_own_state())
    }

    fn is_of_data(&self, Difference { path, before, after, .. }: &Difference) -> bool {
        let is_source = |state: &State| matches!(state, State::File { .. });
        before.is_data()
            || after.is_data()
            || (!is_source(before) && !is_source(after) && self.witness.lane.is_among_data(path))
    }

    fn reason(&self, candidate: &Candidate, difference: &Difference) -> Option<Reason> {
        let Difference { path, before, after, linked, written, .. } = difference;
        let has_built = || {
            let builds = candidate.footprint.as_ref().is_some_and(Matcher::builds);
            (builds && self.witness.lane.is_compiled(path)).then_some(Reason::MayWrite)
        };
        // Tests have emptied many a database that they were never meant to touch.
        let has_harmed_data = || {
            let builds = candidate.footprint.as_ref().is_some_and(Matcher::builds);
            (builds && (before.is_data() || after.is_data()) && before.is_file())
                .then_some(Reason::MayHaveWritten)
        };
        let reason = candidate
            .reason(path, *before, *after, *linked)
            .or_else(has_built)
            .or_else(has_harmed_data)?;
        let is_rewritten_all_day = after.is_data()
            && !path.is_outside()
            && (path.is_in_busy_folder() || is_in_agents_folder(path))
            && !path.is_named_like_a_database();
        let reason = match reason {
            Reason::MayWrite
                if is_rewritten_all_day && self.may_have_overwritten(candidate, difference) =>
            {
                Reason::MayHaveWritten
            }
            _ if is_rewritten_all_day && reason >= Reason::MayWrite => return None,
            _ => reason,
        };
        let call = candidate.call;
        let is_after =
            |end: Timestamp| time::now() > end && self.witness.latest_time(difference) > end;
        if !call.is_unfinished() {
            return match reason {
                Reason::FileTool => {
                    let clock = &self.witness.project.clock;
                    let written = written.unwrap_or_else(|| clock.time_of(self.moment));
                    (written <= clock.time_of(call.after) + FORMATTER_TIME)
                        .then_some(Reason::Formatter)
                }
                _ if self.witness.end_of(call).is_some_and(is_after) => None,
                // A file that it names may have been written long ago, and by the person since.
                Reason::Names if *after == State::Absent => Some(reason),
                _ => Some(Reason::Lingers),
            };
        }
        let Circumstances { ending, began, ended, .. } = self.circumstances;
        let is_ending = *ending == Some(call.id);
        if is_ending && began.zip(*written).is_some_and(|(began, written)| written < began) {
            return None;
        }
        let ended = ended.filter(|_| is_ending).or(self.witness.end_of(call));
        let is_late = ended.is_some_and(is_after);
        let is_automated = reason == Reason::MayWrite && call.before < self.automated;
        Some(if is_late || is_automated { Reason::MayHaveWritten } else { reason })
    }

    /// Whether a script may be behind a change in a folder that servers and editors write to.
    /// It is theirs if they have changed that file before.
    fn may_have_overwritten(&self, candidate: &Candidate, difference: &Difference) -> bool {
        let (Difference { path, before, .. }, Witness { store, lane, .. }) =
            (difference, self.witness);
        let is_script = candidate.footprint.as_ref().is_some_and(Matcher::is_open_ended);
        if !is_script || !before.is_file() || path.is_by_product() {
            return false;
        }
        let last =
            Change::last_of_path(store, lane.id, path, Moment(0), self.moment).ok().flatten();
        !last.is_some_and(|last| last.owner == Owner::Person && last.before.is_file())
    }
}

fn is_made_empty(Difference { before, after, .. }: &Difference) -> bool {
    *before == State::Absent && after.content() == Some(ObjectId::of(b""))
}

/// One that is named after an agent, which keeps its own state there.
fn is_in_agents_folder(path: &LanePath) -> bool {
    let is_agents = |name: &[u8]| crate::agent::all().iter().any(|it| it.name.as_bytes() == name);
    path.ancestors().any(|folder| folder.name().strip_prefix(b".").is_some_and(is_agents))
}

fn join_group(store: &Store, calls: Vec<Checkpoint>) -> Result<()> {
    let own_group = |call: &Checkpoint| call.call.as_ref()?.group;
    let group = calls.iter().map(|call| own_group(call).unwrap_or(call.id)).min();
    for mut call in calls {
        call.call.iter_mut().for_each(|state| state.group = group);
        call.save(store)?;
    }
    Ok(())
}
