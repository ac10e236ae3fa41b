//! Two versions of the program on one home, as an extension's and a command line's may be.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use turnback_protocol::{ErrorCode, FolderParams, HookState, Status, methods};

use crate::support::{Editor, Ran, Sandbox, assert_contains};

const OLDER: &str = env!("CARGO_PKG_VERSION");
const NEWER: &str = "999.0.0";
const HOOK_PROGRAM: &str = "../turnback/bin/turnback";

/// `turnback` is the older program, and `newer` is beside it.
fn two_versions() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    sandbox.set_variable("TURNBACK_TEST_VERSIONS", "1");
    sandbox.sh(&format!(
        "cp ../bin/turnback ../bin/newer; printf '\\nversion {NEWER}' >> ../bin/newer"
    ));
    sandbox
}

fn status_by(sandbox: &Sandbox, program: &str) -> Status {
    serde_json::from_str(&sandbox.sh(&format!("{program} status --json"))).unwrap()
}

fn status_in(sandbox: &Sandbox, editor: &mut Editor) -> Status {
    editor.request::<methods::Status>(FolderParams { folder: sandbox.folder() })
}

/// The version of each daemon that has served.
fn daemons(sandbox: &Sandbox) -> Vec<String> {
    let log = sandbox.read("../turnback/daemon.log");
    let starts = log.lines().filter_map(|line| line.split_once(" is serving"));
    starts.map(|(before, _)| before.rsplit(' ').next().unwrap().into()).collect()
}

#[test]
fn the_newer_replaces_the_daemon_once_and_the_older_goes_on_with_it() {
    let sandbox = two_versions();
    let mut editor = sandbox.editor();
    let mut agent = sandbox.agent();
    agent.prompt("Edit");
    agent.write("a", "new\n");

    // These start a daemon the moment that they find none.
    let is_replaced = AtomicBool::new(false);
    let newer: Status = thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                while !is_replaced.load(Ordering::SeqCst) {
                    sandbox.turnback(&["status"]);
                }
            });
        }
        let ran = Ran::from(sandbox.run(sandbox.command("newer").args(["status", "--json"]), b""));
        is_replaced.store(true, Ordering::SeqCst);
        ran.exits(0).json()
    });
    assert_eq!(newer.version, NEWER);

    // An extension starts `turnback lsp` again when it ends.
    assert_eq!(editor.exit_code(), Some(1));
    let (mut editor, mut other) = (sandbox.editor(), sandbox.client_with("newer"));
    agent.shell("rm a");
    agent.stop("Done.");
    sandbox.back();

    assert_eq!(sandbox.read("a"), "old\n");
    assert_eq!(status_in(&sandbox, &mut editor).pid, newer.pid);
    assert_eq!(status_in(&sandbox, &mut other).pid, newer.pid);
    assert_eq!(daemons(&sandbox), [OLDER, NEWER]);
}

#[test]
fn the_hooks_program_follows_the_newer_and_never_goes_back() {
    let sandbox = two_versions();
    let hooks_run = |program: &str| sandbox.sh(&format!("cmp {HOOK_PROGRAM} ../bin/{program}"));
    sandbox.turnback(&["setup"]).exits(0);
    hooks_run("turnback");

    status_by(&sandbox, "newer");
    hooks_run("newer");

    sandbox.stop_daemon();
    sandbox.turnback(&["setup"]).exits(0);
    let status = sandbox.status();
    assert_eq!((&*status.version, status.agents[0].hooks), (OLDER, HookState::Installed));
    hooks_run("newer");
    assert_eq!(status_by(&sandbox, HOOK_PROGRAM).version, NEWER);
}

#[test]
fn the_older_refuses_a_newer_store_until_the_newer_takes_over() {
    let sandbox = two_versions();
    sandbox.agent().run("Edit", |agent| agent.write("a", "new\n"));
    let store = sandbox.status().store;
    sandbox.stop_daemon();
    let connection = rusqlite::Connection::open(&store).unwrap();
    let format: u32 = connection.pragma_query_value(None, "user_version", |it| it.get(0)).unwrap();
    drop(connection);
    sandbox.tamper(&store, &format!("PRAGMA user_version = {}", format + 1));
    let bytes = fs::read(&store).unwrap();

    let mut editor = sandbox.editor();
    let refusal = editor.refused::<methods::Status>(FolderParams { folder: sandbox.folder() });
    assert_eq!(refusal.code, ErrorCode::StoreTooNew);
    assert_contains(&refusal.hint, "Upgrade");
    let commands = "status,sessions,timeline,history,search edit,blame a,versions a,export,verify,gc,\
        import,checkpoint,steps,lane list,lane new,redo --yes,forget a --yes,continue run:1,context";
    for command in commands.split(',') {
        let words: Vec<_> = command.split(' ').collect();
        assert_eq!(sandbox.refused(&words).code, ErrorCode::StoreTooNew, "{command}");
    }
    sandbox.stop_daemon();
    assert!(fs::read(&store).unwrap() == bytes);
    assert_eq!(sandbox.read("a"), "new\n");

    // The two builds read the same formats, so the store goes back to one that the newer can open.
    sandbox.tamper(&store, &format!("PRAGMA user_version = {format}"));
    status_by(&sandbox, "newer");
    sandbox.back();
    assert_eq!(sandbox.read("a"), "old\n");
}
