//! One working folder, and taking its snapshots.

mod protection;
mod reading_behind;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use rayon::prelude::*;
use turnback_platform::path::as_listed;
use turnback_platform::stat::Stat;

use super::capture::{Capture, Keeper, differences};
use super::followed::Followed;
use super::index::{Entry, Index, Updates};
use super::location::git_folder;
use super::reflog::head_log;
use super::rules::{Rules, Ruling};
use super::touched::Touched;
use super::walk::{Findings, Kind, Walk};
use super::watch::Watcher;
use super::{
    Difference, GitMove, GitNews, LaneId, LanePath, LaneRow, Location, Mirrors, ProtectedNews,
    Repository, RepositoryChange, Skip, Standby, State, Wake, attributes, resolve, resolve_above,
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
    /// The same around a call that names all that it writes, or only reads.
    Tool,
    /// The same when nobody has asked, as while a call waits for permission. Paths that keep changing are put off.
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
    pub protected: ProtectedNews,
    pub leaves_unread: bool,
}

/// It mirrors uncommitted rows of the store: drop it if their transaction is abandoned.
pub struct Lane {
    pub id: LaneId,
    location: Location,
    index: Index,
    rules: Rules,
    wake: Wake,
    watcher: Result<Watcher, String>,
    touched: Touched,
    repositories: Vec<Repository>,
    has_snapshot: bool,
    /// What each path has used of [`WAITING_BYTES`].
    spent: HashMap<LanePath, u64>,
    /// For the next snapshot, beside the paths that the watcher names.
    also_dirty: BTreeSet<LanePath>,
    followed: Followed,
    mirrors: Mirrors,
    standby: Arc<Standby>,
    /// Whether the next snapshot, if it is the first, may leave files unread.
    pub may_read_behind: bool,
    /// When the last snapshot that looked at everything ended.
    last_scan: Option<Instant>,
    /// The index's states have the numbers of their attributes. Those of an older format do not.
    has_attributes: bool,
    /// A snapshot since loading has told of all its protected files.
    has_told_of_protected: bool,
    /// When the last snapshot since loading began, and which folder was the root then.
    previous: Option<(SystemTime, Option<(u64, i64)>)>,
}

impl Lane {
    /// `private` is Turnback's own folder.
    pub fn load(store: &Store, id: LaneId, private: &Path, wake: Wake) -> Result<Self> {
        let row = LaneRow::get(store, id)?;
        let location = Location::at(&row.root);
        let mut repositories = Repository::stored(store, id)?;
        repositories.sort_by(|one, other| one.top.cmp(&other.top));
        let index = Index::load(store, id, location.is_named_only())?;
        Ok(Self {
            id,
            followed: Followed::of(&index),
            index,
            mirrors: Mirrors::new(store.path(), &location.project),
            standby: Arc::new(Standby::new(store.path())),
            may_read_behind: false,
            last_scan: None,
            has_attributes: store.value("SELECT has_attributes FROM lanes WHERE id = ?", [id])?,
            rules: Rules::new(location.clone(), config::Capture::default(), private.to_owned()),
            location,
            wake,
            watcher: Err("no snapshot has been taken yet".into()),
            touched: Touched::default(),
            repositories,
            has_snapshot: row.since.is_some(),
            spent: HashMap::new(),
            also_dirty: BTreeSet::new(),
            has_told_of_protected: false,
            previous: None,
        })
    }

    /// For when its rows have been changed behind its back. It goes on watching.
    pub fn reload(&mut self, store: &Store, top: &LanePath) -> Result<()> {
        self.has_told_of_protected = false;
        self.index.reload(store, top)
    }

    pub fn configure(&mut self, config: &config::Capture, private: &Path) {
        if self.rules.config != *config {
            self.rules = Rules::new(self.location.clone(), config.clone(), private.to_owned());
            (self.previous, self.has_told_of_protected) = (None, false);
        }
    }

    pub fn root(&self) -> &Path {
        &self.location.root
    }

    pub(super) fn index(&self) -> &Index {
        &self.index
    }

    pub(super) fn rules(&self) -> &Rules {
        &self.rules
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

    pub fn has_scanned_since(&self, time: Instant) -> bool {
        self.last_scan.is_some_and(|ended| ended > time)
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

    /// Where its folder is now, if that has been renamed, or moved to where a command said.
    pub fn moved_to(&self) -> Option<PathBuf> {
        // Without a time of birth, a new folder may have the number of a deleted one.
        let identity = self.previous?.1.filter(|(_, born)| *born != 0)?;
        let gone = self.root().ancestors().take_while(|folder| !folder.exists()).last()?;
        let beside = std::fs::read_dir(gone.parent()?).into_iter().flatten().flatten();
        let named = self.followed.awake().map(|path| path.on_disk(self.root()));
        let rest = self.root().strip_prefix(gone).ok()?;
        let tops = beside.map(|entry| entry.path()).chain(named);
        tops.map(|top| top.iter().chain(rest).collect::<PathBuf>())
            .find(|folder| Stat::at(folder).is_ok_and(|stat| stat.identity() == identity))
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
            folder => {
                self.rules.why_unprotected(&folder).and(self.rules.inside(&folder)).map(Skip::cause)
            }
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
        if depth == Depth::Afresh {
            self.rules.crowded.clear();
            self.followed = Followed::default();
        }
        self.followed.begin_snapshot();
        let dirty = self.watcher.as_ref().ok().and_then(|watcher| self.touched.take(watcher));
        let mut edited: BTreeSet<_> =
            dirty.iter().flatten().flat_map(LanePath::edited_files).collect();
        let mut dirty = dirty.filter(|_| !self.will_scan(depth));
        let scans = dirty.is_none();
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
        if let Some(dirty) = &mut dirty
            && let others = self.index.other_names(&updates)
            && !others.is_empty()
        {
            // The watcher tells only of the name through which a file was written.
            dirty.extend(others);
            updates = self.look(keeper, Some(dirty.clone()), depth, named)?;
        }
        let git = self.follow_git(store, moment, &updates)?;
        // Git may have written more since the files were read. Later, no move would explain that.
        if self.has_snapshot && !git.moves.is_empty() {
            let later = self.watcher.as_ref().ok().and_then(Watcher::take_dirty);
            let later = dirty.zip(later).map(|(first, later)| (later.is_empty(), &first | &later));
            if later.as_ref().is_none_or(|(is_quiet, _)| !is_quiet) {
                updates = self.look(keeper, later.map(|(_, all)| all), depth, named)?;
            }
        }
        if !self.has_attributes {
            self.learn_attributes(store)?;
        }
        let leaves_unread = updates.values().flatten().any(|entry| entry.state.is_unread());
        if !leaves_unread {
            attributes::add(store, self.root(), &mut updates)?;
        }
        self.read_before_changes(store, &updates)?;
        updates.retain(|path, entry| self.index.get(path) != entry.as_ref());
        let previous = self.previous.replace((started, root)).map(|(time, _)| time);
        let mut changed = Vec::new();
        if std::mem::replace(&mut self.has_snapshot, true) {
            changed = differences(self.root(), &self.index, &self.rules, &updates, named, previous);
            edited.extend(updates.keys().flat_map(LanePath::edited_files));
        } else {
            store.execute("UPDATE lanes SET since = ? WHERE id = ?", (moment, self.id))?;
            LaneRow::set_has_unread(store, self.id, leaves_unread)?;
        }
        if let Some((watcher, git)) = self.watcher.as_ref().ok().zip(git_folder(self.root())) {
            watcher.watch_head(&head_log(&git));
        }
        for (path, entry) in updates.iter().filter(|_| depth == Depth::Waiting) {
            let bytes = entry.map_or(0, |entry| entry.stat.size.max(LEAST_VERSION_BYTES));
            *self.spent.entry(path.clone()).or_default() += bytes;
        }
        let mut protected = match leaves_unread {
            true => self.fill_index(store, updates)?,
            false => self.update_index(store, updates)?,
        };
        if protected.is_first || git.is_stale {
            protected.repositories = self.repositories_to_mirror();
        }
        if let Some(failure) = self.watcher.as_ref().ok().and_then(Watcher::failure) {
            self.watcher = Err(failure);
        }
        if scans {
            self.last_scan = Some(Instant::now());
        }
        let (git, repositories) = (git.moves, git.changes);
        Ok(Snapshot { differences: changed, edited, git, repositories, protected, leaves_unread })
    }

    /// Without making changes of them.
    fn learn_attributes(&mut self, store: &Store) -> Result<()> {
        let mut all = self.index.all().map(|(path, entry)| (path.clone(), Some(*entry))).collect();
        attributes::add(store, self.root(), &mut all)?;
        all.retain(|path, entry| self.index.get(path) != entry.as_ref());
        self.index.update(store, all)?;
        self.has_attributes = true;
        store.execute("UPDATE lanes SET has_attributes = 1 WHERE id = ?", [self.id])
    }

    /// Scans everything, and stores nothing.
    pub fn changed_paths(&self, room: u64) -> Result<Vec<LanePath>> {
        let keeper = &mut Keeper { room, keep: &mut |_| Ok(()) };
        let mut updates = self.look(keeper, None, Depth::Full, &BTreeSet::new())?;
        let plain = |entry: &Entry| entry.state.with_attributes(0);
        let known = |path: &LanePath| self.index.get(path).map(plain);
        // Loose paths are read by every snapshot.
        updates.retain(|path, new| {
            !self.index.is_loose(path) && new.as_ref().map(plain) != known(path)
        });
        Ok(updates.into_keys().collect())
    }

    /// Whether sources have been touched since the last such look, and since the last snapshot.
    pub fn look_at_touched_sources(&mut self) -> (bool, bool) {
        let Ok(watcher) = &self.watcher else { return (false, false) };
        let is_source = |path: &LanePath| match self.index.state(path) {
            _ if path.is_by_product() || path.is_named_like_a_database() => false,
            State::Absent => {
                self.rules.file(path) == Ruling::Capture
                    && path.on_disk(&self.location.root).exists()
            }
            state => state.content().is_some() || state.is_unread(),
        };
        (self.touched.look(watcher, is_source), self.touched.has_sources)
    }

    pub fn look_again_at(&mut self, paths: Vec<LanePath>) {
        self.also_dirty.extend(paths);
    }

    /// Whether only those who name it have it looked at.
    pub fn is_loose(&self, path: &LanePath) -> bool {
        self.index.is_loose(path)
    }

    /// As of the newest snapshot.
    pub fn repositories(&self) -> &[Repository] {
        &self.repositories
    }

    /// The slow part of a first snapshot, which writes no row. Give all that it returns to
    /// [`Self::note_ahead`], in that order. The snapshot then looks only at what has changed since.
    pub fn read_ahead(&mut self, keeper: &mut Keeper) -> Result<Vec<(LanePath, Option<Entry>)>> {
        let root = Stat::of_target(self.root()).ok().map(|stat| stat.identity());
        self.previous = Some((SystemTime::now(), root));
        self.start_watcher();
        // The rules decide anew about the entries that have been noted before.
        let updates = self.look(keeper, None, Depth::Afresh, &BTreeSet::new())?;
        self.note_repositories(&updates);
        // A folder's entry vouches for its names, so it comes after theirs.
        Ok(updates.into_iter().rev().collect())
    }

    pub fn note_ahead(
        &mut self,
        store: &Store,
        updates: &[(LanePath, Option<Entry>)],
    ) -> Result<()> {
        if !self.has_attributes {
            self.learn_attributes(store)?;
        }
        let mut updates = updates.iter().cloned().collect();
        attributes::add(store, self.root(), &mut updates)?;
        self.index.update(store, updates)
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
            followed: &self.followed,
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
        loose.extend(self.followed.awake().cloned());
        let is_resting = |path: &LanePath| {
            self.followed.has(path) && !matches!(self.state(path), State::File { .. })
        };
        let known: Vec<_> = self.index.loose().filter(|path| !is_resting(path)).collect();
        if depth != Depth::Afresh {
            loose.extend(known.iter().copied().cloned());
        }
        let singles = walk.singles(&loose);
        let present: HashSet<&LanePath> = singles.iter().map(|found| &found.path).collect();
        gone.extend(known.into_iter().chain(&loose).filter(|it| !present.contains(it)).cloned());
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
            rules: &self.rules,
            named,
            max_file_bytes: limits.max_file_bytes,
            budget: is_awaited.then_some(limits.max_call_bytes),
        };
        let mut updates = match self.may_read_behind && self.index.len() == 0 {
            true => self.leave_unread(&mut found, keeper.room),
            false => Updates::new(),
        };
        updates.append(&mut capture.read(keeper, found)?);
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
        // A database changes with its log.
        for path in
            paths.flat_map(|path| path.without_database_part().into_iter().chain([path.clone()]))
        {
            let is_rule = Rules::depend_on(&path);
            let top = if is_rule { path.parent().unwrap_or_default() } else { path };
            let unentered = top.ancestors().filter(|folder| !self.index.state(folder).is_folder());
            tops.insert(unentered.last().unwrap_or(top));
        }
        if tops.contains(&LanePath::ROOT) {
            return vec![LanePath::ROOT];
        }
        let uncovered = |top: &&LanePath| !top.ancestors().any(|folder| tops.contains(&folder));
        tops.iter().filter(uncovered).cloned().collect()
    }

    fn note_repositories(&mut self, updates: &Updates) {
        for path in updates.keys().filter(|path| path.name() == b".git") {
            let top = path.parent().unwrap_or_default();
            if !self.index.is_loose(path) && !self.rules.is_foreign_repository(&top) {
                self.add_repository(top);
            }
        }
    }

    fn add_repository(&mut self, top: LanePath) {
        if let Err(place) = self.repositories.binary_search_by_key(&&top, |known| &known.top) {
            self.repositories.insert(place, Repository::new(top));
        }
    }

    fn follow_git(&mut self, store: &Store, moment: Moment, updates: &Updates) -> Result<GitNews> {
        let own = |all: &[Repository]| Some(all.iter().find(|git| git.top.is_root())?.head.clone());
        let (old_head, mut news) = (own(&self.repositories), GitNews::default());
        self.note_repositories(updates);
        let root = &self.location.root;
        for repository in &mut self.repositories {
            repository.refresh(root, store, &self.mirrors, &mut news)?;
        }
        self.repositories.retain(|it| it.is_there() || it.top.on_disk(root).exists());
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
