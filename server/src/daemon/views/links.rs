//! An event's issue and worker run in its detail, and the action that links an issue.

use serde_json::json;
use turnback_engine::error::Result;
use turnback_engine::ledger::Event;
use turnback_engine::timeline::LaneRecord;
use turnback_protocol::{EventDetail, EventType, PreparedRequest, RequestInput, methods};

use super::detail::{copyable, prepare, sending};
use super::event::EventView;

pub fn add_links(view: &mut EventView, event: &Event, detail: &mut EventDetail) -> Result<()> {
    let issue = view.links.issue(event)?;
    detail.facts.extend(issue.as_deref().map(|issue| copyable("Issue", issue)));
    detail.facts.extend(view.links.worker(event)?.map(|id| copyable("Planned work", &id)));
    let (label, params) = match (event.kind, &detail.event.session) {
        (EventType::Session | EventType::Run | EventType::Worker, Some(session)) => {
            ("Link Session to Issue", json!({"session": session}))
        }
        (EventType::Lane, _) => {
            let root = LaneRecord::get(view.store, event.lane)?.row.root;
            ("Link Lane to Issue", json!({"lane": root.to_string_lossy()}))
        }
        _ => return Ok(()),
    };
    let input = RequestInput {
        prompt: "A Linear, Jira or GitHub key, or the issue's address. Leave it empty to remove the link.".into(),
        value: issue.unwrap_or_default(),
        field: "issue".into(),
    };
    let request = PreparedRequest { input: Some(input), ..prepare::<methods::Link>(params) };
    detail.actions.push(sending(label, request));
    Ok(())
}
