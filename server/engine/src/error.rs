//! The one error type: a stable code for programs, a cause and a next step for people.

use std::fmt::{self, Display};
use std::path::Path;

pub use turnback_protocol::ErrorCode;
use turnback_protocol::Preview;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Error {
    pub code: ErrorCode,
    /// The cause, naming the path or id.
    pub message: String,
    /// What the person can do next.
    pub hint: String,
    pub preview: Option<Box<Preview>>,
    /// The one whose run is in the way.
    pub session: Option<String>,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into(), preview: None, session: None }
    }

    pub fn bad_input(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorCode::BadInput, message, hint)
    }

    pub fn not_found(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorCode::NotFound, message, hint)
    }

    /// A failure of the system, for which there is no more particular advice.
    pub fn failed(message: impl Into<String>) -> Self {
        let hint = "Mend the cause and try again. `turnback status` lists recent problems.";
        Self::new(ErrorCode::Failed, message, hint)
    }

    /// For a panic, which has gone to the `log`.
    pub fn bug(log: &Path) -> Self {
        let message = format!("Turnback has hit a bug, which is described in {}", log.display());
        Self::new(ErrorCode::Failed, message, "Please report it with that description.")
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Says what was being attempted when a library failed.
pub trait Context<T> {
    /// `attempt` completes the sentence "Could not ...".
    fn could_not<S: Display>(self, attempt: impl FnOnce() -> S) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn could_not<S: Display>(self, attempt: impl FnOnce() -> S) -> Result<T> {
        self.map_err(|cause| Error::failed(format!("Could not {}: {cause}", attempt())))
    }
}
