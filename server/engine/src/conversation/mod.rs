//! Continuing a conversation from a checkpoint, and changing what the model is given of it.

pub mod compact;
pub mod context;
pub mod continuing;
pub mod edit_context;
pub mod notice;
pub mod replay;
pub mod resume;
pub mod tabs;

pub use compact::{begin_compaction, end_compaction};
pub use continuing::{Continued, continue_from};
pub use edit_context::{Selection, edit_context, select};
pub use replay::{later_prompts, launch_again};
