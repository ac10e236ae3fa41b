//! Codex CLI. It calls a session a thread, a run a turn, and a transcript a rollout.
//!
//! In direct mode the model calls tools. In code mode it sends a script that calls them: the
//! script is what the conversation holds, and the calls inside it are what hooks report.

mod calls;
mod config;
mod entries;
mod hooks;
mod index;
mod line;
pub mod patch;
mod reading;
mod resume;
mod settings;
mod shared_server;
mod tools;
mod transcripts;
mod writing;

#[cfg(test)]
mod tests;

use turnback_engine::agent::Agent;

use crate::program::Program;

pub struct Codex {
    pub program: Program,
}

pub const CODEX: Codex = Codex {
    program: Program {
        name: "codex",
        title: "Codex",
        folder: ".codex",
        variables: &["CODEX_HOME"],
        // A subagent has a thread of its own.
        session_variables: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
        // The oldest known to report calls and subagents.
        oldest: [0, 135, 0],
        ..Program::USUAL
    },
};

impl Codex {
    pub const fn agent(&'static self) -> Agent {
        Agent {
            tries_before_asking: true,
            placeholders: &[".agents", ".aws", ".codex"],
            purposes: tools::TOOLS.purposes,
            ..self.program.whole_agent(self)
        }
    }
}
