//! Leaves no trace of what has been removed in any file, and gives its space back.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::garbage::Garbage;
use super::sweep::sweep;
use crate::error::{Error, ErrorCode, Result};
use crate::progress;
use crate::project::{Project, Worker};
use crate::record::unknown::forget_hook_inputs;
use crate::store::{Removal, Rewrite, Store};

/// So few rows are copied in the writer's own turn.
const LAST_ROWS: usize = 50;

/// Recording may go on so fast that there are never so few.
const MAX_ROUNDS: usize = 10;

/// How long the store may stay open in another program, or be read for one request.
const PATIENCE: Duration = Duration::from_secs(20);
const PAUSE: Duration = Duration::from_millis(100);

/// For a `forget` whose rows have gone, also one that was cut short.
pub fn finish_forgetting(project: &Arc<Project>) -> Result<()> {
    forget_hook_inputs(&project.home);
    // Their events must go before anyone draws them.
    project.update_history(|| true)?;
    sweep(project, Garbage::unused)?;
    purge(project)
}

pub fn purge(project: &Arc<Project>) -> Result<()> {
    let is_owed = Rewrite::is_owed(&project.store);
    if is_owed {
        // What an unfinished rewrite has left may take the room that the next one needs.
        Rewrite::owe(&project.store)?;
    }
    progress::stage("Tidying the search index")?;
    project.update_history(|| true)?;
    project.companion.purge(if is_owed { Removal::Forgotten } else { Removal::ForSpace })?;
    if !project.read_stored(Store::has_room_for_copy)? {
        shrink(project)?;
        if !is_owed {
            return Ok(());
        }
        let message = format!("There is no room to write {} anew", project.store.display());
        return Err(Error::failed(message)
            .with_hint("Free as much on its disk as it takes, and run `turnback gc`."));
    }
    progress::stage("Writing the store anew")?;
    let mut rewrite = project.run(|worker| Rewrite::begin(worker.store()))?;
    if let Err(error) = replace_file(project, &mut rewrite) {
        let _ = project.run(|worker| rewrite.give_up(worker.store()));
        Rewrite::owe(&project.store)?;
        if error.code == ErrorCode::Cancelled && !is_owed {
            Rewrite::waive(&project.store)?;
        }
        return Err(error);
    }
    rewrite.remove_old_file()
}

/// Gives the free pages back where they are, which needs no room.
fn shrink(project: &Arc<Project>) -> Result<()> {
    while let (true, log) = project.run(|it| Ok((it.store().shrink()?, it.store().log_mover())))? {
        log.wait();
    }
    Ok(())
}

fn replace_file(project: &Arc<Project>, rewrite: &mut Rewrite) -> Result<()> {
    // As a read, so that damage which it finds has the store salvaged.
    project.read_stored(|_| rewrite.copy_all())?;
    crate::testing::gate("rewrite");
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        progress::check()?;
        catch_up(project, rewrite)?;
        // Reads are waited for here, and not in the writer's turn.
        drop(project.readers.hold_off(PAUSE));
        let take_over = |worker: &mut Worker| match project.readers.hold_off(Duration::ZERO) {
            Some(_no_reader) => rewrite.take_over(worker.store_mut(), project.duties.prepare),
            None => Ok(false),
        };
        if project.borrow_worker(take_over)? {
            return Ok(());
        }
        std::thread::sleep(PAUSE);
    }
    let message = format!("Could not replace {}: it is being read", project.store.display());
    Err(Error::failed(message)
        .with_hint("Close any program that has it open, and run `turnback gc`."))
}

/// Leaves little for the writer to copy, and little in its log.
fn catch_up(project: &Arc<Project>, rewrite: &mut Rewrite) -> Result<()> {
    for _ in 0..MAX_ROUNDS {
        let (written, log) = project.run(|worker| {
            worker.store().start_moving_log();
            let written = worker.unannounced(|worker| rewrite.take_written(worker.store()))?;
            Ok((written, worker.store().log_mover()))
        })?;
        let rows = written.count();
        log.wait();
        rewrite.copy_again(written)?;
        if rows <= LAST_ROWS {
            break;
        }
    }
    Ok(())
}
