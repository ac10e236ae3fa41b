//! Going back: previewing a request, and applying its plan through the journal.
//!
//! A form of going back is a choice of steps. `preview/goal.rs` reads the changes that it needs,
//! and a function in `plan/select.rs` turns them into steps. All that follows is common to the forms.

mod apply;
pub mod git;
mod preview;

pub use apply::{Applied, Done, apply};
pub use preview::{Prepared, preview};
