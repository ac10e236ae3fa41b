//! The signed list of all that has happened in a project.
//!
//! Recording only notes which rows it has written. [`seal`] later makes events of them, so that
//! no hook waits for a signature.

mod chain;
pub(crate) mod damage;
mod digest;
mod event;
mod links;
mod sealing;
mod selection;
mod sources;
pub mod upkeep;
mod verify;
mod writes;

pub use crate::timeline::Source;
pub use chain::{Ledger, Link, public_key};
pub use event::{Event, EventId};
pub use links::Links;
pub use sealing::{has_pending, pending, seal};
pub use selection::{Listed, Selection};
pub use verify::{Verified, verify};
pub use writes::note_writes;
