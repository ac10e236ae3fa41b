//! What git cannot bring back comes back: ignored data, large files, and paths outside the project.

mod attributes;
mod budget;
mod data;
mod first_snapshot;
mod outside;
mod privacy;
mod projects;

use crate::support::{Sandbox, wait_for};

/// A repository with an ignored folder and an ignored binary file, and a folder of the person's beside it.
fn project() -> Sandbox {
    fill(Sandbox::new())
}

fn fill(sandbox: Sandbox) -> Sandbox {
    sandbox.write(".gitignore", "data/\n*.bin\nnode_modules/\n");
    sandbox.write("app.py", "1\n");
    sandbox.commit();
    (0..12).for_each(|number| sandbox.write(format!("data/images/{number}"), noise(number, 300)));
    sandbox.write("data/labels.csv", "id,label\n1,cat\n");
    sandbox.write("model.bin", noise(99, 1 << 20));
    sandbox.write("../documents/thesis.txt", "months\n");
    sandbox.write("../documents/notes.txt", "weeks\n");
    sandbox
}

fn noise(seed: u64, bytes: usize) -> Vec<u8> {
    let mut noise = vec![0; bytes];
    fastrand::Rng::with_seed(seed).fill(&mut noise);
    noise
}

fn configure(sandbox: &Sandbox, capture: &str) {
    sandbox.write("../turnback/config.toml", format!("[capture]\n{capture}\n"));
}

/// Nothing is copied behind the agent from here on, as when it is quicker than the disk.
fn stop_copying_behind(sandbox: &Sandbox) {
    sandbox.write("../gates/copy", "");
    sandbox.set_variable("TURNBACK_TEST_GATES", sandbox.outside("gates"));
}

fn wait_for_copies(sandbox: &Sandbox) {
    wait_for("the copies", || !unprotected(sandbox).contains("not copied"));
}

/// One line for each path.
fn unprotected(sandbox: &Sandbox) -> String {
    sandbox.status().unprotected.iter().map(|gap| format!("{gap}\n")).collect()
}

/// An agent runs a script that no command line tells anything about.
fn run_script(sandbox: &Sandbox, script: &str) -> String {
    sandbox.add_program("tidy", &format!("#!/bin/sh -e\n{script}\n"));
    sandbox.agent().run("Tidy", |agent| agent.shell("tidy"))
}

/// After `harm`, going back restores all that `look` sees, and a redo and going back again are exact.
#[track_caller]
fn assert_reversible<T: PartialEq + std::fmt::Debug>(
    sandbox: &Sandbox,
    look: impl Fn() -> T,
    harm: impl FnOnce(),
) {
    let before = look();
    harm();
    let after = look();
    assert!(before != after);
    for (request, expected) in
        [(Sandbox::BACK, &before), (&["redo"], &after), (Sandbox::BACK, &before)]
    {
        let outcome = sandbox.go(request);
        assert!(
            look() == *expected,
            "{request:?} gave {:.3000}",
            format!("{:#?}", outcome.plan.files)
        );
    }
}
