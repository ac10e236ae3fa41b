//! Everything that has happened in a project, as one list that is searchable and signed.
//!
//! Recording only notes which rows it has written. [`seal`] later makes events of them, so that
//! no hook waits for an index or a signature.

pub mod blame;
mod dates;
mod digest;
mod erase;
mod event;
mod forget;
mod ledger;
pub mod line_counts;
mod links;
mod list;
pub mod masking;
mod pack;
pub mod patch;
mod quotable;
mod references;
mod retention;
mod sealing;
mod search;
pub mod side_by_side;
mod sources;
mod verify;
mod words;

pub use dates::local_now;
pub use erase::{continuations, erase_session};
pub use event::{Event, EventId, Source};
pub use forget::{ForgottenFile, forget_file};
pub use ledger::{Ledger, public_key};
pub use links::Links;
pub use list::{Filter, Grouping, Listed, list, name_in_lane};
pub use pack::Pack;
pub use retention::{Garbage, erase_lanes, expired_lanes, sweep};
pub use sealing::{has_pending, note_writes, pending, seal};
pub use search::Query;
pub use verify::{Verified, verify};
