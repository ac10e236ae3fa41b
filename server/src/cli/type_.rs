//! `turnback type`, which the daemon names in the launch of an agent that takes no prompt on its
//! command line. It shows the agent's terminal UI, pastes the prompt, and passes all else through.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use turnback_engine::agent::{self, Cursor, Transcripts, Typing};
use turnback_engine::error::{Context, Error, Result};
use turnback_engine::timeline::{Entry, Outcome};
use turnback_platform::child::become_program;
use turnback_platform::terminal::InnerTerminal;

use super::{Exit, output, text};

/// How often the window's size and the transcript are looked at.
const TICK: Duration = Duration::from_millis(100);

/// An Enter that came with the text would count as pasted.
const PAUSE_BEFORE_ENTER: Duration = Duration::from_millis(300);

/// Without a person to look at the screen, an agent that shows something else would wait for ever.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Arguments {
    agent: String,
    /// End the agent once this transcript shows that it has answered
    #[arg(long)]
    until_answered: Option<PathBuf>,
    #[arg(long, allow_hyphen_values = true)]
    prompt: String,
    #[arg(last = true, required = true)]
    argv: Vec<String>,
}

pub fn run(Arguments { agent, until_answered, prompt, argv }: Arguments) -> Result<Exit> {
    let agent = agent::named(&agent)?;
    let resume = agent.require_resume()?;
    let typing = resume.typing(&prompt).ok_or("it takes its prompt on the command line");
    let typing = typing.could_not(|| format!("type into {}", agent.title))?;
    let command = || {
        let mut command = Command::new(&argv[0]);
        command.args(&argv[1..]);
        command
    };
    let mut answer = until_answered.map(|path| Answer::after_end_of(resume, path)).transpose()?;
    let started = match InnerTerminal::start(command()) {
        Err(cause) if cause.kind() == io::ErrorKind::Unsupported && answer.is_none() => {
            let ask = format!("Copy this prompt for {}, and press Enter.", agent.title);
            output::aside(&format!("{}\n{ask}", text::block(&prompt)));
            io::stdin()
                .read_line(&mut String::new())
                .and_then(|_| Err(become_program(&mut command())))
        }
        started => started,
    };
    let mut terminal = started.could_not(|| format!("start {}", argv[0]))?;
    let outcome = relay(&mut terminal, &typing, answer.as_mut());
    if answer.is_some() || outcome.is_err() {
        let _ = terminal.program.kill();
    }
    let status = terminal.program.wait().could_not(|| format!("wait for {}", agent.title))?;
    match outcome? {
        None if answer.is_none() && status.success() => Ok(Exit::Done),
        Some(outcome) if outcome == Outcome::COMPLETED => Ok(Exit::Done),
        other => {
            let cause = other.and_then(|outcome| outcome.failure).unwrap_or(status.to_string());
            Err(Error::failed(format!("{} did not finish: {cause}", agent.title)))
        }
    }
}

/// Returns once the agent has ended, or has given the awaited answer. While that is awaited,
/// nothing is shown.
fn relay(
    terminal: &mut InnerTerminal,
    typing: &Typing,
    mut answer: Option<&mut Answer>,
) -> Result<Option<Outcome>> {
    let device = || terminal.device.try_clone().could_not(|| "use the agent's terminal");
    let drawn = read_in_background(device()?);
    if answer.is_none() && io::stdin().is_terminal() {
        let mut keys = device()?;
        thread::spawn(move || io::copy(&mut io::stdin(), &mut keys));
    }
    let (began, mut typist) = (Instant::now(), Typist::Waiting(Vec::new()));
    loop {
        let bytes = match drawn.recv_timeout(TICK) {
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            received => received.unwrap_or_default(),
        };
        // A process that the agent has left behind may hold its terminal open.
        if bytes.is_empty() && !matches!(terminal.program.try_wait(), Ok(None)) {
            return Ok(None);
        }
        terminal.follow_size();
        if let Some(keys) = typist.next_keys(typing, &bytes) {
            (&terminal.device).write_all(keys.as_bytes()).could_not(|| "type the prompt")?;
        }
        let Some(answer) = &mut answer else {
            let shown = io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush());
            shown.could_not(|| "show the agent's terminal")?;
            continue;
        };
        if let Some(outcome) = answer.outcome()? {
            return Ok(Some(outcome));
        }
        if typist != Typist::Done && began.elapsed() > PATIENCE {
            return Err(Error::failed("The agent did not ask for a prompt"));
        }
    }
}

fn read_in_background(mut device: File) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = [0; 1 << 14];
        while let Ok(length @ 1..) = device.read(&mut buffer) {
            let _ = sender.send(buffer[..length].to_vec());
        }
    });
    receiver
}

#[derive(Debug, PartialEq)]
enum Typist {
    /// With the end of what has been drawn so far.
    Waiting(Vec<u8>),
    /// Enter follows only if the screen has changed, since a dialog may be in the way.
    Pasted,
    SeenAt(Instant),
    Done,
}

impl Typist {
    fn next_keys(&mut self, typing: &Typing, drawn: &[u8]) -> Option<String> {
        const KEPT_BYTES: usize = 256;
        match self {
            Self::Waiting(screen) => {
                screen.drain(..screen.len().saturating_sub(KEPT_BYTES));
                screen.extend(drawn);
                let screen = String::from_utf8_lossy(screen);
                if typing.signs.iter().any(|sign| screen.contains(sign)) {
                    *self = Self::Pasted;
                    return Some(pasted(&typing.text));
                }
            }
            Self::Pasted if !drawn.is_empty() => *self = Self::SeenAt(Instant::now()),
            Self::SeenAt(time) if time.elapsed() >= PAUSE_BEFORE_ENTER => {
                *self = Self::Done;
                return Some("\r".into());
            }
            _ => {}
        }
        None
    }
}

/// A control character could end the paste, and what follows it would be keys.
fn pasted(text: &str) -> String {
    let text = text.replace(|it: char| it.is_control() && it != '\n' && it != '\t', "");
    format!("\x1b[200~{text}\x1b[201~")
}

/// What a transcript gets from now on.
struct Answer {
    transcripts: &'static dyn Transcripts,
    path: PathBuf,
    cursor: Cursor,
}

impl Answer {
    fn after_end_of(transcripts: &'static dyn Transcripts, path: PathBuf) -> Result<Self> {
        let mut answer = Self { transcripts, path, cursor: Cursor::default() };
        answer.outcome()?;
        Ok(answer)
    }

    /// Reads what is new. `None` unless that ends a run.
    fn outcome(&mut self) -> Result<Option<Outcome>> {
        let (mut outcome, mut more) = (None, true);
        while more {
            let batch = self.transcripts.read_transcript(&self.path, &self.cursor)?;
            for entry in batch.records.into_iter().flat_map(|record| record.entries) {
                match entry {
                    Entry::Outcome(ended) => outcome = Some(ended),
                    Entry::Interrupted => outcome = Some(Outcome::CANCELLED),
                    Entry::Call(_) => outcome = None,
                    _ => {}
                }
            }
            (self.cursor, more) = (batch.cursor, batch.more);
        }
        Ok(outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prompt_is_pasted_once_the_sign_is_drawn_and_holds_no_keys() {
        let typing = Typing { signs: &["Ask anything"], text: "a\x1b[201~\r\nb\x03".into() };
        let mut typist = Typist::Waiting(Vec::new());
        assert_eq!(typist.next_keys(&typing, b"Loading. Ask any"), None);
        let keys = typist.next_keys(&typing, b"thing...").unwrap();
        assert_eq!(keys, "\x1b[200~a[201~\nb\x1b[201~");
        assert_eq!((typist.next_keys(&typing, b""), typist), (None, Typist::Pasted));
    }
}
