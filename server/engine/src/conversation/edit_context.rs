//! Chooses what stays in a session's context.

use turnback_protocol::{Adjustment, ContextAction, ContextParams, Form, Launch};

use super::context::{self, Size};
use super::resume::{FirstPrompt, Given, agent_of, launch, resume_at};
use crate::agent::Environment;
use crate::error::{Error, Result};
use crate::project::Worker;
use crate::record::{aside, fresh_timeline};
use crate::store::Store;
use crate::timeline::{
    Base, CheckpointKind, ContextEdit, Conversation, Native, Operation, Session, Timeline,
};
use crate::workspace::Depth;

pub struct Selection {
    pub session: Session,
    pub conversation: Conversation,
    pub size: Size,
    /// What the meter would show.
    pub context_tokens: u64,
    /// It differs from the session's context.
    pub is_changed: bool,
    pub adjustments: Vec<Adjustment>,
    /// Why it cannot be applied.
    pub refusal: Option<Error>,
    /// The checkpoint that records it, once it has been applied.
    pub checkpoint: Option<String>,
}

pub fn select(store: &Store, timeline: &Timeline, params: &ContextParams) -> Result<Selection> {
    let mut conversation = Conversation::at(store, timeline.session.head)?;
    let (old, was_dropped) =
        (context::size(store, &conversation)?, conversation.edit.dropped.clone());
    let adjustments = context::select(&mut conversation, &params.drop, &params.keep)?;
    let is_changed = conversation.edit.dropped != was_dropped;
    let size = if is_changed { context::size(store, &conversation)? } else { old };
    let reading = context::usage(store, timeline.session.head)?;
    let context_tokens = context::rescaled(reading, old.tokens, size.tokens);
    let empty = || Error::bad_input("The selection is empty", "Keep at least one prompt.");
    let refusal = timeline.require_rest().and(agent_of(&timeline.session)).err();
    let refusal = refusal.or_else(|| (size.messages == 0).then(empty));
    let session = timeline.session.clone();
    Ok(Selection {
        session,
        conversation,
        size,
        context_tokens,
        is_changed,
        adjustments,
        refusal,
        checkpoint: None,
    })
}

/// Applies the selection, or starts a new session from it. Applying no change does nothing.
pub fn edit_context(
    worker: &mut Worker,
    environment: &Environment,
    session: &Session,
    params: &ContextParams,
) -> Result<(Selection, Option<Launch>)> {
    let timeline = fresh_timeline(worker, session.id)?;
    let mut selection = select(worker.store(), &timeline, params)?;
    if let Some(refusal) = selection.refusal.take() {
        return Err(refusal);
    }
    if params.action == ContextAction::Apply && !selection.is_changed {
        return Ok((selection, None));
    }
    let now = worker.snapshot(session.lane, Depth::Watched)?;
    let (store, head) = (worker.store(), timeline.session.head);
    let edit =
        ContextEdit { tokens: selection.context_tokens, ..selection.conversation.edit.clone() };
    let position = head.map(|head| edit.make_at(store, head)).transpose()?;
    if params.action == ContextAction::NewSession {
        let base = Base { session: session.id, position, moment: now };
        selection.session = Session::add(store, &session.agent, session.lane, Some(base), now)?;
        Session::learn_limits(store, selection.session.id, timeline.session.limits)?;
    }
    // What the model has yet to be told of its files is as true of the edited context.
    let notice = Native::of_session(store, session.id)?.pop().and_then(|newest| newest.notice);
    let native = resume_at(store, environment, &selection.session, position, Given::History)?;
    let native = Native { notice, ..native };
    native.save(store)?;
    if params.action == ContextAction::Apply {
        let text = format!("Context edited: {} left out", edit.dropped.len());
        let mut checkpoint =
            aside(store, &timeline, session.lane, CheckpointKind::ContextEdit, &text, now)?;
        let (form, head_after) = (Some(Form::Rollback), native.start);
        checkpoint.operation = Some(Operation { form, head_after, ..Operation::at(head) });
        selection.checkpoint = Some(checkpoint.insert(store)?.name);
    }
    Ok((selection, Some(launch(worker, environment, &native, &FirstPrompt::default())?)))
}
