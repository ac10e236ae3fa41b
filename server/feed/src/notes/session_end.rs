//! The end of a session whose agent did not report one: it was killed, or no hook was installed.
//!
//! The note follows the session's newest run, and goes while an agent has the session open.

use turnback_engine::agent;
use turnback_engine::error::Result;
use turnback_engine::store::Store;
use turnback_engine::timeline::{Note, NoteBody, NoteStep, Run, RunId, Session};
use turnback_protocol::EventType;

pub fn derive(store: &Store, id: RunId) -> Result<()> {
    let Some(run) = Run::find(store, id)?.filter(|run| run.native.is_some()) else { return Ok(()) };
    if !run.is_agents_last(store)? {
        return Ok(());
    }
    let session = Session::get(store, run.session)?;
    let mut wanted = Vec::new();
    if agent::named(&session.agent).is_ok() && run.lacks_session_end(store)? {
        let at = run.last_moment(store)?.next().next();
        let summary = "Session ended, as far as is known";
        let note = Note {
            topic: Some(session.name.clone()),
            session: Some(session.id),
            run: Some(id),
            ..Note::new(EventType::Session, NoteStep::Ended, session.lane, summary, at)
        };
        wanted.push((note, NoteBody::default()));
    }
    Note::reconcile(store, Note::about(store, EventType::Session, &session.name)?, wanted)
}
