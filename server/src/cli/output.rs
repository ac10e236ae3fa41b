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
    print_bytes(for_stream(text, &io::stdout()).as_bytes())
}

pub fn is_terminal() -> bool {
    io::stdout().is_terminal()
}

/// As they are, so not for a terminal.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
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

/// One line in lower case, or `None` at the end of input.
pub fn ask(question: &str) -> Option<String> {
    ask_as_typed(question).map(|answer| answer.to_lowercase())
}

pub fn ask_as_typed(question: &str) -> Option<String> {
    aside(&format!("{question} "));
    let mut answer = String::new();
    let _ = io::stdin().read_line(&mut answer);
    if !io::stdin().is_terminal() || !answer.ends_with('\n') {
        aside("\n");
    }
    (!answer.is_empty()).then(|| answer.trim().into())
}

/// Asks until the answer is one of `choices`, each a letter and its meaning. The end of input is `q`.
pub fn choose(question: &str, choices: &[(char, &str)]) -> char {
    let letters = Vec::from_iter(choices.iter().map(|(letter, _)| letter.to_string())).join(",");
    loop {
        let Some(answer) = ask(&format!("{question} [{letters},?]")) else { return 'q' };
        match choices.iter().find(|(letter, _)| answer.starts_with(*letter)) {
            Some((letter, _)) => return *letter,
            None => choices
                .iter()
                .for_each(|(letter, meaning)| aside(&format!("{letter} - {meaning}\n"))),
        }
    }
}

/// The end of input is a refusal.
pub fn confirm(question: &str) -> bool {
    is_yes(&ask(&format!("{question} [y/N]")).unwrap_or_default())
}

pub fn is_yes(answer: &str) -> bool {
    matches!(answer, "y" | "yes")
}

/// Fails unless the person agrees.
pub fn require_yes(question: &str) -> Result<()> {
    if confirm(question) { Ok(()) } else { Err(not_confirmed()) }
}

pub fn not_confirmed() -> Error {
    let hint = "Answer y to go ahead, or pass --yes.";
    Error::new(ErrorCode::Failed, "Not confirmed; nothing was changed", hint)
}
