//! Tells from a table of an agent's tools what a call does.

use serde_json::Value;
use turnback_engine::timeline::{Call, Effect};

use crate::json::text;
use crate::purpose::{Purpose, Purposes};

pub struct Tools {
    /// Those that run a command line.
    pub shells: &'static [&'static str],
    /// Those that write one file, which the first of `paths` in their input names.
    pub writers: &'static [&'static str],
    pub paths: &'static [&'static str],
    /// Those that only read, or write only the agent's own state.
    pub readers: &'static [&'static str],
    /// The first of these that an input has says what the call acts on.
    pub subjects: &'static [&'static str],
    pub purposes: Purposes,
}

impl Tools {
    pub fn call(&self, id: &str, tool: &str, input: &Value) -> Call {
        let delegates = |(purpose, tools): &(Purpose, &[&str])| {
            *purpose == Purpose::Delegates && tools.contains(&tool)
        };
        let effect = match self.path(input) {
            Some(path) if self.writers.contains(&tool) => Effect::Writes(vec![path.into()]),
            _ if self.purposes.iter().any(delegates) => Effect::Contains,
            _ if self.readers.contains(&tool) => Effect::Reads,
            _ => Effect::Unknown,
        };
        let subject = self.subjects.iter().find_map(|key| text(input, key)).unwrap_or_default();
        Call {
            id: id.into(),
            tool: tool.into(),
            input: input.clone(),
            subject: subject.into(),
            effect,
            is_command: self.shells.contains(&tool),
            inside: None,
        }
    }

    pub fn path<'a>(&self, input: &'a Value) -> Option<&'a str> {
        self.paths.iter().find_map(|key| text(input, key))
    }
}
