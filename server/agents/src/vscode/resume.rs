//! Saves a new chat, and says how a window opens it. No program can be started on one.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use turnback_engine::agent::{Environment, History, Resume, Start, Written};
use turnback_engine::error::{Error, Result};
use turnback_protocol::{EditorCommand, InEditor, Launch, Panel, PanelFile};
use uuid::Uuid;

use super::storage::{self, CHATS, EXPORT};
use super::{VsCode, writing};
use crate::files;
use crate::panel::{command, file_argument, uri_argument};

impl Resume for VsCode {
    fn write(&self, environment: &Environment, history: History) -> Result<Written> {
        let session = Uuid::new_v4().to_string();
        let transcript = storage::waiting_chat(environment, &session)?;
        let chat = writing::chat(history, &session)?;
        files::save_session(
            self,
            Written::new(session, history.cwd(), transcript),
            &chat.to_string(),
        )
    }

    fn launch(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let cwd = session.cwd.to_string_lossy().into_owned();
        let mut instructions = format!(
            "This conversation goes on in VS Code's chat. Open {cwd} in VS Code, right-click the session in Turnback's Timeline, and choose Open in Chat."
        );
        if start.prompt.is_some() {
            instructions += " Your prompt has not been sent, so type it there.";
        }
        let waiting = storage::waiting_chat(environment, &session.session).ok();
        let waiting = waiting.filter(|file| file.is_file());
        let mut panels = vec![saved_chat(&session.session, waiting.as_deref())];
        panels.extend(waiting.filter(|file| *file == session.transcript).map(|it| import(&it)));
        for panel in &mut panels {
            panel.commands.extend(first_prompt(start));
        }
        let in_editor = Some(InEditor { panels, instructions: Some(instructions) });
        Launch { title: self.program.title.into(), cwd, in_editor, ..Launch::default() }
    }

    fn headless(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        self.launch(environment, session, start)
    }

    fn compaction(&self, _: &Environment, _: &Written) -> Result<Launch> {
        let message = format!("{} compacts only in its own panel", self.program.title);
        Err(Error::bad_input(message, "Type /compact there."))
    }

    fn save_command(&self, storage: &Path) -> Option<EditorCommand> {
        Some(command("workbench.action.chat.export", [file_argument(&storage.join(EXPORT))]))
    }
}

/// Among the window's own chats it is saved like any other, and its hooks give the id of its file.
/// Only an editor tab can be told which chat to show, so it goes to the panel from there.
fn saved_chat(session: &str, waiting: Option<&Path>) -> Panel {
    let chat = format!("vscode-chat-session://local/{}", BASE64_URL_SAFE_NO_PAD.encode(session));
    let chat = json!({"resource": uri_argument(&chat)});
    let file = waiting.map(|file| PanelFile {
        from: file.to_string_lossy().into(),
        to: format!("{CHATS}/{session}.json"),
    });
    let commands = vec![
        command("workbench.action.chat.openSessionInEditorGroup", [chat]),
        command("workbench.action.chat.openInSidebar", []),
    ];
    Panel { extension: None, file, commands }
}

/// For a remote window, whose chats are on another computer. VS Code does not save an imported one.
fn import(chat: &Path) -> Panel {
    let options = json!({"inputPath": file_argument(chat), "target": "chatViewPane"});
    let commands = vec![command("workbench.action.chat.import", [options])];
    Panel { extension: None, file: None, commands }
}

fn first_prompt(start: &Start) -> Option<EditorCommand> {
    let prompt = start.prompt?;
    // A space of no width keeps a prompt from being taken for a command or a participant.
    let is_special = prompt.trim_start().starts_with(['/', '@', '!']);
    let query = if is_special { format!("\u{200b}{prompt}") } else { prompt.into() };
    let files: Vec<Value> = start.attachments.iter().map(|file| file_argument(file)).collect();
    Some(command("workbench.action.chat.open", [json!({"query": query, "attachFiles": files})]))
}
