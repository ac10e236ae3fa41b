//! What the agent will still remember, when the conversation is taken to another point.

use crate::conversation::tabs;
use crate::error::Result;
use crate::project::Worker;
use crate::timeline::{Native, Position, Session};
use crate::{agent, process};

/// Without a `head`, nothing is left of the conversation.
pub fn note(worker: &Worker, session: &Session, head: Option<Position>) -> Result<Option<String>> {
    let Ok(agent) = agent::named(&session.agent) else { return Ok(None) };
    let is_open = |native: &Native| native.open && native.process.is_some_and(process::lives);
    let title = agent.title;
    Ok(Some(if agent.resume.is_none() {
        format!("{title}'s conversation cannot be rewound, so it still remembers everything.")
    } else if agent.is_part_of_editor {
        "The conversation goes on in a new chat. The old one stays, and remembers everything."
            .into()
    } else if tabs::has_tab(&worker.project.home, &session.name) {
        tabs::RESTART_WARNING.into()
    } else if Native::of_session(worker.store(), session.id)?.iter().any(is_open) {
        let next = match head {
            Some(_) => "go on in the new session that Turnback writes",
            None => "start it anew",
        };
        format!("The {title} that you have open still remembers everything. Quit it, and {next}.")
    } else {
        format!(
            "Turnback gives you a new session to go on in. The old one stays in {title}'s own list, and remembers everything."
        )
    }))
}
