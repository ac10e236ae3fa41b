//! Single files by their paths. The only mode that Windows has is a file's read-only flag.
//!
//! Symlinks and junctions count as special files, since an ordinary user cannot put one back.

#![expect(unsafe_code, reason = "the standard library gives no file id, ctime or listed name")]

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf, Prefix};

use tempfile::NamedTempFile;
use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_READONLY,
    FILE_ATTRIBUTE_REPARSE_POINT, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES, FileBasicInfo, FindClose, FindFirstFileW,
    GetFileInformationByHandle, GetFileInformationByHandleEx, WIN32_FIND_DATAW,
};

use crate::access::{Private, check, wide};
use crate::stat::{Kind, Stat};

/// Opens folders too, and a link rather than its target.
pub(crate) const ITSELF: u32 = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;

/// Windows counts tenths of a microsecond since 1601.
const TICKS_UNTIL_1970: i64 = 116_444_736_000_000_000;

/// A replaced program keeps such a name for as long as it runs.
const RETIRED: &str = "retired-";

/// The form in which `nul` and `a.` are names like any other.
pub fn verbatim(path: &Path) -> PathBuf {
    let mut parts = path.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return path.into() };
    let mut full = OsString::from(r"\\?\");
    match prefix.kind() {
        Prefix::Disk(_) => full.push(prefix.as_os_str()),
        Prefix::UNC(server, share) => {
            full.push(["UNC".as_ref(), server, share].join(r"\".as_ref()));
        }
        _ => return path.into(),
    }
    full.push(r"\");
    let mut full = PathBuf::from(full);
    full.extend(parts.filter(|part| *part != Component::RootDir));
    full
}

/// Asking for no more than attributes succeeds even while another program has the file locked.
pub(crate) fn stat(path: &Path) -> io::Result<Stat> {
    let mut options = OpenOptions::new();
    stat_of_open(
        &options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(ITSELF).open(verbatim(path))?,
    )
}

pub fn stat_of_open(file: &File) -> io::Result<Stat> {
    let (mut info, mut times) = (BY_HANDLE_FILE_INFORMATION::default(), FILE_BASIC_INFO::default());
    let (handle, size) = (file.as_raw_handle(), size_of_val(&times) as u32);
    // SAFETY: the handle is open, and each structure is the one that its call fills.
    unsafe {
        check(GetFileInformationByHandle(handle, &raw mut info))?;
        check(GetFileInformationByHandleEx(handle, FileBasicInfo, (&raw mut times).cast(), size))?;
    }
    let has = |attribute| info.dwFileAttributes & attribute != 0;
    // The files of OneDrive are reparse points too, and no links.
    let mode = if has(FILE_ATTRIBUTE_REPARSE_POINT) && file.metadata()?.is_symlink() {
        0
    } else if has(FILE_ATTRIBUTE_DIRECTORY) {
        Stat::FOLDER | 0o755
    } else {
        Stat::FILE | if has(FILE_ATTRIBUTE_READONLY) { 0o444 } else { 0o644 }
    };
    let time = |ticks: i64| ticks.saturating_sub(TICKS_UNTIL_1970).max(0).saturating_mul(100);
    let whole = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let stat = Stat {
        size: whole(info.nFileSizeHigh, info.nFileSizeLow),
        modified: time(times.LastWriteTime),
        // FAT keeps no time of change.
        changed: time(if times.ChangeTime == 0 { times.LastWriteTime } else { times.ChangeTime }),
        born: time(times.CreationTime),
        inode: whole(info.nFileIndexHigh, info.nFileIndexLow),
        mode,
        linked: info.nNumberOfLinks > 1,
    };
    Ok(stat.as_compared())
}

pub fn open(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(verbatim(path))
}

/// An open file keeps its folder from being renamed.
pub fn hold(_path: &Path) -> Option<File> {
    None
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::windows::fs::FileExt::seek_read(file, buffer, offset)
}

pub fn is_writable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.permissions().readonly())
}

pub fn is_deleted(_file: &File) -> bool {
    false
}

pub fn reflink(_from: &File, _to: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn copy(from: &File, stat: Stat, to: &Path, mode: u32) -> io::Result<Stat> {
    let mut copy = File::create_new(to)?;
    let finish = move || {
        io::copy(&mut from.take(stat.size), &mut copy)?;
        copy.set_modified(stat.modified_time())?;
        drop(copy);
        set_mode(to, mode).and_then(|()| Stat::at(to))
    };
    finish().inspect_err(|_| drop(fs::remove_file(to)))
}

pub fn allow_open_files(wanted: u64) -> u64 {
    wanted
}

pub(crate) fn is_surely_exact(path: &Path) -> bool {
    let (pattern, mut found) = (wide(verbatim(path).as_os_str()), WIN32_FIND_DATAW::default());
    // SAFETY: the path ends in zero, and only a search that has begun is closed.
    unsafe {
        match FindFirstFileW(pattern.as_ptr(), &raw mut found) {
            INVALID_HANDLE_VALUE => return false,
            search => FindClose(search),
        };
    }
    let listed = found.cFileName.into_iter().take_while(|&unit| unit != 0);
    path.file_name().is_none_or(|name| name.encode_wide().eq(listed))
}

/// It is looked at first, since opening a reparse point itself would not fetch a cloud file.
pub(crate) fn open_regular(path: &Path) -> io::Result<File> {
    if stat(path)?.kind() != Kind::File {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    File::open(verbatim(path))
}

pub fn read(path: &Path, limit: u64) -> io::Result<(Vec<u8>, Stat)> {
    let file = open_regular(path)?;
    let stat = stat_of_open(&file)?;
    let mut content = Vec::with_capacity(stat.size.min(limit) as usize + 1);
    if file.take(limit + 1).read_to_end(&mut content)? as u64 > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok((content, stat))
}

#[expect(clippy::disallowed_methods)]
pub fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

pub(crate) fn write_out(file: &File) -> io::Result<()> {
    sync(file)
}

/// Each file gets a whole sync, so its disk does not matter.
pub(crate) fn disk(_file: &File) -> Option<u64> {
    None
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let path = verbatim(path);
    let metadata = fs::symlink_metadata(&path)?;
    let mut permissions = metadata.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    if metadata.is_file() { fs::set_permissions(path, permissions) } else { Ok(()) }
}

/// Only a commit can hold one. Like git for Windows, this writes a file that names the target.
pub fn create_symlink(target: &[u8], path: &Path) -> io::Result<()> {
    io::Write::write_all(&mut File::create_new(verbatim(path))?, target)
}

/// They have the access of the folder above, which in a user's profile is private.
pub fn create_private_folders(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn make_private(folder: &Path) -> io::Result<()> {
    Private::new()?.apply_to(folder)
}

/// A file has the access of its folder.
pub fn private_options() -> OpenOptions {
    OpenOptions::new()
}

pub fn keep_new_files_private() {}

/// The right to append is not enough for a lock.
pub fn open_for_locking(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).read(true).append(true).open(path)
}

pub fn open_this_program() -> io::Result<File> {
    File::open(std::env::current_exe()?)
}

/// A running program can be renamed, but not replaced or removed.
pub fn replace_program(copy: NamedTempFile, target: &Path) -> io::Result<()> {
    sync(copy.as_file())?;
    let (copy, folder) = (copy.into_temp_path(), target.parent().unwrap_or(target));
    if target.exists() {
        tempfile::Builder::new()
            .prefix(RETIRED)
            .make_in(folder, |free| fs::rename(target, free))?;
    }
    copy.persist(target)?;
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(RETIRED) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}
