//! Git, lanes and clean-up are held at a gate. Recording and going back go on meanwhile.

use std::fs;

use turnback_protocol::{History, Lanes, Space};

use crate::support::{Ran, Sandbox, assert_contains, lines, wait_for};

const KEY: &str = "zq81xw47kv93jm25";

/// Holds a command at the gate that has its name, as the daemon does at its own gates.
const GATED_GIT: &str = r#"#!/bin/sh
gate=$(dirname "$0")/$1
if test -f "$gate"; then echo >> "$gate"; fi
while test -f "$gate"; do sleep 0.01; done
PATH=${PATH#*:} exec git "$@"
"#;

pub fn with_gates(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_files(files);
    sandbox.write(sandbox.outside("gates/git"), GATED_GIT);
    let path = sandbox.sh("chmod +x ../gates/git; printf %s \"$PATH\"");
    let gates = sandbox.outside("gates");
    sandbox.set_variable("PATH", format!("{}:{path}", gates.display()));
    sandbox.set_variable("TURNBACK_TEST_GATES", gates);
    sandbox
}

/// Runs a command, and `meanwhile` while that is held at the gate.
fn held_at(sandbox: &Sandbox, gate: &str, arguments: &[&str], meanwhile: impl FnOnce()) -> Ran {
    let gate = sandbox.outside("gates").join(gate);
    fs::write(&gate, "").unwrap();
    let mut command = sandbox.command("turnback").args(arguments).spawn().unwrap();
    wait_for("the gate", || {
        assert_eq!(command.try_wait().unwrap(), None, "{arguments:?} never came to the gate");
        gate.metadata().unwrap().len() > 0
    });
    meanwhile();
    fs::remove_file(gate).unwrap();
    sandbox.wait(command).into()
}

/// A hook that had to wait would leave a gap, and the file would be lost.
fn record_and_roll_back(sandbox: &Sandbox) {
    sandbox.write("notes", "the only copy\n");
    let mut agent = sandbox.agent();
    agent.run("Tidy", |agent| agent.shell("rm notes"));
    sandbox.go(&["rollback", "run:1", "--before", "--files-only", "--session", agent.session()]);
    assert_eq!(sandbox.read("notes"), "the only copy\n");
}

pub fn lane_names(sandbox: &Sandbox) -> Vec<String> {
    sandbox.json::<Lanes>(&["lane", "list"]).lanes.into_iter().map(|lane| lane.name).collect()
}

#[test]
fn a_slow_checkout_holds_up_no_call_no_rollback_and_no_landing() {
    let sandbox = with_gates(&[("a", "1\n")]);
    sandbox.commit();
    sandbox.turnback(&["lane", "new", "side"]).exits(0);
    sandbox.write("../project-lanes/side/a", "2\n");

    let made = held_at(&sandbox, "reset", &["lane", "new", "slow", "--commit", "HEAD"], || {
        record_and_roll_back(&sandbox);
        sandbox.go(&["lane", "land", "side"]);
        assert_eq!(lane_names(&sandbox), ["project", "side"]);
    });

    made.exits(0);
    assert_eq!(sandbox.sh("cat a ../project-lanes/slow/a"), "2\n1\n");
    assert_eq!(lane_names(&sandbox), ["project", "side", "slow"]);
}

#[test]
fn no_flow_keeps_the_writer_while_it_waits_for_git() {
    let sandbox = with_gates(&[("a", "1\n")]);
    sandbox.commit();
    let mut agent = sandbox.agent();
    agent.run("Break", |agent| [agent.shell("echo 2 > a"), agent.shell("git commit -qam two")]);
    let session = agent.session();
    let flows: [(&str, &[&str]); 7] = [
        ("worktree", &["lane", "list"]),
        ("reset", &["bisect", "--session", session, "--", "grep", "-q", "1", "a"]),
        ("read-tree", &["continue", "run:1", "--session", session, "--lane", "fork", "--print"]),
        ("merge-base", &["lane", "land", "fork", "--yes"]),
        ("branch", &["lane", "delete", "fork", "--yes"]),
        ("write-tree", &["undo", "--dry-run"]),
        ("commit-tree", &["undo", "--yes"]),
    ];
    for (git, arguments) in flows {
        held_at(&sandbox, git, arguments, || record_and_roll_back(&sandbox)).exits(0);
        // This does the lanes' upkeep, whose git could otherwise be the first at the next gate.
        lane_names(&sandbox);
    }
    assert_eq!(sandbox.read("a"), "1\n");
}

#[test]
fn a_slow_status_of_a_leftover_worktree_holds_up_no_call_and_no_rollback() {
    let sandbox = with_gates(&[("a", "1\n")]);
    sandbox.commit();
    let mut agent = sandbox.agent();
    agent.run("Work", |agent| agent.shell("echo 2 > a; git worktree add ../other -b work"));
    sandbox.write("../other/draft", "mine\n");
    let session = agent.session();
    let back = ["rollback", "run:1", "--before", "--files-only", "--session", session, "--yes"];

    let ran = held_at(&sandbox, "status", &back, || record_and_roll_back(&sandbox));

    assert_contains(&ran.exits(3).stdout, "only it has what is in draft");
    assert_eq!(sandbox.read("a"), "1\n");
}

#[test]
fn a_checkout_that_hangs_is_stopped_and_leaves_no_lane() {
    let sandbox = with_gates(&[("a", "1\n")]);
    sandbox.commit();
    sandbox.set_variable("TURNBACK_TEST_CHECKOUT_SECONDS", "0");
    sandbox.write(sandbox.outside("gates/reset"), "");

    let refusal = sandbox.refused(&["lane", "new", "--commit", "HEAD"]);

    assert_contains(&refusal.message, "`git reset` failed: it was stopped after");
    assert!(!sandbox.outside("project-lanes").exists());
    assert_eq!(sandbox.sh("git worktree list | wc -l; git branch | wc -l"), "1\n1\n");
}

#[test]
fn content_that_gc_has_found_unused_stays_if_a_call_comes_to_need_it() {
    let sandbox = with_gates(&[("a", &lines(&[]))]);
    sandbox.agent().run("Edit", |agent| agent.edit("a", "line 01", "agent"));
    sandbox.replace("a", "line 20", "mine");
    sandbox.preview(Sandbox::BACK);
    let merged = lines(&[(20, "mine")]);

    let cleaned = held_at(&sandbox, "sweep", &["--json", "gc"], || {
        sandbox.write("b", &merged);
        sandbox.agent().run("Tidy", |agent| agent.shell("rm b"));
    });

    assert_eq!(cleaned.exits(0).json::<Space>().freed[0].label, "Content that nothing needs");
    sandbox.back();
    assert_eq!(sandbox.read("b"), merged);
    sandbox.assert_verifies();
}

#[test]
fn what_is_recorded_while_the_store_is_written_anew_is_in_the_new_file() {
    let sandbox = with_gates(&[("a", "1\n")]);
    sandbox.turnback(&["checkpoint"]).exits(0);

    let cleaned = held_at(&sandbox, "rewrite", &["gc"], || {
        record_and_roll_back(&sandbox);
        sandbox.agent().run("Count", |agent| agent.shell("echo 2 > a"));
        sandbox.assert_verifies();
    });

    cleaned.exits(0);
    sandbox.back();
    assert_eq!(sandbox.read("a"), "1\n");
    sandbox.assert_verifies();
    assert_eq!(sandbox.status().problems, []);
}

/// Returns the session that wrote the secret, which is off the disk again.
fn leak(sandbox: &Sandbox) -> String {
    let mut agent = sandbox.agent();
    agent.run("Set", |agent| agent.write("secret", &format!("KEY={KEY}\n")));
    sandbox.write("secret", "none\n");
    agent.session().into()
}

#[test]
fn a_secret_that_is_quoted_while_forget_searches_goes_too() {
    let sandbox = with_gates(&[]);
    leak(&sandbox);

    let forgotten = held_at(&sandbox, "forget", &["forget", "secret", "--yes"], || {
        sandbox.agent().run(&format!("Try {KEY}"), |agent| agent.say("No."));
        record_and_roll_back(&sandbox);
    });

    forgotten.exits(0);
    assert!(!sandbox.store_holds(&KEY[2..]));
    sandbox.assert_verifies();
}

#[test]
fn a_session_that_is_half_forgotten_holds_up_no_other() {
    let sandbox = with_gates(&[]);
    let session = leak(&sandbox);
    let forget = ["forget", "--session", &session, "--yes"];

    held_at(&sandbox, "forget", &forget, || record_and_roll_back(&sandbox)).exits(0);

    assert_eq!(sandbox.json::<History>(&["search", KEY]).total, 0);
    sandbox.assert_verifies();
}

#[test]
fn a_forget_that_is_killed_at_any_step_is_finished_by_running_it_again() {
    for step in (1..).step_by(3) {
        // Only a call has shown this secret, so that call must be the last to lose it.
        let sandbox = Sandbox::with_files(&[(".gitignore", "vault/\n"), ("vault/key", KEY)]);
        sandbox.agent().run("Look", |agent| {
            agent.read("vault/key");
            agent.say(&format!("It is {KEY}."));
        });
        sandbox.stop_daemon();
        sandbox.set_variable("TURNBACK_TEST_CRASH_AT", step.to_string());
        if sandbox.turnback(&["forget", "vault", "--yes"]).code == Some(0) {
            return assert!(step > 20, "it has more steps than {step}");
        }
        sandbox.set_variable("TURNBACK_TEST_CRASH_AT", "0");

        sandbox.turnback(&["forget", "vault", "--yes"]);

        assert!(!sandbox.store_holds(&KEY[2..]), "step {step}");
        sandbox.assert_verifies();
    }
}

#[test]
fn a_forget_that_is_killed_near_its_end_is_finished_by_the_next_daemon() {
    let sandbox = with_gates(&[]);
    leak(&sandbox);
    let status = sandbox.status();
    let kill = || drop(sandbox.sh(&format!("kill -KILL {}", status.pid)));
    held_at(&sandbox, "sweep", &["forget", "secret", "--yes"], kill);

    sandbox.status();

    let is_owed = || turnback_engine::store::Rewrite::is_owed(status.store.as_ref());
    wait_for("the new file", || !is_owed());
    assert!(!sandbox.store_holds(&KEY[2..]));
    sandbox.assert_verifies();
}

#[test]
fn a_chore_that_fails_is_reported_once_and_fails_nothing_else() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    sandbox.turnback(&["checkpoint"]).exits(0);
    let store = sandbox.status().store;
    sandbox.stop_daemon();
    let refusal =
        "CREATE TRIGGER no BEFORE INSERT ON ledger BEGIN SELECT raise(FAIL, 'no ink'); END";
    sandbox.tamper(&store, refusal);

    record_and_roll_back(&sandbox);
    let store = rusqlite::Connection::open(store).unwrap();
    let is_packed = "SELECT change = (SELECT max(id) FROM changes) FROM packed";
    wait_for("the packing", || store.query_row(is_packed, [], |row| row.get(0)).unwrap());

    sandbox.turnback(&["history"]).exits(0);
    assert_eq!(sandbox.read(sandbox.outside("turnback/daemon.log")).matches("no ink").count(), 1);
}
