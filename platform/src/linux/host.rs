//! The computer that this runs on, among those that may share a home folder.

use std::fs;
use std::path::Path;

/// NFS, SMB, CIFS, SMB2, AFS, kAFS, Ceph, Lustre, GPFS and BeeGFS.
#[rustfmt::skip]
const NETWORK_FILE_SYSTEMS: [u32; 10] = [
    0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x5346_414f, 0x6b41_4653, 0x00c3_6400, 0x0bd0_0bd0,
    0x4750_4653, 0x1983_0326,
];

pub fn name() -> String {
    line_of("/proc/sys/kernel/hostname")
}

/// Tells apart computers of one name, where the system has such an id. It must not be shown.
pub fn id() -> String {
    line_of("/etc/machine-id")
}

/// Differs after the system has been started again.
pub fn boot() -> String {
    line_of("/proc/sys/kernel/random/boot_id")
}

/// Whether another computer serves the folder. Its locks may then hold on this one only.
pub fn is_on_network(folder: &Path) -> bool {
    rustix::fs::statfs(folder).is_ok_and(|it| NETWORK_FILE_SYSTEMS.contains(&(it.f_type as u32)))
}

fn line_of(file: &str) -> String {
    fs::read_to_string(file).unwrap_or_default().trim().into()
}
