//! The store is removed or replaced under a running daemon. Recording goes on where it can be found.

use std::path::Path;

use turnback_engine::process::start_time;

use crate::support::{Sandbox, assert_contains, wait_for};

/// `harm` is a shell command, in which `$STORE` is the store's file.
fn check(harm: &str) -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", "1\n")]);
    sandbox.turnback(&["checkpoint", "--message", "in the backup"]).exits(0);
    let store = sandbox.status().store;
    sandbox.stop_daemon();
    sandbox.sh(&format!("cp {store} ../backup"));
    // Makes the store's file larger than the backup.
    sandbox.sh("head -c 300000 /dev/urandom > large; turnback checkpoint; turnback daemon stop");
    let mut agent = sandbox.agent();
    agent.prompt("Count");
    agent.shell("echo 2 > a");

    sandbox.sh(&format!("STORE={store}; {harm}"));
    let call = agent.shell("echo 3 > a");
    agent.stop("Done.");

    sandbox.stop_daemon();
    assert!(Path::new(&store).is_file());
    let checkpoint = sandbox.timeline().call(&call).id.clone();
    sandbox.go(&["rollback", &checkpoint, "--before", "--files-only"]);
    assert_eq!(sandbox.read("a"), "2\n");
    assert!(!sandbox.turnback(&["status"]).stdout.contains("damaged"));
    sandbox
}

#[test]
fn its_folder_or_its_file_is_removed() {
    for harm in ["rm -r $(dirname $STORE)", "rm $STORE", "rm $STORE*", "rm -r ../turnback/projects"]
    {
        let sandbox = check(harm);
        assert_contains(&sandbox.status().problems[0].message, "was removed or replaced");
        sandbox.assert_verifies();
    }
}

#[test]
fn a_backup_is_put_in_its_place() {
    for harm in ["mv ../backup $STORE", "cp ../backup $STORE"] {
        assert_contains(&check(harm).labels(&[]).join("\n"), "in the backup");
    }
}

#[test]
fn its_write_ahead_log_is_removed_and_nothing_is_lost() {
    let sandbox = check("rm $STORE-*");
    sandbox.back();
    assert_eq!(sandbox.read("a"), "1\n");
    sandbox.assert_verifies();
}

#[test]
fn with_the_whole_home_gone_the_daemon_leaves_and_status_asks_for_setup() {
    let sandbox = Sandbox::with_files(&[("a", "1\n")]);
    sandbox.sh("turnback setup; turnback daemon stop");
    let _editor = sandbox.editor();
    let mut agent = sandbox.agent();
    agent.run("Count", |agent| agent.shell("echo 2 > a"));
    let pid = sandbox.status().pid;

    sandbox.sh("mv ../turnback ../removed; rm -r ../removed");
    wait_for("the daemon's end", || start_time(pid).is_none());

    assert!(!sandbox.outside("turnback").exists());
    assert!(!sandbox.status().recording);
    assert_contains(&sandbox.sh("turnback status"), "turnback setup");
    sandbox.sh("turnback setup");
    let call = agent.run("Count on", |agent| agent.shell("echo 3 > a"));
    sandbox.go(&["rollback", &sandbox.timeline().call(&call).id, "--before", "--files-only"]);
    assert_eq!(sandbox.read("a"), "2\n");
}
