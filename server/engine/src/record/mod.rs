//! Hook events and transcripts in; checkpoints and owned changes out.

pub mod caller;
pub mod calls;
mod catch_up;
pub mod commits;
pub mod events;
pub mod file;
pub mod follow;
mod guard;
pub mod hook;
pub mod import;
pub mod mark;
pub mod queued;
mod snapshot;
pub mod witness;

pub use caller::calling_session;
pub use catch_up::{fresh_target, fresh_timeline, resume};
pub use events::end_runs;
pub use file::File;
pub use hook::{hook, record_event};
pub use import::{Imported, import};
pub use mark::mark;
