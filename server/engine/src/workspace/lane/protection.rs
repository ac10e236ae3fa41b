//! Which paths and repositories a lane follows only for protection, and its news of them.

use super::Lane;
use crate::error::Result;
use crate::store::Store;
use crate::workspace::index::Updates;
use crate::workspace::{LanePath, Mirrors, Original, ProtectedFile, ProtectedNews, State};

impl Lane {
    /// Whether it lies in a folder whose new files are not captured, or is one.
    pub fn is_among_data(&self, path: &LanePath) -> bool {
        if self.index.is_loose(path) {
            return self.followed.has(path);
        }
        let is_folder = self.state(path).is_folder();
        let folder = if is_folder { Some(path.clone()) } else { path.parent() };
        folder.is_some_and(|folder| self.rules.inside(&folder).is_some())
    }

    /// Has the next snapshot look at a path without capturing it. A loose one is protected, and so
    /// is the repository of a loose `.git`.
    pub fn follow(&mut self, path: LanePath) {
        if !self.index.is_loose(&path) {
            self.also_dirty.insert(path);
        } else if self.may_follow(&path) && path.name() == b".git" {
            path.parent().into_iter().for_each(|top| self.add_repository(top));
        } else if self.may_follow(&path) {
            self.followed.add(path);
        }
    }

    pub fn may_follow(&self, path: &LanePath) -> bool {
        self.rules.config.protects_ignored_files()
            && !self.rules.is_excluded(path)
            && (path.name() == b".git" || self.rules.forbid(path).is_none())
    }

    /// The followed paths at which nothing was at the last snapshot.
    pub fn followed_and_absent(&self) -> Vec<LanePath> {
        self.followed.awake().filter(|path| self.state(path) == State::Absent).cloned().collect()
    }

    /// For when no command is running.
    pub fn stop_following(&mut self) {
        if self.followed.let_rest() {
            self.repositories.retain(|it| !self.index.is_loose(&it.top));
        }
    }

    pub fn mirrors(&self) -> &Mirrors {
        &self.mirrors
    }

    pub(super) fn repositories_to_mirror(&self) -> Vec<(Original, bool)> {
        let is_wanted = |top: &LanePath| {
            self.rules.config.max_protected_bytes > 0 && !self.rules.is_excluded(&top.join(b".git"))
        };
        let all = self.repositories.iter();
        all.filter_map(|it| Some((it.original(self.root())?, is_wanted(&it.top)))).collect()
    }

    pub(super) fn update_index(
        &mut self,
        store: &Store,
        updates: Updates,
    ) -> Result<ProtectedNews> {
        let is_first = !std::mem::replace(&mut self.has_told_of_protected, true);
        let mut news = ProtectedNews { is_first, ..ProtectedNews::default() };
        for (path, new) in updates.iter().filter(|_| !is_first) {
            news.removed.extend(
                self.index.get(path).and_then(|it| ProtectedFile::of(self.root(), path, it)),
            );
            news.added.extend(new.and_then(|new| ProtectedFile::of(self.root(), path, &new)));
        }
        self.index.update(store, updates)?;
        if is_first {
            let all = self
                .index
                .all()
                .filter_map(|(path, entry)| ProtectedFile::of(self.root(), path, entry));
            news.added = all.collect();
        }
        Ok(news)
    }
}
