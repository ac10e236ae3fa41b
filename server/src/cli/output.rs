//! The only code that prints. A reader that has gone away is no failure.

use std::borrow::Cow;
use std::env;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::OnceLock;

use clap::ColorChoice;
use serde::Serialize;
use turnback_engine::error::{Context, Error, ErrorCode, Result};

use super::pager;

static COLOUR: OnceLock<ColorChoice> = OnceLock::new();

pub fn choose_colour(choice: ColorChoice) {
    COLOUR.get_or_init(|| choice);
}

pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(for_stream(text, &stdout).as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.could_not(|| "write the output"),
    }
}

pub fn page(text: &str) -> Result<()> {
    let stdout = io::stdout();
    let is_shown =
        stdout.is_terminal() && !text.is_empty() && pager::show(&for_stream(text, &stdout));
    if is_shown { Ok(()) } else { print(text) }
}

fn for_stream<'a>(text: &'a str, stream: &impl IsTerminal) -> Cow<'a, str> {
    let keeps_colour = || match COLOUR.get().copied().unwrap_or_default() {
        ColorChoice::Always => true,
        ColorChoice::Never => false,
        ColorChoice::Auto => {
            stream.is_terminal()
                && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
                && env::var_os("TERM").is_some_and(|name| name != "dumb")
        }
    };
    if !text.contains('\x1b') || keeps_colour() {
        return text.into();
    }
    anstream::adapter::strip_str(text).to_string().into()
}

pub fn json(value: &impl Serialize) -> Result<()> {
    print(&turnback_engine::printable::json(value)?)
}

/// For questions and errors, which are not part of a command's result.
pub fn aside(text: &str) {
    let _ = io::stderr().write_all(for_stream(text, &io::stderr()).as_bytes());
}

/// Replaces the line that the last call wrote, if there is a terminal to show it.
pub fn progress(line: &str) {
    if io::stderr().is_terminal() {
        let _ = write!(io::stderr(), "\r\x1b[K{line}");
    }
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
