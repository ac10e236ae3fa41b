//! Which of the work done in other lanes a lane holds.

use std::collections::HashSet;

use rusqlite::params;

use super::{Change, Checkpoint, LaneRecord, Target};
use crate::error::Result;
use crate::store::{Moment, Store};
use crate::workspace::{LaneId, LaneRow};

pub struct Holdings {
    lane: LaneId,
    /// The lane itself and those that it was forked from, each up to a moment.
    ancestry: Vec<(LaneId, Moment)>,
}

impl Holdings {
    pub fn of(store: &Store, lane: LaneId) -> Result<Self> {
        Ok(Self { lane, ancestry: LaneRecord::ancestry(store, lane)? })
    }

    /// Whether this lane's files began as those that `lane` had at `moment` or later.
    fn descends_from(&self, lane: LaneId, moment: Moment) -> bool {
        self.ancestry.iter().any(|&(ancestor, until)| ancestor == lane && moment <= until)
    }

    /// It was made in this lane, or in its source before the fork.
    pub fn inherits(&self, change: &Change) -> bool {
        self.descends_from(change.lane, change.at)
    }

    /// It was made elsewhere, and a landing or git has brought it here.
    pub fn received(&self, store: &Store, change: &Change) -> Result<bool> {
        Ok(!self.inherits(change)
            && (self.was_landed(store, change)? || self.has_had_its_result(store, change)?))
    }

    fn was_landed(&self, store: &Store, change: &Change) -> Result<bool> {
        let standing = "lane = ? AND after <= ? AND operation != 'null'
                        AND operation ->> 'form' = 'land' AND NOT operation ->> 'undone'";
        for &(lane, until) in &self.ancestry {
            for landing in Checkpoint::select(store, standing, params![lane, until])? {
                let Some((source, moment)) = landing.operation.and_then(|it| it.landed) else {
                    continue;
                };
                if change.at <= moment && Self::of(store, source)?.inherits(change) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether the file has had content here that it had there only from that change on.
    fn has_had_its_result(&self, store: &Store, change: &Change) -> Result<bool> {
        let all = Change::of_path(store, &change.path)?;
        let there = all.iter().filter(|other| other.lane == change.lane);
        let (earlier, later): (Vec<_>, Vec<_>) = there.partition(|other| other.at < change.at);
        let mut results: HashSet<_> = later.iter().filter_map(|it| it.after.content()).collect();
        for old in earlier.iter().map(|it| it.before).chain([change.before]) {
            results.retain(|result| old.content() != Some(*result));
        }
        let here = all.iter().filter(|other| other.lane == self.lane).map(|other| other.before);
        let mut states = here.chain([LaneRow::state(store, self.lane, &change.path)?]);
        Ok(states.any(|state| state.content().is_some_and(|it| results.contains(&it))))
    }
}

/// The lane whose files a target stands for, to a person who is in `here`: their own if it was
/// forked from the session's since `moment`, and otherwise the session's.
pub fn lane_seen_from(
    store: &Store,
    target: &Target,
    here: Option<LaneId>,
    moment: Moment,
) -> Result<LaneId> {
    let own = target.timeline.lane_for(store, target.lane())?;
    let Some(here) = here else { return Ok(own) };
    let holdings = Holdings::of(store, here)?;
    let is_fork =
        holdings.descends_from(own, Moment(0)) && holdings.descends_from(target.lane(), moment);
    Ok(if is_fork { here } else { own })
}
