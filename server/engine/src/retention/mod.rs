//! What leaves the store: by age, for space, or because the person wants it forgotten.

pub mod cleanup;
pub mod erase;
pub mod file;
pub mod forget;
pub mod garbage;
pub mod packing;
pub mod quotable;
pub mod secrets;

pub use cleanup::{Cleaned, clean_up};
pub use erase::{continuations, erase_session};
pub use file::ForgottenFile;
pub use forget::{ForgottenSession, forget_file, forget_session};
pub use garbage::{Garbage, erase_lanes, expired_lanes, sweep};
