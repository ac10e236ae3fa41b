//! Who changed a file: the authors of its lines and versions.

use std::collections::HashSet;
use std::slice;

use turnback_engine::error::Result;
use turnback_engine::store::Store;
use turnback_engine::timeline::{
    self, Change, Checkpoint, Effect, LaneRecord, Owner, Run, Session, SessionId,
};
use turnback_engine::workspace::{LaneId, LanePath, LaneRow, State};
use turnback_feed::blame::Source;
use turnback_protocol::{ActionKind, Author, AuthorKind, EventAction, FileChange, Icon, Version};

use super::detail::{at, reveal};
use super::event::agent_title;
use super::menu::{BUSY, action};
use super::{files, words};

pub struct Authors<'a> {
    store: &'a Store,
    /// Where the file is now.
    lane: Option<LaneId>,
    root: Option<String>,
    /// The sessions with an active run there.
    working: HashSet<SessionId>,
}

impl<'a> Authors<'a> {
    pub fn new(store: &'a Store, lane: Option<LaneId>) -> Result<Self> {
        let mut working = HashSet::new();
        for run in Run::all_active(store)? {
            if Some(Session::get(store, run.session)?.lane) == lane {
                working.insert(run.session);
            }
        }
        let row = lane.map(|lane| LaneRow::get(store, lane)).transpose()?;
        Ok(Self { store, lane, root: row.map(|row| row.root.display().to_string()), working })
    }

    pub fn of(&self, source: &Source) -> Result<Author> {
        let (kind, label, description) = match source {
            Source::Change(change) => return self.of_change(change),
            Source::Unknown(change) => {
                let step = self.of_change(change)?;
                let description = match change.before.skip().or(change.after.skip()) {
                    Some(skip) => format!("an earlier version is missing ({})", skip.cause()),
                    None => "the versions could not be compared in time".into(),
                };
                let description = format!("Written by then: {} · {description}", step.label);
                let unknown = plain(AuthorKind::Uncertain, "Not known", description);
                return Ok(Author { time: step.time, ..unknown });
            }
            Source::Earlier => (AuthorKind::Earlier, "Before recording began", String::new()),
            Source::Unsaved => (AuthorKind::Person, "You", "not saved yet".into()),
            Source::Uncaptured(skip) => {
                let cause = skip.map_or("no snapshot has this line", |skip| skip.cause());
                (AuthorKind::Uncertain, "Not captured", cause.into())
            }
        };
        Ok(plain(kind, label, description))
    }

    pub fn version(&self, change: &Change) -> Result<Version> {
        let file = match files::files(self.store, slice::from_ref(change))?.pop() {
            Some(file) => file,
            None => files::file(self.store, &change.path, change.before, change.after)?,
        };
        Ok(version(self.of_change(change)?, file, Some((change, false))))
    }

    /// `next` is the oldest change, which started from it.
    pub fn first_version(
        &self,
        path: &LanePath,
        state: State,
        next: Option<&Change>,
    ) -> Result<Version> {
        let change = files::file(self.store, path, State::Absent, state)?;
        let next = next.filter(|next| next.before == state && next.path == *path);
        Ok(version(self.of(&Source::Earlier)?, change, next.map(|next| (next, true))))
    }

    fn of_change(&self, change: &Change) -> Result<Author> {
        let (kind, label) = match change.owner {
            Owner::Call(..) | Owner::Rebuilt(..) => (AuthorKind::Agent, "An agent"),
            Owner::Operation(_) => (AuthorKind::Operation, "Turnback"),
            Owner::Person => (AuthorKind::Person, "You"),
            Owner::Git(_) => (AuthorKind::Git, "Git"),
            Owner::Switch(_) => (AuthorKind::Git, "Git, switching branches"),
            Owner::Uncertain(_) | Owner::Unclaimed(_) => (AuthorKind::Uncertain, "You or an agent"),
            Owner::Nobody if change.after.skip().is_some() => {
                (AuthorKind::Uncertain, "No longer captured")
            }
            Owner::Nobody => (AuthorKind::Earlier, "First captured"),
        };
        let place = match Some(change.lane) == self.lane {
            true => None,
            false => Some(format!("in {}", LaneRecord::get(self.store, change.lane)?.details.name)),
        };
        let when = words::join([place, Some(words::age(change.at.timestamp()))]);
        let author =
            Author { time: Some(change.at.timestamp().to_string()), ..plain(kind, label, when) };
        match change.owner.checkpoint() {
            Some(id) => self.at_checkpoint(author, &Checkpoint::get(self.store, id)?),
            None => Ok(author),
        }
    }

    fn at_checkpoint(&self, author: Author, checkpoint: &Checkpoint) -> Result<Author> {
        let session = Session::get(self.store, checkpoint.session)?;
        let run = checkpoint.call.as_ref().map(|_| Run::get(self.store, checkpoint.run));
        let run = run.transpose()?;
        let busy = self.working.contains(&session.id).then_some(BUSY);
        let revert = run.as_ref().map(|_| action(ActionKind::Revert, "Revert This Step", busy));
        let always = [reveal(), action(ActionKind::ShowChanges, "Show Changes", None)];
        let here = |action| at(action, &session, Some(&checkpoint.name));
        let revert = revert.map(|revert| EventAction { lane: self.root.clone(), ..here(revert) });
        let is_command = checkpoint.effect() == Some(&Effect::Unknown);
        Ok(Author {
            icon: if is_command { Icon::Shell } else { author.icon },
            label: checkpoint.label(),
            description: words::join([
                agent_title(&session).filter(|_| run.is_some()),
                run.as_ref().map(|run| format!("Run {}", run.number)),
                Some(author.description),
            ]),
            actions: always.into_iter().map(here).chain(revert).collect(),
            session: Some(session.name),
            checkpoint: Some(checkpoint.name.clone()),
            native_id: super::checkpoint::call_id(checkpoint),
            prompt: run.map(|run| run.title).filter(|title| !title.is_empty()),
            ..author
        })
    }
}

/// `source` is the change that has it, and whether it has it as its start.
fn version(mut author: Author, change: FileChange, source: Option<(&Change, bool)>) -> Version {
    let is_stored = |(it, is_before): &(&Change, bool)| {
        if *is_before { it.before } else { it.after }.content().is_some()
    };
    let id = source.filter(is_stored).map(|(it, is_before)| timeline::Version::id(it, is_before));
    let restore = id.clone().map(|id| EventAction {
        action: action(ActionKind::RestoreVersion, "Restore This Version", None),
        session: None,
        checkpoint: Some(id),
        before: false,
        lane: None,
        request: None,
    });
    author.actions.extend(restore);
    Version { id, author, change }
}

fn plain(kind: AuthorKind, label: &str, description: String) -> Author {
    let icon = match kind {
        AuthorKind::Agent => Icon::Edit,
        AuthorKind::Person => Icon::Person,
        AuthorKind::Git => Icon::Commit,
        AuthorKind::Operation => Icon::Rollback,
        AuthorKind::Uncertain => Icon::Warning,
        AuthorKind::Earlier => Icon::Bookmark,
    };
    Author { kind, icon, label: label.into(), description, ..Author::default() }
}
