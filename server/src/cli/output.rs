//! The only code that prints. A reader that has gone away is no failure.

use std::io::{self, ErrorKind, IsTerminal, Write};

use serde::Serialize;

use crate::error::{Context, Error, ErrorCode, Result};

pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.could_not(|| "write the output"),
    }
}

pub fn json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value).could_not(|| "write JSON")?;
    let mut text = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        match character {
            // JSON allows these control characters in strings, but terminals obey them.
            '\u{7f}'..='\u{9f}' => text += &format!("\\u{:04x}", character as u32),
            _ => text.push(character),
        }
    }
    print(&(text + "\n"))
}

/// For questions, progress and errors, which are not part of a command's result.
pub fn aside(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// The end of input is a refusal.
pub fn confirm(question: &str) -> bool {
    aside(&format!("{question} [y/N] "));
    let mut answer = String::new();
    let _ = io::stdin().read_line(&mut answer);
    if !io::stdin().is_terminal() || !answer.ends_with('\n') {
        aside("\n");
    }
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

/// Fails unless the person agrees.
pub fn require_yes(question: &str) -> Result<()> {
    if confirm(question) {
        return Ok(());
    }
    let hint = "Answer y to go ahead, or pass --yes.";
    Err(Error::new(ErrorCode::Failed, "Not confirmed; nothing was changed", hint))
}
