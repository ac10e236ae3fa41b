//! Room on a disk.

use std::fs::File;
use std::path::Path;
use std::{io, ptr};

use windows_sys::Win32::Storage::FileSystem::GetDiskFreeSpaceExW;

use crate::Space;
use crate::access::{check, wide};

#[expect(unsafe_code, reason = "there is no safe interface")]
pub fn space(folder: &Path) -> io::Result<Space> {
    // A network folder's name must end in a backslash.
    let name = wide(folder.join("").as_os_str());
    let (mut free, mut total) = (0, 0);
    // SAFETY: the name ends in a zero, and both numbers outlive the call.
    check(unsafe { GetDiskFreeSpaceExW(name.as_ptr(), &mut free, &mut total, ptr::null_mut()) })?;
    Ok(Space { free, total })
}

pub fn allocate(file: &File, bytes: u64) -> io::Result<()> {
    file.set_len(bytes)
}
