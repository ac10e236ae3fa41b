//! The only code that knows an agent's name or formats. A new agent is one folder and one line in [`ALL`].
//!
//! An agent's own transcripts are only ever read. Continuing writes a new one.

mod claude;
mod cline;
mod codex;
mod copilot;
mod counted_ids;
mod cursor;
mod failure;
mod files;
mod gemini;
mod hook_file;
mod hook_input;
mod hook_settings;
mod json;
mod json_lines;
mod json_text;
mod kilo;
pub mod mcp;
mod opencode;
mod own_hook_file;
mod packed_file;
mod panel;
mod pi;
mod pieces;
mod program;
mod prompt_text;
pub mod purpose;
mod qwen;
pub mod setup;
mod shim;
#[cfg(test)]
mod test_home;
#[cfg(test)]
mod tests;
mod think;
mod tool_table;
mod verdict;
mod vscode;

use turnback_engine::agent::Agent;

/// The stand-in for an agent that the demo and the tests play.
pub use self::claude::script;

pub static ALL: &[Agent] = &[
    claude::CLAUDE.agent(),
    codex::CODEX.agent(),
    gemini::GEMINI.agent(),
    opencode::OPENCODE.agent(),
    pi::PI.agent(),
    copilot::COPILOT.agent(),
    cursor::CURSOR,
    vscode::VS_CODE.agent(),
    cline::CLINE.agent(),
    qwen::QWEN.agent(),
    kilo::KILO.agent(),
];

/// About how much of a transcript one batch covers.
const BATCH_BYTES: u64 = 8 << 20;

/// For a list of calls. Those that never get a result must not make it grow without end.
fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    const MAX_OPEN_CALLS: usize = 512;
    list.drain(..list.len().saturating_sub(MAX_OPEN_CALLS - 1));
    list.push(item);
}
