//! `verify`: whatever is done to the store behind Turnback's back is found and named.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use turnback_protocol::Verification;

use crate::support::{Sandbox, assert_contains};

fn recorded() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", "one\n")]);
    let mut agent = sandbox.agent();
    agent.run("First", |agent| agent.write("a", "two\n"));
    sandbox.write("b", "mine\n");
    agent.run("Second", |agent| agent.shell("echo three > a"));
    agent.end();
    sandbox
}

/// The background has added its last event.
fn at_rest() -> Sandbox {
    let sandbox = recorded();
    sandbox.listener().wait_for("pack", "Work summary of the project");
    sandbox
}

fn fault(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let ran = sandbox.turnback(&[&["verify", "--json"], arguments].concat()).exits(1);
    ran.json::<Verification>().fault.unwrap()
}

#[test]
fn a_whole_ledger_verifies_and_its_key_is_private() {
    let sandbox = at_rest();
    sandbox.back();
    sandbox.go(&["redo"]);
    let listed = sandbox.history(&["--all"]).total;
    let verified = sandbox.assert_verifies();
    assert!(verified.entries >= u64::from(listed));
    assert!(verified.contents >= 4);
    let key = fs::metadata(sandbox.outside("turnback/ledger.key")).unwrap();
    assert_eq!(key.permissions().mode() & 0o777, 0o600);
}

#[test]
fn altering_removing_reordering_or_adding_anything_is_a_fault() {
    let sandbox = at_rest();
    let entries = sandbox.assert_verifies().entries;
    let store = sandbox.status().store;
    let ends_early = format!("Entry {entries} of the ledger is missing");
    let cases = [
        (
            "UPDATE ledger SET digest = randomblob(32) WHERE number = 3",
            "Entry 3 of the ledger has been altered",
        ),
        ("UPDATE ledger SET event = 1 WHERE number = 4", "Entry 4 of the ledger has been altered"),
        ("UPDATE ledger SET signature = 'x' WHERE number IN (2, 5)", "Entry 2 of"),
        ("DELETE FROM ledger WHERE number = 3", "Entry 3 of the ledger is missing"),
        ("DELETE FROM ledger WHERE number = 1", "Entry 1 of the ledger is missing"),
        ("DELETE FROM ledger WHERE number = (SELECT max(number) FROM ledger)", &ends_early),
        ("DELETE FROM ledger; DELETE FROM events", "Entry 1 of the ledger is missing"),
        (
            "UPDATE ledger SET number = -number WHERE number IN (3, 4);
             UPDATE ledger SET number = 7 + number WHERE number < 0",
            "Entry 3 of the ledger has been altered or moved",
        ),
        (
            "UPDATE events SET summary = 'Harmless' WHERE summary = 'First'",
            "“Harmless”, has been altered",
        ),
        (
            "UPDATE events SET at = at + 60000000 WHERE summary = 'First'",
            "“First”, has been altered",
        ),
        ("DELETE FROM events WHERE summary = 'Second'", "has been removed"),
        (
            "UPDATE checkpoints SET summary = 'ls' WHERE summary LIKE 'echo%'",
            "“Bash echo three > a”, has been altered",
        ),
        ("UPDATE checkpoints SET output = input WHERE summary = 'a'", "“Write a”"),
        ("DELETE FROM checkpoints WHERE kind = 'sessionEnd'", "“Session ended”"),
        ("UPDATE changes SET owner = 'git' WHERE owner = 'person'", "“You changed b”"),
        ("UPDATE changes SET before = after WHERE id = 1", "“Write a”"),
        ("DELETE FROM event_paths", "“Write a”"),
        ("UPDATE checkpoints SET thread = NULL", "“First”"),
        ("UPDATE usage SET output = 0", "“Run 1 completed”"),
        ("DELETE FROM records WHERE id = (SELECT max(id) FROM records)", "“Run 2 completed”"),
        (
            "INSERT INTO lane_events (lane, at, kind) VALUES (1, 1, 'archived')",
            "archived” has no entry",
        ),
        (
            "UPDATE objects SET data = randomblob(20) WHERE id = (SELECT output FROM checkpoints LIMIT 1)",
            "The stored content of checkpoint",
        ),
        ("UPDATE objects SET data = randomblob(20) WHERE rowid = 1", "a version of a is damaged"),
        ("DELETE FROM objects WHERE rowid = 1", "a version of a is missing"),
    ];
    sandbox.stop_daemon();
    let files = [store.clone(), store.replace("store.sqlite", "ledger.end")];
    let whole = files.map(|file| (fs::read(&file).unwrap(), file));
    for (sql, expected) in cases {
        sandbox.tamper(&store, sql);
        assert_contains(&fault(&sandbox, &[]), expected);
        sandbox.stop_daemon();
        for suffix in ["-wal", "-shm"] {
            let _ = fs::remove_file(format!("{store}{suffix}"));
        }
        whole.iter().for_each(|(bytes, file)| fs::write(file, bytes).unwrap());
    }
    sandbox.assert_verifies();
}

#[test]
fn recording_on_does_not_cover_up_an_end_that_was_cut_off() {
    let sandbox = at_rest();
    let (entries, store) = (sandbox.assert_verifies().entries, sandbox.status().store);
    sandbox.tamper(&store, &format!("DELETE FROM ledger WHERE number = {entries}"));
    sandbox.agent().run("Third", |agent| agent.write("c", "new\n"));
    assert_eq!(fault(&sandbox, &[]), format!("Entry {entries} of the ledger is missing"));
}

#[test]
fn what_was_recorded_is_signed_by_the_time_that_the_daemon_stops() {
    let sandbox = recorded();
    let store = sandbox.status().store;
    sandbox.stop_daemon();
    sandbox.tamper(&store, "UPDATE checkpoints SET summary = 'Harmless' WHERE summary = 'First'");
    assert_contains(&fault(&sandbox, &[]), "“First”, has been altered");
}

#[test]
fn a_seal_shows_that_the_ledger_was_not_made_anew() {
    let sandbox = at_rest();
    let seal = sandbox.assert_verifies().seal.unwrap();
    sandbox.agent().run("Third", |agent| agent.write("c", "new\n"));
    let verified: Verification = sandbox.json(&["verify", "--seal", &seal]);
    assert_contains(&verified.message, "Amended or removed since: 0");
    assert_contains(&sandbox.refused(&["verify", "--seal", "wax"]).message, "not a seal");

    let store = sandbox.status().store;
    sandbox.stop_daemon();
    fs::remove_file(store).unwrap();
    for _ in 0..3 {
        sandbox.agent().run("Anew", |agent| agent.shell("date +%N > a"));
    }
    sandbox.assert_verifies();
    assert_contains(&fault(&sandbox, &["--seal", &seal]), "does not lead through the seal");
}

#[test]
fn another_key_is_a_fault_and_a_broken_one_stops_no_recording() {
    let sandbox = at_rest();
    sandbox.assert_verifies();
    sandbox.write(sandbox.outside("turnback/ledger.key"), [7; 32]);
    assert_contains(&fault(&sandbox, &[]), "another key");

    sandbox.write(sandbox.outside("turnback/ledger.key"), "short");
    sandbox.agent().run("Third", |agent| agent.write("c", "new\n"));
    assert_contains(&sandbox.refused(&["verify"]).message, "ledger.key is not a key");
    sandbox.back();
    assert!(!sandbox.exists("c"));
}
