//! One working folder, and taking its snapshots.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::time::SystemTime;

use rayon::prelude::*;
use turnback_platform::path::as_listed;
use turnback_platform::stat::Stat;

use super::capture::{Capture, Keeper, differences};
use super::index::{Entry, Index, Updates};
use super::location::git_folder;
use super::reflog::head_log;
use super::rules::{Rules, Ruling};
use super::walk::{Findings, Kind, Walk};
use super::watch::Watcher;
use super::{
    Difference, GitMove, GitNews, LaneId, LanePath, LaneRow, Location, Repository,
    RepositoryChange, Skip, State, Wake, resolve, resolve_above,
};
use crate::config;
use crate::error::{Context, Result};
use crate::store::{Json, Moment, Store};

/// How much of one path is stored in a row of [`Depth::Waiting`] snapshots. They follow every
/// write, so without a limit a growing log would fill the disk.
const WAITING_BYTES: u64 = 16 << 20;

/// What each version of a small file counts as.
const LEAST_VERSION_BYTES: u64 = WAITING_BYTES / 256;

/// How hard a snapshot looks. Where the watcher's events may come late, only [`Depth::Tool`] and
/// [`Depth::Waiting`] go by them, and the others look at everything.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Depth {
    /// At what the watcher names. An agent is waiting, so the content that is read is limited.
    Call,
    /// The same around a call that names all that it writes.
    Tool,
    /// The same while a call waits for permission. Paths that keep changing are put off.
    Waiting,
    /// At what the watcher names.
    Watched,
    /// At everything.
    Full,
    /// At everything, letting go of paths that were captured only because a session touched them.
    Afresh,
}

pub struct Snapshot {
    pub differences: Vec<Difference>,
    pub git: Vec<GitMove>,
    /// The files for which an editor has touched a swap, lock or backup file.
    pub edited: BTreeSet<LanePath>,
    /// Each with the top of its repository.
    pub repositories: Vec<(LanePath, RepositoryChange)>,
}

/// It mirrors uncommitted rows of the store: drop it if their transaction is abandoned.
pub struct Lane {
    pub id: LaneId,
    location: Location,
    index: Index,
    rules: Rules,
    wake: Wake,
    watcher: Result<Watcher, String>,
    repositories: Vec<Repository>,
    has_snapshot: bool,
    /// What each path has used of [`WAITING_BYTES`].
    spent: HashMap<LanePath, u64>,
    /// For the next snapshot, beside the paths that the watcher names.
    also_dirty: BTreeSet<LanePath>,
    /// When the last snapshot since loading began, and which folder was the root then.
    previous: Option<(SystemTime, Option<(u64, i64)>)>,
}

impl Lane {
    /// `private` is Turnback's own folder.
    pub fn load(store: &Store, id: LaneId, private: &Path, wake: Wake) -> Result<Self> {
        let row = LaneRow::get(store, id)?;
        let location = Location::at(&row.root);
        let repositories = Repository::stored(store, id)?;
        Ok(Self {
            id,
            index: Index::load(store, id, location.is_named_only())?,
            rules: Rules::new(location.clone(), config::Capture::default(), private.to_owned()),
            location,
            wake,
            watcher: Err("no snapshot has been taken yet".into()),
            repositories,
            has_snapshot: row.since.is_some(),
            spent: HashMap::new(),
            also_dirty: BTreeSet::new(),
            previous: None,
        })
    }

    /// For when its rows have been changed behind its back. It goes on watching.
    pub fn reload(&mut self, store: &Store, top: &LanePath) -> Result<()> {
        self.index.reload(store, top)
    }

    pub fn configure(&mut self, config: &config::Capture, private: &Path) {
        if self.rules.config != *config {
            self.rules = Rules::new(self.location.clone(), config.clone(), private.to_owned());
            self.previous = None;
        }
    }

    pub fn root(&self) -> &Path {
        &self.location.root
    }

    pub fn is_named_only(&self) -> bool {
        self.index.is_loose(&LanePath::ROOT)
    }

    /// The number of paths, once there has been a snapshot.
    pub fn size(&self) -> Option<usize> {
        self.has_snapshot.then(|| self.index.len())
    }

    /// Why every snapshot scans the whole lane, if so.
    pub fn why_unwatched(&self) -> Option<&str> {
        self.watcher.as_ref().err().map(String::as_str)
    }

    /// Whether it is watched, but has to be scanned around commands all the same.
    pub fn has_late_watcher(&self) -> bool {
        self.watcher.as_ref().is_ok_and(|watcher| !watcher.has_barrier())
    }

    /// Whether it has had a snapshot since it was loaded.
    pub fn is_in_use(&self) -> bool {
        self.previous.is_some()
    }

    pub fn will_scan(&self, depth: Depth) -> bool {
        matches!(depth, Depth::Full | Depth::Afresh)
            || self.previous.is_none()
            || self.watcher.is_err()
            || (self.has_late_watcher() && !matches!(depth, Depth::Tool | Depth::Waiting))
    }

    /// As of the newest snapshot.
    pub fn state(&self, path: &LanePath) -> State {
        self.index.state(path)
    }

    /// The newest snapshot, without the paths outside the lane.
    pub fn states(&self) -> impl Iterator<Item = (&LanePath, State)> {
        self.index.tree(&LanePath::ROOT).map(|(path, entry)| (path, entry.state))
    }

    /// Whether a rule would leave a new file of that name out, or capture it only as small text.
    pub fn is_ignored(&self, path: &LanePath) -> bool {
        !self.index.is_loose(path) && self.rules.file(path) != Ruling::Capture
    }

    /// The paths that a limit or a fault keeps out of the newest snapshot.
    pub fn gaps(&self) -> impl Iterator<Item = (&LanePath, Skip)> {
        let skipped = self.states().filter_map(|(path, state)| Some((path, state.skip()?)));
        skipped.filter(|(_, skip)| !skip.is_by_rule())
    }

    /// Why what a command does in an absolute folder goes unseen, if so.
    pub fn why_left_out(&self, folder: &Path) -> Option<&'static str> {
        match self.name(&resolve(folder)) {
            _ if self.is_named_only() => Some("apart from the files that file tools name"),
            folder if folder.is_outside() => Some("outside the session's folder"),
            folder => self.rules.inside(&folder).map(Skip::cause),
        }
    }

    /// The lane's name for an absolute path. Symlinks above it are followed; it may itself be one.
    pub fn name(&self, path: &Path) -> LanePath {
        let path = resolve_above(path);
        let inside = path.strip_prefix(self.root()).ok();
        let inside = inside.map(|inside| LanePath::new(&as_listed(self.root(), inside)));
        let inside =
            inside.filter(|path| !path.ancestors().any(|folder| self.rules.is_other_lane(&folder)));
        inside.unwrap_or_else(|| LanePath::new(&as_listed(Path::new(""), &path)))
    }

    /// What a tool that writes an absolute path may change. It may write through a symlink or
    /// replace it, and keep a file's name or spell it in its own case.
    pub fn names_written(&self, path: &Path) -> Vec<LanePath> {
        let listed = self.name(path);
        let given = path.file_name().filter(|_| !listed.is_root());
        let given = given.map(|name| listed.beside(name.as_encoded_bytes()));
        let mut names = vec![listed];
        for name in given.into_iter().chain([self.name(&resolve(path))]) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Records the lane as it is now. `named` paths are read, and captured whatever the rules say.
    pub fn snapshot(
        &mut self,
        store: &Store,
        moment: Moment,
        depth: Depth,
        named: &BTreeSet<LanePath>,
    ) -> Result<Snapshot> {
        let started = SystemTime::now();
        let root = Stat::of_target(self.root()).ok().map(|stat| stat.identity());
        self.previous.take_if(|(_, previous)| *previous != root);
        // Watches that had run out may have been freed, or their limit raised.
        if self.previous.is_none() || (depth == Depth::Afresh && self.watcher.is_err()) {
            self.start_watcher();
        }
        let dirty = self.watcher.as_ref().ok().and_then(Watcher::take_dirty);
        let mut edited: BTreeSet<_> =
            dirty.iter().flatten().flat_map(LanePath::edited_files).collect();
        let mut dirty = dirty.filter(|_| !self.will_scan(depth));
        let mut also_dirty = std::mem::take(&mut self.also_dirty);
        if depth != Depth::Waiting {
            let spent = std::mem::take(&mut self.spent);
            let put_off = spent.into_iter().filter(|(_, bytes)| *bytes >= WAITING_BYTES);
            also_dirty.extend(put_off.map(|(path, _)| path).filter(|path| !path.is_outside()));
        }
        if let Some(dirty) = &mut dirty {
            dirty.extend(also_dirty);
        }
        let keeper =
            &mut Keeper { room: store.room_for_content(), keep: &mut |it| store.put_object(&it) };
        let mut updates = self.look(keeper, dirty.clone(), depth, named)?;
        let git = self.follow_git(store, moment, &updates)?;
        // Git may have written more since the files were read. Later, no move would explain that.
        if self.has_snapshot && !git.moves.is_empty() {
            let later = self.watcher.as_ref().ok().and_then(Watcher::take_dirty);
            let later = dirty.zip(later).map(|(first, later)| (later.is_empty(), &first | &later));
            if later.as_ref().is_none_or(|(is_quiet, _)| !is_quiet) {
                updates = self.look(keeper, later.map(|(_, all)| all), depth, named)?;
            }
        }
        let previous = self.previous.replace((started, root)).map(|(time, _)| time);
        let mut changed = Vec::new();
        if std::mem::replace(&mut self.has_snapshot, true) {
            changed = differences(self.root(), &self.index, &updates, named, previous);
            edited.extend(updates.keys().flat_map(LanePath::edited_files));
        } else {
            store.execute("UPDATE lanes SET since = ? WHERE id = ?", (moment, self.id))?;
        }
        if let Some((watcher, git)) = self.watcher.as_ref().ok().zip(git_folder(self.root())) {
            watcher.watch_head(&head_log(&git));
        }
        for (path, entry) in updates.iter().filter(|_| depth == Depth::Waiting) {
            let bytes = entry.map_or(0, |entry| entry.stat.size.max(LEAST_VERSION_BYTES));
            *self.spent.entry(path.clone()).or_default() += bytes;
        }
        self.index.update(store, updates)?;
        if let Some(failure) = self.watcher.as_ref().ok().and_then(Watcher::failure) {
            self.watcher = Err(failure);
        }
        Ok(Snapshot { differences: changed, edited, git: git.moves, repositories: git.changes })
    }

    /// Scans everything, and stores nothing.
    pub fn changed_paths(&self, room: u64) -> Result<Vec<LanePath>> {
        let keeper = &mut Keeper { room, keep: &mut |_| Ok(()) };
        let mut updates = self.look(keeper, None, Depth::Full, &BTreeSet::new())?;
        let known = |path: &LanePath| self.index.get(path).map(|entry| entry.state);
        // Loose paths are read by every snapshot.
        updates.retain(|path, new| {
            !self.index.is_loose(path) && new.map(|it| it.state) != known(path)
        });
        Ok(updates.into_keys().collect())
    }

    pub fn look_again_at(&mut self, paths: Vec<LanePath>) {
        self.also_dirty.extend(paths);
    }

    /// The slow part of a first snapshot, which writes no row. Give all that it returns to
    /// [`Self::note_ahead`], in that order. The snapshot then looks only at what has changed since.
    pub fn read_ahead(&mut self, keeper: &mut Keeper) -> Result<Vec<(LanePath, Option<Entry>)>> {
        let root = Stat::of_target(self.root()).ok().map(|stat| stat.identity());
        self.previous = Some((SystemTime::now(), root));
        self.start_watcher();
        let updates = self.look(keeper, None, Depth::Full, &BTreeSet::new())?;
        self.note_repositories(&updates);
        // A folder's entry vouches for its names, so it comes after theirs.
        Ok(updates.into_iter().rev().collect())
    }

    pub fn note_ahead(&mut self, store: &Store, update: (LanePath, Option<Entry>)) -> Result<()> {
        self.index.update(store, [update].into())
    }

    fn start_watcher(&mut self) {
        self.watcher = if self.is_named_only() {
            Err("only the files that an agent's file tools name are captured in this folder".into())
        } else if !self.rules.config.watch {
            Err("watching is switched off in the configuration".into())
        } else {
            Watcher::start(self.root(), self.wake.clone()).map_err(|error| error.to_string())
        };
    }

    /// With no `dirty` paths to go by, it scans everything.
    fn look(
        &self,
        keeper: &mut Keeper,
        dirty: Option<BTreeSet<LanePath>>,
        depth: Depth,
        named: &BTreeSet<LanePath>,
    ) -> Result<Updates> {
        let walk = Walk {
            root: self.root(),
            index: &self.index,
            rules: &self.rules,
            watcher: self.watcher.as_ref().ok(),
            named,
            keep_captured: depth != Depth::Afresh,
            // A path that is put off stays out of the index, which then lacks a name.
            began: (depth != Depth::Waiting).then(SystemTime::now),
        };
        let tops = match dirty {
            _ if self.is_named_only() => Vec::new(),
            Some(dirty) => {
                self.tops(dirty.iter().chain(named.iter().filter(|path| !path.is_outside())))
            }
            None => vec![LanePath::ROOT],
        };
        self.rules.forget(&tops);
        let Findings { mut found, mut gone } = if tops == [LanePath::ROOT] {
            walk.everything().could_not(|| format!("list {}", self.root().display()))?
        } else {
            let trees = tops.into_par_iter().with_min_len(32).map(|top| walk.tree(top));
            trees.reduce(Findings::default, Findings::join)
        };
        let mut loose: BTreeSet<LanePath> = BTreeSet::new();
        for path in named.iter().filter(|path| self.index.is_loose(path) && !path.is_root()) {
            loose.extend(path.ancestors().chain([path.clone()]));
        }
        if depth != Depth::Afresh {
            loose.extend(self.index.loose().cloned());
        }
        let singles: Vec<_> = loose.iter().filter_map(|path| walk.single(path.clone())).collect();
        let present: HashSet<&LanePath> = singles.iter().map(|found| &found.path).collect();
        gone.extend(
            self.index.loose().chain(&loose).filter(|path| !present.contains(path)).cloned(),
        );
        found.extend(singles);
        found.retain(|found| {
            let is_put_off =
                self.spent.get(&found.path).is_some_and(|bytes| *bytes >= WAITING_BYTES);
            !is_put_off || found.kind == Kind::Folder
        });
        let limits = &self.rules.config;
        let is_awaited =
            matches!(depth, Depth::Call | Depth::Tool | Depth::Waiting) && self.has_snapshot;
        let capture = Capture {
            root: self.root(),
            index: &self.index,
            named,
            max_file_bytes: limits.max_file_bytes,
            budget: is_awaited.then_some(limits.max_call_bytes),
        };
        let mut updates = capture.read(keeper, found)?;
        updates.extend(gone.into_iter().map(|path| (path, None)));
        for (_, entry) in updates.iter_mut().filter(|(path, _)| loose.contains(path)) {
            entry.get_or_insert(Entry::new(State::Absent, Stat::default()));
        }
        updates.retain(|path, entry| self.index.get(path) != entry.as_ref());
        Ok(updates)
    }

    /// The fewest trees that cover `paths`, each starting in a folder that is known to be entered.
    fn tops<'a>(&self, paths: impl Iterator<Item = &'a LanePath>) -> Vec<LanePath> {
        let mut tops = BTreeSet::new();
        for path in paths {
            let is_rule = Rules::depend_on(path);
            let top = if is_rule { path.parent().unwrap_or_default() } else { path.clone() };
            let unentered = top.ancestors().filter(|folder| !self.index.state(folder).is_folder());
            tops.insert(unentered.last().unwrap_or(top));
        }
        if tops.contains(&LanePath::ROOT) {
            return vec![LanePath::ROOT];
        }
        let uncovered = |top: &&LanePath| !top.ancestors().any(|folder| tops.contains(&folder));
        tops.iter().filter(uncovered).cloned().collect()
    }

    /// Returns whether one has gone.
    fn note_repositories(&mut self, updates: &Updates) -> bool {
        let mut has_one_gone = false;
        for (path, entry) in updates.iter().filter(|(path, _)| path.name() == b".git") {
            let top = path.parent().unwrap_or_default();
            if entry.is_none() {
                self.repositories.retain(|repository| repository.top != top);
                has_one_gone = true;
            } else if !self.index.is_loose(path)
                && !self.repositories.iter().any(|known| known.top == top)
            {
                self.repositories.push(Repository::new(top));
            }
        }
        has_one_gone
    }

    fn follow_git(&mut self, store: &Store, moment: Moment, updates: &Updates) -> Result<GitNews> {
        let own = |all: &[Repository]| Some(all.iter().find(|git| git.top.is_root())?.head.clone());
        let old_head = own(&self.repositories);
        let mut news = GitNews { is_stale: self.note_repositories(updates), ..GitNews::default() };
        let root = &self.location.root;
        self.repositories.iter_mut().for_each(|repository| repository.refresh(root, &mut news));
        if !news.is_stale {
            return Ok(news);
        }
        let sql = "UPDATE lanes SET repositories = ? WHERE id = ?";
        store.execute(sql, (Json(&self.repositories), self.id))?;
        if let Some(head) = own(&self.repositories).filter(|head| Some(head) != old_head.as_ref()) {
            let sql = "INSERT INTO heads (lane, at, commit_id, branch) VALUES (?, ?, ?, ?)";
            store.execute(sql, (self.id, moment, head.commit, head.branch))?;
        }
        Ok(news)
    }
}
