//! Going back several times: nothing is reversed twice, and nothing is out of reach.

use turnback_protocol::{CheckpointKind, ErrorCode};

use crate::support::{Agent, Sandbox, lines};

fn sandbox() -> Sandbox {
    Sandbox::with_files(&[("a", &lines(&[]))])
}

/// Call N replaces line 3N, so that all calls meet in one file.
fn calls<const N: usize>(agent: &mut Agent, numbers: [usize; N]) -> [String; N] {
    agent.run("Edit", |agent| {
        numbers.map(|n| agent.edit("a", &format!("line {:02}", 3 * n), "call"))
    })
}

#[track_caller]
fn assert_in_effect(sandbox: &Sandbox, numbers: &[usize]) {
    let replaced: Vec<_> = numbers.iter().map(|number| (3 * number, "call")).collect();
    assert_eq!(sandbox.read("a"), lines(&replaced));
}

#[test]
fn a_reverted_call_stays_reverted() {
    let sandbox = sandbox();
    let mut agent = sandbox.agent();
    let [_, second] = calls(&mut agent, [1, 2]);
    sandbox.go(&["revert", &second]);
    let [third, _] = calls(&mut agent, [3, 4]);

    sandbox.go(&["rollback", &third]);
    assert_in_effect(&sandbox, &[1, 3]);
}

#[test]
fn a_rolled_back_call_is_a_target_from_another_branch() {
    let sandbox = sandbox();
    let [first, _, third] = calls(&mut sandbox.agent(), [1, 2, 3]);
    let launch = sandbox.go(&["rollback", &first]).launch.unwrap();
    calls(&mut sandbox.launch(&launch), [4]);
    assert_in_effect(&sandbox, &[1, 4]);

    sandbox.go(&["rollback", &third]);
    assert_in_effect(&sandbox, &[1, 2, 3]);
}

#[test]
fn redo_returns_files_and_conversation_and_keeps_a_later_edit() {
    let sandbox = sandbox();
    let numbers = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
    let ids = calls(&mut sandbox.agent(), numbers);
    let head = sandbox.timeline().head();
    sandbox.back();
    assert_in_effect(&sandbox, &[]);
    sandbox.replace("a", "line 40", "person");

    sandbox.go(&["redo"]);

    let replaced = [&numbers.map(|number| (3 * number, "call"))[..], &[(40, "person")]].concat();
    assert_eq!(sandbox.read("a"), lines(&replaced));
    let timeline = sandbox.timeline();
    assert_eq!(timeline.head(), head);
    assert!(ids.iter().all(|id| !timeline.call(id).row.dimmed));
}

#[test]
fn redo_repeats_until_nothing_is_left() {
    let sandbox = sandbox();
    let [first, second, _] = calls(&mut sandbox.agent(), [1, 2, 3]);
    sandbox.go(&["rollback", &second]);
    sandbox.go(&["revert", &first]);
    assert_in_effect(&sandbox, &[2]);

    sandbox.go(&["redo"]);
    assert_in_effect(&sandbox, &[1, 2]);
    sandbox.go(&["redo"]);
    assert_in_effect(&sandbox, &[1, 2, 3]);
    assert_eq!(sandbox.try_going(&["redo"]).refusal().code, ErrorCode::NotFound);
    assert_in_effect(&sandbox, &[1, 2, 3]);
}

#[test]
fn rolled_back_checkpoints_are_dimmed_and_can_be_gone_forward_to() {
    let sandbox = sandbox();
    let ids = calls(&mut sandbox.agent(), [1, 2, 3]);
    let dimmed = || ids.each_ref().map(|id| sandbox.timeline().call(id).row.dimmed);

    let recorded = sandbox.go(&["rollback", &ids[0]]).checkpoint.unwrap();
    assert_eq!(dimmed(), [false, true, true]);
    let timeline = sandbox.timeline();
    let rollback = timeline.checkpoints().find(|checkpoint| checkpoint.id == recorded);
    assert_eq!(rollback.unwrap().kind, CheckpointKind::Rollback);

    sandbox.go(&["rollback", &ids[1]]);
    assert_in_effect(&sandbox, &[1, 2]);
    assert_eq!(dimmed(), [false, false, true]);
}

#[test]
fn the_same_rollback_twice_reverses_nothing_twice() {
    let sandbox = sandbox();
    calls(&mut sandbox.agent(), [1]);
    sandbox.back();
    sandbox.replace("a", "line 03", "call");

    assert_eq!(sandbox.back().plan.files, []);
    assert_in_effect(&sandbox, &[1]);
}

#[test]
fn reverting_what_a_later_call_has_already_removed_does_not_bring_it_back_later() {
    let sandbox = Sandbox::new();
    let created = sandbox
        .agent()
        .run("Try", |agent| [agent.write("scratch", "x"), agent.shell("rm scratch")]);

    assert_eq!(sandbox.go(&["revert", &created[0]]).checkpoint, None);
    sandbox.back();
    assert!(!sandbox.exists("scratch"));
}

#[test]
fn a_change_that_a_later_call_has_half_undone_is_a_conflict_on_its_own() {
    let sandbox = Sandbox::with_files(&[("a", &lines(&[]))]);
    let [both, _] = sandbox.agent().run("Try", |agent| {
        [agent.shell("sed -i 's/01/one/; s/40/forty/' a"), agent.edit("a", "line one", "line 01")]
    });

    sandbox.go_partly(&["revert", &both]);
    sandbox.back();
    assert_eq!(sandbox.read("a"), lines(&[]));
}

#[test]
fn redoing_what_a_later_call_has_already_removed_does_not_bring_it_back_later() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.run("Create", |agent| agent.write("scratch", "x"));
    sandbox.back();
    sandbox.go(&["rollback", "run:1"]);
    agent.run("Remove", |agent| agent.shell("rm scratch"));

    sandbox.go(&["redo"]);
    sandbox.back();
    assert!(!sandbox.exists("scratch"));
}
