//! The changes of single paths, read once.

use std::collections::HashMap;
use std::rc::Rc;

use turnback_engine::error::Result;
use turnback_engine::store::{Moment, ObjectId, Store};
use turnback_engine::timeline::{Change, ChangeId, LaneRecord};
use turnback_engine::workspace::{LaneId, LanePath};

/// A file at a point in time.
#[derive(Clone)]
pub struct Position {
    pub lane: LaneId,
    pub path: LanePath,
    /// The changes that sort before this have been made.
    until: (Moment, ChangeId),
}

impl Position {
    /// With all the changes of that moment.
    pub fn at(lane: LaneId, path: LanePath, moment: Moment) -> Self {
        Self { lane, path, until: (moment, ChangeId(i64::MAX)) }
    }

    pub fn before(change: &Change) -> Self {
        Self { lane: change.lane, path: change.path.clone(), until: order(change) }
    }

    pub fn after(change: &Change) -> Self {
        Self { until: (change.at, ChangeId(change.id.0 + 1)), ..Self::before(change) }
    }

    /// Another path, before the snapshot that has `change`.
    pub fn beside(change: &Change, path: &LanePath) -> Self {
        Self::at(change.lane, path.clone(), change.at.previous())
    }

    pub fn moment(&self) -> Moment {
        self.until.0
    }
}

fn order(change: &Change) -> (Moment, ChangeId) {
    (change.at, change.id)
}

/// One path's changes, each list with the oldest first.
#[derive(Default)]
struct PathLog {
    by_lane: HashMap<LaneId, Vec<Rc<Change>>>,
    by_content: HashMap<ObjectId, Vec<Rc<Change>>>,
}

pub struct Log<'a> {
    store: &'a Store,
    paths: HashMap<LanePath, Rc<PathLog>>,
    ancestries: HashMap<LaneId, Vec<(LaneId, Moment)>>,
}

impl<'a> Log<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, paths: HashMap::new(), ancestries: HashMap::new() }
    }

    /// The change that led to `position`: in its lane, or before a fork in that lane's source.
    pub fn previous(&mut self, position: &Position) -> Result<Option<Rc<Change>>> {
        let log = self.of(&position.path)?;
        if !self.ancestries.contains_key(&position.lane) {
            self.ancestries.insert(position.lane, LaneRecord::ancestry(self.store, position.lane)?);
        }
        Ok(self.ancestries[&position.lane].iter().find_map(|&(lane, fork)| {
            last_before(log.by_lane.get(&lane)?, position.until.min((fork, ChangeId(i64::MAX))))
        }))
    }

    /// The last time before `position` that its path held `content`, in any lane.
    pub fn last_with(
        &mut self,
        position: &Position,
        content: ObjectId,
    ) -> Result<Option<Position>> {
        let log = self.of(&position.path)?;
        let found = log.by_content.get(&content).and_then(|all| last_before(all, position.until));
        Ok(found.map(|change| match change.before.content() == Some(content) {
            true => Position::before(&change),
            false => Position::after(&change),
        }))
    }

    /// What became of `path` in the step that made `change`.
    pub fn beside(&mut self, change: &Change, path: &LanePath) -> Result<Option<Rc<Change>>> {
        let found = self.previous(&Position::at(change.lane, path.clone(), change.at))?;
        Ok(found.filter(|other| other.at == change.at))
    }

    fn of(&mut self, path: &LanePath) -> Result<Rc<PathLog>> {
        if let Some(log) = self.paths.get(path) {
            return Ok(Rc::clone(log));
        }
        let mut log = PathLog::default();
        for change in Change::of_path(self.store, path)? {
            let change = Rc::new(change.without_protection().in_store(self.store)?);
            for content in [change.before, change.after].iter().filter_map(|it| it.content()) {
                log.by_content.entry(content).or_default().push(Rc::clone(&change));
            }
            log.by_lane.entry(change.lane).or_default().push(change);
        }
        Ok(Rc::clone(self.paths.entry(path.clone()).or_insert(log.into())))
    }
}

fn last_before(changes: &[Rc<Change>], until: (Moment, ChangeId)) -> Option<Rc<Change>> {
    changes[..changes.partition_point(|change| order(change) < until)].last().cloned()
}
