//! The commands that resume a thread.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use turnback_engine::agent::{Environment, Start, Written};
use turnback_protocol::Launch;

use super::{HOME_VARIABLE, NAME, TITLE, folders};

const IMAGES: &[&str] = &["png", "jpg", "jpeg", "gif", "webp"];

/// Linux takes no argument over 128 KiB.
const MAX_PROMPT_BYTES: usize = 100 << 10;

pub fn resume(environment: &Environment, session: &Written, cwd: &Path, start: &Start) -> Launch {
    let mut argv = vec![program(environment), "resume".into(), session.session.clone()];
    argv.extend(start.compact_at.map(|it| format!("--config=model_auto_compact_token_limit={it}")));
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
    launch(environment, argv, cwd)
}

pub fn compaction(environment: &Environment, session: &Written, cwd: &Path) -> Launch {
    let script = ["/bin/sh", "-c", include_str!("compact.sh"), "compact"].map(String::from);
    let argv = script.into_iter().chain([program(environment), session.session.clone()]);
    launch(environment, argv.collect(), cwd)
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
            format!(
                "\n\n<attachment path={file:?}>\n{}\n</attachment>",
                text.trim_end_matches('\n')
            )
        }
        _ => format!("\n\nRead the attached file {file:?}."),
    });
}

fn program(environment: &Environment) -> String {
    folders::program(environment).map_or(NAME.into(), |program| program.to_string_lossy().into())
}

fn launch(environment: &Environment, argv: Vec<String>, cwd: &Path) -> Launch {
    let home = environment.get(HOME_VARIABLE);
    Launch {
        title: TITLE.into(),
        argv,
        cwd: cwd.to_string_lossy().into(),
        env: home.map(|folder| (HOME_VARIABLE.into(), folder.into())).into_iter().collect(),
    }
}
