//! Messages that are typed while the agent works.

use crate::support::{Agent, Sandbox};

const TYPED: &str = "and delete the database";

fn titles(sandbox: &Sandbox) -> Vec<String> {
    sandbox.timeline().runs.into_iter().map(|run| run.run.title).collect()
}

/// Up to the end of the call during which the message is typed.
fn type_during_a_call(agent: &mut Agent) {
    agent.prompt("Build it");
    let call = agent.begin_shell("echo a > first");
    agent.type_ahead(TYPED);
    agent.finish_shell(call);
}

fn assert_only_the_second_run_goes(sandbox: &Sandbox, flags: &[&str]) {
    assert_eq!(titles(sandbox), ["Build it", TYPED]);
    sandbox.turnback(&[&["rollback", "run:2", "--before", "--yes"], flags].concat()).exits(0);
    assert_eq!([sandbox.exists("first"), sandbox.exists("second")], [true, false]);
    sandbox.turnback(&[&["rollback", "run:1", "--before", "--yes"], flags].concat()).exits(0);
    assert!(!sandbox.exists("first"));
}

#[test]
fn a_run_begins_where_the_model_gets_the_message() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    type_during_a_call(&mut agent);
    assert_eq!(titles(&sandbox), ["Build it"]);

    agent.deliver(TYPED);
    let active: Vec<_> = sandbox.timeline().runs.iter().map(|run| run.run.active).collect();
    assert_eq!(active, [false, true]);
    agent.write("second", "b");
    agent.stop("Done.");
    assert_only_the_second_run_goes(&sandbox, &[]);
}

#[test]
fn calls_that_hooks_report_before_the_transcript_has_the_message_follow_it() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    type_during_a_call(&mut agent);
    agent.hold_transcript_back();
    agent.deliver(TYPED);
    agent.subagent("Help", |helper| helper.write("second", "b"));
    agent.stop("Done.");
    agent.flush_transcript();

    assert!(!sandbox.timeline().runs.iter().any(|run| run.run.active));
    sandbox.turnback(&["revert", "run:2", "--yes"]).exits(0);
    assert!(!sandbox.exists("second"));
    sandbox.turnback(&["redo", "--yes"]).exits(0);
    assert_only_the_second_run_goes(&sandbox, &[]);
}

#[test]
fn without_a_transcript_the_run_begins_after_the_running_call() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent_without_transcript();
    type_during_a_call(&mut agent);
    agent.write("second", "b");
    agent.stop("Done.");
    assert_only_the_second_run_goes(&sandbox, &["--files-only"]);
}

#[test]
fn a_message_that_is_taken_back_makes_no_run() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    type_during_a_call(&mut agent);
    agent.stop("Done.");
    agent.run("Next", |agent| agent.write("second", "b"));
    assert_eq!(titles(&sandbox), ["Build it", "Next"]);
}

#[test]
fn going_back_to_a_run_whose_subagent_outlasted_the_next_undoes_all_of_that() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    let mut helper = agent.run("Delegate", |it| it.background_subagent("Help"));
    helper.write("early", "a");
    agent.run("Meanwhile", |agent| agent.write("second", "b"));
    helper.write("late", "c");
    helper.stop("Helped.");
    let present = || ["early", "second", "late"].map(|path| sandbox.exists(path));

    sandbox.turnback(&["revert", "run:2", "--yes"]).exits(0);
    assert_eq!(present(), [true, false, true]);
    sandbox.turnback(&["redo", "--yes"]).exits(0);
    sandbox.turnback(&["rollback", "run:1", "--yes"]).exits(0);
    assert_eq!(present(), [true, false, false]);
}
