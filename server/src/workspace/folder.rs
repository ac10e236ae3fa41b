//! An open folder on disk: its names, and what the file system says about each.
//!
//! Adding, removing or renaming an entry moves a folder's ctime. While that stays the same, the
//! names of the last listing still hold, just as a file's content does.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::SystemTime;

use rustix::fs::{AtFlags, Dir, Mode, OFlags, StatxFlags};
use rustix::io::Errno;

use super::state::{Stat, nanoseconds_of};

/// ext4, XFS, Btrfs, tmpfs, F2FS and ZFS. Others may keep a folder's times loosely, or cache them.
const KEEP_FOLDER_TIMES: [u32; 6] =
    [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0xf2f5_2010, 0x2fc1_2fc1];

pub struct Folder {
    path: PathBuf,
    file: File,
    /// Its ctime when it was opened.
    pub changed: i64,
}

impl Folder {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(&path, flags, Mode::empty())?);
        let metadata = file.metadata()?;
        Ok(Self { path, file, changed: nanoseconds_of(metadata.ctime(), metadata.ctime_nsec()) })
    }

    /// Whether every change of its names after `time` is sure to move [`Folder::changed`].
    pub fn vouches_from(&self, time: SystemTime) -> bool {
        !Stat { changed: self.changed, ..Stat::default() }.is_fresh_at(time)
            && rustix::fs::fstatfs(&self.file)
                .is_ok_and(|system| KEEP_FOLDER_TIMES.contains(&(system.f_type as u32)))
    }

    pub fn each_name(&self, mut see: impl FnMut(&[u8])) -> io::Result<()> {
        for entry in Dir::new(self.file.try_clone()?)? {
            match entry?.file_name().to_bytes() {
                b"." | b".." => {}
                name => see(name),
            }
        }
        Ok(())
    }

    /// Follows no symlink.
    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        let wanted = StatxFlags::BASIC_STATS | StatxFlags::BTIME;
        match rustix::fs::statx(&self.file, name, AtFlags::SYMLINK_NOFOLLOW, wanted) {
            Ok(statx) => Ok(Stat::of_statx(&statx)),
            // Old kernels and some sandboxes lack the call.
            Err(Errno::NOSYS) => fs::symlink_metadata(self.path.join(OsStr::from_bytes(name)))
                .map(|it| Stat::of(&it)),
            Err(error) => Err(error.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_has_one_stat_however_it_is_reached() {
        let temporary = tempfile::tempdir().unwrap();
        let path = |name: &[u8]| temporary.path().join(OsStr::from_bytes(name));
        fs::write(path(b"file"), "text").unwrap();
        fs::write(path(b"linked"), "").unwrap();
        fs::hard_link(path(b"linked"), path(b"\xff")).unwrap();
        fs::create_dir(path(b"folder")).unwrap();
        std::os::unix::fs::symlink("file", path(b"symlink")).unwrap();
        let (folder, mut count) = (Folder::open(temporary.path().into()).unwrap(), 0);

        let compare = |name: &[u8]| {
            count += 1;
            assert_eq!(
                folder.stat(name).unwrap(),
                Stat::of(&path(name).symlink_metadata().unwrap())
            );
        };
        folder.each_name(compare).unwrap();

        assert_eq!(count, 5);
    }
}
