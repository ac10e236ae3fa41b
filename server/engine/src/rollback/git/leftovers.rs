//! What stays in a repository although it is the agent's, and what the person can do about it.

use std::collections::BTreeSet;

use turnback_protocol::{Gap, Verdict};

use super::rewind::{Fate, Obstacle, Rewind};
use super::units::Unit;
use super::wording::{setting, short_name, title};
use super::{Scope, name_some, planned, result_of, worktrees};
use crate::error::Result;
use crate::plan::merge::{Merged, merge};
use crate::plan::{Disk, PathPlan};
use crate::shell::{Hiding, quote, quote_all};
use crate::store::Moment;
use crate::timeline::{CallStatus, Change, Checkpoint, Flips};
use crate::workspace::{
    GitEntry, GitVersion, LanePath, MovedBy, ReferenceMove, RepositoryChange, Staged,
};

const KEEP: &str = "If it may stay, pass --keep-git";

/// `whole` is what would happen if every unit were wanted, so that only real obstacles are named.
pub fn of(
    disk: &Disk,
    scope: &Scope,
    rewind: &Rewind,
    whole: &Rewind,
    paths: &[PathPlan],
) -> Result<Vec<Gap>> {
    let (dot_git, choices) = (rewind.top().join(b".git"), scope.choices);
    let mut survey = Survey { disk, scope, rewind, paths, found: Vec::new() };
    if choices.keeps_git || choices.exclude.covers(&dot_git) {
        return Ok(Vec::new());
    }
    let wanted = whole.with_fates().filter(|(unit, _)| !unit.is_left_out(choices));
    let blocked =
        wanted.filter_map(
            |(unit, fate)| if let Fate::Blocked(it) = fate { Some((unit, it)) } else { None },
        );
    let blocked: Vec<_> = blocked.collect();
    for (unit, obstacle) in blocked.iter().filter(|(_, it)| **it != Obstacle::Settled) {
        survey.unit(unit, obstacle)?;
    }
    survey.commits(&blocked)?;
    survey.staged_edits()?;
    if choices.wants(&dot_git) {
        let program = survey.program();
        survey.found.extend(worktrees::added(scope, rewind, &program));
        survey.overlooked_files();
    }
    let mut said = BTreeSet::new();
    let found = survey.found.into_iter().filter(|(_, reason)| said.insert(reason.clone()));
    Ok(found.map(|(call, reason)| call.labelled(call.gap_at(Some(&dot_git), reason))).collect())
}

struct Survey<'a> {
    disk: &'a Disk<'a>,
    scope: &'a Scope<'a>,
    rewind: &'a Rewind<'a>,
    paths: &'a [PathPlan],
    found: Vec<(&'a Checkpoint, String)>,
}

impl<'a> Survey<'a> {
    fn unit(&mut self, unit: &'a Unit<'a>, obstacle: &Obstacle) -> Result<()> {
        let (state, git) = (&self.rewind.state, self.program());
        let first = unit.moves().next();
        let is_as_left = |name: &str| {
            unit.moves()
                .filter(|it| it.name == name)
                .last()
                .is_some_and(|it| state.value_of(name) == it.after.as_ref())
        };
        let is_only_made = unit.moves().all(|it| it.before.is_none() && it.by != MovedBy::Commit);
        let has_begun = unit.changes.iter().any(|it| {
            matches!(it, RepositoryChange::Unfinished { before: None, after } if *after == state.unfinished)
        });
        let reason = match (obstacle, first) {
            (Obstacle::Missing(id), _) => format!(
                "neither git nor Turnback still has {id:.10}, so what git did stays. Fetch that from a remote or another clone, and go back again"
            ),
            (Obstacle::Conflict(name), _) => format!(
                "{} has been edited since, so the change to it stays. Undo it by hand. {KEEP}",
                setting(name)
            ),
            _ if let Some(unfinished) = state.unfinished.as_ref().filter(|_| has_begun) => format!(
                "`git {0}` is unfinished, and has been worked on since. Finish it, or give it up with `{git} {0} --abort`",
                unfinished.command
            ),
            (Obstacle::MovedOn, _) if unit.call.operation.is_some() && self.is_first(unit) => {
                format!("git has moved on since, so what that did there stays. {KEEP}")
            }
            _ if first.is_some() && is_only_made && unit.call.operation.is_none() => return Ok(()),
            // Format 2 did not record that HEAD moved with a commit. Such a one is named with the commits.
            (Obstacle::CheckedOut(_), Some(moved)) if moved.by == MovedBy::Commit => return Ok(()),
            (Obstacle::CheckedOut(name), _) => {
                format!(
                    "{} is checked out, so it stays where it is. Switch to another branch there, and go back again",
                    title(name)
                )
            }
            _ if unit.call.operation.is_some() => return Ok(()),
            (Obstacle::MovedOn, Some(moved))
                if moved.name != state.head.reference()
                    && is_as_left(&moved.name)
                    && moved.name != "HEAD" =>
            {
                let name = quote(short_name(&moved.name));
                format!(
                    "{} is no longer checked out. Run `{git} switch {name}`, and go back again",
                    title(&moved.name)
                )
            }
            (Obstacle::Pushed, Some(moved))
                if moved.name != state.head.reference() || moved.by != MovedBy::Commit =>
            {
                format!("{} has been pushed, so it stays where it is. {KEEP}", title(&moved.name))
            }
            (Obstacle::Pulled, _) if unit.moves().any(|it| it.by == MovedBy::ResolvedPull) => {
                format!(
                    "pulled commits stay, and with them the agent's resolution of their conflicts. {KEEP}"
                )
            }
            (Obstacle::MovedOn, Some(moved))
                if unit.gits_files.is_empty()
                    && moved.before.as_ref().is_some_and(|it| !self.rewind.site.git.has(it)) =>
            {
                format!(
                    "{} has been built upon, so it stays where it is. {KEEP}",
                    title(&moved.name)
                )
            }
            (Obstacle::MovedOn, Some(_)) => return self.gits_files(unit),
            _ => return Ok(()),
        };
        self.found.push((unit.call, reason));
        Ok(())
    }

    /// The index's marks are not recorded, so they are named for as long as it has any.
    fn overlooked_files(&mut self) {
        for call in self.scope.calls.iter().filter(|it| it.status() != Some(CallStatus::Denied)) {
            let Some(hiding) = call.call.as_ref().and_then(|it| it.git.hiding()) else { continue };
            let files = self.rewind.site.git.overlooked_files();
            let cure = match hiding {
                _ if files.is_empty() => return,
                Hiding::SparseCheckout => "sparse-checkout disable".into(),
                Hiding::SkipWorktree => {
                    format!("update-index --no-skip-worktree -- {}", quote_all(&files))
                }
                Hiding::AssumeUnchanged => {
                    format!("update-index --no-assume-unchanged -- {}", quote_all(&files))
                }
            };
            let reason = format!(
                "git still overlooks edits to {}. Unless you want that, run `{} {cure}`. {KEEP}",
                name_some(&files),
                self.program()
            );
            self.found.push((call, reason));
        }
    }

    /// No earlier unit has been reversed by it.
    fn is_first(&self, unit: &Unit) -> bool {
        self.rewind.site.units.first().is_some_and(|first| first.call.id == unit.call.id)
    }

    /// What a reset or a merge that has been built upon did to the files.
    fn gits_files(&mut self, unit: &'a Unit<'a>) -> Result<()> {
        let flips = Flips::of(self.disk.store, self.disk.lane.id, &unit.gits_files)?;
        let stays = |change: &&Change| {
            let is_kept = planned(self.paths, &change.path)
                .is_some_and(|it| it.is_held && it.wanted != it.now);
            is_kept
                && flips.in_effect(change, Moment::END)
                && !change.before.is_folder()
                && !change.after.is_folder()
        };
        let kept = unit
            .gits_files
            .iter()
            .filter(stays)
            .filter(|it| !it.owner.is_switch() && self.scope.choices.wants(&it.path));
        let kept = BTreeSet::from_iter(kept.map(|change| &change.path));
        if !kept.is_empty() {
            let reason = format!(
                "it has been built upon, so what git did to {} stays. To undo that in the files too, pass --include PATH",
                name_some(kept)
            );
            self.found.push((unit.call, reason));
        }
        Ok(())
    }

    /// Commits that were pushed or built upon stay, so it takes another to undo their changes.
    fn commits(&mut self, blocked: &[(&'a Unit<'a>, &Obstacle)]) -> Result<()> {
        let (git, head) = (&self.rewind.site.git, &self.rewind.state.head);
        let Some(tip) = &head.commit else { return Ok(()) };
        let (mut paths, mut mixed, mut first) = (BTreeSet::new(), BTreeSet::new(), None);
        for (unit, obstacle) in blocked.iter().filter(|(unit, _)| unit.call.operation.is_none()) {
            for (before, after) in self.made_by(unit, obstacle, tip) {
                for (path, (old, new)) in git.changed_files(before, after) {
                    let here = git.entry(tip, &path);
                    if self.has_change(here, old, new)
                        && !self.ends_as(&path, &git.version(here)?)?
                    {
                        if self.has_uncommitted_edits(&path, [here, old, new]) {
                            mixed.insert(path.clone());
                        }
                        first.get_or_insert((unit.call, after, **obstacle == Obstacle::Pushed));
                        paths.insert(path);
                    }
                }
            }
        }
        let Some((call, commit, is_pushed)) = first else { return Ok(()) };
        let (why, git, quoted) =
            (if is_pushed { "pushed" } else { "built upon" }, self.program(), quote_all(&paths));
        let advice = if mixed.is_empty() {
            format!(
                "run `{git} add -f -- {quoted} && {git} commit -m 'Roll back {commit:.10}' -- {quoted}`"
            )
        } else {
            format!(
                "pick what to commit with `{git} add -p`, since there are other edits in {} too",
                name_some(&mixed)
            )
        };
        let reason = format!(
            "commit {commit:.10} stays on {}. That has been {why}, so it takes a new commit to undo the changes to {}. After going back, {advice}.",
            title(&head.reference()),
            name_some(&paths)
        );
        self.found.push((call, reason));
        Ok(())
    }

    /// What a unit has committed that HEAD, which is at `tip`, may still have: each from where to where.
    fn made_by(
        &self,
        unit: &'a Unit<'a>,
        obstacle: &Obstacle,
        tip: &str,
    ) -> Vec<(Option<&'a str>, &'a str)> {
        let (git, state) = (&self.rewind.site.git, &self.rewind.state);
        let is_own = |moved: &&ReferenceMove| match moved.by {
            // The person may have merged its branch since.
            MovedBy::Commit if moved.after.as_ref().is_some_and(|it| git.leads_to(it, [tip])) => {
                true
            }
            MovedBy::Commit | MovedBy::Other => {
                moved.name == state.head.reference() && *obstacle != Obstacle::Settled
            }
            _ => false,
        };
        let sides =
            |moved: &'a ReferenceMove| Some((moved.before.as_deref(), moved.after.as_deref()?));
        let mut made: Vec<_> = unit.moves().filter(is_own).filter_map(sides).collect();
        // No reference moves when one call detaches HEAD and commits.
        if let [first, .., last] = unit.heads()[..]
            && first.branch.is_some()
            && last.branch.is_none()
            && let Some((before, after)) = first.commit.as_deref().zip(last.commit.as_deref())
            && git.leads_to(before, [after])
            && git.leads_to(after, [tip])
        {
            made.push((Some(before), after));
        }
        made
    }

    /// Whether a file is left with more than the undoing of the change from `old` to `new`.
    fn has_uncommitted_edits(
        &self,
        path: &LanePath,
        [here, old, new]: [Option<GitEntry>; 3],
    ) -> bool {
        let left = result_of(self.disk, self.paths, &self.in_lane(path));
        let [here, old, new] =
            [here, old, new].map(|it| self.rewind.site.git.content(it).unwrap_or_default());
        let is_merged =
            planned(self.paths, &self.in_lane(path)).is_some_and(|it| it.verdict == Verdict::Merge);
        is_merged
            && match merge(&new, &here, &old) {
                Merged::Clean(without) | Merged::LineForLine(without) => {
                    without != left.bytes_or_empty(self.disk.store)
                }
                _ => true,
            }
    }

    /// Whether the version `here` still has the change from `old` to `new`.
    fn has_change(
        &self,
        here: Option<GitEntry>,
        old: Option<GitEntry>,
        new: Option<GitEntry>,
    ) -> bool {
        if here == new || here == old {
            return here == new;
        }
        let read = |entry| self.rewind.site.git.content(entry);
        let Some((here, new)) = read(here).zip(read(new)) else { return false };
        match read(old).map(|old| merge(&new, &here, &old)) {
            Some(Merged::Clean(without) | Merged::LineForLine(without)) => without != here,
            _ => false,
        }
    }

    /// The person's index is theirs, also where they have staged an edit that now goes.
    fn staged_edits(&mut self) -> Result<()> {
        let (mut paths, mut first) = (Vec::new(), None);
        let (choices, index) = (self.scope.choices, self.rewind.top().join(b".git/index"));
        let is_wanted =
            |file: &LanePath| choices.wants(&self.in_lane(file)) && !choices.exclude.covers(&index);
        let has_row = |path: &String| {
            let mut changes = self
                .rewind
                .staying()
                .filter(|it| !it.is_left_out(self.scope.choices))
                .flat_map(|it| &it.changes);
            changes.any(|it| matches!(it, RepositoryChange::Index { paths, .. } if paths.iter().any(|it| it.path == *path)))
        };
        for (path, staged) in self.rewind.state.staged.iter().flatten() {
            let file = LanePath::from_bytes(path.clone().into());
            if is_wanted(&file)
                && !has_row(path)
                && let Some(call) = self.call_whose_edit_is(&file, staged)?
            {
                first.get_or_insert(call);
                paths.push(path);
            }
        }
        let Some(call) = first else { return Ok(()) };
        let reason = format!(
            "changes to {} are staged, so the next commit would have them. After going back, run `{} reset -q -- {}`.",
            name_some(&paths),
            self.program(),
            quote_all(&paths)
        );
        self.found.push((call, reason));
        Ok(())
    }

    /// The first call that edited a file, if the staged version has its edit and the file will not.
    fn call_whose_edit_is(
        &self,
        path: &LanePath,
        staged: &Staged,
    ) -> Result<Option<&'a Checkpoint>> {
        const SYMLINK: u32 = 0o120_000;
        let (store, lane) = (self.disk.store, self.disk.lane.id);
        let mut changes = Change::of_path(store, &self.in_lane(path))?;
        changes.retain(|change| change.lane == lane && !change.owner.is_operation());
        let call_of = |change: &Change| {
            self.scope.calls.iter().copied().find(|call| Some(call.id) == change.owner.checkpoint())
        };
        let Some((index, call)) =
            changes.iter().enumerate().find_map(|(at, it)| Some((at, call_of(it)?)))
        else {
            return Ok(None);
        };
        let read = |blob: &str| self.rewind.site.git.blob(blob).unwrap_or_default();
        let version = match staged {
            Staged::Version { mode: SYMLINK, blob } => GitVersion::Symlink(read(blob)),
            Staged::Version { mode, blob } => {
                GitVersion::File { content: read(blob), executable: mode & 0o100 != 0 }
            }
            Staged::Removal => GitVersion::Absent,
            _ => return Ok(None),
        };
        let edit = &changes[index];
        if version.is(store, edit.before)? || self.ends_as(path, &version)? {
            return Ok(None);
        }
        let flips = Flips::of(store, lane, [edit])?;
        for later in changes[index..].iter().filter(|later| flips.in_effect(edit, later.at)) {
            if version.is(store, later.after)? {
                return Ok(Some(call));
            }
        }
        Ok(None)
    }

    /// Whether the file is that version after going back.
    fn ends_as(&self, path: &LanePath, version: &GitVersion) -> Result<bool> {
        version.is(self.disk.store, result_of(self.disk, self.paths, &self.in_lane(path)))
    }

    fn in_lane(&self, path: &LanePath) -> LanePath {
        self.rewind.top().join(path.as_bytes())
    }

    fn program(&self) -> String {
        let top = self.rewind.top().on_disk(self.disk.lane.root());
        if top == self.scope.folder {
            "git".into()
        } else {
            format!("git -C {}", quote(&top.to_string_lossy()))
        }
    }
}
