//! How many scans and syncs a call or a rollback costs. On macOS each of them takes long.

use std::fs;

use crate::support::{Sandbox, wait_for};

/// Its daemon does nothing at times of its own choosing, since it is told to count its writes.
fn counting() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a", "old\n"), ("mine", "old\n")]);
    sandbox.set_variable("TURNBACK_TEST_WATCHER", "late");
    sandbox.set_variable("TURNBACK_TEST_CRASH_AT", "0");
    sandbox.set_variable("TURNBACK_TEST_TALLY", sandbox.outside("tally"));
    sandbox
}

/// All that was done during `work`, in its order.
fn tally(sandbox: &Sandbox, work: impl FnOnce()) -> String {
    fs::write(sandbox.outside("tally"), "").unwrap();
    work();
    fs::read_to_string(sandbox.outside("tally")).unwrap().trim().replace('\n', " ")
}

#[test]
fn only_a_call_that_may_write_waits_for_the_disk_and_only_before_it_runs() {
    let sandbox = counting();
    let mut agent = sandbox.agent();
    agent.prompt("Edit");

    assert_eq!(tally(&sandbox, || drop(agent.edit("a", "old", "new"))), "sync");
    assert_eq!(tally(&sandbox, || drop(agent.shell("ls; grep -c new a | head -1"))), "");
    assert_eq!(tally(&sandbox, || drop(agent.shell("rm a"))), "scan sync scan");
    assert_eq!(tally(&sandbox, || agent.stop("Done.")), "scan sync");
}

#[test]
fn a_call_that_waits_for_permission_has_all_on_disk() {
    let sandbox = counting();
    let mut agent = sandbox.agent();
    agent.prompt("Read");
    let call = agent.begin_shell("cat a");

    assert!(tally(&sandbox, || agent.ask_permission(&call)).starts_with("sync"));
}

#[test]
fn a_rollback_flushes_the_disk_once_for_a_group_of_files_and_once_for_their_folders() {
    let sandbox = counting();
    sandbox.sh("for i in $(seq 15); do mkdir -p src/$i; echo $i | tee src/$i/a src/$i/b; done");
    sandbox.agent().run("Remove", |agent| agent.shell("rm -r src"));

    assert_eq!(tally(&sandbox, || drop(sandbox.back())).matches("flush").count(), 2);
}

#[test]
fn what_changes_during_a_reader_is_recorded_later_and_is_not_the_agents() {
    let sandbox = counting();
    let mut agent = sandbox.agent();
    agent.prompt("Edit");
    let reader = agent.begin_shell("cat a");
    sandbox.write("mine", "the person's\n");
    agent.finish_shell(reader);
    agent.shell("echo new > a; echo lost > mine");
    agent.stop("Done.");

    sandbox.try_going(Sandbox::BACK);

    assert_eq!(["a", "mine"].map(|it| sandbox.read(it)), ["old\n", "the person's\n"]);
}

#[test]
fn an_edit_during_the_scan_behind_a_command_is_not_that_commands() {
    let (sandbox, gate) = (counting(), "gates/scan");
    sandbox.set_variable("TURNBACK_TEST_GATES", sandbox.outside("gates"));
    // With over 5,000 paths, a hook leaves a scan behind.
    sandbox.sh("mkdir ../gates many; cd many; seq 5000 | xargs touch");
    sandbox.add_program("tidy", "#!/bin/sh\necho new > a\n");
    let mut agent = sandbox.agent();
    agent.prompt("Tidy");
    let call = agent.begin_shell("tidy");
    fs::write(sandbox.outside(gate), "").unwrap();

    agent.finish_shell(call);
    let ended = std::time::Instant::now();
    wait_for("a moment to pass", || ended.elapsed().as_millis() > 300);
    sandbox.write("mine", "the person's\n");
    fs::remove_file(sandbox.outside(gate)).unwrap();
    agent.stop("Done.");

    sandbox.go_partly(Sandbox::BACK);
    assert_eq!(["a", "mine"].map(|it| sandbox.read(it)), ["old\n", "the person's\n"]);
}
