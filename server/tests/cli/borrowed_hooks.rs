//! Other programs that run the hooks in Claude Code's settings.

use serde_json::json;
use turnback_protocol::Sessions;

use crate::support::Sandbox;

#[test]
fn a_plugin_that_imitates_claude_code_claims_no_change() {
    let sandbox = Sandbox::new();
    let (mut agent, imitator) = (sandbox.agent(), sandbox.agent_without_hooks());
    agent.prompt("Work");
    let call = json!({
        "hook_source": "opencode-plugin",
        "tool_name": "Bash",
        "tool_use_id": "call",
        "tool_input": {"command": "./generate"},
    });
    assert_eq!(sandbox.hook(imitator.0.payload("PreToolUse", call)), "");
    agent.shell("echo a | cat > $(echo made)");
    agent.stop("Done.");

    assert_eq!(sandbox.json::<Sessions>(&["sessions"]).total, 1);
    sandbox.back();
    assert!(!sandbox.exists("made"));
}

#[test]
fn cursor_is_told_to_go_on_and_nothing_is_recorded() {
    let sandbox = Sandbox::new();
    for (event, answer) in [
        ("beforeSubmitPrompt", r#"{"continue":true}"#),
        ("preToolUse", r#"{"permission":"allow"}"#),
        ("postToolUse", "{}"),
    ] {
        let payload = json!({
            "hook_event_name": event,
            "cursor_version": "3.18.0",
            "conversation_id": "c",
            "session_id": "c",
            "cwd": sandbox.folder(),
        });
        // Its command line puts a byte order mark first.
        assert_eq!(sandbox.hook(format!("\u{feff}{payload}")), answer);
    }
    assert_eq!(sandbox.json::<Sessions>(&["sessions"]).total, 0);

    let mut agent = sandbox.agent();
    assert_eq!(agent.prompt(r#"What is "cursor_version"?"#), "");
    assert_eq!(sandbox.timeline().runs.len(), 1);
}
