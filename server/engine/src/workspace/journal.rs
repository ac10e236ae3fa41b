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
use turnback_platform::file::set_mode;
use turnback_platform::stat::Stat;

use super::progress::{GROUP, Mark, Progress};
use super::repository::GitWriter;
use super::write::{Write, Writer, steps};
use super::{Git, GitWrite, Lane, LaneId, LanePath, LaneRow, Location, Mirrors, State, database};
use crate::error::{Context, Error, Result};
use crate::progress;
use crate::store::{Json, ObjectId, Packed, Store};

const USUAL_FOLDER_MODE: u32 = 0o755;

/// In bytes. A disk with less is full, and a file that shrinks by more helps.
const LITTLE_ROOM: u64 = 1 << 20;

/// Why nothing was written after all.
#[derive(Debug)]
pub enum WriteFailure {
    /// The path was no longer as planned.
    Changed,
    Cancelled,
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

/// The rest of a journal. Stored as JSON.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct More {
    in_place: Vec<LanePath>,
    /// What removes a `.git` comes before the files, whose folder may go too.
    git_first: Vec<GitWrite>,
    git_last: Vec<GitWrite>,
}

/// All that one journal covers.
#[derive(Default)]
pub struct Writes {
    /// Sorted by path.
    pub files: Vec<Write>,
    /// Those of them that keep their other names (hard links).
    pub in_place: Vec<LanePath>,
    /// In their order.
    pub git: Vec<GitWrite>,
    /// One that the caller then puts on HEAD.
    pub commit: Option<String>,
}

impl Lane {
    /// On success the caller's transaction must go on to record them. On failure they have been put back.
    pub fn write(&mut self, store: &Store, writes: &Writes) -> Result<Result<(), WriteFailure>> {
        progress::stage("Checking that the present files are stored")?;
        for (done, write) in writes.files.iter().enumerate() {
            progress::advance(done, writes.files.len())?;
            self.require_stored(store, write)?;
        }
        progress::stage("Writing the files")?;
        let root = self.root();
        if !root.exists() {
            let made =
                std::fs::create_dir_all(root).and_then(|()| set_mode(root, USUAL_FOLDER_MODE));
            made.could_not(|| format!("create {}", root.display()))?;
        }
        let temporary = format!(".turnback-{}", uuid::Uuid::new_v4().simple());
        let is_full = disk::space(root).is_ok_and(|space| space.free < LITTLE_ROOM);
        let steps = steps(&writes.files, |write| {
            is_full && !writes.in_place.contains(&write.path) && frees_room(root, store, write)
        });
        let (git_first, git_last) = writes.git.iter().cloned().partition(GitWrite::removes_git);
        let more = More { in_place: writes.in_place.clone(), git_first, git_last };
        let mut journal = Journal { temporary, steps, commit: writes.commit.clone() };
        let count = journal.steps.len() + more.git_last.len();
        let progress = Progress::begin(store, root, &journal.temporary, count)
            .could_not(|| format!("write beside {}", store.path().display()))?;
        let sql = "INSERT INTO journals (lane, journal, more) VALUES (?, ?, ?)";
        store.execute(sql, params![self.id, Packed(&journal), Json(&more)])?;
        store.write_ahead()?;

        let writer = Writer::new(root, store, &journal.temporary).noting(progress);
        let mut writer = writer.writing_in_place(&more.in_place);
        let git = GitWriter { root, store, mirrors: self.mirrors(), prefix: &journal.temporary };
        let (mut done, mut git_reached) = (0, 0);
        let mut write_all = || {
            more.git_first.iter().try_for_each(|step| outcome(&step.path(), git.write(step)))?;
            // A file can be prepared only once its folder is there, and open.
            let stretches = journal.steps.split_inclusive(|step| step.to.is_folder());
            for group in stretches.flat_map(|stretch| stretch.chunks(GROUP)) {
                writer.prepare(group);
                for step in group {
                    outcome(&step.path, writer.step(&step.path, step.from, step.to))?;
                    done += 1;
                }
                crate::testing::gate("written");
                progress::advance(done, count).map_err(|_| WriteFailure::Cancelled)?;
            }
            outcome(&LanePath::new(root), writer.sync().map(|()| true))?;
            more.git_last.iter().try_for_each(|step| {
                git_reached += 1;
                outcome(&step.path(), writer.reach(None).and_then(|()| git.write(step)))
            })
        };
        let written = write_all();
        remove_journal(store, self.id)?;
        if written.is_err() {
            journal.steps.drain(done..).take(GROUP).for_each(|step| writer.sweep(&step.path));
            reverse(root, store, &journal, &more, &vec![Mark::None; done + git_reached])?;
            store.keep_so_far()?;
        }
        Ok(written)
    }

    /// Nothing is overwritten unless the store is seen to give it back.
    fn require_stored(&self, store: &Store, Write { path, from, .. }: &Write) -> Result<()> {
        let read = || from.write_content(store, &mut io::sink());
        if read().is_ok() {
            return Ok(());
        }
        // This mends a damaged copy.
        if let State::File { content, .. } = *from
            && let Ok(present) = std::fs::read(path.on_disk(self.root()))
            && ObjectId::of(&present) == content
        {
            store.put(&present)?;
        }
        read().map_err(|error| Error {
            message: format!("Could not save the present {path}: {error}"),
            ..error
        })
    }

    /// Reverses the writes that a crash cut short. Returns what to tell the person about each.
    pub fn recover(store: &Store) -> Result<Vec<String>> {
        let journals =
            store.rows("SELECT lane, journal, more FROM journals", [], |row| row.try_into())?;
        let recover = |(lane, Packed(journal), Json(more)): (
            LaneId,
            Packed<Journal>,
            Json<More>,
        )| {
            let root = LaneRow::get(store, lane)?.root;
            remove_journal(store, lane)?;
            if let Some(commit) = &journal.commit
                && settle_commit(Git::in_job(&root), commit)
            {
                let root = root.display();
                return Ok(format!("An undo in {root} was cut short, but is done: {commit:.7}."));
            }
            let marks = Progress::read(store, &root, &journal.temporary)
                .unwrap_or_else(|| vec![Mark::None; journal.steps.len() + more.git_last.len()]);
            if more.in_place.is_empty() && is_finished_by_hand(&root, store, &journal, &marks) {
                // With no step to take back, this only sweeps.
                let _ = reverse(&root, store, &journal, &More::default(), &[]);
                return Ok(format!(
                    "A rollback, landing or undo in {} was cut short. Its files have been put in order by hand since, and stay as they are. Run it again to finish it.",
                    root.display()
                ));
            }
            Ok(match reverse(&root, store, &journal, &more, &marks) {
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

fn outcome(path: &LanePath, is_done: io::Result<bool>) -> Result<(), WriteFailure> {
    match is_done {
        Ok(true) => Ok(()),
        Ok(false) => Err(WriteFailure::Changed),
        Err(cause) => Err(WriteFailure::Io { path: path.clone(), cause }),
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
        // Its file alone does not tell which rows it has.
        if database::is_in_use(&path.on_disk(root)) {
            continue;
        }
        let Ok((found, stat)) = writer.examine(path) else { return false };
        let is_found = |state: State| state.as_read(store).is_ok_and(|state| state == found);
        if steps.iter().any(|(step, _)| is_found(step.from)) {
            if has_tracked && !tracked.contains(path) {
                continue;
            }
            return false;
        }
        let Some(&(last, mark)) = steps.last() else { continue };
        is_anothers |= mark.is_none_or(|mark| is_found(last.to) && !mark.fits(stat));
    }
    is_anothers
}

/// `marks` are those of the steps that were reached. A path that is not as its step left it has
/// been written since, and is spared.
fn reverse(
    root: &Path,
    store: &Store,
    journal: &Journal,
    more: &More,
    marks: &[Mark],
) -> Result<()> {
    let mut writer = Writer::new(root, store, &journal.temporary).writing_in_place(&more.in_place);
    let mirrors = Mirrors::new(store.path(), &Location::at(root).project);
    let git = GitWriter { root, store, mirrors: &mirrors, prefix: &journal.temporary };
    let attempt = |path: &LanePath| {
        format!("put {} back after an unfinished write", path.on_disk(root).display())
    };
    let take_back = |steps: &[GitWrite]| {
        let results =
            steps.iter().rev().map(|it| git.take_back(it).could_not(|| attempt(&it.path())));
        results.fold(Ok(()), Result::and)
    };

    let git_reached = marks.len().saturating_sub(journal.steps.len()).min(more.git_last.len());
    let mut failure = take_back(&more.git_last[..git_reached]);
    for (index, step) in journal.steps.iter().enumerate().rev() {
        writer.sweep(&step.path);
        let stat = || Stat::at(&step.path.on_disk(root)).ok();
        if !marks.get(index).is_some_and(|mark| mark.fits(stat())) {
            continue;
        }
        let mended = writer.mend(&step.path, step.from, step.to);
        let undone = mended.and_then(|()| writer.step(&step.path, step.to, step.from));
        failure = failure.and(undone.map(drop).could_not(|| attempt(&step.path)));
    }
    let synced = writer.sync().could_not(|| format!("sync {}", root.display()));
    failure.and(take_back(&more.git_first)).and(synced)
}

fn frees_room(root: &Path, store: &Store, write: &Write) -> bool {
    let (State::File { .. }, State::File { content, .. }) = (write.from, write.to) else {
        return false;
    };
    let size = Stat::at(&write.path.on_disk(root)).map_or(0, |stat| stat.size);
    size > LITTLE_ROOM
        && !database::is_in_use(&write.path.on_disk(root))
        && store.get(content).is_ok_and(|new| size - LITTLE_ROOM > new.len() as u64)
}
