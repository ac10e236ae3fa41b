//! Pi.

mod edits;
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

pub struct Pi {
    pub program: Program,
}

pub const PI: Pi = Pi {
    program: Program {
        name: "pi",
        title: "Pi",
        folder: ".pi/agent",
        variables: &["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"],
        session_variables: &["PI_SESSION_ID"],
        // The first that tells extensions when a run is really over.
        oldest: [0, 80, 4],
        version_in_package: true,
        ..Program::USUAL
    },
};

impl Pi {
    pub const fn agent(&'static self) -> Agent {
        // Only the model's commands get the id, and not those that the person types after `!`.
        Agent { always_names_its_session: false, ..self.program.whole_agent(self) }
    }
}
