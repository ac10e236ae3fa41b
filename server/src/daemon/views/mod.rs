//! Turns the engine's types into what clients draw. Every label, icon and enabled action is decided here.

mod checkpoint;
mod context;
mod files;
mod menu;
mod preview;
mod run;
mod words;

pub use checkpoint::{CheckpointView, checkpoint};
pub use context::selection;
pub use files::{content, file, files, patch};
pub use preview::{outcome, preview};
pub use run::{run, session};
