//! Watches through `notify`. Its events may come late, so they are hints and no barrier.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

use crate::path;
use crate::watch::{Dirty, News, Wake};

pub struct Watcher {
    root: PathBuf,
    seen: Arc<Mutex<Seen>>,
    notify: Mutex<RecommendedWatcher>,
}

#[derive(Default)]
struct Seen {
    dirty: Dirty,
    head_log: Option<PathBuf>,
}

impl Watcher {
    pub const HAS_BARRIER: bool = false;

    pub fn start(root: &Path, wake: Wake) -> io::Result<Self> {
        let seen = Arc::new(Mutex::new(Seen::default()));
        let (shared, top) = (Arc::clone(&seen), root.to_owned());
        let handle = move |event| shared.lock().note(&top, event, &wake);
        let config =
            Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        let mut notify = RecommendedWatcher::new(handle, config).map_err(io::Error::other)?;
        notify.watch(root, RecursiveMode::Recursive).map_err(io::Error::other)?;
        Ok(Self { root: root.to_owned(), seen, notify: Mutex::new(notify) })
    }

    /// One watch covers the whole tree.
    pub fn watch(&self, _folder: &[u8], _on_disk: &Path) -> io::Result<bool> {
        Ok(false)
    }

    pub fn watch_head(&self, log: &Path) {
        if self.seen.lock().head_log.is_some() {
            return;
        }
        let Ok(log) = path::canonical(log) else { return };
        // A linked worktree's log lies outside it.
        let outside = log.parent().filter(|folder| !folder.starts_with(&self.root));
        let watch = |folder| self.notify.lock().watch(folder, RecursiveMode::NonRecursive);
        if outside.map_or(Ok(()), watch).is_ok() {
            self.seen.lock().head_log = Some(log);
        }
    }

    pub fn take_dirty(&self) -> Option<BTreeSet<Vec<u8>>> {
        self.seen.lock().dirty.take()
    }
}

impl Seen {
    fn note(&mut self, root: &Path, event: notify::Result<Event>, wake: &Wake) {
        let was_clean = self.dirty.is_clean();
        match event {
            Ok(event) if !event.need_rescan() => {
                if self.head_log.as_ref().is_some_and(|log| event.paths.contains(log)) {
                    wake(News::Head);
                }
                let inside = event.paths.iter().filter_map(|path| path.strip_prefix(root).ok());
                // Windows reports a folder with each change in it, which would read all of it again.
                let is_news = |path: &&Path| {
                    path.parent().is_some_and(|folder| folder.iter().all(|name| name != ".git"))
                        && !(is_write(&event) && root.join(path).is_dir())
                };
                inside.filter(is_news).for_each(|it| self.dirty.add(path::to_bytes(it).into()));
            }
            _ => self.dirty.lose_track(),
        }
        if was_clean && !self.dirty.is_clean() {
            wake(News::Files);
        }
    }
}

fn is_write(event: &Event) -> bool {
    event.kind == notify::EventKind::Modify(notify::event::ModifyKind::Any)
}
