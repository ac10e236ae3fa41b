//! Cursor, from its documented hooks. Its own stores are not documented, and are not read.

mod hooks;
mod settings;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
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
    prompt_link: Some(prompt_link),
    ..PROGRAM.agent(&Cursor)
};

/// Cursor ignores a longer one.
const MAX_LINK_BYTES: usize = 8_000;

fn prompt_link(text: &str) -> Option<String> {
    // A plus for a space leaves room for much more text.
    let text = utf8_percent_encode(text, NON_ALPHANUMERIC).to_string().replace("%20", "+");
    let link = format!("cursor://anysphere.cursor-deeplink/prompt?text={text}");
    (link.len() <= MAX_LINK_BYTES).then_some(link)
}
