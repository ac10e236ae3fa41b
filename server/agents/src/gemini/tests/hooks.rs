use std::path::Path;

use turnback_engine::timeline::{Effect, HookEvent, HookKind, Limits};

use super::*;

fn event(transcript: &Path, name: &str, rest: Value) -> Option<HookEvent> {
    let common = json!({
        "session_id": "session-id",
        "transcript_path": transcript,
        "cwd": transcript.parent(),
        "hook_event_name": name,
        "timestamp": "2020-01-01T00:00:00.000Z",
    });
    Gemini.read_hook(&with(common, rest).to_string()).unwrap()
}

/// The subagent, and the id of the call.
fn call(transcript: &Path, name: &str, command: &str) -> (Option<String>, String) {
    let rest = json!({"tool_name": "run_shell_command", "tool_input": {"command": command}});
    let event = event(transcript, name, rest).unwrap();
    match event.kind {
        HookKind::CallStarted(call) | HookKind::CallEnded { call, .. } => (event.subagent, call.id),
        other => panic!("{other:?}"),
    }
}

fn shell(id: &str, command: &str) -> Value {
    scheduled(id, "run_shell_command", json!({"command": command}))
}

#[test]
fn calls_get_the_transcripts_ids_also_when_they_look_alike() {
    let home = Home::new();
    let large =
        reply("g", &"x".repeat(200_000), &[shell("a", "ls"), shell("b", "pwd"), shell("c", "ls")]);
    let path = home.write("s.jsonl", lines(&[header("s"), large, updated()]));
    let ids = |name| ["pwd", "ls", "ls"].map(|command| call(&path, name, command).1);
    assert_eq!(ids("BeforeTool"), ["b", "a", "c"]);

    let details = json!({"type": "exec", "command": "pwd"});
    let asked = json!({"notification_type": "ToolPermission", "details": details});
    let (tool, input) = ("run_shell_command".into(), json!({"command": "pwd"}));
    let kind = event(&path, "Notification", asked).unwrap().kind;
    assert_eq!(kind, HookKind::PermissionAsked { tool, input });
    assert_eq!(ids("AfterTool"), ["b", "a", "c"]);
}

#[test]
fn a_subagents_call_is_found_in_its_own_transcript() {
    let home = Home::new();
    let outer = scheduled("outer", "invoke_agent", json!({}));
    let path = home.write("main.jsonl", lines(&[header("s"), reply("g", "", &[outer])]));
    let stale = with(reply("k", "", &[shell("old", "ls")]), json!({"timestamp": "2025"}));
    home.write("s/a-killed.jsonl", lines(&[stale]));
    home.write("s/b.jsonl", lines(&[reply("h", "", &[shell("inner", "ls")])]));
    assert_eq!(call(&path, "BeforeTool", "ls"), (Some("b".into()), "inner".into()));
}

#[test]
fn without_a_transcript_a_call_still_starts_and_ends() {
    let home = Home::new();
    let path = home.path("none.jsonl");
    assert_eq!(call(&path, "BeforeTool", "ls"), call(&path, "AfterTool", "ls"));
}

#[test]
fn an_edit_that_searches_for_its_file_may_write_anywhere() {
    let home = Home::new();
    home.write("here", "");
    let effect = |file: &str| {
        let rest =
            json!({"tool_name": "replace", "tool_input": {"file_path": file, "old_string": "a"}});
        match event(&home.path("none.jsonl"), "BeforeTool", rest).unwrap().kind {
            HookKind::CallStarted(call) => call.effect,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(
        [effect("here"), effect("lost")],
        [Effect::Writes(vec!["here".into()]), Effect::Unknown]
    );
}

#[test]
fn the_stand_in_for_a_resumed_session_is_never_followed() {
    let home = Home::new();
    let real =
        home.write("session-1-session-.jsonl", lines(&[header("session-id"), user("u", "One")]));
    let stand_in = home.write("session-2-session-.jsonl", lines(&[header("session-id")]));
    assert_eq!(event(&stand_in, "SessionStart", json!({})).unwrap().transcript, None);
    let prompted = event(&stand_in, "BeforeAgent", json!({"prompt": "Two"})).unwrap();
    assert_eq!(prompted.transcript, Some(real));
}

#[test]
fn a_stop_tells_where_the_settings_compact() {
    let home = Home::new();
    home.write(".gemini/settings.json", r#"{"model": {"compressionThreshold": 0.25}} // early"#);
    let path = home.write(&format!("{CHATS}/s.jsonl"), lines(&[reply("g", "Hi", &[])]));
    let limits = Limits { window: Some(1_048_576), compacts_at: Some(262_144) };
    assert_eq!(event(&path, "AfterAgent", json!({})).unwrap().limits, limits);
}

#[test]
fn other_products_and_idle_events_are_ignored_and_nonsense_is_refused() {
    let claudes = json!({"session_id": "s", "cwd": "/p", "hook_event_name": "SessionStart"});
    assert_eq!(Gemini.read_hook(&claudes.to_string()).unwrap(), None);
    let compress =
        |trigger: &str| event(Path::new("/p/s"), "PreCompress", json!({"trigger": trigger}));
    assert_eq!(compress("auto"), None);
    assert_eq!(compress("manual").unwrap().kind, HookKind::CompactionStarted { automatic: false });
    assert!(Gemini.read_hook("{").unwrap_err().message.contains("Gemini CLI"));
}
