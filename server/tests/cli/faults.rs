//! Failed writes, dead agents and stores that cannot be used.

use std::fs;

use turnback_protocol::{Continuation, ErrorCode, Verdict};

use crate::support::{Picture, Sandbox, assert_contains, messages, verdict};

#[test]
fn a_read_only_folder_fails_the_rollback_with_nothing_changed() {
    let sandbox = Sandbox::unprivileged();
    sandbox.sh("mkdir locked; for file in a locked/b z; do echo old > $file; done");
    sandbox
        .agent()
        .run("Edit", |it| it.shell("for file in a locked/b z; do echo new > $file; done"));
    sandbox.sh("chmod 555 locked");
    let (before, head) = (sandbox.picture(), sandbox.timeline().head());

    let refusal = sandbox.try_going(Sandbox::BACK).refusal();

    assert_eq!(refusal.code, ErrorCode::WriteFailed);
    assert_contains(&refusal.message, "locked");
    assert_contains(&refusal.message, "Permission denied");
    sandbox.assert_looks_like(&before);
    assert_eq!(sandbox.timeline().head(), head);

    sandbox.sh("chmod 755 locked");
    sandbox.back();
    assert_eq!(sandbox.sh("cat a locked/b z"), "old\nold\nold\n");
}

#[test]
fn a_write_that_fails_at_any_step_is_put_back() {
    let sandbox = Sandbox::with_files(&[("a", "old\n"), ("gone/b", "old\n"), ("c", "old\n")]);
    let original = sandbox.picture();
    sandbox.agent().run("Change", |agent| {
        agent.shell("echo new > a; rm -r gone; chmod 755 c; mkdir made; echo new > made/d")
    });
    let (before, head) = (sandbox.picture(), sandbox.timeline().head());

    let succeeds = |step: &u32| {
        sandbox.stop_daemon();
        sandbox.set_variable("TURNBACK_TEST_FAIL_AT", step.to_string());
        let ran = sandbox.try_going(Sandbox::BACK);
        if ran.code == Some(0) {
            return true;
        }
        assert_eq!(ran.refusal().code, ErrorCode::WriteFailed, "at step {step}");
        sandbox.assert_looks_like(&before);
        assert_eq!(sandbox.timeline().head(), head, "at step {step}");
        false
    };
    let first_success = (1..100).find(succeeds).unwrap();

    assert!(first_success > 4, "only {first_success} steps for six paths");
    sandbox.assert_looks_like(&original);
}

#[test]
fn many_files_are_restored_together_and_a_failure_leaves_nothing_prepared_behind() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir in; for file in $(seq 150); do echo old $file > in/$file; done");
    let original = sandbox.picture();
    sandbox.agent().run("Edit", |agent| agent.shell("sed -i s/old/new/ in/*"));
    let edited = sandbox.picture();
    sandbox.stop_daemon();
    sandbox.set_variable("TURNBACK_TEST_FAIL_AT", "70");

    assert_eq!(sandbox.try_going(Sandbox::BACK).refusal().code, ErrorCode::WriteFailed);
    sandbox.assert_looks_like(&edited);

    sandbox.back();
    sandbox.assert_looks_like(&original);
}

#[test]
fn an_agent_killed_during_a_call_blocks_nothing_and_leaves_no_open_call() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    let (mut agent, process) = sandbox.mortal_agent();
    agent.prompt("Work");
    agent.edit("a", "old", "new");
    let call = agent.begin_shell("make");
    sandbox.write("half-built", "x\n");
    assert_eq!(sandbox.try_going(Sandbox::BACK).refusal().code, ErrorCode::RunActive);

    process.kill();

    let continuation: Continuation = sandbox.json(&["continue", &call.id]);
    let blocks = messages(&sandbox.launch(&continuation.launch));
    let ids = |kind: &str, key: &str| -> Vec<_> {
        blocks
            .iter()
            .filter(|block| block["type"] == kind)
            .map(|block| block[key].clone())
            .collect()
    };
    assert!(!ids("tool_use", "id").is_empty());
    assert_eq!(ids("tool_use", "id"), ids("tool_result", "tool_use_id"));

    let plan = sandbox.go_partly(&[Sandbox::BACK, &["--session", agent.session()]].concat()).plan;
    assert_eq!(sandbox.read("a"), "old\n");
    assert_eq!(verdict(&plan, "half-built"), Verdict::Keep);
}

/// Returns the path of a store that holds a session, with no daemon running.
fn closed_store(sandbox: &Sandbox) -> String {
    sandbox.agent().run("Write", |agent| agent.write("a", "first\n"));
    let store = sandbox.status().store;
    sandbox.stop_daemon();
    store
}

#[test]
fn a_damaged_store_is_reported_and_set_aside() {
    let sandbox = Sandbox::new();
    let store = closed_store(&sandbox);
    let damage = "This is not a database.\n".repeat(1000);
    let _ = fs::remove_file(format!("{store}-wal"));
    fs::write(&store, &damage).unwrap();

    sandbox.agent().run("Write again", |agent| agent.write("a", "second\n"));

    assert_contains(&format!("{:?}", sandbox.status().problems), "damaged");
    let kept = sandbox.sh("grep -rl 'This is not a database' ../turnback/projects");
    assert_eq!(sandbox.read(kept.trim()), damage);
    sandbox.back();
    assert_eq!(sandbox.read("a"), "first\n");
}

#[test]
fn a_store_from_a_newer_version_is_refused_and_left_as_it_is() {
    let sandbox = Sandbox::new();
    let store = closed_store(&sandbox);
    rusqlite::Connection::open(&store).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let (bytes, project) = (fs::read(&store).unwrap(), Picture::of(&sandbox.path("")));

    assert_eq!(sandbox.refused(&["timeline"]).code, ErrorCode::StoreTooNew);
    assert_eq!(sandbox.try_going(Sandbox::BACK).refusal().code, ErrorCode::StoreTooNew);
    sandbox.agent().run("Hooks still exit 0", |agent| agent.read("a"));

    sandbox.stop_daemon();
    assert!(fs::read(&store).unwrap() == bytes);
    sandbox.assert_looks_like(&project);
}

#[test]
fn a_rollback_that_cannot_be_recorded_is_taken_back_before_it_fails() {
    let sandbox = Sandbox::with_files(&[("a", "old\n")]);
    sandbox.agent().run("Edit", |agent| agent.edit("a", "old", "new"));
    let store = sandbox.status().store;
    sandbox.stop_daemon();
    let refusal =
        "CREATE TRIGGER full BEFORE INSERT ON flips BEGIN SELECT raise(FAIL, 'full'); END";
    rusqlite::Connection::open(store).unwrap().execute_batch(refusal).unwrap();

    assert_contains(&sandbox.try_going(Sandbox::BACK).refusal().message, "full");
    assert_eq!(sandbox.read("a"), "new\n");
}

#[test]
fn a_call_that_ended_while_no_daemon_ran_does_not_own_later_edits() {
    for is_killed in [false, true] {
        let sandbox = Sandbox::with_files(&[("a", "old\n"), ("mine", "old\n")]);
        let (mut agent, process) = sandbox.mortal_agent();
        agent.prompt("Work");
        agent.edit("a", "old", "new");
        let call = agent.begin_shell("make");
        sandbox.stop_daemon();
        agent.0.hooks = false;
        if is_killed {
            process.kill()
        } else {
            drop(agent.interrupt(call))
        }
        sandbox.set_clock(3600);
        sandbox.write("mine", "person\n");
        // Another session starts the daemon, and takes the first snapshot.
        sandbox.agent();

        sandbox.go_partly(Sandbox::BACK);
        assert_eq!((&*sandbox.read("a"), &*sandbox.read("mine")), ("old\n", "person\n"));
    }
}
