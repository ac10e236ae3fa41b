//! Writes over a file that has several names (hard links), since replacing it would part them.
//!
//! That is no atomic step. A crash leaves a file each of whose bytes is from one of the two
//! versions, and by that it is known again.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::time::{Duration, SystemTime};

use turnback_platform::file;
use turnback_platform::folder::Folder;

use super::State;
use crate::store::{ObjectId, Store};
use crate::testing::crash_point;

/// Returns `false` if the file has neither content. It may have `to` already, by another name.
pub fn write(
    folder: &Folder,
    name: &[u8],
    store: &Store,
    from: State,
    to: State,
) -> io::Result<bool> {
    let found = Some(ObjectId::of_stream(folder.read(name)?)?);
    let has = |state: State| state.as_read(store).is_ok_and(|state| state.content() == found);
    if has(to) {
        return Ok(true);
    }
    if !has(from) {
        return Ok(false);
    }
    let written = write_over(folder, name, store, to);
    written.inspect_err(|_| drop(write_over(folder, name, store, from))).map(|()| true)
}

/// Leaves a file alone that somebody else has written since.
pub fn mend(
    folder: &Folder,
    name: &[u8],
    store: &Store,
    whole: State,
    other: State,
) -> io::Result<()> {
    let (mut found, mut versions) = (Vec::new(), [Vec::new(), Vec::new()]);
    folder.read(name)?.read_to_end(&mut found)?;
    for (state, content) in [whole, other].iter().zip(&mut versions) {
        state.write_content(store, content).map_err(io::Error::other)?;
    }
    let is_from_one = |(at, byte)| versions.iter().any(|version| version.get(at) == Some(byte));
    let is_torn = !versions.contains(&found)
        && versions.iter().any(|version| version.len() <= found.len())
        && found.iter().enumerate().all(is_from_one);
    if is_torn { write_over(folder, name, store, whole) } else { Ok(()) }
}

fn write_over(folder: &Folder, name: &[u8], store: &Store, state: State) -> io::Result<()> {
    let mut file = folder.write(name)?;
    state.write_content(store, &mut file).map_err(io::Error::other)?;
    crash_point();
    let length = file.stream_position()?;
    file.set_len(length).and_then(|()| set_time(&file, state)).and_then(|()| file::sync(&file))
}

/// A protected file gets its old time back. With a new one, `make` would take a stale output for fresh.
pub fn set_time(file: &File, state: State) -> io::Result<()> {
    let State::Protected { modified, why: super::Skip::Ignored, .. } = state else { return Ok(()) };
    file.set_modified(
        SystemTime::UNIX_EPOCH + Duration::from_nanos(modified.try_into().unwrap_or(0)),
    )
}
