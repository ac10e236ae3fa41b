//! Continuing a conversation from a checkpoint, and typing on in the old process.

use std::fs;

use serde_json::json;
use turnback_protocol::{Continuation, ErrorCode, Sessions};

use crate::support::{Agent, Sandbox, assert_contains, messages};

/// Run 1 has written `first.txt` and `second.txt`, and run 2 `third.txt`. Returns the calls too.
fn two_runs() -> (Sandbox, Agent, [String; 3]) {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    let [a, b] = agent.run("One", |it| ["first.txt", "second.txt"].map(|path| it.write(path, "x")));
    let c = agent.run("Two", |agent| agent.write("third.txt", "x"));
    (sandbox, agent, [a, b, c])
}

/// The history is the first `length` blocks of the original's. Plain words may close it.
#[track_caller]
fn assert_prefix(continued: &Agent, original: &Agent, length: usize) {
    let (continued, original) = (messages(continued), messages(original));
    assert_eq!(continued[..length], original[..length]);
    let closing = &continued[length..];
    assert!(closing.iter().all(|it| it["type"] == "text" && !original.contains(it)), "{closing:?}");
}

#[test]
fn a_continuation_holds_exactly_the_history_up_to_a_call_and_writes_no_file() {
    let (sandbox, agent, [first, ..]) = two_runs();
    let (files, transcript) = (sandbox.picture(), fs::read(agent.0.transcript()).unwrap());

    let continuation: Continuation = sandbox.json(&["continue", &first, "--print"]);

    let continued = sandbox.launch(&continuation.launch);
    assert_eq!(continued.session(), continuation.native_id);
    assert_ne!(continued.session(), agent.session());
    assert_prefix(&continued, &agent, 3);
    assert_eq!(fs::read(agent.0.transcript()).unwrap(), transcript);
    sandbox.assert_looks_like(&files);
}

#[test]
fn before_a_run_leaves_out_its_prompt() {
    let (sandbox, agent, _) = two_runs();
    let continuation: Continuation = sandbox.json(&["continue", "run:2", "--before"]);
    assert_prefix(&sandbox.launch(&continuation.launch), &agent, 6);
}

#[test]
fn before_the_first_prompt_is_an_empty_session() {
    let (sandbox, ..) = two_runs();
    let continuation: Continuation = sandbox.json(&["continue", "run:1", "--before"]);
    let mut continued = sandbox.launch(&continuation.launch);
    continued.run("Afresh", |_| ());
    assert_eq!(messages(&continued)[0], json!("Afresh"));
}

#[test]
fn a_run_that_is_still_active_can_be_continued_from() {
    let sandbox = Sandbox::new();
    let mut agent = sandbox.agent();
    agent.prompt("Work");
    let call = agent.write("a", "x");
    agent.begin_shell("make");

    let continuation: Continuation = sandbox.json(&["continue", &call]);
    assert_prefix(&sandbox.launch(&continuation.launch), &agent, 3);
}

#[test]
fn person_and_agent_are_told_which_later_changes_are_still_there() {
    let (sandbox, ..) = two_runs();
    let continuation: Continuation = sandbox.json(&["continue", "run:1"]);
    assert_contains(&continuation.notes.concat(), "third.txt");

    let mut continued = sandbox.launch(&continuation.launch);
    assert_contains(&continued.prompt("Go on"), "third.txt");
}

#[test]
fn changes_that_were_rolled_back_are_not_said_to_be_still_there() {
    let (sandbox, ..) = two_runs();
    let _: serde_json::Value = sandbox.json(&["rollback", "run:1", "--yes"]);
    let continuation: Continuation = sandbox.json(&["continue", "run:2"]);
    assert_contains(&continuation.notes.concat(), "not as they were at that point: \"third.txt\"");
}

#[test]
fn a_continuation_inherits_its_parents_checkpoints_and_rolls_back_into_them() {
    let (sandbox, _, [first, second, third]) = two_runs();
    let parent = sandbox.timeline();
    let continuation: Continuation = sandbox.json(&["continue", "run:1"]);
    sandbox.launch(&continuation.launch).run("Own", |agent| agent.write("own.txt", "x"));

    let timeline = sandbox.timeline();
    let session = timeline.session.as_ref().unwrap();
    assert_eq!(session.id, continuation.session);
    assert_eq!(session.parent.as_ref(), parent.session.as_ref().map(|parent| &parent.id));
    assert_eq!(timeline.runs.iter().map(|it| &*it.run.title).collect::<Vec<_>>(), ["One", "Own"]);
    assert_eq!(timeline.call(&second).id, parent.call(&second).id);
    assert!(timeline.checkpoints().all(|it| it.native_id.as_ref() != Some(&third)));

    sandbox.go(&["rollback", &first, "--session", &continuation.session]);
    let exists = ["first.txt", "second.txt", "own.txt"].map(|path| sandbox.exists(path));
    assert_eq!(exists, [true, false, false]);
}

#[test]
fn without_print_the_agent_is_started_with_the_prompt() {
    let (sandbox, ..) = two_runs();
    let printed =
        sandbox.turnback(&["continue", "run:1", "--prompt", "it's $HOME"]).exits(0).stdout;
    let words: Vec<_> = printed.lines().collect();
    assert_eq!((words[0], words[words.len() - 1]), (&*sandbox.folder(), "it's $HOME"));
    assert!(words.contains(&"--resume"), "{words:?}");
}

#[test]
fn a_printed_launch_can_be_pasted_into_a_shell() {
    let (sandbox, ..) = two_runs();
    let words = ["continue", "run:1", "--print", "--prompt", "it's $HOME; `true`"];
    let launch = sandbox.turnback(&words).exits(0).stdout;
    let printed = sandbox.sh(&format!("cd /; {launch}"));
    assert!(printed.starts_with(&sandbox.folder()) && printed.ends_with("it's $HOME; `true`\n"));
}

#[test]
fn a_session_without_a_transcript_cannot_be_continued() {
    let sandbox = Sandbox::new();
    let call = sandbox.agent_without_transcript().run("Work", |agent| agent.write("a", "x"));
    assert_eq!(sandbox.refused(&["continue", &call]).code, ErrorCode::NotRecorded);
}

#[test]
fn a_rollbacks_launch_resumes_the_same_session_with_the_shorter_history() {
    let (sandbox, agent, _) = two_runs();
    let outcome = sandbox.go(&["rollback", "run:1"]);

    let mut resumed = sandbox.launch(&outcome.launch.unwrap());
    assert_prefix(&resumed, &agent, 6);
    assert_eq!(resumed.prompt("Another way"), "");
    resumed.stop("Done.");

    assert_eq!(sandbox.json::<Sessions>(&["sessions"]).total, 1);
    let dimmed: Vec<_> = sandbox.timeline().runs.iter().map(|it| it.run.row.dimmed).collect();
    assert_eq!(dimmed, [false, true, false]);
}

#[test]
fn the_old_process_is_told_once_what_was_rolled_back() {
    let (sandbox, mut agent, [.., third]) = two_runs();
    sandbox.go(&["rollback", "run:1"]);

    let notice = agent.prompt("Still here");
    assert_contains(&notice, "additionalContext");
    assert_contains(&notice, "third.txt");
    agent.stop("Done.");
    assert_eq!(agent.prompt("And again"), "");

    assert!(!sandbox.timeline().call(&third).row.dimmed);
    assert!(!sandbox.exists("third.txt"));
}
