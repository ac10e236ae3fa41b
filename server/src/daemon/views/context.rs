//! Selections of a conversation, and the meter.

use std::collections::HashSet;

use turnback_engine::conversation::{Selection, context};
use turnback_engine::error::Result;
use turnback_engine::store::Store;
use turnback_engine::timeline::{Limits, Session};
use turnback_protocol::{ContextItem, ContextMeter, ContextRun, ContextSelection, Launch};

use super::checkpoint::{call_id, kind_icon};
use super::run::label;
use super::words;

pub fn selection(
    store: &Store,
    selection: Selection,
    launch: Option<Launch>,
) -> Result<ContextSelection> {
    let Selection {
        session,
        conversation,
        size,
        context_tokens,
        is_changed,
        adjustments,
        refusal,
        checkpoint,
    } = selection;
    let visible: HashSet<_> = conversation.visible().iter().map(|item| item.id).collect();
    let mut runs = Vec::new();
    for contents in conversation.parts.iter().map(|part| &part.contents) {
        let items = contents.conversation().map(|item| {
            let kept = conversation.keeps(item);
            let summarised = kept && !visible.contains(&item.id);
            let tokens = context::size_of(store, item)?.tokens;
            let adjustment = adjustments.iter().find(|it| it.checkpoint == item.name);
            let reason = adjustment.map(|it| it.reason.clone());
            Ok(ContextItem {
                id: item.name.clone(),
                kind: item.kind,
                native_id: call_id(item),
                label: item.label(),
                description: words::join([Some(extent(kept, summarised, tokens)), reason]),
                icon: kind_icon(item.kind),
                kept,
                summarised,
                tokens,
            })
        });
        let items: Vec<_> = items.collect::<Result<_>>()?;
        if !items.is_empty() {
            runs.push(ContextRun {
                id: format!("run:{}", contents.run.number),
                label: label(&contents.run),
                description: describe(&items),
                kept: items.iter().any(|item| item.kept),
                items,
            });
        }
    }
    let messages = words::count(size.messages as usize, "message");
    Ok(ContextSelection {
        session: session.name,
        runs,
        messages: size.messages,
        tokens: size.tokens,
        label: format!("{messages}, about {}", words::tokens(context_tokens)),
        changed: is_changed,
        adjustments,
        disabled: refusal.map(|refusal| refusal.message),
        checkpoint,
        launch,
    })
}

fn describe(items: &[ContextItem]) -> String {
    let kept: Vec<_> = items.iter().filter(|item| item.kept).collect();
    let tokens = kept.iter().filter(|item| !item.summarised).map(|item| item.tokens).sum();
    let is_partial = (1..items.len()).contains(&kept.len());
    let extent = extent(!kept.is_empty(), kept.iter().all(|item| item.summarised), tokens);
    if is_partial { format!("{} of {} kept · {extent}", kept.len(), items.len()) } else { extent }
}

fn extent(kept: bool, summarised: bool, tokens: u64) -> String {
    match (kept, summarised) {
        (false, _) => "left out".into(),
        (true, true) => "summarised".into(),
        (true, false) if tokens == 1 => "1 token".into(),
        (true, false) => format!("{} tokens", words::exact(tokens)),
    }
}

pub fn meter(store: &Store, session: &Session) -> Result<Option<ContextMeter>> {
    let Some(usage) = context::usage(store, session.head)? else { return Ok(None) };
    let Limits { window, compacts_at } = session.limits;
    let (used, estimated) = (usage.tokens, usage.estimated);
    let of = window.map_or("tokens".into(), |window| format!("of {}", words::amount(window)));
    let about = if estimated { "about " } else { "" };
    let mut label = format!("{about}{} {of} used", words::amount(used));
    label.extend(compacts_at.map(|tokens| format!(", compacts at {}", words::amount(tokens))));
    Ok(Some(ContextMeter { used, estimated, window, compacts_at, label }))
}
