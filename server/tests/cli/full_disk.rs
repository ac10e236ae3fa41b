//! The disk that holds the project and the store is full.

use std::env;
use std::process::Command;

use crate::support::{Ran, Sandbox, assert_contains, unshare};

const INSIDE: &str = "TURNBACK_TEST_SMALL_DISK";
const FILL: &str = "mkdir -p out; cat /dev/zero >> out/log || true";

/// Runs this test again, with a small disk of its own for temporary folders.
pub fn on_small_disk(test: impl FnOnce(&Sandbox)) {
    if env::var_os(INSIDE).is_some() {
        return test(&Sandbox::with_files(&[("a", "old\n"), (".gitignore", "out/\n")]));
    }
    let disk = tempfile::tempdir().unwrap();
    let mut again = Command::new("unshare");
    again.args(unshare("--mount"));
    again.args(["sh", "-c", r#"mount -t tmpfs -o size=200m small "$TMPDIR" && exec "$@""#, "sh"]);
    again
        .arg(env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()]);
    let ran = Ran::from(again.env("TMPDIR", disk.path()).env(INSIDE, "1").output().unwrap());
    assert_contains(&ran.exits(0).stdout, "1 passed");
}

#[test]
fn a_rollback_and_a_redo_work_however_often_the_disk_fills() {
    on_small_disk(|sandbox| {
        let mut agent = sandbox.agent();
        agent.run("Work", |it| it.shell("echo new > a; head -c 500000 /dev/urandom > made"));

        for _ in 0..3 {
            sandbox.sh(FILL);
            sandbox.back();
            assert_eq!((&*sandbox.read("a"), sandbox.exists("made")), ("old\n", false));
            sandbox.sh(FILL);
            sandbox.go(&["redo"]);
            assert!(sandbox.exists("made"));
            sandbox.sh("rm -r out; turnback checkpoint; turnback status");
        }
        sandbox.assert_verifies();
    });
}

#[test]
fn without_room_for_a_new_file_forget_shrinks_the_old_one_and_says_what_is_left() {
    on_small_disk(|sandbox| {
        sandbox.sh(
            "for n in 1 2 3; do head -c 20000000 /dev/urandom > big$n; turnback checkpoint; done",
        );
        sandbox.sh("rm big?; turnback checkpoint; turnback daemon stop; rm -r ../turnback/reserve");
        // With a file in its place, no reserve is made.
        sandbox.sh(&format!("touch ../turnback/reserve; {FILL}; truncate -s -15MB out/log"));

        let refusal = sandbox.refused(&["forget", "big1", "--yes"]);

        assert_contains(&refusal.message, "traces may be left");
        assert!(sandbox.status().store_bytes < 50_000_000);
        sandbox.sh("rm -r out; turnback gc");
        sandbox.assert_verifies();
    });
}

#[test]
fn a_daemon_starts_and_rolls_back() {
    on_small_disk(|sandbox| {
        sandbox.agent().run("Work", |agent| agent.shell("echo new > a"));
        sandbox.stop_daemon();
        sandbox.sh(FILL);

        sandbox.back();

        assert_eq!(sandbox.read("a"), "old\n");
    });
}

#[test]
fn on_a_disk_without_the_reserve_the_file_that_grew_makes_room() {
    on_small_disk(|sandbox| {
        sandbox.sh("mount -t tmpfs -o size=8m own .");
        sandbox.sh("echo old > a; echo short > grown; echo out/ > .gitignore");
        let mut agent = sandbox.agent();
        agent.run("Work", |it| it.shell("echo new > a; head -c 3000000 /dev/zero >> grown"));
        sandbox.sh(FILL);

        sandbox.back();

        assert_eq!(sandbox.sh("cat a grown"), "old\nshort\n");
    });
}

#[test]
fn the_call_that_fills_the_disk_is_recorded_and_what_cannot_be_stored_is_named() {
    on_small_disk(|sandbox| {
        let command = format!(
            "echo new > a; head -c 4000000 /dev/urandom > fits; head -c 30000000 /dev/urandom > large; {FILL}"
        );
        // Without a transcript, which the agent could not write either.
        sandbox.agent_without_transcript().run("Work", |agent| agent.shell(&command));

        let ran = sandbox.turnback(&["rollback", "run:1", "--before", "--files-only", "--yes"]);

        assert_contains(&ran.exits(3).stdout, "no room");
        assert_eq!(sandbox.sh("cat a; ls"), "old\na\nlarge\nout\n");

        sandbox.sh("rm -r out");
        sandbox.try_going(&["rollback", "run:1", "--before", "--files-only"]);
        assert_eq!(sandbox.sh("ls"), "a\n");
    });
}
