//! Copies what git cannot bring back: ignored data, large files, and the repository itself.
//!
//! A snapshot only notes such a file's stat. It is copied beside the queue: behind the agent where
//! there is time, before a command that may overwrite it, and out of an open handle once it is deleted.

mod copy;
mod repositories;
mod unread;

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use turnback_platform::file;

pub use self::copy::spare_room;
use self::copy::{Copier, Need};
pub use self::unread::{AtStake, read_behind, read_the_rest};
use crate::error::{ErrorCode, Result};
use crate::project::uncopied::Waiting;
use crate::project::{Project, configuration};
use crate::store::ObjectId;
use crate::workspace::database::has_whole_pages;

/// How long a command waits for copies of what it does not name.
const PATIENCE: Duration = Duration::from_millis(400);

/// The same for databases, since a program writes to one in place.
const PATIENCE_FOR_DATABASES: Duration = Duration::from_secs(5);

/// How many files are held open at most. The rest of the daemon keeps its share of descriptors.
static MAX_HELD: LazyLock<usize> = LazyLock::new(|| {
    const KEPT_FREE: u64 = 1_000;
    file::allow_open_files(200_000).saturating_sub(KEPT_FREE) as usize
});

/// What a call may do to files. The paths are absolute, and stand for all in them too.
#[derive(Default)]
pub struct Stakes {
    pub overwritten: Vec<PathBuf>,
    pub removed: Vec<PathBuf>,
    /// It may write what it does not name.
    pub is_open_ended: bool,
    pub runs_git: bool,
    pub unread: Option<AtStake>,
}

/// Makes sure of what a call may destroy, as far as that can be done by `deadline`.
pub fn before_call(project: &Arc<Project>, stakes: &Stakes, deadline: Instant) -> Result<()> {
    let began = Instant::now();
    if let Some(Err(error)) = stakes.unread.as_ref().map(|it| it.make_sure(project, deadline)) {
        // The repository and the ignored data are still to be made sure of.
        project.problems.report_once(error);
    }
    let is_git_at_stake = stakes.runs_git || !stakes.removed.is_empty();
    if is_git_at_stake || stakes.is_open_ended {
        repositories::update(
            project,
            Some(if is_git_at_stake { deadline } else { began + PATIENCE }),
        );
    }
    if project.uncopied.lock().all().next().is_none() {
        return Ok(());
    }
    let copier = |need, until: Instant| Copier { project, need, until: Some(until.min(deadline)) };
    copier(Need::BeforeCall, deadline).copy(named(project, &stakes.overwritten))?;

    let mut unheld = named(project, &stakes.removed);
    {
        let mut list = project.uncopied.lock();
        unheld.retain(|it| !list.hold(it.file.copy, *MAX_HELD));
        for copy in if stakes.is_open_ended { list.take_unheld() } else { Vec::new() } {
            list.hold(copy, *MAX_HELD);
        }
    }
    copier(Need::BeforeCall, deadline).copy(unheld)?;

    if stakes.is_open_ended {
        let is_database =
            |it: &Waiting| it.file.path.is_named_like_a_database() || has_whole_pages(it.file.stat);
        let queued: Vec<_> =
            project.uncopied.lock().queued().filter(|it| !it.is_gone).cloned().collect();
        let (databases, others) =
            queued.into_iter().partition(|it| is_database(it) && copy::is_database(it));
        copier(Need::Precaution, began + PATIENCE_FOR_DATABASES).copy(databases)?;
        copier(Need::Precaution, began + PATIENCE).copy(others)?;
    }
    Ok(())
}

/// The smallest first.
fn named(project: &Project, tops: &[PathBuf]) -> Vec<Waiting> {
    if tops.is_empty() {
        return Vec::new();
    }
    let tops: std::collections::HashSet<_> = tops.iter().map(PathBuf::as_path).collect();
    let is_named =
        |it: &&Waiting| !it.is_gone && it.file.on_disk.ancestors().any(|it| tops.contains(it));
    let mut named: Vec<_> = project.uncopied.lock().all().filter(is_named).cloned().collect();
    named.sort_by_key(|it| it.file.stat.size);
    named
}

/// For going back, which needs these whatever the budget.
pub fn copy_now(project: &Arc<Project>, copies: &[ObjectId]) -> Result<()> {
    let wanted: Vec<_> = {
        let list = project.uncopied.lock();
        copies.iter().filter_map(|copy| list.get(*copy).cloned()).collect()
    };
    Copier { project, need: Need::GoingBack, until: None }.copy(wanted)
}

/// So that what going back takes out of a repository can be had again.
pub fn update_mirrors(project: &Arc<Project>) {
    repositories::update(project, None);
}

/// Starts a thread for what is due, unless one is at it.
pub fn copy_behind(project: &Arc<Project>) {
    let mut list = project.uncopied.lock();
    if !project.has_active_run.load(Ordering::SeqCst) {
        list.let_go();
    }
    let now = Instant::now();
    let is_due = !list.repositories.is_empty() || list.queued().any(|it| it.not_before <= now);
    if !is_due || list.is_being_copied || crate::testing::counts_writes() {
        return;
    }
    list.is_being_copied = true;
    let project = Arc::clone(project);
    std::thread::spawn(move || {
        let copied = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| copy_all(&project)));
        let mut list = project.uncopied.lock();
        list.is_being_copied = false;
        if let Ok(Err(error)) = copied
            && error.code != ErrorCode::Unreachable
        {
            // Or each job would start the same failure again.
            Vec::from_iter(list.queued().map(|it| it.file.copy))
                .into_iter()
                .for_each(|it| list.put_off(it));
            project.problems.report_once(error);
        }
    });
}

fn copy_all(project: &Arc<Project>) -> Result<()> {
    /// Between these, what has been deleted meanwhile gets its turn.
    const FILES_AT_ONCE: usize = 512;
    loop {
        crate::testing::gate("copy");
        // An exclusion holds from the moment that it is saved. The next snapshot goes by it.
        let rules = configuration(&project.home).capture;
        if project.uncopied.lock().rules != rules {
            return Ok(());
        }
        repositories::update(project, None);
        let due: Vec<_> = {
            let (list, now) = (project.uncopied.lock(), Instant::now());
            list.queued().filter(|it| it.not_before <= now).take(FILES_AT_ONCE).cloned().collect()
        };
        if due.is_empty() {
            return Ok(());
        }
        Copier { project, need: Need::Behind, until: None }.copy(due)?;
    }
}

/// Before the daemon leaves, since its handles have the only copies.
pub fn copy_deleted(project: &Arc<Project>) {
    let gone: Vec<_> = project.uncopied.lock().queued().filter(|it| it.is_gone).cloned().collect();
    let copied = Copier { project, need: Need::Behind, until: None }.copy(gone);
    copied.unwrap_or_else(|error| project.problems.report_once(error));
}
