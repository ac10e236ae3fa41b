use turnback_engine::agent::{Conversation, History, Turn, Written};

use super::super::transcripts;
use super::*;
use crate::json::items;
use crate::test_home::mode;

fn write(home: &Home, records: &[Record], intact: usize, calls: &[&str]) -> Vec<Value> {
    let conversation = Conversation {
        records: records.iter().map(|record| record.raw.clone()).collect(),
        intact,
        calls: calls.iter().map(|&call| call.into()).collect(),
        cwd: home.path("project"),
    };
    messages(&OpenCode.write(&home.environment, History::Own(&conversation)).unwrap())
}

fn messages(written: &Written) -> Vec<Value> {
    let file = transcripts::waiting_export(&written.transcript);
    assert_eq!(mode(&file), 0o600);
    assert_eq!(read(&written.transcript, &written.cursor).records, []);
    let export: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    items(&export["messages"]).to_vec()
}

fn kinds(message: &Value) -> Vec<&str> {
    let parts = items(&message["parts"]).iter();
    parts.filter_map(|part| part["callID"].as_str().or(part["type"].as_str())).collect()
}

#[test]
fn only_kept_calls_are_written_each_with_a_result_and_all_under_new_ids() {
    let database = Database::new();
    let calls = [running("a"), running("b"), running("c")];
    let transcript = database.put("ses_a", &[prompt(10, "One"), unfinished(11, 10, &calls)]);
    let Batch { mut records, cursor, .. } = read(&transcript, &Cursor::default());
    database.put("ses_a", &[unfinished(11, 10, &[tool("a", "bash", json!({}))])]);
    records.extend(read(&transcript, &cursor).records);

    let [prompt, reply] = &write(&database.home, &records, 9, &["a", "b"])[..] else { panic!() };
    assert_eq!(kinds(reply), ["step-start", "a", "b"]);
    assert_eq!([1, 2].map(|at| &reply["parts"][at]["state"]["status"]), ["completed", "error"]);
    assert_eq!(reply["info"]["parentID"], prompt["info"]["id"]);
    assert_eq!(reply["info"]["finish"], "tool-calls");
    assert!(items(&reply["parts"]).is_sorted_by_key(|part| part["id"].as_str()));
    assert!(!json!([prompt, reply]).to_string().contains("ses_a\""));
    assert_eq!(write(&database.home, &records, 9, &[]).len(), 1);
    assert!(write(&database.home, &[], 0, &[]).is_empty());
}

#[test]
fn signed_reasoning_is_dropped_from_where_the_history_differs() {
    let thought = |text, metadata| json!({"type": "reasoning", "text": text, "metadata": metadata, "time": {"end": 1}});
    let signed = json!({"anthropic": {"signature": "s"}});
    let call = with(tool("a", "read", json!({})), json!({"metadata": {"openai": {"itemId": "i"}}}));
    let parts =
        [thought("Signed", &signed), thought("Plain", &Value::Null), thought("", &signed), call];
    let database = Database::new();
    let session = [prompt(10, "One"), reply(11, 10, &parts)];
    let records = database.records("ses_a", &session);

    let whole = &write(&database.home, &records, records.len(), &["a"])[1];
    assert_eq!(
        kinds(whole),
        ["step-start", "reasoning", "reasoning", "reasoning", "a", "step-finish"]
    );
    assert_eq!(whole["info"]["tokens"]["input"], 1);
    let stale = &write(&database.home, &records, 1, &["a"])[1];
    assert_eq!(kinds(stale), ["step-start", "reasoning", "a", "step-finish"]);
    assert_eq!(stale["parts"][1]["text"], "Plain");
    assert_eq!(stale["parts"][2]["metadata"], json!({}));
    assert_eq!(stale["info"]["tokens"]["input"], 0);
    // Reasoning that leads to nothing would be refused.
    assert_eq!(write(&database.home, &records[..2], 2, &[]).len(), 1);
}

#[test]
fn a_compactions_tail_starts_at_the_first_of_its_messages_that_is_kept() {
    let run = |created| [prompt(created, "Go"), reply(created + 1, created, &[said("Went")])];
    let failed = compaction(40, json!({}), json!({"error": {"name": "APIError"}}));
    let done = compaction(50, json!({"tail_start_id": "msg_20@"}), json!({}));
    let database = Database::new();
    let records = database.records("ses_a", &[run(10), run(20), run(30), failed, done].concat());
    let tail = |dropped: std::ops::Range<usize>| {
        let mut kept = records.clone();
        kept.drain(dropped);
        let messages = write(&database.home, &kept, 0, &[]);
        assert_eq!(messages.iter().filter(|message| kinds(message) == ["compaction"]).count(), 1);
        let start = &messages[messages.len() - 2]["parts"][0]["tail_start_id"];
        let first = messages.iter().find(|message| message["info"]["id"] == *start);
        first.and_then(|message| message["info"]["time"]["created"].as_i64())
    };
    assert_eq!([tail(0..0), tail(3..6), tail(3..9)], [Some(20), Some(30), None]);
}

#[test]
fn a_subagent_that_a_command_asked_for_is_not_started_again() {
    let database = Database::new();
    let command = user(10, json!([{"type": "subtask", "prompt": "Review"}]));
    let records =
        database.records("ses_a", &[command, reply(11, 10, &[tool("t", "task", json!({}))])]);
    assert_eq!(kinds(&write(&database.home, &records, 9, &["t"])[0]), ["subtask"]);
    assert_eq!(write(&database.home, &records[..1], 9, &[])[0]["parts"][0]["text"], "Review");
}

#[test]
fn turns_take_the_model_last_used_and_can_be_read_before_their_launch() {
    let database = Database::new();
    database.put("ses_a", &[prompt(10, "One"), reply(11, 10, &[])]);
    let turns = [Turn { prompt: "/ask".into(), reply: "Answer".into() }];
    let home = &database.home;
    let written =
        OpenCode.write(&home.environment, History::Text(&turns, &home.path("project"))).unwrap();
    assert_eq!(messages(&written)[0]["info"]["model"], json!({"providerID": "p", "modelID": "m"}));
    assert_eq!(
        outline(&read(&written.transcript, &Cursor::default()).records),
        ["> /ask", "Answer"]
    );
    assert!(!OpenCode.has_transcript(&written.transcript));
}

#[test]
fn a_launch_imports_once_and_not_before_that_has_worked() {
    let home = Home::new();
    home.write("bin/.keep", "");
    home.program("bin/opencode", r#"echo "$1" >> "$HOME/ran"; [ -e "$HOME/works" ]"#);
    let cwd = home.folder.path();
    let written = OpenCode.write(&home.environment, History::Text(&[], cwd)).unwrap();
    let launch = OpenCode.launch(&home.environment, &written, &Default::default());
    let run = || {
        let mut command = std::process::Command::new(&launch.argv[0]);
        command.args(&launch.argv[1..]).env_clear().env("HOME", cwd).env("PATH", "/usr/bin:/bin");
        command.status().unwrap().success()
    };
    assert!(!run());
    home.write("works", "");
    assert!(run() && run());
    let ran = std::fs::read_to_string(home.path("ran")).unwrap();
    assert_eq!(ran, "import\nimport\n--session\n--session\n");
}

#[test]
fn a_repeated_call_id_is_read_and_kept_with_its_replys_time() {
    let call = [tool("call_0", "read", json!({}))];
    let database = Database::new();
    let session = [prompt(10, "Go"), reply(11, 10, &call), reply(12, 10, &call)];
    let records = database.records("ses_a", &session);
    let outline = outline(&records);
    assert_eq!([&outline[1], &outline[5]], ["call call_0", "call_0@12 Done"]);
    let written = write(&database.home, &records, 9, &["call_0@12"]);
    assert_eq!((written.len(), kinds(&written[1])[1]), (2, "call_0"));
}
