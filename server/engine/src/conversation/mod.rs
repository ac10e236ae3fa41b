//! Continuing a conversation from a checkpoint, and changing what the model is given of it.

mod by_link;
mod compact;
pub mod context;
mod continuing;
mod edit_context;
pub mod notice;
mod replay;
pub(crate) mod resume;
pub mod tabs;

pub use by_link::hand_over_by_link;
pub use compact::{begin_compaction, end_compaction};
pub use continuing::{Continued, continue_from};
pub use edit_context::{Selection, edit_context, select};
pub use replay::{later_prompts, launch_again};
pub use resume::add_to_list;
