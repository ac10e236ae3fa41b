use std::fs;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use serde_json::{Value, json};
use turnback_engine::agent::{Batch, Cursor, Header, Transcripts};
use turnback_engine::timeline::{CallStatus, Edit, Entry, Original, Outcome, Record, Tokens};

use super::{Home, assistant, lines, record, result, tool_use, user, with};
use crate::claude::CLAUDE as Claude;
use crate::json_lines::MAX_LINE_BYTES;

fn read(path: &Path, cursor: &Cursor) -> Batch {
    Claude.read_transcript(path, cursor).unwrap()
}

fn read_text(text: impl AsRef<[u8]>) -> Batch {
    read(&Home::new().write("s.jsonl", text), &Cursor::default())
}

fn entries(records: &[Value]) -> Vec<Entry> {
    read_text(lines(records)).records.into_iter().flat_map(|record| record.entries).collect()
}

fn keys(batch: &Batch) -> Vec<&str> {
    batch.records.iter().filter_map(|record| record.key.as_deref()).collect()
}

fn edits(records: &[Record]) -> Vec<(&str, &Edit)> {
    let results =
        records.iter().flat_map(|record| &record.entries).filter_map(|entry| match entry {
            Entry::Result { call, edits, .. } => {
                Some(edits.iter().map(|edit| (call.as_str(), edit)))
            }
            _ => None,
        });
    results.flatten().collect()
}

fn calling(id: &str, tool: &str, input: Value) -> Value {
    assistant(id, id, json!([tool_use(id, tool, input)]))
}

#[test]
fn only_what_the_person_typed_is_a_prompt() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let found = entries(&[
        with(user("1", "go"), json!({"promptId": "p"})),
        with(user("2", "same turn"), json!({"promptId": "p"})),
        with(user("3", "caveat"), json!({"isMeta": true})),
        user("4", "<command-name>/exit</command-name>"),
        user("5", "<local-command-stdout>Bye</local-command-stdout>"),
        user("6", "<task-notification>done</task-notification>"),
        user(
            "7",
            "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>a <b></command-args>",
        ),
        user("8", json!([text("<ide_opened_file>a</ide_opened_file>"), text("look")])),
        user("9", json!([text("[Request interrupted by user]")])),
    ]);
    let prompt =
        |id: Option<&str>, text: &str| Entry::Prompt { id: id.map(Into::into), text: text.into() };
    let expected = [
        prompt(Some("p"), "go"),
        prompt(None, "/fix a <b>"),
        prompt(None, "look"),
        Entry::Interrupted,
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_reply_has_reasoning_text_and_usage_unless_it_is_synthetic() {
    let mut reply =
        assistant("1", "m1", json!([{"type": "text", "text": "<think>hm</think>\nyes"}]));
    reply["message"]["usage"] = json!({
        "input_tokens": 1, "cache_creation_input_tokens": 2, "cache_read_input_tokens": 4, "output_tokens": 8,
    });
    let mut synthetic = reply.clone();
    synthetic["message"]["model"] = "<synthetic>".into();
    let tokens = Tokens { input: 3, cached: 4, output: 8 };
    let usage = Entry::Usage { message: "m1".into(), model: "m".into(), tokens };
    assert_eq!(
        entries(&[reply, synthetic]),
        [
            Entry::Reasoning("hm".into()),
            Entry::Reply("yes".into()),
            usage,
            Entry::Outcome(Outcome::COMPLETED)
        ]
    );
}

#[test]
fn a_compaction_follows_the_last_record_that_was_written() {
    let preserved = json!({"uuids": ["a"], "allUuids": ["a", "unwritten"]});
    let metadata = json!({"trigger": "auto", "preTokens": 9, "preservedMessages": preserved});
    let boundary = json!({"subtype": "compact_boundary", "logicalParentUuid": "unwritten", "compactMetadata": metadata});
    let summary = with(user("s", "so far"), json!({"isCompactSummary": true}));
    let records = read_text(lines(&[record("b", "system", boundary), summary])).records;
    assert_eq!(records[0].follows.as_deref(), Some("a"));
    let compaction = Entry::Compaction {
        automatic: true,
        tokens_before: Some(9),
        tokens_after: None,
        duration: None,
    };
    assert_eq!(records[0].entries, [compaction]);
    assert_eq!(records[1].entries, [Entry::Summary("so far".into())]);
}

#[test]
fn a_refusal_counts_as_denied_only_if_the_call_never_ran() {
    for (marks, expected) in [
        (json!({"toolDenialBeforeRun": true}), CallStatus::Denied),
        (json!({"toolCallEnded": "stopped_during_run"}), CallStatus::Interrupted),
        (json!({}), CallStatus::Interrupted),
    ] {
        let mut refused = with(result("c", "The user doesn't want to proceed."), marks);
        refused["message"]["content"][0]["is_error"] = true.into();
        let found = entries(&[calling("c", "Write", json!({"file_path": "a"})), refused]);
        let Entry::Result { result, edits, .. } = &found[1] else { panic!("{found:?}") };
        assert_eq!((result.status, edits.len()), (expected, 0));
    }
}

#[test]
fn a_file_that_grows_byte_by_byte_reads_like_the_whole() {
    let sidechain = |record| with(record, json!({"isSidechain": true}));
    let text = lines(
        &[
            calling("w", "Write", json!({"file_path": "é", "content": "new"})),
            calling("n", "NotebookEdit", json!({"notebook_path": "n.ipynb"})),
            result("w", "File created successfully at: é"),
            result("n", "Updated"),
        ]
        .map(sidechain),
    );
    let home = Home::new();
    let mut grown = Batch::default();
    for length in 0..=text.len() {
        let batch = read(&home.write("agent-a.jsonl", &text.as_bytes()[..length]), &grown.cursor);
        assert_eq!(batch.problems, [""; 0]);
        grown.records.extend(batch.records);
        grown.cursor = batch.cursor;
    }
    let whole = read(&home.path("agent-a.jsonl"), &Cursor::default());
    assert_eq!((&grown.records, &grown.cursor), (&whole.records, &whole.cursor));
    let created = Edit {
        path: "é".into(),
        original: Original::Absent,
        written: Some("new".into()),
        ..Edit::default()
    };
    let notebook = Edit { path: "n.ipynb".into(), ..Edit::default() };
    assert_eq!(edits(&whole.records), [("w", &created), ("n", &notebook)]);
}

#[test]
fn an_inline_subagents_edits_go_with_its_task_or_are_reported() {
    let sidechain = |record| with(record, json!({"isSidechain": true}));
    let input = json!({"file_path": "a", "edits": [{"old_string": "x", "new_string": "y"}]});
    let mut records = vec![
        calling("task", "Task", json!({})),
        sidechain(user("sub", "its task")),
        sidechain(calling("e", "MultiEdit", input)),
        sidechain(result("e", "Applied")),
        result("task", "done"),
    ];
    let batch = read_text(lines(&records));
    assert!(batch.records[1..4].iter().all(|record| record.entries.is_empty()));
    let [("task", edit)] = edits(&batch.records)[..] else { panic!("{batch:?}") };
    assert_eq!(edit.replacements[0].new, "y");

    records[4] = user("next", "go on");
    assert!(read_text(lines(&records)).problems[0].contains("edited a,"));
}

#[test]
fn a_backup_says_what_a_result_leaves_open() {
    let original = |details: Value, backup: Option<Value>| {
        let home = Home::new();
        home.write("file-history/s/crlf", "a\r\n");
        home.write("file-history/s/empty", "");
        let row = |name| json!({"type": "file-history-delta", "messageId": "c", "backup": {"backupFileName": name}});
        let details = with(json!({"filePath": "a", "structuredPatch": []}), details);
        let marks = json!({"sourceToolAssistantUUID": "c", "toolUseResult": details});
        let records: Vec<_> =
            backup.map(row).into_iter().chain([with(result("c", ""), marks)]).collect();
        let batch = read(&home.write("projects/-p/s.jsonl", lines(&records)), &Cursor::default());
        edits(&batch.records)[0].1.original.clone()
    };
    let text = |text: &str| Original::Text(text.into());
    let created = json!({"type": "create", "content": "x"});
    assert_eq!(original(created.clone(), None), Original::Absent);
    assert_eq!(original(created, Some("empty".into())), text(""));
    let filled = json!({"oldString": "", "newString": "x", "originalFile": ""});
    assert_eq!(original(filled.clone(), None), Original::Unknown);
    assert_eq!(original(filled, Some(Value::Null)), Original::Absent);
    let overwritten = json!({"type": "update", "content": "x", "originalFile": "a\n"});
    assert_eq!(original(overwritten.clone(), Some("crlf".into())), text("a\r\n"));
    assert_eq!(original(overwritten, Some("../s/crlf".into())), text("a\n"));
}

#[test]
fn a_bad_line_costs_that_line_only() {
    let [a, b] = ["a", "b"].map(|key| user(key, "TEXT").to_string().replace("TEXT", r"\ud83d"));
    let deep = "[".repeat(10_000);
    let batch = read_text(format!("\u{feff}{a}\r\n{{\"cut\r\n\r\n7\n{deep}\n{b}"));
    assert_eq!(keys(&batch), ["a", "b"]);
    assert_eq!(batch.records[0].raw, a.as_bytes());
    assert_eq!(batch.problems.len(), 3);
    for (problem, words) in batch.problems.iter().zip(["line 2 of", "line 4 of", "127 levels"]) {
        assert!(problem.contains(words), "{problem}");
    }
}

#[test]
fn a_line_over_the_limit_is_reported_once() {
    let home = Home::new();
    let path = home.write("s.jsonl", "");
    let mut file = fs::File::options().write(true).open(&path).unwrap();
    file.seek(SeekFrom::Start(MAX_LINE_BYTES)).unwrap();
    file.write_all(b"x").unwrap();
    let first = read(&path, &Cursor::default());
    assert!(first.problems[0].contains("128 MiB"));
    write!(file, "rest\n{}", lines(&[user("a", "go")])).unwrap();
    let second = read(&path, &first.cursor);
    assert_eq!((keys(&second), second.problems.len(), second.cursor.line), (vec!["a"], 0, 2));
}

#[test]
fn batches_are_bounded_and_a_shrunken_file_is_read_again() {
    let home = Home::new();
    let large = |key| json!({"type": "novel", "uuid": key, "data": "DATA"});
    let text = lines(&["a", "b", "c"].map(large)).replace("DATA", &"x".repeat(5 << 20));
    let path = home.write("s.jsonl", text);
    let first = read(&path, &Cursor::default());
    assert_eq!((keys(&first), first.more), (vec!["a", "b"], true));
    let second = read(&path, &first.cursor);
    assert_eq!((keys(&second), second.more), (vec!["c"], false));
    home.write("s.jsonl", lines(&[json!({"type": "api-request"}), user("d", "go")]));
    assert_eq!(read(&path, &second.cursor).records.len(), 1);
}

#[test]
fn transcripts_and_their_subagents_are_found() {
    let home = Home::new();
    let write = |name: &str, members| {
        home.write(&format!(".claude/projects/{name}"), lines(&[with(user("a", "go"), members)]))
    };
    let newer = write("-no-p/s.jsonl", json!({"timestamp": "2026-02-01T00:00:00Z"}));
    let older = write("-no-p-src/t.jsonl", json!({"timestamp": "2026-01-01T00:00:00Z"}));
    write("-no-project/u.jsonl", json!({}));
    let beside = write("-no-p/agent-old.jsonl", json!({"isSidechain": true}));
    write("-no-p/agent-other.jsonl", json!({"sessionId": "other"}));
    write("-no-p/s/subagents/agent-new.jsonl", json!({}));
    write("-no-p/s/subagents/agent-new.meta.json", json!({"toolUseId": "c"}));
    assert_eq!(
        Claude.find_transcripts(&home.environment, Path::new("/no/p")),
        [older, newer.clone()]
    );

    let subagents: Vec<_> =
        Claude.subagents(&newer).into_iter().map(|it| (it.id, it.call)).collect();
    assert_eq!(subagents, [("old".into(), None), ("new".into(), Some("c".into()))]);
    assert_eq!(
        Claude.identify(&newer).unwrap(),
        Some(Header { session: "s".into(), cwd: "/p".into() })
    );
    assert_eq!(Claude.identify(&beside).unwrap(), None);
}

/// The fixture holds what Claude Code 2.1.358 recorded of each edit, and the file around it.
#[test]
fn real_edits_are_rebuilt_exactly() {
    let fixture = include_str!("claude-edits.jsonl");
    let batch = read_text(fixture);
    assert_eq!(edits(&batch.records).len(), fixture.lines().count());
    for ((call, edit), line) in edits(&batch.records).into_iter().zip(fixture.lines()) {
        let case: Value = serde_json::from_str(line).unwrap();
        let [before, after] = ["before", "after"].map(|key| case[key].as_str().unwrap().as_bytes());
        let mut forms = vec![edit.clone()];
        // As for a file of over 10,000 characters. Endings that the edit itself mixed stay open.
        if edit.written.is_none() && call != "crlfnew" {
            forms.push(Edit { original: Original::Unknown, ..edit.clone() });
        }
        for edit in forms {
            let rebuilt = turnback_engine::plan::rebuild::rebuild(&edit, Some(after)).expect(call);
            assert_eq!(
                (rebuilt.before.as_deref(), &rebuilt.after[..]),
                (Some(before), after),
                "{call}"
            );
        }
    }
}

#[test]
fn a_failed_compaction_gives_its_cause() {
    let printed = |text: &str| format!("<local-command-stderr>{text}</local-command-stderr>");
    let command = |name: &str| {
        let members = json!({"content": printed("Too short"), "commandRun": {"command": name}});
        record(name, "system", members)
    };
    let old = user("old", printed("Error: Error during compaction: Too long"));
    let causes = ["Too short", "Too long"].map(|cause| Entry::CompactionFailed(cause.into()));
    assert_eq!(entries(&[command("compact"), command("model"), old]), causes);
}
