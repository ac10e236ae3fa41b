//! The order of an import: the newest sessions first, so that the timeline fills at once, and yet
//! each after those that it may copy or continue, whose records are theirs.

use std::cmp::Reverse;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use crate::agent::Agent;

/// A file's time may be coarser than its records'.
const SLACK: SignedDuration = SignedDuration::from_secs(60);

/// When a transcript was written.
pub struct Span {
    agent: &'static str,
    reaches_back_to: Timestamp,
    /// `None` for a session in a database.
    ended: Option<Timestamp>,
}

impl Span {
    pub fn of(agent: &'static Agent, transcript: &Path) -> Self {
        let began = agent.transcripts.and_then(|it| it.reaches_back_to(transcript));
        let modified = transcript.metadata().and_then(|file| file.modified()).ok();
        let ended = modified.and_then(|time| Timestamp::try_from(time).ok()).max(began);
        let reaches_back_to = began.and_then(|time| time.checked_sub(SLACK).ok());
        Self {
            agent: agent.name,
            reaches_back_to: reaches_back_to.unwrap_or(Timestamp::MIN),
            ended,
        }
    }
}

/// Each agent's transcripts must be given oldest first.
pub fn newest_first<T>(transcripts: Vec<(Span, T)>) -> Vec<T> {
    let (spans, mut left): (Vec<_>, Vec<_>) =
        transcripts.into_iter().map(|(span, it)| (span, Some(it))).unzip();
    let (mut by_end, mut ordered) = (Vec::from_iter(0..spans.len()), Vec::new());
    by_end.sort_by_key(|&index| Reverse(spans[index].ended));
    for next in by_end {
        let Some(own) = left[next].take() else { continue };
        let (mut family, mut since) = (vec![own], spans[next].reaches_back_to);
        for (span, older) in spans[..next].iter().zip(&mut left).rev() {
            if span.agent == spans[next].agent
                && span.ended.is_none_or(|ended| ended >= since)
                && let Some(source) = older.take()
            {
                family.push(source);
                since = since.min(span.reaches_back_to);
            }
        }
        ordered.extend(family.into_iter().rev());
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_come_first_but_after_their_possible_sources() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let transcripts = [
            ("claude", 10, 20, "oldest"),
            ("claude", 30, 40, "source"),
            ("claude", 30, 90, "its fork"),
            ("claude", 92, 95, "newest"),
            ("other", 0, 50, "first of unknown origin"),
            ("other", 0, 60, "second"),
        ];
        let spanned = transcripts.map(|(agent, from, to, name)| {
            (Span { agent, reaches_back_to: at(from), ended: Some(at(to)) }, name)
        });
        assert_eq!(
            newest_first(spanned.into()),
            ["newest", "source", "its fork", "first of unknown origin", "second", "oldest"]
        );
    }
}
