//! Saves a new thread, and starts Codex on it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use turnback_engine::agent::{Environment, History, Resume, Start, Written};
use turnback_engine::error::Result;
use turnback_protocol::{Launch, Panel};
use uuid::Uuid;

use super::{Codex, index, transcripts, writing};
use crate::{files, json_lines, panel, program};

const IMAGES: &[&str] = &["png", "jpg", "jpeg", "gif", "webp"];

/// Linux takes no argument over 128 KiB.
const MAX_PROMPT_BYTES: usize = 100 << 10;

impl Resume for Codex {
    fn write(&self, environment: &Environment, history: History) -> Result<Written> {
        let conversation = match history {
            History::Own(conversation) => conversation,
            History::Text(turns, cwd) => &writing::conversation_of(turns, cwd),
        };
        let (session, home) = (Uuid::now_v7().to_string(), self.program.home(environment)?);
        let transcript = transcripts::new_rollout(&home, &session);
        let text = writing::text_of(conversation, &home, &session)?;
        files::save_session(self, Written::new(session, history.cwd(), transcript), &text)
    }

    fn add_to_list(&self, environment: &Environment, session: &Written) -> Result<()> {
        index::add(&self.program, environment, session)
    }

    fn launch(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let mut argv =
            vec![self.program.word(environment), "resume".into(), session.session.clone()];
        argv.extend(
            start.compact_at.map(|it| format!("--config=model_auto_compact_token_limit={it}")),
        );
        let mut prompt = start.prompt.unwrap_or_default().to_owned();
        for file in start.attachments {
            match image(file) {
                Some(image) => argv.push(format!("--image={image}")),
                None => attach(&mut prompt, file),
            }
        }
        // Codex would run the rest as a shell command.
        if prompt.starts_with('!') {
            prompt.insert(0, ' ');
        }
        if !prompt.is_empty() {
            argv.extend(["--".into(), prompt]);
        }
        self.program.launch(environment, argv, &session.cwd)
    }

    /// Its panel cannot be given a prompt.
    fn panel(&self, origin: &Path, session: &Written, start: &Start) -> Option<Panel> {
        let began = json_lines::object_at(origin, 0);
        if began["payload"]["originator"] != "codex_vscode" || start.prompt.is_some() {
            return None;
        }
        let thread =
            panel::uri_argument(&format!("openai-codex://route/local/{}", session.session));
        let open = panel::command("vscode.openWith", [thread, "chatgpt.conversationEditor".into()]);
        Some(panel::of_extension("openai.chatgpt", open))
    }

    fn headless(&self, environment: &Environment, session: &Written, start: &Start) -> Launch {
        let mut launch = self.launch(environment, session, start);
        launch.argv.splice(1..1, ["exec", "--skip-git-repo-check"].map(String::from));
        launch
    }

    fn compaction(&self, environment: &Environment, session: &Written) -> Result<Launch> {
        let argv = vec![self.program.word(environment), session.session.clone()];
        let launch = self.program.launch(environment, argv, &session.cwd);
        program::through_fifo(include_str!("compact.sh"), launch)
    }
}

/// Codex splits the option's value at commas.
fn image(file: &Path) -> Option<&str> {
    let extension = file.extension()?.to_ascii_lowercase();
    file.to_str().filter(|path| !path.contains(',') && IMAGES.iter().any(|it| extension == *it))
}

/// Codex attaches images only. Text that fits goes into the prompt, and any other file is named.
fn attach(prompt: &mut String, file: &Path) {
    let room = MAX_PROMPT_BYTES.saturating_sub(prompt.len());
    let mut text = String::new();
    let read = File::open(file).and_then(|file| file.take(room as u64).read_to_string(&mut text));
    prompt.push_str(&match read {
        Ok(length) if length < room && !text.contains('\0') => {
            let text = text.trim_end_matches('\n');
            format!("\n\n<attachment path={file:?}>\n{text}\n</attachment>")
        }
        _ => format!("\n\nRead the attached file {file:?}."),
    });
}
