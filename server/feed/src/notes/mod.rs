//! The notes that follow from recorded calls and runs, and those that come from outside.
//!
//! A call or a run is gone through again whenever it has changed, and the same rows give the same notes.

mod calls;
mod connections;
pub mod outside;
mod session_end;
pub mod worker;

use std::collections::HashMap;

use turnback_agents::mcp::McpServer;
use turnback_engine::error::Result;
use turnback_engine::ledger::Source;
use turnback_engine::store::Store;
use turnback_engine::timeline::{NativeId, Note, NoteBody};

/// For one step of work, in which agents' settings are read once.
#[derive(Default)]
pub struct Deriver {
    servers: HashMap<NativeId, Vec<McpServer>>,
}

/// A note that is not yet stored.
pub type Draft = (Note, NoteBody);

impl Deriver {
    pub fn derive(&mut self, store: &Store, changed: Source) -> Result<()> {
        match changed {
            Source::Checkpoint(id) => calls::derive(store, id, self),
            Source::RunEnd(id) => worker::derive(store, id).and(session_end::derive(store, id)),
            _ => Ok(()),
        }
    }
}
