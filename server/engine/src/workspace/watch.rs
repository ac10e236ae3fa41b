//! A lane's watcher, and how far it can be trusted.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::OnceLock;

use turnback_platform::watch::{self, Wake};

use super::LanePath;
use crate::testing::{has_late_watcher, watch_point};

pub struct Watcher {
    system: watch::Watcher,
    is_late: bool,
    failure: OnceLock<String>,
}

impl Watcher {
    pub fn start(root: &Path, wake: Wake) -> io::Result<Self> {
        let system = watch::Watcher::start(root, wake)?;
        Ok(Self { system, is_late: has_late_watcher(), failure: OnceLock::new() })
    }

    /// Whether [`Self::take_dirty`] is sure to name every write that has finished.
    pub fn has_barrier(&self) -> bool {
        watch::Watcher::HAS_BARRIER && !self.is_late
    }

    /// Must come before the folder is listed, or a file made in between would be missed.
    pub fn watch(&self, folder: &LanePath, on_disk: &Path) {
        let added = self.system.watch(folder.as_bytes(), on_disk);
        if let Err(error) = added.and_then(|is_new| if is_new { watch_point() } else { Ok(()) }) {
            self.failure.get_or_init(|| match error.kind() {
                ErrorKind::StorageFull => {
                    "there are no watches left; raise fs.inotify.max_user_watches".into()
                }
                _ => error.to_string(),
            });
        }
    }

    pub fn watch_head(&self, log: &Path) {
        self.system.watch_head(log);
    }

    /// The paths touched since the last call, or `None` if they are not known.
    pub fn take_dirty(&self) -> Option<BTreeSet<LanePath>> {
        let dirty = self.system.take_dirty()?.into_iter().filter(|_| !self.is_late);
        Some(dirty.map(LanePath::from_bytes).collect())
    }

    pub fn failure(&self) -> Option<String> {
        self.failure.get().cloned()
    }
}
