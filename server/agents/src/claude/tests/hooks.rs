use std::time::Duration;

use serde_json::{Value, json};
use turnback_engine::agent::Hooks;
use turnback_engine::timeline::{CallStatus, Effect, HookKind, Outcome};

use super::with;
use crate::claude::CLAUDE as Claude;

fn payload(event: &str, members: Value) -> Value {
    let common = json!({
        "hook_event_name": event, "session_id": "s", "cwd": "/p",
        "transcript_path": "/h/.claude/projects/-p/s.jsonl",
        "tool_use_id": "c", "tool_name": "Bash", "tool_input": {"command": "ls"},
    });
    with(common, members)
}

fn kind(event: &str, members: Value) -> Option<HookKind> {
    Claude.read_hook(&payload(event, members).to_string()).unwrap().map(|event| event.kind)
}

#[test]
fn an_event_names_its_session_and_subagent() {
    let payload =
        payload("SubagentStop", json!({"agent_id": "a", "agent_type": "x", "model": "m"}));
    let event = Claude.read_hook(&payload.to_string()).unwrap().unwrap();
    assert_eq!((&*event.session, event.cwd), ("s", "/p".into()));
    assert_eq!((event.subagent.as_deref(), event.model.as_deref()), (Some("a"), Some("m")));
    assert_eq!(event.kind, HookKind::SubagentStopped);
}

#[test]
fn only_the_person_prompts() {
    let prompted = HookKind::Prompted { id: Some("p".into()), text: "go".into() };
    assert_eq!(kind("UserPromptSubmit", json!({"prompt": "go", "prompt_id": "p"})), Some(prompted));
    for members in
        [json!({"prompt": "<task-notification>\n"}), json!({"prompt": "go", "source": "system"})]
    {
        assert_eq!(kind("UserPromptSubmit", members), Some(HookKind::Woken));
    }
}

#[test]
fn a_compaction_starts_and_then_ends_or_fails() {
    let started = HookKind::CompactionStarted { automatic: true };
    assert_eq!(kind("PreCompact", json!({"trigger": "auto"})), Some(started));
    let ended = |failure: Option<&str>| {
        Some(HookKind::CompactionEnded { failure: failure.map(String::from) })
    };
    assert_eq!(kind("SessionStart", json!({"source": "compact"})), ended(None));
    assert_eq!(kind("PostCompact", json!({})), ended(None));
    let helper = json!({"agent_id": "a", "last_assistant_message": "API Error"});
    assert_eq!(kind("StopFailure", helper.clone()), ended(Some("API Error")));
    let subagent = with(helper, json!({"agent_type": "Explore"}));
    assert_eq!(kind("StopFailure", subagent), Some(HookKind::SubagentStopped));
}

#[test]
fn helpers_and_unknown_events_are_of_no_interest() {
    assert_eq!(kind("SubagentStop", json!({"agent_id": "a", "agent_type": ""})), None);
    assert_eq!(kind("Novel", json!({})), None);
}

#[test]
fn each_tool_has_its_effect() {
    for (tool, input, effect) in [
        ("Edit", json!({"file_path": "a"}), Effect::Writes(vec!["a".into()])),
        ("NotebookEdit", json!({"notebook_path": "n"}), Effect::Writes(vec!["n".into()])),
        ("Write", json!(null), Effect::Unknown),
        ("Read", json!({"file_path": "a"}), Effect::Reads),
        ("Task", json!({}), Effect::Contains),
        ("mcp__files__Read", json!({"file_path": "a"}), Effect::Unknown),
    ] {
        let kind = kind("PreToolUse", json!({"tool_name": tool, "tool_input": input}));
        assert!(
            matches!(kind, Some(HookKind::CallStarted(call)) if call.effect == effect),
            "{tool}"
        );
    }
}

#[test]
fn a_calls_end_gives_its_status_and_whether_a_shell_lives_on() {
    let end = |event, members| match kind(event, with(members, json!({"duration_ms": 22}))) {
        Some(HookKind::CallEnded { result, background, duration, .. }) => {
            assert_eq!(duration, Some(Duration::from_millis(22)));
            (result.status, result.output, background)
        }
        other => panic!("{other:?}"),
    };
    let response = json!({"tool_response": {"stdout": "out", "stderr": "err"}});
    assert_eq!(end("PostToolUse", response), (CallStatus::Done, "out\nerr".into(), false));
    assert!(end("PostToolUse", json!({"tool_response": {"backgroundTaskId": "b"}})).2);
    assert_eq!(end("PostToolUseFailure", json!({"error": "Exit code 3"})).0, CallStatus::Failed);
    assert_eq!(end("PostToolUseFailure", json!({"is_interrupt": true})).0, CallStatus::Interrupted);
    assert_eq!(end("PermissionDenied", json!({"reason": "no"})).0, CallStatus::Denied);
}

#[test]
fn a_batch_tells_statuses_by_their_wording() {
    for (output, status) in [
        ("fine", CallStatus::Done),
        ("<tool_use_error>not found</tool_use_error>", CallStatus::Failed),
        ("Permission to use Bash has been denied.", CallStatus::Denied),
        ("touch in '/p/a' needs approval.", CallStatus::Denied),
        ("Exit code 1\nthis needs approval", CallStatus::Failed),
        ("The user doesn't want to proceed with this tool use.", CallStatus::Interrupted),
    ] {
        let calls = json!({"tool_calls": [payload("", json!({"tool_response": output}))]});
        let Some(HookKind::BatchEnded(calls)) = kind("PostToolBatch", calls) else { panic!() };
        assert_eq!(calls[0].1.status, status, "{output}");
    }
}

#[test]
fn a_stop_says_whether_shells_still_run() {
    let stopped = |background| Some(HookKind::Stopped { background, outcome: Outcome::COMPLETED });
    let task = |kind| json!({"background_tasks": [{"type": kind, "status": "running"}]});
    assert_eq!(kind("Stop", task("shell")), stopped(Some(true)));
    assert_eq!(kind("Stop", task("subagent")), stopped(Some(false)));
    assert_eq!(kind("Stop", json!({})), stopped(None));
}

#[test]
fn other_products_are_ignored() {
    for foreign in [
        json!({"hook_event_name": "preToolUse", "conversation_id": "c"}),
        payload("SessionStart", json!({"transcript_path": "/c/sessions/rollout-s.jsonl"})),
        json!({"sessionId": "s", "timestamp": 1, "toolName": "bash"}),
        payload(
            "PreToolUse",
            json!({"timestamp": "t", "transcript_path": "/w/transcripts/s.jsonl"}),
        ),
        payload("PreToolUse", json!({"turn_id": "t", "transcript_path": null})),
        payload("PreToolUse", json!({"hook_source": "opencode-plugin"})),
        payload("PreToolUse", json!({"cursor_version": "3.0"})),
        payload("PreToolUse", json!({"transcript_path": "/h/.claude/transcripts/s.jsonl"})),
        payload("PreToolUse", json!({"transcript_path": "/h/.qwen/projects/-p/chats/s.jsonl"})),
        json!({"hook_event_name": "Stop", "session_id": "s", "cwd": "/p"}),
    ] {
        assert_eq!(Claude.read_hook(&foreign.to_string()).unwrap(), None, "{foreign}");
    }
    assert_eq!(kind("Interrupt", json!({"timestamp": "t"})), Some(HookKind::Interrupted));
}

#[test]
fn a_broken_payload_is_refused_with_its_cause() {
    for (text, cause) in [
        (String::new(), "empty"),
        ("{\"a\":".into(), "EOF"),
        ("[]".into(), "hook_event_name"),
        ("[".repeat(100_000), "limit of 127 levels"),
        (payload("PreToolUse", json!({"tool_use_id": 1})).to_string(), "tool_use_id"),
        (payload("Stop", json!({"cwd": "p"})).to_string(), "absolute"),
    ] {
        let error = Claude.read_hook(&text).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn half_a_surrogate_pair_costs_one_character() {
    let text = payload("UserPromptSubmit", json!({"prompt": "TEXT"})).to_string();
    let text = text.replace("TEXT", r"\ud83d \ud83d\ude00 \\ud83d \ude00");
    let expected = HookKind::Prompted { id: None, text: "\u{fffd} 😀 \\ud83d \u{fffd}".into() };
    assert_eq!(Claude.read_hook(&text).unwrap().unwrap().kind, expected);
}
