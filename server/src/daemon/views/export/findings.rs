//! What a search finds, in brief, for a model. Each event is masked whole before any of it is quoted.

use std::path::Path;

use jiff::ZonedDateTime;
use turnback_engine::error::Result;
use turnback_engine::ledger::Event;
use turnback_engine::printable;
use turnback_engine::store::Store;
use turnback_feed::{Filter, Grouping};
use turnback_protocol::EventDetail;

use super::redaction::Redaction;
use crate::daemon::views::event::EventView;
use crate::daemon::views::{detail, words};

const MAX_EVENTS: usize = 20;
const LINES_PER_EVENT: usize = 5;
const CHARACTERS_PER_LINE: usize = 300;

/// `text` is what `filter` searches for.
pub fn findings(
    store: &Store,
    project: &Path,
    filter: &Filter,
    text: &str,
    now: &ZonedDateTime,
) -> Result<String> {
    let listed = turnback_feed::list(store, filter, Grouping::None, now.time_zone())?;
    let text = text.to_lowercase();
    let wanted = Vec::from_iter(text.split([' ', '"']).filter(|word| !word.is_empty()));
    let mut redaction = Redaction::of_all_that_is_private(store, project)?;
    let (mut view, mut found) = (EventView::new(store, now, None), String::new());
    for listed in listed.iter().take(MAX_EVENTS) {
        let event = Event::get(store, listed.id)?;
        let mut detail = detail::content(&mut view, &event)?;
        redaction.apply(&event, &mut detail)?;
        found += &finding(&detail, &wanted);
    }
    Ok(match listed.len() {
        0 => "Nothing was found.\n".into(),
        1..=MAX_EVENTS => found,
        all => format!(
            "{found}These are the newest {MAX_EVENTS} of {all}. Add words or a path to narrow them down.\n"
        ),
    })
}

fn finding(EventDetail { event, sections, .. }: &EventDetail, wanted: &[&str]) -> String {
    let about = words::join([
        Some(event.label.clone()),
        Some(event.description.clone()).filter(|it| !it.is_empty()),
        Some(event.age.clone()),
        event.session.as_ref().map(|session| format!("session {session}")),
        event.checkpoint.as_ref().map(|checkpoint| format!("checkpoint {checkpoint}")),
    ]);
    let texts = sections.iter().flat_map(|section| section.text.iter().chain(&section.patch));
    let excerpts = texts.flat_map(|text| text.lines()).filter_map(|line| excerpt(line, wanted));
    let quoted =
        excerpts.take(LINES_PER_EVENT).map(|line| format!("  > {}\n", printable::line(&line)));
    format!("- {}\n{}", printable::line(&about), quoted.collect::<String>())
}

/// The part of a line around its first wanted word.
fn excerpt(line: &str, wanted: &[&str]) -> Option<String> {
    let lower = line.to_lowercase();
    let at = wanted.iter().filter_map(|word| lower.find(word)).min()?;
    let skipped = lower[..at].chars().count().saturating_sub(CHARACTERS_PER_LINE / 2);
    Some(line.chars().skip(skipped).take(CHARACTERS_PER_LINE).collect())
}
