//! What the daemon does to its store while it is quiet.

use std::fs;

use rusqlite::{Connection, OpenFlags};
use turnback_engine::store::FULL_CHAIN;

use crate::support::{Sandbox, wait_for};

/// Text that hardly compresses, 33 bytes to a line.
fn random_lines(count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| format!("{:032x}\n", random.u128(..))).collect()
}

/// Asking the daemon would keep it from being quiet.
fn ask(store: &str, sql: &str) -> u64 {
    let store = Connection::open_with_flags(store, OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
    store.query_row(sql, [], |row| row.get(0)).unwrap()
}

const DELTAS: &str = "SELECT count(*) FROM objects WHERE base IS NOT NULL";

#[test]
fn versions_are_packed_the_space_is_given_back_and_each_can_be_restored() {
    let sandbox = Sandbox::with_files(&[("a", &random_lines(6000))]);
    let mut versions = Vec::new();
    sandbox.agent().run("Edit", |agent| {
        for line in 1..=20 {
            let call = agent.shell(&format!("sed -i '{line}00c edited' a"));
            versions.push((call, sandbox.read("a")));
        }
    });
    let store = sandbox.status().store;

    wait_for("the deltas", || ask(&store, DELTAS) == 20);
    wait_for("the free pages to go", || ask(&store, "PRAGMA freelist_count") <= 32);
    sandbox.stop_daemon();

    // Whole, the versions take 2 MB.
    assert!(fs::metadata(&store).unwrap().len() < 700_000);
    assert!(!fs::exists(format!("{store}-wal")).unwrap());
    for (call, text) in [&versions[0], &versions[18], &versions[7]] {
        sandbox.go(&["rollback", call]);
        assert!(sandbox.read("a") == *text);
    }
}

#[test]
fn many_small_edits_leave_few_whole_versions() {
    let first = random_lines(300);
    let sandbox = Sandbox::with_files(&[("a", &first)]);
    sandbox.agent().run("Edit", |agent| {
        for line in first.lines().take(2 * (FULL_CHAIN + 1)) {
            agent.edit("a", line, "edited");
        }
    });
    let store = sandbox.status().store;

    // All but the newest, and the end of the second chain.
    wait_for("the deltas", || ask(&store, DELTAS) == 2 * FULL_CHAIN as u64 + 1);

    sandbox.back();
    assert!(sandbox.read("a") == first);
}

#[test]
fn the_lines_of_calls_and_runs_are_counted_once() {
    let sandbox = Sandbox::with_files(&[("a", "1\n2\n3\n")]);
    let call = sandbox.agent().run("Edit", |agent| {
        agent.shell("sed -i 1d a");
        agent.shell("echo 4 >> a")
    });
    let store = sandbox.status().store;
    let index = store.replace("store.sqlite", "index.sqlite");
    sandbox.turnback(&["search", "edit"]).exits(0);
    wait_for("the counts", || ask(&index, "SELECT count(*) FROM line_counts") == 3);
    sandbox.stop_daemon();

    Connection::open(&store).unwrap().execute("UPDATE objects SET data = x'00'", []).unwrap();

    let timeline = sandbox.timeline();
    let (run, call) = (timeline.runs[0].run.diff, timeline.call(&call).diff);
    assert_eq!([run.added, run.removed, call.added, call.removed], [1, 1, 1, 0]);
}

#[test]
fn a_large_file_is_packed_only_once_no_run_is_active() {
    let (small, large) = (random_lines(100), random_lines(40_000));
    let sandbox = Sandbox::with_files(&[("large", &large), ("small", &small)]);
    let mut agent = sandbox.agent();
    agent.prompt("Edit");
    agent.shell("echo more >> small");
    agent.shell("echo more >> large");
    let store = sandbox.status().store;

    wait_for("the small file's delta", || ask(&store, DELTAS) > 0);
    assert_eq!(ask(&store, DELTAS), 1);

    agent.stop("Done.");
    wait_for("the large file's delta", || ask(&store, DELTAS) == 2);
}
