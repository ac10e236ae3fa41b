//! Going back: previewing a request, and applying its plan through the journal.
//!
//! A form of going back is a choice of steps. `preview/goal.rs` reads the changes that it needs,
//! and a function in `plan/select.rs` turns them into steps. All that follows is common to the forms.

mod apply;
pub mod git;
mod merge_files;
mod preview;

pub use apply::{Applied, Done, apply};
pub use merge_files::{begin_merge, end_merge, remove_merge_files};
pub use preview::conflicts::conflicts;
pub use preview::hunks::planned_hunks;
pub use preview::{Prepared, preview};
