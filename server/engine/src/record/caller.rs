//! Which session a command was typed in, or run by.

use turnback_protocol::CallerParams;

use crate::agent;
use crate::error::Result;
use crate::store::Store;
use crate::timeline::{Native, Run, Session};
use crate::workspace::LaneId;

/// `None` unless that session has runs in `lane`: an agent may well run commands in another folder.
pub fn calling_session(
    store: &Store,
    lane: LaneId,
    caller: &CallerParams,
) -> Result<Option<Session>> {
    let (open, mut natives) = (Native::all_open(store)?, Vec::new());
    for agent in agent::all() {
        let variables = agent.session_variables.iter();
        let names: Vec<_> = variables.filter_map(|name| caller.environment.get(*name)).collect();
        for name in &names {
            natives.extend(Native::find(store, agent.name, name)?);
        }
        if names.is_empty() && !agent.always_names_its_session {
            let is_ancestor = |native: &&Native| {
                native.agent == agent.name
                    && native.process.is_some_and(|process| caller.ancestors.contains(&process))
            };
            natives.extend(open.iter().filter(is_ancestor).cloned());
        }
    }
    let mut sessions = Vec::new();
    for native in natives {
        let session = Session::get(store, native.session)?;
        let has_runs = session.base.is_some() || !Run::of_session(store, session.id)?.is_empty();
        if session.lane == lane && has_runs {
            sessions.push(session);
        }
    }
    // Where one agent has started another, the inner one has worked last.
    Ok(sessions.into_iter().max_by_key(|session| session.updated))
}
