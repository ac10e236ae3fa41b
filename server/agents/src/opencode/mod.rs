//! OpenCode.
//!
//! Its sessions are rows of a database, which is only ever opened read-only. A transcript is
//! `DATABASE/SESSION`, or a file from `opencode export`.

mod acp;
mod database;
mod edits;
mod export;
mod hooks;
mod messages;
mod reading;
mod resume;
mod settings;
mod tools;
mod transcripts;
mod writing;

#[cfg(test)]
mod tests;

use turnback_engine::agent::Agent;

use crate::program::Program;

pub struct OpenCode {
    pub program: Program,
}

pub const OPENCODE: OpenCode = OpenCode {
    program: Program {
        name: "opencode",
        title: "OpenCode",
        folder: ".config/opencode",
        variables: &["XDG_CONFIG_HOME", "XDG_DATA_HOME", "OPENCODE_DB", "OPENCODE_PURE"],
        variable_names_parent: true,
        // OpenCode sets none, so the plugin does.
        session_variables: &["TURNBACK_OPENCODE_SESSION"],
        installed_in: &[".opencode/bin", ".local/bin", ".npm-global/bin", ".bun/bin"],
        ..Program::USUAL
    },
};

impl OpenCode {
    pub const fn agent(&'static self) -> Agent {
        Agent { purposes: tools::TOOLS.purposes, mcp_prefix: "", ..self.program.whole_agent(self) }
    }
}
