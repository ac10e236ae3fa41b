//! Going back: a pure plan, its preview, and applying it through the journal.

pub mod apply;
pub mod holdings;
pub mod leftovers;
pub mod merge;
pub mod plan;
pub mod preview;
pub mod rebuild;

pub use apply::{Applied, Done, apply};
pub use holdings::lane_seen_from;
pub use preview::{Prepared, preview};
