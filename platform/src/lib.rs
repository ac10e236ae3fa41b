//! Everything that Turnback does differently on Linux, macOS and Windows. `docs/platforms.md` has
//! the differences that a person can notice.
//!
//! A module with one file per system has the same items in each. The Unix or Linux one documents them.

pub mod path;
pub mod program;
pub mod running;
pub mod shell;
pub mod stat;
pub mod syncing;
pub mod watch;

#[cfg_attr(unix, path = "unix/child.rs")]
#[cfg_attr(windows, path = "windows/child.rs")]
pub mod child;

#[cfg_attr(unix, path = "unix/deadline.rs")]
#[cfg_attr(windows, path = "windows/deadline.rs")]
pub mod deadline;

#[cfg_attr(unix, path = "unix/disk.rs")]
#[cfg_attr(windows, path = "windows/disk.rs")]
pub mod disk;

#[cfg_attr(unix, path = "unix/file.rs")]
#[cfg_attr(windows, path = "windows/file.rs")]
pub mod file;

#[cfg_attr(unix, path = "unix/folder.rs")]
#[cfg_attr(windows, path = "windows/folder.rs")]
pub mod folder;

#[cfg_attr(unix, path = "unix/interrupt.rs")]
#[cfg_attr(windows, path = "windows/interrupt.rs")]
pub mod interrupt;

#[cfg_attr(unix, path = "unix/socket.rs")]
#[cfg_attr(windows, path = "windows/socket.rs")]
pub mod socket;

#[cfg_attr(unix, path = "unix/attributes.rs")]
#[cfg_attr(windows, path = "windows/attributes.rs")]
pub mod attributes;

#[cfg_attr(unix, path = "unix/terminal.rs")]
#[cfg_attr(windows, path = "windows/terminal.rs")]
pub mod terminal;

#[cfg(windows)]
#[path = "windows/access.rs"]
mod access;

#[cfg(all(target_os = "linux", not(feature = "portable")))]
#[path = "linux/mod.rs"]
mod system;

#[cfg(any(not(target_os = "linux"), feature = "portable"))]
#[path = "portable/mod.rs"]
mod system;

pub use system::{host, lower_priority_of_thread, process, return_memory_early};

/// One process, as the system tells of it.
#[derive(Debug, PartialEq)]
pub struct ProcessInfo {
    /// The program's name, without `.exe`.
    pub name: String,
    pub parent: u32,
    /// In the system's own unit. It tells a process from a later one with the same id.
    pub started: u64,
}

/// Of one disk, in bytes.
#[derive(Debug, Clone, Copy)]
pub struct Space {
    /// For a user without privileges.
    pub free: u64,
    pub total: u64,
}

/// What a file or a folder has beside its content and its permissions. It is stored packed.
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Attributes {
    pub user: u32,
    pub group: u32,
    /// Names and values, sorted. Linux keeps access control lists here too.
    pub extended: Vec<(Vec<u8>, Vec<u8>)>,
}
