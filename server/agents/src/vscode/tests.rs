use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, Cursor, History, Hooks, Resume, Setup, Transcripts};
use turnback_engine::timeline::{Effect, Entry, HookKind, Record};
use turnback_protocol::HookState;

use super::{VS_CODE, chat};
use crate::test_home::{Home, lines, with};

const STORAGE: &str = ".config/Code/User/workspaceStorage/1";

/// It says something and creates a file, fails to edit another, and answers.
fn request(name: &str) -> Value {
    let call = |id: &str, tool: &str| {
        let arguments = json!({"filePath": "/shop/a", "content": "a"}).to_string();
        json!([{"id": format!("{name}{id}__vscode-1"), "name": tool, "arguments": arguments}])
    };
    let tree =
        |text: &str| json!({"content": [{"value": {"node": {"children": [{"text": text}]}}}]});
    let metadata = json!({
        "sessionId": "s",
        "responseId": name,
        "toolCallRounds": [
            {"id": "1", "thinking": {"text": ["Hm"]}, "response": "Now", "toolCalls": call("1", "create_file")},
            {"id": "2", "response": "", "toolCalls": call("2", "replace_string_in_file")},
            {"id": "3", "response": "Done", "toolCalls": []},
        ],
        "toolCallResults": {
            format!("{name}1__vscode-1"): tree("Edited"),
            format!("{name}2__vscode-1"): tree("String replacement failed: no match"),
        },
    });
    json!({"requestId": format!("r{name}"), "message": {"text": name}, "result": {"metadata": metadata}})
}

fn save(home: &Home, name: &str, requests: &[Value]) -> PathBuf {
    let whole = json!({"kind": 0, "v": {"sessionId": name, "requests": requests}});
    home.write(&format!("{STORAGE}/chatSessions/{name}.jsonl"), lines(&[whole]))
}

fn read(chat: &Path, cursor: &mut Cursor) -> Vec<Record> {
    let batch = VS_CODE.read_transcript(chat, cursor).unwrap();
    *cursor = batch.cursor;
    batch.records
}

fn outline(records: &[Record]) -> String {
    let word = |entry: &Entry| match entry {
        Entry::Prompt { text, .. } => Some(format!(">{text}")),
        Entry::Reply(text) | Entry::Reasoning(text) | Entry::Summary(text) => Some(text.clone()),
        Entry::Result { result, edits, .. } => Some(format!("{:?}+{}", result.status, edits.len())),
        Entry::Interrupted => Some("stopped".into()),
        _ => None,
    };
    Vec::from_iter(records.iter().flat_map(|it| &it.entries).filter_map(word)).join(" ")
}

fn hook(home: &Home, event: &str, members: Value) -> Option<(HookKind, Option<String>)> {
    let log = home.path(&format!("{STORAGE}/GitHub.copilot-chat/transcripts/s.jsonl"));
    let usual = json!({"hook_event_name": event, "session_id": "s", "cwd": "/shop", "transcript_path": log});
    let event = VS_CODE.read_hook(&with(usual, members).to_string()).unwrap();
    event.map(|event| (event.kind, event.subagent))
}

#[test]
fn each_line_of_a_chat_changes_the_first() {
    let home = Home::new();
    let changes = [
        json!({"kind": 0, "v": {"list": [1, 2], "gone": true}}),
        json!({"kind": 2, "k": ["list"], "i": 1, "v": [{}]}),
        json!({"kind": 1, "k": ["list", 1, "a"], "v": "b"}),
        json!({"kind": 1, "k": ["list", 7, "a"], "v": "does not fit"}),
        json!({"kind": 3, "k": ["gone"]}),
    ];
    let file = home.write("chat.jsonl", lines(&changes) + "{\"kind\": 1, \"k\"");
    assert_eq!(chat::load(&file).unwrap(), json!({"list": [1, {"a": "b"}], "gone": null}));
}

#[test]
fn a_chat_of_a_newer_version_is_read_and_noted() {
    let home = Home::new();
    for (version, unknown) in [(3, None), (4, Some("chat of version 4"))] {
        let chat = json!({"version": version, "requests": [request("a")]});
        let file = home.write("chat.json", chat.to_string());
        let batch = VS_CODE.read_transcript(&file, &Cursor::default()).unwrap();
        assert_eq!((batch.unknown.as_deref(), batch.records.is_empty()), (unknown, false));
    }
}

#[test]
fn a_request_is_read_once_it_has_ended_from_whichever_file_has_it_first() {
    let (home, cursor) = (Home::new(), &mut Cursor::default());
    let running = json!({"requestId": "rb", "message": {"text": "b"}, "modelState": {"value": 0}});
    let own = save(&home, "s", &[request("a"), running.clone()]);
    assert_eq!(outline(&read(&own, cursor)), ">a Hm Now Done+1 Failed+0 Done");

    let export =
        json!({"requests": [request("a"), with(running, json!({"modelState": {"value": 2}}))]});
    home.write(&format!("{STORAGE}/turnback-chat.json"), export.to_string());
    assert_eq!(outline(&read(&own, cursor)), ">b stopped");

    // The person forks after the first request, and has another chat too.
    let mut other = request("x");
    other["result"]["metadata"]["sessionId"] = "other".into();
    save(&home, "other", &[other]);
    save(&home, "fork", &[with(request("a"), json!({"requestId": "renewed"})), request("c")]);
    let forked = read(&own, cursor);
    assert_eq!(outline(&forked), ">c Hm Now Done+1 Failed+0 Done");
    assert_eq!(forked[0].follows.as_deref(), Some("a:end"));
    assert_eq!(read(&own, cursor), []);
}

#[test]
fn a_written_chat_holds_what_was_kept_and_is_not_read_as_new() {
    let home = Home::new();
    let mut compacted = request("b");
    compacted["result"]["metadata"]["summary"] = json!({"toolCallRoundId": "1", "text": "So far"});
    let records = read(&save(&home, "s", &[request("a"), compacted]), &mut Cursor::default());
    // Without the first request's failed call, after which signed reasoning is void.
    let mut records: Vec<_> = records.into_iter().map(|record| record.raw).collect();
    records.remove(4);
    let conversation = Conversation { records, intact: 4, ..Conversation::default() };
    let written = VS_CODE.write(&home.environment, History::Own(&conversation)).unwrap();

    let again = read(&written.transcript, &mut Cursor::default());
    assert_eq!(outline(&again), ">a Hm Now Done+1 Done >b Now Done+1 So far Failed+0 Done");
    let saved = chat::load(&written.transcript).unwrap();
    assert_eq!(chat::session(&saved), Some(&*written.session));
    assert_ne!(chat::metadata(&saved["requests"][0])["responseId"], "a");

    let opened = save(&home, &written.session, saved["requests"].as_array().unwrap());
    assert_eq!(read(&opened, &mut Cursor::default()), []);
    assert_eq!(VS_CODE.identify(&opened).unwrap(), None);
}

#[test]
fn in_a_browser_a_chats_folder_is_known_from_any_chat_of_its_workspace() {
    let (home, mut first) = (Home::new(), request("a"));
    first["result"]["metadata"]["cacheKey"] = "file:///my%20shop,file:///docs".into();
    save(&home, "first", &[first]);
    let header = VS_CODE.identify(&save(&home, "s", &[request("b")])).unwrap().unwrap();
    assert_eq!((&*header.session, header.cwd), ("s", "/my shop".into()));
}

#[test]
fn the_log_tells_a_subagents_prompt_and_calls_from_the_sessions() {
    let (home, mut log) = (Home::new(), Vec::new());
    let mut note = |kind: &str, data: Value| {
        log.push(json!({"type": kind, "data": data}));
        home.write(&format!("{STORAGE}/GitHub.copilot-chat/transcripts/s.jsonl"), lines(&log));
    };
    let maker = |id: &str| {
        let call = json!({"tool_use_id": format!("{id}__vscode-1"), "tool_name": "create_file"});
        hook(&home, "PreToolUse", call).unwrap().1
    };
    let is_prompt = || hook(&home, "UserPromptSubmit", json!({"prompt": "Go"})).is_some();

    note(
        "assistant.message",
        json!({"toolRequests": [{"toolCallId": "sub"}, {"toolCallId": "own"}]}),
    );
    note("tool.execution_start", json!({"toolCallId": "sub", "toolName": "runSubagent"}));
    note("user.message", json!({}));
    assert!(!is_prompt());
    note("assistant.message", json!({"toolRequests": [{"toolCallId": "inner"}]}));
    assert_eq!([maker("own"), maker("inner")], [None, Some("sub".into())]);

    // The window was closed while the subagent ran.
    note("user.message", json!({}));
    assert!(is_prompt());
    note("assistant.message", json!({"toolRequests": [{"toolCallId": "inner"}]}));
    assert_eq!(maker("inner"), None);
}

#[test]
fn tools_that_edit_several_files_name_them_all() {
    let patch = "*** Begin Patch\n*** Add File: /a\n+a\n*** Delete File: /b\n*** End Patch";
    let replacements = json!([{"filePath": "/a"}, {"filePath": "/b"}]);
    for (tool, input) in [
        ("apply_patch", json!({"input": patch})),
        ("multi_replace_string_in_file", json!({"replacements": replacements})),
    ] {
        let effect = super::tools::call("1", tool, &input).effect;
        assert_eq!(effect, Effect::Writes(vec!["/a".into(), "/b".into()]));
    }
}

#[test]
fn copilot_clis_events_are_left_out() {
    for transcript in [Value::Null, json!("/me/.copilot/session-state/s/events.jsonl")] {
        assert_eq!(hook(&Home::new(), "Stop", json!({"transcript_path": transcript})), None);
    }
}

#[test]
fn it_is_found_by_its_data_and_its_hooks_can_be_switched_off() {
    let (home, command) = (Home::new(), ["/turnback", "hook", "vscode"].map(String::from));
    let state = || VS_CODE.check(&home.environment, &command).unwrap().0;
    assert_eq!(state(), HookState::NoAgent);
    home.write(".config/Code/User/settings.json", "{\n// Mine\n\"chat.useHooks\": false}");
    assert_eq!(state(), HookState::Missing);
    let obstacle = || VS_CODE.obstacle_in(&home.environment, &home.path("shop"));
    assert!(obstacle().unwrap().contains("chat.useHooks"));
    home.write("shop/.vscode/settings.json", "{\"chat.useHooks\": true}");
    assert_eq!(obstacle(), None);
}
