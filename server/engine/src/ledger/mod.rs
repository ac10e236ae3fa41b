//! The signed list of all that has happened in a project.
//!
//! Recording only notes which rows it has written. [`seal`] later makes events of them, so that
//! no hook waits for a signature.

pub mod chain;
pub mod digest;
pub mod event;
pub mod line_counts;
pub mod sealing;
pub mod search;
pub mod sources;
pub mod upkeep;
pub mod verify;
pub mod words;

pub use chain::{Ledger, public_key};
pub use event::{Event, EventId, Source};
pub use sealing::{has_pending, note_writes, pending, seal};
pub use search::Query;
pub use verify::{Verified, verify};
