//! What happened, in words that hold for every agent: sessions, runs, checkpoints, and whose
//! each change is.
//!
//! A run is a line of checkpoints, and runs form a tree: a conversation branches only at a prompt.

mod call;
mod call_state;
mod change;
mod check;
mod checkpoint;
mod compaction;
mod context_edit;
mod conversation;
mod cost;
mod edit;
mod flips;
mod footprint;
mod gaps;
mod git_work;
pub mod holdings;
mod hook_event;
mod ids;
mod ingest;
pub mod issue;
mod lane_record;
mod last_run;
mod native;
mod note;
mod note_step;
mod outcome;
pub(crate) mod owner;
pub mod patch;
mod point;
mod portion;
mod position;
mod queries;
mod record;
mod references;
mod run;
mod run_contents;
mod same_call;
mod session;
mod session_timeline;
mod source;
mod steps;
mod stored_record;
mod uncaptured;
mod verdicts;
mod version;

pub use call::{Call, CallResult, Decision, Effect};
pub use call_state::{CallEnd, CallEvent, CallState};
pub use change::{Change, ChangeId};
pub use checkpoint::{CallDetails, Checkpoint, Operation};
pub use context_edit::{ContextEdit, Seed, Turn};
pub use conversation::Conversation;
pub use cost::Cost;
pub use edit::{Edit, Hunk, Original, Replacement};
pub use flips::Flips;
pub use footprint::{Footprint, Matcher};
pub use git_work::{GitChange, GitWork, WHOLE_PROGRAM};
pub use hook_event::{HookEvent, HookKind};
pub use ids::{CheckpointId, ContextEditId, NativeId, RunId, SessionId, ThreadId};
pub use ingest::{Ingest, IngestMemory, Signal};
pub use lane_record::{LaneDetails, LaneRecord};
pub use native::{Cursor, Native, Thread};
pub use note::{Note, NoteBody, NoteId};
pub use note_step::NoteStep;
pub use outcome::Outcome;
pub use owner::Owner;
pub use point::{Point, Target};
pub use portion::{LineEdit, Portion};
pub use position::Position;
pub use record::{Entry, Record};
pub use references::References;
pub use run::Run;
pub use run_contents::RunContents;
pub use same_call::is_counted;
pub use session::{Base, Limits, Session};
pub use session_timeline::{Timeline, path_back_from, path_to};
pub use source::Source;
pub use steps::repository;
pub use stored_record::{PreparedRecord, StoredRecord};
pub use turnback_protocol::{CallStatus, CheckpointKind, Tokens};
pub use uncaptured::{Fingerprint, Loss, Uncaptured};
pub use version::{Version, state_at};

/// Stands where `forget` has taken text out.
pub const FORGOTTEN: &str = "[removed by turnback forget]";

/// The start of `text` as one line, for a row.
pub fn headline(text: &str) -> String {
    const MAX_CHARACTERS: usize = 120;
    let spaced = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
    let mut characters = spaced.skip(1).filter(|character| !character.is_control());
    let line: String = characters.by_ref().take(MAX_CHARACTERS).collect();
    if characters.next().is_some() { line + "…" } else { line }
}
