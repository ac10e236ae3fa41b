//! Copilot CLI. VS Code's Copilot harness runs the same engine, with the same hooks and transcripts.

mod hooks;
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

pub struct Copilot {
    pub program: Program,
}

pub const COPILOT: Copilot = Copilot {
    program: Program {
        name: "copilot",
        title: "Copilot CLI",
        folder: ".copilot",
        variables: &["COPILOT_HOME"],
        session_variables: &["COPILOT_AGENT_SESSION_ID"],
        // The first that knows the events by these names.
        oldest: [1, 0, 6],
        version_in_package: true,
        ..Program::USUAL
    },
};

impl Copilot {
    pub const fn agent(&'static self) -> Agent {
        Agent {
            // A subagent's commands get its own id.
            always_names_its_session: false,
            purposes: tools::TOOLS.purposes,
            ..self.program.whole_agent(self)
        }
    }
}
