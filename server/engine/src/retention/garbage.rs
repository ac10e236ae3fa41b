//! What may go by itself: long-deleted lanes, content that nothing needs, and over the size limit,
//! the oldest versions of files.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use jiff::Timestamp;

use crate::config::Retention;
use crate::error::Result;
use crate::store::{Json, Moment, ObjectId, Parts, Store};
use crate::time;
use crate::timeline::{Change, Checkpoint, LaneRecord, Owner, References, SessionId};
use crate::workspace::LaneId;

/// It frees a little more than it must, so that it need not run again at once.
const TARGET_PERCENT: u64 = 90;

#[derive(Default)]
pub struct Garbage {
    /// Nothing names it any more.
    pub unused: Contents,
    /// Old versions of files, which only the size limit takes.
    pub old: Contents,
    /// When the newest of those was last used.
    pub old_until: Option<Moment>,
    /// What the store holds now.
    pub present_bytes: u64,
    pub version_bytes: u64,
    pub text_bytes: u64,
}

#[derive(Default)]
pub struct Contents {
    pub ids: HashSet<ObjectId>,
    pub bytes: u64,
}

impl Contents {
    fn add(&mut self, id: ObjectId, bytes: u64) {
        self.ids.insert(id);
        self.bytes += bytes;
    }
}

pub fn days_ago(days: u32) -> Moment {
    let age = Duration::from_secs(u64::from(days) * 86_400);
    Moment::shown_as(time::now().checked_sub(age).unwrap_or(Timestamp::MIN))
}

pub fn is_long_deleted(lane: &LaneRecord, policy: &Retention) -> bool {
    let limit = days_ago(policy.deleted_lane_days);
    lane.is_deleted() && lane.details.deleted.is_some_and(|deleted| deleted < limit)
}

/// The lanes that were deleted long enough ago, and that no history which stays leads through.
pub fn expired_lanes(
    store: &Store,
    policy: &Retention,
    may_be_elsewhere: impl Fn(&LaneRecord) -> Result<bool>,
) -> Result<Vec<LaneRecord>> {
    let (mut expired, mut staying) = (Vec::new(), Vec::new());
    for lane in LaneRecord::all(store)? {
        if is_long_deleted(&lane, policy) && !may_be_elsewhere(&lane)? {
            expired.push(lane)
        } else {
            staying.push(lane)
        }
    }
    // One that stays may need others in turn, so the search begins again after each.
    let mut index = 0;
    while let Some(lane) = expired.get(index).map(|lane| lane.row.id) {
        let going: Vec<_> = expired.iter().map(|lane| lane.row.id).collect();
        let is_source = staying.iter().any(|other| other.details.source == Some(lane));
        if is_source || is_shared(store, lane, &going)? {
            staying.push(expired.remove(index));
            index = 0;
        } else {
            index += 1;
        }
    }
    Ok(expired)
}

/// A session of a lane that stays has worked here, or one of this lane's has worked or goes on there.
fn is_shared(store: &Store, lane: LaneId, going: &[LaneId]) -> Result<bool> {
    let crosses = "WITH going AS (SELECT value FROM json_each(?2))
                   SELECT EXISTS (SELECT 1 FROM checkpoints JOIN sessions ON sessions.id = session
                       WHERE (checkpoints.lane = ?1 AND sessions.lane NOT IN going)
                          OR (sessions.lane = ?1 AND checkpoints.lane NOT IN going))";
    let others = continuations(store, &sessions_in(store, &[lane])?)?;
    let also_going = sessions_in(store, going)?;
    Ok(store.value(crosses, (lane, Json(going)))?
        || others.iter().any(|it| !also_going.contains(it)))
}

/// The sessions that continue one of `sessions`, and so hold its conversation.
pub fn continuations(store: &Store, sessions: &[SessionId]) -> Result<BTreeSet<SessionId>> {
    let sql = "WITH own AS (SELECT value FROM json_each(?)), own_runs AS (SELECT id FROM runs WHERE session IN own)
               SELECT id FROM sessions WHERE base ->> 'session' IN own
               UNION SELECT session FROM runs WHERE parent ->> 'run' IN own_runs
               UNION SELECT session FROM natives WHERE start ->> 'run' IN own_runs
               EXCEPT SELECT value FROM own";
    Ok(store.column(sql, [Json(sessions)])?.into_iter().collect())
}

pub fn sessions_in(store: &Store, lanes: &[LaneId]) -> Result<Vec<SessionId>> {
    let sql = "SELECT id FROM sessions WHERE lane IN (SELECT value FROM json_each(?))";
    store.column(sql, [Json(lanes)])
}

/// When it was last used, and its id and size.
type Version = (Moment, ObjectId, u64);

impl Garbage {
    /// Without `old`, but with the versions that this is chosen from.
    fn survey(store: &Store, going: &[LaneId]) -> Result<(Self, Vec<Version>)> {
        let (mut references, mut sizes) = (References::find(store, going)?, store.object_sizes()?);
        let (mut garbage, mut versions) = (Self::default(), Vec::new());
        // A copy is needed as a version is, and its chunks for as long as any copy has them.
        for (copy, parts) in store.copies()? {
            sizes.insert(copy, if let Parts::Reflink { bytes } = parts { bytes } else { 0 });
            let ids = parts.chunks().iter().copied().chain([copy]);
            if references.present_copies.contains(&copy) {
                references.present.extend(ids);
            } else if let Some(&used) = references.copies.get(&copy) {
                for id in ids {
                    references
                        .versions
                        .entry(id)
                        .and_modify(|it| *it = used.max(*it))
                        .or_insert(used);
                }
            }
        }
        for (&id, &bytes) in &sizes {
            if references.present.contains(&id) {
                garbage.present_bytes += bytes;
            } else if references.texts.contains(&id) {
                garbage.text_bytes += bytes;
            } else if let Some(&used) = references.versions.get(&id) {
                garbage.version_bytes += bytes;
                versions.push((used, id, bytes));
            } else {
                garbage.unused.add(id, bytes);
            }
        }
        Ok((garbage, versions))
    }

    /// Only what nothing needs.
    pub fn unused(store: &Store) -> Result<Self> {
        Ok(Self::survey(store, &[])?.0)
    }

    /// As it would be once the history of the lanes that are `going` has been removed.
    pub fn find(store: &Store, policy: &Retention, going: &[LaneId]) -> Result<Self> {
        let (mut garbage, mut versions) = Self::survey(store, going)?;
        let used = store.used_bytes()?.saturating_sub(garbage.unused.bytes);
        if used <= policy.max_store_bytes {
            return Ok(garbage);
        }
        let excess = used - policy.max_store_bytes / 100 * TARGET_PERCENT;
        let (recent, mut pinned, copies) =
            (days_ago(policy.recent_days), pinned(store)?, store.copies()?);
        let pinned_copies: Vec<_> = copies.iter().filter(|(id, _)| pinned.contains(id)).collect();
        pinned.extend(pinned_copies.into_iter().flat_map(|(_, parts)| parts.chunks()));
        versions.retain(|(used, id, _)| *used < recent && !pinned.contains(id));
        // No copy may outlast one of its chunks.
        versions.sort_by_key(|(used, id, _)| (*used, !copies.contains_key(id)));
        for (used, id, bytes) in versions {
            if garbage.old.bytes >= excess {
                break;
            }
            garbage.old.add(id, bytes);
            garbage.old_until = Some(used);
        }
        Ok(garbage)
    }
}

/// What a redo needs, and the snapshots of named checkpoints and of what a landing starts from.
fn pinned(store: &Store) -> Result<HashSet<ObjectId>> {
    let (mut pinned, mut moments) = (HashSet::new(), HashMap::<LaneId, Vec<Moment>>::new());
    for checkpoint in Checkpoint::select(store, "operation != 'null'", [])? {
        let Some(operation) = &checkpoint.operation else { continue };
        let named = checkpoint.is_named().then_some((checkpoint.lane, checkpoint.after));
        for (lane, moment) in named.into_iter().chain(operation.landed) {
            moments.entry(lane).or_default().push(moment);
        }
        if operation.form.is_some() && !operation.undone {
            let written = Change::of_checkpoints(store, &[checkpoint.id])?;
            let states = written.iter().flat_map(|change| [change.before, change.after]);
            pinned.extend(states.filter_map(|state| state.content().or(state.copy())));
        }
    }
    for lane in LaneRecord::all(store)?.into_iter().filter(|lane| lane.details.forked) {
        moments.entry(lane.row.id).or_default().push(Moment(0));
    }
    for (lane, mut moments) in moments {
        moments.sort();
        // A change's old version was on disk from the path's change before it.
        let mut since = HashMap::new();
        for change in Change::between(store, lane, moments[0], Moment::END)? {
            if change.owner.is_rebuilt() {
                continue;
            }
            let from = since.insert(change.path, change.at).unwrap_or(moments[0]);
            let next = moments.get(moments.partition_point(|moment| *moment < from));
            if next.is_some_and(|moment| *moment < change.at) {
                pinned.extend(change.before.content().or(change.before.copy()));
                // What only began to be captured counts as having been that way before.
                pinned.extend(change.after.content().filter(|_| change.owner == Owner::Nobody));
            }
        }
    }
    Ok(pinned)
}
