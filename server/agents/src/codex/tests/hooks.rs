use turnback_engine::timeline::{Call, CallStatus, Effect, HookEvent, HookKind};

use super::*;
use crate::test_home::with;

fn payload(name: &str, members: Value) -> String {
    let common = json!({
        "hook_event_name": name, "session_id": "main", "cwd": "/p",
        "transcript_path": "/h/rollout-main.jsonl",
    });
    with(common, members).to_string()
}

fn read(name: &str, members: Value) -> Option<HookEvent> {
    Codex.read_hook(&payload(name, members)).unwrap()
}

fn started_call(id: &str, tool: &str, command: &str) -> Call {
    let members = json!({"tool_use_id": id, "tool_name": tool, "tool_input": {"command": command}});
    match read("PreToolUse", members).unwrap().kind {
        HookKind::CallStarted(call) => call,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_call_may_write_anywhere_unless_its_tool_is_known() {
    let patch =
        "*** Begin Patch\r\n  *** Update File: a b\r\n*** Move to: /c\n@@\n+*** Add File: no\n";
    let effect = |tool, command| started_call("a", tool, command).effect;
    assert_eq!(effect("apply_patch", patch), Effect::Writes(vec!["a b".into(), "/c".into()]));
    assert_eq!(effect("collaborationspawn_agent", ""), Effect::Contains);
    assert_eq!(effect("collaborationwait_agent", ""), Effect::Reads);
    for tool in ["Bash", "apply_patch", "mcp__files__read_file", "new_tool"] {
        assert_eq!(effect(tool, "ls"), Effect::Unknown, "{tool}");
    }
    assert_eq!(started_call("a", "Bash", "ls").inside, None);
    assert_eq!(started_call("exec-1", "Bash", "ls").inside.as_deref(), Some(""));
}

#[test]
fn a_commands_exit_code_is_taken_from_the_rollout() {
    let home = Home::new();
    let long = "x".repeat(100_000);
    let failed = json!({"type": "CommandExecution", "id": "a", "status": "failed", "aggregated_output": long});
    let rollout = home.write(ROLLOUT, lines(&[meta("main"), shown(failed)]));
    for (id, status) in [("a", CallStatus::Failed), ("unshown", CallStatus::Done)] {
        let members = json!({"tool_use_id": id, "tool_name": "Bash", "transcript_path": rollout});
        let kind = read("PostToolUse", members).unwrap().kind;
        assert!(matches!(kind, HookKind::CallEnded { result, .. } if result.status == status));
    }
}

#[test]
fn a_subagent_neither_starts_a_run_nor_ends_one_nor_names_the_main_rollout() {
    let members = json!({"agent_id": "child", "prompt": "Task"});
    let event = read("UserPromptSubmit", members.clone()).unwrap();
    assert_eq!((event.kind, event.transcript), (HookKind::SubagentStarted, None));
    assert_eq!(read("Interrupt", members).unwrap().kind, HookKind::SubagentStopped);
}

#[test]
fn other_products_payloads_and_unknown_events_are_ignored() {
    assert_eq!(read("Stop", json!({"transcript_path": "/h/.claude/projects/p/s.jsonl"})), None);
    assert_eq!(read("Stop", json!({"transcript_path": null, "conversation_id": "c"})), None);
    assert_eq!(read("SessionStart", json!({"source": "compact"})), None);
    assert_eq!(read("PreModelRequest", json!({})), None);
    assert!(read("SessionEnd", json!({"transcript_path": null})).is_some());
}

#[test]
fn a_malformed_payload_names_what_is_wrong() {
    let cause = |payload: &str| Codex.read_hook(payload).unwrap_err().message;
    assert!(cause(&payload("PreToolUse", json!({}))).contains("tool_use_id"));
    assert!(cause(&payload("Stop", json!({"cwd": "p"}))).contains("absolute"));
    assert!(cause("").contains("empty"));
}
