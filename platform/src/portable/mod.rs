//! What macOS and Windows do in place of `linux`.

pub mod host;
pub mod process;
pub mod watch;

#[cfg(unix)]
use std::{fs::File, io, path::Path};

#[cfg(unix)]
use crate::stat::Stat;

#[cfg(unix)]
pub fn keeps_times(_folder: &File) -> bool {
    false
}

#[cfg(unix)]
pub fn is_on_local_disk(file: &File) -> bool {
    /// `MNT_LOCAL` of macOS.
    const LOCAL: u64 = 0x1000;
    rustix::fs::fstatfs(file).is_ok_and(|it| it.f_flags as u64 & LOCAL != 0)
}

#[cfg(unix)]
pub fn stat_in(_folder: &File, path: &Path, name: &[u8]) -> io::Result<Stat> {
    Stat::at(&path.join(crate::path::from_bytes(name)))
}

pub fn return_memory_early() {}

pub fn lower_priority_of_thread() {}
