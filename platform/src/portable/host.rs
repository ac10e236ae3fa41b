//! The computer that this runs on, through `sysinfo`.

use std::path::{Component, Path, Prefix};

use sysinfo::System;

pub fn name() -> String {
    System::host_name().unwrap_or_default()
}

pub fn id() -> String {
    String::new()
}

/// In minutes, since Windows works it out from the clock and is off by a second now and then.
pub fn boot() -> String {
    (System::boot_time() / 60).to_string()
}

pub fn is_on_network(folder: &Path) -> bool {
    #[cfg(target_os = "macos")]
    {
        const MNT_LOCAL: u32 = 0x1000;
        if rustix::fs::statfs(folder).is_ok_and(|it| it.f_flags & MNT_LOCAL == 0) {
            return true;
        }
    }
    let Some(Component::Prefix(start)) = folder.components().next() else { return false };
    matches!(start.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..))
}
