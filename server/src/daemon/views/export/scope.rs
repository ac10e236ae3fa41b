//! Keeps other sessions out of an export of some. An event is filed under one session, but packs,
//! conflicts, commits and rollbacks tell of all that happened in a lane.

use std::collections::{BTreeSet, HashSet};

use turnback_engine::error::Result;
use turnback_engine::ledger::{Event, Source};
use turnback_engine::store::Store;
use turnback_engine::timeline::{Change, Checkpoint, Note, SessionId};
use turnback_engine::workspace::{LanePath, unspell};
use turnback_feed::Pack;
use turnback_protocol::{EventDetail, EventType, Form, HistoryFilter, Section};

use crate::daemon::views::detail;
use crate::daemon::views::event::EventView;

pub struct Scope<'a> {
    store: &'a Store,
    sessions: BTreeSet<SessionId>,
}

impl<'a> Scope<'a> {
    /// `None` if the filter does not choose among sessions.
    pub fn of(store: &'a Store, filter: &HistoryFilter, events: &[Event]) -> Option<Self> {
        let HistoryFilter { session, agent, model, issue, worker, .. } = filter;
        let choices = [session, agent, model, issue, worker];
        let sessions = events.iter().filter_map(|event| event.session).collect();
        choices.into_iter().flatten().any(|it| !it.is_empty()).then_some(Self { store, sessions })
    }

    /// Takes out what is other sessions'. Returns whether the event is still worth telling.
    pub fn narrow(
        &self,
        view: &mut EventView,
        event: &Event,
        detail: &mut EventDetail,
    ) -> Result<bool> {
        let sections = &mut detail.sections;
        match (event.kind, event.checkpoint) {
            (EventType::Pack, _) => self.has_all_quoted_by(event),
            // It shows the lines of two lanes, whoever wrote them.
            (EventType::Conflict, _) => Ok(false),
            (EventType::Commit, Some(_)) => {
                sections.iter_mut().try_for_each(|section| self.narrow_steps(section))?;
                self.narrow_files(sections)?;
                Ok(sections.iter().any(|section| !section.events.is_empty()))
            }
            (EventType::Rollback, Some(id)) => {
                let has_own_files = self.narrow_files(sections)?;
                // A landing and an undone commit are filed under the lane's latest session.
                let form = Checkpoint::get(self.store, id)?.operation.and_then(|it| it.form);
                Ok(has_own_files || form.is_some_and(|form| form != Form::Land))
            }
            // It quotes what triggered it.
            (EventType::Automation, Some(id)) => {
                let trigger = Event::of(self.store, Source::Checkpoint(id))?;
                let Some(trigger) = trigger else { return Ok(true) };
                let mut detail = detail::content(view, &trigger)?;
                self.narrow(view, &trigger, &mut detail)
            }
            _ => Ok(true),
        }
    }

    fn has_all_quoted_by(&self, event: &Event) -> Result<bool> {
        let Source::Note(id) = event.source else { return Ok(false) };
        let Some(note) = Note::find(self.store, id)? else { return Ok(false) };
        // One that `turnback record` added has no state, and quotes nothing of Turnback's.
        let pack = serde_json::from_value::<Pack>(note.body(self.store)?.state);
        Ok(pack.unwrap_or_default().sessions.is_subset(&self.sessions))
    }

    fn narrow_steps(&self, section: &mut Section) -> Result<()> {
        for row in std::mem::take(&mut section.events) {
            let session = Event::find(self.store, &row.id)?.session;
            if session.is_some_and(|session| self.sessions.contains(&session)) {
                section.events.push(row);
            }
        }
        Ok(())
    }

    /// Lists the files that these sessions changed, with the patch of those that no other did.
    /// Returns whether any is left.
    fn narrow_files(&self, sections: &mut [Section]) -> Result<bool> {
        for section in sections.iter_mut().filter(|section| !section.files.is_empty()) {
            let (listed, mut unshared) = (std::mem::take(&mut section.files), Vec::new());
            for file in listed {
                let authors = self.authors(&LanePath::new(&unspell(&file.path)))?;
                let own = authors.iter().filter(|author| self.sessions.contains(author)).count();
                if own == 0 {
                    continue;
                }
                if own == authors.len() {
                    unshared.push(file.clone());
                }
                section.files.push(file);
            }
            section.patch = detail::changes(self.store, unshared).patch;
        }
        Ok(sections.iter().any(|section| !section.files.is_empty()))
    }

    fn authors(&self, path: &LanePath) -> Result<HashSet<SessionId>> {
        let changes = Change::of_path(self.store, path)?.into_iter();
        let made = changes.filter(|change| !change.owner.is_operation());
        Ok(made.flat_map(|change| change.owner.sessions().to_vec()).collect())
    }
}
