//! The only code that knows an agent's name or formats. A new agent is one folder and one line in [`ALL`].
//!
//! An agent's own transcripts are only ever read. Continuing writes a new one.

mod claude;
mod codex;
mod counted_ids;
mod failure;
mod files;
mod gemini;
mod hook_input;
mod hook_settings;
mod json;
mod json_lines;
mod json_text;
pub mod mcp;
mod opencode;
mod pi;
mod program;
pub mod purpose;
pub mod setup;
mod shim;
#[cfg(test)]
mod test_home;
mod think;

use std::path::PathBuf;

use turnback_engine::agent::Agent;
use turnback_engine::error::{Error, Result};
use turnback_protocol::{AgentStatus, HookState};

/// The stand-in for an agent that the demo and the tests play.
pub use self::claude::script;

pub static ALL: &[&dyn Agent] =
    &[&claude::Claude, &codex::Codex, &gemini::Gemini, &opencode::OpenCode, &pi::Pi];

/// About how much of a transcript one batch covers.
const BATCH_BYTES: u64 = 8 << 20;

/// For the calls in a cursor. Those that never get a result must not make it grow without end.
fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    const MAX_OPEN_CALLS: usize = 512;
    list.drain(..list.len().saturating_sub(MAX_OPEN_CALLS - 1));
    list.push(item);
}

/// For an agent that compacts only while a script holds its input open.
fn needs_fifos(title: &str) -> Result<()> {
    turnback_platform::program::HAS_FIFOS.then_some(()).ok_or_else(|| {
        Error::bad_input(
            format!("On this system, {title} compacts only in its own terminal"),
            "Continue the session, and type /compact there.",
        )
    })
}

/// A check that fails counts as broken hooks, with the error as the message.
fn status_of(
    name: &str,
    title: &str,
    settings: Result<PathBuf>,
    check: Result<(HookState, String)>,
) -> AgentStatus {
    let (hooks, message) =
        check.unwrap_or_else(|error| (HookState::Broken, format!("{error}. {}", error.hint)));
    let settings = settings.unwrap_or_default().to_string_lossy().into();
    AgentStatus { name: name.into(), title: title.into(), settings, hooks, message }
}
