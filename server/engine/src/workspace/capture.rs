//! Reads what a walk found to be new, and says how it differs from the last snapshot.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use turnback_platform::folder::Folder;
use turnback_platform::stat::{INHERITS_BIRTH, Stat, TIMESTAMP_LAG, nanoseconds};
use turnback_platform::{file, path};

use super::index::{Entry, Index, Updates};
use super::programs::is_compiled;
use super::rules::Rules;
use super::walk::{Found, Kind, is_gone};
use super::{LanePath, Skip, State};
use crate::error::Result;
use crate::store::{Object, ObjectId};
use crate::time;

/// How much content is read while the batch before it is stored, unless one file is larger.
const BATCH_BYTES: u64 = 8 << 20;

/// Reading less than this takes no longer than waking other threads to share it.
const SHARED_BYTES: u64 = 256 << 10;

/// What reading a file of that size takes, in bytes. Opening it is about as much as 4 KiB more.
pub(super) fn cost(size: u64) -> u64 {
    size + (4 << 10)
}

/// One path going from one state to another between two snapshots.
#[derive(Debug, Clone)]
pub struct Difference {
    pub path: LanePath,
    pub before: State,
    pub after: State,
    pub origin: Origin,
    /// The file has, or had, a second name.
    pub linked: bool,
    /// Nobody changed the path: it only began or ceased to be captured.
    pub only_capture_changed: bool,
    /// When the file system says that it happened.
    pub written: Option<Timestamp>,
}

/// Where the file that is now at a path came from. Stored packed: add variants at the end only.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    #[default]
    Written,
    Renamed(LanePath),
    /// Moved from a place that is not captured, so this may be the only copy on disk.
    MovedIn,
    /// Written in place, and so under its other names (hard links) too.
    WrittenUnderAllNames,
}

/// Where new content goes.
pub struct Keeper<'a> {
    /// How many bytes the store's disk can take.
    pub room: u64,
    pub keep: &'a mut (dyn FnMut(Object) -> Result<()> + 'a),
}

pub struct Capture<'a> {
    pub root: &'a Path,
    pub index: &'a Index,
    pub rules: &'a Rules,
    /// Read again even if they seem unchanged.
    pub named: &'a BTreeSet<LanePath>,
    pub max_file_bytes: u64,
    /// How many bytes may be read.
    pub budget: Option<u64>,
}

impl Capture<'_> {
    /// Stores the content of whatever is new. Some of the updates may change nothing.
    pub fn read(&self, keeper: &mut Keeper, mut found: Vec<Found>) -> Result<Updates> {
        let mut updates = Updates::new();
        found.retain(|found| {
            let settled = self.without_reading(found);
            updates.extend(settled.map(|entry| (found.path.clone(), Some(entry))));
            settled.is_none()
        });
        if let Some(budget) = self.budget {
            let is_free =
                |it: &Found| self.unchanged(it).is_some() || self.named.contains(&it.path);
            updates.extend(leave_out_largest(&mut found, budget, is_free, Skip::OverBudget));
        }
        // On a disk that is nearly full, one large file would otherwise fail every snapshot.
        let is_stored = |it: &Found| self.unchanged(it).is_some_and(|it| it.state.is_captured());
        let new_bytes: u64 = found.iter().filter(|it| !is_stored(it)).map(|it| it.stat.size).sum();
        if new_bytes > keeper.room {
            updates.extend(leave_out_largest(&mut found, keeper.room, is_stored, Skip::NoRoom));
        }
        let entries = self.store_all(keeper, &found)?;
        let read = found.into_iter().map(|found| found.path).zip(entries);
        Ok(updates.into_iter().chain(read).collect())
    }

    /// Other threads read and compress each batch while this one stores the batch before.
    fn store_all(&self, keeper: &mut Keeper, unread: &[Found]) -> Result<Vec<Option<Entry>>> {
        let mut entries = Vec::with_capacity(unread.len());
        let mut keep = |(entry, object): (Option<Entry>, Option<Object>)| {
            entries.push(entry);
            object.map_or(Ok(()), &mut keeper.keep)
        };
        let cost = |found: &Found| cost(found.stat.size);
        if unread.len() == 1 || unread.iter().map(cost).sum::<u64>() < SHARED_BYTES {
            unread.iter().try_for_each(|found| keep(self.read_one(found)?))?;
            return Ok(entries);
        }
        let mut bytes = 0;
        let batches = unread.split_inclusive(|found| {
            bytes += cost(found);
            (bytes >= BATCH_BYTES).then(|| bytes = 0).is_some()
        });
        let mut ready = Ok(Vec::new());
        for batch in batches.chain([&[][..]]) {
            let last = std::mem::replace(&mut ready, Ok(Vec::new()))?;
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| {
                    ready = batch.par_iter().map(|found| self.read_one(found)).collect()
                });
                last.into_iter().try_for_each(&mut keep)
            })?;
        }
        Ok(entries)
    }

    fn without_reading(&self, found: &Found) -> Option<Entry> {
        let state = match found.kind {
            Kind::Folder => State::Folder { mode: found.stat.permissions() },
            Kind::Skipped(skip) => State::Skipped(skip),
            Kind::Protected(why) => return Some(self.protected(found, why)),
            kind => {
                let known = self.index.get(&found.path)?;
                let settled = match known.state {
                    State::Skipped(Skip::Ignored) => {
                        kind == Kind::FileIfText && !self.rules.protects(&found.path)
                    }
                    State::Protected { .. } => kind == Kind::FileIfText,
                    State::Skipped(Skip::Forgotten) => true,
                    State::Skipped(Skip::OverBudget) => self.budget.is_some(),
                    state => state.is_captured(),
                };
                let same = known.stat == found.stat && !known.fresh;
                return (settled && same && !self.named.contains(&found.path)).then_some(*known);
            }
        };
        Some(Entry { listed: found.listed, ..Entry::new(state, found.stat) })
    }

    fn protected(&self, found: &Found, why: Skip) -> Entry {
        let is_built = || is_compiled(&found.path.on_disk(self.root), found.stat);
        let state = match self.unchanged(found).map(|known| known.state) {
            Some(state @ (State::Protected { .. } | State::Skipped(Skip::Forgotten))) => state,
            _ if why == Skip::Ignored && !found.path.is_outside() && is_built() => {
                State::Skipped(Skip::Ignored)
            }
            _ => State::protected(&found.path, found.stat, why),
        };
        Entry::new(state, found.stat)
    }

    /// Its entry, if that has the same stat.
    fn unchanged(&self, found: &Found) -> Option<&Entry> {
        self.index.get(&found.path).filter(|known| known.stat == found.stat)
    }

    fn read_one(&self, found: &Found) -> Result<(Option<Entry>, Option<Object>)> {
        let on_disk = found.path.on_disk(self.root);
        let started = SystemTime::now();
        let read = match found.kind {
            Kind::Symlink => {
                fs::read_link(on_disk).map(|target| (path::to_bytes(&target).into(), found.stat))
            }
            _ => file::read(&on_disk, self.max_file_bytes),
        };
        let skipped = |skip| Ok((Some(Entry::new(State::Skipped(skip), found.stat)), None));
        let (content, stat) = match read {
            Ok((content, _)) if found.kind == Kind::FileIfText && !is_text(&content) => {
                if self.rules.protects(&found.path) {
                    return Ok((Some(self.protected(found, Skip::Ignored)), None));
                }
                return skipped(Skip::Ignored);
            }
            Ok(read) => read,
            Err(error) if is_gone(&error) => return Ok((None, None)),
            Err(_) if found.kind == Kind::FileIfText => return skipped(Skip::Ignored),
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                return skipped(Skip::TooLarge);
            }
            Err(_) => return skipped(Skip::Unreadable),
        };
        let id = ObjectId::of(&content);
        let state = match found.kind {
            Kind::Symlink => State::Symlink { target: id },
            _ => State::File { content: id, mode: stat.permissions() },
        };
        let stored =
            self.index.get(&found.path).is_some_and(|known| known.state.content() == Some(id));
        let object = (!stored).then(|| Object::new(id, &content)).transpose()?;
        Ok((Some(Entry { fresh: stat.is_fresh_at(started), ..Entry::new(state, stat) }), object))
    }
}

/// Keeps in `unread` what fits in `bytes`, and gives the entries of the rest. The small files come
/// first, since they are likelier to be source.
fn leave_out_largest(
    unread: &mut Vec<Found>,
    mut bytes: u64,
    is_free: impl Fn(&Found) -> bool,
    skip: Skip,
) -> Updates {
    unread.sort_by_key(|found| found.stat.size);
    let left_out = unread.extract_if(.., |found| {
        let rest = bytes.checked_sub(if is_free(found) { 0 } else { found.stat.size });
        bytes = rest.unwrap_or(bytes);
        rest.is_none()
    });
    left_out.map(|it| (it.path, Some(Entry::new(State::Skipped(skip), it.stat)))).collect()
}

/// UTF-16 is text although it holds zero bytes, and Windows shells save `.env` files in it.
fn is_text(content: &[u8]) -> bool {
    !content.contains(&0) || content.starts_with(b"\xff\xfe") || content.starts_with(b"\xfe\xff")
}

/// Compares before `updates` are applied to `index`. `previous` is when the last snapshot began.
pub fn differences(
    root: &Path,
    index: &Index,
    rules: &Rules,
    updates: &Updates,
    named: &BTreeSet<LanePath>,
    previous: Option<SystemTime>,
) -> Vec<Difference> {
    let origins = Origins::new(index, updates, previous);
    let differ = |(path, new): (&LanePath, &Option<Entry>)| {
        let old = index.get(path);
        let before = index.state(path);
        let after = new.map_or_else(|| state_without_entry(index, updates, path), |new| new.state);
        let rewritten = old.zip(new.as_ref()).is_some_and(|(old, new)| {
            let content = |stat: &Stat| (stat.size, stat.modified, stat.identity());
            content(&old.stat) != content(&new.stat)
        });
        if !before.is_captured() && !after.is_captured() && is_unremarkable(rules, path) {
            return None;
        }
        let by_rule = |state: State| state.skip().is_some_and(Skip::is_by_rule);
        let only_capture_changed = match (before, after) {
            (State::Skipped(skip), State::Skipped(_)) => {
                if !rewritten || matches!(skip, Skip::Special | Skip::Git | Skip::OtherLane) {
                    return None;
                }
                false
            }
            _ if before == after => return None,
            (State::Skipped(_), _) if old.is_none() => true,
            (State::Absent, _) | (_, State::Absent) => false,
            (State::Skipped(skip), _) => !rewritten || (skip.is_by_rule() && named.contains(path)),
            (_, State::Skipped(_)) => new.is_none() || (by_rule(after) && !rewritten),
            (State::File { .. }, State::Protected { .. })
            | (State::Protected { .. }, State::File { .. }) => {
                !rewritten && old.zip(*new).is_some_and(|(old, new)| old.stat.mode == new.stat.mode)
            }
            _ => false,
        };
        // A first look at a folder of data would otherwise log each of its files.
        let sides = [before, after].map(State::without_protection);
        if only_capture_changed && sides.iter().all(|side| side.skip().is_some()) {
            return None;
        }
        let arrived = new.filter(|_| !only_capture_changed);
        let changed = new.map(|new| origins.arrival(root, path, &new)).filter(|&time| time != 0);
        Some(Difference {
            path: path.clone(),
            before,
            after,
            origin: arrived.map(|new| origins.of(old, &new)).unwrap_or_default(),
            linked: old.into_iter().chain(new).any(|entry| entry.stat.linked),
            only_capture_changed,
            written: changed.map(time::from_system),
        })
    };
    updates.iter().filter_map(differ).collect()
}

/// For a path that is not captured: whether what happens to it is not worth a row.
fn is_unremarkable(rules: &Rules, path: &LanePath) -> bool {
    let is_among_data = || {
        !path.is_outside() && path.parent().is_some_and(|folder| rules.inside(&folder).is_some())
    };
    path.is_editors_own()
        || path.without_database_part().is_some()
        || (path.is_disposable() && is_among_data())
}

/// A path loses its entry when it is deleted, but also when a folder above it is no longer entered.
fn state_without_entry(index: &Index, updates: &Updates, path: &LanePath) -> State {
    if index.is_loose(path) {
        return State::Skipped(Skip::Ignored);
    }
    let skip = path.ancestors().find_map(|folder| (*updates.get(&folder)?)?.state.skip());
    skip.map_or(State::Absent, State::Skipped)
}

struct Origins<'a> {
    /// The files that have left their path.
    by_identity: HashMap<(u64, i64), (&'a LanePath, State)>,
    /// The deleted files, where no two had the same content. Unrelated symlinks often have one target.
    by_content: HashMap<ObjectId, Option<&'a LanePath>>,
    /// The folders that have been renamed, by their new names.
    moved_folders: HashSet<&'a LanePath>,
    /// A file born before this cannot have been made since the last snapshot.
    horizon: i64,
}

impl<'a> Origins<'a> {
    fn new(index: &Index, updates: &'a Updates, previous: Option<SystemTime>) -> Self {
        let horizon = previous.map_or(0, |time| nanoseconds(time - TIMESTAMP_LAG));
        let (by_identity, by_content, moved_folders) = Default::default();
        let mut origins = Self { by_identity, by_content, moved_folders, horizon };
        for (path, new) in updates {
            let Some(old) = index.get(path).filter(|old| old.state != State::Absent) else {
                continue;
            };
            if new.is_none_or(|new| new.stat.identity() != old.stat.identity()) {
                origins.by_identity.insert(old.stat.identity(), (path, old.state));
            }
            if let (State::File { content, .. }, None) = (old.state, new)
                && old.stat.size > 0
            {
                let holder = origins.by_content.entry(content);
                holder.and_modify(|only| *only = None).or_insert(Some(path));
            }
        }
        for (path, new) in updates {
            let Some(new) = new.filter(|new| new.state.is_folder()) else { continue };
            if origins.by_identity.contains_key(&new.stat.identity()) {
                origins.moved_folders.insert(path);
            }
        }
        origins
    }

    /// When `new` came to be at `path`. Renaming a folder leaves the ctimes of all in it as they are.
    fn arrival(&self, root: &Path, path: &LanePath, new: &Entry) -> i64 {
        let is_moved = |folder: &LanePath| self.moved_folders.contains(folder);
        let Some(moved) = path.ancestors().filter(is_moved).last() else { return new.stat.changed };
        // A folder's entry has no times.
        let changed = |path: &LanePath| {
            Folder::open_unless_link(path.on_disk(root)).and_then(|it| it.changed()).unwrap_or(0)
        };
        changed(&moved).max(if new.state.is_folder() { changed(path) } else { new.stat.changed })
    }

    fn of(&self, old: Option<&Entry>, new: &Entry) -> Origin {
        let in_place = old.is_some_and(|old| old.stat.identity() == new.stat.identity());
        if in_place && new.stat.linked {
            return Origin::WrittenUnderAllNames;
        }
        if in_place || new.state.is_folder() || new.state == State::Absent {
            return Origin::Written;
        }
        let copied_from =
            || *self.by_content.get(&new.state.content()?).filter(|_| old.is_none())?;
        let inherits_birth = INHERITS_BIRTH && old.is_some_and(|it| it.stat.born == new.stat.born);
        match self.by_identity.get(&new.stat.identity()).filter(|_| new.stat.born != 0) {
            Some((_, State::Skipped(_))) => Origin::MovedIn,
            Some((path, _)) => Origin::Renamed((*path).clone()),
            None if let Some(path) = copied_from() => Origin::Renamed(path.clone()),
            None if inherits_birth && new.stat.modified >= self.horizon => Origin::Written,
            None if (1..self.horizon).contains(&new.stat.born) && !new.stat.linked => {
                Origin::MovedIn
            }
            None => Origin::Written,
        }
    }
}
