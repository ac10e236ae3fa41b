//! An agent runs `turnback rollback` in one of its own calls.

use serde_json::json;
use turnback_protocol::{CheckpointKind, ErrorCode, HookParams, Outcome, methods};

use super::asked_to_undo;
use crate::support::{Agent, Ran, Sandbox, assert_contains};

/// Gives the call's id too.
fn in_a_call(sandbox: &Sandbox, agent: &mut Agent, words: &str) -> (Ran, String) {
    let line = format!("turnback {words} --yes --json");
    let call = agent.begin_shell(&line);
    let mut shell = sandbox.command("sh");
    shell.args(["-c", &line]).env("CLAUDE_CODE_SESSION_ID", agent.session());
    let ran: Ran = sandbox.run(&mut shell, b"").into();
    let response = json!({"stdout": ran.stdout, "stderr": "", "interrupted": false});
    let id = agent.0.finish(call, response, &ran.stdout).unwrap();
    (ran, id)
}

#[track_caller]
fn go(sandbox: &Sandbox, agent: &mut Agent, words: &str) -> Outcome {
    in_a_call(sandbox, agent, words).0.exits(0).json()
}

#[test]
fn it_undoes_its_last_run_and_that_is_no_change_of_the_calls() {
    let (sandbox, mut agent) = asked_to_undo();
    agent.stop("Which?");
    sandbox.agent().run("Other work", |it| it.write("other", "1"));
    sandbox.write("mine", "1");
    let before = sandbox.picture();
    agent.prompt("The first");

    let (ran, call) = in_a_call(&sandbox, &mut agent, "rollback");
    agent.stop("Undone.");

    let outcome: Outcome = ran.exits(0).json();
    assert_eq!(outcome.plan.title, "Roll back to before Run 1");
    assert_eq!((outcome.plan.moves_head, outcome.launch), (false, None));
    assert_eq!(["a", "b", "other", "mine"].map(|it| sandbox.read(it)), ["0\n", "0\n", "1", "1"]);
    let timeline = sandbox.timeline();
    assert!(timeline.call(&call).files.is_empty() && timeline.call(&call).gaps.is_empty());
    let rollback = timeline.checkpoints().find(|it| it.kind == CheckpointKind::Rollback);
    assert_eq!(rollback.unwrap().files.len(), 2);
    sandbox.go(&["redo"]);
    sandbox.assert_looks_like(&before);
    sandbox.assert_verifies();
}

#[test]
fn what_the_asking_run_has_changed_stays_unless_it_is_named() {
    let (sandbox, mut agent) = asked_to_undo();
    agent.write("c", "new");

    assert_eq!(go(&sandbox, &mut agent, "rollback").plan.title, "Revert Run 1");
    assert_eq!([sandbox.read("a"), sandbox.read("c")], ["0\n", "new"]);
    assert_eq!(in_a_call(&sandbox, &mut agent, "rollback").0.refusal().code, ErrorCode::NotFound);

    go(&sandbox, &mut agent, "revert run:2");
    assert_eq!((sandbox.read("a"), sandbox.exists("c")), ("0\n".into(), false));
}

#[test]
fn its_redo_takes_back_its_own_rollback_and_not_a_later_one() {
    let (sandbox, mut agent) = asked_to_undo();
    go(&sandbox, &mut agent, "rollback");
    let mut other = sandbox.agent();
    other.run("Other work", |it| it.write("other", "1"));
    sandbox.go(&["revert", "run:1", "--session", other.session()]);

    go(&sandbox, &mut agent, "redo");

    assert_eq!((sandbox.read("a"), sandbox.exists("other")), ("1\n".into(), false));
}

#[test]
fn its_commit_and_ignored_data_go_back_and_can_be_redone() {
    let (sandbox, mut agent) = asked_to_undo();
    agent.stop("No.");
    sandbox.write("data/rows", "precious");
    let start = sandbox.sh("git rev-parse HEAD");
    agent.run("Finish", |it| it.shell("rm -r data; git commit -qam done"));
    let end = sandbox.sh("git rev-parse HEAD");
    agent.prompt("Undo that");

    let (ran, call) = in_a_call(&sandbox, &mut agent, "rollback");
    agent.stop("Undone.");

    ran.exits(0);
    assert_eq!([sandbox.read("data/rows"), sandbox.sh("git rev-parse HEAD")], ["precious", &start]);
    let nothing = sandbox.preview(&["revert", &call]);
    assert!(!nothing.effective && !nothing.partial, "{nothing:#?}");
    sandbox.go(&["redo"]);
    assert_eq!((sandbox.exists("data/rows"), sandbox.sh("git rev-parse HEAD")), (false, end));
}

#[test]
fn going_back_to_its_own_checkpoint_leaves_other_sessions_work() {
    let (sandbox, mut agent) = asked_to_undo();
    sandbox.turnback(&["checkpoint", "--message", "safe"]).exits(0);
    agent.write("a", "2\n");
    sandbox.agent().run("Other work", |it| it.write("other", "1"));

    go(&sandbox, &mut agent, "rollback safe");

    assert_eq!([sandbox.read("a"), sandbox.read("other")], ["1\n", "1"]);
}

#[test]
fn what_is_not_its_own_files_waits_for_the_end_of_its_run() {
    let (sandbox, mut agent) = asked_to_undo();
    let before = sandbox.picture();
    for words in ["rollback --exact", "rollback --chat-only", "rollback --to 0s"] {
        let refusal = in_a_call(&sandbox, &mut agent, words).0.refusal();
        assert_eq!(refusal.code, ErrorCode::RunActive, "{words}");
    }
    sandbox.assert_looks_like(&before);
}

#[test]
fn it_is_refused_while_another_of_its_calls_may_write() {
    let (sandbox, mut agent) = asked_to_undo();
    let other = agent.begin_shell("echo 2 > a");
    let refusal = in_a_call(&sandbox, &mut agent, "rollback").0.refusal();
    assert_contains(&refusal.hint, "its other calls");
    agent.finish_shell(other);
}

#[test]
fn only_the_call_that_asks_gets_past_the_active_run() {
    let (sandbox, mut agent) = asked_to_undo();
    let asking = agent.begin_shell("turnback rollback --yes");
    // From another terminal.
    assert_eq!(sandbox.refused(&["rollback", "--yes"]).code, ErrorCode::RunActive);
    agent.0.finish(asking, json!({}), "").unwrap();

    // Typed into the agent, while it works on something else.
    let _building = agent.begin_shell("make -C ~/turnback");
    sandbox.set_variable("CLAUDE_CODE_SESSION_ID", agent.session());
    assert_eq!(sandbox.refused(&["rollback", "--yes"]).code, ErrorCode::RunActive);
}

#[test]
fn an_editors_agent_is_known_by_the_command_that_its_hook_has_reported() {
    let sandbox = Sandbox::with_files(&[("a", "0")]);
    let hook = |event: &str, turn: &str, command: &str| {
        let payload = json!({
            "hook_event_name": event, "conversation_id": "c", "generation_id": turn, "prompt": turn,
            "cursor_version": "3", "workspace_roots": [sandbox.folder()], "cwd": sandbox.folder(),
            "tool_name": "Shell", "tool_use_id": turn, "tool_input": {"command": command},
            "tool_output": "{}", "status": "completed",
        });
        let (agent, payload) = ("cursor".into(), payload.to_string());
        let params = HookParams { agent, payload, process: None, refusal: None };
        sandbox.client().request::<methods::Hook>(params);
    };
    hook("beforeSubmitPrompt", "Change it", "");
    hook("preToolUse", "Change it", "echo 1 > a");
    sandbox.write("a", "1");
    hook("postToolUse", "Change it", "echo 1 > a");
    hook("beforeSubmitPrompt", "Undo that", "");
    hook("preToolUse", "Undo that", "turnback rollback --yes");

    let notes = sandbox.go(&["rollback"]).plan.notes.join("\n");

    assert_eq!(sandbox.read("a"), "0");
    assert_contains(&notes, "The agent itself asks");
}

#[test]
fn it_is_refused_while_one_of_its_subagents_works() {
    let (sandbox, mut agent) = asked_to_undo();
    let subagent = json!({"agent_id": "helper", "agent_type": "general-purpose"});
    agent.0.fire("SubagentStart", subagent.clone()).unwrap();
    assert_contains(&in_a_call(&sandbox, &mut agent, "rollback").0.refusal().hint, "subagents");

    agent.0.fire("SubagentStop", subagent).unwrap();
    go(&sandbox, &mut agent, "rollback");
    assert_eq!(sandbox.read("a"), "0\n");
}
