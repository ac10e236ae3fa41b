//! Where Linux has a faster or surer way than the other systems.

pub mod host;
pub mod process;
pub mod watch;

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{AtFlags, StatxFlags, StatxTimestamp};
use rustix::io::Errno;

use crate::file::nanoseconds_of;
use crate::stat::Stat;

/// ext4, XFS, Btrfs, tmpfs, F2FS and ZFS. Others may keep a folder's times loosely, or cache them.
const KEEP_FOLDER_TIMES: [u32; 6] =
    [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0xf2f5_2010, 0x2fc1_2fc1];

/// Whether every change of a folder's names moves its ctime.
pub fn keeps_times(folder: &File) -> bool {
    rustix::fs::fstatfs(folder).is_ok_and(|it| KEEP_FOLDER_TIMES.contains(&(it.f_type as u32)))
}

/// Whether a file that is deleted while it is open leaves nothing in its folder.
pub fn is_on_local_disk(file: &File) -> bool {
    /// As containers have it.
    const OVERLAY: u32 = 0x794c_7630;
    keeps_times(file) || rustix::fs::fstatfs(file).is_ok_and(|it| it.f_type as u32 == OVERLAY)
}

/// `folder` is open, and lies at `path`.
pub fn stat_in(folder: &File, path: &Path, name: &[u8]) -> io::Result<Stat> {
    let wanted = StatxFlags::BASIC_STATS | StatxFlags::BTIME;
    let statx = match rustix::fs::statx(folder, name, AtFlags::SYMLINK_NOFOLLOW, wanted) {
        // Old kernels and some sandboxes lack the call.
        Err(Errno::NOSYS) => return Stat::at(&path.join(crate::path::from_bytes(name))),
        statx => statx?,
    };
    let time = |time: StatxTimestamp| nanoseconds_of(time.tv_sec, time.tv_nsec.into());
    let has_birth = statx.stx_mask & StatxFlags::BTIME.bits() != 0 && statx.stx_btime.tv_sec >= 0;
    let stat = Stat {
        size: statx.stx_size,
        modified: time(statx.stx_mtime),
        changed: time(statx.stx_ctime),
        born: if has_birth { time(statx.stx_btime) } else { 0 },
        inode: statx.stx_ino,
        mode: statx.stx_mode.into(),
        linked: statx.stx_nlink > 1,
    };
    Ok(stat.as_compared())
}

/// By itself, glibc keeps buffers of up to 32 MiB for each thread that has once read a large file.
/// Must come before the first thread.
pub fn return_memory_early() {
    #[cfg(target_env = "gnu")]
    #[expect(unsafe_code, reason = "there is no safe interface")]
    // SAFETY: it takes no pointer, and no other thread exists to be allocating.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}

/// Has this thread give way to the others when the cores are busy.
pub fn lower_priority_of_thread() {
    // On Linux each thread has a niceness of its own.
    let _ = rustix::process::nice(5);
}
