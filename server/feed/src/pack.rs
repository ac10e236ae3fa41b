//! A pack: the lasting part of a brief, for all the work in a lane. It holds no file's content.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use turnback_engine::conversation::context::{
    abridge, acceptance_criteria, changes, estimate, goal,
};
use turnback_engine::error::Result;
use turnback_engine::store::{Moment, Store};
use turnback_engine::timeline::{Change, Conversation, Flips, Session, SessionId};
use turnback_engine::words::count;
use turnback_engine::workspace::{LaneId, State};

use crate::index::line_counts;

const MAX_SESSIONS: usize = 5;
const MAX_GOAL_BYTES: usize = 1_500;
const MAX_FILES: usize = 100;

/// Stored as JSON. Each list is of lines.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pack {
    pub intent: Vec<String>,
    pub criteria: Vec<String>,
    pub files: Vec<String>,
    pub summary: Vec<String>,
    /// Those whose prompts it quotes.
    pub sessions: BTreeSet<SessionId>,
}

impl Pack {
    /// Of the lane's latest sessions, each as far as it has not been rolled back.
    pub fn of_lane(store: &Store, lane: LaneId) -> Result<Self> {
        let mut sessions = Session::recent_in(store, lane, MAX_SESSIONS)?;
        sessions.sort();
        let (mut pack, mut made) = (Self::default(), Vec::new());
        for id in sessions {
            let conversation = Conversation::at(store, Session::get(store, id)?.head)?;
            let goal = goal(store, &conversation)?.map(|goal| abridge(&goal, MAX_GOAL_BYTES));
            add_new(&mut pack.intent, goal);
            add_new(&mut pack.criteria, acceptance_criteria(store, &conversation)?);
            pack.sessions.extend(conversation.items().map(|item| item.session).chain([id]));
            made.extend(changes(store, &conversation)?);
        }
        made.sort_by_key(|change| (change.at, change.id));
        made.dedup_by_key(|change| change.id);
        let flips = Flips::of(store, lane, &made)?;
        made.retain(|change| flips.in_effect(change, Moment::END));
        pack.add_files(store, &made)?;
        Ok(pack)
    }

    fn add_files(&mut self, store: &Store, changes: &[Change]) -> Result<()> {
        let mut net = Change::net(changes);
        net.retain(|_, (before, after)| !before.is_folder() && !after.is_folder());
        let (mut added, mut removed) = (0, 0);
        for (path, &(before, after)) in net.iter().take(MAX_FILES) {
            let (plus, minus) =
                line_counts::between(store, before.in_store(store)?, after.in_store(store)?)?;
            let what = match (before, after) {
                (State::Absent, _) => "created",
                (_, State::Absent) => "deleted",
                _ => "changed",
            };
            let extent =
                if plus + minus > 0 { format!(", +{plus} -{minus}") } else { String::new() };
            self.files.push(format!("{} ({what}{extent})", path.to_string().escape_debug()));
            (added, removed) = (added + plus, removed + minus);
        }
        let more = net.len().saturating_sub(MAX_FILES);
        self.files.extend((more > 0).then(|| format!("and {more} more")));
        let least = if more > 0 { "at least " } else { "" };
        let files = count(net.len(), "file");
        self.summary
            .extend((!net.is_empty()).then(|| format!("{files}, {least}+{added} -{removed}")));
        Ok(())
    }

    /// Takes in another lane's, with that lane's name on each line.
    pub fn join(&mut self, lane: &str, other: &Self) {
        let named =
            |lines: &[String]| lines.iter().map(|it| format!("{lane}: {it}")).collect::<Vec<_>>();
        self.intent.extend(named(&other.intent));
        self.criteria.extend(named(&other.criteria));
        self.files.extend(named(&other.files));
        self.summary.extend(named(&other.summary));
        self.sessions.extend(&other.sessions);
    }

    pub fn text(&self) -> String {
        let parts = [
            ("Intent", &self.intent),
            ("Acceptance criteria", &self.criteria),
            ("Files touched", &self.files),
            ("Diff", &self.summary),
        ];
        let parts =
            parts.into_iter().filter(|(_, lines)| !lines.is_empty()).map(|(title, lines)| {
                let items = lines.iter().map(|line| format!("- {}\n", line.replace('\n', "\n  ")));
                format!("## {title}\n{}", items.collect::<String>())
            });
        parts.collect::<Vec<_>>().join("\n")
    }

    /// An estimate.
    pub fn tokens(&self) -> u64 {
        estimate(self.text().len())
    }
}

fn add_new(lines: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for line in more {
        if !line.is_empty() && !lines.contains(&line) {
            lines.push(line);
        }
    }
}
