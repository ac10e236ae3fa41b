//! The signed list of all that has happened in a project.
//!
//! Recording only notes which rows it has written. [`seal`] later makes events of them, so that
//! no hook waits for a signature.

pub mod chain;
pub mod digest;
pub mod event;
mod links;
pub mod sealing;
mod selection;
pub mod sources;
pub mod upkeep;
pub mod verify;

pub use crate::timeline::Source;
pub use chain::{Ledger, Link, public_key};
pub use event::{Event, EventId};
pub use links::Links;
pub use sealing::{has_pending, note_writes, pending, seal};
pub use selection::{Listed, Selection};
pub use verify::{Verified, verify};
