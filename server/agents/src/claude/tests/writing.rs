use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use turnback_engine::agent::{Conversation, History, Resume, Start, Written};

use super::{Home, assistant, lines, mode, record, result, tool_use, user, with};
use crate::claude::{CLAUDE as Claude, transcripts};

fn write_text(home: &Home, text: &str, calls: &[&str]) -> Written {
    let conversation = Conversation {
        intact: usize::MAX,
        records: text.lines().map(Vec::from).collect(),
        calls: calls.iter().map(|&call| call.into()).collect(),
        cwd: "/no/lane".into(),
    };
    Claude.write(&home.environment, History::Own(&conversation)).unwrap()
}

fn write(records: &[Value], calls: &[&str]) -> Vec<Value> {
    let home = Home::new();
    let text = fs::read_to_string(write_text(&home, &lines(records), calls).transcript).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn outline(records: &[Value]) -> Vec<String> {
    let describe = |record: &Value| {
        let block = &record["message"]["content"][0];
        if record["isApiErrorMessage"] == true {
            "unsent".into()
        } else if block["is_error"] == true {
            format!("{}-interrupted", block["tool_use_id"].as_str().unwrap())
        } else {
            record["uuid"].as_str().unwrap().into()
        }
    };
    records.iter().map(describe).collect()
}

fn calling(id: &str, message: &str) -> Value {
    assistant(id, message, json!([tool_use(id, "Bash", json!({}))]))
}

fn reply(key: &str) -> Value {
    assistant(key, key, json!([{"type": "text", "text": "done"}]))
}

#[test]
fn a_session_is_private_linear_and_keeps_its_messages_to_the_byte() {
    let home = Home::new();
    let message = r#""message":{"role":"user","content":"\ud83d \u00e9","n":1.50}"#;
    let prompt = format!(r#"{{"type":"user","uuid":"a","parentUuid":"gone",{message}}}"#);
    let aside = with(user("side", "task"), json!({"isSidechain": true}));
    let rest = lines(&[json!({"type": "ai-title"}), aside, reply("b"), reply("b")]);
    let written = write_text(&home, &format!("{prompt}\n{rest}"), &[]);

    let expected = home.path(&format!(".claude/projects/-no-lane/{}.jsonl", written.session));
    assert_eq!((&written.transcript, mode(&expected)), (&expected, 0o600));
    let text = fs::read_to_string(&expected).unwrap();
    assert!(text.contains(message));
    assert_eq!((written.cursor.offset, written.cursor.line), (text.len() as u64, 2));
    let last: Value = serde_json::from_str(text.lines().last().unwrap()).unwrap();
    let moved = json!({"parentUuid": "a", "sessionId": written.session, "cwd": "/no/lane"});
    assert_eq!(last, with(reply("b"), moved));
}

#[test]
fn calls_and_results_stay_in_pairs() {
    let batch = [
        user("p", "go"),
        calling("a", "m"),
        calling("b", "m"),
        calling("c", "m"),
        result("c", ""),
        result("b", ""),
        result("stray", ""),
        user("q", "next"),
        reply("r"),
    ];
    let kept = ["p", "a", "b", "b-result", "a-interrupted", "q", "r"];
    assert_eq!(outline(&write(&batch, &["a", "b", "stray"])), kept);
    assert_eq!(outline(&write(&batch[..3], &["a"])), ["p", "a", "a-interrupted", "unsent"]);
}

#[test]
fn a_history_that_awaits_a_reply_gets_one_that_is_never_sent() {
    let ending = |last| outline(&write(&[user("p", "go"), last], &[])).pop().unwrap();
    assert_eq!(ending(user("q", "more")), "unsent");
    assert_eq!(ending(assistant("t", "m", json!([{"type": "thinking"}]))), "unsent");
    assert_eq!(ending(reply("r")), "r");
    assert_eq!(ending(user("o", "<local-command-stdout>Compacted</local-command-stdout>")), "o");
}

#[test]
fn a_record_with_several_blocks_loses_only_the_dropped_call() {
    let [a, b] = ["a", "b"].map(|id| tool_use(id, "Bash", json!({})));
    let written =
        write(&[user("p", "go"), assistant("m", "m", json!([a, b])), result("b", "")], &["b"]);
    assert_eq!(written[1]["message"]["content"], json!([b]));
}

#[test]
fn a_compaction_breaks_the_chain_and_names_only_written_records() {
    let preserved = json!({"anchorUuid": "s", "uuids": ["r", "a", "a-result"]});
    let boundary =
        json!({"subtype": "compact_boundary", "compactMetadata": {"preservedMessages": preserved}});
    let summary = with(user("s", "so far"), json!({"isCompactSummary": true}));
    let records = [
        user("p", "go"),
        reply("r"),
        calling("a", "m"),
        result("a", ""),
        record("c", "system", boundary),
        summary,
    ];

    let whole = write(&records, &["a"]);
    assert_eq!(
        (&whole[4]["parentUuid"], &whole[4]["logicalParentUuid"]),
        (&Value::Null, &json!("a-result"))
    );
    assert_eq!(whole[4]["compactMetadata"], records[4]["compactMetadata"]);
    assert_eq!(
        write(&records, &[])[2]["compactMetadata"]["preservedMessages"]["uuids"],
        json!(["r"])
    );
    assert_eq!(outline(&write(&records[..5], &[])), ["p", "r"], "a boundary without its summary");
}

#[test]
fn a_launch_resumes_or_starts_an_empty_session() {
    let mut home = Home::new();
    let empty = write_text(&home, "", &[]);
    assert!(!empty.transcript.exists());
    let launch = Claude.launch(&home.environment, &empty, &Start::default());
    assert_eq!(launch.argv, ["claude", "--session-id", &empty.session]);

    let program = home.program(".local/bin/claude", "");
    let moved = home.path("moved").to_str().unwrap().to_owned();
    home.environment.0.insert("CLAUDE_CONFIG_DIR".into(), moved.clone());
    let written = write_text(&home, &lines(&[user("p", "go")]), &[]);
    assert!(written.transcript.starts_with(&moved));
    let launch = Claude.launch(
        &home.environment,
        &written,
        &Start { prompt: Some("-x"), ..Start::default() },
    );
    assert_eq!(launch.argv, [program.to_str().unwrap(), "--resume", &written.session, "--", "-x"]);
    assert_eq!(launch.env, [("CLAUDE_CONFIG_DIR".into(), moved)].into());
}

/// The expected name is the one that Claude Code 2.1.358 made.
#[test]
fn a_long_folder_name_is_cut_and_hashed() {
    let cwd = format!("/tmp/long/w é😀_{}", "x".repeat(210));
    let folder = transcripts::project(Path::new("/home"), Path::new(&cwd));
    assert!(folder.ends_with(format!("-tmp-long-w-----{}-z06tyw", "x".repeat(184))), "{folder:?}");
}

#[test]
fn a_first_prompt_stays_text_and_names_its_attachments() {
    let home = Home::new();
    let written = write_text(&home, "", &[]);
    let sent = |prompt, attachments: &[&str]| {
        let attachments: Vec<_> = attachments.iter().map(Into::into).collect();
        let start = Start { prompt: Some(prompt), attachments: &attachments, compact_at: None };
        Claude.launch(&home.environment, &written, &start).argv.pop().unwrap()
    };
    let prompts = ["update", " /clear", "/usr/bin is full"].map(|prompt| sent(prompt, &[]));
    assert_eq!(prompts, ["update ", "\\ /clear", "/usr/bin is full"]);
    assert_eq!(sent("See", &["/a b", "/c#d"]), "See\n\n@\"/a b\"\n\nRead this file too: \"/c#d\"");
}
