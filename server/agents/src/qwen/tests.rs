use std::path::Path;

use serde_json::{Value, json};
use turnback_engine::agent::{
    Conversation, Cursor, History, Hooks, Resume, Setup, Start, Transcripts,
};
use turnback_engine::timeline::{CallStatus, Entry, HookKind, Original, Record};

use super::QWEN;
use crate::json_lines::objects;
use crate::test_home::{Home, lines, with};

fn record(id: &str, parent: &str, kind: &str, parts: Value) -> Value {
    let parent = Some(parent).filter(|parent| !parent.is_empty());
    let message = json!({"parts": parts});
    json!({"uuid": id, "parentUuid": parent, "sessionId": "s", "cwd": "/shop", "type": kind, "message": message})
}

fn call(id: &str, tool: &str, input: Value) -> Value {
    json!({"functionCall": {"id": id, "name": tool, "args": input}})
}

fn answer(id: &str, tool: &str, response: Value) -> Value {
    json!([{"functionResponse": {"id": id, "name": tool, "response": response}}])
}

fn read(text: &str) -> (Vec<Record>, Vec<String>) {
    let home = Home::new();
    let batch = QWEN.read_transcript(&home.write("s.jsonl", text), &Cursor::default()).unwrap();
    (batch.records, batch.problems)
}

fn hook(event: &str, members: Value) -> Option<HookKind> {
    let payload =
        with(json!({"session_id": "s", "cwd": "/shop", "hook_event_name": event}), members);
    QWEN.read_hook(&payload.to_string()).unwrap().map(|event| event.kind)
}

#[test]
fn only_what_the_person_typed_is_a_prompt() {
    let prompted = |text: &str| Some(HookKind::Prompted { id: None, text: text.into() });
    for (members, expected) in [
        (json!({"prompt": "Long", "submitted_prompt": "\u{200b}/tmp"}), prompted("/tmp")),
        (json!({"prompt": "From an editor"}), prompted("From an editor")),
        (json!({"prompt": ""}), None),
        (json!({"prompt": "<system-reminder>Plan</system-reminder>"}), None),
        (json!({"prompt": "A task", "agent_id": "helper"}), None),
    ] {
        assert_eq!(hook("UserPromptSubmit", members), expected);
    }
}

#[test]
fn a_prompt_after_a_rewind_follows_the_reply_that_was_kept() {
    let note =
        json!({"uuid": "note", "parentUuid": "a1", "type": "system", "subtype": "ui_telemetry"});
    let rewind =
        json!({"uuid": "rewind", "parentUuid": "note", "type": "system", "subtype": "rewind"});
    let before = lines(&[
        record("u1", "", "user", json!([{"text": "One"}])),
        record("a1", "u1", "assistant", json!([{"text": "Hm", "thought": true}, {"text": "Yes"}])),
        note,
        record("u2", "note", "user", json!([{"text": "Two"}])),
    ]);
    let after = lines(&[rewind, record("u3", "rewind", "user", json!([{"text": "Three"}]))]);
    let (records, problems) = read(&format!("{before}{{broken\r\n{after}"));
    assert_eq!(records[1].entries, [Entry::Reasoning("Hm".into())]);
    assert_eq!(records.last().unwrap().follows, records[2].key);
    assert_eq!(problems.len(), 1);
}

#[test]
fn a_file_that_was_cut_for_the_transcript_is_not_taken_for_the_original() {
    let original = |shown: Value| {
        let edit = call("c", "edit", json!({"file_path": "/shop/a", "old_string": "1"}));
        let result =
            record("r", "a", "tool_result", answer("c", "edit", json!({"output": "Updated"})));
        let result = with(result, json!({"toolCallResult": {"resultDisplay": shown}}));
        let (records, _) = read(&lines(&[record("a", "", "assistant", json!([edit])), result]));
        let Entry::Result { edits, .. } = &records[1].entries[0] else { panic!() };
        edits[0].original.clone()
    };
    let whole = json!({"originalContent": "1", "newContent": "2"});
    assert_eq!(original(whole.clone()), Original::Text("1".into()));
    assert_eq!(original(with(whole, json!({"originalContentTruncated": true}))), Original::Unknown);
}

#[test]
fn nothing_that_a_command_prints_makes_it_a_refusal() {
    let status = |error: &str| super::tools::result("run_shell_command", None, Some(error)).status;
    let refusal = "Qwen Code requires permission to use it";
    assert_eq!(status(refusal), CallStatus::Denied);
    assert_eq!(status(&format!("Command: x\nOutput: {refusal}")), CallStatus::Failed);
}

#[test]
fn an_edited_history_is_linked_anew_with_a_result_for_each_kept_call() {
    let shell = |id| call(id, "run_shell_command", json!({"command": id}));
    let parts = json!([{"text": "Hm", "thought": true}, shell("kept"), shell("dropped")]);
    let (records, _) = read(&lines(&[
        record("u", "", "user", json!([{"text": "One"}])),
        record("a", "u", "assistant", parts),
        record("r", "a", "tool_result", answer("dropped", "run_shell_command", json!({}))),
    ]));
    let home = Home::new();
    let conversation = Conversation {
        records: records.into_iter().map(|record| record.raw).collect(),
        intact: 1,
        calls: ["kept".to_owned()].into(),
        cwd: home.path("lane"),
    };
    let written = QWEN.write(&home.environment, History::Own(&conversation)).unwrap();
    let [_, reply, result] = &objects(&written.transcript, 0).collect::<Vec<_>>()[..] else {
        panic!()
    };
    assert_eq!(reply["message"]["parts"], json!([shell("kept")]));
    assert_eq!(result["message"]["parts"][0]["functionResponse"]["id"], "kept");
    assert_eq!(result["parentUuid"], reply["uuid"]);
    let found = QWEN.find_transcripts(&home.environment, &conversation.cwd);
    assert_eq!(found, [&*written.transcript]);

    let start = Start { prompt: Some("/clear @all"), ..Start::default() };
    let launch = QWEN.launch(&home.environment, &written, &start);
    assert_eq!(launch.argv[3], "--prompt-interactive=\u{200b}/clear \u{200b}@all");
}

#[test]
fn its_settings_come_back_byte_for_byte() {
    let home = Home::new();
    let before = "{\r\n\t// mine\r\n\t\"$version\": 4\r\n}";
    let path = home.write(".qwen/settings.json", before);
    let hook = ["turnback", "hook", "qwen"].map(String::from);
    assert!(QWEN.install(&home.environment, &hook).unwrap());
    assert!(QWEN.uninstall(&home.environment).unwrap());
    assert_eq!(std::fs::read_to_string(path).unwrap(), before);

    home.write("shop/.qwen/settings.json", r#"{"disableAllHooks": true}"#);
    assert!(QWEN.obstacle_in(&home.environment, &home.path("shop")).is_some());
    assert!(QWEN.obstacle_in(&home.environment, Path::new("/no/such")).is_none());
}
