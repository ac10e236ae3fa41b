//! Which session a command was typed in, or run by.

use std::collections::BTreeSet;

use turnback_protocol::{CallerParams, ToolParams};

use crate::agent;
use crate::error::Result;
use crate::store::Store;
use crate::timeline::{CallState, Checkpoint, Native, Run, Session, SessionId};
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
    let mut candidates = Vec::from_iter(natives.iter().map(|native| native.session));
    if candidates.is_empty() {
        candidates.extend(unnamed_asker(store, lane)?);
    }
    let mut sessions = Vec::new();
    for id in candidates {
        let session = Session::get(store, id)?;
        let has_runs = session.base.is_some() || !Run::of_session(store, session.id)?.is_empty();
        if session.lane == lane && has_runs {
            sessions.push(session);
        }
    }
    // Where one agent has started another, the inner one has worked last.
    Ok(sessions.into_iter().max_by_key(|session| session.updated))
}

/// An editor's agent runs its commands in a terminal that neither names its session nor descends
/// from its process. But its hook has reported the command, and only one session may have done so.
fn unnamed_asker(store: &Store, lane: LaneId) -> Result<Option<SessionId>> {
    let mut sessions = BTreeSet::new();
    for call in Checkpoint::all_open(store)? {
        let agent = agent::named(&Session::get(store, call.session)?.agent);
        let is_unnamed = agent.is_ok_and(|agent| agent.session_variables.is_empty());
        if is_unnamed && call.lane == lane && call.asks_to_go_back(store)? {
            sessions.insert(call.session);
        }
    }
    Ok(sessions.pop_first().filter(|_| sessions.is_empty()))
}

/// The call that waits for this tool of `turnback mcp`. `None` unless it is clear whose that is.
///
/// An MCP server outlives the session that its variables name, and may serve several at once. But a
/// hook has reported each call just before it arrives.
pub fn calling_tool(store: &Store, tool: &ToolParams) -> Result<Option<Checkpoint>> {
    let mut found = Vec::new();
    for call in Checkpoint::all_open(store)? {
        let agent = agent::named(&Session::get(store, call.session)?.agent);
        let prefix = agent.map_or("", |agent| agent.mcp_prefix);
        // Not every agent puts the server's name before the tool's.
        let before_name = call.call.as_ref().and_then(|it| it.tool.strip_suffix(&tool.name));
        let has_name = before_name.is_some_and(|it| it.contains("turnback") || it == prefix);
        if !has_name || !call.is(CallState::is_under_way) {
            continue;
        }
        let is_ancestor = |native: &Native| {
            native.open && native.process.is_some_and(|process| tool.ancestors.contains(&process))
        };
        if Native::of_session(store, call.session)?.iter().any(is_ancestor) {
            found.push(call);
        }
    }
    let is_clear = found.windows(2).all(|pair| pair[0].session == pair[1].session);
    Ok(found.pop().filter(|_| is_clear))
}
