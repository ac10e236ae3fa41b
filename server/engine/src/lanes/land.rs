//! What one lane's work is, for bringing it into another.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::checks::{require_folder, require_rest};
use super::files::{files_at, present};
use super::survey::survey;
use crate::error::{Error, Result};
use crate::plan::{self, Choices, Disk, PathPlan};
use crate::project::{Place, Project, Worker};
use crate::store::{Moment, ObjectId, Store};
use crate::timeline::{Change, Checkpoint, Flips, LaneRecord};
use crate::workspace::{
    Commits, Depth, Git, GitEntry, Keep, LaneId, LanePath, LaneRow, Skip, Sparse, State,
};

/// Paths that are to go from one state to another, by merging.
pub struct Transitions {
    pub lane: LaneRecord,
    pub title: String,
    pub paths: Paths,
    pub from_git: FromGit,
    pub notes: Vec<String>,
    /// The lane that is landed, and the moment of its snapshot.
    pub landed: Option<(LaneId, Moment)>,
}

/// Content that was read from git beside the queue. The job that plans with it stores it.
#[derive(Default)]
pub struct FromGit(Vec<Vec<u8>>);

impl FromGit {
    pub(super) fn add(&mut self, content: &[u8]) -> Result<ObjectId> {
        self.0.push(content.into());
        Ok(ObjectId::of(content))
    }

    fn put_in(&self, store: &Store) -> Result<()> {
        self.0.iter().try_for_each(|content| store.put(content).map(drop))
    }
}

impl Transitions {
    /// Opens the job that plans them. An agent may have begun to work since they were found.
    pub fn begin_planning(&self, store: &Store) -> Result<()> {
        require_rest(store, &self.lane)?;
        self.from_git.put_in(store)
    }
}

pub fn transitions(place: &Place, name: Option<&str>) -> Result<Transitions> {
    let (project, target) = (&place.project, survey(place)?);
    let find = |name| project.read_stored(|store| LaneRecord::find(store, name));
    let source = name.map(find).transpose()?;
    let source = source.filter(|source| source.row.id != target.row.id).ok_or_else(|| {
        Error::bad_input(
            "A lane lands in another lane",
            "Run this in the lane that is to get the changes, and name the other.",
        )
    })?;
    project.read_stored(|store| require_rest(store, &target).and(require_rest(store, &source)))?;
    let (paths, from_git, now) = paths_to_land(project, &source, &target)?;
    let title = format!("Land {} in {}", source.details.name, target.details.name);
    let notes = Commits::open(&place.root)
        .map(|_| "Only files are brought over. No commit is made.".into())
        .into_iter()
        .collect();
    let landed = Some((source.row.id, now));
    Ok(Transitions { lane: target, title, paths, from_git, notes, landed })
}

/// The files that landing would write in `target`, or find in conflict there.
pub fn unlanded(
    project: &Arc<Project>,
    source: &LaneRecord,
    target: &LaneRecord,
) -> Result<Vec<LanePath>> {
    let (mut paths, from_git, _) = paths_to_land(project, source, target)?;
    paths.retain(|_, (from, to)| from.content().or(to.content()).is_some());
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let plans = project.run(|worker| {
        from_git.put_in(worker.store())?;
        worker.snapshot(target.row.id, Depth::Watched)?;
        plan_transitions(worker, target.row.id, &paths)
    })?;
    let missing = plans.into_iter().filter(|it| it.is_listed() && paths.contains_key(&it.path));
    Ok(missing.map(|plan| plan.path).collect())
}

/// For a lane that has just had a snapshot.
pub fn plan_transitions(
    worker: &mut Worker,
    lane: LaneId,
    paths: &BTreeMap<LanePath, (State, State)>,
) -> Result<Vec<PathPlan>> {
    let (lane, store) = worker.lane_and_store(lane)?;
    plan::plan(&Disk { lane, store }, &plan::transitions(paths), &Choices::default())
}

pub type Paths = BTreeMap<LanePath, (State, State)>;

/// Also returns the moment of the source's snapshot.
fn paths_to_land(
    project: &Arc<Project>,
    source: &LaneRecord,
    target: &LaneRecord,
) -> Result<(Paths, FromGit, Moment)> {
    let now = present(project, source)?;
    let (git, mut paths) = (Commits::open(&target.row.root), Paths::new());
    let mut from_git = FromGit::default();
    project.read_stored(|store| {
        let files = files_at(store, source.row.id, now)?;
        let present = |path: &LanePath| Ok(files.get(path).copied().unwrap_or(State::Absent));
        for (path, (parted, to)) in work(store, source, target, now, &present)? {
            let from = parted.state(store, git.as_ref(), to, &mut |it| from_git.add(it))?;
            paths.insert(path, (from, to));
        }
        Ok(())
    })?;
    let is_left_out = |state: &State| state.skip().is_some_and(Skip::is_by_rule);
    paths.retain(|path, (from, to)| {
        !path.is_outside() && from != to && !is_left_out(from) && !is_left_out(to)
    });
    Ok((paths, from_git, now))
}

/// What a path held when the lanes parted.
pub enum Parted {
    Recorded(State),
    Committed(Option<GitEntry>),
}

/// Each path that the source may have changed, from that to its present state.
type Work = BTreeMap<LanePath, (Parted, State)>;

/// A path's state in the source.
type Present<'a> = &'a dyn Fn(&LanePath) -> Result<State>;

impl Parted {
    pub fn state(
        self,
        store: &Store,
        git: Option<&Commits>,
        like: State,
        keep: Keep,
    ) -> Result<State> {
        match (self, git) {
            (Self::Recorded(state), _) => Ok(state),
            (Self::Committed(entry), Some(git)) => {
                git.version(entry)?.as_state_kept_by(store, like, keep)
            }
            (Self::Committed(_), None) => Err(no_worktree("The lane that is to get the changes")),
        }
    }
}

fn no_worktree(lane: impl std::fmt::Display) -> Error {
    Error::bad_input(
        format!("{lane} is no longer a worktree of the repository"),
        "`git worktree repair` mends one that has been moved. `turnback lane diff` compares the files.",
    )
}

/// It only reads.
pub fn work(
    store: &Store,
    source: &LaneRecord,
    target: &LaneRecord,
    now: Moment,
    present: Present,
) -> Result<Work> {
    let mut work = match stretches(store, source, target, now)? {
        Some(stretches) => since_parting(store, &stretches, source, target, now, present)?,
        None => since_common_commit(source, target, present)?,
    };
    let landed = landed_before(store, source, target, now)?.into_iter();
    work.extend(landed.map(|(path, (from, to))| (path, (Parted::Recorded(from), to))));
    if Sparse::of(&source.row.root).is_some() {
        for file in Sparse::left_out(&source.row.root)? {
            for path in file.ancestors().chain([file.clone()]) {
                if work.get(&path).is_some_and(|(_, to)| *to == State::Absent) {
                    work.remove(&path);
                }
            }
        }
    }
    Ok(work)
}

fn changed_between(store: &Store, lane: LaneId, from: Moment, to: Moment) -> Result<Paths> {
    Ok(Change::net(
        Change::between(store, lane, from, to)?.iter().filter(|change| !change.owner.is_rebuilt()),
    ))
}

/// A lane's changes between two moments.
struct Stretch {
    lane: LaneId,
    from: Moment,
    to: Moment,
    /// Where its HEAD was at the start.
    commit: Option<String>,
}

/// What led to the source's files and not to the target's, oldest first. `None` if snapshots do not tell.
fn stretches(
    store: &Store,
    source: &LaneRecord,
    target: &LaneRecord,
    now: Moment,
) -> Result<Option<Vec<Stretch>>> {
    let inherited: BTreeMap<_, _> =
        LaneRecord::ancestry(store, target.row.id)?.into_iter().collect();
    if let Some(&from) = inherited.get(&source.row.id) {
        let commit = commit_at(store, source.row.id, from)?;
        return Ok(Some(vec![Stretch { lane: source.row.id, from, to: now, commit }]));
    }
    let mut stretches = Vec::new();
    for (lane, until) in LaneRecord::ancestry(store, source.row.id)? {
        let mut details = LaneRecord::get(store, lane)?.details;
        let is_main = details.source.is_none() && lane != source.row.id;
        if is_main || inherited.contains_key(&lane) {
            break;
        }
        if !details.forked {
            return Ok(None);
        }
        let commit = details.made_at.pop();
        stretches.insert(0, Stretch { lane, from: details.refilled, to: until.min(now), commit });
    }
    Ok(Some(stretches))
}

fn commit_at(store: &Store, lane: LaneId, moment: Moment) -> Result<Option<String>> {
    Ok(LaneRow::head_at(store, lane, moment)?.and_then(|head| head.commit))
}

fn since_parting(
    store: &Store,
    stretches: &[Stretch],
    source: &LaneRecord,
    target: &LaneRecord,
    now: Moment,
    present: Present,
) -> Result<Work> {
    let mut paths = Work::new();
    for Stretch { lane, from, to, .. } in stretches {
        for (path, (before, _)) in changed_between(store, *lane, *from, *to)? {
            let after = present(&path)?;
            paths.entry(path).or_insert((Parted::Recorded(before), after));
        }
    }
    // What a rebase or a merge has since given both lanes is not the source's work.
    let git = Git::at(&target.row.root);
    if let Some(start) = stretches.first().and_then(|first| first.commit.as_deref())
        && let Some(commits) = Commits::open(&target.row.root)
        && let Some(head) = commit_at(store, source.row.id, now)?
        && let Ok(common) = git.run(&[&"merge-base", &"HEAD", &head])
        && !git.leads_to(&common, start)
    {
        for (path, (_, entry)) in commits.differences(Some(start), &common)? {
            let after = present(&path)?;
            paths.insert(path, (Parted::Committed(entry), after));
        }
    }
    Ok(paths)
}

/// For a worktree that git or an agent made, of whose start there is no snapshot.
fn since_common_commit(source: &LaneRecord, target: &LaneRecord, present: Present) -> Result<Work> {
    require_folder(source)?;
    let git = Git::at(&source.row.root);
    let commits =
        Commits::open(&source.row.root).ok_or_else(|| no_worktree(source.row.root.display()))?;
    let base = git.run(&[&"merge-base", &"HEAD", &Git::at(&target.row.root).commit("HEAD")?])?;
    let committed = commits.differences(None, &base)?;
    let mut changed = git.paths(&[
        &"diff",
        &"--name-only",
        &"--no-renames",
        &"--ignore-submodules",
        &"-z",
        &base,
    ])?;
    changed.extend(git.paths(&[&"ls-files", &"--others", &"--exclude-standard", &"-z"])?);
    let folders: Vec<_> = changed.iter().flat_map(LanePath::ancestors).collect();
    let mut paths = Work::new();
    for path in changed.into_iter().chain(folders) {
        let from = Parted::Committed(committed.get(&path).and_then(|(_, entry)| *entry));
        let to = present(&path)?;
        paths.insert(path, (from, to));
    }
    Ok(paths)
}

/// A path that has been landed goes on from the version that was: for each, that version and the present one.
fn landed_before(
    store: &Store,
    source: &LaneRecord,
    target: &LaneRecord,
    now: Moment,
) -> Result<Paths> {
    let mut versions = Paths::new();
    for landing in Checkpoint::select(
        store,
        "lane = ? AND operation != 'null' AND operation ->> 'form' = 'land' ORDER BY id",
        [target.row.id],
    )? {
        let Some((_, moment)) = landing
            .operation
            .as_ref()
            .and_then(|it| it.landed)
            .filter(|(lane, _)| *lane == source.row.id)
        else {
            continue;
        };
        let written = Change::of_checkpoints(store, &[landing.id])?;
        let (flips, since) = (
            Flips::of(store, target.row.id, &written)?,
            changed_between(store, source.row.id, moment, now)?,
        );
        for change in written.into_iter().filter(|change| flips.in_effect(change, Moment::END)) {
            // With no change since, there is nothing more to land.
            let states = since.get(&change.path).copied().unwrap_or((State::Absent, State::Absent));
            versions.insert(change.path, states);
        }
    }
    Ok(versions)
}
