//! Branches and tags that were made, moved or deleted, and a switch of branch.

use std::collections::BTreeSet;

use super::{Deed, Survey, for_exactly, name_some, quote, quote_all};
use crate::error::Result;
use crate::plan::merge::{Merged, merge};
use crate::workspace::{
    BRANCHES, GitEntry, Head, LanePath, MovedBy, ReferenceMove, RepositoryChange, TAGS,
};

/// What a commit has at a path, if anything.
type Entry = Option<GitEntry>;

/// Moves of one reference that follow on from each other, with no pull and nobody else's between.
struct Stretch<'a> {
    /// That of the first move, not counting the making of a branch that then moved.
    deed: Deed<'a>,
    name: &'a str,
    before: Option<&'a String>,
    after: Option<&'a String>,
    moves: Vec<&'a ReferenceMove>,
}

impl<'a> Stretch<'a> {
    /// The commit that the reference was at, or was made at.
    fn start(&self) -> Option<&'a String> {
        let first = self.moves[0];
        self.before.or(first.after.as_ref().filter(|_| first.by != MovedBy::Commit))
    }

    fn commits(&self) -> impl Iterator<Item = &'a String> {
        let commits = self.moves.iter().filter(|it| it.by == MovedBy::Commit);
        commits.filter_map(|it| it.after.as_ref())
    }

    /// `branch` or `tag`, which is also git's command for it.
    fn kind(&self) -> &'static str {
        if self.name.starts_with(TAGS) { "tag" } else { "branch" }
    }

    fn short_name(&self) -> &'a str {
        self.name.strip_prefix(BRANCHES).or(self.name.strip_prefix(TAGS)).unwrap_or(self.name)
    }

    fn title(&self) -> String {
        match self.name {
            "HEAD" => "HEAD".into(),
            _ => format!("the {} {}", self.kind(), self.short_name()),
        }
    }

    fn what_happened(&self) -> String {
        let title = self.title();
        match (self.start(), self.after, self.commits().count()) {
            (Some(start), None, _) => format!("{title}, which was at {start:.10}, was deleted"),
            (_, Some(after), 1) if self.only_commits() => {
                format!("commit {after:.10} stays on {title}")
            }
            (_, Some(after), count @ 2..) if self.only_commits() => {
                format!("{count} commits, up to {after:.10}, stay on {title}")
            }
            (Some(start), Some(after), _) if start != after => {
                format!("{title} was moved from {start:.10} to {after:.10}")
            }
            _ => format!("{title} was made"),
        }
    }

    fn only_commits(&self) -> bool {
        self.moves.iter().all(|it| it.by == MovedBy::Commit || it.before.is_none())
    }
}

impl<'a> Survey<'a> {
    pub(super) fn deleted_references(&mut self) {
        for name in self.reference_names() {
            let Some(last) = self.stretches(name).pop() else { continue };
            let Some(before) = last.before.filter(|_| last.after.is_none()) else { continue };
            if self.now.value_of(name).is_some() || name == self.now.head.reference() {
                continue;
            }
            let command = format!("{} {} {before:.10}", last.kind(), quote(last.short_name()));
            self.put_back(&last, last.before, &[command]);
        }
    }

    pub(super) fn current_branch(&mut self) -> Result<()> {
        let name = self.now.head.reference();
        for stretch in self.stretches(&name).iter().rev() {
            let is_going = stretch.before.is_none() && self.switch().is_some();
            let is_pushed = || !is_going && stretch.commits().any(|it| self.git.is_pushed(it));
            if self.now.head.commit.as_ref() != stretch.after || is_pushed() {
                self.dropped_commits(stretch);
                self.commits_that_stay(stretch)?;
            } else if stretch.start() != stretch.after {
                let commands = self.reset(stretch.start())?;
                if self.put_back(stretch, stretch.start(), &commands) {
                    self.now.head.commit = stretch.start().cloned();
                }
            }
        }
        Ok(())
    }

    pub(super) fn switch_and_other_references(&mut self) -> Result<()> {
        let (here, mut names) = (self.now.head.reference(), self.reference_names());
        match self.switch() {
            Some((deed, before)) => {
                self.switch_back(deed, before)?;
                // Its files are not on disk, so what was done on it can be judged only after the switch.
                names.remove(before.reference().as_str());
                for stretch in self.stretches(&before.reference()) {
                    let next_step = "Go back again after switching back.";
                    self.found.push(stretch.deed.leftover(stretch.what_happened(), next_step));
                    self.files.kept.clear();
                }
            }
            None => drop(names.remove(here.as_str())),
        }
        for name in names.into_iter().filter(|name| *name != "HEAD") {
            for stretch in self.stretches(name).iter().rev() {
                // The branch that is being left has had its turn, but for being deleted.
                if name != here || stretch.before.is_none() {
                    self.other_reference(stretch, name == here)?;
                }
            }
        }
        Ok(())
    }

    fn other_reference(&mut self, stretch: &Stretch<'a>, is_being_left: bool) -> Result<()> {
        let (kind, short) = (stretch.kind(), quote(stretch.short_name()));
        let value = self.now.value_of(stretch.name);
        let is_as_made = stretch.before.is_none() && value.is_some() && value == stretch.start();
        if value != stretch.after && !is_as_made {
            if !is_being_left {
                self.dropped_commits(stretch);
            }
            return Ok(());
        }
        let has_commits = !is_as_made && stretch.commits().next().is_some();
        if has_commits && !is_being_left && !self.have_calls_left(stretch.name) {
            // The commits may hold the person's uncommitted work too, which only their files show.
            let next_step =
                format!("Run {}, and go back again.", self.line(&[format!("switch {short}")]));
            self.found.push(stretch.deed.leftover(stretch.what_happened(), next_step));
            return Ok(());
        }
        if has_commits && !is_being_left && self.bring_back_uncaptured(stretch)? {
            return Ok(());
        }
        if let Some(before) = stretch.before {
            self.put_back(stretch, Some(before), &[format!("{kind} -f {short} {before:.10}")]);
        } else {
            let command = format!("{kind} {} {short}", if kind == "tag" { "-d" } else { "-D" });
            self.add(stretch.deed, format!("{} was made", stretch.title()), &[command]);
        }
        Ok(())
    }

    /// Large or ignored files that were committed, and then taken off the disk by a switch, are
    /// only on the branch. Returns whether there are any, so that it must stay for now.
    fn bring_back_uncaptured(&mut self, stretch: &Stretch<'a>) -> Result<bool> {
        let Some(tip) = stretch.after.filter(|_| self.files.has_plan()) else { return Ok(false) };
        let changes = self.files.changes_since(stretch.deed.call)?;
        let was_uncaptured = |path: LanePath| {
            changes.get(&path).into_iter().flatten().any(|it| it.before.skip().is_some())
        };
        let mut files = self.git.changed_files(stretch.start().map(String::as_str), tip);
        files.retain(|path, (_, entry)| {
            entry.is_some()
                && path.ancestors().chain([path.clone()]).any(was_uncaptured)
                && self.files.final_content(path) != self.git.content(*entry)
        });
        if files.is_empty() {
            return Ok(false);
        }
        let (happened, named) = (stretch.what_happened(), name_some(files.keys()));
        let cause = format!("{happened}, and only that has what was in {named}");
        files.retain(|path, _| self.files.ends_absent(path));
        let next_step = if files.is_empty() {
            "Keep the branch until you have taken what you need from it.".into()
        } else {
            let restore = for_exactly(&format!("restore --source={tip:.10}"), files.keys());
            format!("After going back, run {}, and go back again.", self.line(&[restore]))
        };
        self.found.push(stretch.deed.leftover(cause, next_step));
        Ok(true)
    }

    /// Whether one of the calls, and not the person, switched away from a branch.
    fn have_calls_left(&self, name: &str) -> bool {
        self.deeds.iter().any(|deed| {
            matches!(deed.change, RepositoryChange::Switch { before, .. } if before.reference() == name)
        })
    }

    /// The first switch and where it started, if HEAD is still where the last one led.
    pub(super) fn switch(&self) -> Option<(Deed<'a>, &'a Head)> {
        let mut switches = self.deeds.iter().filter_map(|deed| match deed.change {
            RepositoryChange::Switch { before, after } => Some((*deed, before, after)),
            _ => None,
        });
        let (mut deed, mut start, end) = switches.next_back()?;
        for (earlier, before, after) in switches.rev() {
            if after.branch != start.branch {
                break;
            }
            (deed, start) = (earlier, before);
        }
        let is_there = self.now.value_of(&start.reference()).is_some()
            || (start.branch.is_none() && start.commit.as_ref().is_some_and(|it| self.git.has(it)));
        let here = &self.now.head.branch;
        (is_there && end.branch == *here && start.branch != *here).then_some((deed, start))
    }

    fn switch_back(&mut self, deed: Deed<'a>, before: &Head) -> Result<()> {
        let name = before.reference();
        let Some(to) = self.now.value_of(&name).or(before.commit.as_ref()).cloned() else {
            return Ok(());
        };
        let differences = self.git.changed_files(self.now.head.commit.as_deref(), &to);
        let (mut has_edits, mut in_the_way) = (false, Vec::new());
        for (path, &(here, there)) in &differences {
            if !self.files.has_plan() || self.ends_as(path, here)? {
                continue;
            }
            if self.can_carry_over(path, here, there) {
                has_edits = true;
            } else {
                in_the_way.push(path);
            }
        }
        self.files.leave_to_git(&differences);
        let place = |head: &Head| head.branch.clone().unwrap_or_else(|| head.to_string());
        let cause = format!("git was switched from {} to {}", place(before), place(&self.now.head));
        let target = before.branch.as_deref().map_or(format!("--detach {to:.10}"), quote);
        let (mut commands, mut remark) = (Vec::new(), String::new());
        if !in_the_way.is_empty() {
            let title = format!("Edits on {}", place(&self.now.head));
            commands.push(for_exactly(&format!("stash push -a -m {}", quote(&title)), &in_the_way));
            remark = format!(
                " The edits to {} do not fit {}, so they stay in the stash “{title}”.",
                name_some(&in_the_way),
                place(before)
            );
            // It has no id yet, but renumbers the other stashes.
            self.now.stashes.push(String::new());
        }
        commands.push(format!("switch {}{target}", if has_edits { "--merge " } else { "" }));
        let is_all = differences.is_empty() && self.stretches(&name).is_empty();
        let again = if is_all { "" } else { ", and go back again" };
        let next_step = format!("After going back, run {}{again}.{remark}", self.line(&commands));
        self.found.push(deed.leftover(cause, next_step));
        Ok(())
    }

    /// Whether `git switch --merge` takes a file's edits along without a conflict.
    fn can_carry_over(&self, path: &LanePath, here: Entry, there: Entry) -> bool {
        // Git refuses to merge while something is staged.
        if self.is_anything_staged() {
            return false;
        }
        let read = |entry| self.git.content(entry);
        match (read(here), self.files.final_content(path), read(there)) {
            (Some(here), Some(edited), Some(there)) => {
                matches!(merge(&here, &edited, &there), Merged::Clean(_))
            }
            _ => false,
        }
    }

    /// Moves the current branch. It loses neither uncommitted edits nor what the person has staged.
    fn reset(&mut self, to: Option<&String>) -> Result<Vec<String>> {
        let Some(to) = to else { return Ok(vec!["update-ref -d HEAD".into(), "reset -q".into()]) };
        let differences = self.git.changed_files(self.now.head.commit.as_deref(), to);
        if self.is_anything_staged() {
            let mut commands = vec![format!("reset -q --soft {to:.10}")];
            if !differences.is_empty() {
                commands.push(format!("reset -q -- {}", quote_all(differences.keys())));
            }
            return Ok(commands);
        }
        let mut are_all_gits = !differences.is_empty();
        for (path, (here, _)) in &differences {
            are_all_gits =
                are_all_gits && self.files.kept.contains_key(path) && self.ends_as(path, *here)?;
        }
        if are_all_gits {
            self.files.leave_to_git(&differences);
            return Ok(vec![format!("reset --keep {to:.10}")]);
        }
        Ok(vec![format!("reset -q {to:.10}")])
    }

    fn is_anything_staged(&self) -> bool {
        self.now.staged.as_ref().is_some_and(|staged| !staged.is_empty())
    }

    /// Returns whether git still has what the `commands` need.
    fn put_back(
        &mut self,
        stretch: &Stretch<'a>,
        to: Option<&String>,
        commands: &[String],
    ) -> bool {
        if let Some(gone) = to.filter(|to| !self.git.has(to)) {
            let next_step = format!(
                "Git no longer has {gone:.10}. Fetch it from a remote or another clone, then run {}.",
                self.line(commands)
            );
            self.found.push(stretch.deed.leftover(stretch.what_happened(), next_step));
            return false;
        }
        self.add(stretch.deed, stretch.what_happened(), commands);
        if let Some(references) = self.now.references.as_mut() {
            match to {
                Some(to) => references.insert(stretch.name.into(), to.clone()),
                None => references.remove(stretch.name),
            };
        }
        true
    }

    /// The reference has moved on since, so putting it back would drop later work.
    fn dropped_commits(&mut self, stretch: &Stretch<'a>) {
        let (Some(before), Some(tip)) = (stretch.before, self.now.value_of(stretch.name)) else {
            return;
        };
        let tips = self.branches().map(|(_, tip)| tip).chain([tip]).map(String::as_str);
        if stretch.only_commits()
            || stretch.kind() == "tag"
            || !stretch.after.is_none_or(|after| self.git.leads_to(after, [tip.as_str()]))
            || !self.git.has(before)
            || self.git.leads_to(before, tips)
        {
            return;
        }
        let happened = stretch.what_happened();
        let cause =
            format!("{happened}. It has moved on since, and commit {before:.10} is on no branch");
        let rescue = quote(&format!("{}-{before:.10}", stretch.short_name()));
        self.add(stretch.deed, cause, &[format!("branch {rescue} {before:.10}")]);
    }

    /// Commits that were pushed or built upon stay, so it takes another to undo their changes.
    fn commits_that_stay(&mut self, stretch: &Stretch<'a>) -> Result<()> {
        let (Some(after), Some(head)) = (stretch.after, &self.now.head.commit) else {
            return Ok(());
        };
        let since = self.git.changed_files(Some(after), head);
        let (start, mut paths) = (stretch.start().map(String::as_str), Vec::new());
        for (path, (old, new)) in self.git.changed_files(start, after) {
            let here = since.get(&path).map_or(new, |(_, here)| *here);
            if self.has_change(here, old, new) && !self.ends_as(&path, here)? {
                paths.push(path);
            }
        }
        if paths.is_empty() {
            return Ok(());
        }
        let why = if head == after { "been pushed" } else { "been built upon" };
        let cause = format!(
            "{}. That has {why}, so it takes a new commit to undo the changes to {}",
            stretch.what_happened(),
            name_some(&paths)
        );
        let paths = quote_all(&paths);
        let commit = format!("commit -m 'Roll back {after:.10}' -- {paths}");
        self.add(stretch.deed, cause, &[format!("add -f -- {paths}"), commit]);
        Ok(())
    }

    /// Whether a file is git's `entry` after going back. Without a plan, nothing is known or read.
    fn ends_as(&self, path: &LanePath, entry: Entry) -> Result<bool> {
        if !self.files.has_plan() {
            return Ok(false);
        }
        self.git.version(entry).map_or(Ok(false), |version| self.files.ends_as(path, &version))
    }

    /// Whether the version `here` still has the change from `old` to `new`.
    fn has_change(&self, here: Entry, old: Entry, new: Entry) -> bool {
        if here == new || here == old {
            return here == new;
        }
        let read = |entry| self.git.content(entry);
        let Some((here, new)) = read(here).zip(read(new)) else { return false };
        match read(old).map(|old| merge(&new, &here, &old)) {
            Some(Merged::Clean(without) | Merged::LineForLine(without)) => without != here,
            _ => false,
        }
    }

    pub(super) fn reference_moves(&self) -> impl Iterator<Item = (Deed<'a>, &'a ReferenceMove)> {
        self.deeds.iter().filter_map(|deed| match deed.change {
            RepositoryChange::Reference(moved) => Some((*deed, moved)),
            _ => None,
        })
    }

    fn reference_names(&self) -> BTreeSet<&'a str> {
        self.reference_moves().map(|(_, moved)| moved.name.as_str()).collect()
    }

    /// Oldest first. There are none if the reference is back where it was.
    fn stretches(&self, name: &str) -> Vec<Stretch<'a>> {
        let mut stretches: Vec<Stretch> = Vec::new();
        let moves =
            self.reference_moves().filter(|(_, it)| it.name == name && it.by != MovedBy::Pull);
        for (deed, moved) in moves {
            let (before, after) = (moved.before.as_ref(), moved.after.as_ref());
            match stretches.last_mut().filter(|last| last.after == before) {
                Some(last) => {
                    if last.before.is_none() && last.start() == last.after {
                        last.deed = deed;
                    }
                    last.after = after;
                    last.moves.push(moved);
                }
                None => {
                    let (name, moves) = (&moved.name, vec![moved]);
                    stretches.push(Stretch { deed, name, before, after, moves });
                }
            }
        }
        if stretches.first().is_some_and(|first| first.before == self.now.value_of(name)) {
            return Vec::new();
        }
        stretches.retain(|stretch| stretch.before != stretch.after);
        stretches
    }
}
