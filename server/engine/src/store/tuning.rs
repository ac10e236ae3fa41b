//! Settings of SQLite that hold for the whole process, and have no safe interface.

use rusqlite::ffi;

/// Must come before the first thread and the first connection. A setting that is refused costs only speed.
#[expect(unsafe_code, reason = "it is a variadic C function")]
pub fn tune_sqlite() {
    // SAFETY: each option takes one int, and no other thread exists to be in SQLite.
    unsafe {
        // Counting memory takes one lock for every allocation of every connection.
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0);
        // After one large statement, every later one would copy its pages to a temporary file.
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_STMTJRNL_SPILL, -1);
    }
}
