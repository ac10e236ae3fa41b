//! The notes of one call: its permission, its hosts and its tests.

use turnback_agents::purpose::Purpose;
use turnback_engine::agent;
use turnback_engine::error::Result;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{
    CallDetails, Checkpoint, CheckpointId, Note, NoteBody, NoteStep, Session,
};
use turnback_protocol::{Check, EventType};

use super::{Deriver, Draft, connections};

pub fn derive(store: &Store, id: CheckpointId, deriver: &mut Deriver) -> Result<()> {
    let found = Checkpoint::with_id(store, id)?;
    let Some((call, details)) = found.as_ref().and_then(|it| Some((it, it.call.as_ref()?))) else {
        return Ok(());
    };
    let agent = agent::named(&Session::get(store, call.session)?.agent).ok();
    let mut wanted = Vec::new();
    // A plan's approval is a phase of its worker run.
    if agent.and_then(|agent| agent.purpose(&details.tool)) != Some(Purpose::ProposesPlan) {
        wanted.extend(permission(call, details));
    }
    if let Some(agent) = agent {
        wanted.extend(connections::of(store, agent, call, deriver)?);
    }
    wanted.extend(call.own_check().map(|check| tests(call, check)));
    let topic = format!("call:{}", call.name);
    let stored = Note::of_checkpoint(store, id, &topic)?;
    for (note, _) in &mut wanted {
        *note = Note { topic: Some(topic.clone()), ..note.clone() }.at_checkpoint(call);
    }
    Note::reconcile(store, stored, wanted)
}

fn permission(call: &Checkpoint, details: &CallDetails) -> Vec<Draft> {
    let decision = details.decision.as_ref();
    let (was_asked, is_allowed) = (details.was_asked(), details.is_allowed());
    let note = |step: NoteStep, words: &str, at: Moment| {
        Note::new(EventType::Refusal, step, call.lane, &format!("{words}: {}", call.label()), at)
    };
    let asked = details.asked.unwrap_or(call.before);
    let mut notes = Vec::from_iter(
        was_asked.then(|| (note(NoteStep::Asked, "Asked about", asked), NoteBody::default())),
    );
    let Some(is_allowed) = is_allowed else { return notes };
    let (step, words, at) = match (is_allowed, was_asked) {
        // No agent says when the answer came, only that the call went on.
        (true, true) => (NoteStep::Approved, "Approved", call.after.previous().max(asked)),
        (true, false) => (NoteStep::Allowed, "Let through", call.before),
        (false, _) => (NoteStep::Refused, "Refused", call.after.max(asked)),
    };
    let facts = [("Decided by", decision.map(|it| it.by.clone()))];
    notes.push((note(step, words, at), NoteBody::with_facts(facts)));
    notes
}

fn tests(call: &Checkpoint, check: Check) -> Draft {
    let step = if check.passed { NoteStep::Passed } else { NoteStep::Failed };
    let summary = format!("{check}: {}", call.summary);
    let note = Note::new(EventType::Check, step, call.lane, &summary, call.after);
    let body = NoteBody::with_facts([("Result", Some(check.to_string()))]);
    (Note { failed: !check.passed, ..note }, body)
}
