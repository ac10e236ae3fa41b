//! What leaves the store: by age, for space, or because the person wants it forgotten.
//!
//! These are flows. They search on a reading connection, and remove in steps between which hooks
//! are recorded. The store is whole after each step, and running a flow again finishes it.

pub mod borrowed;
pub mod cleanup;
mod erase;
mod file;
mod forget;
mod garbage;
pub mod packing;
mod purge;
pub mod quotable;
pub mod secrets;
mod sweep;

pub use cleanup::{Cleaned, clean_up};
pub use file::{ForgottenFile, ForgottenText};
pub use forget::{ForgottenSession, forget_file, forget_session, forget_text};
