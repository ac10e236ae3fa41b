//! Gemini CLI.

pub mod attachments;
mod call_ids;
pub mod edits;
mod hooks;
pub mod messages;
mod reading;
mod resume;
mod settings;
pub mod tools;
mod transcripts;
mod writing;

#[cfg(test)]
mod tests;

use turnback_engine::agent::Agent;

use crate::program::Program;

pub struct Gemini {
    pub program: Program,
}

pub const GEMINI: Gemini = Gemini {
    program: Program {
        name: "gemini",
        title: "Gemini CLI",
        folder: ".gemini",
        variables: &["GEMINI_CLI_HOME", "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_SANDBOX"],
        variable_names_parent: true,
        // The first that writes a call down before it runs, which is how a hook learns its id.
        oldest: [0, 72, 0],
        version_in_package: true,
        ..Program::USUAL
    },
};

impl Gemini {
    pub const fn agent(&'static self) -> Agent {
        Agent {
            subagents_outlive_replies: false,
            reports_every_failure: false,
            purposes: tools::TOOLS.purposes,
            mcp_prefix: "mcp_",
            ..self.program.whole_agent(self)
        }
    }
}
