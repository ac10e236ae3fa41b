//! Links to issues, and events from outside.

use std::path::Path;

use turnback_protocol::{LinkParams, Linked};

use super::Worker;
use crate::error::{Error, Result};
use crate::notes::outside;
use crate::timeline::{Session, issue};
use crate::workspace::{Depth, LaneRow};

pub fn link(worker: &mut Worker, root: &Path, params: &LinkParams) -> Result<Linked> {
    if params.lane.is_some() && params.session.is_some() {
        return Err(Error::bad_input("Both a session and a lane are named", "Link one at a time."));
    }
    worker.catch_up()?;
    let issue = issue::typed(&params.issue);
    let linked = if let Some(name) = &params.lane {
        let mut lane = super::lanes::find_lane(worker, root, Some(name))?;
        lane.details.issue.clone_from(&issue);
        lane.save(worker.store())?;
        format!("lane {}", lane.details.name)
    } else {
        let store = worker.store();
        let lane = LaneRow::find(store, root)?.map(|lane| lane.id);
        let session = Session::find(store, params.session.as_deref(), lane)?;
        Session::link(store, session.id, issue.as_deref())?;
        format!("session {}", session.name)
    };
    let message = match &issue {
        Some(issue) => format!("Linked {linked} to {issue}"),
        None => format!("Removed the link of {linked}"),
    };
    Ok(Linked { issue, message })
}

/// Returns how many there were.
pub fn record_notes(worker: &mut Worker, root: &Path, lines: &str) -> Result<u32> {
    worker.catch_up()?;
    // Its snapshot tells which branch, and so which issue, the events belong to.
    let lane = super::lanes::find_lane(worker, root, None)?.row.id;
    let now = worker.look(lane, Depth::Call)?;
    outside::record(worker.store(), lane, lines, now)
}
