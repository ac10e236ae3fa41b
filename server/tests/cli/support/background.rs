//! The work that the daemon does in the background.

use turnback_protocol::{
    EventDetail, EventParams, HistoryEvent, HistoryFilter, HistoryParams, methods,
};

use super::{Editor, Sandbox};

/// Hears of new events.
pub struct Listener {
    pub editor: Editor,
    folder: String,
}

impl Sandbox {
    /// Call it before anything starts the daemon. `PROJECT` in `config` stands for the project's key.
    pub fn with_background(&self, config: &str) -> Listener {
        let project = format!("projects.{:?}", self.folder());
        self.write(self.outside("turnback/config.toml"), config.replace("PROJECT", &project));
        self.listener()
    }

    pub fn listener(&self) -> Listener {
        Listener { editor: self.editor(), folder: self.folder() }
    }
}

impl Listener {
    /// Those of one type, the oldest first.
    pub fn events(&mut self, kind: &str) -> Vec<HistoryEvent> {
        let filter = HistoryFilter { types: Some(vec![kind.into()]), ..Default::default() };
        let params = HistoryParams { folder: self.folder.clone(), filter, ..Default::default() };
        self.editor.request::<methods::History>(params).events.into_iter().rev().collect()
    }

    pub fn labels(&mut self, kind: &str) -> Vec<String> {
        self.events(kind).into_iter().map(|event| event.label).collect()
    }

    #[track_caller]
    pub fn wait_for(&mut self, kind: &str, text: &str) -> EventDetail {
        self.wait_for_nth(kind, text, 0)
    }

    /// Counts from 0 among the events whose label has `text`.
    #[track_caller]
    pub fn wait_for_nth(&mut self, kind: &str, text: &str, index: usize) -> EventDetail {
        loop {
            let mut fitting = self.events(kind).into_iter().filter(|it| it.label.contains(text));
            if let Some(event) = fitting.nth(index) {
                let params =
                    EventParams { folder: self.folder.clone(), event: event.id, time_zone: None };
                return self.editor.request::<methods::Event>(params);
            }
            self.editor.notification(methods::CHANGED);
        }
    }
}

#[track_caller]
pub fn fact<'a>(detail: &'a EventDetail, label: &str) -> &'a str {
    let found = detail.facts.iter().find(|fact| fact.label == label);
    &found.unwrap_or_else(|| panic!("{label} is not in {detail:#?}")).value
}
