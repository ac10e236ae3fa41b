//! A project's one writer, its queue, and what the daemon knows beside the store.
//!
//! Whatever writes to a project is a job. Jobs have the project's one worker in turn, each in a
//! transaction, and finish even if their client leaves. Reads run beside them. So does a *flow*:
//! a function that takes long, runs git or scans the store, and has the worker only for short jobs.

mod companion;
pub mod editors;
pub mod engine;
mod home_files;
mod identity;
pub mod problems;
pub mod queue;
pub mod settled;
mod shared;
mod steps;
mod threads;
pub mod uncopied;
mod wakeups;
pub mod worker;

pub use companion::{Companion, NoteMaker};
pub use editors::{ClientId, Editors};
pub use engine::{Engine, NewCompanion, Place};
pub use problems::Problems;
pub use queue::{Duties, Errand, Project};
pub use shared::Shared;
pub use threads::own_threads;
pub use worker::{Worker, configuration};
