//! Hook events and transcripts in; checkpoints and owned changes out.

pub mod caller;
pub mod calls;
pub mod events;
pub mod follow;
pub mod hook;
pub mod import;
pub mod mark;
pub mod queued;
pub mod witness;

pub use caller::calling_session;
pub use events::end_runs;
pub use hook::{hook, record_event};
pub use import::{Imported, import};
pub use mark::mark;
