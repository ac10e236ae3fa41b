//! Two computers share a home, as over NFS: they see one another's files and locks, but no socket.

use std::io;
use std::path::Path;
use std::process::Output;
use std::sync::Arc;

use turnback_agents::script::{Script, Stage};
use turnback_protocol::Status;

use crate::support::{Agent, Ran, Sandbox, assert_contains, unshare};

/// Has another name, and cannot reach the sandbox's own daemon.
struct OtherHost(Sandbox);

const ENTER: &str = r#"hostname other
socket=$TURNBACK_HOME/daemon.sock
if [ -S "$socket" ]; then mount --bind /dev/null "$socket"; fi
exec turnback "$@""#;

impl OtherHost {
    fn turnback(&self, arguments: &[&str], input: &str) -> Ran {
        let mut command = self.0.command("unshare");
        command.args(unshare("--mount")).args(["--uts", "sh", "-ec", ENTER, "sh"]).args(arguments);
        Ran::from(self.0.run(&mut command, input.as_bytes()))
    }

    fn status(&self) -> Status {
        self.turnback(&["status", "--json"], "").exits(0).json()
    }

    fn back(&self) {
        self.turnback(&[Sandbox::BACK, &["--yes"]].concat(), "").exits(0);
    }

    fn stop_daemon(&self) {
        self.turnback(&["daemon", "stop"], "");
    }

    fn agent(self: &Arc<Self>) -> Agent {
        let mut script =
            Script::new(self.clone(), &self.0.outside("home"), Path::new(&self.0.folder()));
        script.start().unwrap();
        Agent(script)
    }
}

impl Stage for OtherHost {
    fn hook(&self, payload: &str) -> io::Result<String> {
        Ok(self.turnback(&["hook", "claude"], payload).exits(0).stdout)
    }

    fn shell(&self, command: &str, cwd: &Path) -> io::Result<Output> {
        self.0.shell(command, cwd)
    }
}

impl Drop for OtherHost {
    fn drop(&mut self) {
        self.stop_daemon();
    }
}

fn hosts() -> (Sandbox, Arc<OtherHost>) {
    let sandbox = Sandbox::with_files(&[("a", "old\n"), ("b", "old\n")]);
    (sandbox.clone(), Arc::new(OtherHost(sandbox)))
}

#[test]
fn at_the_same_time_each_has_its_own_daemon_and_store() {
    let (first, other) = hosts();
    let mut agent = first.agent();
    agent.run("Change a", |agent| agent.shell("echo new > a"));

    other.agent().run("Change b", |agent| agent.shell("echo new > b"));

    let (ours, theirs) = (first.status(), other.status());
    assert!(ours.pid != theirs.pid && ours.store != theirs.store && ours.log != theirs.log);
    assert_contains(&theirs.problems[0].message, "in use on another computer");
    first.go(&["rollback", "run:1", "--before", "--session", agent.session()]);
    assert_eq!(first.sh("cat a b"), "old\nnew\n");

    // It stays with its store, also when the other is free again.
    first.stop_daemon();
    other.stop_daemon();
    other.back();
    assert_eq!(first.sh("cat a b"), "old\nold\n");
}

#[test]
fn one_after_the_other_they_share_a_projects_history() {
    let (first, other) = hosts();
    first.agent().run("Change a", |agent| agent.shell("echo new > a"));
    let store = first.status().store;
    first.stop_daemon();
    // Its next daemon is busy with another project.
    first.sh("mkdir ../elsewhere; cd ../elsewhere; turnback checkpoint");

    other.back();

    assert_eq!((first.read("a"), other.status().store), ("old\n".into(), store));
}

#[test]
fn a_computer_that_crashed_and_has_a_new_name_keeps_its_history() {
    let (first, renamed) = hosts();
    first.agent().run("Change a", |agent| agent.shell("echo new > a"));
    let pid = first.status().pid;
    first.sh(&format!("kill -KILL {pid}"));
    crate::support::wait_for("its locks", || {
        first.sh("flock -n ../turnback/daemon.lock echo free || true") == "free\n"
    });
    first.sh("rm ../turnback/daemon.sock");

    renamed.back();

    assert_eq!(first.read("a"), "old\n");
    assert!(!first.outside("turnback/hosts").exists());
}
