//! Cursor, from its documented hooks. Its own stores are not documented, and are not read.

mod hooks;
mod settings;

use turnback_engine::agent::Agent;

pub use self::hooks::no_objection;
use crate::program::Program;

struct Cursor;

const PROGRAM: Program =
    Program { name: "cursor", title: "Cursor", folder: ".cursor", ..Program::USUAL };

pub const CURSOR: Agent = Agent {
    purposes: hooks::TOOLS.purposes,
    mcp_prefix: "MCP:",
    // Its terminal agent reports no stop under `-p`.
    reports_every_failure: false,
    ..PROGRAM.agent(&Cursor)
};
