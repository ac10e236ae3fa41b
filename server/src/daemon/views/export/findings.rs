//! What a search finds, in brief, for a model. Each event is masked whole before any of it is quoted.

use std::path::Path;

use jiff::ZonedDateTime;
use turnback_engine::error::Result;
use turnback_engine::ledger::Event;
use turnback_engine::printable;
use turnback_engine::store::Store;
use turnback_engine::timeline::Checkpoint;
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
    let (mut view, mut found) = (EventView::new(store, now, None), Vec::new());
    for listed in &listed {
        let event = Event::get(store, listed.id)?;
        if is_search(store, &event)? {
            continue;
        }
        if found.len() == MAX_EVENTS {
            found.push(
                "There are older ones too. Add words or a path to narrow them down.\n".into(),
            );
            break;
        }
        let mut detail = detail::content(&mut view, &event)?;
        redaction.apply(&event, &mut detail)?;
        if shows(&detail, &wanted) {
            found.push(finding(&detail, &wanted));
        }
    }
    Ok(if found.is_empty() { "Nothing was found.\n".into() } else { found.concat() })
}

/// The call that asks has the words too, and earlier ones hold all that they have found.
fn is_search(store: &Store, event: &Event) -> Result<bool> {
    let checkpoint = event.checkpoint.map(|id| Checkpoint::get(store, id)).transpose()?;
    let tool = checkpoint.and_then(|it| it.call).map(|call| call.tool).unwrap_or_default();
    Ok(tool.contains("turnback") && tool.ends_with("search"))
}

/// A hit in what is masked must not count, or a secret could be guessed letter by letter.
fn shows(EventDetail { event, facts, sections, .. }: &EventDetail, wanted: &[&str]) -> bool {
    let facts = facts.iter().chain(sections.iter().flat_map(|it| &it.facts)).map(|it| &it.value);
    let texts = sections.iter().flat_map(|section| section.text.iter().chain(&section.patch));
    let files = sections.iter().flat_map(|it| &it.files).map(|file| &file.path);
    let all = [&event.label, &event.description].into_iter().chain(facts).chain(texts).chain(files);
    // A search makes no difference between `max_size` and `maxSize`.
    let letters = |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    let shown = Vec::from_iter(all.map(|text| letters(text)));
    wanted
        .iter()
        .map(|word| letters(word))
        .all(|word| shown.iter().any(|text| text.contains(&word)))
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
