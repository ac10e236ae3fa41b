//! What the tests are built from. Every process is started by a [`Sandbox`], so that none can reach
//! the home folder or the agents of whoever runs the tests.

mod agent;
mod background;
mod commands;
mod editor;
mod mock_daemon;
#[path = "../../../engine/tests/support/picture.rs"]
mod picture;
mod rare_steps;
mod reftable;
mod sandbox;
mod terminal;

use std::time::{Duration, Instant};

pub use self::agent::{Agent, messages};
pub use self::background::{Listener, fact};
pub use self::commands::{Ran, planned, verdict};
pub use self::editor::Editor;
pub use self::mock_daemon::{MockDaemon, Reply};
pub use self::picture::Picture;
pub use self::sandbox::Sandbox;

/// Turns a hang into a failure. No test that passes waits this long.
const PATIENCE: Duration = Duration::from_secs(180);

/// For what the daemon does by itself, and tells no client of.
#[track_caller]
pub fn wait_for(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "Gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Forty lines, `line 01` to `line 40`, with some of them replaced.
pub fn lines(replaced: &[(usize, &str)]) -> String {
    let line = |number| match replaced.iter().find(|(at, _)| *at == number) {
        Some((_, text)) => format!("{text}\n"),
        None => format!("line {number:02}\n"),
    };
    (1..=40).map(line).collect()
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// The arguments with which `unshare` makes a namespace, for root and for other users.
pub fn unshare(namespace: &str) -> Vec<&str> {
    let is_root = rustix::process::geteuid().is_root();
    if is_root { vec![namespace] } else { vec!["--map-root-user", namespace] }
}
