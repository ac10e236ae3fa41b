//! What flows ask about a session: which one is meant, and whether its tab may restart.

use turnback_engine::error::{Error, Result};
use turnback_engine::words;
use turnback_protocol::{
    CheckpointParams, Dialog, Empty, Page, Question, RunsParams, Session, SessionsParams, methods,
};

use super::parts::*;
use super::{Flow, Step};
use crate::paging::all_pages;

/// The one that the request names, or else the folder's latest.
pub fn chosen(flow: &Flow) -> Result<Session> {
    let page = Page { offset: 0, limit: Some(0) };
    let params = RunsParams { folder: flow.folder(), session: flow.params.session.clone(), page };
    flow.call::<methods::Runs>(params)?.session.ok_or_else(no_session)
}

/// The checkpoint that the request names. A session stands for its head.
pub fn checkpoint(flow: &Flow) -> Result<CheckpointParams> {
    let checkpoint = match flow.params.checkpoint.clone() {
        Some(checkpoint) => checkpoint,
        None => chosen(flow)?.head.ok_or_else(|| {
            Error::not_found("This session has no checkpoint yet", "Send it a prompt first.")
        })?,
    };
    Ok(CheckpointParams { folder: flow.folder(), session: flow.params.session.clone(), checkpoint })
}

/// For a flow that was begun without a session.
pub fn ask_which(flow: &Flow, title: &str) -> Result<Dialog> {
    let sessions = all_pages(|page| {
        let listed =
            flow.call::<methods::Sessions>(SessionsParams { folder: flow.folder(), page })?;
        Ok((listed.sessions, listed.total))
    })?;
    if sessions.is_empty() {
        return Err(no_session());
    }
    let as_option = |Session { id, updated, row, .. }| {
        let age = updated.parse().map(words::age).unwrap_or_default();
        option(&id, &row.label, &joined(" · ", [age, row.description]))
    };
    let options = sessions.into_iter().map(as_option).collect();
    let next = Step::WithSession { flow: flow.params.flow.clone().unwrap_or_default() };
    Ok(form(title, vec![pick("session", "Session", "Which session?", options)], "Next", next))
}

/// For a step that has no preview to say this. There is no question if the session has no tab.
pub fn ask_to_restart(flow: &Flow, session: &str, next: Step) -> Result<Option<Question>> {
    let open = flow.call::<methods::Tabs>(Empty {})?;
    let question = question("Restart the session's tab?", &open.restart_warning, "Restart", next);
    Ok(open.tabs.iter().any(|tab| tab.session == session).then_some(question))
}

fn no_session() -> Error {
    Error::not_found("This folder has no session yet", "Start an agent in it first.")
}
