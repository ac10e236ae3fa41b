//! Finds links to pull requests in what was said, and in the output of calls that open one.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use serde_json::json;
use turnback_engine::error::Result;
use turnback_engine::ledger::{Selection, Source};
use turnback_engine::store::Store;
use turnback_engine::timeline::{CallStatus, Checkpoint, CheckpointKind, Note, NoteBody, NoteStep};
use turnback_engine::words;
use turnback_protocol::EventType;

use super::Draft;
use super::pull_requests::Known;
use crate::index::{Index, Query};

/// A text with more is a list of other people's work.
const MAX_LINKS: usize = 5;

static LINK: LazyLock<Regex> = LazyLock::new(|| {
    let ascii = Regex::builder().syntax(syntax::Config::new().unicode(false)).clone();
    ascii.build(r"https?://[\w.:-]+/[\w.-]+/[\w.-]+/pull/\d{1,9}\b").expect("the pattern is valid")
});

/// Looks at the events that the index has got after the ledger's entry `seen`, and moves that on.
pub fn new_links(store: &Store, index: &Index, seen: &mut i64) -> Result<Vec<Draft>> {
    let mut drafts: Vec<Draft> = Vec::new();
    let newest = index.reached();
    let from = std::mem::replace(seen, newest);
    if from == newest {
        return Ok(drafts);
    }
    // Damage has the index built again, and so brings this back.
    let among = Some(index.search(&Query::new("\"pull\"")).unwrap_or_default());
    let mut events =
        Selection { among, signed_after: Some(from), ..Selection::default() }.events(store)?;
    events.sort_by_key(|event| (event.at, event.id));
    for event in events {
        let Source::Checkpoint(id) = event.source else { continue };
        let Some(checkpoint) = Checkpoint::with_id(store, id)? else { continue };
        let input = || checkpoint.input_text(store).ok().flatten().unwrap_or_default();
        let opens = checkpoint.call.as_ref().is_some_and(|call| {
            let by_tool = call.tool.to_lowercase().replace('_', "").ends_with("createpullrequest");
            checkpoint.status() == Some(CallStatus::Done)
                && (by_tool || input().contains("gh pr create"))
        });
        if !opens && !matches!(checkpoint.kind, CheckpointKind::Prompt | CheckpointKind::Reply) {
            continue;
        }
        let step = if opens { NoteStep::Opened } else { NoteStep::Mentioned };
        let text = checkpoint.said(store);
        let links: Vec<_> = LINK.find_iter(&text).map(|link| &text[link.range()]).collect();
        for url in links.iter().copied().filter(|_| links.len() <= MAX_LINKS) {
            let is_drafted = drafts.iter().any(|(note, _)| note.topic.as_deref() == Some(url));
            if !is_drafted && Note::about(store, EventType::Pr, url)?.is_empty() {
                drafts.push(draft(url, step, &checkpoint));
            }
        }
    }
    Ok(drafts)
}

fn draft(url: &str, step: NoteStep, checkpoint: &Checkpoint) -> Draft {
    let number = url.rsplit('/').next().and_then(|number| number.parse().ok()).unwrap_or_default();
    let (summary, just_after) =
        (format!("Pull request #{number} {}", words::wire_name(&step)), checkpoint.after.next());
    let note = Note::new(EventType::Pr, step, checkpoint.lane, &summary, just_after)
        .at_checkpoint(checkpoint);
    let state = json!(Known { number, is_opened: step == NoteStep::Opened, ..Known::default() });
    let body = NoteBody { state, ..NoteBody::with_facts([("Link", Some(url.into()))]) };
    (Note { topic: Some(url.into()), ..note }, body)
}
