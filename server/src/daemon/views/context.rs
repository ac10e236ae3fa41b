//! Selections of a conversation, and the meter.

use std::collections::HashSet;

use turnback_protocol::{
    Adjustment, ContextItem, ContextMeter, ContextRun, ContextSelection, Launch,
};

use super::run::label;
use super::words;
use crate::actions::Selection;
use crate::context;
use crate::error::Result;
use crate::store::Store;
use crate::timeline::{Limits, Session};

pub fn selection(
    store: &Store,
    selection: Selection,
    launch: Option<Launch>,
) -> Result<ContextSelection> {
    let Selection { session, conversation, size, adjustments, refusal } = selection;
    let visible: HashSet<_> = conversation.visible().iter().map(|item| item.id).collect();
    let mut runs = Vec::new();
    for contents in conversation.parts.iter().map(|part| &part.contents) {
        let items = contents.conversation().map(|item| {
            Ok(ContextItem {
                id: item.name.clone(),
                kind: item.kind,
                native_id: item.native_id.clone().filter(|_| item.call.is_some()),
                label: item.label(),
                kept: conversation.keeps(item),
                summarised: conversation.keeps(item) && !visible.contains(&item.id),
                tokens: context::size_of(store, item)?.tokens,
            })
        });
        let items: Vec<_> = items.collect::<Result<_>>()?;
        if !items.is_empty() {
            runs.push(ContextRun {
                id: format!("run:{}", contents.run.number),
                label: label(&contents.run),
                items,
            });
        }
    }
    let adjustments = adjustments.into_iter().map(|it| Adjustment {
        checkpoint: it.checkpoint,
        kept: it.kept,
        reason: it.reason,
    });
    Ok(ContextSelection {
        session: session.name,
        runs,
        messages: size.messages,
        tokens: size.tokens,
        label: format!(
            "{}, about {}",
            words::count(size.messages as usize, "message"),
            words::tokens(size.tokens)
        ),
        adjustments: adjustments.collect(),
        disabled: refusal.map(|refusal| refusal.message),
        launch,
    })
}

pub fn meter(store: &Store, session: &Session) -> Result<Option<ContextMeter>> {
    let Some(usage) = context::usage(store, session.head)? else { return Ok(None) };
    let Limits { window, compacts_at } = session.limits;
    let mut label =
        format!("{}{}", if usage.estimated { "about " } else { "" }, words::amount(usage.tokens));
    label += &window
        .map_or(" tokens used".into(), |window| format!(" of {} used", words::amount(window)));
    label.extend(compacts_at.map(|tokens| format!(", compacts at {}", words::amount(tokens))));
    Ok(Some(ContextMeter {
        used: usage.tokens,
        estimated: usage.estimated,
        window,
        compacts_at,
        label,
    }))
}
