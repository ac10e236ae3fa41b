//! Lanes: making, comparing, landing and removing them.
//!
//! These are flows: they run git and fill folders on the request's thread, between short jobs.

mod bisect;
mod bisect_order;
mod checks;
mod delete;
mod discard;
mod files;
mod ignored_data;
pub mod land;
mod make;
mod reading_ahead;
mod scratch;
mod set;
mod supplies;
mod survey;
pub mod undo;
pub mod upkeep;

pub use bisect::{Bisected, CULPRIT, Stop, bisect};
pub use delete::{Removal, delete_lane};
pub use discard::delete_snapshot_rows;
pub use files::present_files;
pub use make::{Made, Start, make, new_lane};
pub use set::set_lane;
pub use survey::{find_lane, may_be_elsewhere, survey};
