//! Links a session or a lane to an issue.

use std::path::Path;

use turnback_engine::error::{Error, Result};
use turnback_engine::ledger::Links;
use turnback_engine::project::Worker;
use turnback_engine::timeline::{LaneRecord, Session, issue};
use turnback_engine::workspace::LaneRow;
use turnback_protocol::{LinkParams, Linked};

pub fn link(worker: &mut Worker, root: &Path, params: &LinkParams) -> Result<Linked> {
    if params.lane.is_some() && params.session.is_some() {
        return Err(Error::bad_input("Both a session and a lane are named", "Link one at a time."));
    }
    worker.catch_up()?;
    let issue = issue::typed(&params.issue);
    let linked = if let Some(name) = &params.lane {
        let mut lane = LaneRecord::find(worker.store(), name)?;
        lane.link(issue.clone());
        lane.save(worker.store())?;
        format!("lane {}", lane.details.name)
    } else {
        let store = worker.store();
        let lane = LaneRow::find(store, root)?.map(|lane| lane.id);
        let session = Session::find(store, params.session.as_deref(), lane)?;
        let by_hand = Session::issue(store, session.id)?.is_some_and(|it| !it.is_empty());
        let mut links = Links::new(store);
        let is_derived =
            !by_hand && links.issue_at(Some(session.id), session.lane, session.updated)?.is_some();
        if issue.is_some() || by_hand || is_derived {
            Session::link(store, session.id, issue.as_deref().or(is_derived.then_some("")))?;
        }
        format!("session {}", session.name)
    };
    let message = match &issue {
        Some(issue) => format!("Linked {linked} to {issue}"),
        None => format!("Removed the link of {linked}"),
    };
    Ok(Linked { issue, message })
}
