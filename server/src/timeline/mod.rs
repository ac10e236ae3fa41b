//! What happened, in words that hold for every agent.

mod edit;
mod event;
mod record;

pub use edit::{Edit, Hunk, Original, Replacement};
pub use event::{Call, CallResult, Effect, Event, EventKind};
pub use record::{Entry, Record};
pub use turnback_protocol::{CallStatus, Tokens};
