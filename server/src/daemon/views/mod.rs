//! Turns the engine's types into what clients draw. Every label, icon and enabled action is decided here.

mod author;
mod checkpoint;
mod commit;
mod context;
mod files;
mod lane;
mod menu;
mod preview;
mod run;
mod words;

pub use author::Authors;
pub use checkpoint::{CheckpointView, checkpoint, checkpoints};
pub use commit::{commit_files, commit_with_steps};
pub use context::selection;
pub use files::{content, file, files, patch};
pub use lane::{lane, lane_work};
pub use preview::{outcome, preview};
pub use run::{run, session};
