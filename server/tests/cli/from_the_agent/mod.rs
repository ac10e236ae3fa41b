//! Turnback as an agent uses it: in its shell, through `/turnback`, and as an MCP server.

mod going_back;
mod mcp;
mod setup;

use crate::support::{Agent, Sandbox};

/// Its Run 1 has changed `a` and deleted `b`, and Run 2 has begun.
fn asked_to_undo() -> (Sandbox, Agent) {
    let files = [("a", "0\n"), ("b", "0\n"), (".gitignore", "data/\n.env\n")];
    let sandbox = Sandbox::with_files(&files);
    sandbox.commit();
    let mut agent = sandbox.agent();
    agent.run("Change things", |it| [it.write("a", "1\n"), it.shell("rm b")]);
    agent.prompt("Undo that");
    (sandbox, agent)
}
