//! The undo of every day: hunks, conflicts, times and versions.

mod beside_git;
mod conflicts;
mod defaults;
mod patch;
mod review;
mod versions;

use turnback_protocol::Review;

use crate::support::{Agent, Sandbox, lines};

const ALL: &[(usize, &str)] = &[(5, "one"), (20, "two"), (35, "three")];

/// In a repository, one call has made the hunks [`ALL`] in `a`.
fn three_hunks() -> (Sandbox, Agent) {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[])), ("b", "rate 20\n")]);
    sandbox.commit();
    let mut agent = sandbox.agent();
    agent.run("Count", |it| it.write("a", &lines(ALL)));
    (sandbox, agent)
}

/// The hunks that are left to review, each as `PATH:LINE`.
#[track_caller]
fn pending(sandbox: &Sandbox) -> Vec<String> {
    places(&sandbox.json(&["review"]))
}

fn places(review: &Review) -> Vec<String> {
    let files = review.files.iter();
    files
        .flat_map(|file| file.hunks.iter().map(|it| format!("{}:{}", file.path, it.line)))
        .collect()
}

/// Returns all that the command has printed.
#[track_caller]
fn answer(sandbox: &Sandbox, command: &str, answers: &str) -> String {
    let words = Vec::from_iter(command.split(' '));
    let ran = sandbox.turnback_with_input(&words, answers.replace(' ', "\n").as_bytes()).exits(0);
    ran.stdout + &ran.stderr
}
