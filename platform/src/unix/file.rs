//! Single files by their paths: reading them, their modes, and keeping them private.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::buffer::spare_capacity;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tempfile::NamedTempFile;

use crate::stat::{Kind, Stat, nanoseconds};

/// Follows no symlink, and does not hang if a pipe has taken a file's place.
pub(crate) const PLAIN_READ: OFlags =
    OFlags::RDONLY.union(OFlags::NOFOLLOW).union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

/// The form of an absolute path in which every name means a file, and none a device.
pub fn verbatim(path: &Path) -> PathBuf {
    path.into()
}

pub(crate) fn stat(path: &Path) -> io::Result<Stat> {
    fs::symlink_metadata(path).map(|metadata| stat_of(&metadata))
}

fn stat_of(metadata: &Metadata) -> Stat {
    let stat = Stat {
        size: metadata.len(),
        modified: nanoseconds_of(metadata.mtime(), metadata.mtime_nsec()),
        changed: nanoseconds_of(metadata.ctime(), metadata.ctime_nsec()),
        born: metadata.created().map_or(0, nanoseconds),
        inode: metadata.ino(),
        mode: metadata.mode(),
        linked: metadata.nlink() > 1,
    };
    stat.as_compared()
}

pub(crate) fn nanoseconds_of(seconds: i64, rest: i64) -> i64 {
    seconds.wrapping_mul(1_000_000_000).wrapping_add(rest)
}

/// A quick way to know, for most paths, that no entry of another spelling answers to this one.
pub(crate) fn is_surely_exact(path: &Path) -> bool {
    if cfg!(target_os = "macos") {
        return crate::path::canonical(path).is_ok_and(|real| real.file_name() == path.file_name());
    }
    let Some(name) = path.file_name().and_then(|name| name.to_str()) else { return true };
    let other = [name.to_uppercase(), name.to_lowercase()].into_iter().find(|it| it != name);
    other.is_none_or(|other| fs::symlink_metadata(path.with_file_name(other)).is_err())
}

/// For reading, if `path` is no symlink.
pub fn open(path: &Path) -> io::Result<File> {
    Ok(rustix::fs::open(path, PLAIN_READ, Mode::empty())?.into())
}

pub fn stat_of_open(file: &File) -> io::Result<Stat> {
    file.metadata().map(|metadata| stat_of(&metadata))
}

/// Opens a file so that it can still be read once it is deleted. `None` where that would keep its
/// folder from being removed, as on a network disk.
pub fn hold(path: &Path) -> Option<File> {
    open(path).ok().filter(crate::system::is_on_local_disk)
}

/// Other threads may read it meanwhile.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, offset)
}

/// Whether this user could write in it without changing its mode first, as root always can.
pub fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

/// Whether an open file has lost its last name.
pub fn is_deleted(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.nlink() == 0)
}

/// A new file that shares the blocks of `from` until either is written. Most disks cannot make one.
pub fn reflink(from: &File, to: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        let cloned = rustix::fs::ioctl_ficlone(File::create_new(to)?, from);
        Ok(cloned.inspect_err(|_| drop(fs::remove_file(to)))?)
    }
    #[cfg(not(target_os = "linux"))]
    Ok(rustix::fs::fclonefileat(from, rustix::fs::CWD, to, rustix::fs::CloneFlags::empty())?)
}

/// Makes a new file with the content and modification time of `from`, which has that `stat`. It is a
/// reflink where the disk has them. Returns the new file's stat, and leaves none after a failure.
pub fn copy(from: &File, stat: Stat, to: &Path, mode: u32) -> io::Result<Stat> {
    // On Linux the plain copy makes the reflink.
    let is_cloned = cfg!(target_os = "macos") && reflink(from, to).is_ok();
    let mut copy = if is_cloned { open(to)? } else { File::create_new(to)? };
    let mut finish = || {
        if !is_cloned {
            io::copy(&mut from.take(stat.size), &mut copy)?;
        }
        copy.set_modified(stat.modified_time())?;
        copy.set_permissions(Permissions::from_mode(mode))?;
        stat_of_open(&copy)
    };
    finish().inspect_err(|_| drop(fs::remove_file(to)))
}

/// Raises this process's limit of open files to `wanted`, as far as it may. Returns the limit.
pub fn allow_open_files(wanted: u64) -> u64 {
    let old = getrlimit(Resource::Nofile);
    let (current, new) = (old.current.unwrap_or(wanted), wanted.min(old.maximum.unwrap_or(wanted)));
    let raised = Rlimit { current: Some(new), ..old };
    if new > current && setrlimit(Resource::Nofile, raised).is_ok() { new } else { current }
}

/// A regular file's content, if `path` is no symlink. Over `limit` bytes, the error is `FileTooLarge`.
pub fn read(path: &Path, limit: u64) -> io::Result<(Vec<u8>, Stat)> {
    let file = open(path)?;
    let stat = stat_of_open(&file)?;
    if stat.kind() != Kind::File {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut content = Vec::with_capacity(stat.size.min(limit) as usize + 1);
    // One read for the whole file, where `read_to_end` would feel its way with small ones.
    rustix::io::retry_on_intr(|| rustix::io::read(&file, spare_capacity(&mut content)))?;
    file.take(limit + 1 - content.len() as u64).read_to_end(&mut content)?;
    if content.len() as u64 > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok((content, stat))
}

/// Use it for `File::sync_all`, which on macOS asks for more than a network volume can give.
#[expect(clippy::disallowed_methods)]
pub fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error)
            if matches!(Errno::from_io_error(&error), Some(Errno::NOTSUP | Errno::NOTTY)) =>
        {
            Ok(rustix::fs::fsync(file)?)
        }
        synced => synced,
    }
}

/// On macOS this leaves it in the drive's cache. Elsewhere it is a whole sync.
pub(crate) fn write_out(file: &File) -> io::Result<()> {
    Ok(rustix::io::retry_on_intr(|| rustix::fs::fsync(file))?)
}

pub(crate) fn disk(file: &File) -> Option<u64> {
    file.metadata().ok().map(|metadata| metadata.dev())
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

pub fn create_symlink(target: &[u8], path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(crate::path::from_bytes(target), path)
}

/// Makes the folders that are missing, for the user alone.
pub fn create_private_folders(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Takes other users' access to a folder away.
pub fn make_private(folder: &Path) -> io::Result<()> {
    if fs::metadata(folder)?.mode() & 0o077 == 0 { Ok(()) } else { set_mode(folder, 0o700) }
}

/// A file that these options create is the user's alone.
pub fn private_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

/// The same for all that this process creates from now on.
pub fn keep_new_files_private() {
    rustix::process::umask(Mode::RWXG | Mode::RWXO);
}

/// Creates it if need be.
pub fn open_for_locking(path: &Path) -> io::Result<File> {
    private_options().create(true).append(true).open(path)
}

/// On Linux, even after an editor has removed its file.
pub fn open_this_program() -> io::Result<File> {
    File::open("/proc/self/exe").or_else(|_| File::open(std::env::current_exe()?))
}

/// Puts `copy` in the place of a program that may be running.
pub fn replace_program(copy: NamedTempFile, target: &Path) -> io::Result<()> {
    set_mode(copy.path(), 0o700)?;
    sync(copy.as_file())?;
    Ok(copy.into_temp_path().persist(target)?)
}
