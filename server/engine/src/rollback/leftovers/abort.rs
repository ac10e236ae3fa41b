//! Giving up the agent's merge or rebase. Git's `--abort` wipes what anybody else has edited or
//! staged meanwhile, so that is put in a stash first, and brought back afterwards.

use std::collections::BTreeSet;

use super::index::lane_path;
use super::merges::abort_rewrites;
use super::{Deed, Survey, for_exactly, name_some, quote_all};
use crate::error::Result;
use crate::timeline::Change;
use crate::workspace::{LanePath, RepositoryChange, Staged, Unfinished};

/// The uncommitted work that an abort would wipe, apart from that of git and of the calls.
#[derive(Default)]
struct AtStake {
    /// In files that the merge has not touched.
    apart: BTreeSet<LanePath>,
    /// In files that it has. Bringing these back would bring back the merge, and its markers.
    mixed: BTreeSet<LanePath>,
}

impl Survey<'_> {
    /// Whole sentences. `begun` is the deed that began it.
    pub(super) fn how_to_abort(&self, begun: Deed, unfinished: &Unfinished) -> Result<String> {
        let (command, mut commands, mut remarks) = (&unfinished.command, Vec::new(), String::new());
        if let Some(commit) = self.later_commit().filter(|_| command == "rebase") {
            let branch = format!("rebase-{commit:.10}");
            commands.push(format!("branch -f {branch} {commit:.10}"));
            remarks += &format!(" What has been committed since stays on the branch {branch}.");
        }
        let at_stake @ AtStake { apart, mixed } = &self.at_stake(begun, unfinished)?;
        let title = format!("Edits during the {command}");
        if !apart.is_empty() || !mixed.is_empty() {
            commands.extend(self.put_aside(&title, at_stake));
        }
        commands.push(format!("{command} --abort"));
        if !apart.is_empty() {
            commands.push(for_exactly("restore --source=refs/stash", apart));
            let staged: Vec<_> =
                apart.iter().filter(|it| self.now.staged_at(it).is_some()).collect();
            if !staged.is_empty() {
                commands.push(for_exactly("restore --staged --source='refs/stash^2'", staged));
            }
            if mixed.is_empty() {
                commands.push("stash drop -q".into());
            }
            remarks += &format!(" That keeps your edits to {}.", name_some(apart));
        }
        if !mixed.is_empty() {
            remarks += &format!(
                " Your edits to {} are mixed with the {command}, so they stay in the stash “{title}”.",
                name_some(mixed)
            );
        }
        Ok(format!("Run {}, and go back again.{remarks}", self.line(&commands)))
    }

    /// `git stash push` would end a merge by itself, but not a rebase or a row of cherry-picks.
    fn put_aside(&self, title: &str, AtStake { apart, mixed }: &AtStake) -> Vec<String> {
        let stage = |paths: Vec<LanePath>| {
            (!paths.is_empty())
                .then(|| format!("update-index --add --remove -- {}", quote_all(paths)))
        };
        // A stash takes neither conflicts nor untracked files.
        let staged = self.now.staged.iter().flatten();
        let conflicts = staged.filter(|(_, it)| **it == Staged::Conflict).map(|it| lane_path(it.0));
        let untracked = mixed.iter().filter(|path| {
            let mut head = self.now.head.commit.iter();
            self.now.staged_at(path).is_none() && head.all(|it| self.git.entry(it, path).is_none())
        });
        let store = format!("stash store -m '{title}' \"$({} stash create)\"", self.program());
        // Git refuses to abort over a file that differs from what is staged of it.
        let in_the_way = apart.union(mixed).filter(|path| {
            matches!(self.now.staged_at(path), Some(Staged::Version { .. } | Staged::Removal))
        });
        let commands = [
            stage(conflicts.chain(untracked.cloned()).collect()),
            Some(store),
            stage(in_the_way.cloned().collect()),
        ];
        commands.into_iter().flatten().collect()
    }

    fn at_stake(&self, begun: Deed, unfinished: &Unfinished) -> Result<AtStake> {
        let mut at_stake = AtStake::default();
        let Some(head) = self.now.head.commit.as_ref().filter(|_| self.files.has_plan()) else {
            return Ok(at_stake);
        };
        let branch = self.now.value_of(&self.now.head.reference()).unwrap_or(head);
        let mut changes = self.files.changes_since(begun.call)?;
        for path in self.now.staged.iter().flat_map(|staged| staged.keys()) {
            changes.entry(lane_path(path)).or_default();
        }
        for (path, changes) in changes {
            if !abort_rewrites(&self.git, &self.now, unfinished, &path) {
                continue;
            }
            let (entry, staged) = (self.git.entry(head, &path), self.now.staged_at(&path));
            let committed = self.git.version(entry)?;
            if staged.is_none() && self.files.ends_as(&path, &committed)? {
                continue;
            }
            let is_gits = |change: &Change| change.owner.is_git();
            let mut edits = changes.iter().filter(|it| !is_gits(it) && !it.owner.is_operation());
            let has_others_edit = edits.any(|edit| self.files.call_of(edit).is_none());
            let is_touched = staged == Some(&Staged::Conflict)
                || entry != self.git.entry(branch, &path)
                || changes.iter().any(|change| is_gits(change) || change.at <= begun.call.after);
            let was_clean = match changes.first() {
                Some(first) => committed.is(self.files.store, first.before)?,
                None => false,
            };
            if is_touched && has_others_edit {
                at_stake.mixed.insert(path);
            } else if !is_touched && (has_others_edit || !was_clean) {
                at_stake.apart.insert(path);
            }
        }
        Ok(at_stake)
    }

    /// HEAD's commit, if it is not where the calls left it.
    fn later_commit(&self) -> Option<&String> {
        let left = self.deeds.iter().rev().find_map(|deed| match deed.change {
            RepositoryChange::Index { head, .. } => head.as_ref(),
            _ => None,
        });
        self.now.head.commit.as_ref().filter(|now| left != Some(*now))
    }
}
