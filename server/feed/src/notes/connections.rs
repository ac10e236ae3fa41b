//! The hosts of web and MCP calls. What a shell command connects to is not seen.

use std::collections::hash_map::Entry;

use turnback_agents::mcp::{self, McpServer};
use turnback_agents::purpose::{self, Purpose};
use turnback_engine::agent::Agent;
use turnback_engine::error::Result;
use turnback_engine::store::Store;
use turnback_engine::timeline::{
    CallStatus, Checkpoint, Effect, Native, Note, NoteBody, NoteStep, Thread,
};
use turnback_protocol::EventType;

use super::{Deriver, Draft};

pub fn of(
    store: &Store,
    agent: &Agent,
    call: &Checkpoint,
    deriver: &mut Deriver,
) -> Result<Vec<Draft>> {
    let has_run = |status| matches!(status, CallStatus::Done | CallStatus::Failed);
    let Some(state) = call.call.as_ref().filter(|it| has_run(it.state.into())) else {
        return Ok(Vec::new());
    };
    let failed = call.status() == Some(CallStatus::Failed);
    let note = |step: NoteStep, summary: String| {
        let (step, ending) = if failed { (NoteStep::Failed, ", and failed") } else { (step, "") };
        let note =
            Note::new(EventType::Connection, step, call.lane, &(summary + ending), call.after);
        Note { failed, ..note }
    };
    let (tool, prefix) = (&*state.tool, agent.mcp_prefix);
    let (name, server) = match agent.purpose(tool) {
        Some(Purpose::Fetches) => {
            let fetch = |host: String| {
                let note = note(NoteStep::Reached, format!("Fetched from {host}"));
                (note, NoteBody::with_facts([("Host", Some(host))]))
            };
            return Ok(purpose::hosts(&call.arguments(store)).into_iter().map(fetch).collect());
        }
        Some(Purpose::SearchesWeb) => {
            let facts = [("Host", Some("not told: the agent or its provider chose it".into()))];
            let note = note(NoteStep::Reached, "Searched the web".into());
            return Ok(vec![(note, NoteBody::with_facts(facts))]);
        }
        Some(Purpose::ReadsMcpResource) => {
            let name = purpose::mcp_server(&call.arguments(store)).map(String::from);
            let servers = deriver.servers(store, agent, call)?;
            (name.clone(), servers.iter().find(|server| Some(&server.name) == name.as_ref()))
        }
        _ if state.effect == Effect::Unknown && tool.starts_with(prefix) && tool.contains('_') => {
            let server = mcp::owner(deriver.servers(store, agent, call)?, tool, prefix);
            (server.map(|it| &*it.name).or(mcp::named_in(tool)).map(String::from), server)
        }
        _ => (None, None),
    };
    let Some(name) = name else { return Ok(Vec::new()) };
    let host = server.and_then(|server| server.host.clone());
    let (step, place) = match (&host, server) {
        (Some(host), _) => (NoteStep::Reached, format!(" at {host}")),
        (None, Some(_)) => (NoteStep::Local, ", a local program".into()),
        (None, None) => (NoteStep::Reached, ", whose host is not known".into()),
    };
    let note = note(step, format!("Called MCP server {name}{place}"));
    // Settings may have changed since, and the first reading was the closer to the call.
    let mut stored = Note::of_checkpoint(store, call.id, &format!("call:{}", call.name))?;
    stored.retain(|note| note.kind == EventType::Connection && note.failed == failed);
    if let Some(first) = stored.pop() {
        let body = first.body(store).unwrap_or_default();
        return Ok(vec![(Note { at: note.at, ..first }, body)]);
    }
    let settings = server.map(|server| server.settings.display().to_string());
    let facts = [("Server", Some(name)), ("Host", host), ("According to", settings)];
    Ok(vec![(note, NoteBody::with_facts(facts))])
}

impl Deriver {
    fn servers(&mut self, store: &Store, agent: &Agent, call: &Checkpoint) -> Result<&[McpServer]> {
        let Some(native) = call.native(store)? else { return Ok(&[]) };
        if let Entry::Vacant(vacancy) = self.servers.entry(native) {
            let transcript = Thread::find_or_add(store, native, None)?.transcript;
            let place = transcript.zip(Native::get(store, native)?.cwd);
            let servers = place.map(|(file, cwd)| agent.hooks.mcp_servers(&file, &cwd));
            vacancy.insert(servers.unwrap_or_default());
        }
        Ok(&self.servers[&native])
    }
}
