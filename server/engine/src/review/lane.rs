//! Finds the files of a lane that have hunks to review.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use bstr::ByteSlice;
use dashmap::DashSet;

use super::commits::Committed;
use super::difference::hash;
use super::file::FileReview;
use super::hunk::Hunk;
use super::kept;
use super::trace::Trace;
use crate::error::{Error, Result};
use crate::store::{Moment, Packed, Store};
use crate::timeline::{Change, CheckpointId, Flips, Owner, Portion};
use crate::workspace::{LaneId, LanePath, LaneRow, Origin, State, unspell};

const BYTE_ORDER_MARK: &str = "\u{feff}";

const MAX_SETTLED: usize = 500_000;

/// The files that were found to have no hunk, each as a hash of its place and its changes. Keeping
/// and committing only take hunks away, so such a file needs no look until it changes.
static SETTLED: LazyLock<DashSet<u64>> = LazyLock::new(DashSet::new);

pub struct Reviewer<'a> {
    store: &'a Store,
    lane: LaneId,
    since: Moment,
    committed: Committed<'a>,
    /// If so, the changes of other calls count as kept.
    only: Option<HashSet<CheckpointId>>,
    /// The paths that each snapshot has seen renamed.
    renamed: RefCell<HashMap<Moment, HashSet<LanePath>>>,
}

impl<'a> Reviewer<'a> {
    pub fn new(store: &'a Store, lane: LaneId) -> Result<Self> {
        let since = kept::until(store, lane)?;
        let committed = Committed::since(store, &LaneRow::get(store, lane)?, since)?;
        Ok(Self { store, lane, since, committed, only: None, renamed: RefCell::default() })
    }

    pub fn only_of(self, calls: Vec<CheckpointId>) -> Self {
        Self { only: Some(calls.into_iter().collect()), ..self }
    }

    /// Sorted by path.
    pub fn files(&self) -> Result<Vec<FileReview<'a>>> {
        // A packed origin starts with its variant.
        let sql = "SELECT path, max(at), sum(owner = 'call' OR substr(origin, 1, 1) = substr(?3, 1, 1)) AS calls
                   FROM changes WHERE lane = ?1 AND at > ?2 GROUP BY +path HAVING calls > 0 ORDER BY +path";
        let renamed = Packed(Origin::Renamed(LanePath::ROOT));
        let rows: Vec<(LanePath, Moment, u64)> =
            self.store.rows(sql, (self.lane, self.since, renamed), |row| row.try_into())?;
        if SETTLED.len() > MAX_SETTLED {
            SETTLED.clear();
        }
        let mut files = Vec::new();
        for (path, newest, calls) in rows {
            let key = hash((self.store.path(), self.lane, &path, newest, calls));
            if SETTLED.contains(&key) {
                continue;
            }
            let file = self.file(path)?;
            if file.trace.hunks().next().is_some() {
                files.push(file);
            } else if self.only.is_none() {
                SETTLED.insert(key);
            }
        }
        Ok(files)
    }

    /// The files that hunks with these ids are in, each with its own ids.
    pub fn files_of<'i>(
        &self,
        ids: &'i [String],
    ) -> Result<Vec<(FileReview<'a>, Vec<&'i String>)>> {
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for id in ids {
            let path = Hunk::path_in(id).ok_or_else(|| {
                Error::bad_input(
                    format!("{id:?} is no id of a hunk"),
                    "`turnback review --json` lists them.",
                )
            })?;
            by_path.entry(LanePath::new(&unspell(path))).or_default().push(id);
        }
        by_path.into_iter().map(|(path, ids)| Ok((self.file(path)?, ids))).collect()
    }

    /// As of the newest snapshot.
    pub fn file(&self, path: LanePath) -> Result<FileReview<'a>> {
        let mut changes = Vec::new();
        if !path.is_outside() && !path.is_by_product() {
            changes = self.changes_under_all_names(&path)?;
        }
        changes.drain(..changes.iter().take_while(|change| !change.owner.is_call()).count());
        changes.drain(..self.committed.count_accepted(&changes)?);
        let kept = kept::portions(self.store, &Vec::from_iter(changes.iter().map(|it| it.id)))?;
        let mut trace = Trace::new(self.store, Flips::of(self.store, self.lane, &changes)?);
        for (at, change) in changes.iter().enumerate() {
            let reviewed = Portion::whole(self.is_reviewed(change)?);
            trace.add(change, &reviewed.without(kept.get(&change.id).unwrap_or(&Portion::NONE)))?;
            self.committed.accept_after(&mut trace, &changes, at)?;
        }
        self.committed.accept_head(&mut trace, &path)?;
        let is_move =
            |it: &&Change| matches!(it.origin, Origin::Renamed(_)) && it.owner != Owner::Person;
        let moved = changes.iter().rfind(is_move).map_or(Moment(0), |it| it.at);
        Ok(FileReview { path, trace, moved })
    }

    /// With the text that an editor has for it, which lacks a byte order mark and may have other line endings.
    pub fn file_as_typed(&self, path: LanePath, typed: &str) -> Result<FileReview<'a>> {
        let mut file = self.file(path)?;
        if file.trace.hunks().next().is_some() {
            let saved = file.trace.now.bytes(self.store)?;
            let mut text = typed.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
            if saved.contains_str("\r\n") {
                text = text.replace('\n', "\r\n");
            }
            if saved.starts_with_str(BYTE_ORDER_MARK) {
                text.insert_str(0, BYTE_ORDER_MARK);
            }
            file.trace.go_on_to(text.as_bytes())?;
        }
        Ok(file)
    }

    /// A rename is among them as a change from the content that the old name had.
    fn changes_under_all_names(&self, path: &LanePath) -> Result<Vec<Change>> {
        let (mut all, mut name, mut until) = (Vec::<Change>::new(), path.clone(), Moment::END);
        loop {
            let mut own = Change::of_path_since(self.store, self.lane, &name, self.since)?;
            own.retain(|change| change.at < until);
            if let Some((rename, last)) = all.first_mut().zip(own.last()) {
                rename.before = last.after;
            }
            let start = own.iter().rposition(|change| matches!(change.origin, Origin::Renamed(_)));
            all.splice(..0, own.drain(start.unwrap_or(0)..));
            let Some(Change { origin: Origin::Renamed(old), at, .. }) = start.and(all.first())
            else {
                return Ok(all);
            };
            (name, until) = (old.clone(), *at);
        }
    }

    /// A move is no hunk, since undoing one half of it would leave the file under both names or neither.
    fn is_reviewed(&self, change: &Change) -> Result<bool> {
        let is_wanted = |call| self.only.as_ref().is_none_or(|only| only.contains(&call));
        if !change.owner.is_call() || !change.owner.checkpoint().is_some_and(is_wanted) {
            return Ok(false);
        }
        if change.after != State::Absent {
            return Ok(match change.origin {
                Origin::Renamed(_) => false,
                Origin::Written => true,
                _ => change.before != State::Absent,
            });
        }
        let mut renamed = self.renamed.borrow_mut();
        if let Entry::Vacant(vacancy) = renamed.entry(change.at) {
            let all = Change::between(self.store, self.lane, change.at.previous(), change.at)?;
            let old_name =
                |it: Change| if let Origin::Renamed(old) = it.origin { Some(old) } else { None };
            vacancy.insert(all.into_iter().filter_map(old_name).collect());
        }
        Ok(!renamed[&change.at].contains(&change.path))
    }
}
