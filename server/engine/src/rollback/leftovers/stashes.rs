//! Stashes that were made, and stashes that are gone.

use std::collections::{BTreeSet, HashSet};

use super::{Deed, Survey, for_exactly, name_some, quote};
use crate::error::Result;
use crate::plan::merge::{Merged, merge};
use crate::timeline::{Change, Owner, headline};
use crate::workspace::RepositoryChange::{StashMade, StashRemoved};
use crate::workspace::{GitEntry, LanePath, Staged};

/// One version of a file that a stash holds.
struct Stashed {
    path: LanePath,
    /// As it was committed.
    base: Option<GitEntry>,
    entry: GitEntry,
    part: Part,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Tracked,
    Staged,
    Untracked,
}

impl<'a> Survey<'a> {
    pub(super) fn stashes(&mut self) -> Result<()> {
        let (mut seen, mut gone) = (HashSet::new(), Vec::new());
        for deed in self.deeds.clone() {
            let (StashMade { commit } | StashRemoved { commit }) = deed.change else { continue };
            // Only its first change tells whether it was there before the calls.
            if !seen.insert(commit) {
                continue;
            }
            match (deed.change, self.now.stashes.iter().rev().position(|it| it == commit)) {
                (StashMade { .. }, Some(number)) => self.made_stash(deed, commit, number)?,
                (StashRemoved { .. }, None)
                    if deed.is_certain || !self.was_popped(deed, commit)? =>
                {
                    gone.push((deed, commit));
                }
                _ => {}
            }
        }
        // Storing a stash renumbers the others, so this comes after the drops.
        for (deed, commit) in gone {
            if let Ok(stash) = self.git.info(commit) {
                let title = headline(&stash.message);
                let command = format!("stash store -m {} {commit:.10}", quote(&title));
                self.add(deed, format!("the stash “{title}” was popped or dropped"), &[command]);
            } else {
                let cause = format!("the stash {commit:.10} is gone, and git no longer has it");
                let line = self.line(&[format!("stash store {commit:.10}")]);
                let next_step = format!("Restore `.git/objects` from a backup, then run {line}.");
                self.found.push(deed.leftover(cause, next_step));
            }
        }
        Ok(())
    }

    /// It is dropped only once it holds the only copy of nothing.
    fn made_stash(&mut self, deed: Deed<'a>, commit: &str, number: usize) -> Result<()> {
        let cause = format!("the stash {commit:.10} was made");
        let only_copies = self.only_copies(deed, commit)?;
        if only_copies.is_empty() {
            self.add(deed, cause, &[format!("stash drop 'stash@{{{number}}}'")]);
            self.now.stashes.retain(|it| it != commit);
            return Ok(());
        }
        let paths: BTreeSet<_> = only_copies.iter().map(|it| &it.path).collect();
        let cause = format!("{cause}, and only it has what was in {}", name_some(paths));
        let missing = only_copies.iter().filter(|it| {
            it.part == Part::Untracked
                && self.files.is_chosen(&it.path)
                && self.files.ends_absent(&it.path)
        });
        let missing: BTreeSet<_> = missing.map(|it| self.widest_absent(&it.path)).collect();
        let next_step = if self.switch().is_some() {
            "Keep it, and go back again after switching back.".into()
        } else if missing.is_empty() {
            let show = self.line(&[format!("stash show -p -u {commit:.10}")]);
            format!("Keep it until you have taken what you need from it: {show} shows it.")
        } else {
            let restore = for_exactly(&format!("restore --source='{commit:.10}^3'"), missing);
            format!("After going back, run {}, and go back again.", self.line(&[restore]))
        };
        self.found.push(deed.leftover(cause, next_step));
        Ok(())
    }

    /// The path, or the highest folder above it that is missing as a whole.
    fn widest_absent(&self, path: &LanePath) -> LanePath {
        let missing = path.ancestors().take_while(|it| !it.is_root() && self.files.ends_absent(it));
        missing.last().unwrap_or_else(|| path.clone())
    }

    /// What a stash holds that is nowhere else after going back.
    fn only_copies(&self, deed: Deed, commit: &str) -> Result<Vec<Stashed>> {
        if !self.files.has_plan() {
            return Ok(Vec::new());
        }
        let (changes, mut only) = (self.files.changes_since(deed.call)?, Vec::new());
        for stashed in self.stashed(commit) {
            let changes = changes.get(&stashed.path).map_or(&[][..], Vec::as_slice);
            if !self.is_staged(&stashed)
                && !self.is_taken_back(&stashed, changes)?
                && !self.ends_on_disk(&stashed)
            {
                only.push(stashed);
            }
        }
        Ok(only)
    }

    fn is_staged(&self, stashed: &Stashed) -> bool {
        let staged = self.now.staged_at(&stashed.path);
        matches!(staged, Some(Staged::Version { blob, .. }) if *blob == stashed.entry.id())
    }

    /// Whether the version was captured, and its removal is undone. What the file then lacks of
    /// it is the agent's own work, which a redo brings back.
    fn is_taken_back(&self, stashed: &Stashed, changes: &[Change]) -> Result<bool> {
        for change in changes.iter().filter(|change| change.before.is_captured()) {
            if self.files.ends_undone(change)?
                && self.git.version(Some(stashed.entry))?.is(self.files.store, change.before)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the file is that version after going back, or has all of its edits among others.
    fn ends_on_disk(&self, stashed: &Stashed) -> bool {
        let Some(file) = self.files.final_content(&stashed.path) else { return false };
        let Ok(version) = self.git.blob(&stashed.entry.id()) else { return false };
        let has_its_edits = |base: Vec<u8>| matches!(merge(&base, &file, &version), Merged::Clean(both) if both == file);
        file == version || self.git.content(stashed.base).is_some_and(has_its_edits)
    }

    /// Whether git wrote all of its files during the call, so that nothing was lost with it.
    fn was_popped(&self, deed: Deed, commit: &str) -> Result<bool> {
        let (changes, mut stashed) = (self.files.changes_since(deed.call)?, self.stashed(commit));
        stashed.retain(|it| it.part != Part::Staged);
        let is_pop =
            |change: &Change| matches!(change.owner, Owner::Git(_)) && change.at <= deed.call.after;
        let is_written =
            |it: &Stashed| changes.get(&it.path).is_some_and(|all| all.iter().any(is_pop));
        Ok(!stashed.is_empty() && stashed.iter().all(is_written))
    }

    /// A stash's parents are the commit that it was made on, the index, and the untracked files.
    fn stashed(&self, commit: &str) -> Vec<Stashed> {
        let parents = self.git.parents(commit);
        let parent = |number: usize| parents.get(number).map(String::as_str);
        let mut all = Vec::new();
        for (part, from, to) in [
            (Part::Tracked, parent(0), Some(commit)),
            (Part::Staged, parent(0), parent(1)),
            (Part::Untracked, None, parent(2)),
        ] {
            let Some(to) = to else { continue };
            for (path, (base, entry)) in self.git.changed_files(from, to) {
                let file = entry.filter(|entry| !entry.is_folder());
                all.extend(file.map(|entry| Stashed { path, base, entry, part }));
            }
        }
        all
    }
}
