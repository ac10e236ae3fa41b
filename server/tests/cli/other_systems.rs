//! What macOS and Windows depend on: watchers without a barrier, and names that ignore case.
//!
//! The tests of case hold on either kind of file system. `TMPDIR` chooses it.

use turnback_protocol::CallStatus;

use crate::support::{Sandbox, assert_contains, wait_for};

fn with_late_watcher() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", "old\n"), ("b", "old\n"), ("mine", "old\n")]);
    sandbox.set_variable("TURNBACK_TEST_WATCHER", "late");
    sandbox
}

fn changed(sandbox: &Sandbox, call: &str) -> Vec<String> {
    sandbox.timeline().call(call).files.iter().map(|file| file.path.clone()).collect()
}

#[test]
fn without_a_barrier_a_command_owns_what_it_changed_and_nothing_from_before() {
    let sandbox = with_late_watcher();
    let mut agent = sandbox.agent();
    agent.prompt("Edit");
    sandbox.write("mine", "the person's\n");

    let edit = agent.edit("a", "old", "new");
    let command = agent.shell("rm b; mkdir c; echo new > c/d");

    assert_eq!(changed(&sandbox, &edit), ["a"]);
    assert_eq!(changed(&sandbox, &command), ["b", "c/d"]);
    assert_contains(&sandbox.status().watcher_message, "scanning around commands");
    agent.stop("Done.");
    sandbox.go_partly(Sandbox::BACK);
    assert_eq!(["a", "b", "mine"].map(|it| sandbox.read(it)), ["old\n", "old\n", "the person's\n"]);
    assert!(!sandbox.exists("c"));
}

#[test]
fn without_a_barrier_a_rollback_sees_an_edit_that_nothing_reported() {
    let sandbox = with_late_watcher();
    sandbox.agent().run("Add", |agent| agent.shell("mkdir c; echo new > c/d"));
    sandbox.write("c/mine", "the person's\n");

    sandbox.try_going(&["rollback", "run:1", "--before"]);

    assert_eq!(sandbox.read("c/mine"), "the person's\n");
    assert!(!sandbox.exists("c/d"));
}

#[test]
fn without_a_barrier_an_edit_made_while_a_command_waited_for_permission_stays() {
    let sandbox = with_late_watcher();
    let mut agent = sandbox.agent();
    agent.prompt("Edit");
    let call = agent.begin_shell("echo approved-at-last > a");
    agent.ask_permission(&call);
    sandbox.write("mine", "the person's\n");
    sandbox.let_age("mine");

    // The test stands for the agent, so this looks like the command.
    let mut command = sandbox.command("sh");
    let command = command.args(["-c", "read -r _; : echo approved-at-last"]).spawn().unwrap();
    wait_for("the approval to be noticed", || {
        sandbox.timeline().checkpoints().any(|it| it.status == Some(CallStatus::Running))
    });
    sandbox.wait(command);
    agent.finish_shell(call);
    agent.stop("Done.");

    sandbox.go_partly(Sandbox::BACK);
    assert_eq!(["a", "mine"].map(|it| sandbox.read(it)), ["old\n", "the person's\n"]);
}

#[test]
fn a_rename_that_changes_only_case_is_rolled_back_and_redone() {
    let sandbox = Sandbox::with_files(&[("notes", "one\n"), ("src/a", "two\n")]);
    let before = sandbox.picture();
    sandbox
        .agent()
        .run("Rename", |agent| agent.shell("mv notes x; mv x Notes; mv src x; mv x SRC"));
    let after = sandbox.picture();

    sandbox.back();
    sandbox.assert_looks_like(&before);
    sandbox.go(&["redo"]);
    sandbox.assert_looks_like(&after);
}

#[test]
fn a_tool_may_name_a_file_in_another_case() {
    let sandbox = Sandbox::with_files(&[("docs/Readme", "the only copy\n")]);
    let before = sandbox.picture();
    sandbox.agent().run("Write", |agent| agent.write("DOCS/README", "new\n"));

    sandbox.back();

    sandbox.assert_looks_like(&before);
}

#[test]
fn a_file_is_never_restored_over_one_that_differs_only_in_case() {
    let sandbox = Sandbox::with_files(&[("notes", "old\n")]);
    sandbox.agent().run("Remove", |agent| agent.shell("rm notes"));
    sandbox.write("Notes", "the person's\n");

    if sandbox.exists("notes") {
        let refusal = sandbox.try_going(&["rollback", "run:1", "--before"]).refusal();
        assert_contains(&refusal.message, "Notes is in its way");
    } else {
        sandbox.back();
        assert_eq!(sandbox.read("notes"), "old\n");
    }

    assert_eq!(sandbox.read("Notes"), "the person's\n");
}

#[test]
fn the_hooks_program_finds_its_home_without_the_variable() {
    let sandbox = Sandbox::new();
    sandbox.turnback(&["setup"]).exits(0);

    let status = sandbox.sh("env -u TURNBACK_HOME ../turnback/bin/turnback status --json");

    assert_contains(&status, &format!("\"pid\": {},", sandbox.status().pid));
    assert!(!sandbox.outside("home/.turnback").exists());
}
