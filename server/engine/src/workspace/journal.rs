//! Writes many paths so that, whatever happens, either all are written or none.
//!
//! The journal is durable before the first write, and goes in the transaction that records the
//! result. One that is still there after a crash is reversed, since its caller never heard of success.
//! Only a commit that git has made for the writes lets them stand: it may have been pushed since.
//!
//! Recovery comes late, and the person may have been at the files. It takes back only what is still
//! the journal's own write, and nothing if they have finished the work by hand.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;

use rusqlite::params;
use serde::{Deserialize, Serialize};
use turnback_platform::disk;
use turnback_platform::stat::Stat;

use super::progress::{GROUP, Mark, Progress};
use super::write::{Write, Writer};
use super::{Git, Lane, LaneId, LanePath, LaneRow, State};
use crate::error::{Context, Error, Result};
use crate::store::{ObjectId, Packed, Store};

/// Lets its owner write in a folder, whatever mode the folder is to have in the end.
const OWNER_ACCESS: u32 = 0o700;

/// In bytes. A disk with less is full, and a file that shrinks by more helps.
const LITTLE_ROOM: u64 = 1 << 20;

/// Why nothing was written after all.
#[derive(Debug)]
pub enum WriteFailure {
    /// The path was no longer as planned.
    Changed,
    Io {
        path: LanePath,
        cause: io::Error,
    },
}

#[derive(Serialize, Deserialize)]
struct Journal {
    temporary: String,
    steps: Vec<Write>,
    commit: Option<String>,
}

impl Lane {
    /// `writes` are sorted by path. On success the caller's transaction must go on to record them.
    /// On failure they have been put back. `commit` is one that the caller then puts on HEAD.
    pub fn write(
        &mut self,
        store: &Store,
        writes: &[Write],
        commit: Option<String>,
    ) -> Result<Result<(), WriteFailure>> {
        // Nothing is overwritten unless the store is seen to give it back.
        for write in writes {
            if let Some(content) = write.from.content().filter(|&it| store.get(it).is_err()) {
                // This mends a damaged copy.
                if matches!(write.from, State::File { .. })
                    && let Ok(present) = std::fs::read(write.path.on_disk(self.root()))
                    && ObjectId::of(&present) == content
                {
                    store.put(&present)?;
                }
                store.get(content).map_err(|error| Error {
                    message: format!("Could not save the present {}: {error}", write.path),
                    ..error
                })?;
            }
        }
        std::fs::create_dir_all(self.root())
            .could_not(|| format!("create {}", self.root().display()))?;
        let temporary = format!(".turnback-{}", uuid::Uuid::new_v4().simple());
        let is_full = disk::space(self.root()).is_ok_and(|space| space.free < LITTLE_ROOM);
        let steps = steps(writes, |write| is_full && frees_room(self.root(), store, write));
        let mut journal = Journal { temporary, steps, commit };
        let progress = Progress::begin(store, self.root(), &journal.temporary, journal.steps.len())
            .could_not(|| format!("write beside {}", store.path().display()))?;
        let sql = "INSERT INTO journals (lane, journal) VALUES (?, ?)";
        store.execute(sql, params![self.id, Packed(&journal)])?;
        store.write_ahead()?;

        let mut writer = Writer::new(self.root(), store, &journal.temporary).noting(progress);
        let mut done = 0;
        // A file can be prepared only once its folder is there, and open.
        let stretches = journal.steps.split_inclusive(|step| step.to.is_folder());
        let written = stretches.flat_map(|stretch| stretch.chunks(GROUP)).try_for_each(|group| {
            writer.prepare(group);
            for step in group {
                match writer.step(&step.path, step.from, step.to) {
                    Ok(true) => done += 1,
                    Ok(false) => return Err(WriteFailure::Changed),
                    Err(cause) => return Err(WriteFailure::Io { path: step.path.clone(), cause }),
                }
            }
            Ok(())
        });
        let failure = |cause| WriteFailure::Io { path: LanePath::new(self.root()), cause };
        let written = written.and_then(|()| writer.sync().map_err(failure));
        remove_journal(store, self.id)?;
        if written.is_err() {
            journal.steps.drain(done..).take(GROUP).for_each(|step| writer.sweep(&step.path));
            reverse(self.root(), store, &journal, &vec![Mark::None; done])?;
            store.keep_so_far()?;
        }
        Ok(written)
    }

    /// Reverses the writes that a crash cut short. Returns what to tell the person about each.
    pub fn recover(store: &Store) -> Result<Vec<String>> {
        let journals =
            store.rows("SELECT lane, journal FROM journals", [], |row| row.try_into())?;
        let recover = |(lane, Packed(journal)): (LaneId, Packed<Journal>)| {
            let root = LaneRow::get(store, lane)?.root;
            remove_journal(store, lane)?;
            if let Some(commit) = &journal.commit
                && settle_commit(Git::in_job(&root), commit)
            {
                let root = root.display();
                return Ok(format!("An undo in {root} was cut short, but is done: {commit:.7}."));
            }
            let marks = Progress::read(store, &root, &journal.temporary)
                .unwrap_or_else(|| vec![Mark::None; journal.steps.len()]);
            if is_finished_by_hand(&root, store, &journal, &marks) {
                // With no step to take back, this only sweeps.
                let _ = reverse(&root, store, &journal, &[]);
                return Ok(format!(
                    "A rollback, landing or undo in {} was cut short. Its files have been put in order by hand since, and stay as they are. Run it again to finish it.",
                    root.display()
                ));
            }
            Ok(match reverse(&root, store, &journal, &marks) {
                Ok(()) => format!(
                    "A rollback, landing or undo in {} was cut short, and has been taken back.",
                    root.display()
                ),
                Err(error) => {
                    format!("{error}. Use `turnback rollback --exact` with the newest checkpoint.")
                }
            })
        };
        journals.into_iter().map(recover).collect()
    }
}

/// Whether HEAD has it. If not, its changes may have been staged, and are unstaged again.
fn settle_commit(git: Git, commit: &str) -> bool {
    let parent = format!("{commit}^");
    if git.commit("HEAD").ok() == git.commit(&parent).ok() {
        let _ = git.run("read-tree -i -m", &[&commit, &parent]);
    }
    git.leads_to(commit, "HEAD")
}

fn remove_journal(store: &Store, lane: LaneId) -> Result<()> {
    store.execute("DELETE FROM journals WHERE lane = ?", [lane]).map(drop)
}

/// Whether someone else has written the files that the steps had not come to, as `git restore .`
/// does. Git passes over those that were right already, so they look like the journal's own.
fn is_finished_by_hand(root: &Path, store: &Store, journal: &Journal, marks: &[Mark]) -> bool {
    let mut paths = BTreeMap::<_, Vec<_>>::new();
    for (index, step) in journal.steps.iter().enumerate() {
        paths.entry(&step.path).or_default().push((step, marks.get(index)));
    }
    // Git leaves new and ignored files behind, and they must not count against the person.
    let tracked = Git::in_job(root).paths("ls-files -z", &[]).unwrap_or_default();
    let tracked: HashSet<_> = tracked.into_iter().collect();
    let has_tracked = paths.keys().any(|path| tracked.contains(path));

    let writer = Writer::new(root, store, &journal.temporary);
    let mut is_anothers = false;
    for (path, steps) in paths {
        let Ok((found, stat)) = writer.examine(path) else { return false };
        if steps.iter().any(|(step, _)| step.from == found) {
            if has_tracked && !tracked.contains(path) {
                continue;
            }
            return false;
        }
        let Some(&(last, mark)) = steps.last() else { continue };
        is_anothers |= mark.is_none_or(|mark| found == last.to && !mark.fits(stat));
    }
    is_anothers
}

/// `marks` are those of the steps that were reached. A path that is not as its step left it has
/// been written since, and is spared.
fn reverse(root: &Path, store: &Store, journal: &Journal, marks: &[Mark]) -> Result<()> {
    let mut writer = Writer::new(root, store, &journal.temporary);
    let mut failure = Ok(());
    for (index, step) in journal.steps.iter().enumerate().rev() {
        writer.sweep(&step.path);
        let stat = || Stat::at(&step.path.on_disk(root)).ok();
        if !marks.get(index).is_some_and(|mark| mark.fits(stat())) {
            continue;
        }
        let undone = writer.step(&step.path, step.to, step.from);
        failure = failure.and(undone.map(drop).could_not(|| {
            format!("put {} back after an unfinished write", step.path.on_disk(root).display())
        }));
    }
    failure.and(writer.sync().could_not(|| format!("sync {}", root.display())))
}

fn frees_room(root: &Path, store: &Store, write: &Write) -> bool {
    let (State::File { .. }, State::File { content, .. }) = (write.from, write.to) else {
        return false;
    };
    let size = Stat::at(&write.path.on_disk(root)).map_or(0, |stat| stat.size);
    size > LITTLE_ROOM && store.get(content).is_ok_and(|new| size - LITTLE_ROOM > new.len() as u64)
}

/// Opens folders up, removes from the inside out, creates from the outside in, and sets folders' modes.
/// A file that `goes_first` is removed and made anew, where others are replaced in one step.
fn steps(writes: &[Write], goes_first: impl Fn(&Write) -> bool) -> Vec<Write> {
    let (mut opening, mut removing, mut creating, mut closing) = (vec![], vec![], vec![], vec![]);
    for write in writes {
        let step = |from, to| Write { path: write.path.clone(), from, to };
        let mut state = write.from;
        if let State::Folder { mode } = state
            && mode & OWNER_ACCESS != OWNER_ACCESS
        {
            state = State::Folder { mode: mode | OWNER_ACCESS };
            opening.push(step(write.from, state));
        }
        if state != State::Absent
            && (write.to == State::Absent
                || state.is_folder() != write.to.is_folder()
                || goes_first(write))
        {
            removing.push(step(state, State::Absent));
            state = State::Absent;
        }
        if let State::Folder { mode } = write.to {
            if state == State::Absent {
                state = State::Folder { mode: mode | OWNER_ACCESS };
                creating.push(step(State::Absent, state));
            }
            closing.extend((state != write.to).then(|| step(state, write.to)));
        } else if write.to != State::Absent {
            creating.push(step(state, write.to));
        }
    }
    removing.reverse();
    closing.reverse();
    [opening, removing, creating, closing].concat()
}
