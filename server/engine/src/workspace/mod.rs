//! Lanes on disk: what is captured, what changed, and the only code that writes in one.
//!
//! The watcher is a shortcut and the disk is the truth. Not captured is never taken for absent.

mod attributes;
mod capture;
mod commits;
pub mod database;
mod fill;
mod fill_index;
mod followed;
mod git;
mod git_blobs;
mod git_command;
mod git_conversions;
mod git_settings;
mod git_version;
mod ignored_copy;
mod in_place;
mod index;
mod journal;
mod lane;
mod lane_row;
mod location;
mod names;
mod on_disk;
mod path;
mod patterns;
mod programs;
mod progress;
mod protected;
mod protected_news;
mod references;
mod reflog;
mod repository;
mod rules;
mod sparse;
mod staged;
mod state;
mod touched;
mod unprotected;
mod unread;
mod walk;
mod watch;
mod write;

pub use capture::{Difference, Keeper, Origin};
pub use commits::{CommitInfo, Commits, GitEntry, TreeDifferences};
pub use fill::{Copied, Source, fill, remove_folder};
pub use fill_index::note_clean_copies;
pub use git::{GitCause, GitMove};
pub use git_command::Git;
pub use git_version::GitVersion;
pub use ignored_copy::{IgnoredTree, is_in_plain_folders, lead_into_lane, replace_ignored};
pub use index::{Entry, each_present, forget_present};
pub use journal::{WriteFailure, Writes};
pub use lane::{Depth, Lane, Snapshot};
pub use lane_row::{LaneRow, name_in_lane};
pub use location::Location;
pub use names::DATABASE_PARTS;
pub use path::{LanePath, unspell};
pub use protected_news::{ProtectedFile, ProtectedNews};
pub use references::{BRANCHES, Head, References, TAGS, Unfinished};
pub use reflog::{HeadMove, has_head_moved, head_moves};
pub use repository::{
    Effort, GitNews, GitWrite, IndexChange, Mirrors, MovedBy, Original, ReferenceMove, Repository,
    RepositoryChange, differences, is_followed_in_git, is_of_unfinished_work,
};
pub use rules::{Ignores, is_cache};
pub use sparse::Sparse;
pub use staged::{Staged, StagedPaths};
pub use state::{PERMISSIONS, Skip, State};
pub use turnback_platform::path::{resolve, resolve_above};
pub use turnback_platform::watch::{News, Wake};
pub use unread::{Reading, Standby, UnreadFile};
pub use write::Write;

crate::store::row_id!(LaneId);
