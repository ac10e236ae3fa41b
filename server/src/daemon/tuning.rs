//! Settings of the C libraries that hold for the whole process, and have no safe interface.

use rusqlite::ffi;

/// Must come before the first thread and the first connection. A setting that is refused costs only speed.
#[expect(unsafe_code, reason = "these are variadic or C-only functions")]
pub fn apply() {
    // SAFETY: each option takes one int, and no other thread exists to be in SQLite.
    unsafe {
        // Counting memory takes one lock for every allocation of every connection.
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0);
        // After one large statement, every later one would copy its pages to a temporary file.
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_STMTJRNL_SPILL, -1);
    }
    // By itself, glibc keeps buffers of up to 32 MiB for each thread that has once read a large file.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and no other thread exists to be allocating.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}
