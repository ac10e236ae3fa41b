//! Tells a compiler's output from a file that somebody wrote.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use turnback_platform::stat::{HAS_EXECUTABLE_BIT, Kind, Stat};

/// Of Linux, macOS and Windows.
const PROGRAM_HEADERS: &[&[u8]] = &[b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90\0"];

/// Only a file that can be run is opened.
pub(super) fn is_compiled(file: &Path, stat: Stat) -> bool {
    let mut start = [0; 4];
    stat.kind() == Kind::File
        && (!HAS_EXECUTABLE_BIT || stat.permissions() & 0o111 != 0)
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && PROGRAM_HEADERS.contains(&&start[..])
}
