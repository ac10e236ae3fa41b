//! The daemon's life: one at a time, started on demand, private, and owing nothing to its starter.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use turnback_engine::process::start_time;
use turnback_protocol::{ErrorCode, PROTOCOL_VERSION, Status};

use crate::support::{MockDaemon, Sandbox, assert_contains};

#[test]
fn twenty_clients_at_once_get_one_daemon() {
    let sandbox = Sandbox::new();
    let pids: BTreeSet<_> = thread::scope(|scope| {
        let clients: Vec<_> = (0..20).map(|_| scope.spawn(|| sandbox.status().pid)).collect();
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });
    assert_eq!(pids.len(), 1, "{pids:?}");
}

#[test]
fn stop_returns_once_the_daemon_is_gone_and_starts_none() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json::<Value>(&["daemon", "stop"])["stopped"], false);
    assert!(!sandbox.outside("turnback/daemon.lock").exists());

    let pid = sandbox.status().pid;
    assert_eq!(sandbox.json::<Value>(&["daemon", "stop"])["pid"], pid);
    assert_eq!(start_time(pid), None);
    assert_ne!(sandbox.status().pid, pid);
}

#[test]
fn a_killed_daemon_is_replaced_and_has_lost_nothing() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let mut agent = sandbox.agent();
    agent.prompt("Edit");
    agent.write("a", "new\n");

    let pid = Pid::from_raw(sandbox.status().pid as i32).unwrap();
    kill_process(pid, Signal::KILL).unwrap();
    agent.write("b", "new\n");
    agent.stop("Done.");

    sandbox.back();
    assert_eq!((&*sandbox.read("a"), sandbox.exists("b")), ("old\n", false));
}

#[test]
fn an_older_daemon_is_replaced() {
    let sandbox = Sandbox::new();
    let older = MockDaemon::start(&sandbox, "0.0.1", PROTOCOL_VERSION - 1, Vec::new());
    assert_eq!(sandbox.status().version, env!("CARGO_PKG_VERSION"));
    assert_eq!(older.received("turnback/stopDaemon").len(), 1);
}

#[test]
fn the_daemon_inherits_no_key_descriptor_folder_or_session() {
    let sandbox = Sandbox::new();
    let printed = sandbox.sh("exec 7>inherited
        TURNBACK_HOME=../turnback ANTHROPIC_API_KEY=dummy-key turnback status --json");
    let pid = serde_json::from_str::<Status>(&printed).unwrap().pid;
    let process = Path::new("/proc").join(pid.to_string());

    let environment = fs::read_to_string(process.join("environ")).unwrap();
    assert!(!environment.contains("dummy-key"));
    assert_contains(
        &environment,
        &format!("TURNBACK_HOME={}\0", sandbox.outside("turnback").display()),
    );
    assert_eq!(fs::read_link(process.join("cwd")).unwrap(), Path::new("/"));
    let descriptors = fs::read_dir(process.join("fd")).unwrap().flatten();
    let open: Vec<_> = descriptors.flat_map(|entry| fs::read_link(entry.path())).collect();
    assert!(!open.contains(&sandbox.path("inherited")), "{open:?}");
    assert_ne!(session_of(&process), session_of(Path::new("/proc/self")));
}

/// In a container it may be 0, for a leader outside, which `getsid` cannot return as a `Pid`.
fn session_of(process: &Path) -> u32 {
    let stat = fs::read_to_string(process.join("stat")).unwrap();
    stat.rsplit_once(')').unwrap().1.split_whitespace().nth(3).unwrap().parse().unwrap()
}

#[test]
fn the_home_is_private_and_nothing_is_kept_in_the_project() {
    let sandbox = Sandbox::with_files(&[("a", "text\n")]);
    sandbox.sh("mkdir -m 777 ../turnback");
    let before = sandbox.picture();

    sandbox.agent().run("Look", |agent| agent.shell("cat a"));

    let home = sandbox.outside("turnback");
    assert_eq!(home.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    let store = sandbox.status().store;
    assert!(Path::new(&store).starts_with(home) && Path::new(&store).is_file(), "{store}");
    sandbox.assert_looks_like(&before);
}

#[test]
fn a_home_too_long_for_a_socket_address_works() {
    let sandbox = Sandbox::new();
    sandbox.set_variable("TURNBACK_HOME", sandbox.outside(&"long".repeat(40)));
    assert_eq!(sandbox.status().pid, sandbox.status().pid);
}

#[test]
fn a_daemon_that_cannot_start_says_why_and_names_its_log() {
    let sandbox = Sandbox::new();
    std::fs::create_dir_all(sandbox.outside("turnback/daemon.lock")).unwrap();

    let refusal = sandbox.refused(&["status"]);
    assert_eq!(refusal.code, ErrorCode::Unreachable);
    assert_contains(&refusal.message, "Is a directory");
    assert_contains(&refusal.hint, "daemon.log");
    assert_eq!(sandbox.hook("{}"), "");
}
