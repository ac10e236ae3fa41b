//! Makes a lane: a worktree on its own branch, or for a plain folder, a copy. It is whole or it is not there.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use turnback_protocol::{LaneEventKind, Launch, NewLane, NewLaneParams, Process};

use super::checks::require_git_at_rest;
use super::discard::discard;
use super::files::{Files, files_at, present};
use super::ignored_data::{redirect_settings, turn_back};
use super::supplies::{Donor, stamped, supply};
use super::survey::find_lane;
use super::{reading_ahead, upkeep};
use crate::error::{Context, Error, Result};
use crate::project::{Place, Project, Worker, configuration, own_threads};
use crate::record::fresh_target;
use crate::store::{Moment, Store};
use crate::timeline::{CheckpointKind, LaneDetails, LaneRecord, Target};
use crate::words::list;
use crate::workspace::{
    Commits, Copied, Depth, Git, LanePath, LaneRow, Skip, Source, Sparse, fill, note_clean_copies,
    resolve,
};
use crate::{process, progress};

pub struct Made {
    pub lane: LaneRecord,
    pub setup: Option<Launch>,
    pub notes: Vec<String>,
}

/// What a new lane's files are.
pub struct Start {
    source: LaneRecord,
    /// With none, the commit is checked out.
    moment: Option<Moment>,
    /// That moment is of a snapshot that has just been taken.
    is_present: bool,
    commit: Option<String>,
    /// For the default name.
    suffix: String,
}

impl Start {
    pub fn at(store: &Store, target: &Target, before: bool) -> Result<Self> {
        let (source, point) = (LaneRecord::get(store, target.lane())?, target.point(before));
        let commit = target.checkpoint.as_ref().filter(|it| it.kind == CheckpointKind::Commit);
        if !before && let Some(sha) = commit.and_then(|commit| commit.native_id.clone()) {
            return Ok(Self::commit(source, sha));
        }
        if !point.has_snapshot {
            return Err(target.no_snapshot(
                "Make the lane from the present or from a commit, with `turnback lane new`.",
            ));
        }
        Self::snapshot(store, source, point.moment, format!("run-{}", target.contents.run.number))
    }

    fn commit(source: LaneRecord, sha: String) -> Self {
        let suffix = format!("{sha:.7}");
        Self { source, moment: None, is_present: false, suffix, commit: Some(sha) }
    }

    pub(super) fn snapshot(
        store: &Store,
        source: LaneRecord,
        moment: Moment,
        suffix: String,
    ) -> Result<Self> {
        let commit = LaneRow::commit_at(store, source.row.id, moment)?;
        Ok(Self { source, moment: Some(moment), is_present: false, commit, suffix })
    }
}

pub fn new_lane(place: &Place, params: &NewLaneParams) -> Result<Made> {
    let Place { project, root } = place;
    let _lock = project.flow_lock.lock();
    let source = find_lane(place, params.source.as_deref())?;
    let start = match (&params.checkpoint, &params.commit) {
        (Some(name), _) => project.run(|worker| {
            let target = fresh_target(worker, |store| {
                Target::find(store, Some(source.row.id), params.session.as_deref(), name)
            })?;
            Start::at(worker.store(), &target, params.before)
        })?,
        (None, Some(revision)) => {
            let sha = Git::at(folder_of(&source, root)).commit(revision)?;
            Start::commit(source, sha)
        }
        (None, None) => {
            require_git_at_rest(&source)?;
            let moment = present(project, &source)?;
            let is_present = !source.is_deleted();
            let start = |store: &Store| Start::snapshot(store, source, moment, "fork".into());
            Start { is_present, ..project.read_stored(start)? }
        }
    };
    make(project, &start, &params.lane, None, |_, made| Ok(made))
}

/// `then` may use the new lane, which is removed again if that fails. A `scratch` lane has no
/// branch, and goes when that process does.
pub fn make<T>(
    project: &Arc<Project>,
    start: &Start,
    wanted: &NewLane,
    scratch: Option<Process>,
    then: impl FnOnce(&mut Worker, Made) -> Result<T>,
) -> Result<T> {
    let _lock = project.flow_lock.lock();
    upkeep::clear_abandoned(project)?;
    let main = &project.root;
    let is_git = Commits::open(main).is_some() || main.join("HEAD").exists();
    if is_git && start.commit.is_none() {
        return Err(Error::bad_input(
            "The repository had no commit at that point",
            "A lane needs one to stand on. Commit first.",
        ));
    }
    let git = Git::at(folder_of(&start.source, main));
    let base = wanted.base.as_deref().map(|base| git.commit(base)).transpose()?;
    let name =
        project.read_stored(|store| choose_name(store, main, start, wanted.name.as_deref()))?;
    let root = project.read_stored(|store| choose_folder(store, main, &name))?;
    let branch = (is_git && scratch.is_none()).then(|| name.clone());
    let LaneDetails { colour, issue, .. } = start.source.details.clone();
    let (source, lives_with) = (Some(start.source.row.id), scratch.or(process::this()));
    let details = LaneDetails {
        name,
        colour,
        issue,
        source,
        forked: true,
        forked_at: start.moment,
        branch,
        made_at: start.commit.iter().chain(&base).cloned().collect(),
        lives_with,
        is_scratch: scratch.is_some(),
        ..LaneDetails::default()
    };
    // From here on, a crash leaves a record from which the next command cleans up.
    let lane = project.run(|worker| {
        let store = worker.store();
        let lane =
            LaneRecord { row: LaneRow::get(store, LaneRow::find_or_add(store, &root)?)?, details };
        lane.save(store).map(|()| lane)
    })?;

    let made = build(project, start, &lane, base).and_then(|files| {
        let Supplied { paths, too_new } = add_supplies(project, start, files.as_ref(), &root)?;
        let notes = notes(&start.source, &files.unwrap_or_default(), &paths, too_new);
        let supplied = paths.into_iter().map(|path| stamped(path, &root)).collect();
        let base = upkeep::base(project, &lane)?;
        progress::stage("Taking the lane's first snapshot")?;
        let depth = reading_ahead::read_ahead(project, &lane.row)?;
        progress::point_of_no_return()?;
        project.run(|worker| {
            let now = worker.snapshot(lane.row.id, depth)?;
            let mut lane = LaneRecord::get(worker.store(), lane.row.id)?;
            (lane.details.lives_with, lane.details.base) = (scratch, base);
            lane.details.supplied = supplied;
            lane.save(worker.store())?;
            lane.add_event(worker.store(), now, LaneEventKind::Created, None)?;
            let setup = setup(worker, main, &start.source, &root);
            then(worker, Made { lane, setup, notes })
        })
    });
    if made.is_err() {
        discard(project, &lane)?;
    }
    made
}

/// Returns the files of the snapshot that it was filled from, if it was.
fn build(
    project: &Arc<Project>,
    start: &Start,
    lane: &LaneRecord,
    base: Option<String>,
) -> Result<Option<Files>> {
    progress::stage("Making the lane's folder")?;
    let (main, root) = (&project.root, &lane.row.root);

    let permissions =
        fs::metadata(main).could_not(|| format!("read {}", main.display()))?.permissions();
    fs::create_dir_all(root)
        .and_then(|()| fs::set_permissions(root, permissions))
        .could_not(|| format!("create {}", root.display()))?;
    let (git, source) = (Git::for_checkout(root).cancellable(), &start.source);
    // Git gives a new worktree the settings of the one that it is run in.
    let beside = Git::at(folder_of(source, main));
    match (&start.commit, &lane.details.branch) {
        (Some(commit), Some(branch)) => {
            beside.run("worktree add --no-checkout -b", &[branch, root, commit])?;
        }
        (Some(commit), None) => {
            beside.run("worktree add --no-checkout --detach", &[root, commit])?;
        }
        (None, _) => project.home.link_copy(root, main)?,
    }
    let sparse = Sparse::of(&source.row.root).or(source.details.sparse.clone());
    sparse.iter().try_for_each(|sparse| sparse.apply_to(root))?;
    let Some(moment) = start.moment else {
        git.run("reset --quiet --hard", &[&base.as_deref().unwrap_or("HEAD")])?;
        return Ok(None);
    };
    let threads = own_threads()?;
    let read_tree =
        || start.commit.iter().try_for_each(|_| git.run("read-tree HEAD", &[]).map(drop));
    let (files, original) = in_parallel(&threads, read_tree, || {
        let files = || project.read_stored(|store| files_at(store, source.row.id, moment));
        let original = || project.read_stored(|store| Source::load(store, &source.row));
        let (files, original) = rayon::join(files, original);
        Ok((files?, original?))
    })?;
    if start.commit.is_some() && Sparse::of(root).is_some() {
        leave_out_the_rest(root, &files)?;
    }
    let read = |content| project.read_stored(|store| store.get(content));
    let copies = fill(root, &files, &original, read, &threads)?;
    let tell_git =
        || start.commit.iter().try_for_each(|_| complete_index(root, source, &files, &copies));
    in_parallel(&threads, tell_git, || reading_ahead::note_copies(project, &lane.row, &copies))?;
    if let Some(base) = base {
        git.run("reset --keep", &[&base]).or_else(|error| progress::check().and(Err(error.with_hint("Uncommitted changes overlap with what differs in that base. Keep the checkpoint's own commit."))))?;
    }
    Ok(Some(files))
}

#[derive(Default)]
struct Supplied {
    paths: Vec<LanePath>,
    /// Files that have changed since the lane's point, and whose earlier content is not stored.
    too_new: Vec<LanePath>,
}

/// From the source, or from the main folder if that has gone. A configured command does it instead.
fn add_supplies(
    project: &Arc<Project>,
    start: &Start,
    files: Option<&Files>,
    lane: &Path,
) -> Result<Supplied> {
    files.iter().try_for_each(|files| redirect_settings(files, &start.source.row.root, lane))?;
    let config = configuration(&project.home);
    let has_setup = config.project(&project.root).is_some_and(|it| it.lane_setup.is_some());
    let root = folder_of(&start.source, &project.root);
    let row = project.read_stored(|store| LaneRow::find(store, root))?;
    let Some(row) = row.filter(|_| !has_setup) else { return Ok(Supplied::default()) };
    let newest;
    let present_files = match files.filter(|_| start.is_present) {
        Some(files) => files,
        None => {
            let depth = match row.since {
                Some(_) => Depth::Watched,
                None => reading_ahead::read_ahead(project, &row)?,
            };
            let now = project.run(|worker| worker.snapshot(row.id, depth))?;
            newest = project.read_stored(|store| files_at(store, row.id, now))?;
            &newest
        }
    };
    let mut paths =
        supply(project, Donor { root, files: present_files }, files, lane, &own_threads()?)?;
    let Some((moment, files)) = start.moment.filter(|_| !start.is_present).zip(files) else {
        return Ok(Supplied { paths, too_new: Vec::new() });
    };
    let source = &start.source.row;
    let too_new = turn_back(project, (source.id, &source.root), [moment; 2], lane)?;
    // What has been deleted since is back too.
    let is_back = |path: &LanePath| !paths.contains(path) && path.on_disk(lane).exists();
    let back = Vec::from_iter(skipped(files, |it| it == Skip::Ignored).into_iter().filter(is_back));
    paths.extend(back);
    Ok(Supplied { paths, too_new })
}

/// `own` stays on this thread, which is the one that hears of a cancellation.
fn in_parallel<T: Send>(
    threads: &rayon::ThreadPool,
    own: impl FnOnce() -> Result<()>,
    other: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let mut result = None;
    threads.in_place_scope(|scope| {
        scope.spawn(|_| result = Some(other()));
        own()
    })?;
    result.expect("the scope waits for it")
}

/// Tells git's index of the files that have been written.
fn complete_index(
    root: &Path,
    source: &LaneRecord,
    files: &Files,
    copies: &[Copied],
) -> Result<()> {
    let git = Git::for_checkout(root).cancellable();
    // What is too large to capture is at least there as it was committed, if it was.
    for path in skipped(files, |skip| !skip.is_by_rule()) {
        let _ = git.run("checkout-index --", &[&&*path.as_path()]);
    }
    if !note_clean_copies(root, &source.row.root, copies) {
        git.run("update-index -q --refresh", &[])?;
    }
    Ok(())
}

/// Tells git that the files outside a sparse checkout are not deleted. The folder is still empty,
/// so git removes nothing.
fn leave_out_the_rest(root: &Path, files: &Files) -> Result<()> {
    const PATHS_PER_COMMAND: usize = 100;
    let git = Git::at(root);
    git.run("sparse-checkout reapply", &[])?;
    let left_out = Sparse::left_out(root)?;
    let there = left_out.iter().filter(|path| files.contains_key(path));
    let there: Vec<_> = there.map(|path| path.as_path().into_owned()).collect();
    for paths in there.chunks(PATHS_PER_COMMAND) {
        git.output("update-index --no-skip-worktree --", paths)?;
    }
    Ok(())
}

fn skipped(files: &Files, is_wanted: impl Fn(Skip) -> bool) -> Vec<LanePath> {
    let skipped = files.iter().filter(|(_, state)| state.skip().is_some_and(&is_wanted));
    skipped.map(|(path, _)| path.clone()).collect()
}

/// What the lane has been given, and what it lacks.
fn notes(
    source: &LaneRecord,
    files: &Files,
    supplied: &[LanePath],
    too_new: Vec<LanePath>,
) -> Vec<String> {
    let mut ignored = skipped(files, |skip| matches!(skip, Skip::Ignored | Skip::Cache));
    ignored.retain(|path| !supplied.contains(path) && !path.is_disposable());
    let nested = skipped(files, |it| it == Skip::Git).iter().filter_map(LanePath::parent).collect();
    let groups = [
        ("The lane has its own copies of these, although git ignores them", supplied.into()),
        ("Not as they were at that point, since no copy from then is stored", too_new),
        ("Not copied, so build or fetch them there if you need them", ignored),
        ("Not captured, so missing or as committed", skipped(files, |skip| !skip.is_by_rule())),
        ("Submodules and nested repositories have their files but no history", nested),
    ];
    let groups = groups.iter().filter(|(_, paths)| !paths.is_empty());
    let mut notes = Vec::from_iter(groups.map(|(what, paths)| format!("{what}: {}.", list(paths))));
    if source.is_deleted() && source.details.vanished && !files.is_empty() {
        notes.push(format!(
            "{} was removed outside Turnback, so this is its last snapshot. It lacks what was edited by hand after the last call or checkpoint.",
            source.details.name
        ));
    }
    notes
}

fn choose_name(store: &Store, main: &Path, start: &Start, wanted: Option<&str>) -> Result<String> {
    let lanes = LaneRecord::all(store)?;
    let is_taken = |name: &str| {
        lanes.iter().any(|lane| lane.details.name == name && !lane.is_deleted())
            || (start.commit.is_some() && Git::at(main).has_branch(name))
    };
    let Some(name) = wanted else {
        let stem = branch_name(&format!("{}-{}", start.source.details.name, start.suffix));
        return first_free(&stem, |name| Ok(is_taken(name)));
    };
    if name.starts_with('-')
        || name == "HEAD"
        || gix::validate::reference::name(format!("refs/heads/{name}").as_str().into()).is_err()
    {
        let hint = format!("Try {:?}.", branch_name(name));
        return Err(Error::bad_input(format!("{name:?} is not a valid name for a branch"), hint));
    }
    if is_taken(name) {
        let message = format!("A lane or branch named {name} exists");
        return Err(Error::bad_input(message, "Choose another name."));
    }
    Ok(name.into())
}

fn branch_name(text: &str) -> String {
    let words = text.split(|character: char| !character.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "lane".into() } else { words.join("-") }
}

/// Beside the project, where no tool that walks the project trips over it.
fn choose_folder(store: &Store, project: &Path, name: &str) -> Result<PathBuf> {
    let mut lanes = project.as_os_str().to_owned();
    lanes.push("-lanes");
    let lanes = resolve(Path::new(&lanes));
    let name = first_free(&name.replace('/', "-"), |name| {
        let root = lanes.join(name);
        Ok(root.symlink_metadata().is_ok() || LaneRow::find(store, &root)?.is_some())
    })?;
    Ok(lanes.join(name))
}

/// `stem`, or else `stem-2`, `stem-3` and so on.
fn first_free(stem: &str, is_taken: impl Fn(&str) -> Result<bool>) -> Result<String> {
    let (mut name, mut number) = (stem.to_owned(), 2);
    while is_taken(&name)? {
        (name, number) = (format!("{stem}-{number}"), number + 1);
    }
    Ok(name)
}

fn folder_of<'a>(lane: &'a LaneRecord, if_deleted: &'a Path) -> &'a Path {
    if lane.is_deleted() || !lane.row.root.exists() { if_deleted } else { &lane.row.root }
}

fn setup(worker: &Worker, project: &Path, source: &LaneRecord, root: &Path) -> Option<Launch> {
    let command = worker.config().project(project)?.lane_setup.clone()?;
    let source = folder_of(source, project);
    Some(Launch {
        title: "Setting the lane up".into(),
        argv: vec![process::shell(), "-c".into(), command],
        cwd: root.to_string_lossy().into(),
        env: BTreeMap::from([("TURNBACK_SOURCE".into(), source.to_string_lossy().into())]),
        in_editor: None,
    })
}
