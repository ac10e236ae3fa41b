//! Claude Code.

mod backups;
mod edits;
mod foreign;
pub mod hooks;
mod permissions;
mod prompts;
mod reading;
mod resume;
pub mod script;
mod settings;
mod tools;
pub mod transcripts;
mod writing;

#[cfg(test)]
mod tests;

use std::time::Duration;

use turnback_engine::agent::Agent;

use crate::program::Program;

pub struct Claude {
    pub program: Program,
}

pub const CLAUDE: Claude = Claude {
    program: Program {
        name: "claude",
        title: "Claude Code",
        folder: ".claude",
        variables: &["CLAUDE_CONFIG_DIR"],
        session_variables: &["CLAUDE_CODE_SESSION_ID"],
        installed_in: &[".local/bin", ".claude/local", ".npm-global/bin", ".bun/bin"],
        // The oldest known to report subagents, permission requests and the ids of calls.
        oldest: [2, 0, 45],
        ..Program::USUAL
    },
};

impl Claude {
    pub const fn agent(&'static self) -> Agent {
        Agent {
            reports_prompts_as_typed: true,
            purposes: tools::TOOLS.purposes,
            cache_lifetime: Some(Duration::from_hours(1)),
            ..self.program.whole_agent(self)
        }
    }
}
