//! VS Code's own chat, with the agent that runs in the editor. It calls a run a request, and one
//! answer of the model a round.
//!
//! It keeps two files of each session. The *chat* is the conversation, and is saved about once a
//! minute. The *log* that hooks are told of is always current, but has no results of calls.

mod chat;
mod edits;
mod hooks;
mod reading;
mod resume;
mod settings;
mod storage;
mod subagents;
mod tools;
mod transcripts;
mod writing;

#[cfg(test)]
mod tests;

use turnback_engine::agent::Agent;

use crate::program::Program;

pub struct VsCode {
    pub program: Program,
}

pub const VS_CODE: VsCode = VsCode {
    program: Program {
        name: "vscode",
        title: "VS Code Chat",
        variables: &["XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA"],
        ..Program::USUAL
    },
};

impl VsCode {
    pub const fn agent(&'static self) -> Agent {
        Agent {
            is_part_of_editor: true,
            subagents_outlive_replies: false,
            purposes: tools::TOOLS.purposes,
            mcp_prefix: "mcp_",
            ..self.program.whole_agent(self)
        }
    }
}
