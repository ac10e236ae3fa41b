//! Git's logs of where HEAD and the stash have been. A log that cannot be read counts as empty.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use bstr::ByteSlice;

use super::location::git_folder;
use crate::store::Moment;

pub struct HeadMove {
    pub from: String,
    pub to: String,
    /// To the second.
    pub time: Moment,
    /// Git's own words, such as `commit: Add a test` or `rebase (finish): ...`.
    pub message: String,
}

/// The moves of HEAD from byte `offset` of its log on, and the log's length.
/// With no offset, or one from before git pruned the log, there are none.
pub fn head_moves(root: &Path, offset: Option<u64>) -> (Vec<HeadMove>, u64) {
    let read = |git: std::path::PathBuf| read(&git.join("logs/HEAD"), offset.unwrap_or(u64::MAX));
    git_folder(root).map(read).unwrap_or_default()
}

/// The whole lines from byte `offset` on, and where they end. A log with nothing new is not opened.
pub(super) fn read(log: &Path, offset: u64) -> (Vec<HeadMove>, u64) {
    let length = log.metadata().map_or(0, |metadata| metadata.len());
    if offset >= length {
        return (Vec::new(), length);
    }
    let Ok(text) = whole_lines(log, offset) else { return Default::default() };
    let moves = gix::refs::file::log::iter::forward(&text).flatten().map(|line| HeadMove {
        from: line.previous_oid.to_string(),
        to: line.new_oid.to_string(),
        time: Moment(line.signature.seconds().saturating_mul(1_000_000)),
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
