//! Makes many files durable with one flush of each disk.
//!
//! On macOS a sync empties the drive's whole cache, which takes milliseconds. So each file is only
//! handed to its drive, and the cache is emptied once.

use std::collections::HashMap;
use std::fs::File;
use std::panic::resume_unwind;
use std::{io, thread};

use crate::file;

/// A file system joins the writes that wait at the same time into one.
const THREADS: usize = 16;

/// An open file or folder.
pub trait OnDisk: Sync {
    /// Tells its disk from others.
    fn disk(&self) -> Option<u64>;

    /// Hands it to the drive, which may keep it in its cache.
    fn write_out(&self) -> io::Result<()>;

    /// Makes it durable, and with it all that has been handed to its drive.
    fn flush(&self) -> io::Result<()>;
}

impl OnDisk for File {
    fn disk(&self) -> Option<u64> {
        file::disk(self)
    }

    fn write_out(&self) -> io::Result<()> {
        file::write_out(self)
    }

    fn flush(&self) -> io::Result<()> {
        file::sync(self)
    }
}

/// Each is tried even if another fails. Returns how many flushes it took.
pub fn sync_together(all: &[impl OnDisk]) -> io::Result<usize> {
    let (mut last_of_disk, mut others) = (HashMap::new(), Vec::new());
    for one in all {
        others.extend(last_of_disk.insert(one.disk(), one));
    }
    let written = write_out_together(&others);
    let flushed = last_of_disk.values().map(|one| one.flush()).fold(written, Result::and);
    flushed.map(|()| last_of_disk.len())
}

fn write_out_together<T: OnDisk>(all: &[&T]) -> io::Result<()> {
    let write_out =
        |share: &[&T]| share.iter().map(|one| one.write_out()).fold(Ok(()), Result::and);
    let mut shares = all.chunks(all.len().div_ceil(THREADS).max(1));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let start = |share| thread::Builder::new().spawn_scoped(scope, move || write_out(share));
        let threads: Vec<_> = shares.map(start).collect();
        threads.into_iter().fold(write_out(own), |written, thread| {
            written
                .and(thread.and_then(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic))))
        })
    })
}
