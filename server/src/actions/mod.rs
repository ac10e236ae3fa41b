//! Flows that span modules: record, import, go back, continue.
//!
//! Whatever writes to a project runs as a job on that project's one worker, in order, inside a
//! transaction, and finishes even if its client leaves. Reads run beside it.

mod background;
mod caller;
mod calls;
mod chores;
mod cleanup;
mod compact;
mod configuration;
mod continuing;
mod edit_context;
mod editors;
mod engine;
mod file;
mod follow;
mod forget;
mod go_back;
mod holdings;
mod hook;
mod import;
pub mod lanes;
pub mod leftovers;
mod link;
mod mark;
mod notice;
mod outside;
mod packing;
mod preview;
mod problems;
mod project;
mod record;
mod replay;
mod resume;
mod sealing;
mod settled;
pub mod setup;
pub mod tabs;
mod witness;
mod worker;

pub use background::{dismiss_conflict, is_open_conflict};
pub use caller::calling_session;
pub use cleanup::{Cleaned, clean_up};
pub use compact::{begin_compaction, end_compaction};
pub use configuration::configuration;
pub use continuing::{Continued, continue_from};
pub use edit_context::{Selection, edit_context, select};
pub use editors::{ClientId, Editors};
pub use engine::{Engine, Place};
pub use file::File;
pub use forget::{ForgottenSession, forget_file, forget_session};
pub use go_back::{Applied, Done, apply};
pub use holdings::lane_seen_from;
pub use hook::{hook, record_event};
pub use import::{Imported, import};
pub use link::link;
pub use mark::mark;
pub use outside::record_notes;
pub use preview::{Prepared, preview};
pub use problems::Problems;
pub use project::Project;
pub use record::end_runs;
pub use replay::{later_prompts, launch_again};
pub use worker::Worker;
