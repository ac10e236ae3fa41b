//! A file's own history.

use std::rc::Rc;

use turnback_engine::error::Result;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::Change;
use turnback_engine::workspace::{LaneId, LanePath, LaneRow, Origin, State};

use super::log::{Log, Position};

pub struct Versions {
    /// The newest first, through renames and into the lanes that this one was forked from.
    pub changes: Vec<Rc<Change>>,
    /// What was there before the oldest of them.
    pub first: Option<(LanePath, State)>,
}

pub fn versions(store: &Store, lane: LaneId, path: &LanePath) -> Result<Versions> {
    let (mut log, mut changes) = (Log::new(store), Vec::new());
    let mut position = Position::at(lane, path.clone(), Moment::END);
    let mut first = LaneRow::state(store, lane, path)?;
    while let Some(change) = log.previous(&position)? {
        (position, first) = (Position::before(&change), change.before);
        let is_new_name = change.edit.as_ref().map_or(first == State::Absent, |edit| !edit.deleted);
        if let (Origin::Renamed(old), true) = (&change.origin, is_new_name) {
            position = Position::beside(&change, old);
            first = log.beside(&change, old)?.map_or(State::Absent, |removal| removal.before);
        }
        changes.push(change);
    }
    Ok(Versions { changes, first: first.content().map(|_| (position.path, first)) })
}
