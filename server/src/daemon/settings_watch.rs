//! Tells a client when the files that decide whether agents are recorded have changed.
//!
//! They are few, may not exist, and are often replaced or reached through symlinks. So they are
//! polled.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use parking_lot::Mutex;
use turnback_protocol::Empty;
use turnback_protocol::methods::STATUS_CHANGED;

use super::connection::Outbox;

const CHECK: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Seen {
    /// The file may have changed since the status was read, so the first look counts as news.
    Never,
    Absent,
    File(u64, Option<SystemTime>),
}

type Files = Mutex<HashMap<PathBuf, Seen>>;

/// Watches until it is dropped.
#[derive(Default)]
pub struct SettingsWatch(Arc<Files>);

impl SettingsWatch {
    pub fn add(&self, files: impl IntoIterator<Item = PathBuf>, outbox: &Outbox) {
        let mut watched = self.0.lock();
        let was_idle = watched.is_empty();
        for file in files {
            watched.entry(file).or_insert(Seen::Never);
        }
        if was_idle && !watched.is_empty() {
            let (files, outbox) = (Arc::downgrade(&self.0), outbox.clone());
            thread::spawn(move || watch(&files, &outbox));
        }
    }
}

fn watch(files: &Weak<Files>, outbox: &Outbox) {
    loop {
        thread::sleep(CHECK);
        let Some(files) = files.upgrade() else { return };
        let mut has_changed = false;
        for (file, seen) in files.lock().iter_mut() {
            let found = fs::metadata(file);
            let now = found.map_or(Seen::Absent, |it| Seen::File(it.len(), it.modified().ok()));
            has_changed |= std::mem::replace(seen, now) != now;
        }
        if has_changed {
            outbox.notify(STATUS_CHANGED, Empty {});
        }
    }
}
