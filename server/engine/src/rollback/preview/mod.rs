//! Snapshots the present and plans a request. Nothing in the lane is written.

mod asker;
mod beyond_snapshots;
mod caches;
mod choices;
pub(super) mod conflicts;
mod files_only;
mod goal;
pub(super) mod hunks;
mod memory;
mod remarks;
pub(super) mod transitions;
mod venue;
mod whose;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use turnback_protocol::{Form, Gap, GoBack, Scope, Verdict};

use self::choices::{choices, choose_within_files};
use self::goal::{Aim, Goal, calls_undone, new_head};
pub use self::whose::others_affected;
use super::git::{self, GitPlan, Uncommitted};
use crate::error::{Error, Result};
use crate::lanes::undo::Reversal;
use crate::plan::{Disk, PathPlan, Step, Steps};
use crate::project::{Place, Worker};
use crate::protect;
use crate::record::Circumstances;
use crate::store::{Moment, ObjectId, Store};
use crate::timeline::{Checkpoint, CheckpointId, Position, Target, Timeline};
use crate::workspace::{Depth, GitWrite, LaneId, LaneRow, Skip, State, resolve, unspell};

/// A plan, with all that a person needs to judge it.
pub struct Prepared {
    /// Changes when the plan does.
    pub id: String,
    pub timeline: Timeline,
    pub lane: LaneRow,
    /// The moment of the snapshot that it starts from.
    pub now: Moment,
    pub title: String,
    pub paths: Vec<PathPlan>,
    pub git: GitPlan,
    pub gaps: Vec<Gap>,
    pub notes: Vec<String>,
    pub unsaved: BTreeSet<PathBuf>,
    /// Where the head moves to, if it does.
    pub head: Option<Option<Position>>,
    /// The operation that it reverses.
    pub redoes: Option<CheckpointId>,
    /// For a rollback of all files: the moment that it goes back to.
    pub back_to: Option<Moment>,
    /// It is to `last`, which moves on only once that is recorded, even if nothing is written.
    pub passes_last_run: bool,
    /// The lane that it lands, and the moment of that lane's snapshot.
    pub landed: Option<(LaneId, Moment)>,
    /// The commit that it makes.
    pub reversal: Option<Reversal>,
    /// The copies that it lacks, and that may still be made.
    pub(super) missing: BTreeSet<ObjectId>,
}

impl Prepared {
    /// Plans from the lane's snapshot at `now`. The rest is for the caller to fill in.
    fn new(
        worker: &mut Worker,
        lane: LaneId,
        timeline: Timeline,
        now: Moment,
        request: &GoBack,
        plan: impl FnOnce(&mut Disk) -> Result<(Vec<PathPlan>, GitPlan)>,
    ) -> Result<Self> {
        let project = worker.project.clone();
        let (lane, store) = worker.lane_and_store(lane)?;
        let mut disk = Disk::new(lane, store);
        let ((mut paths, mut git), mut missing) = (plan(&mut disk)?, disk.missing.take());
        choose_within_files(store, lane, &mut paths, request)?;
        missing.retain(|copy| project.uncopied.lock().get(*copy).is_some());
        let at_stake = paths.iter().filter(|plan| is_at_stake(plan));
        let at_stake: BTreeSet<_> = at_stake.map(|plan| plan.path.on_disk(lane.root())).collect();
        Ok(Self {
            id: String::new(),
            timeline,
            lane: LaneRow::get(store, lane.id)?,
            now,
            title: String::new(),
            paths,
            gaps: std::mem::take(&mut git.gaps),
            git,
            missing,
            notes: Vec::new(),
            unsaved: project.editors.unsaved(|file| at_stake.contains(file)),
            head: None,
            redoes: None,
            back_to: None,
            passes_last_run: false,
            landed: None,
            reversal: None,
        })
    }

    pub fn listed(&self) -> impl Iterator<Item = &PathPlan> {
        self.paths.iter().filter(|plan| plan.is_listed())
    }

    pub fn writes(&self) -> impl Iterator<Item = &PathPlan> {
        self.listed().filter(|plan| plan.verdict.writes())
    }

    pub fn is_effective(&self) -> bool {
        self.head.is_some()
            || self.passes_last_run
            || self.reversal.is_some()
            || self.writes().next().is_some()
            || !self.git.writes.is_empty()
    }

    pub fn is_partial(&self) -> bool {
        !self.gaps.is_empty()
            || self.git.is_partial()
            || self.paths.iter().any(PathPlan::is_partial)
    }
}

pub fn preview(place: &Place, request: &GoBack) -> Result<Prepared> {
    match transitions::find(place, request)? {
        Some((found, reversal)) => transitions::preview(place, &found, reversal, request),
        None => with_plan(place, request, None, |_, plan| Ok(plan)),
    }
}

/// For the forms that need only the store. `then` runs once, in the job that has made the plan.
///
/// What takes long is done between the jobs, and the plan is made again: asking git, copying files,
/// and for the plan with the `confirmed` id, getting its repositories ready.
pub(super) fn with_plan<T>(
    place: &Place,
    request: &GoBack,
    mut confirmed: Option<&str>,
    then: impl Fn(&mut Worker, Prepared) -> Result<T>,
) -> Result<T> {
    /// A file that a program keeps writing is never copied as a snapshot saw it.
    const MAX_ROUNDS_OF_COPIES: usize = 3;
    let (project, mut uncommitted, mut rounds) = (&place.project, Uncommitted::default(), 0);
    loop {
        let result = project.run_recorded(|worker| {
            let mut plan = plan_in_job(worker, &place.root, request, &uncommitted)?;
            plan.missing.retain(|_| rounds < MAX_ROUNDS_OF_COPIES);
            let is_git_ready = plan.git.writes.is_empty() || confirmed != Some(&plan.id);
            let is_ready = uncommitted.is_known() && plan.missing.is_empty() && is_git_ready;
            if is_ready { then(worker, plan).map(Ok) } else { Ok(Err(plan)) }
        })?;
        let plan = match result {
            Ok(result) => return Ok(result),
            Err(plan) => plan,
        };
        uncommitted.ask_git();
        if !plan.missing.is_empty() {
            rounds += 1;
            protect::copy_now(project, &Vec::from_iter(plan.missing))?;
        } else if confirmed.take_if(|id| *id == plan.id).is_some() {
            protect::update_mirrors(project);
            GitWrite::prepare(&plan.git.writes, &plan.lane.root, &project.mirrors())?;
        }
    }
}

fn plan_in_job(
    worker: &mut Worker,
    root: &Path,
    request: &GoBack,
    uncommitted: &Uncommitted,
) -> Result<Prepared> {
    if matches!(request.form, Form::Hunks | Form::Restore) {
        return files_only::plan(worker, root, request);
    }
    let here = LaneRow::find(worker.store(), root)?.map(|lane| lane.id);
    let aim = Aim::of(worker, here, request)?;
    whose::require_others_at_rest(worker, &aim)?;
    let calls = calls_undone(worker.store(), &aim)?;
    let venue = venue::choose(worker, &aim, &calls, here)?;
    let (lane, has_files) = (venue.lane, request.scope != Scope::ChatOnly);
    let select =
        |store: &Store| if has_files { goal::steps(store, lane, &aim) } else { Ok(Steps::new()) };
    let (now, mut steps) = snapshot_planned(worker, lane, request.form, select)?;

    // The snapshots may have added to what the calls in the background have done.
    let calls = calls_undone(worker.store(), &aim)?;
    beyond_snapshots::drop_move_of_project(worker.lane(lane)?, &mut steps);
    beyond_snapshots::keep_only_copies(worker.store(), &mut steps, &calls)?;
    beyond_snapshots::free_commands_outside(worker.store(), &mut steps)?;
    let choices = choices(worker.lane(lane)?, &steps, request)?;
    let scope = git::Scope {
        calls: calls.iter().filter(|call| call.lane == lane && has_files).collect(),
        choices: &choices,
        has_holds: request.form != Form::Exact && !matches!(aim.goal, Goal::Redo(_)),
        uncommitted,
        folder: resolve(&unspell(&request.folder)),
    };
    let mut plan = Prepared::new(worker, lane, venue.timeline, now, request, |disk| {
        git::plan(disk, &scope, steps.clone())
    })?;
    let cures = caches::name_cures(&plan.lane.root, &mut plan.paths);
    let store = worker.store();
    if has_files {
        if request.form != Form::Exact {
            plan.gaps.extend(Checkpoint::labelled_gaps(store, &calls)?);
        }
        plan.gaps.extend(remarks::failed_edits(store, &plan.paths)?);
        plan.gaps.extend(remarks::lost_changes(store, &aim)?);
        plan.gaps.extend(beyond_snapshots::gaps(
            worker,
            &plan.lane.root,
            &calls,
            &choices,
            &steps,
        )?);
    }

    plan.title = remarks::title(&aim);
    if let Goal::Point(point) = &aim.goal
        && has_files
        && request.paths.is_empty()
        && request.hunks.is_empty()
    {
        plan.back_to = Some(point.moment);
        let is_last = request.before && request.checkpoint.as_deref() == Some(Target::LAST);
        plan.passes_last_run = is_last && !plan.is_partial();
    }
    plan.notes = whose::notes(store, lane, &aim)?;
    whose::warn_of_own_work(store, &aim, &mut plan)?;
    plan.notes.extend(venue.notes);
    plan.notes.extend(remarks::notes(store, &plan, &aim, &calls, &steps)?);
    plan.notes.extend(cures);
    plan.notes.extend(beyond_snapshots::notes(worker, &calls));
    if request.scope != Scope::FilesOnly
        && request.paths.is_empty()
        && request.hunks.is_empty()
        && !venue.is_copy
    {
        plan.head = new_head(store, &aim)?;
    }
    if aim.asker.is_some() && plan.head.take().is_some() {
        plan.notes.push(asker::CONVERSATION_STAYS.into());
    }
    if let Some(head) = plan.head {
        plan.notes.extend(memory::note(worker, &plan.timeline.session, head)?);
    }
    let (lane, store) = worker.lane_and_store(lane)?;
    plan.notes.extend(remarks::shared_databases(&Disk::new(lane, store), &plan, &aim));
    plan.redoes = if let Goal::Redo(operation) = &aim.goal { Some(operation.id) } else { None };
    Ok(Prepared { id: digest(&plan), ..plan })
}

/// Snapshots the lane, and then the paths of the steps that `select` gives.
/// Returns the last snapshot's moment, and the steps as of then.
fn snapshot_planned(
    worker: &mut Worker,
    lane: LaneId,
    form: Form,
    select: impl Fn(&Store) -> Result<Steps>,
) -> Result<(Moment, Steps)> {
    if let Some(folder) = worker.lane(lane)?.moved_to() {
        return Err(Error::not_found(
            format!("The project has been moved to {}", folder.display()),
            "Go back from there, or move it back first. Its history follows it.",
        ));
    }
    worker.snapshot(lane, if form == Form::Exact { Depth::Full } else { Depth::Watched })?;
    let (mut steps, revision) = (select(worker.store())?, worker.store().revision());
    // The watcher is not trusted with the paths that may be written, and some may be ignored by now.
    let planned = steps.iter().filter(|(_, steps)| steps.needs_capture());
    let mut planned: BTreeSet<_> = planned.map(|(path, _)| path.clone()).collect();
    // A mere preview must not store a forgotten file again.
    let present = worker.lane(lane)?;
    // A protected file is looked at too, but not captured.
    let is_protected =
        |step: &Step| step.to.is_protected() || step.from.is_some_and(State::is_protected);
    for (path, _) in steps.iter().filter(|(_, own)| own.steps.iter().any(is_protected)) {
        present.follow(path.clone());
    }
    planned.retain(|path| present.state(path) != State::Skipped(Skip::Forgotten));
    let now = worker.snapshot_with(lane, Depth::Watched, planned, &Circumstances::default())?;
    worker.keep_so_far()?;
    if worker.store().revision() != revision {
        steps = select(worker.store())?;
    }
    Ok((now, steps))
}

/// Whether it is written, or would be but for an obstacle.
fn is_at_stake(plan: &PathPlan) -> bool {
    plan.is_listed() && !matches!(plan.verdict, Verdict::Keep | Verdict::Stay)
}

/// A kept file may go on changing, as a log does, without making the preview stale.
fn digest(prepared: &Prepared) -> String {
    let Prepared { title, lane, head, paths, git, .. } = prepared;
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{title} {:?} {head:?} {:?}", lane.id, git.writes).as_bytes());
    for PathPlan { path, verdict, now, wanted, .. } in paths.iter().filter(|it| is_at_stake(it)) {
        let is_in_flux = *verdict == Verdict::Conflict && now.is_protected();
        hasher.update(
            format!("{:?}", (path, verdict, (!is_in_flux).then_some(now), wanted)).as_bytes(),
        );
    }
    hasher.finalize().to_hex()[..16].to_owned()
}
