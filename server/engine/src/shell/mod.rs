//! Reads an agent's command line, without running any of it.
//!
//! What is read here is evidence. It is never a reason to skip recording what changed, and a line
//! that cannot be read may do anything.

mod file_programs;
mod git_use;
mod line;
mod programs;
mod quoting;
mod reach;
mod target;
mod tasks;
mod test_command;
mod words;

pub use git_use::{GitPart, GitUse, Hiding};
pub use line::{Command, Line, plain_words};
pub use quoting::{quote, quote_all};
pub use reach::Reach;
pub use target::{AS_IN_A_SHELL, Action, Target};
pub use test_command::TestCommand;
