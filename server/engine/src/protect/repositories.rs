//! Brings the mirrors of the repositories that have changed up to date.

use std::io::ErrorKind;
use std::time::Instant;

use super::copy::room_for_copies;
use crate::project::Project;
use crate::workspace::Effort;

/// What is not done by `until` is left for the next time.
pub fn update(project: &Project, until: Option<Instant>) {
    let lock = &project.mirror_lock;
    let Some(_alone) = until.map_or_else(|| Some(lock.lock()), |until| lock.try_lock_until(until))
    else {
        return;
    };
    let (due, may_remove, budget) = {
        let mut list = project.uncopied.lock();
        (
            std::mem::take(&mut list.repositories),
            !list.is_command_running,
            list.rules.max_protected_bytes,
        )
    };
    for (folder, (original, is_wanted)) in due {
        if !is_wanted {
            project.mirrors().remove(&original);
            continue;
        }
        let effort = Effort { room: room_for_copies(project, 0).min(budget), until, may_remove };
        match project.mirrors().update(&original, effort).map_err(|error| (error.kind(), error)) {
            Err((ErrorKind::TimedOut, _)) => {
                project.uncopied.lock().repositories.entry(folder).or_insert((original, true));
            }
            // `status` names one that does not fit. One that has gone is the next snapshot's news.
            Ok(()) | Err((ErrorKind::StorageFull | ErrorKind::NotFound, _)) => {}
            Err((_, error)) => project
                .problems
                .report_once(format!("Could not copy {}: {error}", folder.display())),
        }
    }
}
