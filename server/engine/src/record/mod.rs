//! Hook events and transcripts in; checkpoints and owned changes out.
//!
//! An event goes from `hook` through `events` to `calls` or `run_ends`. Each takes a `snapshot`, whose
//! changes get their owners in `attribution`. `catch_up` learns what no hook tells.

mod aside;
mod attribution;
mod caller;
mod calls;
mod catch_up;
mod commits;
mod editor_saves;
mod events;
mod exits;
pub mod file;
pub mod follow;
mod guard;
mod hook;
mod import;
mod import_order;
mod permission;
mod queued;
mod quiet_saves;
mod run_ends;
mod sender;
mod snapshot;
mod stakes;
mod typed;
pub mod unknown;
mod unreported_prompt;
mod waiter;
pub mod witness;

pub use aside::{aside, mark, session_for};
pub use attribution::Circumstances;
pub use caller::{calling_session, calling_tool};
pub use catch_up::{end_runs, fresh_target, fresh_timeline, resume};
pub use file::File;
pub use hook::{hook, record_event};
pub use import::import;
pub use quiet_saves::look_for_saves;
