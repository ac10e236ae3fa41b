//! A file's owner, group and extended attributes.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;
use std::sync::LazyLock;

use rustix::buffer::spare_capacity;
use rustix::fs::{XattrFlags, flistxattr, fremovexattr, fsetxattr, lgetxattr, llistxattr};
use rustix::process::{getegid, geteuid};

use crate::Attributes;
use crate::folder::{Folder, Owner};
use crate::path::from_bytes;

/// Linux allows no more for a value. A longer one is left out.
const MAX_VALUE_BYTES: usize = 64 << 10;
const MAX_LIST_BYTES: usize = 4 << 10;

/// The system and its helpers set these by themselves, whenever they like.
#[rustfmt::skip]
const NOT_THE_PERSONS: &[&str] = &[
    "com.apple.lastuseddate", "com.apple.macl", "com.apple.metadata:kMDLabel", "com.apple.provenance",
    "com.dropbox.", "security.", "system.nfs4", "trusted.", "user.com.dropbox.", "user.overlay.",
];

/// Those of a file that this process makes.
static USUAL: LazyLock<Attributes> = LazyLock::new(|| Attributes {
    user: geteuid().as_raw(),
    group: getegid().as_raw(),
    extended: Vec::new(),
});

/// `None` for the usual ones, and for a path that is gone.
pub fn read(path: &Path) -> Option<Attributes> {
    let (metadata, mut list) = (fs::symlink_metadata(path).ok()?, [0; MAX_LIST_BYTES]);
    let length = llistxattr(path, &mut list).unwrap_or(0);
    let with_value = |name: &[u8]| {
        let mut value = Vec::with_capacity(MAX_VALUE_BYTES);
        lgetxattr(path, name, spare_capacity(&mut value)).ok()?;
        value.shrink_to_fit();
        Some((name.to_vec(), value))
    };
    let mut extended: Vec<_> = names(&list[..length]).filter_map(with_value).collect();
    extended.sort();
    let found = Attributes { user: metadata.uid(), group: metadata.gid(), extended };
    (found != *USUAL).then_some(found)
}

/// Quicker than [`read`] for many entries of one folder.
pub fn are_usual(folder: &Folder, name: &[u8]) -> bool {
    let mut list = [0; MAX_LIST_BYTES];
    let length = llistxattr(folder.path().join(from_bytes(name)), &mut list).unwrap_or(0);
    let usual = Owner(USUAL.user, USUAL.group);
    names(&list[..length]).next().is_none() && folder.owner(name) == Some(usual)
}

/// Gives an open file these or the usual ones, as far as this process may. Set its mode afterwards.
pub fn set(file: &File, attributes: Option<&Attributes>) {
    let Attributes { user, group, extended } = attributes.unwrap_or(&USUAL);
    if fchown(file, Some(*user), Some(*group)).is_err() {
        let _ = fchown(file, None, Some(*group));
    }
    let mut list = [0; MAX_LIST_BYTES];
    let length = flistxattr(file, &mut list).unwrap_or(0);
    for name in names(&list[..length]) {
        let _ = fremovexattr(file, name);
    }
    // An access control list sorts first, and may take away the right to set the others.
    for (name, value) in extended.iter().rev() {
        let _ = fsetxattr(file, &name[..], value, XattrFlags::empty());
    }
}

fn names(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_kept = |name: &&[u8]| !NOT_THE_PERSONS.iter().any(|it| name.starts_with(it.as_bytes()));
    list.split(|&byte| byte == 0).filter(|name| !name.is_empty()).filter(is_kept)
}
