//! Turns the engine's types into what clients draw. Every label, icon and enabled action is decided here.

mod author;
mod checkpoint;
mod commit;
mod context;
mod detail;
mod event;
mod export;
mod files;
mod history;
mod lane;
mod links;
mod menu;
mod plan_summary;
mod preview;
mod review;
mod run;
mod session_detail;
pub mod transcript;
mod worker;

pub use author::Authors;
pub use checkpoint::{CheckpointView, checkpoint, checkpoints};
pub use commit::{commit_files, commit_with_steps};
pub use context::selection;
pub use detail::detail;
pub use export::{export, findings};
pub use files::{changed_by, content, file, files, patch};
pub use history::history;
pub use lane::{lane, lane_work};
pub use preview::{outcome, preview};
pub use review::{nothing_to_review, review};
pub use run::{run, session};

use turnback_engine::words;
