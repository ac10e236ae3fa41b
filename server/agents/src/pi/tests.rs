use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use turnback_engine::agent::{
    Conversation, Cursor, History, Hooks, Resume, Setup, Start, Transcripts, Written,
};
use turnback_engine::plan::rebuild::rebuild;
use turnback_engine::timeline::{
    CallStatus, Edit, Effect, Entry, HookKind, Limits, Original, Record,
};
use turnback_protocol::HookState;

use super::PI as Pi;
use crate::test_home::{Home, lines, mode, with};

fn message(id: &str, role: &str, content: Value) -> Value {
    json!({"type": "message", "id": id, "message": {"role": role, "content": content}})
}

fn user(id: &str, text: &str) -> Value {
    message(id, "user", text.into())
}

fn reply(id: &str, text: &str) -> Value {
    message(id, "assistant", json!([{"type": "text", "text": text}]))
}

fn call(id: &str, name: &str, arguments: Value) -> Value {
    json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments})
}

fn result(call: &str, details: Value) -> Value {
    let message =
        json!({"role": "toolResult", "toolCallId": call, "content": [], "details": details});
    json!({"type": "message", "id": format!("{call}-result"), "message": message})
}

/// Each entry follows the one before it, unless it names a parent.
fn session(entries: &[Value]) -> Vec<Value> {
    let mut all = vec![json!({"type": "session", "version": 3, "id": "s", "cwd": "/p"})];
    for (index, entry) in entries.iter().enumerate() {
        let parent = index.checked_sub(1).map(|before| &entries[before]["id"]);
        let time = format!("2026-01-01T00:00:{index:02}.000Z");
        all.push(with(json!({"parentId": parent, "timestamp": time}), entry.clone()));
    }
    all
}

fn read(path: &Path) -> Vec<Record> {
    Pi.read_transcript(path, &Cursor::default()).unwrap().records
}

fn records(entries: &[Value]) -> Vec<Record> {
    read(&Home::new().write("s.jsonl", lines(&session(entries))))
}

fn write(home: &Home, records: &[Record], intact: usize, calls: &[&str]) -> (Written, Vec<Value>) {
    let conversation = Conversation {
        records: records.iter().map(|record| record.raw.clone()).collect(),
        intact,
        calls: calls.iter().map(|&call| call.into()).collect(),
        cwd: "/p/q".into(),
    };
    let written = Pi.write(&home.environment, History::Own(&conversation)).unwrap();
    let text = fs::read_to_string(&written.transcript).unwrap_or_default();
    (written, text.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect())
}

fn branched() -> Vec<Value> {
    let left = json!({"type": "branch_summary", "id": "b", "parentId": "l", "summary": "Tried."});
    let label = json!({"type": "future", "id": "l"});
    vec![
        user("u1", "One"),
        reply("a1", "First."),
        label,
        user("u2", "Two"),
        reply("a2", "Second."),
        left,
        user("u3", "Three"),
    ]
}

#[test]
fn a_branch_follows_its_parent_and_takes_its_summary_along() {
    let records = records(&branched());
    assert_eq!(records.len(), 6);
    assert_eq!(records[5].follows, records[1].key);
    let (_, entries) = write(&Home::new(), &[&records[..3], &records[5..]].concat(), 0, &[]);
    let links: Vec<_> = entries.iter().map(|it| [&it["parentId"], &it["id"]]).collect();
    assert_eq!(
        json!(links),
        json!([[null, "u1"], ["u1", "a1"], ["a1", "l"], ["l", "b"], ["b", "u3"]])
    );
}

#[test]
fn a_file_that_grows_byte_by_byte_reads_like_the_whole() {
    let (home, mut cursor, mut seen) = (Home::new(), Cursor::default(), Vec::new());
    let text = format!("\u{feff}{}", lines(&session(&branched())).replace('\n', "\r\n"));
    for end in 0..=text.len() {
        let batch =
            Pi.read_transcript(&home.write("s.jsonl", &text.as_bytes()[..end]), &cursor).unwrap();
        assert_eq!(batch.problems, [""; 0]);
        seen.extend(batch.records);
        cursor = batch.cursor;
    }
    assert_eq!(seen, records(&branched()));
}

#[test]
fn a_bad_line_costs_that_line_only() {
    let text = lines(&session(&[user("u1", "One"), reply("a1", "BAD"), user("u2", "Two")]));
    let home = Home::new();
    let path = home.write("s.jsonl", text.replace("\"BAD\"", "BAD"));
    let batch = Pi.read_transcript(&path, &Cursor::default()).unwrap();
    assert!(matches!(&batch.problems[..], [problem] if problem.contains("line 3")));
    assert_eq!(batch.records[1].follows, batch.records[0].key);
}

#[test]
fn the_first_format_is_not_read_twice_when_pi_migrates_it() {
    let home = Home::new();
    let mut old = session(&[user("u1", "One"), reply("a1", "First.")]);
    for entry in old.iter_mut().filter_map(Value::as_object_mut) {
        entry.retain(|key, value| {
            key != "version" && key != "parentId" && (key != "id" || value == "s")
        });
    }
    let first =
        Pi.read_transcript(&home.write("s.jsonl", lines(&old)), &Cursor::default()).unwrap();
    assert_eq!(write(&home, &first.records, 2, &[]).1.len(), 2);

    let new = session(&[user("u1", "One"), reply("a1", "First."), user("u2", "Two")]);
    let second = Pi.read_transcript(&home.write("s.jsonl", lines(&new)), &first.cursor).unwrap();
    let entries: Vec<_> = second.records.into_iter().flat_map(|record| record.entries).collect();
    assert_eq!(entries, [Entry::Prompt { id: None, text: "Two".into() }]);
}

fn edit(tool: &str, arguments: Value, details: Value) -> Edit {
    let asked =
        message("a", "assistant", json!([call("c", tool, with(json!({"path": "f"}), arguments))]));
    match records(&[asked, result("c", details)]).pop().unwrap().entries.pop() {
        Some(Entry::Result { mut edits, .. }) => edits.pop().unwrap(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn edits_give_back_the_old_bytes_or_are_reported() {
    let before = |edit: &Edit, now: &str| {
        rebuild(edit, Some(now.as_bytes())).map(|it| String::from_utf8(it.before.unwrap()).unwrap())
    };
    let patch = json!({"patch": "--- f\n+++ f\n@@ -1,2 +1,2 @@\n-\ta\n+  A\n b\n"});
    let patched = edit("edit", json!({}), patch);
    assert_eq!(before(&patched, "  A\nb\n").unwrap(), "\ta\nb\n");
    assert_eq!(before(&patched, "\u{feff}  A\r\nb\r\n").unwrap(), "\u{feff}\ta\r\nb\r\n");

    let old = |shown: &str| {
        edit("edit", json!({"oldText": "'x'", "newText": "y"}), json!({"diff": shown}))
    };
    assert_eq!(before(&old("-1 'x'\n+1 y\n 2 b"), "y\nb\n").unwrap(), "'x'\nb\n");
    assert!(before(&old("-1 ‘x’\n+1 y\n 2 b"), "y\nb\n").is_err());
    assert_eq!(edit("write", json!({"content": "x"}), Value::Null).original, Original::Unchecked);
}

#[test]
fn kept_calls_get_their_results_and_stale_signatures_go() {
    let signed = |id| with(call(id, "bash", json!({})), json!({"thoughtSignature": "x"}));
    let thinking = json!({"type": "thinking", "thinking": "Hm.", "thinkingSignature": "x"});
    let asked = message("r", "assistant", json!([thinking, signed("a"), signed("b"), signed("c")]));
    let records = records(&[
        user("u", "One"),
        asked.clone(),
        result("a", Value::Null),
        result("b", Value::Null),
    ]);
    let home = Home::new();

    let (written, whole) = write(&home, &records, records.len(), &["a", "b", "c"]);
    assert_eq!(whole[1]["message"], asked["message"]);
    assert_eq!(mode(&written.transcript), 0o600);
    assert!(read(&written.transcript).iter().zip(&records).all(|(a, b)| a.key == b.key));

    let (_, cut) = write(&home, &records, 1, &["a", "c"]);
    assert_eq!(
        cut[1]["message"]["content"],
        json!(["a", "c"].map(|id| call(id, "bash", json!({}))))
    );
    assert_eq!(Vec::from_iter(cut[2..].iter().map(|it| &it["message"]["toolCallId"])), ["a", "c"]);
}

#[test]
fn a_compaction_keeps_what_is_left_of_its_tail() {
    let compaction =
        json!({"type": "compaction", "id": "k", "summary": "S", "firstKeptEntryId": "u2"});
    let mut records =
        records(&[user("u1", "One"), user("u2", "Two"), user("u3", "Three"), compaction]);
    for expected in ["u3", "k"] {
        records.remove(1);
        let (_, entries) = write(&Home::new(), &records, 1, &[]);
        assert_eq!(entries.last().unwrap()["firstKeptEntryId"], expected);
    }
}

#[test]
fn written_sessions_are_found_and_launched_with_text_that_stays_text() {
    let home = Home::new();
    let (written, _) = write(&home, &records(&[user("u", "One")]), 1, &[]);
    assert!(written.transcript.starts_with(home.path(".pi/agent/sessions/--p-q--")));
    assert_eq!(
        Pi.find_transcripts(&home.environment, Path::new("/p")),
        std::slice::from_ref(&written.transcript)
    );
    assert_eq!(Pi.identify(&written.transcript).unwrap().unwrap().session, written.session);

    let start = Start { prompt: Some("@a"), attachments: &["/b".into()], compact_at: None };
    let argv = Pi.launch(&home.environment, &written, &start).argv;
    assert_eq!(argv[3..], ["--", "@/b", "\u{200b}@a"]);

    home.write(".pi/agent/settings.json", r#"{"sessionDir": "~/kept"}"#);
    let (empty, _) = write(&home, &[], 0, &[]);
    assert!(empty.transcript.starts_with(home.path("kept")) && !empty.transcript.exists());
    let argv = Pi.launch(&home.environment, &empty, &Start::default()).argv;
    assert_eq!(argv, ["pi", "--session-id", &empty.session]);
}

#[test]
fn reports_become_events() {
    let event = |name: &str, rest: Value| {
        let common = json!({"pi": name, "session": "s", "cwd": "/p", "home": "/h"});
        Pi.read_hook(&with(common, rest).to_string()).unwrap().unwrap()
    };
    let asked = json!({"call": call("c", "write", json!({"path": "~/f"}))});
    let HookKind::CallStarted(started) = event("call", asked.clone()).kind else { panic!() };
    assert_eq!(started.effect, Effect::Writes(vec!["/h/f".into()]));

    for (ran, expected) in [(true, CallStatus::Failed), (false, CallStatus::Denied)] {
        let ended = with(asked.clone(), json!({"ran": ran, "result": {"isError": true}}));
        let HookKind::CallEnded { result, .. } = event("result", ended).kind else { panic!() };
        assert_eq!(result.status, expected);
    }

    let model = json!({"provider": "a", "id": "b", "contextWindow": 1000});
    let compaction = json!({"reserveTokens": 1, "modelOverrides": {"a/b": {"reserveTokens": 400}}});
    let limits = event("start", json!({"model": model, "compaction": compaction})).limits;
    assert_eq!(limits, Limits { window: Some(1000), compacts_at: Some(600) });
    assert_eq!(Pi.read_hook(r#"{"hook_event_name": "Stop"}"#).unwrap(), None);
}

#[test]
fn another_program_of_the_same_name_is_not_pi() {
    let home = Home::new();
    let hook = ["/bin/sh", "hook", "pi"].map(String::from);
    home.program("bin/pi", "echo 3.14.15");
    assert_eq!(Pi.agent().status(&home.environment, &hook).hooks, HookState::NoAgent);
    assert!(Pi.install(&home.environment, &hook).unwrap());
    assert_eq!(Pi.agent().status(&home.environment, &hook).hooks, HookState::Installed);
}
