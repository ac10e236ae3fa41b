//! What a command does until the daemon answers: it shows progress, and passes Ctrl-C on.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use turnback_platform::interrupt::Interrupt;
use turnback_protocol::methods::CANCELLABLE_WRITES;

use super::output;
use super::text::line;
use crate::client::{Progress, Waiter};

/// A quicker answer shows nothing, since the line would only flash.
const QUIET_TIME: Duration = Duration::from_millis(500);

/// A line that wraps could not be cleared again.
const MAX_CHARACTERS: usize = 60;

struct Waiting {
    began: Instant,
    words: String,
    percentage: Option<u32>,
    shown: String,
    /// Any other request only reads or is short, and Ctrl-C just ends the command.
    interrupt: Option<Interrupt>,
}

/// `None` if there is nothing to show or to pass on.
pub fn waiter(method: &str) -> Option<Box<dyn Waiter>> {
    let interrupt = CANCELLABLE_WRITES.contains(&method).then(Interrupt::catch).flatten();
    if interrupt.is_none() && !io::stderr().is_terminal() {
        return None;
    }
    let (began, words) = (Instant::now(), "Working".into());
    Some(Box::new(Waiting { began, words, percentage: None, shown: String::new(), interrupt }))
}

impl Waiter for Waiting {
    fn hear(&mut self, Progress { title, message, percentage }: Progress) {
        if let Some(words) = message.or(title) {
            self.words = line(&words).chars().take(MAX_CHARACTERS).collect();
            self.percentage = percentage;
        }
    }

    fn goes_on(&mut self) -> bool {
        let is_interrupted = self.interrupt.as_ref().is_some_and(Interrupt::has_come);
        let waited = self.began.elapsed();
        let percentage = self.percentage.map(|it| format!("{it:3}% ")).unwrap_or_default();
        let text = match is_interrupted {
            true => "Stopping as soon as that leaves nothing half done".into(),
            false => format!("{percentage}{} ({} s)", self.words, waited.as_secs()),
        };
        if (is_interrupted || waited >= QUIET_TIME) && text != self.shown {
            output::progress(&text);
            self.shown = text;
        }
        !is_interrupted
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if !self.shown.is_empty() {
            output::progress("");
        }
    }
}
