//! What is worked out from the engine's records: lists, search, blame, notes, packs, conflicts, pull
//! requests and automations. Nothing here is needed to record or to go back.

mod background;
pub mod blame;
mod dates;
pub mod diff;
pub mod index;
mod link;
mod list;
pub mod masking;
pub mod notes;
mod pack;
mod side_by_side;

pub use background::{Background, dismiss_conflict, open_conflict};
pub use dates::{local_now, start_of};
pub use link::link;
pub use list::{Filter, Grouping, list};
pub use pack::Pack;
