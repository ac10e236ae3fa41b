//! An agent that is newer than Turnback.

use std::io::Write;

use serde_json::json;

use crate::support::{Agent, Sandbox, assert_contains};

fn message(sandbox: &Sandbox) -> String {
    sandbox.status().agents.remove(0).message
}

fn recorded() -> (Sandbox, Agent) {
    let sandbox = Sandbox::new();
    sandbox.turnback(&["setup", "--agent", "claude"]).exits(0);
    let mut agent = sandbox.agent();
    agent.run("First", |agent| agent.write("a", "a\n"));
    assert_eq!(message(&sandbox), "The hooks are installed.");
    (sandbox, agent)
}

#[test]
fn an_unknown_record_is_kept_and_named_and_the_rest_is_read() {
    let (sandbox, mut agent) = recorded();
    let mut transcript = std::fs::File::options().append(true).open(agent.0.transcript()).unwrap();
    writeln!(transcript, "{}", json!({"type": "hologram", "uuid": "h", "beam": "marmalade"}))
        .unwrap();
    agent.run("Second", |agent| agent.write("b", "b\n"));

    assert_eq!(sandbox.timeline().runs.len(), 2);
    assert!(sandbox.store_holds("marmalade"));
    assert_contains(&message(&sandbox), "Claude Code is newer than this Turnback knows");
    assert_contains(&message(&sandbox), "\"hologram\"");
}

#[test]
fn an_unknown_event_is_kept_until_something_is_forgotten() {
    let (sandbox, mut agent) = recorded();
    sandbox.hook("not JSON");
    assert_eq!(message(&sandbox), "The hooks are installed.");

    sandbox.hook(agent.0.payload("PreToolUse", json!({"invocation": {"verb": "marmalade"}})));
    assert_contains(&message(&sandbox), "Claude Code is newer than this Turnback knows");
    let kept = || sandbox.sh("grep -rl marmalade \"$TURNBACK_HOME/unknown\" | wc -l");
    assert_eq!(kept().trim(), "1");

    agent.end();
    sandbox
        .turnback(&["forget", "--session", &sandbox.timeline().session.unwrap().id, "--yes"])
        .exits(0);
    assert_eq!(kept().trim(), "0");
}
