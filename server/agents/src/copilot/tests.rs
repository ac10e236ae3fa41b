//! Transcripts that the real one does not write on demand. The rest is in `tests/agents/`.

use std::path::Path;

use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, Cursor, History, Hooks, Resume, Transcripts};
use turnback_engine::timeline::{Effect, Entry, HookKind, Record};

use super::COPILOT;
use crate::json_lines::objects;
use crate::test_home::{Home, lines};

const PATCH: &str = "*** Begin Patch\n*** Update File: a\n@@\n-one\n+two\n*** End Patch\n";

fn events() -> Vec<Value> {
    let calls = json!([
        {"toolCallId": "patch", "name": "apply_patch", "arguments": PATCH},
        {"toolCallId": "list", "name": "bash", "arguments": {"command": "ls"}},
    ]);
    let all = [
        ("session.start", json!({"sessionId": "s", "context": {"cwd": "/p"}})),
        ("user.message", json!({"content": "Mend it"})),
        ("session.usage_record", json!({"usage": {"inputTokens": 50, "cacheReadTokens": 30}})),
        (
            "assistant.message",
            json!({"content": "Now.", "reasoningText": "Hm.", "reasoningOpaque": "signed", "toolRequests": calls}),
        ),
        (
            "tool.execution_complete",
            json!({"toolCallId": "patch", "success": true, "result": {"content": "Done"}}),
        ),
        ("user.message", json!({"content": "<skill-context>", "source": "skill-notes"})),
    ];
    let event = |(id, (kind, data))| json!({"type": kind, "data": data, "id": format!("e{id}")});
    all.into_iter().enumerate().map(event).collect()
}

fn read(transcript: &Path) -> Vec<Record> {
    COPILOT.read_transcript(transcript, &Cursor::default()).unwrap().records
}

#[test]
fn a_file_gives_the_same_records_however_it_was_saved_or_read() {
    let (home, whole) = (Home::new(), lines(&events()));
    let expected = read(&home.write("plain", &whole));
    assert_eq!(
        read(&home.write("saved", format!("\u{feff}{}", whole.replace('\n', "\r\n")))),
        expected
    );
    for cut in (0..whole.len()).step_by(37) {
        let first =
            COPILOT.read_transcript(&home.write("cut", &whole[..cut]), &Cursor::default()).unwrap();
        let rest = COPILOT.read_transcript(&home.write("cut", &whole), &first.cursor).unwrap();
        assert_eq!([first.records, rest.records].concat(), expected);
    }
    let entries = || expected.iter().flat_map(|record| &record.entries);
    assert_eq!(entries().filter(|it| matches!(it, Entry::Prompt { .. })).count(), 1);
    let Some(Entry::Result { edits, .. }) = entries().next_back() else { panic!("no result") };
    assert_eq!((&*edits[0].replacements[0].old, edits[0].path.to_str()), ("one\n", Some("a")));
}

#[test]
fn a_patch_is_the_same_call_in_a_hook() {
    let payload = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/p", "tool_name": "Edit", "tool_input": PATCH});
    let HookKind::CallStarted(call) =
        COPILOT.read_hook(&payload.to_string()).unwrap().unwrap().kind
    else {
        panic!("no call")
    };
    assert_eq!((&*call.tool, call.effect), ("apply_patch", Effect::Writes(vec!["a".into()])));
}

#[test]
fn a_written_session_answers_every_call_and_drops_reasoning_after_a_gap() {
    let home = Home::new();
    let records =
        read(&home.write("source", lines(&events()))).into_iter().map(|it| it.raw).collect();
    let conversation =
        Conversation { records, intact: 2, cwd: "/p".into(), ..Conversation::default() };
    let written = COPILOT.write(&home.environment, History::Own(&conversation)).unwrap();

    let events: Vec<_> = objects(&written.transcript, 0).map(|mut it| it["data"].take()).collect();
    let reply = &events[2];
    assert_eq!((&reply["content"], reply.get("reasoningOpaque")), (&json!("Now."), None));
    assert_eq!(reply["toolRequests"].as_array().unwrap().len(), 2);
    let results =
        events.iter().filter_map(|it| Some((it["toolCallId"].as_str()?, it["success"] == true)));
    assert_eq!(Vec::from_iter(results), [("patch", true), ("list", false)]);
}
