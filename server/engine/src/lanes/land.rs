//! What one lane's work is, for bringing it into another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::checks::{require_folder, require_rest};
use super::files::{files_at, present};
use super::ignored_data::is_of_data;
use super::survey::survey;
use crate::error::{Error, Result};
use crate::plan::{self, Choices, Disk, PathPlan};
use crate::project::{Place, Project, Worker};
use crate::store::{Moment, Store};
use crate::timeline::{Change, Checkpoint, Flips, LaneRecord, Owner};
use crate::words::list;
use crate::workspace::{
    Commits, Depth, Git, GitEntry, Ignores, LaneId, LanePath, LaneRow, Skip, Sparse, State,
};

/// Paths that are to go from one state to another, by merging.
pub struct Transitions {
    pub lane: LaneRecord,
    pub title: String,
    pub paths: Paths,
    /// Content that was read from git beside the queue. The job that plans with it stores it.
    pub from_git: Vec<Vec<u8>>,
    pub notes: Vec<String>,
    /// The lane that is landed, and the moment of its snapshot.
    pub landed: Option<(LaneId, Moment)>,
}

impl Transitions {
    /// Opens the job that plans them. An agent may have begun to work since they were found.
    pub fn begin_planning(&self, store: &Store) -> Result<()> {
        require_rest(store, &self.lane)?;
        self.store_contents(store)
    }

    fn store_contents(&self, store: &Store) -> Result<()> {
        self.from_git.iter().try_for_each(|content| store.put(content).map(drop))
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
    between(project, &source, &target)
}

/// The plans of the files that landing would write in `target`, or find in conflict there.
pub fn unlanded(
    project: &Arc<Project>,
    source: &LaneRecord,
    target: &LaneRecord,
) -> Result<Vec<PathPlan>> {
    let mut landing = between(project, source, target)?;
    landing.paths.retain(|_, (from, to)| from.content().or(to.content()).is_some());
    if landing.paths.is_empty() {
        return Ok(Vec::new());
    }
    let plans = project.run(|worker| {
        landing.store_contents(worker.store())?;
        worker.snapshot(target.row.id, Depth::Watched)?;
        plan_transitions(worker, target.row.id, &landing.paths)
    })?;
    let listed = plans.into_iter().filter(PathPlan::is_listed);
    Ok(listed.filter(|plan| landing.paths.contains_key(&plan.path)).collect())
}

/// For a lane that has just had a snapshot.
pub fn plan_transitions(worker: &mut Worker, lane: LaneId, paths: &Paths) -> Result<Vec<PathPlan>> {
    let (lane, store) = worker.lane_and_store(lane)?;
    plan::plan(&Disk::new(lane, store), &plan::transitions(paths), &Choices::default())
}

pub type Paths = BTreeMap<LanePath, (State, State)>;

fn between(
    project: &Arc<Project>,
    source: &LaneRecord,
    target: &LaneRecord,
) -> Result<Transitions> {
    let now = present(project, source)?;
    let (git, mut paths, mut from_git) = (Commits::open(&target.row.root), Paths::new(), vec![]);
    project.read_stored(|store| {
        let files = files_at(store, source.row.id, now)?;
        let present = |path: &LanePath| {
            let left_out =
                || path.ancestors().find_map(|it| files.get(&it)).filter(|it| it.skip().is_some());
            Ok(files.get(path).or_else(left_out).copied().unwrap_or(State::Absent))
        };
        for (path, (parted, to)) in (Landing { store, source, target, now }).work(present)? {
            let (from, content) = parted.state(store, git.as_ref(), to)?;
            from_git.extend(content);
            paths.insert(path, (from, to));
        }
        Ok(())
    })?;
    let is_left_out = |state: &State| state.skip().is_some_and(Skip::is_by_rule);
    paths.retain(|path, (from, to)| {
        !path.is_outside() && from != to && !is_left_out(from) && !is_left_out(to)
    });
    project.read_stored(|store| leave_out_settings(store, source, target, &mut paths))?;
    let title = format!("Land {} in {}", source.details.name, target.details.name);
    let note = git.map(|_| "Only files are brought over. No commit is made.".into());
    let data_note = project.read_stored(|store| data_left_behind(store, source, now))?;
    let notes = note.into_iter().chain(data_note).collect();
    let landed = Some((source.row.id, now));
    Ok(Transitions { lane: target.clone(), title, paths, from_git, notes, landed })
}

/// Databases and uploads cannot be merged, and a lane's are often its tests' leftovers. So they do not land.
fn data_left_behind(store: &Store, source: &LaneRecord, now: Moment) -> Result<Option<String>> {
    let changes = Change::between(store, source.row.id, source.details.refilled, now)?.into_iter();
    let by_agents = changes.filter(|it| is_of_data(it) && !it.owner.sessions().is_empty());
    let paths = Vec::from_iter(BTreeSet::from_iter(by_agents.map(|change| change.path)));
    let (paths, root) = ((!paths.is_empty()).then(|| list(&paths)), source.row.root.display());
    Ok(paths.map(|paths| {
        format!(
            "Ignored data does not land. The agent changed {paths}: copy what you need from {root}."
        )
    }))
}

/// An ignored settings file lands only if an agent has changed it. Otherwise it is how that lane was set
/// up, such as a port in its `.env` or a link to its dependencies.
fn leave_out_settings(
    store: &Store,
    source: &LaneRecord,
    target: &LaneRecord,
    paths: &mut Paths,
) -> Result<()> {
    let with_rules = if source.row.root.exists() { source } else { target };
    let ignores = Ignores::of(&with_rules.row.root);
    let files = paths.iter().filter(|(_, (from, to))| !from.is_folder() && !to.is_folder());
    let ignored = Vec::from_iter(files.map(|it| it.0).filter(|it| ignores.has(it)).cloned());
    let is_agents = |change: &Change| {
        change.lane != target.row.id && !matches!(change.owner, Owner::Person | Owner::Nobody)
    };
    for path in ignored {
        if !Change::below(store, &path)?.iter().any(is_agents) {
            paths.remove(&path);
        }
    }
    Ok(())
}

/// How far a lane's work has got, by the newest landing that stands. `None` if it has done none.
pub fn progress_of(store: &Store, lane: &LaneRecord) -> Result<Option<String>> {
    let landings =
        "operation != 'null' AND operation ->> '$.landed[0]' = ? AND NOT operation ->> 'undone'
                    ORDER BY id DESC LIMIT 1";
    let has_changed_since = |moment: Moment| -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM changes WHERE lane = ? AND at > ? AND owner != 'crossing')";
        store.value(sql, (lane.row.id, moment))
    };
    let landing = Checkpoint::select(store, landings, [lane.row.id])?.pop();
    let Some((target, operation)) = landing.and_then(|it| Some((it.lane, it.operation?))) else {
        let has_work = lane.details.source.is_some() && has_changed_since(lane.details.refilled)?;
        return Ok(has_work.then(|| "not landed".into()));
    };
    let (target, (_, moment)) =
        (LaneRecord::get(store, target)?, operation.landed.unwrap_or_default());
    let partly = if operation.has_left_some { "partly " } else { "" };
    let since = if has_changed_since(moment)? { ", changed since" } else { "" };
    Ok(Some(format!("{partly}landed in {}{since}", target.details.name)))
}

/// What a path held when the lanes parted.
pub enum Parted {
    Recorded(State),
    Committed(Option<GitEntry>),
}

/// Each path that the source may have changed, with what it held before.
type Changed = BTreeMap<LanePath, Parted>;

impl Parted {
    /// See [`GitVersion::as_state`](crate::workspace::GitVersion::as_state).
    pub fn state(
        self,
        store: &Store,
        git: Option<&Commits>,
        like: State,
    ) -> Result<(State, Option<Vec<u8>>)> {
        match (self, git) {
            (Self::Recorded(state), _) => Ok((state, None)),
            (Self::Committed(entry), Some(git)) => git.version(entry)?.as_state(store, like),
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

/// A lane's changes between two moments.
struct Stretch {
    lane: LaneId,
    from: Moment,
    to: Moment,
    /// Where its HEAD was at the start.
    commit: Option<String>,
}

/// The source, as of its snapshot at `now`, and the lane that is to get its work. It only reads.
#[derive(Clone, Copy)]
pub struct Landing<'a> {
    pub store: &'a Store,
    pub source: &'a LaneRecord,
    pub target: &'a LaneRecord,
    pub now: Moment,
}

impl Landing<'_> {
    /// Each path that the source may have changed, from what it held to its `present` state there.
    pub fn work(
        self,
        present: impl Fn(&LanePath) -> Result<State>,
    ) -> Result<BTreeMap<LanePath, (Parted, State)>> {
        let changed = match self.stretches()? {
            Some(stretches) => self.since_parting(&stretches)?,
            None => self.since_common_commit()?,
        };
        let (mut work, root) = (BTreeMap::new(), &self.source.row.root);
        for (path, from) in changed {
            let to = present(&path)?.as_source();
            work.insert(path, (from, to));
        }
        let landed = self.landed_before()?.into_iter();
        work.extend(landed.map(|(path, (from, to))| (path, (Parted::Recorded(from), to))));
        if Sparse::of(root).is_some() {
            let left_out = Sparse::left_out(root)?.into_iter();
            for path in left_out.flat_map(|file| file.ancestors().chain([file])) {
                if work.get(&path).is_some_and(|(_, to)| *to == State::Absent) {
                    work.remove(&path);
                }
            }
        }
        Ok(work)
    }

    /// What led to the source's files and not to the target's, oldest first. `None` if snapshots do not tell.
    fn stretches(self) -> Result<Option<Vec<Stretch>>> {
        let Self { store, source, target, now } = self;
        let inherited = BTreeMap::from_iter(LaneRecord::ancestry(store, target.row.id)?);
        if let Some(&from) = inherited.get(&source.row.id) {
            let commit = LaneRow::commit_at(store, source.row.id, from)?;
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
            let (from, commit) = (details.refilled, details.made_at.pop());
            stretches.insert(0, Stretch { lane, from, to: until.min(now), commit });
        }
        Ok(Some(stretches))
    }

    fn since_parting(self, stretches: &[Stretch]) -> Result<Changed> {
        let Self { store, source, target, now } = self;
        let mut paths = Changed::new();
        for Stretch { lane, from, to, .. } in stretches {
            for (path, (before, _)) in changed_between(store, *lane, *from, *to)? {
                paths.entry(path).or_insert(Parted::Recorded(before));
            }
        }
        // What a rebase or a merge has since given both lanes is not the source's work.
        let git = Git::at(&target.row.root);
        if let Some(start) = stretches.first().and_then(|first| first.commit.as_deref())
            && let Some(commits) = Commits::open(&target.row.root)
            && let Some(head) = LaneRow::commit_at(store, source.row.id, now)?
            && let Ok(common) = git.run("merge-base HEAD", &[&head])
            && !git.leads_to(&common, start)
        {
            let shared = commits.differences(Some(start), &common)?.into_iter();
            paths.extend(shared.map(|(path, (_, entry))| (path, Parted::Committed(entry))));
        }
        Ok(paths)
    }

    /// For a worktree that git or an agent made, of whose start there is no snapshot.
    fn since_common_commit(self) -> Result<Changed> {
        require_folder(self.source)?;
        let (root, target) = (&self.source.row.root, Git::at(&self.target.row.root));
        let git = Git::at(root);
        let commits = Commits::open(root).ok_or_else(|| no_worktree(root.display()))?;
        let base = git.run("merge-base HEAD", &[&target.commit("HEAD")?])?;
        let committed = commits.differences(None, &base)?;
        let mut changed =
            git.paths("diff --name-only --no-renames --ignore-submodules -z", &[&base])?;
        changed.extend(git.paths("ls-files --others --exclude-standard -z", &[])?);
        let paths = changed.into_iter().flat_map(|file| file.ancestors().chain([file]));
        let entry = |path: &LanePath| committed.get(path).and_then(|(_, entry)| *entry);
        Ok(paths.map(|path| (path.clone(), Parted::Committed(entry(&path)))).collect())
    }

    /// A path that has been landed goes on from the version that was: for each, that version and the present one.
    fn landed_before(self) -> Result<Paths> {
        let Self { store, source, target, now } = self;
        let mut versions = Paths::new();
        let lands =
            "lane = ? AND operation != 'null' AND operation ->> 'form' = 'land' ORDER BY id";
        for landing in Checkpoint::select(store, lands, [target.row.id])? {
            let landed = landing.operation.and_then(|it| it.landed);
            let Some((_, moment)) = landed.filter(|it| it.0 == source.row.id) else { continue };
            let written = Change::of_checkpoints(store, &[landing.id])?;
            let flips = Flips::of(store, target.row.id, &written)?;
            let since = changed_between(store, source.row.id, moment, now)?;
            for change in written.into_iter().filter(|it| flips.in_effect(it, Moment::END)) {
                // With no change since, there is nothing more to land.
                let states = since.get(&change.path).unwrap_or(&(State::Absent, State::Absent));
                versions.insert(change.path, *states);
            }
        }
        Ok(versions)
    }
}

fn changed_between(store: &Store, lane: LaneId, from: Moment, to: Moment) -> Result<Paths> {
    let changes = Change::between(store, lane, from, to)?;
    let net = Change::net(changes.iter().filter(|change| !change.owner.is_rebuilt())).into_iter();
    Ok(net.map(|(path, (before, after))| (path, (before.as_source(), after.as_source()))).collect())
}
