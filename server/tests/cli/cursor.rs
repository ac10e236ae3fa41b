//! Cursor, played from the payloads that its documents describe. The real one needs an account.

use serde_json::{Value, json};
use turnback_protocol::{CallStatus, Continuation, RunOutcome, Sessions};

use crate::support::{Sandbox, assert_contains, lines};

/// Runs each command that the settings have for the event, as Cursor does, and gives what they print.
fn fire(sandbox: &Sandbox, event: &str, members: Value) -> Vec<String> {
    let mut payload = json!({
        "hook_event_name": event,
        "conversation_id": "chat",
        "generation_id": "first",
        "model": "composer",
        "cursor_version": "3.18.0",
        "workspace_roots": [sandbox.folder()],
        "transcript_path": null,
    });
    payload.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    let settings: Value = serde_json::from_str(&sandbox.read(sandbox.outside(SETTINGS))).unwrap();
    let run = |entry: &Value| {
        let mut command = sandbox.command("sh");
        command.args(["-c", entry["command"].as_str().unwrap()]);
        command.current_dir(sandbox.outside("home/.cursor"));
        let output = sandbox.run(&mut command, payload.to_string().as_bytes());
        assert_ne!(output.status.code(), Some(2), "that would block the step");
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    };
    // It runs Claude Code's hooks too.
    sandbox.hook(payload.to_string());
    settings["hooks"][event].as_array().unwrap().iter().filter_map(run).collect()
}

const SETTINGS: &str = "home/.cursor/hooks.json";
const ALLOW: &str = r#"{"permission":"allow"}"#;

fn call(sandbox: &Sandbox, id: &str, tool: &str, input: Value, work: impl FnOnce()) {
    let mut call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id, "cwd": ""});
    assert_eq!(fire(sandbox, "preToolUse", call.clone()), [ALLOW]);
    work();
    call["tool_output"] = r#"{"exitCode":0,"stdout":"fine"}"#.into();
    assert_eq!(fire(sandbox, "postToolUse", call), ["{}"]);
}

#[test]
fn it_is_recorded_once_rolled_back_and_handed_over() {
    let sandbox = Sandbox::with_files(&[("cart", &lines(&[])), ("old", "old\n")]);
    sandbox.turnback(&["setup", "--agent", "cursor"]).exits(0);
    fire(&sandbox, "sessionStart", json!({}));
    let answers = fire(&sandbox, "beforeSubmitPrompt", json!({"prompt": "Tidy up"}));
    assert_eq!(answers, [r#"{"continue":true}"#]);
    let cart = json!({"file_path": sandbox.path("cart")});
    call(&sandbox, "call\n1", "Write", cart, || sandbox.write("cart", lines(&[(1, "agent")])));
    let removal = json!({"command": "rm old", "working_directory": sandbox.folder()});
    call(&sandbox, "call\n2", "Shell", removal, || drop(sandbox.sh("rm old")));
    let mut refused =
        json!({"tool_name": "Shell", "tool_input": {"command": "rm cart"}, "tool_use_id": "no"});
    fire(&sandbox, "preToolUse", refused.clone());
    refused["failure_type"] = "permission_denied".into();
    fire(&sandbox, "postToolUseFailure", refused);
    fire(&sandbox, "afterAgentResponse", json!({"text": "Tidied."}));
    fire(&sandbox, "stop", json!({"status": "completed"}));
    sandbox.write("cart", lines(&[(1, "agent"), (9, "mine")]));

    assert_eq!(sandbox.json::<Sessions>(&["sessions"]).total, 1);
    let timeline = sandbox.timeline();
    let labels: Vec<_> = timeline.checkpoints().map(|it| it.row.label.as_str()).collect();
    assert_eq!(labels, ["Tidy up", "Write cart", "Shell rm old", "Shell rm cart", "Tidied."]);
    assert_eq!(timeline.call("no").status, Some(CallStatus::Denied));
    assert_eq!(timeline.runs[0].run.outcome, Some(RunOutcome::Completed));

    sandbox.back();
    assert_eq!(
        [sandbox.read("cart"), sandbox.read("old")],
        [lines(&[(9, "mine")]), "old\n".into()]
    );
    let handover: Continuation = sandbox.json(&["continue", "run:1", "--agent", "claude"]);
    let given = sandbox.read(sandbox.launch(&handover.launch).0.transcript());
    for part in ["Tidy up", "rm old", "fine", "Tidied."] {
        assert_contains(&given, part);
    }
}

#[test]
fn its_settings_come_back_and_nothing_blocks_it() {
    let sandbox = Sandbox::new();
    let own = "{\r\n\t\"version\": 1,\r\n\t\"hooks\": {\"stop\": [{\"command\": \"true\"}]}\r\n}";
    sandbox.write(sandbox.outside(SETTINGS), own);
    sandbox.turnback(&["setup"]).exits(0);
    let call =
        || json!({"tool_name": "Shell", "tool_input": {"command": "ls"}, "tool_use_id": "c"});
    assert_eq!(fire(&sandbox, "preToolUse", json!({"tool_name": 7})), [ALLOW]);

    let program = sandbox.outside("turnback/bin/turnback");
    std::fs::remove_file(program).unwrap();
    assert_eq!(fire(&sandbox, "preToolUse", call()), [""; 0]);

    sandbox.turnback(&["setup", "--remove"]).exits(0);
    assert_eq!(sandbox.read(sandbox.outside(SETTINGS)), own);
}
