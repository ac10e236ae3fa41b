//! The hunks that agents have made in a lane, and that the person has not yet accepted.
//!
//! Only what was kept is stored. The hunks are worked out from each file's changes, so they need no
//! upkeep when the person types, commits or goes back.

mod commits;
mod difference;
mod file;
mod hunk;
mod kept;
mod lane;
mod trace;

pub use file::{FileReview, stale};
pub use hunk::{Hunk, Part, lines_in_words};
pub use kept::{keep_all, keep_calls, keep_hunks};
pub use lane::Reviewer;
pub use trace::{Trace, overlap, replace, touch};
