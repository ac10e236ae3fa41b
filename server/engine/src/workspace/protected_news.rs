//! How a snapshot has changed what a lane protects.

use std::path::{Path, PathBuf};

use turnback_platform::stat::Stat;

use super::index::Entry;
use super::{LanePath, Original};
use crate::store::ObjectId;

#[derive(Default)]
pub struct ProtectedNews {
    /// It is the first since the lane was loaded, so `added` has them all.
    pub is_first: bool,
    pub added: Vec<ProtectedFile>,
    pub removed: Vec<ProtectedFile>,
    /// Those that may have changed, each with whether it is to be protected.
    pub repositories: Vec<(Original, bool)>,
}

/// One version of a protected file.
#[derive(Clone)]
pub struct ProtectedFile {
    pub copy: ObjectId,
    pub path: LanePath,
    pub on_disk: PathBuf,
    pub stat: Stat,
}

impl ProtectedFile {
    pub(super) fn of(root: &Path, path: &LanePath, entry: &Entry) -> Option<Self> {
        let copy = entry.state.copy()?;
        Some(Self { copy, path: path.clone(), on_disk: path.on_disk(root), stat: entry.stat })
    }
}
