//! Git's logs of where HEAD, a branch and the stash have been. A log that cannot be read counts as
//! empty.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use jiff::Timestamp;

use super::Git;
use super::location::{git_folder, shared_folder};
use super::references::has_reftable;

pub struct HeadMove {
    pub from: String,
    pub to: String,
    /// To the second.
    pub time: Timestamp,
    /// Git's own words, such as `commit: Add a test` or `rebase (finish): ...`.
    pub message: String,
}

/// The moves of HEAD from `place` in its log on, and the place where the log ends.
/// With no place, or one from before git pruned the log, there are none.
pub fn head_moves(root: &Path, place: Option<u64>) -> (Vec<HeadMove>, u64) {
    git_folder(root).map(|git| of_head(&git, place)).unwrap_or_default()
}

/// Whether HEAD's log may have grown since it ended at `place`. It starts no process.
///
/// One that has gone has no moves to tell, and a command may be half way through replacing the repository.
pub fn has_head_moved(root: &Path, place: Option<u64>) -> bool {
    let Some(place) = place else { return true };
    let (then, now) = match git_folder(root) {
        Some(git) if has_reftable(&git) => (place >> 32, last_update(&git)),
        Some(git) => (place, length(&head_log(&git))),
        None => return false,
    };
    now != 0 && now != then
}

/// What is written when HEAD moves.
pub(super) fn head_log(git: &Path) -> PathBuf {
    git.join(if has_reftable(git) { "reftable" } else { "logs/HEAD" })
}

pub(super) fn of_head(git: &Path, place: Option<u64>) -> (Vec<HeadMove>, u64) {
    if !has_reftable(git) {
        return from_file(&head_log(git), place.unwrap_or(u64::MAX));
    }
    // A reftable has no byte offsets. The lower half of a place counts the moves, and the upper half
    // is git's last update: while that stays the same, git need not be asked.
    let update = last_update(git);
    if let Some(place) = place.filter(|place| place >> 32 == update) {
        return (Vec::new(), place);
    }
    let all = from_tables(git, "HEAD");
    let end = update << 32 | all.len() as u64;
    (all.into_iter().skip(place.unwrap_or(end) as u32 as usize).collect(), end)
}

/// The whole log of a branch, of the stash or of HEAD, oldest first. `name` is in full.
pub(super) fn of_reference(git: &Path, name: &str) -> Vec<HeadMove> {
    match name {
        _ if has_reftable(git) => from_tables(git, name),
        "HEAD" => from_file(&head_log(git), 0).0,
        _ => from_file(&shared_folder(git).join("logs").join(name), 0).0,
    }
}

fn length(log: &Path) -> u64 {
    log.metadata().map_or(0, |metadata| metadata.len())
}

/// The whole lines from byte `offset` on, and where they end. A log with nothing new is not opened.
fn from_file(log: &Path, offset: u64) -> (Vec<HeadMove>, u64) {
    let length = length(log);
    if offset >= length {
        return (Vec::new(), length);
    }
    let Ok(text) = whole_lines(log, offset) else { return Default::default() };
    let moves = gix::refs::file::log::iter::forward(&text).flatten().map(|line| HeadMove {
        from: line.previous_oid.to_string(),
        to: line.new_oid.to_string(),
        time: Timestamp::from_second(line.signature.seconds()).unwrap_or_default(),
        message: line.message.to_string(),
    });
    (moves.collect(), offset + text.len() as u64)
}

fn whole_lines(log: &Path, offset: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut text) = (File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(&mut text)?;
    text.truncate(text.rfind_byte(b'\n').map_or(0, |end| end + 1));
    Ok(text)
}

/// Git numbers its updates, and names each table `0xFIRST-0xLAST-RANDOM.ref`.
fn last_update(git: &Path) -> u64 {
    let tables = fs::read_to_string(git.join("reftable/tables.list")).unwrap_or_default();
    let last = tables.lines().next_back().and_then(|table| table.split('-').nth(1));
    let last = last.and_then(|last| u32::from_str_radix(last.strip_prefix("0x")?, 16).ok());
    last.unwrap_or(0).into()
}

/// Git prints where each move led. It began where the one before it ended.
fn from_tables(git: &Path, name: &str) -> Vec<HeadMove> {
    let (git, format) = (Git::in_job(git), "--format=%H %gd %gs");
    let printed = git.run("log -g --no-show-signature --date=unix", &[&format, &name, &"--"]);
    let mut moves: Vec<HeadMove> = Vec::new();
    for line in printed.unwrap_or_default().lines().rev() {
        let mut words = line.splitn(3, ' ');
        let (Some(to), Some(selector)) = (words.next(), words.next()) else { continue };
        let seconds = selector.trim_end_matches('}').rsplit('{').next().unwrap_or_default();
        moves.push(HeadMove {
            from: moves.last().map_or_else(|| "0".repeat(to.len()), |last| last.to.clone()),
            to: to.into(),
            time: Timestamp::from_second(seconds.parse().unwrap_or(0)).unwrap_or_default(),
            message: words.next().unwrap_or_default().into(),
        });
    }
    moves
}
