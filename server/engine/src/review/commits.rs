//! A commit accepts the hunks that it holds.

use std::cell::OnceCell;
use std::path::Path;

use bstr::ByteSlice;

use super::trace::{Trace, overlap, touch};
use crate::error::Result;
use crate::plan::merge::{edits, is_binary, line_edits};
use crate::store::{Moment, Store};
use crate::timeline::{Change, LineEdit};
use crate::workspace::{Commits, GitVersion, LanePath, LaneRow};

pub struct Committed<'a> {
    store: &'a Store,
    lane: LaneRow,
    git: Option<Commits>,
    /// The commits that were made in the lane, oldest first.
    made: Vec<(Moment, String)>,
    head: OnceCell<Option<(Moment, String)>>,
}

impl<'a> Committed<'a> {
    pub fn since(store: &'a Store, lane: &LaneRow, moment: Moment) -> Result<Self> {
        let sql = "SELECT after, native_id FROM checkpoints
                   WHERE operation != 'null' AND kind = 'commit' AND lane = ? AND after > ? ORDER BY +after, id";
        let made = store.rows(sql, (lane.id, moment), |row| row.try_into())?;
        Ok(Self {
            store,
            lane: lane.clone(),
            git: Commits::open(&lane.root),
            made,
            head: OnceCell::new(),
        })
    }

    /// How many of a file's first `changes` a commit has accepted whole.
    pub fn count_accepted(&self, changes: &[Change]) -> Result<usize> {
        let Some(git) = &self.git else { return Ok(0) };
        for (at, change) in changes.iter().enumerate().rev() {
            let Some(commit) = self.following(changes, at) else { continue };
            if may_be_stashed(changes, at) {
                continue;
            }
            let entry = git.entry(commit, &change.path);
            let Ok(version) = git.version(entry) else { continue };
            let earlier = LaneRow::commit_at(self.store, self.lane.id, change.at.previous())?;
            let is_new = || earlier.and_then(|it| git.entry(&it, &change.path)) != entry;
            if version.is(self.store, change.after)? || (has_no_lines(&version) && is_new()) {
                return Ok(at + 1);
            }
        }
        Ok(0)
    }

    /// Takes out what was committed between the change at `at`, which the trace has just been given, and the next.
    pub fn accept_after(&self, trace: &mut Trace, changes: &[Change], at: usize) -> Result<()> {
        let Some((git, commit)) = self.git.as_ref().zip(self.following(changes, at)) else {
            return Ok(());
        };
        self.accept(trace, git, (Moment::END, commit), &changes[at].path)
    }

    /// The same for a commit that was not seen in time, or was made in a repository inside the lane.
    pub fn accept_head(&self, trace: &mut Trace, path: &LanePath) -> Result<()> {
        let root: &Path = &self.lane.root;
        let has_git = |top: &LanePath| !top.is_root() && top.on_disk(root).join(".git").exists();
        let Some(top) = path.ancestors().find(has_git) else {
            let Some(git) = &self.git else { return Ok(()) };
            let Some((made, commit)) = self.head.get_or_init(|| head(git)) else { return Ok(()) };
            return self.accept(trace, git, (*made, commit), path);
        };
        let Some(git) = Commits::open(&top.on_disk(root)) else { return Ok(()) };
        let Some(((made, commit), below)) = head(&git).zip(path.below(&top)) else { return Ok(()) };
        self.accept(trace, &git, (made, &commit), &LanePath::from_bytes(below.into()))
    }

    fn following(&self, changes: &[Change], at: usize) -> Option<&str> {
        let next = changes.get(at + 1).map_or(Moment::END, |next| next.at);
        let (moment, commit) =
            self.made[..self.made.partition_point(|(it, _)| *it < next)].last()?;
        (*moment >= changes[at].at).then_some(commit)
    }

    /// Hunks that are newer than the commit stay, though they may have brought its text back.
    fn accept(
        &self,
        trace: &mut Trace,
        git: &Commits,
        (made, commit): (Moment, &str),
        path: &LanePath,
    ) -> Result<()> {
        if !trace.hunks().any(|hunk| trace.parts(hunk).all(|part| trace.change(part).at <= made)) {
            return Ok(());
        }
        let Ok(version) = git.version(git.entry(commit, path)) else { return Ok(()) };
        let is_same = version.is(self.store, trace.now)?;
        let differing = match &version {
            _ if is_same => Vec::new(),
            GitVersion::File { content, .. } if !has_no_lines(&version) => {
                edits_but_for_endings(content, &trace.now.bytes(self.store)?)
            }
            _ => return Ok(()),
        };
        trace.retain(|hunk, newest| {
            let first = differing.partition_point(|edit| edit.new.end < hunk.lines.start);
            let mut near =
                differing[first..].iter().take_while(|edit| touch(&edit.new, &hunk.lines));
            let has_no_width =
                |lines: &std::ops::Range<usize>| lines.is_empty() || hunk.lines.is_empty();
            newest > made
                || (hunk.is_binary && !is_same)
                || near.any(|edit| overlap(&edit.new, &hunk.lines) || has_no_width(&edit.new))
        });
        Ok(())
    }
}

/// Git may convert line endings.
fn edits_but_for_endings(old: &[u8], new: &[u8]) -> Vec<LineEdit> {
    if [old, new].iter().all(|text| text.ends_with(b"\n") && !text.contains(&b'\r')) {
        return line_edits(old, new);
    }
    edits(&Vec::from_iter(old.lines()), &Vec::from_iter(new.lines()))
}

/// Git has written the file between a call and the change at `at`, and once more afterwards.
fn may_be_stashed(changes: &[Change], at: usize) -> bool {
    let mut since_call = changes[..=at].iter().rev().take_while(|it| !it.owner.is_call());
    since_call.any(|it| it.owner.is_git()) && changes[at + 1..].iter().any(|it| it.owner.is_git())
}

/// With the last moment at which it can have been made, since git tells only the second.
fn head(git: &Commits) -> Option<(Moment, String)> {
    let commit = git.head().commit?;
    Some((Moment(git.seconds(&commit)?.saturating_add(1).saturating_mul(1_000_000)), commit))
}

/// It is binary, or a filter has put something else in the place of its text.
fn has_no_lines(version: &GitVersion) -> bool {
    matches!(version, GitVersion::File { content, .. }
        if is_binary(content) || content.starts_with(b"version https://git-lfs"))
}
