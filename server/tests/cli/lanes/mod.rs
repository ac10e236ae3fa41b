//! Lanes: forking, comparing, landing and deleting. Git itself must accept all that is made.

mod bisect;
mod deleting;
mod forks;
mod landing;
mod listing;
mod making;
mod supplies;
mod unfinished;

use std::path::Path;

use turnback_protocol::{Lane, Lanes, MadeLane};

use crate::support::{Agent, Picture, Sandbox, lines};

/// A repository with uncommitted and ignored files, in which an agent has made two edits.
fn worked_in() -> (Sandbox, Agent, String, Picture) {
    let sandbox =
        Sandbox::with_files(&[("a", &lines(&[])), (".gitignore", ".env\ndeps/\n"), ("gone", "x")]);
    sandbox.commit();
    sandbox.sh(
        "echo secret > .env; chmod 600 .env; echo draft > untracked; mkdir empty; ln -s a link",
    );
    let mut agent = sandbox.agent();
    let (call, picture) = agent.run("Edit", |agent| {
        let first = (agent.shell("sed -i s/01/first/ a; rm gone"), sandbox.picture());
        agent.edit("a", "line 20", "second");
        first
    });
    (sandbox, agent, call, picture)
}

fn lanes(sandbox: &Sandbox) -> Vec<Lane> {
    sandbox.json::<Lanes>(&["lane", "list"]).lanes
}

fn new_lane(sandbox: &Sandbox, arguments: &[&str]) -> Lane {
    sandbox.json::<MadeLane>(&[&["lane", "new"], arguments].concat()).lane
}

fn picture(lane: &Lane) -> Picture {
    Picture::of(Path::new(&lane.root))
}

#[track_caller]
fn sh_in(sandbox: &Sandbox, lane: &Lane, script: &str) -> String {
    sandbox.sh(&format!("cd '{}'; {script}", lane.root))
}

#[track_caller]
fn assert_no_trace(sandbox: &Sandbox) {
    assert_eq!(lanes(sandbox).len(), 1);
    assert!(!sandbox.outside("project-lanes").exists());
    assert_eq!(
        sandbox.sh(
            "git fsck --strict --no-dangling; git worktree list | wc -l; git branch --format='%(refname:short)'"
        ),
        "1\nmain\n"
    );
}
