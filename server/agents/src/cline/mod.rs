//! Cline: its command line, and its extension for VS Code. Both keep their sessions in one place.
//!
//! No hook tells of a prompt, so a run begins when the transcript shows one. Cline writes that
//! before the run's first call.

mod extension;
mod hooks;
mod reading;
mod resume;
mod scripts;
mod settings;
mod tools;
mod transcripts;
mod writing;

#[cfg(test)]
mod tests;

use turnback_engine::agent::Agent;

use crate::program::Program;

pub struct Cline {
    pub program: Program,
}

pub const CLINE: Cline = Cline {
    program: Program {
        name: "cline",
        title: "Cline",
        folder: ".cline",
        variables: &["CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR"],
        ..Program::USUAL
    },
};

impl Cline {
    pub const fn agent(&'static self) -> Agent {
        Agent {
            reports_prompts: false,
            subagents_outlive_replies: false,
            asks_without_event: true,
            purposes: tools::TOOLS.purposes,
            mcp_prefix: "",
            ..self.program.whole_agent(self)
        }
    }
}
