//! A project's one writer, its queue, and what the daemon knows beside the store.
//!
//! Whatever writes to a project runs as a job on that project's one worker, in order, inside a
//! transaction, and finishes even if its client leaves. Reads run beside it.

pub mod chores;
mod companion;
pub mod configuration;
pub mod editors;
pub mod engine;
pub mod file;
pub mod problems;
pub mod queue;
pub mod settled;
pub mod worker;

pub use companion::{Companion, NewCompanion, NoteMaker};
pub use configuration::configuration;
pub use editors::{ClientId, Editors};
pub use engine::{Engine, Place};
pub use file::File;
pub use problems::Problems;
pub use queue::Project;
pub use worker::Worker;
